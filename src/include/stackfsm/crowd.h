/* Crowds: many machines of one chart, updated together. Part of stackfsm.h. */
#ifndef STACKFSM_CROWD_H
#define STACKFSM_CROWD_H

#include "machine.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sfsm_crowd_desc {
    const char *kernel;       /* one that sfsm_kernel_name lists; default: the first */
    sfsm_allocator allocator; /* default: the chart's */
    bool keyed;    /* each member is spawned with a key of yours, and members are in order of key, not of spawning */
    uint64_t seed; /* mixed into each member's default seed, so that crowds of one chart roll different dice */
} sfsm_crowd_desc;

/* The instruction sets that this build and processor can use, fastest first, from 0; NULL past the last. */
SFSM_API const char *sfsm_kernel_name(size_t index);

SFSM_API sfsm_crowd *sfsm_crowd_new(sfsm_chart *chart, const sfsm_crowd_desc *desc, sfsm_error *error);
/* Frees the crowd and its members, and runs no callback. In a callback it waits until the call is over. */
SFSM_API void sfsm_crowd_free(sfsm_crowd *crowd);
SFSM_API const char *sfsm_crowd_message(const sfsm_crowd *crowd);
SFSM_API sfsm_chart *sfsm_crowd_chart(const sfsm_crowd *crowd);
/* The member whose callback is running, or NULL. */
SFSM_API sfsm_machine *sfsm_crowd_running(const sfsm_crowd *crowd);

/* A new member: a full machine, which sfsm_close removes and sfsm_free, or the crowd's end, frees. Spawned in a
 * callback of its crowd, it starts once that call's own work is done. */
SFSM_API sfsm_machine *sfsm_spawn(sfsm_crowd *crowd, const sfsm_machine_desc *desc, sfsm_error *error);
/* These run callbacks member by member, in order, and finish every member before they report the first failure. */
SFSM_API sfsm_status sfsm_crowd_update(sfsm_crowd *crowd, double dt);
/* Only the members of one tier. */
SFSM_API sfsm_status sfsm_crowd_update_tier(sfsm_crowd *crowd, unsigned tier, double dt);
SFSM_API sfsm_status sfsm_crowd_request(sfsm_crowd *crowd, const sfsm_request_desc *request);
SFSM_API sfsm_status sfsm_crowd_send(sfsm_crowd *crowd, sfsm_id event, const sfsm_field *fields);

#define SFSM_MAX_KEY (((uint64_t)1 << 53) - 1)
#define SFSM_NO_KEY UINT64_MAX
enum { SFSM_TIERS = 64 };
/* So many changes are kept for sfsm_crowd_changes, and so many more for each member. */
enum { SFSM_SPARE_CHANGES = 65536, SFSM_CHANGES_PER_MEMBER = 8 };

SFSM_API bool sfsm_crowd_is_keyed(const sfsm_crowd *crowd);
/* The member with this key, or NULL. In a crowd with no keys, a member's is its number in order of spawning, from 1. */
SFSM_API sfsm_machine *sfsm_crowd_find(sfsm_crowd *crowd, uint64_t key);
/* SFSM_NO_KEY for a lone machine or a closed one, whose tier is 0. */
SFSM_API uint64_t sfsm_key(const sfsm_machine *member);
SFSM_API unsigned sfsm_tier(const sfsm_machine *member);
/* It takes effect at once, even in a callback, but a frame that has begun is finished. */
SFSM_API sfsm_status sfsm_set_tier(sfsm_machine *member, unsigned tier);

/* A number that is stored as an integer is cut towards 0 and kept in range, and NaN becomes 0. A byte is unsigned. */
typedef enum sfsm_array_type { SFSM_DOUBLE, SFSM_FLOAT, SFSM_INT32, SFSM_BYTE } sfsm_array_type;

typedef struct sfsm_array {
    void *items;
    size_t count;
    size_t stride; /* bytes from one item to the next; default: the size of one */
    sfsm_array_type type;
} sfsm_array;

/* From now on a number or boolean variable of a keyed crowd lives in your array, at each member's key. Nothing is
 * copied in, and saves and snapshots leave it out. The array must last until the crowd is freed or this is called
 * again: with one that has moved, or with NULL, which copies the values back into the crowd. */
SFSM_API sfsm_status sfsm_crowd_bind(sfsm_crowd *crowd, sfsm_id var, const sfsm_array *array);

/* A member's first innermost state is no longer what it was. A spawn is from SFSM_NONE, and a close is to it. */
typedef struct sfsm_change {
    sfsm_machine *machine; /* one that has been freed since answers as closed, and still has its context */
    uint64_t key;
    sfsm_id from, to;
} sfsm_change;

/* The changes since the last such call, in order; the first call gives none, and starts keeping them. The list lasts
 * until the next. It is NULL only if some were lost, by waiting past the limit or for lack of memory: see
 * sfsm_crowd_message, and read the members' states afresh. */
SFSM_API const sfsm_change *sfsm_crowd_changes(sfsm_crowd *crowd, size_t *count);

SFSM_API sfsm_value sfsm_crowd_shared(const sfsm_crowd *crowd, sfsm_id var);
SFSM_API sfsm_status sfsm_crowd_set_shared(sfsm_crowd *crowd, sfsm_id var, sfsm_value value);

/* How many members are in the state; with SFSM_NONE, how many there are. */
SFSM_API size_t sfsm_crowd_count(const sfsm_crowd *crowd, sfsm_id state);
/* The member at this place in the order, from 0, or NULL. */
SFSM_API sfsm_machine *sfsm_crowd_at(sfsm_crowd *crowd, size_t index);

/* Start it zeroed. */
typedef struct sfsm_cursor {
    uint64_t next, last;
    uint32_t hint;
} sfsm_cursor;

/* The next member in order that is in the state (SFSM_NONE: any), or NULL. Members may be closed and freed along
 * the way; those spawned along the way are left out. */
SFSM_API sfsm_machine *sfsm_crowd_next(sfsm_crowd *crowd, sfsm_id state, sfsm_cursor *cursor);

/* Whole columns in order. `count` must be the number of members. Booleans are 0 and 1; for text, use sfsm_var. */
SFSM_API sfsm_status sfsm_crowd_get(sfsm_crowd *crowd, sfsm_id var, double *out, size_t count);
SFSM_API sfsm_status sfsm_crowd_set(sfsm_crowd *crowd, sfsm_id var, const double *values, size_t count);
/* sfsm_state of each member. */
SFSM_API sfsm_status sfsm_crowd_states(sfsm_crowd *crowd, sfsm_id *out, size_t count);

/* As sfsm_observe, for these notices only: FAILED of any member, and RESTORE, RELOAD and FREED of the whole crowd,
 * whose call has no machine. */
SFSM_API sfsm_status sfsm_crowd_observe(sfsm_crowd *crowd, sfsm_watcher observer, void *user, uint32_t types);

/* How the last frame was run. */
typedef struct sfsm_crowd_stats {
    const char *kernel;
    size_t by_column; /* members whose updates and conditions ran on vector instructions */
    size_t by_row;    /* members that ran the whole frame one by one */
} sfsm_crowd_stats;

SFSM_API sfsm_crowd_stats sfsm_crowd_last_frame(const sfsm_crowd *crowd);

#ifdef __cplusplus
}
#endif

#endif
