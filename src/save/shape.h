/* The form in which a machine's state passes to and from saves, checksums and reloads.
 *
 * A state is split in two. Its *shape* is all that has a name: the states on its stack, its spent timers, the requests
 * that wait. Its *fields* are the numbers, texts and data in it. A shape's *outline* is the table that `save` would
 * give, with a placeholder for each field. The members of a crowd have few shapes between them, so names are written,
 * and found again in an edited chart, once for each shape. Each member is then just a *row* of fields. */
#ifndef SFSM_SAVE_SHAPE_H
#define SFSM_SAVE_SHAPE_H

#include "../machine/copy.h"
#include "tree.h"

/* The arrays of a state in which fields lie. */
typedef enum Area {
    AREA_CELLS,
    AREA_COVERED_CELLS,
    AREA_KEPT_SECONDS,
    AREA_DATA, /* this and the rest hold values, not cells */
    AREA_WAITING_DATA,
    AREA_REQUEST_VALUE,
    AREA_KEPT_VALUE,
    AREA_TASK_HANDLE,
    AREA_TASK_RESULT
} Area;

/* Where a field lies. It is the same for all states of one shape. */
typedef struct Spot {
    Area area;
    uint32_t index;
} Spot;

/* A Cell or an sfsm_value. */
static inline void *sfi_find_spot(const View *view, const sfsm_chart *chart, Spot spot) {
    if (LIKELY(spot.area == AREA_CELLS)) return sfi_view_cell(*view, chart, spot.index);
    const Extras *extras = view->extras;
    switch (spot.area) {
    case AREA_COVERED_CELLS: return &extras->covered_cells.items[spot.index];
    case AREA_KEPT_SECONDS: return &extras->kept.items[spot.index].seconds_left;
    case AREA_DATA: return &extras->data.items[spot.index];
    case AREA_WAITING_DATA: return &extras->stack.items[spot.index].value;
    case AREA_REQUEST_VALUE: return &extras->queue.requests.items[extras->queue.head + spot.index].value;
    case AREA_KEPT_VALUE: return &extras->kept.items[spot.index].event.value;
    case AREA_TASK_HANDLE: return &extras->tasks.items[spot.index].shown.handle;
    default: return &extras->tasks.items[spot.index].shown.result;
    }
}

/* An entered entry of the stack: its number among those, and whether it is covered or awake. */
typedef struct EnteredEntry {
    uint32_t number;
    bool is_covered;
} EnteredEntry;

/* Where a cell of one of the entry's states lies. */
static inline Spot sfi_cell_spot(const sfsm_chart *chart, EnteredEntry entry, uint32_t cell) {
    if (!entry.is_covered) return (Spot){AREA_CELLS, cell};
    return (Spot){AREA_COVERED_CELLS, entry.number * sfi_entry_cell_count(chart) + cell - chart->first_own_cell};
}

/* The `type` of a field that may hold any value. The others are SFSM_NUMBER, SFSM_BOOLEAN and SFSM_TEXT. */
enum { ANY_TYPE = SFSM_NIL };

/* Of a shape that was read from bytes, only the types are known. */
typedef struct Field {
    uint8_t type;
    Spot spot;
    const Variable *variable;               /* or NULL */
    const char *key, *holder_kind, *holder; /* for messages: "data" of the "state" with some name, and so on */
} Field;

typedef struct Shape {
    sfsm_record *outline;
    ARRAY(Field) fields;
    uint32_t index; /* in its list */
} Shape;

typedef struct ShapeList {
    ARRAY(Shape *) shapes;
    ARRAY(sfsm_value) values; /* room for the fields of any one row */
} ShapeList;

/* What a member of a crowd has beside its state. */
typedef struct Membership {
    uint64_t number; /* its key or, in a crowd with none, its place in the order of spawning */
    uint64_t tier;
} Membership;

typedef enum MemberSort { NOT_A_MEMBER, NUMBERED_MEMBER, KEYED_MEMBER } MemberSort;

typedef struct StateRow {
    const Shape *shape;
    const sfsm_value *values; /* by field; borrowed */
    uint64_t generator;
    Membership membership;
} StateRow;

/* ---- shape.c ---- */

/* An empty shape at the end of the list, or NULL. */
Shape *sfi_add_shape(Walk *walk, ShapeList *list);
/* Adds a field to the last shape, and gives its placeholder. */
sfsm_value sfi_add_field(Walk *walk, ShapeList *list, Field field);
void sfi_free_shapes(ShapeList *list, const sfsm_allocator *allocator);

/* The fields of a machine's table that are not in its outline: `random` and, for a member, `number` or `key`, and
 * its tier. */
void sfi_put_row_fields(Walk *walk, sfsm_record *to, const StateRow *row, MemberSort sort);
/* The table of the row's machine, for the caller to release. Nothing in it is packed. */
sfsm_value sfi_row_table(Walk *walk, const StateRow *row, MemberSort sort);
/* A kept copy of the tree, with the row's values, if there is a row, in place of placeholders. Plain tables are copied.
 */
sfsm_value sfi_copy_tree(Walk *walk, sfsm_value tree, const StateRow *row);

/* A word as 16 hexadecimal digits, since JSON would round it. */
enum { HEX_DIGITS = 16 };
sfsm_value sfi_spell_word(uint64_t word, char text[HEX_DIGITS + 1]);
uint64_t sfi_expect_word(Walk *walk, const Place *at);

/* ---- outline.c and rows.c: from live machines ---- */

typedef enum Purpose {
    FOR_SAVE,
    FOR_CHECKSUM, /* as for a save, but with routines that are functions, and with nothing that depends on the platform
                   */
    FOR_RELOAD    /* everything */
} Purpose;

typedef struct RecentShape {
    const uint32_t *words;
    double previous;
    const Shape *shape;
} RecentShape;

enum { RECENT_SHAPES = 64 };

/* Turns the states of one chart into rows. Set the first four fields, and zero the rest. */
typedef struct RowMaker {
    Walk *walk;
    const sfsm_chart *chart;
    const sfsm_crowd *crowd; /* whose bound variables are left out; may be NULL */
    Purpose purpose;
    ShapeList list;
    sfsm_record *by_signature;         /* each shape's index */
    ARRAY(Cell) texts;                 /* of the last row, which a function of the host's could otherwise free */
    RecentShape recent[RECENT_SHAPES]; /* of states that have no extras */
} RowMaker;

/* Goes through a state. With no `outline` it only gives the *signature*, a hash that is equal for equal shapes. With
 * one it fills that, and the fields of the maker's last shape. */
uint64_t sfi_outline_state(RowMaker *maker, View view, sfsm_record *outline);

/* NULL if the walk stops. */
const Shape *sfi_shape_of(RowMaker *maker, const View *view);
/* Gives the row the values of a state that has its shape. They last until the next row is made. */
void sfi_gather_row(RowMaker *maker, const View *view, StateRow *row);
void sfi_free_row_maker(RowMaker *maker);

/* ---- triggers.c ---- */

/* By verb, up to VERB_CLOSE; and by the highest bit of a runner's `stop`. */
extern const char *const sfi_request_kinds[VERB_CLOSE + 1];
extern const char *const sfi_stop_names[3];

/* Whether a machine remembers anything of the trigger, so that a save must list it. */
static inline bool sfi_is_remembered(const Trigger *trigger) {
    return trigger->spent_latch || trigger->reached_latch || trigger->timer.start_cell || trigger->timer.drawn;
}

/* Triggers have no names, so this writes what one says. */
void sfi_describe_trigger(Walk *walk, sfsm_record *to, const sfsm_chart *chart, const Trigger *trigger, bool portable);

/* ---- read_variables.c ---- */

/* Whether a save, or else a reload, carries the variable over. `crowd` may be NULL. */
bool sfi_is_carried(const sfsm_chart *chart, const sfsm_crowd *crowd, sfsm_id variable, bool in_reload);

/* A state's own variable is named STATE.NAME. This gives the NAME, or the whole name of any other variable. */
static inline const char *sfi_short_name(const sfsm_chart *chart, sfsm_id variable) {
    sfsm_id state = chart->variables.items[variable - 1].state;
    return sfi_names_at(&chart->variable_names, variable) + (state ? strlen(chart->states[state].name) + 1 : 0);
}

#endif
