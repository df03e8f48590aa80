/* Finds which kernels this processor and its operating system can run. */
#include "wide.h"

#if defined(WIDE_X86) && defined(_MSC_VER)
#include <intrin.h>

static bool has_feature(int leaf_7_bit, unsigned saved_registers) {
    int info[4];
    __cpuid(info, 1);
    bool has_xgetbv = info[2] >> 27 & 1;
    if (!has_xgetbv || (_xgetbv(0) & saved_registers) != saved_registers) return false;
    __cpuidex(info, 7, 0);
    return info[1] >> leaf_7_bit & 1;
}

bool sfi_has_avx2(void) { return has_feature(5, 0x06); }
bool sfi_has_avx512(void) { return has_feature(16, 0xE6); }
#elif defined(WIDE_X86)
bool sfi_has_avx2(void) { return __builtin_cpu_supports("avx2"); }
bool sfi_has_avx512(void) { return __builtin_cpu_supports("avx512f"); }
#endif

const Kernel *sfi_kernel(size_t index) {
    static const Kernel *const kernels[] = {
#if defined(WIDE_X86)
        &sfi_kernel_avx512,
        &sfi_kernel_avx2,
        &sfi_kernel_sse2,
#elif defined(WIDE_NEON)
        &sfi_kernel_neon,
#else
        &sfi_kernel_plain,
#endif
    };
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        if ((!kernels[i]->is_usable || kernels[i]->is_usable()) && index-- == 0) return kernels[i];
    return NULL;
}

const char *sfsm_kernel_name(size_t index) {
    const Kernel *kernel = sfi_kernel(index);
    return kernel ? kernel->name : NULL;
}
