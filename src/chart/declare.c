/* Takes in descriptions, copies them, and refuses those that contradict themselves or their parent. */
#include "../base/copy.h"
#include "builder.h"

enum { DEFAULT_BUDGET = 100000 };

bool sfi_refuse(sfsm_builder *builder, const char *format, ...) {
    if (!sfi_building(builder)) return false;
    va_list arguments;
    va_start(arguments, format);
    sfi_verror(&builder->error, SFSM_INVALID, format, arguments);
    va_end(arguments);
    return false;
}

bool sfi_builder_no_memory(sfsm_builder *builder) {
    if (sfi_building(builder)) sfi_no_memory(&builder->error);
    return false;
}

static bool past_limit(sfsm_builder *builder, const char *what, int limit) {
    sfi_error(&builder->error, SFSM_LIMIT, "past the limit of %d %s", limit, what);
    return false;
}

bool sfi_blame(sfsm_builder *builder, const char *file, int line, const char *state) {
    sfsm_error *error = &builder->error;
    if (error->status == SFSM_NO_MEMORY) return false;
    if (state)
        sfi_error_prepend(error, "state '%.200s': ", state);
    else
        sfi_error_prepend(error, "chart '%.200s': ", builder->states.items[0].desc.name);
    if (file && line > 0)
        sfi_error_prepend(error, "%.300s:%d: ", file, line);
    else if (file)
        sfi_error_prepend(error, "%.300s: ", file);
    return false;
}

bool sfi_go_on(sfsm_builder *builder) {
    if (!builder->report || builder->error.status != SFSM_INVALID) return false;
    /* Each may search all the names for the nearest. */
    if (builder->mistakes > SFSM_MAX_MISTAKES) return false;
    bool is_last = builder->mistakes++ == SFSM_MAX_MISTAKES;
    if (is_last)
        sfi_error_append(&builder->error, "; this is past the limit of %d mistakes, so no more are sought",
                         SFSM_MAX_MISTAKES);
    builder->report(builder->chart->user, builder->error.message);
    if (is_last) return false;
    if (builder->reported.status == SFSM_OK) builder->reported = builder->error;
    builder->error = (sfsm_error){0};
    return true;
}

void *sfi_chart_alloc(sfsm_builder *builder, size_t count, size_t size) {
    void *block = count <= SIZE_MAX / 2 / size ? sfi_arena_alloc(&builder->chart->arena, count * size) : NULL;
    if (!block) sfi_builder_no_memory(builder);
    return block;
}

static void copy_text(sfsm_builder *builder, Arena *arena, const char **text) {
    if (!*text || !sfi_building(builder)) return;
    size_t length = strlen(*text);
    if (length > SFSM_MAX_TEXT)
        past_limit(builder, "bytes in a name or string", SFSM_MAX_TEXT);
    else if ((*text = sfi_arena_copy(arena, *text, length)) == NULL)
        sfi_builder_no_memory(builder);
}

static void copy_draft_text(sfsm_builder *builder, const char **text) { copy_text(builder, &builder->arena, text); }

static void copy_file_name(sfsm_builder *builder, const char **file, const char *usual) {
    if (!*file || (usual && strcmp(*file, usual) == 0))
        *file = usual;
    else
        copy_text(builder, &builder->chart->arena, file);
}

static void copy_value(sfsm_builder *builder, const char *key, sfsm_value *value) {
    sfsm_chart *chart = builder->chart;
    if (value->type < SFSM_TEXT || !sfi_building(builder)) return;
    sfsm_status status = RESERVE(&chart->arena.allocator, chart->values, 1)
                             ? sfi_copy(&chart->arena.allocator, *value, value)
                             : SFSM_NO_MEMORY;
    if (status == SFSM_OK)
        chart->values.items[chart->values.count++] = *value;
    else
        sfi_error(&builder->error, status, "in '%s': %s", key, sfi_keep_failure(status));
}

static void copy_code(sfsm_builder *builder, const char *key, bool has_function, const char **code) {
    if (has_function && *code) sfi_refuse(builder, "'%s' is both a function and a string", key);
    copy_draft_text(builder, code);
}

const char *const sfi_callback_names[CALLBACK_COUNT] = {"enter", "exit", "update", "run", "pause", "resume", "draw"};

const sfsm_action *sfi_callback_desc(const sfsm_state_desc *desc, Callback callback) {
    const sfsm_action *all[] = {&desc->enter, &desc->exit,   &desc->update, &desc->run,
                                &desc->pause, &desc->resume, &desc->draw};
    return all[callback];
}

static bool is_given(const sfsm_action *action) { return action->fn || action->code; }

/* The key that makes the state a step, or NULL. */
static const char *step_key(const sfsm_state_desc *desc) {
    return desc->scenario.file ? "scenario" : is_given(&desc->run) ? "run" : NULL;
}

static void copy_state(sfsm_builder *builder, sfsm_state_desc *desc) {
    for (int i = 0; i < CALLBACK_COUNT; i++) {
        sfsm_action *action = (sfsm_action *)sfi_callback_desc(desc, (Callback)i);
        copy_code(builder, sfi_callback_names[i], action->fn != NULL, &action->code);
    }
    copy_draft_text(builder, &desc->initial);
    copy_value(builder, "data", &desc->data);
    copy_value(builder, "meta", &desc->meta);
}

bool sfi_declare_variable(sfsm_builder *builder, const sfsm_field *field, bool shared) {
    sfsm_chart *chart = builder->chart;
    sfsm_value value = field->value;
    if (!*field->name || sfi_is_reserved_variable(field->name))
        return sfi_refuse(builder, "a variable cannot be named '%s'", field->name);
    if (sfi_names_id(&chart->variable_names, field->name))
        return sfi_refuse(builder, "the variable '%.200s' is declared twice", field->name);
    if (value.type == SFSM_NIL || sfi_is_table(value))
        return sfi_refuse(builder, "the variable '%.200s' must be a number, a boolean or text, not %s", field->name,
                          sfi_type_name(value.type));
    if (chart->variables.count == SFSM_MAX_VARS) return past_limit(builder, "variables", SFSM_MAX_VARS);
    Variable variable = {.type = value.type, .shared = shared};
    if (value.type == SFSM_TEXT) {
        if (value.length > SFSM_MAX_TEXT) return past_limit(builder, "bytes in a text", SFSM_MAX_TEXT);
        variable.initial.text = sfi_text_constant(&chart->arena, value.as.text, value.length);
        if (!variable.initial.text) return sfi_builder_no_memory(builder);
        chart->has_text = true;
    } else {
        variable.initial.number = value.type == SFSM_NUMBER ? value.as.number : value.as.boolean;
    }
    return (sfi_names_add(&chart->variable_names, &chart->arena, field->name) &&
            APPEND(&chart->arena.allocator, chart->variables, variable)) ||
           sfi_builder_no_memory(builder);
}

static bool declare_function(sfsm_builder *builder, const sfsm_function *host) {
    sfsm_chart *chart = builder->chart;
    if (!*host->name || sfi_is_reserved_function(host->name))
        return sfi_refuse(builder, "a function cannot be named '%s', which strings already use", host->name);
    if (sfi_names_id(&chart->function_names, host->name))
        return sfi_refuse(builder, "the function '%.200s' is declared twice", host->name);
    Function function = {.host = *host};
    function.host.name =
        sfi_names_at(&chart->function_names, sfi_names_add(&chart->function_names, &chart->arena, host->name));
    if (!function.host.name) return sfi_builder_no_memory(builder);
    copy_text(builder, &chart->arena, &function.host.signature);
    if (!sfi_building(builder)) return false;
    if (!sfi_read_signature(&function))
        return sfi_refuse(builder,
                          "the signature '%.40s' of '%.200s' must be letters of \"nbsv\", \"->\" and at most one more",
                          host->signature, host->name);
    if (!host->fn && !chart->missing_import) chart->missing_import = function.host.name;
    return APPEND(&chart->arena.allocator, chart->functions, function) || sfi_builder_no_memory(builder);
}

static void declare_chart(sfsm_builder *builder, const sfsm_chart_desc *desc) {
    sfsm_chart *chart = builder->chart;
    sfsm_state_desc *root = &builder->states.items[0].desc;
    copy_text(builder, &chart->arena, &root->name);
    copy_file_name(builder, &root->file, NULL);
    copy_state(builder, root);
    if (desc->starts_empty && desc->initial) sfi_refuse(builder, "a chart that starts empty has no 'initial'");
    if (desc->version.type == SFSM_BOOLEAN || sfi_is_table(desc->version))
        sfi_refuse(builder, "'version' must be a number or text, not %s", sfi_type_name(desc->version.type));
    chart->version = desc->version;
    copy_value(builder, "version", &chart->version);
    for (const sfsm_field *field = desc->vars; field && field->name && sfi_building(builder); field++)
        sfi_declare_variable(builder, field, false);
    for (const sfsm_field *field = desc->shared; field && field->name && sfi_building(builder); field++)
        sfi_declare_variable(builder, field, true);
    for (const sfsm_function *host = desc->functions; host && host->name && sfi_building(builder); host++)
        declare_function(builder, host);
    if (!sfi_building(builder)) sfi_blame(builder, desc->file, desc->line, NULL);
}

sfsm_builder *sfsm_begin(const sfsm_chart_desc *desc) {
    static const sfsm_chart_desc defaults = {0};
    if (!desc) desc = &defaults;
    sfsm_builder *builder = sfi_alloc_zeroed(&desc->allocator, sizeof *builder);
    sfsm_chart *chart = builder ? sfi_alloc_zeroed(&desc->allocator, sizeof *chart) : NULL;
    if (!chart) {
        sfi_free(&desc->allocator, builder, sizeof *builder);
        if (desc->release) desc->release(desc->user);
        return NULL;
    }
    builder->chart = chart;
    builder->arena.allocator = chart->arena.allocator = desc->allocator;
    builder->report = desc->report;
    builder->starts_empty = desc->starts_empty;
    atomic_count_add(&chart->references, 1);
    chart->budget = desc->budget ? desc->budget : DEFAULT_BUDGET;
    chart->migrate = desc->migrate;
    chart->user = desc->user;
    chart->release = desc->release;
    StateDraft root = {.desc = {.name = desc->name ? desc->name : "chart",
                                .enter = desc->enter,
                                .update = desc->update,
                                .exit = desc->exit,
                                .initial = desc->initial,
                                .meta = desc->meta,
                                .file = desc->file,
                                .line = desc->line}};
    if (APPEND(&desc->allocator, builder->states, root))
        declare_chart(builder, desc);
    else
        sfi_builder_no_memory(builder);
    return builder;
}

/* The first key that only a standing state may have, or NULL. */
static const char *standing_key(const sfsm_state_desc *desc) {
    for (int i = 0; i < CALLBACK_COUNT; i++)
        if (i != RUN && is_given(sfi_callback_desc(desc, (Callback)i))) return sfi_callback_names[i];
    if (desc->routine.fn) return "routine";
    return desc->parallel ? "parallel" : desc->final ? "final" : desc->opaque ? "opaque" : NULL;
}

static bool check_parent(sfsm_builder *builder, const sfsm_state_desc *desc, const sfsm_state_desc *parent) {
    if (is_given(&parent->run))
        return sfi_refuse(builder, "its parent '%.200s' is a step, which has no children", parent->name);
    if (parent->final)
        return sfi_refuse(builder, "its parent '%.200s' is final, and a final state has no children", parent->name);
    if (parent->history)
        return sfi_refuse(builder, "its parent '%.200s' is a history, which has no children", parent->name);
    if (parent->parallel && desc->final)
        return sfi_refuse(builder, "a region of a parallel state cannot be final; put a final state inside the region");
    if (step_key(desc))
        return sfi_refuse(builder, "'%s' makes a step, and only a top-level state can be one", step_key(desc));
    return !desc->opaque || sfi_refuse(builder, "only a top-level state can be 'opaque'");
}

static bool check_state(sfsm_builder *builder, const sfsm_state_desc *desc, uint32_t parent) {
    const char *key = standing_key(desc);
    if (parent && !check_parent(builder, desc, &builder->states.items[parent].desc)) return false;
    if (desc->history) {
        if (desc->history != SFSM_SHALLOW && desc->history != SFSM_DEEP)
            return sfi_refuse(builder, "'history' must be shallow or deep");
        if (!parent)
            return sfi_refuse(builder, "a history cannot be top-level: it stands for what its parent had active");
        if (key || desc->data.type != SFSM_NIL)
            return sfi_refuse(builder, "a history is never active, so it cannot have '%s'", key ? key : "data");
    }
    if (desc->scenario.file && is_given(&desc->run)) key = "run";
    if (step_key(desc) && (key || desc->initial))
        return sfi_refuse(builder, "'%s' makes a step, which cannot have '%s'", step_key(desc), key ? key : "initial");
    if (desc->parallel && desc->initial)
        return sfi_refuse(builder, "a parallel state enters all its regions, so it cannot have 'initial'");
    if (desc->parallel && desc->final) return sfi_refuse(builder, "a final state cannot be parallel");
    if (desc->final && !parent && (is_given(&desc->update) || desc->routine.fn))
        return sfi_refuse(builder, "nothing runs in a top-level final state, so it cannot have '%s'",
                          desc->routine.fn ? "routine" : "update");
    return true;
}

static bool add_state(sfsm_builder *builder, const sfsm_state_desc *desc) {
    if (!desc->name || !*desc->name) return sfi_refuse(builder, "a state needs a name");
    if (sfi_names_id(&builder->names, desc->name)) return sfi_refuse(builder, "this name is declared twice");
    if (builder->states.count > SFSM_MAX_STATES) return past_limit(builder, "states", SFSM_MAX_STATES);
    if (strlen(desc->name) > SFSM_MAX_TEXT) return past_limit(builder, "bytes in a name", SFSM_MAX_TEXT);
    StateDraft draft = {.desc = *desc};
    if (desc->parent) draft.parent = sfi_names_require(&builder->names, "state", desc->parent, &builder->error);
    if (!sfi_building(builder) || !check_state(builder, desc, draft.parent)) return false;
    draft.depth = builder->states.items[draft.parent].depth + 1;
    if (draft.depth > SFSM_MAX_NESTING) return past_limit(builder, "levels of nesting", SFSM_MAX_NESTING);
    copy_file_name(builder, &draft.desc.file, builder->states.items[0].desc.file);
    copy_state(builder, &draft.desc);
    if (desc->scenario.file && sfi_building(builder)) sfi_read_scenario(builder, &draft.desc);
    if (!sfi_building(builder)) return false;

    uint32_t number = sfi_names_add(&builder->names, &builder->arena, desc->name);
    draft.desc.name = sfi_names_at(&builder->names, number);
    draft.desc.parent = NULL;
    if (!number || !APPEND(&builder->arena.allocator, builder->states, draft)) return sfi_builder_no_memory(builder);
    StateDraft *parent = &builder->states.items[draft.parent];
    if (parent->last_child)
        builder->states.items[parent->last_child].next_sibling = number;
    else
        parent->first_child = number;
    parent->last_child = number;
    return true;
}

/* A bare state takes the place of a faulty one, so that what names it is not reported too. */
static void add_stand_in(sfsm_builder *builder, const sfsm_state_desc *desc) {
    if (!desc->name || !*desc->name || sfi_names_id(&builder->names, desc->name)) return;
    sfsm_state_desc bare = {.name = desc->name, .parent = desc->parent, .file = desc->file, .line = desc->line};
    if (add_state(builder, &bare) || builder->error.status != SFSM_INVALID) return;
    builder->error = (sfsm_error){0};
    bare.parent = NULL;
    add_state(builder, &bare);
}

sfsm_status sfsm_add_state(sfsm_builder *builder, const sfsm_state_desc *desc) {
    if (!builder) return SFSM_NO_MEMORY;
    if (!desc) sfi_refuse(builder, "a state needs a description");
    if (desc && sfi_building(builder) && !add_state(builder, desc)) {
        sfi_blame(builder, desc->file ? desc->file : builder->states.items[0].desc.file, desc->line,
                  desc->name && *desc->name ? desc->name : NULL);
        if (sfi_go_on(builder)) add_stand_in(builder, desc);
    }
    return builder->error.status;
}

static bool check_trigger(sfsm_builder *builder, const sfsm_trigger_desc *desc, const StateDraft *state) {
    if (step_key(&state->desc))
        return sfi_refuse(builder, "'%s' makes a step, which has no triggers", step_key(&state->desc));
    if (state->desc.history) return sfi_refuse(builder, "a history is never active, so it has no triggers");
    if (state->desc.final && !state->parent)
        return sfi_refuse(builder, "nothing runs in a top-level final state, so it cannot have triggers");
    int changes = !!desc->to + !!desc->push + !!desc->sequence + desc->pop + !!desc->reset;
    if (changes > 1) return sfi_refuse(builder, "a trigger makes at most one change: 'to', 'push', 'pop' or 'reset'");
    if (!changes && desc->data.type != SFSM_NIL)
        return sfi_refuse(builder, "'data' goes to a change's target, and this trigger makes no change");
    if (desc->reenter && !desc->to) return sfi_refuse(builder, "'reenter' needs a 'to'");
    if (desc->always && (desc->on || desc->on_any))
        return sfi_refuse(builder, "a trigger cannot have both 'on' and 'always', which needs no event");
    if (desc->on && desc->on_any) return sfi_refuse(builder, "a trigger cannot have both 'on' and 'on_any'");
    if (desc->after_code && desc->after != 0) return sfi_refuse(builder, "'after' is both a number and a string");
    return desc->after >= 0 || sfi_refuse(builder, "'after' must be 0 or more seconds");
}

static void copy_events(sfsm_builder *builder, TriggerDraft *draft) {
    const char *const one[] = {draft->desc.on, NULL};
    const char *const *given = draft->desc.on_any ? draft->desc.on_any : one;
    while (given[draft->event_count]) draft->event_count++;
    if (draft->desc.on_any && !draft->event_count) sfi_refuse(builder, "the list in 'on' is empty");
    const char **names = sfi_arena_alloc(&builder->arena, draft->event_count * sizeof *names);
    if (!names) sfi_builder_no_memory(builder);
    for (uint32_t i = 0; names && i < draft->event_count; i++) {
        if (!*given[i]) sfi_refuse(builder, "an event needs a name");
        names[i] = given[i];
        copy_draft_text(builder, &names[i]);
    }
    draft->desc.on_any = names;
}

static void copy_items(sfsm_builder *builder, TriggerDraft *draft) {
    const sfsm_item one[] = {{.name = draft->desc.push}, {0}};
    const sfsm_item *given = draft->sequence ? draft->desc.sequence : one;
    while (given[draft->item_count].name) draft->item_count++;
    if (draft->sequence && !draft->item_count) sfi_refuse(builder, "the sequence in 'push' is empty");
    sfsm_item *items = sfi_arena_alloc(&builder->arena, draft->item_count * sizeof *items);
    if (!items) sfi_builder_no_memory(builder);
    for (uint32_t i = 0; items && i < draft->item_count; i++) {
        items[i] = given[i];
        copy_draft_text(builder, &items[i].name);
        copy_value(builder, "push", &items[i].data);
    }
    draft->desc.sequence = items;
}

static bool add_trigger(sfsm_builder *builder, const sfsm_trigger_desc *desc, uint32_t number) {
    StateDraft *state = &builder->states.items[number];
    if (builder->triggers.count == SFSM_MAX_TRIGGERS) return past_limit(builder, "triggers", SFSM_MAX_TRIGGERS);
    if (!check_trigger(builder, desc, state)) return false;
    TriggerDraft draft = {.desc = *desc, .state = number, .sequence = desc->sequence != NULL};
    if (!desc->line && !desc->file) draft.desc.line = state->desc.line;
    copy_file_name(builder, &draft.desc.file, state->desc.file);
    copy_events(builder, &draft);
    copy_items(builder, &draft);
    copy_code(builder, "when", desc->when.fn != NULL, &draft.desc.when.code);
    copy_code(builder, "action", desc->action.fn != NULL, &draft.desc.action.code);
    copy_draft_text(builder, &draft.desc.after_code);
    copy_draft_text(builder, &draft.desc.to);
    copy_draft_text(builder, &draft.desc.reset);
    copy_value(builder, "data", &draft.desc.data);
    if (!sfi_building(builder)) return false;
    state->trigger_count++;
    return APPEND(&builder->arena.allocator, builder->triggers, draft) || sfi_builder_no_memory(builder);
}

sfsm_status sfsm_add_trigger(sfsm_builder *builder, const sfsm_trigger_desc *desc) {
    if (!builder) return SFSM_NO_MEMORY;
    if (!desc) sfi_refuse(builder, "a trigger needs a description");
    if (!desc || !sfi_building(builder)) return builder->error.status;
    uint32_t number = desc->state ? sfi_names_require(&builder->names, "state", desc->state, &builder->error) : 0;
    const sfsm_state_desc *state = &builder->states.items[number].desc;
    if (sfi_building(builder) && add_trigger(builder, desc, number)) return SFSM_OK;
    sfi_blame(builder, desc->file ? desc->file : state->file, desc->line ? desc->line : state->line,
              number ? state->name : NULL);
    sfi_go_on(builder);
    return builder->error.status;
}

void sfsm_abandon(sfsm_builder *builder) {
    if (!builder) return;
    sfsm_allocator allocator = builder->arena.allocator;
    sfsm_chart_free(builder->chart);
    FREE_ARRAY(&allocator, builder->states);
    FREE_ARRAY(&allocator, builder->triggers);
    sfi_names_free(&builder->names, &allocator);
    sfi_arena_free(&builder->arena);
    sfi_free(&allocator, builder, sizeof *builder);
}

sfsm_chart *sfsm_build(sfsm_builder *builder, sfsm_error *error) {
    if (!builder) {
        sfi_no_memory(error);
        return NULL;
    }
    bool built = sfi_building(builder) && sfi_freeze_states(builder) && sfi_freeze_triggers(builder) &&
                 sfi_declare_scenario_variables(builder) && sfi_lay_out(builder) && sfi_index_triggers(builder) &&
                 sfi_link_patterns(builder) && sfi_compile_strings(builder) && sfi_cache_answers(builder) &&
                 sfi_link_scenarios(builder);
    if (!built) sfi_go_on(builder);
    const sfsm_error *first = builder->reported.status != SFSM_OK ? &builder->reported : &builder->error;
    sfsm_chart *chart = first->status == SFSM_OK ? sfsm_chart_keep(builder->chart) : NULL;
    if (error) *error = *first;
    sfsm_abandon(builder);
    return chart;
}
