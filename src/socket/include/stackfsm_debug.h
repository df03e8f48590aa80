/* stackfsm with a socket: the debugger for C hosts. The rest of its functions are in stackfsm/debug.h. */
#ifndef STACKFSM_DEBUG_SOCKET_H
#define STACKFSM_DEBUG_SOCKET_H

#include "stackfsm.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A debugger that connects to `stackfsm debug` on this computer, whenever this user runs that. It listens on no port.
 * `name` is the game's, and may be NULL. It is yours to sfsm_debugger_free, and NULL if memory ran out. */
SFSM_API sfsm_debugger *sfsm_debugger_start(const char *name);

#ifdef __cplusplus
}
#endif

#endif
