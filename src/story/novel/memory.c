/* The memory that a host stores apart from saves: the `sf.` variables and the read marks. */
#include "reading.h"

sfsm_status sfi_recall_lasting(sfsm_machine *machine) {
    const sfsm_chart *chart = sfsm_chart_of(machine);
    Reading *reading = sfi_find_reading(machine);
    if (!reading || reading->chart == chart) return SFSM_OK;
    sfsm_value name, value;
    for (size_t cursor = 0; sfsm_record_next(reading->lasting, &cursor, &name, &value);) {
        sfsm_id id = sfsm_var_id(chart, name.as.text);
        /* The speed is the chart's own, and so follows an edit of its default. */
        bool is_fresh = sfsm_name(chart, SFSM_VAR, id) && strcmp(name.as.text, TEXT_SPEED) != 0 &&
                        sfi_equal(sfsm_var(machine, id), sfi_first_value_of(machine, id));
        if (is_fresh && sfsm_set_var(machine, id, value) == SFSM_NO_MEMORY) return SFSM_NO_MEMORY;
    }
    reading->chart = chart;
    return SFSM_OK;
}

sfsm_status sfi_note_lasting(sfsm_machine *machine) {
    const sfsm_chart *chart = sfsm_chart_of(machine);
    Reading *reading = sfi_need_reading(machine);
    if (!reading) return SFSM_NO_MEMORY;
    sfsm_status status = sfi_recall_lasting(machine);
    for (sfsm_id id = 1, count = sfsm_count(chart, SFSM_VAR); status == SFSM_OK && id <= count; id++) {
        const char *name = sfsm_name(chart, SFSM_VAR, id);
        if (sfi_is_lasting_name(name))
            status = sfsm_record_set(reading->lasting, sfsm_text(name), sfsm_var(machine, id));
    }
    return status;
}

sfsm_status sfsm_novel_memory(sfsm_machine *machine, sfsm_value *memory) {
    sfsm_status status = sfi_require_novel(machine);
    if (status == SFSM_OK) status = sfi_novel_status(machine, sfi_note_lasting(machine));
    if (status != SFSM_OK) return status;
    const Reading *reading = sfi_find_reading(machine);
    Writer writer = {sfi_allocator_of(machine), SFSM_OK};
    sfsm_record *root = sfi_write_record(&writer, NULL, NULL);
    sfi_write_items(&writer, sfi_write_record(&writer, root, "vars"), sfsm_record_value(reading->lasting));
    sfsm_record *read = sfi_write_record(&writer, root, "read");
    sfsm_value id, seen;
    for (size_t cursor = 0; sfsm_record_next(reading->read, &cursor, &id, &seen);) sfi_write(&writer, read, NULL, id);
    sfsm_value plain;
    sfsm_error error;
    if ((status = sfi_hand_over(machine, &writer, root, &plain)) != SFSM_OK) return status;
    status = sfi_pack_memory(machine, true, plain, memory, &error);
    sfsm_release(plain);
    return status == SFSM_OK ? status : sfi_novel_refuse(machine, status, error.message);
}

/* A variable of the chart's own keeps its type, so a value of another is left out. */
static sfsm_status remember_variable(sfsm_machine *machine, Reading *reading, sfsm_value name, sfsm_value value) {
    if (name.type != SFSM_TEXT || !sfi_is_lasting_name(name.as.text)) return SFSM_OK;
    if (sfi_story_set(machine, name.as.text, value) == SFSM_NO_MEMORY) return SFSM_NO_MEMORY;
    return sfsm_record_set(reading->lasting, name, value);
}

static sfsm_status add_memory(sfsm_machine *machine, sfsm_value memory) {
    sfsm_value vars = sfsm_get(memory, "vars"), read = sfsm_get(memory, "read"), name, value;
    if (vars.type != SFSM_RECORD || read.type != SFSM_RECORD)
        return sfi_novel_refuse(machine, SFSM_INVALID, "this is not a novel's memory, which has 'vars' and 'read'");
    Reading *reading = sfi_need_reading(machine);
    sfsm_status status = reading ? SFSM_OK : SFSM_NO_MEMORY;
    for (size_t i = 1; status == SFSM_OK && (name = sfi_item_at(read, i)).type == SFSM_TEXT; i++)
        status = sfsm_record_set(reading->read, name, sfsm_boolean(true));
    for (size_t cursor = 0; status == SFSM_OK && sfsm_record_next(vars.as.record, &cursor, &name, &value);)
        status = remember_variable(machine, reading, name, value);
    return sfi_novel_status(machine, status);
}

sfsm_status sfsm_novel_remember(sfsm_machine *machine, sfsm_value memory) {
    sfsm_status status = sfi_require_novel(machine);
    if (status != SFSM_OK) return status;
    sfsm_value copy;
    sfsm_error error;
    if (sfi_pack_memory(machine, false, memory, &copy, &error) != SFSM_OK) {
        sfi_error_prepend(&error, "this is not a novel's memory: ");
        return sfi_novel_refuse(machine, error.status, error.message);
    }
    status = add_memory(machine, copy);
    sfsm_release(copy);
    return status;
}
