/* Gives out the places in a configuration, which are slots and latches, and in a machine's history. */
#include "builder.h"

typedef struct Extent {
    uint32_t slots, latches;
} Extent;

static uint32_t larger(uint32_t a, uint32_t b) { return a > b ? a : b; }
static uint32_t words_for(uint32_t bits) { return (bits + 31) / 32; }

/* Returns where the state and its descendants end. */
static Extent place_state(sfsm_chart *chart, sfsm_id id, Extent start) {
    State *state = &chart->states[id];
    state->slot = start.slots;
    state->first_latch = start.latches;
    Extent below = {start.slots + 1, start.latches + state->latch_count};
    /* The top entry's latches start on a word of their own, so that covering it copies whole words. */
    if (!id) below.latches = words_for(below.latches) * 32;
    Extent end = below;
    bool remembers = false, deep = false;
    FOR_EACH_CHILD(child, chart, id) {
        remembers |= sfi_is_history(&chart->states[child]);
        deep |= chart->states[child].kind == DEEP_HISTORY;
        if (sfi_is_history(&chart->states[child])) {
            chart->states[child].slot = below.slots;
            continue;
        }
        Extent used = place_state(chart, child, state->kind == PARALLEL ? end : below);
        end = (Extent){larger(end.slots, used.slots), larger(end.latches, used.latches)};
    }
    state->width = end.slots - start.slots;
    state->memory = chart->history_size;
    state->memory_size = deep ? state->width - 1 : remembers;
    chart->history_size += state->memory_size;
    chart->has_regions |= state->kind == PARALLEL;
    return end;
}

bool sfi_lay_out(sfsm_builder *builder) {
    sfsm_chart *chart = builder->chart;
    for (Trigger *trigger = chart->triggers; trigger < chart->triggers + chart->trigger_count; trigger++) {
        State *state = &chart->states[trigger->source];
        if (!state->trigger_count++) state->first_trigger = (uint32_t)(trigger - chart->triggers);
        if (trigger->event_count) continue;
        if (trigger->timer.kind && trigger->timer.kind != TIMER_EVERY) trigger->spent_latch = ++state->latch_count;
        if (trigger->timer.kind == TIMER_HELD) trigger->holding_latch = ++state->latch_count;
        if (!trigger->source && trigger->target) trigger->reached_latch = ++state->latch_count;
    }
    Extent end = place_state(chart, 0, (Extent){0, NO_LATCH + 1});
    for (Trigger *trigger = chart->triggers; trigger < chart->triggers + chart->trigger_count; trigger++) {
        uint32_t before_first = chart->states[trigger->source].first_latch - 1;
        if (trigger->spent_latch) trigger->spent_latch += before_first;
        if (trigger->holding_latch) trigger->holding_latch += before_first;
        if (trigger->reached_latch) trigger->reached_latch += before_first;
        trigger->slot = chart->states[trigger->source].slot;
    }
    /* Even a chart with no states has the slot in which an awake entry would be. */
    chart->slot_count = chart->states->width = larger(end.slots, 2);
    chart->chart_latch_words = words_for(NO_LATCH + 1 + chart->states->latch_count);
    chart->entry_latch_words = words_for(end.latches) - chart->chart_latch_words;
    chart->config_words = 1 + chart->slot_count + words_for(end.latches);
    return true;
}
