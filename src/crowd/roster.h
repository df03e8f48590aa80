/* The roster: who a crowd's members are, and their order.
 *
 * A member has a *handle*, which never moves, and a *number*: its key or, without keys, its place in the order of
 * spawning. Its *position* is its index in the roster's arrays, which are in order of number, with two exceptions that
 * save moving them at each spawn and close. A member that leaves makes a *hole*; and a key that comes out of order is
 * put at the end, as a *latecomer*. Tidying removes both, and so changes positions. */
#ifndef SFSM_CROWD_ROSTER_H
#define SFSM_CROWD_ROSTER_H

#include "../machine/handle.h"
#include "table.h"

enum { PAGE_HANDLES = 256, HOLE = 0x3FFFFFFF };

/* A handle has a copy of its member's number, up to this. It is also the member's index in bound arrays. */
enum { LARGE_NUMBER = 0x7FFFFFFF };

static inline uint32_t sfi_short_number(uint64_t number) {
    return number < LARGE_NUMBER ? (uint32_t)number : LARGE_NUMBER;
}

typedef struct Page {
    uint64_t index;
    HandleHeader header;
    sfsm_machine handles[PAGE_HANDLES];
} Page;

/* What is kept at each position. */
typedef struct Line {
    uint64_t generator;      /* in a hole: the number that it had */
    uint32_t place;          /* of its row: see storage.h */
    unsigned handle : 30;    /* page * PAGE_HANDLES + index, or HOLE */
    unsigned has_extras : 1; /* they are in the roster's table */
    /* They may bear on any callback, as data and observers do. Covered entries and history bear only on some plans. */
    unsigned is_detailed : 1;
} Line;

/* A restore takes numbers back, so that they are used again. Serials come from a count that never goes back. */
typedef struct Identity {
    uint64_t number;
    uint64_t serial; /* given when it was spawned, and kept when a rewind brings it back */
    uint64_t joined; /* given when it got its present handle */
} Identity;

typedef struct Roster {
    Owner *owner;
    bool keyed, may_have_marks;
    uint32_t members;
    uint32_t count, ordered_count; /* of positions, and of those before the latecomers */
    uint32_t first_hole;           /* or UINT32_MAX */
    uint32_t loaded;               /* the position of the member that is running, which tidying keeps up to date */
    uint32_t tidyings;
    uint64_t last_number, last_serial;
    uint64_t edits; /* 0 until they are counted: see sfi_note_edit */
    uint64_t first_logged_edit;
    uint32_t edit_log_size; /* a power of two */
    size_t searched;        /* positions looked at because of holes, since the last tidying */

    /* By position, in one allocation. */
    uint32_t capacity;
    Line *lines;
    Identity *identities; /* NULL while all three fields of each are the `number` in its handle, as in most crowds */
    uint64_t *marks;      /* a bit for each member that is waiting for its turn */
    uint64_t *edited;     /* likewise, as sfi_find_edited leaves them */
    uint32_t *holes_in_range;
    uint32_t *edit_log;   /* a ring of positions */
    uint32_t *latecomers; /* with identities: room to sort their positions */
    uint16_t *outcomes;   /* of marked members, in a frame: see columns.h */

    ARRAY(Page *) pages;
    sfsm_machine *free_handles; /* linked by their contexts */
    uint32_t free_handle_count;
    /* Each key is in one of these. Most hosts' keys are dense, and an array of them takes much less of the cache. */
    ARRAY(uint32_t) by_low_key; /* a position plus 1, or 0 */
    Table by_key;               /* handles */
    Table extras;               /* by a line's `handle` */
} Roster;

static inline sfsm_machine *sfi_handle_at(const Roster *roster, uint32_t handle) {
    return &roster->pages.items[handle / PAGE_HANDLES]->handles[handle % PAGE_HANDLES];
}

/* The position of a key that is in `by_low_key`, plus 1; or 0. */
static inline uint32_t sfi_find_low_key(const Roster *roster, uint64_t key) {
    return key < roster->by_low_key.count ? roster->by_low_key.items[key] : 0;
}

/* The first is for a position that is known to have one. The second gives NULL for a hole. */
static inline sfsm_machine *sfi_known_member(const Roster *roster, uint32_t position) {
    return sfi_handle_at(roster, roster->lines[position].handle);
}

static inline sfsm_machine *sfi_member_at(const Roster *roster, uint32_t position) {
    return roster->lines[position].handle == HOLE ? NULL : sfi_known_member(roster, position);
}

static inline Identity sfi_identity_at(const Roster *roster, uint32_t position) {
    if (roster->identities) return roster->identities[position];
    const sfsm_machine *member = sfi_member_at(roster, position);
    uint64_t number = member ? member->number : roster->lines[position].generator;
    return (Identity){number, number, number};
}

static inline const Extras *sfi_extras_of(const Roster *roster, const Line *line) {
    return UNLIKELY(line->has_extras) ? sfi_table_find(&roster->extras, line->handle) : &sfi_no_extras;
}

/* An *edit* changes who is at a position, their context or their extras. Most positions have none for many frames, and
 * snapshots and rewinds pass over those. This starts a log of the latest. That takes memory, so it waits for the first
 * snapshot. False if memory ran out. */
bool sfi_count_edits(Roster *roster);

static inline void sfi_note_edit(Roster *roster, uint32_t position) {
    if (roster->edits) roster->edit_log[roster->edits++ & (roster->edit_log_size - 1)] = position;
}

/* Finds the positions that may have been edited since `edits` had that value; with 0, all. */
void sfi_find_edited(Roster *roster, uint64_t edits);
/* The first of those from `position` on; or `end`, if that comes first. It must not be past the roster's end then. */
uint32_t sfi_next_edited(const Roster *roster, uint32_t position, uint32_t end);

/* Takes sfi_no_extras too. The table must have room, and the old ones are the caller's. */
void sfi_set_extras(Roster *roster, Line *line, const Extras *extras);

/* Makes room for more members. `with_identities` must be true unless they are spawned as the next in order. */
bool sfi_reserve_members(Roster *roster, uint32_t more, bool with_identities);
/* Makes room for this many positions in all, and keeps identities if the roster has them. */
bool sfi_reserve_positions(Roster *roster, uint32_t count);
/* Lengthens `by_low_key` to take in the key, if that is low enough for the number of members. */
bool sfi_reserve_key(Roster *roster, uint64_t key);
/* Gives a handle with no context and a line with no row. */
sfsm_machine *sfi_add_to_roster(Roster *roster, Identity identity);
/* Leaves a hole, and the handle closed. It must have no extras. */
void sfi_remove_from_roster(Roster *roster, uint32_t position);
void sfi_recycle_handle(Roster *roster, sfsm_machine *handle);
void sfi_free_roster(Roster *roster);

static inline bool sfi_is_tidy(const Roster *roster) {
    return roster->members == roster->count && roster->ordered_count == roster->count;
}

/* Returns the first position that changed. Rows must then be told their new positions. */
uint32_t sfi_tidy_roster(Roster *roster);
/* The position of the member with this index in the order, when there are no latecomers. */
uint32_t sfi_position_of_index(Roster *roster, uint32_t index);
/* The first position before the latecomers whose number is at least this; or `ordered_count`. */
uint32_t sfi_search_roster(const Roster *roster, uint64_t number);

/* Sorts positions by their numbers, which are `stride` bytes apart. */
void sfi_sort_positions(uint32_t *positions, uint32_t count, const uint64_t *numbers, size_t stride);

/* ---- Rearranging ----
 * For a rewind, which chooses the positions itself. It must put the numbers in order again, and set `ordered_count`. */

/* Adds holes at the end, or takes them away. */
void sfi_set_position_count(Roster *roster, uint32_t count);
/* Gives a hole another number. */
void sfi_number_hole(Roster *roster, uint32_t position, uint64_t number);
/* Leaves a hole, and keeps the member in a spare position beyond the end. */
void sfi_set_aside(Roster *roster, uint32_t position, uint32_t spare);
/* These fill a hole: with a member that was set aside, and as sfi_add_to_roster does. */
void sfi_bring_back(Roster *roster, uint32_t position, uint32_t spare);
sfsm_machine *sfi_add_at(Roster *roster, uint32_t position, Identity identity);

/* ---- Turns ---- */

static inline void sfi_mark(Roster *roster, uint32_t position) {
    roster->may_have_marks = true;
    roster->marks[position / 64] |= (uint64_t)1 << position % 64;
}

/* Returns whether it was marked. */
static inline bool sfi_unmark(Roster *roster, uint32_t position) {
    uint64_t word = roster->marks[position / 64], bit = (uint64_t)1 << position % 64;
    roster->marks[position / 64] = word & ~bit;
    return word & bit;
}

/* A list goes on to the end of a word of marks. */
enum { USUALLY_LISTED = 32, MOST_LISTED = USUALLY_LISTED + 64 + 1 };

/* A walk over the marked members, in order. Start it zeroed. */
typedef struct MarkCursor {
    bool has_begun;
    uint32_t tidyings, position, next_latecomer, latecomer_count;
} MarkCursor;

/* Lists the next few, and returns how many; 0 at the end. Unmark each as it has its turn. A tidying makes the rest of
 * the list wrong, and they are then listed again. */
uint32_t sfi_list_marked(Roster *roster, MarkCursor *cursor, uint32_t positions[MOST_LISTED]);

#endif
