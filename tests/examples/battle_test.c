/* docs/examples/battle, which tests/bench/battle.c also checks against a switch. It loads scripts by stackfsm_lua.h. */
#include <stdlib.h>

#include "support.h"

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "../../docs/examples/battle/army.c"
#include "../../docs/examples/battle/world.c"
/* NOLINTEND(bugprone-suspicious-include) */

TEST(units_fight_die_and_are_stunned_and_a_steady_frame_allocates_nothing) {
    enum { FRAMES = 850 };
    static World world;
    char folder[1000];
    test_heap heap = {0};
    Army army;
    snprintf(folder, sizeof folder, "%s/docs/examples/battle", getenv("SOURCE_ROOT"));
    world_init(&world);
    army_raise(&army, &world, folder, heap_allocator(&heap));
    size_t deaths = 0, stunned = 0, quiet_frames = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        size_t allocations = heap.allocations;
        world_sense(&world);
        army_think(&army);
        deaths += world.dead_count;
        quiet_frames += frame >= FRAMES - 100 && heap.allocations == allocations;
    }
    for (int kind = 0; kind < KINDS; kind++) {
        stunned += sfsm_crowd_count(army.crowds[kind], sfsm_state_id(sfsm_crowd_chart(army.crowds[kind]), "stunned"));
        assert_int_equal(sfsm_crowd_last_frame(army.crowds[kind]).by_row, 0);
    }
    assert_true(deaths > 100 && stunned > 100);
    assert_int_equal(quiet_frames, 100);
    army_free(&army);
    assert_int_equal(heap.blocks, 0);
}

RUN_TESTS(cmocka_unit_test(units_fight_die_and_are_stunned_and_a_steady_frame_allocates_nothing))
