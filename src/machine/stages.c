/* A lone machine's frame in stages, between which a binding runs its own callbacks. This goes through the frame's plan
 * only while nothing changes, as a crowd does by column, and leaves all else to sfi_finish_frame. */
#include "frame_parts.h"

/* Whether a callback has made a request, failed, or done anything else that the plan does not allow for. */
static inline bool is_disturbed(const Runner *r) { return (r->flags & ~RUNNER_STACKED) != RUNNER_BUSY; }

static inline sfsm_stage stop_at(sfsm_frame *frame, sfsm_stage stage, FrameStage place, uint32_t index) {
    frame->place = place;
    frame->index = index;
    return stage;
}

static ALWAYS_INLINE sfsm_stage stage_checks(Runner *r, sfsm_frame *frame, const FramePlan *plan, uint32_t first) {
    FramePosition at = {first, BEFORE_CHECK, false};
    if (!skip_checks(r, plan, &at, true)) {
        leave_frame(r);
        r->flags &= RUNNER_STACKED;
        return SFSM_STAGE_OVER;
    }
    const Check *check = &plan->checks[at.index];
    if (UNLIKELY(check->timer || check->when.fn != frame->condition))
        return stop_at(frame, SFSM_STAGE_REST, at.stage, at.index);
    r->in_condition = true;
    sfi_call_for(r, check->trigger->source, check->trigger->part, frame->user = check->when.user);
    return stop_at(frame, SFSM_STAGE_CONDITION, BEFORE_CHECK, at.index);
}

static ALWAYS_INLINE sfsm_stage stage_updates(Runner *r, sfsm_frame *frame, const FramePlan *plan, uint32_t first) {
    for (uint32_t index = first; index < plan->update_count; index++) {
        const Update *update = &plan->updates[index];
        if (update->numeric) {
            sfi_run(update->numeric, &r->env);
            continue;
        }
        if (UNLIKELY(update->call.fn != frame->update)) return stop_at(frame, SFSM_STAGE_REST, BEFORE_UPDATE, index);
        sfi_call_for(r, update->call.state, update->call.part, frame->user = update->call.user);
        return stop_at(frame, SFSM_STAGE_UPDATE, BEFORE_UPDATE, index);
    }
    return stage_checks(r, frame, plan, 0);
}

sfsm_stage sfsm_frame_begin(sfsm_machine *machine, sfsm_frame *frame, double dt) {
    if (UNLIKELY(!is_valid_dt(dt) || !sfi_is_ready(machine))) return SFSM_STAGE_DECLINED;
    Runner *r = sfi_lone_runner(machine);
    const FramePlan *plan = sfi_load_pointer(&r->state.configuration->frame);
    if (UNLIKELY(!plan || (r->flags && (r->flags != RUNNER_STACKED || !sfi_is_awake(r))))) return SFSM_STAGE_DECLINED;
    r->flags |= RUNNER_BUSY;
    r->in_frame = true;
    sfi_set_dt(r, dt);
    run_clocks(r, plan, dt, true);
    frame->plan = plan;
    return stage_updates(r, frame, plan, 0);
}

sfsm_stage sfsm_frame_continue(sfsm_machine *machine, sfsm_frame *frame, bool holds) {
    Runner *r = sfi_lone_runner(machine);
    const FramePlan *plan = frame->plan;
    if (frame->place == BEFORE_UPDATE) {
        if (UNLIKELY(is_disturbed(r))) return stop_at(frame, SFSM_STAGE_REST, AFTER_UPDATE, frame->index);
        return stage_updates(r, frame, plan, frame->index + 1);
    }
    r->in_condition = false;
    if (LIKELY(!is_disturbed(r) && plan->checks[frame->index].verdicts[holds] == VERDICT_PASS))
        return stage_checks(r, frame, plan, frame->index + 1);
    return stop_at(frame, SFSM_STAGE_REST, holds && !(r->flags & RUNNER_FAILED) ? CHECK_HELD : CHECK_FAILED,
                   frame->index);
}

sfsm_status sfsm_frame_finish(sfsm_machine *machine, const sfsm_frame *frame) {
    Runner *r = sfi_lone_runner(machine);
    r->in_condition = false;
    sfi_finish_frame(r, r->env.call.dt, frame->plan, (FramePosition){frame->index, (uint8_t)frame->place, false});
    return sfi_end_call(r, SFSM_OK);
}
