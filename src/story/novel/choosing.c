/* The ready states that gather choices, offer them and take one. */
#include <math.h>

#include "../scenario/playing.h"
#include "states.h"

void sfi_run_choice(const sfsm_call *call) {
    sfi_show(call, sfsm_name(sfsm_chart_of(call->machine), SFSM_STATE, call->state), *call->data);
}

void sfi_run_end_link(const sfsm_call *call) { sfi_show(call, "@endlink", sfsm_nil()); }

static const char *menu_wait(const sfsm_call *call) {
    return sfi_page_get(call, PAGE_CHOICES).length ? "choice" : "stop";
}

/* `edition` is -1 unless an [s] makes the wait. */
static void offer(const sfsm_call *call, bool is_menu, double edition) {
    sfsm_novel_skip(call->machine, false);
    sfi_page_set(call, PAGE_MENU, sfsm_boolean(is_menu));
    sfi_page_set(call, PAGE_EDITION, sfsm_number(edition));
    sfi_start_wait(call, menu_wait(call), (sfsm_item[]){CHECKPOINT_ITEM, {.name = "novel.choice"}}, 2);
}

void sfi_run_stop(const sfsm_call *call) {
    sfsm_value edition = sfsm_get(*call->data, "edition");
    if (!sfi_asks_first(call))
        offer(call, sfi_truthy(sfsm_get(*call->data, "menu")), edition.type == SFSM_NUMBER ? edition.as.number : -1);
}

void sfi_run_close(const sfsm_call *call) {
    sfi_clear_page(call);
    offer(call, false, -1);
}

/* ---- [dialog] ---- */

/* With no place to go to, it lets the story go on from the dialog. */
static void add_dialog_button(const sfsm_call *call, const char *label, const char *usual, const char *storage,
                              const char *target) {
    sfsm_value text = sfi_text_field(*call->data, label);
    const sfsm_field attributes[] = {
        {"storage", sfsm_get(*call->data, storage)}, {"target", sfsm_get(*call->data, target)}, {0}};
    const sfsm_field part[] = {{"tag", sfsm_text("dialog")},
                               {"text", text.length ? text : sfsm_text(usual)},
                               {"attributes", sfsm_fields(attributes)},
                               {"resumes", sfsm_boolean(true)},
                               {0}};
    sfi_show(call, "@dialog", sfsm_fields(part));
}

/* One that asks for text runs twice: before the answer, and after it. */
void sfi_run_dialog(const sfsm_call *call) {
    char digits[NUMBER_TEXT_SIZE];
    sfsm_value text = sfi_tag_text(call, "text", digits), name = sfi_text_field(*call->data, "name");
    bool asks = sfi_field_is(*call->data, "type", "input");
    if (!sfi_truthy(sfsm_get(*call->data, "asked"))) {
        sfi_clear_page(call);
        sfi_show(call, "@text", sfsm_fields((sfsm_field[]){{"text", text}, {"phrase", text}, {0}}));
        sfi_show_all(call);
        if (asks && sfi_add_input_field(call, name.length ? name : sfsm_text(DIALOG_VARIABLE)) && sfi_asks_first(call))
            return;
    }
    if (asks) sfi_run_commit(call);
    add_dialog_button(call, "label_ok", "OK", "storage", "target");
    if (sfi_field_is(*call->data, "type", "confirm"))
        add_dialog_button(call, "label_cancel", "Cancel", "storage_cancel", "target_cancel");
    offer(call, false, -1);
}

/* ---- Taking one ---- */

/* The event is the choice's number, or a table that has it as `index`. */
static size_t chosen(const sfsm_call *call) {
    sfsm_value number = sfi_is_table(*call->event) ? sfsm_get(*call->event, "index") : *call->event;
    bool whole = number.type == SFSM_NUMBER && number.as.number == floor(number.as.number);
    return whole && number.as.number >= 1 && number.as.number <= UINT32_MAX ? (size_t)number.as.number : 0;
}

bool sfi_names_choice(const sfsm_call *call) {
    size_t length;
    return sfsm_novel_choice(call->machine, chosen(call), &length) != NULL;
}

/* The jump is only queued, so a missing label is known before anything else is done. */
static bool leave_menu(const sfsm_call *call, const char *file, const char *label, bool resumes) {
    sfsm_status status = *file || *label ? sfsm_jump(call->machine, label, file)
                         : resumes       ? sfsm_request(call->machine, &(sfsm_request_desc){.verb = SFSM_POP})
                                         : SFSM_OK;
    if (status < SFSM_OK)
        sfi_novel_fail(call, status == SFSM_INVALID ? SFSM_FAILED : status, sfsm_message(call->machine));
    return status >= SFSM_OK;
}

static void apply_choice(const sfsm_call *call, sfsm_value part) {
    sfsm_value attributes = sfsm_get(part, "attributes"), position;
    sfsm_value once = sfi_text_field(part, "once"), exp = sfi_text_field(attributes, "exp");
    if (once.length)
        sfi_novel_check(call, sfi_story_note(call->machine, STORY_CHOSEN, once.as.text, sfsm_boolean(true)));
    const Scenario *scenario = exp.length ? sfi_nearest_scenario(call->machine, &position) : NULL;
    if (scenario)
        sfi_run_for_reader(
            call, scenario, position,
            &(ReaderCode){PASSED_STATEMENTS, exp.as.text, sfsm_get(part, "mp"), sfsm_get(attributes, "preexp")});
}

void sfi_take_choice(const sfsm_call *call) {
    const sfsm_allocator *allocator = sfi_allocator_of(call->machine);
    Buffer lines[CHOICE_LINES] = {{0}};
    size_t number = chosen(call), length = 0;
    sfsm_value part = sfi_choice_part(call->machine, number);
    bool ok = sfi_novel_check(call, sfi_keep(allocator, &part));
    for (size_t i = 0; i < CHOICE_LINES && ok; i++) {
        const char *line = sfi_choice_line(call->machine, number, i, &length);
        ok = sfi_novel_check(call,
                             sfi_buffer_add(allocator, &lines[i], line, line ? length : 0) ? SFSM_OK : SFSM_NO_MEMORY);
    }
    if (ok &&
        leave_menu(call, lines[CHOICE_FILE].items, lines[CHOICE_LABEL].items, sfi_truthy(sfsm_get(part, "resumes")))) {
        sfi_novel_check(call, sfi_leave_footprint(call->machine, FOOTPRINT_CHOICE, sfsm_nil(),
                                                  sfsm_text(lines[CHOICE_TEXT].items)));
        apply_choice(call, part);
    }
    sfsm_release(part);
    for (size_t i = 0; i < CHOICE_LINES; i++) FREE_ARRAY(allocator, lines[i]);
}

void sfi_end_menu(const sfsm_call *call) {
    sfsm_novel_skip(call->machine, false);
    sfi_clear_page(call);
    sfi_end_wait(call);
}

/* ---- After an edit ---- */

static bool has_link_in_sentence(const sfsm_record *parts) {
    for (uint32_t i = 0; i < parts->list.count; i++)
        if (sfi_truthy(sfsm_get(parts->list.items[i], "in_sentence"))) return true;
    return false;
}

/* Copies the parts that make choices, with their links' words, or else the others. Returns how many choices it met. */
static size_t split_parts(Writer *writer, sfsm_record *to, const sfsm_record *parts, bool wants_choices) {
    size_t count = 0;
    bool linking = false;
    for (uint32_t i = 0; i < parts->list.count; i++) {
        sfsm_value part = parts->list.items[i];
        bool has_tag = sfsm_get(part, "tag").type != SFSM_NIL;
        if (has_tag) linking = sfi_field_is(part, "tag", "link");
        if ((has_tag || linking) == wants_choices) sfi_write(writer, to, NULL, part);
        count += sfi_is_choice_part(part);
    }
    return count;
}

/* The parts that these pushes would leave on an empty page. */
static sfsm_record *parts_after(Writer *writer, const sfsm_record *pushes) {
    static const char *const showing[] = {"@text", "@r", "@link", "@endlink", "@glink", "@button", "@clickable"};
    sfsm_record *parts = sfi_write_record(writer, NULL, NULL);
    for (uint32_t i = 0; i + 1 < pushes->list.count && writer->status == SFSM_OK; i += 2) {
        const char *state = pushes->list.items[i].as.text;
        for (size_t j = 0; j < COUNT_OF(showing); j++)
            if (strcmp(state, showing[j]) == 0) sfi_add_part(writer, parts, state, pushes->list.items[i + 1]);
        if (strcmp(state, "@p") != 0 && strcmp(state, "@er") != 0) continue;
        sfsm_record *before = parts;
        parts = sfi_write_record(writer, NULL, NULL);
        for (uint32_t j = 0; j < before->list.count; j++)
            if (sfi_outlasts_text(before->list.items[j])) sfi_write(writer, parts, NULL, before->list.items[j]);
        sfsm_release(sfsm_record_value(before));
    }
    return parts;
}

/* The saved text stays, as on any other page, unless the choices are words of it. */
static void replace_choices(const sfsm_call *call, const sfsm_record *pushes, bool knows_start) {
    Writer writer = {sfi_allocator_of(call->machine), SFSM_OK};
    sfsm_record *saved = sfi_copy_parts(call->machine, &writer, NULL), *edited = parts_after(&writer, pushes);
    sfsm_record *parts = sfi_write_record(&writer, NULL, NULL);
    if (writer.status == SFSM_OK) {
        size_t before = split_parts(&writer, parts, saved, false), after = split_parts(&writer, parts, edited, true);
        sfsm_record *page = has_link_in_sentence(saved) || has_link_in_sentence(edited) ? edited : parts;
        /* Fewer choices may only mean that the others were offered somewhere else. */
        if (knows_start || after >= before) {
            page->references++;
            sfi_show_parts(call, &writer, page);
            sfi_show_all(call);
            sfi_page_set(call, PAGE_WAITING, sfsm_text(menu_wait(call)));
        }
    }
    sfi_novel_check(call, writer.status);
    sfsm_record *owned[] = {saved, edited, parts};
    for (size_t i = 0; i < COUNT_OF(owned); i++) sfsm_release(sfsm_record_value(owned[i]));
}

void sfi_refresh_menu(const sfsm_call *call) {
    sfsm_value position;
    const Scenario *scenario = sfi_nearest_scenario(call->machine, &position);
    if (!scenario || !sfi_page_set(call, PAGE_EDITION, sfsm_number(scenario->edition))) return;
    sfsm_value from = sfi_text_field(sfi_choice_part(call->machine, 1), "from");
    sfsm_record *pushes = sfi_rehearse_menu(call, scenario, position, from.length ? from.as.text : NULL);
    if (pushes) replace_choices(call, pushes, from.length > 0);
    sfsm_release(sfsm_record_value(pushes));
}
