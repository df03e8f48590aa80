/* What becomes of a row that has stopped: its change is made at once, or its member is marked and later has a turn. */
#include "../machine/quick.h"
#include "columns.h"
#include "loading.h"

/* A stop stays undecided if memory is short just now. */
static NO_INLINE void decide_stop(sfsm_crowd *crowd, Stop *stop) {
    const ChangePlan *change = sfi_change_of_check(crowd->owner.chart, stop->frame, stop->check);
    if (!change || (change->obstacles & QUICK_NEVER) || change->leads_to_always) {
        stop->kind = STOP_GENERAL;
        return;
    }
    if (!sfi_reserve_groups(&crowd->layout.storage, 2)) return; /* one is kept for storing the member */
    const QuickItem *item = stop->items = change->quick;
    bool needs_runner = stop->has_moving_timer;
    do needs_runner |= item->call.fn != NULL;
    while (!item++->is_last);
    stop->to = sfi_group_for(&crowd->layout.storage, (GroupKind){item[-1].configuration, stop->from->kind.tier, false});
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
static ALWAYS_INLINE StopKind kind_for_row(sfsm_crowd *crowd, Stop *stop, BlockRow row) {
    if (UNLIKELY(stop->kind == STOP_UNDECIDED)) decide_stop(crowd, stop);
    return UNLIKELY(stop->has_rival_timers) && rival_may_be_due(crowd, stop->frame, stop->check, sfi_row_cells(row))
               ? STOP_GENERAL
               : (StopKind)stop->kind;
}

/* ---- Turns ---- */

static ALWAYS_INLINE double lateness_at(Runner *r, const Stop *stop, double dt) {
    if (UNLIKELY(stop->has_moving_timer)) return sfi_lateness_of(r, stop->check->timer, dt);
    return sfi_lateness(r->state.cells[stop->time_cell].number, stop->due, dt);
}

/* These three return whether another member's store is still reserved. */

static ALWAYS_INLINE bool take_quick_change(sfsm_crowd *crowd, QuickMember member, const Stop *stop, double dt) {
    Runner *r = &crowd->runner;
    sfi_begin_quick_member(crowd, member);
    sfi_set_dt(r, dt);
    const bool has_ended = sfi_fire_last_check(r, stop->items, lateness_at(r, stop, dt));
    if (UNLIKELY(!has_ended))
        sfi_finish_frame(r, dt, stop->frame, (FramePosition){BEFORE_CHECK, stop->frame->check_count, false});
    if (UNLIKELY(!has_ended || crowd->rows_moved)) {
        sfi_end_member(crowd);
        return false;
    }
    sfi_store_quick_member(crowd, member, stop->to);
    return crowd->layout.storage.spare_blocks != NULL;
}

static ALWAYS_INLINE bool take_quick_turn(sfsm_crowd *crowd, QuickMember member, const Stop *stop, double dt) {
    Runner *r = &crowd->runner;
    sfi_begin_quick_member(crowd, member);
    if (stop->kind == STOP_TEST)
        sfi_test_check(r, stop->frame, stop->check, dt);
    else
        sfi_finish_frame(r, dt, stop->frame, stop->position);
    if (sfi_end_if_touched(crowd)) return false;
    sfi_store_quick_member(crowd, member, NULL);
    return true;
}

/* Most such turns only let a routine go on, or test a condition, and leave the extras as they were. */
static NO_INLINE bool take_turn_with_extras(sfsm_crowd *crowd, uint32_t position, const Turn *turn, double dt) {
    const QuickMember member = {position, sfi_row_of(crowd, position), turn->member, false};
    Runner *r = &crowd->runner;
    sfi_begin_quick_member(crowd, member);
    r->state.extras = sfi_extras_of(&crowd->roster, &crowd->roster.lines[position]);
    sfi_review_flags(r);
    sfi_finish_frame(r, dt, turn->stop->frame, turn->stop->position);
    if ((r->flags & (RUNNER_CHANGED | RUNNER_UNSETTLED)) || crowd->rows_moved) {
        sfi_end_member(crowd);
        return false;
    }
    r->state.extras = &sfi_no_extras;
    sfi_note_edit(&crowd->roster, position);
    sfi_store_quick_member(crowd, member, NULL);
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
        FramePosition from = plan->stops[outcome % MOST_STOPS].position;
        from.blocked = outcome & OUTCOME_BLOCKED;
        sfi_finish_frame(&crowd->runner, dt, plan->frame, from);
    } else {
        sfi_run_frame(&crowd->runner, dt);
    }
    sfi_end_member(crowd);
}

/* This takes a chain of pointers, so it is done for a whole batch at once, and the waits overlap. */
static ALWAYS_INLINE Turn find_turn(const sfsm_crowd *crowd, uint32_t position) {
    const Line *line = &crowd->roster.lines[position];
    const uint32_t outcome = crowd->roster.outcomes[position];
    if (UNLIKELY(outcome >= MOST_STOPS || line->handle == HOLE)) return (Turn){0};
    const BlockRow row = sfi_row_at(&crowd->layout.storage, line->place);
    Stop *stops = row.block->group->stops;
    return (Turn){stops ? &stops[outcome] : NULL, sfi_handle_at(&crowd->roster, line->handle), row};
}

/* One link of the chain to a member's routine at a time, for the whole batch. */
static NO_INLINE void fetch_extras(const Roster *roster, const uint32_t *positions, uint32_t count) {
    const Extras *extras[MOST_LISTED];
    for (uint32_t i = 0; i < count; i++) {
        extras[i] = sfi_extras_of(roster, &roster->lines[positions[i]]);
        for (size_t at = 0; at < sizeof(Extras); at += COLUMN_ALIGNMENT) PREFETCH((const char *)extras[i] + at);
    }
    for (uint32_t i = 0; i < count; i++) {
        if (!extras[i]->tasks.count) continue;
        PREFETCH(&LAST(extras[i]->tasks));
        PREFETCH(&LAST(extras[i]->tasks).shown.result);
    }
}

static ALWAYS_INLINE void fetch_turns(const sfsm_crowd *crowd, const Turn *turns, uint32_t count) {
    const Storage *storage = &crowd->layout.storage;
    for (const Turn *turn = turns; turn < turns + count; turn++) {
        if (!turn->stop) continue;
        PREFETCH(turn->member);
        sfi_fetch_row(storage, turn->row.block, turn->row.index);
        PREFETCH(turn->stop);
    }
}

/* What a quick change will need. All of that for a whole batch would not fit in the processor's first cache. */
static ALWAYS_INLINE void fetch_change(const Storage *storage, const Stop *stop) {
    if (!stop || !stop->to) return;
    PREFETCH(stop->items);
    PREFETCH(&stop->items->is_last);
    if (stop->to->top) sfi_fetch_row(storage, stop->to->top, stop->to->members % BLOCK_ROWS);
}

void sfi_finish_members(sfsm_crowd *crowd, const uint32_t *positions, uint32_t count, void *dt_at) {
    const double dt = *(const double *)dt_at;
    Turn *turns = crowd->batch.turns;
    for (uint32_t i = 0; i < count; i++) turns[i] = find_turn(crowd, positions[i]);
    if (sfi_are_far_apart(crowd, positions, count)) {
        fetch_turns(crowd, turns, count);
        if (crowd->roster.extras.count > crowd->roster.members / 8) fetch_extras(&crowd->roster, positions, count);
    }
    /* With more groups than this, their plans outgrow the cache. */
    enum { MANY_GROUPS = 200, TURNS_AHEAD = 2 };
    const uint32_t fetched_end = crowd->layout.storage.groups.count > MANY_GROUPS ? count : 0;
    bool is_reserved = false;
    FOR_EACH_TURN(i, position, crowd, positions, count) {
        if (i + TURNS_AHEAD < fetched_end) fetch_change(&crowd->layout.storage, turns[i + TURNS_AHEAD].stop);
        const Turn *turn = &turns[i];
        const Line *line = &crowd->roster.lines[position];
        if (UNLIKELY(!is_reserved)) is_reserved = sfi_reserve_stores(crowd, 1);
        const QuickMember quick = {position, sfi_row_at(&crowd->layout.storage, line->place), turn->member, false};
        /* An earlier turn may have moved it to another tier. */
        if (UNLIKELY(!turn->stop || turn->stop->from != quick.row.block->group || !is_reserved)) {
            take_full_turn(crowd, position, dt);
            is_reserved = false;
        } else if (UNLIKELY(line->has_extras)) {
            is_reserved = take_turn_with_extras(crowd, position, turn, dt);
        } else if (kind_for_row(crowd, turn->stop, quick.row) >= STOP_QUICK) {
            is_reserved = take_quick_change(crowd, quick, turn->stop, dt);
        } else {
            is_reserved = take_quick_turn(crowd, quick, turn->stop, dt);
        }
    }
}

/* ---- Changes that are made at once ---- */

static ALWAYS_INLINE QuickMember computing_member(const sfsm_crowd *crowd, BlockRow row) {
    const uint32_t position = row.block->positions[row.index];
    return (QuickMember){position, row, sfi_known_member(&crowd->roster, position), true};
}

static NO_INLINE void change_in_runner(sfsm_crowd *crowd, BlockRow row, const Stop *stop, double dt) {
    take_quick_change(crowd, computing_member(crowd, row), stop, dt);
}

static NO_INLINE bool take_turn_at_once(sfsm_crowd *crowd, BlockRow row, const Stop *stop, double dt) {
    if (!sfi_reserve_stores(crowd, 1)) return false;
    take_quick_turn(crowd, computing_member(crowd, row), stop, dt);
    return true;
}

static ALWAYS_INLINE void change_on_row(sfsm_crowd *crowd, BlockRow row, const Stop *stop, double dt) {
    Storage *storage = &crowd->layout.storage;
    double lateness = sfi_lateness(cell_in_row(crowd, sfi_row_cells(row), stop->time_cell)->number, stop->due, dt);
    Cell *cells = sfi_move_row(storage, crowd->roster.lines, row, stop->to);
    const QuickItem *item = stop->items;
    if (item->previous) cell_in_row(crowd, cells, storage->chart->previous_cell)->number = item->previous;
    do {
        if (item->cell != CONSTANT_CELL)
            cell_in_row(crowd, cells, item->cell)->number = item->is_time ? lateness : item->number;
    } while (!item++->is_last);
}

static ALWAYS_INLINE bool change_at_once(sfsm_crowd *crowd, Stop *stop, BlockRow row, double dt) {
    if (UNLIKELY(crowd->roster.extras.count) && crowd->roster.lines[row.block->positions[row.index]].has_extras)
        return false;
    StopKind kind = kind_for_row(crowd, stop, row);
    if (kind < STOP_NUMERIC) return crowd->layout.only_computes && take_turn_at_once(crowd, row, stop, dt);
    if (UNLIKELY(!crowd->layout.storage.spare_blocks) && !sfi_reserve_blocks(&crowd->layout.storage, 1)) return false;
    if (kind == STOP_PLAIN)
        change_on_row(crowd, row, stop, dt);
    else
        change_in_runner(crowd, row, stop, dt);
    return true;
}

/* Lists the rows upwards, and returns the end. There are few, and nothing can predict which, so the first two of each
 * word are listed without a branch. */
static ALWAYS_INLINE uint8_t *list_rows(const Stopped *stopped, uint8_t *end) {
    for (size_t word = 0; word * 64 < stopped->row_count; word++) {
        uint64_t bits = stopped->rows.words[word];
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
void sfi_fetch_stopped(const sfsm_crowd *crowd, Block *block, const Stopped *stopped) {
    uint8_t rows[BLOCK_ROWS + 2];
    const Block *top = block->group->top;
    /* The rows that will fill the gaps are the last, after those that the block above will take. */
    uint32_t filler = top->rows > 4 ? top->rows - 4 : 0;
    for (const uint8_t *row = rows, *end = list_rows(stopped, rows); row < end; row++) {
        if (filler) PREFETCH(&crowd->roster.lines[top->positions[--filler]]);
        PREFETCH(&crowd->roster.lines[block->positions[*row]]);
        sfi_fetch_row(&crowd->layout.storage, block, *row);
    }
}

/* From the last row to the first, so that the row which fills a gap is one that has been dealt with. */
static ALWAYS_INLINE void follow_stops(sfsm_crowd *crowd, ColumnPlan *plan, Block *block, const Stopped *stopped,
                                       bool at_once, double dt) {
    Roster *roster = &crowd->roster;
    if (plan->stops_all && plan->stop_count == 1 && !plan->can_block) {
        sfi_mark_block(roster, block, stopped->row_count, 0);
        return;
    }
    uint8_t rows[BLOCK_ROWS + 2];
    const uint8_t *end = list_rows(stopped, rows);
    for (const uint8_t *row = !at_once && sfi_outgrows_cache(crowd) ? rows : end; row < end; row++)
        PREFETCH(&roster->lines[block->positions[*row]]);
    for (const uint8_t *row = end; row > rows;) {
        const uint32_t index = *--row;
        uint32_t outcome = 0;
        for (uint32_t bit = plan->stop_bits; bit--;) outcome = 2 * outcome + bit_of(&stopped->bits[bit], index);
        if (UNLIKELY(plan->can_block) && bit_of(&stopped->blocked, index))
            outcome |= OUTCOME_BLOCKED;
        else if (at_once && change_at_once(crowd, &plan->stops[outcome], (BlockRow){block, index}, dt))
            continue;
        sfi_mark_stop(roster, block->positions[index], outcome);
    }
}

void sfi_mark_stopped(sfsm_crowd *crowd, ColumnPlan *plan, Block *block, const Stopped *stopped) {
    follow_stops(crowd, plan, block, stopped, false, 0);
}

void sfi_change_stopped(sfsm_crowd *crowd, ColumnPlan *plan, Block *block, const Stopped *stopped, double dt) {
    follow_stops(crowd, plan, block, stopped, true, dt);
}
