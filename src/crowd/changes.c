/* The list of members whose first innermost state has changed, for a host that has asked for it. */
#include "crowd.h"

sfsm_id sfi_stored_innermost(const sfsm_crowd *crowd, uint32_t position) {
    sfsm_id innermost = sfi_row_of(crowd, position).block->group->innermost;
    /* With no entry awake, it depends on the stack. */
    if (!innermost) sfi_view_states(sfi_stored_view(crowd, position), crowd->owner.chart, &innermost, 1);
    return innermost;
}

/* A host that has stopped asking must not use up all memory. Each member may change several times in one frame. */
static bool has_room(sfsm_crowd *crowd, uint32_t count) {
    ChangeList *changes = &crowd->changes;
    if (crowd->roster.members > changes->most_members) changes->most_members = crowd->roster.members;
    return !changes->are_lost && count < SFSM_SPARE_CHANGES + (uint64_t)SFSM_CHANGES_PER_MEMBER * changes->most_members;
}

void sfi_add_change(sfsm_crowd *crowd, sfsm_change change) {
    ChangeList *changes = &crowd->changes;
    if (change.from == change.to) return;
    changes->are_lost =
        !has_room(crowd, changes->kept.count) || !APPEND(&crowd->owner.allocator, changes->kept, change);
}

void sfi_note_change(sfsm_crowd *crowd, uint32_t position, sfsm_id from, sfsm_id to) {
    const Roster *roster = &crowd->roster;
    if (from != to)
        sfi_add_change(
            crowd, (sfsm_change){sfi_member_at(roster, position), sfi_identity_at(roster, position).number, from, to});
}

bool sfi_retire_handle(sfsm_crowd *crowd, sfsm_machine *member) {
    ChangeList *changes = &crowd->changes;
    if (!changes->are_kept) return false;
    changes->are_lost = !has_room(crowd, changes->retired.count - changes->retired_before) ||
                        !APPEND(&crowd->owner.allocator, changes->retired, member);
    return !changes->are_lost;
}

const sfsm_change *sfsm_crowd_changes(sfsm_crowd *crowd, size_t *count) {
    static const sfsm_change none[1];
    if (count) *count = 0;
    if (!crowd || !count) return NULL;
    ChangeList *changes = &crowd->changes;
    for (uint32_t i = 0; i < changes->retired.count; i++) {
        if (i < changes->retired_before)
            sfi_release_handle(crowd, changes->retired.items[i]);
        else
            changes->retired.items[i - changes->retired_before] = changes->retired.items[i];
    }
    changes->retired_before = changes->retired.count -= changes->retired_before;

    const ChangeList old = *changes;
    changes->shown = old.kept;
    changes->kept = old.shown;
    changes->kept.count = changes->most_members = 0;
    changes->are_lost = false;
    if (!changes->are_kept && crowd->runner.env.call.machine)
        crowd->loaded_innermost = sfsm_state(crowd->runner.env.call.machine);
    changes->are_kept = true;
    if (old.are_lost) {
        sfi_refuse_call(&crowd->owner, SFSM_LIMIT,
                        "some changes were lost, for lack of memory or past the limit of %d and %d for each member; "
                        "ask for them more often",
                        SFSM_SPARE_CHANGES, SFSM_CHANGES_PER_MEMBER);
        return NULL;
    }
    *count = changes->shown.count;
    return *count ? changes->shown.items : none;
}
