/* A snapshot: a machine or a crowd as it is in memory. A restore and a reload build one too, and then rewind to it. */
#ifndef SFSM_SAVE_SNAPSHOT_H
#define SFSM_SAVE_SNAPSHOT_H

#include "save.h"
#include "table_copies.h"

typedef enum SnapshotSort { EMPTY_SNAPSHOT, MACHINE_SNAPSHOT, CROWD_SNAPSHOT } SnapshotSort;

/* Tells one machine or crowd from all others, even from one that has its address later. */
typedef struct SnapshotSource {
    uint64_t owner, member;
} SnapshotSource;

struct sfsm_snapshot {
    sfsm_chart *chart;
    sfsm_allocator allocator;
    uint32_t references; /* a queued restore has one */
    SnapshotSort sort;
    MachineState state; /* in a block of its own, unless its cells are NULL */
    CrowdImage image;
    SnapshotSource source; /* all 0 unless it was taken of something */
    TableCopies tables;    /* likewise empty */
    sfsm_record *moves;    /* what the restore or reload that built it could not keep; may be NULL */
};

/* ---- snapshot.c ---- */

/* Makes `*snapshot`, which may be NULL, an empty one with room for a crowd or for a machine. False if memory ran out.
 */
bool sfi_renew_snapshot(sfsm_snapshot **snapshot, sfsm_chart *chart, const sfsm_allocator *allocator, bool for_crowd);
SnapshotSource sfi_machine_source(const sfsm_machine *machine);

static inline SnapshotSource sfi_crowd_source(const sfsm_crowd *crowd) { return (SnapshotSource){crowd->id, 0}; }

/* ---- rewind.c ---- */

/* Each puts all back or, if the walk stops, nothing. The snapshot is of the right chart and sort. */
void sfi_rewind_machine(Walk *walk, Runner *r, const sfsm_snapshot *snapshot);
void sfi_rewind_whole_crowd(Walk *walk, sfsm_crowd *crowd, const sfsm_snapshot *snapshot);
/* For a machine in a callback: queues the first of those. */
sfsm_status sfi_queue_rewind(sfsm_machine *machine, const sfsm_snapshot *snapshot);
/* Tells the observers of each member that has any, and then the crowd's. */
void sfi_tell_crowd(sfsm_crowd *crowd, sfsm_notice notice);

/* ---- restore.c ---- */

/* As sfsm_rewind, but it also takes a snapshot of another chart, whose states are then found as a save's are. */
sfsm_status sfi_rewind_across(sfsm_machine *machine, const sfsm_snapshot *snapshot);

#endif
