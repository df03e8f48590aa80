/* The side record: all of a machine but its cells and the awake entry's configuration. Most members of a crowd have
 * nothing to put in one, and go without. */
#ifndef SFSM_MACHINE_SIDE_H
#define SFSM_MACHINE_SIDE_H

#include "queue.h"

typedef enum TaskStage { NO_TASK, TASK_NEW, TASK_RUNNING, TASK_WAITING, TASK_CALLING, TASK_CALLED } TaskStage;

typedef struct Task {
    TaskStage stage;
    double until;       /* its state's time at which a wait is over */
    uint64_t waited_in; /* the frame in which that began */
    sfsm_task shown;
} Task;

static inline bool sfi_is_due(const Task *task) { return task->stage == TASK_NEW || task->stage == TASK_CALLED; }

/* What goes with one slot of an entered entry. */
typedef struct Holding {
    sfsm_value data;
    uint64_t entered_in; /* a frame */
    /* These two are filled only while the entry is covered. Slot 0, having no state, keeps the entry's index there. */
    sfsm_id state;
    double time;
    Task task;
} Holding;

typedef struct Entry {
    sfsm_id state;
    bool entered;
    sfsm_value value; /* of one that waits */
} Entry;

/* A routine's `call`, which takes the result of popping any entry from `first` up to `end`. */
typedef struct Errand {
    uint32_t holding, first, end;
} Errand;

typedef struct Side {
    /* Every entry but an awake one, which is above these. There is always room to add that one. */
    ARRAY(Entry) stack;
    Queue queue;
    ARRAY(Errand) errands;
    /* `slot_count` of them for each covered entry, bottom first, and then for the awake one. */
    ARRAY(Holding) holdings;
    ARRAY(uint32_t) covered_latches;
    uint32_t covered_count;
    uint32_t resumes;           /* goes up whenever an entry resumes */
    uint64_t frame, resumed_in; /* frames are numbered only to tell this one from earlier ones */
    sfsm_watcher watcher;
    void *watcher_user;
    sfsm_value reading; /* the novel's backlog and read marks; like the watcher, it outlives restores and reloads */
    /* Between `act` and `poll`. */
    bool half_done;
    uint8_t half_stop;
    double half_dt;
    bool remembers;    /* `history` is not all zero */
    uint32_t *history; /* a State's `memory` is where the slots below it are copied as it exits */
    uint32_t *held_at; /* by held latch: the index of the lowest entry that keeps it set */
    void *context;
    struct Side *next_spare;
} Side;

Side *sfi_side_new(const sfsm_chart *chart, const sfsm_allocator *allocator);
/* Releases all that it holds but the watcher and the reading, and runs no callback. */
void sfi_side_clear(Side *side, const sfsm_chart *chart);
/* Likewise with those two, for a machine that is ending. */
void sfi_side_close(Side *side, const sfsm_chart *chart);
void sfi_side_free(Side *side, const sfsm_chart *chart, const sfsm_allocator *allocator);
/* Makes room to cover one more entry. */
bool sfi_side_reserve_cover(Side *side, const sfsm_chart *chart, const sfsm_allocator *allocator);
/* Copies `history` and `held_at`. */
void sfi_side_copy_memory(Side *to, const Side *from, const sfsm_chart *chart);
bool sfi_side_is_used(const Side *side, const sfsm_chart *chart);
void sfi_task_clear(Task *task);

/* The holdings of the covered entry `number`, from 0 at the bottom; with `covered_count`, of the awake one. */
static inline Holding *sfi_holdings(const Side *side, const sfsm_chart *chart, uint32_t number) {
    return side->holdings.items + (size_t)number * chart->slot_count;
}

#endif
