/* Runs the steps that are on top of the stack. */
#include "engine.h"

static ALWAYS_INLINE void call_step(Runner *r, Action run, sfsm_id id, sfsm_value *data) {
    run.fn(sfi_uncounted_call_for(r, id, run.user, data));
    if (UNLIKELY(data->type >= SFSM_TEXT)) sfsm_release(*data);
}

static void run_step(Runner *r, sfsm_id id) {
    Side *side = r->side;
    const State *step = &r->states[id];
    sfsm_value data = side->stack.items[--side->stack.count].value;
    if (!step->plain) {
        sfi_note_left(r, step, side->stack.count);
        if (data.type == SFSM_NIL) data = sfi_fresh_copy(r, step->data);
    }
    if (side->queue.bound | side->errands.count) sfi_forget_entry(r);
    sfi_notice(r, "run", id, &data);
    call_step(r, step->on[RUN], id, &data);
}

static inline bool is_quiet(const Runner *r) {
    return !(r->side->queue.requests.count | r->side->errands.count | r->states->always.count) && !r->side->watcher;
}

/* Until one of them stirs the machine, there is nothing to settle between steps and the stack stays as it is. So each
 * is looked up before the one above it runs, which shortens the wait after a mispredicted call. */
static NO_INLINE void run_quiet_steps(Runner *r) {
    const Entry *entry = &LAST(r->side->stack);
    void (*run)(const sfsm_call *) = r->states[entry->state].plain_run;
    r->calm = QUIET;
    for (;;) {
        bool more = --r->side->stack.count && r->fuel > RECENT_STATES;
        void (*next)(const sfsm_call *) = LIKELY(more) ? r->states[entry[-1].state].plain_run : NULL;
        sfsm_value data = entry->value;
        call_step(r, (Action){run, r->states[entry->state].on[RUN].user}, entry->state, &data);
        if (UNLIKELY(!r->calm || !next)) break;
        r->fuel--;
        run = next;
        entry--;
    }
    sfi_stir(r);
}

void sfi_run_steps(Runner *r) {
    sfi_spoil_recording(r);
    while (!r->stop && !sfi_is_awake(r) && r->side->stack.count) {
        sfsm_id id = LAST(r->side->stack).state;
        if (!sfi_spend(r, id)) break;
        if (UNLIKELY(sfi_scenario_of(&r->states[id])) && !sfi_reserve_for_scenario(r)) break;
        uint32_t failures = r->env.failures;
        if (r->states[id].plain_run && is_quiet(r))
            run_quiet_steps(r);
        else
            run_step(r, id);
        if (UNLIKELY(r->env.failures != failures)) r->stop |= STOP_HALTED;
        sfi_settle(r);
    }
    r->env.call.data = &sfi_nil;
}
