/* The primitives of ops.h for one number at a time. Like the kernels' own, they have no include guard. */
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "../base/platform.h"

typedef double Lanes;
typedef bool Truths;
#define TARGET

#define lane_all(x) ((double)(x))
#define lane_add(a, b) ((a) + (b))
#define lane_sub(a, b) ((a) - (b))
#define lane_mul(a, b) ((a) * (b))
#define lane_div(a, b) ((a) / (b))
#define lane_negate(a) (-(a))
#define lane_abs(a) fabs(a)
#define lane_with_sign(size, sign) copysign(size, sign)
#define lane_floor(a) floor(a)
#define lane_sqrt(a) sqrt(a)
#define lane_less(a, b) ((a) < (b))
#define lane_at_most(a, b) ((a) <= (b))
#define lane_equal(a, b) ((a) == (b))
#define lane_differs(a, b) ((a) != (b))
#define lane_pick(test, yes, no) ((test) ? (yes) : (no))

/* Hides a product from the compiler, which could otherwise fuse it with a sum and round once instead of twice. */
static inline double lane_rounded(double product) {
#if (defined(__GNUC__) || defined(__clang__)) && defined(__SSE2_MATH__)
    __asm__("" : "+x"(product));
    return product;
#elif (defined(__GNUC__) || defined(__clang__)) && defined(__aarch64__)
    __asm__("" : "+w"(product));
    return product;
#else
    volatile double stored = product;
    return stored;
#endif
}

/* The number whose sign and exponent are the lowest 12 bits of `a`. */
static inline double lane_low_bits_to_exponent(double a) {
    uint64_t bits;
    memcpy(&bits, &a, sizeof bits);
    bits <<= 52;
    memcpy(&a, &bits, sizeof a);
    return a;
}

/* The other way: 2^52 plus the highest 12 bits of `a`. */
static inline double lane_exponent_to_low_bits(double a) {
    uint64_t bits;
    memcpy(&bits, &a, sizeof bits);
    return 0x1p52 + (int)(bits >> 52);
}
