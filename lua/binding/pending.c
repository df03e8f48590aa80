/* Lets the binding link until the core has saves. Delete this file when it does. */
#include <stdlib.h>

#define PENDING(name)                                                                                                  \
    __attribute__((weak)) int name(void);                                                                              \
    int name(void) { return -1; }

PENDING(sfsm_save)
PENDING(sfsm_restore)
PENDING(sfsm_crowd_save)
PENDING(sfsm_crowd_restore)
PENDING(sfsm_take_snapshot)
PENDING(sfsm_crowd_take_snapshot)
PENDING(sfsm_rewind)
PENDING(sfsm_crowd_rewind)
PENDING(sfsm_snapshot_free)
PENDING(sfsm_reload)
PENDING(sfsm_crowd_reload)
