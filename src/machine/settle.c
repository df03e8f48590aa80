/* Settling: `always` triggers, kept events and queued requests, in turn, until none is left. */
#include "quick.h"

void sfi_review_flags(Runner *r) {
    /* Looking through very many slots after each change would cost more than quick items save. */
    enum { MOST_REVIEWED_SLOTS = 32 };
    const sfsm_chart *chart = r->chart;
    const Extras *extras = r->state.extras;
    unsigned flags = r->flags & ~(unsigned)(RUNNER_UNSETTLED | RUNNER_DETAILED | RUNNER_STACKED | RUNNER_ALWAYS);
    if (chart->has_always && (!sfi_configuration(r)->number || r->state.configuration->has_always))
        flags |= RUNNER_ALWAYS;
    if (*sfi_words(r)) flags |= RUNNER_DETAILED;
    if (extras != &sfi_no_extras) {
        bool is_wide = chart->slot_count > MOST_REVIEWED_SLOTS;
        if (extras->queue.requests.count || sfi_is_dormant(r) || r->routines_due || r->deferred_due || r->next_offer)
            flags |= RUNNER_UNSETTLED;
        if (is_wide || (extras->lasting.observers.types & ~(uint32_t)RARE_NOTICES) || extras->kept.count ||
            extras->half.is_open || extras->has_undrawn_timers || sfi_has_awake_data(extras, chart))
            flags |= RUNNER_DETAILED;
        if (is_wide || extras->stack.count || extras->pushed_as || extras->queue.bound ||
            sfi_has_awake_task(extras, chart))
            flags |= RUNNER_STACKED;
    }
    r->flags = (uint16_t)flags;
}

static void end_push(Runner *r, const Entry *first, uint32_t count, uint32_t caller) {
    for (uint32_t i = 0; sfi_is_observed(r, SFSM_NOTICE_PUSH) && i < count; i++)
        sfi_notice(r, SFSM_NOTICE_PUSH, (first - i)->state, &(first - i)->value);
    sfi_cover(r);
    sfi_push_staged(r, count, caller);
}

static void push_items(Runner *r, const Request *request, const sfsm_item *items) {
    uint32_t count = request->more + 1;
    Entry *first = sfi_stage_push(r, count);
    if (!first) return;
    for (uint32_t i = 0; i < count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): with one item, `more` is 0. */
        const sfsm_value *value = items[i].data.type == SFSM_NIL ? &request->value : &items[i].data;
        *(first - i) = (Entry){sfi_item_state(r->chart, request, &items[i]), false, *value};
        if (value->type >= SFSM_TEXT) (first - i)->value = sfi_hold(r, *value);
    }
    end_push(r, first, count, 0);
}

sfsm_status sfi_apply(Runner *r, const Request *request, const sfsm_item *items) {
    switch (request->verb) {
    case SFSM_SEND: return sfi_deliver(r, request);
    case SFSM_GO:
        sfi_notice(r, SFSM_NOTICE_GO, request->id, &request->value);
        sfi_go(r, request->id, &request->value);
        break;
    case SFSM_PUSH: push_items(r, request, items ? items : &(sfsm_item){.state = request->id}); break;
    case SFSM_POP:
        if (sfi_top(r)) sfi_notice(r, SFSM_NOTICE_POP, sfi_top(r), &request->value);
        sfi_pop(r, &request->value);
        break;
    case SFSM_RESET:
        sfi_notice(r, SFSM_NOTICE_RESET, request->id, &request->value);
        sfi_reset(r, request->id, &request->value);
        break;
    case VERB_START: sfi_start(r, request->id); break;
    case VERB_CLOSE: sfi_close(r); break;
    case VERB_JOB: request->job->run(request->job, r); break;
    default: break;
    }
    return SFSM_OK;
}

/* The queue's values move to the stack as they are. */
static void push_from_queue(Runner *r, Extras *extras, uint32_t at) {
    uint32_t count = extras->queue.requests.items[at].more + 1, caller = extras->queue.requests.items[at].caller;
    Entry *first = sfi_stage_push(r, count);
    Request *requests = &extras->queue.requests.items[at];
    for (uint32_t i = 0; i < count; i++) {
        if (first)
            *(first - i) = (Entry){requests[i].id, false, requests[i].value};
        else
            sfi_request_release(&requests[i]);
    }
    sfi_dequeue(&extras->queue, at, count);
    if (caller) extras->tasks.items[caller].stage = TASK_CALLED;
    if (first)
        end_push(r, first, count, caller);
    else
        r->routines_due |= caller != 0;
}

static sfsm_id state_to_blame(const Runner *r, const Request *request) {
    if (request->verb != SFSM_SEND && request->id) return request->id;
    sfsm_id state = SFSM_NONE;
    if (r->fuel <= RECENT_STATES) sfi_view_states(sfi_state_view(&r->state, r->chart), r->chart, &state, 1);
    return state;
}

/* Returns whether there was one that is not held for another entry. */
static NO_INLINE bool take_request(Runner *r) {
    Extras *extras = (Extras *)r->state.extras;
    uint32_t at = sfi_queue_next(&extras->queue, sfi_is_awake(r) ? extras->stack.count + 1 : 0);
    if (at == extras->queue.requests.count) return false;
    Request request = extras->queue.requests.items[at];
    if (request.verb == SFSM_SEND && sfi_is_dormant(r)) {
        sfi_wake(r);
    } else if (!sfi_spend(r, state_to_blame(r, &request))) {
        return true;
    } else if (request.verb == SFSM_PUSH) {
        push_from_queue(r, extras, at);
    } else {
        sfi_dequeue(&extras->queue, at, 1);
        sfi_apply(r, &request, NULL);
        sfi_request_release(&request);
    }
    return true;
}

/* Does the first thing that is waiting, and returns whether there was one. */
static ALWAYS_INLINE bool settle_once(Runner *r) {
    if (r->flags & RUNNER_UNSETTLED) {
        if (r->routines_due) sfi_run_due_routines(r);
        if (r->deferred_due) sfi_resend_deferred(r);
        sfi_review_flags(r);
    }
    if ((r->flags & RUNNER_ALWAYS) && sfi_fire_always(r)) return true;
    if (LIKELY(!(r->flags & RUNNER_UNSETTLED))) return false;
    if (r->next_offer && !sfi_is_dormant(r)) {
        sfi_offer_next(r);
        return true;
    }
    if (r->state.extras->queue.requests.count && take_request(r)) return true;
    if (!sfi_is_dormant(r)) return false;
    sfi_wake(r);
    return true;
}

static NO_INLINE void settle_all(Runner *r) {
    while (LIKELY(!(r->stop & STOP_CALL)) && settle_once(r)) continue;
}

void sfi_settle_fully(Runner *r) {
    if ((r->flags & RUNNER_UNSETTLED) || !sfi_no_always_fires(r)) settle_all(r);
}

/* It discards the queue and acts at once. A routine whose `call` goes with the queue is about to be ended too. */
static bool is_urgent(const Request *request) { return request->verb == SFSM_RESET || sfi_suits_unstarted(request); }

static NO_INLINE void discard_waiting(Runner *r) {
    if (r->state.extras == &sfi_no_extras) return;
    Extras *extras = sfi_edit_extras(r);
    sfi_queue_clear(&extras->queue);
    sfi_drop_kept_events(extras);
}

/* The machine closed or ran away before the request's turn came. In the second case it is kept for the next call. */
static NO_INLINE sfsm_status postpone(Runner *r, const Request *request, const sfsm_item *items) {
    bool is_closed = *sfi_words(r) & CONFIG_CLOSED;
    Extras *extras = is_closed ? NULL : sfi_edit_extras(r);
    bool is_queued = extras && sfi_enqueue(&extras->queue, &r->owner->allocator, r->chart, request, items) == SFSM_OK;
    if (!is_queued && request->job) request->job->free(request->job);
    return is_closed ? SFSM_UNHANDLED : SFSM_QUEUED;
}

sfsm_status sfi_serve(Runner *r, const Request *request, const sfsm_item *items) {
    if (UNLIKELY(is_urgent(request)))
        discard_waiting(r);
    else
        sfi_settle(r);
    if (UNLIKELY(r->stop & STOP_CALL)) return postpone(r, request, items);
    sfsm_status answer = sfi_apply(r, request, items);
    if (UNLIKELY(request->job)) request->job->free(request->job);
    /* A start has settled already, and closed the machine if that failed. */
    if (LIKELY(request->verb != VERB_START)) sfi_settle(r);
    return answer;
}
