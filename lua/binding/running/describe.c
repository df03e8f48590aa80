/* chart:describe(): the core's description, in which each Lua function also has its place in the source. */
#include <stdlib.h>

#include "../runtime/arguments.h"
#include "../runtime/chart.h"
#include "../runtime/values.h"
#include "../script/lines.h"
#include "methods.h"

enum { CODE_AT = 2, SLOTS_AT };

/* No callback lies deeper than states[i].callbacks.enter. */
enum { CALLBACK_DEPTH = 4 };

/* The core names a native callback "FN:USER", in hexadecimal, and a Lua function's USER is its Callback. */
static void locate_function(lua_State *L, int at) {
    sfl_push_raw(L, at, "native");
    const char *identity = sfl_to_name(L, -1), *user = identity ? strchr(identity, ':') : NULL;
    if (!user) return;
    lua_pushnumber(L, (double)strtoull(user + 1, NULL, 16));
    if (lua_rawget(L, SLOTS_AT) == LUA_TNIL) return;
    int slot = (int)lua_tointeger(L, -1);
    lua_Debug function;
    lua_rawgeti(L, CODE_AT, slot);
    lua_getinfo(L, ">S", &function);
    lua_pushfstring(L, "lua:%d", slot);
    lua_setfield(L, at, "native");
    if (function.linedefined <= 0) return;
    lua_pushstring(L, sfl_file_of(&function));
    lua_setfield(L, at, "file");
    lua_pushinteger(L, function.linedefined);
    lua_setfield(L, at, "line");
}

/* A `data` or `meta` may be the user's own table, which is left alone. */
static void locate_functions(lua_State *L, int at, int depth) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    for (lua_pushnil(L); depth < CALLBACK_DEPTH && lua_next(L, at); lua_pop(L, 1)) {
        const char *key = sfl_to_name(L, -2);
        if (lua_istable(L, -1) && !(key && (strcmp(key, "data") == 0 || strcmp(key, "meta") == 0)))
            locate_functions(L, lua_gettop(L), depth + 1);
    }
    lua_settop(L, at);
    locate_function(L, at);
    lua_settop(L, at);
}

int sfl_chart_describe(lua_State *L) {
    const Chart *chart = sfl_check_chart(L, 1);
    lua_settop(L, 1);
    sfl_push_code(L, 1);
    lua_newtable(L);
    sfl_check_chart(L, 1); /* finalisers may have run */
    for (const Callback *callback = chart->code ? chart->code->callbacks : NULL; callback; callback = callback->next) {
        lua_pushnumber(L, (double)(uintptr_t)callback);
        lua_pushinteger(L, callback->slot);
        lua_rawset(L, SLOTS_AT);
    }
    Frame frame;
    sfl_own_frame(L, chart->runtime, &frame);
    sfsm_value description = sfsm_describe(chart->chart);
    if (description.type == SFSM_NIL) sfl_error(L, "out of memory");
    sfl_push_and_release(&frame, description);
    if (chart->code) locate_functions(L, lua_gettop(L), 0);
    return 1;
}
