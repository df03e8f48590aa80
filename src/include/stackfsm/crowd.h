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
} sfsm_crowd_desc;

/* The instruction sets that this build and processor can use, fastest first, from 0; NULL past the last. */
SFSM_API const char *sfsm_kernel_name(size_t index);

SFSM_API sfsm_crowd *sfsm_crowd_new(sfsm_chart *chart, const sfsm_crowd_desc *desc, sfsm_error *error);
/* Frees the crowd and its members, and runs no callback. In a callback it waits until the call is over. */
SFSM_API void sfsm_crowd_free(sfsm_crowd *crowd);
SFSM_API const char *sfsm_crowd_message(const sfsm_crowd *crowd);
SFSM_API sfsm_chart *sfsm_crowd_chart(const sfsm_crowd *crowd);

/* A new member: a full machine, which sfsm_close removes and sfsm_free, or the crowd's end, frees. Spawned in a
 * callback of its crowd, it starts once that call's own work is done. */
SFSM_API sfsm_machine *sfsm_spawn(sfsm_crowd *crowd, const sfsm_machine_desc *desc, sfsm_error *error);
/* These finish every member before they report the first failure. */
SFSM_API sfsm_status sfsm_crowd_update(sfsm_crowd *crowd, double dt);
SFSM_API sfsm_status sfsm_crowd_request(sfsm_crowd *crowd, const sfsm_request_desc *request);
SFSM_API sfsm_status sfsm_crowd_send(sfsm_crowd *crowd, sfsm_id event, const sfsm_field *fields);

SFSM_API sfsm_value sfsm_crowd_shared(const sfsm_crowd *crowd, sfsm_id var);
SFSM_API sfsm_status sfsm_crowd_set_shared(sfsm_crowd *crowd, sfsm_id var, sfsm_value value);

/* How many members are in the state; with SFSM_NONE, how many there are. */
SFSM_API size_t sfsm_crowd_count(const sfsm_crowd *crowd, sfsm_id state);
/* The member at this place in spawn order, from 0, or NULL. */
SFSM_API sfsm_machine *sfsm_crowd_at(sfsm_crowd *crowd, size_t index);

/* Start it zeroed. */
typedef struct sfsm_cursor {
    uint32_t passed, last, hint;
} sfsm_cursor;

/* The next member in spawn order that is in the state (SFSM_NONE: any), or NULL. Members may be closed and freed along
 * the way; those spawned along the way are left out. */
SFSM_API sfsm_machine *sfsm_crowd_next(sfsm_crowd *crowd, sfsm_id state, sfsm_cursor *cursor);

/* Whole columns in spawn order. `count` must be the number of members. Booleans are 0 and 1; for text, use sfsm_var. */
SFSM_API sfsm_status sfsm_crowd_get(sfsm_crowd *crowd, sfsm_id var, double *out, size_t count);
SFSM_API sfsm_status sfsm_crowd_set(sfsm_crowd *crowd, sfsm_id var, const double *values, size_t count);
/* sfsm_state of each member. */
SFSM_API sfsm_status sfsm_crowd_states(sfsm_crowd *crowd, sfsm_id *out, size_t count);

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
