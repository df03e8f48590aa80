/* Works out how much of a group's frame plan can run by column. */
#include "columns.h"

typedef struct Drafting {
    Layout *layout;
    ColumnPlan *plan;
    const sfsm_allocator *allocator;
    bool failed;
} Drafting;

#define ADD(draft, array, item) ((draft)->failed |= !APPEND((draft)->allocator, (draft)->plan->array, item))

static uint32_t add_stop(Drafting *draft, FrameStage stage, uint32_t index) {
    const Check *check = stage == CHECK_HELD ? &draft->plan->frame->checks[index] : NULL;
    /* A change ends its state's poll, but those of other regions go on. */
    uint32_t count = draft->plan->frame->check_count;
    bool ends_poll = check && check->verdicts[true] == VERDICT_FIRE &&
                     (index + 1 == count || (check->trigger->verb != SFSM_STAY && check->state_end == count));
    ADD(draft, stops,
        ((Stop){.position = {stage, index, false},
                .kind = ends_poll ? STOP_UNDECIDED : STOP_GENERAL,
                .has_rival_timers = check && check->timer && check->has_later_timers,
                .check = check}));
    return draft->plan->stops.count - 1;
}

static void stop_all(Drafting *draft, FrameStage stage, uint32_t index) {
    const Check *check = stage == BEFORE_CHECK ? &draft->plan->frame->checks[index] : NULL;
    add_stop(draft, stage, index);
    draft->plan->stops_all = true;
    if (draft->failed || !check || check->timer || !check->when.fn || check->verdicts[false] != VERDICT_PASS) return;
    LAST(draft->plan->stops).kind = STOP_TEST;
    LAST(draft->plan->stops).check = check;
}

static bool has_room(const Drafting *draft) { return draft->plan->stops.count + 3 <= MOST_STOPS; }

static void note_column(Drafting *draft, uint32_t cell) {
    const ColumnPlan *plan = draft->plan;
    uint32_t first_own = draft->layout->storage.chart->first_own_cell;
    if (cell < first_own || draft->layout->apart[cell] || plan->columns.count == MOST_FETCHED) return;
    for (uint32_t i = 0; i < plan->columns.count; i++)
        if (plan->columns.items[i] == cell - first_own) return;
    ADD(draft, columns, cell - first_own);
}

/* Adds the variable's binding, if it has one that is not yet among the plan's from `first` on. */
static void note_binding(Drafting *draft, sfsm_id var, uint32_t first) {
    const Binding *binding = draft->layout->bindings ? &draft->layout->bindings[var - 1] : NULL;
    if (!binding || !binding->items) return;
    for (uint32_t i = first; i < draft->plan->bindings.count; i++)
        if (draft->plan->bindings.items[i] == binding) return;
    ADD(draft, bindings, binding);
}

static void note_variables(Drafting *draft, const Program *program) {
    for (uint32_t i = 0; program && i < program->use_count; i++) {
        const Use *use = &program->uses[i];
        if (use->kind != USE_READ && use->kind != USE_WRITE) continue;
        note_column(draft, draft->layout->storage.chart->variables.items[use->id - 1].cell);
        note_binding(draft, use->id, 0);
    }
}

static void draft_updates(Drafting *draft) {
    Layout *layout = draft->layout;
    bool follows_routine = false;
    for (uint32_t i = 0; i < draft->plan->frame->update_count; i++) {
        const Update *update = &draft->plan->frame->updates[i];
        if ((update->call.fn && !update->numeric) || !has_room(draft)) {
            stop_all(draft, BEFORE_UPDATE, i);
            return;
        }
        ColumnUpdate planned = {.program = update->numeric,
                                .waiting = &layout->storage.chart->states[update->call.state]};
        if (!update->numeric) planned.stop = add_stop(draft, BEFORE_UPDATE, i);
        if (update->numeric && follows_routine && !layout->set_aside) {
            layout->set_aside = sfi_alloc(draft->allocator, (size_t)layout->storage.width * BLOCK_ROWS * sizeof(Cell));
            draft->failed |= !layout->set_aside;
        }
        follows_routine |= !update->numeric;
        note_variables(draft, update->numeric);
        ADD(draft, updates, planned);
    }
}

static void draft_check(Drafting *draft, const Check *check, uint32_t index) {
    const Program *when = sfi_condition_program(check->when);
    ColumnCheck planned = {.seconds = check->timer && !check->timer->drawn ? check->timer->program : NULL,
                           .is_due = check->timer ? check->timer->is_due : NULL,
                           .when = when && !when->off_column ? when : NULL,
                           .starts_state = index && check[-1].trigger->source != check->trigger->source,
                           .blockable = check->blockable};
    /* The machine looks at a period itself, since one that is not positive fails. */
    planned.stops_when_due = (check->when.fn && !planned.when) || check->kind == CHECK_PERIOD;
    if ((planned.seconds && planned.seconds->off_column) || (planned.stops_when_due && !check->timer) ||
        !has_room(draft)) {
        /* The last stop has every row that is left, and must not take an earlier state's blocking for its own. */
        if (planned.starts_state) ADD(draft, checks, ((ColumnCheck){.starts_state = true}));
        stop_all(draft, BEFORE_CHECK, index);
        return;
    }
    for (int holds = 0; holds < 2; holds++) {
        bool is_unknown = holds && planned.stops_when_due;
        planned.verdicts[holds] = is_unknown ? VERDICT_FIRE : check->verdicts[holds];
        draft->plan->can_block |= planned.verdicts[holds] == VERDICT_THERE;
        if (!sfi_changes_nothing((Verdict)planned.verdicts[holds]))
            planned.stops[holds] = add_stop(draft,
                                            is_unknown ? BEFORE_CHECK
                                            : holds    ? CHECK_HELD
                                                       : CHECK_FAILED,
                                            index);
    }
    note_variables(draft, planned.seconds);
    note_variables(draft, planned.when);
    ADD(draft, checks, planned);
}

static void draft_scattering(Drafting *draft, ColumnUpdate *update) {
    update->scattered.first = draft->plan->bindings.count;
    for (uint32_t i = 0; update->program && i < update->program->use_count; i++)
        if (update->program->uses[i].kind == USE_WRITE)
            note_binding(draft, update->program->uses[i].id, update->scattered.first);
    update->scattered.end = draft->plan->bindings.count;
}

static void free_plan(ColumnPlan *plan, const sfsm_allocator *allocator) {
    FREE_ARRAY(allocator, plan->updates);
    FREE_ARRAY(allocator, plan->checks);
    FREE_ARRAY(allocator, plan->stops);
    FREE_ARRAY(allocator, plan->bindings);
    FREE_ARRAY(allocator, plan->columns);
    sfi_free(allocator, plan, plan->size);
}

ColumnPlan *sfi_make_column_plan(sfsm_crowd *crowd, Group *group) {
    sfsm_chart *chart = crowd->owner.chart;
    const Configuration *configuration = group->kind.configuration;
    const FramePlan *frame = configuration->number ? sfi_cached_frame(chart, configuration) : NULL;
    size_t size = sizeof(ColumnPlan) + (frame ? 0 : sfi_frame_plan_size(chart, configuration->words));
    ColumnPlan *plan = sfi_alloc_zeroed(&crowd->owner.allocator, size);
    if (!plan) return NULL;
    plan->size = size;
    plan->frame = frame = frame ? frame : sfi_make_frame_plan(chart, configuration->words, plan + 1);

    Drafting draft = {&crowd->layout, plan, &crowd->owner.allocator, false};
    for (uint32_t i = 0; i < frame->clock_count; i++) note_column(&draft, frame->clocks[i].cell);
    draft_updates(&draft);
    for (uint32_t i = 0; i < frame->check_count && !plan->stops_all; i++) draft_check(&draft, &frame->checks[i], i);
    plan->gathered_count = plan->bindings.count;
    for (uint32_t i = 0; i < plan->updates.count; i++) draft_scattering(&draft, &plan->updates.items[i]);
    while (plan->stops.count > 1U << plan->stop_bits) plan->stop_bits++;
    if (!draft.failed) return group->plan = plan;
    free_plan(plan, draft.allocator);
    return NULL;
}

void sfi_drop_column_plans(Storage *storage) {
    for (uint32_t i = 0; i < storage->groups.count; i++) {
        Group *group = storage->groups.items[i];
        if (group->plan) free_plan(group->plan, storage->allocator);
        group->plan = NULL;
    }
}
