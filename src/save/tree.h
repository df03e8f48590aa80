/* Going through a tree of values, such as a save or the data in one: where we are, what we have met, and why we
 * stopped.
 */
#ifndef SFSM_SAVE_TREE_H
#define SFSM_SAVE_TREE_H

#include "../base/copy.h"
#include "../base/message.h"
#include "../base/record.h"

enum { TABLE_FORMAT = 1, BYTES_FORMAT = 2 };

/* A state's data starts at most this many tables down in a save. */
enum { SAVE_LEVELS = 8 };

/* A borrowed value with the keys that lead to it, for messages. */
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

/* A placeholder stands in a tree for a value that is kept elsewhere, and has that value's index: see shape.h. */
extern sfsm_host sfi_placeholder_host;

static inline sfsm_value sfi_placeholder(uint32_t index) {
    return (sfsm_value){.type = SFSM_HOST, .length = index, .as.host = &sfi_placeholder_host};
}

static inline bool sfi_is_placeholder(sfsm_value value) {
    return value.type == SFSM_HOST && value.as.host == &sfi_placeholder_host;
}

/* One save, restore or reload. It keeps its first failure, and work after that does no harm, so it needs few checks. */
typedef struct Walk {
    const sfsm_allocator *allocator;
    const sfsm_codec *codec;  /* may be NULL */
    size_t size;              /* values counted so far */
    AddressMap seen;          /* by table: what was made of it */
    ARRAY(sfsm_value) pinned; /* whatever `seen` names stays alive, so that no address is used twice */
    sfsm_error error;
} Walk;

/* It leaves the message alone, since clearing that would be most of the cost of a small snapshot. */
static inline void sfi_begin_walk(Walk *walk, const sfsm_allocator *allocator, const sfsm_codec *codec) {
    memset(walk, 0, offsetof(Walk, error));
    walk->allocator = allocator;
    walk->codec = codec;
    sfi_no_error(&walk->error);
}

static inline bool sfi_walking(const Walk *walk) { return walk->error.status == SFSM_OK; }

/* These return whether the walk goes on. A message starts with the keys that lead to `at`, which may be NULL. */
bool sfi_stop(Walk *walk, sfsm_status status, const Place *at, const char *format, ...) PRINTF_LIKE(4);
/* Takes the status of keeping or storing a value. */
bool sfi_step(Walk *walk, sfsm_status status);
/* Counts one value against SFSM_MAX_SAVE. */
bool sfi_count_value(Walk *walk);
bool sfi_pin(Walk *walk, sfsm_value value);
bool sfi_check_depth(Walk *walk, const Place *at, int depth, int limit);
/* `type` is SFSM_RECORD for any table. */
bool sfi_expect_type(Walk *walk, const Place *at, int type);

/* Takes whether an allocation worked. */
static inline bool sfi_need(Walk *walk, bool allocated) {
    return allocated ? sfi_walking(walk) : (sfi_step(walk, SFSM_NO_MEMORY), false);
}

/* A list's length; 0 if the walk stops. */
uint32_t sfi_expect_list(Walk *walk, const Place *at, uint32_t limit);
/* A whole number from `least` to `most`; 0 if the walk stops. */
uint64_t sfi_expect_whole(Walk *walk, const Place *at, uint64_t least, uint64_t most);
/* The index of the text among the names, which is never that of an empty one; 0 if the walk stops. */
size_t sfi_expect_choice(Walk *walk, const Place *at, const char *const *names, size_t count);
/* An optional boolean field. */
bool sfi_expect_flag(Walk *walk, const Place *at, const char *name);

/* Returns what was made of the table if it has been met before. Otherwise it returns NULL, and unless the walk has
 * stopped, because the table is too deep or is inside itself, sfi_leave_table must be given `*identity`. That is NULL
 * for a table that has only one holder. */
sfsm_value *sfi_enter_table(Walk *walk, const Place *at, int depth, int limit, const void **identity);
/* `made` is not kept, and is not nil. */
void sfi_leave_table(Walk *walk, const void *identity, sfsm_value made);
/* Forgets the tables that have been met. */
void sfi_end_walk(Walk *walk);

/* A new record for the caller to release, or NULL. */
sfsm_record *sfi_new_record(Walk *walk);
/* Likewise with a table's own items; NULL, and the walk goes on, if it is not plain data. */
sfsm_record *sfi_open_table(Walk *walk, sfsm_value table);
/* Sets a key, and releases the value. */
bool sfi_give(Walk *walk, sfsm_record *to, sfsm_value key, sfsm_value value);
/* Sets a field, or with no name appends. Nil is left out. */
void sfi_put(Walk *walk, sfsm_record *to, const char *name, sfsm_value value);
/* Puts a new record in `to`, which owns it. */
sfsm_record *sfi_put_record(Walk *walk, sfsm_record *to, const char *name);

static inline void sfi_drop(sfsm_record *record) { sfsm_release(sfsm_record_value(record)); }

/* The host's codec. Both return a kept value, and the second releases the one that it is given. */
sfsm_value sfi_call_encode(Walk *walk, const Place *object);
sfsm_value sfi_call_decode(Walk *walk, const Place *at, sfsm_value encoded);

#endif
