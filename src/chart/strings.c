/* Compiles a chart's strings, and notes from them what crowds need to know. */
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

static uint32_t time_cell_of(const sfsm_chart *chart, const State *state) {
    return state->kind == STEP ? 0 : chart->first_time + state->slot;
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

static Program *compile(sfsm_builder *builder, Written written, sfsm_id state, const char *key, SourceKind kind,
                        const char *code) {
    sfsm_chart *chart = builder->chart;
    if (!sfi_building(builder)) return NULL;
    Scope scope = sfi_scope_of(chart);
    scope.user = &(Site){chart, written.part, state};
    scope.find = find;
    scope.is_within = is_within;
    scope.offer_names = offer_names;
    scope.file = written.origin.file;
    scope.line = written.origin.line;
    scope.field = key;
    scope.time_cell = time_cell_of(chart, &chart->states[state]);
    const Program *program = sfi_compile(&scope, kind, code, &builder->error);
    if (program)
        sfi_make_room_for(chart, program);
    else if (builder->error.status != SFSM_NO_MEMORY)
        sfi_error_prepend(&builder->error, "in '%s': ", key);
    return (Program *)program;
}

static Action action_from(sfsm_builder *builder, Written written, sfsm_id state, const char *key,
                          const sfsm_action *desc) {
    if (!desc->code) return (Action){desc->fn, desc->user};
    return (Action){sfi_run_action, compile(builder, written, state, key, SOURCE_STATEMENTS, desc->code)};
}

/* The first `count` callbacks of a draft: the state's own, or with `part` those of the chart that it uses. */
static bool compile_callbacks(sfsm_builder *builder, const StateDraft *draft, uint32_t part, sfsm_id state,
                              Action *actions, int count) {
    for (int which = 0; which < count; which++) {
        Written written = sfi_key_written(draft, which);
        written.part += part;
        actions[which] = action_from(builder, written, state, sfi_callback_names[which],
                                     sfi_callback_desc(draft->layer->merged, (Callback)which));
        if (!sfi_building(builder) && !sfi_report_mistake(builder, written, state)) return false;
    }
    return true;
}

static bool compile_state(sfsm_builder *builder, const StateDraft *draft, sfsm_id id) {
    State *state = &builder->chart->states[id];
    const StateDraft *inner = sfi_inner_draft(builder->declaration, draft);
    if (!compile_callbacks(builder, draft, 0, id, state->on, CALLBACK_COUNT)) return false;
    if (draft->layer->merged->scenario.file) state->on[RUN] = (Action){draft->play.fn, draft->play.user};
    return !inner || compile_callbacks(builder, inner, draft->uses, id, state->inner, UPDATE + 1);
}

static bool compile_trigger(sfsm_builder *builder, const TriggerDraft *draft, Trigger *trigger) {
    sfsm_chart *chart = builder->chart;
    const sfsm_trigger_desc *desc = draft->desc;
    Written written = sfi_trigger_written(draft);
    sfsm_id state = draft->state;
    if (desc->after_code) {
        trigger->after =
            (Condition){sfi_run_condition, compile(builder, written, state, "after", SOURCE_DELAY, desc->after_code)};
    } else if (trigger->seconds >= 0) {
        Program *delay = sfi_delay(&chart->arena, trigger->seconds, time_cell_of(chart, &chart->states[state]),
                                   chart->first_temporary);
        if (delay)
            sfi_make_room_for(chart, delay);
        else
            sfi_builder_no_memory(builder);
        trigger->after = (Condition){sfi_run_condition, delay};
    }
    trigger->when = (Condition){desc->when.fn, desc->when.user};
    if (desc->when.code)
        trigger->when =
            (Condition){sfi_run_condition, compile(builder, written, state, "when", SOURCE_CONDITION, desc->when.code)};
    trigger->action = action_from(builder, written, state, "action", &desc->action);
    return sfi_building(builder) || sfi_report_mistake(builder, written, state);
}

static void note_off_column(sfsm_builder *builder, State *state, const char *what, const Program *program) {
    const char *why = program ? program->off_column : "is a function";
    if (!why || state->off_column) return;
    size_t head = strlen(what), tail = strlen(why);
    char *reason = sfi_chart_alloc(builder, head + tail + 2, 1);
    if (!reason) return;
    memcpy(reason, what, head + 1);
    reason[head] = ' ';
    memcpy(reason + head + 1, why, tail + 1);
    state->off_column = reason;
}

static void find_off_column(sfsm_builder *builder, State *state) {
    if (state->kind == STEP) state->off_column = "it is a step";
    if (state->routine.fn) state->off_column = "it has a routine";
    if (state->always.count) state->off_column = "it has an 'always' trigger";
    if (state->on[UPDATE].fn) note_off_column(builder, state, "its 'update'", sfi_action_program(state->on[UPDATE]));
    for (uint32_t i = 0; i < state->polled.count; i++) {
        const Trigger *trigger = state->polled.items[i];
        if (trigger->after.fn) note_off_column(builder, state, "an 'after'", sfi_condition_program(trigger->after));
        if (trigger->when.fn) note_off_column(builder, state, "a polled 'when'", sfi_condition_program(trigger->when));
    }
}

/* A function may ask for the time, and so may a string that calls one. */
static bool may_read_time(bool given, const Program *program) {
    if (!program) return given;
    for (uint32_t i = 0; i < program->use_count; i++)
        if (program->uses[i].kind == USE_CALL) return true;
    return program->reads_time;
}

static bool needs_own_time(const sfsm_chart *chart) {
    bool needed = false;
    for (int i = 0; i < CALLBACK_COUNT; i++)
        needed |= may_read_time(chart->states->on[i].fn != NULL, sfi_action_program(chart->states->on[i]));
    for (const Trigger *trigger = chart->triggers; trigger < chart->triggers + chart->trigger_count && !trigger->source;
         trigger++)
        needed |= trigger->after.fn || may_read_time(trigger->when.fn != NULL, sfi_condition_program(trigger->when)) ||
                  may_read_time(trigger->action.fn != NULL, sfi_action_program(trigger->action));
    return needed;
}

bool sfi_compile_strings(sfsm_builder *builder) {
    sfsm_chart *chart = builder->chart;
    const Drafts *drafts = &builder->declaration->drafts;
    for (sfsm_id id = 0; id < chart->state_count; id++)
        if (!compile_state(builder, &drafts->states.items[id], id)) return false;
    for (uint32_t i = 0; i < chart->trigger_count; i++)
        if (!compile_trigger(builder, &drafts->triggers.items[i], &chart->triggers[i])) return false;
    for (uint32_t id = 0; id < chart->state_count; id++) find_off_column(builder, &chart->states[id]);
    chart->keeps_time = needs_own_time(chart);
    chart->first_own_cell = chart->first_time + !chart->keeps_time;
    return sfi_building(builder);
}
