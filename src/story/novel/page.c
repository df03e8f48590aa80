/* The page as a host sees it, and the reader's clicks and choices. */
#include "../../base/utf8.h"
#include "../scenario/translation.h"
#include "novel.h"

sfsm_status sfi_require_novel(sfsm_machine *machine) {
    if (sfsm_closed(machine)) return sfi_novel_refuse(machine, SFSM_CLOSED, "the machine is closed");
    if (sfi_has_novel(machine)) return SFSM_OK;
    return sfi_novel_refuse(machine, SFSM_INVALID, "this chart does not have the novel's states");
}

sfsm_status sfi_novel_status(sfsm_machine *machine, sfsm_status status) {
    return status == SFSM_OK ? status : sfi_novel_refuse(machine, status, sfi_keep_failure(status));
}

sfsm_status sfi_hand_over(sfsm_machine *machine, const Writer *writer, sfsm_record *record, sfsm_value *out) {
    *out = sfsm_record_value(record);
    if (writer->status != SFSM_OK) sfi_clear(out);
    return sfi_novel_status(machine, writer->status);
}

const char *sfi_choice_line(const sfsm_machine *machine, size_t number, size_t line, size_t *length) {
    sfsm_value choices = machine ? sfi_story_get(machine, PAGE_CHOICES) : sfsm_nil();
    if (choices.type != SFSM_TEXT || !number || number > choices.length) return NULL;
    const char *text = choices.as.text;
    for (size_t breaks = (number - 1) * CHOICE_LINES + line + 1; breaks; breaks--, text++)
        if ((text = strchr(text, '\n')) == NULL) return NULL;
    *length = strcspn(text, "\n");
    return text;
}

size_t sfi_choice_count(const sfsm_machine *machine) {
    size_t breaks = 0;
    for (const char *c = sfi_story_get(machine, PAGE_CHOICES).as.text; *c; c++) breaks += *c == '\n';
    return breaks / CHOICE_LINES;
}

const char *sfsm_novel_choice(const sfsm_machine *machine, size_t number, size_t *length) {
    return sfi_choice_line(machine, number, CHOICE_TEXT, length);
}

static const char *unless_empty(sfsm_value text) { return text.length ? text.as.text : NULL; }

/* A load or a reload may have brought a page from another language, or a menu from before an edit. */
static sfsm_status bring_up_to_date(sfsm_machine *machine) {
    sfsm_status status = sfi_novel_status(machine, sfi_follow_language(machine));
    sfsm_value position;
    double edition = sfi_story_get(machine, PAGE_EDITION).as.number;
    const Scenario *scenario = status == SFSM_OK && edition >= 0 ? sfi_nearest_scenario(machine, &position) : NULL;
    if (!scenario || edition == scenario->edition ||
        !sfsm_is(machine, sfsm_state_id(sfsm_chart_of(machine), "novel.choice")))
        return status;
    status = sfsm_request(machine, &(sfsm_request_desc){.verb = SFSM_SEND, .name = REFRESH_EVENT});
    return status < SFSM_OK ? status : SFSM_OK;
}

static bool is_waiting(const sfsm_page *page, const char *what) {
    return page->waiting && strcmp(page->waiting, what) == 0;
}

sfsm_status sfsm_novel_page(sfsm_machine *machine, sfsm_page *page) {
    sfsm_status status = sfi_require_novel(machine);
    if (status == SFSM_OK) status = bring_up_to_date(machine);
    if (status != SFSM_OK) return status;
    sfsm_value text = sfi_story_get(machine, PAGE_TEXT);
    double shown = sfi_story_get(machine, PAGE_SHOWN).as.number;
    *page = (sfsm_page){.number = sfi_story_get(machine, PAGE_NUMBER).as.number,
                        .speaker = unless_empty(sfi_story_get(machine, PAGE_SPEAKER)),
                        .face = unless_empty(sfi_story_get(machine, PAGE_FACE)),
                        .text = text.as.text,
                        .length = text.length,
                        .shown = shown >= 0 && shown < text.length ? (size_t)shown : text.length,
                        .waiting = unless_empty(sfi_story_get(machine, PAGE_WAITING)),
                        .skipping = sfi_is_skipping(machine),
                        .can_go_back = sfi_can_go_back(machine),
                        .id = unless_empty(sfi_story_get(machine, PAGE_ID))};
    if (is_waiting(page, "choice")) page->choice_count = sfi_choice_count(machine);
    page->dead_end = is_waiting(page, "stop") && sfi_story_get(machine, PAGE_MENU).as.boolean;
    sfsm_value field = is_waiting(page, "input") ? sfi_open_field(machine) : sfsm_nil();
    if (field.type == SFSM_NIL) return SFSM_OK;
    page->initial = sfi_text_field(field, "initial").as.text;
    page->prompt =
        unless_empty(sfi_translate_phrase(sfi_language_of(machine), PHRASE_WORDS, sfi_text_field(field, "prompt")));
    return SFSM_OK;
}

sfsm_value sfsm_novel_choice_attributes(const sfsm_machine *machine, size_t number) {
    return machine ? sfsm_get(sfi_choice_part(machine, number), "attributes") : sfsm_nil();
}

void sfi_write_bytes(Writer *writer, sfsm_record *to, const char *key, const char *text, size_t length) {
    Buffer part = {0};
    if (!sfi_buffer_add(writer->allocator, &part, text, length)) writer->status = SFSM_NO_MEMORY;
    sfi_write(writer, to, key, sfsm_bytes(part.items, part.count));
    FREE_ARRAY(writer->allocator, part);
}

sfsm_status sfsm_novel_view(sfsm_machine *machine, sfsm_value *view) {
    sfsm_page page;
    sfsm_status status = sfsm_novel_page(machine, &page);
    if (status != SFSM_OK) return status;
    Writer writer = {sfi_allocator_of(machine), SFSM_OK};
    sfsm_record *root = sfi_write_record(&writer, NULL, NULL), *choices = sfi_write_record(&writer, root, "choices");
    for (size_t number = 1, length = 0; number <= page.choice_count; number++) {
        const char *text = sfsm_novel_choice(machine, number, &length);
        sfi_write_bytes(&writer, choices, NULL, text, length);
    }
    sfsm_record *tags = page.choice_count ? sfi_write_record(&writer, root, "attributes") : NULL;
    for (size_t number = 1; number <= page.choice_count; number++)
        sfi_write_items(&writer, sfi_write_record(&writer, tags, NULL), sfsm_novel_choice_attributes(machine, number));
    sfi_write(&writer, root, "id", sfsm_text(page.id));
    sfi_write(&writer, root, "initial", sfsm_text(page.initial));
    sfi_write(&writer, root, "prompt", sfsm_text(page.prompt));
    if (page.dead_end) sfi_write(&writer, root, "dead_end", sfsm_boolean(true));
    sfi_write_bytes(&writer, root, "text", page.text, page.shown);
    sfi_write(&writer, root, "rest", sfsm_bytes(page.text + page.shown, page.length - page.shown));
    sfi_write(&writer, root, "number", sfsm_number(page.number));
    sfi_write(&writer, root, "speaker", sfsm_text(page.speaker));
    sfi_write(&writer, root, "face", sfsm_text(page.face));
    sfi_write(&writer, root, "waiting", sfsm_text(page.waiting));
    sfi_write(&writer, root, "skipping", sfsm_boolean(page.skipping));
    sfi_write(&writer, root, "can_go_back", sfsm_boolean(page.can_go_back));
    return sfi_hand_over(machine, &writer, root, view);
}

static sfsm_status send_input(sfsm_machine *machine, const char *event, sfsm_value value) {
    sfsm_status status = sfi_require_novel(machine);
    if (status == SFSM_OK) status = sfi_novel_status(machine, sfi_recall_lasting(machine));
    if (status != SFSM_OK) return status;
    return sfsm_request(machine, &(sfsm_request_desc){.verb = SFSM_SEND, .name = event, .value = value});
}

sfsm_status sfsm_novel_click(sfsm_machine *machine) { return send_input(machine, "click", sfsm_nil()); }

sfsm_status sfsm_novel_answer(sfsm_machine *machine, const char *text) {
    if (text && !sfi_utf8_is_text(text, strlen(text)))
        return sfi_novel_refuse(machine, SFSM_INVALID, "an answer must be UTF-8");
    return send_input(machine, "answer", sfsm_text(text));
}

sfsm_status sfsm_novel_choose(sfsm_machine *machine, size_t number) {
    return send_input(machine, "choose", sfsm_number((double)number));
}
