/* All the glue between an engine's arrays and its crowds. */
#include "army.h"

#include <stdio.h>
#include <stdlib.h>

static void give_up(const char *message) {
    fprintf(stderr, "%s\n", message);
    exit(1);
}

static void check(const sfsm_crowd *crowd, sfsm_status status) {
    if (status < SFSM_OK) give_up(sfsm_crowd_message(crowd));
}

/* ---- What the scripts call ---- */

static uint32_t entity_of(const sfsm_call *call) { return (uint32_t)sfsm_key(call->machine); }

static sfsm_value play(const sfsm_call *call, const sfsm_value *args, int count) {
    (void)count;
    world_play(call->user, entity_of(call), (int)args[0].as.number);
    return sfsm_nil();
}

static sfsm_value strike(const sfsm_call *call, const sfsm_value *args, int count) {
    (void)count;
    world_strike(call->user, entity_of(call), args[0].as.number);
    return sfsm_nil();
}

static sfsm_value die(const sfsm_call *call, const sfsm_value *args, int count) {
    (void)args, (void)count;
    world_die(call->user, entity_of(call));
    return sfsm_nil();
}

/* ---- Setting up ---- */

static void bind(sfsm_crowd *crowd, const char *name, double *items) {
    check(crowd, sfsm_crowd_bind(crowd, sfsm_var_id(sfsm_crowd_chart(crowd), name),
                                 &(sfsm_array){.items = items, .count = UNITS}));
}

static sfsm_crowd *load_crowd(World *world, const char *path, sfsm_allocator allocator) {
    const sfsm_function api[] = {
        {"play", "n->", play, world}, {"strike", "n->", strike, world}, {"die", "->", die, world}, {0}};
    sfsm_error error;
    sfsm_chart *chart = sfsm_load(path, &(sfsm_load_desc){.functions = api}, &error);
    sfsm_crowd *crowd =
        chart ? sfsm_crowd_new(chart, &(sfsm_crowd_desc){.keyed = true, .allocator = allocator}, &error) : NULL;
    if (!crowd) give_up(error.message);
    sfsm_chart_free(chart);
    bind(crowd, "x", world->x);
    bind(crowd, "y", world->y);
    bind(crowd, "target_x", world->target_x);
    bind(crowd, "target_y", world->target_y);
    bind(crowd, "dist", world->dist);
    return crowd;
}

static void spawn(Army *army, uint32_t entity) {
    const World *world = army->world;
    sfsm_error error;
    if (!sfsm_spawn(army->crowds[world->kind[entity]], &(sfsm_machine_desc){.key = entity, .tier = world->tier[entity]},
                    &error))
        give_up(error.message);
}

void army_raise(Army *army, World *world, const char *folder, sfsm_allocator allocator) {
    static const char *const scripts[KINDS] = {"knight", "archer", "wolf"};
    army->world = world;
    for (int kind = 0; kind < KINDS; kind++) {
        char path[1024];
        snprintf(path, sizeof path, "%s/%s.lua", folder, scripts[kind]);
        army->crowds[kind] = load_crowd(world, path, allocator);
        army->hit[kind] = sfsm_event_id(sfsm_crowd_chart(army->crowds[kind]), "hit");
        army->stun[kind] = sfsm_event_id(sfsm_crowd_chart(army->crowds[kind]), "stun");
    }
    for (uint32_t entity = 0; entity < UNITS; entity++) spawn(army, entity);
}

void army_free(Army *army) {
    for (int kind = 0; kind < KINDS; kind++) sfsm_crowd_free(army->crowds[kind]);
}

/* ---- A frame ---- */

static sfsm_machine *mind_of(const Army *army, uint32_t entity) {
    return sfsm_crowd_find(army->crowds[army->world->kind[entity]], entity);
}

/* Finding a member starts to fetch it from memory. Each step finds all of its members first, so the waits overlap. */
void army_think(Army *army) {
    World *world = army->world;
    sfsm_machine **minds = army->minds;
    for (uint32_t i = 0; i < world->retiered_count; i++) minds[i] = mind_of(army, world->retiered[i]);
    for (uint32_t i = 0; i < world->retiered_count; i++) {
        uint32_t entity = world->retiered[i];
        check(army->crowds[world->kind[entity]], sfsm_set_tier(minds[i], world->tier[entity]));
    }
    for (int kind = 0; kind < KINDS; kind++) {
        sfsm_crowd *crowd = army->crowds[kind];
        check(crowd, sfsm_crowd_update_tier(crowd, 0, FRAME_SECONDS));
        check(crowd, sfsm_crowd_update_tier(crowd, 1 + world->frame % FAR_TIERS, FAR_TIERS * FRAME_SECONDS));
    }
    for (uint32_t i = 0; i < world->blow_count; i++) minds[i] = mind_of(army, world->blows[i].victim);
    for (uint32_t i = 0; i < world->blow_count; i++) {
        const Blow *blow = &world->blows[i];
        int kind = world->kind[blow->victim];
        sfsm_machine *victim = minds[i];
        check(army->crowds[kind],
              sfsm_send(victim, army->hit[kind], (sfsm_field[]){{"damage", sfsm_number(blow->damage)}, {0}}));
        if (blow->stuns) check(army->crowds[kind], sfsm_send(victim, army->stun[kind], NULL));
    }
    for (uint32_t i = 0; i < world->dead_count; i++) minds[i] = mind_of(army, world->dead[i]);
    for (uint32_t i = 0; i < world->dead_count; i++) {
        sfsm_free(minds[i]);
        world_recruit(world, world->dead[i]);
        spawn(army, world->dead[i]);
    }
}
