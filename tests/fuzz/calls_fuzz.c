/* Fuzzes the C interface: the bytes choose a chart, the calls made on it, and when memory runs out. */
#include "random_calls.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    test_dice dice = {.seed = size, .bytes = bytes, .left = size};
    test_heap heap = {0};
    if (one_in(&dice, 4)) heap.fail_from = 1 + 2 * (size_t)roll(&dice, 256);
    make_random_calls(&dice, &heap, 120);
    return 0;
}
