/* Reads a tree into a machine, by names: its variables, generator and queue, and the fields that all parts have. */
#include <math.h>
#include <stdlib.h>

#include "save.h"

bool sfi_read_flag(Reader *reader, const Place *at, const char *name) {
    Place flag = sfi_field(at, name);
    return flag.value.type != SFSM_NIL && sfi_expect_type(reader->walk, &flag, SFSM_BOOLEAN) && flag.value.as.boolean;
}

double sfi_read_seconds(Reader *reader, const Place *at, const char *name) {
    Place seconds = sfi_field(at, name);
    if (!sfi_expect_type(reader->walk, &seconds, SFSM_NUMBER)) return 0;
    if (seconds.value.as.number >= 0) return seconds.value.as.number;
    return sfi_stop(reader->walk, SFSM_INVALID, &seconds, "must be 0 or more seconds");
}

/* The index of the text among the names, or `count`. */
static size_t read_choice(Reader *reader, const Place *at, const char *const *names, size_t count) {
    if (!sfi_expect_type(reader->walk, at, SFSM_TEXT)) return count;
    for (size_t i = 0; i < count; i++)
        if (*names[i] && sfi_equal(at->value, sfsm_text(names[i]))) return i;
    sfi_stop(reader->walk, SFSM_INVALID, at, "cannot be '%.50s'", at->value.as.text);
    return count;
}

sfsm_value sfi_present_name(const Reader *reader, sfsm_value name) {
    sfsm_value renamed = sfsm_index(reader->renamed, name);
    return renamed.type == SFSM_TEXT ? renamed : name;
}

sfsm_id sfi_read_state(Reader *reader, const Place *at) {
    if (!sfi_expect_type(reader->walk, at, SFSM_TEXT)) return SFSM_NONE;
    sfsm_value name = sfi_present_name(reader, at->value);
    return sfi_names_find(&reader->runner->chart->state_names, name.as.text, name.length);
}

void sfi_refuse_state(Reader *reader, const Place *at) {
    if (!sfi_walking(reader->walk)) return;
    sfsm_value name = sfi_present_name(reader, at->value);
    Nearest nearest = {.name = name.as.text, .length = name.length};
    sfsm_error error;
    sfi_nearest_offer_all(&nearest, &reader->runner->chart->state_names);
    sfi_unknown_name(&error, "state", &nearest);
    sfi_stop(reader->walk, SFSM_INVALID, at, ": %s", error.message);
}

void sfi_list_move(Reader *reader, const char *kind, const char *from, const char *to) {
    const Changes *changes = reader->changes;
    Writer writer = {reader->walk->allocator, reader->walk->error.status};
    sfsm_record *move = sfi_write_record(&writer, changes->moves, NULL);
    sfi_write(&writer, move, "kind", sfsm_text(kind));
    sfi_write(&writer, move, "from", sfsm_text(from));
    sfi_write(&writer, move, "to", sfsm_text(to));
    if (changes->in_crowd) sfi_write(&writer, move, "member", sfsm_number(changes->position + 1.0));
    sfi_step(reader->walk, writer.status);
}

static void find_position(Reader *reader, const State *state, const Place *data) {
    sfsm_location location;
    sfsm_error error;
    if (data->value.type == SFSM_NIL) return;
    if (sfi_scenario_locate(sfi_scenario_of(state), data->value, &location, &error) != SFSM_OK) {
        sfi_stop(reader->walk, SFSM_INVALID, NULL, "the scenario '%.200s' cannot go on: %s", state->name,
                 error.message);
    } else if (location.moved && reader->changes) {
        sfi_error(&error, SFSM_OK, "%s:%d", location.file, location.line);
        sfi_list_move(reader, "line", state->name, error.message);
    }
}

sfsm_id sfi_read_target(Reader *reader, const Place *at, bool pushed) {
    const sfsm_chart *chart = reader->runner->chart;
    if (!sfi_expect_type(reader->walk, at, SFSM_RECORD)) return SFSM_NONE;
    Place name = sfi_field(at, "name"), data = sfi_field(at, "data");
    sfsm_id id = sfi_read_state(reader, &name);
    sfsm_error error;
    if (id && (!pushed || sfi_check_pushable(chart, id, &error) == SFSM_OK)) {
        if (sfi_scenario_of(&chart->states[id])) find_position(reader, &chart->states[id], &data);
        return id;
    }
    if (reader->changes)
        sfi_list_move(reader, "state", name.value.as.text, NULL);
    else if (id)
        sfi_stop(reader->walk, SFSM_INVALID, &name, ": %s", error.message);
    else
        sfi_refuse_state(reader, &name);
    return SFSM_NONE;
}

uint32_t sfi_read_entry_number(Reader *reader, const Place *at) {
    uint32_t number = sfi_expect_count(reader->walk, at, reader->entries.count);
    return number ? reader->entries.items[number - 1] : 0;
}

/* ---- Variables ---- */

/* A variable that is not in `first` may have been of the other sort. */
static void read_variables(Reader *reader, const Place *first, const Place *second, bool shared) {
    Runner *r = reader->runner;
    const sfsm_chart *chart = r->chart;
    if (!sfi_expect_type(reader->walk, first, SFSM_RECORD)) return;
    for (uint32_t i = 0; i < chart->variables.count && sfi_walking(reader->walk); i++) {
        const Variable *variable = &chart->variables.items[i];
        if (variable->shared != shared || !(reader->changes || sfi_is_saved(chart, i))) continue;
        const char *name = sfi_variable_name(chart, i);
        Place saved = sfi_field(first, name);
        if (saved.value.type == SFSM_NIL) saved = sfi_field(second, name);
        if (saved.value.type == SFSM_NIL) continue;
        if (reader->changes && saved.value.type != variable->type)
            sfi_list_move(reader, "variable", name, NULL);
        else if (sfi_expect_type(reader->walk, &saved, variable->type))
            sfi_step(reader->walk, sfi_write_variable(r, i + 1, &r->env.cells[variable->cell], saved.value));
    }
}

void sfi_read_shared(Reader *reader, const Place *save) {
    Place shared = sfi_field(save, "shared"), vars = sfi_field(save, "vars");
    read_variables(reader, &shared, &vars, true);
}

/* ---- The queue ---- */

/* An event that is named after a state follows that state's new name. */
static sfsm_id renamed_event(const Reader *reader, const char *name) {
    const sfsm_chart *chart = reader->runner->chart;
    bool popped = sfi_is_popped_name(name);
    if (!popped && strncmp(name, DONE_PREFIX, strlen(DONE_PREFIX)) != 0) return SFSM_NONE;
    sfsm_value state = sfi_present_name(reader, sfsm_text(strchr(name, '.') + 1));
    const State *sender = &chart->states[sfi_names_find(&chart->state_names, state.as.text, state.length)];
    return popped ? sender->popped_event : sender->done_event;
}

/* These return whether the request is to be kept. */
static bool read_event(Reader *reader, const Place *at, Request *event) {
    Place name = sfi_field(at, "name"), entry = sfi_field(at, "entry");
    if (name.value.type != SFSM_NIL && sfi_expect_type(reader->walk, &name, SFSM_TEXT)) {
        event->id = renamed_event(reader, name.value.as.text);
        if (!event->id) event->id = sfi_names_id(&reader->runner->chart->event_names, name.value.as.text);
        if (!event->id) event->name = name.value.as.text;
    }
    return entry.value.type == SFSM_NIL || (event->entry = sfi_read_entry_number(reader, &entry)) != 0;
}

static bool read_request(Reader *reader, const Place *at, Request *request) {
    request->value = sfi_field(at, "data").value;
    if (request->verb == SFSM_SEND) return read_event(reader, at, request);
    if (request->verb == SFSM_GO || (request->verb == SFSM_RESET && sfi_field(at, "name").value.type != SFSM_NIL))
        return (request->id = sfi_read_target(reader, at, false)) != SFSM_NONE;
    if (request->verb == SFSM_RESET) request->id = reader->runner->states->initial;
    return true;
}

static void enqueue(Reader *reader, const Request *request, const sfsm_item *items) {
    Runner *r = reader->runner;
    if (!sfi_walking(reader->walk)) return;
    sfsm_status status = sfi_enqueue(&r->side->queue, &r->allocator, r->chart, request, items);
    if (status != SFSM_OK) sfi_stop(reader->walk, status, NULL, "%s", sfi_enqueue_failure(status));
}

static void read_push(Reader *reader, const Place *at) {
    Place sequence = sfi_field(at, "sequence");
    ARRAY(sfsm_item) items = {0};
    for (uint32_t i = 0, count = sfi_expect_list(reader->walk, &sequence, SFSM_MAX_STACK); i < count; i++) {
        Place target = sfi_item(&sequence, i);
        sfsm_item item = {.state = sfi_read_target(reader, &target, true), .data = sfi_field(&target, "data").value};
        if (item.state && !APPEND(reader->walk->allocator, items, item)) sfi_step(reader->walk, SFSM_NO_MEMORY);
    }
    if (items.count) enqueue(reader, &(Request){.verb = SFSM_PUSH, .more = items.count - 1}, items.items);
    FREE_ARRAY(reader->walk->allocator, items);
}

static void read_queue(Reader *reader, const Place *queue) {
    size_t kinds = reader->changes ? COUNT_OF(sfi_request_kinds) : SFSM_SEND + 1;
    for (uint32_t i = 0, count = sfi_expect_list(reader->walk, queue, SFSM_MAX_QUEUE); i < count; i++) {
        Place item = sfi_item(queue, i), kind = sfi_field(&item, "kind");
        sfi_expect_type(reader->walk, &item, SFSM_RECORD);
        Request request = {.verb = (uint8_t)read_choice(reader, &kind, sfi_request_kinds, kinds)};
        if (!sfi_walking(reader->walk)) return;
        if (request.verb == SFSM_PUSH)
            read_push(reader, &item);
        else if (read_request(reader, &item, &request))
            enqueue(reader, &request, NULL);
    }
}

/* ---- The whole ---- */

static void read_generator(Reader *reader, const Place *at) {
    enum { DIGITS = 16 };
    if (!sfi_expect_type(reader->walk, at, SFSM_TEXT)) return;
    if (at->value.length != DIGITS || strspn(at->value.as.text, "0123456789abcdef") != DIGITS)
        sfi_stop(reader->walk, SFSM_INVALID, at, "must be %d hexadecimal digits", DIGITS);
    else
        *reader->runner->env.generator = strtoull(at->value.as.text, NULL, 16);
}

static void read_half_frame(Reader *reader, const Place *frame) {
    Side *side = reader->runner->side;
    if (frame->value.type == SFSM_NIL || !sfi_expect_type(reader->walk, frame, SFSM_RECORD)) return;
    Place stopped = sfi_field(frame, "stopped");
    side->frame++;
    side->half_done = true;
    side->half_dt = sfi_read_seconds(reader, frame, "dt");
    if (isinf(side->half_dt)) sfi_stop(reader->walk, SFSM_INVALID, frame, "must have a finite 'dt'");
    side->half_stop = 0;
    if (stopped.value.type != SFSM_NIL)
        side->half_stop = (uint8_t)(1U << read_choice(reader, &stopped, sfi_stop_names, COUNT_OF(sfi_stop_names)));
    if (sfi_read_flag(reader, frame, "resumed")) side->resumed_in = side->frame;
}

static void read_renamed(Reader *reader, const Place *at) {
    reader->renamed = sfi_nil;
    if (at->value.type == SFSM_NIL || !sfi_expect_type(reader->walk, at, SFSM_RECORD)) return;
    Place name = {.up = at};
    for (size_t cursor = 0; sfsm_record_next(at->value.as.record, &cursor, &name.key, &name.value);)
        sfi_expect_type(reader->walk, &name, SFSM_TEXT);
    reader->renamed = at->value;
}

void sfi_read_machine(Reader *reader, const Place *save, const Place *shared) {
    Runner *r = reader->runner;
    Place renamed = sfi_field(save, "renamed"), vars = sfi_field(save, "vars"), random = sfi_field(save, "random"),
          frame = sfi_field(save, "frame"), history = sfi_field(save, "history"), stack = sfi_field(save, "stack"),
          queue = sfi_field(save, "queue");
    read_renamed(reader, &renamed);
    read_variables(reader, &vars, shared, false);
    read_generator(reader, &random);
    r->times[0].number = sfi_read_seconds(reader, save, "time");
    if (sfi_read_flag(reader, save, "unstarted") && (r->crowd || reader->changes)) {
        r->config[0] = CONFIG_UNSTARTED;
        return;
    }
    r->config[0] = 0;
    read_half_frame(reader, &frame);
    sfi_read_history(reader, &history);
    sfi_read_stack(reader, &stack);
    sfi_read_latches(reader, save, SFSM_NONE);
    read_queue(reader, &queue);
    FREE_ARRAY(reader->walk->allocator, reader->entries);
}
