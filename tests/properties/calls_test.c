/* Random calls of the C interface keep every machine whole, also when memory runs out at any point. */
#include "random_calls.h"
#include "support.h"

TEST(any_calls_leave_machines_whole) {
    for (uint64_t seed = 1; seed <= 1000; seed++) {
        test_heap heap = {0};
        make_random_calls(&(test_dice){.seed = seed << 32}, &heap, 200);
        assert_true(heap.allocations > 0);
    }
}

TEST(every_allocation_may_fail) {
    for (uint64_t seed = 1; seed <= 25; seed++) {
        test_heap heap = {.refusals = 1};
        for (size_t first_failure = 1; heap.refusals; first_failure++) {
            heap = (test_heap){.fail_from = first_failure};
            make_random_calls(&(test_dice){.seed = seed << 32}, &heap, 80);
        }
        assert_true(heap.allocations > 20);
    }
}

RUN_TESTS(cmocka_unit_test(any_calls_leave_machines_whole), cmocka_unit_test(every_allocation_may_fail))
