/* What callbacks asked of other members, which is served once a call's own work is done. */
#include "crowd.h"

static Request *first_deferred(const sfsm_crowd *crowd) {
    return &crowd->deferred.requests.items[crowd->deferred.head];
}

/* Through the receiver's own queue, so that its budget pays, and a request that it cannot afford is kept. */
static void pass_on(sfsm_crowd *crowd) {
    Runner *r = &crowd->runner;
    if (first_deferred(crowd)->verb == VERB_START) {
        sfi_start(r);
        return;
    }
    if (!(r->config[0] & CONFIG_UNSTARTED)) sfi_settle(r);
    if (r->config[0] & CONFIG_CLOSED) return;
    Request *request = first_deferred(crowd);
    if (r->config[0] & CONFIG_UNSTARTED) {
        const Request copy = *request;
        if (sfi_suits_unstarted(&copy)) sfi_apply(r, &copy, NULL);
        return;
    }
    sfsm_status status = sfi_enqueue(&r->side->queue, &r->allocator, r->chart, request, NULL);
    if (status == SFSM_OK)
        request->job = NULL;
    else
        sfi_fail(r, status, sfi_enqueue_failure(status));
    sfi_settle(r);
}

static void serve(sfsm_crowd *crowd, sfsm_machine *member) {
    Runner *r = &crowd->runner;
    if (sfsm_closed(member)) return;
    sfsm_value *fuel = sfi_map_find(&crowd->fuel_left, member);
    if (!fuel && sfi_map_put(&crowd->fuel_left, &r->allocator, member, sfsm_number(r->chart->budget)))
        fuel = sfi_map_find(&crowd->fuel_left, member);
    if (!fuel || !sfi_load_member(crowd, member)) {
        sfi_fail(r, SFSM_NO_MEMORY, OUT_OF_MEMORY);
        return;
    }
    r->fuel = (uint32_t)fuel->as.number;
    if (first_deferred(crowd)->verb != SFSM_STAY) pass_on(crowd);
    fuel->as.number = r->fuel;
    sfi_store_member(crowd);
}

static void serve_all(sfsm_crowd *crowd) {
    crowd->serving_deferred = true;
    crowd->spawns_left = crowd->runner.chart->budget < UINT32_MAX - crowd->members
                             ? crowd->runner.chart->budget + crowd->members
                             : UINT32_MAX;
    while (crowd->deferred.requests.count) {
        sfsm_machine *receiver = first_deferred(crowd)->receiver;
        if (receiver) serve(crowd, receiver);
        for (uint32_t position = 0, end = crowd->handles.count; !receiver && position < end; position++)
            serve(crowd, sfi_member_at(crowd, position));
        uint32_t count = first_deferred(crowd)->more + 1;
        for (uint32_t i = 0; i < count; i++) sfi_request_release(first_deferred(crowd) + i);
        sfi_dequeue(&crowd->deferred, crowd->deferred.head, count);
    }
    crowd->serving_deferred = crowd->misfiled = false;
    sfi_map_clear(&crowd->fuel_left, &crowd->runner.allocator);
}

sfsm_status sfi_end_crowd_call(sfsm_crowd *crowd, sfsm_status answer) {
    Runner *r = &crowd->runner;
    if (crowd->deferred.requests.count) serve_all(crowd);
    for (uint32_t i = 0; i < crowd->doomed.count; i++) sfi_free_member(crowd, crowd->doomed.items[i]);
    crowd->doomed.count = 0;
    sfsm_status status = sfi_take_status(r);
    if ((r->flags & RUNNER_DOOMED) && !r->newborn) sfi_crowd_destroy(crowd);
    return status < 0 ? status : answer;
}
