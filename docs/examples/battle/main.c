/* Fifty thousand scripted units inside an engine: battle docs/examples/battle. army.c has the part that uses stackfsm.
 */
#include <stdio.h>

#include "army.h"

int main(int argc, char **argv) {
    static World world;
    static Army army;
    world_init(&world);
    army_raise(&army, &world, argc > 1 ? argv[1] : ".", (sfsm_allocator){0});

    for (int second = 1; second <= 5; second++) {
        size_t blows = 0, stunned = 0;
        for (int frame = 0; frame < 60; frame++) {
            world_sense(&world);
            army_think(&army);
            blows += world.blow_count;
        }
        for (int kind = 0; kind < KINDS; kind++)
            stunned +=
                sfsm_crowd_count(army.crowds[kind], sfsm_state_id(sfsm_crowd_chart(army.crowds[kind]), "stunned"));
        printf("second %d: %zu blows, %zu units stunned\n", second, blows, stunned);
    }
    army_free(&army);
    return 0;
}
