/* A steady frame allocates nothing, and a member is small. */
#include "support.h"

static void count_call(const sfsm_call *call) { ++*(long *)call->user; }

static void wait_forever(const sfsm_call *call, sfsm_task *task) {
    if (!task->cancelled) sfsm_wait(call->machine, 0);
}

static long calls;

/* It goes round through regions, history, done, a choice, a push, a routine and steps. */
static sfsm_chart *busy_chart(test_heap *heap) {
    const sfsm_action counted = {.fn = count_call, .user = &calls};
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.name = "busy",
                                                    .vars = FIELDS({"hp", sfsm_number(0)}, {"mood", sfsm_text("calm")}),
                                                    .allocator = heap_allocator(heap)});
    STATE(b, .name = "both", .parallel = true, .draw = counted);
    STATE(b, .name = "legs", .parent = "both");
    STATE(b, .name = "last", .parent = "legs", .history = SFSM_DEEP);
    STATE(b, .name = "walk", .parent = "legs", .update.code = "hp += random() * dt send('noise', hp)");
    STATE(b, .name = "arrived", .parent = "legs", .final = true);
    STATE(b, .name = "arms", .parent = "both", .enter.code = "mood = mood == 'calm' and 'angry' or 'calm'");
    STATE(b, .name = "choose");
    STATE(b, .name = "stunned", .routine.fn = wait_forever);
    STATE(b, .name = "step", .run = counted);
    TRIGGER(b, .on = "hit", .action.code = "hp -= event.damage");
    TRIGGER(b, .on = "noise", .action = counted);
    TRIGGER(b, .state = "walk", .after = 1, .to = "arrived");
    TRIGGER(b, .state = "legs", .on = "done.legs",
            .sequence = (sfsm_item[]){{.name = "step"}, {.name = "stunned"}, {0}});
    TRIGGER(b, .state = "stunned", .after = 1, .pop = true, .data = sfsm_number(1));
    TRIGGER(b, .state = "both", .on = "popped.stunned", .to = "choose");
    TRIGGER(b, .state = "choose", .always = true, .action.code = "go('walk')", .to = "last");
    return must_build(b);
}

enum { WARM_UP = 100, FRAMES = 1000 };

TEST(a_lone_machine_allocates_nothing_once_warm) {
    test_heap heap = {0};
    sfsm_chart *chart = busy_chart(&heap);
    sfsm_machine *m = sfsm_new(chart, NULL, NULL);
    for (int frame = 0; frame < WARM_UP + FRAMES; frame++) {
        if (frame == WARM_UP) heap.allocations = 0, calls = 0;
        assert_ok(sfsm_send(m, sfsm_event_id(chart, "hit"), FIELDS({"damage", sfsm_number(1)})));
        assert_ok(sfsm_update(m, 0.5));
        assert_ok(sfsm_draw(m));
    }
    assert_int_equal(heap.allocations, 0);
    assert_true(calls > FRAMES);
    sfsm_free(m);
    sfsm_chart_free(chart);
    assert_int_equal(heap.blocks, 0);
}

TEST(a_crowd_allocates_nothing_once_warm_even_as_members_come_and_go) {
    enum { MEMBERS = 300 };
    test_heap heap = {0};
    sfsm_chart *chart = busy_chart(&heap);
    sfsm_crowd *crowd = sfsm_crowd_new(chart, NULL, NULL);
    double column[MEMBERS];
    for (int i = 0; i < MEMBERS; i++) sfsm_spawn(crowd, NULL, NULL);
    for (int frame = 0; frame < 2 * FRAMES; frame++) {
        if (frame == FRAMES) heap.allocations = 0;
        sfsm_free(sfsm_crowd_at(crowd, 0));
        assert_non_null(sfsm_spawn(crowd, NULL, NULL));
        assert_ok(sfsm_crowd_send(crowd, sfsm_event_id(chart, "noise"), NULL));
        assert_ok(sfsm_crowd_update(crowd, 0.5));
        assert_ok(sfsm_crowd_get(crowd, sfsm_var_id(chart, "hp"), column, MEMBERS));
    }
    assert_int_equal(heap.allocations, 0);
    sfsm_crowd_free(crowd);
    sfsm_chart_free(chart);
    assert_int_equal(heap.blocks, 0);
}

/* 8 of the 48 are for the state that it was in before. */
TEST(a_member_costs_48_bytes_and_8_for_each_variable_and_active_state) {
    enum { MEMBERS = 100000, VARIABLES = 2, ACTIVE_STATES = 2 };
    test_heap heap = {0};
    sfsm_builder *b =
        sfsm_begin(&(sfsm_chart_desc){.name = "creep", .vars = FIELDS({"x", sfsm_number(0)}, {"y", sfsm_number(0)})});
    STATE(b, .name = "alive");
    STATE(b, .name = "walk", .parent = "alive", .update.code = "x += random()");
    STATE(b, .name = "rest", .parent = "alive");
    TRIGGER(b, .state = "walk", .when.code = "random() < 0.05", .to = "rest");
    TRIGGER(b, .state = "rest", .after = 1, .to = "walk");
    sfsm_chart *chart = must_build(b);
    sfsm_crowd *crowd = sfsm_crowd_new(chart, &(sfsm_crowd_desc){.allocator = heap_allocator(&heap)}, NULL);
    for (int i = 0; i < MEMBERS; i++) sfsm_spawn(crowd, NULL, NULL);
    for (int frame = 0; frame < 20; frame++) assert_ok(sfsm_crowd_update(crowd, 0.1));
    assert_in_range(heap.bytes / MEMBERS, 1, 48 + 8 * (VARIABLES + ACTIVE_STATES));
    sfsm_crowd_free(crowd);
    sfsm_chart_free(chart);
}

RUN_TESTS(cmocka_unit_test(a_lone_machine_allocates_nothing_once_warm),
          cmocka_unit_test(a_crowd_allocates_nothing_once_warm_even_as_members_come_and_go),
          cmocka_unit_test(a_member_costs_48_bytes_and_8_for_each_variable_and_active_state))
