/* Fuzzes the C interface: the bytes choose a chart, the calls made on it, and when memory runs out. */
#include <stdlib.h>

#include "random_calls.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    /* A chart takes thousands of choices, so most come from a seed, and the bytes are left for the calls. */
    test_dice dice = {.seed = size, .bytes = bytes, .left = size}, chart_dice = {0};
    for (int i = 0; i < 3; i++) chart_dice.seed = (chart_dice.seed + roll(&dice, 256)) << 16;
    test_heap chart_heap = {0}, heap = {0};
    if (one_in(&dice, 4)) heap.fail_from = 1 + (size_t)roll(&dice, 256);
    sfsm_chart *charts[2];
    for (int i = 0; i < 2; i++) charts[i] = chart_for_calls(&chart_dice, &chart_heap);
    make_random_calls(charts, &dice, &heap, 120);
    for (int i = 0; i < 2; i++) sfsm_chart_free(charts[i]);
    if (chart_heap.blocks) abort();
    return 0;
}
