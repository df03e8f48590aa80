/* What the parts of a reload share. */
#ifndef SFSM_SAVE_RELOAD_H
#define SFSM_SAVE_RELOAD_H

#include "loader.h"

/* The first two are done under the old chart, and the others under the new. */
typedef enum DutyKind { DUTY_STOP_ROUTINE, DUTY_LEAVE, DUTY_ARRIVE, DUTY_SETTLE } DutyKind;

/* Something that a reload must do to one machine, and that may run callbacks. */
typedef struct Duty {
    sfsm_machine *machine;
    DutyKind kind;
    ActiveState state;
} Duty;

/* By machine, and for each kind from the outermost state of the bottom entry on. */
typedef ARRAY(Duty) DutyList;

typedef struct Reload {
    sfsm_chart *chart; /* the new one */
    Walk *walk;
    Subject subject;
    bool detaches; /* from a binding whose values end with the old chart */
    Mending mending;
    sfsm_snapshot *snapshot;
    DutyList farewells, greetings;
    sfsm_value moves;
} Reload;

/* ---- reload_callbacks.c ---- */

void sfi_say_farewells(const Reload *reload);
void sfi_say_greetings(const Reload *reload);

/* ---- reload_data.c ---- */

/* If memory runs out, the runner is told. */
void sfi_follow_edited_data(Runner *r, const Mending *mending);

#endif
