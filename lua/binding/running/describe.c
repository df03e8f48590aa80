/* chart:describe(): the core's description, in which each Lua function also has its place in the source. */
#include <stdlib.h>

#include "../runtime/arguments.h"
#include "../runtime/chart.h"
#include "../runtime/values.h"
#include "../script/lines.h"
#include "methods.h"

/* By the address of each Callback: its function, and a number that tells it from the others. */
enum { CODE_AT = 2, FUNCTIONS_AT, NUMBERS_AT };

/* No callback lies deeper than states[i].callbacks.enter. */
enum { CALLBACK_DEPTH = 4 };

/* The core names a native callback "FN:USER", in hexadecimal, and a Lua function's USER is its Callback. */
static void locate_function(lua_State *L, int at) {
    sfl_push_raw(L, at, "native");
    const char *identity = sfl_to_name(L, -1), *user = identity ? strchr(identity, ':') : NULL;
    if (!user) return;
    lua_pushnumber(L, (double)strtoull(user + 1, NULL, 16));
    lua_pushvalue(L, -1);
    if (lua_rawget(L, FUNCTIONS_AT) == LUA_TNIL) return;
    lua_Debug function;
    lua_getinfo(L, ">S", &function);
    lua_rawget(L, NUMBERS_AT);
    lua_pushfstring(L, "lua:%d", (int)lua_tointeger(L, -1));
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

/* The store's table is at `table_at`. Returns the first number that the next store may use. */
static int index_functions(lua_State *L, const Store *store, int table_at, int first_number) {
    for (const Callback *callback = store->callbacks; callback; callback = callback->next) {
        lua_pushnumber(L, (double)(uintptr_t)callback);
        lua_pushvalue(L, -1);
        lua_rawgeti(L, table_at, callback->slot);
        lua_rawset(L, FUNCTIONS_AT);
        lua_pushinteger(L, first_number + callback->slot);
        lua_rawset(L, NUMBERS_AT);
    }
    return first_number + store->size;
}

/* A composed chart calls the functions of the charts that it was made from too. */
static void index_all_functions(lua_State *L, const Store *code) {
    int number = index_functions(L, code, CODE_AT, 0);
    if (lua_rawgeti(L, CODE_AT, CODE_SOURCES) == LUA_TTABLE)
        for (lua_pushnil(L); lua_next(L, NUMBERS_AT + 1); lua_pop(L, 1))
            number = index_functions(L, lua_touserdata(L, -2), lua_gettop(L), number);
    lua_settop(L, NUMBERS_AT);
}

int sfl_chart_describe(lua_State *L) {
    const Chart *chart = sfl_check_chart(L, 1);
    lua_settop(L, 1);
    sfl_push_code(L, 1);
    lua_newtable(L);
    lua_newtable(L);
    sfl_check_chart(L, 1); /* finalisers may have run */
    if (chart->code) index_all_functions(L, chart->code);
    CoreCall core_call;
    sfl_begin_own_call(L, chart->runtime, &core_call);
    sfsm_value description = sfsm_describe(chart->chart);
    if (description.type == SFSM_NIL) sfl_error(L, "out of memory");
    sfl_push_and_release(&core_call, description);
    lua_pushnil(L);
    if (lua_next(L, FUNCTIONS_AT)) {
        lua_pop(L, 2);
        locate_functions(L, lua_gettop(L), 0);
    }
    return 1;
}
