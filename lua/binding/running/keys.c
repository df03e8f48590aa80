/* A member's key and tier: m:key, m:tier and crowd:find. */
#include "../runtime/faults.h"
#include "../runtime/handles.h"
#include "../runtime/members.h"
#include "methods.h"

uint64_t sfl_check_key(lua_State *L, int at) {
    int64_t key;
    if (!sfl_to_whole(L, at, &key) || key < 0) sfl_error(L, "a key must be a whole number from 0");
    return (uint64_t)key;
}

unsigned sfl_check_tier(lua_State *L, int at) {
    int64_t tier;
    if (!sfl_to_whole(L, at, &tier) || tier < 0 || tier >= SFSM_TIERS)
        sfl_error(L, "a tier must be a whole number from 0 to %d", SFSM_TIERS - 1);
    return (unsigned)tier;
}

int sfl_machine_key(lua_State *L) {
    CoreCall core_call;
    uint64_t key = sfsm_key(sfl_begin_machine_call(L, &core_call, 1));
    if (key == SFSM_NO_KEY)
        lua_pushnil(L);
    else
        sfl_push_whole(L, (int64_t)key);
    return 1;
}

int sfl_machine_tier(lua_State *L) {
    CoreCall core_call;
    sfsm_machine *machine = sfl_begin_machine_call(L, &core_call, 2);
    sfsm_status status = lua_isnil(L, 2) ? SFSM_OK : sfsm_set_tier(machine, sfl_check_tier(L, 2));
    if (status < SFSM_OK) sfl_raise(&core_call, status);
    lua_pushinteger(L, (lua_Integer)sfsm_tier(machine));
    return 1;
}

int sfl_crowd_find(lua_State *L) {
    CoreCall core_call;
    sfsm_crowd *crowd = sfl_begin_crowd_call(L, &core_call, 2);
    sfsm_machine *member = sfsm_crowd_find(crowd, sfl_check_key(L, 2));
    if (member)
        sfl_push_member(&core_call, member);
    else
        lua_pushnil(L);
    return 1;
}
