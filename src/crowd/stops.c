/* What becomes of a row that has stopped: its change is made at once, or its member is marked and later has a turn. */
#include "quick_turns.h"

void sfi_decide_stop(sfsm_crowd *crowd, Stop *stop) {
    const ChangePlan *change = sfi_change_of_check(crowd->owner.chart, stop->frame, stop->check);
    if (!change || (change->obstacles & QUICK_NEVER) || change->leads_to_always) {
        stop->kind = STOP_GENERAL;
        return;
    }
    if (!sfi_reserve_groups(&crowd->layout.storage, 2)) return; /* one is kept for storing the member */
    const QuickItem *item = stop->items = change->quick;
    stop->needs_no_stack = change->obstacles & QUICK_NOT_STACKED;
    bool needs_runner = stop->has_moving_timer;
    stop->stays_in_row = !stop->has_moving_timer;
    do {
        needs_runner |= item->call.fn != NULL;
        stop->stays_in_row &=
            !sfi_draws_seconds(item->call) &&
            !sfi_needs_row(&crowd->layout, sfi_action_program((Action){item->call.fn, item->call.user}));
    } while (!item++->is_last);
    stop->to = sfi_group_for(&crowd->layout.storage, (GroupKind){item[-1].configuration, stop->from->kind.tier, false});
    stop->kind = !change->is_numeric ? STOP_QUICK : needs_runner ? STOP_NUMERIC : STOP_NO_CALLS;
}

/* ---- Changes that are made at once ---- */

static ALWAYS_INLINE QuickMember computing_member(const sfsm_crowd *crowd, BlockRow row) {
    const uint32_t position = row.block->positions[row.index];
    return (QuickMember){position, row, sfi_known_member(&crowd->roster, position), true};
}

static NO_INLINE void change_in_runner(sfsm_crowd *crowd, BlockRow row, const Stop *stop, double dt) {
    sfi_take_quick_change(crowd, computing_member(crowd, row), stop, dt);
}

static NO_INLINE bool take_turn_at_once(sfsm_crowd *crowd, BlockRow row, const Stop *stop, double dt) {
    if (!sfi_reserve_stores(crowd, 1)) return false;
    sfi_take_quick_turn(crowd, computing_member(crowd, row), stop, STOP_GENERAL, dt);
    return true;
}

static ALWAYS_INLINE void change_on_row(sfsm_crowd *crowd, BlockRow row, const Stop *stop, double dt) {
    const double lateness = sfi_lateness_in_row(crowd, row, stop, dt);
    Cell *cells = sfi_move_row(&crowd->layout.storage, crowd->roster.lines, row, stop->to);
    const QuickItem *item = stop->items;
    sfi_note_previous_in_row(crowd, cells, item);
    do sfi_set_cell_in_row(crowd, cells, item, lateness);
    while (!item++->is_last);
}

static ALWAYS_INLINE bool change_at_once(sfsm_crowd *crowd, Stop *stop, BlockRow row, double dt) {
    StopKind kind = sfi_kind_for_row(crowd, stop, row);
    if (UNLIKELY(crowd->roster.extras.count)) {
        const Line *line = &crowd->roster.lines[row.block->positions[row.index]];
        if (line->has_extras && (kind < STOP_NUMERIC || sfi_are_extras_in_the_way(line, stop))) return false;
    }
    if (kind < STOP_NUMERIC) return crowd->layout.only_computes && take_turn_at_once(crowd, row, stop, dt);
    if (UNLIKELY(!crowd->layout.storage.spare_blocks) && !sfi_reserve_blocks(&crowd->layout.storage, 1)) return false;
    if (kind == STOP_NO_CALLS)
        change_on_row(crowd, row, stop, dt);
    else
        change_in_runner(crowd, row, stop, dt);
    return true;
}

/* ---- The rows of a block ---- */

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
    const uint32_t flags = !at_once && plan->foresees ? OUTCOME_FORESEEN : 0;
    if (plan->stops_all && plan->stop_count == 1 && !plan->can_block) {
        sfi_mark_block(roster, block, stopped->row_count, flags);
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
        sfi_mark_stop(roster, block->positions[index], outcome | flags);
    }
}

void sfi_mark_stopped(sfsm_crowd *crowd, ColumnPlan *plan, Block *block, const Stopped *stopped) {
    follow_stops(crowd, plan, block, stopped, false, 0);
    if (LIKELY(!plan->foresees)) return;
    FOR_EACH_ROW(row, stopped->eventful) crowd->roster.outcomes[block->positions[row]] &= (uint16_t)~OUTCOME_FORESEEN;
}

void sfi_change_stopped(sfsm_crowd *crowd, ColumnPlan *plan, Block *block, const Stopped *stopped, double dt) {
    if (LIKELY(block->group->is_at_rest))
        follow_stops(crowd, plan, block, stopped, true, dt);
    else
        sfi_mark_stopped(crowd, plan, block, stopped);
}
