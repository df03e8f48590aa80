/* crowd:changes(). The core's list is copied to a queue in the crowd's anchor table, so that a loop may do anything to
 * the crowd, and one that ends early leaves the rest for the next. */
#include "../runtime/faults.h"
#include "../runtime/handles.h"
#include "../runtime/members.h"
#include "methods.h"

/* The queue is a table: these slots, and then RESULTS values for each change. */
enum { QUEUE_ITERATOR = 1, QUEUE_HEAD, QUEUE_END, QUEUE_FIRST, RESULTS = 4 };

static int read_index(lua_State *L, int queue_at, int slot) {
    lua_rawgeti(L, queue_at, slot);
    int index = (int)lua_tointeger(L, -1);
    lua_pop(L, 1);
    return index;
}

static void write_index(lua_State *L, int queue_at, int slot, int index) {
    lua_pushinteger(L, index);
    lua_rawseti(L, queue_at, slot);
}

/* The queue is its upvalue. Slots become false and not nil, so that the table keeps its size. */
static int next_change(lua_State *L) {
    const int queue_at = lua_upvalueindex(1), head = read_index(L, queue_at, QUEUE_HEAD);
    if (head == read_index(L, queue_at, QUEUE_END)) {
        write_index(L, queue_at, QUEUE_HEAD, QUEUE_FIRST);
        write_index(L, queue_at, QUEUE_END, QUEUE_FIRST);
        return 0;
    }
    for (int i = 0; i < RESULTS; i++) {
        lua_rawgeti(L, queue_at, head + i);
        if (!lua_toboolean(L, -1)) {
            lua_pop(L, 1);
            lua_pushnil(L);
        }
        lua_pushboolean(L, false);
        lua_rawseti(L, queue_at, head + i);
    }
    write_index(L, queue_at, QUEUE_HEAD, head + RESULTS);
    return RESULTS;
}

static int push_queue(lua_State *L) {
    sfl_push_anchored(L, 1, ANCHOR_CHANGES);
    const int queue_at = lua_gettop(L);
    if (lua_istable(L, queue_at)) return queue_at;
    lua_createtable(L, QUEUE_FIRST, 0);
    lua_replace(L, queue_at);
    lua_pushvalue(L, queue_at);
    lua_pushcclosure(L, next_change, 1);
    lua_rawseti(L, queue_at, QUEUE_ITERATOR);
    write_index(L, queue_at, QUEUE_HEAD, QUEUE_FIRST);
    write_index(L, queue_at, QUEUE_END, QUEUE_FIRST);
    lua_pushvalue(L, queue_at);
    sfl_set_anchored(L, 1, ANCHOR_CHANGES);
    return queue_at;
}

static void push_state(lua_State *L, int names_at, sfsm_id state) {
    if (state)
        lua_rawgeti(L, names_at, (int)state);
    else
        lua_pushboolean(L, false);
}

int sfl_crowd_changes(lua_State *L) {
    CoreCall core_call;
    sfl_begin_crowd_call(L, &core_call, 1);
    Owner *owner = core_call.box->owner;
    const int queue_at = push_queue(L), names_at = queue_at + 1;
    sfl_check_owner(L, core_call.box, 1); /* a finaliser may have run */
    sfl_push_anchored(L, 1, ANCHOR_NAMES);
    size_t count;
    sfl_enter(&core_call);
    const sfsm_change *changes = sfsm_crowd_changes(owner->crowd, &count);
    sfl_finish(&core_call, changes ? SFSM_OK : SFSM_LIMIT);

    /* Making a member's table may run a finaliser that frees the crowd, or that asks for changes and so ends this list.
     */
    const uint32_t asked = ++owner->changes_asked;
    for (size_t i = 0; i < count && owner->alive && owner->changes_asked == asked; i++) {
        const sfsm_change change = changes[i];
        sfl_push_member(&core_call, change.machine);
        push_state(L, names_at, change.from);
        push_state(L, names_at, change.to);
        sfl_push_whole(L, (int64_t)change.key);
        int end = read_index(L, queue_at, QUEUE_END);
        for (int value = 0; value < RESULTS; value++) {
            lua_pushvalue(L, value - RESULTS);
            lua_rawseti(L, queue_at, end + value);
        }
        lua_pop(L, RESULTS);
        write_index(L, queue_at, QUEUE_END, end + RESULTS);
    }
    lua_rawgeti(L, queue_at, QUEUE_ITERATOR);
    return 1;
}
