/* Routines: when each stretch runs, and the waits and calls that end one. */
#include "../expr/routine.h"
#include "../plan/timers.h"
#include "engine.h"

static Task *task_in(const Runner *r, uint32_t slot) { return sfi_task_at(r->state.extras, sfi_awake_index(r, slot)); }

void sfi_begin_routine(Runner *r, const State *state) {
    Extras *extras = sfi_edit_extras(r);
    Task *task = extras ? sfi_reserve_task(extras, &r->owner->allocator, sfi_awake_index(r, state->slot)) : NULL;
    if (task) task->stage = TASK_NEW;
    if (!task) sfi_fail(r, SFSM_NO_MEMORY, OUT_OF_MEMORY);
    r->routines_due = true;
}

/* ---- Routines that are strings ---- */

/* Between stretches a string's other locals are in a record, which saves and snapshots treat like any held value. */
static sfsm_status store_locals(Runner *r, Task *task, const sfsm_value *values, uint32_t count) {
    sfsm_status status = SFSM_OK;
    for (uint32_t i = 0; i < count && status == SFSM_OK; i++) {
        sfsm_value *locals = &task->shown.handle;
        if (locals->type == SFSM_NIL && values[i].type == SFSM_NIL) continue;
        if (locals->type == SFSM_NIL) *locals = sfsm_record_value(sfsm_record_new(&r->owner->allocator));
        status = locals->type ? sfsm_record_set(locals->as.record, sfsm_number(i + 1), values[i]) : SFSM_NO_MEMORY;
    }
    return status;
}

static sfsm_status end_string_stretch(Runner *r, Stretch stretch) {
    sfsm_machine *machine = r->env.call.machine;
    if (stretch.end == STRETCH_WAITS) return sfsm_wait(machine, stretch.seconds);
    if (stretch.end != STRETCH_CALLS) return SFSM_OK;
    sfsm_status status = sfsm_call_state(machine, &(sfsm_request_desc){.id = stretch.state, .value = stretch.data});
    sfsm_release(stretch.data);
    return status;
}

static NO_INLINE void run_string_stretch(Runner *r, const State *state, Task *task) {
    enum { FEW_VALUES = 8 };
    const sfsm_allocator *allocator = &r->owner->allocator;
    const uint32_t count = state->routine_program->routine->value_count;
    sfsm_value few[FEW_VALUES], *values = count <= FEW_VALUES ? few : sfi_alloc(allocator, count * sizeof *values);
    if (!values) {
        sfi_fail(r, SFSM_NO_MEMORY, OUT_OF_MEMORY);
        return;
    }
    for (uint32_t i = 0; i < count; i++) values[i] = sfi_hold(r, sfsm_index(task->shown.handle, sfsm_number(i + 1)));
    /* A snapshot may share the old record, so the locals go into a new one. */
    sfi_clear(&task->shown.handle);
    RoutineState locals = {(uint32_t)task->shown.stage, r->state.cells + state->wait_cell + 1, values};
    Stretch stretch = sfi_run_stretch(state->routine_program, &r->env, &locals, task->shown.result);
    task->shown.stage = (int)locals.place;
    sfsm_status status = store_locals(r, task, values, count);
    if (status != SFSM_OK) sfi_fail(r, status, sfi_keep_failure(status));
    for (uint32_t i = 0; i < count; i++) sfsm_release(values[i]);
    if (values != few) sfi_free(allocator, values, count * sizeof *values);
    status = end_string_stretch(r, stretch);
    if (status < 0) sfi_fail(r, status, sfsm_message(r->env.call.machine));
}

/* ---- Stretches ---- */

static void run_stretch(Runner *r, uint32_t slot, Task *task) {
    sfsm_id id = sfi_state_in(r, slot);
    const State *state = &r->chart->states[id];
    r->routine = task->shown.cancelled ? 0 : (uint32_t)sfi_awake_index(r, slot);
    task->stage = TASK_RUNNING;
    task->ran_in = r->state.extras->frame;
    r->env.call.data = sfi_awake_data(r, slot);
    const sfsm_call *call = sfi_call_for(r, id, state->routine_part, state->routine.user);
    if (!state->routine_program)
        state->routine.fn(call, &task->shown);
    else if (!task->shown.cancelled)
        run_string_stretch(r, state, task);
    r->env.call.data = &sfi_nil;
    r->routine = 0;
    sfi_clear(&task->shown.result);
}

/* A push that it asked for still happens, but has nobody to answer. */
static NO_INLINE void disown_call(Runner *r, uint32_t slot, const Task *task) {
    const Queue *queue = &r->state.extras->queue;
    for (uint32_t i = queue->head; task->stage == TASK_CALLING && i < queue->requests.count; i++)
        if (queue->requests.items[i].caller == sfi_awake_index(r, slot)) queue->requests.items[i].caller = 0;
}

static void advance(Runner *r, uint32_t slot, Task *task) {
    const State *state = &r->chart->states[sfi_state_in(r, slot)];
    uint32_t failures = r->env.failures;
    run_stretch(r, slot, task);
    bool has_failed = r->env.failures != failures;
    if (task->stage != TASK_RUNNING && !has_failed) return;
    /* Only its end has a bearing on the runner's flags. */
    const Extras *extras = sfi_edit_extras(r);
    disown_call(r, slot, task);
    sfi_task_clear(task);
    r->state.cells[state->wait_cell].number = HUGE_VAL;
    if (!has_failed) sfi_send_own_event(r, (Request){.id = state->done_event, .entry = extras->stack.count + 1});
}

bool sfi_has_due_routine(const Runner *r) {
    for (uint32_t slot = TOP_SLOT; slot < r->chart->slot_count; slot++)
        if (task_in(r, slot) && sfi_is_due(task_in(r, slot))) return true;
    return false;
}

void sfi_run_due_routines(Runner *r) {
    r->routines_due = false;
    for (uint32_t slot = TOP_SLOT; slot < r->chart->slot_count; slot++) {
        Task *task = task_in(r, slot);
        if (task && sfi_is_due(task)) advance(r, slot, task);
    }
}

void sfi_continue_routine(Runner *r, uint32_t slot) {
    const State *state = &r->chart->states[sfi_state_in(r, slot)];
    double time = r->state.cells[state->time_cell].number, *due = &r->state.cells[state->wait_cell].number;
    Task *task = sfi_has_reached(time, *due) ? task_in(r, slot) : NULL;
    if (!task) return;
    /* A restore runs no callback, so a routine that was added since the save starts here. */
    if (!sfi_is_due(task) && (task->stage != TASK_WAITING || task->ran_in == r->state.extras->frame)) return;
    r->lateness = task->stage == TASK_WAITING ? sfi_lateness(time, *due, r->env.call.dt) : 0;
    /* The next wait counts from when this one was due, unless that was before this frame. */
    if (task->stage != TASK_WAITING || !sfi_came_due(time, *due, r->env.call.dt)) *due = time;
    advance(r, slot, task);
    sfi_settle(r);
    r->lateness = 0;
}

void sfi_cancel_routine(Runner *r, uint32_t slot) {
    Task *task = task_in(r, slot);
    if (!task) return;
    sfi_edit_extras(r);
    disown_call(r, slot, task);
    task->shown.cancelled = true;
    if (task->stage != TASK_NEW) run_stretch(r, slot, task);
    sfi_task_clear(task);
}

/* ---- What a routine may ask for ---- */

static NO_INLINE sfsm_status refuse_outside_routine(sfsm_machine *machine, const char *what) {
    if (!machine) return SFSM_INVALID;
    const Runner *r = sfi_runner_of(machine);
    Owner *owner = sfi_owner_of(machine);
    if (sfi_is_closed(machine)) return sfi_refuse_closed(owner);
    if (!r || !r->routine || r->probes)
        return sfi_refuse_call(owner, SFSM_INVALID, "'%s' is only for a routine of the same machine", what);
    return sfi_refuse_call(owner, SFSM_INVALID, "a routine must return after one wait or call");
}

/* NULL unless one of the machine's routines is running, and has yet to wait or call. */
static ALWAYS_INLINE Runner *runner_in_routine(const sfsm_machine *machine) {
    Runner *r = sfi_is_closed(machine) ? NULL : sfi_runner_of(machine);
    return r && r->routine && !r->probes && r->state.extras->tasks.items[r->routine].stage == TASK_RUNNING ? r : NULL;
}

sfsm_status sfsm_wait(sfsm_machine *machine, double seconds) {
    Runner *r = runner_in_routine(machine);
    if (!r) return refuse_outside_routine(machine, "wait");
    if (!(seconds >= 0)) return sfi_refuse_call(r->owner, SFSM_INVALID, "'wait' takes 0 or more seconds");
    const State *state = &r->chart->states[sfi_state_in(r, r->routine - (uint32_t)sfi_awake_index(r, 0))];
    r->state.extras->tasks.items[r->routine].stage = TASK_WAITING;
    r->state.cells[state->wait_cell].number += seconds;
    return SFSM_OK;
}

sfsm_status sfsm_call_state(sfsm_machine *machine, const sfsm_request_desc *push) {
    Runner *r = runner_in_routine(machine);
    if (!r) return refuse_outside_routine(machine, "call");
    if (!push) return sfi_refuse_call(r->owner, SFSM_INVALID, "'call' needs a state");
    sfsm_request_desc desc = *push;
    desc.verb = SFSM_PUSH;
    Request request;
    sfsm_status status = sfi_resolve(r->owner, machine, &desc, &request);
    if (status != SFSM_OK) return status;
    if (request.verb == SFSM_STAY) return sfi_refuse_call(r->owner, SFSM_INVALID, "'call' needs a state");
    request.caller = r->routine;
    status = sfi_submit(machine, &request, desc.sequence);
    if (status < 0) return status;
    r->state.extras->tasks.items[r->routine].stage = TASK_CALLING;
    return SFSM_OK;
}
