/* Chooses the triggers for an event, or the `always` triggers: innermost first, and one for each region. */
#include "change_plan.h"

typedef struct Choice {
    const sfsm_chart *chart;
    const uint32_t *words;
    TopEntry top;
    const EventKey *event;
    Judge *judge;
} Choice;

static sfsm_id wider_than(const sfsm_chart *chart, sfsm_id event) {
    return chart->wider_event ? chart->wider_event[event] : SFSM_NONE;
}

bool sfi_event_matches(const sfsm_chart *chart, const EventKey *event, sfsm_id pattern) {
    for (sfsm_id id = event->id; id; id = wider_than(chart, id))
        if (id == pattern) return true;
    return pattern ? pattern == event->alias : event->matches_any;
}

/* Lowers `*first` to the state's first trigger after `tried` that is `on` this id. */
static void find_listener(const State *state, sfsm_id event, const Trigger *tried, const Trigger **first) {
    const Listener *found = state->listeners;
    for (uint32_t count = state->listener_count; count;) {
        const Listener *middle = found + count / 2;
        bool is_before = middle->event < event || (middle->event == event && tried && middle->trigger <= tried);
        found = is_before ? middle + 1 : found;
        count = is_before ? count - count / 2 - 1 : count / 2;
    }
    if (found < state->listeners + state->listener_count && found->event == event &&
        (!*first || found->trigger < *first))
        *first = found->trigger;
}

const Trigger *sfi_next_listener(const sfsm_chart *chart, const State *state, const EventKey *event,
                                 const Trigger *tried) {
    const Trigger *first = NULL;
    if (!state->listener_count) return NULL;
    for (sfsm_id id = event->id; id; id = wider_than(chart, id)) find_listener(state, id, tried, &first);
    for (sfsm_id id = event->alias; id; id = wider_than(chart, id)) find_listener(state, id, tried, &first);
    if (event->matches_any) find_listener(state, SFSM_NONE, tried, &first);
    return first;
}

static bool holds(const Choice *choice, const Trigger *trigger) {
    return (!trigger->timer.kind && !trigger->when.fn) || choice->judge->holds(choice->judge, trigger);
}

static const Trigger *pick_listener(const Choice *choice, const State *state) {
    const Trigger *trigger = NULL;
    do trigger = sfi_next_listener(choice->chart, state, choice->event, trigger);
    while (trigger && !holds(choice, trigger) && !choice->judge->done);
    return trigger;
}

static const Trigger *pick_always(const Choice *choice, const State *state) {
    bool blocked = false;
    for (uint32_t i = 0; i < state->always.count; i++) {
        const Trigger *trigger = state->always.items[i];
        if (sfi_latch(choice->chart, choice->words, trigger->spent_latch) || (blocked && trigger->inward)) continue;
        Verdict verdict = sfi_verdict(choice->chart, choice->words, choice->top, trigger, holds(choice, trigger));
        if (verdict == VERDICT_FIRE || choice->judge->done) return trigger;
        if (!sfi_changes_nothing(verdict)) choice->judge->latch(choice->judge, trigger, verdict);
        blocked |= verdict == VERDICT_THERE || verdict == VERDICT_SPEND;
    }
    return NULL;
}

/* `tried` has the last state that was tried at each depth. From one of those, the search has gone up already. */
static void pick_upwards(const Choice *choice, sfsm_id id, sfsm_id *tried) {
    const State *states = choice->chart->states;
    for (; !tried || tried[states[id].depth] != id; id = states[id].parent) {
        if (tried) tried[states[id].depth] = id;
        const Trigger *trigger = choice->event ? pick_listener(choice, &states[id]) : pick_always(choice, &states[id]);
        if (trigger && !choice->judge->done) choice->judge->choose(choice->judge, trigger);
        if (trigger || !id) return;
    }
}

static NO_INLINE void pick_in_regions(const Choice *choice) {
    const sfsm_chart *chart = choice->chart;
    sfsm_id tried[SFSM_MAX_NESTING + 1];
    memset(tried, 0xFF, (chart->depth + 1) * sizeof *tried);
    for (uint32_t slot = TOP_SLOT; slot < chart->slot_count && !choice->judge->done; slot++) {
        sfsm_id id = sfi_slots(choice->words)[slot];
        if (id && chart->states[id].width == 1) pick_upwards(choice, id, tried);
    }
}

void sfi_choose(const sfsm_chart *chart, const uint32_t *words, TopEntry top, const EventKey *event, Judge *judge) {
    const Choice choice = {chart, words, top, event, judge};
    if (chart->states[sfi_top_state(top)].kind == FINAL) return;
    if (chart->has_regions && sfi_has_entry(words))
        pick_in_regions(&choice);
    else
        pick_upwards(&choice, sfi_first_innermost(chart, words, TOP_SLOT), NULL);
}

uint32_t sfi_list_always_conditions(const sfsm_chart *chart, const uint32_t *words, const Program **conditions) {
    const TopEntry top = {.words = words};
    uint32_t count = 0;
    for (uint32_t slot = 0; chart->has_always && slot < chart->slot_count; slot++) {
        const State *state = &chart->states[sfi_slots(words)[slot]];
        for (uint32_t i = 0; state->slot == slot && i < state->always.count; i++) {
            const Trigger *trigger = state->always.items[i];
            if (!sfi_is_pure_test(trigger) || sfi_verdict(chart, words, top, trigger, false) != VERDICT_PASS)
                return NOT_ONLY_CONDITIONS;
            if (sfi_changes_nothing(sfi_verdict(chart, words, top, trigger, true))) continue;
            if (conditions) conditions[count] = sfi_condition_program(trigger->when);
            count++;
        }
    }
    return count;
}

const Keeping *sfi_find_keeping(const sfsm_chart *chart, const uint32_t *words, const EventKey *event,
                                sfsm_id *keeper) {
    if (!chart->keeps_events || chart->states[sfi_slots(words)[TOP_SLOT]].kind == FINAL) return NULL;
    for (uint32_t slot = chart->slot_count; slot--;) {
        *keeper = sfi_slots(words)[slot];
        const State *state = &chart->states[*keeper];
        for (uint32_t i = 0; (*keeper || !slot) && i < state->keep_count; i++)
            if (sfi_event_matches(chart, event, state->keeps[i].event)) return &state->keeps[i];
    }
    return NULL;
}
