/* Declares the intrinsics of every x86 kernel, whatever instructions the build's own flags allow. */
#ifndef SFSM_WIDE_X86_INTRINSICS_H
#define SFSM_WIDE_X86_INTRINSICS_H

#include <immintrin.h>

/* As clang-cl, Clang leaves these out of <immintrin.h>. Each needs those before it. */
#if defined(__clang__) && defined(_MSC_VER)
#include <smmintrin.h>

#include <avxintrin.h>

#include <avx2intrin.h>
#include <avx512fintrin.h>
#endif

/* On Windows, GCC spills wide vectors with aligned moves to a stack that it has not aligned (its bug 54412), so the
 * assembler is told to use the unaligned ones. */
#if defined(__MINGW32__) && !defined(__clang__)
#define UNALIGN(from, to) __asm__(".macro " #from " operands:vararg\n" #to " \\operands\n.endm");
UNALIGN(vmovapd, vmovupd)
UNALIGN(vmovaps, vmovups)
UNALIGN(vmovdqa, vmovdqu)
UNALIGN(vmovdqa64, vmovdqu64)
#endif

#endif
