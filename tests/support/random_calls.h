/* Random calls of the whole C interface, from outside and from inside callbacks, for the tests and the fuzzer. */
#ifndef TESTS_RANDOM_CALLS_H
#define TESTS_RANDOM_CALLS_H

#include "heap.h"
#include "random_chart.h"

/* NULL only if memory ran out. */
sfsm_chart *chart_for_calls(test_dice *dice, test_heap *heap);

/* Makes `count` calls on machines and a crowd of two charts from above, and frees them. It aborts, with the
 * reason, if a machine is ever in no legal state, an `enter` lacks its `exit`, a failure has no message, or memory is
 * left over. If the heap is set to fail, it is mended half way, and the machines must then work again. */
void make_random_calls(sfsm_chart *const charts[2], test_dice *dice, test_heap *heap, int count);

#endif
