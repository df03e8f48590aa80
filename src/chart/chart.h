/* A frozen chart: flat arrays that nothing writes, so that threads can share it. */
#ifndef SFSM_CHART_CHART_H
#define SFSM_CHART_CHART_H

#include "../base/atomic_pointer.h"
#include "../expr/compile.h"
#include "story_hooks.h"

/* A string's `fn` is sfi_run_action or sfi_run_condition, and its `user` is the Program. */
typedef struct Action {
    void (*fn)(const sfsm_call *call);
    void *user;
} Action;

typedef struct Condition {
    bool (*fn)(const sfsm_call *call);
    void *user;
} Condition;

static inline const Program *sfi_action_program(Action action) {
    return action.fn == sfi_run_action ? action.user : NULL;
}

static inline const Program *sfi_condition_program(Condition condition) {
    return condition.fn == sfi_run_condition ? condition.user : NULL;
}

typedef enum Callback { ENTER, EXIT, UPDATE, RUN, PAUSE, RESUME, DRAW, CALLBACK_COUNT } Callback;
extern const char *const sfi_callback_names[CALLBACK_COUNT];

typedef enum StateKind { LEAF, COMPOUND, PARALLEL, FINAL, STEP, SHALLOW_HISTORY, DEEP_HISTORY } StateKind;

typedef struct Origin {
    const char *file;
    int line;
} Origin;

typedef struct Trigger Trigger;

typedef struct IdList {
    const sfsm_id *items;
    uint32_t count;
} IdList;

typedef struct TriggerList {
    const Trigger **items;
    uint32_t count;
} TriggerList;

/* A state's listeners are sorted by event and then by written order. "*" is the event SFSM_NONE. */
typedef struct Listener {
    sfsm_id event;
    const Trigger *trigger;
} Listener;

/* An action as it is called: with the state that it belongs to, and the part that it was written in. */
typedef struct Call {
    void (*fn)(const sfsm_call *call);
    void *user;
    sfsm_id state;
    uint32_t part;
} Call;

/* Whether it asks a timer's function for its seconds, and so writes a cell. */
bool sfi_draws_seconds(Call call);

typedef struct CallList {
    const Call *items;
    uint32_t count;
} CallList;

typedef enum CellUse {
    CELL_TIME,
    CELL_VARIABLE,      /* `of` is its id. A text's cell is shared with no other state, and always holds a text */
    CELL_DRAWN_SECONDS, /* these two belong to the timer of the trigger whose index is `of` */
    CELL_TIMER_START,
    CELL_WAIT_END,       /* the state's time at which its routine's last wait is, or was, over; infinite once it ends */
    CELL_ROUTINE_NUMBER, /* the number `of` among a string routine's locals */
    CELL_SINCE,          /* the chart's: seconds since the state or tag `of` was active */
    CELL_PREVIOUS        /* the chart's: the id of the state that the last change left */
} CellUse;

/* A cell that a state owns, with what it is set to on entry. The chart's are set once, and leave out its variables. */
typedef struct OwnCell {
    CellUse use;
    uint32_t cell, of;
    Cell initial;
} OwnCell;

typedef struct OwnCellList {
    const OwnCell *items;
    uint32_t count;
} OwnCellList;

/* An event, or a pattern, that a state keeps when no trigger takes it. */
typedef struct Keeping {
    sfsm_id event;
    double seconds; /* for `buffer`; infinite for `defer` */
    bool deferred;
} Keeping;

/* States are numbered in written order with the chart as 0, so the descendants of `s` are the ids between s and `end`.
 *
 * What is active is an array of slots. States that are never active together share one: a child's is the next after its
 * parent's, and regions take consecutive ranges. So rising slots visit the active states outermost first. */
typedef struct State {
    uint8_t kind, depth;
    bool opaque;
    sfsm_id parent, end;
    sfsm_id top;          /* its top-level ancestor, or itself */
    sfsm_id initial;      /* a descendant; of a history, the default */
    uint32_t slot, width; /* it and its descendants use `width` slots from `slot` */
    TriggerList polled;
    Action on[CALLBACK_COUNT];
    /* The `enter`, `exit` and `update` of the chart that it uses. Its own come first, but its own `exit` comes last. */
    Action inner[UPDATE + 1];
    /* All that is called as it is entered, exits and is updated, in order. Entering ends by drawing its timers. */
    CallList calls[UPDATE + 1];
    OwnCellList cells;
    IdList since_cells;            /* those that count from when it, or a state with one of its tags, was active */
    uint32_t time_cell, wait_cell; /* 0 for none. A string routine's numbers follow the second */
    uint32_t first_trigger, trigger_count;
    void (*direct_run)(const sfsm_call *call); /* of a step whose running takes nothing else */
    uint32_t first_latch, latch_count; /* its triggers' bits in a configuration, which are shared as slots are */
    uint32_t memory, memory_size;      /* with a history among its children, its part of a machine's history */
    sfsm_id done_event, popped_event;  /* SFSM_NONE if nothing listens */
    TriggerList always;
    TriggerList aimed_by; /* the chart's polled and `always` triggers that have it as a goal */
    const Listener *listeners;
    uint32_t listener_count;
    const Keeping *keeps;
    uint32_t keep_count;
    Program *routine_program; /* of a routine that is a string */
    sfsm_routine routine;
    /* A part is a chart that a state uses. These say which part each callback was written in, or are 0. They go in the
     * call's `part`, by which the callback's short names are found. */
    uint32_t on_parts[CALLBACK_COUNT], inner_part, routine_part;
    IdList variables; /* its own, which start afresh at each entry. None of them is shared */
    IdList tags;
    sfsm_value data, meta;
    const char *name;
    const char *off_column; /* why crowds run it row by row, or NULL */
    Origin origin;
} State;

static inline bool sfi_has_routine(const State *state) { return state->routine.fn || state->routine_program; }

static inline uint32_t sfi_routine_number_count(const State *state) {
    return state->routine_program && state->routine_program->routine ? state->routine_program->routine->number_count
                                                                     : 0;
}

/* A latch is a bit of a configuration, in which the poll remembers something of a trigger. Latch 0 is never set, and
 * stands for none. */
enum { NO_LATCH };

typedef enum TimerKind { NO_TIMER, TIMER_AFTER, TIMER_EVERY, TIMER_HELD } TimerKind;
extern const char *const sfi_timer_names[TIMER_HELD + 1];

/* A trigger's `after`, `every` or `held`. It is due once its state's time reaches its start plus its seconds. */
typedef struct Timer {
    TimerKind kind;
    /* The seconds are given in one of three ways. */
    double seconds; /* -1 unless they are a number */
    Program *program;
    double (*fn)(const sfsm_call *call);
    void *user;
    bool drawn;       /* they are worked out once, on entry; otherwise a program runs at each poll */
    bool is_variable; /* that program only names a variable, whose cell is the `seconds_cell` */
    uint32_t time_cell;
    uint32_t seconds_cell; /* where they are left, unless they are a number */
    uint32_t start_cell;   /* has the end of the last period, or the first true poll; 0 for an `after` */
} Timer;

/* The program that works out the timer's seconds at each poll, or NULL. */
static inline Program *sfi_polled_program(const Timer *timer) { return timer->drawn ? NULL : timer->program; }

/* Whether it is due at the same time in every machine. */
static inline bool sfi_is_fixed(const Timer *timer) { return !timer->seconds_cell && !timer->start_cell; }

struct Trigger {
    uint8_t verb; /* an sfsm_verb */
    bool inward;  /* it is the chart's, or is aimed inside its own state and does not re-enter that */
    bool always, reenter, sequence;
    sfsm_id source;
    sfsm_id target; /* of a sequence, the first */
    uint32_t slot;  /* its source's */
    uint32_t part;  /* in which its callbacks were written */
    Action action;
    Condition when;
    Timer timer;
    uint32_t spent_latch;   /* its `after`, or this stretch of its `held`, has fired */
    uint32_t holding_latch; /* its `held` is counting */
    uint32_t reached_latch; /* it has not been found false since one of its goals was put on the stack */
    sfsm_id domain;         /* of a `to` that is not inward: everything active inside this state exits */
    sfsm_value data;
    const sfsm_item *items; /* what a push pushes; otherwise the target alone */
    uint32_t item_count;
    uint32_t event_count;
    const sfsm_id *events; /* as written */
    uint64_t fingerprint;  /* the host's, of its functions; 0 if it gave none */
    Origin origin;
};

/* Whether its condition is all of its test, and can be tried twice or by column with no harm. */
static inline bool sfi_is_pure_test(const Trigger *trigger) {
    const Program *when = sfi_condition_program(trigger->when);
    return !trigger->timer.kind && when && !when->off_column && !when->random;
}

static inline Call sfi_action_of(const Trigger *trigger) {
    return (Call){trigger->action.fn, trigger->action.user, trigger->source, trigger->part};
}

/* The one part of a chart that changes: the plans made so far, which src/plan adds to. Threads read it with no lock. */
typedef struct PlanCache {
    AtomicPointer table;
    AtomicPointer empty; /* the configuration in which machines start, once one has */
    AtomicCount writers;
    size_t bytes;
    uint32_t entries, configurations;
    Arena arena;
} PlanCache;

struct sfsm_chart {
    State *states;
    Trigger *triggers;                   /* by state, then in written order */
    uint32_t state_count, trigger_count; /* the first counts the chart itself */
    uint32_t slot_count, depth;
    /* A configuration is these words: flags, the slots, the chart's latches, then those of the top entry's states. */
    uint32_t chart_latch_words, entry_latch_words, config_words;
    uint32_t history_size;
    /* Cells: see program.h. A machine's own run from `first_own_cell` to `first_temporary`. The first of them are the
     * top entry's, which are put aside while it is covered; of those, the ones from `first_entry_text` hold text. */
    uint32_t first_own_cell, first_entry_text, entry_cell_end, first_temporary, cell_count;
    uint32_t previous_cell;
    const Cell *initial_cells;   /* up to `first_temporary` */
    const uint32_t *since_cells; /* by the id of a state or tag: its cell, or 0. NULL if no string has `since` */
    IdList lasting_cells;        /* of the variables that outlive a restore, rising */
    IdList text_cells;           /* all that hold text, rising */
    uint32_t branch_depth;       /* the deepest in any string */
    uint32_t budget;
    bool has_always, has_regions, has_routines, has_novel, has_wildcard, has_text, keeps_events, buffers_events;
    bool has_pause_or_resume;
    const bool *is_popped_event; /* by id */
    /* A pattern, such as "hit.*", is an event with an id of its own, which listeners name like any other. This gives by
     * id the longest other pattern that matches the event, or SFSM_NONE. It is NULL in a chart with no patterns. */
    const sfsm_id *wider_event;
    /* A tag's id follows the states': it is `state_count` plus its index here and in `tag_names`. */
    const IdList *tagged_states;
    struct Declaration *declaration; /* what it was made from, and its parts: see declaration.h */

    Names state_names, event_names, variable_names, function_names, tag_names;
    ARRAY(Variable) variables;
    ARRAY(Function) functions;
    ARRAY(Scenario *) scenarios;
    const char *missing_import;
    sfsm_value version;
    sfsm_status (*migrate)(void *user, sfsm_value *save, sfsm_error *error);
    void *migrate_user;
    void *user;
    void (*release)(void *user);
    ARRAY(sfsm_value) values; /* every constant that needs releasing */
    Arena arena;
    PlanCache plans;
    AtomicCount references, lone_machines;
};

static inline Call sfi_call_of(const sfsm_chart *chart, sfsm_id id, Callback callback) {
    const State *state = &chart->states[id];
    return (Call){state->on[callback].fn, state->on[callback].user, id, state->on_parts[callback]};
}

static inline bool sfi_is_inside(const sfsm_chart *chart, sfsm_id state, sfsm_id ancestor) {
    return state > ancestor && state < chart->states[ancestor].end;
}

/* What the state plays, or NULL. */
static inline const Scenario *sfi_scenario_of(const State *state) {
    return state->on[RUN].fn == sfi_play_scenario ? state->on[RUN].user : NULL;
}

static inline bool sfi_is_history(const State *state) { return state->kind >= SHALLOW_HISTORY; }

/* The state whose presence means that a change to `target` is already there. */
static inline sfsm_id sfi_goal_of(const sfsm_chart *chart, sfsm_id target) {
    return sfi_is_history(&chart->states[target]) ? chart->states[target].parent : target;
}

/* Whether `id` is this state's own, or that of one of its tags. */
static inline bool sfi_state_matches(const sfsm_chart *chart, sfsm_id state, sfsm_id id) {
    if (id < chart->state_count) return state == id;
    const IdList *tags = &chart->states[state].tags;
    for (uint32_t i = 0; i < tags->count; i++)
        if (tags->items[i] == id) return true;
    return false;
}

#define FOR_EACH_CHILD(child, chart, id)                                                                               \
    for (sfsm_id child = (id) + 1; (child) < (chart)->states[id].end; (child) = (chart)->states[child].end)

#define POPPED_PREFIX "popped."
#define DONE_PREFIX "done."

static inline bool sfi_is_popped_name(const char *name) {
    return strncmp(name, POPPED_PREFIX, sizeof POPPED_PREFIX - 1) == 0;
}

/* The longest of the chart's patterns that matches an event's name, or SFSM_NONE. */
sfsm_id sfi_pattern_for(const sfsm_chart *chart, const char *name);
/* The id that a name has in a callback of `state` that was written in `part`, or SFSM_NONE. */
sfsm_id sfi_find_local(const sfsm_chart *chart, uint32_t part, sfsm_id state, sfsm_kind kind, const char *name);

/* For a message about something in the part: adds the line that used it, and likewise for each part around that. */
void sfi_append_uses(sfsm_error *error, const sfsm_chart *chart, uint32_t part, const char *separator);

/* Refuses a chart that has an import which nobody supplied. */
sfsm_status sfi_check_runnable(const sfsm_chart *chart, sfsm_error *error);
sfsm_status sfi_check_pushable(const sfsm_chart *chart, sfsm_id state, sfsm_error *error);

#endif
