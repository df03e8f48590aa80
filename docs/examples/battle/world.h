/* The engine's side of the battle: arrays by entity number. It knows nothing of state machines. */
#ifndef BATTLE_WORLD_H
#define BATTLE_WORLD_H

#include <stdint.h>

enum { UNITS = 50000, KINDS = 3, FAR_TIERS = 4 };
enum { IDLE = 1, RUN, ATTACK, REST, REEL }; /* animations */
#define FRAME_SECONDS (1.0 / 60)

typedef struct Blow {
    uint32_t victim;
    double damage;
    int stuns;
} Blow;

typedef struct World {
    uint32_t frame;
    double x[UNITS], y[UNITS], target_x[UNITS], target_y[UNITS], dist[UNITS];
    uint32_t target[UNITS];
    uint8_t kind[UNITS], animation[UNITS], kind_in_reserve;
    uint8_t tier[UNITS]; /* 0 is near the camera, and thinks in every frame. The others take turns */

    /* What has happened in this frame. */
    Blow blows[UNITS];
    uint32_t dead[UNITS], retiered[UNITS]; /* both in order */
    uint32_t blow_count, dead_count, retiered_count;
    uint64_t animations_played;
} World;

void world_init(World *world);
/* Begins a frame: moves the camera, and finds each unit's target and how far away it is. */
void world_sense(World *world);
/* Gives a dead unit's entity number to a new one, of the kind that died before it. */
void world_recruit(World *world, uint32_t entity);

/* What units do. */
void world_play(World *world, uint32_t entity, int animation);
void world_strike(World *world, uint32_t entity, double damage);
void world_die(World *world, uint32_t entity);

#endif
