/* Tests a trigger's timer and condition, and keeps what the poll remembers of them. */
#include "../plan/timers.h"
#include "engine.h"

bool sfi_test(Runner *r, Condition condition, const Trigger *trigger) {
    if (!condition.fn) return true;
    uint32_t failures = r->env.failures;
    r->in_condition = true;
    if (r->flags & RUNNER_DETAILED) r->env.call.data = sfi_awake_data(r, trigger->slot);
    bool holds = condition.fn(sfi_call_for(r, trigger->source, trigger->part, condition.user));
    r->env.call.data = &sfi_nil;
    r->in_condition = false;
    return holds && r->env.failures == failures;
}

double sfi_read_timer(Runner *r, const Trigger *trigger) {
    const Timer *timer = &trigger->timer;
    if (sfi_has_stale_seconds(r, timer)) {
        uint32_t failures = r->env.failures;
        sfi_test(r, (Condition){sfi_run_condition, timer->program}, trigger);
        if (r->env.failures != failures) return HUGE_VAL;
    }
    return sfi_due_time(timer, r->state.cells);
}

/* A state's last calls on entry are those that draw its timers, in order. */
void sfi_draw_missing_timers(Runner *r) {
    for (uint32_t slot = 0; slot < r->chart->slot_count; slot++) {
        const State *state = &r->chart->states[sfi_state_in(r, slot)];
        for (uint32_t i = state->slot == slot ? state->trigger_count : 0, call = state->calls[ENTER].count; i--;) {
            const Timer *timer = &r->chart->triggers[state->first_trigger + i].timer;
            call -= timer->drawn;
            if (!timer->drawn || !isnan(r->state.cells[timer->seconds_cell].number)) continue;
            r->state.cells[timer->seconds_cell].number = HUGE_VAL;
            sfi_invoke(r, state->calls[ENTER].items[call], sfi_awake_data(r, slot));
        }
    }
    Extras *extras = (Extras *)r->state.extras;
    extras->has_undrawn_timers = false;
    for (uint32_t i = 0; i < extras->covered_cells.count; i++)
        extras->has_undrawn_timers |= isnan(extras->covered_cells.items[i].number);
    r->flags |= RUNNER_UNSETTLED;
}

bool sfi_holds(Runner *r, const Trigger *trigger) {
    const Timer *timer = &trigger->timer;
    if (timer->kind && !sfi_has_reached(r->state.cells[timer->time_cell].number, sfi_read_timer(r, trigger)))
        return false;
    return sfi_test(r, trigger->when, trigger);
}

void sfi_follow_verdict(Runner *r, const Trigger *trigger, Verdict verdict) {
    const sfsm_chart *chart = r->chart;
    if (r->probes || sfi_changes_nothing(verdict)) return;
    uint32_t *words = sfi_edit_configuration(r);
    if (verdict == VERDICT_START_HOLD) {
        sfi_set_latch(chart, words, trigger->holding_latch, true);
        r->state.cells[trigger->timer.start_cell] = r->state.cells[trigger->timer.time_cell];
    } else if (verdict == VERDICT_SPEND) {
        sfi_set_latch(chart, words, trigger->spent_latch, true);
    } else {
        sfi_set_latch(chart, words, trigger->reached_latch, false);
        if (r->state.extras->reached_at) r->state.extras->reached_at[trigger->reached_latch] = 0;
        sfi_set_latch(chart, words, trigger->holding_latch, false);
        if (trigger->holding_latch) sfi_set_latch(chart, words, trigger->spent_latch, false);
    }
}

void sfi_note_put(Runner *r, const State *state, uint32_t index) {
    if (state->aimed_by.count)
        sfi_note_reached(r->chart, sfi_edit_configuration(r), state, true, r->state.extras->reached_at, index);
}

void sfi_note_left(Runner *r, const State *state, uint32_t index) {
    if (state->aimed_by.count)
        sfi_note_reached(r->chart, sfi_edit_configuration(r), state, false, r->state.extras->reached_at, index);
}
