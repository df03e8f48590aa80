/* A call on every member marks them first, and then gives them their turns in order. A frame is one such call. */
#include "columns.h"

/* Parallel regions can reach more configurations than any memory holds, so empty groups go once there are many. */
static void sweep_groups(Storage *storage) {
    enum { TOLERATED_GROUPS = 1024 };
    if (storage->groups.count < TOLERATED_GROUPS) return;
    uint32_t peopled = 0;
    for (uint32_t i = 0; i < storage->groups.count; i++) peopled += storage->groups.items[i]->members != 0;
    if (storage->groups.count < TOLERATED_GROUPS + 4 * peopled) return;
    sfi_drop_column_plans(storage);
    sfi_free_empty_groups(storage);
}

void sfi_begin_crowd_call(sfsm_crowd *crowd) {
    sweep_groups(&crowd->layout.storage);
    crowd->runner.flags |= RUNNER_BUSY;
}

void sfi_mark_group(sfsm_crowd *crowd, const Group *group) {
    for (const Block *block = group->top; block; block = block->below)
        sfi_mark_block(&crowd->roster, block, block->rows, WHOLE_FRAME);
}

void sfi_take_turns(sfsm_crowd *crowd, Turns turns, void *user) {
    uint32_t *positions = crowd->batch.positions;
    MarkCursor cursor = {0};
    for (uint32_t count; (count = sfi_list_marked(&crowd->roster, &cursor, positions)) != 0;) {
        turns(crowd, positions, count, user);
    }
}

/* ---- Frames ---- */

static sfsm_status run_frame(sfsm_crowd *crowd, unsigned tier, double dt) {
    if (sfi_check_dt(&crowd->owner, dt) != SFSM_OK) return SFSM_INVALID;
    if (sfi_is_busy(&crowd->owner)) return sfi_refuse_busy(&crowd->owner, "update");
    sfi_begin_crowd_call(crowd);
    sfi_run_columns(crowd, tier, dt);
    sfi_take_turns(crowd, sfi_finish_members, &dt);
    sfi_set_dt(&crowd->runner, 0);
    return sfi_end_crowd_call(crowd, SFSM_OK);
}

sfsm_status sfsm_crowd_update(sfsm_crowd *crowd, double dt) {
    return crowd ? run_frame(crowd, SFSM_TIERS, dt) : SFSM_INVALID;
}

sfsm_status sfsm_crowd_update_tier(sfsm_crowd *crowd, unsigned tier, double dt) {
    return crowd && sfi_check_tier(&crowd->owner, tier) ? run_frame(crowd, tier, dt) : SFSM_INVALID;
}
