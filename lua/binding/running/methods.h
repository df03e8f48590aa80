/* The methods of charts, machines and crowds, by the file that has them. */
#ifndef SFL_METHODS_H
#define SFL_METHODS_H

#include "../runtime/runtime.h"

/* tools.c: returns what the pure-Lua module `name`, a function, gives for the arguments on the stack. */
int sfl_call_tool(lua_State *L, const char *name);

/* live.c */
int sfl_module_live(lua_State *L);

/* chart.c */
extern const luaL_Reg sfl_chart_methods[];

/* spawn.c and describe.c */
int sfl_chart_new(lua_State *L);
int sfl_chart_crowd(lua_State *L);
int sfl_crowd_spawn(lua_State *L);
int sfl_chart_describe(lua_State *L);
int sfl_chart_describe_calls(lua_State *L);

/* machine.c and queries.c */
int sfl_machine_close(lua_State *L);
/* Puts `send` and `update` in the lone machine's table on top of the stack, where Lua finds them sooner. */
void sfl_add_hot_methods(lua_State *L, int box_at);

extern const luaL_Reg sfl_machine_methods[], sfl_machine_metamethods[], sfl_machine_queries[];

/* crowd.c and columns.c */
int sfl_crowd_index(lua_State *L);
extern const luaL_Reg sfl_crowd_methods[], sfl_crowd_metamethods[], sfl_column_methods[];

/* keys.c and changes.c */
uint64_t sfl_check_key(lua_State *L, int at);
unsigned sfl_check_tier(lua_State *L, int at);
int sfl_machine_key(lua_State *L);
int sfl_machine_tier(lua_State *L);
int sfl_crowd_find(lua_State *L);
int sfl_crowd_changes(lua_State *L);

/* scenarios.c */
extern const luaL_Reg sfl_machine_scenarios[];

/* saves.c */
int sfl_chart_restore(lua_State *L);
extern const luaL_Reg sfl_machine_saves[], sfl_crowd_saves[], sfl_snapshot_metamethods[];

#endif
