/* The way in and out of the library: which calls are admitted, and where a request goes. */
#include "engine.h"

/* ---- Turns ---- */

void sfi_resume_turn(Runner *r) {
    const Extras *extras = r->state.extras;
    for (uint32_t i = 0; i < sfi_fresh_word_count(r->chart); i++)
        r->fresh[i] = extras->half.is_open ? extras->half_fresh[i] : 0;
    r->resumed = extras->half.is_open && extras->half.resumed;
    r->just_resumed = r->routines_due = r->deferred_due = false;
    r->next_offer = 0;
    sfi_review_flags(r);
    r->flags |= RUNNER_CHANGED;
}

void sfi_begin_turn(Runner *r, sfsm_machine *machine) {
    r->env.call.machine = machine;
    r->env.call.context = machine->context;
    sfi_call_for(r, SFSM_NONE, 0, NULL);
    if (UNLIKELY(r->state.extras->half.is_open))
        sfi_resume_turn(r);
    else if (r->flags & (RUNNER_IN_CROWD | RUNNER_UNSETTLED)) /* a lone machine's flags last between calls */
        sfi_review_flags(r);
}

void sfi_end_turn(Runner *r) {
    Extras *extras = (Extras *)r->state.extras;
    const uint32_t fresh_words = sfi_fresh_word_count(r->chart);
    if (UNLIKELY(extras->half.is_open)) {
        COPY_FEW(extras->half_fresh, r->fresh, fresh_words);
        extras->half.resumed = r->resumed;
    }
    FOR_FEW(i, fresh_words) r->fresh[i] = 0;
    r->resumed = r->just_resumed = r->routines_due = r->deferred_due = false;
    r->next_offer = 0;
    r->stop = 0;
    r->fuel = r->chart->budget;
    r->flags &= (uint16_t)~RUNNER_CHANGED;
}

/* ---- Calls ---- */

static bool is_unstarted(const sfsm_machine *machine) { return *sfi_view(machine).words & CONFIG_UNSTARTED; }

static sfsm_status open_call(Owner *owner, sfsm_machine *machine) {
    if (owner->crowd && !owner->hooks->load(owner, machine))
        return sfi_refuse_call(owner, SFSM_NO_MEMORY, OUT_OF_MEMORY);
    sfi_begin_turn(owner->runner, machine);
    owner->runner->flags |= RUNNER_BUSY;
    return SFSM_OK;
}

sfsm_status sfi_begin_call(sfsm_machine *machine, const char *what) {
    Owner *owner = sfi_owner_of(machine);
    if (sfi_is_closed(machine)) return sfi_refuse_closed(owner);
    if (sfi_is_busy(owner)) return sfi_refuse_busy(owner, what);
    return is_unstarted(machine) ? sfi_refuse_unstarted(owner) : open_call(owner, machine);
}

sfsm_status sfi_end_long_call(Runner *r, sfsm_status answer) {
    sfsm_status status;
    sfi_end_turn(r);
    if (r->flags & RUNNER_IN_CROWD) {
        status = r->owner->hooks->finish(r->owner);
    } else {
        if (r->flags & RUNNER_UNSETTLED) sfi_review_flags(r);
        status = sfi_take_status(r);
        if (r->flags & RUNNER_DOOMED) sfi_free_lone(r);
    }
    return status < 0 ? status : answer;
}

sfsm_status sfi_with_machine(sfsm_machine *machine, sfsm_status (*work)(Runner *r, void *user), void *user) {
    if (!machine) return SFSM_INVALID;
    Owner *owner = sfi_owner_of(machine);
    if (sfi_is_closed(machine)) return sfi_refuse_closed(owner);
    if (!sfi_is_busy(owner)) {
        sfsm_status status = open_call(owner, machine);
        return status == SFSM_OK ? sfi_end_call(owner->runner, work(owner->runner, user)) : status;
    }
    Runner *r = sfi_runner_of(machine);
    if (r) return work(r, user);
    sfsm_status status = owner->hooks->borrow(owner, machine);
    if (status != SFSM_OK) return status;
    sfi_begin_turn(owner->borrowed, machine);
    status = work(owner->borrowed, user);
    sfi_end_turn(owner->borrowed);
    owner->hooks->give_back(owner);
    return status;
}

/* ---- Checking requests ---- */

static NO_INLINE sfsm_status refuse_state(Owner *owner, sfsm_id id, const char *name) {
    sfsm_error error;
    if (id && id < owner->chart->state_count)
        sfi_check_pushable(owner->chart, id, &error);
    else if (id == SFSM_NOT_FOUND)
        sfi_error(&error, SFSM_INVALID, "no state has this id: its name was not found in the chart");
    else if (id || !name)
        sfi_error(&error, SFSM_INVALID, "no state has the id %lu", (unsigned long)id);
    else
        sfi_names_require(&owner->chart->state_names, "state", name, &error);
    return sfi_refuse_call(owner, SFSM_INVALID, "%s", error.message);
}

static bool is_target(const sfsm_chart *chart, int verb, sfsm_id id) {
    return id - 1 < chart->state_count - 1 && !(verb == SFSM_PUSH && chart->states[id].parent);
}

static ALWAYS_INLINE sfsm_status resolve_state(Owner *owner, Request *request, const sfsm_item *item) {
    sfsm_id id = request->id = sfi_item_state(owner->chart, request, item);
    return LIKELY(is_target(owner->chart, request->verb, id)) ? SFSM_OK : refuse_state(owner, id, item->name);
}

static sfsm_status resolve_sequence(Owner *owner, const sfsm_request_desc *desc, Request *request) {
    if (desc->verb != SFSM_PUSH) return sfi_refuse_call(owner, SFSM_INVALID, "only a push takes a sequence");
    if (desc->count > SFSM_MAX_STACK)
        return sfi_refuse_call(owner, SFSM_LIMIT, "the sequence is past the limit of %d entries on the stack",
                               SFSM_MAX_STACK);
    const sfsm_chart *chart = owner->chart;
    for (const sfsm_item *item = desc->sequence, *end = item + desc->count; item < end; item++)
        if (UNLIKELY(!is_target(chart, SFSM_PUSH, item->state)) && resolve_state(owner, request, item) != SFSM_OK)
            return SFSM_INVALID;
    if (desc->count) request->id = sfi_item_state(chart, request, &desc->sequence[desc->count - 1]);
    if (desc->count)
        request->more = (uint32_t)desc->count - 1;
    else
        request->verb = SFSM_STAY;
    return SFSM_OK;
}

static sfsm_status resolve_event(Owner *owner, const sfsm_request_desc *desc, Request *request) {
    const sfsm_chart *chart = owner->chart;
    if (!desc->id && desc->name)
        request->id = sfi_find_local(chart, request->part, request->asker, SFSM_EVENT, desc->name);
    if (desc->id == SFSM_NOT_FOUND) request->id = SFSM_NONE; /* an event that the chart does not name */
    if (!request->id) request->name = desc->name;
    if (request->id <= chart->event_names.list.count) return SFSM_OK;
    return sfi_refuse_call(owner, SFSM_INVALID, "no event has the id %lu", (unsigned long)desc->id);
}

sfsm_status sfi_resolve(Owner *owner, const sfsm_machine *asker, const sfsm_request_desc *desc, Request *request) {
    if (!desc) return sfi_refuse_call(owner, SFSM_INVALID, "a request needs a description");
    *request = (Request){.verb = (uint8_t)desc->verb, .id = desc->id, .value = desc->value};
    const sfsm_call *call = sfi_is_busy(owner) ? sfsm_running(asker) : NULL;
    if (call) {
        request->part = call->part;
        request->asker = call->state;
    }
    if (desc->sequence) return resolve_sequence(owner, desc, request);
    switch (desc->verb) {
    case SFSM_SEND: return resolve_event(owner, desc, request);
    case SFSM_STAY:
    case SFSM_POP: request->id = SFSM_NONE; return SFSM_OK;
    case SFSM_RESET:
        if (desc->id || desc->name) break;
        request->id = owner->chart->states->initial;
        return SFSM_OK;
    case SFSM_GO:
    case SFSM_PUSH: break;
    default: return sfi_refuse_call(owner, SFSM_INVALID, "no request has the verb %d", (int)desc->verb);
    }
    return resolve_state(owner, request, &(sfsm_item){.name = desc->name, .state = desc->id});
}

/* ---- Serving or queueing them ---- */

static void notice_queued(Runner *r, const Request *request, const sfsm_item *items) {
    if (!sfi_is_observed(r, SFSM_NOTICE_QUEUED) || !request->verb || request->verb > SFSM_SEND) return;
    const sfsm_chart *chart = r->chart;
    sfsm_id id = items ? sfi_item_state(chart, request, items) : request->id;
    const char *name = sfi_names_at(request->verb == SFSM_SEND ? &chart->event_names : &chart->state_names, id);
    sfi_tell(r, (sfsm_notice){NULL, id ? name : request->name, sfsm_number(request->verb), SFSM_NOTICE_QUEUED,
                              request->asker});
}

static sfsm_status queue_request(sfsm_machine *machine, Request *request, const sfsm_item *items) {
    static const char *const verbs[] = {
        "", "go", "push", "pop", "reset", "send", "start", "close", "restore' or 'jump"};
    Owner *owner = sfi_owner_of(machine);
    Runner *r = sfi_runner_of(machine);
    if (r && (r->in_condition || r->probes))
        return sfi_refuse_call(owner, SFSM_BUSY, "a condition cannot make the request '%s'", verbs[request->verb]);
    request->receiver = machine;
    Extras *extras = r ? sfi_try_extras(r) : NULL;
    Queue *queue = !r ? owner->hooks->deferred(owner) : extras ? &extras->queue : NULL;
    sfsm_status status = queue ? sfi_enqueue(queue, &owner->allocator, owner->chart, request, items) : SFSM_NO_MEMORY;
    if (status != SFSM_OK) return sfi_refuse_call(owner, status, "%s", sfi_enqueue_failure(status));
    if (r) notice_queued(r, request, items);
    return SFSM_QUEUED;
}

static sfsm_status serve_kept(Runner *r, Request *request, const sfsm_item *items) {
    if (!sfi_needs_keeping(&request->value, request->verb)) return sfi_serve(r, request, items);
    sfsm_status status = sfsm_keep(&r->owner->allocator, &request->value);
    if (status != SFSM_OK) return sfi_refuse_call(r->owner, status, "%s", sfi_keep_failure(status));
    status = sfi_serve(r, request, items);
    sfsm_release(request->value);
    return status;
}

/* SFSM_OK if the call is open. */
static sfsm_status route(sfsm_machine *machine, Request *request, const sfsm_item *items) {
    Owner *owner = sfi_owner_of(machine);
    if (sfi_is_closed(machine)) return sfi_refuse_closed(owner);
    bool unstarted = request->verb != VERB_CLOSE && is_unstarted(machine);
    if (request->verb == VERB_START && !unstarted)
        return sfi_refuse_call(owner, SFSM_INVALID, "the machine has started already");
    if (sfi_is_busy(owner)) return queue_request(machine, request, items);
    if (unstarted && !sfi_suits_unstarted(request)) return sfi_refuse_unstarted(owner);
    return open_call(owner, machine);
}

sfsm_status sfi_submit(sfsm_machine *machine, Request *request, const sfsm_item *items) {
    Runner *r = sfi_owner_of(machine)->runner;
    if (request->verb == SFSM_STAY) items = NULL;
    if (sfi_is_ready(machine) && request->verb != VERB_START) {
        r->flags |= RUNNER_BUSY;
    } else {
        sfsm_status status = route(machine, request, items);
        if (status < 0 && request->job) request->job->free(request->job);
        if (status != SFSM_OK) return status;
    }
    return sfi_end_call(r, serve_kept(r, request, items));
}

sfsm_status sfi_request(sfsm_machine *machine, const sfsm_request_desc *desc) {
    if (UNLIKELY(!machine)) return SFSM_INVALID;
    Request request;
    sfsm_status status = sfi_resolve(sfi_owner_of(machine), machine, desc, &request);
    return status == SFSM_OK ? sfi_submit(machine, &request, desc->sequence) : status;
}

static NO_INLINE sfsm_status ask_in_full(sfsm_machine *machine, sfsm_verb verb, sfsm_id id, const sfsm_field *fields) {
    return sfi_request(machine, &(sfsm_request_desc){.verb = verb, .id = id, .value = sfsm_fields(fields)});
}

/* With no value, a lone machine that is at rest has nothing to keep, to queue, or to settle first. */
static ALWAYS_INLINE sfsm_status ask(sfsm_machine *machine, sfsm_verb verb, sfsm_id id, const sfsm_field *fields) {
    Runner *r = !fields && sfi_is_ready(machine) ? sfi_lone_runner(machine) : NULL;
    if (!r || (r->flags & RUNNER_ALWAYS) || (verb != SFSM_POP && !is_target(r->chart, verb, id)))
        return ask_in_full(machine, verb, id, fields);
    r->flags |= RUNNER_BUSY;
    if (verb == SFSM_GO)
        sfi_go(r, id, &sfi_nil);
    else if (verb == SFSM_PUSH)
        sfi_push(r, id);
    else
        sfi_pop(r, &sfi_nil);
    sfi_settle(r);
    return sfi_end_call(r, SFSM_OK);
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
    return ask_in_full(machine, SFSM_RESET, state, fields);
}
