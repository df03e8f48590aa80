/* The methods that run a crowd and reach its members. */
#include "../runtime/faults.h"
#include "../runtime/handles.h"
#include "../runtime/members.h"
#include "callbacks.h"
#include "methods.h"
#include "requests.h"

static int crowd_update(lua_State *L) {
    CoreCall core_call;
    sfsm_crowd *crowd = sfl_begin_crowd_call(L, &core_call, 3);
    double dt = sfl_check_seconds(L, 2, "dt");
    unsigned tier = lua_isnil(L, 3) ? SFSM_TIERS : sfl_check_tier(L, 3);
    sfl_expect_members(&core_call);
    sfl_enter(&core_call);
    sfl_finish(&core_call, tier == SFSM_TIERS ? sfsm_crowd_update(crowd, dt) : sfsm_crowd_update_tier(crowd, tier, dt));
    return 0;
}

static int crowd_send(lua_State *L) {
    CoreCall core_call;
    sfsm_request_desc event;
    sfsm_crowd *crowd = sfl_begin_crowd_call(L, &core_call, 3);
    sfl_read_event(&core_call, 3, &event);
    sfl_expect_members(&core_call);
    sfl_enter(&core_call);
    return sfl_push_answer(&core_call, sfl_finish(&core_call, sfsm_crowd_request(crowd, &event)));
}

static int request_of_all(lua_State *L, sfsm_verb verb) {
    CoreCall core_call;
    Request request;
    int top = verb == SFSM_POP ? 2 : 3;
    sfl_begin_crowd_call(L, &core_call, top);
    sfl_read_request(&core_call, verb, top, &request);
    sfl_check_owner(L, core_call.box, 1); /* a finaliser may have run */
    sfl_enter(&core_call);
    sfl_finish(&core_call, sfsm_crowd_request(core_call.box->owner->crowd, &request.desc));
    return 0;
}

static int crowd_go(lua_State *L) { return request_of_all(L, SFSM_GO); }
static int crowd_push(lua_State *L) { return request_of_all(L, SFSM_PUSH); }
static int crowd_pop(lua_State *L) { return request_of_all(L, SFSM_POP); }
static int crowd_reset(lua_State *L) { return request_of_all(L, SFSM_RESET); }

static sfsm_id optional_state(const CoreCall *core_call) {
    return lua_isnil(core_call->L, 2) ? SFSM_NONE
                                      : sfl_check_id(core_call->L, core_call->box->owner->chart, SFSM_TAG, 2);
}

static int crowd_count(lua_State *L) {
    CoreCall core_call;
    const sfsm_crowd *crowd = sfl_begin_crowd_call(L, &core_call, 2);
    lua_pushinteger(L, (lua_Integer)sfsm_crowd_count(crowd, optional_state(&core_call)));
    return 1;
}

static int crowd_length(lua_State *L) {
    lua_settop(L, 1);
    return crowd_count(L);
}

static int push_member_or_nil(CoreCall *core_call, sfsm_machine *machine) {
    if (machine)
        sfl_push_member(core_call, machine);
    else
        lua_pushnil(core_call->L);
    return 1;
}

static int crowd_at(lua_State *L) {
    CoreCall core_call;
    int64_t place;
    sfsm_crowd *crowd = sfl_begin_crowd_call(L, &core_call, 2);
    if (!sfl_to_whole(L, 2, &place)) sfl_wrong_type(L, 2, "a member's place", "a whole number");
    bool possible = place >= 1 && place <= SFSM_MAX_MEMBERS;
    return push_member_or_nil(&core_call, possible ? sfsm_crowd_at(crowd, (size_t)place - 1) : NULL);
}

typedef struct Walk {
    sfsm_cursor cursor;
    sfsm_id state;
    const Chart *chart; /* that `state` belongs to */
    bool over;
} Walk;

enum { WALK_UPVALUE = 1, CROWD_UPVALUE, SELF_UPVALUE };

/* A finished iterator waits in the crowd's anchor table for the next loop, so that a loop in every frame makes no
 * garbage. */
static int next_member(lua_State *L) {
    Walk *walk = lua_touserdata(L, lua_upvalueindex(WALK_UPVALUE));
    lua_settop(L, 0);
    lua_pushvalue(L, lua_upvalueindex(CROWD_UPVALUE));
    Owner *owner = lua_touserdata(L, 1);
    if (walk->over || !owner->alive || owner->closed) return 0;
    if (walk->state && walk->chart != owner->chart) sfl_error(L, "the crowd was reloaded during crowd:each()");
    CoreCall core_call;
    sfl_init_core_call(&core_call, L, &owner->box, 1, 0);
    sfsm_machine *machine = sfsm_crowd_next(owner->crowd, walk->state, &walk->cursor);
    if (!machine) {
        walk->over = true;
        lua_pushvalue(L, lua_upvalueindex(SELF_UPVALUE));
        sfl_set_anchored(L, 1, ANCHOR_ITERATOR);
    }
    return push_member_or_nil(&core_call, machine);
}

static void push_iterator(lua_State *L) {
    sfl_push_anchored(L, 1, ANCHOR_ITERATOR);
    if (lua_isfunction(L, -1)) {
        lua_pushboolean(L, false);
        sfl_set_anchored(L, 1, ANCHOR_ITERATOR);
        return;
    }
    sfl_new_userdata(L, sizeof(Walk));
    lua_pushvalue(L, 1);
    lua_pushnil(L);
    lua_pushcclosure(L, next_member, SELF_UPVALUE);
    lua_pushvalue(L, -1);
    lua_setupvalue(L, -2, SELF_UPVALUE);
}

static int crowd_each(lua_State *L) {
    CoreCall core_call;
    sfl_begin_crowd_call(L, &core_call, 2);
    Walk walk = {.state = optional_state(&core_call), .chart = core_call.box->owner->chart};
    push_iterator(L);
    lua_getupvalue(L, -1, WALK_UPVALUE);
    *(Walk *)lua_touserdata(L, -1) = walk;
    lua_pop(L, 1);
    return 1;
}

static int crowd_stats(lua_State *L) {
    CoreCall core_call;
    sfsm_crowd_stats stats = sfsm_crowd_last_frame(sfl_begin_crowd_call(L, &core_call, 1));
    lua_createtable(L, 0, 3);
    lua_pushstring(L, stats.kernel);
    lua_setfield(L, -2, "kernel");
    lua_pushinteger(L, (lua_Integer)stats.by_column);
    lua_setfield(L, -2, "by_column");
    lua_pushinteger(L, (lua_Integer)stats.by_row);
    lua_setfield(L, -2, "by_row");
    return 1;
}

static int crowd_chart(lua_State *L) {
    CoreCall core_call;
    sfl_begin_crowd_call(L, &core_call, 1);
    sfl_push_anchored(L, 1, ANCHOR_CHART);
    return 1;
}

/* Every member is closed before the first error is raised. Those that exits spawn are closed in another round, and in
 * the last round spawning is refused. */
static int crowd_close(lua_State *L) {
    enum { MOST_ROUNDS = 16 };
    Owner *owner = sfl_to_object(L, 1, TAG_CROWD);
    if (owner && (owner->closed || !owner->alive)) return 0;
    CoreCall core_call;
    lua_settop(L, 1); /* as __close, it is also given an error */
    sfl_begin_crowd_call(L, &core_call, 1);
    owner = core_call.box->owner;
    lua_pushcfunction(L, sfl_machine_close);
    bool failed = false;
    for (int round = 1; round <= MOST_ROUNDS && owner->alive && sfsm_crowd_count(owner->crowd, SFSM_NONE); round++) {
        sfsm_cursor cursor = {0};
        owner->closed |= round == MOST_ROUNDS;
        for (sfsm_machine *machine; owner->alive && (machine = sfsm_crowd_next(owner->crowd, SFSM_NONE, &cursor));) {
            lua_pushvalue(L, 2);
            sfl_push_member(&core_call, machine);
            if (lua_pcall(L, 1, 0, 0) == LUA_OK) continue;
            if (failed) lua_pop(L, 1);
            failed = true;
        }
    }
    owner->closed = true;
    return failed ? lua_error(L) : 0;
}

/* LuaJIT honours __len only on a userdata, so a crowd is one, and finds `shared` here. The upvalue has the methods. */
int sfl_crowd_index(lua_State *L) {
    lua_settop(L, 2);
    lua_pushvalue(L, 2);
    if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL) return 1;
    const char *key = sfl_to_name(L, 2);
    if (key && strcmp(key, "shared") == 0 && sfl_to_object(L, 1, TAG_CROWD)) sfl_push_anchored(L, 1, ANCHOR_SHARED);
    return 1;
}

static int crowd_tostring(lua_State *L) {
    const Owner *owner = sfl_to_object(L, 1, TAG_CROWD);
    if (!owner || !owner->alive || owner->closed)
        lua_pushliteral(L, "closed crowd");
    else
        lua_pushfstring(L, "crowd '%s': %p", sfsm_name(sfsm_crowd_chart(owner->crowd), SFSM_STATE, SFSM_NONE), owner);
    return 1;
}

const luaL_Reg sfl_crowd_methods[] = {
    {"spawn", sfl_crowd_spawn}, {"update", crowd_update}, {"send", crowd_send},           {"count", crowd_count},
    {"at", crowd_at},           {"each", crowd_each},     {"stats", crowd_stats},         {"chart", crowd_chart},
    {"close", crowd_close},     {"go", crowd_go},         {"push", crowd_push},           {"pop", crowd_pop},
    {"reset", crowd_reset},     {"find", sfl_crowd_find}, {"changes", sfl_crowd_changes}, {NULL, NULL}};

const luaL_Reg sfl_crowd_metamethods[] = {{"__len", crowd_length},
                                          {"__close", crowd_close},
                                          {"__tostring", crowd_tostring},
                                          {"__gc", sfl_owner_gc},
                                          {NULL, NULL}};
