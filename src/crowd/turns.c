/* Calls on every member: a frame, and a request. Members are marked first, and then take their turns in order. */
#include "columns.h"

/* Parallel regions can reach more configurations than any memory holds, so empty groups go once there are many. */
static void sweep_groups(Storage *storage) {
    enum { TOLERATED_GROUPS = 1024 };
    if (storage->groups.count < TOLERATED_GROUPS) return;
    uint32_t peopled = 0;
    for (uint32_t i = 0; i < storage->groups.count; i++) peopled += storage->groups.items[i]->members != 0;
    if (storage->groups.count < TOLERATED_GROUPS + 4 * peopled) return;
    sfi_drop_column_plans(storage);
    sfi_free_empty_groups(storage);
}

void sfi_begin_crowd_call(sfsm_crowd *crowd) {
    sweep_groups(&crowd->layout.storage);
    crowd->runner.flags |= RUNNER_BUSY;
}

void sfi_mark_group(sfsm_crowd *crowd, const Group *group) {
    for (const Block *block = group->top; block; block = block->below)
        sfi_mark_block(&crowd->roster, block, block->rows, WHOLE_FRAME);
}

/* Their plans then outgrow the cache. */
static bool has_many_groups(const sfsm_crowd *crowd) { return crowd->layout.storage.groups.count > 200; }

/* A turn follows a chain of pointers, and members that are next in order are far apart in memory. Following each link
 * for a whole batch overlaps the waits. These are true reads where they can be, since a processor drops prefetches
 * when it has many. */
static NO_INLINE void fetch_members(const sfsm_crowd *crowd, const uint32_t *positions, uint32_t count, bool in_frame) {
    const Storage *storage = &crowd->layout.storage;
    const Roster *roster = &crowd->roster;
    uint32_t sum = 0;
    for (uint32_t i = 0; i < count; i++) sum += roster->lines[positions[i]].place + roster->outcomes[positions[i]];
    for (uint32_t i = 0; i < count; i++) {
        const Line *line = &roster->lines[positions[i]];
        if (line->handle == HOLE) continue;
        BlockRow row = sfi_row_at(storage, line->place);
        sum += sfi_handle_at(roster, line->handle)->number;
        sfi_fetch_row(storage, row.block, row.index);
        const ColumnPlan *plan = in_frame && has_many_groups(crowd) ? row.block->group->plan : NULL;
        const Stop *stop = plan && roster->outcomes[positions[i]] < MOST_STOPS
                               ? &plan->stops.items[roster->outcomes[positions[i]]]
                               : NULL;
        if (!stop || !stop->change) continue;
        PREFETCH(stop->change->quick);
        PREFETCH(stop->change->quick + 1);
        PREFETCH(stop->check->timer);
        PREFETCH(stop->to->top);
    }
    volatile uint32_t kept = sum;
    (void)kept;
}

void sfi_take_turns(sfsm_crowd *crowd, Turns turns, void *user) {
    enum { BATCH = 32 };
    uint32_t positions[BATCH];
    MarkCursor cursor = {0};
    for (uint32_t count; (count = sfi_list_marked(&crowd->roster, &cursor, positions, BATCH)) != 0;) {
        bool are_sparse = positions[count - 1] - positions[0] > 2 * count;
        if (are_sparse || sfi_outgrows_cache(crowd))
            fetch_members(crowd, positions, count, turns == sfi_finish_members);
        turns(crowd, positions, count, user);
    }
}

/* ---- Frames ---- */

static sfsm_status run_frame(sfsm_crowd *crowd, unsigned tier, double dt) {
    if (sfi_check_dt(&crowd->owner, dt) != SFSM_OK) return SFSM_INVALID;
    if (sfi_is_busy(&crowd->owner)) return sfi_refuse_busy(&crowd->owner, "update");
    sfi_begin_crowd_call(crowd);
    sfi_run_columns(crowd, tier, dt);
    sfi_take_turns(crowd, sfi_finish_members, &dt);
    sfi_set_dt(&crowd->runner, 0);
    return sfi_end_crowd_call(crowd, SFSM_OK);
}

sfsm_status sfsm_crowd_update(sfsm_crowd *crowd, double dt) {
    return crowd ? run_frame(crowd, SFSM_TIERS, dt) : SFSM_INVALID;
}

sfsm_status sfsm_crowd_update_tier(sfsm_crowd *crowd, unsigned tier, double dt) {
    return crowd && sfi_check_tier(&crowd->owner, tier) ? run_frame(crowd, tier, dt) : SFSM_INVALID;
}

/* ---- Requests ---- */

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
    FOR_EACH_TURN(position, crowd, positions, count) {
        if (!sfi_begin_member(crowd, position)) continue;
        note_answer(broadcast, sfi_serve(&crowd->runner, &broadcast->request, broadcast->items));
        sfi_end_member(crowd);
    }
}

/* Whether the request would come to nothing for every member of the group. */
static bool passes_by(sfsm_crowd *crowd, const Group *group, const Request *request) {
    const Configuration *configuration = group->kind.configuration;
    if (!group->members || (configuration->words[0] & CONFIG_UNSTARTED)) return true;
    if (request->verb != SFSM_SEND || !request->id || !configuration->number || configuration->has_always ||
        crowd->roster.extras.count)
        return false;
    const ChangePlan *plan = sfi_cached_choice(crowd->owner.chart, configuration, request->id);
    return plan && !plan->question && plan->answer == SFSM_UNHANDLED;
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
    const Storage *storage = &crowd->layout.storage;
    for (uint32_t i = 0; i < storage->groups.count; i++)
        if (!passes_by(crowd, storage->groups.items[i], request)) sfi_mark_group(crowd, storage->groups.items[i]);
    broadcast.answer = request->verb == SFSM_SEND ? sfi_untaken(owner->chart, request) : SFSM_OK;
    sfi_take_turns(crowd, serve_request, &broadcast);
    sfsm_release(request->value);
    return sfi_end_crowd_call(crowd, broadcast.answer);
}

sfsm_status sfsm_crowd_send(sfsm_crowd *crowd, sfsm_id event, const sfsm_field *fields) {
    return sfsm_crowd_request(crowd,
                              &(sfsm_request_desc){.verb = SFSM_SEND, .id = event, .value = sfsm_fields(fields)});
}
