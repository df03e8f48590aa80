/* Entering and leaving one state. */
#ifndef SFSM_MACHINE_STATES_H
#define SFSM_MACHINE_STATES_H

#include "engine.h"

void sfi_prepare_unusual(Runner *r, const State *state, Holding *held, bool waited);

/* What the caller knows of a state and its machine. The code for everything else falls away. */
typedef enum Known {
    KNOWN_NOTHING,
    KNOWN_PLAIN, /* the state is plain, and no crowd is recording */
    KNOWN_BARE   /* also, it has no callback, data or latch to see to, and the machine is calm between frames */
} Known;

static ALWAYS_INLINE void sfi_exit_state(Runner *r, uint32_t slot, sfsm_id id, Known known) {
    const State *state = &r->states[id];
    Holding *held = &r->held[slot];
    if (known < KNOWN_BARE) {
        if (UNLIKELY(!known && !state->plain) && held->task.stage) sfi_cancel_routine(r, slot);
        sfi_notice(r, "exit", id, &held->data);
        sfi_invoke(r, state->on[EXIT], id, &held->data);
        if (UNLIKELY(held->data.type != SFSM_NIL)) sfi_clear(&held->data);
        for (uint32_t i = 0; i < state->latch_count; i++) sfi_clear_latch(r, state->first_latch + i);
    }
    r->active[slot] = SFSM_NONE;
    if (UNLIKELY(!known && !state->plain)) sfi_note_left(r, state, r->side->stack.count);
}

static ALWAYS_INLINE void sfi_enter_state(Runner *r, uint32_t slot, sfsm_id id, const sfsm_value *value, bool waited,
                                          Known known) {
    r->active[slot] = id;
    r->times[slot].number = 0;
    if (known == KNOWN_BARE) return;
    const State *state = &r->states[id];
    Holding *held = &r->held[slot];
    if (UNLIKELY(!known && r->recording)) sfi_record_entry(r, slot);
    held->entered_in = r->side->frame;
    if (UNLIKELY(value->type != SFSM_NIL)) held->data = sfi_hold(r, *value);
    if (UNLIKELY(!known && !state->plain)) sfi_prepare_unusual(r, state, held, waited);
    sfi_notice(r, "enter", id, &held->data);
    sfi_invoke(r, state->on[ENTER], id, &held->data);
    if (UNLIKELY(!known && state->kind == FINAL)) sfi_send_done_events(r, state);
}

#endif
