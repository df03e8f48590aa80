/* The primitives of ops.h for one number at a time. */
#ifndef SFSM_EXPR_ONE_LANE_H
#define SFSM_EXPR_ONE_LANE_H

#include <math.h>
#include <stdbool.h>

#define lane_all(x) ((double)(x))
#define lane_add(a, b) ((a) + (b))
#define lane_sub(a, b) ((a) - (b))
#define lane_mul(a, b) ((a) * (b))
#define lane_div(a, b) ((a) / (b))
#define lane_negate(a) (-(a))
#define lane_abs(a) fabs(a)
#define lane_floor(a) floor(a)
#define lane_sqrt(a) sqrt(a)
#define lane_less(a, b) ((a) < (b))
#define lane_at_most(a, b) ((a) <= (b))
#define lane_equal(a, b) ((a) == (b))
#define lane_differs(a, b) ((a) != (b))
#define lane_pick(test, yes, no) ((test) ? (yes) : (no))

/* Hides a product from the compiler, which could otherwise fuse it with a sum and round once instead of twice. */
static inline double lane_rounded(double product) {
#if defined(__GNUC__) && defined(__x86_64__)
    __asm__("" : "+x"(product));
    return product;
#elif defined(__GNUC__) && defined(__aarch64__)
    __asm__("" : "+w"(product));
    return product;
#else
    volatile double stored = product;
    return stored;
#endif
}

#endif
