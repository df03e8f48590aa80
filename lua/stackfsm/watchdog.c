/* The module stackfsm.watchdog: stops Lua that never returns. A hook of debug.sethook's would miss coroutines. */
#include <lauxlib.h>
#include <lua.h>

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif

enum { INTERVAL = 10000, LIMIT = 100000000 }; /* instructions */

/* Instructions of the guarded call so far, or -1 outside one. The command has one Lua state. */
static long spent = -1;

/* Past the limit it fires at every instruction, so that pcall cannot swallow it. Coroutines inherit it. */
static void count(lua_State *L, lua_Debug *where) {
    if (spent >= 0 && spent < LIMIT) spent += INTERVAL;
    lua_sethook(L, count, LUA_MASKCOUNT, spent < LIMIT ? INTERVAL : 1);
    if (spent < LIMIT) return;
    lua_getinfo(L, "Sl", where);
    lua_pushfstring(L, "%s:%d: stopped after %d million instructions in one frame (is there an endless loop?)",
                    where->short_src, where->currentline, LIMIT / 1000000);
    lua_error(L);
}

/* pcall(f, ...), which fails once `f` has run too long. */
static int guarded_call(lua_State *L) {
    luaL_checkany(L, 1);
    spent = 0;
    lua_sethook(L, count, LUA_MASKCOUNT, INTERVAL);
    int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
    lua_sethook(L, NULL, 0, 0);
    spent = -1;
    luaL_checkstack(L, 1, NULL);
    lua_pushboolean(L, status == 0);
    lua_insert(L, 1);
    return lua_gettop(L);
}

/* feed(): gives a guarded call that is getting on with its work a fresh allowance. */
static int feed(lua_State *L) {
    (void)L;
    if (spent > 0) spent = 0;
    return 0;
}

EXPORT int luaopen_stackfsm_watchdog(lua_State *L) {
    lua_newtable(L);
    lua_pushcfunction(L, guarded_call);
    lua_setfield(L, -2, "pcall");
    lua_pushcfunction(L, feed);
    lua_setfield(L, -2, "feed");
    return 1;
}
