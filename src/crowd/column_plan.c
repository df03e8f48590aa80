/* Works out how much of a group's frame plan can run by column. */
#include "columns.h"

/* A plan is drafted in arrays that are as long as it could need. */
typedef struct Drafting {
    Layout *layout;
    Group *group;
    ColumnPlan *plan;
    Instruction *next_instruction;
    UnloadedCall *calls;
    uint32_t binding_count;
    bool sets_aside; /* rows may have stopped by the time of a clock or an update */
} Drafting;

static void consider_test(Stop *stop, const Check *check) {
    if (check->timer || !check->when.fn || check->verdicts[false] != VERDICT_PASS) return;
    stop->kind = STOP_TEST;
    stop->check = check;
}

static uint16_t add_stop(const Drafting *draft, FrameStage stage, uint32_t index) {
    ColumnPlan *plan = draft->plan;
    const Check *check = stage == CHECK_HELD ? &plan->frame->checks[index] : NULL;
    const Timer *timer = check ? check->timer : NULL;
    /* A change ends its state's poll, but those of other regions go on. */
    uint32_t count = plan->frame->check_count;
    bool ends_poll = check && check->verdicts[true] == VERDICT_FIRE &&
                     (index + 1 == count || (check->trigger->verb != SFSM_STAY && check->state_end == count));
    plan->stops[plan->stop_count] =
        (Stop){.kind = ends_poll ? STOP_UNDECIDED : STOP_GENERAL,
               .has_rival_timers = timer && check->has_later_timers,
               .has_moving_timer = timer && !sfi_is_fixed(timer),
               .time_cell = timer ? timer->time_cell : draft->layout->storage.chart->previous_cell,
               .due = timer ? timer->seconds : HUGE_VAL,
               .from = draft->group,
               .frame = plan->frame,
               .check = check,
               .position = {index, (uint8_t)stage, false}};
    if (stage == BEFORE_CHECK) consider_test(&plan->stops[plan->stop_count], &plan->frame->checks[index]);
    return (uint16_t)plan->stop_count++;
}

static void stop_all(const Drafting *draft, FrameStage stage, uint32_t index) {
    add_stop(draft, stage, index);
    draft->plan->stops_all = true;
}

static bool has_room(const ColumnPlan *plan) { return plan->stop_count + 3 <= MOST_STOPS; }

static void note_column(const Drafting *draft, uint32_t cell) {
    ColumnPlan *plan = draft->plan;
    uint32_t first_own = draft->layout->first_own_cell;
    if (cell < first_own || draft->layout->apart[cell] || plan->fetched_count == MOST_FETCHED) return;
    for (uint32_t i = 0; i < plan->fetched_count; i++)
        if (plan->fetched[i] == cell - first_own) return;
    plan->fetched[plan->fetched_count++] = cell - first_own;
}

/* Adds the variable's binding, if it has one that is not yet among the plan's from `first` on. */
static void note_binding(Drafting *draft, sfsm_id var, uint32_t first) {
    if (!sfi_is_bound(draft->layout, var)) return;
    const Binding *binding = &draft->layout->bindings[var - 1];
    for (uint32_t i = first; i < draft->binding_count; i++)
        if (draft->plan->bindings[i] == binding) return;
    draft->plan->bindings[draft->binding_count++] = binding;
}

static void note_variables(Drafting *draft, const Program *program) {
    for (uint32_t i = 0; program && i < program->use_count; i++) {
        const Use *use = &program->uses[i];
        if (use->kind != USE_READ && use->kind != USE_WRITE) continue;
        note_column(draft, draft->layout->storage.chart->variables.items[use->id - 1].cell);
        note_binding(draft, use->id, 0);
    }
}

static void draft_clocks(const Drafting *draft) {
    ColumnPlan *plan = draft->plan;
    for (; plan->clock_count < plan->frame->clock_count; plan->clock_count++) {
        uint32_t cell = plan->frame->clocks[plan->clock_count].cell;
        plan->clocks[plan->clock_count] =
            (ColumnClock){.offset = (size_t)(cell - draft->layout->first_own_cell) * BLOCK_ROWS, .limit = HUGE_VAL};
        note_column(draft, cell);
    }
}

static void draft_always(Drafting *draft) {
    ColumnPlan *plan = draft->plan;
    plan->always_count =
        sfi_list_always_conditions(draft->layout->storage.chart, draft->group->kind.configuration->words, plan->always);
    if (!plan->always_count) return;
    for (uint32_t i = 0; i < plan->always_count; i++) note_variables(draft, plan->always[i]);
    add_stop(draft, BEFORE_CLOCKS, 0);
    draft->sets_aside = true;
}

static void add_settling(const Drafting *draft, FrameStage stage, uint32_t index) {
    ColumnPlan *plan = draft->plan;
    if (plan->always_count) plan->updates[plan->update_count++] = (ColumnUpdate){.stop = add_stop(draft, stage, index)};
}

/* NULL if it cannot run by column. */
static const Program *column_program(const Update *update) {
    const Program *program = sfi_action_program((Action){update->call.fn, update->call.user});
    return update->numeric || (program && program->has_guard) ? program : NULL;
}

static void draft_updates(Drafting *draft) {
    ColumnPlan *plan = draft->plan;
    for (uint32_t i = 0; i < plan->frame->update_count; i++) {
        const Update *update = &plan->frame->updates[i];
        const Program *program = column_program(update);
        if ((update->call.fn && !program) || !has_room(plan)) {
            stop_all(draft, BEFORE_UPDATE, i);
            return;
        }
        plan->updates[plan->update_count++] =
            (ColumnUpdate){.program = program,
                           .waiting = &draft->layout->storage.chart->states[update->call.state],
                           .stop = update->numeric ? 0 : add_stop(draft, BEFORE_UPDATE, i)};
        draft->sets_aside |= program && plan->stop_count;
        note_variables(draft, program);
        add_settling(draft, AFTER_UPDATE, i);
    }
    /* The clocks alone may have made a condition true, which the frame then finds as it ends. */
    if (!plan->frame->update_count) add_settling(draft, BEFORE_UPDATE, 0);
}

/* The operands of a kernel's test: AT_MOST for a fixed timer, and otherwise `narrow_due`. */
static Instruction due_test(const Timer *timer) {
    if (sfi_is_fixed(timer))
        return (Instruction){
            .flags = UNIFORM_A | UNIFORM_C, .b = timer->time_cell, .constant.number = timer->seconds - TIME_TOLERANCE};
    return (Instruction){.flags = (timer->seconds_cell ? 0 : UNIFORM_B) | (timer->start_cell ? 0 : UNIFORM_C),
                         .a = timer->time_cell,
                         .b = timer->seconds_cell,
                         .c = timer->start_cell,
                         .constant.number = timer->seconds_cell ? 0 : timer->seconds};
}

static void draft_timer(Drafting *draft, const Timer *timer, ColumnCheck *check, uint32_t *clock) {
    *draft->next_instruction = due_test(timer);
    if (timer->is_variable) check->seconds = NULL;
    check->is_due = draft->next_instruction++;
    if (sfi_is_fixed(timer))
        check->clock = sfi_limit_clock(draft->plan, clock, timer->time_cell, check->is_due->constant.number);
}

static void draft_check(Drafting *draft, uint32_t index, uint32_t *clock) {
    ColumnPlan *plan = draft->plan;
    const Check *check = &plan->frame->checks[index];
    const Program *when = sfi_condition_program(check->when);
    ColumnCheck planned = {.seconds = check->timer ? sfi_polled_program(check->timer) : NULL,
                           .when = when && (!when->off_column || when->has_guard) ? when : NULL,
                           .starts_state = index && check[-1].trigger->source != check->trigger->source,
                           .blockable = check->blockable};
    /* Columns cannot finish such a check. The machine looks at a period itself, since one that is not positive fails.
     */
    bool stops_if_it_may_hold = (check->when.fn && (!when || when->off_column)) || check->kind == CHECK_PERIOD;
    if ((planned.seconds && planned.seconds->off_column) || (stops_if_it_may_hold && !check->timer && !planned.when) ||
        !has_room(plan)) {
        /* The last stop has every row that is left, and must not take an earlier state's blocking for its own. */
        if (planned.starts_state) plan->checks[plan->check_count++] = (ColumnCheck){.starts_state = true};
        stop_all(draft, BEFORE_CHECK, index);
        return;
    }
    for (int holds = 0; holds < 2; holds++) {
        bool is_unknown = holds && stops_if_it_may_hold;
        planned.verdicts[holds] = is_unknown ? VERDICT_FIRE : check->verdicts[holds];
        plan->can_block |= planned.verdicts[holds] == VERDICT_THERE;
        if (!sfi_changes_nothing((Verdict)planned.verdicts[holds]))
            planned.stops[holds] = add_stop(draft,
                                            is_unknown ? BEFORE_CHECK
                                            : holds    ? CHECK_HELD
                                                       : CHECK_FAILED,
                                            index);
    }
    note_variables(draft, planned.seconds);
    note_variables(draft, planned.when);
    if (check->timer) draft_timer(draft, check->timer, &planned, clock);
    plan->checks[plan->check_count++] = planned;
}

static void draft_checks(Drafting *draft) {
    ColumnPlan *plan = draft->plan;
    for (uint32_t i = 0, clock = 0; i < plan->frame->check_count && !plan->stops_all; i++)
        draft_check(draft, i, &clock);
    if (draft->layout->calls_host && draft->group->is_at_rest)
        sfi_plan_unloaded_calls(draft->layout, plan, draft->calls);
    for (ColumnCheck *check = plan->checks; check < plan->checks + plan->check_count; check++)
        if (check->clock && check->is_due->constant.number == check->clock->limit) check->is_due = NULL;
    while (plan->stop_count > 1U << plan->stop_bits) plan->stop_bits++;
}

static void draft_scattering(Drafting *draft, ColumnUpdate *update) {
    update->scattered.first = draft->binding_count;
    for (uint32_t i = 0; update->program && i < update->program->use_count; i++)
        if (update->program->uses[i].kind == USE_WRITE)
            note_binding(draft, update->program->uses[i].id, update->scattered.first);
    update->scattered.end = draft->binding_count;
}

static void give_to_group(Group *group, ColumnPlan *plan) {
    const ColumnCheck *check = plan->checks;
    group->plan = plan;
    if (!group->is_at_rest) return; /* its members need full turns */
    group->stops = plan->stops;
    if (plan->clock_count == 1 && !plan->update_count && !plan->stops_all && plan->check_count == 1 && check->clock &&
        !check->is_due && !check->when && check->verdicts[false] == VERDICT_PASS && plan->stop_count == 1)
        group->wait = (Wait){check->clock->limit, (uint32_t)check->clock->offset, true};
}

/* ---- Memory ---- */

static size_t most_bindings(const Layout *layout, const FramePlan *frame) {
    if (!layout->bindings) return 0;
    size_t count = layout->storage.chart->variables.count;
    for (const Update *update = frame->updates; update < frame->updates + frame->update_count; update++)
        count += column_program(update) ? column_program(update)->use_count : 0;
    return count;
}

/* Gives the next array of a block whose `*size` grows to take it in; NULL if there is no block yet. */
static void *next_array(void *block, size_t *size, size_t count, size_t item_size) {
    void *array = block ? (char *)block + *size : NULL;
    *size += (count * item_size + 7) / 8 * 8;
    return array;
}

/* Those that every frame reads come first. Returns the size of the block, which may be NULL. */
static size_t lay_out(Drafting *draft, ColumnPlan *plan, const FramePlan *frame, void *block) {
    const size_t always =
        sfi_list_always_conditions(draft->layout->storage.chart, draft->group->kind.configuration->words, NULL);
    const size_t updates = always ? 2 * (size_t)frame->update_count + 2 : frame->update_count;
    size_t size = 0;
    next_array(block, &size, 1, sizeof *plan);
    plan->clocks = next_array(block, &size, frame->clock_count, sizeof *plan->clocks);
    plan->updates = next_array(block, &size, updates, sizeof *plan->updates);
    plan->checks = next_array(block, &size, frame->check_count, sizeof *plan->checks);
    plan->stops = next_array(block, &size, updates + (size_t)2 * frame->check_count, sizeof *plan->stops);
    draft->next_instruction = next_array(block, &size, frame->check_count, sizeof(Instruction));
    plan->bindings = (const Binding **)next_array(block, &size, most_bindings(draft->layout, frame), sizeof(Binding *));
    plan->always = (const Program **)next_array(block, &size, always, sizeof(Program *));
    draft->calls = next_array(block, &size, updates + frame->check_count + 1, sizeof *draft->calls);
    plan->foreseen = (const Program **)next_array(block, &size, frame->check_count, sizeof(Program *));
    plan->fetched = next_array(block, &size, MOST_FETCHED, sizeof *plan->fetched);
    plan->stopped = next_array(block, &size, !draft->layout->calls_host, sizeof(Stopped));
    return size;
}

static void free_plan(ColumnPlan *plan, const sfsm_allocator *allocator) {
    if (plan->own_frame_size) sfi_free(allocator, (void *)plan->frame, plan->own_frame_size);
    sfi_free(allocator, plan, plan->size);
}

static ColumnPlan *new_plan(Drafting *draft, const Configuration *configuration) {
    const sfsm_allocator *allocator = draft->layout->storage.allocator;
    sfsm_chart *chart = draft->layout->storage.chart;
    const FramePlan *frame = configuration->number ? sfi_cached_frame(chart, configuration) : NULL;
    size_t frame_size = frame ? 0 : sfi_frame_plan_size(chart, configuration->words);
    void *own_frame = frame ? NULL : sfi_alloc(allocator, frame_size);
    if (own_frame) frame = sfi_make_frame_plan(chart, configuration->words, own_frame);
    ColumnPlan *plan = frame ? sfi_alloc_zeroed(allocator, lay_out(draft, &(ColumnPlan){0}, frame, NULL)) : NULL;
    if (!plan) {
        sfi_free(allocator, own_frame, frame_size);
        return NULL;
    }
    plan->size = lay_out(draft, plan, frame, plan);
    plan->frame = frame;
    plan->own_frame_size = frame_size;
    return plan;
}

ColumnPlan *sfi_make_column_plan(sfsm_crowd *crowd, Group *group) {
    Layout *layout = &crowd->layout;
    Drafting draft = {.layout = layout, .group = group};
    ColumnPlan *plan = draft.plan = new_plan(&draft, group->kind.configuration);
    if (!plan) return NULL;
    draft_always(&draft);
    draft_clocks(&draft);
    draft_updates(&draft);
    draft_checks(&draft);
    plan->gathered_count = draft.binding_count;
    for (uint32_t i = 0; i < plan->update_count; i++) draft_scattering(&draft, &plan->updates[i]);
    if (draft.sets_aside && !layout->set_aside)
        layout->set_aside =
            sfi_alloc(&crowd->owner.allocator, (size_t)layout->storage.width * BLOCK_ROWS * sizeof(Cell));
    if (!draft.sets_aside || layout->set_aside)
        give_to_group(group, plan);
    else
        free_plan(plan, &crowd->owner.allocator);
    return group->plan;
}

void sfi_drop_column_plans(Storage *storage) {
    for (uint32_t i = 0; i < storage->groups.count; i++) {
        Group *group = storage->groups.items[i];
        if (group->plan) free_plan(group->plan, storage->allocator);
        group->plan = NULL;
        group->stops = NULL;
        group->wait.is_all = false;
    }
}
