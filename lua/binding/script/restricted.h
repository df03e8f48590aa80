/* Remembers which Lua functions came from restricted scripts. */
#ifndef SFL_RESTRICTED_H
#define SFL_RESTRICTED_H

#include "../runtime/runtime.h"

/* Notes that the functions of this chunk are a restricted script's, now and after it has loaded. */
void sfl_restrict_chunk(lua_State *L, const Runtime *runtime, const char *chunk);
/* Whether the running C function may have been called at a restricted script's wish. */
bool sfl_caller_is_restricted(lua_State *L);

#endif
