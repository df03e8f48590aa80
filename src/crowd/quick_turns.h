/* How a member goes on from a stop, whether at once or in its turn. */
#ifndef SFSM_CROWD_QUICK_TURNS_H
#define SFSM_CROWD_QUICK_TURNS_H

#include "columns.h"
#include "loading.h"

static ALWAYS_INLINE Cell *sfi_cell_in_row(const sfsm_crowd *crowd, Cell *row, uint32_t cell) {
    return row + (size_t)(cell - crowd->layout.first_own_cell) * BLOCK_ROWS;
}

/* Whether it is a fixed timer that is not due. */
static ALWAYS_INLINE bool sfi_is_early_in_row(const sfsm_crowd *crowd, const Check *check, Cell *row) {
    return sfi_has_fixed_timer(check) && sfi_cell_in_row(crowd, row, check->time_cell)->number < check->not_before;
}

/* These three are the parts of a quick change that need no runner. The first is not for a moving timer. */

static ALWAYS_INLINE double sfi_lateness_in_row(const sfsm_crowd *crowd, BlockRow row, const Stop *stop, double dt) {
    return sfi_lateness(sfi_cell_in_row(crowd, sfi_row_cells(row), stop->time_cell)->number, stop->due, dt);
}

static ALWAYS_INLINE void sfi_note_previous_in_row(const sfsm_crowd *crowd, Cell *row, const QuickItem *first) {
    if (first->previous)
        sfi_cell_in_row(crowd, row, crowd->layout.storage.chart->previous_cell)->number = first->previous;
}

static ALWAYS_INLINE void sfi_set_cell_in_row(const sfsm_crowd *crowd, Cell *row, const QuickItem *item,
                                              double lateness) {
    if (item->cell != CONSTANT_CELL)
        sfi_cell_in_row(crowd, row, item->cell)->number = item->is_time ? lateness : item->number;
}

/* Which of two such timers goes first is for the poll to say. */
static inline bool sfi_rival_may_be_due(const sfsm_crowd *crowd, const FramePlan *frame, const Check *check,
                                        Cell *row) {
    for (const Check *end = frame->checks + frame->check_count; ++check < end;)
        if (check->timer && !sfi_is_early_in_row(crowd, check, row)) return true;
    return false;
}

/* For a stop that has been decided. */
static ALWAYS_INLINE bool sfi_are_extras_in_the_way(const Line *line, const Stop *stop) {
    return UNLIKELY(line->has_extras) && (line->is_detailed || stop->needs_no_stack);
}

/* Unless they are. */
static ALWAYS_INLINE StopKind sfi_kind_for_row(sfsm_crowd *crowd, Stop *stop, BlockRow row) {
    if (UNLIKELY(stop->kind == STOP_UNDECIDED)) sfi_decide_stop(crowd, stop);
    return UNLIKELY(stop->has_rival_timers) && sfi_rival_may_be_due(crowd, stop->frame, stop->check, sfi_row_cells(row))
               ? STOP_GENERAL
               : (StopKind)stop->kind;
}

static ALWAYS_INLINE double sfi_lateness_at(Runner *r, const Stop *stop, double dt) {
    if (UNLIKELY(stop->has_moving_timer)) return sfi_lateness_of(r, stop->check->timer, dt);
    return sfi_lateness(r->state.cells[stop->time_cell].number, stop->due, dt);
}

/* A turn that begins in its row may move that twice. */
enum { STORES_FOR_A_TURN = 2 };

/* These two return whether the stores for another turn are still reserved. */

static ALWAYS_INLINE bool sfi_take_quick_change(sfsm_crowd *crowd, QuickMember member, const Stop *stop, double dt) {
    Runner *r = &crowd->runner;
    sfi_begin_quick_member(crowd, member);
    sfi_set_dt(r, dt);
    const bool has_ended = sfi_fire_last_check(r, stop->items, sfi_lateness_at(r, stop, dt));
    if (UNLIKELY(!has_ended))
        sfi_finish_frame(r, dt, stop->frame, (FramePosition){stop->frame->check_count, BEFORE_CHECK, false});
    if (UNLIKELY(!has_ended || crowd->rows_moved)) {
        sfi_end_member(crowd);
        return false;
    }
    sfi_store_quick_member(crowd, member, stop->to);
    return crowd->layout.storage.spare_block_count >= STORES_FOR_A_TURN;
}

static ALWAYS_INLINE bool sfi_take_quick_turn(sfsm_crowd *crowd, QuickMember member, const Stop *stop, StopKind kind,
                                              double dt) {
    Runner *r = &crowd->runner;
    sfi_begin_quick_member(crowd, member);
    if (kind == STOP_TEST)
        sfi_test_check(r, stop->frame, stop->check, dt);
    else
        sfi_finish_frame(r, dt, stop->frame, stop->position);
    if (sfi_end_if_touched(crowd)) return false;
    sfi_store_quick_member(crowd, member, NULL);
    return true;
}

#endif
