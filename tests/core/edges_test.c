/* The rare turns of the C interface: odd declarations, long messages, and calls at the worst moment. */
#include "support.h"

static sfsm_value nothing(const sfsm_call *call, const sfsm_value *args, int count) {
    (void)call, (void)args, (void)count;
    return sfsm_nil();
}

static void expect_refusal(sfsm_chart_desc chart, sfsm_state_desc state, const char *reason) {
    sfsm_error error;
    sfsm_builder *b = sfsm_begin(&chart);
    sfsm_add_state(b, &(sfsm_state_desc){.name = "a"});
    sfsm_add_state(b, &state);
    assert_null(sfsm_build(b, &error));
    assert_int_equal(error.status, SFSM_INVALID);
    assert_contains(error.message, reason);
}

TEST(declarations_that_only_c_can_get_wrong) {
    const sfsm_state_desc fine = {.name = "b"};
    const sfsm_function twice[] = {{"f", NULL, nothing, NULL}, {"f", NULL, nothing, NULL}, {0}};
    expect_refusal((sfsm_chart_desc){.vars = FIELDS({"hp", sfsm_nil()})}, fine, "'hp' must be a number");
    expect_refusal((sfsm_chart_desc){.functions = twice}, fine, "'f' is declared twice");
    expect_refusal((sfsm_chart_desc){.version = sfsm_boolean(true), .file = "game.c"}, fine, "game.c: ");
    expect_refusal((sfsm_chart_desc){0}, (sfsm_state_desc){.name = "h", .parent = "a", .history = SFSM_DEEP + 1},
                   "shallow or deep");
    expect_refusal((sfsm_chart_desc){0}, (sfsm_state_desc){.name = "b", .enter.code = "local a = \1"},
                   "control character");
}

static void count_report(void *count, const char *message) {
    assert_contains(message, "state '");
    ++*(int *)count;
}

TEST(a_wrong_state_is_reported_once_and_not_again_for_its_children) {
    int reports = 0;
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.report = count_report, .user = &reports});
    STATE(b, .name = "top", .history = SFSM_DEEP);
    STATE(b, .name = "child", .parent = "top");
    STATE(b, .name = "orphan", .parent = "nobody");
    TRIGGER(b, .state = "child", .to = "orphan");
    assert_null(sfsm_build(b, NULL));
    assert_int_equal(reports, 2);
}

TEST(a_message_that_is_cut_has_only_whole_characters) {
    static const char *const letters[] = {"é", "扉", "🚪"};
    for (size_t shift = 0; shift < 12; shift++) {
        char name[2000] = "abc";
        const char *letter = letters[shift / 4];
        size_t length = shift % 4, size = strlen(letter);
        for (; length < 1500; length += size) memcpy(name + length, letter, size + 1);
        sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.name = name, .file = name});
        STATE(b, .name = name);
        STATE(b, .name = name);
        sfsm_error error;
        assert_null(sfsm_build(b, &error));
        size_t starts = 0, bytes = 0;
        for (const unsigned char *at = (const unsigned char *)error.message; *at; at++) {
            starts += *at >= 0xC0;
            bytes += *at >= 0x80;
        }
        assert_true(starts > 0);
        assert_int_equal(bytes, starts * size);
    }
}

static sfsm_chart *chart_entering_with(void (*enter)(const sfsm_call *call)) {
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.shared = FIELDS({"wind", sfsm_number(0)})});
    STATE(b, .name = "a", .enter.fn = enter);
    return must_build(b);
}

static void free_self(const sfsm_call *call) { assert_int_equal(sfsm_free(call->machine), SFSM_BUSY); }
static void free_crowd(const sfsm_call *call) { sfsm_crowd_free(sfsm_crowd_of(call->machine)); }

TEST(a_machine_cannot_be_freed_before_its_maker_has_it) {
    sfsm_chart *chart = chart_entering_with(free_self);
    sfsm_machine *m = sfsm_new(chart, NULL, NULL);
    assert_state(m, "a");
    sfsm_free(m);
    sfsm_chart_free(chart);
}

TEST(a_spawn_fails_if_it_frees_its_crowd_or_sets_what_is_shared) {
    test_heap heap = {0};
    sfsm_error error;
    sfsm_chart *chart = chart_entering_with(free_crowd);
    sfsm_crowd *crowd = sfsm_crowd_new(chart, &(sfsm_crowd_desc){.allocator = heap_allocator(&heap)}, NULL);
    assert_null(sfsm_spawn(crowd, &(sfsm_machine_desc){.vars = FIELDS({"wind", sfsm_number(1)})}, &error));
    assert_contains(error.message, "set it on the crowd");
    assert_null(sfsm_spawn(crowd, NULL, &error));
    assert_int_equal(error.status, SFSM_CLOSED);
    assert_int_equal(heap.blocks, 0);
    assert_null(sfsm_spawn(NULL, NULL, &error));
    assert_int_equal(error.status, SFSM_INVALID);
    sfsm_chart_free(chart);
}

static bool peeks_again(const sfsm_call *call) {
    sfsm_verb verb;
    sfsm_id target;
    if (sfsm_peek(call->machine, &verb, &target) == SFSM_LIMIT) trace_add("%s", sfsm_message(call->machine));
    return false;
}

TEST(a_condition_that_peeks_without_end_is_stopped) {
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.name = "c"});
    STATE(b, .name = "a");
    TRIGGER(b, .state = "a", .when.fn = peeks_again, .pop = true);
    sfsm_machine *m = must_start(b);
    assert_ok(sfsm_update(m, 0));
    expect_trace("chart 'c': 'peek' and 'can' are nested 16 deep");
    sfsm_free(m);
}

TEST(a_crowd_forgets_the_configurations_that_nobody_is_in) {
    enum { REGIONS = 24 };
    test_heap heap = {0};
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.allocator = heap_allocator(&heap)});
    STATE(b, .name = "all", .parallel = true);
    for (int i = 0; i < REGIONS; i++) {
        const char region[] = {(char)('a' + i), 0}, on[] = {region[0], '1', 0}, off[] = {region[0], '0', 0};
        STATE(b, .name = region, .parent = "all");
        STATE(b, .name = off, .parent = region);
        STATE(b, .name = on, .parent = region);
        TRIGGER(b, .state = off, .when.code = "random() < 0.5", .to = on);
        TRIGGER(b, .state = on, .when.code = "random() < 0.5", .to = off);
    }
    sfsm_chart *chart = must_build(b);
    sfsm_crowd *crowd = sfsm_crowd_new(chart, NULL, NULL);
    for (int i = 0; i < 4; i++) sfsm_spawn(crowd, NULL, NULL);
    for (int frame = 1; frame <= 3000; frame++) {
        assert_ok(sfsm_crowd_update(crowd, 1));
        if (frame == 600) heap.cap_bytes = heap.peak_bytes + heap.peak_bytes / 4;
    }
    assert_int_equal(heap.refusals, 0);
    sfsm_crowd_free(crowd);
    sfsm_chart_free(chart);
}

RUN_TESTS(cmocka_unit_test(declarations_that_only_c_can_get_wrong),
          cmocka_unit_test(a_wrong_state_is_reported_once_and_not_again_for_its_children),
          cmocka_unit_test(a_message_that_is_cut_has_only_whole_characters),
          cmocka_unit_test(a_machine_cannot_be_freed_before_its_maker_has_it),
          cmocka_unit_test(a_spawn_fails_if_it_frees_its_crowd_or_sets_what_is_shared),
          cmocka_unit_test(a_condition_that_peeks_without_end_is_stopped),
          cmocka_unit_test(a_crowd_forgets_the_configurations_that_nobody_is_in))
