/* One step of a scenario: it runs a command, and comes to the next position and the states to push above it. */
#ifndef SFSM_SCENARIO_STEP_H
#define SFSM_SCENARIO_STEP_H

#include "position.h"
#include "translation.h"

typedef struct Step {
    EnvHooks hooks; /* the machine's, but failures get the file and line */
    const EnvHooks *machine_hooks;
    const Scenario *scenario;
    Env *env;
    Language language;
    const Command *command;
    Position position;       /* just after the command, once that has begun */
    sfsm_value mp;           /* the attributes of the innermost macro */
    Writer writer;           /* for all that follows, which the step owns */
    sfsm_record *owned;      /* a list of whatever else must last until the step ends */
    sfsm_record *values;     /* the command's attributes */
    sfsm_record *call;       /* a place to return to */
    ARRAY(sfsm_item) pushes; /* in the order in which they are to run */
    sfsm_value holds;        /* what its `cond` or its [if] came to, or nil */
    bool ended;
} Step;

/* ---- step.c ---- */

/* Reads the position in `data`. `call` is that of an Env. Unless it fails, the step must be ended. */
bool sfi_begin_step(Step *step, const sfsm_call *call, const Scenario *s, sfsm_value data);
/* Moves past the next command, and returns whether its `cond` lets it run. */
bool sfi_take_command(Step *step);
void sfi_end_step(Step *step);

/* Fails the running callback, naming the command's line. Returns false. */
bool sfi_step_fail(Step *step, const char *format, ...) PRINTF_LIKE(2);
/* Returns whether it held, if it is a condition. `result` is for a value. */
bool sfi_step_run(Step *step, const Code *code, sfsm_value *result);
/* Likewise for code that has reached the command as text. */
bool sfi_run_passed(Step *step, PassedKind kind, const char *text, sfsm_value *result);
/* Likewise for the command's `cond` or `exp`, which a macro may have passed in. `absent` is the answer if it has none.
 */
bool sfi_run_attribute(Step *step, const char *name, CodeKind kind, bool absent, sfsm_value *result);
/* Fills `values`, in written order. False if that failed. */
bool sfi_evaluate_attributes(Step *step, const Command *command);
/* The value as text that lasts as long as the step. Nil stays nil, and a table is a failure. */
sfsm_value sfi_step_text(Step *step, sfsm_value value, const char *name);
/* A new record that lasts as long as the step; NULL if memory ran out. */
sfsm_record *sfi_step_record(Step *step);
void sfi_step_push(Step *step, sfsm_id state, sfsm_record *data);

static inline sfsm_value sfi_step_attribute(Step *step, const char *name) {
    return sfi_step_text(step, sfsm_get(sfsm_record_value(step->values), name), name);
}

/* ---- flow.c ---- */

/* Does what the command does to the position, and lists the states that it pushes. */
void sfi_run_command(Step *step);
/* Does what it does to variables. That comes last, so that a state that an [eval] pushes lands above the scenario, and
 * so that a command that is tried again for want of memory counts once. */
void sfi_finish_command(Step *step);
/* The section that `storage` and `target` name from here; NOWHERE after a failure. */
uint32_t sfi_step_destination(Step *step, sfsm_value storage, sfsm_value target);

/* ---- saying.c ---- */

/* Pushes "@text" for the command's text or value. */
void sfi_say(Step *step);
/* Pushes the command's state with its `values`. */
void sfi_push_tag(Step *step, const Command *command);
/* If the position is at the start of a segment that has a translation, says that in place of running a command.
 * For the novel it also marks some segments that are empty. */
bool sfi_say_translation(Step *step);

/* ---- choices.c ---- */

void sfi_offer_choice(Step *step);
/* For a choice that is not offered: goes on after a link's words. */
void sfi_hide_choice(Step *step);

#endif
