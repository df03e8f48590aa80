/* The functions of stackfsm_lua.h that pass objects between C and Lua. */
#include "module.h"
#include "runtime/arguments.h"
#include "runtime/handles.h"
#include "runtime/members.h"

void sfsm_lua_open(lua_State *L, const sfsm_allocator *allocator) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    sfl_open_runtime(L)->allocator = allocator ? *allocator : (sfsm_allocator){0};
    int top = lua_gettop(L);
    if (lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE) == LUA_TTABLE) {
        luaopen_stackfsm(L);
        lua_setfield(L, top + 1, "stackfsm");
    }
    lua_settop(L, top);
}

sfsm_chart *sfsm_lua_to_chart(lua_State *L, int index) {
    const Chart *chart = sfl_to_object(L, index, TAG_CHART);
    if (!chart) return NULL;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    sfl_pin_chart(L, index);
    return chart->chart;
}

sfsm_machine *sfsm_lua_to_machine(lua_State *L, int index) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    const Box *box = sfl_to_machine_box(L, index);
    if (!box || !box->machine || !box->owner->alive || sfsm_closed(box->machine)) return NULL;
    lua_rawgeti(L, index, MACHINE_BOX);
    sfl_expose(L, lua_gettop(L));
    lua_pop(L, 1);
    return box->machine;
}

sfsm_crowd *sfsm_lua_to_crowd(lua_State *L, int index) {
    const Owner *owner = sfl_to_object(L, index, TAG_CROWD);
    if (!owner || !owner->alive || owner->closed) return NULL;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    sfl_expose(L, lua_absindex(L, index));
    return owner->crowd;
}

static Runtime *prepare_push(lua_State *L) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    return sfl_open_runtime(L);
}

void sfsm_lua_push_chart(lua_State *L, sfsm_chart *chart) {
    if (chart)
        sfl_push_chart(L, prepare_push(L), chart);
    else
        lua_pushnil(L);
}

void sfsm_lua_push_crowd(lua_State *L, sfsm_crowd *crowd) {
    if (crowd)
        sfl_push_crowd_owner(L, prepare_push(L), crowd);
    else
        lua_pushnil(L);
}

void sfsm_lua_push_machine(lua_State *L, sfsm_machine *machine) {
    if (!machine) {
        lua_pushnil(L);
        return;
    }
    Owner *owner = sfl_push_owner(L, prepare_push(L), machine);
    CoreCall core_call;
    sfl_init_core_call(&core_call, L, &owner->box, lua_gettop(L), 0);
    if (owner->crowd)
        sfl_push_member(&core_call, machine);
    else
        sfl_push_anchored(L, core_call.box_at, ANCHOR_SELF);
    lua_replace(L, -2);
}
