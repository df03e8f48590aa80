/* What the parts of a reload share. */
#ifndef SFSM_SAVE_RELOAD_H
#define SFSM_SAVE_RELOAD_H

#include "loader.h"

/* The first two are done under the old chart, and the others under the new. */
typedef enum ReloadCallKind { RELOAD_STOP_ROUTINE, RELOAD_LEAVE, RELOAD_ARRIVE, RELOAD_SETTLE } ReloadCallKind;

/* Something that a reload must do to one machine, and that may run callbacks. */
typedef struct ReloadCall {
    sfsm_machine *machine;
    ReloadCallKind kind;
    ActiveState state;
} ReloadCall;

/* By machine, and for each kind from the outermost state of the bottom entry on. */
typedef ARRAY(ReloadCall) ReloadCallList;

typedef struct Reload {
    sfsm_chart *chart; /* the new one */
    Walk *walk;
    Subject subject;
    bool detaches; /* from a binding whose values end with the old chart */
    Mending mending;
    sfsm_snapshot *snapshot;
    ReloadCallList leaving_calls, arriving_calls;
    sfsm_value moves;
} Reload;

/* ---- reload_callbacks.c ---- */

void sfi_make_leaving_calls(const Reload *reload);
void sfi_make_arriving_calls(const Reload *reload);

/* ---- reload_data.c ---- */

/* If memory runs out, the runner is told. */
void sfi_follow_edited_data(Runner *r, const Mending *mending);

#endif
