/* A frame that a binding runs in stages does just what sfsm_update does. */
#include "support.h"

/* What the callbacks of both machines do in this frame. */
typedef enum Deed { NOTHING, ASKS_TO_GO, HALTS, UPDATE_FAILS, HOLDS, HOLDS_AND_FAILS, PUSHES, DEED_COUNT } Deed;
static Deed deed;

static void update(const sfsm_call *call) {
    sfsm_machine *m = call->machine;
    trace_add("update %s %g %g", (const char *)call->user, call->dt, sfsm_time(m, SFSM_NONE));
    if (deed == ASKS_TO_GO) sfsm_go(m, state_id(m, "rest"), NULL);
    if (deed == PUSHES && sfsm_stack(m, NULL, 0) == 1) sfsm_push(m, state_id(m, "rest"), NULL);
    if (deed == HALTS) sfsm_halt(m);
    if (deed == UPDATE_FAILS) sfsm_fail(m, "oops");
}

static bool condition(const sfsm_call *call) {
    trace_add("test %d", sfsm_pop(call->machine, NULL));
    if (deed == HOLDS_AND_FAILS) sfsm_fail(call->machine, "oops");
    return deed == HOLDS || deed == HOLDS_AND_FAILS;
}

static sfsm_machine *start(void) {
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.name = "unit", .vars = FIELDS({"x", sfsm_number(0)})});
    STATE(b, .name = "work", .update = {.fn = update, .user = "work"});
    STATE(b, .name = "dig", .parent = "work", .update = {.code = "x += dt"});
    STATE(b, .name = "haul", .parent = "work", .update = NOTE("another's update"));
    STATE(b, .name = "rest", .update = {.fn = update, .user = "rest"});
    TRIGGER(b, .state = "dig", .when = {.code = "x > 1"}, .action = {.code = "x = 0"}, .to = "haul");
    TRIGGER(b, .state = "dig", .when = {.fn = condition}, .to = "rest");
    TRIGGER(b, .state = "haul", .after = 0.5, .when = {.fn = condition}, .to = "dig");
    TRIGGER(b, .state = "rest", .after = 0.6, .reset = "");
    return must_start(b);
}

static size_t seen[SFSM_STAGE_REST + 1];

/* It runs at most `turns` callbacks itself. */
static sfsm_status update_in_stages(sfsm_machine *m, double dt, int turns) {
    sfsm_frame frame = {.update = update, .condition = condition};
    sfsm_stage stage = sfsm_frame_begin(m, &frame, dt);
    for (; seen[stage]++, turns && (stage == SFSM_STAGE_UPDATE || stage == SFSM_STAGE_CONDITION); turns--) {
        assert_ptr_equal(frame.user, sfsm_running(m)->user);
        if (stage == SFSM_STAGE_UPDATE) update(sfsm_running(m));
        stage = sfsm_frame_continue(m, &frame, stage == SFSM_STAGE_CONDITION && condition(sfsm_running(m)));
    }
    if (stage == SFSM_STAGE_DECLINED) return sfsm_update(m, dt);
    return stage == SFSM_STAGE_OVER ? SFSM_OK : sfsm_frame_finish(m, &frame);
}

static char expected[4096];

static void note_outcome(sfsm_machine *m, sfsm_status status) {
    trace_add("%d %s %g %g %zu", status, state_name(m), sfsm_time(m, SFSM_NONE), var_named(m, "x").as.number,
              sfsm_stack(m, NULL, 0));
}

TEST(random_frames_match) {
    sfsm_machine *whole = start(), *staged = start();
    for (int i = 0; i < 5000; i++) {
        int64_t dice = sfsm_random_between(whole, 0, 3 * DEED_COUNT);
        deed = dice < DEED_COUNT ? (Deed)dice : NOTHING;
        note_outcome(whole, sfsm_update(whole, 0.25));
        trace_take(expected, sizeof expected);
        note_outcome(staged, update_in_stages(staged, 0.25, (int)sfsm_random_between(whole, 0, 5)));
        expect_trace(expected);
    }
    for (size_t stage = 0; stage < COUNT_OF(seen); stage++) assert_true(seen[stage] > 0);
    sfsm_free(whole);
    sfsm_free(staged);
}

TEST(a_wrong_dt_or_a_watcher_is_declined) {
    sfsm_machine *m = start();
    sfsm_frame frame = {.update = update, .condition = condition};
    deed = NOTHING;
    assert_ok(sfsm_update(m, 0));
    assert_int_equal(sfsm_frame_begin(m, &frame, -1), SFSM_STAGE_DECLINED);
    trace_watch(m);
    assert_int_equal(sfsm_frame_begin(m, &frame, 1), SFSM_STAGE_DECLINED);
    assert_true(sfsm_time(m, SFSM_NONE) == 0);
    sfsm_free(m);
}

RUN_TESTS(cmocka_unit_test(random_frames_match), cmocka_unit_test(a_wrong_dt_or_a_watcher_is_declined))
