/* The core's callbacks for Lua functions. The `user` of each is a Callback. */
#ifndef SFL_CALLBACKS_H
#define SFL_CALLBACKS_H

#include "../runtime/store.h"

/* They differ in what follows (context, m). */
void sfl_call_with_data(const sfsm_call *call); /* data */
void sfl_call_update(const sfsm_call *call);    /* dt, data */
void sfl_call_step(const sfsm_call *call);      /* data, dt */
void sfl_call_action(const sfsm_call *call);    /* event, data */
bool sfl_call_condition(const sfsm_call *call); /* event, data */
double sfl_call_seconds(const sfsm_call *call); /* data */
sfsm_value sfl_call_function(const sfsm_call *call, const sfsm_value *args, int count);
/* Its `user` is no Callback, but the function's number in the machine's table: see observers.h. */
void sfl_call_observer(const sfsm_call *call, const sfsm_notice *notice);

/* For a crowd's core call that has its arguments: pushes what each member's callback would otherwise have to find. */
void sfl_expect_members(CoreCall *core_call);
/* Starts a visit in a core call of the machine's owner. If it cannot, it fails the callback. */
bool sfl_visit_machine(Visit *visit, Runtime *runtime, sfsm_machine *machine);
/* Pushes the call's function, context, machine and data; or else an error, and returns false. It cannot raise. */
bool sfl_push_call_with_data(CoreCall *core_call, const sfsm_call *call);

#endif
