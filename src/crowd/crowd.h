/* A crowd: the owner of many machines of one chart. It knows no rule. It runs frame plans by column as far as they go,
 * and then gives a *turn* to each member that needs more, in order, by loading it into its runner. */
#ifndef SFSM_CROWD_CROWD_H
#define SFSM_CROWD_CROWD_H

#include "../base/copy.h"
#include "../machine/engine.h"
#include "bound.h"
#include "moves.h"

/* All of a crowd that is laid out for its chart, and that a reload replaces. */
typedef struct Layout {
    Storage storage;
    uint32_t first_own_cell; /* the chart's */
    Binding *bindings;       /* by variable id - 1; NULL until one is bound */
    uint64_t key_limit;      /* the count of the shortest bound array */
    bool calls_host;         /* the chart has a callback that is not a string, or a function */
    bool only_computes;      /* no member's frame can fail, run away or bear on another's, so their order is free */
    const Configuration *unstarted;
    /* Working memory for columns. */
    void *memory;
    Cell **apart; /* these two are as in Columns */
    Mask *branches;
    Cell *set_aside; /* as many columns as a block has; NULL until a plan needs them */
} Layout;

typedef struct ChangeList {
    bool are_kept, are_lost;
    ARRAY(sfsm_change) kept, shown; /* the second were last given to the host */
    /* Freed handles, which those may point at. The first `retired_before` are only in `shown`. */
    ARRAY(sfsm_machine *) retired;
    uint32_t retired_before, most_members;
} ChangeList;

/* What callbacks asked of members that were not loaded. */
typedef struct Deferred {
    Queue queue;
    ARRAY(sfsm_machine *) frees;
    bool is_being_served;
    AddressMap fuel_left; /* by receiver, meanwhile */
    uint32_t spawns_left;
} Deferred;

/* A save that the crowd has made or restored, with the roster's last serial at that time: see save/identity.c. */
typedef struct KnownSave {
    uint64_t id, last_serial;
} KnownSave;

enum { KNOWN_SAVES = 32 };

/* A position at which a crowd and an image differ: see rewind.c. */
typedef struct Difference {
    uint32_t position;
    uint32_t source; /* where the image's member is in the crowd, or NO_SOURCE */
} Difference;

/* How far a turn has got, while its member is still in its row: see unloaded_turns.h. */
typedef struct Unloaded {
    struct Stop *stop;
    const QuickItem *item; /* these two are a change's */
    double lateness;
} Unloaded;

/* What a member's turn in a frame starts from: see marked.c. */
typedef struct Turn {
    struct Stop *stop; /* NULL if it needs a full turn */
    sfsm_machine *member;
    const Cell *cells; /* of its row; only for fetching, since an earlier turn may move that */
    bool is_foreseen;  /* as its outcome says */
} Turn;

/* The members whose turns come next. Crowds may update each other many levels deep, so it is not on the C stack. */
typedef struct Batch {
    uint32_t positions[MOST_LISTED];
    Turn turns[MOST_LISTED];
    bool is_stale; /* a callback may have changed a member since those were found */
} Batch;

struct sfsm_crowd {
    Runner runner; /* first, so that an Env leads here */
    Owner owner;
    Runner second; /* for looking into one member from another's callback */
    Roster roster;
    Layout layout;
    Deferred deferred;
    ChangeList changes;
    ARRAY(Difference) differences; /* working memory for a rewind */

    uint32_t loaded_key, second_key; /* of the members in those runners, as indexes in bound arrays */
    bool rows_moved;                 /* during its turn, by a callback */
    sfsm_id loaded_innermost;        /* before its turn, while changes are kept */
    uint32_t budget;                 /* for each turn of this call */
    uint64_t wasted;                 /* by members that ran out of it */
    Unloaded unloaded;

    uint64_t id;            /* unlike any other crowd's in this process */
    bool has_had_observers; /* of its members */
    uint64_t seed;
    uint32_t turnover; /* of the last restore */
    const Kernel *kernel;
    sfsm_crowd_stats last_frame;
    uint64_t newcomers_after, newcomers_until; /* the serials that the last restore gave out */
    KnownSave known_saves[KNOWN_SAVES];
    Batch batch;
};

static inline BlockRow sfi_row_of(const sfsm_crowd *crowd, uint32_t position) {
    return sfi_row_at(&crowd->layout.storage, crowd->roster.lines[position].place);
}

/* The member at the position, as it is stored. It must not be loaded. The cells of bound variables mean nothing. */
static inline View sfi_stored_view(const sfsm_crowd *crowd, uint32_t position) {
    Line *line = &crowd->roster.lines[position];
    BlockRow row = sfi_row_of(crowd, position);
    return (View){row.block->group->kind.configuration->words, sfi_extras_of(&crowd->roster, line), sfi_row_cells(row),
                  BLOCK_ROWS, &line->generator};
}

/* Returns its handle. The waits for that and for its row then overlap. */
static inline sfsm_machine *sfi_fetch_member(const sfsm_crowd *crowd, uint32_t position) {
    BlockRow row = sfi_row_of(crowd, position);
    sfsm_machine *member = sfi_known_member(&crowd->roster, position);
    PREFETCH(member);
    sfi_fetch_row(&crowd->layout.storage, row.block, row.index);
    return member;
}

/* Of a variable's column, among a block's cells. */
static inline size_t sfi_column_offset(const Layout *layout, sfsm_id var) {
    return (size_t)(layout->storage.chart->variables.items[var - 1].cell - layout->first_own_cell) * BLOCK_ROWS;
}

static inline bool sfi_is_bound(const Layout *layout, sfsm_id var) {
    return layout->bindings && layout->bindings[var - 1].items;
}

static inline bool sfi_is_in_row(const Layout *layout, sfsm_id var) {
    return !sfi_is_bound(layout, var) && !layout->storage.chart->variables.items[var - 1].shared;
}

/* Only a callback or the list of changes could tell that changes are not made in order. */
static inline bool sfi_order_can_show(const sfsm_crowd *crowd) {
    return crowd->layout.calls_host || crowd->changes.are_kept;
}

/* Fetching ahead only costs time while the cells fit in a processor's second cache. */
static inline bool sfi_outgrows_cache(const sfsm_crowd *crowd) {
    enum { CACHED_BYTES = 768 << 10 };
    const Storage *storage = &crowd->layout.storage;
    size_t bound = storage->width - storage->used_count;
    return crowd->roster.members * (storage->most_used_count + bound) * sizeof(Cell) > CACHED_BYTES;
}

/* Makes sure that so many members can be stored, whatever group each ends in and whether or not it has extras. */
static inline bool sfi_reserve_stores(sfsm_crowd *crowd, uint32_t count) {
    return sfi_reserve_rows(&crowd->layout.storage, count) &&
           sfi_table_reserve(&crowd->roster.extras, &crowd->owner.allocator, count);
}

/* For whatever adds or moves a row, and may be called by a callback: there must be enough left for both runners. */
static inline bool sfi_prepare_to_move_rows(sfsm_crowd *crowd) {
    crowd->rows_moved = crowd->batch.is_stale = true;
    return sfi_reserve_stores(crowd, 3);
}

/* ---- crowd.c ---- */

/* False if memory ran out; it must be freed even so. */
bool sfi_layout_init(Layout *layout, sfsm_chart *chart, const sfsm_allocator *allocator, bool keyed);
void sfi_layout_free(Layout *layout);
/* Leaves a runner's cells with no references to the texts of the last member that was in it. */
void sfi_forget_cells(Runner *r, uint32_t first);
void sfi_drop_second_runner(sfsm_crowd *crowd);
/* Tells the member's observers that it is about to be freed. */
void sfi_tell_freed(sfsm_crowd *crowd, uint32_t position);
void sfi_destroy_crowd(sfsm_crowd *crowd);

/* ---- members.c ---- */

/* Takes out the holes and sorts in the latecomers, so that positions run from 0 to the number of members. */
void sfi_tidy_crowd(sfsm_crowd *crowd);
/* Closes a stored member's extras, if it has any. */
void sfi_drop_extras(sfsm_crowd *crowd, Line *line);
/* Takes a member out of the crowd, with no callback and no note of the change. */
void sfi_remove_member(sfsm_crowd *crowd, uint32_t position);
/* False, with a refusal, if there is no such tier. */
bool sfi_check_tier(Owner *owner, unsigned tier);
/* sfsm_free; and the rest of it, which comes between turns. */
sfsm_status sfi_ask_to_free(Owner *owner, sfsm_machine *member);
void sfi_free_member(sfsm_crowd *crowd, sfsm_machine *member);
/* Tells the attachment, and lets the handle be used again. */
void sfi_release_handle(sfsm_crowd *crowd, sfsm_machine *member);

/* ---- loading.c ---- */

extern const CrowdHooks sfi_crowd_hooks;
/* Puts a member in the crowd's runner, and begins its turn. If memory ran out, it records that and gives false. */
bool sfi_begin_member(sfsm_crowd *crowd, uint32_t position);
/* Ends the turn, and files the member in the group that it now belongs to. */
void sfi_end_member(sfsm_crowd *crowd);

/* ---- unloaded.c ---- */

/* A crowd's hook. */
void sfi_load_late(Owner *owner);
/* These go on from the call that has just returned, and end the turn. */
void sfi_finish_unloaded_change(sfsm_crowd *crowd, double dt);
void sfi_finish_unloaded_calls(sfsm_crowd *crowd, FramePosition from, double dt);

/* ---- turns.c ---- */

/* Makes the crowd busy, which it must not be. */
void sfi_begin_crowd_call(sfsm_crowd *crowd);
/* Gives the marked members their turns, in order, by handing a few at a time to a function that has this loop. */
typedef void (*Turns)(sfsm_crowd *crowd, const uint32_t *positions, uint32_t count, void *user);
void sfi_take_turns(sfsm_crowd *crowd, Turns turns, void *user);
#define FOR_EACH_TURN(index, position, crowd, positions, count)                                                        \
    for (uint32_t index = 0, tidyings_ = (crowd)->roster.tidyings, position;                                           \
         (index) < (count) && tidyings_ == (crowd)->roster.tidyings; (index)++)                                        \
        if ((position) = (positions)[index], sfi_unmark(&(crowd)->roster, position))

/* Whether those few are worth fetching ahead. */
static inline bool sfi_are_far_apart(const sfsm_crowd *crowd, const uint32_t *positions, uint32_t count) {
    return positions[count - 1] - positions[0] > 2 * count || sfi_outgrows_cache(crowd);
}

void sfi_mark_group(sfsm_crowd *crowd, const Group *group);

/* ---- requests.c ---- */

/* A crowd's hook. */
sfsm_status sfi_send_to_member(sfsm_crowd *crowd, sfsm_machine *handle, const Request *event);

/* ---- deferred.c ---- */

/* Ends a call on the crowd or a member: serves what waited, and gives `answer` unless a callback failed. The crowd
 * may be gone then. */
sfsm_status sfi_end_crowd_call(sfsm_crowd *crowd, sfsm_status answer);

/* ---- changes.c ---- */

/* The first innermost state of a member that is not loaded. */
sfsm_id sfi_stored_innermost(const sfsm_crowd *crowd, uint32_t position);
/* Only while changes are kept. These pass over one that changes nothing. */
void sfi_note_change(sfsm_crowd *crowd, uint32_t position, sfsm_id from, sfsm_id to);
void sfi_add_change(sfsm_crowd *crowd, sfsm_change change);
/* Whether a freed handle must wait, since the host may yet read it in a change. */
bool sfi_retire_handle(sfsm_crowd *crowd, sfsm_machine *member);

#endif
