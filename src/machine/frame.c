/* A frame: steps, times, updates, the poll, and steps again. */
#include "engine.h"

/* The machine has settled, so an entry on top that is not awake is a step. */
static ALWAYS_INLINE void run_steps(Runner *r) {
    if (!sfi_is_awake(r)) sfi_run_steps(r);
}

static ALWAYS_INLINE bool is_running(const Runner *r, uint32_t slot, uint32_t resumes) {
    return !r->stop && r->active[slot] && r->held[slot].entered_in != r->side->frame && r->side->resumes == resumes;
}

static ALWAYS_INLINE void run_update(Runner *r, uint32_t slot) {
    sfsm_id id = r->active[slot];
    if (!r->states[id].on[UPDATE].fn) return;
    sfi_invoke(r, r->states[id].on[UPDATE], id, &r->held[slot].data);
    sfi_settle(r);
}

static ALWAYS_INLINE void run_routine(Runner *r, uint32_t slot, uint32_t resumes) {
    if (LIKELY(!r->chart->has_routines) || !is_running(r, slot, resumes) || !r->held[slot].task.stage) return;
    sfi_continue_routine(r, slot);
    sfi_settle(r);
}

static ALWAYS_INLINE void run_updates_after(Runner *r, uint32_t slot, uint32_t resumes) {
    while (++slot < r->chart->slot_count) {
        if (is_running(r, slot, resumes)) run_update(r, slot);
        run_routine(r, slot, resumes);
    }
}

static ALWAYS_INLINE void act(Runner *r, double dt) {
    sfi_settle(r);
    run_steps(r);
    if (UNLIKELY(r->stop > STOP_HALTED)) return;
    const sfsm_chart *chart = r->chart;
    uint32_t slots = chart->slot_count, resumes = r->side->resumes;
    if (chart->keeps_time) r->times[0].number += dt;
    for (uint32_t slot = 1; slot < slots; slot++)
        if (is_running(r, slot, resumes)) r->times[slot].number += dt;
    if (r->states->on[UPDATE].fn && !sfi_is_finished(r)) run_update(r, 0);
    run_updates_after(r, 0, resumes);
}

static ALWAYS_INLINE void poll(Runner *r, const Handover *from) {
    sfi_poll_states(r, from);
    run_steps(r);
    sfi_settle(r);
}

static ALWAYS_INLINE void begin_frame(Runner *r, double dt) {
    r->side->frame++;
    r->side->half_done = false;
    r->in_frame = true;
    sfi_set_dt(r, dt);
}

static ALWAYS_INLINE void end_frame(Runner *r) {
    r->in_frame = false;
    sfi_set_dt(r, 0);
}

void sfi_run_frame(Runner *r, double dt) {
    begin_frame(r, dt);
    act(r, dt);
    poll(r, NULL);
    end_frame(r);
}

void sfi_finish_frame(Runner *r, double dt, const Handover *from) {
    begin_frame(r, dt);
    poll(r, from);
    end_frame(r);
}

static inline bool is_valid_dt(double dt) { return dt >= 0 && dt < HUGE_VAL; }

sfsm_status sfi_check_dt(Runner *r, double dt) {
    if (LIKELY(is_valid_dt(dt))) return SFSM_OK;
    return sfi_refuse_call(r, SFSM_INVALID, "dt must be a finite number of seconds, 0 or more, not %s",
                           dt < 0   ? "a negative one"
                           : dt > 0 ? "infinity"
                                    : "NaN");
}

static ALWAYS_INLINE sfsm_status begin_timed_call(sfsm_machine *machine, double dt, const char *what) {
    if (UNLIKELY(!machine)) return SFSM_INVALID;
    Runner *r = sfi_home_of(machine);
    sfsm_status status = sfi_check_dt(r, dt);
    return status == SFSM_OK ? sfi_begin_call(r, machine, what) : status;
}

static NO_INLINE sfsm_status update_anyhow(sfsm_machine *machine, double dt) {
    sfsm_status status = begin_timed_call(machine, dt, "update");
    if (status != SFSM_OK) return status;
    Runner *r = sfi_home_of(machine);
    sfi_run_frame(r, dt);
    return sfi_end_call(r, SFSM_OK);
}

static NO_INLINE sfsm_status go_on_with_poll(Runner *r, const Handover *from) {
    sfi_stir(r);
    poll(r, from);
    end_frame(r);
    return sfi_end_call(r, SFSM_OK);
}

/* The slot's update has just run, and stirred the machine. Nothing has been applied, so nothing has resumed. */
static NO_INLINE sfsm_status go_on_with_updates(Runner *r, uint32_t slot) {
    uint32_t resumes = r->side->resumes;
    sfi_settle(r);
    run_updates_after(r, slot, resumes);
    return go_on_with_poll(r, NULL);
}

/* A calm machine's states are all running, so like a crowd's columns this runs their updates and conditions, and hands
 * over as soon as there is more to do. */
static ALWAYS_INLINE sfsm_status update_calmly(Runner *r, double dt) {
    const State **first = r->running, **end = r->running_end;
    r->flags = RUNNER_BUSY;
    begin_frame(r, dt);
    for (const State **state = first; state < end; state++) r->times[(*state)->slot].number += dt;
    for (const State **state = first; state < end; state++) {
        uint32_t slot = (*state)->slot;
        Action update = (*state)->on[UPDATE];
        if (!update.fn) continue;
        update.fn(sfi_uncounted_call_for(r, r->active[slot], update.user, &r->held[slot].data));
        if (UNLIKELY(!r->calm)) return go_on_with_updates(r, slot);
    }
    for (const State **state = first; state < end; state++) {
        const TriggerList *polled = &(*state)->polled;
        bool blocked = false;
        for (uint32_t place = 0; place < polled->count; place++) {
            const Trigger *trigger = polled->items[place];
            if (UNLIKELY(r->latched | blocked) && !sfi_is_tried(r, trigger, blocked)) continue;
            bool holds = sfi_holds(r, trigger);
            if (LIKELY(!(holds | trigger->inward) && r->calm)) continue;
            Verdict verdict = sfi_verdict(r, trigger, holds);
            if (!r->calm || !sfi_changes_nothing(verdict))
                return go_on_with_poll(r, &(Handover){trigger->slot, place, holds, blocked});
            blocked |= verdict == VERDICT_THERE;
        }
    }
    end_frame(r);
    r->flags = 0;
    return SFSM_OK;
}

sfsm_status sfsm_update(sfsm_machine *machine, double dt) {
    if (LIKELY(is_valid_dt(dt) && (sfi_is_calm(machine) || sfi_calm_down(machine))))
        return update_calmly(sfi_lone_runner(machine), dt);
    return update_anyhow(machine, dt);
}

sfsm_status sfsm_act(sfsm_machine *machine, double dt) {
    sfsm_status status = begin_timed_call(machine, dt, "act");
    if (status != SFSM_OK) return status;
    Runner *r = sfi_home_of(machine);
    begin_frame(r, dt);
    act(r, dt);
    end_frame(r);
    r->side->half_done = !(r->config[0] & CONFIG_CLOSED);
    r->side->half_stop = r->stop;
    r->side->half_dt = dt;
    return sfi_end_call(r, SFSM_OK);
}

sfsm_status sfsm_poll(sfsm_machine *machine) {
    sfsm_status status = begin_timed_call(machine, 0, "poll");
    if (status != SFSM_OK) return status;
    Runner *r = sfi_home_of(machine);
    if (r->side->half_done) {
        r->side->half_done = false;
        r->stop = r->side->half_stop;
        r->in_frame = true;
        sfi_set_dt(r, r->side->half_dt);
        /* A request between the halves may have run away, and left the machine unsettled. */
        if (r->side->queue.requests.count > r->side->queue.head + r->side->queue.bound || sfi_is_dormant(r))
            sfi_settle(r);
    } else {
        begin_frame(r, 0);
        sfi_settle(r);
    }
    poll(r, NULL);
    end_frame(r);
    return sfi_end_call(r, SFSM_OK);
}

sfsm_status sfsm_halt(sfsm_machine *machine) {
    if (!machine) return SFSM_INVALID;
    if (sfsm_closed(machine)) return sfi_refuse_closed(sfi_home_of(machine));
    Runner *r = sfi_runner_of(machine);
    if (r && (r->in_condition || r->probes))
        return sfi_refuse_call(r, SFSM_BUSY, "a condition cannot make the request 'halt'");
    if (!r || !r->in_frame || (r->stop & STOP_HALTED)) return SFSM_OK;
    r->stop |= STOP_HALTED;
    sfi_stir(r);
    sfi_notice(r, "halt", r->env.call.state, &sfi_nil);
    return SFSM_OK;
}
