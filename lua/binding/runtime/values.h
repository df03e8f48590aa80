/* Turns Lua values into the core's, and back. */
#ifndef SFL_VALUES_H
#define SFL_VALUES_H

#include "store.h"

/* Reads nil, a boolean, a number or a string, of the Lua type `type`. False for anything else. */
bool sfl_to_scalar(lua_State *L, int at, int type, sfsm_value *out);
/* The value at `at`, which counts from the bottom, for as long as it stays there. It cannot raise. */
sfsm_value sfl_lend(CoreCall *core_call, int at);
/* Pops a value and lends it as a temporary. It cannot raise. */
sfsm_value sfl_pop_result(CoreCall *core_call);

/* Pushes nil, a boolean, a number or a text. Only a text can raise. */
void sfl_push_scalar(lua_State *L, sfsm_value value);
/* Pushes any value, with new tables for records. It may raise. */
void sfl_push_copy(CoreCall *core_call, sfsm_value value);

typedef enum Pushing {
    PUSH_COPY,
    PUSH_UNSHARED, /* a quicker copy, of a tree in which no record is held twice */
    PUSH_ADOPTED   /* each record stands for its table from then on, so that notes written there last */
} Pushing;

/* Pushes any value, or else an error and returns false. It cannot raise. */
bool sfl_try_push(CoreCall *core_call, sfsm_value value, Pushing how);
/* Pushes a copy of a kept value, and releases it even if that raises. The core call must not be entered. */
void sfl_push_and_release_as(CoreCall *core_call, sfsm_value value, Pushing how);

static inline void sfl_push_and_release(CoreCall *core_call, sfsm_value value) {
    sfl_push_and_release_as(core_call, value, PUSH_COPY);
}

extern const luaL_Reg sfl_foreign_metamethods[];

#endif
