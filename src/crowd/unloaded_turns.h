/* Turns that leave the member in its row, since their strings use none of its cells. Most of the host's functions use
 * just their context or the member's key. If one asks the library for more, the member is loaded then, and its turn
 * ends the general way. */
#ifndef SFSM_CROWD_UNLOADED_TURNS_H
#define SFSM_CROWD_UNLOADED_TURNS_H

#include "quick_turns.h"

static ALWAYS_INLINE void sfi_begin_unloaded(sfsm_crowd *crowd, uint32_t position, const Turn *turn, double dt) {
    Runner *r = &crowd->runner;
    r->env.call.machine = turn->member;
    r->env.call.context = turn->member->context;
    sfi_set_dt(r, dt);
    r->is_unloaded = true;
    crowd->roster.loaded = position;
    crowd->loaded_key = turn->member->number;
    crowd->unloaded.stop = turn->stop;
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

static ALWAYS_INLINE bool sfi_change_unloaded(sfsm_crowd *crowd, uint32_t position, BlockRow row, const Turn *turn,
                                              double dt) {
    const Stop *stop = turn->stop;
    Storage *storage = &crowd->layout.storage;
    const double lateness = crowd->unloaded.lateness = sfi_lateness_in_row(crowd, row, stop, dt);
    sfi_begin_unloaded(crowd, position, turn, dt);
    Cell *cells = sfi_move_row(storage, crowd->roster.lines, row, stop->to);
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
    if (UNLIKELY(crowd->changes.are_kept)) sfi_note_change(crowd, position, stop->from->innermost, stop->to->innermost);
    return storage->spare_block_count >= STORES_FOR_A_TURN;
}

static ALWAYS_INLINE bool sfi_make_unloaded_calls(sfsm_crowd *crowd, uint32_t position, const Turn *turn, double dt) {
    Runner *r = &crowd->runner;
    sfi_begin_unloaded(crowd, position, turn, dt);
    const UnloadedCall *each = turn->stop->calls;
    for (; each->call.fn; each++) {
        each->call.fn(sfi_call_for(r, each->call.state, each->call.part, each->call.user));
        if (UNLIKELY(!sfi_is_still_in_row(crowd)))
            return sfi_finish_unloaded_calls(crowd, (FramePosition){each->index, AFTER_UPDATE, false}, dt), false;
    }
    for (; each->test; each++) {
        const uint32_t failures = r->env.failures;
        r->in_condition = true;
        const bool holds = each->test(sfi_call_for(r, each->call.state, each->call.part, each->call.user));
        r->in_condition = false;
        if (LIKELY(!holds && sfi_is_still_in_row(crowd))) continue;
        const uint8_t stage = holds && r->env.failures == failures ? CHECK_HELD : CHECK_FAILED;
        return sfi_finish_unloaded_calls(crowd, (FramePosition){each->index, stage, false}, dt), false;
    }
    sfi_end_unloaded(crowd);
    return true;
}

#endif
