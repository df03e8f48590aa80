/* Runs a change plan by its quick items. It is inline because an event may take little more than this. */
#ifndef SFSM_MACHINE_QUICK_H
#define SFSM_MACHINE_QUICK_H

#include "../plan/timers.h"
#include "engine.h"

/* Returns whether its call has begun to observe the machine, or has made a request. */
static ALWAYS_INLINE bool sfi_run_quick_item(Runner *r, const QuickItem *item, const double *lateness) {
    r->state.cells[item->cell].number = lateness && item->is_time ? *lateness : item->number;
    r->state.configuration = item->configuration;
    if (lateness) *r->fresh |= item->entered;
    if (!item->call.fn) return false;
    item->call.fn(sfi_call_for(r, item->call.state, item->call.part, item->call.user));
    return UNLIKELY(r->flags & RUNNER_DETAILED);
}

/* Returns the item after which the plan's other items must take over, or NULL when the change is complete. `lateness`
 * is NULL outside a frame. Most plans have one or two items, so those are run with no jump back. */
static ALWAYS_INLINE const QuickItem *sfi_run_quick_items(Runner *r, const QuickItem *item, const double *lateness) {
    if (item->previous) r->state.cells[r->chart->previous_cell].number = item->previous;
    if (sfi_run_quick_item(r, item, lateness)) return item;
    while (!item->is_last) {
        if (sfi_run_quick_item(r, ++item, lateness)) return item;
        if (LIKELY(item->is_last)) break;
    }
    return NULL;
}

/* For a runner that has these flags. */
static ALWAYS_INLINE bool sfi_has_no_obstacles(unsigned flags, const ChangePlan *plan, const sfsm_value *value) {
    return !(plan->obstacles & (flags | (value->type == SFSM_NIL ? 0 : QUICK_NOT_CARRYING)));
}

/* The whole of such a plan. */
static ALWAYS_INLINE void sfi_run_quick_plan(Runner *r, const ChangePlan *plan, const sfsm_value *value,
                                             const double *lateness) {
    if (plan->leads_to_always) r->flags |= RUNNER_ALWAYS;
    r->env.call.event = value;
    const QuickItem *last = sfi_run_quick_items(r, plan->quick, lateness);
    r->env.call.event = &sfi_nil;
    if (UNLIKELY(last)) sfi_run_items(r, last->rest, last->rest_count, value);
}

/* Whether no `always` trigger fires, if that can be told from the cache and with no effect. The cache has no such
 * plan for an entry that is not awake. */
static ALWAYS_INLINE bool sfi_no_always_fires(Runner *r) {
    const ChangePlan *plan = sfi_load_pointer(&r->state.configuration->always);
    while (LIKELY(plan) && plan->pure_question)
        plan = sfi_load_pointer(&plan->answers[sfi_run(plan->pure_question, &r->env)]);
    return LIKELY(plan && plan->answer == SFSM_UNHANDLED && !plan->question);
}

/* ---- For a member of a crowd that has nothing to settle ---- */

/* In place of sfi_begin_turn. It leaves the flags of a machine that has no extras. */
static ALWAYS_INLINE void sfi_begin_quick_turn(Runner *r, sfsm_machine *machine, void *context) {
    r->env.call.machine = machine;
    r->env.call.context = context;
    r->flags &= (uint16_t) ~(RUNNER_UNSETTLED | RUNNER_DETAILED | RUNNER_STACKED | RUNNER_ALWAYS);
}

/* Whether sfi_end_turn would have nothing to do, and the member has the extras that it had. */
static ALWAYS_INLINE bool sfi_is_untouched(const Runner *r) {
    return !((r->flags & (RUNNER_UNSETTLED | RUNNER_ALWAYS | RUNNER_CHANGED)) | r->stop);
}

/* In place of sfi_serve, for an event. */
static ALWAYS_INLINE sfsm_status sfi_send_at_rest(Runner *r, const Request *event) {
    const ChangePlan *plan = sfi_listed_choice(r->state.configuration, event->id);
    sfsm_status answer = SFSM_OK;
    if (LIKELY(plan) && plan->answer == SFSM_OK && sfi_has_no_obstacles(r->flags, plan, &event->value)) {
        r->event = event->id;
        sfi_run_quick_plan(r, plan, &event->value, NULL);
        r->event = SFSM_NONE;
    } else {
        sfi_call_for(r, SFSM_NONE, 0, NULL);
        answer = sfi_deliver(r, event);
    }
    sfi_settle(r);
    return answer;
}

/* Goes on from a check that has a condition and no timer, and that passes when it is false. Most often it is, and the
 * checks after it are timers that are not due; the runner is then left untouched. */
static ALWAYS_INLINE void sfi_test_check(Runner *r, const FramePlan *frame, const Check *check, double dt) {
    const uint32_t failures = r->env.failures;
    r->in_frame = r->in_condition = true;
    sfi_set_dt(r, dt);
    bool holds = check->when.fn(sfi_call_for(r, check->trigger->source, check->trigger->part, check->when.user)) &&
                 r->env.failures == failures;
    r->in_frame = r->in_condition = false;
    if (LIKELY(!holds && sfi_is_untouched(r))) {
        do {
            if (++check == frame->checks + frame->check_count) return;
        } while (r->state.cells[check->time_cell].number < check->not_before);
        sfi_finish_frame(r, dt, frame, (FramePosition){(uint32_t)(check - frame->checks), BEFORE_CHECK, false});
        return;
    }
    sfi_finish_frame(r, dt, frame,
                     (FramePosition){(uint32_t)(check - frame->checks), holds ? CHECK_HELD : CHECK_FAILED, false});
}

/* How late a timer is that has been found due. */
static ALWAYS_INLINE double sfi_lateness_of(Runner *r, const Timer *timer, double dt) {
    if (sfi_has_stale_seconds(r, timer)) sfi_run(timer->program, &r->env);
    return sfi_lateness(r->state.cells[timer->time_cell].number, sfi_due_time(timer, r->state.cells), dt);
}

/* Ends the change of sfi_fire_last_check the general way, after the item `last`; with NULL, after all of them. */
static ALWAYS_INLINE void sfi_finish_last_check(Runner *r, const QuickItem *last) {
    if (last) sfi_run_items(r, last->rest, last->rest_count, &sfi_nil);
    sfi_settle(r);
    r->lateness = 0;
}

/* Fires a check that holds, and that leaves the poll nothing more to do. The items must lead to no `always` trigger,
 * and the runner must have the frame's `dt`. Returns true if that has ended the frame, with the runner untouched;
 * otherwise the frame has yet to be finished from beyond its last check. */
static ALWAYS_INLINE bool sfi_fire_last_check(Runner *r, const QuickItem *items, double lateness) {
    r->in_frame = true;
    r->flags |= RUNNER_CHANGED;
    r->lateness = lateness;
    const QuickItem *last = sfi_run_quick_items(r, items, &lateness);
    if (UNLIKELY(last || (r->flags & (RUNNER_UNSETTLED | RUNNER_ALWAYS)))) {
        sfi_finish_last_check(r, last);
        return false;
    }
    r->lateness = 0;
    r->in_frame = false;
    *r->fresh = 0;
    r->flags &= (uint16_t)~RUNNER_CHANGED;
    return true;
}

#endif
