/* A frame plan: all that a frame does in one configuration, in order, up to the point at which something changes. */
#ifndef SFSM_PLAN_FRAME_PLAN_H
#define SFSM_PLAN_FRAME_PLAN_H

#include "configuration.h"

/* A cell that grows by `dt`: a state's time, or one that `since` reads, which goes with the chart's slot. */
typedef struct Clock {
    uint32_t cell, slot;
} Clock;

/* An `update`; or, with no `fn`, the state's routine, which goes on once the state's time has reached its wait's end.
 */
typedef struct Update {
    Call call;
    const Program *numeric; /* the call's program, if it can run by column */
    uint32_t slot;
} Update;

/* What follows when a polled or `always` trigger has been tested. */
typedef enum Verdict {
    VERDICT_PASS,
    VERDICT_THERE,      /* its change is already there, and it blocks its state's later inward changes */
    VERDICT_SPEND,      /* likewise, and its timer is used up */
    VERDICT_FORGET,     /* it was found false, which clears its latches but for a spent `after` */
    VERDICT_START_HOLD, /* its `held` starts to count */
    VERDICT_END_PERIOD, /* a period of its `every` is over. The machine tests its `when` */
    VERDICT_FIRE
} Verdict;

static inline bool sfi_changes_nothing(Verdict verdict) { return verdict <= VERDICT_THERE; }

Verdict sfi_verdict(const sfsm_chart *chart, const uint32_t *words, TopEntry top, const Trigger *trigger, bool holds);

typedef enum CheckKind {
    CHECK_TRIGGER,    /* all of a trigger, or the timer of a `held` that is counting */
    CHECK_PERIOD,     /* the timer of an `every` */
    CHECK_HOLD_START, /* the condition of a `held` that is not counting */
    CHECK_HOLD_END    /* the condition of one that is */
} CheckKind;

/* One test of the poll. It *holds* if its timer is due and then its condition is true; either may be absent. */
typedef struct Check {
    double not_before;  /* it is false while the time in `time_cell` is less, and so needs no more looking at */
    uint32_t time_cell; /* any cell, if it has no timer */
    uint8_t kind;
    uint8_t verdicts[2];    /* for false and for true, while the configuration stays as it is */
    bool blockable;         /* it is passed over once an earlier check of its state has had VERDICT_THERE */
    bool has_later_timers;  /* some later check has a timer, which may have come due before this one's */
    bool has_moving_timer;  /* its timer has no `not_before`, but can be found early by computing alone */
    const Program *numeric; /* its condition, if that can run by column and `not_before` says all of its timer */
    const Timer *timer;
    Condition when;
    const Trigger *trigger;
    uint32_t state_end;   /* the index of the first check that is neither its state's nor a descendant's */
    AtomicPointer change; /* the ChangePlan for firing it, once one has been needed: see sfi_change_of_check */
} Check;

/* Whether the check belongs in the poll, as the latches stand; and what follows from its result. */
bool sfi_check_applies(const sfsm_chart *chart, const uint32_t *words, const Trigger *trigger, CheckKind kind);
Verdict sfi_check_verdict(const sfsm_chart *chart, const uint32_t *words, TopEntry top, const Check *check, bool holds);

typedef struct Link Link;

typedef struct FramePlan {
    const Clock *clocks;
    const Update *updates;
    const Check *checks;
    uint32_t clock_count, update_count, check_count;
    const Link *chain;                  /* see chain.h; NULL unless the plan is in the cache, and only computes */
    const Configuration *configuration; /* NULL unless the plan is in the cache */
} FramePlan;

/* The bytes that the plan for a configuration takes; and making it there. */
size_t sfi_frame_plan_size(const sfsm_chart *chart, const uint32_t *words);
FramePlan *sfi_make_frame_plan(const sfsm_chart *chart, const uint32_t *words, void *memory);

#endif
