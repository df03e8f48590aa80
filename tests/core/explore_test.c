/* sfsm_explore from C. tools/explore_test.lua has the rules. */
#include <math.h>

#include "support.h"

static sfsm_value is_lucky(const sfsm_call *call, const sfsm_value *arguments, int count) {
    (void)arguments, (void)count;
    return sfsm_boolean(sfsm_explore_choose(call->machine, 1, 3) == 2);
}

static sfsm_machine *new_gambler(test_heap *heap, bool unstarted) {
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){
        .name = "gambler",
        .vars = FIELDS({"coins", sfsm_number(2)}, {"open", sfsm_boolean(true)}, {"note", sfsm_text("")}),
        .functions = (sfsm_function[]){{.name = "lucky", .fn = is_lucky, .signature = "->b"}, {0}}});
    STATE(b, .name = "table");
    STATE(b, .name = "won", .final = true);
    STATE(b, .name = "pause");
    TRIGGER(b, "table", .on = "bet", .when.code = "coins > 0 and open and lucky()", .to = "won");
    TRIGGER(b, "table", .on = "bet", .when.code = "coins > 0", .push = "pause",
            .action.code = "coins -= random(event.stake); note = 'left: ' .. coins");
    TRIGGER(b, "pause", .after = 1, .pop = true);
    sfsm_chart *chart = must_build(b);
    sfsm_machine_desc desc = {.unstarted = unstarted, .allocator = heap_allocator(heap)};
    sfsm_machine *machine = sfsm_new(chart, &desc, NULL);
    sfsm_chart_free(chart);
    return machine;
}

static sfsm_status explore(sfsm_machine *machine, sfsm_value *report) {
    const sfsm_chart *chart = sfsm_chart_of(machine);
    const sfsm_move moves[] = {{.event = "bet", .value = sfsm_fields(FIELDS({"stake", sfsm_number(2)}))},
                               {.var = sfsm_var_id(chart, "open"), .value = sfsm_boolean(false)},
                               {.var = sfsm_var_id(chart, "open"), .value = sfsm_boolean(true)},
                               {0}};
    sfsm_explore_desc desc = {.moves = moves,
                              .move_count = COUNT_OF(moves),
                              .goals = (sfsm_id[]){sfsm_state_id(chart, "won")},
                              .goal_count = 1,
                              .never = (const char *[]){"coins < 0", NULL},
                              .seconds = 600};
    return sfsm_explore(machine, &desc, report, NULL);
}

static sfsm_value item(sfsm_value list, int index) { return sfsm_index(list, sfsm_number(index)); }

TEST(it_reports_from_the_start_or_from_where_the_machine_is) {
    for (int unstarted = 0; unstarted < 2; unstarted++) {
        test_heap heap = {0};
        sfsm_machine *machine = new_gambler(&heap, unstarted);
        sfsm_value report;
        assert_ok(explore(machine, &report));
        sfsm_value findings = sfsm_get(report, "findings"), never = item(findings, 1);
        assert_int_equal(sfsm_get(report, "cut_short").type, SFSM_NIL);
        assert_true(item(sfsm_get(report, "goals"), 1).as.boolean);
        assert_string_equal(sfsm_get(never, "kind").as.text, "never");
        assert_number(sfsm_get(sfsm_get(never, "vars"), "coins"), -1);
        assert_number(sfsm_get(item(sfsm_get(never, "way"), 1), "move"), unstarted ? 0 : 1);
        assert_string_equal(sfsm_get(item(findings, 2), "kind").as.text, "dead-end");
        assert_string_equal(sfsm_get(item(findings, 3), "kind").as.text, "trap");
        assert_int_equal(sfsm_explore_choose(machine, 1, 3), 0);
        sfsm_release(report);
        sfsm_free(machine);
        assert_int_equal(heap.blocks, 0);
    }
}

TEST(each_allocation_may_fail) {
    FOR_EACH_FAILURE(heap) {
        sfsm_machine *machine = new_gambler(&heap, false);
        sfsm_value report = sfsm_nil();
        sfsm_status status = machine ? explore(machine, &report) : SFSM_NO_MEMORY;
        assert_int_equal(status, heap.refusals ? SFSM_NO_MEMORY : SFSM_OK);
        sfsm_release(report);
        sfsm_free(machine);
        assert_int_equal(heap.blocks, 0);
    }
}

TEST(a_wrong_description_is_refused) {
    test_heap heap = {0};
    sfsm_machine *machine = new_gambler(&heap, false);
    const sfsm_explore_desc wrong[] = {{.dt = NAN},
                                       {.goal_count = 33},
                                       {.goals = (sfsm_id[]){9}, .goal_count = 1},
                                       {.moves = &(sfsm_move){.var = 9}, .move_count = 1},
                                       {.time_marks = &(sfsm_time_mark){.state = 9}, .time_mark_count = 1},
                                       {.var_limits = &(sfsm_var_limit){.var = 0}, .var_limit_count = 1},
                                       {.chances = (double[]){0.5, 0.5}, .chance_count = 2},
                                       {.never = (const char *[]){"lucky()", NULL}}};
    sfsm_value report;
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_int_equal(sfsm_explore(machine, &wrong[i], &report, NULL), SFSM_INVALID);
    sfsm_close(machine);
    assert_int_equal(explore(machine, &report), SFSM_INVALID);
    sfsm_free(machine);
}

RUN_TESTS(cmocka_unit_test(it_reports_from_the_start_or_from_where_the_machine_is),
          cmocka_unit_test(each_allocation_may_fail), cmocka_unit_test(a_wrong_description_is_refused))
