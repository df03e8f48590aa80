/* Running a routine that is a string. A *stretch* is what it does from one `wait` or `call` to the next. */
#ifndef SFSM_EXPR_ROUTINE_H
#define SFSM_EXPR_ROUTINE_H

#include "program.h"

/* All that a routine remembers between stretches. The caller owns the arrays, whose lengths are in the program's
 * RoutineLayout. It starts with everything 0 or nil, and whatever a place does not need is 0 or nil again. */
typedef struct RoutineState {
    uint32_t place; /* 0 at the start; then the `wait` or `call` that it stands at, from 1 in the order of the source */
    Cell *numbers;
    sfsm_value *values; /* kept, so release them when the routine is dropped */
} RoutineState;

typedef enum StretchEnd { STRETCH_ENDED, STRETCH_FAILED, STRETCH_WAITS, STRETCH_CALLS } StretchEnd;

typedef struct Stretch {
    StretchEnd end;  /* after the first two the RoutineState is as at the start */
    double seconds;  /* to wait: 0 or more */
    sfsm_id state;   /* to push */
    sfsm_value data; /* for that state; kept, so the caller releases it */
} Stretch;

/* `result` is borrowed, and is what the `call` that the routine stands at gives. The state is read before any function
 * of the host's is called, and written after the last has returned. */
Stretch sfi_run_stretch(const Program *program, Env *env, RoutineState *state, sfsm_value result);

/* The `wait` or `call` with this number, or NULL. That is all that a restore must check: any numbers and values are
 * safe to run on, since a value's type is checked where it is used. */
static inline const RoutinePlace *sfi_routine_place(const Program *program, uint32_t place) {
    return place >= 1 && place <= program->routine->place_count ? &program->routine->places[place - 1] : NULL;
}

#endif
