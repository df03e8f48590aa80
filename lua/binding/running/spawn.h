/* Making machines and crowds. */
#ifndef SFL_SPAWN_H
#define SFL_SPAWN_H

#include "../runtime/runtime.h"

/* Starts a core call for a new lone machine of the chart at 1, which has not started. Its table is at
 * `core_call->self_at`. */
sfsm_machine *sfl_make_machine(lua_State *L, int options_at, CoreCall *core_call);
/* Leaves the core call of a new machine and returns its table; or, on failure, frees the machine and raises. */
int sfl_deliver_machine(CoreCall *core_call, sfsm_status status);

#endif
