/* Compiles the text of a script that is loading. */
#ifndef SFL_CHUNK_H
#define SFL_CHUNK_H

#include "current.h"

/* Pushes its name for Lua, and then its function. */
void sfl_push_chunk(lua_State *L, Runtime *runtime, Loading *loading);
/* Raises an error about the script. The line may be 0. */
SFL_NORETURN void sfl_refuse_script(lua_State *L, const Loading *loading, int line, const char *problem);

#endif
