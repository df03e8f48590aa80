/* What the public calls on saves share. shape.h says how a state passes to and from them. */
#ifndef SFSM_SAVE_SAVE_H
#define SFSM_SAVE_SAVE_H

#include "../crowd/image.h"
#include "shape.h"

/* The machine or the whole crowd that a call is about. */
typedef struct Subject {
    Owner *owner;
    Runner *runner;    /* which has the machine in it, or the crowd's shared variables */
    sfsm_crowd *crowd; /* NULL for one machine, even a member */
    uint32_t count;    /* of machines, which are at the positions from 0 unless the call skips tidying */
    uint32_t tidyings; /* the roster's, when the call began */
} Subject;

/* Does the work of a call. A refusal is left in the walk. */
typedef void (*Work)(Walk *walk, const Subject *subject, void *user);

typedef struct CallOnSaves {
    const char *name;   /* for "'save' cannot be called from..." */
    const char *action; /* for "cannot save: ..." */
    const sfsm_codec *codec;
    Work work;
    void *user;
    bool skips_tidying; /* the work does not go through a crowd's members by their positions */
} CallOnSaves;

/* ---- calls.c ---- */

/* Runs the work on the crowd, between its calls. With none it runs it on the machine, between calls or in a step. */
sfsm_status sfi_call_on(sfsm_machine *machine, sfsm_crowd *crowd, const CallOnSaves *call);
/* Likewise, but the machine need not have started, and may be in any callback. */
sfsm_status sfi_call_on_any(sfsm_machine *machine, sfsm_crowd *crowd, const CallOnSaves *call);
/* For a machine whose owner is busy. The work is given no runner. */
sfsm_status sfi_call_beside(sfsm_machine *machine, const CallOnSaves *call);
/* Tidies the crowd's positions. */
Subject sfi_whole_crowd(sfsm_crowd *crowd);

static inline View sfi_subject_view(const Subject *subject, uint32_t position) {
    return subject->crowd ? sfi_stored_view(subject->crowd, position)
                          : sfi_state_view(&subject->runner->state, subject->runner->chart);
}

/* Members' rows are in no order, and each cell of one is in another cache line, so this fetches a later member's. */
static inline void sfi_fetch_ahead(const Subject *subject, uint32_t position) {
    enum { AHEAD = 6 };
    if (position + AHEAD >= subject->count || !sfi_outgrows_cache(subject->crowd)) return;
    const Cell *cells = sfi_row_cells(sfi_row_of(subject->crowd, position + AHEAD));
    for (size_t column = 0; column < subject->crowd->layout.storage.width; column++)
        PREFETCH(cells + column * BLOCK_ROWS);
}

static inline bool sfi_is_keyed(const Subject *subject) { return subject->crowd && subject->crowd->roster.keyed; }

static inline MemberSort sfi_member_sort(const Subject *subject) {
    return sfi_is_keyed(subject) ? KEYED_MEMBER : subject->crowd ? NUMBERED_MEMBER : NOT_A_MEMBER;
}

static inline void sfi_begin_rows(RowMaker *maker, Walk *walk, const Subject *subject, Purpose purpose) {
    *maker = (RowMaker){walk, subject->owner->chart, subject->owner->crowd, purpose, .by_signature = NULL};
}

/* Gives the row its shape, generator and membership, but no values. False if the walk stops. */
bool sfi_begin_row(RowMaker *maker, const Subject *subject, uint32_t position, View *view, StateRow *row);
/* Stops the walk if a function of the host's has changed the members' positions. */
bool sfi_check_positions(Walk *walk, const Subject *subject);
/* Once the walk has stopped, these add the field's holder, or the member's place, to its message. */
void sfi_blame_field(Walk *walk, const Field *field);
void sfi_blame_member(Walk *walk, const Subject *subject, uint32_t position);

/* ---- header.c ---- */

/* The fields that a whole save has once, for the caller to release. `cells` has the shared variables, and `crowd` is
 * NULL for the save of one machine. */
sfsm_record *sfi_make_header(RowMaker *maker, const Cell *cells, const sfsm_crowd *crowd);

static inline bool sfi_is_of_chart(sfsm_value header, const sfsm_chart *chart) {
    return sfi_equal(sfsm_get(header, "chart"), sfsm_text(chart->states->name));
}

static inline bool sfi_must_migrate(sfsm_value header, const sfsm_chart *chart) {
    return chart->migrate && !sfi_equal(sfsm_get(header, "version"), chart->version);
}

void sfi_refuse_other_chart(Walk *walk, sfsm_value header);
/* Refuses a save that is of another chart or sort, or that is too new. */
void sfi_check_header(Walk *walk, const Subject *subject, const Place *header, bool is_of_crowd);

/* ---- checksum.c ---- */

uint64_t sfi_checksum_of(Walk *walk, const Subject *subject);

/* ---- identity.c ---- */

/* Notes that the crowd's present members are those of the save with this id. */
void sfi_know_save(sfsm_crowd *crowd, uint64_t id);
/* Members that joined with a higher count than this are not known to be those of the save. */
uint64_t sfi_known_until(const sfsm_crowd *crowd, uint64_t id);

#endif
