/* Walking a save's tree: where the walk is, what it has met, and why it stopped. docs/saves.md gives the format. */
#ifndef SFSM_SAVE_TREE_H
#define SFSM_SAVE_TREE_H

#include "../base/copy.h"
#include "../base/message.h"
#include "../base/record.h"

enum { SAVE_FORMAT = 1 };

/* Held data starts at most this far down in a save. */
enum { SAVE_LEVELS = 8 };

/* What JSON would not bring back as it was becomes a table with one of these keys. */
#define NUMBER_MARK "$number"
#define BYTES_MARK "$bytes"
#define PAIRS_MARK "$pairs"
#define TABLE_MARK "$table"
#define OBJECT_MARK "$object"
/* A key that means nothing, and keeps its table from being taken for a list. */
#define FILLER_KEY "$"

/* A borrowed value with the way to it, for messages. */
typedef struct Place {
    const struct Place *up;
    sfsm_value key, value;
} Place;

static inline Place sfi_field(const Place *at, const char *name) {
    return (Place){at, sfsm_text(name), at->value.type == SFSM_RECORD ? sfsm_get(at->value, name) : sfi_nil};
}

/* `at` is a list, and `index` counts from 0. */
static inline Place sfi_item(const Place *at, uint32_t index) {
    return (Place){at, sfsm_number(index + 1.0), at->value.as.record->list.items[index]};
}

/* It keeps its first failure, and what fails after that does no harm, so it needs few checks. */
typedef struct Walk {
    const sfsm_allocator *allocator;
    const sfsm_codec *codec; /* may be NULL */
    size_t size;             /* values so far */
    AddressMap seen, keys;
    ARRAY(sfsm_value) pinned; /* whatever the maps name stays alive, so that no address is used twice */
    sfsm_error error;
} Walk;

static inline bool sfi_walking(const Walk *walk) { return walk->error.status == SFSM_OK; }

/* These return whether the walk goes on. A message starts with the way to `at`, which may be NULL. */
bool sfi_stop(Walk *walk, sfsm_status status, const Place *at, const char *format, ...) PRINTF_LIKE(4);
/* Takes the status of keeping or storing a value. */
bool sfi_step(Walk *walk, sfsm_status status);
bool sfi_count_value(Walk *walk);
bool sfi_pin(Walk *walk, sfsm_value value);
/* Notes in `seen` that the walk is inside this table, by a nil. */
bool sfi_begin_table(Walk *walk, const void *identity, sfsm_value table);
bool sfi_check_depth(Walk *walk, const Place *at, int depth, int limit);
/* `type` is SFSM_RECORD for any table. */
bool sfi_expect_type(Walk *walk, const Place *at, int type);
/* A list's length; 0 if the walk stops. */
uint32_t sfi_expect_list(Walk *walk, const Place *at, uint32_t limit);
/* A whole number from 1 to `limit`; 0 if the walk stops. */
uint32_t sfi_expect_count(Walk *walk, const Place *at, uint32_t limit);

/* A new record for the caller to release, or NULL. */
sfsm_record *sfi_new_record(Walk *walk);
/* Likewise with a table's own items; NULL, and the walk goes on, if it is not plain data. */
sfsm_record *sfi_open_table(Walk *walk, sfsm_value table);
/* Sets a key, and releases the value. */
bool sfi_give(Walk *walk, sfsm_record *to, sfsm_value key, sfsm_value value);
void sfi_end_walk(Walk *walk);

static inline void sfi_drop(sfsm_record *record) { sfsm_release(sfsm_record_value(record)); }

/* ---- pack.c ---- */

typedef struct Packer {
    Walk walk;
    bool as_they_are;    /* for a reload: no value is packed or copied */
    Copier *copier;      /* but for this, which may be NULL */
    sfsm_record *tables; /* those that are held more than once; may be NULL */
} Packer;

/* Stores the value in a form that JSON keeps. A key is a literal, and with none these append; nil is left out. */
void sfi_put(Packer *packer, sfsm_record *to, const char *key, sfsm_value value);
/* A new record inside `to`, which owns it; or, with no `to`, one that the caller owns. */
sfsm_record *sfi_put_record(Packer *packer, sfsm_record *to, const char *key);

static inline void sfi_put_flag(Packer *packer, sfsm_record *to, const char *key, bool set) {
    if (set) sfi_put(packer, to, key, sfsm_boolean(true));
}

/* ---- unpack.c ---- */

/* A copy of the save, for the caller to release, with every value as it was before it was packed. Nil on failure. */
sfsm_value sfi_unpack(Walk *walk, sfsm_value save);

#endif
