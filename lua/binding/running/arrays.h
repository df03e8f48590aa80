/* LuaJIT's FFI arrays, as places to copy a crowd's column to and from. */
#ifndef SFL_ARRAYS_H
#define SFL_ARRAYS_H

#include "../runtime/runtime.h"

typedef struct NumberArray {
    void *items;
    size_t capacity;
    bool floats; /* else doubles */
} NumberArray;

/* The cdata at `at`: an array, or a pointer whose capacity is the next argument. Anything else raises. */
NumberArray sfl_check_array(lua_State *L, Runtime *runtime, int at, bool to_fill);

#endif
