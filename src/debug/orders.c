/* Reads and carries out the orders of `stackfsm debug`, which lua/stackfsm/debugger/game.lua writes.
 *
 * An order is a verb and its arguments, parted by spaces. An argument is `nil`, `true`, `false`, `#` and a numeral, `'`
 * and a text in hexadecimal, or keys and values between `{` and `}`. */
#include "../base/message.h"
#include "../base/number_text.h"
#include "debugger.h"

enum { MAX_ARGUMENTS = 3 };

typedef struct OrderReader {
    char *next, *end;
    bool has_failed;
} OrderReader;

/* "" at the end. */
static char *next_word(OrderReader *reader) {
    char *word = reader->next, *space = memchr(word, ' ', (size_t)(reader->end - word));
    reader->next = space ? space + 1 : reader->end;
    *(space ? space : reader->end) = '\0';
    return word;
}

static sfsm_value decode_text(char *digits) {
    size_t length = strlen(digits) / 2;
    for (size_t i = 0; i < length; i++)
        digits[i] = (char)(sfi_digit_value(digits[2 * i]) * 16 + sfi_digit_value(digits[2 * i + 1]));
    digits[length] = '\0';
    return sfsm_bytes(digits, length);
}

/* Gives a kept value. */
static sfsm_value read_value(OrderReader *reader, char *word, int depth) {
    sfsm_value value = *word == 't' || *word == 'f' ? sfsm_boolean(*word == 't') : sfsm_nil();
    if (*word == '#') {
        value = sfsm_number(0);
        reader->has_failed |= !sfi_parse_number(word + 1, strlen(word + 1), &value.as.number);
    } else if (*word == '\'') {
        value = decode_text(word + 1);
        reader->has_failed |= sfsm_keep(NULL, &value) != SFSM_OK;
    } else if (*word == '{') {
        value = sfsm_record_value(depth < SFSM_MAX_NESTING ? sfsm_record_new(NULL) : NULL);
        reader->has_failed |= value.type == SFSM_NIL;
        while (!reader->has_failed && *(word = next_word(reader)) != '}') {
            sfsm_value key = read_value(reader, word, depth + 1),
                       item = read_value(reader, next_word(reader), depth + 1);
            reader->has_failed |= sfsm_record_set(value.as.record, key, item) != SFSM_OK;
            sfsm_release(key);
            sfsm_release(item);
        }
    }
    return value;
}

static void refuse(sfsm_debugger *debugger, const char *problem) {
    sfi_report_fields(debugger, (sfsm_field[]){{"problem", sfsm_text(problem)}, {0}});
}

/* By its place from 1, or as the first in a state. */
static sfsm_machine *find_member(sfsm_crowd *crowd, sfsm_value wanted, size_t *place) {
    sfsm_id state = sfsm_find(sfsm_crowd_chart(crowd), SFSM_STATE, sfi_text_or_empty(wanted), NULL);
    sfsm_cursor cursor = {0};
    *place = 1;
    for (sfsm_machine *member; (member = sfsm_crowd_next(crowd, SFSM_NONE, &cursor)); ++*place)
        if (wanted.type == SFSM_NUMBER ? (double)*place == wanted.as.number : state && sfsm_is(member, state))
            return member;
    return NULL;
}

/* watch CHOICE ID MEMBER: the first is only echoed. With no such member, it watches the crowd. */
static void watch(sfsm_debugger *debugger, const sfsm_value *arguments) {
    Subject *subject = arguments[1].type == SFSM_NUMBER ? sfi_find_subject(debugger, arguments[1].as.number) : NULL;
    size_t place = 0;
    bool wants_member = subject && subject->crowd && arguments[2].type != SFSM_NIL;
    sfsm_machine *member = wants_member ? find_member(subject->crowd, arguments[2], &place) : NULL;
    if (wants_member && !member) refuse(debugger, "the crowd has no such member");
    sfi_watch_subject(debugger, subject, member);
    debugger->is_in_frame = false;
    debugger->watched.has_ended |= !subject;
    sfsm_value shown_place = member ? sfsm_number((double)place) : sfsm_nil();
    sfi_report_fields(debugger, (sfsm_field[]){{"watching", arguments[0]}, {"member", shown_place}, {0}});
}

/* stops AT_FAILURES STATES */
static void set_stops(sfsm_debugger *debugger, const sfsm_value *arguments) {
    debugger->stops_at_failure = arguments[0].type == SFSM_BOOLEAN && arguments[0].as.boolean;
    sfsm_release(debugger->stops);
    debugger->stops = arguments[1];
    sfsm_keep(NULL, &debugger->stops);
}

/* send NAME VALUE. A callback's failure is reported by its observer. */
static void send_event(sfsm_debugger *debugger, const sfsm_value *arguments) {
    const Watched *watched = &debugger->watched;
    const sfsm_request_desc event = {.verb = SFSM_SEND, .name = sfi_text_or_empty(arguments[0]), .value = arguments[1]};
    if (watched->machine) {
        if (sfsm_request(watched->machine, &event) == SFSM_INVALID && watched->machine)
            refuse(debugger, sfsm_message(watched->machine));
        return;
    }
    sfi_report_notice(debugger, NULL, &(sfsm_notice){.kind = "event", .name = event.name, .value = event.value});
    if (watched->subject) sfsm_crowd_request(watched->subject->crowd, &event);
}

/* set NAME VALUE */
static void set_variable(sfsm_debugger *debugger, const sfsm_value *arguments) {
    sfsm_machine *machine = debugger->watched.machine;
    sfsm_crowd *crowd = debugger->watched.subject->crowd;
    const char *name = sfi_text_or_empty(arguments[0]);
    sfsm_error error;
    sfsm_id var = sfsm_find(machine ? sfsm_chart_of(machine) : sfsm_crowd_chart(crowd), SFSM_VAR, name, &error);
    if (!var || var == SFSM_NOT_FOUND)
        refuse(debugger, error.message);
    else if ((machine ? sfsm_set_var(machine, var, arguments[1]) : sfsm_crowd_set_shared(crowd, var, arguments[1])) < 0)
        refuse(debugger, machine ? sfsm_message(machine) : sfsm_crowd_message(crowd));
    else
        sfi_report_notice(debugger, NULL, &(sfsm_notice){.kind = "set", .name = name, .value = arguments[1]});
}

static void carry_out(sfsm_debugger *debugger, const char *verb, const sfsm_value *arguments) {
    if (strcmp(verb, "list") == 0) {
        sfi_report_list(debugger, sfi_text_or_empty(arguments[0]));
    } else if (strcmp(verb, "watch") == 0) {
        watch(debugger, arguments);
    } else if (strcmp(verb, "stops") == 0) {
        set_stops(debugger, arguments);
    } else if (strcmp(verb, "pause") == 0 || strcmp(verb, "resume") == 0 || strcmp(verb, "step") == 0) {
        debugger->steps = debugger->is_paused && strcmp(verb, "step") == 0;
        sfi_set_paused(debugger, strcmp(verb, "resume") != 0, NULL);
    } else if (!debugger->watched.subject) {
        refuse(debugger, "that one is gone");
    } else if (strcmp(verb, "ask") == 0) {
        debugger->watched.is_asked = true;
    } else if (strcmp(verb, "send") == 0) {
        send_event(debugger, arguments);
    } else if (strcmp(verb, "set") == 0) {
        set_variable(debugger, arguments);
    }
}

static bool is_welcome(const sfsm_debugger *debugger, const char *verb, sfsm_value half) {
    return strcmp(verb, "welcome") == 0 && half.type == SFSM_TEXT && half.length == HALF_KEY &&
           memcmp(half.as.text, debugger->key + HALF_KEY, HALF_KEY) == 0;
}

bool sfi_obey(sfsm_debugger *debugger, char *line, size_t length) {
    OrderReader reader = {line, line + length, false};
    const char *verb = next_word(&reader);
    sfsm_value arguments[MAX_ARGUMENTS];
    for (size_t i = 0; i < MAX_ARGUMENTS; i++) arguments[i] = read_value(&reader, next_word(&reader), 0);
    if (debugger->connection == GREETING && is_welcome(debugger, verb, arguments[0]))
        debugger->connection = CONNECTED;
    else if (debugger->connection == CONNECTED && reader.has_failed)
        refuse(debugger, "the game cannot take that value");
    else if (debugger->connection == CONNECTED)
        carry_out(debugger, verb, arguments);
    for (size_t i = 0; i < MAX_ARGUMENTS; i++) sfsm_release(arguments[i]);
    return debugger->connection == CONNECTED;
}
