/* The reader's language, and the list of what there is to translate. */
#include "../../base/utf8.h"
#include "../scenario/translation.h"
#include "reading.h"

Language sfi_language_of(const sfsm_machine *machine) {
    const Reading *reading = sfi_find_reading(machine);
    return reading ? (Language){reading->translation, reading->language} : (Language){0};
}

/* Leaves out those with no text yet, and those with `was`, which translate words that have since changed. */
static sfsm_status read_lines(sfsm_value lines, sfsm_record *texts, uint32_t *stamp, sfsm_error *error) {
    sfsm_value line;
    for (size_t number = 1; (line = sfi_item_at(lines, number)).type != SFSM_NIL; number++) {
        sfsm_value id = sfsm_get(line, "id"), text = sfsm_get(line, "text");
        if (id.type != SFSM_TEXT || (text.type != SFSM_NIL && text.type != SFSM_TEXT))
            return sfi_error(error, SFSM_INVALID,
                             "item %lu of the translation's 'lines' needs an 'id' and a 'text', in quotes",
                             (unsigned long)number);
        if (!text.length || sfi_text_field(line, "was").length) continue;
        if (!sfi_utf8_is_text(text.as.text, text.length))
            return sfi_error(error, SFSM_INVALID, "the translation of '%.200s' is not UTF-8, or holds a NUL",
                             id.as.text);
        sfsm_status status = sfsm_record_set(texts, id, text);
        if (status != SFSM_OK) return sfi_error(error, status, "%s", sfi_keep_failure(status));
        *stamp = sfi_mix_hashes(*stamp,
                                sfi_mix_hashes(sfi_hash(id.as.text, id.length), sfi_hash(text.as.text, text.length))) |
                 1;
    }
    return SFSM_OK;
}

static sfsm_status read_translation(const sfsm_allocator *allocator, sfsm_value translation, sfsm_record **texts,
                                    uint32_t *stamp, sfsm_error *error) {
    sfsm_value copy;
    sfsm_status status = sfi_open_copy(allocator, translation, &copy);
    if (status != SFSM_OK) return sfi_error(error, status, "%s", sfi_keep_failure(status));
    sfsm_value lines = sfsm_get(copy, "lines");
    if (!sfi_is_table(lines))
        status = sfi_error(error, SFSM_INVALID, "this is not a translation, which has 'lines'");
    else if ((*texts = sfsm_record_new(allocator)) == NULL)
        status = sfi_no_memory(error);
    else
        status = read_lines(lines, *texts, stamp, error);
    sfsm_release(copy);
    return status;
}

sfsm_status sfsm_novel_language(sfsm_machine *machine, sfsm_value translation) {
    sfsm_status status = sfi_require_novel(machine);
    if (status != SFSM_OK) return status;
    Reading *reading = sfi_need_reading(machine);
    if (!reading) return sfi_novel_status(machine, SFSM_NO_MEMORY);
    sfsm_record *texts = NULL;
    uint32_t stamp = 0;
    sfsm_error error;
    if (translation.type != SFSM_NIL &&
        read_translation(&reading->allocator, translation, &texts, &stamp, &error) != SFSM_OK) {
        sfsm_release(sfsm_record_value(texts));
        return sfi_novel_refuse(machine, error.status, error.message);
    }
    sfsm_release(sfsm_record_value(reading->translation));
    reading->translation = texts;
    reading->language = stamp;
    return sfi_novel_status(machine, sfi_follow_language(machine));
}

sfsm_status sfsm_novel_lines(sfsm_machine *machine, sfsm_value *lines) {
    sfsm_status status = sfi_require_novel(machine);
    if (status != SFSM_OK) return status;
    Writer writer = {sfi_allocator_of(machine), SFSM_OK};
    sfsm_record *list = sfi_write_record(&writer, NULL, NULL);
    const Scenario *scenario;
    for (uint32_t i = 0; (scenario = sfi_scenario_at(machine, i)) != NULL; i++)
        sfi_list_lines(scenario, sfi_language_of(machine), &writer, list);
    return sfi_hand_over(machine, &writer, list, lines);
}
