/* The module `stackfsm`, and the metatables of its objects. */
#include "module.h"

#include "handles.h"
#include "sandbox.h"
#include "values.h"
#include "vars.h"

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

void sfl_make_metatables(lua_State *L, Runtime *runtime) {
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
    push_methods(L, (const luaL_Reg *[]){sfl_machine_methods, sfl_machine_queries, sfl_machine_saves,
                                         sfl_machine_scenarios, NULL});
    sfl_make_yielding(L, "wait");
    sfl_make_yielding(L, "call");
    lua_setfield(L, -2, "__index");

    push_metatable(L, runtime, META_CROWD, "stackfsm.Crowd", sfl_crowd_metamethods);
    push_methods(L, (const luaL_Reg *[]){sfl_crowd_methods, sfl_column_methods, sfl_crowd_saves, NULL});
    lua_pushcclosure(L, sfl_crowd_index, 1);
    lua_setfield(L, -2, "__index");
    lua_settop(L, top);
}

int sfl_call_tool(lua_State *L, const char *name) {
    if (sfl_caller_is_restricted(L))
        sfl_error(L, "a restricted script cannot use '%s', which reads files and runs programs", name);
    lua_getglobal(L, "require");
    if (lua_isnil(L, -1)) sfl_error(L, "this needs the module '%s', and there is no `require`", name);
    lua_pushstring(L, name);
    lua_call(L, 1, 1);
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_gettop(L);
}

static int kernels(lua_State *L) {
    lua_newtable(L);
    for (int i = 0; sfsm_kernel_name((size_t)i); i++) {
        lua_pushstring(L, sfsm_kernel_name((size_t)i));
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

int sfl_open_restricted(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"chart", sfl_declare_chart}, {"state", sfl_declare_restricted_state}, {"kernels", kernels}, {NULL, NULL}};
    sfl_runtime(L);
    lua_newtable(L);
    luaL_setfuncs(L, functions, 0);
    lua_pushliteral(L, SFSM_VERSION);
    lua_setfield(L, -2, "version");
    return 1;
}

int luaopen_stackfsm(lua_State *L) {
    static const luaL_Reg trusted[] = {
        {"state", sfl_declare_state}, {"load", sfl_module_load}, {"load_string", sfl_module_load_string}, {NULL, NULL}};
    sfl_open_restricted(L);
    luaL_setfuncs(L, trusted, 0);
    /* Stock Lua would find it in this library by itself, but LÖVE and hosts that link it in would not. */
    if (lua_getfield(L, LUA_REGISTRYINDEX, "_PRELOAD") == LUA_TTABLE) {
        lua_pushcfunction(L, luaopen_stackfsm_novel);
        lua_setfield(L, -2, "stackfsm.novel");
    }
    lua_pop(L, 1);
    return 1;
}
