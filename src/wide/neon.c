/* The kernel for every 64-bit Arm processor. */
#include "wide.h"

#ifdef WIDE_NEON
#include <arm_neon.h>

typedef float64x2_t Lanes;
typedef uint64x2_t Truths;
#define LANES 2
#define TARGET
#define lane_load(at) vld1q_f64(at)
#define lane_store(at, a) vst1q_f64(at, a)
#define lane_all(x) vdupq_n_f64(x)
#define lane_add(a, b) vaddq_f64(a, b)
#define lane_sub(a, b) vsubq_f64(a, b)
#define lane_mul(a, b) vmulq_f64(a, b)
#define lane_div(a, b) vdivq_f64(a, b)
#define lane_sqrt(a) vsqrtq_f64(a)
#define lane_negate(a) vnegq_f64(a)
#define lane_abs(a) vabsq_f64(a)
#define lane_with_sign(size, sign) vbslq_f64(vdupq_n_u64((uint64_t)1 << 63), sign, size)
#define lane_low_bits_to_exponent(a) vreinterpretq_f64_u64(vshlq_n_u64(vreinterpretq_u64_f64(a), 52))
#define lane_exponent_to_low_bits(a)                                                                                   \
    vaddq_f64(vcvtq_f64_u64(vshrq_n_u64(vreinterpretq_u64_f64(a), 52)), lane_all(0x1p52))
#define lane_floor(a) vrndmq_f64(a)
#define lane_less(a, b) vcltq_f64(a, b)
#define lane_at_most(a, b) vcleq_f64(a, b)
#define lane_equal(a, b) vceqq_f64(a, b)
#define lane_differs(a, b) veorq_u64(vceqq_f64(a, b), vdupq_n_u64(UINT64_MAX))
#define lane_pick(test, yes, no) vbslq_f64(test, yes, no)
#define LANE_WEIGHTS vcombine_u64(vcreate_u64(1), vcreate_u64(2))
#define lane_bits(test) vaddvq_u64(vandq_u64(test, LANE_WEIGHTS))
#define lane_from_bits(bits) vtstq_u64(vdupq_n_u64(bits), LANE_WEIGHTS)

/* See one_lane.h. */
static ALWAYS_INLINE Lanes lane_rounded(Lanes product) {
#if defined(__GNUC__) || defined(__clang__)
    __asm__("" : "+w"(product));
#endif
    return product;
}

#include "kernel.h"

const Kernel sfi_kernel_neon = {"neon", NULL, &loops};
#endif
