/* A pointer that one thread sets while others read it. Whoever reads it also sees all that was written before. */
#ifndef SFSM_BASE_ATOMIC_POINTER_H
#define SFSM_BASE_ATOMIC_POINTER_H

#include "platform.h"

#if defined(_MSC_VER) && !defined(__clang__)
typedef void *volatile AtomicPointer;
static inline void *sfi_load_pointer(const AtomicPointer *from) {
#ifdef _M_ARM64
    return (void *)__ldar64((unsigned __int64 volatile *)from);
#else
    return *from;
#endif
}
static inline void sfi_publish(AtomicPointer *to, void *pointer) { _InterlockedExchangePointer(to, pointer); }
#else
typedef _Atomic(void *) AtomicPointer;
static inline void *sfi_load_pointer(const AtomicPointer *from) {
    return atomic_load_explicit((AtomicPointer *)from, memory_order_acquire);
}
static inline void sfi_publish(AtomicPointer *to, void *pointer) {
    atomic_store_explicit(to, pointer, memory_order_release);
}
#endif

#endif
