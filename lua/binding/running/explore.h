/* The C half of chart:explore. */
#ifndef SFL_EXPLORE_H
#define SFL_EXPLORE_H

#include "../runtime/runtime.h"

/* Opens stackfsm.search, which is for the tools and not for users. */
int sfl_open_search(lua_State *L);

#endif
