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
    for (const Block *block = group->top; block; block = block->below) {
        for (uint32_t row = 0; row < block->rows; row++) {
            sfi_mark(&crowd->roster, block->positions[row]);
            crowd->roster.outcomes[block->positions[row]] = WHOLE_FRAME;
        }
    }
}

/* Members that follow each other in order are far apart in memory. Asking for a batch of them at once overlaps the
 * waits. */
static ALWAYS_INLINE void fetch_members(const sfsm_crowd *crowd, const uint32_t *positions, uint32_t count) {
    const Storage *storage = &crowd->layout.storage;
    for (uint32_t i = 0; i < count; i++) PREFETCH(&crowd->roster.lines[positions[i]]);
    for (uint32_t i = 0; i < count; i++) {
        if (crowd->roster.lines[positions[i]].handle == HOLE) continue;
        BlockRow row = sfi_row_of(crowd, positions[i]);
        PREFETCH(sfi_member_at(&crowd->roster, positions[i]));
        PREFETCH(&row.block->positions[row.index]);
        if (storage->keyed) PREFETCH(&row.block->keys[row.index]);
        for (uint32_t j = 0; j < storage->used_count; j++)
            PREFETCH(sfi_row_cells(row) + (size_t)storage->used_columns[j] * BLOCK_ROWS);
    }
}

typedef void (*Turn)(sfsm_crowd *crowd, uint32_t position, void *user);

static ALWAYS_INLINE void take_turns(sfsm_crowd *crowd, Turn turn, void *user) {
    enum { BATCH = 32 };
    Roster *roster = &crowd->roster;
    uint32_t positions[BATCH];
    MarkCursor walk = {0};
    for (uint32_t count; (count = sfi_list_marked(roster, &walk, positions, BATCH)) != 0;) {
        if (sfi_outgrows_cache(crowd)) fetch_members(crowd, positions, count);
        for (uint32_t i = 0; i < count && walk.tidyings == roster->tidyings; i++)
            if (sfi_unmark(roster, positions[i])) turn(crowd, positions[i], user);
    }
}

void sfi_take_turns(sfsm_crowd *crowd, Turn turn, void *user) { take_turns(crowd, turn, user); }

/* ---- Frames ---- */

static ALWAYS_INLINE bool change_with_no_turn(sfsm_crowd *crowd, uint32_t position, ColumnPlan *plan, Stop *stop,
                                              BlockRow row, double dt) {
    sfsm_id from = row.block->group->innermost;
    if (stop->kind == NOT_PLAIN || !sfi_try_plain_change(crowd, plan, stop, row, dt)) return false;
    if (crowd->changes.are_kept) sfi_note_change(crowd, position, from, stop->to->innermost);
    return true;
}

static void finish_frame(sfsm_crowd *crowd, uint32_t position, void *user) {
    const double dt = *(const double *)user;
    const uint32_t outcome = crowd->roster.outcomes[position];
    if (outcome == WHOLE_FRAME) {
        if (!sfi_begin_member(crowd, position)) return;
        sfi_run_frame(&crowd->runner, dt);
        sfi_end_member(crowd);
        return;
    }
    /* A callback may have moved it to another tier, whose plan has the same stops but may not be made yet. */
    BlockRow row = sfi_row_of(crowd, position);
    ColumnPlan *plan = sfi_column_plan(crowd, row.block->group);
    if (!plan) {
        sfi_fail(&crowd->runner, SFSM_NO_MEMORY, OUT_OF_MEMORY);
        return;
    }
    Stop *stop = &plan->stops.items[outcome % MOST_STOPS];
    FramePosition from = {stop->position.stage, stop->position.index, (outcome & OUTCOME_BLOCKED) != 0};
    if ((!from.blocked && change_with_no_turn(crowd, position, plan, stop, row, dt)) ||
        !sfi_begin_member(crowd, position))
        return;
    sfi_finish_frame(&crowd->runner, dt, plan->frame, from);
    sfi_end_member(crowd);
}

static sfsm_status run_frame(sfsm_crowd *crowd, unsigned tier, double dt) {
    if (sfi_check_dt(&crowd->owner, dt) != SFSM_OK) return SFSM_INVALID;
    if (sfi_is_busy(&crowd->owner)) return sfi_refuse_busy(&crowd->owner, "update");
    sfi_begin_crowd_call(crowd);
    sfi_run_columns(crowd, tier, dt);
    take_turns(crowd, finish_frame, &dt);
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

static void serve_request(sfsm_crowd *crowd, uint32_t position, void *user) {
    Broadcast *broadcast = user;
    if (!sfi_begin_member(crowd, position)) return;
    note_answer(broadcast, sfi_serve(&crowd->runner, &broadcast->request, broadcast->items));
    sfi_end_member(crowd);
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
