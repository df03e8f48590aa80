/* A change plan: all that happens, in order, when triggers fire or a `go` is applied in one configuration. */
#ifndef SFSM_PLAN_CHANGE_PLAN_H
#define SFSM_PLAN_CHANGE_PLAN_H

#include "frame_plan.h"

/* A change within the awake entry: what is in the slots from `low` up to `high` exits, and the target is entered. */
typedef struct Move {
    uint32_t low, high;
    sfsm_id target;
} Move;

typedef enum ItemKind {
    ITEM_FIRE,          /* the trigger fires, and its timer is used up */
    ITEM_NOTE_PREVIOUS, /* the state is what `previous` gives from now on */
    ITEM_REMEMBER,      /* the state's history takes what is active in it */
    ITEM_EXIT,          /* the state's routine is cancelled, and observers are told */
    ITEM_CALL,          /* one of a state's calls */
    ITEM_LEAVE,         /* the state stops being active. Its cells and data stay, for the actions */
    ITEM_CLEAR_STACK,   /* every entry that is left is removed */
    ITEM_COVER,         /* the first half of the trigger's push */
    ITEM_REMOVE_TOP,    /* the first half of its pop */
    ITEM_ACT,           /* the trigger's action */
    ITEM_RELEASE,       /* the data of the states that have left the move's slots is let go */
    ITEM_CHOOSE_VALUE,  /* what follows is given the trigger's data, in place of the event's value */
    ITEM_PUSH,          /* the second halves */
    ITEM_END_POP,
    ITEM_PUT_STEP,      /* the state, which is a step, is put on the stack to wait */
    ITEM_ENTER_BY_MOVE, /* the move's entries depend on a history, so they are planned when their turn comes */
    ITEM_ARRIVE,        /* the state becomes active, with its cells and data, and observers are told */
    ITEM_DONE           /* the state's `done` event is sent */
} ItemKind;

typedef struct Item {
    ItemKind kind;
    sfsm_id state;
    union {
        const Trigger *trigger;
        const Call *call;
        Move move;
    } with;
} Item;

/* Most changes only set cells and make calls. Their items are then reduced to these, each of which sets a cell,
 * moves to a configuration, and makes a call if it has one. */
typedef struct QuickItem {
    Call call;
    const Configuration *configuration;
    const Item *rest; /* the plan's items that follow this one's call */
    double number;
    uint32_t cell;    /* CONSTANT_CELL for none */
    uint32_t entered; /* with a time: the bit for its state's slot */
    sfsm_id previous; /* in a plan's first: what `previous` gives from then on, unless it is SFSM_NONE */
    uint16_t rest_count;
    bool is_time, is_last; /* a time is set to the change's lateness, in place of `number` */
} QuickItem;

/* What keeps a machine from running a plan's quick items. A runner's flags have the same bits. */
enum {
    QUICK_NEVER = 1,        /* set in every call */
    QUICK_NOT_DETAILED = 2, /* it is observed, holds data or a kept event, or is between `act` and `poll` */
    QUICK_NOT_STACKED = 4,  /* it has a stack or a routine */
    QUICK_NOT_AT_REST = 0x8000,
    QUICK_NOT_CARRYING = 8 /* the event has a value */
};

typedef struct ChangePlan {
    uint8_t obstacles;    /* QUICK_ bits */
    int8_t answer;        /* an sfsm_status: SFSM_OK, or what `send` answers when nothing fires */
    bool is_numeric;      /* all its quick items' calls are strings that could run by column, and use no `active` */
    bool leads_to_always; /* the configuration that its quick items end in has `always` triggers */
    /* For a machine between calls, which is in the way if it has any other flag than QUICK_NOT_STACKED. This has
     * QUICK_NOT_AT_REST too unless a trigger fires and no settling need follow, so that one test decides. */
    uint16_t obstacles_at_rest;
    /* Where a trigger's condition decides, the plan is only that question, and the plans for false and for true. */
    const Trigger *question;
    const Program *pure_question; /* its condition, if that is all of it and trying it twice does no harm */
    AtomicPointer answers[2];
    const Configuration *end; /* in which its items leave any machine; NULL if that may vary */
    const Item *items;
    uint32_t item_count;
    sfsm_id keeper;         /* with SFSM_KEPT: the state that keeps the event, */
    const Keeping *keeping; /* and how */
    QuickItem quick[];
} ChangePlan;

/* An event, as far as choosing triggers goes. */
typedef struct EventKey {
    sfsm_id id;       /* for a name with no id: the pattern that matches it, or SFSM_NONE */
    sfsm_id alias;    /* a second name, which a pop has if its entry was pushed as another state */
    bool matches_any; /* "*" takes it */
} EventKey;

/* A trigger that is to fire, with the change that it makes in this configuration. */
typedef struct Firing {
    const Trigger *trigger;
    sfsm_verb verb;
    Move move;
} Firing;

/* Working memory. Start it zeroed, with its chart and allocator. After running out of memory it is only `failed`. */
typedef struct Planner {
    const sfsm_chart *chart;
    const sfsm_allocator *allocator;
    bool failed;
    ARRAY(Firing) firings;
    ARRAY(Item) items;
    ARRAY(uint32_t) words; /* the configuration as the items so far leave it; then a state to enter for each slot */
} Planner;

void sfi_planner_free(Planner *planner);
/* Sets its words. False if it has failed. */
bool sfi_begin_plan(Planner *planner, const uint32_t *words);

/* ---- choose.c ---- */

/* Tests triggers for the choice, which is otherwise a pure function. Embed it first in a struct. */
typedef struct Judge {
    /* Only asked of a trigger that has a timer or a condition. */
    bool (*holds)(struct Judge *judge, const Trigger *trigger);
    /* An `always` trigger's verdict was VERDICT_SPEND or VERDICT_FORGET. */
    void (*latch)(struct Judge *judge, const Trigger *trigger, Verdict verdict);
    void (*choose)(struct Judge *judge, const Trigger *trigger);
    bool done; /* ends the choice early */
} Judge;

/* Chooses the triggers that take an event or, with no event, the `always` triggers that fire: innermost first, and one
 * for each region. */
void sfi_choose(const sfsm_chart *chart, const uint32_t *words, TopEntry top, const EventKey *event, Judge *judge);
enum { NOT_ONLY_CONDITIONS = INT32_MAX };
/* Lists strings that only compute, and of which one must hold for the `always` triggers to do anything. Returns how
 * many; or NOT_ONLY_CONDITIONS if there is no such list. With no `conditions`, it only counts. */
uint32_t sfi_list_always_conditions(const sfsm_chart *chart, const uint32_t *words, const Program **conditions);
/* The innermost active state that keeps an event which nothing took; NULL for none. */
const Keeping *sfi_find_keeping(const sfsm_chart *chart, const uint32_t *words, const EventKey *event, sfsm_id *keeper);
/* The state's next trigger that is `on` the event, in written order, after `tried` unless that is NULL. */
const Trigger *sfi_next_listener(const sfsm_chart *chart, const State *state, const EventKey *event,
                                 const Trigger *tried);
bool sfi_event_matches(const sfsm_chart *chart, const EventKey *event, sfsm_id pattern);

/* ---- change_plan.c: these leave the plan in the planner's items ---- */

void sfi_add_firing(Planner *planner, const Trigger *trigger);
/* Takes out those that lose a conflict, and returns how many are left. */
uint32_t sfi_settle_conflicts(Planner *planner, const uint32_t *words);
/* Fires those that were added, but for any that lose a conflict. */
void sfi_plan_firings(Planner *planner, const uint32_t *words);
void sfi_plan_go(Planner *planner, const uint32_t *words, sfsm_id target);
/* The exits of the whole entry. */
void sfi_plan_leaving(Planner *planner, const uint32_t *words);
/* The entries alone. `history` is the machine's. */
void sfi_plan_entries(Planner *planner, const uint32_t *words, Move move, const sfsm_id *history);

/* The `done` events that follow from an active final state. */
void sfi_plan_done_events(Planner *planner, const uint32_t *words, sfsm_id final);

enum { MOST_EXIT_ITEMS = 4 };
/* The items by which one state exits. They need no memory, so that a machine can always be closed. */
uint32_t sfi_list_exit(const sfsm_chart *chart, sfsm_id state, Item items[MOST_EXIT_ITEMS]);

/* What an item does to the configuration. */
static inline void sfi_apply_item(const sfsm_chart *chart, uint32_t *words, const Item *item) {
    const State *state = &chart->states[item->state];
    if (item->kind == ITEM_FIRE) sfi_set_latch(chart, words, item->with.trigger->spent_latch, true);
    if (item->kind == ITEM_ARRIVE) sfi_writable_slots(words)[state->slot] = item->state;
    if (item->kind != ITEM_LEAVE) return;
    sfi_writable_slots(words)[state->slot] = SFSM_NONE;
    for (uint32_t i = 0; i < state->latch_count; i++) sfi_set_latch(chart, words, state->first_latch + i, false);
}

/* ---- quick.c ---- */

/* Counts the quick items that the planner's items come to in this configuration. With none, the plan's obstacles have
 * QUICK_NEVER. Given a plan with room for them, it also fills them in, keeping the configurations on their way in the
 * arena, and leaves the last configuration in the planner's words. */
uint32_t sfi_make_quick_items(Planner *planner, const uint32_t *words, ChangePlan *plan, Arena *arena);

/* ---- defaults.c: for an array with a state, or SFSM_NONE, for each slot ---- */

/* The history of a machine that has remembered nothing. */
extern const sfsm_id sfi_no_history[1];

/* Adds the target and its ancestors from the slot `low` on. With no `history` it returns false where one is needed. */
bool sfi_aim_at(const sfsm_chart *chart, sfsm_id *slots, sfsm_id target, uint32_t low, const sfsm_id *history);
/* Adds the regions and the initial states that are missing below those in the slots from `low` up to `high`. */
bool sfi_add_defaults(const sfsm_chart *chart, sfsm_id *slots, uint32_t low, uint32_t high, const sfsm_id *history);
/* A move to the history of a parallel state that stays active enters all its regions. */
void sfi_add_missing_regions(const sfsm_chart *chart, sfsm_id *slots, Move move);

#endif
