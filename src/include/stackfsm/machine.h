/* Machines: making, running and asking one. Part of stackfsm.h. */
#ifndef STACKFSM_MACHINE_H
#define STACKFSM_MACHINE_H

#include "chart.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sfsm_machine_desc {
    void *context;
    const sfsm_field *vars;   /* in place of the defaults */
    uint64_t seed;            /* default: its number in its crowd, or among its chart's lone machines */
    bool unstarted;           /* run no callback until sfsm_start */
    sfsm_allocator allocator; /* default: the chart's. A member uses its crowd's */
    const char *initial;      /* the state to start in, in place of the chart's; not with `unstarted` */
    uint64_t key;             /* in a keyed crowd: the host's number for the member */
    unsigned tier;            /* in a crowd: which of its tiers the member is in */
} sfsm_machine_desc;

/* A started machine, or NULL. If a callback fails meanwhile, the machine is closed and freed. `desc` may be NULL. */
SFSM_API sfsm_machine *sfsm_new(sfsm_chart *chart, const sfsm_machine_desc *desc, sfsm_error *error);
/* Starts an `unstarted` machine. If that fails it is closed, and remains yours to free. */
SFSM_API sfsm_status sfsm_start(sfsm_machine *machine);
/* Likewise, in this state. */
SFSM_API sfsm_status sfsm_start_in(sfsm_machine *machine, sfsm_id state);
/* Exits every state, and takes a member out of its crowd. The pointer stays valid, and answers SFSM_CLOSED. */
SFSM_API sfsm_status sfsm_close(sfsm_machine *machine);
/* Frees the machine and runs no callback; close it first for those. In a callback it waits until the call is over. */
SFSM_API sfsm_status sfsm_free(sfsm_machine *machine);
/* Why the last failed call on this machine, or on its crowd, failed. It lasts until the next failure. */
SFSM_API const char *sfsm_message(const sfsm_machine *machine);

/* One frame. */
SFSM_API sfsm_status sfsm_update(sfsm_machine *machine, double dt);
/* The same frame in two halves: steps and updates, then triggers and steps. */
SFSM_API sfsm_status sfsm_act(sfsm_machine *machine, double dt);
SFSM_API sfsm_status sfsm_poll(sfsm_machine *machine);
SFSM_API sfsm_status sfsm_draw(sfsm_machine *machine);
/* In a callback during a frame: no more steps, and no state's update or poll, this frame. */
SFSM_API sfsm_status sfsm_halt(sfsm_machine *machine);

typedef enum sfsm_verb { SFSM_STAY, SFSM_GO, SFSM_PUSH, SFSM_POP, SFSM_RESET, SFSM_SEND } sfsm_verb;

typedef struct sfsm_request_desc {
    sfsm_verb verb;
    sfsm_id id;                /* the state or event. A reset with neither id nor name goes to the initial state */
    const char *name;          /* used if there is no id */
    sfsm_value value;          /* the data, the event's value or the pop's result */
    const sfsm_item *sequence; /* for a push, in place of one state: `count` of them in reading order */
    size_t count;
} sfsm_request_desc;

/* Asks for a change or sends an event. From a callback of the same machine or crowd it returns SFSM_QUEUED. */
SFSM_API sfsm_status sfsm_request(sfsm_machine *machine, const sfsm_request_desc *request);
/* The common requests. `fields` may be NULL, and are copied only if they are kept. */
SFSM_API sfsm_status sfsm_send(sfsm_machine *machine, sfsm_id event, const sfsm_field *fields);
SFSM_API sfsm_status sfsm_go(sfsm_machine *machine, sfsm_id state, const sfsm_field *fields);
SFSM_API sfsm_status sfsm_push(sfsm_machine *machine, sfsm_id state, const sfsm_field *fields);
SFSM_API sfsm_status sfsm_pop(sfsm_machine *machine, const sfsm_field *fields);
SFSM_API sfsm_status sfsm_reset(sfsm_machine *machine, sfsm_id state, const sfsm_field *fields);

/* The first change that a poll would make, or SFSM_STAY. It changes nothing, not even the generator. */
SFSM_API sfsm_status sfsm_peek(sfsm_machine *machine, sfsm_verb *verb, sfsm_id *target);
/* What sending `event` would answer: SFSM_OK, SFSM_UNHANDLED or SFSM_UNKNOWN. It changes nothing. */
SFSM_API sfsm_status sfsm_can(sfsm_machine *machine, const sfsm_request_desc *event);

/* In a routine: go on after this many seconds of its state's time. 0 is the next frame. */
SFSM_API sfsm_status sfsm_wait(sfsm_machine *machine, double seconds);
/* In a routine: make this push, and go on when the state resumes. */
SFSM_API sfsm_status sfsm_call_state(sfsm_machine *machine, const sfsm_request_desc *push);

/* The top entry's first innermost state, or SFSM_NONE. */
SFSM_API sfsm_id sfsm_state(const sfsm_machine *machine);
/* These two write up to `capacity` ids, and return how many there are: the top entry's innermost states, and the
 * stack's top-level states, bottom first. */
SFSM_API size_t sfsm_states(const sfsm_machine *machine, sfsm_id *out, size_t capacity);
SFSM_API size_t sfsm_stack(const sfsm_machine *machine, sfsm_id *out, size_t capacity);
/* Whether the state is active in the top entry. */
SFSM_API bool sfsm_is(const sfsm_machine *machine, sfsm_id state);
/* Seconds that the state's topmost copy has been active, or -1. SFSM_NONE means the running callback's state, else the
 * first innermost. */
SFSM_API double sfsm_time(const sfsm_machine *machine, sfsm_id state);
/* The first innermost state that the last change left or covered, or SFSM_NONE. */
SFSM_API sfsm_id sfsm_previous(const sfsm_machine *machine);
/* The data of the state's topmost entered copy, or nil. SFSM_NONE is as for sfsm_time. */
SFSM_API sfsm_value sfsm_data(const sfsm_machine *machine, sfsm_id state);
/* The name of the event that is being handled, or NULL. */
SFSM_API const char *sfsm_event(const sfsm_machine *machine);
/* What the machine's running callback was told, or NULL if none is running. */
SFSM_API const sfsm_call *sfsm_running(const sfsm_machine *machine);
/* Whether the stack is empty, or its top a top-level final state. */
SFSM_API bool sfsm_done(const sfsm_machine *machine);
SFSM_API bool sfsm_closed(const sfsm_machine *machine);

/* Variables and shared variables alike. An unknown id or a closed machine reads as nil. */
SFSM_API sfsm_value sfsm_var(const sfsm_machine *machine, sfsm_id var);
SFSM_API sfsm_status sfsm_set_var(sfsm_machine *machine, sfsm_id var, sfsm_value value);
SFSM_API void *sfsm_context(const sfsm_machine *machine);
SFSM_API void sfsm_set_context(sfsm_machine *machine, void *context);
SFSM_API sfsm_chart *sfsm_chart_of(const sfsm_machine *machine);
/* NULL for a lone machine. */
SFSM_API sfsm_crowd *sfsm_crowd_of(const sfsm_machine *machine);

/* The machine's own generator: a number in [0, 1), or a whole one from `low` to `high`, which must be in order. */
SFSM_API double sfsm_random(sfsm_machine *machine);
SFSM_API int64_t sfsm_random_between(sfsm_machine *machine, int64_t low, int64_t high);
SFSM_API void sfsm_seed(sfsm_machine *machine, uint64_t seed);

/* What a notice is about. `name` is a state's, or the chart's, unless it says otherwise. */
typedef enum sfsm_notice_type {
    SFSM_NOTICE_ENTER, /* these five come with the state's data */
    SFSM_NOTICE_EXIT,
    SFSM_NOTICE_PAUSE,
    SFSM_NOTICE_RESUME,
    SFSM_NOTICE_RUN,
    SFSM_NOTICE_EVENT,     /* the event `name` arrives, with its value */
    SFSM_NOTICE_UNHANDLED, /* nothing took it */
    SFSM_NOTICE_KEPT,      /* nothing took it, and `state` keeps it */
    SFSM_NOTICE_TRIGGER,   /* one of the state's triggers fires. The value is its number in sfsm_describe's list */
    SFSM_NOTICE_GO,        /* these four are requests being applied, with their values. A pop names what it removes */
    SFSM_NOTICE_PUSH,
    SFSM_NOTICE_POP,
    SFSM_NOTICE_RESET,
    SFSM_NOTICE_DROP, /* a waiting entry is removed without having been entered */
    SFSM_NOTICE_JUMP, /* a scenario is redirected, with its new position */
    SFSM_NOTICE_HALT, /* by the state's callback */
    /* sfsm_watch leaves out the rest. */
    SFSM_NOTICE_REFUSED, /* a trigger's timer or condition turns an event down. The value is as for a trigger */
    SFSM_NOTICE_QUEUED,  /* a callback of `state` asks for `name`, a state or event. The value is the sfsm_verb */
    SFSM_NOTICE_EXPIRED, /* the buffered event `name` is forgotten */
    SFSM_NOTICE_COMMAND, /* a scenario runs the tag `name`, with its fields */
    /* Observing only these costs a running machine nothing. */
    SFSM_NOTICE_RESTORE,
    SFSM_NOTICE_RELOAD,
    SFSM_NOTICE_FAILED, /* the state's callback fails, or the budget runs out. The value is the message */
    SFSM_NOTICE_FREED   /* the machine is about to be closed or freed, and nothing more will be told of it */
} sfsm_notice_type;

/* Something that happened. */
typedef struct sfsm_notice {
    const char *kind; /* the type as a word: "enter" for SFSM_NOTICE_ENTER, and so on */
    const char *name;
    sfsm_value value;
    sfsm_notice_type type;
    sfsm_id state;
} sfsm_notice;

typedef void (*sfsm_watcher)(const sfsm_call *call, const sfsm_notice *notice);

/* Tells `watcher` of everything that happens, in order, in place of any earlier watcher. NULL stops it. */
SFSM_API sfsm_status sfsm_watch(sfsm_machine *machine, sfsm_watcher watcher, void *user);
/* Adds one of any number of observers, which are told in the order of adding. `types` has the bit 1 << type for each
 * type that it wants. Given again with the same `user`, it changes those; 0 removes it. Being observed changes nothing
 * that a machine does, and observers outlive restores and reloads. */
SFSM_API sfsm_status sfsm_observe(sfsm_machine *machine, sfsm_watcher observer, void *user, uint32_t types);

/* For bindings: one of these belongs to each lone machine, and one to each crowd with all its members. It starts
 * zeroed. `freed` is called just before a machine is freed, and with NULL just before a crowd is (its members get no
 * call of their own). It must not call into the library. */
typedef struct sfsm_attachment {
    void *user;
    void (*freed)(void *user, sfsm_machine *machine);
    /* May be NULL. Asked by a reload: whether the binding's values end with the present chart. If so the plain ones are
     * copied, and then `freed` is called and the attachment zeroed. */
    bool (*ends_with_chart)(void *user);
} sfsm_attachment;

SFSM_API sfsm_attachment *sfsm_attachment_of(sfsm_machine *machine);
SFSM_API sfsm_attachment *sfsm_crowd_attachment(sfsm_crowd *crowd);

/* For bindings whose compiled code can call C, but cannot be called back from it: a lone machine's sfsm_update in
 * stages. Beginning and continuing run no callback, and touch no host value. */
typedef struct sfsm_frame {
    /* Yours to set: the `fn` of the updates, and that of the conditions, that you will run yourself. Neither is NULL.
     */
    void (*update)(const sfsm_call *call);
    bool (*condition)(const sfsm_call *call);
    void *user; /* of the callback whose turn it is. It has no data and no event */
    /* The rest is the library's. */
    const void *plan;
    uint32_t place, index;
} sfsm_frame;

typedef enum sfsm_stage {
    SFSM_STAGE_DECLINED,  /* nothing was done: call sfsm_update */
    SFSM_STAGE_OVER,      /* so is the frame, which changed no state */
    SFSM_STAGE_UPDATE,    /* run the callback, and continue; or finish, which runs it for you */
    SFSM_STAGE_CONDITION, /* likewise, and continue with its answer */
    SFSM_STAGE_REST       /* finish */
} sfsm_stage;

SFSM_API sfsm_stage sfsm_frame_begin(sfsm_machine *machine, sfsm_frame *frame, double dt);
SFSM_API sfsm_stage sfsm_frame_continue(sfsm_machine *machine, sfsm_frame *frame, bool holds);
/* Runs the rest of the frame as sfsm_update would, callbacks and all. */
SFSM_API sfsm_status sfsm_frame_finish(sfsm_machine *machine, const sfsm_frame *frame);

#ifdef __cplusplus
}
#endif

#endif
