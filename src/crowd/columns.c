/* Takes a frame's pass through a crowd's groups and their blocks. */
#include "pass.h"

static bool has_frame(const Group *group, unsigned tier) {
    return group->members && (tier == SFSM_TIERS || tier == group->kind.tier) && group->is_started;
}

/* Returns its plan; or NULL if its members are left to their turns, or sit this frame out. */
static ALWAYS_INLINE ColumnPlan *begin_group(sfsm_crowd *crowd, Group *group, unsigned tier) {
    if (!has_frame(group, tier)) return NULL;
    ColumnPlan *plan = group->runs_by_column ? sfi_column_plan(crowd, group) : NULL;
    *(plan && !plan->stops_all ? &crowd->last_frame.by_column : &crowd->last_frame.by_row) += group->members;
    if (!plan) sfi_mark_group(crowd, group);
    return plan;
}

/* Each link of the chain from a group to its first column is fetched a few groups before the next. */
static ALWAYS_INLINE void fetch_groups(const Storage *storage, uint32_t index) {
    enum { STEP_AHEAD = 2 };
    if (index + 2 * STEP_AHEAD >= storage->groups.count) return;
    PREFETCH(storage->groups.items[index + 2 * STEP_AHEAD]);
    PREFETCH(&storage->groups.items[index + 2 * STEP_AHEAD]->plan);
    const Group *group = storage->groups.items[index + STEP_AHEAD];
    if (!group->top || !group->plan) return;
    for (size_t line = 0; line < 4 && !group->wait.is_all; line++)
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

/* The first block of the group that runs next; or NULL if that has no plan, or is too far off to look for. */
static const Block *next_group_top(const Storage *storage, uint32_t index, unsigned tier) {
    enum { MOST_PASSED = 16 };
    for (uint32_t i = index + 1; i < storage->groups.count && i <= index + MOST_PASSED; i++) {
        const Group *group = storage->groups.items[i];
        if (has_frame(group, tier)) return group->plan ? group->top : NULL;
    }
    return NULL;
}

static void run_and_mark(Pass *pass, unsigned tier) {
    const Storage *storage = &pass->crowd->layout.storage;
    for (uint32_t i = 0; i < storage->groups.count; i++) {
        fetch_groups(storage, i);
        Group *group = storage->groups.items[i];
        if (group->wait.is_all && group->members < 64 && has_frame(group, tier)) {
            wait_and_mark(pass, group);
            continue;
        }
        ColumnPlan *plan = begin_group(pass->crowd, group, tier);
        for (Block *block = plan ? group->top : NULL; block; block = block->below) {
            const Block *next = NULL;
            if (pass->fetches) {
                next = block->below ? block->below : next_group_top(storage, i, tier);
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
static void run_and_change(Pass *pass, unsigned tier) {
    sfsm_crowd *crowd = pass->crowd;
    Stopped *spare = pass->stopped;
    Group *first = NULL, **last = &first;
    for (uint32_t i = 0; i < crowd->layout.storage.groups.count; i++) {
        Group *group = crowd->layout.storage.groups.items[i];
        ColumnPlan *plan = begin_group(crowd, group, tier);
        if (!plan) continue;
        pass->stopped = plan->stopped;
        sfi_run_block(pass, plan, plan->first_block = group->top, group->top->below);
        if (!group->top->below && !sfi_mask_any(sfi_read_mask(&pass->stopped->rows))) continue;
        *last = group;
        last = &plan->next_group;
    }
    *last = NULL;
    for (const Group *group = first; group; group = group->plan->next_group) change_group(pass, group->plan, spare);
}

NO_INLINE void sfi_run_columns(sfsm_crowd *crowd, unsigned tier, double dt) {
    Stopped stopped;
    Pass pass = {.columns = sfi_columns_of(crowd),
                 .crowd = crowd,
                 .dt = dt,
                 .fetches = sfi_outgrows_cache(crowd),
                 .stopped = &stopped};
    crowd->last_frame.by_column = crowd->last_frame.by_row = 0;
    if (sfi_order_can_show(crowd))
        run_and_mark(&pass, tier);
    else
        run_and_change(&pass, tier);
    sfi_set_dt(&crowd->runner, 0);
}
