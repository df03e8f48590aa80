/* Events for one member, and requests for all. */
#include "columns.h"
#include "loading.h"

/* ---- One member's turn ---- */

static ALWAYS_INLINE sfsm_status send_at_rest(sfsm_crowd *crowd, QuickMember member, const Request *event) {
    Runner *r = &crowd->runner;
    Group *group = member.row.block->group;
    sfi_begin_quick_member(crowd, member);
    sfsm_status answer = sfi_send_at_rest(r, event);
    if (sfi_end_if_touched(crowd)) return answer;
    if (r->state.configuration == group->kind.configuration)
        sfi_store_quick_member(crowd, member, NULL);
    else
        sfi_store_quick_member(crowd, member,
                               sfi_next_group(&crowd->layout.storage, group, r->state.configuration, false));
    return answer;
}

sfsm_status sfi_send_to_member(sfsm_crowd *crowd, sfsm_machine *handle, const Request *event) {
    const QuickMember member = {handle->position, sfi_row_of(crowd, handle->position), handle, false};
    if (UNLIKELY(!member.row.block->group->is_at_rest || !sfi_reserve_stores(crowd, 1))) {
        Request request = *event;
        return sfi_submit(handle, &request, NULL);
    }
    crowd->runner.flags |= RUNNER_BUSY;
    return sfi_end_crowd_call(crowd, send_at_rest(crowd, member, event));
}

/* ---- All members ---- */

typedef struct Broadcast {
    Request request;
    const sfsm_item *items;
    sfsm_status answer;
} Broadcast;

/* Of an event: taken by some member, else kept by some, else why not. */
static void note_answer(Broadcast *broadcast, sfsm_status answer) {
    if (answer <= SFSM_OK || (answer == SFSM_KEPT && broadcast->answer > SFSM_OK))
        broadcast->answer = broadcast->answer < SFSM_OK ? broadcast->answer : answer;
}

static void serve_request(sfsm_crowd *crowd, const uint32_t *positions, uint32_t count, void *user) {
    Broadcast *broadcast = user;
    for (uint32_t i = 0, end = sfi_are_far_apart(crowd, positions, count) ? count : 0; i < end; i++)
        if (sfi_member_at(&crowd->roster, positions[i])) sfi_fetch_member(crowd, positions[i]);
    FOR_EACH_TURN(i, position, crowd, positions, count) {
        const QuickMember member = {position, sfi_row_of(crowd, position), sfi_known_member(&crowd->roster, position),
                                    false};
        if (broadcast->request.verb == SFSM_SEND && member.row.block->group->is_at_rest &&
            sfi_reserve_stores(crowd, 1)) {
            note_answer(broadcast, send_at_rest(crowd, member, &broadcast->request));
        } else if (sfi_begin_member(crowd, position)) {
            note_answer(broadcast, sfi_serve(&crowd->runner, &broadcast->request, broadcast->items));
            sfi_end_member(crowd);
        }
    }
}

/* Whether the request would come to nothing for every member of the group. */
static bool passes_by(sfsm_crowd *crowd, const Group *group, const Request *request) {
    const Configuration *configuration = group->kind.configuration;
    if (!group->members || !group->is_started) return true;
    if (request->verb != SFSM_SEND || !request->id || !configuration->number || configuration->has_always ||
        crowd->roster.extras.count)
        return false;
    const ChangePlan *plan = sfi_cached_choice(crowd->owner.chart, configuration, request->id);
    return plan && !plan->question && plan->answer == SFSM_UNHANDLED;
}

static void serve_or_mark_groups(sfsm_crowd *crowd, Broadcast *broadcast) {
    const Request *request = &broadcast->request;
    Block *movers = NULL;
    for (uint32_t i = 0; i < crowd->layout.storage.groups.count; i++) {
        Group *group = crowd->layout.storage.groups.items[i];
        if (passes_by(crowd, group, request)) continue;
        if (request->verb == SFSM_SEND && sfi_send_to_group(crowd, group, request, &movers))
            note_answer(broadcast, SFSM_OK);
        else
            sfi_mark_group(crowd, group);
    }
    sfi_settle_movers(crowd, movers);
}

static sfsm_status defer_for_all(sfsm_crowd *crowd, const Request *request, const sfsm_item *items) {
    Owner *owner = &crowd->owner;
    if (crowd->runner.in_condition || crowd->runner.probes || (owner->borrowed && owner->borrowed->probes))
        return sfi_refuse_call(owner, SFSM_BUSY, "a condition cannot make a request of its own crowd");
    sfsm_status status = sfi_enqueue(&crowd->deferred.queue, &owner->allocator, owner->chart, request, items);
    return status == SFSM_OK ? SFSM_QUEUED : sfi_refuse_call(owner, status, "%s", sfi_enqueue_failure(status));
}

sfsm_status sfsm_crowd_request(sfsm_crowd *crowd, const sfsm_request_desc *desc) {
    if (!crowd) return SFSM_INVALID;
    Owner *owner = &crowd->owner;
    Broadcast broadcast = {.items = desc ? desc->sequence : NULL};
    Request *request = &broadcast.request;
    sfsm_status status = sfi_resolve(owner, NULL, desc, request);
    if (status != SFSM_OK || request->verb == SFSM_STAY) return status;
    if (sfi_is_busy(owner)) return defer_for_all(crowd, request, broadcast.items);
    /* Kept, so that all members share one record, and none can let go of it before the others have had it. */
    status = sfi_keep(&owner->allocator, &request->value);
    if (status != SFSM_OK) return sfi_refuse_call(owner, status, "%s", sfi_keep_failure(status));
    sfi_begin_crowd_call(crowd);
    broadcast.answer = request->verb == SFSM_SEND ? sfi_untaken(owner->chart, request) : SFSM_OK;
    serve_or_mark_groups(crowd, &broadcast);
    sfi_take_turns(crowd, serve_request, &broadcast);
    sfsm_release(request->value);
    return sfi_end_crowd_call(crowd, broadcast.answer);
}

sfsm_status sfsm_crowd_send(sfsm_crowd *crowd, sfsm_id event, const sfsm_field *fields) {
    return sfsm_crowd_request(crowd,
                              &(sfsm_request_desc){.verb = SFSM_SEND, .id = event, .value = sfsm_fields(fields)});
}
