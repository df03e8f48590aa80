#include "hash.h"

/* In four lanes, since each step must wait for the one before it. */
uint64_t sfi_hash_bytes(const void *bytes, size_t size) {
    enum { LANES = 4, ROUND = 8 * LANES };
    const unsigned char *at = bytes;
    uint64_t lanes[LANES] = {1, 2, 3, 4}, hash = sfi_mix(0, size);
    for (; size >= ROUND; size -= ROUND, at += ROUND)
        for (size_t i = 0; i < LANES; i++) lanes[i] = sfi_mix(lanes[i], sfi_load_word(at + 8 * i));
    unsigned char rest[ROUND] = {0};
    memcpy(rest, at, size);
    for (size_t i = 0; i < LANES; i++) hash = sfi_mix(sfi_mix(hash, lanes[i]), sfi_load_word(rest + 8 * i));
    return hash;
}

static uint64_t hash_scalar(sfsm_value value) {
    uint64_t hash = sfi_mix(0, value.type);
    if (value.type == SFSM_TEXT) return sfi_mix(hash, sfi_hash_bytes(value.as.text, value.length));
    if (value.type == SFSM_NUMBER) return sfi_mix_number(hash, value.as.number);
    return sfi_mix(hash, sfi_truthy(value));
}

static uint64_t hash_items(Walk *walk, const Place *at, const sfsm_record *items, int depth) {
    uint64_t sum = 0;
    Place item = {.up = at};
    for (size_t cursor = 0; sfi_walking(walk) && sfsm_record_next(items, &cursor, &item.key, &item.value);)
        sum += sfi_mix(sfi_mix(hash_scalar(item.key), 0), sfi_hash_value(walk, &item, depth + 1));
    return sfi_mix(sum, SFSM_RECORD);
}

/* In `seen`, a table that has been hashed has 53 bits of that as a number. */
uint64_t sfi_hash_value(Walk *walk, const Place *at, int depth) {
    sfsm_value value = sfi_follow(at->value);
    if (!sfi_is_table(value)) return hash_scalar(value);
    const void *identity;
    const sfsm_value *earlier = sfi_enter_table(walk, at, depth + 1, SFSM_MAX_NESTING + SAVE_LEVELS, &identity);
    if (earlier || !sfi_walking(walk)) return earlier ? (uint64_t)earlier->as.number : 0;
    sfsm_record *items = sfi_open_table(walk, value);
    uint64_t hash = items ? hash_items(walk, at, items, depth) >> 11 : SFSM_HOST;
    sfi_drop(items);
    sfi_leave_table(walk, identity, sfsm_number((double)hash));
    return hash;
}
