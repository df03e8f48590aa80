/* What the novel asks of the scenario that is waiting for it. Each `call` is that of a running callback, and each
 * `position` the scenario's data. */
#ifndef SFSM_SCENARIO_PLAYING_H
#define SFSM_SCENARIO_PLAYING_H

#include "script.h"

/* Code that runs because the reader has done something: a choice's `exp`, or the assignment of an [edit]. */
typedef struct ReaderCode {
    PassedKind kind;
    const char *text;
    sfsm_value mp, preexp;
} ReaderCode;

void sfi_run_for_reader(const sfsm_call *call, const Scenario *s, sfsm_value position, const ReaderCode *run);

/* Goes through the menu that the position waits at again, with no effects, to see what the scenario now offers there.
 * `from` is the `from` of the first choice that it had, or NULL. Gives a list for the caller to release, with the name
 * of each state that would be pushed and then its data; or NULL if the menu cannot be told from its own lines. */
sfsm_record *sfi_rehearse_menu(const sfsm_call *call, const Scenario *s, sfsm_value position, const char *from);

#endif
