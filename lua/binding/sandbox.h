/* What a restricted script can see. */
#ifndef SFL_SANDBOX_H
#define SFL_SANDBOX_H

#include "runtime.h"

/* Pushes a new table of globals. */
void sfl_push_sandbox(lua_State *L);
/* Pushes a new metatable for strings, through which a script reaches only the sandbox's string functions. */
void sfl_push_string_metatable(lua_State *L);
/* Notes that the functions of this chunk are a restricted script's, now and after it has loaded. */
void sfl_restrict_chunk(lua_State *L, const Runtime *runtime, const char *chunk);
/* Whether the running C function may have been called at a restricted script's wish. */
bool sfl_caller_is_restricted(lua_State *L);

#endif
