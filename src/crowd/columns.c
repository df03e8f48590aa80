/* The first pass of a frame: a group's times, updates and conditions, by column. */
#include "crowd.h"

static size_t temporaries_size(const sfsm_chart *chart) {
    return (size_t)(chart->cell_count - chart->first_temporary) * BLOCK_ROWS * sizeof(Cell);
}

size_t sfi_scratch_size(const sfsm_chart *chart) {
    return COLUMN_ALIGNMENT + temporaries_size(chart) + 2 * sizeof(Mask) * chart->branch_depth;
}

void sfi_drop_plan(sfsm_crowd *crowd, Plan *plan) {
    const sfsm_allocator *allocator = &crowd->runner.allocator;
    FREE_ARRAY(allocator, plan->times);
    FREE_ARRAY(allocator, plan->updates);
    FREE_ARRAY(allocator, plan->checks);
    *plan = (Plan){0};
}

static bool plan_state(const Runner *r, Plan *plan, uint32_t slot) {
    const sfsm_chart *chart = r->chart;
    const State *state = &r->states[r->active[slot]];
    uint32_t time = chart->first_time + slot;
    if (time >= chart->first_own_cell && !APPEND(&r->allocator, plan->times, time - chart->first_own_cell))
        return false;
    if (sfi_is_finished(r)) return true;
    plan->by_row |= state->off_column || plan->checks.count + state->polled.count > MAX_CHECKS;
    if (plan->by_row) return true;
    if (state->on[UPDATE].fn && !APPEND(&r->allocator, plan->updates, sfi_action_program(state->on[UPDATE])))
        return false;
    for (uint32_t place = 0; place < state->polled.count; place++) {
        const Trigger *trigger = state->polled.items[place];
        Check check = {.after = sfi_condition_program(trigger->after),
                       .when = sfi_condition_program(trigger->when),
                       .slot = slot,
                       .place = place,
                       .blockable = !sfi_is_tried(r, trigger, true),
                       .verdicts = {sfi_verdict(r, trigger, false), sfi_verdict(r, trigger, true)}};
        if (sfi_is_tried(r, trigger, false) && !APPEND(&r->allocator, plan->checks, check)) return false;
    }
    return true;
}

static bool make_plan(sfsm_crowd *crowd, Plan *plan) {
    const Runner *r = &crowd->runner;
    for (uint32_t slot = 0; slot < r->chart->slot_count; slot++) {
        if ((slot && !r->active[slot]) || plan_state(r, plan, slot)) continue;
        sfi_drop_plan(crowd, plan);
        return false;
    }
    plan->ready = true;
    return true;
}

typedef struct Pass {
    Columns columns;
    const sfsm_crowd *crowd;
    const Block *block;
} Pass;

static uint64_t *generator_of(const Columns *columns, uint32_t row) {
    const Pass *pass = (const Pass *)columns;
    return &sfi_member_at(pass->crowd, pass->block->positions[row])->generator;
}

static ALWAYS_INLINE void mark(Block *block, Mask rows, Mask blocked, uint32_t outcome) {
    FOR_EACH_ROW(row, rows)
    block->outcomes[row] = (uint16_t)(outcome | (blocked.words[row / 64] >> row % 64 & 1 ? OUTCOME_BLOCKED : 0));
    block->marked = sfi_mask_or(block->marked, rows);
}

static void run_checks(const Kernel *kernel, const Plan *plan, const Columns *columns, Block *block, Mask all) {
    Mask blocked = {{0}};
    for (uint32_t i = 0; i < plan->checks.count; i++) {
        const Check *check = &plan->checks.items[i];
        if (i && check->slot != check[-1].slot) blocked = (Mask){{0}};
        Mask tried = sfi_mask_without(all, block->marked);
        if (check->blockable) tried = sfi_mask_without(tried, blocked);
        Mask holds = tried;
        if (check->after) kernel->run(check->after, columns, &holds);
        if (check->when && sfi_mask_any(holds)) kernel->run(check->when, columns, &holds);
        if (check->verdicts[false] != VERDICT_PASS)
            mark(block, sfi_mask_without(tried, holds), blocked, i << OUTCOME_SHIFT);
        if (check->verdicts[true] == VERDICT_THERE)
            blocked = sfi_mask_or(blocked, holds);
        else
            mark(block, holds, blocked, i << OUTCOME_SHIFT | OUTCOME_HOLDS);
    }
}

bool sfi_run_columns(sfsm_crowd *crowd, Group *group, double dt) {
    Runner *r = &crowd->runner;
    const sfsm_chart *chart = r->chart;
    const Kernel *kernel = crowd->kernel;
    Plan *plan = &group->plan;
    if (group->config[0] & CONFIG_BY_ROW) return false;
    /* The engine answers for the configuration that is in the runner. */
    for (uint32_t i = 0; i < chart->config_words; i++) r->config[i] = group->config[i];
    if ((!plan->ready && !make_plan(crowd, plan)) || plan->by_row) return false;

    Cell *temporaries = sfi_align_column(crowd->scratch);
    Mask *branches = (Mask *)(void *)((char *)temporaries + temporaries_size(chart));
    Pass pass = {{&r->env, NULL, temporaries, branches, chart->first_own_cell, chart->first_temporary, 0, generator_of},
                 crowd,
                 NULL};
    for (Block *block = group->top; block; block = block->below) {
        pass.block = block;
        pass.columns.own = block->cells;
        pass.columns.rows = block->rows;
        Mask all = sfi_mask_of_first(block->rows);
        for (uint32_t i = 0; i < plan->times.count; i++)
            kernel->add(block->cells + (size_t)plan->times.items[i] * BLOCK_ROWS, dt, block->rows);
        for (uint32_t i = 0; i < plan->updates.count; i++) kernel->run(plan->updates.items[i], &pass.columns, &all);
        run_checks(kernel, plan, &pass.columns, block, all);
    }
    return true;
}
