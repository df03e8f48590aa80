/* Opens the binding in a Lua state. */
#ifndef SFL_MODULE_H
#define SFL_MODULE_H

#include "runtime/runtime.h"

/* The state's runtime, which the first call makes, with the metatables of its objects. */
Runtime *sfl_open_runtime(lua_State *L);
/* agent.c: pushes the module stackfsm.agent. */
int sfl_open_agent(lua_State *L);

#endif
