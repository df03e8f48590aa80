/* Gives out a machine's cells. Each state owns a range of them, and like slots the ranges of states that are never
 * active together overlap. */
#include "../expr/tree.h"
#include "builder.h"

typedef struct Placer {
    sfsm_builder *builder;
    sfsm_chart *chart;
    ARRAY(OwnCell) list; /* of the state that is being placed */
    uint32_t next;
} Placer;

static uint32_t add_cell(Placer *placer, CellUse use, uint32_t of, Cell initial) {
    (void)ADD_TO(placer->builder, placer->list, ((OwnCell){use, placer->next, of, initial}));
    return placer->next++;
}

static uint32_t add_number(Placer *placer, CellUse use, uint32_t of, double initial) {
    return add_cell(placer, use, of, (Cell){.number = initial});
}

/* A function may ask for the time, and so may a string that calls one. */
static bool may_read_time(bool is_given, const Program *program) {
    if (!program) return is_given;
    for (uint32_t i = 0; i < program->use_count; i++)
        if (program->uses[i].kind == USE_CALL) return true;
    return program->reads_time;
}

/* A cell that nothing reads would still cost a crowd a column. */
static bool needs_time(const sfsm_chart *chart, const State *state) {
    if (state != chart->states) return state->kind != STEP && !sfi_is_history(state);
    bool is_needed = false;
    for (int i = 0; i < CALLBACK_COUNT; i++)
        is_needed |= may_read_time(state->on[i].fn != NULL, sfi_action_program(state->on[i]));
    for (const Trigger *trigger = chart->triggers; trigger < chart->triggers + state->trigger_count; trigger++)
        is_needed |= trigger->timer.kind ||
                     may_read_time(trigger->when.fn != NULL, sfi_condition_program(trigger->when)) ||
                     may_read_time(trigger->action.fn != NULL, sfi_action_program(trigger->action));
    return is_needed;
}

static void place_timers(Placer *placer, State *state) {
    state->time_cell = needs_time(placer->chart, state) ? add_number(placer, CELL_TIME, 0, 0) : 0;
    for (uint32_t index = state->first_trigger; index < state->first_trigger + state->trigger_count; index++) {
        Timer *timer = &placer->chart->triggers[index].timer;
        timer->time_cell = state->time_cell;
        if (timer->drawn) timer->seconds_cell = add_number(placer, CELL_DRAWN_SECONDS, index, HUGE_VAL);
        if (timer->kind > TIMER_AFTER) timer->start_cell = add_number(placer, CELL_TIMER_START, index, 0);
    }
    if (sfi_has_routine(state)) state->wait_cell = add_number(placer, CELL_WAIT_END, 0, 0);
    for (uint32_t i = 0; i < sfi_routine_number_count(state); i++) add_number(placer, CELL_ROUTINE_NUMBER, i, 0);
}

static void keep_list(Placer *placer, State *state) {
    OwnCell *items = placer->list.count ? sfi_chart_alloc(placer->builder, placer->list.count, sizeof *items) : NULL;
    if (items)
        state->cells =
            (OwnCellList){memcpy(items, placer->list.items, placer->list.count * sizeof *items), placer->list.count};
    placer->list.count = 0;
}

static NO_INLINE void place_own_cells(Placer *placer, State *state) {
    place_timers(placer, state);
    for (uint32_t i = 0; i < state->variables.count; i++) {
        Variable *variable = &placer->chart->variables.items[state->variables.items[i] - 1];
        variable->cell = add_cell(placer, CELL_VARIABLE, state->variables.items[i], variable->initial);
        /* Texts are counted, so their cells are kept apart, and given out below. */
        placer->next -= variable->type == SFSM_TEXT;
    }
    keep_list(placer, state);
}

/* Leaves `next` where the state's and its descendants' cells end. */
static void place_state(Placer *placer, sfsm_id id) {
    State *state = &placer->chart->states[id];
    if (id) place_own_cells(placer, state);
    uint32_t below = placer->next, end = below;
    FOR_EACH_CHILD(child, placer->chart, id) {
        placer->next = state->kind == PARALLEL ? end : below;
        place_state(placer, child);
        if (end < placer->next) end = placer->next;
    }
    placer->next = end;
}

static void place_entry_texts(Placer *placer) {
    sfsm_chart *chart = placer->chart;
    for (const State *state = chart->states + 1; state < chart->states + chart->state_count; state++) {
        for (uint32_t i = 0; i < state->cells.count; i++) {
            OwnCell *own = (OwnCell *)&state->cells.items[i];
            Variable *variable = own->use == CELL_VARIABLE ? &chart->variables.items[own->of - 1] : NULL;
            if (variable && variable->type == SFSM_TEXT) own->cell = variable->cell = placer->next++;
        }
    }
}

static void list_since_cells(sfsm_builder *builder, sfsm_id id) {
    const uint32_t *cells = builder->chart->since_cells;
    State *state = &builder->chart->states[id];
    uint32_t *items = sfi_chart_alloc(builder, (size_t)state->tags.count + 1, sizeof *items);
    state->since_cells = (IdList){items, 0};
    for (uint32_t i = 0; items && i <= state->tags.count; i++) {
        uint32_t cell = cells[i ? state->tags.items[i - 1] : id];
        if (cell) items[state->since_cells.count++] = cell;
    }
}

static void place_chart(Placer *placer) {
    sfsm_chart *chart = placer->chart;
    uint32_t *since_cells = (uint32_t *)chart->since_cells;
    place_timers(placer, chart->states);
    for (sfsm_id id = 1; since_cells && id < chart->state_count + chart->tag_names.list.count; id++)
        if (since_cells[id]) since_cells[id] = add_number(placer, CELL_SINCE, id, HUGE_VAL);
    for (sfsm_id id = 1; since_cells && id < chart->state_count; id++) list_since_cells(placer->builder, id);
    chart->previous_cell = add_number(placer, CELL_PREVIOUS, 0, SFSM_NONE);
    keep_list(placer, chart->states);
}

static void place_variables(Placer *placer, bool shared) {
    for (uint32_t i = 0; i < placer->chart->variables.count; i++) {
        Variable *variable = &placer->chart->variables.items[i];
        if (variable->shared != shared || variable->state) continue;
        variable->cell = placer->next++;
        if (shared) variable->written_cell = placer->next++;
    }
}

static void list_initial_cells(sfsm_builder *builder) {
    sfsm_chart *chart = builder->chart;
    Cell *cells = sfi_chart_alloc(builder, chart->first_temporary, sizeof *cells);
    bool *is_text = sfi_arena_alloc(&builder->arena, chart->first_temporary);
    uint32_t *texts = sfi_chart_alloc(builder, chart->has_text ? chart->variables.count : 0, sizeof *texts);
    if (!cells || !is_text || !texts) {
        sfi_builder_no_memory(builder);
        return;
    }
    for (uint32_t i = 0; i < chart->states->cells.count; i++)
        cells[chart->states->cells.items[i].cell] = chart->states->cells.items[i].initial;
    for (uint32_t i = 0; i < chart->variables.count; i++) {
        const Variable *variable = &chart->variables.items[i];
        if (!variable->state || variable->type == SFSM_TEXT) cells[variable->cell] = variable->initial;
        is_text[variable->cell] |= variable->type == SFSM_TEXT;
    }
    chart->initial_cells = cells;
    chart->text_cells = (IdList){texts, 0};
    for (uint32_t cell = 0; cell < chart->first_temporary; cell++)
        if (is_text[cell]) texts[chart->text_cells.count++] = cell;
}

static void list_lasting_cells(sfsm_builder *builder) {
    sfsm_chart *chart = builder->chart;
    const Variable *variables = chart->variables.items;
    uint32_t count = 0;
    for (uint32_t i = 0; i < chart->variables.count; i++) count += variables[i].lifetime == LIFETIME_LASTING;
    uint32_t *cells = sfi_chart_alloc(builder, count, sizeof *cells);
    chart->lasting_cells = (IdList){cells, 0};
    for (int shared = 1; cells && shared >= 0; shared--)
        for (uint32_t i = 0; i < chart->variables.count; i++)
            if (variables[i].lifetime == LIFETIME_LASTING && variables[i].shared == shared)
                cells[chart->lasting_cells.count++] = variables[i].cell;
}

/* A member's own number is read where it is. Other seconds are left in the first temporary. */
static void place_polled_seconds(const sfsm_chart *chart, Timer *timer) {
    const Node *root = sfi_root_of(timer->program);
    const Variable *variable = root->kind == NODE_VARIABLE ? &chart->variables.items[root->id - 1] : NULL;
    timer->is_variable = variable && variable->type == SFSM_NUMBER && !variable->any && !variable->shared;
    timer->seconds_cell = timer->is_variable ? variable->cell : chart->first_temporary;
}

bool sfi_place_cells(sfsm_builder *builder) {
    sfsm_chart *chart = builder->chart;
    Placer placer = {.builder = builder, .chart = chart, .next = FIRST_SHARED_CELL};
    place_variables(&placer, true);
    chart->first_own_cell = placer.next;
    place_state(&placer, 0);
    chart->first_entry_text = placer.next;
    place_entry_texts(&placer);
    chart->entry_cell_end = placer.next;
    place_chart(&placer);
    place_variables(&placer, false);
    FREE_ARRAY(&builder->arena.allocator, placer.list);
    chart->first_temporary = placer.next;
    chart->cell_count = chart->first_temporary + 1;
    for (Trigger *trigger = chart->triggers; trigger < chart->triggers + chart->trigger_count; trigger++)
        if (sfi_polled_program(&trigger->timer)) place_polled_seconds(chart, &trigger->timer);
    if (sfi_building(builder)) list_initial_cells(builder);
    if (sfi_building(builder)) list_lasting_cells(builder);
    return sfi_building(builder);
}
