/* m:watch and m:observe. */
#include "observers.h"

#include "../runtime/faults.h"
#include "../runtime/handles.h"
#include "callbacks.h"

/* The number of the observer that an option gives. m:observe numbers the others after it. */
enum { FIRST_OBSERVER = 1 };

static sfsm_status set_watcher(Owner *owner, sfsm_machine *machine, bool is_wanted) {
    sfsm_status status = sfsm_watch(machine, is_wanted ? sfl_call_observer : NULL, NULL);
    if (status >= SFSM_OK) owner->has_watcher = is_wanted;
    return status;
}

static sfsm_status set_observer(Owner *owner, sfsm_machine *machine, uintptr_t number, bool is_wanted) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is only ever turned back into the number. */
    sfsm_status status = sfsm_observe(machine, sfl_call_observer, (void *)number, is_wanted ? UINT32_MAX : 0);
    if (status >= SFSM_OK) owner->observer_count += is_wanted ? 1 : -1;
    return status;
}

/* Pops a function, or nil, into the observers of the machine's table. */
static void put_observer(lua_State *L, int table_at, uintptr_t number) {
    if (lua_rawgeti(L, table_at, MACHINE_OBSERVERS) != LUA_TTABLE) {
        lua_pop(L, 1);
        lua_newtable(L);
        lua_pushvalue(L, -1);
        lua_rawseti(L, table_at, MACHINE_OBSERVERS);
    }
    lua_pushnumber(L, (double)number);
    lua_pushvalue(L, -3);
    lua_rawset(L, -3);
    lua_pop(L, 2);
}

FirstObservers sfl_read_observers(lua_State *L, int options_at) {
    int table_at = lua_gettop(L);
    FirstObservers first = {false, false};
    if (!lua_istable(L, options_at)) return first;
    first.has_watcher = sfl_push_option(L, options_at, "watch", LUA_TFUNCTION);
    if (first.has_watcher) lua_rawseti(L, table_at, MACHINE_WATCHER);
    first.has_observer = sfl_push_option(L, options_at, "observe", LUA_TFUNCTION);
    if (first.has_observer) put_observer(L, table_at, FIRST_OBSERVER);
    lua_settop(L, table_at);
    return first;
}

bool sfl_add_first_observers(Owner *owner, sfsm_machine *machine, FirstObservers first) {
    if (first.has_watcher && set_watcher(owner, machine, true) < SFSM_OK) return false;
    return !first.has_observer || set_observer(owner, machine, FIRST_OBSERVER, true) >= SFSM_OK;
}

int sfl_machine_watch(lua_State *L) {
    CoreCall core_call;
    sfsm_machine *machine = sfl_begin_machine_call(L, &core_call, 2);
    bool is_wanted = !lua_isnil(L, 2);
    if (is_wanted && !lua_isfunction(L, 2)) sfl_wrong_type(L, 2, "a watcher", "a function or nil");
    lua_pushvalue(L, 2);
    lua_rawseti(L, 1, MACHINE_WATCHER);
    sfl_enter(&core_call);
    sfl_finish(&core_call, set_watcher(core_call.box->owner, machine, is_wanted));
    return 0;
}

enum { TABLE_UPVALUE = 1, BOX_UPVALUE, NUMBER_UPVALUE };

/* What m:observe returns. It does nothing the second time, or once the machine is closed. */
static int stop_observing(lua_State *L) {
    uintptr_t number = (uintptr_t)lua_tonumber(L, lua_upvalueindex(NUMBER_UPVALUE));
    if (!number) return 0;
    lua_settop(L, 0);
    lua_pushvalue(L, lua_upvalueindex(TABLE_UPVALUE));
    lua_pushvalue(L, lua_upvalueindex(BOX_UPVALUE));
    lua_pushnil(L);
    lua_copy(L, -1, lua_upvalueindex(NUMBER_UPVALUE));
    put_observer(L, 1, number);
    Box *box = lua_touserdata(L, 2);
    if (!box->machine || !box->owner->alive || sfsm_closed(box->machine)) return 0;
    CoreCall core_call;
    sfl_init_core_call(&core_call, L, box, 2, 1);
    sfl_enter(&core_call);
    sfl_finish(&core_call, set_observer(box->owner, box->machine, number, false));
    return 0;
}

int sfl_machine_observe(lua_State *L) {
    CoreCall core_call;
    sfl_begin_machine_call(L, &core_call, 2);
    if (!lua_isfunction(L, 2)) sfl_wrong_type(L, 2, "an observer", "a function");
    uintptr_t number = FIRST_OBSERVER + ++core_call.runtime->observers_added;
    lua_pushvalue(L, 2);
    put_observer(L, 1, number);
    lua_pushvalue(L, 1);
    lua_pushvalue(L, core_call.box_at);
    lua_pushnumber(L, (double)number);
    lua_pushcclosure(L, stop_observing, NUMBER_UPVALUE);
    int stop_at = lua_gettop(L);
    sfl_check_owner(L, core_call.box, core_call.box_at); /* a finaliser may have run */
    sfl_enter(&core_call);
    sfl_finish(&core_call, set_observer(core_call.box->owner, core_call.box->machine, number, true));
    lua_settop(L, stop_at);
    return 1;
}
