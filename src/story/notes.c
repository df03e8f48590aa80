/* Changes the variables of a story that no expression of the writer's changes. */
#include "../base/copy.h"
#include "variables.h"

void sfi_write_items(Writer *writer, sfsm_record *to, sfsm_value from) {
    sfsm_value key, value;
    from = sfi_follow(from);
    if (writer->status != SFSM_OK) return;
    if (from.type == SFSM_HOST && from.as.host->to_record) writer->status = from.as.host->to_record(from, to);
    for (size_t cursor = 0; writer->status == SFSM_OK && from.type == SFSM_RECORD &&
                            sfsm_record_next(from.as.record, &cursor, &key, &value);)
        writer->status = sfsm_record_set(to, key, value);
}

sfsm_status sfi_open_copy(const sfsm_allocator *allocator, sfsm_value from, sfsm_value *copy) {
    Copier copier = {.allocator = allocator, .opens_hosts = true};
    sfsm_status status = sfi_copy_with(&copier, from, copy, 0);
    sfi_copier_free(&copier);
    return status;
}

sfsm_status sfi_story_note(sfsm_machine *machine, const char *variable, const char *key, sfsm_value value) {
    const sfsm_chart *chart = sfsm_chart_of(machine);
    if (!sfsm_name(chart, SFSM_VAR, sfsm_var_id(chart, variable))) return SFSM_OK;
    Writer writer = {sfi_allocator_of(machine), SFSM_OK};
    sfsm_record *copy = sfi_write_record(&writer, NULL, NULL);
    sfi_write_items(&writer, copy, sfi_story_get(machine, variable));
    if (writer.status == SFSM_OK) writer.status = sfsm_record_set(copy, sfsm_text(key), value);
    if (writer.status == SFSM_OK) writer.status = sfi_story_set(machine, variable, sfsm_record_value(copy));
    sfsm_release(sfsm_record_value(copy));
    return writer.status;
}

static bool is_cleared(const char *name, bool lasting) {
    if (lasting) return sfi_is_lasting_name(name) && strcmp(name, TEXT_SPEED) != 0;
    return strncmp(name, "f.", 2) == 0 || strcmp(name, STORY_CHOSEN) == 0 ||
           strncmp(name, STORY_VISITS, strlen(STORY_VISITS)) == 0;
}

sfsm_status sfi_story_clear(sfsm_machine *machine, bool lasting) {
    const sfsm_chart *chart = sfsm_chart_of(machine);
    sfsm_status status = SFSM_OK;
    for (sfsm_id id = 1; status == SFSM_OK && id <= sfsm_count(chart, SFSM_VAR); id++)
        if (is_cleared(sfsm_name(chart, SFSM_VAR, id), lasting))
            status = sfsm_set_var(machine, id, sfi_first_value_of(machine, id));
    return status;
}
