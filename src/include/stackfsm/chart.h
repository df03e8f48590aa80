/* Callbacks, and declaring and reading a chart. Part of stackfsm.h. */
#ifndef STACKFSM_CHART_H
#define STACKFSM_CHART_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Callbacks ---- */

/* Ids count from 1 within a chart. Among states, SFSM_NONE also stands for the chart itself. */
typedef uint32_t sfsm_id;
enum { SFSM_NONE = 0 };
/* What a failed lookup gives. No chart has this id, so a call that is given it refuses, or answers with nobody, false
 * or nil. Sent, it is an event that the chart does not name. */
enum { SFSM_NOT_FOUND = 0x7FFFFFFF };

/* What a callback is told. A callback must return: never longjmp or throw through the library. */
typedef struct sfsm_call {
    sfsm_machine *machine;
    void *context;           /* the machine's */
    void *user;              /* the callback's */
    const sfsm_value *event; /* the event's value in a trigger's callbacks, else nil; never NULL */
    const sfsm_value *data;  /* the state's data, or nil; never NULL */
    double dt;               /* the frame's, else 0 */
    sfsm_id state;           /* whose callback this is */
    uint32_t part;           /* the library's note of the part that it was written in, or 0 */
} sfsm_call;

/* A callback is a function or a string of code, not both. */
typedef struct sfsm_action {
    void (*fn)(const sfsm_call *call);
    const char *code;
    void *user;
} sfsm_action;

typedef struct sfsm_condition {
    bool (*fn)(const sfsm_call *call);
    const char *code;
    void *user;
} sfsm_condition;

/* A function that strings call by name. The signature is a letter for each argument, "->", and at most one for the
 * result: n number, b boolean, s text, v any value. NULL takes and gives anything. Arguments arrive checked. The result
 * is borrowed, and is copied at once. Arrays of functions end with one whose name is NULL. */
typedef struct sfsm_function {
    const char *name;
    const char *signature;
    sfsm_value (*fn)(const sfsm_call *call, const sfsm_value *args, int count);
    void *user;
} sfsm_function;

/* One run of a state's routine. It starts zeroed. */
typedef struct sfsm_task {
    int stage;         /* yours: where to go on */
    sfsm_value handle; /* yours: a value that you have kept, which is released when the task ends */
    sfsm_value result; /* after sfsm_call_state, the pop's result */
    bool cancelled;    /* the state is about to exit: tidy up and return */
} sfsm_task;

/* `fn` runs one stretch of the routine. It is called again only if it called sfsm_wait or sfsm_call_state before it
 * returned: when that is over, or to be cancelled. */
typedef struct sfsm_routine {
    void (*fn)(const sfsm_call *call, sfsm_task *task);
    void *user;
    /* A reload lets a running routine go on if the new chart has the same `fn` and `user`. Where the `user` differs,
     * this may say that the routine is the same nevertheless. */
    bool (*same)(void *old_user, void *user);
    const char *code; /* in place of `fn`: a string, which can be saved at any moment */
} sfsm_routine;

/* Seconds: a number, a string that gives them, or a function that is asked each time that the state is entered. */
typedef struct sfsm_duration {
    double seconds;
    const char *code;
    double (*fn)(const sfsm_call *call);
    void *user;
    bool given; /* needed only to tell 0 seconds from none */
} sfsm_duration;

/* Marks the running callback as failed: a condition counts as false, a step as halted, and the outermost call returns
 * SFSM_FAILED once it has finished. Returns whether this is that call's first failure, whose message is reported. */
SFSM_API bool sfsm_fail(sfsm_machine *machine, const char *message);

/* ---- Declaring a chart ---- */

typedef struct sfsm_chart_desc {
    const char *name;
    const sfsm_field *vars;   /* defaults, which fix the types: number, boolean or text */
    const sfsm_field *shared; /* likewise, with one value for a whole crowd */
    /* One with no `fn` is an import that nobody supplied: the chart can be described, but makes no machine. */
    const sfsm_function *functions;
    /* Names of functions that a chart which uses this one may supply. Those that `functions` lacks are unsupplied. */
    const char *const *imports;
    const char *const *sends;   /* events that it sends for a chart which uses it, and need not take itself */
    const sfsm_field *buffer;   /* for how many seconds each of these events is kept, if no trigger takes it */
    sfsm_chart *extends;        /* the chart to start from, to which this one holds a reference: see docs/reuse.md */
    const char *const *without; /* keys that it does not inherit, such as "enter". Lists of names end with NULL */
    sfsm_action enter, update, exit;
    const char *initial; /* default: the first state */
    bool starts_empty;
    uint32_t budget;    /* steps, events and changes for one machine in one call; default 100,000 */
    sfsm_value version; /* a number or text, which saves carry */
    /* Given a copy of a save of another version, which it may edit. To refuse, fill `error` and return its status. To
     * put another tree in its place, release `*save` and store a kept one. */
    sfsm_status (*migrate)(void *user, sfsm_value *save, sfsm_error *error);
    sfsm_value meta;
    void *user;
    void (*release)(void *user); /* called once: when the chart is freed, or fails to build */
    /* For checkers. If given, it is told of each mistake, and building goes on past those that it can. */
    void (*report)(void *user, const char *message);
    sfsm_allocator allocator;
    const char *file; /* where it was declared, for messages */
    int line;
} sfsm_chart_desc;

typedef enum sfsm_history { SFSM_NO_HISTORY, SFSM_SHALLOW, SFSM_DEEP } sfsm_history;

/* A text file, with those that it reaches, for a step to play: see docs/scenarios.md. sfsm_add_state reads them. */
typedef struct sfsm_scenario_desc {
    const char *file;
    /* In place of the disk. Returns a file's text, which must last until the next call. Or returns nil, and may write
     * the whole message to `error`. */
    sfsm_value (*read)(void *user, const char *path, sfsm_error *error);
    void *user;
    bool lenient;       /* mistakes do not fail the chart: sfsm_describe lists them, and it plays as far as it can */
    const char *within; /* if given, a folder that no symbolic link may lead `file` out of */
} sfsm_scenario_desc;

/* Says that a variable, event, function or top-level state of a part is the outer chart's. Arrays of them end with one
 * whose name is NULL. */
typedef struct sfsm_connection {
    const char *name, *outer;
} sfsm_connection;

typedef struct sfsm_state_desc {
    const char *name;
    const char *parent; /* added earlier; default: the chart */
    sfsm_action enter, update, exit, pause, resume, draw;
    sfsm_action run; /* makes it a step */
    sfsm_routine routine;
    sfsm_scenario_desc scenario; /* makes it a step that plays a file */
    const char *initial;
    bool parallel, final, opaque;
    sfsm_history history;
    sfsm_value data;          /* copied afresh whenever the state is given none; host values in it are shared */
    const sfsm_field *vars;   /* its own, which start afresh at each entry. With `use`, other defaults for the part's */
    const char *const *tags;  /* more names by which sfsm_is knows it */
    const sfsm_field *buffer; /* as a chart's, while it is running. False removes an inherited event */
    const char *const *defer; /* events that, if no trigger takes them, are sent again once it has exited */
    sfsm_chart *use;          /* a part: that chart's states become its children. The chart holds a reference to it */
    const sfsm_connection *connect;
    bool extends;               /* it adds to the inherited state of its name, which it would otherwise replace */
    const char *const *without; /* with `extends`: keys that it does not inherit */
    sfsm_value meta;
    const char *file; /* default: the chart's */
    int line;
} sfsm_state_desc;

/* One state of a sequence. A declaration names it; a request gives its id or its name. */
typedef struct sfsm_item {
    const char *name;
    sfsm_value data; /* default: the trigger's or request's */
    sfsm_id state;
} sfsm_item;

typedef struct sfsm_trigger_desc {
    const char *state;         /* added earlier; default: the chart */
    const char *on;            /* an event's name, or "*" */
    const char *const *on_any; /* several names, ended by NULL */
    sfsm_condition when;
    bool timed;                                /* needed only to tell an `after` of 0 from none */
    double after;                              /* seconds */
    const char *after_code;                    /* or a string that gives them */
    double (*after_fn)(const sfsm_call *call); /* or a function, as in sfsm_duration */
    void *after_user;
    sfsm_duration every; /* it comes due after each such period */
    sfsm_duration held;  /* `when` must have been true for so long */
    bool always;
    sfsm_action action;
    const char *to, *push;
    const sfsm_item *sequence; /* to push in reading order; ended by an item with no name */
    bool pop;
    const char *reset; /* "" is the initial state */
    bool reenter;
    /* A save knows a trigger by what it says, but cannot read a function. Give triggers that differ only in their
     * functions different numbers here. Two whose upper halves are equal count as nearly the same. */
    uint64_t fingerprint;
    sfsm_value data;
    const char *file; /* default: its state's */
    int line;
} sfsm_trigger_desc;

/* Starts a chart. A builder remembers its first failure, even that of being NULL, so only sfsm_build needs checking. */
SFSM_API sfsm_builder *sfsm_begin(const sfsm_chart_desc *desc);
SFSM_API sfsm_status sfsm_add_state(sfsm_builder *builder, const sfsm_state_desc *desc);
SFSM_API sfsm_status sfsm_add_trigger(sfsm_builder *builder, const sfsm_trigger_desc *desc);
/* Checks and compiles the chart, and frees the builder either way. NULL on failure. */
SFSM_API sfsm_chart *sfsm_build(sfsm_builder *builder, sfsm_error *error);
/* Frees a builder that will not be built. */
SFSM_API void sfsm_abandon(sfsm_builder *builder);

/* Charts are counted, and each machine and crowd holds a reference, so you may free yours at any time. */
SFSM_API sfsm_chart *sfsm_chart_keep(sfsm_chart *chart);
SFSM_API void sfsm_chart_free(sfsm_chart *chart);

/* ---- Reading a chart ---- */

/* SFSM_TAG is whatever sfsm_is takes: the states, with their usual ids, and then the tags. */
typedef enum sfsm_kind { SFSM_STATE, SFSM_EVENT, SFSM_VAR, SFSM_TAG } sfsm_kind;

/* The id of a name. If there is none: SFSM_NOT_FOUND, and an error that offers any near miss. */
SFSM_API sfsm_id sfsm_find(const sfsm_chart *chart, sfsm_kind kind, const char *name, sfsm_error *error);
/* Likewise for a name as a callback knows it: in a part, "ready" is the part's state, and in a state that has
 * variables, "ammo" is that state's. A part's callbacks must ask, since one chart may be used many times. */
SFSM_API sfsm_id sfsm_find_local(const sfsm_call *call, sfsm_kind kind, const char *name, sfsm_error *error);
/* For bindings that keep ids: whether that can differ from sfsm_find at all, and whether it can for this id's name. */
SFSM_API bool sfsm_has_local_names(const sfsm_chart *chart);
SFSM_API bool sfsm_is_hidden(const sfsm_chart *chart, sfsm_kind kind, sfsm_id id);
/* Roughly how many bytes the chart holds. */
SFSM_API size_t sfsm_chart_size(const sfsm_chart *chart);
/* NULL if there is no such id. The state SFSM_NONE gives the chart's name. */
SFSM_API const char *sfsm_name(const sfsm_chart *chart, sfsm_kind kind, sfsm_id id);
/* The highest id. States are numbered in written order, parents first. */
SFSM_API sfsm_id sfsm_count(const sfsm_chart *chart, sfsm_kind kind);
SFSM_API bool sfsm_is_shared(const sfsm_chart *chart, sfsm_id var);
/* Borrowed from the chart; do not change it. */
SFSM_API sfsm_value sfsm_meta(const sfsm_chart *chart, sfsm_id state);
SFSM_API void *sfsm_chart_user(const sfsm_chart *chart);
/* The whole chart as a record, for tools: see docs/tools.md. Release it when done. Nil if memory ran out. */
SFSM_API sfsm_value sfsm_describe(const sfsm_chart *chart);
/* Likewise the calls that declared it and the charts that it is made from: see docs/compiling.md. */
SFSM_API sfsm_value sfsm_describe_calls(const sfsm_chart *chart);
/* The candidate that `name` is most likely a slip for, or NULL if none is near. The list ends with NULL. */
SFSM_API const char *sfsm_nearest(const char *name, const char *const *candidates);

static inline sfsm_id sfsm_state_id(const sfsm_chart *chart, const char *name) {
    return sfsm_find(chart, SFSM_STATE, name, NULL);
}
static inline sfsm_id sfsm_event_id(const sfsm_chart *chart, const char *name) {
    return sfsm_find(chart, SFSM_EVENT, name, NULL);
}
static inline sfsm_id sfsm_var_id(const sfsm_chart *chart, const char *name) {
    return sfsm_find(chart, SFSM_VAR, name, NULL);
}

#ifdef __cplusplus
}
#endif

#endif
