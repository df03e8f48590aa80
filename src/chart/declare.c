/* Turns a chart's own descriptions into drafts, which may replace or extend those that it inherits. */
#include "builder.h"

enum { DEFAULT_BUDGET = 100000 };

/* ---- Variables and functions ---- */

static Origin origin_of(const sfsm_builder *builder, uint32_t state) {
    const sfsm_state_desc *desc = &sfi_draft(builder, state)->layer->given;
    return (Origin){desc->file, desc->line};
}

static bool check_variable(sfsm_builder *builder, const sfsm_field *field) {
    if (!*field->name || sfi_is_reserved_variable(field->name))
        return sfi_refuse(builder, "a variable cannot be named '%s'", field->name);
    return (field->value.type != SFSM_NIL && !sfi_is_table(field->value)) ||
           sfi_refuse(builder, "the variable '%.200s' must be a number, a boolean or text, not %s", field->name,
                      sfi_type_name(field->value.type));
}

/* Says why the state's `vars` cannot give a default to this name. */
static bool refuse_default(sfsm_builder *builder, uint32_t state, const char *name) {
    const sfsm_chart *part = builder->declaration->parts.items[sfi_draft(builder, state)->uses].chart;
    if (sfi_names_require(&part->variable_names, "variable", name, &builder->error))
        return sfi_refuse(builder, "the variable '%.200s' is connected, so 'vars' cannot give it a default", name);
    sfi_error_prepend(&builder->error, "in 'vars': the chart '%.200s' has ", part->states->name);
    return false;
}

/* A variable that was copied from a base or a part takes the new default. */
static bool declare_variable(sfsm_builder *builder, uint32_t state, const sfsm_field *field, bool shared) {
    JoinedName room;
    const char *name = check_variable(builder, field) ? sfi_name_within(builder, state, field->name, &room) : NULL;
    if (!name) return false;
    VariableDraft *copied = sfi_variable_draft(builder, name);
    bool is_of_a_part = sfi_draft(builder, state)->uses != 0;
    if (is_of_a_part && !copied) return refuse_default(builder, state, field->name);
    if (!copied || copied->declared || (state && !copied->state))
        return sfi_add_variable_draft(builder, (VariableDraft){.name = name,
                                                               .initial = field->value,
                                                               .state = state,
                                                               .origin = origin_of(builder, state),
                                                               .shared = shared,
                                                               .declared = true});
    if (is_of_a_part && copied->initial.type != field->value.type)
        return sfi_refuse(builder, "in 'vars': the part's variable '%.200s' holds %s, not %s", field->name,
                          sfi_type_name(copied->initial.type), sfi_type_name(field->value.type));
    copied->initial = field->value;
    copied->declared = true;
    if (!copied->state) copied->shared = shared;
    return true;
}

static bool declare_variables(sfsm_builder *builder, uint32_t state, const sfsm_field *fields, bool shared) {
    for (; fields && fields->name; fields++)
        if (!declare_variable(builder, state, fields, shared)) return false;
    return true;
}

bool sfi_declare_variable(sfsm_builder *builder, const sfsm_field *field, bool shared) {
    return declare_variable(builder, 0, field, shared);
}

/* An import that nobody supplied leaves an inherited function of its name as it is. */
static bool declare_function(sfsm_builder *builder, const sfsm_function *host, FunctionSource source) {
    if (!*host->name || sfi_is_reserved_function(host->name))
        return sfi_refuse(builder, "a function cannot be named '%s', which strings already use", host->name);
    if (!sfi_read_signature(&(Function){.host = *host}))
        return sfi_refuse(builder,
                          "the signature '%.40s' of '%.200s' must be letters of \"nbsv\", \"->\" and at most one more",
                          host->signature, host->name);
    FunctionDraft draft = {.host = *host, .source = source, .origin = origin_of(builder, 0), .declared = true};
    FunctionDraft *copied = sfi_function_draft(builder, host->name);
    if (!copied || copied->declared) return sfi_add_function_draft(builder, draft);
    draft.part = copied->part;
    if (host->fn) *copied = draft;
    return true;
}

static bool declare_functions(sfsm_builder *builder, const sfsm_chart_desc *desc) {
    for (const sfsm_function *host = desc->functions; host && host->name; host++)
        if (!declare_function(builder, host, host->fn ? OWN_FUNCTION : IMPORT)) return false;
    for (const char *const *name = desc->imports; name && *name; name++) {
        FunctionDraft *supplied = sfi_function_draft(builder, *name);
        if (supplied && supplied->declared)
            supplied->source = IMPORT;
        else if (!declare_function(builder, &(sfsm_function){.name = *name}, IMPORT))
            return false;
    }
    return true;
}

/* ---- The chart ---- */

/* Whether the chart takes a key from its base. */
static bool inherits(const sfsm_chart_desc *desc, const char *key, bool is_given) {
    return desc->extends && !is_given && !sfi_is_listed(desc->without, key);
}

static void settle_chart_keys(sfsm_builder *builder, const sfsm_chart_desc *desc) {
    sfsm_chart *chart = builder->chart;
    const sfsm_chart *base = desc->extends;
    uint32_t budget = inherits(desc, "budget", desc->budget != 0) ? base->budget : desc->budget;
    chart->budget = budget ? budget : DEFAULT_BUDGET;
    chart->version = inherits(desc, "version", desc->version.type != SFSM_NIL) ? base->version : desc->version;
    bool inherits_migrate = inherits(desc, "migrate", desc->migrate != NULL);
    chart->migrate = inherits_migrate ? base->migrate : desc->migrate;
    chart->migrate_user = inherits_migrate ? base->migrate_user : desc->user;
    builder->declaration->starts_empty =
        desc->starts_empty || (inherits(desc, "initial", desc->initial != NULL) && base->declaration->starts_empty);
}

/* The chart is draft 0, with those of its keys that a state has too. */
static bool declare_root(sfsm_builder *builder, const sfsm_chart_desc *desc) {
    Layer *layer = sfi_chart_alloc(builder, 1, sizeof *layer);
    if (!layer) return false;
    layer->given = (sfsm_state_desc){.name = desc->name,
                                     .enter = desc->enter,
                                     .update = desc->update,
                                     .exit = desc->exit,
                                     .initial = desc->initial,
                                     .meta = desc->meta,
                                     .buffer = desc->buffer,
                                     .without = desc->without,
                                     .file = desc->file,
                                     .line = desc->line};
    if (desc->extends) layer->under = desc->extends->declaration->drafts.states.items->layer;
    StateDraft root = {.name = desc->name, .layer = layer, .declared = true};
    return sfi_merge_layer(builder, layer) && ADD_TO(builder, builder->drafts.states, root) &&
           ADD_TO(builder, builder->drafts.triggers, (TriggerDraft){0}) &&
           ADD_TO(builder, builder->declaration->parts, (Part){0});
}

void sfi_declare_chart(sfsm_builder *builder) {
    sfsm_chart_desc *desc = &builder->declaration->desc;
    if (!sfi_check_chart(builder, desc) || !sfi_copy_chart_desc(builder, desc) || !declare_root(builder, desc)) return;
    settle_chart_keys(builder, desc);
    if (desc->extends && !sfi_copy_base(builder)) return;
    if (declare_variables(builder, 0, desc->vars, false) && declare_variables(builder, 0, desc->shared, true))
        declare_functions(builder, desc);
}

/* ---- States ---- */

/* Finds the state that a description extends: one that was copied from a base or a part. */
static bool require_inherited(sfsm_builder *builder, const char *name) {
    if (sfi_names_id(&builder->state_names, name)) return true;
    const sfsm_chart *base = builder->declaration->desc.extends;
    if (!base)
        return sfi_refuse(builder, "it has 'extends', but its chart extends no other, and no part has this state");
    sfi_names_require(&base->state_names, "state", name, &builder->error);
    sfi_error_prepend(&builder->error, "it has 'extends', but the chart '%.200s' has ", base->states->name);
    return false;
}

/* An inherited state stays where it is, unless the description gives it another parent. `index` is 0 for a new one. */
static bool choose_parent(sfsm_builder *builder, const sfsm_state_desc *desc, uint32_t index, uint32_t *parent) {
    const StateDraft *inherited = index && sfi_is_in_tree(builder, index) ? sfi_draft(builder, index) : NULL;
    *parent = inherited ? inherited->parent : 0;
    if (desc->parent) *parent = sfi_names_require(&builder->state_names, "state", desc->parent, &builder->error);
    if (!sfi_building(builder)) return false;
    if (!sfi_is_in_tree(builder, *parent))
        return sfi_refuse(builder, "its parent '%.200s' is inside a state that was replaced", desc->parent);
    if (index && sfi_draft(builder, index)->first_part && (inherited ? inherited->parent != *parent : desc->extends))
        return sfi_refuse(builder, "it is a state of a part, so it cannot leave its place there");
    uint32_t depth = 1;
    for (uint32_t ancestor = *parent; ancestor; ancestor = sfi_draft(builder, ancestor)->parent, depth++)
        if (ancestor == index)
            return sfi_refuse(builder, "it cannot move into '%.200s', which is inside it", desc->parent);
    return depth <= SFSM_MAX_NESTING || sfi_refuse_limit(builder, "levels of nesting", SFSM_MAX_NESTING);
}

static const Layer *make_layer(sfsm_builder *builder, const sfsm_state_desc *desc, uint32_t index) {
    Layer *layer = sfi_chart_alloc(builder, 1, sizeof *layer);
    if (!layer) return NULL;
    layer->given = *desc;
    if (desc->extends) {
        layer->under = sfi_draft(builder, index)->layer;
        layer->under_part = sfi_draft(builder, index)->part;
    }
    return sfi_copy_state_desc(builder, &layer->given) && sfi_merge_layer(builder, layer) ? layer : NULL;
}

/* The keys that it has now may rule out the children and triggers that it inherited. */
static bool check_inherited_contents(sfsm_builder *builder, uint32_t index) {
    const StateDraft *draft = sfi_draft(builder, index);
    for (uint32_t child = draft->children.first; child; child = sfi_draft(builder, child)->next_sibling) {
        if (sfi_check_state(builder, sfi_draft(builder, child)->layer->merged, index)) continue;
        sfi_error_prepend(&builder->error, "it inherits the state '%.200s', but ", sfi_draft(builder, child)->name);
        return false;
    }
    return !(draft->copied_triggers.first || draft->own_triggers.first) || sfi_check_takes_triggers(builder, draft);
}

/* Gives the state its part, its variables and its scenario. */
static bool fill_state(sfsm_builder *builder, uint32_t index, const sfsm_state_desc *desc) {
    if (desc->use || sfi_is_listed(desc->without, "use")) sfi_drop_part(builder, index);
    if (sfi_is_listed(desc->without, "vars")) {
        if (sfi_draft(builder, index)->uses) return sfi_refuse(builder, "the 'vars' of a part cannot be removed");
        sfi_draft(builder, index)->epoch++;
    }
    if (!check_inherited_contents(builder, index) || (desc->use && !sfi_copy_part(builder, index, desc))) return false;
    if (desc->connect && !sfi_draft(builder, index)->uses) return sfi_refuse(builder, "'connect' goes with 'use'");
    if (!sfi_connect(builder, index, desc) || (desc->use && !sfi_check_part(builder, index))) return false;
    return declare_variables(builder, index, desc->vars, false) &&
           (!desc->scenario.file || sfi_read_scenario_of(builder, sfi_draft(builder, index), true));
}

static bool add_state(sfsm_builder *builder, const sfsm_state_desc *desc) {
    if (!desc->name || !*desc->name) return sfi_refuse(builder, "a state needs a name");
    if (strlen(desc->name) > SFSM_MAX_TEXT) return sfi_refuse_limit(builder, "bytes in a name", SFSM_MAX_TEXT);
    uint32_t index = sfi_names_id(&builder->state_names, desc->name), parent;
    if (index && sfi_draft(builder, index)->declared) return sfi_refuse(builder, "this name is declared twice");
    if ((desc->extends && !require_inherited(builder, desc->name)) || !sfi_check_given_keys(builder, desc) ||
        !choose_parent(builder, desc, index, &parent))
        return false;
    const Layer *layer = make_layer(builder, desc, index);
    if (!layer || !sfi_check_state(builder, layer->merged, parent)) return false;
    bool is_in_tree = index && sfi_is_in_tree(builder, index);
    index = sfi_draft_named(builder, desc->name);
    if (!index || !ADD_TO(builder, builder->declaration->given_states, &layer->given)) return false;

    StateDraft *draft = sfi_draft(builder, index);
    if (!desc->extends) sfi_empty_state(builder, index);
    if (!is_in_tree) draft->first_part = 0;
    if (!is_in_tree || draft->parent != parent) sfi_attach(builder, index, parent);
    draft->layer = layer;
    draft->part = 0;
    draft->declared = true;
    if (fill_state(builder, index, &layer->given)) return true;
    /* With a `report`, building goes on, and the passes must not meet a state that is half made. */
    static const Layer empty = {.merged = &empty.given};
    sfi_empty_state(builder, index);
    sfi_draft(builder, index)->layer = &empty;
    return false;
}

/* An empty state takes the place of a faulty one, so that what names it is not reported too. */
static void add_stand_in(sfsm_builder *builder, const sfsm_state_desc *desc) {
    if (!desc->name || !*desc->name || sfi_names_id(&builder->state_names, desc->name)) return;
    sfsm_state_desc empty = {.name = desc->name, .parent = desc->parent, .file = desc->file, .line = desc->line};
    if (add_state(builder, &empty) || builder->error.status != SFSM_INVALID) return;
    builder->error = (sfsm_error){0};
    empty.parent = NULL;
    add_state(builder, &empty);
}

sfsm_status sfsm_add_state(sfsm_builder *builder, const sfsm_state_desc *desc) {
    if (!builder) return SFSM_NO_MEMORY;
    if (!desc) sfi_refuse(builder, "a state needs a description");
    if (desc && sfi_building(builder) && !add_state(builder, desc)) {
        sfi_blame(builder, desc->file ? desc->file : builder->declaration->desc.file, desc->line,
                  desc->name && *desc->name ? desc->name : NULL);
        if (sfi_go_on(builder)) add_stand_in(builder, desc);
    }
    return builder->error.status;
}

/* ---- Triggers ---- */

static bool add_trigger(sfsm_builder *builder, const sfsm_trigger_desc *desc, uint32_t index) {
    const StateDraft *state = sfi_draft(builder, index);
    if (!sfi_check_takes_triggers(builder, state) || !sfi_check_trigger(builder, desc)) return false;
    sfsm_trigger_desc *copy = sfi_chart_alloc(builder, 1, sizeof *copy);
    if (!copy) return false;
    *copy = *desc;
    copy->state = index ? state->name : NULL;
    if (!desc->line && !desc->file) copy->line = state->layer->given.line;
    return sfi_copy_trigger_desc(builder, copy, state->layer->given.file) &&
           sfi_append_trigger(builder, (TriggerDraft){.desc = copy, .state = index, .declared = true}) &&
           ADD_TO(builder, builder->declaration->given_triggers, copy);
}

sfsm_status sfsm_add_trigger(sfsm_builder *builder, const sfsm_trigger_desc *desc) {
    if (!builder) return SFSM_NO_MEMORY;
    if (!desc) sfi_refuse(builder, "a trigger needs a description");
    if (!desc || !sfi_building(builder)) return builder->error.status;
    uint32_t index = desc->state ? sfi_names_require(&builder->state_names, "state", desc->state, &builder->error) : 0;
    if (sfi_building(builder) && add_trigger(builder, desc, index)) return SFSM_OK;
    const StateDraft *state = sfi_draft(builder, index);
    sfi_blame(builder, desc->file ? desc->file : state->layer->given.file,
              desc->line ? desc->line : state->layer->given.line, index ? state->name : NULL);
    sfi_go_on(builder);
    return builder->error.status;
}
