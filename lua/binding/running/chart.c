/* A chart's methods. */
#include "../runtime/chart.h"
#include "../runtime/values.h"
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
    sfl_push_code(L, 1);
    if (state)
        lua_pushvalue(L, 2);
    else
        lua_pushboolean(L, true);
    if (lua_rawget(L, -2) != LUA_TNIL) return 1;
    Frame frame;
    sfl_own_frame(L, self->runtime, &frame);
    sfl_push_copy(&frame, sfsm_meta(self->chart, state));
    return 1;
}

static int chart_check(lua_State *L) {
    sfl_check_chart(L, 1);
    return sfl_call_tool(L, "stackfsm.check");
}

static int chart_graph(lua_State *L) {
    sfl_check_chart(L, 1);
    return sfl_call_tool(L, "stackfsm.graph");
}

const luaL_Reg sfl_chart_methods[] = {
    {"new", sfl_chart_new}, {"crowd", sfl_chart_crowd}, {"restore", sfl_chart_restore},
    {"name", chart_name},   {"meta", chart_meta},       {"describe", sfl_chart_describe},
    {"check", chart_check}, {"graph", chart_graph},     {NULL, NULL}};
