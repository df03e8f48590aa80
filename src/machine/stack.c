/* Changes to the stack: covering, waking, and what `go`, `push`, `pop` and `reset` do to its entries. */
#include "engine.h"

static uint32_t *entry_latches(const Runner *r) { return r->latches + r->chart->chart_latch_words; }

void sfi_tell_state(Runner *r, uint32_t slot, Callback callback) {
    sfsm_id id = r->active[slot];
    if (!id) return;
    sfi_notice(r, sfi_callback_names[callback], id, &r->held[slot].data);
    sfi_invoke(r, r->states[id].on[callback], id, &r->held[slot].data);
}

void sfi_shelve(Runner *r) {
    const sfsm_chart *chart = r->chart;
    Side *side = r->side;
    r->held[0].state = side->stack.count;
    side->stack.items[side->stack.count++] = (Entry){.state = r->active[1], .entered = true};
    for (uint32_t slot = 1; slot < chart->slot_count; slot++) {
        r->held[slot].state = r->active[slot];
        r->held[slot].time = r->times[slot].number;
        r->active[slot] = SFSM_NONE;
    }
    for (uint32_t i = 0; i < chart->entry_latch_words; i++) {
        side->covered_latches.items[side->covered_latches.count++] = entry_latches(r)[i];
        entry_latches(r)[i] = 0;
    }
    side->covered_count++;
    sfi_use_side(r, side);
}

static void cover(Runner *r) {
    sfi_spoil_recording(r);
    for (uint32_t slot = r->chart->slot_count; --slot;) sfi_tell_state(r, slot, PAUSE);
    sfi_shelve(r);
}

/* Makes the covered entry on top the awake one, without telling its states. */
static void uncover(Runner *r) {
    const sfsm_chart *chart = r->chart;
    Side *side = r->side;
    side->stack.count--;
    side->covered_count--;
    sfi_use_side(r, side);
    for (uint32_t slot = 1; slot < chart->slot_count; slot++) {
        r->active[slot] = r->held[slot].state;
        r->times[slot].number = r->held[slot].time;
        r->routines_due |= sfi_is_due(&r->held[slot].task);
    }
    for (uint32_t i = chart->entry_latch_words; i--;)
        entry_latches(r)[i] = side->covered_latches.items[--side->covered_latches.count];
}

static void resume(Runner *r) {
    r->side->resumes++;
    r->side->resumed_in = r->side->frame;
    for (uint32_t slot = 1; slot < r->chart->slot_count; slot++) sfi_tell_state(r, slot, RESUME);
}

void sfi_wake(Runner *r) {
    if (!sfi_is_dormant(r)) return;
    Entry entry = LAST(r->side->stack);
    if (entry.entered) {
        uncover(r);
        resume(r);
    } else {
        r->side->stack.count--;
        sfi_enter_states(r, sfi_move_below(r, SFSM_NONE, entry.state), &entry.value, true);
        sfi_clear(&entry.value);
    }
}

/* Drops what belonged to the entry that has just left the top. */
void sfi_forget_entry(Runner *r) {
    Side *side = r->side;
    uint32_t index = side->stack.count;
    if (side->queue.bound) sfi_queue_drop_bound(&side->queue, index);
    if (!side->errands.count) return;
    Errand *errand = &LAST(side->errands);
    if (errand->end > index) errand->end = index;
    if (errand->first >= index) side->errands.count--;
}

static void remove_top(Runner *r) {
    Side *side = r->side;
    if (!sfi_is_awake(r) && LAST(side->stack).entered) uncover(r);
    if (sfi_is_awake(r)) {
        sfi_exit_states(r, sfi_move_below(r, SFSM_NONE, SFSM_NONE));
    } else {
        Entry entry = side->stack.items[--side->stack.count];
        sfi_note_left(r, &r->states[entry.state], side->stack.count);
        sfi_notice(r, "drop", entry.state, &entry.value);
        sfi_clear(&entry.value);
    }
    sfi_forget_entry(r);
}

void sfi_unwind_to(Runner *r, uint32_t count) {
    while (r->side->stack.count + sfi_is_awake(r) > count) remove_top(r);
}

void sfi_reset(Runner *r, sfsm_id target, const sfsm_value *value) {
    sfi_unwind(r);
    sfi_run_actions(r);
    if (target) sfi_enter_states(r, sfi_move_below(r, SFSM_NONE, target), value, false);
}

void sfi_go(Runner *r, sfsm_id target, const sfsm_value *value) {
    if (!sfi_is_awake(r)) {
        while (r->side->stack.count && !LAST(r->side->stack).entered) remove_top(r);
        if (r->side->stack.count) uncover(r);
        if (sfi_is_awake(r) && sfi_is_inside(r->chart, target, r->active[1])) resume(r);
    }
    Move move = sfi_least_move(r, target);
    sfi_exit_states(r, move);
    sfi_run_actions(r);
    sfi_enter_states(r, move, value, false);
}

static void give_result(Runner *r, const sfsm_value *result) {
    Side *side = r->side;
    uint32_t index = side->stack.count - !sfi_is_awake(r);
    if (!side->errands.count || index >= LAST(side->errands).end) return;
    sfsm_value *to = &side->holdings.items[LAST(side->errands).holding].task.shown.result;
    sfi_clear(to);
    *to = sfi_hold(r, *result);
}

void sfi_pop(Runner *r, const sfsm_value *result) {
    sfsm_id top = sfi_top(r);
    if (top) {
        give_result(r, result);
        remove_top(r);
    }
    sfi_run_actions(r);
    uint32_t covered = r->side->covered_count;
    uint32_t receiver = covered ? sfi_holdings(r->side, r->chart, covered - 1)->state + 1 : 0;
    sfi_wake(r);
    sfi_send_own_event(r, r->states[top].popped_event, receiver, result);
}

Entry *sfi_stage_push(Runner *r, size_t count) {
    Side *side = r->side;
    size_t added = count + sfi_is_awake(r);
    if (side->stack.count + added > SFSM_MAX_STACK) {
        sfi_fail(r, SFSM_LIMIT, "a push is past the limit of 1000000 entries on the stack");
        return NULL;
    }
    bool room = RESERVE(&r->allocator, side->stack, added) &&
                (!r->chart->has_routines || RESERVE(&r->allocator, side->errands, 1)) &&
                (!sfi_is_awake(r) || sfi_side_reserve_cover(side, r->chart, &r->allocator));
    sfi_use_side(r, side);
    if (room) return &side->stack.items[side->stack.count + added - 1];
    sfi_fail(r, SFSM_NO_MEMORY, OUT_OF_MEMORY);
    return NULL;
}

void sfi_push_staged(Runner *r, uint32_t count, uint32_t caller) {
    Side *side = r->side;
    if (sfi_is_awake(r)) cover(r);
    sfi_run_actions(r);
    uint32_t first = side->stack.count, end = side->stack.count = first + count;
    if (caller) side->errands.items[side->errands.count++] = (Errand){caller, first, end};
    for (uint32_t index = first; r->states->latch_count && index < end; index++)
        sfi_note_put(r, &r->states[side->stack.items[index].state], index);
    sfi_wake(r);
}
