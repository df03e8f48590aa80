/* Finds each of a chart's variables in a save. One may have become shared, or have moved to or from a state. */
#include "../crowd/crowd.h"
#include "reader.h"

/* A bound variable is the host's to save. */
bool sfi_is_carried(const sfsm_chart *chart, const sfsm_crowd *crowd, sfsm_id variable, bool in_reload) {
    if (crowd && sfi_is_bound(&crowd->layout, variable)) return false;
    return in_reload || chart->variables.items[variable - 1].lifetime == LIFETIME_SAVED;
}

static bool is_wanted(const Reader *reader, sfsm_id id) {
    return sfi_is_carried(reader->chart, reader->crowd, id, reader->mending != NULL);
}

/* ---- Orphans: saved variables that the chart no longer has in the same place ---- */

/* Where several states had one name, the topmost and innermost wins. */
static void list_state_orphans(Reader *reader, const Place *saved) {
    const Place name = sfi_field(saved, "name"), vars = sfi_field(saved, "vars");
    if (name.value.type != SFSM_TEXT || vars.value.type != SFSM_RECORD) return;
    sfsm_id id = sfi_find_renamed(reader, &reader->chart->state_names, name.value);
    const IdList *own = &reader->chart->states[id].variables;
    sfsm_record *still_there = sfi_new_record(reader->walk);
    for (uint32_t i = 0; i < own->count; i++)
        sfi_put(reader->walk, still_there, sfi_short_name(reader->chart, own->items[i]), sfsm_boolean(true));
    sfsm_value key, value;
    for (size_t cursor = 0; sfsm_record_next(vars.value.as.record, &cursor, &key, &value);)
        if (key.type == SFSM_TEXT && sfsm_index(sfsm_record_value(still_there), key).type == SFSM_NIL)
            sfi_put(reader->walk, reader->orphans, key.as.text, value);
    sfi_drop(still_there);
}

/* One that `renamed` gives another name, as a part's shared variables are, is listed under that. */
static void list_chart_orphans(Reader *reader, sfsm_value saved) {
    const sfsm_chart *chart = reader->chart;
    sfsm_value key, value;
    for (size_t cursor = 0; saved.type == SFSM_RECORD && sfsm_record_next(saved.as.record, &cursor, &key, &value);) {
        if (key.type != SFSM_TEXT) continue;
        sfsm_id id = sfi_names_id(&chart->variable_names, key.as.text);
        if (id && !chart->variables.items[id - 1].state) continue;
        if (strchr(key.as.text, '.')) id = sfi_find_renamed(reader, &chart->variable_names, key);
        sfi_put(reader->walk, reader->orphans, id ? sfi_names_at(&chart->variable_names, id) : key.as.text, value);
    }
}

static uint32_t length_of(sfsm_value list) { return list.type == SFSM_RECORD ? list.as.record->list.count : 0; }

/* Nothing is checked here: each part of the save is, when its own turn comes. */
static sfsm_value find_orphan(Reader *reader, sfsm_id id) {
    if (!reader->orphans && (reader->orphans = sfi_new_record(reader->walk)) != NULL) {
        const Place stack = sfi_field(&reader->machine, "stack");
        list_chart_orphans(reader, sfi_field(&reader->header, "shared").value);
        list_chart_orphans(reader, sfi_field(&reader->machine, "vars").value);
        for (uint32_t i = 0; i < length_of(stack.value); i++) {
            const Place entry = sfi_item(&stack, i), inside = sfi_field(&entry, "inside");
            list_state_orphans(reader, &entry);
            for (uint32_t j = 0; j < length_of(inside.value); j++) {
                const Place state = sfi_item(&inside, j);
                list_state_orphans(reader, &state);
            }
        }
    }
    sfsm_value orphans = sfsm_record_value(reader->orphans);
    sfsm_value found = sfsm_get(orphans, sfi_names_at(&reader->chart->variable_names, id));
    return found.type != SFSM_NIL ? found : sfsm_get(orphans, sfi_short_name(reader->chart, id));
}

/* ---- Reading ---- */

/* A save lists the shared variables that nobody had written, with their values. One that still has that value, whatever
 * `migrate` has done, follows the chart. Where there is no list, one that has the present default is taken for such. */
static bool follows_chart(const Reader *reader, const Variable *variable, const Place *saved) {
    sfsm_value unwritten = sfi_field(&reader->header, "unwritten_shared").value;
    if (unwritten.type == SFSM_NIL) return sfi_is_default_of(variable, saved->value);
    if (unwritten.type == SFSM_RECORD && sfi_equal(saved->value, sfsm_index(unwritten, saved->key))) return true;
    if (!reader->mending) return false;
    /* In a reload so does one that was written, if it still has a default that has been edited. */
    const sfsm_chart *old = reader->mending->old_chart;
    const Variable *before = &old->variables.items[sfi_names_id(&old->variable_names, saved->key.as.text) - 1];
    return sfi_is_default_of(before, saved->value) && !sfi_is_default_of(variable, saved->value);
}

/* Returns whether the save has a value for it. */
static bool read_variable(Reader *reader, Place saved, sfsm_id id, EnteredEntry entry) {
    const Variable *variable = &reader->chart->variables.items[id - 1];
    bool is_orphan = saved.value.type == SFSM_NIL;
    if (is_orphan) saved.value = find_orphan(reader, id);
    if (saved.value.type == SFSM_NIL) return false;
    /* An orphan of another type is just another variable. */
    if (!variable->any && (is_orphan || reader->mending) && sfi_saved_type(reader, &saved) != variable->type) {
        if (!is_orphan)
            sfi_list_move(reader->walk, &reader->out->moves, "variable",
                          sfi_names_at(&reader->chart->variable_names, id), NULL);
        return false;
    }
    sfi_add_fill(
        reader, &saved,
        (Fill){FILL_VARIABLE, .spot = sfi_cell_spot(reader->chart, entry, variable->cell), .variable = variable});
    return true;
}

void sfi_read_chart_variables(Reader *reader, Parts parts) {
    const sfsm_chart *chart = reader->chart;
    const Place vars = sfi_field(&reader->machine, "vars"), shared = sfi_field(&reader->header, "shared");
    if (parts & SHARED_PARTS) sfi_expect_type(reader->walk, &shared, SFSM_RECORD);
    if (parts & OWN_PARTS) sfi_expect_type(reader->walk, &vars, SFSM_RECORD);
    for (sfsm_id id = 1; id <= chart->variables.count && sfi_walking(reader->walk); id++) {
        const Variable *variable = &chart->variables.items[id - 1];
        if (variable->state || !(parts & (variable->shared ? SHARED_PARTS : OWN_PARTS)) || !is_wanted(reader, id))
            continue;
        const char *name = sfi_short_name(chart, id);
        Place saved = sfi_field(variable->shared ? &shared : &vars, name);
        if (saved.value.type == SFSM_NIL) saved = sfi_field(variable->shared ? &vars : &shared, name);
        if (saved.up == &shared && saved.value.type == variable->type && follows_chart(reader, variable, &saved))
            continue;
        if (read_variable(reader, saved, id, (EnteredEntry){0}) && variable->shared)
            reader->out->state.cells[variable->written_cell].number = 1;
    }
}

void sfi_read_state_variables(Reader *reader, const Place *saved, const State *state, EnteredEntry entry) {
    const Place vars = sfi_field(saved, "vars");
    if (vars.value.type != SFSM_NIL) sfi_expect_type(reader->walk, &vars, SFSM_RECORD);
    for (uint32_t i = 0; i < state->variables.count && sfi_walking(reader->walk); i++) {
        sfsm_id id = state->variables.items[i];
        if (is_wanted(reader, id))
            read_variable(reader, sfi_field(&vars, sfi_short_name(reader->chart, id)), id, entry);
    }
}
