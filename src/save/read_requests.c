/* Reads what waits: the queue, kept events, and the calls of routines. */
#include <math.h>

#include "../machine/engine.h"
#include "reader.h"

sfsm_id sfi_read_target(Reader *reader, const Place *at, bool pushed) {
    if (!sfi_expect_type(reader->walk, at, SFSM_RECORD)) return SFSM_NONE;
    const Place name = sfi_field(at, "name");
    sfsm_id id = sfi_read_name(reader, &name);
    sfsm_error error;
    if (id && (!pushed || sfi_check_pushable(reader->chart, id, &error) == SFSM_OK)) return id;
    if (reader->mending)
        sfi_list_move(reader->walk, &reader->out->moves, "state", name.value.as.text, NULL);
    else if (id)
        sfi_stop(reader->walk, SFSM_INVALID, &name, ": %s", error.message);
    else
        sfi_refuse_name(reader, &name);
    return SFSM_NONE;
}

static void enqueue(Reader *reader, const Request *request, const Place *at) {
    const Place data = sfi_field(at, "data");
    Queue *queue = &reader->extras->queue;
    if (!sfi_walking(reader->walk)) return;
    const Fill fill = {request->verb == SFSM_SEND ? FILL_VALUE : FILL_TARGET_DATA,
                       request->verb == SFSM_SEND ? SFSM_NONE : request->id,
                       .spot = {AREA_REQUEST_VALUE, queue->requests.count}};
    sfsm_status status = sfi_enqueue(queue, reader->walk->allocator, reader->chart, request, NULL);
    if (status != SFSM_OK) sfi_stop(reader->walk, status, NULL, "%s", sfi_enqueue_failure(status));
    sfi_add_fill(reader, &data, fill);
}

/* ---- Events ---- */

/* An event that is named after a state follows that state's new name. */
static sfsm_id find_event(const Reader *reader, const char *name) {
    const sfsm_chart *chart = reader->chart;
    bool popped = sfi_is_popped_name(name);
    sfsm_id id = SFSM_NONE;
    if (popped || strncmp(name, DONE_PREFIX, strlen(DONE_PREFIX)) == 0) {
        const State *sender =
            &chart->states[sfi_find_renamed(reader, &chart->state_names, sfsm_text(strchr(name, '.') + 1))];
        id = popped ? sender->popped_event : sender->done_event;
    }
    return id ? id : sfi_names_id(&chart->event_names, name);
}

/* Returns whether it is to be kept, which it is not if its entry is gone. Its name is borrowed. */
static bool read_event(Reader *reader, const Place *at, Request *event) {
    const Place name = sfi_field(at, "name"), alias = sfi_field(at, "alias"), entry = sfi_field(at, "entry");
    *event = (Request){.verb = SFSM_SEND};
    if (name.value.type != SFSM_NIL && sfi_expect_type(reader->walk, &name, SFSM_TEXT)) {
        event->id = find_event(reader, name.value.as.text);
        if (!event->id) event->name = name.value.as.text;
    }
    if (alias.value.type != SFSM_NIL && sfi_expect_type(reader->walk, &alias, SFSM_TEXT))
        event->alias = find_event(reader, alias.value.as.text);
    return entry.value.type == SFSM_NIL || (event->entry = sfi_read_entry_place(reader, &entry)) != 0;
}

/* A state of one entry, as `{ name, entry }` gives it. Both are 0 if it is not active there. */
typedef struct StateInEntry {
    sfsm_id state;
    uint32_t place;  /* the entry's index, plus 1 */
    uint32_t number; /* among the entered entries */
} StateInEntry;

static StateInEntry read_state_in_entry(Reader *reader, const Place *at) {
    if (at->value.type == SFSM_NIL || !sfi_expect_type(reader->walk, at, SFSM_RECORD)) return (StateInEntry){0};
    const Place name = sfi_field(at, "name"), entry = sfi_field(at, "entry");
    sfsm_id state = name.value.type == SFSM_NIL ? SFSM_NONE : sfi_read_name(reader, &name);
    uint32_t place = sfi_read_entry_place(reader, &entry),
             found = state && place ? sfi_find_active(reader, place - 1, state) : 0;
    return found ? (StateInEntry){state, place, found - 1} : (StateInEntry){0};
}

static bool defers(const sfsm_chart *chart, sfsm_id keeper, const Request *event) {
    const State *state = &chart->states[keeper];
    const EventKey key = sfi_key_of(chart, event);
    for (uint32_t i = 0; keeper && i < state->keep_count; i++)
        if (state->keeps[i].deferred && sfi_event_matches(chart, &key, state->keeps[i].event)) return true;
    return false;
}

/* A deferred event whose keeper is gone, or no longer defers it, joins the queue as if that had exited. */
static void read_kept_event(Reader *reader, const Place *at) {
    Walk *walk = reader->walk;
    const Place data = sfi_field(at, "data"), left = sfi_field(at, "left"), keeper_at = sfi_field(at, "keeper");
    const StateInEntry keeper = read_state_in_entry(reader, &keeper_at);
    KeptEvent kept = {.seconds_left = HUGE_VAL,
                      .deferred = sfi_expect_flag(walk, at, "deferred"),
                      .keeper = keeper.state,
                      .entry = keeper.place};
    uint32_t index = reader->extras->kept.count;
    if (!sfi_expect_type(walk, at, SFSM_RECORD) || !read_event(reader, at, &kept.event) ||
        !sfi_need(walk, RESERVE(walk->allocator, reader->extras->kept, 1)))
        return;
    /* In a chart with no buffer, its time would never run out. */
    if (!kept.deferred && !reader->chart->buffers_events) return;
    if (keeper_at.value.type != SFSM_NIL && !defers(reader->chart, keeper.state, &kept.event)) {
        enqueue(reader, &kept.event, at);
        return;
    }
    sfsm_value name = sfsm_text(kept.event.name);
    sfi_step(walk, sfi_keep(walk->allocator, &name));
    kept.event.name = name.as.text;
    reader->extras->kept.items[reader->extras->kept.count++] = kept;
    sfi_add_fill(reader, &data, (Fill){FILL_VALUE, .spot = {AREA_KEPT_VALUE, index}});
    if (!kept.deferred) sfi_add_fill(reader, &left, (Fill){FILL_NUMBER, .spot = {AREA_KEPT_SECONDS, index}});
}

/* ---- Routines that call ---- */

/* The index of the task, if its routine is going on and waits for a call; else 0. */
static uint32_t find_caller(const Reader *reader, StateInEntry caller) {
    size_t index = sfi_slot_index(reader->chart, caller.number, reader->chart->states[caller.state].slot);
    const Task *task = caller.state ? sfi_task_at(reader->extras, index) : NULL;
    return task && task->stage == TASK_CALLED ? (uint32_t)index : 0;
}

static void read_call(Reader *reader, const Place *at) {
    const Place caller_at = sfi_field(at, "caller"), first_at = sfi_field(at, "first"), last_at = sfi_field(at, "last");
    const StateInEntry caller = read_state_in_entry(reader, &caller_at);
    uint64_t first = sfi_expect_whole(reader->walk, &first_at, 2, reader->heights.count);
    uint64_t last = sfi_expect_whole(reader->walk, &last_at, first, reader->heights.count);
    if (!sfi_walking(reader->walk)) return;
    const PendingCall call = {find_caller(reader, caller), reader->heights.items[first - 2],
                              reader->heights.items[last - 1]};
    if (!call.task || call.first == call.end) return;
    if (call.first < caller.place || (reader->extras->calls.count && call.first <= LAST(reader->extras->calls).first))
        sfi_stop(reader->walk, SFSM_INVALID, &first_at, "must be above its caller, and above the call before it");
    else
        sfi_need(reader->walk, APPEND(reader->walk->allocator, reader->extras->calls, call));
}

/* ---- The queue ---- */

/* Its states go in one by one, and are then joined. */
static void read_push(Reader *reader, const Place *at) {
    const Place sequence = sfi_field(at, "sequence"), caller_at = sfi_field(at, "caller");
    Queue *queue = &reader->extras->queue;
    uint32_t first = queue->requests.count;
    for (uint32_t i = 0, count = sfi_expect_list(reader->walk, &sequence, SFSM_MAX_STACK); i < count; i++) {
        const Place target = sfi_item(&sequence, i);
        const Request request = {.verb = SFSM_PUSH, .id = sfi_read_target(reader, &target, true)};
        if (request.id) enqueue(reader, &request, &target);
    }
    uint32_t caller = first < queue->requests.count ? find_caller(reader, read_state_in_entry(reader, &caller_at)) : 0;
    if (caller) reader->extras->tasks.items[caller].stage = TASK_CALLING;
    for (uint32_t i = first; i < queue->requests.count; i++) {
        queue->requests.items[i].more = queue->requests.count - 1 - i;
        queue->requests.items[i].caller = caller;
    }
}

static void read_request(Reader *reader, const Place *at) {
    const Place kind = sfi_field(at, "kind");
    sfi_expect_type(reader->walk, at, SFSM_RECORD);
    size_t kinds = reader->mending ? COUNT_OF(sfi_request_kinds) : SFSM_SEND + 1;
    Request request = {.verb = (uint8_t)sfi_expect_choice(reader->walk, &kind, sfi_request_kinds, kinds)};
    bool is_kept = request.verb != SFSM_PUSH;
    if (request.verb == SFSM_PUSH)
        read_push(reader, at);
    else if (request.verb == SFSM_SEND)
        is_kept = read_event(reader, at, &request);
    else if (request.verb == SFSM_GO || (request.verb == SFSM_RESET && sfi_field(at, "name").value.type != SFSM_NIL))
        is_kept = (request.id = sfi_read_target(reader, at, false)) != SFSM_NONE;
    else if (request.verb == SFSM_RESET)
        request.id = reader->chart->states->initial;
    if (is_kept) enqueue(reader, &request, at);
}

static void read_each(Reader *reader, const Place *list, uint32_t count,
                      void (*read)(Reader *reader, const Place *at)) {
    for (uint32_t i = 0; i < count && sfi_walking(reader->walk); i++) {
        const Place item = sfi_item(list, i);
        read(reader, &item);
    }
}

void sfi_read_requests(Reader *reader) {
    const Place queue = sfi_field(&reader->machine, "queue"), calls = sfi_field(&reader->machine, "routine_calls"),
                kept = sfi_field(&reader->machine, "kept_events");
    read_each(reader, &queue, sfi_expect_list(reader->walk, &queue, SFSM_MAX_QUEUE), read_request);
    read_each(reader, &calls, sfi_read_list(reader, &calls, SFSM_MAX_STACK), read_call);
    read_each(reader, &kept, sfi_read_list(reader, &kept, SFSM_MAX_QUEUE), read_kept_event);
}
