/* `connect`: makes a name of a part stand for something of the outer chart's, in place of what the part had. */
#include "builder.h"

static const NameKind connectable[] = {VARIABLE_NAME, FUNCTION_NAME, EVENT_NAME, STATE_NAME};

bool sfi_file_connection(sfsm_builder *builder, Drafts *drafts, Connection connection) {
    uint32_t state = builder->declaration->parts.items[connection.part].state;
    JoinedName room;
    const char *key = sfi_connection_key(&room, connection.kind, drafts->states.items[state].name, connection.name,
                                         strlen(connection.name));
    if (!key) return sfi_refuse_limit(builder, "bytes in a name of the form STATE.NAME", MAX_JOINED_NAME);
    Arena *arena = drafts == &builder->drafts ? &builder->arena : &builder->chart->arena;
    sfsm_id id = RESERVE(&arena->allocator, drafts->connections, 1)
                     ? sfi_names_add(&drafts->connection_keys, arena, key)
                     : SFSM_NONE;
    if (!id) return sfi_builder_no_memory(builder);
    drafts->connections.items[id - 1] = connection;
    drafts->connections.count = drafts->connection_keys.list.count;
    return true;
}

bool sfi_add_connection(sfsm_builder *builder, Connection connection) {
    return sfi_file_connection(builder, &builder->drafts, connection);
}

static bool listens_to_family(const sfsm_chart *part, const char *name) {
    JoinedName room;
    const char *pattern = sfi_join_names(&room, name, "*", 1);
    return pattern && sfi_names_id(&part->event_names, pattern);
}

static bool has_name(const sfsm_chart *part, NameKind kind, const char *name) {
    sfsm_id id = sfi_names_id(sfi_names_of(part, kind), name);
    if (kind == STATE_NAME) return id && !part->states[id].parent && id != part->states->initial;
    return id || (kind == EVENT_NAME && listens_to_family(part, name));
}

static bool is_pushed(const sfsm_chart *part, const char *name) {
    sfsm_id id = sfi_names_id(&part->state_names, name);
    for (const Trigger *trigger = part->triggers; trigger < part->triggers + part->trigger_count; trigger++)
        for (uint32_t i = 0; trigger->verb == SFSM_PUSH && i < trigger->item_count; i++)
            if (trigger->items[i].state == id) return true;
    return false;
}

static bool refuse_unknown(sfsm_builder *builder, const sfsm_chart *part, const char *name) {
    sfsm_id state = sfi_names_id(&part->state_names, name);
    if (state)
        return sfi_refuse(builder, "the state '%.200s' of '%.200s' cannot be connected, since %s", name,
                          part->states->name, part->states[state].parent ? "it is nested" : "the part starts in it");
    Nearest nearest = {.name = name, .length = strlen(name)};
    for (size_t i = 0; i < COUNT_OF(connectable); i++)
        sfi_nearest_offer_all(&nearest, sfi_names_of(part, connectable[i]));
    sfi_unknown_name(&builder->error, "variable, event, function or state", &nearest);
    sfi_error_prepend(&builder->error, "the chart '%.200s' has ", part->states->name);
    return false;
}

/* Works out what the connection's name is in the part. Where that could be two things, it is written as in "event
 * reload". A state that the part never pushes gives way to anything else of its name. */
static bool find_kind(sfsm_builder *builder, const sfsm_chart *part, Connection *connection) {
    const char *name = connection->name;
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(connectable); i++) {
        NameKind kind = connectable[i];
        if (!has_name(part, kind, name) || (found && kind == STATE_NAME && !is_pushed(part, name))) continue;
        if (found)
            return sfi_refuse(
                builder, "the chart '%.200s' has two things named '%.200s'; write '%s %.200s' or '%s %.200s'",
                part->states->name, name, sfi_kind_names[connection->kind], name, sfi_kind_names[kind], name);
        found = true;
        connection->kind = kind;
    }
    for (size_t i = 0; !found && i < COUNT_OF(connectable); i++) {
        const char *word = sfi_kind_names[connectable[i]];
        size_t length = strlen(word);
        found = strncmp(name, word, length) == 0 && name[length] == ' ' &&
                has_name(part, connectable[i], name + length + 1);
        connection->kind = connectable[i];
        if (found) connection->name += length + 1;
    }
    return found || refuse_unknown(builder, part, name);
}

/* Takes away the part's own variable, function or state, for which the outer one now stands. */
static bool drop_connected(sfsm_builder *builder, uint32_t state, const Connection *connection) {
    JoinedName room;
    const char *name = sfi_name_within(builder, state, connection->name, &room);
    if (!name) return false;
    VariableDraft *variable = connection->kind == VARIABLE_NAME ? sfi_variable_draft(builder, name) : NULL;
    FunctionDraft *function = connection->kind == FUNCTION_NAME ? sfi_function_draft(builder, name) : NULL;
    uint32_t pushed = connection->kind == STATE_NAME ? sfi_names_id(&builder->state_names, name) : 0;
    if (variable) variable->connected = true;
    if (function) function->connected = true;
    if (pushed) sfi_detach(builder, pushed);
    return true;
}

static bool connect_name(sfsm_builder *builder, uint32_t state, const sfsm_connection *given, Origin origin) {
    Connection connection = {
        .name = given->name, .outer = given->outer, .part = sfi_draft(builder, state)->uses, .origin = origin};
    const sfsm_chart *part = builder->declaration->parts.items[connection.part].chart;
    if (!given->outer || !*given->outer) return sfi_refuse(builder, "'%.200s' needs a name to stand for", given->name);
    if (!find_kind(builder, part, &connection)) return false;
    connection.renames_family = connection.kind == EVENT_NAME && listens_to_family(part, connection.name);
    return drop_connected(builder, state, &connection) && sfi_add_connection(builder, connection);
}

bool sfi_connect(sfsm_builder *builder, uint32_t state, const sfsm_state_desc *desc) {
    for (const sfsm_connection *given = desc->connect; given && given->name; given++) {
        if (connect_name(builder, state, given, (Origin){desc->file, desc->line})) continue;
        if (builder->error.status != SFSM_NO_MEMORY) sfi_error_prepend(&builder->error, "in 'connect': ");
        return false;
    }
    return true;
}

/* ---- Once the chart's names are all known ---- */

static bool check_variable(sfsm_builder *builder, const Connection *connection, const Variable *outer) {
    const Part *part = &builder->declaration->parts.items[connection->part];
    const Variable *inner =
        &part->chart->variables.items[sfi_names_id(&part->chart->variable_names, connection->name) - 1];
    if (inner->type != outer->type)
        return sfi_refuse(builder, "the part's '%.200s' holds %s, but '%.200s' holds %s", connection->name,
                          sfi_type_name(inner->type), connection->outer, sfi_type_name(outer->type));
    return !outer->state || sfi_is_inside(builder->chart, part->state, outer->state) ||
           sfi_refuse(builder, "'%.200s' belongs to a state that this one is not inside", connection->outer);
}

static bool check_function(sfsm_builder *builder, const Connection *connection, const sfsm_function *outer) {
    const sfsm_chart *part = builder->declaration->parts.items[connection->part].chart;
    const char *wanted =
        part->functions.items[sfi_names_id(&part->function_names, connection->name) - 1].host.signature;
    return !wanted || !outer->signature || strcmp(wanted, outer->signature) == 0 ||
           sfi_refuse(builder, "the part's '%.200s' has the signature \"%.40s\", but '%.200s' has \"%.40s\"",
                      connection->name, wanted, outer->name, outer->signature);
}

static bool check_connection(sfsm_builder *builder, const Connection *connection, sfsm_id state) {
    const sfsm_chart *chart = builder->chart;
    if (connection->kind == EVENT_NAME) return true; /* connecting an event is enough to give the chart that name */
    Site site = {chart, connection->outer_part, chart->states[state].parent};
    sfsm_id id = sfi_require_at(site, connection->kind, connection->outer, &builder->error);
    if (!id) {
        sfi_error_prepend(&builder->error, "the part's '%.200s' is a %s, and there is ", connection->name,
                          sfi_kind_names[connection->kind]);
        return false;
    }
    if (connection->kind == VARIABLE_NAME) return check_variable(builder, connection, &chart->variables.items[id - 1]);
    return connection->kind != FUNCTION_NAME ||
           check_function(builder, connection, &chart->functions.items[id - 1].host);
}

/* Inherited connections are checked again, since what they stand for may have been changed or removed. */
bool sfi_check_connections(sfsm_builder *builder) {
    const Declaration *declaration = builder->declaration;
    bool all_hold = true;
    for (uint32_t i = 0; i < declaration->drafts.connections.count; i++) {
        const Connection *connection = &declaration->drafts.connections.items[i];
        sfsm_id state = declaration->parts.items[connection->part].state;
        if (check_connection(builder, connection, state)) continue;
        sfi_error_prepend(&builder->error, "in 'connect': ");
        Written written = {connection->origin, connection->outer_part,
                           declaration->drafts.states.items[state].declared};
        if (!sfi_report_mistake(builder, written, state)) return false;
        all_hold = false;
    }
    /* Going on would report each use of the name as well. */
    return all_hold;
}
