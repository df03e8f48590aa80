/* A stand-in for an engine. Dice take the place of its camera and its spatial query. */
#include "world.h"

#include <math.h>

/* The same for the same entity, frame and purpose, whatever the order of asking. */
static uint32_t dice(const World *world, uint32_t entity, uint32_t purpose, uint32_t sides) {
    uint64_t bits = (((uint64_t)world->frame * 8 + purpose) * UNITS + entity + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93U;
    return (uint32_t)(bits >> 32) % sides;
}

static uint8_t some_tier(const World *world, uint32_t entity) {
    return dice(world, entity, 0, 4) ? (uint8_t)(1 + dice(world, entity, 1, FAR_TIERS)) : 0;
}

static void find_target(World *world, uint32_t entity) {
    world->target[entity] = dice(world, entity, 2, UNITS);
    world->target_x[entity] = world->x[entity] + dice(world, entity, 3, 3200) / 100.0 - 16;
    world->target_y[entity] = world->y[entity] + dice(world, entity, 4, 3200) / 100.0 - 16;
}

static void place(World *world, uint32_t entity) {
    world->x[entity] = dice(world, entity, 6, 2000);
    world->y[entity] = dice(world, entity, 7, 2000);
}

void world_recruit(World *world, uint32_t entity) {
    uint8_t kind = world->kind_in_reserve;
    world->kind_in_reserve = world->kind[entity];
    world->kind[entity] = kind;
    place(world, entity);
}

void world_init(World *world) {
    for (uint32_t entity = 0; entity < UNITS; entity++) {
        world->kind[entity] = (uint8_t)dice(world, entity, 5, KINDS);
        world->tier[entity] = some_tier(world, entity);
        place(world, entity);
    }
}

void world_sense(World *world) {
    world->frame++;
    world->blow_count = world->dead_count = world->retiered_count = 0;
    for (uint32_t entity = 0; entity < UNITS; entity++) {
        if (world->animation[entity] == IDLE) find_target(world, entity);
        double dx = world->target_x[entity] - world->x[entity], dy = world->target_y[entity] - world->y[entity];
        world->dist[entity] = sqrt(dx * dx + dy * dy) + 0.01;
        if (dice(world, entity, 7, 800) || some_tier(world, entity) == world->tier[entity]) continue;
        world->tier[entity] = some_tier(world, entity);
        world->retiered[world->retiered_count++] = entity;
    }
}

void world_play(World *world, uint32_t entity, int animation) {
    world->animation[entity] = (uint8_t)animation;
    world->animations_played++;
}

void world_strike(World *world, uint32_t entity, double damage) {
    world_play(world, entity, ATTACK);
    world->blows[world->blow_count++] =
        (Blow){world->target[entity], damage, world->target[entity] % 10 == world->frame % 10};
}

void world_die(World *world, uint32_t entity) {
    uint32_t at = world->dead_count++;
    for (; at > 0 && world->dead[at - 1] > entity; at--) world->dead[at] = world->dead[at - 1];
    world->dead[at] = entity;
}
