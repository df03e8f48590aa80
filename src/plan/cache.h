/* The chart's cache of configurations and plans, which are made when they are first needed and last as long as the
 * chart. It has a limit, and only one thread adds to it at a time. So each of these may give NULL, and whoever asked
 * then makes the plan for itself. None of them runs a callback. */
#ifndef SFSM_PLAN_CACHE_H
#define SFSM_PLAN_CACHE_H

#include "change_plan.h"

const Configuration *sfi_cached_configuration(sfsm_chart *chart, const uint32_t *words);

/* That of a machine which has just started, and has yet to enter a state. */
const Configuration *sfi_cached_empty(sfsm_chart *chart);

/* The rest take a configuration that is in the cache. */

const Configuration *sfi_find_entryless(sfsm_chart *chart, const Configuration *configuration);

static inline const Configuration *sfi_cached_entryless(sfsm_chart *chart, const Configuration *configuration) {
    const Configuration *entryless = sfi_load_pointer(&configuration->entryless);
    return LIKELY(entryless) ? entryless : sfi_find_entryless(chart, configuration);
}

const FramePlan *sfi_cached_frame(sfsm_chart *chart, const Configuration *configuration);

/* The plan for an event that has an id; with SFSM_NONE, for the `always` triggers. It may be a question. */
const ChangePlan *sfi_cached_choice(sfsm_chart *chart, const Configuration *configuration, sfsm_id event);

/* The same for an event, if it is at hand. It suits any configuration and any id. */
static inline const ChangePlan *sfi_listed_choice(const Configuration *configuration, sfsm_id event) {
    return LIKELY(event < configuration->listed_events) ? sfi_load_pointer(&configuration->events[event]) : NULL;
}

/* The answers given so far on the way down from there, the first in the lowest bit. */
typedef struct Answers {
    uint32_t bits, count;
} Answers;

enum { MOST_ANSWERS = 32 };

static inline bool sfi_take_answer(Answers *answers) {
    bool answer = answers->bits & 1;
    *answers = (Answers){answers->bits >> 1, answers->count - 1};
    return answer;
}

/* The plan that follows `question`, whose answer is the last of these. */
const ChangePlan *sfi_cached_answer(sfsm_chart *chart, const Configuration *configuration, sfsm_id event,
                                    const ChangePlan *question, Answers answers);

const ChangePlan *sfi_cached_firing(sfsm_chart *chart, const Configuration *configuration, const Trigger *trigger);
const ChangePlan *sfi_cached_go(sfsm_chart *chart, const Configuration *configuration, sfsm_id target);
const ChangePlan *sfi_cached_leaving(sfsm_chart *chart, const Configuration *configuration);

/* For firing a check's trigger in the configuration of its own plan. */
static inline const ChangePlan *sfi_change_of_check(sfsm_chart *chart, const FramePlan *plan, const Check *check) {
    const ChangePlan *change = sfi_load_pointer(&check->change);
    if (LIKELY(change) || !plan->configuration) return change;
    change = sfi_cached_firing(chart, plan->configuration, check->trigger);
    if (change) sfi_publish((AtomicPointer *)&check->change, (void *)change);
    return change;
}

static inline EventKey sfi_event_key(const sfsm_chart *chart, sfsm_id event) {
    return (EventKey){event, SFSM_NONE, chart->has_wildcard && !chart->is_popped_event[event]};
}

#endif
