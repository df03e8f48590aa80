/* Runs a change plan by its quick items. It is inline because an event may take little more than this. */
#ifndef SFSM_MACHINE_QUICK_H
#define SFSM_MACHINE_QUICK_H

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
 * is NULL outside a frame. Most plans have two items, so those are run with no jump back. */
static ALWAYS_INLINE const QuickItem *sfi_run_quick_items(Runner *r, const ChangePlan *plan, const double *lateness) {
    const QuickItem *item = plan->quick;
    if (sfi_run_quick_item(r, item, lateness)) return item;
    while (!item->is_last) {
        if (sfi_run_quick_item(r, ++item, lateness)) return item;
        if (LIKELY(item->is_last)) break;
    }
    return NULL;
}

/* Whether no `always` trigger fires, if that can be told from the cache and with no effect. The cache has no such
 * plan for an entry that is not awake. */
static ALWAYS_INLINE bool sfi_always_are_quiet(Runner *r) {
    const ChangePlan *plan = sfi_load_pointer(&r->state.configuration->always);
    while (LIKELY(plan) && plan->pure_question)
        plan = sfi_load_pointer(&plan->answers[sfi_run(plan->pure_question, &r->env)]);
    return LIKELY(plan && plan->answer == SFSM_UNHANDLED && !plan->question);
}

#endif
