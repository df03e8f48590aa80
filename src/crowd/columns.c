/* Takes a frame's pass through a crowd's groups and their blocks. */
#include "pass.h"

/* Lists the groups that have this frame, and returns how many. Nothing could predict which, so there is no branch. */
static uint32_t list_due_groups(Storage *storage, unsigned tier) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < storage->groups.count; i++) {
        const Group *group = storage->due.items[count] = storage->groups.items[i];
        count += (group->members != 0) & ((tier == SFSM_TIERS) | (tier == group->kind.tier)) & group->is_started;
    }
    return count;
}

/* Returns its plan; or NULL if its members are left to their turns. */
static ALWAYS_INLINE ColumnPlan *begin_group(sfsm_crowd *crowd, Group *group) {
    ColumnPlan *plan = group->runs_by_column ? sfi_column_plan(crowd, group) : NULL;
    *(plan && !plan->stops_all ? &crowd->last_frame.by_column : &crowd->last_frame.by_row) += group->members;
    if (!plan) sfi_mark_group(crowd, group);
    return plan;
}

static ALWAYS_INLINE void fetch_group(const Storage *storage, const Group *group) {
    for (size_t line = 0; line < 4 && group->plan && !group->wait.is_all; line++)
        PREFETCH((const char *)group->plan + line * COLUMN_ALIGNMENT);
    PREFETCH(group->top);
    PREFETCH(&group->top->positions[LINE_CELLS]);
    PREFETCH(sfi_cells_of_block(storage, group->top));
    PREFETCH(sfi_cells_of_block(storage, group->top) + LINE_CELLS);
}

/* For a block's positions or its keys. */
static ALWAYS_INLINE void fetch_indexes(const uint32_t *indexes, uint32_t rows) {
    for (uint32_t row = 0; row < rows; row += COLUMN_ALIGNMENT / sizeof *indexes) PREFETCH(&indexes[row]);
}

/* Setting up the masks of a block would take longer than this, for a group whose rows fit in one word of them. */
static ALWAYS_INLINE void wait_and_mark(Pass *pass, const Group *group) {
    const Block *block = group->top;
    Mask reached;
    pass->crowd->last_frame.by_column += pass->columns.rows = group->members;
    Cell *times = sfi_cells_of_block(&pass->crowd->layout.storage, group->top) + group->wait.offset;
    pass->columns.loops->advance(&pass->columns, &times->number, pass->dt, group->wait.limit, &reached);
    for (uint64_t due = reached.words[0] & ~(UINT64_MAX << group->members); due; due &= due - 1)
        sfi_mark_stop(&pass->crowd->roster, block->positions[lowest_bit(due)], 0);
}

static void run_and_mark(Pass *pass, uint32_t count) {
    enum { GROUPS_AHEAD = 2 };
    const Storage *storage = &pass->crowd->layout.storage;
    Group *const *due = storage->due.items;
    for (uint32_t i = 0; i < count; i++) {
        if (i + GROUPS_AHEAD < count) fetch_group(storage, due[i + GROUPS_AHEAD]);
        Group *group = due[i];
        if (group->wait.is_all && group->members < 64) {
            wait_and_mark(pass, group);
            continue;
        }
        ColumnPlan *plan = begin_group(pass->crowd, group);
        const Group *next_group = i + 1 < count ? due[i + 1] : NULL;
        for (Block *block = plan ? group->top : NULL; block; block = block->below) {
            const Block *next = NULL;
            if (pass->fetches) {
                next = block->below;
                if (!next && next_group && next_group->plan) next = next_group->top;
                fetch_indexes(block->positions, block->rows);
                if (next && next->group->plan->gathered_count) fetch_indexes(next->keys, next->rows);
            }
            sfi_run_block(pass, plan, block, next);
            sfi_mark_stopped(pass->crowd, plan, block, pass->stopped);
        }
    }
}

/* Its first block has run. Each of the others runs before the changes of the one above, so that those rows can be
 * fetched meanwhile. */
static ALWAYS_INLINE void change_group(Pass *pass, ColumnPlan *plan, Stopped *spare) {
    Stopped *stopped = plan->stopped;
    for (Block *block = plan->first_block, *below; block; block = below) {
        below = block->below;
        if (below) {
            pass->stopped = stopped == spare ? plan->stopped : spare;
            if (pass->fetches && below->below) fetch_indexes(below->below->positions, BLOCK_ROWS);
            sfi_run_block(pass, plan, below, below->below);
            if (pass->fetches) sfi_fetch_stopped(pass->crowd, below, pass->stopped);
        }
        sfi_change_stopped(pass->crowd, plan, block, stopped, pass->dt);
        stopped = pass->stopped;
    }
}

/* A row that changes at once joins the top of another group, where it must not be run again. So each group's top block
 * runs before any row moves, and the full blocks below it afterwards. Their changes then find them still in the cache.
 */
static void run_and_change(Pass *pass, uint32_t count) {
    Storage *storage = &pass->crowd->layout.storage;
    Stopped *spare = pass->stopped;
    uint32_t unfinished = 0;
    for (uint32_t i = 0; i < count; i++) {
        Group *group = storage->due.items[unfinished] = storage->due.items[i];
        ColumnPlan *plan = begin_group(pass->crowd, group);
        if (!plan) continue;
        pass->stopped = plan->stopped;
        sfi_run_block(pass, plan, plan->first_block = group->top, group->top->below);
        unfinished += group->top->below || sfi_mask_any(sfi_read_mask(&pass->stopped->rows));
    }
    for (uint32_t i = 0; i < unfinished; i++) change_group(pass, storage->due.items[i]->plan, spare);
}

NO_INLINE void sfi_run_columns(sfsm_crowd *crowd, unsigned tier, double dt) {
    Stopped stopped;
    Pass pass = {.columns = sfi_columns_of(crowd),
                 .crowd = crowd,
                 .dt = dt,
                 .fetches = sfi_outgrows_cache(crowd),
                 .stopped = &stopped};
    crowd->last_frame.by_column = crowd->last_frame.by_row = 0;
    const uint32_t count = list_due_groups(&crowd->layout.storage, tier);
    if (sfi_order_can_show(crowd))
        run_and_mark(&pass, count);
    else
        run_and_change(&pass, count);
    sfi_set_dt(&crowd->runner, 0);
}
