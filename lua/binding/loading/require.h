/* The `require` of a restricted script. */
#ifndef SFL_REQUIRE_H
#define SFL_REQUIRE_H

#include "../script/current.h"

/* Pushes a `require` for the script that is loading. The globals on top of the stack are those of all that it runs. */
void sfl_push_require(lua_State *L, Loading *loading);

#endif
