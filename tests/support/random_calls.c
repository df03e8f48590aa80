/* A small world of machines, and the random calls made on it. */
#include "random_calls.h"

#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) require(condition, #condition, __LINE__)

enum { SLOTS = 6, LONE_SLOTS = 2, MAX_DEPTH = 3, MAX_IDS = 64 };

typedef struct World World;

/* A machine's context. */
typedef struct Slot {
    World *world;
    sfsm_machine *machine;
    int entered;
    bool counted; /* false once its states have changed with no callback */
} Slot;

struct World {
    test_dice *dice;
    test_heap *heap;
    sfsm_allocator allocator;
    sfsm_chart *const *charts; /* two, to reload between */
    sfsm_crowd *crowd;
    sfsm_value saves[2]; /* of a machine, and of the crowd */
    sfsm_snapshot *snapshots[2];
    Slot slots[SLOTS];
    int depth, nested_calls_left;
    int crowd_calls; /* callbacks of members that are under way */
    bool travels;    /* whether it saves and reloads, after which enters and exits need not pair up */
};

static void require(bool holds, const char *condition, int line) {
    if (holds) return;
    (void)fprintf(stderr, "random_calls.c:%d: not so: %s\n", line, condition);
    abort();
}

static void call_machine(Slot *slot);
static void call_crowd(World *world);

static uint64_t some_key(World *world) {
    return sfsm_crowd_is_keyed(world->crowd) ? roll(world->dice, 2 * MAX_IDS) : 0;
}

/* A member with no slot. */
static void spawn_stranger(World *world) {
    if (sfsm_crowd_count(world->crowd, SFSM_NONE) < MAX_IDS)
        sfsm_spawn(world->crowd, &(sfsm_machine_desc){.key = some_key(world)}, NULL);
}

/* Any member, with a slot or with none, may be the victim, again and again, as when several archers kill one target. */
static void harass(World *world) {
    size_t count = sfsm_crowd_count(world->crowd, SFSM_NONE);
    sfsm_machine *victim = count ? sfsm_crowd_at(world->crowd, roll(world->dice, (uint32_t)count)) : NULL;
    if (!world->crowd_calls) return; /* a freed handle would be gone at once */
    bool may_free = victim && !sfsm_context(victim);
    for (uint32_t times = 1 + roll(world->dice, 3); times--;) {
        switch (roll(world->dice, 6)) {
        case 0: sfsm_close(victim); break;
        case 1:
        case 2: sfsm_free(may_free ? victim : NULL); break;
        case 3: sfsm_send(victim, 1, NULL); break;
        case 4: sfsm_set_tier(victim, roll(world->dice, 3)); break;
        default: spawn_stranger(world);
        }
    }
}

static void meddle(const sfsm_call *call) {
    Slot *slot = call->context;
    if (!slot) return;
    World *world = slot->world;
    if (world->depth == MAX_DEPTH || !world->nested_calls_left || !one_in(world->dice, 3)) return;
    world->nested_calls_left--;
    world->depth++;
    bool is_member = sfsm_crowd_of(call->machine) != NULL;
    world->crowd_calls += is_member;
    switch (roll(world->dice, 10)) {
    case 8:
    case 9: harass(world); break;
    case 0: sfsm_fail(call->machine, "on purpose"); break;
    case 1: call_crowd(world); break;
    case 2:
    case 3: call_machine(&world->slots[roll(world->dice, SLOTS)]); break;
    default: call_machine(slot);
    }
    world->crowd_calls -= is_member;
    world->depth--;
}

static void count_visit(const sfsm_call *call, int change) {
    Slot *slot = call->context;
    if (slot) slot->entered += change;
    meddle(call);
}

static void on_enter(const sfsm_call *call) { count_visit(call, 1); }
static void on_exit_state(const sfsm_call *call) { count_visit(call, -1); }

static void on_notice(const sfsm_call *call, const sfsm_notice *notice) {
    REQUIRE(strlen(notice->kind) > 0 && notice->name != NULL);
    meddle(call);
}

static void routine(const sfsm_call *call, sfsm_task *task) {
    meddle(call);
    if (task->cancelled || task->stage == 3) return;
    if (task->stage++ == 1)
        sfsm_call_state(call->machine, &(sfsm_request_desc){.verb = SFSM_PUSH, .name = "s2"});
    else
        sfsm_wait(call->machine, 0.25);
}

/* Now and then one past each end. */
static sfsm_id some_id(World *world, sfsm_chart *chart, sfsm_kind kind) {
    return roll(world->dice, sfsm_count(chart, kind) + 2);
}

static sfsm_value some_value(World *world) {
    static const sfsm_field fields[] = {{"amount", {.type = SFSM_NUMBER, .as.number = 3}}, {0}};
    switch (roll(world->dice, 6)) {
    case 0: return sfsm_number(roll(world->dice, 5));
    case 1: return sfsm_boolean(one_in(world->dice, 2));
    case 2: return sfsm_text("a borrowed text");
    case 3: return sfsm_fields(fields);
    default: return sfsm_nil();
    }
}

static sfsm_request_desc some_request(World *world, sfsm_chart *chart) {
    static const sfsm_verb verbs[] = {SFSM_SEND, SFSM_SEND, SFSM_SEND, SFSM_GO,
                                      SFSM_GO,   SFSM_PUSH, SFSM_POP,  SFSM_RESET};
    static const sfsm_item sequence[] = {{.name = "s2"}, {.state = 1, .data = {.type = SFSM_NUMBER}}};
    sfsm_request_desc request = {.verb = PICK(world->dice, verbs)};
    request.value = some_value(world);
    if (request.verb == SFSM_PUSH && one_in(world->dice, 2)) {
        request.sequence = sequence;
        request.count = 1 + roll(world->dice, 2);
    } else if (request.verb == SFSM_SEND && one_in(world->dice, 8)) {
        request.name = "undeclared";
    } else {
        request.id = some_id(world, chart, request.verb == SFSM_SEND ? SFSM_EVENT : SFSM_STATE);
    }
    return request;
}

static void check_status(const World *world, sfsm_status status, const char *message) {
    if (status < 0) REQUIRE(strlen(message) > 0);
    if (status == SFSM_NO_MEMORY) REQUIRE(world->heap->refusals > 0);
}

sfsm_chart *chart_for_calls(test_dice *dice, test_heap *heap) {
    sfsm_error error;
    random_chart_desc desc = {.allocator = heap_allocator(heap), .columns = one_in(dice, 4)};
    if (!one_in(dice, 4)) {
        desc.enter = on_enter;
        desc.exit = on_exit_state;
        desc.action = desc.columns ? NULL : meddle;
        desc.routine = one_in(dice, 2) ? routine : NULL;
    }
    sfsm_chart *chart = random_chart(dice, &desc, &error);
    if (!chart) REQUIRE(error.status == SFSM_NO_MEMORY);
    return chart;
}

static void fill(Slot *slot) {
    World *world = slot->world;
    sfsm_error error;
    *slot = (Slot){.world = world, .counted = true};
    sfsm_machine_desc desc = {.context = slot,
                              .seed = 1 + roll(world->dice, 8),
                              .allocator = world->allocator,
                              .vars = (sfsm_field[]){{"word", sfsm_text("given")}, {0}}};
    if (slot >= world->slots + LONE_SLOTS) desc.key = some_key(world);
    if (slot < world->slots + LONE_SLOTS)
        slot->machine = sfsm_new(world->charts[0], &desc, &error);
    else
        slot->machine = sfsm_spawn(world->crowd, &desc, &error);
    if (!slot->machine) check_status(world, error.status, error.message);
}

/* A machine that is freed in a callback may run on until the call is over, so it gives up its context first. */
static void empty(Slot *slot) {
    sfsm_machine *machine = slot->machine;
    slot->machine = NULL;
    sfsm_set_context(machine, NULL);
    sfsm_free(machine);
}

static void look_at(const Slot *slot) {
    sfsm_machine *machine = slot->machine;
    sfsm_id ids[MAX_IDS];
    size_t leaves = sfsm_states(machine, ids, MAX_IDS), entries = sfsm_stack(machine, NULL, 0);
    REQUIRE(leaves <= MAX_IDS);
    REQUIRE(sfsm_state(machine) == (leaves ? ids[0] : SFSM_NONE));
    for (size_t i = 0; i < leaves; i++) REQUIRE(sfsm_name(sfsm_chart_of(machine), SFSM_STATE, ids[i]) != NULL);
    (void)sfsm_time(machine, some_id(slot->world, sfsm_chart_of(machine), SFSM_STATE));
    (void)sfsm_is(machine, some_id(slot->world, sfsm_chart_of(machine), SFSM_STATE));
    (void)sfsm_var(machine, some_id(slot->world, sfsm_chart_of(machine), SFSM_VAR));
    if (slot->world->depth) return;
    REQUIRE((leaves == 0) == (entries == 0));
    if (slot->counted) REQUIRE(sfsm_closed(machine) ? slot->entered == 0 : slot->entered >= 0);
}

static sfsm_status keep_save(sfsm_status status, sfsm_value *kept, const sfsm_value *save) {
    REQUIRE((status == SFSM_OK) == (save->type == SFSM_RECORD));
    if (status != SFSM_OK) return status;
    sfsm_release(*kept);
    *kept = *save;
    return status;
}

static sfsm_status drop_moves(sfsm_status status, const sfsm_value *moves) {
    sfsm_release(*moves);
    return status;
}

/* Saves and snapshots pass between machines, and between the two charts. */
static sfsm_status travel_in_time(Slot *slot) {
    World *world = slot->world;
    sfsm_machine *machine = slot->machine;
    sfsm_value out = sfsm_nil();
    uint32_t choice = roll(world->dice, 5);
    if (choice > 1) slot->counted = false;
    switch (choice) {
    case 0: return keep_save(sfsm_save(machine, NULL, &out), &world->saves[0], &out);
    case 1: return sfsm_take_snapshot(machine, &world->snapshots[0]);
    case 2: return sfsm_restore(machine, world->saves[one_in(world->dice, 10)], NULL);
    case 3: return sfsm_rewind(machine, world->snapshots[one_in(world->dice, 10)]);
    default: return drop_moves(sfsm_reload(machine, world->charts[roll(world->dice, 2)], &out), &out);
    }
}

static sfsm_status change_machine(Slot *slot) {
    World *world = slot->world;
    sfsm_machine *machine = slot->machine;
    sfsm_chart *chart = sfsm_chart_of(machine);
    sfsm_request_desc request = some_request(world, chart);
    sfsm_verb verb;
    sfsm_id id;
    switch (roll(world->dice, 32)) {
    case 0: return sfsm_act(machine, 0.25);
    case 1: return sfsm_poll(machine);
    case 2: return sfsm_draw(machine);
    case 3: return sfsm_halt(machine);
    case 4: return sfsm_peek(machine, &verb, &id);
    case 5: return sfsm_can(machine, &request);
    case 6: return sfsm_watch(machine, one_in(world->dice, 2) ? on_notice : NULL, NULL);
    case 7: return sfsm_set_var(machine, some_id(world, chart, SFSM_VAR), request.value);
    case 8: return sfsm_set_var(machine, sfsm_var_id(chart, "fuel"), sfsm_number(4));
    case 9: return one_in(world->dice, 2) ? sfsm_wait(machine, 0) : sfsm_call_state(machine, &request);
    case 10: return one_in(world->dice, 3) ? sfsm_close(machine) : sfsm_start(machine);
    case 11: return one_in(world->dice, 3) ? (empty(slot), SFSM_OK) : SFSM_OK;
    case 12:
    case 13:
    case 14: return world->travels ? travel_in_time(slot) : SFSM_OK;
    default: return one_in(world->dice, 2) ? sfsm_update(machine, 0.25) : sfsm_request(machine, &request);
    }
}

static void call_machine(Slot *slot) {
    World *world = slot->world;
    if (!world->depth && slot->machine && sfsm_closed(slot->machine) && one_in(world->dice, 2)) empty(slot);
    if (!slot->machine) {
        /* Its callbacks could otherwise fill the slot again while it starts. */
        if (!world->depth) fill(slot);
        return;
    }
    sfsm_status status = change_machine(slot);
    if (!slot->machine) return;
    check_status(world, status, sfsm_message(slot->machine));
    look_at(slot);
}

static sfsm_status copy_columns(World *world) {
    sfsm_crowd *crowd = world->crowd;
    double column[MAX_IDS];
    sfsm_id states[MAX_IDS];
    size_t count = sfsm_crowd_count(crowd, SFSM_NONE), found = 0;
    if (count > MAX_IDS) return SFSM_OK;
    sfsm_id state = some_id(world, sfsm_crowd_chart(crowd), SFSM_STATE);
    for (sfsm_cursor cursor = {0}; sfsm_crowd_next(crowd, state, &cursor);) found++;
    REQUIRE(found == sfsm_crowd_count(crowd, state));
    sfsm_status status = sfsm_crowd_states(crowd, states, count);
    for (size_t i = 0; status == SFSM_OK && i < count; i++) REQUIRE(states[i] == sfsm_state(sfsm_crowd_at(crowd, i)));
    status = sfsm_crowd_get(crowd, some_id(world, sfsm_crowd_chart(crowd), SFSM_VAR), column, count);
    return status == SFSM_OK ? sfsm_crowd_set(crowd, some_id(world, sfsm_crowd_chart(crowd), SFSM_VAR), column, count)
                             : status;
}

/* A rewind can bring a member back with the context of a slot that has another by now. */
static sfsm_status evict_revenants(sfsm_crowd *crowd, sfsm_status status) {
    sfsm_cursor cursor = {0};
    for (sfsm_machine *member; status == SFSM_OK && (member = sfsm_crowd_next(crowd, SFSM_NONE, &cursor)) != NULL;) {
        const Slot *slot = sfsm_context(member);
        if (slot && slot->machine != member) sfsm_set_context(member, NULL);
    }
    return status;
}

static sfsm_status take_crowd_through_time(World *world) {
    sfsm_crowd *crowd = world->crowd;
    sfsm_value out = sfsm_nil();
    uint32_t choice = roll(world->dice, 5);
    for (int i = LONE_SLOTS; choice > 1 && i < SLOTS; i++) world->slots[i].counted = false;
    switch (choice) {
    case 0: return keep_save(sfsm_crowd_save(crowd, NULL, &out), &world->saves[1], &out);
    case 1: return sfsm_crowd_take_snapshot(crowd, &world->snapshots[1]);
    case 2: return sfsm_crowd_restore(crowd, world->saves[!one_in(world->dice, 10)], NULL);
    case 3: return evict_revenants(crowd, sfsm_crowd_rewind(crowd, world->snapshots[!one_in(world->dice, 10)]));
    default: return drop_moves(sfsm_crowd_reload(crowd, world->charts[roll(world->dice, 2)], &out), &out);
    }
}

static sfsm_status change_crowd(World *world) {
    sfsm_crowd *crowd = world->crowd;
    sfsm_request_desc request = some_request(world, sfsm_crowd_chart(crowd));
    switch (roll(world->dice, 10)) {
    case 0: return sfsm_crowd_request(crowd, &request);
    case 1: return copy_columns(world);
    case 2: return sfsm_crowd_set_shared(crowd, some_id(world, sfsm_crowd_chart(crowd), SFSM_VAR), request.value);
    case 3: spawn_stranger(world); return SFSM_OK;
    case 4:
    case 5: return world->travels ? take_crowd_through_time(world) : SFSM_OK;
    case 6:
        if (one_in(world->dice, 4)) sfsm_crowd_changes(crowd, &(size_t){0});
        return sfsm_crowd_update_tier(crowd, roll(world->dice, 3), 0.25);
    default: return sfsm_crowd_update(crowd, 0.25);
    }
}

/* No handle serves two members, and their keys rise. */
static void check_members(sfsm_crowd *crowd) {
    size_t count = 0;
    uint64_t next_key = 0;
    sfsm_cursor cursor = {0};
    for (const sfsm_machine *member; (member = sfsm_crowd_next(crowd, SFSM_NONE, &cursor)) != NULL; count++) {
        REQUIRE(sfsm_key(member) >= next_key && sfsm_crowd_find(crowd, sfsm_key(member)) == member);
        next_key = sfsm_key(member) + 1;
    }
    REQUIRE(count == sfsm_crowd_count(crowd, SFSM_NONE));
}

static void call_crowd(World *world) {
    sfsm_status status = change_crowd(world);
    if (!world->depth && one_in(world->dice, 4)) check_members(world->crowd);
    check_status(world, status, sfsm_crowd_message(world->crowd));
}

static void run(World *world, int count) {
    size_t refusals_when_mended = 0;
    for (int i = 0; i < count; i++) {
        if (i == count / 2) {
            world->heap->fail_from = 0;
            refusals_when_mended = world->heap->refusals;
        }
        world->nested_calls_left = 20;
        if (one_in(world->dice, 4))
            call_crowd(world);
        else
            call_machine(&world->slots[roll(world->dice, SLOTS)]);
    }
    REQUIRE(world->heap->refusals == refusals_when_mended);
    world->nested_calls_left = 0;
    for (Slot *slot = world->slots; slot < world->slots + SLOTS; slot++) {
        if (!slot->machine) continue;
        REQUIRE(sfsm_update(slot->machine, 0.25) != SFSM_NO_MEMORY);
        sfsm_close(slot->machine);
        REQUIRE(sfsm_closed(slot->machine));
        look_at(slot);
        empty(slot);
    }
}

void make_random_calls(sfsm_chart *const charts[2], test_dice *dice, test_heap *heap, int count) {
    World world = {
        .dice = dice, .heap = heap, .allocator = heap_allocator(heap), .charts = charts, .travels = one_in(dice, 2)};
    for (int i = 0; i < SLOTS; i++) world.slots[i].world = &world;
    world.crowd =
        sfsm_crowd_new(charts[0], &(sfsm_crowd_desc){.allocator = world.allocator, .keyed = one_in(dice, 2)}, NULL);
    if (world.crowd) {
        run(&world, count);
        sfsm_crowd_free(world.crowd);
    }
    for (int i = 0; i < 2; i++) {
        sfsm_release(world.saves[i]);
        sfsm_snapshot_free(world.snapshots[i]);
    }
    REQUIRE(heap->blocks == 0);
}
