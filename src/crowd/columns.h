/* The part of a frame that runs by column: a group's clocks, and its updates and checks as far as they are strings over
 * numbers. A row *stops* where something has to happen that columns cannot do, and goes on in its member's turn. */
#ifndef SFSM_CROWD_COLUMNS_H
#define SFSM_CROWD_COLUMNS_H

#include "crowd.h"

/* A member's outcome is the index of its stop, with OUTCOME_BLOCKED as in a FramePosition; or WHOLE_FRAME. */
enum { STOP_BITS = 12, MOST_STOPS = 1 << STOP_BITS, OUTCOME_BLOCKED = MOST_STOPS, WHOLE_FRAME = 0xFFFF };

/* How a member with no extras goes on from a stop. A change is *quick* if the poll has nothing left after it, and its
 * plan has quick items. */
typedef enum StopKind {
    STOP_GENERAL,
    STOP_TEST,      /* before a condition that suits sfi_test_check */
    STOP_UNDECIDED, /* it may be quick, which is found out when a row first stops there */
    STOP_QUICK,
    STOP_NUMERIC, /* quick, and its calls are strings over numbers */
    STOP_PLAIN    /* quick, with no calls and no seconds to work out, so it needs no runner */
} StopKind;

typedef struct Stop {
    FramePosition position;
    StopKind kind;
    bool has_rival_timers; /* a later timer may have come due before its own */
    const Check *check;
    const ChangePlan *change;
    Group *to;
} Stop;

/* Some of an array. */
typedef struct Span {
    uint32_t first, end;
} Span;

typedef struct ColumnUpdate {
    const Program *program; /* NULL for a routine, */
    const State *waiting;   /* which stops the rows whose wait is over */
    uint32_t stop;
    Span scattered; /* of the plan's bindings */
} ColumnUpdate;

typedef struct ColumnCheck {
    const Program *seconds, *is_due, *when; /* each may be NULL */
    bool starts_state, blockable;
    bool stops_when_due; /* columns cannot finish it, so `stops[true]` is before the check */
    uint8_t verdicts[2];
    uint32_t stops[2];
} ColumnCheck;

/* Where the rows of one block have stopped. */
typedef struct Stopped {
    uint32_t row_count; /* that ran; others may have joined the block since */
    Mask rows, blocked;
    Mask bits[STOP_BITS]; /* of the indexes of their stops */
} Stopped;

typedef struct ColumnPlan {
    const FramePlan *frame;
    ARRAY(ColumnUpdate) updates;
    ARRAY(ColumnCheck) checks;
    ARRAY(Stop) stops;
    uint32_t stop_bits; /* enough to number them */
    bool stops_all;     /* the rows that get through those stop at the last stop */
    bool can_block;
    ARRAY(const Binding *) bindings; /* those that it reads or writes, and then those that each update writes */
    uint32_t gathered_count;
    ARRAY(uint32_t) columns; /* the first few that it uses, to be fetched ahead */
    size_t size;             /* with a frame plan of its own, which follows */

    /* In a frame. */
    Block *first_block; /* which ran first */
    Group *next_group;  /* that has more to do after its first block */
    Stopped stopped;    /* in the block that ran last */
} ColumnPlan;

enum { MOST_FETCHED = 16 };

static inline void sfi_mark_block(Roster *roster, const Block *block, uint32_t rows, uint16_t outcome) {
    for (const uint32_t *position = block->positions, *end = position + rows; position < end; position++) {
        sfi_mark(roster, *position);
        roster->outcomes[*position] = outcome;
    }
}

/* ---- column_plan.c ---- */

ColumnPlan *sfi_make_column_plan(sfsm_crowd *crowd, Group *group);

/* NULL if memory ran out. */
static inline ColumnPlan *sfi_column_plan(sfsm_crowd *crowd, Group *group) {
    return LIKELY(group->plan) ? group->plan : sfi_make_column_plan(crowd, group);
}

void sfi_drop_column_plans(Storage *storage);

/* ---- columns.c ---- */

/* Runs the frame of a tier, or with SFSM_TIERS of all, and marks the members that need a turn. */
void sfi_run_columns(sfsm_crowd *crowd, unsigned tier, double dt);

/* ---- stops.c ---- */

/* The Turns that give marked members the rest of their frame. */
void sfi_finish_members(sfsm_crowd *crowd, const uint32_t *positions, uint32_t count, void *dt_at);
/* Deals with the rows at which the plan's last block stopped. With `at_once` it makes the changes that are numeric or
 * plain, and otherwise only marks the members. */
void sfi_follow_stops(sfsm_crowd *crowd, ColumnPlan *plan, Block *block, bool at_once, double dt);

#endif
