/* Fuzzes the C interface: the bytes choose two charts, the calls made on them, and when memory runs out. */
#include "random_calls.h"

/* Building a chart costs more than all the calls, so each is built once. */
static sfsm_chart *chart_number(uint32_t number) {
    static sfsm_chart *charts[256];
    static test_heap heap;
    if (!charts[number]) charts[number] = chart_for_calls(&(test_dice){.seed = (uint64_t)number << 32}, &heap);
    return charts[number];
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    test_dice dice = {.bytes = bytes, .left = size};
    for (size_t i = 0; i < size && i < 4; i++) dice.seed = (dice.seed + bytes[i]) << 8;
    sfsm_chart *charts[2];
    for (int i = 0; i < 2; i++) charts[i] = chart_number(roll(&dice, 256));
    test_heap heap = {0};
    if (one_in(&dice, 4)) heap.fail_from = 1 + (size_t)roll(&dice, 256);
    make_random_calls(charts, &dice, &heap, 80);
    return 0;
}
