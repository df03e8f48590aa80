/* Ten million frames of soak.lua, with spawns, closes, errors, saves and reloads, keep memory flat. */
#include "lua_heap.h"

enum { ROUNDS = 10, FRAMES = 1000000, SLACK = 16 << 10 };

TEST(memory_stays_flat) {
    test_heap heap = {0};
    sfsm_allocator allocator = heap_allocator(&heap);
    lua_State *L = open_lua_in(&allocator, "limits/soak.lua");
    size_t warm = 0;
    for (int round = 1; round <= ROUNDS; round++) {
        lua_pushvalue(L, 1);
        lua_pushinteger(L, FRAMES);
        if (lua_pcall(L, 1, 0, 0) != LUA_OK) fail_msg("%s", lua_tostring(L, -1));
        print_message("# %zu bytes after %d frames\n", heap.bytes, round * FRAMES);
        if (round == 1) warm = heap.bytes;
        assert_in_range(heap.bytes, 1, warm + SLACK);
    }
    lua_close(L);
    assert_int_equal(heap.blocks, 0);
}

RUN_TESTS(cmocka_unit_test(memory_stays_flat))
