/* Running a script for the chart that it returns. */
#ifndef SFL_LOAD_H
#define SFL_LOAD_H

#include "../script/current.h"

/* Pops the Lua options (a table or nil), and pushes the chart or charts, or else an error. It returns as lua_pcall
 * does. */
int sfl_load_script(lua_State *L, Runtime *runtime, Loading *loading);

/* fsm.load, fsm.load_all and fsm.load_string. */
int sfl_module_load(lua_State *L);
int sfl_module_load_all(lua_State *L);
int sfl_module_load_string(lua_State *L);

#endif
