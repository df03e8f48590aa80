/* On a thread with just SFSM_LUA_STACK bytes of stack, the deepest scripts either work or are refused. */
#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <stackfsm_lua.h>

#include "support.h"

/* A sanitizer's frames are several times larger. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { STACK = 8 * SFSM_LUA_STACK };
#else
enum { STACK = SFSM_LUA_STACK };
#endif

/* `deepest` does all that takes the most stack by itself. `bottom` calls it where the nesting has just been refused. */
static const char prelude[] =
    "fsm = require 'stackfsm' state = fsm.state\n"
    "function deepest()\n"
    "  local nest, data = state 's0' { update = 'x = ' .. ('abs('):rep(EXPRESSION) .. 'x' .. (')'):rep(EXPRESSION) }, "
    "{}\n"
    "  for i = 1, 190 do nest, data = state('s' .. i) { nest }, { data } end\n"
    "  local chart = fsm.chart 'c' { vars = { x = 0 }, nest, state 'b' { data = data } }\n"
    "  local m = chart:new()\n"
    "  m:push('b', data)\n"
    "  chart:restore(m:save())\n"
    "end\n"
    "EXPRESSION = 190\n"
    "function bottom(f)\n"
    "  local ok, problem = pcall(f)\n"
    "  if not ok then tries = (tries or 0) + 1; if tries < 20 then pcall(deepest) end; error(problem, 0) end\n"
    "end\n";

typedef struct Run {
    const char *script;
    char problem[1 << 16]; /* each level adds its chart and state before the cause */
} Run;

static void *run_script(void *argument) {
    Run *run = argument;
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    sfsm_lua_open(L, NULL);
    if (luaL_dostring(L, prelude) || luaL_dostring(L, run->script))
        snprintf(run->problem, sizeof run->problem, "%s", lua_tostring(L, -1));
    lua_close(L);
    return NULL;
}

static void expect(const char *problem, const char *script) {
    Run run = {.script = script};
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    assert_int_equal(pthread_attr_setstacksize(&attributes, STACK), 0);
    assert_int_equal(pthread_create(&thread, &attributes, run_script, &run), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    if (problem)
        assert_contains(run.problem, problem);
    else
        assert_string_equal(run.problem, "");
}

TEST(a_script_within_every_limit_works) { expect(NULL, "deepest()"); }

TEST(endless_nesting_is_refused) {
    expect("stack overflow", "local c; local function again() c:new():send 'e' end\n"
                             "c = fsm.chart 'c' { state 'a' { { on = 'e', action = function() bottom(again) end } } }\n"
                             "again()");
    expect("stack overflow", "local c; local function again() c:new():update(1) end\n"
                             "c = fsm.chart 'c' { state 'a' { routine = function() bottom(again) end } } again()");
    expect("stack overflow", "local c; local function again() local k = c:crowd() k:spawn() k:update(1) end\n"
                             "c = fsm.chart 'c' { state 'a' { update = function() bottom(again) end } } again()");
    expect("'decode' failed",
           "local m = fsm.chart 'c' { state 'a' {} }:new() m:push('a', print)\n"
           "local function again() m:chart():restore(SAVE, { decode = function() bottom(again) end }) end\n"
           "SAVE = m:save { encode = function() return 1 end } again()");
}

RUN_TESTS(cmocka_unit_test(a_script_within_every_limit_works), cmocka_unit_test(endless_nesting_is_refused))
