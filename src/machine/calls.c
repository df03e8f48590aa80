/* The way in and out of the library: which calls are admitted, and where a request goes. */
#include "engine.h"

sfsm_status sfi_refuse_closed(Runner *r) { return sfi_refuse_call(r, SFSM_CLOSED, "the machine is closed"); }

sfsm_status sfi_refuse_unstarted(Runner *r) {
    return sfi_refuse_call(r, SFSM_INVALID, "the machine has not been started");
}

sfsm_status sfi_refuse_busy(Runner *home, const char *what) {
    return sfi_refuse_call(home, SFSM_BUSY, "'%s' cannot be called from a callback of the same %s", what,
                           home->crowd ? "crowd" : "machine");
}

static bool is_unstarted(const sfsm_machine *machine) { return sfi_view(machine).config[0] & CONFIG_UNSTARTED; }

static sfsm_status load_and_open(Runner *home, sfsm_machine *machine) {
    if (home->crowd && !home->crowd->load(home, machine)) return sfi_refuse_call(home, SFSM_NO_MEMORY, OUT_OF_MEMORY);
    sfi_open_call(home);
    return SFSM_OK;
}

sfsm_status sfi_admit(sfsm_machine *machine, const char *what) {
    Runner *home = sfi_home_of(machine);
    if (sfsm_closed(machine)) return sfi_refuse_closed(home);
    if (home->flags & RUNNER_BUSY) return sfi_refuse_busy(home, what);
    return is_unstarted(machine) ? sfi_refuse_unstarted(home) : load_and_open(home, machine);
}

sfsm_status sfi_end_troubled_call(Runner *r) {
    if (r->crowd) return r->crowd->finish(r);
    sfsm_status status = sfi_take_status(r);
    if (r->flags & RUNNER_DOOMED) sfi_free_lone(r);
    return status;
}

sfsm_status sfi_with_machine(sfsm_machine *machine, sfsm_status (*work)(Runner *r, void *user), void *user) {
    if (!machine) return SFSM_INVALID;
    Runner *home = sfi_home_of(machine), *r = sfi_runner_of(machine);
    if (sfsm_closed(machine)) return sfi_refuse_closed(home);
    if (!(home->flags & RUNNER_BUSY)) {
        sfsm_status status = load_and_open(home, machine);
        return status == SFSM_OK ? sfi_end_call(home, work(home, user)) : status;
    }
    sfi_stir(home);
    if (r) return work(r, user);
    sfsm_status status = home->crowd->borrow(home, machine);
    if (status != SFSM_OK) return status;
    status = work(home->borrowed, user);
    home->crowd->give_back(home);
    return status;
}

static NO_INLINE sfsm_status refuse_state(Runner *r, sfsm_id id, const char *name) {
    sfsm_error error;
    if (id && id < r->chart->state_count)
        sfi_check_pushable(r->chart, id, &error);
    else if (id || !name)
        sfi_error(&error, SFSM_INVALID, "no state has the id %lu", (unsigned long)id);
    else
        sfsm_find(r->chart, SFSM_STATE, name, &error);
    return sfi_refuse_call(r, SFSM_INVALID, "%s", error.message);
}

static ALWAYS_INLINE sfsm_status resolve_state(Runner *r, const sfsm_item *item, bool pushed, sfsm_id *id) {
    *id = sfi_item_state(r->chart, item);
    if (LIKELY(*id - 1 < r->chart->state_count - 1 && !(pushed && r->states[*id].parent))) return SFSM_OK;
    return refuse_state(r, *id, item->name);
}

static sfsm_status resolve_sequence(Runner *r, const sfsm_request_desc *desc, Request *request) {
    if (desc->verb != SFSM_PUSH) return sfi_refuse_call(r, SFSM_INVALID, "only a push takes a sequence");
    if (desc->count > SFSM_MAX_STACK)
        return sfi_refuse_call(r, SFSM_LIMIT, "the sequence is past the limit of %d entries on the stack",
                               SFSM_MAX_STACK);
    for (size_t i = 0; i < desc->count; i++)
        if (resolve_state(r, &desc->sequence[i], true, &request->id) != SFSM_OK) return SFSM_INVALID;
    if (desc->count)
        request->more = (uint32_t)desc->count - 1;
    else
        request->verb = SFSM_STAY;
    return SFSM_OK;
}

sfsm_status sfi_resolve(Runner *r, const sfsm_request_desc *desc, Request *request) {
    if (!desc) return sfi_refuse_call(r, SFSM_INVALID, "a request needs a description");
    *request = (Request){.verb = (uint8_t)desc->verb, .id = desc->id, .value = desc->value};
    if (desc->sequence) return resolve_sequence(r, desc, request);
    switch (desc->verb) {
    case SFSM_SEND:
        if (!desc->id && desc->name) request->id = sfi_names_id(&r->chart->event_names, desc->name);
        if (!request->id) request->name = desc->name;
        if (request->id <= r->chart->event_names.list.count) return SFSM_OK;
        return sfi_refuse_call(r, SFSM_INVALID, "no event has the id %lu", (unsigned long)desc->id);
    case SFSM_STAY:
    case SFSM_POP: request->id = SFSM_NONE; return SFSM_OK;
    case SFSM_RESET:
        if (desc->id || desc->name) break;
        request->id = r->states->initial;
        return SFSM_OK;
    case SFSM_GO:
    case SFSM_PUSH: break;
    default: return sfi_refuse_call(r, SFSM_INVALID, "no request has the verb %d", (int)desc->verb);
    }
    return resolve_state(r, &(sfsm_item){.name = desc->name, .state = desc->id}, desc->verb == SFSM_PUSH, &request->id);
}

static sfsm_status queue_request(sfsm_machine *machine, Request *request, const sfsm_item *items) {
    static const char *const verbs[] = {
        "", "go", "push", "pop", "reset", "send", "start", "close", "restore' or 'jump"};
    Runner *home = sfi_home_of(machine), *r = sfi_runner_of(machine);
    if (r && (r->in_condition || r->probes))
        return sfi_refuse_call(r, SFSM_BUSY, "a condition cannot make the request '%s'", verbs[request->verb]);
    sfi_stir(home);
    request->receiver = machine;
    Queue *queue = r ? &r->side->queue : home->crowd->deferred(home);
    sfsm_status status = sfi_enqueue(queue, &home->allocator, home->chart, request, items);
    return status == SFSM_OK ? SFSM_QUEUED : sfi_refuse_call(home, status, "%s", sfi_enqueue_failure(status));
}

static sfsm_status serve_kept(Runner *r, Request *request, const sfsm_item *items) {
    if (!sfi_needs_keeping(&request->value, request->verb)) return sfi_serve(r, request, items);
    sfsm_status status = sfsm_keep(&r->allocator, &request->value);
    if (status != SFSM_OK) return sfi_refuse_call(r, status, "%s", sfi_keep_failure(status));
    status = sfi_serve(r, request, items);
    sfsm_release(request->value);
    return status;
}

/* SFSM_OK if the call is open. */
static sfsm_status route(sfsm_machine *machine, Request *request, const sfsm_item *items) {
    Runner *home = sfi_home_of(machine);
    if (sfsm_closed(machine)) return sfi_refuse_closed(home);
    bool unstarted = is_unstarted(machine);
    if (request->verb == VERB_START && !unstarted)
        return sfi_refuse_call(home, SFSM_INVALID, "the machine has started already");
    if (home->flags & RUNNER_BUSY) return queue_request(machine, request, items);
    if (unstarted && !sfi_suits_unstarted(request)) return sfi_refuse_unstarted(home);
    return load_and_open(home, machine);
}

sfsm_status sfi_submit(sfsm_machine *machine, Request *request, const sfsm_item *items) {
    Runner *r = sfi_home_of(machine);
    if (request->verb == SFSM_STAY) items = NULL;
    if (UNLIKELY((r->flags | r->config[0]) || request->verb == VERB_START)) {
        sfsm_status status = route(machine, request, items);
        if (status < 0 && request->job) request->job->free(request->job);
        if (status != SFSM_OK) return status;
    } else {
        sfi_open_call(r);
    }
    return sfi_end_call(r, serve_kept(r, request, items));
}

sfsm_status sfi_request(sfsm_machine *machine, const sfsm_request_desc *desc) {
    if (UNLIKELY(!machine)) return SFSM_INVALID;
    Request request;
    sfsm_status status = sfi_resolve(sfi_home_of(machine), desc, &request);
    return status == SFSM_OK ? sfi_submit(machine, &request, desc->sequence) : status;
}

static sfsm_status ask(sfsm_machine *machine, sfsm_verb verb, sfsm_id id, const sfsm_field *fields) {
    return sfi_request(machine, &(sfsm_request_desc){.verb = verb, .id = id, .value = sfsm_fields(fields)});
}

sfsm_status sfsm_go(sfsm_machine *machine, sfsm_id state, const sfsm_field *fields) {
    return ask(machine, SFSM_GO, state, fields);
}
sfsm_status sfsm_push(sfsm_machine *machine, sfsm_id state, const sfsm_field *fields) {
    return ask(machine, SFSM_PUSH, state, fields);
}
sfsm_status sfsm_pop(sfsm_machine *machine, const sfsm_field *fields) {
    return ask(machine, SFSM_POP, SFSM_NONE, fields);
}
sfsm_status sfsm_reset(sfsm_machine *machine, sfsm_id state, const sfsm_field *fields) {
    return ask(machine, SFSM_RESET, state, fields);
}
