/* Starts, resumes and cancels the coroutine of a state's routine. */
#include "routine.h"

#include "../runtime/arguments.h"
#include "../runtime/faults.h"
#include "../runtime/handles.h"
#include "../runtime/values.h"
#include "callbacks.h"
#include "requests.h"

/* A task's `stage`: what its coroutine last asked for. */
enum { UNASKED, WAITING, CALLING };

/* The routine whose coroutine is running now. */
typedef struct RunningRoutine {
    lua_State *thread;
    sfsm_machine *machine;
    sfsm_task *task;
    int depth;
} RunningRoutine;

enum { START_ARGUMENTS = 3 };

static int new_thread(Frame *frame, void *data) {
    sfsm_task *task = data;
    lua_newthread(frame->L);
    lua_pushvalue(frame->L, -1);
    const char *problem = sfl_hold(frame, &task->handle);
    if (problem) sfl_error(frame->L, "%s", problem);
    return 1;
}

/* These two push what the coroutine is to be given, and return it. On failure they push an error. */

static lua_State *prepare_start(Frame *frame, const sfsm_call *call, sfsm_task *task, int *count) {
    if (sfl_try_in(frame, new_thread, task, 0, 1) != LUA_OK) return NULL;
    lua_State *thread = lua_tothread(frame->L, -1);
    if (!sfl_push_call_with_data(frame, call)) return NULL;
    lua_xmove(frame->L, thread, START_ARGUMENTS + 1);
    *count = START_ARGUMENTS;
    return thread;
}

static lua_State *suspended_thread(Frame *frame, const sfsm_task *task) {
    sfl_push_handle(frame, task->handle);
    lua_State *thread = lua_tothread(frame->L, -1);
    return thread && lua_status(thread) == LUA_YIELD ? thread : NULL;
}

static lua_State *prepare_resume(Frame *frame, const sfsm_task *task, int *count) {
    lua_State *thread = suspended_thread(frame, task);
    if (!thread) {
        sfl_try_push(frame, sfsm_text("something else resumed or closed the routine's coroutine"), PUSH_COPY);
        return NULL;
    }
    *count = task->stage == CALLING;
    if (*count && !sfl_try_push(frame, task->result, PUSH_ADOPTED)) return NULL;
    lua_xmove(frame->L, thread, *count);
    return thread;
}

/* Pops the error of a routine's to-be-closed variables, if there is one, into the machine. */
static void close_thread(Frame *frame, lua_State *thread, sfsm_machine *machine) {
    Runtime *runtime = frame->runtime;
    bool had_failed = lua_status(thread) != LUA_YIELD;
    runtime->frame = NULL;
    runtime->depth++;
    int status = sfl_close_thread(thread, frame->L);
    runtime->depth--;
    runtime->frame = frame;
    if (status == LUA_OK || had_failed) return;
    lua_xmove(thread, frame->L, 1);
    sfl_fail(frame, machine);
}

static int add_traceback(lua_State *L, void *thread) {
    sfl_add_traceback(L, thread, 0);
    return 1;
}

static void resume(Frame *frame, RunningRoutine *routine, int count) {
    Runtime *runtime = frame->runtime;
    RunningRoutine *outer = runtime->routine;
    routine->task->stage = UNASKED;
    routine->depth = ++runtime->depth;
    runtime->routine = routine;
    runtime->frame = NULL;
    int status = sfl_resume(routine->thread, frame->L, count);
    runtime->frame = frame;
    runtime->routine = outer;
    runtime->depth--;
    if (status == LUA_YIELD && routine->task->stage == UNASKED) sfsm_wait(routine->machine, 0);
    if (status == LUA_YIELD || status == LUA_OK) return;
    /* Closing the coroutine looks for its error on its stack, so a copy stays there. */
    lua_xmove(routine->thread, frame->L, 1);
    lua_pushvalue(frame->L, -1);
    lua_xmove(frame->L, routine->thread, 1);
    sfl_try(frame->L, runtime, add_traceback, routine->thread, 1, 1);
    sfl_fail(frame, routine->machine);
    close_thread(frame, routine->thread, routine->machine);
}

void sfl_run_routine(const sfsm_call *call, sfsm_task *task) {
    Visit visit;
    if (!sfl_visit_machine(&visit, ((const Callback *)call->user)->store->host.runtime, call->machine)) return;
    Frame *frame = visit.frame;
    bool started = task->handle.type != SFSM_NIL;
    if (task->cancelled) {
        lua_State *thread = started ? suspended_thread(frame, task) : NULL;
        if (thread) close_thread(frame, thread, call->machine);
    } else {
        int count = 0;
        lua_State *thread = started ? prepare_resume(frame, task, &count) : prepare_start(frame, call, task, &count);
        if (thread)
            resume(frame, &(RunningRoutine){thread, call->machine, task, 0}, count);
        else
            sfl_fail(frame, call->machine);
    }
    sfl_end_visit(&visit);
}

/* The core is told only once the yield is sure to work. */
static sfsm_task *running_task(const Frame *frame, const char *method) {
    const RunningRoutine *routine = frame->runtime->routine;
    if (!routine || routine->machine != frame->box->machine || routine->depth != frame->runtime->depth)
        sfl_error(frame->L, "m:%s() works only in one of the machine's own routines", method);
    if (routine->thread != frame->L)
        sfl_error(frame->L, "m:%s() works only in the routine itself, not in a coroutine that it made", method);
    if (!lua_isyieldable(frame->L)) sfl_error(frame->L, "m:%s() cannot yield across a C-call boundary", method);
    return routine->task;
}

int sfl_machine_wait(lua_State *L) {
    Frame frame;
    sfsm_machine *machine = sfl_machine_frame(L, &frame, 2);
    sfsm_task *task = running_task(&frame, "wait");
    double seconds = sfl_check_seconds(L, 2, "the time to wait");
    sfl_enter(&frame);
    sfl_finish(&frame, sfsm_wait(machine, seconds));
    task->stage = WAITING;
    return sfl_yield(L);
}

int sfl_machine_call(lua_State *L) {
    Frame frame;
    Request request;
    sfl_machine_frame(L, &frame, 3);
    sfsm_task *task = running_task(&frame, "call");
    sfl_read_request(&frame, SFSM_PUSH, 3, &request);
    sfl_enter(&frame);
    sfl_finish(&frame, sfsm_call_state(frame.box->machine, &request.desc));
    task->stage = CALLING;
    return sfl_yield(L);
}
