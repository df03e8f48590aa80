/* The kernel for AVX-512. It needs only the foundation set. */
#include "wide.h"

#ifdef WIDE_X86
#include "x86_intrinsics.h"

typedef __m512d Lanes;
typedef __mmask8 Truths;
#define LANES 8
#define TARGET WITH_INSTRUCTIONS("avx512f")
#define X86(name) _mm512_##name##_pd
#define X86_WHOLE(name) _mm512_##name##_epi64
#define X86_BITS(name) _mm512_##name##_si512
#define FROM_BITS(bits) _mm512_castsi512_pd(bits)
#include "x86.h"

#define lane_floor(a) _mm512_floor_pd(a)
#define lane_less(a, b) _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ)
#define lane_at_most(a, b) _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ)
#define lane_equal(a, b) _mm512_cmp_pd_mask(a, b, _CMP_EQ_OQ)
#define lane_differs(a, b) _mm512_cmp_pd_mask(a, b, _CMP_NEQ_UQ)
#define lane_pick(test, yes, no) _mm512_mask_blend_pd(test, no, yes)
#define lane_bits(test) (test)
#define lane_pair_bits(first, second) ((uint64_t)_mm512_kunpackb(second, first))
#define lane_from_bits(bits) ((__mmask8)(bits))

#include "kernel.h"

const Kernel sfi_kernel_avx512 = {"avx512", sfi_has_avx512, &loops};
#endif
