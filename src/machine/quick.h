/* Runs a change plan by its quick items. It is inline because an event may take little more than this. */
#ifndef SFSM_MACHINE_QUICK_H
#define SFSM_MACHINE_QUICK_H

#include "engine.h"

/* Returns the item after which the plan's other items must take over, since its call has begun to observe the machine
 * or has made a request; or NULL when the change is complete. */
static ALWAYS_INLINE const QuickItem *sfi_run_quick_items(Runner *r, const ChangePlan *plan, double lateness) {
    for (const QuickItem *item = plan->quick;; item++) {
        r->state.cells[item->cell].number = item->number + (item->is_time ? lateness : -0.0);
        r->state.configuration = item->configuration;
        if (item->call.fn) {
            item->call.fn(sfi_call_for(r, item->call.state, item->call.part, item->call.user));
            if (UNLIKELY(r->flags & RUNNER_DETAILED)) return item;
        }
        if (item->is_last) return NULL;
    }
}

#endif
