/* Works out ahead the answers that a running machine would otherwise look for again and again. */
#include "builder.h"

static bool is_plain_leaf(const State *state) { return state->kind == LEAF && state->plain && !state->always.count; }

static Effect effect_of(const Trigger *trigger, const State *source, const State *target) {
    if (trigger->verb == SFSM_STAY) return EFFECT_ACTION;
    bool hops = trigger->verb == SFSM_GO && !trigger->inward && trigger->data.type == SFSM_NIL &&
                is_plain_leaf(source) && is_plain_leaf(target) && source->parent == trigger->domain &&
                target->parent == trigger->domain;
    if (!hops) return EFFECT_ANY;
    return trigger->conditional || source->on[EXIT].fn || target->on[ENTER].fn ? EFFECT_HOP : EFFECT_BARE_HOP;
}

static void cache_trigger(const sfsm_chart *chart, Trigger *trigger) {
    const State *source = &chart->states[trigger->source], *target = &chart->states[trigger->target];
    trigger->slot = source->slot;
    trigger->enters = target;
    trigger->then_heard = target->heard;
    trigger->conditional = trigger->after.fn || trigger->when.fn;
    trigger->not_before = trigger->seconds >= 0 ? sfi_delay_threshold(trigger->after.user) : -HUGE_VAL;
    trigger->effect = (uint8_t)effect_of(trigger, source, target);
}

/* A state with no listeners shares its parent's row. Parents come first. */
static bool cache_heard(sfsm_builder *builder, State *state) {
    const sfsm_chart *chart = builder->chart;
    const Heard *inherited = state->heard = chart->states[state->parent].heard;
    if (inherited && !state->listener_count) return true;
    uint32_t events = chart->event_names.list.count;
    Heard *heard = sfi_chart_alloc(builder, (size_t)events + 1, sizeof *heard);
    if (!heard) return false;
    for (uint32_t i = state->listener_count; i--;)
        heard[state->listeners[i].event].trigger = state->listeners[i].trigger;
    for (sfsm_id event = 1; event <= events; event++) {
        const Trigger *first = heard[event].trigger,
                      *any = chart->is_popped_event[event] ? NULL : heard[SFSM_NONE].trigger;
        if (any && (!first || any < first)) first = any;
        if (inherited && !first) first = inherited[event].trigger;
        heard[event] = (Heard){first, first ? first->action.fn : NULL};
    }
    state->heard = heard;
    return true;
}

/* A table of states by events must not outgrow the chart that it serves. */
static bool can_afford_heard(const sfsm_chart *chart) {
    enum { FREE_CELLS = 1 << 15, CELLS_PER_LISTENER = 8 };
    uint64_t rows = 1, listeners = 0;
    for (uint32_t id = 0; id < chart->state_count; id++) {
        rows += chart->states[id].listener_count != 0;
        listeners += chart->states[id].listener_count;
    }
    return rows * (chart->event_names.list.count + 1) <= FREE_CELLS + CELLS_PER_LISTENER * listeners;
}

bool sfi_cache_answers(sfsm_builder *builder) {
    sfsm_chart *chart = builder->chart;
    if (builder->reported.status != SFSM_OK) return true;
    bool affordable = can_afford_heard(chart);
    for (State *state = chart->states; state < chart->states + chart->state_count; state++) {
        if (state->plain && !sfi_scenario_of(state)) state->plain_run = state->on[RUN].fn;
        if (affordable && !cache_heard(builder, state)) return false;
    }
    for (uint32_t i = 0; i < chart->trigger_count; i++) cache_trigger(chart, &chart->triggers[i]);
    return true;
}
