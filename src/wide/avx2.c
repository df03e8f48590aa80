/* The kernel for AVX2. */
#include "wide.h"

#ifdef WIDE_X86
#include "x86_intrinsics.h"

typedef __m256d Lanes, Truths;
#define LANES 4
#define TARGET WITH_INSTRUCTIONS("avx2")
#define X86(name) _mm256_##name##_pd
#define X86_WHOLE(name) _mm256_##name##_epi64
#define X86_BITS(name) _mm256_##name##_si256
#define FROM_BITS(bits) _mm256_castsi256_pd(bits)
#include "x86.h"

#define lane_floor(a) _mm256_floor_pd(a)
#define lane_less(a, b) _mm256_cmp_pd(a, b, _CMP_LT_OQ)
#define lane_at_most(a, b) _mm256_cmp_pd(a, b, _CMP_LE_OQ)
#define lane_equal(a, b) _mm256_cmp_pd(a, b, _CMP_EQ_OQ)
#define lane_differs(a, b) _mm256_cmp_pd(a, b, _CMP_NEQ_UQ)
#define lane_pick(test, yes, no) _mm256_blendv_pd(no, yes, test)
#define lane_bits(test) _mm256_movemask_pd(test)
/* A blend looks only at each lane's highest bit. */
#define lane_from_bits(bits)                                                                                           \
    _mm256_castsi256_pd(_mm256_sllv_epi64(_mm256_set1_epi64x((int64_t)(bits)), _mm256_set_epi64x(60, 61, 62, 63)))

#include "kernel.h"

const Kernel sfi_kernel_avx2 = {"avx2", sfi_has_avx2, &loops};
#endif
