/* Machines written in C with function pointers: tables of states, work stacks, routines and host functions. */
#include "support.h"

typedef struct Guard {
    double distance;
} Guard;

static void approach(const sfsm_call *call) { ((Guard *)call->context)->distance -= 10 * call->dt; }

static bool is_within(const sfsm_call *call) {
    return ((Guard *)call->context)->distance < *(const double *)call->user;
}

static sfsm_machine *new_guard(Guard *guard) {
    static double sight = 30, reach = 5;
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.name = "guard"});
    STATE(b, .name = "patrol", .update.fn = approach, .exit = NOTE("exit patrol"));
    STATE(b, .name = "chase", .enter = NOTE("enter chase"));
    STATE(b, .name = "attack");
    TRIGGER(b, .state = "patrol", .when = {is_within, .user = &reach}, .to = "attack");
    TRIGGER(b, .state = "patrol", .when = {is_within, .user = &sight}, .action = NOTE("action"), .to = "chase");
    TRIGGER(b, .state = "chase", .after = 2, .to = "patrol");
    sfsm_chart *chart = must_build(b);
    sfsm_machine *m = sfsm_new(chart, &(sfsm_machine_desc){.context = guard}, NULL);
    sfsm_chart_free(chart);
    return m;
}

TEST(a_table_of_states_runs_its_ordered_triggers) {
    Guard guard = {45};
    sfsm_machine *m = new_guard(&guard);
    assert_ptr_equal(sfsm_context(m), &guard);
    assert_ok(sfsm_update(m, 1));
    assert_state(m, "patrol");
    assert_ok(sfsm_update(m, 1));
    expect_trace("exit patrol, action, enter chase");
    assert_ok(sfsm_update(m, 2));
    assert_ok(sfsm_update(m, 3));
    assert_state(m, "attack");
    sfsm_free(m);
}

TEST(the_loop_can_be_written_out) {
    Guard guard = {45};
    sfsm_machine *m = new_guard(&guard);
    for (int frame = 0; frame < 2; frame++) {
        sfsm_verb verb;
        sfsm_id target;
        assert_ok(sfsm_act(m, 1));
        assert_ok(sfsm_peek(m, &verb, &target));
        assert_int_equal(verb, frame ? SFSM_GO : SFSM_STAY);
        if (verb == SFSM_GO) assert_ok(sfsm_go(m, target, NULL));
    }
    expect_trace("exit patrol, enter chase");
    sfsm_free(m);
}

static void say(const sfsm_call *call) { trace_add("%s", sfsm_get(*call->data, "text").as.text); }

static void wait_seconds(const sfsm_call *call) {
    double left = sfsm_get(*call->data, "seconds").as.number - call->dt;
    if (left <= 0) return;
    assert_int_equal(sfsm_push(call->machine, call->state, FIELDS({"seconds", sfsm_number(left)})), SFSM_QUEUED);
    assert_ok(sfsm_halt(call->machine));
}

static void again(const sfsm_call *call) { sfsm_push(call->machine, call->state, NULL); }

static sfsm_machine *new_story(void) {
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.name = "story", .starts_empty = true, .budget = 50});
    STATE(b, .name = "say", .run.fn = say, .data = sfsm_fields(FIELDS({"text", sfsm_text("default")})));
    STATE(b, .name = "wait", .run.fn = wait_seconds);
    STATE(b, .name = "again", .run.fn = again);
    return must_start(b);
}

TEST(single_pushes_run_last_first_and_keep_their_fields) {
    sfsm_machine *m = new_story();
    char text[] = "one";
    assert_ok(sfsm_push(m, state_id(m, "say"), FIELDS({"text", sfsm_text(text)})));
    text[0] = 'O';
    assert_ok(sfsm_push(m, state_id(m, "say"), NULL));
    assert_ok(sfsm_update(m, 0));
    expect_trace("default, one");
    assert_true(sfsm_done(m));
    sfsm_free(m);
}

TEST(a_sequence_runs_in_reading_order_around_a_wait) {
    sfsm_machine *m = new_story();
    const sfsm_item items[] = {{.name = "say", .data = sfsm_fields(FIELDS({"text", sfsm_text("own")}))},
                               {.state = state_id(m, "wait"), .data = sfsm_fields(FIELDS({"seconds", sfsm_number(2)}))},
                               {.name = "say"}};
    assert_ok(sfsm_request(m, &(sfsm_request_desc){.verb = SFSM_PUSH,
                                                   .sequence = items,
                                                   .count = COUNT_OF(items),
                                                   .value = sfsm_fields(FIELDS({"text", sfsm_text("common")}))}));
    assert_ok(sfsm_update(m, 1));
    expect_trace("own");
    assert_state(m, "wait");
    assert_ok(sfsm_update(m, 1));
    expect_trace("common");
    sfsm_free(m);
}

TEST(a_step_that_never_halts_is_a_runaway) {
    sfsm_machine *m = new_story();
    assert_ok(sfsm_push(m, state_id(m, "again"), NULL));
    assert_int_equal(sfsm_update(m, 0), SFSM_RUNAWAY);
    assert_contains(sfsm_message(m), "again");
    assert_ok(sfsm_reset(m, SFSM_NONE, NULL));
    assert_ok(sfsm_update(m, 0));
    assert_true(sfsm_done(m));
    sfsm_free(m);
}

static void cutscene(const sfsm_call *call, sfsm_task *task) {
    if (task->cancelled) {
        trace_add("cancelled %s", task->handle.as.text);
    } else if (task->stage == 0) {
        task->handle = sfsm_text("kept");
        assert_ok(sfsm_keep(NULL, &task->handle));
        assert_ok(sfsm_wait(call->machine, 2));
    } else if (task->stage == 1) {
        assert_true(sfsm_call_state(call->machine, &(sfsm_request_desc){.verb = SFSM_PUSH, .name = "ask"}) >= 0);
    } else {
        trace_add("answer %g", sfsm_get(task->result, "choice").as.number);
    }
    task->stage++;
}

static sfsm_machine *new_cutscene(void) {
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.name = "film"});
    STATE(b, .name = "scene", .routine.fn = cutscene);
    STATE(b, .name = "ask");
    STATE(b, .name = "over", .final = true);
    TRIGGER(b, .state = "scene", .on = "done.scene", .to = "over");
    sfsm_machine *m = must_start(b);
    trace_watch(m);
    return m;
}

TEST(a_routine_waits_calls_and_ends) {
    sfsm_machine *m = new_cutscene();
    assert_ok(sfsm_update(m, 1));
    expect_trace("");
    assert_ok(sfsm_update(m, 1));
    assert_ok(sfsm_pop(m, FIELDS({"choice", sfsm_number(2)})));
    expect_trace("pause scene, enter ask, exit ask, resume scene, answer 2, exit scene, enter over");
    sfsm_free(m);
}

TEST(a_routine_is_cancelled_by_an_exit_but_not_by_a_free) {
    sfsm_machine *m = new_cutscene();
    assert_ok(sfsm_go(m, state_id(m, "scene"), NULL));
    expect_trace("cancelled kept, exit scene, enter scene");
    sfsm_free(m);
    expect_trace("");
}

static sfsm_value play(const sfsm_call *call, const sfsm_value *args, int count) {
    trace_add("%s %s %g (%d)", (const char *)call->user, args[0].as.text, args[1].as.number, count);
    return sfsm_nil();
}

static sfsm_value echo(const sfsm_call *call, const sfsm_value *args, int count) {
    (void)call;
    return count ? args[count - 1] : sfsm_nil();
}

static sfsm_builder *calling(const char *code) {
    static const sfsm_function functions[] = {{"play", "sn->", play, "played"}, {"number", "v->n", echo, NULL},
                                              {"flag", "b->b", echo, NULL},     {"text", "s->s", echo, NULL},
                                              {"last", NULL, echo, NULL},       {0}};
    sfsm_builder *b =
        sfsm_begin(&(sfsm_chart_desc){.name = "host", .functions = functions, .file = "host.c", .line = 7});
    STATE(b, .name = "a");
    TRIGGER(b, .on = "run", .action.code = code);
    return b;
}

TEST(strings_call_host_functions) {
    sfsm_machine *m = must_start(calling("if flag(true) then play(text('st' .. last(1, 'ep')), number(2) + 1) end"));
    assert_ok(send_named(m, "run"));
    expect_trace("played step 3 (2)");
    sfsm_free(m);
}

TEST(signatures_are_checked_at_declaration_where_types_are_known) {
    const char *const wrong[] = {"play(3, 3)", "play('a')", "play('a', 1, 2)", "flag(number(1))", "last(play('a', 1))"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        sfsm_error error;
        assert_null(sfsm_build(calling(wrong[i]), &error));
        assert_int_equal(error.status, SFSM_INVALID);
        assert_contains(error.message, "host.c:7");
        assert_contains(error.message, wrong[i]);
    }
}

TEST(signatures_are_checked_at_run_time_otherwise) {
    const char *const wrong[] = {"play(last(3), 3)", "play('a', number('b'))", "play('a', last())"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        sfsm_machine *m = must_start(calling(wrong[i]));
        assert_int_equal(send_named(m, "run"), SFSM_FAILED);
        assert_contains(sfsm_message(m), "number");
        expect_trace("");
        sfsm_free(m);
    }
}

RUN_TESTS(cmocka_unit_test(a_table_of_states_runs_its_ordered_triggers), cmocka_unit_test(the_loop_can_be_written_out),
          cmocka_unit_test(single_pushes_run_last_first_and_keep_their_fields),
          cmocka_unit_test(a_sequence_runs_in_reading_order_around_a_wait),
          cmocka_unit_test(a_step_that_never_halts_is_a_runaway), cmocka_unit_test(a_routine_waits_calls_and_ends),
          cmocka_unit_test(a_routine_is_cancelled_by_an_exit_but_not_by_a_free),
          cmocka_unit_test(strings_call_host_functions),
          cmocka_unit_test(signatures_are_checked_at_declaration_where_types_are_known),
          cmocka_unit_test(signatures_are_checked_at_run_time_otherwise))
