/* What callbacks asked of other members, which is served once a call's own work is done. */
#include "crowd.h"

static Request *first_deferred(const sfsm_crowd *crowd) {
    return &crowd->deferred.queue.requests.items[crowd->deferred.queue.head];
}

/* Through the receiver's own queue, so that its budget pays, and a request that it cannot afford is kept. */
static void pass_on(sfsm_crowd *crowd) {
    Runner *r = &crowd->runner;
    if (first_deferred(crowd)->verb == VERB_START || (sfi_words(r)[0] & CONFIG_UNSTARTED)) {
        const Request copy = *first_deferred(crowd);
        if (sfi_suits_unstarted(&copy)) sfi_apply(r, &copy, NULL);
        return;
    }
    sfi_settle(r);
    Extras *extras = sfi_words(r)[0] & CONFIG_CLOSED ? NULL : sfi_edit_extras(r);
    if (!extras) return;
    sfsm_status status = sfi_enqueue(&extras->queue, &crowd->owner.allocator, r->chart, first_deferred(crowd), NULL);
    if (status == SFSM_OK)
        first_deferred(crowd)->job = NULL;
    else
        sfi_fail(r, status, sfi_enqueue_failure(status));
    sfi_settle(r);
}

/* A receiver has one budget for all that it is asked, so that members which keep answering each other are stopped. */
static void serve(sfsm_crowd *crowd, uint32_t position) {
    Runner *r = &crowd->runner;
    AddressMap *fuel_left = &crowd->deferred.fuel_left;
    const sfsm_machine *member = sfi_member_at(&crowd->roster, position);
    sfsm_value *fuel = sfi_map_find(fuel_left, member);
    if (!fuel && sfi_map_put(fuel_left, &crowd->owner.allocator, member, sfsm_number(crowd->budget)))
        fuel = sfi_map_find(fuel_left, member);
    if (!fuel) sfi_fail(r, SFSM_NO_MEMORY, OUT_OF_MEMORY);
    if (!fuel || !sfi_begin_member(crowd, position)) return;
    if (fuel->as.number < r->fuel) r->fuel = (uint32_t)fuel->as.number;
    pass_on(crowd);
    fuel->as.number = r->fuel;
    sfi_end_member(crowd);
}

static void serve_each(sfsm_crowd *crowd, const uint32_t *positions, uint32_t count, void *unused) {
    (void)unused;
    FOR_EACH_TURN(i, position, crowd, positions, count) serve(crowd, position);
}

static NO_INLINE void serve_all(sfsm_crowd *crowd) {
    Deferred *deferred = &crowd->deferred;
    uint64_t spawns = (uint64_t)crowd->owner.chart->budget + crowd->roster.members;
    deferred->is_being_served = true;
    deferred->spawns_left = spawns < UINT32_MAX ? (uint32_t)spawns : UINT32_MAX;
    while (deferred->queue.requests.count) {
        const sfsm_machine *receiver = first_deferred(crowd)->receiver;
        if (first_deferred(crowd)->verb == SFSM_STAY) {
            /* A reload has removed what it asked for. */
        } else if (!receiver) {
            for (uint32_t i = 0; i < crowd->layout.storage.groups.count; i++)
                sfi_mark_group(crowd, crowd->layout.storage.groups.items[i]);
            sfi_take_turns(crowd, serve_each, NULL);
        } else if (!sfi_is_closed(receiver)) {
            serve(crowd, receiver->position);
        }
        uint32_t count = first_deferred(crowd)->more + 1;
        for (uint32_t i = 0; i < count; i++) sfi_request_release(first_deferred(crowd) + i);
        sfi_dequeue(&deferred->queue, deferred->queue.head, count);
    }
    deferred->is_being_served = false;
    sfi_map_clear(&deferred->fuel_left, &crowd->owner.allocator);
}

sfsm_status sfi_end_crowd_call(sfsm_crowd *crowd, sfsm_status answer) {
    Runner *r = &crowd->runner;
    if (UNLIKELY(crowd->deferred.queue.requests.count)) serve_all(crowd);
    for (uint32_t i = 0; i < crowd->deferred.frees.count; i++) sfi_free_member(crowd, crowd->deferred.frees.items[i]);
    crowd->deferred.frees.count = 0;
    crowd->budget = r->chart->budget;
    crowd->wasted = 0;
    sfsm_status status = sfi_take_status(r);
    if (UNLIKELY(r->flags & RUNNER_DOOMED) && !crowd->owner.newborn) sfi_destroy_crowd(crowd);
    return status < 0 ? status : answer;
}
