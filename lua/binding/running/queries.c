/* The methods that ask a machine something. */
#include "../runtime/faults.h"
#include "../runtime/handles.h"
#include "local_names.h"
#include "methods.h"
#include "requests.h"

typedef size_t (*Lister)(const sfsm_machine *machine, sfsm_id *out, size_t capacity);

enum { FEW_STATES = 16 };

/* A long list goes in memory that is pushed. A finaliser may move the machine meanwhile, so it is asked again. */
static const sfsm_id *list_states(CoreCall *core_call, Lister list, sfsm_id *few, size_t *count) {
    sfsm_id *ids = few;
    size_t capacity = FEW_STATES;
    while ((*count = list(core_call->box->machine, ids, capacity)) > capacity) {
        capacity = *count;
        lua_settop(core_call->L, core_call->box_at);
        ids = sfl_new_userdata(core_call->L, capacity * sizeof *ids);
        sfl_check_owner(core_call->L, core_call->box, core_call->box_at);
    }
    sfl_push_user_table(core_call->L, core_call->box_at);
    lua_rawgeti(core_call->L, -1, ANCHOR_NAMES);
    return ids;
}

static int machine_state(lua_State *L) {
    CoreCall core_call;
    sfsm_id few[FEW_STATES];
    size_t count;
    sfl_begin_machine_call(L, &core_call, 1);
    const sfsm_id *ids = list_states(&core_call, sfsm_states, few, &count);
    if (count == 0) {
        lua_pushnil(L);
        return 1;
    }
    if (count > 1) luaL_checkstack(L, (int)count, "too many active states");
    for (size_t i = 0; i < count; i++) lua_rawgeti(L, -1 - (int)i, ids[i]);
    return (int)count;
}

static int machine_stack(lua_State *L) {
    CoreCall core_call;
    sfsm_id few[FEW_STATES];
    size_t count;
    sfl_begin_machine_call(L, &core_call, 1);
    const sfsm_id *ids = list_states(&core_call, sfsm_stack, few, &count);
    lua_createtable(L, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, -2, ids[i]);
        lua_rawseti(L, -2, (int)i + 1);
    }
    return 1;
}

static int machine_is(lua_State *L) {
    CoreCall core_call;
    const sfsm_machine *machine = sfl_begin_machine_call(L, &core_call, 2);
    lua_pushboolean(L, sfsm_is(machine, sfl_check_local_id(L, core_call.box, SFSM_TAG, 2)));
    return 1;
}

static sfsm_id optional_state_of(const CoreCall *core_call) {
    return lua_isnil(core_call->L, 2) ? SFSM_NONE : sfl_check_local_id(core_call->L, core_call->box, SFSM_STATE, 2);
}

static int machine_time(lua_State *L) {
    CoreCall core_call;
    const sfsm_machine *machine = sfl_begin_machine_call(L, &core_call, 2);
    double seconds = sfsm_time(machine, optional_state_of(&core_call));
    if (seconds < 0)
        lua_pushnil(L);
    else
        lua_pushnumber(L, seconds);
    return 1;
}

/* It is the very table that the state's callbacks are given. */
static int machine_data(lua_State *L) {
    CoreCall core_call;
    const sfsm_machine *machine = sfl_begin_machine_call(L, &core_call, 2);
    sfsm_value data = sfsm_data(machine, optional_state_of(&core_call));
    sfl_enter(&core_call);
    bool pushed = sfl_try_push(&core_call, data, PUSH_ADOPTED);
    sfl_leave(&core_call);
    if (!pushed) sfl_throw(L);
    return 1;
}

static int machine_previous(lua_State *L) {
    CoreCall core_call;
    sfsm_id state = sfsm_previous(sfl_begin_machine_call(L, &core_call, 1));
    sfl_push_anchored(L, core_call.box_at, ANCHOR_NAMES);
    if (state)
        lua_rawgeti(L, -1, state);
    else
        lua_pushnil(L);
    return 1;
}

static int machine_event(lua_State *L) {
    CoreCall core_call;
    lua_pushstring(L, sfsm_event(sfl_begin_machine_call(L, &core_call, 1)));
    return 1;
}

static int machine_closed(lua_State *L) {
    const Box *box = sfl_to_machine_box(L, 1);
    if (!box) sfl_not_a_machine(L);
    lua_pushboolean(L, !box->owner || !box->owner->alive || !box->machine || sfsm_closed(box->machine));
    return 1;
}

static int machine_done(lua_State *L) {
    CoreCall core_call;
    lua_pushboolean(L, sfsm_done(sfl_begin_machine_call(L, &core_call, 1)));
    return 1;
}

static int machine_peek(lua_State *L) {
    static const char *const verbs[] = {
        [SFSM_GO] = "to", [SFSM_PUSH] = "push", [SFSM_POP] = "pop", [SFSM_RESET] = "reset"};
    CoreCall core_call;
    sfsm_verb verb = SFSM_STAY;
    sfsm_id target = SFSM_NONE;
    sfsm_machine *machine = sfl_begin_request(L, &core_call, 1);
    sfl_enter(&core_call);
    sfl_finish(&core_call, sfsm_peek(machine, &verb, &target));
    if (verb == SFSM_STAY || verb == SFSM_POP || !target) {
        lua_pushnil(L);
    } else {
        sfl_push_anchored(L, core_call.box_at, ANCHOR_NAMES);
        lua_rawgeti(L, -1, target);
    }
    if (verb == SFSM_STAY) return 1;
    lua_pushstring(L, verbs[verb]);
    return 2;
}

static int machine_can(lua_State *L) {
    CoreCall core_call;
    sfsm_request_desc event;
    sfsm_machine *machine = sfl_begin_machine_call(L, &core_call, 3);
    sfl_read_event(&core_call, 3, &event);
    sfl_enter(&core_call);
    lua_pushboolean(L, sfl_finish(&core_call, sfsm_can(machine, &event)) == SFSM_OK);
    return 1;
}

static int64_t check_bound(lua_State *L, int at) {
    int64_t bound;
    if (!sfl_to_whole(L, at, &bound)) sfl_error(L, "the bounds of 'random' must be whole numbers");
    return bound;
}

static int machine_random(lua_State *L) {
    int count = lua_gettop(L) - 1;
    CoreCall core_call;
    sfsm_machine *machine = sfl_begin_machine_call(L, &core_call, 3);
    if (count > 2) count = 2; /* the others were nils */
    if (count == 0) {
        lua_pushnumber(L, sfsm_random(machine));
        return 1;
    }
    int64_t low = count == 2 ? check_bound(L, 2) : 1, high = check_bound(L, count + 1);
    if (SFL_HAS_INTEGERS && count == 1 && high == 0) {
        low = INT64_MIN;
        high = INT64_MAX;
    }
    if (low > high) sfl_error(L, "the interval of 'random' is empty");
    sfl_push_whole(L, sfsm_random_between(machine, low, high));
    return 1;
}

static int machine_chart(lua_State *L) {
    CoreCall core_call;
    sfl_begin_machine_call(L, &core_call, 1);
    sfl_push_anchored(L, core_call.box_at, ANCHOR_CHART);
    return 1;
}

const luaL_Reg sfl_machine_queries[] = {{"key", sfl_machine_key},
                                        {"tier", sfl_machine_tier},
                                        {"state", machine_state},
                                        {"stack", machine_stack},
                                        {"is", machine_is},
                                        {"time", machine_time},
                                        {"done", machine_done},
                                        {"peek", machine_peek},
                                        {"can", machine_can},
                                        {"random", machine_random},
                                        {"chart", machine_chart},
                                        {"data", machine_data},
                                        {"previous", machine_previous},
                                        {"event", machine_event},
                                        {"closed", machine_closed},
                                        {NULL, NULL}};
