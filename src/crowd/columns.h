/* The part of a frame that runs by column: a group's clocks, and its updates and checks as far as they are strings over
 * numbers. A row *stops* where something has to happen that columns cannot do, and goes on in its member's turn. */
#ifndef SFSM_CROWD_COLUMNS_H
#define SFSM_CROWD_COLUMNS_H

#include "crowd.h"

/* A member's outcome is the index of its stop, with flags; or WHOLE_FRAME. */
enum {
    STOP_BITS = 12,
    MOST_STOPS = 1 << STOP_BITS,
    OUTCOME_BLOCKED = MOST_STOPS,      /* as in a FramePosition */
    OUTCOME_FORESEEN = 2 * MOST_STOPS, /* no foreseen check will hold: see unloaded_plan.c */
    WHOLE_FRAME = 0xFFFF - OUTCOME_FORESEEN
};

/* An update or a condition that can run while its member stays in its row. A list ends with one that is neither. */
typedef struct UnloadedCall {
    Call call;                           /* its `fn` is an update's */
    bool (*test)(const sfsm_call *call); /* a condition's */
    uint32_t index;                      /* among the frame's updates or checks */
} UnloadedCall;

/* How a member goes on from a stop, unless its extras are in the way. A change is *quick* if the poll has nothing left
 * after it, and its plan has quick items. */
typedef enum StopKind {
    STOP_GENERAL,
    STOP_TEST,      /* before a condition that suits sfi_test_check */
    STOP_UNDECIDED, /* it may be quick, which is found out when a row first stops there */
    STOP_QUICK,
    STOP_NUMERIC, /* quick, and its calls are strings over numbers */
    STOP_NO_CALLS /* quick, with no calls and no seconds to work out, so it needs no runner */
} StopKind;

/* It has copies of all that a quick change needs, so that a turn has few pointers to follow. */
typedef struct Stop {
    uint8_t kind;
    bool has_rival_timers;  /* a later timer may have come due before its own */
    bool has_moving_timer;  /* in which case `due` means nothing */
    bool stays_in_row;      /* its `calls` or `items` have needed nothing of a member so far */
    bool needs_no_stack;    /* its change is quick only for a machine that has none */
    uint32_t time_cell;     /* its timer's, and the time there at which that is due; */
    double due;             /* or, with no timer, any cell of a row and infinity */
    const QuickItem *items; /* of a quick change */
    Group *from, *to;
    const UnloadedCall *calls; /* the rest of the frame, if nothing that is foreseen holds; or NULL */
    const FramePlan *frame;
    const Check *check;
    FramePosition position;
} Stop;

/* Some of an array. */
typedef struct Span {
    uint32_t first, end;
} Span;

/* With neither of its first two, it stands for the settling after an update, and stops the rows that need that. */
typedef struct ColumnUpdate {
    const Program *program; /* NULL for a routine, */
    const State *waiting;   /* which stops the rows whose wait is over */
    uint32_t stop;
    Span scattered; /* of the plan's bindings */
} ColumnUpdate;

/* A clock is compared with the earliest of its fixed timers as it is advanced. */
typedef struct ColumnClock {
    size_t offset; /* of its column among a block's cells */
    double limit;
    Mask reached; /* in the block that is running */
} ColumnClock;

typedef struct ColumnCheck {
    const ColumnClock *clock; /* of a fixed timer. These four may be NULL */
    const Program *seconds;
    const Instruction *is_due; /* for a timer that the clock's limit does not settle */
    const Program *when;
    bool starts_state, blockable;
    uint8_t verdicts[2];
    uint16_t stops[2];
} ColumnCheck;

/* Where the rows of one block have stopped. */
typedef struct Stopped {
    uint32_t row_count;           /* that ran; others may have joined the block since */
    Mask rows, blocked, eventful; /* the last two are set only if the plan can block, and foresees */
    Mask bits[STOP_BITS];         /* of the indexes of their stops */
} Stopped;

/* Its arrays follow it in one block. */
typedef struct ColumnPlan {
    ColumnClock *clocks;
    ColumnCheck *checks;
    Stop *stops;
    const FramePlan *frame;
    uint32_t clock_count, update_count, check_count, stop_count;
    uint32_t gathered_count; /* of the bindings */
    uint8_t stop_bits;       /* enough to number the stops */
    bool stops_all;          /* the rows that get through the checks stop at the last stop */
    bool can_block, foresees;
    ColumnUpdate *updates;
    /* See sfi_list_always_conditions. If there are any, the first stop is before the clocks. */
    const Program **always;
    uint32_t always_count, foreseen_count;
    const Program **foreseen;         /* conditions; the clocks' limits stand for the timers that are foreseen */
    const Binding **bindings;         /* those that it reads or writes, and then those that each update writes */
    uint32_t *fetched, fetched_count; /* the first few columns that it uses */
    size_t size, own_frame_size;      /* the second is 0 if the frame plan is the cache's */

    /* In a frame whose changes are made at once. */
    Block *first_block; /* which ran first */
    Stopped *stopped;   /* in the block that ran last */
} ColumnPlan;

enum { MOST_FETCHED = 16 };

/* Whether its `not_before` says all of its timer. */
static inline bool sfi_has_fixed_timer(const Check *check) { return check->time_cell != DT_CELL; }

/* Makes the clock of a cell tell when it has reached this time. Checks come by state, as clocks do, so the search goes
 * on from the last one's `index`. */
static inline ColumnClock *sfi_limit_clock(ColumnPlan *plan, uint32_t *index, uint32_t cell, double time) {
    while (plan->frame->clocks[*index].cell != cell) ++*index;
    ColumnClock *clock = &plan->clocks[*index];
    if (time < clock->limit) clock->limit = time;
    return clock;
}

static inline void sfi_mark_stop(Roster *roster, uint32_t position, uint32_t outcome) {
    sfi_mark(roster, position);
    roster->outcomes[position] = (uint16_t)outcome;
}

static inline void sfi_mark_block(Roster *roster, const Block *block, uint32_t rows, uint32_t outcome) {
    for (uint32_t row = 0; row < rows; row++) sfi_mark_stop(roster, block->positions[row], outcome);
}

/* ---- column_plan.c ---- */

ColumnPlan *sfi_make_column_plan(sfsm_crowd *crowd, Group *group);

/* NULL if memory ran out. */
static inline ColumnPlan *sfi_column_plan(sfsm_crowd *crowd, Group *group) {
    return LIKELY(group->plan) ? group->plan : sfi_make_column_plan(crowd, group);
}

void sfi_drop_column_plans(Storage *storage);

/* ---- unloaded_plan.c ---- */

/* Whether a string needs its member loaded before it runs. It may be NULL, for a function. */
bool sfi_needs_row(const Layout *layout, const Program *program);
/* For a plan whose stops are complete. `next` has room for each update and check, and one more. */
void sfi_plan_unloaded_calls(const Layout *layout, ColumnPlan *plan, UnloadedCall *next);

/* ---- columns.c ---- */

/* Runs the frame of a tier, or with SFSM_TIERS of all, and marks the members that need a turn. */
void sfi_run_columns(sfsm_crowd *crowd, unsigned tier, double dt);

/* ---- pass.c ---- */

/* Runs statements for every row, outside a frame. They must not use `active`. */
void sfi_run_on_block(sfsm_crowd *crowd, const Program *program, Block *block);

/* ---- marked.c ---- */

/* The Turns that give marked members the rest of their frame. */
void sfi_finish_members(sfsm_crowd *crowd, const uint32_t *positions, uint32_t count, void *dt_at);

/* ---- stops.c ---- */

/* Finds the kind of a stop that is undecided, which it stays if memory is short just now. */
void sfi_decide_stop(sfsm_crowd *crowd, Stop *stop);
/* These deal with the rows of a block that have stopped. The first marks their members. The second makes the changes
 * that only compute at once, and marks the rest. */
void sfi_mark_stopped(sfsm_crowd *crowd, ColumnPlan *plan, Block *block, const Stopped *stopped);
void sfi_fetch_stopped(const sfsm_crowd *crowd, Block *block, const Stopped *stopped); /* ahead of the second */
void sfi_change_stopped(sfsm_crowd *crowd, ColumnPlan *plan, Block *block, const Stopped *stopped, double dt);

/* ---- whole_groups.c ---- */

/* False if the members need turns instead. Otherwise the group's blocks are added to the list of `movers`, which
 * keeps them out of their next group until that has had the event too. */
bool sfi_send_to_group(sfsm_crowd *crowd, Group *group, const Request *event, Block **movers);
void sfi_settle_movers(sfsm_crowd *crowd, Block *movers);

#endif
