/* Polled and `always` triggers: the order of the poll, `after`, and changes that are already there. */
#include "engine.h"

void sfi_note_put(Runner *r, const State *state, uint32_t index) {
    for (uint32_t i = 0; i < state->aimed_by.count; i++) {
        uint32_t latch = state->aimed_by.items[i]->held_latch;
        if (!sfi_latch(r, latch)) r->side->held_at[latch] = index;
        sfi_set_latch(r, latch);
    }
}

static void forget(Runner *r, const Trigger *trigger) {
    sfi_clear_latch(r, trigger->held_latch);
    r->side->held_at[trigger->held_latch] = 0;
}

void sfi_note_left(Runner *r, const State *state, uint32_t index) {
    for (uint32_t i = 0; i < state->aimed_by.count; i++)
        if (r->side->held_at[state->aimed_by.items[i]->held_latch] == index) forget(r, state->aimed_by.items[i]);
}

static bool is_already_there(const Runner *r, const Trigger *trigger) {
    for (uint32_t i = 0; i < trigger->item_count; i++) {
        sfsm_id goal = sfi_goal_of(r->chart, trigger->items[i].state);
        if (sfi_view_is(sfi_runner_view(r), r->chart, goal)) return true;
    }
    return sfi_latch(r, trigger->held_latch);
}

Verdict sfi_verdict(const Runner *r, const Trigger *trigger, bool holds) {
    if (!holds) return sfi_latch(r, trigger->held_latch) ? VERDICT_FORGET : VERDICT_PASS;
    if (!trigger->inward || !is_already_there(r, trigger)) return VERDICT_FIRE;
    return trigger->spent_latch ? VERDICT_SPEND : VERDICT_THERE;
}

static NO_INLINE bool follow_verdict(Runner *r, const Trigger *trigger, bool holds, bool *blocked) {
    Verdict verdict = sfi_verdict(r, trigger, holds);
    if (verdict == VERDICT_FORGET && !r->probes) forget(r, trigger);
    if (verdict == VERDICT_SPEND && !r->probes) sfi_set_latch(r, trigger->spent_latch);
    *blocked |= verdict == VERDICT_THERE || verdict == VERDICT_SPEND;
    return verdict == VERDICT_FIRE;
}

static ALWAYS_INLINE bool should_fire(Runner *r, const Trigger *trigger, bool *blocked) {
    if (!sfi_is_tried(r, trigger, *blocked)) return false;
    bool holds = sfi_holds(r, trigger);
    return UNLIKELY(trigger->inward) ? follow_verdict(r, trigger, holds, blocked) : holds;
}

const Trigger *sfi_pick_always(Runner *r, sfsm_id state) {
    TriggerList list = r->states[state].always;
    bool blocked = false;
    for (uint32_t i = 0; i < list.count; i++)
        if (should_fire(r, list.items[i], &blocked)) return list.items[i];
    return NULL;
}

/* Whether this frame's poll takes in what the slot has now. Outside a frame, that is a poll by itself. */
static ALWAYS_INLINE bool is_polled(const Runner *r, uint32_t slot) {
    if (!slot) return r->stop <= STOP_HALTED && !sfi_is_finished(r);
    const Side *side = r->side;
    if (r->stop || !r->active[slot]) return false;
    return !r->in_frame || (r->held[slot].entered_in != side->frame && side->resumed_in != side->frame);
}

/* Returns whether the trigger ends its state's poll. */
static NO_INLINE bool fire_polled(Runner *r, const Trigger *trigger) {
    r->firings[0].trigger = trigger;
    sfi_fire(r, 1, &sfi_nil);
    sfi_settle(r);
    return trigger->verb != SFSM_STAY || !is_polled(r, trigger->slot);
}

/* These return how many slots the poll moves on by. */
static inline uint32_t slots_after(const Runner *r, const Trigger *last) {
    return last->verb == SFSM_STAY ? 1 : r->states[last->source].width;
}

static ALWAYS_INLINE uint32_t poll_state(Runner *r, uint32_t slot, uint32_t place, bool blocked) {
    TriggerList list = r->states[r->active[slot]].polled;
    for (; place < list.count; place++)
        if (UNLIKELY(should_fire(r, list.items[place], &blocked)) && fire_polled(r, list.items[place]))
            return slots_after(r, list.items[place]);
    return 1;
}

static NO_INLINE uint32_t take_over(Runner *r, const Handover *from) {
    const Trigger *trigger = r->states[r->active[from->slot]].polled.items[from->place];
    bool blocked = from->blocked;
    if (follow_verdict(r, trigger, from->holds, &blocked) && fire_polled(r, trigger)) return slots_after(r, trigger);
    return poll_state(r, from->slot, from->place + 1, blocked);
}

void sfi_poll_states(Runner *r, const Handover *from) {
    uint32_t slot = from ? from->slot + take_over(r, from) : !r->states->polled.count;
    while (slot < r->chart->slot_count) slot += is_polled(r, slot) ? poll_state(r, slot, 0, false) : 1;
}

const Trigger *sfi_first_change(Runner *r) {
    for (uint32_t slot = 0; slot < r->chart->slot_count; slot++) {
        if (!is_polled(r, slot)) continue;
        TriggerList list = r->states[r->active[slot]].polled;
        bool blocked = false;
        /* A trigger with no change is tried too, since its condition may draw from the generator. */
        for (uint32_t i = 0; i < list.count; i++)
            if (should_fire(r, list.items[i], &blocked) && list.items[i]->verb != SFSM_STAY) return list.items[i];
    }
    return NULL;
}
