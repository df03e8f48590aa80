/* Tables that number names from 1, and the search for the name that a slip was meant to be. */
#ifndef SFSM_BASE_NAMES_H
#define SFSM_BASE_NAMES_H

#include "message.h"

typedef struct Names {
    ARRAY(const char *) list; /* the name with id n is at n - 1 */
    uint32_t *buckets;        /* a hash table of ids, at most half full; 0 is an empty bucket */
    uint32_t bucket_count;
} Names;

uint32_t sfi_hash(const void *bytes, size_t size);

/* SFSM_NONE if there is no such name. The text need not end in a NUL. */
sfsm_id sfi_names_find(const Names *names, const char *name, size_t length);
/* The name's id, new or old; SFSM_NONE if memory ran out. The text is copied into the arena. */
sfsm_id sfi_names_add(Names *names, Arena *arena, const char *name);
void sfi_names_free(Names *names, const sfsm_allocator *allocator);

static inline sfsm_id sfi_names_id(const Names *names, const char *name) {
    return sfi_names_find(names, name, strlen(name));
}

static inline const char *sfi_names_at(const Names *names, sfsm_id id) {
    return id >= 1 && id <= names->list.count ? names->list.items[id - 1] : NULL;
}

/* Start with only the name set, offer candidates, then read `best`, which stays NULL unless one was a near miss. */
typedef struct Nearest {
    const char *name;
    size_t length;
    const char *best;
    size_t distance;
} Nearest;

void sfi_nearest_offer(Nearest *nearest, const char *candidate);
void sfi_nearest_offer_all(Nearest *nearest, const Names *names);
/* Writes "no WHAT 'name' (did you mean 'best'?)". */
sfsm_status sfi_unknown_name(sfsm_error *error, const char *what, const Nearest *nearest);
/* Finds a name, or writes that error. */
sfsm_id sfi_names_require(const Names *names, const char *what, const char *name, sfsm_error *error);

#endif
