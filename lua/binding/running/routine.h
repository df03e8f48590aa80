/* Routines as coroutines, on the core's task hook. */
#ifndef SFL_ROUTINE_H
#define SFL_ROUTINE_H

#include "../runtime/runtime.h"

/* The `fn` of an sfsm_routine, whose `user` is a Callback. */
void sfl_run_routine(const sfsm_call *call, sfsm_task *task);

int sfl_machine_wait(lua_State *L);
int sfl_machine_call(lua_State *L);

#endif
