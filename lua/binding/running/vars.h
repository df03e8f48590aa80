/* Variables by name: m.vars, m.shared and crowd.shared. */
#ifndef SFL_VARS_H
#define SFL_VARS_H

#include "../runtime/chart.h"

/* The id of the variable named at `at`, which must be shared, or must not be. */
sfsm_id sfl_check_variable(lua_State *L, const Chart *chart, int at, bool shared);
/* Sets the shared variables of the owner at `box_at` from the table at `table_at`. */
void sfl_set_all_shared(lua_State *L, int box_at, int table_at);

extern const luaL_Reg sfl_vars_metamethods[], sfl_shared_metamethods[];

#endif
