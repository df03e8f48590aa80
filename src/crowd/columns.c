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
    FREE_ARRAY(allocator, plan->outcomes);
    FREE_ARRAY(allocator, plan->columns);
    *plan = (Plan){0};
}

enum { MOST_FETCHED = 16 };

static bool note_column(const Runner *r, Plan *plan, uint32_t cell) {
    if (cell < r->chart->first_own_cell || cell >= r->chart->first_temporary || plan->columns.count == MOST_FETCHED)
        return true;
    for (uint32_t i = 0; i < plan->columns.count; i++)
        if (plan->columns.items[i] == cell - r->chart->first_own_cell) return true;
    return APPEND(&r->allocator, plan->columns, cell - r->chart->first_own_cell);
}

static bool note_columns(const Runner *r, Plan *plan, const Program *program) {
    for (uint32_t i = 0; program && i < program->use_count; i++) {
        const Use *use = &program->uses[i];
        if (use->kind <= USE_WRITE && !note_column(r, plan, r->chart->variables.items[use->id - 1].cell)) return false;
    }
    return true;
}

static bool plan_check(const Runner *r, Plan *plan, const Trigger *trigger, uint32_t place) {
    Check check = {.after = sfi_condition_program(trigger->after),
                   .when = sfi_condition_program(trigger->when),
                   .slot = trigger->slot,
                   .blockable = !sfi_is_tried(r, trigger, true)};
    for (int holds = 0; holds < 2; holds++) {
        Verdict verdict = check.verdicts[holds] = sfi_verdict(r, trigger, holds);
        check.outcomes[holds] = plan->outcomes.count;
        plan->blocks |= verdict == VERDICT_THERE;
        if (!sfi_changes_nothing(verdict) &&
            !APPEND(&r->allocator, plan->outcomes, ((Outcome){.handover = {trigger->slot, place, holds, false}})))
            return false;
    }
    while (plan->outcomes.count > 1U << plan->outcome_bits) plan->outcome_bits++;
    return note_columns(r, plan, check.when) && APPEND(&r->allocator, plan->checks, check);
}

static bool plan_state(const Runner *r, Plan *plan, uint32_t slot) {
    const State *state = &r->states[r->active[slot]];
    uint32_t time = r->chart->first_time + slot;
    if (time >= r->chart->first_own_cell && !(APPEND(&r->allocator, plan->times, time) && note_column(r, plan, time)))
        return false;
    if (sfi_is_finished(r)) return true;
    plan->by_row |= state->off_column || plan->checks.count + state->polled.count > MAX_CHECKS;
    if (plan->by_row) return true;
    const Program *update = sfi_action_program(state->on[UPDATE]);
    if (update && !(APPEND(&r->allocator, plan->updates, update) && note_columns(r, plan, update))) return false;
    for (uint32_t place = 0; place < state->polled.count; place++) {
        const Trigger *trigger = state->polled.items[place];
        if (sfi_is_tried(r, trigger, false) && !plan_check(r, plan, trigger, place)) return false;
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

static ALWAYS_INLINE void note_outcome(const Plan *plan, Block *block, Mask rows, Mask blocked, uint32_t outcome) {
    if (plan->blocks) block->blocked = sfi_mask_or(block->blocked, sfi_mask_and(rows, blocked));
    for (Mask *bit = block->outcomes; outcome; outcome >>= 1, bit++)
        if (outcome & 1) *bit = sfi_mask_or(*bit, rows);
}

static ALWAYS_INLINE Mask where_holds(const Check *check, Columns *columns, Mask rows) {
    if (check->after) sfi_run_wide(check->after, columns, &rows);
    if (check->when && (!check->after || sfi_mask_any(sfi_read_mask(&rows)))) sfi_run_wide(check->when, columns, &rows);
    return sfi_read_mask(&rows);
}

static void run_checks(const Plan *plan, Columns *columns, Block *block, Mask all) {
    Mask blocked = block->blocked = (Mask){{0}}, left = all;
    for (uint32_t bit = 0; bit < plan->outcome_bits; bit++) block->outcomes[bit] = blocked;
    for (uint32_t i = 0; i < plan->checks.count; i++) {
        const Check *check = &plan->checks.items[i];
        if (i && check->slot != check[-1].slot) blocked = (Mask){{0}};
        Mask tried = check->blockable ? sfi_mask_without(left, blocked) : left,
             holds = where_holds(check, columns, tried);
        if (UNLIKELY(check->verdicts[false] != VERDICT_PASS)) {
            note_outcome(plan, block, sfi_mask_without(tried, holds), blocked, check->outcomes[false]);
            left = sfi_mask_without(left, sfi_mask_without(tried, holds));
        }
        if (UNLIKELY(check->verdicts[true] == VERDICT_THERE)) {
            blocked = sfi_mask_or(blocked, holds);
        } else {
            note_outcome(plan, block, holds, blocked, check->outcomes[true]);
            left = sfi_mask_without(left, holds);
        }
    }
    block->marked = sfi_mask_without(all, left);
}

/* Lists what to fetch of the block, which may be NULL. The head of the one after it must be there by then too. */
static ALWAYS_INLINE void list_ahead(const Plan *plan, const Block *block, const Cell **ahead) {
    for (size_t line = 0; block && block->below && line < 3; line++)
        PREFETCH((const Cell *)(const void *)block->below + line * LINE_CELLS);
    for (uint32_t i = 0; block && i < plan->columns.count; i++)
        *ahead++ = block->cells + (size_t)plan->columns.items[i] * BLOCK_ROWS;
    *ahead = NULL;
}

bool sfi_run_columns(sfsm_crowd *crowd, Group *group, double dt) {
    Runner *r = &crowd->runner;
    const sfsm_chart *chart = r->chart;
    Plan *plan = &group->plan;
    if (group->config[0] & CONFIG_BY_ROW) return false;
    /* The engine answers for the configuration that is in the runner. */
    for (uint32_t i = 0; i < chart->config_words; i++) r->config[i] = group->config[i];
    if ((!plan->ready && !make_plan(crowd, plan)) || plan->by_row) return false;

    Cell *temporaries = sfi_align_column(crowd->scratch);
    Mask *branches = (Mask *)(void *)((char *)temporaries + temporaries_size(chart));
    Pass pass = {.columns = {.env = &r->env,
                             .temporaries = temporaries,
                             .branches = branches,
                             .first_own = chart->first_own_cell,
                             .first_temporary = chart->first_temporary,
                             .generator = generator_of,
                             .loops = crowd->kernel->loops},
                 .crowd = crowd};
    const Cell *ahead[MOST_FETCHED + 1];
    bool fetches = sfi_outgrows_cache(crowd);
    for (Block *block = group->top; block; block = block->below) {
        pass.block = block;
        pass.columns.own = block->cells;
        pass.columns.rows = block->rows;
        list_ahead(plan, fetches ? block->below : NULL, ahead);
        pass.columns.ahead = ahead;
        Mask all = sfi_mask_of_first(block->rows);
        for (uint32_t i = 0; i < plan->times.count; i++) sfi_add_to_column(&pass.columns, plan->times.items[i], dt);
        for (uint32_t i = 0; i < plan->updates.count; i++) sfi_run_wide(plan->updates.items[i], &pass.columns, &all);
        run_checks(plan, &pass.columns, block, all);
    }
    return true;
}
