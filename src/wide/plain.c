/* The kernel for any processor: one number to a vector. */
#include "../expr/one_lane.h"

typedef double Lanes;
typedef bool Truths;
#define LANES 1
#define TARGET
#define lane_load(at) (*(at))
#define lane_store(at, a) (*(at) = (a))
#define lane_bits(test) (test)
#define lane_from_bits(bits) ((bits)&1)

#include "kernel.h"

const Kernel sfi_kernel_plain = {"plain", NULL, &loops};
