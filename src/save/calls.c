/* The way in and out of every call on saves, and going through its machines. */
#include "save.h"

static sfsm_status run(const Subject *subject, const CallOnSaves *call) {
    Walk walk;
    sfi_begin_walk(&walk, &subject->owner->allocator, call->codec);
    call->work(&walk, subject, call->user);
    sfi_end_walk(&walk);
    if (sfi_walking(&walk)) return SFSM_OK;
    return sfi_refuse_call(subject->owner, walk.error.status, "cannot %s: %s", call->action, walk.error.message);
}

static sfsm_status run_on_machine(Runner *r, void *call) { return run(&(Subject){r->owner, r, NULL, 1, 0}, call); }

sfsm_status sfi_call_beside(sfsm_machine *machine, const CallOnSaves *call) {
    return run(&(Subject){sfi_owner_of(machine), NULL, NULL, 1, 0}, call);
}

static Subject crowd_as_it_is(sfsm_crowd *crowd) {
    return (Subject){&crowd->owner, &crowd->runner, crowd, crowd->roster.members, crowd->roster.tidyings};
}

Subject sfi_whole_crowd(sfsm_crowd *crowd) {
    sfi_tidy_crowd(crowd);
    return crowd_as_it_is(crowd);
}

/* The host's `encode`, `decode` and `migrate` run inside the call, so that they cannot free the machine meanwhile. */
sfsm_status sfi_call_on_any(sfsm_machine *machine, sfsm_crowd *crowd, const CallOnSaves *call) {
    if (!crowd) return sfi_with_machine(machine, run_on_machine, (void *)(uintptr_t)call);
    if (sfi_is_busy(&crowd->owner)) return sfi_refuse_busy(&crowd->owner, call->name);
    const Subject subject = call->skips_tidying ? crowd_as_it_is(crowd) : sfi_whole_crowd(crowd);
    sfi_begin_crowd_call(crowd);
    return sfi_end_crowd_call(crowd, run(&subject, call));
}

/* An observer may be told of a step in the middle of a change, but is given no data. */
static bool is_in_step(const Runner *r) {
    return r && !r->probes && r->chart->states[r->env.call.state].kind == STEP && r->env.call.data != &sfi_nil;
}

sfsm_status sfi_call_on(sfsm_machine *machine, sfsm_crowd *crowd, const CallOnSaves *call) {
    if (machine && !sfsm_closed(machine)) {
        Owner *owner = sfi_owner_of(machine);
        if (*sfi_view(machine).words & CONFIG_UNSTARTED) return sfi_refuse_unstarted(owner);
        if (sfi_is_busy(owner) && !is_in_step(sfi_runner_of(machine)))
            return sfi_refuse_call(owner, SFSM_BUSY, "'%s' works only between calls, or inside a step of the machine",
                                   call->name);
    }
    return sfi_call_on_any(machine, crowd, call);
}

bool sfi_check_positions(Walk *walk, const Subject *subject) {
    if (LIKELY(!subject->crowd || subject->crowd->roster.tidyings == subject->tidyings)) return sfi_walking(walk);
    return sfi_stop(walk, SFSM_BUSY, NULL, "the crowd's members changed meanwhile");
}

bool sfi_begin_row(RowMaker *maker, const Subject *subject, uint32_t position, View *view, StateRow *row) {
    if (!sfi_check_positions(maker->walk, subject)) return false;
    *view = sfi_subject_view(subject, position);
    row->shape = sfi_shape_of(maker, view);
    row->generator = *view->generator;
    row->membership = (Membership){0};
    if (subject->crowd)
        row->membership = (Membership){sfi_identity_at(&subject->crowd->roster, position).number,
                                       sfi_row_of(subject->crowd, position).block->group->kind.tier};
    if (UNLIKELY(!row->shape)) sfi_blame_member(maker->walk, subject, position);
    return row->shape != NULL;
}

void sfi_blame_field(Walk *walk, const Field *field) {
    if (!sfi_walking(walk) && field->holder)
        sfi_error_prepend(&walk->error, "%s '%.200s': ", field->holder_kind, field->holder);
}

void sfi_blame_member(Walk *walk, const Subject *subject, uint32_t position) {
    if (subject->crowd && walk->error.status == SFSM_INVALID)
        sfi_error_prepend(&walk->error, "member %lu: ", position + 1UL);
}
