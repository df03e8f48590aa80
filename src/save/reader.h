/* Reads a machine's table, or a shape's outline, into a state of a chart that may have been edited since.
 *
 * Reading finds every name and builds the state, but only notes where each field is to go. Those notes, the *fills*,
 * can then be carried out for any number of rows. */
#ifndef SFSM_SAVE_READER_H
#define SFSM_SAVE_READER_H

#include "shape.h"

typedef enum FillKind {
    FILL_NUMBER,
    FILL_SECONDS,  /* a number that must not be negative */
    FILL_VARIABLE, /* any but a number that is simply copied */
    FILL_VALUE,
    FILL_LOCALS,     /* a string routine's list */
    FILL_STATE_DATA, /* of an entered state, which has its default if this is nil */
    FILL_TARGET_DATA /* of one that waits, or is asked for */
} FillKind;

typedef struct Fill {
    FillKind kind;
    sfsm_id state;     /* whose data it is */
    sfsm_value source; /* borrowed from the table; usually a placeholder */
    Spot spot;
    void *address;            /* of that spot, once the state is built */
    const Variable *variable; /* for FILL_VARIABLE */
    const Variable *old;      /* in a reload, the same one of the old chart, if its default was another */
} Fill;

/* A state of an entered entry. */
typedef struct ActiveState {
    uint32_t entry, slot;
} ActiveState;

typedef ARRAY(ActiveState) ActiveStates;

/* What came of reading one table or outline. */
typedef struct ReadState {
    MachineState state; /* in a block of its own, unless its cells are NULL */
    ARRAY(Fill) fills;
    bool suits_one_row;    /* a field decided something, so another row of its shape must be read afresh */
    sfsm_record *moves;    /* what could not be kept, as `reload` lists it; may be NULL */
    ActiveStates leaving;  /* for a reload: in the old chart, outermost first */
    ActiveStates stopping; /* likewise, those whose routines cannot go on */
    ActiveStates arriving; /* in the new chart */
} ReadState;

/* Data whose default has been edited. */
typedef struct EditedData {
    sfsm_value data; /* kept */
    sfsm_value old_default, new_default;
} EditedData;

/* What a reload adds. With it, the reader mends what it would otherwise refuse. */
typedef struct Mending {
    const sfsm_chart *old_chart;
    Copier *copier; /* if the host's values end with the old chart; else NULL */
    ARRAY(EditedData) edited_data;
} Mending;

/* Set the first four fields. The rest are for one reading at a time, and start zeroed. */
typedef struct Reader {
    Walk *walk;
    sfsm_chart *chart;
    const sfsm_crowd *crowd; /* whose bound variables are passed over; may be NULL */
    Mending *mending;        /* may be NULL */
    ReadState *out;
    Extras *extras;        /* of that state */
    const StateRow *row;   /* whose outline is being read; NULL for a table */
    Place machine, header; /* the same, in the save of a machine */
    sfsm_value renamed;
    sfsm_record *orphans;    /* by name: saved variables that the chart no longer has in the same place */
    ARRAY(uint32_t) heights; /* by saved entry: how high the new stack is once that entry has been read */
    ARRAY(sfsm_id) aim;      /* by slot: the states that are to be active, or remembered. Otherwise all 0 */
} Reader;

/* ---- read.c ---- */

/* A crowd's shared variables are read once, and the rest for each member. */
typedef enum Parts { OWN_PARTS = 1, SHARED_PARTS = 2, ALL_PARTS } Parts;

/* Starts `out` afresh, which must be zeroed before its first use. The other arguments are as in the Reader. */
void sfi_read_state(Reader *reader, ReadState *out, const Place *header, const Place *machine, const StateRow *row,
                    Parts parts);
void sfi_free_read_state(ReadState *read, const sfsm_chart *chart, const sfsm_allocator *allocator);
void sfi_free_reader(Reader *reader);

/* The id that a saved name has now among these names, once `renamed` has been applied; or SFSM_NONE. */
sfsm_id sfi_find_renamed(const Reader *reader, const Names *names, sfsm_value name);
/* The state that the text at `at` names, or SFSM_NONE. */
sfsm_id sfi_read_name(Reader *reader, const Place *at);
/* Refuses the name at `at`, which that did not find. */
void sfi_refuse_name(Reader *reader, const Place *at);
/* An optional list's length. */
uint32_t sfi_read_list(Reader *reader, const Place *at, uint32_t limit);
/* Adds to a list of moves, which it makes if need be. */
void sfi_list_move(Walk *walk, sfsm_record **moves, const char *kind, const char *from, const char *to);

/* ---- fills.c ---- */

static inline sfsm_value sfi_default_of(const Variable *variable) {
    return sfi_cell_value(variable->initial, variable->type);
}
static inline bool sfi_is_default_of(const Variable *variable, sfsm_value value) {
    return sfi_equal(value, sfi_default_of(variable));
}

/* The type of the value at `at`, or of the field that it stands for. */
int sfi_saved_type(Reader *reader, const Place *at);
/* Notes a fill from the value at `at`, whose type it checks. */
void sfi_add_fill(Reader *reader, const Place *at, Fill fill);
/* The number at `at` in the row that is being read, which then suits only that row. */
double sfi_peek_number(Reader *reader, const Place *at);
/* Once the state is built. */
void sfi_locate_fills(Reader *reader);
/* Puts a row's values, or with NULL a table's, into the state. What cannot be kept is added to `*moves`. */
void sfi_apply_fills(Reader *reader, ReadState *read, const StateRow *row, sfsm_record **moves);

/* ---- read_variables.c ---- */

void sfi_read_chart_variables(Reader *reader, Parts parts);
/* `saved` is the state's table, whose value is nil if the save does not have it. */
void sfi_read_state_variables(Reader *reader, const Place *saved, const State *state, EnteredEntry entry);

/* ---- read_stack.c ---- */

void sfi_read_history(Reader *reader, const Place *history);
void sfi_read_stack(Reader *reader, const Place *stack);
/* The index on the new stack, plus 1, of the saved entry whose place is at `at`; 0 if it is gone. */
uint32_t sfi_read_entry_place(Reader *reader, const Place *at);
/* The number among the entered entries, plus 1, of the one with that index if the state is active in it; else 0. */
uint32_t sfi_find_active(const Reader *reader, uint32_t index, sfsm_id state);

/* ---- read_state.c: one state of the awake entry ---- */

/* `saved` is as for its variables. Returns whether a routine that was part of the way through has to stop. */
bool sfi_read_active_state(Reader *reader, const Place *saved, sfsm_id id, EnteredEntry entry);

/* ---- read_requests.c ---- */

/* The state that a request or a waiting entry names. If it cannot be, a restore is refused, and a reload lists it. */
sfsm_id sfi_read_target(Reader *reader, const Place *at, bool pushed);
/* The queue, kept events and routines' calls, once the stack is whole. */
void sfi_read_requests(Reader *reader);

/* ---- triggers.c ---- */

/* For a state of the awake entry; or for the chart, once the stack is whole. */
void sfi_read_triggers(Reader *reader, const Place *saved, const State *state, EnteredEntry entry);

#endif
