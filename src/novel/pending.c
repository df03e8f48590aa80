/* Lets the novel link until the core has snapshots. Delete this file when it does. */
#define PENDING(name)                                                                                                  \
    __attribute__((weak)) int name(void);                                                                              \
    int name(void) { return -1; }

PENDING(sfsm_take_snapshot)
PENDING(sfsm_rewind)
PENDING(sfsm_snapshot_free)
