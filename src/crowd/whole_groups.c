/* An event that only computes, sent to a whole group: its change runs by column, and the blocks join their new group as
 * they are. */
#include "quick_turns.h"

static bool has_extras(const sfsm_crowd *crowd, const Group *group) {
    for (const Block *block = crowd->roster.extras.count ? group->top : NULL; block; block = block->below)
        for (uint32_t row = 0; row < block->rows; row++)
            if (crowd->roster.lines[block->positions[row]].has_extras) return true;
    return false;
}

/* NULL unless the event only computes, and does so alike for every member. */
static const QuickItem *common_items(sfsm_crowd *crowd, const Group *group, const Request *event) {
    if (!event->id || !group->is_at_rest || !group->kind.configuration->number) return NULL;
    const ChangePlan *plan = sfi_cached_choice(crowd->owner.chart, group->kind.configuration, event->id);
    if (!plan || plan->question || plan->answer != SFSM_OK || !plan->is_numeric || plan->leads_to_always) return NULL;
    return sfi_has_no_obstacles(RUNNER_BUSY, plan, &event->value) && !has_extras(crowd, group) ? plan->quick : NULL;
}

static void fill_column(const sfsm_crowd *crowd, Block *block, uint32_t cell, double number) {
    Cell *column = sfi_cell_in_row(crowd, block->cells, cell);
    for (uint32_t row = 0; row < block->rows; row++) column[row].number = number;
}

static void run_items(sfsm_crowd *crowd, Block *block, const QuickItem *item) {
    if (item->previous) fill_column(crowd, block, crowd->owner.chart->previous_cell, item->previous);
    do {
        if (item->cell != CONSTANT_CELL) fill_column(crowd, block, item->cell, item->number);
        if (item->call.fn) sfi_run_on_block(crowd, item->call.user, block);
    } while (!item++->is_last);
}

bool sfi_send_to_group(sfsm_crowd *crowd, Group *group, const Request *event, Block **movers) {
    Storage *storage = &crowd->layout.storage;
    const QuickItem *items = sfi_order_can_show(crowd) ? NULL : common_items(crowd, group, event), *last = items;
    if (!items || !sfi_reserve_groups(storage, 1)) return false;
    while (!last->is_last) last++;
    Group *to = sfi_next_group(storage, group, last->configuration, false);
    for (Block *block; (block = group->top) != NULL; *movers = block) {
        run_items(crowd, block, items);
        group->top = block->below;
        block->below = *movers;
        block->group = to;
    }
    group->members = 0;
    return true;
}

/* Only a group's top block may have room. So a full block goes under that, and any other tops it up first. */
static void join_group(Storage *storage, Line *lines, Block *block) {
    Group *group = block->group;
    Block *top = group->top;
    const bool goes_under = top && block->rows == BLOCK_ROWS;
    group->members += block->rows;
    while (top && !goes_under && top->rows < BLOCK_ROWS && block->rows) {
        const BlockRow to = {top, top->rows++}, from = {block, --block->rows};
        sfi_copy_columns(storage, group->used_count, sfi_row_cells(to), BLOCK_ROWS, sfi_row_cells(from), BLOCK_ROWS);
        sfi_hand_over_row(storage, lines, to, from);
    }
    Block **link = goes_under ? &top->below : &group->top;
    block->below = *link;
    *link = block;
    if (!block->rows) sfi_unstack_block(storage, group);
}

void sfi_settle_movers(sfsm_crowd *crowd, Block *movers) {
    for (Block *next; movers; movers = next) {
        next = movers->below;
        join_group(&crowd->layout.storage, crowd->roster.lines, movers);
    }
}
