/* Finds what a name means where it was written.
 *
 * The chart knows a state's variable as STATE.NAME, and so it does the states, variables and functions of a part. So a
 * short name is looked up with the name of each state around it in front. Connections are filed under such names too.
 */
#include "declaration.h"

const char *const sfi_kind_names[] = {"state", "event", "variable", "tag", "function"};

const Names *sfi_names_of(const sfsm_chart *chart, NameKind kind) {
    const Names *all[] = {&chart->state_names, &chart->event_names, &chart->variable_names, &chart->tag_names,
                          &chart->function_names};
    return all[kind];
}

/* `tail` may be in `to` already. */
static const char *join(char *to, const char *head, char between, const char *tail, size_t tail_length) {
    size_t length = strlen(head);
    if (length + 1 + tail_length > MAX_JOINED_NAME) return NULL;
    memmove(to + length + 1, tail, tail_length);
    memcpy(to, head, length);
    to[length] = between;
    to[length + 1 + tail_length] = '\0';
    return to;
}

const char *sfi_join_names(JoinedName *joined, const char *state, const char *name, size_t length) {
    return join(joined->text, state, '.', name, length);
}

/* Events have no prefix in the chart, so the event "b" of a part in "x.a" must not be filed like "a.b" of one in "x".
 */
const char *sfi_connection_key(JoinedName *key, NameKind kind, const char *state, const char *name, size_t length) {
    key->text[0] = (char)('0' + kind);
    return join(key->text + 1, state, kind == EVENT_NAME ? '\1' : '.', name, length) ? key->text : NULL;
}

static const Part *part_at(Site site) { return &site.chart->declaration->parts.items[site.part]; }

/* The connection of a name that has `state` in front, if the site is inside the part that it is for. */
static const Connection *find_connection(Site site, NameKind kind, sfsm_id state, const char *name, size_t length) {
    const Drafts *drafts = &site.chart->declaration->drafts;
    JoinedName key;
    if (!drafts->connections.count || !sfi_connection_key(&key, kind, site.chart->states[state].name, name, length))
        return NULL;
    sfsm_id id = sfi_names_id(&drafts->connection_keys, key.text);
    for (; id && site.part; site.part = part_at(site)->outer)
        if (site.part == drafts->connections.items[id - 1].part) return &drafts->connections.items[id - 1];
    return NULL;
}

static sfsm_id find_joined(const sfsm_chart *chart, NameKind kind, sfsm_id state, const char *name, size_t length) {
    JoinedName joined;
    if (!sfi_join_names(&joined, chart->states[state].name, name, length)) return SFSM_NONE;
    sfsm_id id = sfi_names_id(sfi_names_of(chart, kind), joined.text);
    if (!id || kind != VARIABLE_NAME) return id;
    /* One of the chart's own variables may have a dot in its name, and is no state's. */
    const Drafts *drafts = &chart->declaration->drafts;
    return id <= drafts->variables.count && drafts->variables.items[id - 1].state ? id : SFSM_NONE;
}

/* A variable is sought from the site's state outwards, and anything else only at the state that uses the site's part. A
 * connection starts the search again, further out. */
static sfsm_id find_name(Site site, NameKind kind, const char *name, size_t length) {
    const sfsm_chart *chart = site.chart;
    for (;;) {
        const Connection *connection = NULL;
        sfsm_id outermost = part_at(site)->state, state = kind == VARIABLE_NAME ? site.state : outermost;
        for (; state && state >= outermost && !connection; state = chart->states[state].parent) {
            connection = find_connection(site, kind, state, name, length);
            sfsm_id id = connection ? SFSM_NONE : find_joined(chart, kind, state, name, length);
            if (id) return id;
        }
        if (!connection) return site.part ? SFSM_NONE : sfi_names_find(sfi_names_of(chart, kind), name, length);
        site.state = chart->states[chart->declaration->parts.items[connection->part].state].parent;
        site.part = connection->outer_part;
        name = connection->outer;
        length = strlen(name);
    }
}

/* For "done.STATE" and "popped.STATE": the id that STATE has at the site. It also stores what comes before the dot. */
static sfsm_id state_in_event(Site site, const char *name, const char **word) {
    bool done = strncmp(name, DONE_PREFIX, sizeof DONE_PREFIX - 1) == 0;
    if (!done && !sfi_is_popped_name(name)) return SFSM_NONE;
    *word = done ? "done" : "popped";
    name += strlen(*word) + 1;
    return find_name(site, STATE_NAME, name, strlen(name));
}

/* The connection of the event itself, or else of the longest start of its name that renames a whole family. */
static const Connection *find_event_connection(Site site, const char *name, size_t *matched) {
    size_t length = strlen(name);
    for (*matched = length; *matched; --*matched) {
        if (*matched < length && name[*matched] != '.') continue;
        const Connection *connection = find_connection(site, EVENT_NAME, part_at(site)->state, name, *matched);
        if (connection && (*matched == length || connection->renames_family)) return connection;
    }
    return NULL;
}

const char *sfi_event_at(Site site, const char *name, JoinedName *room) {
    while (name && site.part) {
        size_t matched;
        const char *word;
        const Connection *connection = find_event_connection(site, name, &matched);
        sfsm_id state = connection ? SFSM_NONE : state_in_event(site, name, &word);
        if (state)
            return sfi_join_names(room, word, site.chart->states[state].name, strlen(site.chart->states[state].name));
        site.part = connection ? connection->outer_part : part_at(site)->outer;
        if (!connection) continue;
        const char *rest = name + matched;
        name = *rest ? sfi_join_names(room, connection->outer, rest + 1, strlen(rest + 1)) : connection->outer;
    }
    return name;
}

sfsm_id sfi_find_at(Site site, NameKind kind, const char *name, size_t length) {
    const sfsm_chart *chart = site.chart;
    NameKind named = kind == TAG_NAME ? STATE_NAME : kind;
    sfsm_id id = chart->declaration->has_local_names ? find_name(site, named, name, length)
                                                     : sfi_names_find(sfi_names_of(chart, named), name, length);
    if (id || kind != TAG_NAME) return id;
    id = sfi_names_find(&chart->tag_names, name, length);
    return id ? chart->state_count - 1 + id : SFSM_NONE;
}

/* Offers the names that start with the state's, without that start. */
static void offer_within(Nearest *nearest, const Names *names, const char *state) {
    size_t length = strlen(state);
    for (uint32_t i = 0; i < names->list.count; i++) {
        const char *name = names->list.items[i];
        if (strncmp(name, state, length) == 0 && name[length] == '.') sfi_nearest_offer(nearest, name + length + 1);
    }
}

void sfi_offer_names_at(Site site, NameKind kind, Nearest *nearest) {
    const sfsm_chart *chart = site.chart;
    const Names *names = sfi_names_of(chart, kind == TAG_NAME ? STATE_NAME : kind);
    sfsm_id outermost = part_at(site)->state, state = kind == VARIABLE_NAME ? site.state : outermost;
    for (; chart->declaration->has_local_names && state && state >= outermost; state = chart->states[state].parent)
        offer_within(nearest, names, chart->states[state].name);
    if (!site.part || kind == EVENT_NAME) sfi_nearest_offer_all(nearest, names);
    if (kind == TAG_NAME) sfi_nearest_offer_all(nearest, &chart->tag_names);
}

static void write_unknown(Site site, NameKind kind, const char *name, sfsm_error *error) {
    Nearest nearest = {.name = name, .length = strlen(name)};
    sfi_offer_names_at(site, kind, &nearest);
    bool has_tags = site.chart->tag_names.list.count != 0;
    sfi_unknown_name(error, kind != TAG_NAME ? sfi_kind_names[kind] : has_tags ? "state or tag" : "state", &nearest);
}

sfsm_id sfi_require_at(Site site, NameKind kind, const char *name, sfsm_error *error) {
    sfsm_id id = sfi_find_at(site, kind, name, strlen(name));
    if (!id && error) write_unknown(site, kind, name, error);
    return id;
}

/* An event that a connection renamed to a name with no id is sent as the pattern that takes it. */
static sfsm_id find_event(Site site, const char *name) {
    JoinedName room;
    const char *full = sfi_event_at(site, name, &room);
    sfsm_id id = full ? sfi_names_id(&site.chart->event_names, full) : SFSM_NONE;
    return id || !full || full == name ? id : sfi_pattern_for(site.chart, full);
}

/* Unlike a string, a function may use what the part does not have: it is then sought in the charts around the part. */
sfsm_id sfi_find_local(const sfsm_chart *chart, uint32_t part, sfsm_id state, sfsm_kind kind, const char *name) {
    Site site = {chart, part, state};
    if (kind == SFSM_EVENT) return find_event(site, name);
    for (;; site.part = part_at(site)->outer) {
        sfsm_id id = sfi_find_at(site, (NameKind)kind, name, strlen(name));
        if (id || !site.part) return id;
    }
}

sfsm_id sfsm_find_local(const sfsm_call *call, sfsm_kind kind, const char *name, sfsm_error *error) {
    const sfsm_chart *chart = sfsm_chart_of(call->machine);
    if (!name) name = "";
    sfsm_id id = sfi_find_local(chart, call->part, call->state, kind, name);
    if (!id && error) write_unknown((Site){chart, call->part, call->state}, (NameKind)kind, name, error);
    return id ? id : SFSM_NOT_FOUND;
}

bool sfsm_has_local_names(const sfsm_chart *chart) { return chart->declaration->has_local_names; }
