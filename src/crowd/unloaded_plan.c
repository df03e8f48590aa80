/* Finds how much of the end of a frame a member can have without being loaded. That part is made of calls that need
 * none of its cells, and of checks that the columns can *foresee*: no such call can change how they come out. */
#include "columns.h"

bool sfi_needs_row(const Layout *layout, const Program *program) {
    if (!program) return false;
    if (program->reads_time || program->random || program->kind == SOURCE_NUMBER) return true;
    for (const Use *use = program->uses; use < program->uses + program->use_count; use++) {
        if (use->kind == USE_CALL) continue;
        if (use->kind != USE_READ && use->kind != USE_WRITE) return true;
        if (sfi_is_in_row(layout, use->id)) return true;
    }
    return false;
}

static bool is_unloaded_test(const Layout *layout, const Check *check) {
    return !check->timer && check->when.fn && !sfi_needs_row(layout, sfi_condition_program(check->when));
}

/* A call may well write a shared or a bound variable. */
static bool can_foresee(const Layout *layout, const Check *check) {
    const Program *when = check->timer ? NULL : sfi_condition_program(check->when);
    if (!when || when->random || (when->off_column && !when->has_guard)) return false;
    for (const Use *use = when->uses; use < when->uses + when->use_count; use++)
        if (use->kind == USE_READ && !sfi_is_in_row(layout, use->id)) return false;
    return true;
}

/* Where that part begins. The conditions before `first_untried` run by column already, and foreseeing them as well
 * would cost every row more than it saves the few that stop. */
static FramePosition find_start(const Layout *layout, const FramePlan *frame, uint32_t first_untried) {
    for (uint32_t index = frame->check_count; index--;) {
        const Check *check = &frame->checks[index];
        if (check->verdicts[false] != VERDICT_PASS || !(sfi_has_fixed_timer(check) || is_unloaded_test(layout, check) ||
                                                        (index >= first_untried && can_foresee(layout, check))))
            return (FramePosition){index + 1, BEFORE_CHECK, false};
    }
    for (uint32_t index = frame->update_count; index--;) {
        const Call *call = &frame->updates[index].call;
        if (!call->fn || sfi_needs_row(layout, sfi_action_program((Action){call->fn, call->user})))
            return (FramePosition){index + 1, BEFORE_UPDATE, false};
    }
    return (FramePosition){0, BEFORE_UPDATE, false};
}

/* Lets the stops at the position go on with the next call that is listed. */
static void lead_stops_to(ColumnPlan *plan, FramePosition position, const UnloadedCall *call) {
    for (Stop *stop = plan->stops; stop < plan->stops + plan->stop_count; stop++) {
        if (stop->position.stage != position.stage || stop->position.index != position.index) continue;
        stop->calls = call;
        stop->stays_in_row = plan->foresees = true;
    }
}

void sfi_plan_unloaded_calls(const Layout *layout, ColumnPlan *plan, UnloadedCall *next) {
    const FramePlan *frame = plan->frame;
    const FramePosition end = {frame->check_count, BEFORE_CHECK, false};
    const FramePosition last = plan->stops_all ? plan->stops[plan->stop_count - 1].position : end;
    const FramePosition start = find_start(layout, frame, last.stage == BEFORE_CHECK ? last.index : 0);
    for (uint32_t index = start.index; start.stage == BEFORE_UPDATE && index < frame->update_count; index++) {
        lead_stops_to(plan, (FramePosition){index, BEFORE_UPDATE, false}, next);
        *next++ = (UnloadedCall){frame->updates[index].call, NULL, index};
    }
    uint32_t clock = 0;
    for (uint32_t index = start.stage == BEFORE_CHECK ? start.index : 0; index < frame->check_count; index++) {
        const Check *check = &frame->checks[index];
        const bool is_called = is_unloaded_test(layout, check);
        if (is_called) lead_stops_to(plan, (FramePosition){index, BEFORE_CHECK, false}, next);
        if (!plan->foresees) continue;
        if (sfi_has_fixed_timer(check))
            sfi_limit_clock(plan, &clock, check->time_cell, check->not_before);
        else if (is_called)
            *next++ = (UnloadedCall){
                {NULL, check->when.user, check->trigger->source, check->trigger->part}, check->when.fn, index};
        else
            plan->foreseen[plan->foreseen_count++] = sfi_condition_program(check->when);
    }
    *next = (UnloadedCall){0};
}
