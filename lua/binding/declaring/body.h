/* Copies the table of a chart or a state as it is declared, so that the caller may use its tables again. */
#ifndef SFL_BODY_H
#define SFL_BODY_H

#include "../runtime/runtime.h"

/* Pushes a plain copy of the body at `at` and of its triggers, with those of `keys` that it inherits through a
 * metatable. Inherited states and triggers follow its own. Data is copied later, with the chart. */
void sfl_push_body(lua_State *L, int at, const char *const *keys);
/* Whether an item of a body is a list of states and triggers, which has no keys, and not a trigger. */
bool sfl_is_spliced_list(lua_State *L, int at);

#endif
