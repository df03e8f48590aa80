/* Puts what why.c found into records, and into words. */
#include <math.h>

#include "../base/message.h"
#include "../base/number_text.h"
#include "why.h"

enum { MOST_CODE = 300, MOST_VALUE = 60, MOST_PARTS = 12, SHOWN_DIGITS = 6 };

/* Sentences are built in an sfsm_error, which cuts what is too long. This adds a user's text, on one line. */
static void add_text(sfsm_error *words, const char *text, size_t length, size_t most) {
    size_t at = strlen(words->message), shown = length < most ? length : most;
    while (shown < length && shown && (text[shown] & 0xC0) == 0x80) shown--;
    for (size_t i = 0; i < shown && at < sizeof words->message - 1; i++) {
        bool is_space = (unsigned char)text[i] <= ' ' || text[i] == 0x7F;
        if (!is_space || !at || words->message[at - 1] != ' ') words->message[at++] = is_space ? (char)' ' : text[i];
    }
    words->message[at] = '\0';
    if (shown < length) sfi_error_append(words, "...");
}

static void add(sfsm_error *words, const char *text) { add_text(words, text, strlen(text), MOST_CODE); }

static void add_number(sfsm_error *words, double number) {
    char digits[NUMBER_TEXT_SIZE];
    sfi_format_number(number, number > -1e4 && number < 1e4 ? SHOWN_DIGITS : LUA_DIGITS, digits);
    add(words, digits);
}

static void add_value(sfsm_error *words, sfsm_value value) {
    if (value.type == SFSM_NUMBER) {
        add_number(words, value.as.number);
    } else if (value.type == SFSM_TEXT) {
        add(words, "\"");
        add_text(words, value.as.text, value.length, MOST_VALUE);
        add(words, "\"");
    } else {
        add(words, value.type == SFSM_NIL ? "nil" : value.as.boolean ? "true" : "false");
    }
}

static void add_place(sfsm_error *words, const char *file, double line) {
    const char *name = file ? file : "line ";
    for (const char *c = name; *c; c++)
        if (*c == '/' || *c == '\\') name = c + 1;
    add(words, name);
    add(words, file ? ":" : "");
    add_number(words, line);
}

static void add_timer(sfsm_error *words, const Timer *timer) {
    static const char *const keys[] = {[TIMER_AFTER] = " after ", [TIMER_EVERY] = " every ", [TIMER_HELD] = " held "};
    add(words, keys[timer->kind]);
    if (timer->seconds >= 0) add_number(words, timer->seconds);
    add(words, timer->seconds >= 0 ? " s" : timer->program ? timer->program->source : "a function's time");
}

/* Such as " on hit when hp < 20, to flee". */
static void add_trigger(sfsm_error *words, const sfsm_chart *chart, const Trigger *trigger) {
    static const char *const changes[] = {[SFSM_STAY] = "",
                                          [SFSM_GO] = ", to ",
                                          [SFSM_PUSH] = ", push ",
                                          [SFSM_POP] = ", pop",
                                          [SFSM_RESET] = ", reset to "};
    const Program *condition = sfi_condition_program(trigger->when);
    for (uint32_t i = 0; i < trigger->event_count; i++) {
        add(words, i ? ", " : " on ");
        add(words, trigger->events[i] ? sfsm_name(chart, SFSM_EVENT, trigger->events[i]) : "*");
    }
    if (trigger->always) add(words, " always");
    if (trigger->timer.kind && trigger->timer.kind != TIMER_HELD) add_timer(words, &trigger->timer);
    if (trigger->when.fn) add(words, " when ");
    if (trigger->when.fn) add(words, condition ? condition->source : "a function");
    if (trigger->timer.kind == TIMER_HELD) add_timer(words, &trigger->timer);
    if (!words->message[0]) add(words, " every frame");
    add(words, changes[trigger->verb]);
    if (trigger->verb != SFSM_STAY && trigger->verb != SFSM_POP)
        add(words, trigger->target ? chart->states[trigger->target].name : "the start");
}

/* The last part is the whole condition, which the outcome tells. */
static void add_parts(sfsm_error *words, sfsm_record *parts) {
    size_t count = parts ? sfsm_record_length(parts) : 0;
    for (size_t i = 0; i + (count > 1) < count && i < MOST_PARTS; i++) {
        add(words, i ? ", " : ": ");
        add(words, sfsm_get(parts->list.items[i], "text").as.text);
        add(words, " is ");
        add_value(words, sfsm_get(parts->list.items[i], "value"));
    }
}

static void add_reason(sfsm_error *words, const sfsm_chart *chart, const TriggerFinding *finding) {
    static const char *const reasons[] = {[OUTCOME_FIRES] = "would fire",
                                          [OUTCOME_FALSE] = "false",
                                          [OUTCOME_WAITING] = " s left",
                                          [OUTCOME_OUTRANKED] = "outranked by '",
                                          [OUTCOME_THERE] = "true, but it is already there",
                                          [OUTCOME_SPENT] = "has fired already",
                                          [OUTCOME_FAILED] = "fails: ",
                                          [OUTCOME_NOT_TRIED] = "not tried: ",
                                          [OUTCOME_ASLEEP] = "its state "};
    if (finding->outcome == OUTCOME_WAITING) add_number(words, round(finding->left * 1000) / 1000);
    add(words, reasons[finding->outcome]);
    if (finding->remark.type == SFSM_TEXT)
        add_text(words, finding->remark.as.text, strcspn(finding->remark.as.text, "\n"), MOST_CODE);
    if (finding->outcome == OUTCOME_OUTRANKED) {
        const Trigger *winner = finding->winner;
        add(words, chart->states[winner->source].name);
        add(words, winner->origin.line ? "' at " : "'");
        if (winner->origin.line) add_place(words, winner->origin.file, winner->origin.line);
    }
    if (finding->outcome != OUTCOME_FAILED) add_parts(words, finding->parts);
}

static sfsm_value number_of(const sfsm_chart *chart, const Trigger *trigger) {
    return trigger ? sfsm_number((double)(trigger - chart->triggers + 1)) : sfsm_nil();
}

void sfi_write_finding(Writer *writer, sfsm_record *list, const sfsm_chart *chart, const TriggerFinding *finding) {
    static const char *const verdicts[] = {"fires", "false",  "waiting",   "outranked", "there",
                                           "spent", "failed", "not tried", "asleep"};
    if (writer->status != SFSM_OK) return; /* its parts may not be whole */
    const Trigger *trigger = finding->trigger;
    sfsm_error text, reason;
    text.message[0] = reason.message[0] = '\0';
    add_trigger(&text, chart, trigger);
    add_reason(&reason, chart, finding);
    const sfsm_field fields[] = {{"trigger", number_of(chart, trigger)},
                                 {"state", sfsm_text(chart->states[trigger->source].name)},
                                 {"file", sfsm_text(trigger->origin.file)},
                                 {"line", trigger->origin.line ? sfsm_number(trigger->origin.line) : sfsm_nil()},
                                 {"text", sfsm_text(text.message + 1)},
                                 {"verdict", sfsm_text(verdicts[finding->outcome])},
                                 {"reason", sfsm_text(reason.message)},
                                 {"parts", sfsm_record_value(finding->parts)},
                                 {"left", finding->left >= 0 ? sfsm_number(finding->left) : sfsm_nil()},
                                 {"period", finding->period >= 0 ? sfsm_number(finding->period) : sfsm_nil()},
                                 {"outranked_by", number_of(chart, finding->winner)}};
    sfsm_record *item = sfi_write_record(writer, list, NULL);
    for (size_t i = 0; i < COUNT_OF(fields); i++) sfi_write(writer, item, fields[i].name, fields[i].value);
}

typedef ARRAY(char) Lines;

static void add_line(Writer *writer, Lines *lines, const char *indent, const char *line) {
    const char *pieces[] = {indent, line};
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        size_t length = strlen(pieces[i]);
        if (!RESERVE(writer->allocator, *lines, length + 1)) writer->status = SFSM_NO_MEMORY;
        if (writer->status != SFSM_OK) return;
        memcpy(lines->items + lines->count, pieces[i], length + 1);
        lines->count += (uint32_t)length;
    }
}

void sfi_write_explanation(Writer *writer, sfsm_record *to, const char *heading, const sfsm_record *list) {
    Lines lines = {0};
    sfsm_error words = {0};
    add_text(&words, heading, strlen(heading), sizeof words.message);
    add_line(writer, &lines, "", words.message);
    for (size_t i = 0; writer->status == SFSM_OK && i < list->list.count; i++) {
        sfsm_value item = list->list.items[i], file = sfsm_get(item, "file"), line = sfsm_get(item, "line");
        words.message[0] = '\0';
        if (line.type == SFSM_NUMBER) add_place(&words, file.type == SFSM_TEXT ? file.as.text : NULL, line.as.number);
        add(&words, line.type == SFSM_NUMBER ? ": '" : "'");
        add(&words, sfsm_get(item, "state").as.text);
        sfi_error_append(&words, "' %s", sfsm_get(item, "text").as.text);
        add_line(writer, &lines, "\n  ", words.message);
        add_line(writer, &lines, "\n    ", sfsm_get(item, "reason").as.text);
    }
    if (writer->status == SFSM_OK) sfi_write(writer, to, "text", sfsm_bytes(lines.items, lines.count));
    FREE_ARRAY(writer->allocator, lines);
}
