/* What becomes of a row that has stopped: its change is made at once, or its member is marked and later has a turn. */
#include "../machine/quick.h"
#include "columns.h"
#include "loading.h"

/* A stop stays undecided if memory is short just now. */
static NO_INLINE void decide_stop(sfsm_crowd *crowd, const ColumnPlan *plan, Stop *stop, const Group *from) {
    const ChangePlan *change = sfi_change_of_check(crowd->owner.chart, plan->frame, stop->check);
    if (!change || (change->obstacles & QUICK_NEVER) || change->leads_to_always) {
        stop->kind = STOP_GENERAL;
        return;
    }
    if (!sfi_reserve_groups(&crowd->layout.storage, 2)) return; /* one is kept for storing the member */
    const Timer *timer = stop->check->timer;
    const QuickItem *item = change->quick;
    bool needs_runner = timer && (timer->seconds_cell || timer->start_cell);
    do needs_runner |= item->call.fn != NULL;
    while (!item++->is_last);
    stop->to = sfi_group_for(&crowd->layout.storage, (GroupKind){item[-1].configuration, from->kind.tier, false});
    stop->change = change;
    stop->kind = !change->is_numeric ? STOP_QUICK : needs_runner ? STOP_NUMERIC : STOP_PLAIN;
}

static ALWAYS_INLINE Cell *cell_in_row(const sfsm_crowd *crowd, Cell *row, uint32_t cell) {
    return row + (size_t)(cell - crowd->layout.first_own_cell) * BLOCK_ROWS;
}

/* Which of two such timers goes first is for the poll to say. */
static bool rival_may_be_due(const sfsm_crowd *crowd, const FramePlan *frame, const Check *check, Cell *row) {
    for (const Check *end = frame->checks + frame->check_count; ++check < end;)
        if (check->timer &&
            (check->time_cell == DT_CELL || !(cell_in_row(crowd, row, check->time_cell)->number < check->not_before)))
            return true;
    return false;
}

/* For a row whose member has no extras. */
static ALWAYS_INLINE StopKind kind_for_row(sfsm_crowd *crowd, const ColumnPlan *plan, Stop *stop, BlockRow row) {
    if (UNLIKELY(stop->kind == STOP_UNDECIDED)) decide_stop(crowd, plan, stop, row.block->group);
    return stop->has_rival_timers && rival_may_be_due(crowd, plan->frame, stop->check, sfi_row_cells(row))
               ? STOP_GENERAL
               : stop->kind;
}

/* ---- Turns ---- */

/* For a member with no extras, whose store has been reserved. Returns whether that took no more than a block. */
static ALWAYS_INLINE bool take_quick_turn(sfsm_crowd *crowd, uint32_t position, BlockRow row, const ColumnPlan *plan,
                                          const Stop *stop, StopKind kind, double dt) {
    Runner *r = &crowd->runner;
    const Line *line = &crowd->roster.lines[position];
    sfsm_machine *member = sfi_handle_at(&crowd->roster, line->handle);
    sfi_note_loaded(crowd, position, member);
    sfi_row_to_runner(crowd, r, line, row);
    sfi_begin_quick_turn(r, member);
    r->fuel = crowd->budget;
    crowd->rows_moved = false;
    if (kind >= STOP_QUICK)
        sfi_fire_last_check(r, plan->frame, stop->check, stop->change, dt);
    else if (kind == STOP_TEST)
        sfi_test_check(r, plan->frame, stop->check, dt);
    else
        sfi_finish_frame(r, dt, plan->frame, stop->position);
    if (UNLIKELY(!sfi_is_untouched(r) || crowd->rows_moved)) {
        sfi_end_member(crowd);
        return false;
    }
    r->env.call.machine = NULL;
    if (kind < STOP_QUICK) {
        sfi_runner_to_row(crowd, r, position, row, row.block->group, 0);
        return true;
    }
    sfi_runner_to_row(crowd, r, position, row, stop->to, crowd->loaded_key);
    if (UNLIKELY(crowd->changes.are_kept))
        sfi_note_change(crowd, position, crowd->loaded_innermost, stop->to->innermost);
    return true;
}

static NO_INLINE void take_full_turn(sfsm_crowd *crowd, uint32_t position, double dt) {
    const uint32_t outcome = crowd->roster.outcomes[position];
    /* A callback may have moved it to another tier, whose plan has the same stops but may not be made yet. */
    const ColumnPlan *plan =
        outcome == WHOLE_FRAME ? NULL : sfi_column_plan(crowd, sfi_row_of(crowd, position).block->group);
    if (!plan && outcome != WHOLE_FRAME) {
        sfi_fail(&crowd->runner, SFSM_NO_MEMORY, OUT_OF_MEMORY);
        return;
    }
    if (!sfi_begin_member(crowd, position)) return;
    if (plan) {
        FramePosition from = plan->stops.items[outcome % MOST_STOPS].position;
        from.blocked = outcome & OUTCOME_BLOCKED;
        sfi_finish_frame(&crowd->runner, dt, plan->frame, from);
    } else {
        sfi_run_frame(&crowd->runner, dt);
    }
    sfi_end_member(crowd);
}

void sfi_finish_members(sfsm_crowd *crowd, const uint32_t *positions, uint32_t count, void *dt_at) {
    const double dt = *(const double *)dt_at;
    bool is_reserved = false;
    FOR_EACH_TURN(position, crowd, positions, count) {
        const Line *line = &crowd->roster.lines[position];
        const uint32_t outcome = crowd->roster.outcomes[position];
        BlockRow row = sfi_row_at(&crowd->layout.storage, line->place);
        const ColumnPlan *plan = row.block->group->plan;
        if (UNLIKELY(!is_reserved || !crowd->layout.storage.spare_blocks)) is_reserved = sfi_reserve_stores(crowd, 1);
        if (UNLIKELY(outcome >= MOST_STOPS || line->has_extras || !plan || !is_reserved)) {
            take_full_turn(crowd, position, dt);
            is_reserved = false;
            continue;
        }
        Stop *stop = &plan->stops.items[outcome];
        if (stop->kind == STOP_TEST)
            is_reserved = take_quick_turn(crowd, position, row, plan, stop, STOP_TEST, dt);
        else
            is_reserved = take_quick_turn(crowd, position, row, plan, stop, kind_for_row(crowd, plan, stop, row), dt);
    }
}

/* ---- Changes that are made at once ---- */

static NO_INLINE void change_in_runner(sfsm_crowd *crowd, BlockRow row, const ColumnPlan *plan, const Stop *stop,
                                       double dt) {
    take_quick_turn(crowd, row.block->positions[row.index], row, plan, stop, STOP_NUMERIC, dt);
}

static ALWAYS_INLINE void change_on_row(sfsm_crowd *crowd, BlockRow row, const Stop *stop, double dt) {
    Storage *storage = &crowd->layout.storage;
    const Timer *timer = stop->check->timer;
    Cell *cells = sfi_move_row(storage, crowd->roster.lines, row, stop->to, row.block->positions[row.index],
                               storage->keyed ? row.block->keys[row.index] : 0, true);
    double lateness = timer ? sfi_lateness(cell_in_row(crowd, cells, timer->time_cell)->number, timer->seconds, dt) : 0;
    const QuickItem *item = stop->change->quick;
    do {
        if (item->cell != CONSTANT_CELL)
            cell_in_row(crowd, cells, item->cell)->number = item->is_time ? lateness : item->number;
    } while (!item++->is_last);
}

static ALWAYS_INLINE bool change_at_once(sfsm_crowd *crowd, const ColumnPlan *plan, Stop *stop, BlockRow row,
                                         double dt) {
    if (UNLIKELY(crowd->roster.extras.count) && crowd->roster.lines[row.block->positions[row.index]].has_extras)
        return false;
    StopKind kind = kind_for_row(crowd, plan, stop, row);
    if (kind < STOP_NUMERIC ||
        (UNLIKELY(!crowd->layout.storage.spare_blocks) && !sfi_reserve_blocks(&crowd->layout.storage, 1)))
        return false;
    if (kind == STOP_PLAIN)
        change_on_row(crowd, row, stop, dt);
    else
        change_in_runner(crowd, row, plan, stop, dt);
    return true;
}

/* Lists the rows upwards, and returns the end. There are few, and nothing can predict which, so the first two of each
 * word are listed without a branch. */
static ALWAYS_INLINE uint8_t *list_rows(const Mask *mask, uint8_t *end) {
    for (size_t word = 0; word < MASK_WORDS; word++) {
        uint64_t bits = mask->words[word];
        do {
            for (int i = 0; i < 2; i++) {
                *end = (uint8_t)(word * 64 + lowest_bit(bits | (uint64_t)1 << 63));
                end += bits != 0;
                bits &= bits - 1;
            }
        } while (UNLIKELY(bits));
    }
    return end;
}

static ALWAYS_INLINE uint32_t bit_of(const Mask *mask, size_t row) { return mask->words[row / 64] >> row % 64 & 1; }

/* The columns have brought in only the cells that they use. */
static ALWAYS_INLINE void fetch_rows(const Storage *storage, const Block *block, const uint8_t *row, const uint8_t *end,
                                     bool with_cells) {
    for (; row < end; row++) {
        PREFETCH(&block->positions[*row]);
        if (with_cells) sfi_fetch_row(storage, block, *row);
    }
}

/* From the last row to the first, so that the row which fills a gap is one that has been dealt with. */
void sfi_follow_stops(sfsm_crowd *crowd, ColumnPlan *plan, Block *block, bool at_once, double dt) {
    Roster *roster = &crowd->roster;
    const Stopped *stopped = &plan->stopped;
    if (plan->stops_all && plan->stops.count == 1 && !plan->can_block) {
        sfi_mark_block(roster, block, stopped->row_count, 0);
        return;
    }
    uint8_t rows[BLOCK_ROWS + 2];
    const uint8_t *end = list_rows(&stopped->rows, rows);
    if (sfi_outgrows_cache(crowd)) fetch_rows(&crowd->layout.storage, block, rows, end, at_once);
    for (const uint8_t *row = end; row > rows;) {
        const uint32_t index = *--row;
        uint32_t outcome = 0;
        for (uint32_t bit = plan->stop_bits; bit--;) outcome = 2 * outcome + bit_of(&stopped->bits[bit], index);
        if (UNLIKELY(plan->can_block) && bit_of(&stopped->blocked, index))
            outcome |= OUTCOME_BLOCKED;
        else if (at_once && change_at_once(crowd, plan, &plan->stops.items[outcome], (BlockRow){block, index}, dt))
            continue;
        sfi_mark(roster, block->positions[index]);
        roster->outcomes[block->positions[index]] = (uint16_t)outcome;
    }
}
