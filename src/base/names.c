/* Hash tables of names, and the edit distance by which a near miss is found. */
#include "names.h"

uint32_t sfi_hash(const void *bytes, size_t size) {
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < size; i++) hash = (hash ^ ((const unsigned char *)bytes)[i]) * 16777619U;
    return hash ^ hash >> 15;
}

/* Quicker than sfi_hash, since it takes four bytes at a time. It depends on the byte order, so it is never stored. */
static uint32_t hash_name(const char *name, size_t length) {
    uint32_t word;
    if (length < sizeof word) return sfi_hash(name, length);
    const char *last = name + length - sizeof word;
    uint64_t hash = length;
    for (;; name += sizeof word) {
        memcpy(&word, name < last ? name : last, sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * 0x9E3779B97F4A7C15U;
        if (name >= last) return (uint32_t)(hash >> 32);
    }
}

static uint32_t *bucket_of(const Names *names, const char *name, size_t length) {
    for (uint32_t at = hash_name(name, length);; at++) {
        uint32_t *bucket = &names->buckets[at & (names->bucket_count - 1)];
        if (!*bucket) return bucket;
        const char *held = names->list.items[*bucket - 1];
        if (strlen(held) == length && memcmp(held, name, length) == 0) return bucket;
    }
}

sfsm_id sfi_names_find(const Names *names, const char *name, size_t length) {
    return names->bucket_count ? *bucket_of(names, name, length) : SFSM_NONE;
}

static bool rehash(Names *names, const sfsm_allocator *allocator) {
    uint32_t count = names->bucket_count ? names->bucket_count * 2 : 16;
    uint32_t *buckets = sfi_alloc_zeroed(allocator, count * sizeof *buckets);
    if (!buckets) return false;
    sfi_free(allocator, names->buckets, names->bucket_count * sizeof *buckets);
    names->buckets = buckets;
    names->bucket_count = count;
    for (uint32_t i = 0; i < names->list.count; i++)
        *bucket_of(names, names->list.items[i], strlen(names->list.items[i])) = i + 1;
    return true;
}

sfsm_id sfi_names_add(Names *names, Arena *arena, const char *name) {
    if (names->list.count * 2 >= names->bucket_count && !rehash(names, &arena->allocator)) return SFSM_NONE;
    size_t length = strlen(name);
    uint32_t *bucket = bucket_of(names, name, length);
    if (*bucket) return *bucket;
    const char *copy = sfi_arena_copy(arena, name, length);
    if (!copy || !APPEND(&arena->allocator, names->list, copy)) return SFSM_NONE;
    return *bucket = names->list.count;
}

void sfi_names_free(Names *names, const sfsm_allocator *allocator) {
    FREE_ARRAY(allocator, names->list);
    sfi_free(allocator, names->buckets, names->bucket_count * sizeof *names->buckets);
    *names = (Names){0};
}

/* Only the start of a long name is compared, which bounds the work. */
enum { COMPARED = 48 };

static size_t least(size_t a, size_t b) { return a < b ? a : b; }
static int lower(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

/* An edit or a swap of neighbours costs 2, and a change of case 1. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t rows[3][COMPARED + 1] = {{0}};
    for (size_t j = 0; j <= b_length; j++) rows[0][j] = 2 * j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = 2 * i;
        for (size_t j = 1; j <= b_length; j++) {
            size_t change = a[i - 1] == b[j - 1] ? 0 : lower(a[i - 1]) == lower(b[j - 1]) ? 1 : 2;
            row[j] = least(above[j - 1] + change, least(above[j], row[j - 1]) + 2);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = least(row[j], two_above[j - 2] + 2);
        }
    }
    return rows[a_length % 3][b_length];
}

/* Two forms of one word, such as "chase" and "chasing": they start alike, up to the last letter of the shorter. */
static bool share_a_stem(const char *a, const char *b, size_t shorter) {
    enum { SHORTEST_STEM = 4 };
    size_t same = 0;
    while (same < shorter && lower(a[same]) == lower(b[same])) same++;
    return same >= SHORTEST_STEM && same + 1 >= shorter;
}

/* As "gold" is the last part of "f.gold". */
static bool is_last_part(const char *part, size_t length, const char *whole, size_t whole_length) {
    if (whole_length <= length) return false;
    const char *end = whole + whole_length - length;
    return end[-1] == '.' && memcmp(end, part, length) == 0;
}

/* About one edit in three letters, which must leave something of the name. */
static bool are_few_edits(size_t distance, size_t longer) {
    return distance < 2 * longer && distance <= (longer < 2 ? 1 : 2 * ((longer + 1) / 3));
}

void sfi_nearest_offer(Nearest *nearest, const char *candidate) {
    size_t whole_length = strlen(candidate);
    size_t ours = least(nearest->length, COMPARED), theirs = least(whole_length, COMPARED);
    size_t distance = edit_distance(nearest->name, ours, candidate, theirs);
    if (!are_few_edits(distance, ours > theirs ? ours : theirs) &&
        !share_a_stem(nearest->name, candidate, least(ours, theirs)) &&
        !is_last_part(nearest->name, nearest->length, candidate, whole_length))
        return;
    /* Ties go bytewise, so that the answer does not depend on the order of declaration. */
    if (nearest->best &&
        (distance > nearest->distance || (distance == nearest->distance && strcmp(candidate, nearest->best) > 0)))
        return;
    nearest->best = candidate;
    nearest->distance = distance;
}

void sfi_nearest_offer_all(Nearest *nearest, const Names *names) {
    for (uint32_t i = 0; i < names->list.count; i++) sfi_nearest_offer(nearest, names->list.items[i]);
}

const char *sfsm_nearest(const char *name, const char *const *candidates) {
    Nearest nearest = {.name = name, .length = strlen(name)};
    for (; *candidates; candidates++) sfi_nearest_offer(&nearest, *candidates);
    return nearest.best;
}

sfsm_status sfi_unknown_name(sfsm_error *error, const char *what, const Nearest *nearest) {
    sfi_error(error, SFSM_INVALID, "no %s '%.*s'", what, (int)least(nearest->length, 200), nearest->name);
    if (nearest->best) sfi_error_append(error, " (did you mean '%s'?)", nearest->best);
    return SFSM_INVALID;
}

sfsm_id sfi_names_require(const Names *names, const char *what, const char *name, sfsm_error *error) {
    sfsm_id id = sfi_names_id(names, name);
    if (id || !error) return id;
    Nearest nearest = {.name = name, .length = strlen(name)};
    sfi_nearest_offer_all(&nearest, names);
    sfi_unknown_name(error, what, &nearest);
    return SFSM_NONE;
}
