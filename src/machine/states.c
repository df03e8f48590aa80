/* Enters and leaves states within the awake entry: their order, their data, history, and `done` events. */
#include "states.h"

#include "../base/copy.h"

sfsm_value sfi_hold(Runner *r, sfsm_value value) {
    sfsm_status status = sfi_keep(&r->allocator, &value);
    if (status != SFSM_OK) sfi_fail(r, status, sfi_keep_failure(status));
    return value;
}

sfsm_value sfi_fresh_copy(Runner *r, sfsm_value constant) {
    sfsm_status status = constant.type < SFSM_TEXT ? SFSM_OK : sfi_copy(&r->allocator, constant, &constant);
    if (status != SFSM_OK) sfi_fail(r, status, sfi_keep_failure(status));
    return constant;
}

void sfi_send_own_event(Runner *r, sfsm_id event, uint32_t entry, const sfsm_value *value) {
    if (!event) return;
    const Request request = {.verb = SFSM_SEND, .id = event, .entry = entry, .value = *value};
    sfsm_status status = sfi_enqueue(&r->side->queue, &r->allocator, r->chart, &request, NULL);
    if (status != SFSM_OK) sfi_fail(r, status, sfi_enqueue_failure(status));
}

Move sfi_least_move(const Runner *r, sfsm_id target) {
    const State *state = &r->states[target];
    if (sfi_is_active(r, target)) return (Move){state->slot, state->slot + state->width, target};
    sfsm_id above = state->parent;
    while (!sfi_is_active(r, above)) above = r->states[above].parent;
    return sfi_move_below(r, above, target);
}

static NO_INLINE void remember(Runner *r, Move move) {
    for (uint32_t slot = move.low; slot < move.high; slot++) {
        const State *state = &r->states[r->active[slot]];
        if (!state->memory_size) continue;
        memcpy(r->side->history + state->memory, r->active + slot + 1, state->memory_size * sizeof(sfsm_id));
        r->side->remembers = true;
    }
}

void sfi_exit_states(Runner *r, Move move) {
    if (UNLIKELY(r->chart->history_size)) remember(r, move);
    for (uint32_t slot = move.high; slot-- > move.low;)
        if (r->active[slot]) sfi_exit_state(r, slot, r->active[slot], KNOWN_NOTHING);
}

static bool has_finished(const Runner *r, sfsm_id id) {
    const State *state = &r->states[id];
    if (!sfi_is_active(r, id)) return sfi_is_history(state);
    if (state->kind == COMPOUND) return r->states[r->active[state->slot + 1]].kind == FINAL;
    if (state->kind != PARALLEL) return false;
    FOR_EACH_CHILD(region, r->chart, id)
    if (!has_finished(r, region)) return false;
    return true;
}

/* While regions are still being entered the last is not active, which spares a walk over all the others. */
static bool is_still_entering(const Runner *r, uint32_t slot, const State *parallel) {
    while (++slot < parallel->slot + parallel->width)
        if (r->next[slot]) return true;
    return false;
}

void sfi_send_done_events(Runner *r, const State *final) {
    for (sfsm_id id = final->parent; id;) {
        sfi_send_own_event(r, r->states[id].done_event, r->side->stack.count + 1, &sfi_nil);
        id = r->states[id].parent;
        if (r->states[id].kind != PARALLEL || is_still_entering(r, final->slot, &r->states[id]) || !has_finished(r, id))
            return;
    }
}

NO_INLINE void sfi_prepare_unusual(Runner *r, const State *state, Holding *held, bool waited) {
    if (held->data.type == SFSM_NIL) held->data = sfi_fresh_copy(r, state->data);
    if (!waited || state->parent) sfi_note_put(r, state, r->side->stack.count);
    if (state->routine.fn) held->task.stage = TASK_NEW;
    r->routines_due |= state->routine.fn != NULL;
}

static void aim_at_regions(Runner *r, sfsm_id parallel) {
    FOR_EACH_CHILD(region, r->chart, parallel)
    if (!sfi_is_history(&r->states[region])) r->next[r->states[region].slot] = region;
}

static void aim_at_history(Runner *r, const State *history);

/* Notes the way down to `target`, from the slot `low`. */
static inline void aim_at(Runner *r, sfsm_id target, uint32_t low) {
    if (UNLIKELY(sfi_is_history(&r->states[target]))) {
        aim_at_history(r, &r->states[target]);
        target = r->states[target].parent;
    }
    for (; r->states[target].slot >= low; target = r->states[target].parent) r->next[r->states[target].slot] = target;
}

static NO_INLINE void aim_at_history(Runner *r, const State *history) {
    const State *parent = &r->states[history->parent];
    const sfsm_id *memory = r->side->history + parent->memory;
    size_t count = history->kind == DEEP_HISTORY ? parent->memory_size : 1;
    if (*memory)
        memcpy(r->next + history->slot, memory, count * sizeof *memory);
    else
        aim_at(r, history->initial, history->slot);
    if (parent->kind == PARALLEL) aim_at_regions(r, history->parent);
}

static ALWAYS_INLINE void aim_below(Runner *r, uint32_t slot, sfsm_id id) {
    if (r->states[id].kind == PARALLEL)
        aim_at_regions(r, id);
    else if (r->states[id].kind == COMPOUND && !r->next[slot + 1])
        aim_at(r, r->states[id].initial, slot + 1);
}

void sfi_aim_at(Runner *r, sfsm_id target) { aim_at(r, target, 1); }

void sfi_complete_aim(Runner *r) {
    for (uint32_t slot = 1; slot < r->chart->slot_count; slot++)
        if (r->next[slot]) aim_below(r, slot, r->next[slot]);
}

static NO_INLINE void put_step(Runner *r, sfsm_id step, const sfsm_value *value) {
    Side *side = r->side;
    sfi_note_put(r, &r->states[step], side->stack.count);
    side->stack.items[side->stack.count] = (Entry){step, false, sfi_hold(r, *value)};
    side->stack.count++;
}

void sfi_enter_states(Runner *r, Move move, const sfsm_value *value, bool waited) {
    if (UNLIKELY(r->states[move.target].kind == STEP)) {
        put_step(r, move.target, value);
        return;
    }
    aim_at(r, move.target, move.low);
    for (uint32_t slot = move.low; slot < move.high; slot++) {
        sfsm_id id = r->next[slot];
        if (!id) continue;
        r->next[slot] = SFSM_NONE;
        aim_below(r, slot, id);
        sfi_enter_state(r, slot, id, value, waited, KNOWN_NOTHING);
    }
}
