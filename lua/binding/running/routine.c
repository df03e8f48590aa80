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

static int new_thread(CoreCall *core_call, void *data) {
    sfsm_task *task = data;
    lua_newthread(core_call->L);
    lua_pushvalue(core_call->L, -1);
    const char *problem = sfl_hold(core_call, &task->handle);
    if (problem) sfl_error(core_call->L, "%s", problem);
    return 1;
}

/* These two push what the coroutine is to be given, and return it. On failure they push an error. */

static lua_State *prepare_start(CoreCall *core_call, const sfsm_call *call, sfsm_task *task, int *count) {
    if (sfl_try_in(core_call, new_thread, task, 0, 1) != LUA_OK) return NULL;
    lua_State *thread = lua_tothread(core_call->L, -1);
    if (!sfl_push_call_with_data(core_call, call)) return NULL;
    lua_xmove(core_call->L, thread, START_ARGUMENTS + 1);
    *count = START_ARGUMENTS;
    return thread;
}

static lua_State *suspended_thread(CoreCall *core_call, const sfsm_task *task) {
    sfl_push_handle(core_call, task->handle);
    lua_State *thread = lua_tothread(core_call->L, -1);
    return thread && lua_status(thread) == LUA_YIELD ? thread : NULL;
}

static lua_State *prepare_resume(CoreCall *core_call, const sfsm_task *task, int *count) {
    lua_State *thread = suspended_thread(core_call, task);
    if (!thread) {
        sfl_try_push(core_call, sfsm_text("something else resumed or closed the routine's coroutine"), PUSH_COPY);
        return NULL;
    }
    *count = task->stage == CALLING;
    if (*count && !sfl_try_push(core_call, task->result, PUSH_ADOPTED)) return NULL;
    lua_xmove(core_call->L, thread, *count);
    return thread;
}

/* Pops the error of a routine's to-be-closed variables, if there is one, into the machine. */
static void close_thread(CoreCall *core_call, lua_State *thread, sfsm_machine *machine) {
    Runtime *runtime = core_call->runtime;
    bool had_failed = lua_status(thread) != LUA_YIELD;
    runtime->core_call = NULL;
    runtime->depth++;
    int status = sfl_close_thread(thread, core_call->L);
    runtime->depth--;
    runtime->core_call = core_call;
    if (status == LUA_OK || had_failed) return;
    lua_xmove(thread, core_call->L, 1);
    sfl_fail(core_call, machine);
}

static int add_traceback(lua_State *L, void *thread) {
    sfl_add_traceback(L, thread, 0);
    return 1;
}

static void resume(CoreCall *core_call, RunningRoutine *routine, int count) {
    Runtime *runtime = core_call->runtime;
    RunningRoutine *outer = runtime->routine;
    routine->task->stage = UNASKED;
    routine->depth = ++runtime->depth;
    runtime->routine = routine;
    runtime->core_call = NULL;
    int status = sfl_resume(routine->thread, core_call->L, count);
    runtime->core_call = core_call;
    runtime->routine = outer;
    runtime->depth--;
    if (status == LUA_YIELD && routine->task->stage == UNASKED) sfsm_wait(routine->machine, 0);
    if (status == LUA_YIELD || status == LUA_OK) return;
    /* Closing the coroutine looks for its error on its stack, so a copy stays there. */
    lua_xmove(routine->thread, core_call->L, 1);
    lua_pushvalue(core_call->L, -1);
    lua_xmove(core_call->L, routine->thread, 1);
    sfl_try(core_call->L, runtime, add_traceback, routine->thread, 1, 1);
    sfl_fail(core_call, routine->machine);
    close_thread(core_call, routine->thread, routine->machine);
}

void sfl_run_routine(const sfsm_call *call, sfsm_task *task) {
    Visit visit;
    if (!sfl_visit_machine(&visit, ((const Callback *)call->user)->store->host.runtime, call->machine)) return;
    CoreCall *core_call = visit.core_call;
    bool started = task->handle.type != SFSM_NIL;
    if (task->cancelled) {
        lua_State *thread = started ? suspended_thread(core_call, task) : NULL;
        if (thread) close_thread(core_call, thread, call->machine);
    } else {
        int count = 0;
        lua_State *thread =
            started ? prepare_resume(core_call, task, &count) : prepare_start(core_call, call, task, &count);
        if (thread)
            resume(core_call, &(RunningRoutine){thread, call->machine, task, 0}, count);
        else
            sfl_fail(core_call, call->machine);
    }
    sfl_end_visit(&visit);
}

/* The core is told only once the yield is sure to work. */
static sfsm_task *running_task(const CoreCall *core_call, const char *method) {
    const RunningRoutine *routine = core_call->runtime->routine;
    if (!routine || routine->machine != core_call->box->machine || routine->depth != core_call->runtime->depth)
        sfl_error(core_call->L, "m:%s() works only in one of the machine's own routines", method);
    if (routine->thread != core_call->L)
        sfl_error(core_call->L, "m:%s() works only in the routine itself, not in a coroutine that it made", method);
    if (!lua_isyieldable(core_call->L)) sfl_error(core_call->L, "m:%s() cannot yield across a C-call boundary", method);
    return routine->task;
}

int sfl_machine_wait(lua_State *L) {
    CoreCall core_call;
    sfsm_machine *machine = sfl_begin_machine_call(L, &core_call, 2);
    sfsm_task *task = running_task(&core_call, "wait");
    double seconds = sfl_check_seconds(L, 2, "the time to wait");
    sfl_enter(&core_call);
    sfl_finish(&core_call, sfsm_wait(machine, seconds));
    task->stage = WAITING;
    return sfl_yield(L);
}

int sfl_machine_call(lua_State *L) {
    CoreCall core_call;
    Request request;
    sfl_begin_machine_call(L, &core_call, 3);
    sfsm_task *task = running_task(&core_call, "call");
    sfl_read_request(&core_call, SFSM_PUSH, 3, &request);
    sfl_enter(&core_call);
    sfl_finish(&core_call, sfsm_call_state(core_call.box->machine, &request.desc));
    task->stage = CALLING;
    return sfl_yield(L);
}
