/* Routines: when each stretch runs, and the waits and calls that end one. */
#include "engine.h"

static void run_stretch(Runner *r, uint32_t slot) {
    sfsm_id id = r->active[slot];
    const State *state = &r->states[id];
    Holding *held = &r->held[slot];
    r->routine = held->task.shown.cancelled ? NULL : held;
    held->task.stage = TASK_RUNNING;
    state->routine.fn(sfi_call_for(r, id, state->routine.user, &held->data), &held->task.shown);
    r->routine = NULL;
    sfi_clear(&held->task.shown.result);
}

/* A push that it asked for still happens, but has nobody to answer. */
static void disown_call(Runner *r, const Holding *held) {
    Queue *queue = &r->side->queue;
    uint32_t caller = (uint32_t)(held - r->side->holdings.items);
    for (uint32_t i = queue->head; held->task.stage == TASK_CALLING && i < queue->requests.count; i++)
        if (queue->requests.items[i].caller == caller) queue->requests.items[i].caller = 0;
}

static void advance(Runner *r, uint32_t slot) {
    uint32_t failures = r->env.failures;
    Holding *held = &r->held[slot];
    sfi_stir(r);
    run_stretch(r, slot);
    if (held->task.stage != TASK_RUNNING && r->env.failures == failures) return;
    disown_call(r, held);
    sfi_task_clear(&held->task);
    sfi_send_own_event(r, r->states[r->active[slot]].done_event, r->side->stack.count + 1, &sfi_nil);
}

void sfi_run_due_routines(Runner *r) {
    r->routines_due = false;
    for (uint32_t slot = 1; slot < r->chart->slot_count; slot++)
        if (sfi_is_due(&r->held[slot].task)) advance(r, slot);
}

void sfi_continue_routine(Runner *r, uint32_t slot) {
    const Task *task = &r->held[slot].task;
    bool waited = task->stage == TASK_WAITING && task->waited_in != r->side->frame &&
                  task->until - TIME_TOLERANCE <= r->times[slot].number;
    /* A restore runs no callback, so a routine that was added since the save starts here. */
    if (waited || task->stage == TASK_NEW) advance(r, slot);
}

void sfi_cancel_routine(Runner *r, uint32_t slot) {
    Holding *held = &r->held[slot];
    disown_call(r, held);
    held->task.shown.cancelled = true;
    if (held->task.stage != TASK_NEW) run_stretch(r, slot);
    sfi_task_clear(&held->task);
}

static sfsm_status check_in_routine(sfsm_machine *machine, const char *what) {
    if (!machine) return SFSM_INVALID;
    Runner *r = sfi_runner_of(machine), *home = sfi_home_of(machine);
    if (sfsm_closed(machine)) return sfi_refuse_closed(home);
    if (!r || !r->routine || r->probes)
        return sfi_refuse_call(home, SFSM_INVALID, "'%s' is only for a routine of the same machine", what);
    if (r->routine->task.stage == TASK_RUNNING) return SFSM_OK;
    return sfi_refuse_call(home, SFSM_INVALID, "a routine must return after one wait or call");
}

sfsm_status sfsm_wait(sfsm_machine *machine, double seconds) {
    sfsm_status status = check_in_routine(machine, "wait");
    if (status != SFSM_OK) return status;
    Runner *r = sfi_runner_of(machine);
    if (!(seconds >= 0)) return sfi_refuse_call(r, SFSM_INVALID, "'wait' takes 0 or more seconds");
    Task *task = &r->routine->task;
    task->stage = TASK_WAITING;
    task->until = r->times[r->routine - r->held].number + seconds;
    task->waited_in = r->side->frame;
    return SFSM_OK;
}

sfsm_status sfsm_call_state(sfsm_machine *machine, const sfsm_request_desc *push) {
    sfsm_status status = check_in_routine(machine, "call");
    if (status != SFSM_OK) return status;
    Runner *r = sfi_runner_of(machine);
    if (!push) return sfi_refuse_call(r, SFSM_INVALID, "'call' needs a state");
    sfsm_request_desc desc = *push;
    desc.verb = SFSM_PUSH;
    Request request;
    status = sfi_resolve(r, &desc, &request);
    if (status != SFSM_OK) return status;
    if (request.verb == SFSM_STAY) return sfi_refuse_call(r, SFSM_INVALID, "'call' needs a state");
    request.caller = (uint32_t)(r->routine - r->side->holdings.items);
    status = sfi_submit(machine, &request, desc.sequence);
    if (status < 0) return status;
    r->routine->task.stage = TASK_CALLING;
    return SFSM_OK;
}
