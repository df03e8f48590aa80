/* Hashes that are the same on every platform. Saves and players' replays hold them, so they cannot change. */
#ifndef SFSM_SAVE_HASH_H
#define SFSM_SAVE_HASH_H

#include "tree.h"

static inline uint64_t sfi_bits_of(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* Processors differ in which NaN they give, so all are written as one. */
static inline uint64_t sfi_portable_bits(double number) {
    return number == number ? sfi_bits_of(number) : 0x7FF8000000000000U;
}

/* Eight bytes, lowest first. Compilers make one instruction of each where the processor's order is that. */
static inline uint64_t sfi_load_word(const unsigned char *at) {
    return (uint64_t)at[0] | (uint64_t)at[1] << 8 | (uint64_t)at[2] << 16 | (uint64_t)at[3] << 24 |
           (uint64_t)at[4] << 32 | (uint64_t)at[5] << 40 | (uint64_t)at[6] << 48 | (uint64_t)at[7] << 56;
}

static inline void sfi_store_word(unsigned char *at, uint64_t word) {
    const unsigned char bytes[] = {(unsigned char)word,         (unsigned char)(word >> 8),
                                   (unsigned char)(word >> 16), (unsigned char)(word >> 24),
                                   (unsigned char)(word >> 32), (unsigned char)(word >> 40),
                                   (unsigned char)(word >> 48), (unsigned char)(word >> 56)};
    memcpy(at, bytes, sizeof bytes);
}

/* Each step can be undone, so a change to any one word always changes the result. */
static inline uint64_t sfi_mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 29;
}

/* Equal numbers mix alike: adding 0 turns -0 into 0. */
static inline uint64_t sfi_mix_number(uint64_t hash, double number) {
    return sfi_mix(hash, sfi_portable_bits(number + 0.0));
}

uint64_t sfi_hash_bytes(const void *bytes, size_t size);
/* Equal for equal plain data, whatever the order of its keys. All other objects count as one. */
uint64_t sfi_hash_value(Walk *walk, const Place *at, int depth);

#endif
