/* Each limit can be reached, under a cap on memory, and one more is refused with the limit in the message. */
#include "sizes.h"

static void expect_limit(sfsm_status status, const char *message, size_t limit) {
    assert_int_equal(status, SFSM_LIMIT);
    assert_contains(message, NAME("", limit));
}

/* `declare` gives a chart of some size, which is run at the limit and refused past it. */
static void check_chart_limit(sfsm_builder *(*declare)(test_heap *heap, size_t size), size_t limit, size_t megabytes) {
    test_heap heap = {.cap_bytes = megabytes * MEGABYTE};
    sfsm_error error;
    sfsm_machine *m = must_start(declare(&heap, limit));
    assert_ok(sfsm_update(m, 1));
    assert_number(var_named(m, "n"), (double)limit);
    assert_ok(sfsm_close(m));
    sfsm_free(m);
    assert_null(sfsm_build(declare(&heap, limit + 1), &error));
    expect_limit(error.status, error.message, limit);
    assert_int_equal(heap.blocks, 0);
}

static sfsm_builder *with_states(test_heap *heap, size_t count) {
    sfsm_builder *b = begin_in(heap);
    for (size_t i = 1; i < count; i++) STATE(b, .name = NAME("s", i));
    STATE(b, .name = "last", .enter.code = NAME("n = ", count));
    TRIGGER(b, .to = "last");
    return b;
}

TEST(states) { check_chart_limit(with_states, SFSM_MAX_STATES, 1300); }

static sfsm_builder *with_triggers(test_heap *heap, size_t count) {
    sfsm_builder *b = begin_in(heap);
    STATE(b, .name = "a");
    for (size_t i = 1; i < count; i++) TRIGGER(b, .state = "a", .on = "x");
    TRIGGER(b, .state = "a", .action.code = NAME("n = ", count));
    return b;
}

TEST(triggers) { check_chart_limit(with_triggers, SFSM_MAX_TRIGGERS, 2500); }

static sfsm_builder *with_variables(test_heap *heap, size_t count) {
    static Name names[SFSM_MAX_VARS + 1];
    static sfsm_field vars[SFSM_MAX_VARS + 2];
    for (size_t i = 1; i < count; i++) vars[i] = (sfsm_field){write_name(&names[i], "v", i), sfsm_number((double)i)};
    vars[0] = (sfsm_field){"n", sfsm_number(0)};
    vars[count] = (sfsm_field){0};
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.name = "large", .vars = vars, .allocator = heap_allocator(heap)});
    STATE(b, .name = "a", .update.code = NAME("n = 1 + v", count - 1));
    return b;
}

TEST(variables) { check_chart_limit(with_variables, SFSM_MAX_VARS, 20); }

static sfsm_builder *with_nested_states(test_heap *heap, size_t depth) {
    sfsm_builder *b = begin_in(heap);
    for (size_t i = 1; i <= depth; i++)
        STATE(b, .name = NAME("s", i), .parent = i > 1 ? NAME("s", i - 1) : NULL, .parallel = i % 2 && i < depth,
              .update.code = "n += 1");
    TRIGGER(b, .state = NAME("s", depth), .to = "s1");
    return b;
}

TEST(nesting_of_states) { check_chart_limit(with_nested_states, SFSM_MAX_NESTING, 2); }

static sfsm_builder *with_nested_data(test_heap *heap, size_t depth) {
    sfsm_field levels[SFSM_MAX_NESTING + 1][2] = {0};
    for (size_t i = 0; i < depth; i++)
        levels[i][0] = (sfsm_field){"x", i + 1 < depth ? sfsm_fields(levels[i + 1]) : sfsm_number((double)depth)};
    char *code = repeated("n = data", ".x", "", "", depth);
    sfsm_builder *b = begin_in(heap);
    STATE(b, .name = "a", .data = sfsm_fields(levels[0]), .update.code = code);
    free(code);
    return b;
}

TEST(nesting_of_data) { check_chart_limit(with_nested_data, SFSM_MAX_NESTING, 2); }

/* Frees `code`. */
static sfsm_builder *with_update(test_heap *heap, char *code) {
    sfsm_builder *b = begin_in(heap);
    STATE(b, .name = "a", .update.code = code);
    free(code);
    return b;
}

static sfsm_builder *with_nested_expression(test_heap *heap, size_t depth) {
    return with_update(heap, repeated("n = ", "(", NAME("", depth), ")", depth - 1));
}

static sfsm_builder *with_nested_blocks(test_heap *heap, size_t depth) {
    return with_update(heap, repeated("", "if dt > 0 then ", NAME("n = ", depth), " end", depth));
}

TEST(nesting_of_strings) {
    check_chart_limit(with_nested_expression, SFSM_MAX_NESTING, 2);
    check_chart_limit(with_nested_blocks, SFSM_MAX_NESTING, 2);
}

TEST(far_deeper_strings_are_refused_without_using_up_the_stack) {
    const char *const openings[] = {"(",        "- ",    "not ",          "abs(",      "n ^ ",
                                    "word .. ", "data[", "if true then ", "data and ("};
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        test_heap heap = {.cap_bytes = 8 * (size_t)MEGABYTE};
        sfsm_error error;
        bool is_block = openings[i][0] == 'i';
        assert_null(
            sfsm_build(with_update(&heap, repeated(is_block ? "" : "n = ", openings[i], "", "", 200000)), &error));
        assert_int_equal(error.status, SFSM_LIMIT);
    }
}

static sfsm_builder *with_locals(test_heap *heap, size_t count) {
    return with_update(heap, repeated(NAME("local a = ", count), " local a = a", " n = a", "", count - 1));
}

TEST(temporaries) { check_chart_limit(with_locals, SFSM_MAX_TEMPORARIES, 2); }

static sfsm_builder *with_long_code(test_heap *heap, size_t length) {
    const char *statement = NAME("n = ", length);
    return with_update(heap, repeated(statement, " ", "", "", length - strlen(statement)));
}

TEST(length_of_code) { check_chart_limit(with_long_code, SFSM_MAX_TEXT, 80); }

TEST(length_of_text) {
    test_heap heap = {.cap_bytes = 80 * (size_t)MEGABYTE};
    sfsm_machine *m = must_start(with_update(&heap, repeated("word = word .. 'x'", "", "", "", 0)));
    sfsm_id word = sfsm_var_id(sfsm_chart_of(m), "word");
    char *text = repeated("", "x", "", "", SFSM_MAX_TEXT + 1);
    sfsm_status status = sfsm_set_var(m, word, sfsm_text(text));
    expect_limit(status, sfsm_message(m), SFSM_MAX_TEXT);
    assert_ok(sfsm_set_var(m, word, sfsm_text(text + 2)));
    assert_ok(sfsm_update(m, 0));
    status = sfsm_update(m, 0);
    expect_limit(status, sfsm_message(m), SFSM_MAX_TEXT);
    assert_int_equal(sfsm_var(m, word).length, SFSM_MAX_TEXT);
    free(text);
    sfsm_free(m);
}

TEST(stack) {
    test_heap heap = {.cap_bytes = 300 * (size_t)MEGABYTE};
    sfsm_builder *b = begin_in(&heap);
    STATE(b, .name = "a", .enter.code = "n += 1", .exit.code = "n -= 1");
    TRIGGER(b, .state = "a", .on = "more", .push = "a");
    sfsm_machine *m = must_start(b);
    for (size_t i = 1; i < SFSM_MAX_STACK; i++) assert_ok(sfsm_push(m, 1, NULL));
    sfsm_status status = sfsm_push(m, 1, NULL);
    expect_limit(status, sfsm_message(m), SFSM_MAX_STACK);
    assert_int_equal(send_named(m, "more"), SFSM_LIMIT);
    assert_int_equal(sfsm_stack(m, NULL, 0), SFSM_MAX_STACK);
    assert_true(sfsm_is(m, 1));
    for (size_t i = 0; i < SFSM_MAX_STACK / 2; i++) assert_ok(sfsm_pop(m, NULL));
    assert_ok(sfsm_reset(m, SFSM_NONE, NULL));
    assert_number(var_named(m, "n"), 1);
    sfsm_free(m);
}

static void flood(const sfsm_call *call) {
    sfsm_id event = sfsm_event_id(sfsm_chart_of(call->machine), "x");
    for (size_t i = 0; i < SFSM_MAX_QUEUE; i++) assert_int_equal(sfsm_send(call->machine, event, NULL), SFSM_QUEUED);
    sfsm_status status = sfsm_send(call->machine, event, NULL);
    expect_limit(status, sfsm_message(call->machine), SFSM_MAX_QUEUE);
}

TEST(queue) {
    test_heap heap = {.cap_bytes = 150 * (size_t)MEGABYTE};
    sfsm_builder *b = begin_in(&heap);
    STATE(b, .name = "a", .update.fn = flood);
    TRIGGER(b, .on = "x", .action.code = "n += 1");
    sfsm_machine *m = must_start(b);
    sfsm_update(m, 0);
    assert_number(var_named(m, "n"), SFSM_MAX_QUEUE);
    sfsm_free(m);
}

TEST(members) {
    test_heap heap = {.cap_bytes = 700 * (size_t)MEGABYTE};
    sfsm_error error;
    sfsm_chart *chart = must_build(with_update(&heap, repeated("n += dt", "", "", "", 0)));
    sfsm_crowd *crowd = sfsm_crowd_new(chart, NULL, NULL);
    for (size_t i = 0; i < SFSM_MAX_MEMBERS; i++) assert_non_null(sfsm_spawn(crowd, NULL, NULL));
    assert_null(sfsm_spawn(crowd, NULL, &error));
    expect_limit(error.status, error.message, SFSM_MAX_MEMBERS);
    sfsm_free(sfsm_crowd_at(crowd, 0));
    assert_non_null(sfsm_spawn(crowd, NULL, NULL));
    assert_ok(sfsm_crowd_update(crowd, 2));
    assert_number(var_named(sfsm_crowd_at(crowd, SFSM_MAX_MEMBERS - 1), "n"), 2);
    sfsm_crowd_free(crowd);
    sfsm_chart_free(chart);
}

RUN_TESTS(cmocka_unit_test(states), cmocka_unit_test(triggers), cmocka_unit_test(variables),
          cmocka_unit_test(nesting_of_states), cmocka_unit_test(nesting_of_data), cmocka_unit_test(nesting_of_strings),
          cmocka_unit_test(far_deeper_strings_are_refused_without_using_up_the_stack), cmocka_unit_test(temporaries),
          cmocka_unit_test(length_of_code), cmocka_unit_test(length_of_text), cmocka_unit_test(stack),
          cmocka_unit_test(queue), cmocka_unit_test(members))
