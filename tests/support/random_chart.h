/* Random charts for the C tests and fuzzers. */
#ifndef TESTS_RANDOM_CHART_H
#define TESTS_RANDOM_CHART_H

#include "stackfsm.h"

/* Choices come from a fuzzer's bytes while there are any, and then from a generator that starts at `seed`. */
typedef struct test_dice {
    uint64_t seed;
    const uint8_t *bytes;
    size_t left;
} test_dice;

/* From 0 to `sides` - 1. */
uint32_t roll(test_dice *dice, uint32_t sides);
bool one_in(test_dice *dice, uint32_t sides);
#define PICK(dice, array) ((array)[roll(dice, sizeof(array) / sizeof *(array))])

typedef struct random_chart_desc {
    /* Only numbers and booleans, and no steps, data or always: all that a crowd runs in columns. */
    bool columns;
    /* If given, these are every standing state's `enter` and `exit`. */
    void (*enter)(const sfsm_call *call), (*exit)(const sfsm_call *call);
    /* If given, none, some or all of the other callbacks, conditions and routines are these. */
    bool (*condition)(const sfsm_call *call);
    void (*action)(const sfsm_call *call);
    void (*routine)(const sfsm_call *call, sfsm_task *task);
    sfsm_allocator allocator;
} random_chart_desc;

/* Its variables are the numbers x, y, z and fuel, the boolean flag, the text word, and the shared number limit. Its
 * events include e1, e2 and e3. Only a lack of memory makes it fail. */
sfsm_chart *random_chart(test_dice *dice, const random_chart_desc *desc, sfsm_error *error);

#endif
