/* Turns that leave the member in its row, since their strings use none of its cells. Most of the host's functions use
 * just their context or the member's key. If one asks the library for more, the member is loaded then, and its turn
 * ends the general way. */
#ifndef SFSM_CROWD_UNLOADED_TURNS_H
#define SFSM_CROWD_UNLOADED_TURNS_H

#include "quick_turns.h"

static ALWAYS_INLINE void sfi_begin_unloaded(sfsm_crowd *crowd, QuickMember member, Stop *stop, double dt) {
    Runner *r = &crowd->runner;
    r->env.call.machine = member.handle;
    r->env.call.context = member.handle->context;
    sfi_set_dt(r, dt);
    r->is_unloaded = true;
    crowd->roster.loaded = member.position;
    crowd->loaded_key = member.handle->number;
    crowd->unloaded.stop = stop;
    crowd->rows_moved = false;
}

static ALWAYS_INLINE bool sfi_is_still_in_row(const sfsm_crowd *crowd) {
    return crowd->runner.is_unloaded && !crowd->rows_moved;
}

static ALWAYS_INLINE void sfi_end_unloaded(sfsm_crowd *crowd) {
    crowd->runner.env.call.machine = NULL;
    crowd->runner.is_unloaded = false;
}

/* These two return whether the stores for another turn are still reserved. */

static ALWAYS_INLINE bool sfi_change_unloaded(sfsm_crowd *crowd, QuickMember member, Stop *stop, double dt) {
    Storage *storage = &crowd->layout.storage;
    const double lateness = crowd->unloaded.lateness = sfi_lateness_in_row(crowd, member.row, stop, dt);
    sfi_begin_unloaded(crowd, member, stop, dt);
    Cell *cells = sfi_move_row(storage, crowd->roster.lines, member.row, stop->to);
    const QuickItem *item = stop->items;
    sfi_note_previous_in_row(crowd, cells, item);
    do {
        sfi_set_cell_in_row(crowd, cells, item, lateness);
        if (!item->call.fn) continue;
        crowd->unloaded.item = item;
        item->call.fn(sfi_call_for(&crowd->runner, item->call.state, item->call.part, item->call.user));
        if (UNLIKELY(!sfi_is_still_in_row(crowd))) return sfi_finish_unloaded_change(crowd, dt), false;
    } while (!item++->is_last);
    sfi_end_unloaded(crowd);
    if (UNLIKELY(crowd->changes.are_kept))
        sfi_note_change(crowd, member.position, stop->from->innermost, stop->to->innermost);
    return storage->spare_block_count >= STORES_FOR_A_TURN;
}

/* Whether the checks after the stop's are all fixed timers that are not due. */
static ALWAYS_INLINE bool sfi_are_the_rest_early(const sfsm_crowd *crowd, const Stop *stop, Cell *row) {
    for (const Check *check = stop->check, *end = stop->frame->checks + stop->frame->check_count; ++check < end;)
        if (!sfi_is_early_in_row(crowd, check, row)) return false;
    return true;
}

static ALWAYS_INLINE bool sfi_test_unloaded(sfsm_crowd *crowd, QuickMember member, Stop *stop, double dt) {
    Runner *r = &crowd->runner;
    const Check *check = stop->check;
    const uint32_t failures = r->env.failures;
    sfi_begin_unloaded(crowd, member, stop, dt);
    r->in_condition = true;
    const bool holds = check->when.fn(sfi_call_for(r, check->trigger->source, check->trigger->part, check->when.user));
    r->in_condition = false;
    if (UNLIKELY(holds || !sfi_is_still_in_row(crowd) ||
                 !sfi_are_the_rest_early(crowd, stop, sfi_row_cells(member.row))))
        return sfi_finish_unloaded_test(crowd, holds && r->env.failures == failures, dt), false;
    sfi_end_unloaded(crowd);
    return true;
}

#endif
