/* LuaJIT's FFI arrays, as places for a crowd's variables. */
#ifndef SFL_ARRAYS_H
#define SFL_ARRAYS_H

#include "../runtime/runtime.h"

typedef enum ArrayUse { ARRAY_TO_READ, ARRAY_TO_FILL, ARRAY_TO_BIND } ArrayUse;

/* The cdata at `at`: an array, or a pointer whose capacity is the next argument. For binding, the argument after that
 * may be a stride. Anything else raises. */
sfsm_array sfl_check_array(lua_State *L, Runtime *runtime, int at, ArrayUse use);

#endif
