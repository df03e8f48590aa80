/* Cost is linear below the limits. Memory is counted. The sizes are such that work which grew with their square would
 * run far past the test's timeout. */
#include "sizes.h"

/* Twice the size may take twice the memory, and up to twice that where an array has just grown. */
static void expect_linear(void (*work)(test_heap *heap, size_t size), size_t size) {
    test_heap small = {0}, large = {0};
    work(&small, size / 10);
    large.cap_bytes = 25 * small.peak_bytes;
    work(&large, size);
    assert_int_equal(large.refusals, 0);
    assert_int_equal(large.blocks, 0);
}

static void finish(sfsm_machine *m, size_t expected) {
    assert_number(var_named(m, "n"), (double)expected);
    assert_ok(sfsm_close(m));
    sfsm_free(m);
}

static sfsm_builder *ring(test_heap *heap, size_t size, bool from_chart) {
    sfsm_builder *b = begin_in(heap);
    for (size_t i = 0; i < size; i++) {
        STATE(b, .name = NAME("s", i), .exit.code = "n += 1");
        TRIGGER(b, .state = from_chart ? NULL : NAME("s", i), .on = NAME("e", i), .to = NAME("s", (i + 1) % size));
        TRIGGER(b, .state = NAME("s", i), .after = 5, .to = "s0");
    }
    return b;
}

static void go_round(sfsm_machine *m, size_t size) {
    for (size_t i = 0; i < size; i++) {
        assert_ok(send_named(m, NAME("e", i)));
        assert_ok(sfsm_update(m, 1));
    }
    finish(m, size);
}

static void ring_of_states(test_heap *heap, size_t size) { go_round(must_start(ring(heap, size, false)), size); }

TEST(each_state_has_its_own_event) { expect_linear(ring_of_states, 200000); }

static void ring_on_the_chart(test_heap *heap, size_t size) { go_round(must_start(ring(heap, size, true)), size); }

TEST(the_chart_has_a_trigger_for_each_state) { expect_linear(ring_on_the_chart, 200000); }

static void member_in_a_ring(test_heap *heap, size_t size) {
    sfsm_chart *chart = must_build(ring(heap, size, false));
    sfsm_crowd *crowd = sfsm_crowd_new(chart, NULL, NULL);
    go_round(sfsm_spawn(crowd, NULL, NULL), size);
    sfsm_crowd_free(crowd);
    sfsm_chart_free(chart);
}

TEST(a_member_visits_every_state) { expect_linear(member_in_a_ring, 200000); }

static void stack_of_every_state(test_heap *heap, size_t size) {
    sfsm_machine *m = must_start(ring(heap, size, false));
    for (sfsm_id state = 1; state <= size; state++) {
        assert_ok(sfsm_push(m, state, NULL));
        assert_ok(sfsm_update(m, 0));
    }
    for (size_t i = 0; i < size; i++) assert_ok(sfsm_pop(m, NULL));
    finish(m, size);
}

TEST(every_state_is_on_the_stack) { expect_linear(stack_of_every_state, 200000); }

static void many_regions(test_heap *heap, size_t size) {
    sfsm_builder *b = begin_in(heap);
    STATE(b, .name = "all", .parallel = true);
    for (size_t i = 0; i < size; i++) {
        STATE(b, .name = NAME("region", i), .parent = "all");
        STATE(b, .name = NAME("a", i), .parent = NAME("region", i));
        STATE(b, .name = NAME("b", i), .parent = NAME("region", i), .enter.code = "n += 1");
        TRIGGER(b, .state = NAME("a", i), .on = "x", .to = NAME("b", i));
        TRIGGER(b, .state = NAME("b", i), .after = 1, .to = NAME("a", i));
    }
    sfsm_machine *m = must_start(b);
    assert_ok(send_named(m, "x"));
    assert_ok(sfsm_update(m, 1));
    assert_ok(send_named(m, "x"));
    finish(m, 2 * size);
}

TEST(every_region_changes_at_once) { expect_linear(many_regions, 20000); }

static void long_sequence(test_heap *heap, size_t size) {
    sfsm_builder *b = begin_in(heap);
    STATE(b, .name = "a");
    STATE(b, .name = "step", .run.code = "n += 1 send('x')");
    STATE(b, .name = "wait");
    TRIGGER(b, .on = "x");
    TRIGGER(b, .state = "wait", .always = true, .pop = true);
    TRIGGER(b, .state = "a", .on = "popped.wait", .action.code = "n += 1");
    sfsm_machine *m = must_start(b);
    sfsm_item *items = calloc(size, sizeof *items);
    if (!items) abort();
    for (size_t i = 0; i < size; i++) items[i].name = i % 2 ? "wait" : "step";
    assert_ok(sfsm_request(m, &(sfsm_request_desc){.verb = SFSM_PUSH, .sequence = items, .count = size}));
    free(items);
    assert_ok(sfsm_update(m, 0));
    finish(m, size);
}

TEST(a_long_sequence_whose_results_wait_for_the_entry_under_it) { expect_linear(long_sequence, 900000); }

static void unwinding(test_heap *heap, size_t size) {
    sfsm_builder *b = begin_in(heap);
    STATE(b, .name = "a");
    STATE(b, .name = "b");
    TRIGGER(b, .state = "a", .on = "popped.b", .action.code = "n += 1");
    sfsm_machine *m = must_start(b);
    const sfsm_item items[] = {{.name = "b"}, {.name = "a"}};
    for (size_t i = 0; i < size; i++) {
        assert_ok(sfsm_request(m, &(sfsm_request_desc){.verb = SFSM_PUSH, .sequence = items, .count = 2}));
        assert_ok(sfsm_pop(m, NULL));
    }
    for (size_t i = 0; i < size; i++) assert_ok(sfsm_pop(m, NULL));
    finish(m, size);
}

TEST(every_entry_of_a_deep_stack_has_a_result_waiting) { expect_linear(unwinding, 900000); }

static void long_string(test_heap *heap, size_t size) {
    char *code = repeated("", "if n >= 0 and dt == 0 then n += 1 end ", "n = n", " + n * 0", size);
    sfsm_builder *b = begin_in(heap);
    STATE(b, .name = "a", .enter.code = code);
    free(code);
    finish(must_start(b), size);
}

TEST(a_long_string) { expect_linear(long_string, 300000); }

static void large_record(test_heap *heap, size_t size) {
    sfsm_allocator allocator = heap_allocator(heap);
    sfsm_record *record = sfsm_record_new(&allocator);
    for (size_t i = size; i > 0; i--) {
        assert_ok(sfsm_record_set(record, sfsm_text(NAME("key", i)), sfsm_number(1)));
        assert_ok(sfsm_record_set(record, sfsm_number((double)i), sfsm_number(1)));
    }
    assert_int_equal(sfsm_record_length(record), size);
    for (size_t i = 1; i <= size; i++) assert_ok(sfsm_record_set(record, sfsm_text(NAME("key", i)), sfsm_nil()));
    sfsm_release(sfsm_record_value(record));
}

TEST(a_large_record) { expect_linear(large_record, 500000); }

static void chain_of_records(test_heap *heap, size_t size) {
    sfsm_allocator allocator = heap_allocator(heap);
    sfsm_value chain = sfsm_nil();
    for (size_t i = 0; i < size; i++) {
        sfsm_record *link = sfsm_record_new(&allocator);
        assert_ok(sfsm_record_append(link, i ? chain : sfsm_number(1)));
        sfsm_release(chain);
        chain = sfsm_record_value(link);
    }
    sfsm_release(chain);
}

TEST(a_long_chain_of_records_is_freed_without_using_up_the_stack) { expect_linear(chain_of_records, 500000); }

static void churn(test_heap *heap, size_t size) {
    sfsm_chart *chart = must_build(ring(heap, 8, false));
    sfsm_crowd *crowd = sfsm_crowd_new(chart, NULL, NULL);
    for (size_t i = 0; i < size; i++) assert_ok(sfsm_go(sfsm_spawn(crowd, NULL, NULL), 1 + i % 8, NULL));
    for (size_t i = 0; i < size; i++) {
        sfsm_free(sfsm_crowd_at(crowd, i % 2 ? 0 : size / 2));
        assert_non_null(sfsm_spawn(crowd, NULL, NULL));
    }
    sfsm_cursor cursor = {0};
    for (sfsm_machine *member; (member = sfsm_crowd_next(crowd, SFSM_NONE, &cursor)) != NULL;) sfsm_free(member);
    assert_int_equal(sfsm_crowd_count(crowd, SFSM_NONE), 0);
    sfsm_crowd_free(crowd);
    sfsm_chart_free(chart);
}

TEST(members_are_looked_up_closed_and_spawned_in_turn) { expect_linear(churn, 500000); }

RUN_TESTS(cmocka_unit_test(each_state_has_its_own_event), cmocka_unit_test(the_chart_has_a_trigger_for_each_state),
          cmocka_unit_test(a_member_visits_every_state), cmocka_unit_test(every_state_is_on_the_stack),
          cmocka_unit_test(every_region_changes_at_once),
          cmocka_unit_test(a_long_sequence_whose_results_wait_for_the_entry_under_it),
          cmocka_unit_test(every_entry_of_a_deep_stack_has_a_result_waiting), cmocka_unit_test(a_long_string),
          cmocka_unit_test(a_large_record),
          cmocka_unit_test(a_long_chain_of_records_is_freed_without_using_up_the_stack),
          cmocka_unit_test(members_are_looked_up_closed_and_spawned_in_turn))
