/* What goes with a machine's state: the handle that a host has, the owner, and the runner in which callbacks are run.
 * A lone machine has one of each. A crowd is the owner of all its members, and loads one at a time into its runner. */
#ifndef SFSM_MACHINE_RUNNER_H
#define SFSM_MACHINE_RUNNER_H

#include "handle.h"

/* What the machine's code needs of the crowd that owns it. */
typedef struct CrowdHooks {
    bool (*load)(Owner *owner, sfsm_machine *member); /* into the owner's runner; false if memory ran out */
    void (*load_late)(Owner *owner);                  /* see a runner's `is_unloaded` */
    /* Ends a call on the loaded member: stores it, does what waited for the call's own work, and gives the status. */
    sfsm_status (*finish)(Owner *owner);
    /* The whole of a call that sends a checked event, whose value needs no keeping. The crowd is not busy. */
    sfsm_status (*send)(sfsm_crowd *crowd, sfsm_machine *member, const Request *event);
    View (*view)(const Owner *owner, const sfsm_machine *member);
    /* While the owner's runner is busy with another member: loads this one into `borrowed`, to be looked into. */
    sfsm_status (*borrow)(Owner *owner, sfsm_machine *member);
    void (*give_back)(Owner *owner);
    sfsm_status (*free_member)(Owner *owner, sfsm_machine *member);
    Queue *(*deferred)(Owner *owner); /* for requests to members that are not loaded */
    /* These return whether the variable is one that lives in an array of the host's. */
    bool (*read_bound)(const sfsm_machine *member, sfsm_id var, Cell *cell);
    bool (*write_bound)(sfsm_machine *member, sfsm_id var, Cell cell);
    /* A member that is not closed has had its context or its extras written, perhaps outside a turn; or a variable, in
     * another's turn. */
    void (*note_edit)(Owner *owner, const sfsm_machine *member);
} CrowdHooks;

/* What lasts through restores, rewinds and reloads, and is the same for all members of a crowd. */
struct Owner {
    sfsm_chart *chart;
    Runner *runner, *borrowed; /* the second is NULL unless a member is being looked into */
    const CrowdHooks *hooks;   /* these two are NULL for a lone machine */
    sfsm_crowd *crowd;
    bool has_bound_variables;
    sfsm_allocator allocator;
    sfsm_attachment attachment;
    Observers observers;         /* of a crowd, told of rare notices only */
    const sfsm_machine *newborn; /* which sfsm_new or sfsm_spawn is starting, and has yet to return */
    sfsm_value moves;            /* what the last restore could not keep */
    uint32_t snapshot_id;        /* of a lone machine, once it has been rewound or snapshotted; else 0 */
    Extras *spare_extras;        /* empty ones, linked by `next_spare` */
    /* A refusal in a callback must not replace the first failure, which the call reports at its end. */
    Message failure, refusal;
    const Message *last_message;
};

/* A runner's flags. With none, a call can start at once; with only RUNNER_BUSY, it can end at once. */
enum {
    RUNNER_BUSY = QUICK_NEVER,
    RUNNER_DETAILED = QUICK_NOT_DETAILED,
    RUNNER_STACKED = QUICK_NOT_STACKED,
    RUNNER_UNSETTLED = 16, /* the extras have been written since the flags were last worked out from them */
    RUNNER_ALWAYS = 32,    /* `always` triggers may be active */
    RUNNER_CHANGED = 64,   /* since the frame began: the configuration, or whether the frame goes on */
    RUNNER_IN_CROWD = 128,
    RUNNER_FAILED = 256,
    RUNNER_DOOMED = 512 /* the owner is to be freed when the call ends */
};

/* Why a frame stops early. */
enum { STOP_HALTED = 1, STOP_FRAME = 2, STOP_CALL = 4 };

enum { RECENT_STATES = 16 };

/* Memory that only a runner which has missed the cache, or is running out of budget, needs. */
typedef struct Workspace {
    Planner planners[3]; /* a trigger's plan may wake an entry, whose plan may go by a history */
    uint32_t depth;      /* how many are in use */
    ARRAY(uint64_t) frame_plan;
    sfsm_id recent[RECENT_STATES]; /* on which the last of the budget was spent */
} Workspace;

/* Apart from `state`, none of this means anything between calls. What every frame reads comes last, where a lone
 * machine's handle and cells follow it in the same few lines of the processor's cache. */
struct Runner {
    Env env; /* first, so that hooks find the runner. `env.call.machine` is the machine that is loaded, or NULL */
    uint8_t stop;
    bool in_frame, in_condition;
    bool resumed;                    /* an entry has been resumed in this frame, */
    bool just_resumed;               /* or since its updates began */
    bool routines_due, deferred_due; /* some routine can go on; some state that deferred events has exited */
    bool is_unloaded;       /* a member's callback is running, but only `env.call` is set until it needs more */
    sfsm_id event;          /* that is being handled */
    uint32_t fuel;          /* what is left of the budget */
    const char *event_name; /* of one that has no id */
    double lateness;        /* the time at which states start, which is 0 unless a timer is firing */
    uint32_t *fresh;        /* a bit for each slot that has been entered in this frame. It is in the state's block */
    sfsm_chart *chart;      /* the owner's */
    Owner *owner;
    Workspace *workspace;  /* may be NULL */
    uint32_t routine;      /* the index of the task that is running, or 0 */
    uint32_t firing_entry; /* while triggers fire: the number of their entry, plus 1 */
    uint32_t next_offer;   /* the index of the next buffered event to offer, plus 1; 0 when no round is under way */
    uint32_t drawn_entry; /* while a covered entry's cells and the awake one's have changed places: its number plus 1 */
    sfsm_status status;
    uint8_t probes;  /* how many of `peek`, `can` and `why` are under way */
    bool waking;     /* the entry that is being entered was waiting on the stack */
    bool telling;    /* an observer is running */
    bool owns_block; /* the state's block was allocated by itself */
    uint16_t flags;
    MachineState state;
};

/* The state's first block follows. */
typedef struct Lone {
    Owner owner;
    size_t size;
    Runner runner;
    HandleHeader header;
    sfsm_machine machine;
} Lone;

static inline Runner *sfi_lone_runner(const sfsm_machine *machine) {
    return &((Lone *)(void *)((char *)machine - offsetof(Lone, machine)))->runner;
}

/* The runner that the machine is in just now, or NULL. A member whose callback is running is loaded if it must be. */
static inline Runner *sfi_runner_of(const sfsm_machine *machine) {
    if (LIKELY(sfi_is_lone(machine))) return sfi_lone_runner(machine);
    Owner *owner = sfi_owner_of(machine);
    if (owner->runner->env.call.machine != machine)
        return owner->borrowed && owner->borrowed->env.call.machine == machine ? owner->borrowed : NULL;
    if (UNLIKELY(owner->runner->is_unloaded)) owner->hooks->load_late(owner);
    return owner->runner;
}

/* A lone machine's runner has it beside the handle, which saves bringing the owner into the cache. */
static inline sfsm_chart *sfi_chart_of(const sfsm_machine *machine) {
    return sfi_is_lone(machine) ? sfi_lone_runner(machine)->chart : sfi_owner_of(machine)->chart;
}

static inline bool sfi_is_busy(const Owner *owner) { return owner->runner->flags & RUNNER_BUSY; }

/* The machine must not be closed. */
static inline View sfi_view(const sfsm_machine *machine) {
    const Runner *r = sfi_runner_of(machine);
    return r ? sfi_state_view(&r->state, r->chart) : sfi_owner_of(machine)->hooks->view(sfi_owner_of(machine), machine);
}

/* ---- runner.c ---- */

/* Takes a reference to the chart. The owner must be zeroed. */
void sfi_owner_init(Owner *owner, sfsm_chart *chart, const sfsm_allocator *allocator, Runner *runner);
/* Frees all but that reference, which must go last: the chart's end may take the allocator with it. */
void sfi_owner_release(Owner *owner);

/* Gives a zeroed runner a new state in `block`; with NULL, in a block of its own. False if memory ran out. */
bool sfi_runner_init(Runner *r, Owner *owner, void *block);
/* Releases the state too. It suits a runner whose init failed. */
void sfi_runner_release(Runner *r);

/* Gives the runner another state, whose cells it has been given already. What is lasting goes on, so if the runner has
 * extras, so must that state. Returns the old extras, which are the caller's. */
const Extras *sfi_replace_state(Runner *r, const Configuration *configuration, const Extras *extras,
                                uint64_t generator);
/* Moves the runner to its owner's new chart, and releases its old state, which is of `old_chart`. It takes over `to`
 * and its block, which is from the owner's allocator. What is lasting goes on, as above. */
void sfi_change_chart(Runner *r, const sfsm_chart *old_chart, MachineState *to);

/* Empty extras from the owner's spares, or new ones; NULL if memory ran out. And giving back some that are closed. */
Extras *sfi_take_extras(Owner *owner);
void sfi_spare_extras(Owner *owner, Extras *extras);
void sfi_free_spare_extras(Owner *owner, const sfsm_chart *chart);

Extras *sfi_give_extras(Runner *r);
/* NULL if memory ran out. */
Workspace *sfi_workspace(Runner *r);

/* These two are the only ways to write a running machine's extras, so that its flags are never out of date. If it has
 * none and memory has run out, they record the failure and give NULL. The first is for a change of the stack that wakes
 * no data and adds no request, after which quick items can still run. */
static inline Extras *sfi_edit_stack(Runner *r) {
    r->flags |= RUNNER_UNSETTLED | RUNNER_STACKED | RUNNER_CHANGED;
    return LIKELY(r->state.extras != &sfi_no_extras) ? (Extras *)r->state.extras : sfi_give_extras(r);
}

static inline Extras *sfi_edit_extras(Runner *r) {
    r->flags |= RUNNER_DETAILED;
    return sfi_edit_stack(r);
}

/* Likewise, for a caller that answers for a failure itself. */
static inline Extras *sfi_try_extras(Runner *r) {
    Extras *extras = r->state.extras == &sfi_no_extras ? sfi_take_extras(r->owner) : (Extras *)r->state.extras;
    if (extras) r->state.extras = extras;
    return extras ? sfi_edit_extras(r) : NULL;
}

/* The same for its configuration. */
static inline uint32_t *sfi_edit_configuration(Runner *r) {
    r->flags |= RUNNER_UNSETTLED | RUNNER_CHANGED;
    return sfi_edit_words(&r->state, r->chart);
}

static inline void sfi_stop_running(Runner *r, int why) {
    r->stop |= (uint8_t)why;
    r->flags |= RUNNER_UNSETTLED | RUNNER_CHANGED;
}

/* The runner's configuration, which this moves to the cache if it can. */
static inline const Configuration *sfi_configuration(Runner *r) {
    if (LIKELY(r->state.configuration->number)) return r->state.configuration;
    const Configuration *cached = sfi_cached_configuration(r->chart, r->state.configuration->words);
    return cached ? r->state.configuration = cached : r->state.configuration;
}

static inline const uint32_t *sfi_words(const Runner *r) { return r->state.configuration->words; }
static inline sfsm_id sfi_state_in(const Runner *r, uint32_t slot) { return sfi_slots(sfi_words(r))[slot]; }
static inline bool sfi_is_awake(const Runner *r) { return sfi_has_entry(sfi_words(r)); }

/* Where a slot of the awake entry is in the extras' `data` and `tasks`. */
static inline size_t sfi_awake_index(const Runner *r, uint32_t slot) {
    return sfi_slot_index(r->chart, r->state.extras->covered.count, slot);
}

static inline TopEntry sfi_top_entry(const sfsm_chart *chart, const uint32_t *words, const Extras *extras) {
    if (LIKELY(sfi_has_entry(words)) || !extras->stack.count) return (TopEntry){words, SFSM_NONE};
    if (!LAST(extras->stack).entered) return (TopEntry){words, LAST(extras->stack).state};
    return (TopEntry){sfi_covered_words(extras, chart, extras->covered.count - 1), SFSM_NONE};
}

static inline TopEntry sfi_runner_top(const Runner *r) {
    return sfi_top_entry(r->chart, sfi_words(r), r->state.extras);
}

/* The top entry's top-level state, or SFSM_NONE. */
static inline sfsm_id sfi_top(const Runner *r) {
    const Extras *extras = r->state.extras;
    return LIKELY(sfi_is_awake(r)) || !extras->stack.count ? sfi_state_in(r, TOP_SLOT) : LAST(extras->stack).state;
}

/* A standing state is on top, but has yet to be entered or resumed. */
static inline bool sfi_is_dormant(const Runner *r) {
    return !sfi_is_awake(r) && r->state.extras->stack.count && r->chart->states[sfi_top(r)].kind != STEP;
}

static inline bool sfi_is_finished(const Runner *r) { return r->chart->states[sfi_top(r)].kind == FINAL; }

#endif
