/* The C interface's promises about wrong arguments, failures and lifetimes. */
#include <math.h>

#include "support.h"

static sfsm_builder *door(sfsm_action on_knock) {
    sfsm_builder *b =
        sfsm_begin(&(sfsm_chart_desc){.name = "door",
                                      .vars = FIELDS({"hp", sfsm_number(3)}, {"label", sfsm_text("front")}),
                                      .shared = FIELDS({"night", sfsm_boolean(false)}),
                                      .meta = sfsm_text("wooden")});
    STATE(b, .name = "shut", .exit = NOTE("exit shut"));
    STATE(b, .name = "open", .meta = sfsm_number(7));
    STATE(b, .name = "locked", .parent = "shut");
    TRIGGER(b, .state = "shut", .on = "knock", .action = on_knock);
    TRIGGER(b, .state = "open", .on = "slam", .to = "shut");
    return b;
}

static const sfsm_action quiet = {0};

TEST(names_and_ids) {
    sfsm_chart *chart = must_build(door(quiet));
    sfsm_error error;
    for (sfsm_id id = 0; id <= sfsm_count(chart, SFSM_STATE); id++) trace_add("%s", sfsm_name(chart, SFSM_STATE, id));
    expect_trace("door, shut, locked, open");
    assert_null(sfsm_name(chart, SFSM_STATE, 4));
    assert_null(sfsm_name(chart, SFSM_EVENT, SFSM_NONE));
    assert_string_equal(sfsm_name(chart, SFSM_EVENT, sfsm_event_id(chart, "slam")), "slam");
    assert_int_equal(sfsm_find(chart, SFSM_VAR, "lable", &error), SFSM_NOT_FOUND);
    assert_contains(error.message, "'label'");
    assert_int_equal(sfsm_state_id(chart, NULL), SFSM_NOT_FOUND);
    assert_true(sfsm_is_shared(chart, sfsm_var_id(chart, "night")));
    assert_false(sfsm_is_shared(chart, sfsm_var_id(chart, "hp")) || sfsm_is_shared(chart, 99));
    assert_string_equal(sfsm_meta(chart, SFSM_NONE).as.text, "wooden");
    assert_number(sfsm_meta(chart, sfsm_state_id(chart, "open")), 7);
    assert_int_equal(sfsm_meta(chart, 99).type, SFSM_NIL);
    assert_string_equal(sfsm_nearest("opne", (const char *[]){"shut", "open", NULL}), "open");
    assert_null(sfsm_nearest("opne", (const char *[]){NULL}));
    sfsm_chart_free(chart);
}

static void count_release(void *count) { ++*(int *)count; }

TEST(a_chart_is_released_once_when_its_last_machine_goes) {
    int released = 0;
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.name = "a", .user = &released, .release = count_release});
    STATE(b, .name = "a");
    sfsm_machine *m = must_start(b);
    sfsm_chart *chart = sfsm_chart_keep(sfsm_chart_of(m));
    assert_ptr_equal(sfsm_chart_user(chart), &released);
    sfsm_free(m);
    assert_int_equal(released, 0);
    sfsm_chart_free(chart);
    assert_int_equal(released, 1);
}

TEST(a_chart_that_is_never_built_is_released_too) {
    int released = 0;
    test_heap heap = {.fail_from = 1};
    sfsm_error error;
    sfsm_chart_desc desc = {.name = "a", .user = &released, .release = count_release};
    sfsm_abandon(sfsm_begin(&desc));
    sfsm_builder *b = sfsm_begin(&desc);
    STATE(b, .name = "");
    assert_null(sfsm_build(b, NULL));
    desc.allocator = heap_allocator(&heap);
    b = sfsm_begin(&desc);
    assert_int_equal(STATE(b, .name = "a"), SFSM_NO_MEMORY);
    assert_null(sfsm_build(b, &error));
    assert_int_equal(error.status, SFSM_NO_MEMORY);
    assert_int_equal(released, 3);
}

static void expect_refusal(sfsm_builder *b, const char *fragment) {
    sfsm_error error;
    STATE(b, .name = "later", .parent = "another fault");
    assert_null(sfsm_build(b, &error));
    assert_int_equal(error.status, SFSM_INVALID);
    assert_contains(error.message, fragment);
}

TEST(a_builder_remembers_its_first_failure) {
    const struct {
        sfsm_state_desc state;
        const char *fragment;
    } states[] = {{{.name = NULL}, "name"},
                  {{.name = "a", .parent = "shtu", .file = "door.c", .line = 12}, "door.c:12"},
                  {{.name = "a", .parent = "shtu"}, "'shut'"},
                  {{.name = "a", .enter = {trace_note, "hp = 1", NULL}}, "both"}};
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        sfsm_builder *b = door(quiet);
        assert_int_equal(sfsm_add_state(b, &states[i].state), SFSM_INVALID);
        expect_refusal(b, states[i].fragment);
    }
    sfsm_builder *b = door(quiet);
    assert_int_equal(TRIGGER(b, .state = "opne", .to = "shut"), SFSM_INVALID);
    expect_refusal(b, "'open'");
    expect_refusal(sfsm_begin(&(sfsm_chart_desc){.functions = (sfsm_function[]){{.name = "f", .signature = "x"}, {0}}}),
                   "signature");
    expect_refusal(sfsm_begin(&(sfsm_chart_desc){.vars = FIELDS({"v", sfsm_number(1)}, {"v", sfsm_number(1)})}), "'v'");
}

TEST(wrong_arguments_are_refused_and_change_nothing) {
    sfsm_machine *m = must_start(door(quiet));
    sfsm_id hp = sfsm_var_id(sfsm_chart_of(m), "hp");
    assert_int_equal(sfsm_go(m, SFSM_NONE, NULL), SFSM_INVALID);
    assert_int_equal(sfsm_go(m, 99, NULL), SFSM_INVALID);
    assert_int_equal(sfsm_reset(m, 99, NULL), SFSM_INVALID);
    assert_int_equal(sfsm_push(m, state_id(m, "locked"), NULL), SFSM_INVALID);
    assert_int_equal(sfsm_request(m, &(sfsm_request_desc){.verb = (sfsm_verb)99}), SFSM_INVALID);
    assert_int_equal(sfsm_update(m, NAN), SFSM_INVALID);
    assert_int_equal(sfsm_wait(m, 1), SFSM_INVALID);
    assert_int_equal(sfsm_set_var(m, 99, sfsm_number(1)), SFSM_INVALID);
    assert_int_equal(sfsm_set_var(m, hp, sfsm_text("full")), SFSM_INVALID);
    assert_contains(sfsm_message(m), "'hp'");
    assert_int_equal(sfsm_var(m, 99).type, SFSM_NIL);
    assert_false(sfsm_is(m, 99));
    assert_true(sfsm_time(m, 99) == -1 && sfsm_time(m, state_id(m, "open")) == -1);
    assert_number(sfsm_var(m, hp), 3);
    assert_state(m, "locked");
    expect_trace("");
    sfsm_free(m);
}

TEST(send_and_can_tell_unhandled_from_unknown) {
    sfsm_machine *m = must_start(door(quiet));
    const struct {
        const char *name;
        sfsm_status status;
    } events[] = {{"knock", SFSM_OK}, {"slam", SFSM_UNHANDLED}, {"sing", SFSM_UNKNOWN}};
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        assert_int_equal(sfsm_can(m, &(sfsm_request_desc){.name = events[i].name}), events[i].status);
        assert_int_equal(sfsm_send(m, sfsm_event_id(sfsm_chart_of(m), events[i].name), NULL), events[i].status);
    }
    sfsm_free(m);
}

TEST(lists_are_cut_to_their_capacity) {
    sfsm_machine *m = must_start(door(quiet));
    sfsm_id ids[2] = {0, 99};
    assert_ok(sfsm_push(m, state_id(m, "open"), NULL));
    assert_int_equal(sfsm_stack(m, ids, 1), 2);
    assert_int_equal(ids[0], state_id(m, "shut"));
    assert_int_equal(ids[1], 99);
    assert_int_equal(sfsm_states(m, NULL, 0), 1);
    sfsm_free(m);
}

static void fail_twice(const sfsm_call *call) {
    assert_int_equal(sfsm_update(call->machine, 0), SFSM_BUSY);
    assert_true(sfsm_fail(call->machine, "first"));
    assert_false(sfsm_fail(call->machine, "second"));
}

TEST(the_first_failure_is_reported_with_its_place) {
    sfsm_machine *m = must_start(door((sfsm_action){.fn = fail_twice}));
    assert_int_equal(send_named(m, "knock"), SFSM_FAILED);
    assert_ok(sfsm_update(m, 0));
    assert_contains(sfsm_message(m), "first");
    assert_contains(sfsm_message(m), "door");
    assert_contains(sfsm_message(m), "'shut'");
    sfsm_free(m);
}

TEST(a_closed_machine_answers_with_a_status) {
    sfsm_machine *m = must_start(door(quiet));
    assert_ok(sfsm_close(m));
    assert_ok(sfsm_close(m));
    expect_trace("exit shut");
    assert_true(sfsm_closed(m) && sfsm_done(m));
    assert_int_equal(sfsm_update(m, 0), SFSM_CLOSED);
    assert_int_equal(send_named(m, "knock"), SFSM_CLOSED);
    assert_int_equal(sfsm_set_var(m, 1, sfsm_number(1)), SFSM_CLOSED);
    assert_int_equal(sfsm_var(m, 1).type, SFSM_NIL);
    assert_int_equal(sfsm_state(m), SFSM_NONE);
    sfsm_free(m);
}

static void note_freed(void *user, sfsm_machine *machine) {
    trace_add("%s %s", (char *)user, machine ? "machine" : "crowd");
}

static void free_own_machine(const sfsm_call *call) {
    sfsm_free(call->machine);
    trace_add("hp %g", var_named(call->machine, "hp").as.number);
}

TEST(a_machine_freed_in_its_own_callback_lasts_until_the_call_is_over) {
    sfsm_machine *m = must_start(door((sfsm_action){.fn = free_own_machine}));
    *sfsm_attachment_of(m) = (sfsm_attachment){.user = "freed", .freed = note_freed};
    assert_ok(send_named(m, "knock"));
    expect_trace("hp 3, freed machine");
}

TEST(an_unstarted_machine_runs_nothing_until_it_is_started) {
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.name = "a", .enter = NOTE("enter")});
    STATE(b, .name = "a");
    sfsm_chart *chart = must_build(b);
    sfsm_machine *m = sfsm_new(chart, &(sfsm_machine_desc){.unstarted = true}, NULL);
    assert_int_equal(sfsm_update(m, 0), SFSM_INVALID);
    expect_trace("");
    assert_ok(sfsm_start(m));
    assert_int_equal(sfsm_start(m), SFSM_INVALID);
    expect_trace("enter");
    sfsm_free(m);
    sfsm_chart_free(chart);
}

TEST(the_generator_can_be_seeded_again_and_spans_any_interval) {
    sfsm_machine *m = must_start(door(quiet));
    sfsm_seed(m, 9);
    double first = sfsm_random(m);
    sfsm_seed(m, 9);
    assert_true(sfsm_random(m) == first);
    assert_int_equal(sfsm_random_between(m, INT64_MIN, INT64_MIN), INT64_MIN);
    int negative = 0;
    for (int i = 0; i < 1000; i++) negative += sfsm_random_between(m, INT64_MIN, INT64_MAX) < 0;
    assert_in_range(negative, 400, 600);
    sfsm_free(m);
}

static sfsm_crowd *doors(sfsm_action on_knock, int count) {
    sfsm_chart *chart = must_build(door(on_knock));
    sfsm_crowd *crowd = sfsm_crowd_new(chart, NULL, NULL);
    sfsm_chart_free(chart);
    while (count--) assert_non_null(sfsm_spawn(crowd, NULL, NULL));
    return crowd;
}

TEST(a_crowd_refuses_wrong_columns_and_kernels) {
    sfsm_crowd *crowd = doors(quiet, 2);
    sfsm_chart *chart = sfsm_crowd_chart(crowd);
    sfsm_error error;
    double column[3] = {0};
    assert_int_equal(sfsm_crowd_get(crowd, sfsm_var_id(chart, "hp"), column, 3), SFSM_INVALID);
    assert_int_equal(sfsm_crowd_set(crowd, sfsm_var_id(chart, "hp"), column, 1), SFSM_INVALID);
    assert_int_equal(sfsm_crowd_get(crowd, sfsm_var_id(chart, "label"), column, 2), SFSM_INVALID);
    assert_contains(sfsm_crowd_message(crowd), "label");
    assert_int_equal(sfsm_crowd_set(crowd, sfsm_var_id(chart, "night"), column, 2), SFSM_INVALID);
    assert_int_equal(sfsm_crowd_set_shared(crowd, sfsm_var_id(chart, "hp"), sfsm_number(1)), SFSM_INVALID);
    assert_ok(sfsm_crowd_set_shared(crowd, sfsm_var_id(chart, "night"), sfsm_boolean(true)));
    assert_true(sfsm_crowd_shared(crowd, sfsm_var_id(chart, "night")).as.boolean);
    assert_int_equal(sfsm_crowd_states(crowd, NULL, 0), SFSM_INVALID);
    assert_null(sfsm_crowd_at(crowd, 2));
    assert_null(sfsm_crowd_new(chart, &(sfsm_crowd_desc){.kernel = "abacus"}, &error));
    assert_contains(error.message, "abacus");
    sfsm_crowd_free(crowd);
}

TEST(a_closed_member_stays_valid_while_others_come_and_go) {
    sfsm_crowd *crowd = doors(quiet, 3);
    sfsm_machine *member = sfsm_crowd_at(crowd, 1);
    assert_ptr_equal(sfsm_crowd_of(member), crowd);
    assert_ok(sfsm_close(member));
    for (int i = 0; i < 600; i++) assert_ptr_not_equal(sfsm_spawn(crowd, NULL, NULL), member);
    assert_int_equal(sfsm_update(member, 0), SFSM_CLOSED);
    assert_int_equal(sfsm_crowd_count(crowd, SFSM_NONE), 602);
    sfsm_crowd_free(crowd);
    expect_trace("exit shut");
}

static void free_own_crowd(const sfsm_call *call) {
    sfsm_crowd_free(sfsm_crowd_of(call->machine));
    trace_add("asked");
}

TEST(a_crowd_freed_in_its_own_callback_lasts_until_the_call_is_over) {
    sfsm_crowd *crowd = doors((sfsm_action){.fn = free_own_crowd}, 1);
    *sfsm_crowd_attachment(crowd) = (sfsm_attachment){.user = "freed", .freed = note_freed};
    assert_ok(sfsm_crowd_send(crowd, sfsm_event_id(sfsm_crowd_chart(crowd), "knock"), NULL));
    expect_trace("asked, freed crowd");
}

TEST(regions_and_history_stay_in_columns_and_only_calls_leave_them) {
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.name = "hero", .vars = FIELDS({"x", sfsm_number(0)})});
    STATE(b, .name = "both", .parallel = true);
    STATE(b, .name = "legs", .parent = "both");
    STATE(b, .name = "last", .parent = "legs", .history = SFSM_DEEP);
    STATE(b, .name = "stand", .parent = "legs");
    STATE(b, .name = "walk", .parent = "legs", .update.code = "x += dt");
    STATE(b, .name = "arms", .parent = "both", .update.code = "x += random()");
    STATE(b, .name = "talk", .update = NOTE("talk"));
    TRIGGER(b, .state = "stand", .after = 1, .action = NOTE("go"), .to = "walk");
    sfsm_chart *chart = must_build(b);
    sfsm_crowd *crowd = sfsm_crowd_new(chart, NULL, NULL);
    for (int i = 0; i < 3; i++) sfsm_spawn(crowd, NULL, NULL);
    sfsm_machine *first = sfsm_crowd_at(crowd, 0);
    const char *const visits[] = {"walk", "talk", "last"};
    for (size_t i = 0; i < COUNT_OF(visits); i++) {
        assert_ok(sfsm_go(first, sfsm_state_id(chart, visits[i]), NULL));
        assert_ok(sfsm_crowd_update(crowd, 1));
        assert_int_equal(sfsm_crowd_last_frame(crowd).by_row, i == 1);
        assert_int_equal(sfsm_crowd_last_frame(crowd).by_column, 3 - (i == 1));
    }
    assert_state(first, "walk");
    sfsm_crowd_free(crowd);
    sfsm_chart_free(chart);
}

RUN_TESTS(cmocka_unit_test(names_and_ids), cmocka_unit_test(a_chart_is_released_once_when_its_last_machine_goes),
          cmocka_unit_test(a_chart_that_is_never_built_is_released_too),
          cmocka_unit_test(a_builder_remembers_its_first_failure),
          cmocka_unit_test(wrong_arguments_are_refused_and_change_nothing),
          cmocka_unit_test(send_and_can_tell_unhandled_from_unknown), cmocka_unit_test(lists_are_cut_to_their_capacity),
          cmocka_unit_test(the_first_failure_is_reported_with_its_place),
          cmocka_unit_test(a_closed_machine_answers_with_a_status),
          cmocka_unit_test(a_machine_freed_in_its_own_callback_lasts_until_the_call_is_over),
          cmocka_unit_test(an_unstarted_machine_runs_nothing_until_it_is_started),
          cmocka_unit_test(the_generator_can_be_seeded_again_and_spans_any_interval),
          cmocka_unit_test(a_crowd_refuses_wrong_columns_and_kernels),
          cmocka_unit_test(a_closed_member_stays_valid_while_others_come_and_go),
          cmocka_unit_test(a_crowd_freed_in_its_own_callback_lasts_until_the_call_is_over),
          cmocka_unit_test(regions_and_history_stay_in_columns_and_only_calls_leave_them))
