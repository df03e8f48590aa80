/* Runs the clocks, updates and checks of one block. */
#include "pass.h"

static uint64_t *generator_of(const Columns *columns, uint32_t row) {
    const Pass *pass = (const Pass *)columns;
    return &pass->crowd->roster.lines[pass->block->positions[row]].generator;
}

Columns sfi_columns_of(sfsm_crowd *crowd) {
    static const Cell *const nothing_ahead = NULL;
    return (Columns){.env = &crowd->runner.env,
                     .apart = crowd->layout.apart,
                     .branches = crowd->layout.branches,
                     .first_own = crowd->layout.first_own_cell,
                     .generator = generator_of,
                     .loops = crowd->kernel->loops,
                     .ahead = &nothing_ahead};
}

static ALWAYS_INLINE void stop_rows(Pass *pass, const ColumnPlan *plan, Mask *running, Mask rows, Mask blocked,
                                    uint32_t stop) {
    *running = sfi_mask_without(*running, rows);
    if (plan->can_block) pass->stopped->blocked = sfi_mask_or(pass->stopped->blocked, sfi_mask_and(rows, blocked));
    for (Mask *bit = pass->stopped->bits; stop; stop >>= 1, bit++)
        if (stop & 1) *bit = sfi_mask_or(*bit, rows);
}

static NO_INLINE Mask waits_over(Pass *pass, const State *state, Mask rows) {
    const Instruction is_due = {.flags = UNIFORM_C, .a = state->time_cell, .b = state->wait_cell};
    pass->columns.loops->narrow_due(&is_due, &pass->columns, &rows);
    return sfi_read_mask(&rows);
}

static NO_INLINE Mask where_always_may_fire(Pass *pass, const ColumnPlan *plan, Mask rows) {
    Mask any = {{0}};
    for (uint32_t i = 0; i < plan->always_count; i++) {
        Mask holds = rows;
        sfi_run_wide(plan->always[i], &pass->columns, &holds);
        any = sfi_mask_or(any, sfi_read_mask(&holds));
    }
    return any;
}

/* Clocks and updates write every row of a block. So a column is set aside first, and the rows that have stopped are
 * then put back. */
static void set_aside(const Pass *pass, size_t offset) {
    memcpy(pass->crowd->layout.set_aside + offset, pass->block->cells + offset, pass->block->rows * sizeof(Cell));
}

static void put_back(const Pass *pass, size_t offset, Mask rows) {
    FOR_EACH_ROW(row, rows) pass->block->cells[offset + row] = pass->crowd->layout.set_aside[offset + row];
}

static void scatter_all_but(const Pass *pass, const Binding *binding, Mask stopped) {
    const uint32_t *keys = pass->block->keys;
    Cell *cells = pass->columns.apart[binding->cell];
    uint32_t first = 0;
    FOR_EACH_ROW(row, stopped) {
        sfi_scatter(binding, keys + first, cells + first, (uint32_t)row - first);
        first = (uint32_t)row + 1;
    }
    sfi_scatter(binding, keys + first, cells + first, pass->block->rows - first);
}

/* Returns the rows that got past its guard, which are left as they were. */
static NO_INLINE Mask update_some_rows(Pass *pass, const ColumnPlan *plan, const ColumnUpdate *update, Mask running,
                                       Mask stopped) {
    const Layout *layout = &pass->crowd->layout;
    const Use *uses = update->program->uses, *end = uses + update->program->use_count;
    for (const Use *use = uses; use < end; use++)
        if (use->kind == USE_WRITE) set_aside(pass, sfi_column_offset(layout, use->id));
    const Mask past_guard = sfi_run_guarded(update->program, &pass->columns, &running);
    stopped = sfi_mask_or(stopped, past_guard);
    for (const Use *use = uses; use < end; use++)
        if (use->kind == USE_WRITE) put_back(pass, sfi_column_offset(layout, use->id), stopped);
    for (uint32_t i = update->scattered.first; i < update->scattered.end; i++)
        scatter_all_but(pass, plan->bindings[i], stopped);
    return past_guard;
}

/* For an update that may stop rows, or that must leave some alone. Returns the rows that it stops. */
static Mask run_update_with_stops(Pass *pass, const ColumnPlan *plan, const ColumnUpdate *update, Mask running,
                                  Mask all) {
    if (update->program) return update_some_rows(pass, plan, update, running, sfi_mask_without(all, running));
    return update->waiting ? waits_over(pass, update->waiting, running) : where_always_may_fire(pass, plan, running);
}

/* Returns the rows that have not stopped. */
static ALWAYS_INLINE Mask run_updates(Pass *pass, ColumnPlan *plan, Mask running, Mask all) {
    bool some_stopped = UNLIKELY(plan->always_count) && sfi_mask_any(sfi_mask_without(all, running));
    for (const ColumnUpdate *update = plan->updates, *end = update + plan->update_count; update < end; update++) {
        if (UNLIKELY(!update->program || some_stopped || update->program->has_guard)) {
            Mask over = run_update_with_stops(pass, plan, update, running, all);
            some_stopped |= sfi_mask_any(over);
            stop_rows(pass, plan, &running, over, (Mask){{0}}, update->stop);
        } else {
            Mask rows = all;
            sfi_run_wide(update->program, &pass->columns, &rows);
            for (uint32_t i = update->scattered.first; i < update->scattered.end; i++) {
                const Binding *binding = plan->bindings[i];
                sfi_scatter(binding, pass->block->keys, pass->columns.apart[binding->cell], pass->block->rows);
            }
        }
    }
    return running;
}

static NO_INLINE Mask where_may_hold(const Program *guarded, Columns *columns, Mask rows) {
    const Mask past_guard = sfi_run_guarded(guarded, columns, &rows);
    return sfi_mask_or(rows, past_guard);
}

static ALWAYS_INLINE Mask where_holds(const ColumnCheck *check, Columns *columns, Mask rows, Mask all) {
    const Loops *loops = columns->loops;
    if (check->clock) {
        rows = sfi_mask_and(rows, sfi_read_mask(&check->clock->reached));
        if (LIKELY(!check->is_due && !check->when) || !sfi_mask_any(rows)) return rows;
    }
    Mask left = rows;
    if (check->seconds) {
        Mask every_row = all;
        sfi_run_wide(check->seconds, columns, &every_row);
    }
    if (check->is_due)
        (check->clock ? loops->narrow[OP_AT_MOST - OP_LESS][UNIFORM_A | UNIFORM_C] : loops->narrow_due)(check->is_due,
                                                                                                        columns, &left);
    if (!check->when || (check->is_due && !sfi_mask_any(sfi_read_mask(&left)))) return sfi_read_mask(&left);
    if (UNLIKELY(check->when->has_guard)) return where_may_hold(check->when, columns, sfi_read_mask(&left));
    sfi_run_wide(check->when, columns, &left);
    return sfi_read_mask(&left);
}

static ALWAYS_INLINE Mask run_checks(Pass *pass, ColumnPlan *plan, Mask running, Mask all) {
    Mask blocked = {{0}};
    for (const ColumnCheck *check = plan->checks, *end = check + plan->check_count; check < end; check++) {
        if (check->starts_state) blocked = (Mask){{0}};
        Mask tried = check->blockable ? sfi_mask_without(running, blocked) : running;
        Mask holds = where_holds(check, &pass->columns, tried, all);
        if (UNLIKELY(check->verdicts[false] != VERDICT_PASS))
            stop_rows(pass, plan, &running, sfi_mask_without(tried, holds), blocked, check->stops[false]);
        if (LIKELY(!sfi_changes_nothing((Verdict)check->verdicts[true])))
            stop_rows(pass, plan, &running, holds, blocked, check->stops[true]);
        else if (check->verdicts[true] == VERDICT_THERE)
            blocked = sfi_mask_or(blocked, holds);
    }
    if (plan->stops_all) stop_rows(pass, plan, &running, running, blocked, plan->stop_count - 1);
    return running;
}

/* Of these rows, those for which a foreseen check may hold. */
static NO_INLINE Mask where_eventful(Pass *pass, const ColumnPlan *plan, Mask rows) {
    Mask any = {{0}};
    if (!sfi_mask_any(rows)) return any;
    for (uint32_t i = 0; i < plan->clock_count; i++) any = sfi_mask_or(any, sfi_read_mask(&plan->clocks[i].reached));
    for (uint32_t i = 0; i < plan->foreseen_count; i++)
        any = sfi_mask_or(any, where_may_hold(plan->foreseen[i], &pass->columns, rows));
    return sfi_mask_and(any, rows);
}

/* Lists what to fetch of the block, which may be NULL. The head of the one after it must be there by then too. */
static ALWAYS_INLINE void list_ahead(Pass *pass, const Block *block) {
    const ColumnPlan *plan = block ? block->group->plan : NULL;
    const Cell **ahead = pass->ahead;
    if (block && block->below) {
        PREFETCH(block->below);
        PREFETCH(block->below->positions);
    }
    for (uint32_t i = 0; block && i < plan->fetched_count; i++)
        *ahead++ = block->cells + (size_t)plan->fetched[i] * BLOCK_ROWS;
    *ahead = NULL;
    pass->columns.ahead = pass->ahead;
}

static ALWAYS_INLINE void run_clocks(Pass *pass, ColumnPlan *plan, const Block *block) {
    for (ColumnClock *clock = plan->clocks, *end = clock + plan->clock_count; clock < end; clock++)
        pass->columns.loops->advance(&pass->columns, &block->cells[clock->offset].number, pass->dt, clock->limit,
                                     &clock->reached);
}

/* Returns the rows that have not stopped first. Their stop is the first, whose index needs no bits set. */
static NO_INLINE Mask settle_and_run_clocks(Pass *pass, ColumnPlan *plan, Mask all) {
    const Mask stopped = where_always_may_fire(pass, plan, all);
    const uint32_t kept_count = sfi_mask_any(stopped) ? plan->clock_count : 0;
    for (uint32_t i = 0; i < kept_count; i++) set_aside(pass, plan->clocks[i].offset);
    run_clocks(pass, plan, pass->block);
    for (uint32_t i = 0; i < kept_count; i++) put_back(pass, plan->clocks[i].offset, stopped);
    return sfi_mask_without(all, stopped);
}

/* Strings read `dt` and `active` from the runner, which a member's turn may have used since the last block. */
static ALWAYS_INLINE void lend_runner(const Pass *pass, const Block *block) {
    Runner *r = &pass->crowd->runner;
    r->state.configuration = block->group->kind.configuration;
    r->state.extras = &sfi_no_extras;
    sfi_set_dt(r, pass->dt);
}

NO_INLINE void sfi_run_block(Pass *pass, ColumnPlan *plan, Block *block, const Block *next) {
    pass->block = block;
    pass->columns.own = block->cells;
    pass->columns.rows = pass->stopped->row_count = block->rows;
    lend_runner(pass, block);
    PREFETCH(next);
    list_ahead(pass, pass->fetches ? next : NULL);
    if (plan->can_block) pass->stopped->blocked = (Mask){{0}};
    FOR_FEW(bit, plan->stop_bits) pass->stopped->bits[bit] = (Mask){{0}};
    for (uint32_t i = 0; i < plan->gathered_count; i++) {
        const Binding *binding = plan->bindings[i];
        sfi_gather(binding, block->keys, pass->columns.apart[binding->cell], block->rows);
    }
    Mask all = sfi_mask_of_first(block->rows), running = all;
    if (UNLIKELY(plan->always_count))
        running = settle_and_run_clocks(pass, plan, all);
    else
        run_clocks(pass, plan, block);
    pass->stopped->rows = sfi_mask_without(all, run_checks(pass, plan, run_updates(pass, plan, running, all), all));
    if (UNLIKELY(plan->foresees)) pass->stopped->eventful = where_eventful(pass, plan, pass->stopped->rows);
}

void sfi_run_on_block(sfsm_crowd *crowd, const Program *program, Block *block) {
    Pass pass = {.columns = sfi_columns_of(crowd), .crowd = crowd, .block = block};
    Mask all = sfi_mask_of_first(block->rows);
    pass.columns.own = block->cells;
    pass.columns.rows = block->rows;
    sfi_copy_bound_columns(&crowd->layout, program, block, false);
    sfi_run_wide(program, &pass.columns, &all);
    sfi_copy_bound_columns(&crowd->layout, program, block, true);
}
