/* The kernel for processors that have no other: one number to a vector. */
#include "wide.h"

#if !defined(WIDE_X86) && !defined(WIDE_NEON)
#include "../expr/one_lane.h"

#define LANES 1
#define lane_load(at) (*(at))
#define lane_store(at, a) (*(at) = (a))
#define lane_bits(test) (test)
#define lane_from_bits(bits) ((bits)&1)

#include "kernel.h"

const Kernel sfi_kernel_plain = {"plain", NULL, &loops};
#endif
