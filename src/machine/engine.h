/* The rules of a running machine, as its parts offer them to each other and to crowds and saves. */
#ifndef SFSM_MACHINE_ENGINE_H
#define SFSM_MACHINE_ENGINE_H

#include "runner.h"

/* ---- recording.c ---- */

void sfi_begin_recording(Runner *r, Recording *recording);
/* Whether any machine that began with the same configuration, and no side record, would have had the same acts. */
bool sfi_end_recording(Runner *r);
void sfi_record_action(Runner *r, Action action);
void sfi_record_entry(Runner *r, uint32_t slot);

static inline void sfi_spoil_recording(Runner *r) {
    if (r->recording) r->recording->spoiled = true;
}

/* ---- faults.c ---- */

/* Records a failure, which the call reports when it has finished. Returns whether it is the first. */
bool sfi_fail(Runner *r, sfsm_status status, const char *message);
/* Gives the message for a call that did nothing, and returns the status. */
sfsm_status sfi_refuse_call(Runner *r, sfsm_status status, const char *format, ...) PRINTF_LIKE(3);
/* The status of the call that is ending; the runner is then ready for another. */
sfsm_status sfi_take_status(Runner *r);
bool sfi_spend_last(Runner *r, sfsm_id state);
void sfi_tell_watcher(Runner *r, const char *kind, sfsm_id state, const char *name, const sfsm_value *value);

/* Charges the budget for something that `state` does. False once that has run out. */
static inline bool sfi_spend(Runner *r, sfsm_id state) {
    if (UNLIKELY(r->fuel <= RECENT_STATES)) return sfi_spend_last(r, state);
    r->fuel--;
    return true;
}

static inline void sfi_notice(Runner *r, const char *kind, sfsm_id state, const sfsm_value *value) {
    if (UNLIKELY(r->side->watcher)) sfi_tell_watcher(r, kind, state, r->states[state].name, value);
}

/* Where no crowd is recording, or its recording is spoiled already. */
static inline const sfsm_call *sfi_uncounted_call_for(Runner *r, sfsm_id state, void *user, const sfsm_value *data) {
    r->env.call.state = state;
    r->env.call.user = user;
    r->env.call.data = data;
    return &r->env.call;
}

static inline const sfsm_call *sfi_call_for(Runner *r, sfsm_id state, void *user, const sfsm_value *data) {
    r->callbacks++;
    return sfi_uncounted_call_for(r, state, user, data);
}

static inline void sfi_invoke(Runner *r, Action action, sfsm_id state, const sfsm_value *data) {
    if (!action.fn) return;
    if (UNLIKELY(r->recording)) sfi_record_action(r, action);
    action.fn(sfi_call_for(r, state, action.user, data));
}

/* ---- states.c: entering and leaving states within the awake entry ---- */

/* What a `go`, or a `to` aimed inside its own state, must leave. */
Move sfi_least_move(const Runner *r, sfsm_id target);
void sfi_exit_states(Runner *r, Move move);
/* `waited` tells that the entry was on the stack already. A step is not entered, but put on top to wait. */
void sfi_enter_states(Runner *r, Move move, const sfsm_value *value, bool waited);
/* For building an entry with no callbacks: these note in `next` the way to a state, and then the defaults below. */
void sfi_aim_at(Runner *r, sfsm_id target);
void sfi_complete_aim(Runner *r);
void sfi_send_done_events(Runner *r, const State *final);
/* Sends a `done` or `popped` event, if anything listens. `entry` is as in a Request. */
void sfi_send_own_event(Runner *r, sfsm_id event, uint32_t entry, const sfsm_value *value);
/* These keep or copy a value. On failure they record that, and give nil. */
sfsm_value sfi_hold(Runner *r, sfsm_value value);
sfsm_value sfi_fresh_copy(Runner *r, sfsm_value constant);

static inline Move sfi_move_below(const Runner *r, sfsm_id state, sfsm_id target) {
    const State *above = &r->states[state];
    return (Move){above->slot + 1, above->slot + above->width, target};
}

/* ---- stack.c: each change runs the actions of the runner's firings between its exits and entries ---- */

void sfi_go(Runner *r, sfsm_id target, const sfsm_value *value);
void sfi_pop(Runner *r, const sfsm_value *result);
void sfi_reset(Runner *r, sfsm_id target, const sfsm_value *value);
/* Makes room for a push, and returns the place of its first entry; later ones go below. NULL if that failed. */
Entry *sfi_stage_push(Runner *r, size_t count);
/* The staged entries must be filled, with values that they own. `caller` is as in a Request. */
void sfi_push_staged(Runner *r, uint32_t count, uint32_t caller);
/* Covers the awake entry without telling its states. A push must have been staged. */
void sfi_shelve(Runner *r);
/* Tells the watcher, and runs the callback of the slot's state, if it has one. */
void sfi_tell_state(Runner *r, uint32_t slot, Callback callback);
/* Enters or resumes the top entry, if it is dormant. */
void sfi_wake(Runner *r);
/* Removes entries until `count` are left. */
void sfi_unwind_to(Runner *r, uint32_t count);
static inline void sfi_unwind(Runner *r) { sfi_unwind_to(r, 0); }
void sfi_forget_entry(Runner *r);

/* ---- poll.c: polled and `always` triggers ---- */

/* What follows from trying a trigger. */
typedef enum Verdict {
    VERDICT_PASS,
    VERDICT_FORGET, /* it was found false, which clears its held latch */
    VERDICT_THERE,  /* it is already there, and blocks later inward changes of its state */
    VERDICT_SPEND,  /* likewise, and uses up its `after` */
    VERDICT_FIRE
} Verdict;

static inline bool sfi_changes_nothing(Verdict verdict) { return verdict == VERDICT_PASS || verdict == VERDICT_THERE; }

/* Where a crowd's columns left off: the trigger's result is known, and all before it in the poll came to nothing. */
typedef struct Handover {
    uint32_t slot, place; /* in the state's list of polled triggers */
    bool holds, blocked;
} Handover;

static inline bool sfi_is_tried(const Runner *r, const Trigger *trigger, bool blocked) {
    return !sfi_latch(r, trigger->spent_latch) && !(blocked && trigger->inward);
}

Verdict sfi_verdict(const Runner *r, const Trigger *trigger, bool holds);
/* `from` may be NULL. */
void sfi_poll_states(Runner *r, const Handover *from);
const Trigger *sfi_first_change(Runner *r);
const Trigger *sfi_pick_always(Runner *r, sfsm_id state);
/* A copy of `state` is put in, or leaves, the entry with this index. */
void sfi_note_put(Runner *r, const State *state, uint32_t index);
void sfi_note_left(Runner *r, const State *state, uint32_t index);

static ALWAYS_INLINE bool sfi_test(Runner *r, Condition condition, const Trigger *trigger) {
    if (!condition.fn) return true;
    uint32_t failures = r->env.failures;
    r->in_condition = true;
    bool holds = condition.fn(sfi_call_for(r, trigger->source, condition.user, &r->held[trigger->slot].data));
    r->in_condition = false;
    return holds && r->env.failures == failures;
}

static ALWAYS_INLINE bool sfi_holds(Runner *r, const Trigger *trigger) {
    if (!(r->times[trigger->slot].number < trigger->not_before))
        return sfi_test(r, trigger->after, trigger) && sfi_test(r, trigger->when, trigger);
    r->callbacks++; /* this stands for its `after`, whose answer differs between members */
    return false;
}

/* ---- select.c and fire.c: choosing triggers for an event, and carrying them out ---- */

/* Answers as sfsm_send does. While probing it only answers. */
sfsm_status sfi_deliver(Runner *r, const Request *event);
/* The answer to an event that no trigger took. */
sfsm_status sfi_untaken(const sfsm_chart *chart, const Request *event);
/* Whether anything happened. */
bool sfi_fire_always(Runner *r);
/* Fires the triggers that are in the first `count` firings, but for those that lose a conflict. */
void sfi_fire(Runner *r, uint32_t count, const sfsm_value *event);
void sfi_run_actions(Runner *r);

/* ---- routines.c ---- */

void sfi_run_due_routines(Runner *r);
/* After a state's update: goes on with its routine, if that has waited long enough. */
void sfi_continue_routine(Runner *r, uint32_t slot);
void sfi_cancel_routine(Runner *r, uint32_t slot);

/* ---- scenarios.c ---- */

/* A step is off the stack while it runs, so a scenario starts only with the memory to put itself back. */
bool sfi_reserve_for_scenario(Runner *r);

/* ---- settle.c ---- */

void sfi_settle_fully(Runner *r);
/* Applies one request at once. See sfi_enqueue for `items`; here a sequence must have them. */
sfsm_status sfi_apply(Runner *r, const Request *request, const sfsm_item *items);
/* The whole of a request from outside, between the start and the end of its call. */
sfsm_status sfi_serve(Runner *r, const Request *request, const sfsm_item *items);

static inline void sfi_settle(Runner *r) {
    if (!r->calm && (r->side->queue.requests.count | r->chart->has_always | r->routines_due | sfi_is_dormant(r)))
        sfi_settle_fully(r);
}

/* ---- calm.c: short ways for a machine that has nothing else going on ---- */

/* Whether a call may start on the machine by setting RUNNER_BUSY and nothing more. The second finds out afresh. */
static inline bool sfi_is_calm(const sfsm_machine *machine) {
    return LIKELY(machine && sfi_is_lone(machine)) &&
           LIKELY(!sfi_lone_runner(machine)->flags && sfi_lone_runner(machine)->calm);
}
bool sfi_calm_down(sfsm_machine *machine);

/* ---- steps.c and frame.c ---- */

void sfi_run_steps(Runner *r);
sfsm_status sfi_check_dt(Runner *r, double dt);
void sfi_run_frame(Runner *r, double dt);
/* The rest of a frame whose times and updates a crowd's columns have done. */
void sfi_finish_frame(Runner *r, double dt, const Handover *from);

static inline void sfi_set_dt(Runner *r, double dt) { r->env.cells[DT_CELL].number = r->env.call.dt = dt; }

/* ---- calls.c: the way in and out of the library ---- */

sfsm_status sfi_admit(sfsm_machine *machine, const char *what);
sfsm_status sfi_end_troubled_call(Runner *r);
/* sfsm_request, with no short way. */
sfsm_status sfi_request(sfsm_machine *machine, const sfsm_request_desc *desc);
/* Checks a request, and gives the form that the engine takes. */
sfsm_status sfi_resolve(Runner *r, const sfsm_request_desc *desc, Request *request);
/* Serves a checked request now, or queues it. It owns the request's job, whatever it returns. */
sfsm_status sfi_submit(sfsm_machine *machine, Request *request, const sfsm_item *items);
/* Runs `work` with the machine, which need not have started, in a runner. In a callback too. */
sfsm_status sfi_with_machine(sfsm_machine *machine, sfsm_status (*work)(Runner *r, void *user), void *user);
sfsm_status sfi_refuse_closed(Runner *r);
sfsm_status sfi_refuse_unstarted(Runner *r);
sfsm_status sfi_refuse_busy(Runner *home, const char *what);

/* A request's value may be a variable's text or a state's data, which a callback could let go of meanwhile. Fields
 * become one record, so that all who receive them share it; an event's do so only if a change needs them. */
static inline bool sfi_needs_keeping(const sfsm_value *value, int verb) {
    return value->type == SFSM_RECORD || (value->type == SFSM_FIELDS && verb != SFSM_SEND) ||
           (value->type == SFSM_TEXT && value->storage == TEXT_COUNTED);
}

static inline void sfi_refuel(Runner *r) {
    r->fuel = r->chart->budget;
    r->stop = 0;
}

static inline void sfi_open_call(Runner *r) {
    r->flags |= RUNNER_BUSY;
    sfi_stir(r);
    sfi_refuel(r);
}

/* Starts a call that no callback may make. Unless that is refused, end it with sfi_end_call. */
static inline sfsm_status sfi_begin_call(Runner *r, sfsm_machine *machine, const char *what) {
    if (UNLIKELY(r->flags | r->config[0])) return sfi_admit(machine, what);
    sfi_open_call(r);
    return SFSM_OK;
}

/* The runner may be gone afterwards. */
static inline sfsm_status sfi_end_call(Runner *r, sfsm_status answer) {
    if (LIKELY(r->flags == RUNNER_BUSY)) {
        r->flags = 0;
        return answer;
    }
    sfsm_status status = sfi_end_troubled_call(r);
    return status < 0 ? status : answer;
}

/* ---- lifetime.c ---- */

void sfi_start(Runner *r);
void sfi_close(Runner *r);
void sfi_free_lone(Runner *r);
/* Ends sfsm_new and sfsm_spawn: starts the machine if that is wanted, and frees it if anything failed. */
sfsm_machine *sfi_launch(sfsm_machine *machine, const sfsm_machine_desc *desc, uint32_t number, sfsm_error *error);

/* ---- query.c and variables.c ---- */

bool sfi_view_is(View view, const sfsm_chart *chart, sfsm_id state);
size_t sfi_view_states(View view, const sfsm_chart *chart, sfsm_id *out, size_t capacity);
/* NULL, with a refusal, if there is no such variable. */
const Variable *sfi_variable(Runner *home, sfsm_id var);
/* Checks the value's type. */
sfsm_status sfi_write_variable(Runner *home, sfsm_id var, Cell *cell, sfsm_value value);

#endif
