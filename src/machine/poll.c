/* The poll: goes through a frame plan's checks, and fires the triggers that hold. Timers that came due in one frame
 * fire in the order in which they did, so that a chart does the same things at any frame rate. */
#include "../plan/timers.h"
#include "engine.h"

#define NO_SLOT UINT32_MAX

typedef struct Poll {
    Runner *r;
    const FramePlan *plan;
    uint32_t blocked_slot; /* of a state whose inward changes are passed over, since one is already there */
    /* A timer's change ends its state's poll as any change does, but for the timers before this index that came due. */
    uint32_t timers_only_end;
    double most_overdue;  /* no later timer has been due for longer than this */
    const Trigger *found; /* by a probe */
} Poll;

bool sfi_is_polled(const Runner *r, sfsm_id state) {
    if (!state) return r->stop <= STOP_HALTED && !sfi_is_finished(r);
    if (r->stop || !sfi_has_state(r->chart, sfi_words(r), state)) return false;
    return !r->in_frame || (!sfi_is_fresh(r, r->chart->states[state].slot) && !r->resumed);
}

static bool is_tried(const Poll *poll, const Check *check) {
    const Runner *r = poll->r;
    if (check->blockable && check->trigger->slot == poll->blocked_slot) return false;
    if (!(r->flags & RUNNER_CHANGED)) return true;
    return sfi_is_polled(r, check->trigger->source) &&
           sfi_check_applies(r->chart, sfi_words(r), check->trigger, (CheckKind)check->kind);
}

static double time_of(const Runner *r, const Check *check) { return r->state.cells[check->timer->time_cell].number; }

/* Whether a glance shows that its timer is not due. That takes less than finding out whether it is to be tried. */
static ALWAYS_INLINE bool is_plainly_early(const Runner *r, const Check *check) {
    return r->state.cells[check->time_cell].number < check->not_before ||
           (check->has_moving_timer && !sfi_has_stale_seconds(r, check->timer) &&
            sfi_is_early(time_of(r, check), sfi_due_time(check->timer, r->state.cells)));
}

/* A period is never lost, so one from before this frame counts too. */
static bool is_on_schedule(const Runner *r, const Check *check, double due) {
    if (!check->timer) return false;
    double time = time_of(r, check);
    return check->kind == CHECK_PERIOD ? sfi_has_reached(time, due) : sfi_came_due(time, due, r->env.call.dt);
}

static NO_INLINE void fire(Poll *poll, const Check *check, double due) {
    Runner *r = poll->r;
    if (r->probes) {
        if (check->trigger->verb != SFSM_STAY) poll->found = check->trigger;
        return;
    }
    bool is_as_planned = r->state.configuration == poll->plan->configuration;
    if (check->timer) r->lateness = sfi_lateness(time_of(r, check), due, r->env.call.dt);
    sfi_fire(r, check->trigger, is_as_planned ? sfi_change_of_check(r->chart, poll->plan, check) : NULL);
    sfi_settle(r);
    r->lateness = 0;
}

/* Starts the next period of an `every`, and gives the verdict on the one that is over. */
static NO_INLINE Verdict end_period(Poll *poll, const Check *check, double due) {
    Runner *r = poll->r;
    const Trigger *trigger = check->trigger;
    Cell *start = &r->state.cells[trigger->timer.start_cell];
    if (!r->probes && !sfi_spend(r, trigger->source)) return VERDICT_PASS;
    if (!r->probes) *start = (Cell){.number = due};
    if (trigger->inward && trigger->slot == poll->blocked_slot) return VERDICT_PASS;
    bool holds = sfi_test(r, trigger->when, trigger);
    return sfi_verdict(r->chart, sfi_words(r), sfi_runner_top(r), trigger, holds);
}

/* Returns whether the trigger fired. */
static ALWAYS_INLINE bool follow(Poll *poll, const Check *check, Verdict verdict, double due) {
    if (verdict == VERDICT_END_PERIOD) verdict = end_period(poll, check, due);
    if (verdict == VERDICT_THERE || verdict == VERDICT_SPEND) poll->blocked_slot = check->trigger->slot;
    if (verdict == VERDICT_FIRE)
        fire(poll, check, due);
    else if (!sfi_changes_nothing(verdict))
        sfi_follow_verdict(poll->r, check->trigger, verdict);
    return verdict == VERDICT_FIRE;
}

static ALWAYS_INLINE Verdict verdict_of(const Poll *poll, const Check *check, bool holds) {
    const Runner *r = poll->r;
    if (!(r->flags & RUNNER_CHANGED)) return (Verdict)check->verdicts[holds];
    return sfi_check_verdict(r->chart, sfi_words(r), sfi_runner_top(r), check, holds);
}

/* The state's time at which the check's timer is due. A period that is not positive fails, since it would never end. */
static ALWAYS_INLINE double read_due(Runner *r, const Check *check) {
    double due = sfi_has_stale_seconds(r, check->timer) ? sfi_read_timer(r, check->trigger)
                                                        : sfi_due_time(check->timer, r->state.cells);
    if (check->kind != CHECK_PERIOD || due == HUGE_VAL || sfi_timer_seconds(check->timer, r->state.cells) > 0)
        return due;
    r->env.call.state = check->trigger->source;
    sfi_fail(r, SFSM_FAILED, "the period of 'every' must be more than 0 seconds");
    return HUGE_VAL;
}

/* ---- Timers that came due earlier than the one that the poll has reached ---- */

typedef struct Overdue {
    uint32_t index;
    double due, seconds; /* how long ago that was */
} Overdue;

/* Of the timers after `reached` that have been due for longer, the next in turn after `last`. Its index is 0 if there
 * is none. */
static Overdue next_earlier(Poll *poll, Overdue reached, Overdue last) {
    Runner *r = poll->r;
    Overdue best = {0, 0, reached.seconds};
    poll->most_overdue = 0;
    for (uint32_t index = reached.index + 1; index < poll->plan->check_count; index++) {
        const Check *check = &poll->plan->checks[index];
        if (!check->timer || is_plainly_early(r, check) || !is_tried(poll, check)) continue;
        double due = read_due(r, check), seconds = time_of(r, check) - due;
        if (!is_on_schedule(r, check, due)) continue;
        if (poll->most_overdue < seconds) poll->most_overdue = seconds;
        bool is_after_last =
            seconds < last.seconds - TIME_TOLERANCE || (seconds <= last.seconds + TIME_TOLERANCE && index > last.index);
        if (is_after_last && seconds > best.seconds + TIME_TOLERANCE) best = (Overdue){index, due, seconds};
    }
    return best;
}

/* Returns whether any of them fired. */
static NO_INLINE bool fire_earlier_timers(Poll *poll, Overdue reached) {
    const uint32_t blocked_slot = poll->blocked_slot;
    bool has_fired = false;
    Overdue last = {0, 0, HUGE_VAL};
    for (Overdue next; !poll->found && (next = next_earlier(poll, reached, last)).index;) {
        const Check *check = &poll->plan->checks[next.index];
        last = (Overdue){next.index, 0, next.seconds < last.seconds ? next.seconds : last.seconds};
        if (check->kind == CHECK_PERIOD || sfi_test(poll->r, check->trigger->when, check->trigger))
            has_fired |= follow(poll, check, verdict_of(poll, check, true), next.due);
        poll->blocked_slot = blocked_slot;
    }
    return has_fired && !poll->r->probes;
}

/* ---- The poll's own order ---- */

/* Returns the index of the check to visit next, which may be the same. */
static uint32_t visit(Poll *poll, uint32_t index, FrameStage stage) {
    Runner *r = poll->r;
    const Check *check = &poll->plan->checks[index];
    bool is_untested = stage == BEFORE_CHECK, holds = stage == CHECK_HELD;
    if (is_untested && (is_plainly_early(r, check) || !is_tried(poll, check))) return index + 1;
    double due = check->timer && (is_untested || holds) ? read_due(r, check) : HUGE_VAL;
    bool on_schedule = is_on_schedule(r, check, due);
    if (index < poll->timers_only_end && !on_schedule && check->kind != CHECK_HOLD_END) return index + 1;
    if (is_untested)
        holds = (!check->timer || sfi_has_reached(time_of(r, check), due)) &&
                (!check->when.fn || sfi_test(r, check->when, check->trigger));
    else if (check->timer && due == HUGE_VAL)
        holds = false; /* a crowd's columns found it due, and reading it has failed */

    Verdict verdict = verdict_of(poll, check, holds);
    if (on_schedule && verdict >= VERDICT_END_PERIOD && check->has_later_timers) {
        const Overdue reached = {index, due, time_of(r, check) - due};
        if (poll->most_overdue > reached.seconds + TIME_TOLERANCE && fire_earlier_timers(poll, reached)) return index;
        if (poll->found) return index;
    }
    if (follow(poll, check, verdict, due) && check->trigger->verb != SFSM_STAY) {
        if (!on_schedule) return check->state_end;
        if (poll->timers_only_end < check->state_end) poll->timers_only_end = check->state_end;
    }
    if (verdict == VERDICT_END_PERIOD && !r->probes) return index;
    /* A probe leaves the latch of a `held` that is found false, so it must pass over the timer itself. */
    bool ends_trigger =
        verdict == VERDICT_FORGET && index + 1 < poll->plan->check_count && check[1].trigger == check->trigger;
    return index + 1 + ends_trigger;
}

const Trigger *sfi_poll_from(Runner *r, const FramePlan *plan, FramePosition from) {
    if (from.index >= plan->check_count) return NULL;
    Poll poll = {r, plan, from.blocked ? plan->checks[from.index].trigger->slot : NO_SLOT, 0, HUGE_VAL, NULL};
    for (; from.index < plan->check_count && !poll.found; from.stage = BEFORE_CHECK)
        from.index = visit(&poll, from.index, (FrameStage)from.stage);
    return poll.found;
}
