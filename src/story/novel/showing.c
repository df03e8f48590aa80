/* The ready states that put text on the page, type it, clear it and wait. */
#include "../scenario/translation.h"
#include "states.h"

static void push(const sfsm_call *call, const char *state, sfsm_value data) {
    sfi_novel_check(call,
                    sfsm_request(call->machine, &(sfsm_request_desc){.verb = SFSM_PUSH, .name = state, .value = data}));
}

void sfi_start_wait(const sfsm_call *call, const char *waiting, const sfsm_item *states, size_t count) {
    sfi_novel_check(call, sfi_note_lasting(call->machine));
    sfi_page_set(call, PAGE_HURRIED, sfsm_boolean(false));
    sfi_page_set(call, PAGE_WAITING, sfsm_text(waiting));
    sfi_novel_check(
        call, sfsm_request(call->machine, &(sfsm_request_desc){.verb = SFSM_PUSH, .sequence = states, .count = count}));
}

bool sfi_show_parts(const sfsm_call *call, const Writer *writer, sfsm_record *parts) {
    sfsm_error error = {SFSM_OK, ""};
    sfsm_status status = sfi_lay_out_page(call->machine, writer, parts, &error);
    if (!error.status) return sfi_novel_check(call, status);
    sfi_novel_fail(call, status, error.message);
    return false;
}

bool sfi_show(const sfsm_call *call, const char *state, sfsm_value data) {
    Writer writer = {sfi_allocator_of(call->machine), SFSM_OK};
    sfsm_record *parts = sfi_copy_parts(call->machine, &writer, NULL);
    sfi_add_part(&writer, parts, state, data);
    return sfi_show_parts(call, &writer, parts);
}

/* ---- Text ---- */

/* A story with no [p] would fill one page without end. So a full one waits as if it had, and the step runs again. */
static bool turns_page_first(const sfsm_call *call, sfsm_value text) {
    size_t length = sfi_page_get(call, PAGE_TEXT).length;
    if (!length || length + text.length <= SFSM_MAX_PAGE || sfi_page_get(call, PAGE_LINKING).as.boolean) return false;
    sfsm_item states[] = {CHECKPOINT_ITEM, {.name = "novel.page"}, {.state = call->state, .data = *call->data}};
    sfi_start_wait(call, "page", states, COUNT_OF(states));
    return true;
}

void sfi_show_all(const sfsm_call *call) {
    sfi_page_set(call, PAGE_SHOWN, sfsm_number(sfi_page_get(call, PAGE_TEXT).length));
}

static bool is_instant(const sfsm_call *call) {
    return !(sfi_page_get(call, TEXT_SPEED).as.number > 0) || sfi_page_get(call, PAGE_HURRIED).as.boolean ||
           sfi_is_skipping(call->machine);
}

/* Words that went only into a choice are not for the backlog. False if the page's text did not grow. */
static bool write_on_page(const sfsm_call *call, const char *state, sfsm_value text) {
    size_t length = sfi_page_get(call, PAGE_TEXT).length;
    return sfi_show(call, state, *call->data) && sfi_page_get(call, PAGE_TEXT).length > length &&
           sfi_novel_check(call,
                           sfi_leave_footprint(call->machine, FOOTPRINT_TEXT, sfi_page_get(call, PAGE_SPEAKER), text));
}

/* The text may have been pushed before the language changed, so the speaker is named afresh. */
static bool name_speaker(const sfsm_call *call) {
    sfsm_value character = sfi_text_field(*call->data, "character");
    if (!character.length) character = sfi_text_field(*call->data, "speaker");
    return sfi_page_set(call, PAGE_CHARACTER, character) &&
           sfi_page_set(call, PAGE_SPEAKER, sfi_speaker_name(call->machine, character)) &&
           sfi_page_set(call, PAGE_FACE, sfi_text_field(*call->data, "face"));
}

void sfi_run_text(const sfsm_call *call) {
    char digits[NUMBER_TEXT_SIZE];
    sfsm_value text = sfi_tag_text(call, "text", digits);
    if (!text.length) {
        sfi_show(call, "@text", *call->data);
        return;
    }
    if (!sfi_novel_check(call, sfi_follow_language(call->machine)) || turns_page_first(call, text) ||
        !sfi_novel_check(call, sfi_mark_read(call->machine, sfsm_get(*call->data, "id"))) || !name_speaker(call) ||
        !write_on_page(call, "@text", text) || !sfi_page_set(call, PAGE_ID, sfi_text_field(*call->data, "line")))
        return;
    if (is_instant(call))
        sfi_show_all(call);
    else if (sfi_page_set(call, PAGE_WAITING, sfsm_text("text")))
        push(call, "novel.typing", sfsm_nil());
}

void sfi_run_line_break(const sfsm_call *call) {
    if (!turns_page_first(call, sfsm_text("\n")) && write_on_page(call, "@r", sfsm_text("\n"))) sfi_show_all(call);
}

void sfi_type_text(const sfsm_call *call) {
    sfsm_value text = sfi_page_get(call, PAGE_TEXT);
    double shown = sfi_page_get(call, PAGE_SHOWN).as.number;
    double due =
        sfi_page_get(call, PAGE_DUE).as.number + call->dt * sfi_page_get(call, TEXT_SPEED).as.number + TIME_TOLERANCE;
    size_t end = shown >= 0 && shown < text.length && !is_instant(call) ? (size_t)shown : text.length;
    while (due >= 1 && end < text.length) {
        end = sfi_character_end(text.as.text, text.length, end);
        due--;
    }
    sfi_page_set(call, PAGE_SHOWN, sfsm_number((double)end));
    sfi_page_set(call, PAGE_DUE, sfsm_number(end < text.length ? due - TIME_TOLERANCE : 0));
}

bool sfi_is_typed(const sfsm_call *call) {
    return sfi_page_get(call, PAGE_SHOWN).as.number >= sfi_page_get(call, PAGE_TEXT).length;
}

void sfi_end_wait(const sfsm_call *call) { sfi_page_set(call, PAGE_WAITING, sfsm_text("")); }

void sfi_end_typing(const sfsm_call *call) {
    sfi_show_all(call);
    sfi_page_set(call, PAGE_DUE, sfsm_number(0));
    sfi_end_wait(call);
}

static bool is_never_kept(sfsm_value part) { return (void)part, false; }

static void clear(const sfsm_call *call, bool (*keeps)(sfsm_value part)) {
    static const char *const texts[] = {PAGE_SPEAKER, PAGE_CHARACTER, PAGE_FACE, PAGE_ID};
    if (sfi_page_get(call, PAGE_TEXT).length)
        sfi_novel_check(call, sfi_leave_footprint(call->machine, FOOTPRINT_BREAK, sfsm_nil(), sfsm_nil()));
    sfi_page_set(call, PAGE_NUMBER, sfsm_number(sfi_page_get(call, PAGE_NUMBER).as.number + 1));
    for (size_t i = 0; i < COUNT_OF(texts); i++) sfi_page_set(call, texts[i], sfsm_text(""));
    Writer writer = {sfi_allocator_of(call->machine), SFSM_OK};
    sfsm_record *parts = sfi_copy_parts(call->machine, &writer, keeps);
    sfi_show_parts(call, &writer, parts);
    sfi_show_all(call);
}

void sfi_clear_text(const sfsm_call *call) { clear(call, sfi_outlasts_text); }

void sfi_clear_page(const sfsm_call *call) {
    clear(call, is_never_kept);
    sfi_drop_open_fields(call);
}

/* ---- Waits ---- */

void sfi_run_checkpoint(const sfsm_call *call) {
    sfi_novel_check(call, sfi_leave_footprint(call->machine, FOOTPRINT_CHECKPOINT, sfsm_nil(), sfsm_nil()));
}

void sfi_run_line_wait(const sfsm_call *call) { sfi_start_wait(call, "line", &(sfsm_item){.name = "novel.line"}, 1); }
void sfi_run_page_wait(const sfsm_call *call) {
    sfi_start_wait(call, "page", (sfsm_item[]){CHECKPOINT_ITEM, {.name = "novel.page"}}, 2);
}

void sfi_end_page_wait(const sfsm_call *call) {
    sfi_clear_text(call);
    sfi_end_wait(call);
}

void sfi_run_timed_wait(const sfsm_call *call) {
    char digits[NUMBER_TEXT_SIZE];
    sfsm_value time = sfi_tag_text(call, "time", digits);
    double milliseconds;
    if (!sfi_parse_number(time.as.text, time.length, &milliseconds) || !(milliseconds >= 0)) {
        sfsm_error error;
        sfi_error(&error, SFSM_FAILED, "[wait] needs a time in milliseconds, not '%.40s'", time.as.text);
        sfi_novel_fail(call, SFSM_FAILED, error.message);
    } else if (sfi_page_set(call, PAGE_WAITING, sfsm_text("time"))) {
        push(call, "novel.timer", sfsm_number(milliseconds / 1000));
    }
}
