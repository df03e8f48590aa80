/* Finds the names that some callback would take for something else: the chart's "hp", where a state has an "hp" too. A
 * binding can look up all other names once and for all. It is safe to mark too many. */
#include "builder.h"

static void hide(const sfsm_chart *chart, NameKind kind, const char *name) {
    chart->declaration->is_hidden[kind][sfi_names_id(sfi_names_of(chart, kind), name)] = true;
}

/* "arm.gun.ammo" may be known as "gun.ammo" and as "ammo". */
static void hide_endings(const sfsm_chart *chart, NameKind kind, const char *name) {
    while ((name = strchr(name, '.')) != NULL) hide(chart, kind, ++name);
}

static void hide_events(const sfsm_chart *chart, bool has_renamed_family) {
    for (uint32_t i = 0; chart->declaration->parts.count > 1 && i < chart->event_names.list.count; i++) {
        const char *name = chart->event_names.list.items[i];
        if (sfi_is_popped_name(name) || strncmp(name, DONE_PREFIX, sizeof DONE_PREFIX - 1) == 0 ||
            (has_renamed_family && strchr(name, '.')))
            hide(chart, EVENT_NAME, name);
    }
}

bool sfi_find_hidden_names(sfsm_builder *builder) {
    const sfsm_chart *chart = builder->chart;
    Declaration *declaration = builder->declaration;
    const Drafts *drafts = &declaration->drafts;
    if (!declaration->has_local_names) return true;
    for (int kind = 0; kind <= VARIABLE_NAME; kind++)
        declaration->is_hidden[kind] =
            sfi_chart_alloc(builder, (size_t)sfi_names_of(chart, (NameKind)kind)->list.count + 1, sizeof(bool));
    if (!sfi_building(builder)) return false;
    for (uint32_t i = 1; declaration->parts.count > 1 && i < drafts->states.count; i++)
        if (strlen(drafts->states.items[i].name) <= MAX_JOINED_NAME)
            hide_endings(chart, STATE_NAME, drafts->states.items[i].name);
    for (uint32_t i = 0; i < drafts->variables.count; i++)
        if (drafts->variables.items[i].state) hide_endings(chart, VARIABLE_NAME, drafts->variables.items[i].name);
    bool has_renamed_family = false;
    for (uint32_t i = 0; i < drafts->connections.count; i++) {
        const Connection *connection = &drafts->connections.items[i];
        has_renamed_family |= connection->renames_family;
        if (connection->kind == EVENT_NAME)
            hide(chart, EVENT_NAME, connection->name);
        else if (connection->kind != FUNCTION_NAME)
            hide_endings(chart, connection->kind, drafts->connection_keys.list.items[i]);
    }
    hide_events(chart, has_renamed_family);
    return true;
}

bool sfsm_is_hidden(const sfsm_chart *chart, sfsm_kind kind, sfsm_id id) {
    if (!chart->declaration->has_local_names || !id || id > sfsm_count(chart, kind)) return false;
    return kind == SFSM_TAG || chart->declaration->is_hidden[kind][id];
}
