/* What differs between compilers. */
#ifndef SFSM_BASE_PLATFORM_H
#define SFSM_BASE_PLATFORM_H

#include <stdint.h>

/* The x87 unit keeps extra digits between operations, so its results differ from every other processor's. */
#if defined(__i386__) && !defined(__SSE2_MATH__) && defined(__GNUC__) && !defined(__clang__)
#pragma GCC target("sse2", "fpmath=sse")
#elif (defined(__i386__) && !defined(__SSE2_MATH__)) || (defined(_M_IX86_FP) && _M_IX86_FP < 2)
#error "On 32-bit x86, stackfsm needs SSE2: compile it with -msse2 or /arch:SSE2."
#endif

#if defined(__GNUC__) || defined(__clang__)
#define LIKELY(x) __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NO_INLINE __attribute__((noinline))
/* gcc drops a call of a function that only fetches, as having no effect. The empty statement counts as one. */
#define PREFETCH(address)                                                                                              \
    do {                                                                                                               \
        __builtin_prefetch(address);                                                                                   \
        __asm__ volatile("");                                                                                          \
    } while (0)
#define WITH_INSTRUCTIONS(set) __attribute__((target(set)))
#else
#define LIKELY(x) (x)
#define UNLIKELY(x) (x)
#define ALWAYS_INLINE inline
#define NO_INLINE
#define PREFETCH(address) ((void)(address))
#define WITH_INSTRUCTIONS(set)
#endif

#if defined(__GNUC__) && !defined(_WIN32)
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#else
#define PRINTF_LIKE(format_at)
#endif

/* Keeps the compiler from reasoning about a variable's value, where it would otherwise make a short loop slower: by
 * turning it into a vector loop, or by adding up an address afresh at each turn. */
#if defined(__GNUC__) || defined(__clang__)
#define HIDE_VALUE(variable) __asm__("" : "+r"(variable))
#else
#define HIDE_VALUE(variable) ((void)0)
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
typedef volatile long AtomicCount;
static inline long atomic_count_add(AtomicCount *count, long by) { return _InterlockedExchangeAdd(count, by) + by; }
static inline unsigned lowest_bit(uint64_t bits) {
    unsigned long index;
    if (_BitScanForward(&index, (unsigned long)bits)) return index;
    _BitScanForward(&index, (unsigned long)(bits >> 32));
    return index + 32;
}
static inline unsigned highest_bit(uint64_t bits) {
    unsigned long index;
    if (_BitScanReverse(&index, (unsigned long)(bits >> 32))) return index + 32;
    _BitScanReverse(&index, (unsigned long)bits);
    return index;
}
#else
#include <stdatomic.h>
typedef atomic_long AtomicCount;
static inline long atomic_count_add(AtomicCount *count, long by) { return atomic_fetch_add(count, by) + by; }
static inline unsigned lowest_bit(uint64_t bits) { return (unsigned)__builtin_ctzll(bits); }
static inline unsigned highest_bit(uint64_t bits) { return 63 - (unsigned)__builtin_clzll(bits); }
#endif

#endif
