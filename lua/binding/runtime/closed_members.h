/* Keeps the table of a closed member, and so its context, for as long as a snapshot could bring that member back.
 * In each function, the core call is one of the crowd or of a member. */
#ifndef SFL_CLOSED_MEMBERS_H
#define SFL_CLOSED_MEMBERS_H

#include "runtime.h"

/* Its user table is the anchor table of what it was taken from, whose store has the Lua values in it. */
typedef struct Snapshot {
    const char *tag;
    sfsm_snapshot *snapshot;
    bool collected; /* a finaliser may bring it back, but nothing would free it a second time */
} Snapshot;

/* For the snapshot at `at`, which is about to be taken of the crowd. It may raise. */
void sfl_note_snapshot(CoreCall *core_call, int at);
/* For a member that is closed, or about to be, and has yet to be freed. It cannot raise. */
void sfl_keep_closed_member(CoreCall *core_call, const sfsm_machine *machine);
/* After a rewind to the snapshot at `at`: gives the members that came back their old tables. It may raise. */
void sfl_give_back_tables(CoreCall *core_call, int at);

#endif
