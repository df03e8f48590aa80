#include "configuration.h"

bool sfi_has_match(const sfsm_chart *chart, const uint32_t *words, sfsm_id id) {
    if (LIKELY(id < chart->state_count)) return sfi_has_state(chart, words, id);
    for (uint32_t slot = TOP_SLOT; slot < chart->slot_count; slot++)
        if (sfi_slots(words)[slot] && sfi_state_matches(chart, sfi_slots(words)[slot], id)) return true;
    return false;
}

/* In the middle of a change, a state that has children may have none active. */
static bool is_innermost(const sfsm_chart *chart, const sfsm_id *slots, uint32_t slot) {
    return slots[slot] && (chart->states[slots[slot]].width == 1 || !slots[slot + 1]);
}

size_t sfi_innermost_states(const sfsm_chart *chart, const uint32_t *words, sfsm_id *out, size_t capacity) {
    size_t count = 0;
    for (uint32_t slot = TOP_SLOT; slot < chart->slot_count; slot++) {
        if (!is_innermost(chart, sfi_slots(words), slot)) continue;
        if (count < capacity) out[count] = sfi_slots(words)[slot];
        count++;
    }
    return count;
}

sfsm_id sfi_first_innermost(const sfsm_chart *chart, const uint32_t *words, uint32_t slot) {
    while (sfi_slots(words)[slot] && !is_innermost(chart, sfi_slots(words), slot)) slot++;
    return sfi_slots(words)[slot];
}

void sfi_note_reached(const sfsm_chart *chart, uint32_t *words, const State *state, bool is_put, uint32_t *reached_at,
                      uint32_t index) {
    for (uint32_t i = 0; i < state->aimed_by.count; i++) {
        uint32_t latch = state->aimed_by.items[i]->reached_latch;
        if (is_put ? sfi_latch(chart, words, latch) : (reached_at ? reached_at[latch] : 0) != index) continue;
        sfi_set_latch(chart, words, latch, is_put);
        if (reached_at) reached_at[latch] = is_put ? index : 0;
    }
}
