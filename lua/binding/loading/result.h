/* What a script returns: a chart, or a table of charts. */
#ifndef SFL_RESULT_H
#define SFL_RESULT_H

#include "../script/current.h"

/* Checks the script's result, which is on top, and notes in each chart where it came from. It then pushes what the load
 * gives: the chart that was asked for, or a new table of them all. */
void sfl_push_result(lua_State *L, Runtime *runtime, const Loading *loading);

#endif
