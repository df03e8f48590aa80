/* What a restricted script can see. */
#ifndef SFL_SANDBOX_H
#define SFL_SANDBOX_H

#include "../script/current.h"

/* Pushes a new table of globals for the script that is loading. */
void sfl_push_sandbox(lua_State *L, Loading *loading);
/* Pushes a new metatable for strings, through which a script reaches only the sandbox's string functions. */
void sfl_push_string_metatable(lua_State *L);
/* Pushes the module `stackfsm` as a restricted script gets it: without its loaders. */
int sfl_open_restricted(lua_State *L);

#endif
