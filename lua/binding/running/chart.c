/* A chart's methods. */
#include "../runtime/chart.h"
#include "../runtime/values.h"
#include "../script/lines.h"
#include "../script/restricted.h"
#include "methods.h"

static int chart_name(lua_State *L) {
    lua_pushstring(L, sfsm_name(sfl_check_chart(L, 1)->chart, SFSM_STATE, SFSM_NONE));
    return 1;
}

/* The core has a copy, for C; Lua gets the very value that was declared. */
static int chart_meta(lua_State *L) {
    const Chart *self = sfl_check_chart(L, 1);
    lua_settop(L, 2);
    sfsm_id state = lua_isnil(L, 2) ? SFSM_NONE : sfl_check_id(L, self, SFSM_STATE, 2);
    sfsm_value meta = sfsm_meta(self->chart, state);
    sfl_push_code(L, 1);
    if (meta.type == SFSM_RECORD && lua_rawgeti(L, -1, CODE_METAS) == LUA_TTABLE) {
        lua_pushlightuserdata(L, meta.as.record);
        if (lua_rawget(L, -2) != LUA_TNIL) return 1;
    }
    CoreCall core_call;
    sfl_begin_own_call(L, self->runtime, &core_call);
    sfl_push_copy(&core_call, meta);
    return 1;
}

enum { CODE_AT = 2, ORIGIN_AT, TEXTS_AT };

static void add_declaring_files(lua_State *L) {
    if (lua_rawgeti(L, CODE_AT, CODE_FILES) != LUA_TTABLE) return;
    int files_at = lua_gettop(L);
    for (lua_pushnil(L); lua_next(L, files_at); lua_pop(L, 1)) {
        size_t length = 0;
        const char *text = sfl_file_text(L, -1, &length);
        lua_pushvalue(L, -2);
        lua_pushlstring(L, text, length);
        lua_rawset(L, TEXTS_AT);
    }
}

/* The options hold the host's own functions, so a restricted script must not have them. */
static int chart_origin(lua_State *L) {
    sfl_check_chart(L, 1);
    if (sfl_caller_is_restricted(L)) sfl_error(L, "a restricted script cannot use 'origin'");
    lua_settop(L, 1);
    sfl_push_code(L, 1);
    lua_newtable(L);
    lua_newtable(L);
    add_declaring_files(L);
    if (lua_rawgeti(L, CODE_AT, CODE_ORIGIN) == LUA_TTABLE) {
        sfl_copy_pairs(L, lua_gettop(L), ORIGIN_AT);
        lua_getfield(L, ORIGIN_AT, "texts");
        sfl_copy_pairs(L, lua_gettop(L), TEXTS_AT);
    }
    lua_settop(L, TEXTS_AT);
    lua_setfield(L, ORIGIN_AT, "texts");
    return 1;
}

static int chart_check(lua_State *L) {
    sfl_check_chart(L, 1);
    return sfl_call_tool(L, "stackfsm.check");
}

static int chart_explore(lua_State *L) {
    sfl_check_chart(L, 1);
    lua_settop(L, 2);
    return sfl_call_tool(L, "stackfsm.explore");
}

static int chart_graph(lua_State *L) {
    sfl_check_chart(L, 1);
    return sfl_call_tool(L, "stackfsm.graph");
}

const luaL_Reg sfl_chart_methods[] = {{"new", sfl_chart_new},
                                      {"crowd", sfl_chart_crowd},
                                      {"restore", sfl_chart_restore},
                                      {"name", chart_name},
                                      {"meta", chart_meta},
                                      {"describe", sfl_chart_describe},
                                      {"check", chart_check},
                                      {"graph", chart_graph},
                                      {"explore", chart_explore},
                                      {"origin", chart_origin},
                                      {"describe_calls", sfl_chart_describe_calls},
                                      {NULL, NULL}};
