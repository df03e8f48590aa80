/* The runner: the memory and the moment-to-moment state in which one machine at a time is run. A lone machine lives in
 * its own; a crowd loads each member into one that they share. */
#ifndef SFSM_MACHINE_RUNNER_H
#define SFSM_MACHINE_RUNNER_H

#include "recording.h"
#include "side.h"

/* Handles are in arrays, each directly after a pointer to its runner. A lone machine's has the length 1. */
struct sfsm_machine {
    void *context; /* with `has_side`, the side record, which then has the context */
    uint64_t generator;
    uint32_t number;        /* in its crowd, from 1 in spawn order */
    unsigned position : 23; /* the crowd's to use, until it is NO_POSITION */
    unsigned has_side : 1;  /* only while it is in no runner */
    unsigned index : 8;     /* in the array */
};

enum { LONE_POSITION = 0x7FFFFE, NO_POSITION };

static inline void sfi_attach_side(sfsm_machine *machine, Side *side) {
    side->context = machine->context;
    machine->context = side;
    machine->has_side = true;
}

/* NULL if it has none. */
static inline Side *sfi_detach_side(sfsm_machine *machine) {
    if (!machine->has_side) return NULL;
    Side *side = machine->context;
    machine->context = side->context;
    machine->has_side = false;
    return side;
}

typedef union HandleHeader {
    Runner *home;
    uint64_t alignment;
} HandleHeader;

/* The first word of a configuration. Crowds use the higher bits. */
enum { CONFIG_UNSTARTED = 1, CONFIG_CLOSED = 2 };

/* With none of these, and no flag in the configuration, a call can start at once and end with no tidying. */
enum { RUNNER_BUSY = 1, RUNNER_IN_CROWD = 2, RUNNER_FAILED = 4, RUNNER_DOOMED = 8 };

/* What is known of a machine, so that it need not be found out again. Whatever could make it untrue calls sfi_stir. */
typedef enum Calm {
    STIRRED,
    QUIET, /* it has settled, nobody watches it, and nothing has stopped the frame */
    CALM   /* it is also lone, awake and unfinished, with a full budget, and no state came up in this call */
} Calm;

/* Why a frame stops early. */
enum { STOP_HALTED = 1, STOP_FRAME = 2, STOP_CALL = 4 };

/* A change within the awake entry: what is in these slots exits, and the target is entered in its place. */
typedef struct Move {
    uint32_t low, high;
    sfsm_id target;
} Move;

typedef struct Firing {
    const Trigger *trigger;
    uint8_t verb; /* the trigger's, as it applies just now */
    Move move;
    sfsm_value value; /* its copy of the trigger's data */
    /* Its state's, which the action sees although the state may have exited. */
    sfsm_value data;
    double time;
} Firing;

/* A machine as it is stored, for reading. */
typedef struct View {
    const uint32_t *config;
    const Side *side; /* may be NULL */
    Cell *own_cells;
    size_t stride;
} View;

/* What a runner needs of the crowd that owns it. */
typedef struct CrowdHooks {
    bool (*load)(Runner *home, sfsm_machine *member); /* false if memory ran out */
    /* Stores the member, and does what waited for the call's own work. */
    sfsm_status (*finish)(Runner *home);
    View (*view)(const Runner *home, const sfsm_machine *member);
    /* While `home` is busy with another member: a second runner with this one in it. */
    sfsm_status (*borrow)(Runner *home, sfsm_machine *member);
    void (*give_back)(Runner *home);
    sfsm_status (*free_member)(Runner *home, sfsm_machine *member);
    Queue *(*deferred)(Runner *home);
} CrowdHooks;

enum { RECENT_STATES = 16 };

struct Runner {
    Env env; /* first, so that hooks find the runner; `env.call.machine` is the machine that is in it, or NULL */
    uint8_t flags, stop, calm;
    bool in_frame, in_condition, routines_due;
    /* These six hold while it is calm. */
    bool latched;                         /* some `after` is spent */
    bool bare;                            /* none is, and the innermost state holds no data */
    uint32_t heard_count;                 /* the events in `heard`; 0 if several states are innermost */
    const Heard *heard;                   /* the innermost state's */
    const State **running, **running_end; /* the active states, after the chart if a frame concerns it */
    uint32_t *active, *latches;           /* parts of `config` */
    Cell *times;                          /* by slot */
    sfsm_chart *chart;
    const State *states;
    Side *side;
    Holding *held; /* the awake entry's, by slot */
    Recording *recording;
    uint32_t callbacks; /* since that began */
    uint32_t *config;
    uint8_t probes; /* how many of `peek` and `can` are under way */
    uint32_t fuel;  /* what is left of the budget */
    sfsm_status status;

    sfsm_id *next; /* by slot: what a change is about to enter. Otherwise all 0 */
    Firing *firings;
    const Firing **moves;
    uint32_t firing_count;
    const sfsm_value *event; /* the value for those firings */
    Holding *routine;        /* whose routine is running */
    sfsm_id recent[RECENT_STATES];

    Runner *home, *borrowed; /* a crowd's two runners; a lone machine's home is itself */
    const CrowdHooks *crowd;
    sfsm_crowd *owner;
    const sfsm_machine *newborn; /* which sfsm_new or sfsm_spawn is starting, and has yet to return */
    Side *spare_side;            /* for a rewind to fill; may be NULL */
    sfsm_allocator allocator;
    sfsm_attachment attachment;
    /* A refusal in a callback must not replace the first failure, which the call reports at its end. */
    Message failure, refusal;
    const Message *last_message;
};

typedef struct Lone {
    HandleHeader header;
    sfsm_machine machine;
    Runner runner;
} Lone;

static inline void sfi_stir(Runner *r) { r->calm = STIRRED; }

/* Gives a zeroed runner its memory, with every variable at its default and an empty side record. */
bool sfi_runner_init(Runner *runner, sfsm_chart *chart, const sfsm_allocator *allocator);
/* Releases the text in its cells too. It suits a runner whose init failed. */
void sfi_runner_free(Runner *runner);

static inline void sfi_use_side(Runner *r, Side *side) {
    r->side = side;
    r->held = sfi_holdings(side, r->chart, side->covered_count);
}

static inline void sfi_use_machine(Runner *r, sfsm_machine *machine) {
    r->env.call.machine = machine;
    r->env.call.context = machine->context;
    r->env.generator = &machine->generator;
}

static inline bool sfi_is_lone(const sfsm_machine *machine) { return machine->position == LONE_POSITION; }

static inline Runner *sfi_lone_runner(const sfsm_machine *machine) {
    return &((Lone *)(void *)((char *)machine - offsetof(Lone, machine)))->runner;
}

static inline Runner *sfi_home_of(const sfsm_machine *machine) {
    return ((const HandleHeader *)(const void *)(machine - machine->index) - 1)->home;
}

/* The runner that the machine is in just now, or NULL. */
static inline Runner *sfi_runner_of(const sfsm_machine *machine) {
    Runner *home = sfi_home_of(machine);
    if (LIKELY(home->env.call.machine == machine)) return home;
    return home->borrowed && home->borrowed->env.call.machine == machine ? home->borrowed : NULL;
}

static inline View sfi_runner_view(const Runner *r) {
    return (View){r->config, r->side, r->env.cells + r->chart->first_own_cell, 1};
}

/* The machine must not be closed. */
static inline View sfi_view(const sfsm_machine *machine) {
    const Runner *r = sfi_runner_of(machine), *home = sfi_home_of(machine);
    return r ? sfi_runner_view(r) : home->crowd->view(home, machine);
}

static inline Cell *sfi_view_cell(View view, const sfsm_chart *chart, uint32_t cell) {
    return &view.own_cells[(cell - chart->first_own_cell) * view.stride];
}

static inline bool sfi_latch(const Runner *r, uint32_t latch) { return r->latches[latch / 32] >> latch % 32 & 1; }
static inline void sfi_set_latch(Runner *r, uint32_t latch) { r->latches[latch / 32] |= 1U << latch % 32; }
static inline void sfi_clear_latch(Runner *r, uint32_t latch) { r->latches[latch / 32] &= ~(1U << latch % 32); }

static inline bool sfi_is_awake(const Runner *r) { return r->active[1] != SFSM_NONE; }
static inline bool sfi_is_active(const Runner *r, sfsm_id state) { return r->active[r->states[state].slot] == state; }

/* The top entry's top-level state, or SFSM_NONE. */
static inline sfsm_id sfi_top(const Runner *r) {
    return LIKELY(sfi_is_awake(r)) || !r->side->stack.count ? r->active[1] : LAST(r->side->stack).state;
}

/* A standing state is on top, but has yet to be entered or resumed. */
static inline bool sfi_is_dormant(const Runner *r) {
    return !sfi_is_awake(r) && r->side->stack.count && r->states[LAST(r->side->stack).state].kind != STEP;
}

static inline bool sfi_is_finished(const Runner *r) { return r->states[sfi_top(r)].kind == FINAL; }

#endif
