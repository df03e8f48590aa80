/* Keeps a crowd's two maps from its machines to their tables and to their boxes. */
#include "members.h"

#include "closed_members.h"
#include "handles.h"

Box *sfl_new_member(CoreCall *core_call) {
    lua_State *L = core_call->L;
    Box *box = sfl_new_object(L, core_call->runtime, sizeof(MemberBox), TAG_MACHINE, META_MEMBER_BOX);
    box->owner = core_call->box->owner;
    sfl_push_user_table(L, core_call->box_at);
    sfl_set_user_table(L, -2);
    lua_insert(L, -2);
    sfl_new_machine_table(L, lua_gettop(L) - 1);
    return box;
}

/* The box goes in first, since it is by the box that a member is forgotten. */
static int register_member(lua_State *L, void *machine) {
    sfl_push_anchored(L, 1, ANCHOR_BOXES);
    lua_pushvalue(L, 1);
    lua_rawsetp(L, -2, machine);
    sfl_push_anchored(L, 1, ANCHOR_SELF);
    lua_pushvalue(L, 2);
    lua_rawsetp(L, -2, machine);
    MemberBox *member = lua_touserdata(L, 1);
    member->box.machine = machine;
    member->key = sfsm_key(machine);
    member->serial = sfsm_serial(machine);
    return 0;
}

bool sfl_register_member(CoreCall *core_call, sfsm_machine *machine) {
    lua_pushvalue(core_call->L, -2);
    lua_pushvalue(core_call->L, -2);
    return sfl_try(core_call->L, core_call->runtime, register_member, machine, 2, 0) == LUA_OK;
}

bool sfl_push_known_member(CoreCall *core_call, const sfsm_machine *machine) {
    lua_State *L = core_call->L;
    sfl_push_user_table(L, core_call->box_at);
    lua_rawgeti(L, -1, ANCHOR_SELF);
    bool known = lua_rawgetp(L, -1, machine) != LUA_TNIL;
    lua_copy(L, -1, -3);
    lua_pop(L, 2);
    return known;
}

static bool is_member(const Owner *owner, const sfsm_machine *machine) {
    sfsm_cursor cursor = {0};
    const sfsm_machine *member;
    while (owner->crowd && (member = sfsm_crowd_next(owner->crowd, SFSM_NONE, &cursor)))
        if (member == machine) return true;
    return false;
}

void sfl_push_member(CoreCall *core_call, sfsm_machine *machine) {
    lua_State *L = core_call->L;
    const Owner *owner = core_call->box->owner;
    if (sfl_push_known_member(core_call, machine)) return;
    lua_pop(L, 1);
    uint32_t frees = owner->frees;
    sfl_push_c_context(L, machine);
    sfl_new_member(core_call);
    /* Finalisers may have run meanwhile, and have freed the machine or asked for it themselves. */
    bool known = sfl_push_known_member(core_call, machine);
    if (known)
        lua_replace(L, -2);
    else
        lua_pop(L, 1);
    bool present = owner->alive && (owner->frees == frees || is_member(owner, machine));
    if (!known && present && !sfl_register_member(core_call, machine)) sfl_throw(L);
    lua_replace(L, -2);
}

static void remove_entry(lua_State *L, const sfsm_machine *machine) {
    lua_pop(L, 1);
    lua_pushnil(L);
    lua_rawsetp(L, -2, machine);
}

void sfl_forget_member(Owner *owner, const sfsm_machine *machine) {
    Visit visit;
    owner->frees++;
    if (!sfl_visit(&visit, owner->runtime, owner)) {
        owner->alive = owner->ready = false; /* a box may be left pointing at the machine, so none can be trusted */
        return;
    }
    lua_State *L = visit.core_call->L;
    sfl_push_anchored(L, visit.core_call->box_at, ANCHOR_BOXES);
    if (lua_rawgetp(L, -1, machine) != LUA_TNIL) {
        ((Box *)lua_touserdata(L, -1))->machine = NULL;
        remove_entry(L, machine);
        sfl_push_anchored(L, visit.core_call->box_at, ANCHOR_SELF);
        if (lua_rawgetp(L, -1, machine) != LUA_TNIL) remove_entry(L, machine);
    }
    sfl_end_visit(&visit);
}

void sfl_free_closed_members(CoreCall *core_call) {
    Owner *owner = core_call->box->owner;
    owner->late_spawns = false;
    size_t cursor = 0;
    sfl_enter(core_call);
    for (sfsm_machine *machine;
         owner->alive && !owner->borrowed && (machine = sfsm_crowd_next_closed(owner->crowd, &cursor));) {
        const uint32_t frees = owner->frees;
        sfl_keep_closed_member(core_call, machine);
        /* A finaliser may have freed it meanwhile. */
        if (owner->frees == frees)
            sfsm_free(machine);
        else
            cursor--;
    }
    sfl_leave(core_call);
}
