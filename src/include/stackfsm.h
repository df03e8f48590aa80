/* stackfsm: stacked state machines for games. This header brings in the whole C interface, which needs
 * only libc.
 *
 * A chart is an immutable definition, a machine is one running instance of it, and a crowd is many machines of one
 * chart that are updated together. A chart may be shared between threads. A machine, a crowd and the values that they
 * hold belong to one thread at a time.
 *
 * In every description struct zero means the default, and the library copies what it needs before it returns. */
#ifndef STACKFSM_H
#define STACKFSM_H

#include "stackfsm/base.h"
#include "stackfsm/chart.h"
#include "stackfsm/crowd.h"
#include "stackfsm/debug.h"
#include "stackfsm/explore.h"
#include "stackfsm/machine.h"
#include "stackfsm/saves.h"
#include "stackfsm/story.h"

#endif
