/* Every operator on numbers, defined once over the primitives of a lanes header: one_lane.h here, or those in wide/.
 * Booleans are the numbers 0 and 1. */
#ifndef SFSM_EXPR_OPS_H
#define SFSM_EXPR_OPS_H

#include <math.h>

#include "maths.h"

/* Native min and max disagree about NaN, so they are a comparison and a choice, in Lua's order. */
#define LANE_MIN(a, b) lane_pick(lane_less(b, a), b, a)
#define LANE_MAX(a, b) lane_pick(lane_less(a, b), b, a)
#define LANE_TRUE(a) lane_differs(a, lane_all(0))

#define LANE_PRODUCT(a, b) lane_rounded(lane_mul(a, b))
#define PRODUCT_SUM_OPS(X)                                                                                             \
    X(ADD_PRODUCT, lane_add(c, LANE_PRODUCT(a, b))) X(SUB_PRODUCT, lane_sub(c, LANE_PRODUCT(a, b)))

#define BASIC_OPS(X)                                                                                                   \
    X(MOVE, a)                                                                                                         \
    X(ADD, lane_add(a, b))                                                                                             \
    X(SUB, lane_sub(a, b))                                                                                             \
    X(MUL, lane_mul(a, b))                                                                                             \
    X(DIV, lane_div(a, b))                                                                                             \
    PRODUCT_SUM_OPS(X)                                                                                                 \
    X(NEGATE, lane_negate(a))                                                                                          \
    X(ABS, lane_abs(a))                                                                                                \
    X(MIN, LANE_MIN(a, b))                                                                                             \
    X(MAX, LANE_MAX(a, b))                                                                                             \
    X(SIGN, lane_pick(LANE_TRUE(a), lane_pick(lane_equal(a, a), lane_with_sign(lane_all(1), a), a), lane_all(0)))      \
    X(LERP, lane_pick(lane_equal(c, lane_all(1)), b, lane_add(a, LANE_PRODUCT(lane_sub(b, a), c))))

/* At one lane these may call libm, for results that are exact everywhere. Lua's floor and ceil give integers, which
 * have no -0; the sum and the difference with 0 remove it. ROUND takes halves away from 0: it adds the last number
 * below a half, so that the sum's own rounding carries only a true half over. */
#define LIBM_OPS(X)                                                                                                    \
    X(FLOOR_DIV, lane_floor(lane_div(a, b)))                                                                           \
    X(FLOOR, lane_add(lane_floor(a), lane_all(0)))                                                                     \
    X(CEIL, lane_sub(lane_all(0), lane_floor(lane_negate(a))))                                                         \
    X(ROUND, lane_add(lane_with_sign(lane_floor(lane_add(lane_abs(a), lane_all(0.5 - 0x1p-54))), a), lane_all(0)))     \
    X(SQRT, lane_sqrt(a))

#define ARITHMETIC_OPS(X) BASIC_OPS(X) LIBM_OPS(X)

/* These give a truth for each lane. */
#define TEST_OPS(X)                                                                                                    \
    X(LESS, lane_less(a, b))                                                                                           \
    X(AT_MOST, lane_at_most(a, b))                                                                                     \
    X(EQUAL, lane_equal(a, b))                                                                                         \
    X(DIFFERS, lane_differs(a, b))                                                                                     \
    X(NOT, lane_equal(a, lane_all(0)))                                                                                 \
    X(AND, LANE_TRUE(lane_mul(a, b)))                                                                                  \
    X(OR, LANE_TRUE(lane_add(a, b)))

/* The functions of lane_maths.h. Their names start with `lane_` there, and with `sfi_` in maths.h. */
#define MATHS_OPS(X, prefix)                                                                                           \
    X(POWER, prefix##power(a, b))                                                                                      \
    X(SIN, prefix##sin(a))                                                                                             \
    X(COS, prefix##cos(a))                                                                                             \
    X(TAN, prefix##tan(a))                                                                                             \
    X(ATAN, prefix##atan(a, b))                                                                                        \
    X(EXP, prefix##exp(a))                                                                                             \
    X(LOG, prefix##log(a))

/* At one lane these are calls. MODULO has no exact vector form, so columns loop over it. */
#define ONE_LANE_OPS(X) MATHS_OPS(X, sfi_) X(MODULO, floored_modulo(a, b))

static inline double floored_modulo(double a, double b) {
    double rest = fmod(a, b);
    return (rest > 0 && b < 0) || (rest < 0 && b > 0) ? rest + b : rest;
}

#endif
