/* Writes a chart out as a record, for tools. */
#include <inttypes.h>
#include <stdio.h>

#include "../base/copy.h"
#include "../expr/describe.h"
#include "declaration.h"

typedef struct Describer {
    Writer writer;
    const sfsm_chart *chart;
    uint8_t *variable_uses, *function_uses; /* a bit for each UseKind, by id */
} Describer;

static void put(Describer *d, sfsm_record *to, const char *key, sfsm_value value) {
    sfi_write(&d->writer, to, key, value);
}
static void put_text(Describer *d, sfsm_record *to, const char *key, const char *text) {
    put(d, to, key, sfsm_text(text));
}
static sfsm_record *open_record(Describer *d, sfsm_record *to, const char *key) {
    return sfi_write_record(&d->writer, to, key);
}

static void put_flag(Describer *d, sfsm_record *to, const char *key, bool flag) {
    if (flag) put(d, to, key, sfsm_boolean(true));
}

static void put_constant(Describer *d, sfsm_record *to, const char *key, sfsm_value value) {
    sfi_write_copy(&d->writer, to, key, value);
}

static void put_origin(Describer *d, sfsm_record *to, Origin origin) {
    put_text(d, to, "file", origin.file);
    if (origin.line) put(d, to, "line", sfsm_number(origin.line));
}

static void put_state_name(Describer *d, sfsm_record *to, const char *key, sfsm_id state) {
    put_text(d, to, key, sfsm_name(d->chart, SFSM_TAG, state));
}

/* A part is known by the state that uses it. */
static void put_part(Describer *d, sfsm_record *to, uint32_t part) {
    put_state_name(d, to, "part", d->chart->declaration->parts.items[part].state);
}

static void put_keeps(Describer *d, sfsm_record *to, const State *state) {
    sfsm_record *buffer = NULL, *defer = NULL;
    for (const Keeping *kept = state->keeps; kept && kept < state->keeps + state->keep_count; kept++) {
        sfsm_record **list = kept->deferred ? &defer : &buffer;
        if (!*list) *list = open_record(d, to, kept->deferred ? "defer" : "buffer");
        sfsm_record *record = kept->deferred ? *list : open_record(d, *list, NULL);
        put_text(d, record, kept->deferred ? NULL : "event", sfi_names_at(&d->chart->event_names, kept->event));
        if (!kept->deferred) put(d, record, "seconds", sfsm_number(kept->seconds));
    }
}

static const char *name_of_use(void *describer, Use use) {
    const sfsm_chart *chart = ((Describer *)describer)->chart;
    const Names *names = use.kind <= USE_WRITE  ? &chart->variable_names
                         : use.kind == USE_CALL ? &chart->function_names
                         : use.kind == USE_SEND ? &chart->event_names
                                                : &chart->state_names;
    return sfi_names_at(names, use.id);
}

static void put_callback(Describer *d, sfsm_record *to, const char *key, uintptr_t fn, const void *user,
                         bool is_string) {
    if (!fn) return;
    sfsm_record *record = open_record(d, to, key);
    if (is_string) {
        const Program *program = user;
        sfi_describe_program(program, &d->writer, record, name_of_use, d);
        for (const Use *use = program->uses; use < program->uses + program->use_count; use++)
            if (use->kind <= USE_CALL)
                (use->kind == USE_CALL ? d->function_uses : d->variable_uses)[use->id] |= 1U << use->kind;
    } else {
        char identity[40];
        snprintf(identity, sizeof identity, "%" PRIxPTR ":%" PRIxPTR, fn, (uintptr_t)user);
        put_text(d, record, "native", identity);
        put(d, record, "user", sfsm_number((double)(uintptr_t)user));
    }
}

static void put_action(Describer *d, sfsm_record *to, const char *key, Action action) {
    put_callback(d, to, key, (uintptr_t)action.fn, action.user, sfi_action_program(action) != NULL);
}

static void put_condition(Describer *d, sfsm_record *to, const char *key, Condition condition) {
    put_callback(d, to, key, (uintptr_t)condition.fn, condition.user, sfi_condition_program(condition) != NULL);
}

/* What the chart and its states have alike. */
static void put_body(Describer *d, sfsm_record *to, const State *state) {
    put_text(d, to, "name", state->name);
    put_origin(d, to, state->origin);
    if (state->kind != PARALLEL) put_state_name(d, to, "initial", state->initial);
    put_constant(d, to, "meta", state->meta);
    put_text(d, to, "off_column", state->off_column);
    sfsm_record *callbacks = open_record(d, to, "callbacks");
    for (int i = 0; i < CALLBACK_COUNT; i++) put_action(d, callbacks, sfi_callback_names[i], state->on[i]);
    put_callback(d, callbacks, "routine", (uintptr_t)state->routine.fn, state->routine.user, false);
    put_callback(d, callbacks, "routine", (uintptr_t)state->routine_program, state->routine_program, true);
    put_keeps(d, to, state);
}

static void put_program(void *d, sfsm_record *list, const Program *program) {
    put_action(d, list, NULL, (Action){sfi_run_action, (void *)(uintptr_t)program});
}

static void put_used_chart(Describer *d, sfsm_record *to, const State *state) {
    put_text(d, to, "use", d->chart->declaration->parts.items[state->inner_part].chart->states->name);
    sfsm_record *inner = open_record(d, to, "inner");
    for (int i = 0; i <= UPDATE; i++) put_action(d, inner, sfi_callback_names[i], state->inner[i]);
}

/* Adds each connection to the record of the state that uses its part. */
static void put_connections(Describer *d, sfsm_record *states) {
    const Declaration *declaration = d->chart->declaration;
    for (uint32_t i = 0; i < declaration->drafts.connections.count && d->writer.status == SFSM_OK; i++) {
        const Connection *connection = &declaration->drafts.connections.items[i];
        if (connection->is_implied) continue;
        sfsm_value state =
            sfsm_index(sfsm_record_value(states), sfsm_number(declaration->parts.items[connection->part].state));
        sfsm_value list = sfsm_get(state, "connect");
        sfsm_record *record =
            open_record(d, list.type == SFSM_NIL ? open_record(d, state.as.record, "connect") : list.as.record, NULL);
        put_text(d, record, "kind", sfi_kind_names[connection->kind]);
        put_text(d, record, "name", connection->name);
        put_text(d, record, "outer", connection->outer);
    }
}

static void put_state(Describer *d, sfsm_record *to, const State *state) {
    static const char *const kinds[] = {"state", "state", "parallel", "final", "step", "history", "history"};
    put_body(d, to, state);
    put_state_name(d, to, "parent", state->parent);
    sfi_write_literal(&d->writer, to, "kind", kinds[state->kind]);
    if (sfi_is_history(state)) put_text(d, to, "history", state->kind == DEEP_HISTORY ? "deep" : "shallow");
    put_flag(d, to, "opaque", state->opaque);
    put_constant(d, to, "data", state->data);
    sfsm_record *tags = state->tags.count ? open_record(d, to, "tags") : NULL;
    for (uint32_t i = 0; i < state->tags.count; i++) put_state_name(d, tags, NULL, state->tags.items[i]);
    put_part(d, to, d->chart->declaration->drafts.states.items[state - d->chart->states].first_part);
    if (state->inner_part) put_used_chart(d, to, state);
    if (sfi_scenario_of(state))
        sfi_scenario_describe(sfi_scenario_of(state), &d->writer, open_record(d, to, "scenario"), put_program, d);
}

/* The items' data go by their places, in a table that is there only if one has any. */
static void put_sequence(Describer *d, sfsm_record *to, const Trigger *trigger) {
    sfsm_record *names = open_record(d, to, "sequence"), *data = NULL;
    for (uint32_t i = 0; i < trigger->item_count; i++) {
        put_state_name(d, names, NULL, trigger->items[i].state);
        sfsm_value copy = trigger->items[i].data;
        if (copy.type == SFSM_NIL) continue;
        if (!data) data = open_record(d, to, "sequence_data");
        if (d->writer.status == SFSM_OK) d->writer.status = sfi_copy(d->writer.allocator, copy, &copy);
        if (d->writer.status != SFSM_OK) return;
        d->writer.status = sfsm_record_set(data, sfsm_number(i + 1), copy);
        sfsm_release(copy);
    }
}

static void put_timer(Describer *d, sfsm_record *to, const Timer *timer) {
    const char *key = sfi_timer_names[timer->kind];
    if (timer->seconds >= 0) put(d, to, key, sfsm_number(timer->seconds));
    put_callback(d, to, key, (uintptr_t)timer->fn, timer->user, false);
    put_callback(d, to, key, (uintptr_t)timer->program, timer->program, true);
    put_flag(d, to, "drawn", timer->drawn);
}

static void put_trigger(Describer *d, sfsm_record *to, const Trigger *trigger) {
    static const char *const changes[] = {NULL, "to", "push", "pop", "reset"};
    put_state_name(d, to, "state", trigger->source);
    put_origin(d, to, trigger->origin);
    sfsm_record *on = trigger->event_count ? open_record(d, to, "on") : NULL;
    for (uint32_t i = 0; i < trigger->event_count; i++)
        put_text(d, on, NULL, trigger->events[i] ? sfi_names_at(&d->chart->event_names, trigger->events[i]) : "*");
    put_condition(d, to, "when", trigger->when);
    put_timer(d, to, &trigger->timer);
    put_flag(d, to, "always", trigger->always);
    put_action(d, to, "action", trigger->action);
    sfi_write_literal(&d->writer, to, "change", changes[trigger->verb]);
    put_state_name(d, to, "target", trigger->target);
    if (trigger->sequence) put_sequence(d, to, trigger);
    put_part(d, to, trigger->part);
    put_flag(d, to, "reenter", trigger->reenter);
    put_constant(d, to, "data", trigger->data);
}

static void put_names(Describer *d, sfsm_record *to) {
    const sfsm_chart *chart = d->chart;
    const Drafts *drafts = &chart->declaration->drafts;
    sfsm_record *list = open_record(d, to, "vars");
    for (sfsm_id id = 1; id <= chart->variables.count; id++) {
        const Variable *variable = &chart->variables.items[id - 1];
        sfsm_record *record = open_record(d, list, NULL);
        put_text(d, record, "name", sfi_names_at(&chart->variable_names, id));
        put(d, record, "default", sfi_cell_value(variable->initial, variable->type));
        if (id <= drafts->variables.count) { /* those of scenarios come after, and have no drafts */
            put_state_name(d, record, "state", drafts->variables.items[id - 1].state);
            put_origin(d, record, drafts->variables.items[id - 1].origin);
        }
        put_flag(d, record, "shared", variable->shared);
        put_flag(d, record, "read", d->variable_uses[id] & 1U << USE_READ);
        put_flag(d, record, "written", d->variable_uses[id] & 1U << USE_WRITE);
    }
    list = open_record(d, to, "functions");
    for (sfsm_id id = 1; id <= chart->functions.count; id++) {
        const sfsm_function *host = &chart->functions.items[id - 1].host;
        sfsm_record *record = open_record(d, list, NULL);
        put_text(d, record, "name", host->name);
        put_state_name(d, record, "state", chart->declaration->parts.items[drafts->functions.items[id - 1].part].state);
        put_origin(d, record, drafts->functions.items[id - 1].origin);
        put_text(d, record, "signature", host->signature);
        put_flag(d, record, "supplied", host->fn != NULL);
        put(d, record, "user", sfsm_number((double)(uintptr_t)host->user));
        put_flag(d, record, "used", d->function_uses[id]);
    }
    list = open_record(d, to, "events");
    for (uint32_t i = 0; i < chart->event_names.list.count; i++)
        put_text(d, list, NULL, chart->event_names.list.items[i]);
}

sfsm_value sfsm_describe(const sfsm_chart *chart) {
    const sfsm_allocator *allocator = &chart->arena.allocator;
    size_t size = (size_t)chart->variables.count + chart->functions.count + 1;
    uint8_t *uses = sfi_alloc_zeroed(allocator, size);
    if (!uses) return sfsm_nil();
    Describer d = {{allocator, SFSM_OK}, chart, uses, uses + chart->variables.count};
    sfsm_record *root = open_record(&d, NULL, NULL);
    put_body(&d, root, chart->states);
    put_constant(&d, root, "version", chart->version);
    put(&d, root, "budget", sfsm_number(chart->budget));
    sfsm_record *list = open_record(&d, root, "states");
    for (sfsm_id id = 1; id < chart->state_count; id++) put_state(&d, open_record(&d, list, NULL), &chart->states[id]);
    put_connections(&d, list);
    const sfsm_chart *base = chart->declaration->desc.extends;
    if (base) put_text(&d, root, "extends", base->states->name);
    list = open_record(&d, root, "triggers");
    for (uint32_t i = 0; i < chart->trigger_count; i++)
        put_trigger(&d, open_record(&d, list, NULL), &chart->triggers[i]);
    put_names(&d, root);
    sfi_free(allocator, uses, size);
    sfsm_value description = sfsm_record_value(root);
    if (d.writer.status != SFSM_OK) sfi_clear(&description);
    return description;
}
