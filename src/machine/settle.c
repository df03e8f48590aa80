/* Settling: `always` triggers and queued requests, in turn, until neither is left. */
#include "engine.h"

static void notice_pushes(Runner *r, const Entry *first, uint32_t count) {
    for (uint32_t i = 0; r->side->watcher && i < count; i++)
        sfi_notice(r, "push", (first - i)->state, &(first - i)->value);
}

static void push_items(Runner *r, const Request *request, const sfsm_item *items) {
    uint32_t count = request->more + 1;
    Entry *first = sfi_stage_push(r, count);
    if (!first) return;
    for (uint32_t i = 0; i < count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): with one item, `more` is 0. */
        const sfsm_value *value = items[i].data.type == SFSM_NIL ? &request->value : &items[i].data;
        *(first - i) = (Entry){sfi_item_state(r->chart, &items[i]), false, *value};
        if (value->type >= SFSM_TEXT) (first - i)->value = sfi_hold(r, *value);
    }
    notice_pushes(r, first, count);
    sfi_push_staged(r, count, 0);
}

sfsm_status sfi_apply(Runner *r, const Request *request, const sfsm_item *items) {
    switch (request->verb) {
    case SFSM_SEND: return sfi_deliver(r, request);
    case SFSM_GO:
        sfi_notice(r, "go", request->id, &request->value);
        sfi_go(r, request->id, &request->value);
        break;
    case SFSM_PUSH: push_items(r, request, items ? items : &(sfsm_item){.state = request->id}); break;
    case SFSM_POP:
        if (sfi_top(r)) sfi_notice(r, "pop", sfi_top(r), &request->value);
        sfi_pop(r, &request->value);
        break;
    case SFSM_RESET:
        sfi_notice(r, "reset", request->id, &request->value);
        sfi_reset(r, request->id, &request->value);
        break;
    case VERB_START: sfi_start(r); break;
    case VERB_CLOSE: sfi_close(r); break;
    case VERB_JOB: request->job->run(request->job, r); break;
    default: break;
    }
    return SFSM_OK;
}

/* The queue's values move to the stack as they are. */
static void push_from_queue(Runner *r, uint32_t at) {
    Queue *queue = &r->side->queue;
    Request *requests = &queue->requests.items[at];
    uint32_t count = requests->more + 1, caller = requests->caller;
    Entry *first = sfi_stage_push(r, count);
    for (uint32_t i = 0; i < count; i++) {
        if (first)
            *(first - i) = (Entry){requests[i].id, false, requests[i].value};
        else
            sfi_request_release(&requests[i]);
    }
    sfi_dequeue(queue, at, count);
    if (caller) r->side->holdings.items[caller].task.stage = TASK_CALLED;
    if (first) {
        notice_pushes(r, first, count);
        sfi_push_staged(r, count, caller);
    } else {
        r->routines_due |= caller != 0;
    }
}

static sfsm_id state_to_blame(const Runner *r, const Request *request) {
    if (request->verb != SFSM_SEND && request->id) return request->id;
    sfsm_id state = SFSM_NONE;
    if (r->fuel <= RECENT_STATES) sfi_view_states(sfi_runner_view(r), r->chart, &state, 1);
    return state;
}

static void take_request(Runner *r, uint32_t at) {
    Queue *queue = &r->side->queue;
    Request request = queue->requests.items[at];
    if (request.verb == SFSM_SEND && sfi_is_dormant(r)) {
        sfi_wake(r);
    } else if (!sfi_spend(r, state_to_blame(r, &request))) {
        return;
    } else if (request.verb == SFSM_PUSH) {
        push_from_queue(r, at);
    } else {
        sfi_dequeue(queue, at, 1);
        sfi_apply(r, &request, NULL);
        sfi_request_release(&request);
    }
}

void sfi_settle_fully(Runner *r) {
    while (!(r->stop & STOP_CALL)) {
        if (r->routines_due) sfi_run_due_routines(r);
        if (r->chart->has_always && sfi_fire_always(r)) continue;
        uint32_t at = sfi_queue_next(&r->side->queue, sfi_is_awake(r) ? r->side->stack.count + 1 : 0);
        if (at < r->side->queue.requests.count)
            take_request(r, at);
        else if (sfi_is_dormant(r))
            sfi_wake(r);
        else
            return;
    }
}

/* It discards the queue and acts at once. A routine whose `call` goes with the queue is about to be ended too. */
static bool is_urgent(const Request *request) { return request->verb == SFSM_RESET || sfi_suits_unstarted(request); }

/* The machine closed or ran away before the request's turn came. In the second case it is kept for the next call. */
static NO_INLINE sfsm_status postpone(Runner *r, const Request *request, const sfsm_item *items) {
    sfsm_status status = SFSM_CLOSED;
    if (!(r->config[0] & CONFIG_CLOSED)) status = sfi_enqueue(&r->side->queue, &r->allocator, r->chart, request, items);
    if (status != SFSM_OK && request->job) request->job->free(request->job);
    return status == SFSM_CLOSED ? SFSM_UNHANDLED : SFSM_QUEUED;
}

sfsm_status sfi_serve(Runner *r, const Request *request, const sfsm_item *items) {
    if (UNLIKELY(is_urgent(request)))
        sfi_queue_clear(&r->side->queue);
    else
        sfi_settle(r);
    if (UNLIKELY(r->stop & STOP_CALL)) return postpone(r, request, items);
    sfsm_status answer = sfi_apply(r, request, items);
    if (UNLIKELY(request->job)) request->job->free(request->job);
    /* A start has settled already, and closed the machine if that failed. */
    if (LIKELY(request->verb != VERB_START)) sfi_settle(r);
    return answer;
}
