/* The parts of a frame that frame.c and stages.c share. They are inline, since a call costs as much as one of them. */
#ifndef SFSM_MACHINE_FRAME_PARTS_H
#define SFSM_MACHINE_FRAME_PARTS_H

#include "../plan/timers.h"
#include "engine.h"

static inline bool is_valid_dt(double dt) { return dt >= 0 && dt < HUGE_VAL; }

static inline bool is_running(const Runner *r, uint32_t slot) {
    return !r->stop && !sfi_is_fresh(r, slot) && !r->just_resumed;
}

/* The loops take `is_numeric` as a constant. With it no callback runs, so nothing can change, and their tests for that
 * fall away. */
static ALWAYS_INLINE bool has_changed(const Runner *r, bool is_numeric) {
    return !is_numeric && UNLIKELY(r->flags & RUNNER_CHANGED);
}

static ALWAYS_INLINE void run_clocks(Runner *r, const FramePlan *plan, double dt, bool is_numeric) {
    for (const Clock *clock = plan->clocks, *end = clock + plan->clock_count; clock < end; clock++)
        if (!has_changed(r, is_numeric) || !clock->slot || is_running(r, clock->slot))
            r->state.cells[clock->cell].number += dt;
}

static inline bool is_moving_timer_early(Runner *r, const Timer *timer) {
    if (sfi_has_stale_seconds(r, timer)) sfi_run(timer->program, &r->env);
    return sfi_is_early(r->state.cells[timer->time_cell].number, sfi_due_time(timer, r->state.cells));
}

/* Passes over the checks that plainly come to nothing, which in most frames is all of them. Returns whether it stopped
 * at one, and where. */
static ALWAYS_INLINE bool skip_checks(Runner *r, const FramePlan *plan, FramePosition *at, bool is_numeric) {
    for (const Check *check = plan->checks + at->index, *end = plan->checks + plan->check_count; check < end; check++) {
        if (r->state.cells[check->time_cell].number < check->not_before) continue;
        if (LIKELY(!has_changed(r, is_numeric) && (check->numeric || (!is_numeric && !check->timer)))) {
            bool holds = is_numeric || check->numeric ? sfi_run(check->numeric, &r->env)
                                                      : sfi_test(r, check->when, check->trigger);
            if (LIKELY(check->verdicts[holds] == VERDICT_PASS)) continue;
            at->stage = holds ? CHECK_HELD : CHECK_FAILED;
        } else if (check->has_moving_timer && !has_changed(r, is_numeric) && is_moving_timer_early(r, check->timer)) {
            continue;
        }
        at->index = (uint32_t)(check - plan->checks);
        return true;
    }
    return false;
}

static ALWAYS_INLINE void leave_frame(Runner *r) {
    r->in_frame = false;
    sfi_set_dt(r, 0);
}

#endif
