/* A crowd's *graves* are a table in its home with weak keys, which are the crowd's snapshots. The value of each is its
 * *graveyard*, which maps the boxes of the members that it holds and that have been closed since to their tables; or
 * false while there are none. */
#include "graves.h"

#include "members.h"

static const char graves_key;

/* Nil until the crowd's first snapshot. */
static void push_graves(const CoreCall *core_call) {
    sfl_push_user_table(core_call->L, core_call->box_at);
    (void)lua_rawgetp(core_call->L, -1, &graves_key);
    lua_replace(core_call->L, -2);
}

void sfl_open_graveyard(CoreCall *core_call, int at) {
    lua_State *L = core_call->L;
    push_graves(core_call);
    if (!lua_istable(L, -1)) {
        lua_newtable(L);
        lua_createtable(L, 0, 1);
        lua_pushliteral(L, "k");
        lua_setfield(L, -2, "__mode");
        lua_setmetatable(L, -2);
        lua_replace(L, -2);
        sfl_push_user_table(L, core_call->box_at);
        lua_pushvalue(L, -2);
        lua_rawsetp(L, -2, &graves_key);
        lua_pop(L, 1);
    }
    lua_pushvalue(L, at);
    lua_pushboolean(L, false);
    lua_rawset(L, -3);
    lua_pop(L, 1);
}

enum { GRAVES_AT = 1, BOX_AT, TABLE_AT, SNAPSHOT_AT, GRAVEYARD_AT };

static int bury(lua_State *L, void *unused) {
    (void)unused;
    const MemberBox *member = lua_touserdata(L, BOX_AT);
    for (lua_pushnil(L); lua_next(L, GRAVES_AT); lua_settop(L, SNAPSHOT_AT)) {
        const Snapshot *snapshot = lua_touserdata(L, SNAPSHOT_AT);
        if (!sfsm_snapshot_holds(snapshot->snapshot, member->key, member->serial)) continue;
        if (!lua_istable(L, GRAVEYARD_AT)) {
            lua_pushvalue(L, SNAPSHOT_AT);
            lua_newtable(L);
            lua_copy(L, -1, GRAVEYARD_AT);
            lua_rawset(L, GRAVES_AT);
        }
        lua_pushvalue(L, BOX_AT);
        lua_pushvalue(L, TABLE_AT);
        lua_rawset(L, GRAVEYARD_AT);
    }
    return 0;
}

/* If memory runs out, a rewind gives the member a new table. */
void sfl_bury_member(CoreCall *core_call, const sfsm_machine *machine) {
    lua_State *L = core_call->L;
    int top = lua_gettop(L);
    push_graves(core_call);
    if (lua_istable(L, -1)) {
        sfl_push_home_slot(L, core_call->box_at, HOME_BOXES);
        (void)lua_rawgetp(L, -1, machine);
        lua_replace(L, -2);
        if (sfl_push_known_member(core_call, machine)) sfl_try(L, core_call->runtime, bury, NULL, TABLE_AT, 0);
    }
    lua_settop(L, top);
}

/* The graveyard keeps them, since the snapshot may be used again. */
void sfl_revive_members(CoreCall *core_call, int at) {
    lua_State *L = core_call->L;
    const Owner *owner = core_call->box->owner;
    int top = lua_gettop(L);
    push_graves(core_call);
    lua_pushvalue(L, at);
    if (lua_istable(L, -2) && lua_rawget(L, -2) == LUA_TTABLE) {
        for (lua_pushnil(L); owner->alive && lua_next(L, top + 2); lua_pop(L, 1)) {
            const MemberBox *member = lua_touserdata(L, -2);
            sfsm_machine *machine = sfsm_crowd_find(owner->crowd, member->key);
            if (machine == member->box.machine || sfsm_serial(machine) != member->serial) continue;
            /* A closed handle is not given back while the crowd's list of changes may point at it. */
            if (member->box.machine) sfl_forget_member(core_call->box->owner, member->box.machine);
            if (!sfl_register_member(core_call, machine)) sfl_throw(L);
        }
    }
    lua_settop(L, top);
}
