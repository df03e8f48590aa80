/* The units' minds: a crowd for each kind, tied to the world by entity number. */
#ifndef BATTLE_ARMY_H
#define BATTLE_ARMY_H

#include "stackfsm_lua.h"
#include "world.h"

typedef struct Army {
    World *world;
    sfsm_crowd *crowds[KINDS];
    sfsm_id hit[KINDS], stun[KINDS];
    sfsm_machine *minds[UNITS]; /* those that the frame is about to use */
} Army;

/* Loads the scripts from the folder, and spawns a member for each entity. These two print any failure, and exit. */
void army_raise(Army *army, World *world, const char *folder, sfsm_allocator allocator);
void army_think(Army *army);
void army_free(Army *army);

#endif
