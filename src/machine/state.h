/* A machine's state: all that a save holds, and nothing else. Nothing here runs a callback. */
#ifndef SFSM_MACHINE_STATE_H
#define SFSM_MACHINE_STATE_H

#include "../plan/cache.h"
#include "observers.h"
#include "queue.h"

/* An entry of the stack that is not awake. It has been entered and is *covered*, or it has not and *waits*. */
typedef struct Entry {
    sfsm_id state; /* its top-level state */
    bool entered;
    sfsm_value value; /* of one that waits */
} Entry;

/* Covered entries are numbered from 0 at the bottom, and the awake one has the next number. */
typedef struct CoveredEntry {
    uint32_t index; /* on the stack */
    sfsm_id pushed_as;
    uint64_t covered_in;                /* a frame */
    const Configuration *configuration; /* the machine's until then, if that is in the cache; otherwise NULL */
} CoveredEntry;

typedef enum TaskStage {
    NO_TASK, /* the state has no routine, or it has ended */
    TASK_NEW,
    TASK_RUNNING,
    TASK_WAITING, /* until the time in the state's `wait_cell` */
    TASK_CALLING, /* its push is in the queue */
    TASK_CALLED   /* it goes on when its state resumes */
} TaskStage;

/* One run of a state's routine. */
typedef struct Task {
    TaskStage stage;
    uint64_t ran_in; /* the frame of its last stretch, in which no wait can end */
    /* What a C or Lua routine sees. For a string, `stage` is its place, and `handle` a list of its locals that are not
     * numbers, or nil. */
    sfsm_task shown;
} Task;

static inline bool sfi_is_due(const Task *task) { return task->stage == TASK_NEW || task->stage == TASK_CALLED; }

/* A routine's `call`, which takes the result of popping any entry whose index is from `first` up to `end`. */
typedef struct PendingCall {
    uint32_t task, first, end;
} PendingCall;

/* An event that `buffer` or `defer` keeps. */
typedef struct KeptEvent {
    Request event;       /* which it owns */
    double seconds_left; /* infinite if it is deferred */
    bool deferred;
    /* Of a deferred event: the state that keeps it, and the index of its entry plus 1. That is 0 once it has exited. */
    sfsm_id keeper;
    uint32_t entry;
} KeptEvent;

/* A frame that `act` has begun, and `poll` has yet to end. */
typedef struct HalfFrame {
    bool is_open, resumed;
    uint8_t stop;
    double dt;
} HalfFrame;

/* What a restore or a reload leaves as it is. */
typedef struct Lasting {
    Observers observers;
    sfsm_value reading; /* a story's backlog and read marks */
} Lasting;

/* The parts of a state that most machines do not use most of the time. */
typedef struct Extras {
    ARRAY(Entry) stack; /* every entry but an awake one, which is above these */
    sfsm_id pushed_as;  /* the state that the awake entry was pushed as, if a trigger listens for its pop */
    ARRAY(CoveredEntry) covered;
    ARRAY(uint32_t) covered_words; /* sfi_covered_word_count for each: its configuration, and its fresh slots */
    ARRAY(Cell) covered_cells;     /* sfi_entry_cell_count for each */
    /* `slot_count` for each covered entry and then for the awake one; or fewer, and the rest are nil or NO_TASK. */
    ARRAY(sfsm_value) data;
    ARRAY(Task) tasks;
    ARRAY(PendingCall) calls;
    Queue queue;
    ARRAY(KeptEvent) kept;
    uint64_t frame; /* frames are numbered only to tell this one from earlier ones */
    HalfFrame half;
    /* A restore runs no callback, so seconds that the save did not have are NaN until the next frame draws them. */
    bool has_undrawn_timers;
    bool remembers; /* `history` is not all zero */
    /* These three follow the struct, as one array of sfi_extras_word_count words. */
    uint32_t *history;    /* a State's `memory` is where the slots below it are copied as it exits */
    uint32_t *reached_at; /* by a trigger's `reached_latch`: the index of the lowest entry that keeps it set */
    uint32_t *half_fresh; /* a runner's `fresh`, while a half frame is open */
    Lasting lasting;
    struct Extras *next_spare;
} Extras;

/* What a state has until it needs extras of its own. It is empty, and its three arrays of words are NULL. */
extern const Extras sfi_no_extras;

typedef struct MachineState {
    const Configuration *configuration; /* one from the chart's cache, or `uncached` */
    Cell *cells;                        /* all `cell_count`, at the start of a block of sfi_state_size bytes */
    const Extras *extras;
    uint64_t generator;
    Configuration *uncached; /* in that block too */
} MachineState;

/* A state as it is stored, which for a member of a crowd is in columns. */
typedef struct View {
    const uint32_t *words;
    const Extras *extras;
    Cell *own_cells; /* from `first_own_cell` */
    size_t stride;
    uint64_t *generator;
} View;

static inline View sfi_state_view(const MachineState *state, const sfsm_chart *chart) {
    return (View){state->configuration->words, state->extras, state->cells + chart->first_own_cell, 1,
                  (uint64_t *)&state->generator};
}

static inline Cell *sfi_view_cell(View view, const sfsm_chart *chart, uint32_t cell) {
    return &view.own_cells[(cell - chart->first_own_cell) * view.stride];
}

static inline uint32_t sfi_fresh_word_count(const sfsm_chart *chart) { return (chart->slot_count + 31) / 32; }
static inline uint32_t sfi_entry_cell_count(const sfsm_chart *chart) {
    return chart->entry_cell_end - chart->first_own_cell;
}
static inline uint32_t sfi_covered_word_count(const sfsm_chart *chart) {
    return chart->config_words + sfi_fresh_word_count(chart);
}

/* The configuration and the cells of the covered entry with this number. */
static inline uint32_t *sfi_covered_words(const Extras *extras, const sfsm_chart *chart, uint32_t number) {
    return extras->covered_words.items + (size_t)number * sfi_covered_word_count(chart);
}
static inline Cell *sfi_covered_cells(const Extras *extras, const sfsm_chart *chart, uint32_t number) {
    return extras->covered_cells.items + (size_t)number * sfi_entry_cell_count(chart);
}

/* Where a slot of the entered entry with this number is in `data` and `tasks`. */
static inline size_t sfi_slot_index(const sfsm_chart *chart, uint32_t number, uint32_t slot) {
    return (size_t)number * chart->slot_count + slot;
}
static inline const sfsm_value *sfi_data_at(const Extras *extras, size_t index) {
    return index < extras->data.count ? &extras->data.items[index] : &sfi_nil;
}
/* NULL unless a routine has yet to end there. */
static inline Task *sfi_task_at(const Extras *extras, size_t index) {
    return index < extras->tasks.count && extras->tasks.items[index].stage ? &extras->tasks.items[index] : NULL;
}

/* Takes, or gives up, a reference to the text in a cell. */
static inline void sfi_keep_cell(Cell cell) {
    TextHeader *header = sfi_text_header(cell.text);
    if (header->references) header->references++;
}
static inline void sfi_release_cell(Cell cell) { sfsm_release(sfi_headed_text(cell.text)); }

/* ---- state.c ---- */

size_t sfi_state_size(const sfsm_chart *chart);
/* Makes, in that many bytes, the state of a machine that has not started, with every variable at its default. */
void sfi_state_init(MachineState *state, const sfsm_chart *chart, void *block);
/* Releases the texts in its cells, and frees its extras. The block is the caller's. */
void sfi_state_release(MachineState *state, const sfsm_chart *chart, const sfsm_allocator *allocator);

/* The only way to write a configuration, so that a machine is never left with the plans of another. */
static inline uint32_t *sfi_edit_words(MachineState *state, const sfsm_chart *chart) {
    uint32_t *words = (uint32_t *)state->uncached->words;
    if (state->configuration == state->uncached) return words;
    COPY_FEW(words, state->configuration->words, chart->config_words);
    state->configuration = state->uncached;
    return words;
}

/* ---- extras.c ---- */

uint32_t sfi_extras_word_count(const sfsm_chart *chart);
Extras *sfi_extras_new(const sfsm_chart *chart, const sfsm_allocator *allocator);
/* Releases all that they hold but what is lasting, and keeps the memory. */
void sfi_extras_clear(Extras *extras, const sfsm_chart *chart);
/* Likewise with what is lasting. */
void sfi_extras_close(Extras *extras, const sfsm_chart *chart);
/* Takes sfi_no_extras too. */
void sfi_extras_free(const Extras *ending, const sfsm_chart *chart, const sfsm_allocator *allocator);
void sfi_drop_kept_events(Extras *extras);
bool sfi_has_awake_data(const Extras *extras, const sfsm_chart *chart);
bool sfi_has_awake_task(const Extras *extras, const sfsm_chart *chart);
bool sfi_extras_are_used(const Extras *extras, const sfsm_chart *chart);
/* Whether a frame has more to do than its plan says, so that a crowd must run it on the machine from its start. */
bool sfi_needs_whole_frame(const Extras *extras, const uint32_t *words);

/* These lengthen `data` or `tasks` to take in the index, and give its place; NULL if memory ran out. */
sfsm_value *sfi_reserve_data(Extras *extras, const sfsm_allocator *allocator, size_t index);
Task *sfi_reserve_task(Extras *extras, const sfsm_allocator *allocator, size_t index);
void sfi_task_clear(Task *task);

/* Makes room to cover the awake entry, and to put `waiting` more entries above it. */
bool sfi_reserve_entries(Extras *extras, const sfsm_chart *chart, const sfsm_allocator *allocator, bool covers,
                         size_t waiting);
/* Puts the awake entry on the stack, for which there must be room. `fresh` is as in a runner. */
void sfi_cover_entry(MachineState *state, sfsm_chart *chart, const uint32_t *fresh);
/* Makes the covered entry on top the awake one. */
void sfi_uncover_entry(MachineState *state, const sfsm_chart *chart, uint32_t *fresh);
/* An entry's cells hold references to texts. These copy them to unused cells, move them over others, and copy them over
 * others. */
void sfi_clone_entry_cells(const sfsm_chart *chart, Cell *to, const Cell *from);
void sfi_move_entry_cells(const sfsm_chart *chart, Cell *to, const Cell *from);
void sfi_copy_entry_cells(const sfsm_chart *chart, Cell *to, const Cell *from);

#endif
