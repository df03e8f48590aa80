/* A frozen chart: flat arrays that nothing writes, so that threads can share it. */
#ifndef SFSM_CHART_CHART_H
#define SFSM_CHART_CHART_H

#include "../expr/compile.h"
#include "../story/scenario/scenario.h"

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

/* The first trigger that is tried for an event, or NULL. */
typedef struct Heard {
    const Trigger *trigger;
    void (*action)(const sfsm_call *call); /* the trigger's: a mispredicted call waits for one load less */
} Heard;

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
    bool plain; /* entering and leaving it takes only its `enter` and `exit` */
    sfsm_id parent, end;
    sfsm_id top;          /* its top-level ancestor, or itself */
    sfsm_id initial;      /* a descendant; of a history, the default */
    uint32_t slot, width; /* it and its descendants use `width` slots from `slot` */
    TriggerList polled;
    Action on[CALLBACK_COUNT];
    /* The `enter`, `exit` and `update` of the chart that it uses. Its own come first, but its own `exit` comes last. */
    Action inner[UPDATE + 1];
    void (*plain_run)(const sfsm_call *call); /* of a step whose running takes only that */
    uint32_t first_latch, latch_count;        /* its triggers' bits in a configuration, which are shared as slots are */
    uint32_t memory, memory_size;             /* with a history among its children, its part of a machine's history */
    sfsm_id done_event, popped_event;         /* SFSM_NONE if nothing listens */
    TriggerList always;
    TriggerList aimed_by; /* the chart's polled and `always` triggers that have it as a goal */
    const Listener *listeners;
    uint32_t listener_count;
    /* By event, while it is the innermost state. NULL in a chart too large for that. */
    const Heard *heard;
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

/* Latch 0 is never set, and stands for none. */
enum { NO_LATCH };

/* What the firing of a trigger comes to, where that is always the same and is little. */
typedef enum Effect {
    EFFECT_ANY,
    EFFECT_ACTION,  /* its action alone */
    EFFECT_HOP,     /* one plain leaf exits, and a sibling like it is entered */
    EFFECT_BARE_HOP /* likewise, with no condition, `exit` or `enter` */
} Effect;

typedef enum TimerKind { NO_TIMER, TIMER_AFTER, TIMER_EVERY, TIMER_HELD } TimerKind;

typedef struct Timer {
    TimerKind kind;
    /* The seconds are given in one of three ways. */
    double seconds; /* -1 unless they are a number */
    Program *program;
    double (*fn)(const sfsm_call *call);
    void *user;
} Timer;

struct Trigger {
    uint8_t verb; /* an sfsm_verb */
    uint8_t effect;
    bool conditional;
    bool inward; /* it is the chart's, or is aimed inside its own state and does not re-enter that */
    sfsm_id source;
    sfsm_id target; /* of a sequence, the first */
    uint32_t slot;  /* its source's */
    Action action;
    const State *enters;     /* its target, */
    const Heard *then_heard; /* and that state's `heard` */
    double not_before;       /* its `after` is false while its state's time is less */
    Condition after, when;
    Timer timer;
    uint32_t spent_latch; /* its `after` is used up */
    uint32_t held_latch;  /* it has not been found false since one of its goals was put on the stack */
    sfsm_id domain;       /* of a `to` that is not inward: everything active inside this state exits */
    bool always, reenter;
    sfsm_value data;
    const sfsm_item *items; /* what a push pushes; otherwise the target alone */
    uint32_t item_count;
    uint32_t event_count;
    const sfsm_id *events; /* as written */
    double seconds;        /* an `after` that is a number; else -1 */
    bool sequence;
    uint64_t fingerprint; /* of its functions, for saves; or 0 */
    uint32_t part;        /* in which its callbacks were written */
    Origin origin;
};

struct sfsm_chart {
    State *states;
    Trigger *triggers;                   /* by state, then in written order */
    uint32_t state_count, trigger_count; /* the first counts the chart itself */
    uint32_t slot_count, depth;
    /* A configuration is these words: flags, the slots, the chart's latches, then those of the top entry's states. */
    uint32_t chart_latch_words, entry_latch_words, config_words;
    uint32_t history_size;
    /* Cells: see program.h. A machine's own run from `first_own_cell` to `first_temporary`, and leave out the chart's
     * time where nothing could read it. */
    uint32_t first_time, first_own_cell, first_variable, first_temporary, cell_count;
    uint32_t branch_depth; /* the deepest in any string */
    uint32_t budget;
    bool has_always, has_regions, has_routines, has_novel, has_wildcard, has_text, keeps_time;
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
    void *migrate_user; /* the `user` of the chart that declared `migrate`, which may be a base */
    void *user;
    void (*release)(void *user);
    ARRAY(sfsm_value) values; /* every constant that needs releasing */
    Arena arena;
    AtomicCount references, lone_machines;
};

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

/* Refuses a chart that has an import which nobody supplied. */
sfsm_status sfi_check_runnable(const sfsm_chart *chart, sfsm_error *error);
sfsm_status sfi_check_pushable(const sfsm_chart *chart, sfsm_id state, sfsm_error *error);

#endif
