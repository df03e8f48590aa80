/* Saves, snapshots and reloading. Part of stackfsm.h. */
#ifndef STACKFSM_SAVES_H
#define STACKFSM_SAVES_H

#include "crowd.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Turns held values that are not plain data (a game object that an event carried) into plain ones, and back. Each
 * function stores a kept value in `out`, or fills `error` and returns its status. */
typedef struct sfsm_codec {
    sfsm_status (*encode)(void *user, sfsm_value value, sfsm_value *out, sfsm_error *error);
    sfsm_status (*decode)(void *user, sfsm_value encoded, sfsm_value *out, sfsm_error *error);
    void *user;
} sfsm_codec;

/* Stores in `*save` a tree of records, which is yours to release: see docs/saves.md. It changes nothing, and works
 * between calls and inside a step. `codec` may be NULL. */
SFSM_API sfsm_status sfsm_save(sfsm_machine *machine, const sfsm_codec *codec, sfsm_value *save);
/* Rewinds the machine, and runs no callback. A save that does not fit is refused whole. The tree may be made of records
 * or of host values, and is not changed. To make a machine from a save, restore one that was made `unstarted`. */
SFSM_API sfsm_status sfsm_restore(sfsm_machine *machine, sfsm_value save, const sfsm_codec *codec);
/* A member keeps its pointer and context if it is sure to be the saved one: by its key, or because it has been in this
 * crowd ever since the crowd made or restored that save. The crowd's other members are closed with no callback, and the
 * save's are made with no context. */
SFSM_API sfsm_status sfsm_crowd_save(sfsm_crowd *crowd, const sfsm_codec *codec, sfsm_value *save);
SFSM_API sfsm_status sfsm_crowd_restore(sfsm_crowd *crowd, sfsm_value save, const sfsm_codec *codec);
/* How many members the crowd's last restore or rewind closed, made or brought back. */
SFSM_API size_t sfsm_crowd_turnover(const sfsm_crowd *crowd);
/* Gives each member that is closed and has yet to be freed, and then NULL. Start with `*cursor` at 0. */
SFSM_API sfsm_machine *sfsm_crowd_next_closed(sfsm_crowd *crowd, size_t *cursor);
/* Whether the crowd's last restore or rewind made this member anew, so that it needs a context. */
SFSM_API bool sfsm_is_newcomer(const sfsm_machine *member);
/* A number from 1 that no other member of its crowd has had or will have. A rewind that brings the member back gives it
 * the same one. It is 0 for a lone machine or a closed one. */
SFSM_API uint64_t sfsm_serial(const sfsm_machine *member);
/* What the last restore could not keep, listed as by sfsm_reload, or nil. It is borrowed until the next. */
SFSM_API sfsm_value sfsm_moves(const sfsm_machine *machine);
SFSM_API sfsm_value sfsm_crowd_moves(const sfsm_crowd *crowd);

typedef struct sfsm_buffer {
    void *bytes;
    size_t size;
    sfsm_allocator allocator; /* which they came from */
} sfsm_buffer;

/* The same saves as bytes, which are far smaller and quicker. Free the buffer when done; after a failure it is empty.
 * Bytes that have been cut short or altered are refused whole. */
SFSM_API sfsm_status sfsm_save_bytes(sfsm_machine *machine, const sfsm_codec *codec, sfsm_buffer *save);
SFSM_API sfsm_status sfsm_crowd_save_bytes(sfsm_crowd *crowd, const sfsm_codec *codec, sfsm_buffer *save);
SFSM_API sfsm_status sfsm_restore_bytes(sfsm_machine *machine, const void *bytes, size_t size, const sfsm_codec *codec);
SFSM_API sfsm_status sfsm_crowd_restore_bytes(sfsm_crowd *crowd, const void *bytes, size_t size,
                                              const sfsm_codec *codec);
SFSM_API void sfsm_buffer_free(sfsm_buffer *buffer);

/* A number below 2^53 that is equal for equal machines on every platform, for finding desyncs. It covers what a save
 * would hold, and works at the same moments, but needs no codec: all objects count as one. */
SFSM_API sfsm_status sfsm_checksum(sfsm_machine *machine, uint64_t *checksum);
SFSM_API sfsm_status sfsm_crowd_checksum(sfsm_crowd *crowd, uint64_t *checksum);

/* A cheap copy in memory, for rollback. It fits only the chart that it was taken with. */
typedef struct sfsm_snapshot sfsm_snapshot;

/* `*snapshot` is NULL, or an earlier snapshot whose memory is used again. */
SFSM_API sfsm_status sfsm_take_snapshot(sfsm_machine *machine, sfsm_snapshot **snapshot);
SFSM_API sfsm_status sfsm_crowd_take_snapshot(sfsm_crowd *crowd, sfsm_snapshot **snapshot);
/* As sfsm_restore and sfsm_crowd_restore. A snapshot may be used any number of times. What it was taken of has its
 * plain tables rolled back in place, and its closed members back with their contexts; anything else is given copies. */
SFSM_API sfsm_status sfsm_rewind(sfsm_machine *machine, const sfsm_snapshot *snapshot);
SFSM_API sfsm_status sfsm_crowd_rewind(sfsm_crowd *crowd, const sfsm_snapshot *snapshot);
/* Whether a crowd's snapshot has the member with this key and serial, whose context a rewind would give back. */
SFSM_API bool sfsm_snapshot_holds(const sfsm_snapshot *snapshot, uint64_t key, uint64_t serial);
SFSM_API void sfsm_snapshot_free(sfsm_snapshot *snapshot);

/* Moves a lone machine, or a whole crowd, to an edited chart; ids of the old chart then mean nothing. `moves` may be
 * NULL, or receives a list for you to release, of records with the fields `kind` ("state" for one that is gone,
 * "routine" for one whose code changed, "variable" for one whose type changed, "line" for a scenario's that is gone),
 * `from`, `to` and, in a crowd, `member` (its place, from 1). It is nil after any failure. */
SFSM_API sfsm_status sfsm_reload(sfsm_machine *machine, sfsm_chart *chart, sfsm_value *moves);
SFSM_API sfsm_status sfsm_crowd_reload(sfsm_crowd *crowd, sfsm_chart *chart, sfsm_value *moves);

#ifdef __cplusplus
}
#endif

#endif
