/* Compiles a chart's strings. All are parsed first, since what they name decides which cells a machine needs. */
#include "builder.h"

static sfsm_status resolve_event(Site site, const char *name, sfsm_id *id, sfsm_error *error) {
    const sfsm_chart *chart = site.chart;
    *id = sfi_find_local(chart, site.part, site.state, SFSM_EVENT, name);
    if (*id || sfi_pattern_for(chart, name) || (chart->has_wildcard && !sfi_is_popped_name(name))) return SFSM_OK;
    sfi_names_require(&chart->event_names, "event", name, error);
    sfi_error_append(error, ": no trigger is 'on' it");
    return SFSM_INVALID;
}

static sfsm_status resolve(const Scope *scope, UseKind use, const char *name, sfsm_id *id, sfsm_error *error) {
    Site site = *(const Site *)scope->user;
    if (use == USE_SEND) return resolve_event(site, name, id, error);
    *id = use == USE_PUSH ? sfi_require_pushable(site, name, error)
                          : sfi_require_at(site, use == USE_GO ? STATE_NAME : TAG_NAME, name, error);
    return *id ? SFSM_OK : SFSM_INVALID;
}

static NameKind kind_of(UseKind use) { return use == USE_CALL ? FUNCTION_NAME : VARIABLE_NAME; }

static sfsm_id find(const Scope *scope, UseKind use, const char *name, size_t length) {
    return sfi_find_at(*(const Site *)scope->user, kind_of(use), name, length);
}

static void offer_names(const Scope *scope, UseKind use, Nearest *nearest) {
    sfi_offer_names_at(*(const Site *)scope->user, kind_of(use), nearest);
}

static bool is_within(const Scope *scope, sfsm_id state) {
    const Site *site = scope->user;
    return site->state == state || sfi_is_inside(site->chart, site->state, state);
}

static uint32_t since_cell(const Scope *scope, sfsm_id state) {
    return ((const Site *)scope->user)->chart->since_cells[state];
}

void sfi_make_room_for(sfsm_chart *chart, const Program *program) {
    uint32_t cells = chart->first_temporary + program->temporaries;
    if (chart->cell_count < cells) chart->cell_count = cells;
    if (chart->branch_depth < program->depth) chart->branch_depth = program->depth;
}

Scope sfi_scope_of(sfsm_chart *chart) {
    return (Scope){.arena = &chart->arena,
                   .variable_names = &chart->variable_names,
                   .function_names = &chart->function_names,
                   .variables = chart->variables.items,
                   .functions = chart->functions.items,
                   .first_temporary = chart->first_temporary,
                   .resolve = resolve,
                   .user = &chart->declaration->site};
}

Scope sfi_scope_at(const Site *site) {
    Scope scope = sfi_scope_of((sfsm_chart *)site->chart);
    scope.user = site;
    scope.find = find;
    scope.is_within = is_within;
    scope.offer_names = offer_names;
    scope.since_cell = since_cell;
    scope.time_cell = site->chart->states[site->state].time_cell;
    return scope;
}

/* One round over all the strings. */
typedef struct Round {
    sfsm_builder *builder;
    bool generates; /* otherwise it parses */
    Written written;
    sfsm_id state;
    uint32_t *since_cells;
    Site site;   /* of the string that is being compiled */
    Scope scope; /* at that site */
    SpareLists spare;
} Round;

/* The cells themselves are given out later. */
static void note_since(Round *round, const Program *program) {
    sfsm_chart *chart = round->builder->chart;
    for (uint32_t i = 0; i < program->use_count; i++) {
        if (program->uses[i].kind != USE_SINCE) continue;
        if (!round->since_cells)
            chart->since_cells = round->since_cells = sfi_chart_alloc(
                round->builder, (size_t)chart->state_count + chart->tag_names.list.count, sizeof(uint32_t));
        if (round->since_cells) round->since_cells[program->uses[i].id] = UINT32_MAX;
    }
}

static Program *compile_code(Round *round, const char *key, SourceKind kind, const char *code, Program *program,
                             uint32_t result_cell) {
    sfsm_builder *builder = round->builder;
    Scope *scope = &round->scope;
    round->site = (Site){builder->chart, round->written.part, round->state};
    scope->time_cell = builder->chart->states[round->state].time_cell;
    scope->file = round->written.origin.file;
    scope->line = round->written.origin.line;
    scope->field = key;
    scope->result_cell = result_cell;
    if (!round->generates) {
        program = sfi_parse(scope, kind, code, &builder->error);
        if (program) note_since(round, program);
    } else if (sfi_generate(scope, program, &builder->error)) {
        sfi_make_room_for(builder->chart, program);
    }
    if (!sfi_building(builder) && builder->error.status != SFSM_NO_MEMORY)
        sfi_error_prepend(&builder->error, "in '%s': ", key);
    return program;
}

/* `program` is what the round before gave. A string that could not be parsed has been reported, and is passed over. */
static inline Program *compile(Round *round, const char *key, SourceKind kind, const char *code, Program *program,
                               uint32_t result_cell) {
    bool is_due = code && sfi_building(round->builder) && (!round->generates || program);
    return is_due ? compile_code(round, key, kind, code, program, result_cell) : program;
}

static void compile_action(Round *round, const char *key, const sfsm_action *desc, Action *action) {
    *action = desc->code ? (Action){sfi_run_action, compile(round, key, SOURCE_STATEMENTS, desc->code, action->user, 0)}
                         : (Action){desc->fn, desc->user};
}

static bool goes_on(const Round *round) {
    return sfi_building(round->builder) || sfi_report_mistake(round->builder, round->written, round->state);
}

/* The first `count` callbacks of a draft: the state's own, or with `part` those of the chart that it uses. */
static bool compile_callbacks(Round *round, const StateDraft *draft, uint32_t part, Action *actions, int count) {
    for (int which = 0; which < count; which++) {
        const sfsm_action *desc = sfi_callback_desc(draft->layer->merged, (Callback)which);
        actions[which] = desc->code ? actions[which] : (Action){desc->fn, desc->user};
        if (!desc->code) continue;
        round->written = sfi_key_written(draft, which);
        round->written.part += part;
        compile_action(round, sfi_callback_names[which], desc, &actions[which]);
        if (!goes_on(round)) return false;
    }
    return true;
}

static bool compile_state(Round *round, const StateDraft *draft, State *state) {
    const StateDraft *inner = sfi_inner_draft(round->builder->declaration, draft);
    if (!compile_callbacks(round, draft, 0, state->on, CALLBACK_COUNT)) return false;
    if (draft->layer->merged->scenario.file) state->on[RUN] = (Action){draft->play.fn, draft->play.user};
    const char *routine = draft->layer->merged->routine.code;
    if (routine) round->written = sfi_key_written(draft, ROUTINE_KEY);
    state->routine_program = compile(round, "routine", SOURCE_ROUTINE, routine, state->routine_program, 0);
    return goes_on(round) && (!inner || compile_callbacks(round, inner, draft->uses, state->inner, UPDATE + 1));
}

static bool compile_trigger(Round *round, const TriggerDraft *draft, Trigger *trigger) {
    const sfsm_trigger_desc *desc = draft->desc;
    Timer *timer = &trigger->timer;
    round->written = sfi_trigger_written(draft);
    round->state = draft->state;
    const char *seconds = sfi_timer_of(desc, &(TimerKind){NO_TIMER}).code;
    timer->program =
        compile(round, sfi_timer_names[timer->kind], SOURCE_NUMBER, seconds, timer->program, timer->seconds_cell);
    timer->drawn = timer->fn || (timer->program && timer->program->random);
    trigger->when = desc->when.code ? (Condition){sfi_run_condition, compile(round, "when", SOURCE_CONDITION,
                                                                             desc->when.code, trigger->when.user, 0)}
                                    : (Condition){desc->when.fn, desc->when.user};
    compile_action(round, "action", &desc->action, &trigger->action);
    return goes_on(round);
}

static bool compile_all(Round *round) {
    sfsm_chart *chart = round->builder->chart;
    const Drafts *drafts = &round->builder->declaration->drafts;
    for (round->state = 0; round->state < chart->state_count; round->state++)
        if (!compile_state(round, &drafts->states.items[round->state], &chart->states[round->state])) return false;
    for (uint32_t i = 0; i < chart->trigger_count; i++)
        if (!compile_trigger(round, &drafts->triggers.items[i], &chart->triggers[i])) return false;
    return true;
}

static bool run_round(sfsm_builder *builder, bool generates) {
    if (generates && !sfi_place_cells(builder)) return false;
    Round round = {.builder = builder, .generates = generates, .site = {.chart = builder->chart}};
    round.scope = sfi_scope_at(&round.site);
    round.scope.spare = &round.spare;
    bool is_whole = compile_all(&round);
    sfi_free_spare_lists(&round.spare, &builder->chart->arena.allocator);
    return is_whole;
}

bool sfi_compile_strings(sfsm_builder *builder) {
    const sfsm_chart *chart = builder->chart;
    if (!run_round(builder, false) || !run_round(builder, true)) return false;
    /* How many cells a routine's locals take is known only from its code. */
    for (sfsm_id id = 0; builder->reported.status == SFSM_OK && id < chart->state_count; id++)
        if (sfi_routine_number_count(&chart->states[id])) return run_round(builder, true);
    return true;
}
