/* The C tests' checks, shorthands and trace. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

static char trace[1 << 14];

uint64_t cases_to_try(uint64_t usual) {
    const char *effort = getenv("EFFORT");
    double cases = (double)usual * (effort ? strtod(effort, NULL) : 1);
    return cases > 1 ? (uint64_t)cases : 1;
}

void check_contains(const char *text, const char *fragment, const char *file, int line) {
    if (text && strstr(text, fragment)) return;
    print_error("expected \"%s\" in \"%s\"\n", fragment, text ? text : "(null)");
    _fail(file, line);
}

void check_number(sfsm_value value, double expected, const char *file, int line) {
    if (value.type == SFSM_NUMBER && value.as.number == expected) return;
    if (value.type == SFSM_NUMBER)
        print_error("expected %.17g, got %.17g\n", expected, value.as.number);
    else
        print_error("expected %.17g, got a value of type %d\n", expected, value.type);
    _fail(file, line);
}

sfsm_chart *must_build(sfsm_builder *builder) {
    sfsm_error error;
    sfsm_chart *chart = sfsm_build(builder, &error);
    if (!chart) fail_msg("%s", error.message);
    return chart;
}

sfsm_machine *must_start(sfsm_builder *builder) {
    sfsm_error error;
    sfsm_chart *chart = must_build(builder);
    sfsm_machine *machine = sfsm_new(chart, NULL, &error);
    sfsm_chart_free(chart);
    if (!machine) fail_msg("%s", error.message);
    return machine;
}

const char *state_name(const sfsm_machine *machine) {
    sfsm_id state = sfsm_state(machine);
    return state == SFSM_NONE ? "" : sfsm_name(sfsm_chart_of(machine), SFSM_STATE, state);
}

sfsm_id state_id(const sfsm_machine *machine, const char *name) { return sfsm_state_id(sfsm_chart_of(machine), name); }

sfsm_value var_named(const sfsm_machine *machine, const char *name) {
    return sfsm_var(machine, sfsm_var_id(sfsm_chart_of(machine), name));
}

sfsm_status send_named(sfsm_machine *machine, const char *event) {
    return sfsm_request(machine, &(sfsm_request_desc){.verb = SFSM_SEND, .name = event});
}

void trace_add(const char *format, ...) {
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    size_t used = strlen(trace);
    int length = snprintf(trace + used, sizeof trace - used, "%s%s", used ? ", " : "", line);
    assert_in_range(length, 0, sizeof trace - used - 1);
}

void trace_clear(void) { trace[0] = '\0'; }

void trace_take(char *text, size_t size) {
    assert_in_range(strlen(trace), 0, size - 1);
    memcpy(text, trace, strlen(trace) + 1);
    trace_clear();
}

static void trace_notice(const sfsm_call *call, const sfsm_notice *notice) {
    static const char *const kinds[] = {"enter", "exit", "pause", "resume", "run"};
    (void)call;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(notice->kind, kinds[i]) == 0) trace_add("%s %s", notice->kind, notice->name);
}

void trace_watch(sfsm_machine *machine) { assert_ok(sfsm_watch(machine, trace_notice, NULL)); }

void trace_note(const sfsm_call *call) { trace_add("%s", (const char *)call->user); }

void check_trace(const char *expected, const char *file, int line) {
    _assert_string_equal(trace, expected, file, line);
    trace_clear();
}
