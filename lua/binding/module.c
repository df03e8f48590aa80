/* The module `stackfsm`, and the metatables of its objects. */
#include "module.h"

#include "declaring/declare.h"
#include "declaring/scenarios.h"
#include "loading/load.h"
#include "loading/sandbox.h"
#include "running/explore.h"
#include "running/methods.h"
#include "running/vars.h"
#include "running/why.h"
#include "runtime/handles.h"
#include "runtime/values.h"

/* Metatables are hidden, so that a restricted script cannot change them for everyone. */
static void push_metatable(lua_State *L, const Runtime *runtime, Ref ref, const char *name, const luaL_Reg *functions) {
    lua_createtable(L, 0, 8);
    if (functions) luaL_setfuncs(L, functions, 0);
    lua_pushstring(L, name);
    lua_setfield(L, -2, "__name");
    lua_pushstring(L, name);
    lua_setfield(L, -2, "__metatable");
    lua_pushvalue(L, -1);
    sfl_set_ref(L, runtime, ref);
}

/* The room to spare makes it likely that a method is found at the first try. */
static void push_methods(lua_State *L, const luaL_Reg *const *lists) {
    lua_createtable(L, 0, 256);
    for (; *lists; lists++) luaL_setfuncs(L, *lists, 0);
}

static void add_methods(lua_State *L, Runtime *runtime) {
    runtime->add_hot_methods = sfl_add_hot_methods;
    int top = lua_gettop(L);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    push_metatable(L, runtime, META_STATE, "stackfsm.State", NULL);
    push_metatable(L, runtime, META_SHARED, "stackfsm.Shared", sfl_shared_metamethods);
    push_metatable(L, runtime, META_SNAPSHOT, "stackfsm.Snapshot", sfl_snapshot_metamethods);
    push_metatable(L, runtime, META_FOREIGN, "stackfsm.HostValue", sfl_foreign_metamethods);
    push_metatable(L, runtime, META_MEMBER_BOX, "stackfsm.Vars", sfl_vars_metamethods);

    push_metatable(L, runtime, META_LONE_BOX, "stackfsm.Vars", sfl_vars_metamethods);
    lua_pushcfunction(L, sfl_owner_gc);
    lua_setfield(L, -2, "__gc");

    push_metatable(L, runtime, META_CHART, "stackfsm.Chart", sfl_chart_metamethods);
    push_methods(L, (const luaL_Reg *[]){sfl_chart_methods, NULL});
    lua_setfield(L, -2, "__index");

    push_metatable(L, runtime, META_MACHINE, "stackfsm.Machine", sfl_machine_metamethods);
    push_methods(L, (const luaL_Reg *[]){sfl_machine_methods, sfl_machine_queries, sfl_machine_inspections,
                                         sfl_machine_saves, sfl_machine_scenarios, NULL});
    sfl_make_yielding(L, "wait");
    sfl_make_yielding(L, "call");
    lua_setfield(L, -2, "__index");

    push_metatable(L, runtime, META_CROWD, "stackfsm.Crowd", sfl_crowd_metamethods);
    push_methods(L, (const luaL_Reg *[]){sfl_crowd_methods, sfl_column_methods, sfl_crowd_saves, NULL});
    lua_pushcclosure(L, sfl_crowd_index, 1);
    lua_setfield(L, -2, "__index");
    lua_settop(L, top);
}

Runtime *sfl_open_runtime(lua_State *L) { return sfl_make_runtime(L, add_methods); }

int luaopen_stackfsm_novel(lua_State *L) {
    sfl_open_runtime(L);
    return sfl_open_novel(L);
}

static int utf8_span(lua_State *L) {
    size_t length;
    const char *text = luaL_checklstring(L, 1, &length);
    lua_pushinteger(L, (lua_Integer)sfsm_utf8_span(text, length));
    return 1;
}

/* For the tools, and not for users: a function that tells how many bytes at the start of a string are UTF-8. */
static int open_utf8_span(lua_State *L) {
    lua_pushcfunction(L, utf8_span);
    return 1;
}

static int reload_edited(lua_State *L) { return sfl_call_tool(L, "stackfsm.reload_edited"); }

int luaopen_stackfsm(lua_State *L) {
    static const luaL_Reg trusted[] = {{"state", sfl_declare_state},
                                       {"live", sfl_module_live},
                                       {"reload_edited", reload_edited},
                                       {"load", sfl_module_load},
                                       {"load_all", sfl_module_load_all},
                                       {"load_string", sfl_module_load_string},
                                       {NULL, NULL}};
    sfl_open_runtime(L);
    sfl_open_restricted(L);
    luaL_setfuncs(L, trusted, 0);
    /* Stock Lua would find it in this library by itself, but LÖVE and hosts that link it in would not. */
    if (lua_getfield(L, LUA_REGISTRYINDEX, "_PRELOAD") == LUA_TTABLE) {
        lua_pushcfunction(L, luaopen_stackfsm_novel);
        lua_setfield(L, -2, "stackfsm.novel");
        lua_pushcfunction(L, open_utf8_span);
        lua_setfield(L, -2, "stackfsm.utf8_span");
        lua_pushcfunction(L, sfl_open_agent);
        lua_setfield(L, -2, "stackfsm.agent");
        lua_pushcfunction(L, sfl_open_search);
        lua_setfield(L, -2, "stackfsm.search");
    }
    lua_pop(L, 1);
    return 1;
}
