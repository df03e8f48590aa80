/* Which states a target stands for: its ancestors, its regions, its initial states, and what a history remembers. */
#include "change_plan.h"

static void aim_at_regions(const sfsm_chart *chart, sfsm_id *slots, sfsm_id parallel) {
    FOR_EACH_CHILD(region, chart, parallel)
    if (!sfi_is_history(&chart->states[region])) slots[chart->states[region].slot] = region;
}

/* A history's default may be a history further down, so this is a loop. */
bool sfi_aim_at(const sfsm_chart *chart, sfsm_id *slots, sfsm_id target, uint32_t low, const sfsm_id *history) {
    const State *states = chart->states;
    while (sfi_is_history(&states[target])) {
        if (!history) return false;
        const State *state = &states[target], *parent = &states[state->parent];
        const sfsm_id *memory = history == sfi_no_history ? history : history + parent->memory;
        size_t count = state->kind == DEEP_HISTORY ? parent->memory_size : 1;
        if (*memory) {
            memcpy(slots + state->slot, memory, count * sizeof *memory);
            target = state->parent;
        } else {
            target = state->initial;
        }
    }
    for (; states[target].slot >= low; target = states[target].parent) slots[states[target].slot] = target;
    return true;
}

bool sfi_add_defaults(const sfsm_chart *chart, sfsm_id *slots, uint32_t low, uint32_t high, const sfsm_id *history) {
    for (uint32_t slot = low; slot < high; slot++) {
        const State *state = &chart->states[slots[slot]];
        if (!slots[slot]) continue;
        if (state->kind == PARALLEL) aim_at_regions(chart, slots, slots[slot]);
        if (state->kind == COMPOUND && !slots[slot + 1] && !sfi_aim_at(chart, slots, state->initial, slot + 1, history))
            return false;
    }
    return true;
}

void sfi_add_missing_regions(const sfsm_chart *chart, sfsm_id *slots, Move move) {
    const State *target = &chart->states[move.target];
    if (sfi_is_history(target) && chart->states[target->parent].kind == PARALLEL)
        aim_at_regions(chart, slots, target->parent);
}

const sfsm_id sfi_no_history[1];
