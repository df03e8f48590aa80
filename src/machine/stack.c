/* Changes to the stack: covering, waking, and what `go`, `push`, `pop` and `reset` do to its entries. */
#include "engine.h"

NO_INLINE void sfi_tell_state(Runner *r, uint32_t slot, Callback callback) {
    static const sfsm_notice_type types[] = {[ENTER] = SFSM_NOTICE_ENTER,
                                             [EXIT] = SFSM_NOTICE_EXIT,
                                             [PAUSE] = SFSM_NOTICE_PAUSE,
                                             [RESUME] = SFSM_NOTICE_RESUME};
    sfsm_id id = sfi_state_in(r, slot);
    if (slot && !id) return;
    const State *state = &r->chart->states[id];
    if (id) sfi_notice(r, types[callback], id, sfi_awake_data(r, slot));
    if (callback > UPDATE) sfi_invoke(r, sfi_call_of(r->chart, id, callback), sfi_awake_data(r, slot));
    for (uint32_t i = 0; callback <= UPDATE && i < state->calls[callback].count; i++)
        sfi_invoke(r, state->calls[callback].items[i], sfi_awake_data(r, slot));
}

static ALWAYS_INLINE void note_previous(Runner *r) {
    sfsm_id left = r->state.configuration->innermost;
    if (UNLIKELY(!left)) {
        TopEntry top = sfi_runner_top(r);
        left = top.waiting ? SFSM_NONE : sfi_first_innermost(r->chart, top.words, TOP_SLOT);
    }
    if (left) r->state.cells[r->chart->previous_cell].number = left;
}

static bool hears_of_covering(const Runner *r) {
    return r->chart->has_pause_or_resume || r->state.extras->lasting.observers.types;
}

void sfi_cover(Runner *r) {
    if (!sfi_is_awake(r)) return;
    note_previous(r);
    for (uint32_t slot = r->chart->slot_count; hears_of_covering(r) && --slot;) sfi_tell_state(r, slot, PAUSE);
    sfi_edit_stack(r);
    sfi_cover_entry(&r->state, r->chart, r->fresh);
}

/* Makes the covered entry on top the awake one, without telling its states. */
static void uncover(Runner *r) {
    sfi_edit_extras(r);
    sfi_uncover_entry(&r->state, r->chart, r->fresh);
}

static void resume(Runner *r) {
    const sfsm_chart *chart = r->chart;
    r->resumed = r->just_resumed = true;
    r->routines_due |= chart->has_routines && sfi_has_due_routine(r);
    sfi_begin_offers(r);
    for (uint32_t slot = TOP_SLOT; chart->since_cells && slot < chart->slot_count; slot++)
        sfi_restart_since(r, &chart->states[sfi_state_in(r, slot)]);
    for (uint32_t slot = TOP_SLOT; hears_of_covering(r) && slot < chart->slot_count; slot++)
        sfi_tell_state(r, slot, RESUME);
}

void sfi_wake(Runner *r) {
    if (!sfi_is_dormant(r)) return;
    Extras *extras = sfi_edit_stack(r);
    Entry entry = LAST(extras->stack);
    if (entry.entered) {
        uncover(r);
        resume(r);
        return;
    }
    extras->stack.count--;
    extras->pushed_as = r->chart->states[entry.state].popped_event ? entry.state : SFSM_NONE;
    r->waking = true;
    sfi_move_to(r, entry.state, &entry.value);
    r->waking = false;
    if (LIKELY(sfi_is_awake(r))) {
        sfi_clear(&entry.value);
        return;
    }
    /* Memory ran out, so it waits for the next call. */
    extras->stack.count++;
    extras->pushed_as = SFSM_NONE;
    sfi_stop_running(r, STOP_CALL);
}

void sfi_forget_entry(Runner *r) {
    if (r->state.extras == &sfi_no_extras) return;
    Extras *extras = sfi_edit_extras(r);
    uint32_t index = extras->stack.count;
    extras->pushed_as = SFSM_NONE;
    if (extras->queue.bound) sfi_queue_drop_bound(&extras->queue, index);
    if (!extras->calls.count) return;
    PendingCall *call = &LAST(extras->calls);
    if (call->end > index) call->end = index;
    if (call->first >= index) extras->calls.count--;
}

static void remove_top(Runner *r) {
    if (!sfi_is_awake(r) && LAST(r->state.extras->stack).entered) uncover(r);
    if (sfi_is_awake(r)) {
        sfi_exit_entry(r);
    } else {
        Extras *extras = sfi_edit_extras(r);
        Entry entry = extras->stack.items[--extras->stack.count];
        sfi_note_left(r, &r->chart->states[entry.state], extras->stack.count);
        sfi_notice(r, SFSM_NOTICE_DROP, entry.state, &entry.value);
        sfi_clear(&entry.value);
    }
    sfi_forget_entry(r);
}

void sfi_unwind_to(Runner *r, uint32_t count) {
    while (r->state.extras->stack.count + sfi_is_awake(r) > count) remove_top(r);
}

void sfi_reset(Runner *r, sfsm_id target, const sfsm_value *value) {
    note_previous(r);
    sfi_unwind_to(r, 0);
    if (target) sfi_move_to(r, target, value);
}

void sfi_go(Runner *r, sfsm_id target, const sfsm_value *value) {
    if (!sfi_is_awake(r)) {
        while (r->state.extras->stack.count && !LAST(r->state.extras->stack).entered) remove_top(r);
        if (r->state.extras->stack.count) uncover(r);
        if (sfi_is_awake(r) && sfi_is_inside(r->chart, target, sfi_top(r))) resume(r);
    }
    sfi_move_to(r, target, value);
}

static void give_result(Runner *r, const sfsm_value *result) {
    const Extras *extras = r->state.extras;
    uint32_t index = extras->stack.count - !sfi_is_awake(r);
    if (!extras->calls.count || index >= LAST(extras->calls).end) return;
    sfsm_value *to = &extras->tasks.items[LAST(extras->calls).task].shown.result;
    sfi_clear(to);
    *to = sfi_hold(r, *result);
}

Pop sfi_begin_pop(Runner *r, const sfsm_value *result) {
    const Extras *extras = r->state.extras;
    Pop pop = {sfi_top(r), extras->pushed_as};
    if (!pop.state) return pop;
    if (!sfi_is_awake(r) && LAST(extras->stack).entered) pop.pushed_as = LAST(extras->covered).pushed_as;
    note_previous(r);
    give_result(r, result);
    remove_top(r);
    return pop;
}

void sfi_end_pop(Runner *r, Pop pop, const sfsm_value *result) {
    const Extras *extras = r->state.extras;
    sfsm_id event = r->chart->states[pop.state].popped_event, alias = r->chart->states[pop.pushed_as].popped_event;
    uint32_t receiver = extras->covered.count ? LAST(extras->covered).index + 1 : 0;
    sfi_wake(r);
    if (event || alias)
        sfi_send_own_event(r, (Request){.id = event ? event : alias,
                                        .alias = event && alias != event ? alias : SFSM_NONE,
                                        .entry = receiver,
                                        .value = *result});
}

Entry *sfi_stage_push(Runner *r, size_t count) {
    size_t end = r->state.extras->stack.count + count + sfi_is_awake(r);
    if (end > SFSM_MAX_STACK) {
        sfi_fail(r, SFSM_LIMIT, "a push is past the limit of 1000000 entries on the stack");
        return NULL;
    }
    Extras *extras = sfi_edit_stack(r);
    if (!extras) return NULL;
    if (sfi_reserve_entries(extras, r->chart, &r->owner->allocator, sfi_is_awake(r), count) &&
        (!r->chart->has_routines || RESERVE(&r->owner->allocator, extras->calls, 1)))
        return &extras->stack.items[end - 1];
    sfi_fail(r, SFSM_NO_MEMORY, OUT_OF_MEMORY);
    return NULL;
}

void sfi_push_staged(Runner *r, uint32_t count, uint32_t caller) {
    Extras *extras = sfi_edit_stack(r);
    uint32_t first = extras->stack.count, end = extras->stack.count = first + count;
    if (caller) extras->calls.items[extras->calls.count++] = (PendingCall){caller, first, end};
    for (uint32_t index = first; r->chart->states->latch_count && index < end; index++)
        sfi_note_put(r, &r->chart->states[extras->stack.items[index].state], index);
    sfi_wake(r);
}

void sfi_push(Runner *r, sfsm_id state) {
    Entry *entry = sfi_stage_push(r, 1);
    if (!entry) return;
    *entry = (Entry){.state = state};
    sfi_cover(r);
    sfi_push_staged(r, 1, 0);
}

void sfi_pop(Runner *r, const sfsm_value *result) { sfi_end_pop(r, sfi_begin_pop(r, result), result); }
