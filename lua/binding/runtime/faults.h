/* Carries a callback's error through the core, and raises it once the core has returned. */
#ifndef SFL_FAULTS_H
#define SFL_FAULTS_H

#include "runtime.h"

/* Pops an error, and fails the machine's running callback with it. It cannot raise. */
void sfl_fail(CoreCall *core_call, sfsm_machine *machine);

SFL_NORETURN void sfl_raise(CoreCall *core_call, sfsm_status status);

/* Leaves the core call, and raises if the status is a failure. */
static inline sfsm_status sfl_finish(CoreCall *core_call, sfsm_status status) {
    sfl_leave(core_call);
    if (!SFL_LIKELY(status >= SFSM_OK)) sfl_raise(core_call, status);
    return status;
}

#endif
