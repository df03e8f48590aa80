/* Plays every way through a chart, to find what can go wrong. Part of stackfsm.h; docs/explore.md has the rules. */
#ifndef STACKFSM_EXPLORE_H
#define STACKFSM_EXPLORE_H

#include "saves.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What a move of your own came to. It starts zeroed. */
typedef struct sfsm_move_result {
    const char *failure; /* a message, which must last until the next move */
    uint32_t goals;      /* a bit for each goal that it reached */
    bool is_ending;      /* nothing need follow, so this is no dead end */
    bool is_new;         /* it did something for the first time, which a sample takes as a lead */
} sfsm_move_result;

/* Something that the host may do at any moment. Give one of the first three; with none, time passes. */
typedef struct sfsm_move {
    const char *event; /* sends it, with `value` */
    sfsm_id var;       /* sets it to `value` */
    void (*perform)(sfsm_machine *machine, void *user, sfsm_move_result *result);
    sfsm_value value;
} sfsm_move;

/* A time that a callback compares a state's time with. Timers and waits need none. */
typedef struct sfsm_time_mark {
    sfsm_id state;
    double seconds; /* infinite if every frame's time matters */
    bool since;     /* it is compared with `since` of that state or tag */
} sfsm_time_mark;

/* Says that all values of a variable from `from` up are alike. With -INFINITY, nothing reads it at all. */
typedef struct sfsm_var_limit {
    sfsm_id var;
    double from;
    sfsm_id state; /* if given, it matters only while one of the states that are listed for it is active */
} sfsm_var_limit;

typedef struct sfsm_explore_desc {
    const sfsm_move *moves;
    size_t move_count;
    const sfsm_id *goals; /* at most 32 states or tags; SFSM_NONE for one that a move of your own reports */
    size_t goal_count;
    const char *const *never; /* at most 32 conditions on variables and active states, ended by NULL */

    const sfsm_time_mark *time_marks;
    size_t time_mark_count;
    const sfsm_var_limit *var_limits;
    size_t var_limit_count;
    const double *chances; /* rising: `random()` is tried below, between and above these */
    size_t chance_count;
    bool reads_previous; /* a callback asks for the previous state */
    bool every_frame;    /* run each frame of a wait, since a callback may count them. Otherwise idle ones are joined */

    double dt;      /* of a frame; default 1/60 */
    double seconds; /* of processor time; default 10 */
    size_t memory;  /* roughly, in bytes; default 256 MB */
    /* May be NULL. Called about ten times a second; false ends the search. */
    bool (*progress)(void *user, size_t situations);
    void *user; /* for `progress` and `perform` */
} sfsm_explore_desc;

/* Searches from where a lone machine is, or from its start if it is `unstarted`, and leaves it anywhere. Stores in
 * `*report` a record for you to release, which docs/explore.md describes. Findings are no failure. */
SFSM_API sfsm_status sfsm_explore(sfsm_machine *machine, const sfsm_explore_desc *desc, sfsm_value *report,
                                  sfsm_error *error);
/* For a stub or a move of your own: a number below `count`, of which the search tries each. Within one move, the same
 * `question` gets the same answer. Outside a search it is 0. */
SFSM_API uint32_t sfsm_explore_choose(sfsm_machine *machine, uint32_t question, uint32_t count);

#ifdef __cplusplus
}
#endif

#endif
