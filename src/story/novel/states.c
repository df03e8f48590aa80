/* The ready states. Each tag is a step; those that wait push one of the standing states named "novel.". */
#include <math.h>

#include "../../base/number_text.h"
#include "../../chart/builder.h"
#include "novel.h"

enum { DEFAULT_SPEED = 40 };

static bool check(const sfsm_call *call, sfsm_status status) {
    if (status >= SFSM_OK) return true;
    sfi_novel_fail(call, status, sfi_keep_failure(status));
    return false;
}

static sfsm_value get(const sfsm_call *call, const char *name) { return sfi_page_get(call->machine, name); }

static bool set(const sfsm_call *call, const char *name, sfsm_value value) {
    return check(call, sfi_page_set(call->machine, name, value));
}

static void push(const sfsm_call *call, const char *state, sfsm_value data) {
    check(call, sfsm_request(call->machine, &(sfsm_request_desc){.verb = SFSM_PUSH, .name = state, .value = data}));
}

/* A field of the step's data, as text; empty if there is none. */
static sfsm_value field(const sfsm_call *call, const char *name, char digits[NUMBER_TEXT_SIZE]) {
    sfsm_value value = sfsm_get(*call->data, name);
    if (value.type == SFSM_NUMBER && digits)
        return sfsm_bytes(digits, sfi_format_number(value.as.number, LUA_DIGITS, digits));
    return value.type == SFSM_TEXT ? value : sfsm_text("");
}

/* Adds `plain` as it is to a text variable, then `coded` with its entities decoded. */
static bool append(const sfsm_call *call, const char *name, sfsm_value plain, sfsm_value coded) {
    const sfsm_allocator *allocator = sfi_allocator_of(call->machine);
    sfsm_value old = get(call, name);
    Buffer text = {0};
    bool joined = sfi_buffer_add(allocator, &text, old.as.text, old.length) &&
                  sfi_buffer_add(allocator, &text, plain.as.text, plain.length) &&
                  sfi_add_decoded(allocator, &text, coded);
    bool ok = joined ? set(call, name, sfsm_bytes(text.items, text.count)) : check(call, SFSM_NO_MEMORY);
    FREE_ARRAY(allocator, text);
    return ok;
}

static void start_wait(const sfsm_call *call, const char *waiting, const sfsm_item *states, size_t count) {
    set(call, PAGE_HURRIED, sfsm_boolean(false));
    set(call, PAGE_WAITING, sfsm_text(waiting));
    check(call,
          sfsm_request(call->machine, &(sfsm_request_desc){.verb = SFSM_PUSH, .sequence = states, .count = count}));
}

/* A checkpoint is taken by a step above the waiting state, so that the snapshot holds that state. */
#define CHECKPOINT                                                                                                     \
    { .name = "novel.checkpoint" }

/* ---- Text ---- */

/* A story with no [p] would fill one page without end. So a full one waits as if it had, and the step runs again. */
static bool turns_page_first(const sfsm_call *call, sfsm_value text) {
    size_t length = get(call, PAGE_TEXT).length;
    if (!length || length + text.length <= SFSM_MAX_PAGE || get(call, PAGE_LINKING).as.boolean) return false;
    sfsm_item states[] = {CHECKPOINT, {.name = "novel.page"}, {.state = call->state, .data = *call->data}};
    start_wait(call, "page", states, COUNT_OF(states));
    return true;
}

static bool has_room_for_choice(const sfsm_call *call, size_t more_bytes, size_t more_choices) {
    sfsm_error error;
    if (get(call, PAGE_CHOICES).length + more_bytes > SFSM_MAX_PAGE)
        sfi_error(&error, SFSM_LIMIT, "past the limit of %d bytes of choices on one page", SFSM_MAX_PAGE);
    else if (more_choices && sfi_choice_count(call->machine) == SFSM_MAX_CHOICES)
        sfi_error(&error, SFSM_LIMIT, "past the limit of %d choices on one page", SFSM_MAX_CHOICES);
    else
        return true;
    sfi_novel_fail(call, SFSM_LIMIT, error.message);
    return false;
}

static void show_all(const sfsm_call *call) { set(call, PAGE_SHOWN, sfsm_number(get(call, PAGE_TEXT).length)); }

static bool is_instant(const sfsm_call *call) {
    return !(get(call, TEXT_SPEED).as.number > 0) || get(call, PAGE_HURRIED).as.boolean ||
           sfi_is_skipping(call->machine);
}

static bool write_on_page(const sfsm_call *call, sfsm_value text) {
    if (get(call, PAGE_LINKING).as.boolean) {
        if (has_room_for_choice(call, text.length, 0)) append(call, PAGE_CHOICES, sfsm_nil(), text);
        return false;
    }
    return append(call, PAGE_TEXT, text, sfsm_nil()) &&
           check(call, sfi_leave_footprint(call->machine, FOOTPRINT_TEXT, get(call, PAGE_SPEAKER), text));
}

static void run_text(const sfsm_call *call) {
    char digits[NUMBER_TEXT_SIZE];
    sfsm_value text = field(call, "text", digits);
    if (turns_page_first(call, text) || !check(call, sfi_mark_read(call->machine, sfsm_get(*call->data, "id"))) ||
        !set(call, PAGE_SPEAKER, field(call, "speaker", NULL)) || !set(call, PAGE_FACE, field(call, "face", NULL)) ||
        !write_on_page(call, text))
        return;
    if (is_instant(call))
        show_all(call);
    else if (set(call, PAGE_WAITING, sfsm_text("text")))
        push(call, "novel.typing", sfsm_nil());
}

static void run_line_break(const sfsm_call *call) {
    /* Breaks between the choices of a list would only pile up under the text. */
    if (get(call, PAGE_CHOICES).length && !get(call, PAGE_LINKING).as.boolean) return;
    if (!turns_page_first(call, sfsm_text("\n")) && write_on_page(call, sfsm_text("\n"))) show_all(call);
}

static void type_text(const sfsm_call *call) {
    sfsm_value text = get(call, PAGE_TEXT);
    double shown = get(call, PAGE_SHOWN).as.number;
    double due = get(call, PAGE_DUE).as.number + call->dt * get(call, TEXT_SPEED).as.number + TIME_TOLERANCE;
    size_t end = shown >= 0 && shown < text.length && !is_instant(call) ? (size_t)shown : text.length;
    while (due >= 1 && end < text.length) {
        end = sfi_character_end(text.as.text, text.length, end);
        due--;
    }
    set(call, PAGE_SHOWN, sfsm_number((double)end));
    set(call, PAGE_DUE, sfsm_number(end < text.length ? due - TIME_TOLERANCE : 0));
}

static bool is_typed(const sfsm_call *call) { return get(call, PAGE_SHOWN).as.number >= get(call, PAGE_TEXT).length; }
static bool is_skipping(const sfsm_call *call) { return sfi_is_skipping(call->machine); }

static void end_wait(const sfsm_call *call) { set(call, PAGE_WAITING, sfsm_text("")); }

static void end_typing(const sfsm_call *call) {
    show_all(call);
    set(call, PAGE_DUE, sfsm_number(0));
    end_wait(call);
}

static void clear_text(const sfsm_call *call) {
    if (get(call, PAGE_TEXT).length)
        check(call, sfi_leave_footprint(call->machine, FOOTPRINT_BREAK, sfsm_nil(), sfsm_nil()));
    set(call, PAGE_NUMBER, sfsm_number(get(call, PAGE_NUMBER).as.number + 1));
    set(call, PAGE_TEXT, sfsm_text(""));
    set(call, PAGE_SPEAKER, sfsm_text(""));
    set(call, PAGE_FACE, sfsm_text(""));
    show_all(call);
}

static void clear_page(const sfsm_call *call) {
    clear_text(call);
    set(call, PAGE_CHOICES, sfsm_text(""));
    set(call, PAGE_LINKING, sfsm_boolean(false));
}

/* ---- Waits ---- */

static void run_checkpoint(const sfsm_call *call) {
    check(call, sfi_leave_footprint(call->machine, FOOTPRINT_CHECKPOINT, sfsm_nil(), sfsm_nil()));
}

static void run_l(const sfsm_call *call) { start_wait(call, "line", &(sfsm_item){.name = "novel.line"}, 1); }
static void run_p(const sfsm_call *call) {
    start_wait(call, "page", (sfsm_item[]){CHECKPOINT, {.name = "novel.page"}}, 2);
}

static void end_page(const sfsm_call *call) {
    clear_text(call);
    end_wait(call);
}

static void run_wait(const sfsm_call *call) {
    char digits[NUMBER_TEXT_SIZE];
    sfsm_value time = field(call, "time", digits);
    double milliseconds;
    if (!sfi_parse_number(time.as.text, time.length, &milliseconds) || !(milliseconds >= 0)) {
        sfsm_error error;
        sfi_error(&error, SFSM_FAILED, "[wait] needs a time in milliseconds, not '%.40s'", time.as.text);
        sfi_novel_fail(call, SFSM_FAILED, error.message);
    } else if (set(call, PAGE_WAITING, sfsm_text("time"))) {
        push(call, "novel.timer", sfsm_number(milliseconds / 1000));
    }
}

/* ---- Choices ---- */

static bool add_choice(const sfsm_call *call, sfsm_value text) {
    const sfsm_allocator *allocator = sfi_allocator_of(call->machine);
    const char *lines[] = {[CHOICE_FILE] = field(call, "storage", NULL).as.text,
                           [CHOICE_LABEL] = field(call, "target", NULL).as.text,
                           [CHOICE_TEXT] = ""};
    Buffer head = {0};
    bool ok = true;
    for (size_t i = 0; i < CHOICE_LINES; i++)
        ok = ok && sfi_buffer_add(allocator, &head, "\n", 1) &&
             sfi_buffer_add(allocator, &head, lines[i], strcspn(lines[i], "\n"));
    ok = check(call, ok ? SFSM_OK : SFSM_NO_MEMORY) && has_room_for_choice(call, (size_t)head.count + text.length, 1) &&
         append(call, PAGE_CHOICES, sfsm_bytes(head.items, head.count), text);
    FREE_ARRAY(allocator, head);
    return ok;
}

static void run_link(const sfsm_call *call) { set(call, PAGE_LINKING, sfsm_boolean(add_choice(call, sfsm_nil()))); }

static void run_glink(const sfsm_call *call) {
    char digits[NUMBER_TEXT_SIZE];
    add_choice(call, field(call, "text", digits));
}

static void run_s(const sfsm_call *call) {
    sfsm_novel_skip(call->machine, false);
    start_wait(call, get(call, PAGE_CHOICES).length ? "choice" : "stop",
               (sfsm_item[]){CHECKPOINT, {.name = "novel.choice"}}, 2);
}

/* The event is the choice's number, or a table that has it as `index`. */
static size_t chosen(const sfsm_call *call) {
    sfsm_value number = sfi_is_table(*call->event) ? sfsm_get(*call->event, "index") : *call->event;
    bool whole = number.type == SFSM_NUMBER && number.as.number == floor(number.as.number);
    return whole && number.as.number >= 1 && number.as.number <= UINT32_MAX ? (size_t)number.as.number : 0;
}

static bool is_choice(const sfsm_call *call) {
    size_t length;
    return sfsm_novel_choice(call->machine, chosen(call), &length) != NULL;
}

static void take_choice(const sfsm_call *call) {
    const sfsm_allocator *allocator = sfi_allocator_of(call->machine);
    Buffer lines[CHOICE_LINES] = {{0}};
    size_t number = chosen(call), length = 0;
    bool ok = true;
    for (size_t i = 0; i < CHOICE_LINES && ok; i++) {
        const char *line = sfi_choice_line(call->machine, number, i, &length);
        ok = check(call, sfi_buffer_add(allocator, &lines[i], line, line ? length : 0) ? SFSM_OK : SFSM_NO_MEMORY);
    }
    sfsm_status status = ok ? sfsm_jump(call->machine, lines[CHOICE_LABEL].items, lines[CHOICE_FILE].items) : SFSM_OK;
    if (status < SFSM_OK) {
        sfi_novel_fail(call, status == SFSM_INVALID ? SFSM_FAILED : status, sfsm_message(call->machine));
    } else if (ok) {
        check(call,
              sfi_leave_footprint(call->machine, FOOTPRINT_CHOICE, sfsm_nil(), sfsm_text(lines[CHOICE_TEXT].items)));
    }
    for (size_t i = 0; i < CHOICE_LINES; i++) FREE_ARRAY(allocator, lines[i]);
}

static void end_choice(const sfsm_call *call) {
    sfsm_novel_skip(call->machine, false);
    clear_page(call);
    end_wait(call);
}

/* ---- Declaring ---- */

static const sfsm_state_desc states[] = {
    {"@text", .run.fn = run_text},
    {"@r", .run.fn = run_line_break},
    {"@cm", .run.fn = clear_page},
    {"@er", .run.fn = clear_page},
    {"@l", .run.fn = run_l},
    {"@p", .run.fn = run_p},
    {"@wait", .run.fn = run_wait},
    {"@link", .run.fn = run_link},
    {"@endlink", .run.code = PAGE_LINKING " = false"},
    {"@glink", .run.fn = run_glink},
    {"@s", .run.fn = run_s},
    {"novel.checkpoint", .run.fn = run_checkpoint},
    {"novel.typing", .update.fn = type_text, .exit.fn = end_typing},
    {"novel.line", .exit.fn = end_wait},
    {"novel.page", .exit.fn = end_page},
    {"novel.timer", .exit.fn = end_wait},
    {"novel.choice", .exit.fn = end_choice},
};

static const sfsm_trigger_desc triggers[] = {
    {"novel.typing", .when.fn = is_typed, .pop = true},
    {"novel.typing", .on = "click", .action.code = PAGE_HURRIED " = true", .pop = true},
    {"novel.line", .on = "click", .pop = true},
    {"novel.line", .when.fn = is_skipping, .pop = true},
    {"novel.page", .on = "click", .pop = true},
    {"novel.page", .when.fn = is_skipping, .pop = true},
    {"novel.timer", .after_code = "data", .pop = true},
    {"novel.timer", .when.fn = is_skipping, .pop = true},
    {"novel.choice", .on = "choose", .when.fn = is_choice, .action.fn = take_choice},
};

static void declare_variables(sfsm_builder *builder, const sfsm_novel_desc *desc) {
    sfsm_value empty = sfsm_text(""), zero = sfsm_number(0), no = sfsm_boolean(false);
    double speed = desc->instant ? 0 : desc->speed != 0 ? desc->speed : DEFAULT_SPEED;
    const sfsm_field vars[] = {
        {PAGE_NUMBER, sfsm_number(1)}, {PAGE_TEXT, empty},    {PAGE_SHOWN, zero}, {PAGE_DUE, zero},
        {PAGE_SPEAKER, empty},         {PAGE_FACE, empty},    {PAGE_LINKING, no}, {PAGE_HURRIED, no},
        {PAGE_CHOICES, empty},         {PAGE_WAITING, empty}, {PAGE_TRAIL, zero}, {TEXT_SPEED, sfsm_number(speed)},
    };
    if (!(speed >= 0)) sfi_refuse(builder, "the novel's 'speed' must be 0 or more characters a second");
    for (size_t i = 0; i < COUNT_OF(vars) && sfi_building(builder); i++) sfi_declare_variable(builder, &vars[i], false);
    const sfsm_chart_desc *chart = &builder->declaration->desc;
    if (!sfi_building(builder)) sfi_blame(builder, chart->file, chart->line, NULL);
}

sfsm_status sfsm_add_novel(sfsm_builder *builder, const sfsm_novel_desc *desc) {
    static const sfsm_novel_desc defaults = {0};
    if (!builder) return SFSM_NO_MEMORY;
    if (sfi_building(builder)) declare_variables(builder, desc ? desc : &defaults);
    builder->chart->has_novel = true;
    Declaration *given = builder->declaration;
    given->novel = desc ? *desc : defaults;
    given->novel_states.first = given->given_states.count;
    given->novel_triggers.first = given->given_triggers.count;
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        sfsm_state_desc state = states[i];
        state.file = "stackfsm.novel";
        if (*state.name != '@' || !sfi_names_id(&builder->state_names, state.name)) sfsm_add_state(builder, &state);
    }
    for (size_t i = 0; i < COUNT_OF(triggers); i++) sfsm_add_trigger(builder, &triggers[i]);
    given->novel_states.end = given->given_states.count;
    given->novel_triggers.end = given->given_triggers.count;
    return builder->error.status;
}
