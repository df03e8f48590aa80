/* The generator: SplitMix64, whose whole state is one word per machine. Saves hold that word, so it cannot change. */
#ifndef SFSM_BASE_RANDOM_H
#define SFSM_BASE_RANDOM_H

#include <stdint.h>

static inline uint64_t sfi_random_bits(uint64_t *state) {
    uint64_t bits = *state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

/* Mixed, so that neighbouring seeds give unrelated runs. */
static inline uint64_t sfi_random_seeded(uint64_t seed) { return sfi_random_bits(&seed); }

/* From 0 up to, but not including, 1. */
static inline double sfi_random_unit(uint64_t *state) { return (double)(sfi_random_bits(state) >> 11) * 0x1p-53; }

/* Both ends included. It draws again when the bits are past the span, so that no number is more likely than another. */
static inline int64_t sfi_random_between(uint64_t *state, int64_t low, int64_t high) {
    uint64_t span = (uint64_t)high - (uint64_t)low, mask = span, offset;
    for (int shift = 1; shift < 64; shift *= 2) mask |= mask >> shift;
    do offset = sfi_random_bits(state) & mask;
    while (offset > span);
    return (int64_t)((uint64_t)low + offset);
}

#endif
