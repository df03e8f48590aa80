/* Runs the steps that are on top of the stack. */
#include "engine.h"

static ALWAYS_INLINE void call_step(Runner *r, Call run, sfsm_value *data) {
    r->env.call.data = data;
    run.fn(sfi_call_for(r, run.state, run.part, run.user));
    if (UNLIKELY(data->type >= SFSM_TEXT)) sfsm_release(*data);
}

static void run_step(Runner *r, sfsm_id id) {
    Extras *extras = sfi_edit_extras(r);
    const State *step = &r->chart->states[id];
    sfsm_value data = extras->stack.items[--extras->stack.count].value;
    sfi_note_left(r, step, extras->stack.count);
    if (data.type == SFSM_NIL) data = sfi_fresh_copy(r, step->data);
    sfi_forget_entry(r);
    sfi_notice(r, SFSM_NOTICE_RUN, id, &data);
    call_step(r, sfi_call_of(r->chart, id, RUN), &data);
}

/* Until one of them makes a request, there is nothing to settle between steps and the stack stays as it is. So each is
 * looked up before the one above it runs, which shortens the wait after a mispredicted call. */
static NO_INLINE void run_direct_steps(Runner *r) {
    const State *states = r->chart->states;
    Extras *extras = (Extras *)r->state.extras;
    const Entry *entry = &LAST(extras->stack);
    void (*run)(const sfsm_call *) = states[entry->state].direct_run;
    for (const uint16_t flags = r->flags;; entry--) {
        bool more = --extras->stack.count && r->fuel > RECENT_STATES;
        void (*next)(const sfsm_call *) = LIKELY(more) ? states[entry[-1].state].direct_run : NULL;
        sfsm_value data = entry->value;
        const State *step = &states[entry->state];
        call_step(r, (Call){run, step->on[RUN].user, entry->state, step->on_parts[RUN]}, &data);
        if (UNLIKELY(r->flags != flags || !next)) break;
        r->fuel--;
        run = next;
    }
    r->flags |= RUNNER_UNSETTLED;
}

/* A step is off the stack while it runs, so a scenario starts only with the memory to put itself back. */
static bool reserve_for_scenario(Runner *r) {
    enum { PUSHED = 2 }; /* the scenario and its command */
    const sfsm_allocator *allocator = &r->owner->allocator;
    Extras *extras = sfi_edit_extras(r);
    if (RESERVE(allocator, extras->stack, PUSHED) && RESERVE(allocator, extras->queue.requests, PUSHED) &&
        (!r->chart->has_routines || RESERVE(allocator, extras->calls, 1)))
        return true;
    sfi_fail(r, SFSM_NO_MEMORY, OUT_OF_MEMORY);
    sfi_stop_running(r, STOP_HALTED);
    return false;
}

void sfi_run_steps(Runner *r) {
    /* A failure shows in the flags only if it is the first. */
    enum { NOT_DIRECT = RUNNER_UNSETTLED | RUNNER_DETAILED | RUNNER_ALWAYS | RUNNER_FAILED };
    r->flags |= RUNNER_CHANGED;
    while (!r->stop && !sfi_is_awake(r) && r->state.extras->stack.count) {
        const State *step = &r->chart->states[sfi_top(r)];
        if (!sfi_spend(r, sfi_top(r))) break;
        if (UNLIKELY(sfi_scenario_of(step)) && !reserve_for_scenario(r)) break;
        uint32_t failures = r->env.failures;
        if (step->direct_run && !(r->flags & NOT_DIRECT) && !sfi_has_entry_to_forget(r->state.extras))
            run_direct_steps(r);
        else
            run_step(r, sfi_top(r));
        r->env.call.data = &sfi_nil;
        if (UNLIKELY(r->env.failures != failures)) sfi_stop_running(r, STOP_HALTED);
        sfi_settle(r);
    }
}
