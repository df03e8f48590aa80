/* What the C tests share: cmocka, a trace, and an allocator that counts and can be made to fail. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "heap.h"
#include "stackfsm.h"

/* TEST(a_door_opens) { ... } defines a test, and RUN_TESTS(cmocka_unit_test(a_door_opens), ...) the file's `main`. */
#define TEST(name)                                                                                                     \
    static void name##_body(void);                                                                                     \
    static void name(void **unused) {                                                                                  \
        (void)unused;                                                                                                  \
        trace_clear();                                                                                                 \
        name##_body();                                                                                                 \
    }                                                                                                                  \
    static void name##_body(void)

#define RUN_TESTS(...)                                                                                                 \
    int main(void) {                                                                                                   \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                                               \
        return cmocka_run_group_tests(tests, NULL, NULL) != 0;                                                         \
    }

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#define STATE(builder, ...) sfsm_add_state(builder, &(sfsm_state_desc){__VA_ARGS__})
#define TRIGGER(builder, ...) sfsm_add_trigger(builder, &(sfsm_trigger_desc){__VA_ARGS__})
/* FIELDS({"hp", sfsm_number(3)}) is an array of fields with its end. */
#define FIELDS(...) ((const sfsm_field[]){__VA_ARGS__, {0}})

#define assert_ok(status) assert_int_equal(status, SFSM_OK)
#define assert_contains(text, fragment) check_contains(text, fragment, __FILE__, __LINE__)
#define assert_state(machine, name) assert_string_equal(state_name(machine), name)
#define assert_number(value, expected) check_number(value, expected, __FILE__, __LINE__)

void check_contains(const char *text, const char *fragment, const char *file, int line);
void check_number(sfsm_value value, double expected, const char *file, int line);

/* How many random cases to try: `usual` times EFFORT from the environment, such as 0.1 or 20, and at least one. */
uint64_t cases_to_try(uint64_t usual);

/* These two fail the test, with the library's message, rather than return NULL. */
sfsm_chart *must_build(sfsm_builder *builder);
/* Builds the chart and starts a machine, which holds the only reference to it. */
sfsm_machine *must_start(sfsm_builder *builder);

/* The first innermost state, or "" for an empty stack. */
const char *state_name(const sfsm_machine *machine);
sfsm_id state_id(const sfsm_machine *machine, const char *name);
sfsm_value var_named(const sfsm_machine *machine, const char *name);
sfsm_status send_named(sfsm_machine *machine, const char *event);

/* The trace is one text of lines joined by ", ". */
void trace_add(const char *format, ...);
void trace_clear(void);
/* Copies the trace, and clears it. */
void trace_take(char *text, size_t size);
/* Adds "KIND NAME" for each of the machine's enters, exits, pauses, resumes and steps. */
void trace_watch(sfsm_machine *machine);
/* A callback that adds a line: .enter = NOTE("enter a") */
#define NOTE(line)                                                                                                     \
    { .fn = trace_note, .user = (void *)(line) }
void trace_note(const sfsm_call *call);
/* Checks and clears the trace: expect_trace("exit shut, enter open"). */
#define expect_trace(expected) check_trace(expected, __FILE__, __LINE__)
void check_trace(const char *expected, const char *file, int line);

#endif
