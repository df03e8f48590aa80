/* Turns Lua errors into the core's failures, and back. */
#include "faults.h"

#include "members.h"

/* The core carries only text, so any other value waits in ANCHOR_ERROR. A call from C gets just the text. */
void sfl_fail(CoreCall *core_call, sfsm_machine *machine) {
    lua_State *L = core_call->L;
    Owner *owner = core_call->box->owner;
    bool first = sfsm_fail(machine, sfl_error_text(L));
    if (first)
        owner->has_error = lua_type(L, -1) != LUA_TSTRING && (L != core_call->runtime->service || core_call->self_at);
    if (first && owner->has_error)
        sfl_set_anchored(L, core_call->box_at, ANCHOR_ERROR);
    else
        lua_pop(L, 1);
}

static const char *message_of(const Owner *owner, sfsm_status status) {
    if (status == SFSM_CLOSED || !owner->alive) return "the machine is closed";
    return owner->crowd ? sfsm_crowd_message(owner->crowd) : sfsm_message(owner->box.machine);
}

/* Pushes the error for a failed status of the core call's machine or crowd. The core call must have been left. */
static void push_failure(CoreCall *core_call, sfsm_status status) {
    lua_State *L = core_call->L;
    Owner *owner = core_call->box->owner;
    bool refused = status == SFSM_INVALID || status == SFSM_CLOSED || status == SFSM_BUSY;
    if (!refused && owner->has_error) {
        owner->has_error = false;
        sfl_push_anchored(L, core_call->box_at, ANCHOR_ERROR);
        lua_pushboolean(L, false);
        sfl_set_anchored(L, core_call->box_at, ANCHOR_ERROR);
        if (status == SFSM_FAILED) return;
    }
    lua_pushstring(L, message_of(owner, status));
    if (status == SFSM_FAILED) return;
    luaL_where(L, 1);
    lua_insert(L, -2);
    lua_concat(L, 2);
}

void sfl_raise(CoreCall *core_call, sfsm_status status) {
    push_failure(core_call, status);
    if (status == SFSM_FAILED && core_call->box->owner->late_spawns) sfl_free_closed_members(core_call);
    sfl_throw(core_call->L);
}
