/* A crowd's anchor table has a table with weak keys, which are the crowd's snapshots. For each, it maps the boxes of
 * the members that the snapshot holds and that have been closed since to their tables; or is false while there are
 * none. */
#include "closed_members.h"

#include "members.h"

static const char snapshots_key;

/* Nil until the crowd's first snapshot. */
static void push_snapshots(const CoreCall *core_call) {
    sfl_push_user_table(core_call->L, core_call->box_at);
    (void)lua_rawgetp(core_call->L, -1, &snapshots_key);
    lua_replace(core_call->L, -2);
}

void sfl_note_snapshot(CoreCall *core_call, int at) {
    lua_State *L = core_call->L;
    push_snapshots(core_call);
    if (!lua_istable(L, -1)) {
        lua_newtable(L);
        lua_createtable(L, 0, 1);
        lua_pushliteral(L, "k");
        lua_setfield(L, -2, "__mode");
        lua_setmetatable(L, -2);
        lua_replace(L, -2);
        sfl_push_user_table(L, core_call->box_at);
        lua_pushvalue(L, -2);
        lua_rawsetp(L, -2, &snapshots_key);
        lua_pop(L, 1);
    }
    lua_pushvalue(L, at);
    lua_pushboolean(L, false);
    lua_rawset(L, -3);
    lua_pop(L, 1);
}

enum { SNAPSHOTS_AT = 1, BOX_AT, TABLE_AT, SNAPSHOT_AT, CLOSED_AT };

static int keep_for_snapshots(lua_State *L, void *unused) {
    (void)unused;
    const MemberBox *member = lua_touserdata(L, BOX_AT);
    for (lua_pushnil(L); lua_next(L, SNAPSHOTS_AT); lua_settop(L, SNAPSHOT_AT)) {
        const Snapshot *snapshot = lua_touserdata(L, SNAPSHOT_AT);
        if (!sfsm_snapshot_holds(snapshot->snapshot, member->key, member->serial)) continue;
        if (!lua_istable(L, CLOSED_AT)) {
            lua_pushvalue(L, SNAPSHOT_AT);
            lua_newtable(L);
            lua_copy(L, -1, CLOSED_AT);
            lua_rawset(L, SNAPSHOTS_AT);
        }
        lua_pushvalue(L, BOX_AT);
        lua_pushvalue(L, TABLE_AT);
        lua_rawset(L, CLOSED_AT);
    }
    return 0;
}

/* If memory runs out, a rewind gives the member a new table. */
void sfl_keep_closed_member(CoreCall *core_call, const sfsm_machine *machine) {
    lua_State *L = core_call->L;
    int top = lua_gettop(L);
    push_snapshots(core_call);
    if (lua_istable(L, -1)) {
        sfl_push_anchored(L, core_call->box_at, ANCHOR_BOXES);
        (void)lua_rawgetp(L, -1, machine);
        lua_replace(L, -2);
        if (sfl_push_known_member(core_call, machine))
            sfl_try(L, core_call->runtime, keep_for_snapshots, NULL, TABLE_AT, 0);
    }
    lua_settop(L, top);
}

/* They are still kept afterwards, since the snapshot may be used again. */
void sfl_give_back_tables(CoreCall *core_call, int at) {
    lua_State *L = core_call->L;
    const Owner *owner = core_call->box->owner;
    int top = lua_gettop(L);
    push_snapshots(core_call);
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
