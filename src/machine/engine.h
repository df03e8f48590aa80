/* The rules of a running machine, as its parts offer them to each other and to crowds and saves. */
#ifndef SFSM_MACHINE_ENGINE_H
#define SFSM_MACHINE_ENGINE_H

#include "runner.h"

/* ---- faults.c ---- */

/* Records a failure, which the call reports when it has finished. Returns whether it is the first. */
bool sfi_fail(Runner *r, sfsm_status status, const char *message);
/* Gives the message for a call that did nothing, and returns the status. */
sfsm_status sfi_refuse_call(Owner *owner, sfsm_status status, const char *format, ...) PRINTF_LIKE(3);
sfsm_status sfi_refuse_closed(Owner *owner);
sfsm_status sfi_refuse_unstarted(Owner *owner);
sfsm_status sfi_refuse_busy(Owner *owner, const char *what);
/* The status of the call that is ending; the runner is then not busy. */
sfsm_status sfi_take_status(Runner *r);
bool sfi_spend_last(Runner *r, sfsm_id state);

/* Charges the budget for something that `state` does. False once that has run out. */
static inline bool sfi_spend(Runner *r, sfsm_id state) {
    r->flags |= RUNNER_CHANGED; /* so that the call ends by the way that fills it again */
    if (UNLIKELY(r->fuel <= RECENT_STATES)) return sfi_spend_last(r, state);
    r->fuel--;
    return true;
}

/* These keep or copy a value. On failure they record that, and give nil. */
sfsm_value sfi_hold(Runner *r, sfsm_value value);
sfsm_value sfi_fresh_copy(Runner *r, sfsm_value constant);

/* ---- observers.c ---- */

/* Tells the observers of the loaded machine, if there is one, and for a rare notice those of its crowd. */
void sfi_tell(Runner *r, sfsm_notice notice);
/* Tells a list of them of a machine that may not be loaded, or with NULL of a whole crowd. */
void sfi_tell_observers(const Observers *observers, sfsm_machine *machine, sfsm_notice notice);

static inline bool sfi_is_observed(const Runner *r, sfsm_notice_type type) {
    return UNLIKELY(r->state.extras->lasting.observers.types >> type & 1) && !r->probes;
}

static inline void sfi_notice(Runner *r, sfsm_notice_type type, sfsm_id state, const sfsm_value *value) {
    if (sfi_is_observed(r, type))
        sfi_tell(r, (sfsm_notice){.type = type, .state = state, .name = r->chart->states[state].name, .value = *value});
}

static inline void sfi_notice_trigger(Runner *r, sfsm_notice_type type, const Trigger *trigger) {
    if (!sfi_is_observed(r, type)) return;
    const sfsm_value number = sfsm_number((double)(trigger - r->chart->triggers + 1));
    sfi_notice(r, type, trigger->source, &number);
}

/* ---- Callbacks ---- */

static inline const sfsm_call *sfi_call_for(Runner *r, sfsm_id state, uint32_t part, void *user) {
    r->env.call.state = state;
    r->env.call.part = part;
    r->env.call.user = user;
    return &r->env.call;
}

/* Between callbacks `env.call.data` and `env.call.event` are nil, so that the quick ways need not set them. */
static inline void sfi_invoke(Runner *r, Call call, const sfsm_value *data) {
    if (!call.fn) return;
    r->env.call.data = data;
    call.fn(sfi_call_for(r, call.state, call.part, call.user));
    r->env.call.data = &sfi_nil;
}

static inline const sfsm_value *sfi_awake_data(const Runner *r, uint32_t slot) {
    return sfi_data_at(r->state.extras, sfi_awake_index(r, slot));
}

/* For a state that has come to be active in the top entry. */
static inline void sfi_restart_since(Runner *r, const State *state) {
    for (uint32_t i = 0; i < state->since_cells.count; i++) r->state.cells[state->since_cells.items[i]].number = 0;
}

/* ---- change.c: carrying out change plans ---- */

/* `value` is the event's, or the request's. */
void sfi_run_items(Runner *r, const Item *items, uint32_t count, const sfsm_value *value);
/* A whole plan, by its quick items if nothing is in their way. */
void sfi_run_plan(Runner *r, const ChangePlan *plan, const sfsm_value *value);
/* Fires one trigger; `plan` may be NULL. */
void sfi_fire(Runner *r, const Trigger *trigger, const ChangePlan *plan);
/* A `go` within the awake entry; with none, enters the target as a new one. False if memory ran out. */
bool sfi_move_to(Runner *r, sfsm_id target, const sfsm_value *value);
/* Exits every state of the awake entry, and lets go of their data unless a trigger's action is still to see it. */
void sfi_exit_entry(Runner *r);
/* Gives an empty planner, to be handed back; NULL, with the failure recorded, if memory ran out. */
Planner *sfi_take_planner(Runner *r);
/* Runs its items unless it has failed, and hands it back. Returns whether it ran them. */
bool sfi_run_planner(Runner *r, Planner *planner, const sfsm_value *value);
/* Sends a `done` or `popped` event, if anything listens. */
void sfi_send_own_event(Runner *r, Request event);

/* ---- stack.c ---- */

void sfi_go(Runner *r, sfsm_id target, const sfsm_value *value);
void sfi_reset(Runner *r, sfsm_id target, const sfsm_value *value);
/* One state, with no value. */
void sfi_push(Runner *r, sfsm_id state);
void sfi_pop(Runner *r, const sfsm_value *result);
/* What a pop removed: its top-level state, and the one that it was pushed as. */
typedef struct Pop {
    sfsm_id state, pushed_as;
} Pop;

/* The halves of a pop, between which a trigger's action runs. */
Pop sfi_begin_pop(Runner *r, const sfsm_value *result);
void sfi_end_pop(Runner *r, Pop pop, const sfsm_value *result);
/* Makes room for a push, and returns the place of its first entry; later ones go below. NULL if that failed. */
Entry *sfi_stage_push(Runner *r, size_t count);
/* Its halves likewise. The staged entries must be filled, with values that they own. `caller` is as in a Request. */
void sfi_cover(Runner *r);
void sfi_push_staged(Runner *r, uint32_t count, uint32_t caller);
/* Enters or resumes the top entry, if it is dormant. */
void sfi_wake(Runner *r);
/* Removes entries until `count` are left. */
void sfi_unwind_to(Runner *r, uint32_t count);
/* Drops what belonged to the entry that has just left the top. */
void sfi_forget_entry(Runner *r);
/* False if that would do nothing. */
static inline bool sfi_has_entry_to_forget(const Extras *extras) {
    return extras->pushed_as || extras->queue.bound || extras->calls.count;
}
/* Tells observers, and runs the callbacks, of the awake entry's state in the slot, if there is one. */
void sfi_tell_state(Runner *r, uint32_t slot, Callback callback);

/* ---- triggers.c: testing triggers, and what the poll remembers of them ---- */

bool sfi_test(Runner *r, Condition condition, const Trigger *trigger);
/* Whether the timer's program must run before its seconds are read. That is also what fetches a bound variable. */
static inline bool sfi_has_stale_seconds(const Runner *r, const Timer *timer) {
    return sfi_polled_program(timer) && (!timer->is_variable || r->env.bound_bits);
}
/* Runs the timer's program if it must, and gives the state's time at which it is due. */
double sfi_read_timer(Runner *r, const Trigger *trigger);
/* For `has_undrawn_timers`. */
void sfi_draw_missing_timers(Runner *r);
/* Its timer, and then its condition. */
bool sfi_holds(Runner *r, const Trigger *trigger);
/* Sets and clears the latches that a verdict calls for, short of firing. */
void sfi_follow_verdict(Runner *r, const Trigger *trigger, Verdict verdict);
/* A copy of `state` is put in, or leaves, the entry with this index. */
void sfi_note_put(Runner *r, const State *state, uint32_t index);
void sfi_note_left(Runner *r, const State *state, uint32_t index);

/* ---- events.c and kept.c ---- */

/* Answers as sfsm_send does. */
sfsm_status sfi_deliver(Runner *r, const Request *event);
/* Likewise for a kept event, which is not kept a second time. Returns whether a trigger took it. */
bool sfi_offer(Runner *r, const Request *event);
static ALWAYS_INLINE EventKey sfi_key_of(const sfsm_chart *chart, const Request *event) {
    if (!event->id)
        return (EventKey){event->name ? sfi_pattern_for(chart, event->name) : SFSM_NONE, SFSM_NONE,
                          chart->has_wildcard && !(event->name && sfi_is_popped_name(event->name))};
    EventKey key = sfi_event_key(chart, event->id);
    key.alias = event->alias;
    return key;
}

/* The answer to an event that no trigger took. */
sfsm_status sfi_untaken(const sfsm_chart *chart, const Request *event);
/* Whether anything happened. */
bool sfi_fire_always(Runner *r);
void sfi_notice_event(Runner *r, sfsm_notice_type type, const Request *event, sfsm_id state);

/* False, with the failure recorded, if it could not be. */
bool sfi_keep_event(Runner *r, const Request *event, sfsm_id keeper, const Keeping *keeping);
/* A newer event takes the place of a buffered one of its name. */
void sfi_forget_buffered(Runner *r, const Request *event);
/* Lets go of the events that the awake entry's state has deferred; the second queues all such, ahead of the rest. */
void sfi_release_deferred(Runner *r, sfsm_id state);
void sfi_resend_deferred(Runner *r);
void sfi_age_kept_events(Runner *r, double dt);
/* Has settling offer each buffered event again, which it does one at a time. */
static inline void sfi_begin_offers(Runner *r) {
    r->next_offer = r->state.extras->kept.count != 0;
    r->flags |= RUNNER_UNSETTLED;
}
void sfi_offer_next(Runner *r);

/* ---- routines.c ---- */

/* Has the routine of the awake entry's state start when the machine next settles. */
void sfi_begin_routine(Runner *r, const State *state);
bool sfi_has_due_routine(const Runner *r);
void sfi_run_due_routines(Runner *r);
/* After a state's update: goes on with its routine, if that has waited long enough. */
void sfi_continue_routine(Runner *r, uint32_t slot);
void sfi_cancel_routine(Runner *r, uint32_t slot);

/* ---- settle.c ---- */

void sfi_settle_fully(Runner *r);
/* Works out the runner's flags from its machine's state. */
void sfi_review_flags(Runner *r);
/* Applies one request at once. See sfi_enqueue for `items`; here a sequence must have them. */
sfsm_status sfi_apply(Runner *r, const Request *request, const sfsm_item *items);
/* The whole of a request from outside, for a machine whose turn has begun. */
sfsm_status sfi_serve(Runner *r, const Request *request, const sfsm_item *items);

static inline void sfi_settle(Runner *r) {
    if (UNLIKELY(r->flags & (RUNNER_UNSETTLED | RUNNER_ALWAYS))) sfi_settle_fully(r);
}

/* ---- frame.c, poll.c and steps.c ---- */

typedef enum FrameStage {
    BEFORE_CLOCKS, /* nothing has run */
    BEFORE_UPDATE, /* the clocks have run, and the updates before the index */
    AFTER_UPDATE,  /* that update has run too, and the machine has yet to settle */
    BEFORE_CHECK,  /* all updates have run, and the checks before the index came to nothing */
    CHECK_FAILED,  /* that check has been tested too */
    CHECK_HELD
} FrameStage;

/* How far someone else, such as a crowd by column, has run a frame's plan. Nothing has changed so far. */
typedef struct FramePosition {
    uint32_t index;
    uint8_t stage; /* a FrameStage. A byte lets the whole be passed in one register */
    bool blocked;  /* an earlier check of the same state had VERDICT_THERE */
} FramePosition;

sfsm_status sfi_check_dt(Owner *owner, double dt);
/* These two are for a machine whose turn has begun. `plan` is that of its configuration. */
void sfi_run_frame(Runner *r, double dt);
void sfi_finish_frame(Runner *r, double dt, const FramePlan *plan, FramePosition from);
/* Makes the runner be in the frame that `act` left open. */
void sfi_reopen_half_frame(Runner *r);
/* The poll from a check on. While probing it changes nothing, and gives the first trigger that would make a change. */
const Trigger *sfi_poll_from(Runner *r, const FramePlan *plan, FramePosition from);
/* Whether this frame's poll takes in the state. */
bool sfi_is_polled(const Runner *r, sfsm_id state);
void sfi_run_steps(Runner *r);

static inline void sfi_set_dt(Runner *r, double dt) { r->env.cells[DT_CELL].number = r->env.call.dt = dt; }
static inline bool sfi_is_fresh(const Runner *r, uint32_t slot) { return r->fresh[slot / 32] >> slot % 32 & 1; }

/* ---- calls.c: the way in and out of the library ---- */

/* A call makes its owner's runner busy. Within it, each machine that runs has a *turn*, with a budget of its own.
 * Before a turn a crowd loads the member's configuration, cells, extras and generator into the runner's state, and
 * afterwards stores them. Extras that are not sfi_extras_are_used can then go back to the spares. */
void sfi_begin_turn(Runner *r, sfsm_machine *machine);
void sfi_end_turn(Runner *r);
/* Goes on with a turn in which the state has been replaced. */
void sfi_resume_turn(Runner *r);

/* Starts a call that no callback may make, and the machine's turn. Unless that is refused, end it with sfi_end_call. */
sfsm_status sfi_begin_call(sfsm_machine *machine, const char *what);
sfsm_status sfi_end_long_call(Runner *r, sfsm_status answer);

/* The runner may be gone afterwards. */
static inline sfsm_status sfi_end_call(Runner *r, sfsm_status answer) {
    enum { LASTING = RUNNER_STACKED | RUNNER_ALWAYS };
    if (UNLIKELY((r->flags & ~LASTING) != RUNNER_BUSY)) return sfi_end_long_call(r, answer);
    r->flags &= LASTING;
    return answer;
}

/* A request's value may be a variable's text or a state's data, which a callback could let go of meanwhile. Fields
 * become one record, so that all who receive them share it; an event's do so only if a change needs them. */
static inline bool sfi_needs_keeping(const sfsm_value *value, int verb) {
    return value->type == SFSM_RECORD || (value->type == SFSM_FIELDS && verb != SFSM_SEND) ||
           (value->type == SFSM_TEXT && value->storage == TEXT_COUNTED);
}

/* sfsm_request, with no short way. */
sfsm_status sfi_request(sfsm_machine *machine, const sfsm_request_desc *desc);
/* Checks a request, and gives the form that the engine takes. Names are short for those of `asker`'s callback, if any.
 */
sfsm_status sfi_resolve(Owner *owner, const sfsm_machine *asker, const sfsm_request_desc *desc, Request *request);
/* Serves a checked request now, or queues it. It owns the request's job, whatever it returns. */
sfsm_status sfi_submit(sfsm_machine *machine, Request *request, const sfsm_item *items);
/* Runs `work` with the machine, which need not have started, in a runner. In a callback too. */
sfsm_status sfi_with_machine(sfsm_machine *machine, sfsm_status (*work)(Runner *r, void *user), void *user);

/* Whether a call on the machine can begin by setting RUNNER_BUSY, with no need of sfi_begin_turn. */
static inline bool sfi_is_ready(const sfsm_machine *machine) {
    return LIKELY(machine && sfi_is_lone(machine)) &&
           LIKELY(!(sfi_lone_runner(machine)->flags & ~(RUNNER_STACKED | RUNNER_ALWAYS)));
}

/* ---- probe.c ---- */

/* Runs `ask`, which may test triggers, and then puts back whatever that disturbed. A failure is only its answer. */
sfsm_status sfi_probe(sfsm_machine *machine, sfsm_status (*ask)(Runner *r, void *user), void *user);

/* ---- lifetime.c ---- */

/* Enters `initial`, or with SFSM_NONE the chart's. */
void sfi_start(Runner *r, sfsm_id initial);
void sfi_close(Runner *r);
void sfi_free_lone(Runner *r);
/* Ends sfsm_new and sfsm_spawn: sets the seeded machine up, starts it if that is wanted, and frees it if anything
 * failed. */
sfsm_machine *sfi_launch(sfsm_machine *machine, const sfsm_machine_desc *desc, sfsm_error *error);

/* ---- query.c and variables.c ---- */

/* Whether the state, or one with the tag, is active in the top entry, which need not be awake. */
bool sfi_view_is(View view, const sfsm_chart *chart, sfsm_id id);
size_t sfi_view_states(View view, const sfsm_chart *chart, sfsm_id *out, size_t capacity);
/* One of the cells of a state's topmost entered copy, or of the copy whose callback is running; NULL if it has none. */
Cell *sfi_cell_of_state(const sfsm_machine *machine, sfsm_id state, uint32_t cell);
/* NULL, with a refusal, if there is no such variable. */
const Variable *sfi_variable(Owner *owner, sfsm_id var);
/* Checks the value's type. */
sfsm_status sfi_write_variable(Owner *owner, sfsm_id var, Cell *cell, sfsm_value value);

#endif
