/* Random calls of the C interface keep every machine whole, also when memory runs out at any point. */
#include "random_calls.h"
#include "support.h"

static test_dice dice_for(uint64_t seed) { return (test_dice){.seed = seed << 32}; }

static void with_charts(uint64_t seeds, void (*use)(sfsm_chart *const *charts, test_dice dice)) {
    for (uint64_t seed = 1; seed <= cases_to_try(seeds); seed++) {
        test_heap heap = {0};
        test_dice dice = dice_for(seed);
        sfsm_chart *charts[2];
        for (int i = 0; i < 2; i++) charts[i] = chart_for_calls(&dice, &heap);
        use(charts, dice);
        for (int i = 0; i < 2; i++) sfsm_chart_free(charts[i]);
        assert_int_equal(heap.blocks, 0);
    }
}

static void call_freely(sfsm_chart *const *charts, test_dice dice) {
    test_heap heap = {0};
    make_random_calls(charts, &dice, &heap, 200);
    assert_true(heap.allocations > 0);
}

TEST(any_calls_leave_machines_whole) { with_charts(300, call_freely); }

static void call_short_of_memory(sfsm_chart *const *charts, test_dice start) {
    FOR_EACH_FAILURE(heap) {
        test_dice dice = start;
        make_random_calls(charts, &dice, &heap, 60);
    }
}

TEST(every_allocation_of_a_call_may_fail) { with_charts(6, call_short_of_memory); }

TEST(every_allocation_of_a_declaration_may_fail) {
    for (uint64_t seed = 1; seed <= cases_to_try(8); seed++) {
        FOR_EACH_FAILURE(heap) {
            test_dice dice = dice_for(seed);
            sfsm_chart *chart = chart_for_calls(&dice, &heap);
            assert_true(chart || heap.refusals);
            sfsm_chart_free(chart);
            assert_int_equal(heap.blocks, 0);
        }
    }
}

RUN_TESTS(cmocka_unit_test(any_calls_leave_machines_whole), cmocka_unit_test(every_allocation_of_a_call_may_fail),
          cmocka_unit_test(every_allocation_of_a_declaration_may_fail))
