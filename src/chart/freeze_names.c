/* Gives ids to a chart's variables, functions and tags. */
#include "builder.h"

bool sfi_freeze_variable(sfsm_builder *builder, const sfsm_field *field, bool shared) {
    sfsm_chart *chart = builder->chart;
    sfsm_value value = field->value;
    if (chart->variables.count == SFSM_MAX_VARS) return sfi_refuse_limit(builder, "variables", SFSM_MAX_VARS);
    Variable variable = {.type = value.type, .shared = shared};
    if (value.type == SFSM_TEXT) {
        variable.initial.text = sfi_text_constant(&chart->arena, value.as.text, value.length);
        if (!variable.initial.text) return sfi_builder_no_memory(builder);
        chart->has_text = true;
    } else {
        variable.initial.number = value.type == SFSM_NUMBER ? value.as.number : value.as.boolean;
    }
    if (!sfi_names_add(&chart->variable_names, &chart->arena, field->name)) return sfi_builder_no_memory(builder);
    return ADD_TO(builder, chart->variables, variable);
}

/* Lists are filled in two passes. The first only counts, and then this gives the list its room. */
static bool make_room_for_ids(sfsm_builder *builder, IdList *list) {
    if (list->count) list->items = sfi_chart_alloc(builder, list->count, sizeof *list->items);
    list->count = 0;
    return sfi_building(builder);
}

static void list_id(IdList *list, sfsm_id id) {
    if (list->items) ((sfsm_id *)list->items)[list->count] = id;
    list->count++;
}

static void list_own_variables(sfsm_chart *chart) {
    for (uint32_t i = 0; i < chart->variables.count; i++)
        if (chart->variables.items[i].state) list_id(&chart->states[chart->variables.items[i].state].variables, i + 1);
}

static bool freeze_variables(sfsm_builder *builder) {
    sfsm_chart *chart = builder->chart;
    const Drafts *drafts = &builder->declaration->drafts;
    for (uint32_t i = 0; i < drafts->variables.count; i++) {
        const VariableDraft *draft = &drafts->variables.items[i];
        if (!sfi_freeze_variable(builder, &(sfsm_field){draft->name, draft->initial}, draft->shared)) return false;
        if (!draft->shared) chart->variables.items[i].state = draft->state;
    }
    list_own_variables(chart);
    for (sfsm_id id = 1; id < chart->state_count; id++)
        if (!make_room_for_ids(builder, &chart->states[id].variables)) return false;
    list_own_variables(chart);
    return true;
}

static bool freeze_functions(sfsm_builder *builder) {
    sfsm_chart *chart = builder->chart;
    const Drafts *drafts = &builder->declaration->drafts;
    for (uint32_t i = 0; i < drafts->functions.count; i++) {
        Function function = {.host = drafts->functions.items[i].host};
        sfi_read_signature(&function);
        if (!function.host.fn && !chart->missing_import) chart->missing_import = function.host.name;
        if (!sfi_names_add(&chart->function_names, &chart->arena, function.host.name))
            return sfi_builder_no_memory(builder);
        if (!ADD_TO(builder, chart->functions, function)) return false;
    }
    return true;
}

static bool freeze_own_tags(sfsm_builder *builder, State *state, const char *const *names) {
    sfsm_chart *chart = builder->chart;
    while (names[state->tags.count]) state->tags.count++;
    if (!make_room_for_ids(builder, &state->tags)) return false;
    for (; *names; names++) {
        if (sfi_names_id(&chart->state_names, *names))
            return sfi_refuse(builder, "the tag '%.200s' is also the name of a state", *names);
        sfsm_id number = sfi_names_add(&chart->tag_names, &chart->arena, *names);
        if (!number) return sfi_builder_no_memory(builder);
        list_id(&state->tags, chart->state_count - 1 + number);
    }
    return true;
}

/* A state that has a tag twice is listed once. */
static void list_tagged_states(const sfsm_chart *chart, IdList *lists) {
    for (sfsm_id id = 1; id < chart->state_count; id++)
        for (uint32_t i = 0; i < chart->states[id].tags.count; i++) {
            IdList *list = &lists[chart->states[id].tags.items[i] - chart->state_count];
            if (!list->items || !list->count || list->items[list->count - 1] != id) list_id(list, id);
        }
}

static bool freeze_tags(sfsm_builder *builder) {
    sfsm_chart *chart = builder->chart;
    for (sfsm_id id = 1; id < chart->state_count; id++) {
        const StateDraft *draft = &builder->declaration->drafts.states.items[id];
        const char *const *names = draft->layer->merged->tags;
        if (names && !freeze_own_tags(builder, &chart->states[id], names) &&
            !sfi_report_mistake(builder, sfi_key_written(draft, TAGS_KEY), id))
            return false;
    }
    IdList *lists = sfi_chart_alloc(builder, chart->tag_names.list.count, sizeof *lists);
    if (!lists) return false;
    list_tagged_states(chart, lists);
    for (uint32_t i = 0; i < chart->tag_names.list.count; i++)
        if (!make_room_for_ids(builder, &lists[i])) return false;
    list_tagged_states(chart, lists);
    chart->tagged_states = lists;
    return true;
}

bool sfi_freeze_names(sfsm_builder *builder) {
    return freeze_variables(builder) && freeze_functions(builder) && freeze_tags(builder);
}
