/* The kernel for every x86-64 processor. */
#include "wide.h"

#ifdef WIDE_X86
#include "x86_intrinsics.h"

typedef __m128d Lanes, Truths;
#define LANES 2
#define TARGET
#define X86(name) _mm_##name##_pd
#define X86_WHOLE(name) _mm_##name##_epi64
#define X86_BITS(name) _mm_##name##_si128
#define FROM_BITS(bits) _mm_castsi128_pd(bits)
#include "x86.h"

#define lane_less(a, b) _mm_cmplt_pd(a, b)
#define lane_at_most(a, b) _mm_cmple_pd(a, b)
#define lane_equal(a, b) _mm_cmpeq_pd(a, b)
#define lane_differs(a, b) _mm_cmpneq_pd(a, b)
#define lane_bits(test) _mm_movemask_pd(test)
#define lane_pair_bits(first, second)                                                                                  \
    ((uint64_t)_mm_movemask_ps(_mm_shuffle_ps(_mm_castpd_ps(first), _mm_castpd_ps(second), 0x88)))
#define lane_from_bits(bits) _mm_castsi128_pd(_mm_set_epi64x(-(int64_t)((bits) >> 1 & 1), -(int64_t)((bits)&1)))

static ALWAYS_INLINE Lanes lane_pick(Lanes test, Lanes yes, Lanes no) {
    return _mm_or_pd(_mm_and_pd(test, yes), _mm_andnot_pd(test, no));
}

/* SSE2 cannot round. Adding 2^52 pushes the fraction out, and anything larger has none. */
static ALWAYS_INLINE Lanes lane_floor(Lanes a) {
    Lanes size = lane_abs(a), big = lane_all(0x1p52);
    Lanes nearest = _mm_or_pd(lane_sub(lane_rounded(lane_add(size, big)), big), _mm_and_pd(a, lane_all(-0.0)));
    Lanes below = lane_sub(nearest, _mm_and_pd(lane_less(a, nearest), lane_all(1)));
    return lane_pick(lane_less(size, big), below, a);
}

#include "kernel.h"

const Kernel sfi_kernel_sse2 = {"sse2", NULL, &loops};
#endif
