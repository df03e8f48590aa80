/* A frame: steps, then its plan's clocks, updates and checks, then steps again.
 *
 * States that come up during a frame wait for the next. So the plan of the configuration in which the clocks run has
 * all that is left to do, whatever changes; once something has, each of its parts is run only if its state still is. */
#include "../plan/chain.h"
#include "frame_parts.h"

static NO_INLINE const FramePlan *make_frame_plan(Runner *r) {
    const FramePlan *plan = sfi_configuration(r)->number ? sfi_cached_frame(r->chart, r->state.configuration) : NULL;
    if (plan) return plan;
    Workspace *workspace = sfi_workspace(r);
    size_t size = sfi_frame_plan_size(r->chart, sfi_words(r));
    if (workspace && RESERVE(&r->owner->allocator, workspace->frame_plan, size / sizeof(uint64_t)))
        return sfi_make_frame_plan(r->chart, sfi_words(r), workspace->frame_plan.items);
    sfi_fail(r, SFSM_NO_MEMORY, OUT_OF_MEMORY);
    return NULL;
}

static ALWAYS_INLINE const FramePlan *frame_plan(Runner *r) {
    const FramePlan *plan = sfi_load_pointer(&r->state.configuration->frame);
    return LIKELY(plan) ? plan : make_frame_plan(r);
}

/* The machine has settled, so an entry on top that is not awake is a step. */
static ALWAYS_INLINE void run_steps(Runner *r) {
    if (UNLIKELY(r->flags & RUNNER_STACKED) && !sfi_is_awake(r)) sfi_run_steps(r);
}

/* ---- Acting ---- */

static NO_INLINE bool is_updated(const Runner *r, const Update *update) {
    if (!update->slot) return r->stop <= STOP_HALTED && !sfi_is_finished(r);
    return sfi_state_in(r, update->slot) == update->call.state && is_running(r, update->slot);
}

static ALWAYS_INLINE void run_updates(Runner *r, const FramePlan *plan, uint32_t first) {
    for (const Update *update = plan->updates + first, *end = plan->updates + plan->update_count; update < end;
         update++) {
        if (has_changed(r, false) && !is_updated(r, update)) continue;
        if (update->numeric)
            sfi_run(update->numeric, &r->env);
        else if (LIKELY(update->call.fn && !(r->flags & RUNNER_DETAILED)))
            update->call.fn(sfi_call_for(r, update->call.state, update->call.part, update->call.user));
        else if (update->call.fn)
            sfi_invoke(r, update->call, sfi_awake_data(r, update->slot));
        else
            sfi_continue_routine(r, update->slot);
        sfi_settle(r);
    }
}

/* Returns whether the frame goes on. */
static NO_INLINE bool run_before_clocks(Runner *r, double dt) {
    sfi_settle(r);
    run_steps(r);
    r->just_resumed = false;
    if (r->stop > STOP_HALTED) return false;
    if (r->state.extras->has_undrawn_timers) sfi_draw_missing_timers(r);
    sfi_age_kept_events(r, dt);
    return true;
}

/* Returns the plan, or NULL if the frame has stopped. */
static ALWAYS_INLINE const FramePlan *act(Runner *r, double dt) {
    if (UNLIKELY(r->flags != RUNNER_BUSY) && !run_before_clocks(r, dt)) return NULL;
    const FramePlan *plan = frame_plan(r);
    if (UNLIKELY(!plan)) return NULL;
    run_clocks(r, plan, dt, false);
    run_updates(r, plan, 0);
    return plan;
}

/* ---- Polling ---- */

static ALWAYS_INLINE void poll_checks(Runner *r, const FramePlan *plan, uint32_t first) {
    FramePosition at = {first, BEFORE_CHECK, false};
    if (UNLIKELY(skip_checks(r, plan, &at, false))) sfi_poll_from(r, plan, at);
}

static NO_INLINE void offer_kept_events(Runner *r) {
    if (r->stop) return;
    sfi_begin_offers(r);
    sfi_settle(r);
}

static ALWAYS_INLINE void poll(Runner *r, const FramePlan *plan) {
    if (UNLIKELY(r->flags & RUNNER_DETAILED) && r->state.extras->kept.count) offer_kept_events(r);
    if (LIKELY(plan)) poll_checks(r, plan, 0);
}

/* ---- Whole frames ---- */

static NO_INLINE void count_frame(Runner *r) {
    if (r->state.extras == &sfi_no_extras) return;
    Extras *extras = (Extras *)r->state.extras; /* the count has no bearing on the flags */
    extras->frame++;
    if (!extras->half.is_open) return;
    extras->half.is_open = false;
    sfi_resume_turn(r);
}

static ALWAYS_INLINE void begin_frame(Runner *r, double dt) {
    if (UNLIKELY(r->flags & (RUNNER_STACKED | RUNNER_DETAILED))) count_frame(r);
    r->in_frame = true;
    sfi_set_dt(r, dt);
}

static ALWAYS_INLINE void end_frame(Runner *r) {
    if (UNLIKELY(r->flags != RUNNER_BUSY)) {
        run_steps(r);
        sfi_settle(r);
    }
    leave_frame(r);
}

static ALWAYS_INLINE void run_frame(Runner *r, double dt) {
    begin_frame(r, dt);
    poll(r, act(r, dt));
    end_frame(r);
}

void sfi_run_frame(Runner *r, double dt) { run_frame(r, dt); }

void sfi_finish_frame(Runner *r, double dt, const FramePlan *plan, FramePosition from) {
    if (UNLIKELY(from.stage == BEFORE_CLOCKS)) {
        sfi_run_frame(r, dt);
        return;
    }
    begin_frame(r, dt);
    if (from.stage == AFTER_UPDATE) sfi_settle(r);
    if (from.stage <= AFTER_UPDATE) {
        run_updates(r, plan, from.index + (from.stage == AFTER_UPDATE));
        poll(r, plan);
    } else if (from.stage == BEFORE_CHECK && !from.blocked) {
        poll_checks(r, plan, from.index);
    } else {
        sfi_poll_from(r, plan, from);
    }
    end_frame(r);
}

sfsm_status sfi_check_dt(Owner *owner, double dt) {
    if (LIKELY(is_valid_dt(dt))) return SFSM_OK;
    return sfi_refuse_call(owner, SFSM_INVALID, "dt must be a finite number of seconds, 0 or more, not %s",
                           dt < 0   ? "a negative one"
                           : dt > 0 ? "infinity"
                                    : "NaN");
}

static sfsm_status begin_timed_call(sfsm_machine *machine, double dt, const char *what) {
    sfsm_status status = machine ? sfi_check_dt(sfi_owner_of(machine), dt) : SFSM_INVALID;
    return status == SFSM_OK ? sfi_begin_call(machine, what) : status;
}

static NO_INLINE sfsm_status update_in_turn(sfsm_machine *machine, double dt) {
    sfsm_status status = begin_timed_call(machine, dt, "update");
    if (status != SFSM_OK) return status;
    Runner *r = sfi_owner_of(machine)->runner;
    sfi_run_frame(r, dt);
    return sfi_end_call(r, SFSM_OK);
}

static NO_INLINE sfsm_status update_lone(Runner *r, double dt) {
    r->flags |= RUNNER_BUSY;
    run_frame(r, dt);
    return sfi_end_call(r, SFSM_OK);
}

static NO_INLINE sfsm_status finish_chained_frame(Runner *r, uint32_t check) {
    const FramePlan *plan = sfi_load_pointer(&r->state.configuration->frame);
    r->flags |= RUNNER_BUSY;
    sfi_finish_frame(r, r->state.cells[DT_CELL].number, plan, (FramePosition){check, BEFORE_CHECK, false});
    return sfi_end_call(r, SFSM_OK);
}

sfsm_status sfsm_update(sfsm_machine *machine, double dt) {
    if (UNLIKELY(!is_valid_dt(dt) || !sfi_is_ready(machine))) return update_in_turn(machine, dt);
    Runner *r = sfi_lone_runner(machine);
    const FramePlan *plan = sfi_load_pointer(&r->state.configuration->frame);
    if (UNLIKELY(!plan || !plan->chain || r->flags)) return update_lone(r, dt);
    /* Like a crowd's columns, a chain runs until a check may come to something, and only then does a call begin. */
    uint32_t stop = sfi_run_chain(plan->chain, r->state.cells, dt);
    return UNLIKELY(stop) ? finish_chained_frame(r, stop - 1) : SFSM_OK;
}

sfsm_status sfsm_act(sfsm_machine *machine, double dt) {
    sfsm_status status = begin_timed_call(machine, dt, "act");
    if (status != SFSM_OK) return status;
    Runner *r = sfi_owner_of(machine)->runner;
    begin_frame(r, dt);
    act(r, dt);
    leave_frame(r);
    Extras *extras = *sfi_words(r) & CONFIG_CLOSED ? NULL : sfi_edit_extras(r);
    if (extras) extras->half = (HalfFrame){true, r->resumed, r->stop, dt};
    return sfi_end_call(r, SFSM_OK);
}

void sfi_reopen_half_frame(Runner *r) {
    const HalfFrame *half = &r->state.extras->half;
    r->in_frame = true;
    r->stop = half->stop;
    r->flags |= RUNNER_CHANGED;
    sfi_set_dt(r, half->dt);
}

sfsm_status sfsm_poll(sfsm_machine *machine) {
    sfsm_status status = begin_timed_call(machine, 0, "poll");
    if (status != SFSM_OK) return status;
    Runner *r = sfi_owner_of(machine)->runner;
    const Extras *extras = r->state.extras;
    if (extras->half.is_open) {
        sfi_reopen_half_frame(r);
        sfi_edit_extras(r)->half.is_open = false;
        /* A request between the halves may have run away, and left the machine unsettled. */
        if (extras->queue.requests.count > extras->queue.head + extras->queue.bound || sfi_is_dormant(r)) sfi_settle(r);
    } else {
        begin_frame(r, 0);
        sfi_settle(r);
        r->flags |= RUNNER_CHANGED; /* since a step may be on top */
    }
    poll(r, frame_plan(r));
    end_frame(r);
    return sfi_end_call(r, SFSM_OK);
}

sfsm_status sfsm_halt(sfsm_machine *machine) {
    if (!machine) return SFSM_INVALID;
    if (sfi_is_closed(machine)) return sfi_refuse_closed(sfi_owner_of(machine));
    Runner *r = sfi_runner_of(machine);
    if (r && (r->in_condition || r->probes))
        return sfi_refuse_call(r->owner, SFSM_BUSY, "a condition cannot make the request 'halt'");
    if (!r || !r->in_frame || (r->stop & STOP_HALTED)) return SFSM_OK;
    sfi_stop_running(r, STOP_HALTED);
    sfi_notice(r, SFSM_NOTICE_HALT, r->env.call.state, &sfi_nil);
    return SFSM_OK;
}
