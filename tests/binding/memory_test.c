/* Runs each piece of work in memory_cases.lua with allocation N and all later ones refused, for every N. Lua and the
 * core share the one heap. Afterwards the case's objects must work, and closing the state must free everything. */
#include "lua_heap.h"

static void must(lua_State *L, int status, size_t refused) {
    if (status != LUA_OK) fail_msg("with allocation %zu refused: %s", refused, lua_tostring(L, -1));
}

/* A case is a function that sets things up, and returns the work and a check. */
static void sweep(const char *name) {
    test_heap heap = {0};
    sfsm_allocator allocator = heap_allocator(&heap);
    lua_State *L = open_lua_in(&allocator, "binding/memory_cases.lua");
    size_t refused = 0;
    do {
        lua_settop(L, 1);
        lua_gc(L, LUA_GCCOLLECT, 0);
        lua_getfield(L, 1, name);
        must(L, lua_pcall(L, 0, 2, 0), refused);
        lua_insert(L, -2);
        heap.refusals = 0;
        heap.fail_from = heap.allocations + ++refused;
        int status = lua_pcall(L, 0, 0, 0);
        heap.fail_from = 0;
        if (!heap.refusals) must(L, status, 0);
        if (status != LUA_OK) assert_contains(lua_tostring(L, -1), "memory");
        lua_settop(L, 2);
        lua_pushboolean(L, status == LUA_OK);
        must(L, lua_pcall(L, 1, 0, 0), refused);
    } while (heap.refusals);
    assert_true(refused > 5);
    lua_close(L);
    assert_int_equal(heap.blocks, 0);
}

TEST(declaring) { sweep("declaring"); }
TEST(composing) { sweep("composing"); }
TEST(loading) { sweep("loading"); }
TEST(running) { sweep("running"); }
TEST(routines) { sweep("routines"); }
TEST(crowds) { sweep("crowds"); }
TEST(saving) { sweep("saving"); }
TEST(scenarios) { sweep("scenarios"); }
TEST(loading_machines) { sweep("loading_machines"); }
TEST(reloading) { sweep("reloading"); }

TEST(a_private_state) {
    const char *text = "local fsm = require 'stackfsm' return fsm.chart 'c' { vars = { n = 0 },\n"
                       "fsm.state 'a' { data = {}, update = function(_, m) m:push('a', {}) m.vars.n = 1 end } }";
    test_heap heap = {.refusals = 1};
    /* LuaJIT's own lua_newstate crashes if one of its first few allocations fails. */
    for (size_t refused = LUA_VERSION_NUM == 501 ? 9 : 1; heap.refusals; refused++) {
        heap = (test_heap){.fail_from = refused};
        sfsm_error error;
        sfsm_chart *chart =
            sfsm_load_string(text, strlen(text), &(sfsm_load_desc){.allocator = heap_allocator(&heap)}, &error);
        sfsm_machine *m = chart ? sfsm_new(chart, NULL, &error) : NULL;
        if (!m) assert_int_equal(error.status, SFSM_NO_MEMORY);
        if (m && sfsm_update(m, 0) != SFSM_OK) assert_contains(sfsm_message(m), "memory");
        heap.fail_from = 0;
        if (m) assert_ok(sfsm_update(m, 0));
        if (m) sfsm_free(m);
        sfsm_chart_free(chart);
        assert_int_equal(heap.blocks, 0);
    }
}

RUN_TESTS(cmocka_unit_test(declaring), cmocka_unit_test(composing), cmocka_unit_test(loading),
          cmocka_unit_test(running), cmocka_unit_test(routines), cmocka_unit_test(crowds), cmocka_unit_test(saving),
          cmocka_unit_test(scenarios), cmocka_unit_test(loading_machines), cmocka_unit_test(reloading),
          cmocka_unit_test(a_private_state))
