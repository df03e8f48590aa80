/* Turns Lua errors into the core's failures, and back. */
#include "faults.h"

#include "members.h"

/* The core carries only text, so any other value waits in the owner's home. A call from C gets just the text. */
void sfl_fail(Frame *frame, sfsm_machine *machine) {
    lua_State *L = frame->L;
    Owner *owner = frame->box->owner;
    bool first = sfsm_fail(machine, sfl_error_text(L));
    if (first) owner->has_error = lua_type(L, -1) != LUA_TSTRING && (L != frame->runtime->service || frame->self_at);
    if (first && owner->has_error)
        sfl_set_home_slot(L, frame->box_at, HOME_ERROR);
    else
        lua_pop(L, 1);
}

static const char *message_of(const Owner *owner, sfsm_status status) {
    if (status == SFSM_CLOSED || !owner->alive) return "the machine is closed";
    return owner->crowd ? sfsm_crowd_message(owner->crowd) : sfsm_message(owner->box.machine);
}

/* Pushes the error for a failed status of the frame's machine or crowd. The frame must have been left. */
static void push_failure(Frame *frame, sfsm_status status) {
    lua_State *L = frame->L;
    Owner *owner = frame->box->owner;
    bool refused = status == SFSM_INVALID || status == SFSM_CLOSED || status == SFSM_BUSY;
    if (!refused && owner->has_error) {
        owner->has_error = false;
        sfl_push_home_slot(L, frame->box_at, HOME_ERROR);
        lua_pushboolean(L, false);
        sfl_set_home_slot(L, frame->box_at, HOME_ERROR);
        if (status == SFSM_FAILED) return;
    }
    lua_pushstring(L, message_of(owner, status));
    if (status == SFSM_FAILED) return;
    luaL_where(L, 1);
    lua_insert(L, -2);
    lua_concat(L, 2);
}

void sfl_raise(Frame *frame, sfsm_status status) {
    push_failure(frame, status);
    if (status == SFSM_FAILED && frame->box->owner->late_spawns) sfl_free_closed_members(frame);
    sfl_throw(frame->L);
}
