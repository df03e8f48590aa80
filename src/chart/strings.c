/* Compiles a chart's strings, and notes from them what crowds need to know. */
#include "builder.h"

static sfsm_status resolve(const Scope *scope, UseKind use, const char *name, sfsm_id *id, sfsm_error *error) {
    const sfsm_chart *chart = scope->user;
    if (use == USE_SEND) {
        *id = sfi_names_id(&chart->event_names, name);
        if (*id || (chart->has_wildcard && !sfi_is_popped_name(name))) return SFSM_OK;
        sfi_names_require(&chart->event_names, "event", name, error);
        sfi_error_append(error, ": no trigger is 'on' it");
        return SFSM_INVALID;
    }
    *id = sfi_names_require(&chart->state_names, "state", name, error);
    if (!*id) return SFSM_INVALID;
    return use == USE_PUSH ? sfi_check_pushable(chart, *id, error) : SFSM_OK;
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
                   .user = chart};
}

static Program *compile(sfsm_builder *builder, const State *state, const char *key, SourceKind kind, const char *code) {
    sfsm_chart *chart = builder->chart;
    if (!sfi_building(builder)) return NULL;
    Scope scope = sfi_scope_of(chart);
    scope.time_cell = time_cell_of(chart, state);
    const Program *program = sfi_compile(&scope, kind, code, &builder->error);
    if (program)
        sfi_make_room_for(chart, program);
    else if (builder->error.status != SFSM_NO_MEMORY)
        sfi_error_prepend(&builder->error, "in '%s': ", key);
    return (Program *)program;
}

static Action action_from(sfsm_builder *builder, const State *state, const char *key, const sfsm_action *desc) {
    if (!desc->code) return (Action){desc->fn, desc->user};
    return (Action){sfi_run_action, compile(builder, state, key, SOURCE_STATEMENTS, desc->code)};
}

static void compile_trigger(sfsm_builder *builder, const sfsm_trigger_desc *desc, Trigger *trigger) {
    sfsm_chart *chart = builder->chart;
    const State *state = &chart->states[trigger->source];
    if (desc->after_code) {
        trigger->after =
            (Condition){sfi_run_condition, compile(builder, state, "after", SOURCE_DELAY, desc->after_code)};
    } else if (trigger->seconds >= 0) {
        Program *delay = sfi_delay(&chart->arena, trigger->seconds, time_cell_of(chart, state), chart->first_temporary);
        if (delay)
            sfi_make_room_for(chart, delay);
        else
            sfi_builder_no_memory(builder);
        trigger->after = (Condition){sfi_run_condition, delay};
    }
    trigger->when = (Condition){desc->when.fn, desc->when.user};
    if (desc->when.code)
        trigger->when =
            (Condition){sfi_run_condition, compile(builder, state, "when", SOURCE_CONDITION, desc->when.code)};
    trigger->action = action_from(builder, state, "action", &desc->action);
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
    for (uint32_t i = 0; i < builder->states.count; i++) {
        const sfsm_state_desc *desc = &builder->states.items[i].desc;
        State *state = &chart->states[builder->states.items[i].id];
        for (int which = 0; which < CALLBACK_COUNT; which++) {
            state->on[which] =
                action_from(builder, state, sfi_callback_names[which], sfi_callback_desc(desc, (Callback)which));
            if (sfi_building(builder)) continue;
            sfi_blame(builder, desc->file, desc->line, i ? desc->name : NULL);
            if (!sfi_go_on(builder)) return false;
        }
    }
    for (uint32_t i = 0; i < builder->triggers.count; i++) {
        const TriggerDraft *draft = &builder->triggers.items[i];
        compile_trigger(builder, &draft->desc, draft->frozen);
        if (sfi_building(builder)) continue;
        sfi_blame(builder, draft->desc.file, draft->desc.line,
                  draft->state ? chart->states[draft->frozen->source].name : NULL);
        if (!sfi_go_on(builder)) return false;
    }
    for (uint32_t id = 0; id < chart->state_count; id++) find_off_column(builder, &chart->states[id]);
    chart->keeps_time = needs_own_time(chart);
    chart->first_own_cell = chart->first_time + !chart->keeps_time;
    return sfi_building(builder);
}
