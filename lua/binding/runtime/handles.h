/* The Lua objects of machines and crowds, and their lifetimes.
 *
 * A machine is the table { box, watcher, observers, vars = box, shared = view, context = ... }, so that Lua finds its
 * methods and fields without calling C. A script can rewrite that table, so only the box is trusted. A crowd is its
 * box. */
#ifndef SFL_HANDLES_H
#define SFL_HANDLES_H

#include "arguments.h"
#include "chart.h"

enum { MACHINE_BOX = 1, MACHINE_WATCHER, MACHINE_OBSERVERS };

/* Raises if the box at `box_at` is closed; otherwise makes sure that its owner's chart is the current one. */
void sfl_check_owner(lua_State *L, Box *box, int box_at);
SFL_NORETURN void sfl_not_a_machine(lua_State *L);

/* Starts a core call for the machine at 1, by pushing its box: the arguments, at most `count` with the machine, end at
 * `core_call->box_at - 1`. The machine may be closed, which the core's requests report. */
static SFL_INLINE sfsm_machine *sfl_begin_request(lua_State *L, CoreCall *core_call, int count) {
    int top = lua_gettop(L);
    if (!SFL_LIKELY(lua_type(L, 1) == LUA_TTABLE)) sfl_not_a_machine(L);
    if (!SFL_LIKELY(top <= count)) sfl_limit_arguments(L, top = count);
    lua_rawgeti(L, 1, MACHINE_BOX);
    Box *box = sfl_to_object(L, top + 1, TAG_MACHINE);
    if (!SFL_LIKELY(box)) sfl_not_a_machine(L);
    if (!SFL_LIKELY(box->machine && box->owner->ready)) sfl_check_owner(L, box, top + 1);
    sfl_init_core_call(core_call, L, box, top + 1, 1);
    return box->machine;
}

/* Likewise, for a machine that is not closed, with exactly `count` arguments counting itself. */
sfsm_machine *sfl_begin_machine_call(lua_State *L, CoreCall *core_call, int count);
sfsm_crowd *sfl_begin_crowd_call(lua_State *L, CoreCall *core_call, int count);
/* The box of the machine at `at`, or NULL. It pushes nothing. */
Box *sfl_to_machine_box(lua_State *L, int at);

/* Pushes the box of a lone machine or crowd of the chart at `chart_at`, which has yet to be given one. */
Owner *sfl_new_owner(lua_State *L, int chart_at, Tag tag);
void sfl_attach_machine(Owner *owner, sfsm_machine *machine);
void sfl_attach_crowd(Owner *owner, sfsm_crowd *crowd);
/* Pops a context, and pushes a table for the machine's box at `box_at`. */
void sfl_new_machine_table(lua_State *L, int box_at);

/* Notes that C has a pointer to the owner of the box at `box_at`. */
void sfl_expose(lua_State *L, int box_at);
/* The owner of a machine in this runtime, or NULL. */
Owner *sfl_owner_of(const Runtime *runtime, sfsm_machine *machine);
/* Pushes the box of a crowd, and makes one if it is C's. */
Owner *sfl_push_crowd_owner(lua_State *L, Runtime *runtime, sfsm_crowd *crowd);
/* Likewise for a lone machine's own, or a member's crowd's. */
Owner *sfl_push_owner(lua_State *L, Runtime *runtime, sfsm_machine *machine);
/* Pushes the context that Lua sees in a machine that C made. */
void sfl_push_c_context(lua_State *L, const sfsm_machine *machine);

/* Tells the collector of a new lone machine's memory, which it cannot see. Finalisers may run. */
void sfl_count_new_machine(lua_State *L, Runtime *runtime);
/* Frees the core's part of the core call's lone machine, which is closed. The core call must be entered. */
void sfl_free_closed_machine(CoreCall *core_call);

int sfl_owner_gc(lua_State *L);

#endif
