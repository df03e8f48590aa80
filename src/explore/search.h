/* What the parts of sfsm_explore share.
 *
 * A *situation* is a state of the machine, less what nothing can read. A *move* is something that the host may do. One
 * move may have several *outcomes*, by what the generator gives and what stubs answer; a *step* is a move with one. */
#ifndef SFSM_EXPLORE_SEARCH_H
#define SFSM_EXPLORE_SEARCH_H

#include <time.h>

#include "../base/record.h"
#include "../machine/runner.h"

/* A situation's checksum, in the parts that have uses of their own. */
typedef struct Checksum {
    uint64_t place;       /* the states, the stack, their data and what is queued */
    uint64_t variables;   /* that the chart writes */
    uint64_t inputs;      /* the variables that moves write */
    uint64_t times;       /* and the events that are kept for a while */
    double next_due;      /* seconds until a timer, wait or time mark is reached; infinite if none will be */
    size_t bytes;         /* about what its texts and tables take */
    bool has_own_routine; /* one that is not a string is running, so it can be neither copied nor compared */
} Checksum;

/* A stub's answer. */
typedef struct StubAnswer {
    uint32_t question, choice;
} StubAnswer;

typedef ARRAY(StubAnswer) StubAnswers;

enum { START_MOVE = INT32_MAX, MOST_GOALS = 32, MOST_NEVERS = 32 };

typedef struct Step {
    uint32_t move;
    uint32_t seed;                       /* given to the generator just before; 0 if nothing drew from it */
    uint32_t frames;                     /* that passed */
    uint32_t first_answer, answer_count; /* in the search's `answers` */
} Step;

/* A situation's flags. */
enum {
    AFTER_GOAL = 1, /* the way to it has been through a goal */
    IS_ENDING = 2,
    IS_EXPANDED = 4, /* all its moves have been tried */
    LEAVES = 8,      /* a step from it changes something that the chart decides */
    FAILS = 16,      /* a step from it fails, so what would follow is not known */
    NEEDS_FRAME = 32 /* an event has come while the poll had a change to make, and no more may until it has */
};

/* What it takes to be in a situation again. */
typedef struct Copy {
    sfsm_snapshot *snapshot;
    sfsm_value lasting; /* a list of the variables that a rewind leaves as they are, or nil */
    size_t bytes;
    bool is_unstarted;
    struct Copy *next_spare;
} Copy;

/* Situations are numbered as they are found, from 0. Each is first reached by one step from its parent. */
typedef struct Situation {
    uint32_t parent;
    Step step;
    uint32_t place;      /* part of its checksum's */
    uint32_t first_link; /* in the search's `links`, once it is expanded */
    uint8_t flags;
    Copy *copy; /* NULL if it must be played to from an ancestor */
} Situation;

/* A point in a step at which it might have gone another way: a draw, or a question. */
typedef struct Fork {
    double span; /* of a draw: as a DrawObserver is told */
    uint32_t question, count, taken;
    bool is_draw;
} Fork;

/* The outcomes of one move form a tree of forks. */
typedef struct Branching {
    Fork fork;
    uint32_t first_branch; /* in the search's `branches` */
    uint32_t open;         /* how many of its branches have outcomes left to try */
} Branching;

typedef enum FindingKind {
    FOUND_FAILURE,
    FOUND_RUNAWAY,
    FOUND_NEVER,
    FOUND_DEAD_END,
    FOUND_TRAP,
    FINDING_KINDS
} FindingKind;

typedef struct Search {
    DrawObserver observer; /* first, so that the machine's Env leads here */
    const sfsm_explore_desc *desc;
    sfsm_machine *machine;
    Runner *runner;
    const sfsm_chart *chart;
    const sfsm_allocator *allocator;
    double dt;
    Arena arena;
    Writer writer; /* its status is the search's: the first failure ends it */

    /* Worked out once. */
    sfsm_value *values;   /* by move: a copy of its value */
    double *limits;       /* by variable id: see sfsm_var_limit */
    bool *has_readers;    /* by variable id: it matters only in the states that its limits name */
    bool *is_reader;      /* by state: a limit names it */
    bool *is_input;       /* by variable id */
    uint32_t *goal_bits;  /* by state */
    uint32_t *first_mark; /* by twice a state's or tag's id, plus 1 for `since`: in `marks`, up to the next one's */
    double *marks;
    bool has_lasting, has_polled_conditions;
    const Program **nevers;
    uint32_t never_count, been_false;
    Cell *never_cells;

    /* The step that is being taken. */
    ARRAY(Fork) forks;
    StubAnswers planned; /* for the questions that will be asked first */
    uint64_t expected;   /* the generator, if every draw from it has been announced */
    uint64_t dice;       /* for the search's own choices */
    bool answers_at_random, drew_unseen, was_active;
    sfsm_status status;
    sfsm_move_result result;
    uint32_t came_true; /* a bit for each `never` */
    ARRAY(Branching) branchings;
    ARRAY(uint32_t) branches; /* 0 if not tried, FINISHED, or a branching's index plus 1 */

    /* What has been found. */
    ARRAY(Situation) situations;
    StubAnswers answers;
    ARRAY(uint32_t) links; /* the situations that steps lead to */
    ARRAY(uint32_t) way;   /* room for the situations on a way */
    ARRAY(uint32_t) leads; /* the situations that a sample has kept */
    struct Seen {
        uint64_t checksum;
        uint32_t situation; /* plus 1 */
    } * seen;
    size_t seen_capacity, copied_bytes, distinct, sampled_steps;
    Copy *spare_copies;
    bool *entered, *fired; /* by state id, and by a trigger's number */
    uint32_t goals_reached;
    ARRAY(uint64_t) finding_keys;
    uint32_t finding_counts[FINDING_KINDS];
    sfsm_record *findings;
    const char *cut_short; /* why this is a sample, or NULL */
    bool misses_outcomes;  /* even a situation that is expanded may have steps that were not taken */

    clock_t started;
    double spent, next_progress; /* seconds */
    uint32_t steps_to_look;      /* at the clock */
    bool is_over;
} Search;

static inline bool sfi_search_is_well(const Search *s) { return s->writer.status == SFSM_OK; }

static inline bool sfi_search_ran_out(Search *s) {
    if (sfi_search_is_well(s)) s->writer.status = SFSM_NO_MEMORY;
    return false;
}

static inline bool sfi_search_got(Search *s, bool memory) { return memory || sfi_search_ran_out(s); }

#define SEARCH_ADD(s, array, item) sfi_search_got(s, APPEND((s)->allocator, array, item))

static inline bool sfi_is_unstarted(const Search *s) { return *sfi_words(s->runner) & CONFIG_UNSTARTED; }

static inline void sfi_cut_short(Search *s, const char *why) {
    if (!s->cut_short) s->cut_short = why;
}

static inline void sfi_miss_outcomes(Search *s, const char *why) {
    sfi_cut_short(s, why);
    s->misses_outcomes = true;
}

/* search.c */

void sfi_run_search(Search *s);

/* checksum.c */

Checksum sfi_situation_checksum(Search *s);

/* moves.c */

void sfi_watch_search(const sfsm_call *call, const sfsm_notice *notice);
void sfi_note_draw(DrawObserver *observer, double span);
/* Makes the step's move with its seed and the planned answers, and fills in the rest of it. `before` is the machine's
 * checksum, which is brought up to date. False if nothing can have changed. */
bool sfi_take_step(Search *s, Step *step, Checksum *checksum);
/* Notes the outcome that the last step had, and plans one that is still to try. False if there is none. */
bool sfi_plan_other_outcome(Search *s, uint32_t *seed, uint32_t tries);

/* copies.c */

/* NULL if the machine cannot be copied now. */
Copy *sfi_copy_situation(Search *s, const Checksum *checksum);
void sfi_drop_copy(Search *s, Situation *situation);
/* Puts the machine in the situation. False if that is no longer possible. */
bool sfi_return_to(Search *s, uint32_t situation);
void sfi_free_copies(Search *s);

/* aside.c */

/* What a timer of the awake entry that is worked out at each poll would give now. Infinite if that cannot be told. */
double sfi_polled_seconds(const Search *s, const Trigger *trigger);
sfsm_status sfi_compile_nevers(Search *s, sfsm_error *error);
/* Adds those that hold now to `came_true`. Midway through a story, one that has held from the start does not count,
 * since the story may have yet to set its variables. */
void sfi_test_nevers(Search *s, bool is_midway);

/* findings.c */

/* Adds the finding, unless one with its key has been. The way to it ends with `last` from `from`; with no `last` it
 * ends at `from`. The machine is there. */
void sfi_add_finding(Search *s, FindingKind kind, uint64_t key, uint32_t from, const Step *last, const char *message);
/* Looks through the links for dead ends and traps. */
void sfi_find_dead_ends(Search *s);
sfsm_value sfi_search_report(Search *s);

#endif
