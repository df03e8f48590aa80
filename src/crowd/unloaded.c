/* The general way on from a turn that began with its member in its row: see unloaded_turns.h. */
#include "unloaded_turns.h"

/* Leaves the runner as the quick items so far would have. */
static void catch_up_with_change(sfsm_crowd *crowd, BlockRow row) {
    const Storage *storage = &crowd->layout.storage;
    const Unloaded *turn = &crowd->unloaded;
    Runner *r = &crowd->runner;
    /* The row is in its next group already, which may use fewer columns than the states that exit. */
    sfi_copy_columns(storage, storage->most_used_count, r->env.cells + crowd->layout.first_own_cell, 1,
                     sfi_row_cells(row), BLOCK_ROWS);
    crowd->loaded_innermost = turn->stop->from->innermost;
    r->state.configuration = turn->item->configuration;
    r->flags |= RUNNER_CHANGED;
    r->lateness = turn->lateness;
    for (const QuickItem *item = turn->stop->items; item <= turn->item; item++) *r->fresh |= item->entered;
}

void sfi_load_late(Owner *owner) {
    sfsm_crowd *crowd = owner->crowd;
    Runner *r = &crowd->runner;
    const BlockRow row = sfi_row_of(crowd, crowd->roster.loaded);
    sfi_begin_quick_member(crowd, (QuickMember){crowd->roster.loaded, row, r->env.call.machine, false});
    r->in_frame = true;
    r->is_unloaded = false;
    if (crowd->unloaded.stop->to) catch_up_with_change(crowd, row);
}

/* A callback that has needed its member is likely to need the next, and loading that first takes less. */
static void load_for_the_rest(sfsm_crowd *crowd) {
    Stop *stop = crowd->unloaded.stop;
    if (!sfi_is_still_in_row(crowd)) stop->stays_in_row = false;
    if (crowd->runner.is_unloaded) sfi_load_late(&crowd->owner);
}

void sfi_finish_unloaded_change(sfsm_crowd *crowd, double dt) {
    Runner *r = &crowd->runner;
    const FramePlan *frame = crowd->unloaded.stop->frame;
    load_for_the_rest(crowd);
    sfi_finish_last_check(r, crowd->unloaded.item);
    sfi_finish_frame(r, dt, frame, (FramePosition){frame->check_count, BEFORE_CHECK, false});
    sfi_end_member(crowd);
}

void sfi_finish_unloaded_calls(sfsm_crowd *crowd, FramePosition from, double dt) {
    load_for_the_rest(crowd);
    sfi_finish_frame(&crowd->runner, dt, crowd->unloaded.stop->frame, from);
    sfi_end_member(crowd);
}
