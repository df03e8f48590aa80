/* Records: the core's own list and map. */
#ifndef SFSM_BASE_RECORD_H
#define SFSM_BASE_RECORD_H

#include "memory.h"

typedef struct Pair {
    sfsm_value key, value;
} Pair;

struct sfsm_record {
    sfsm_allocator allocator;
    size_t references;
    ARRAY(sfsm_value) list; /* the keys 1 to count */
    ARRAY(Pair) pairs;      /* all others */
    uint32_t *buckets;      /* an index of the pairs, once there are many */
    uint32_t bucket_count;
    sfsm_value twin;
    sfsm_record *next_dead;
};

/* Whether a walk over values could come to this table twice. */
static inline bool sfi_may_recur(sfsm_value table) {
    return table.type == SFSM_HOST || (table.type == SFSM_RECORD && table.as.record->references > 1);
}

sfsm_value sfi_record_get(const sfsm_record *record, sfsm_value key);
/* Exchanges what two records hold. Their holders stay as they are. */
void sfi_record_swap(sfsm_record *a, sfsm_record *b);
void sfi_record_release(sfsm_record *record);

/* Builds a tree of records. After a failure further calls do nothing, so it needs one check, at the end. */
typedef struct Writer {
    const sfsm_allocator *allocator;
    sfsm_status status;
} Writer;

/* The key is a string literal, which outlasts any record and so is not copied. That holds for every sfi_write_ function
 * but the next. With no key, it appends. */
void sfi_write(Writer *writer, sfsm_record *to, const char *key, sfsm_value value);
/* For a key that is not a literal. */
void sfi_write_named(Writer *writer, sfsm_record *to, const char *name, sfsm_value value);
/* As sfi_write, for a value that is a string literal too, or NULL for none. */
void sfi_write_literal(Writer *writer, sfsm_record *to, const char *key, const char *literal);
/* As sfi_write, for a new record, which `to` owns; or, with no `to`, one that the caller owns. */
sfsm_record *sfi_write_record(Writer *writer, sfsm_record *to, const char *key);

#endif
