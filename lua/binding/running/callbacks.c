/* Calls Lua functions for the core. */
#include "callbacks.h"

#include <math.h>

#include "../runtime/faults.h"
#include "../runtime/handles.h"
#include "../runtime/members.h"
#include "../runtime/values.h"

typedef enum Shape { WITH_DATA, UPDATE, STEP, ACTION, CONDITION } Shape;

static int make_owner(Frame *frame, void *machine) {
    sfl_push_owner(frame->L, frame->runtime, machine);
    return 0;
}

bool sfl_visit_machine(Visit *visit, Runtime *runtime, sfsm_machine *machine) {
    if (!sfl_can_nest(runtime)) {
        sfsm_fail(machine, TOO_DEEP);
        return false;
    }
    Owner *owner = sfl_owner_of(runtime, machine);
    if (!owner && sfl_visit(visit, runtime, NULL)) {
        if (sfl_try_in(visit->frame, make_owner, machine, 0, 0) == LUA_OK)
            owner = sfl_owner_of(runtime, machine);
        else
            sfsm_fail(machine, sfl_error_text(visit->frame->L));
        sfl_end_visit(visit);
        if (!owner) return false;
    }
    if (owner && sfl_visit(visit, runtime, owner)) {
        if (lua_checkstack(visit->frame->L, LUA_MINSTACK)) return true;
        sfl_end_visit(visit);
    }
    sfsm_fail(machine, runtime->closed ? "the chart's Lua state is closed" : "out of memory");
    return false;
}

static int make_member(Frame *frame, void *machine) {
    sfl_push_member(frame, machine);
    return 1;
}

static bool push_machine(Frame *frame, sfsm_machine *machine) {
    if (!frame->box->owner->crowd) {
        sfl_push_home_slot(frame->L, frame->box_at, HOME_SELF);
        return true;
    }
    if (sfl_push_known_member(frame, machine)) return true;
    lua_pop(frame->L, 1);
    return sfl_try_in(frame, make_member, machine, 0, 1) == LUA_OK;
}

static SFL_INLINE bool push_context_and_machine(Frame *frame, sfsm_machine *machine) {
    lua_State *L = frame->L;
    if (SFL_LIKELY(frame->self_at && frame->box->machine == machine)) {
        sfl_push_ref(L, frame->runtime, REF_CONTEXT);
        lua_rawget(L, frame->self_at);
        lua_pushvalue(L, frame->self_at);
        return true;
    }
    if (!push_machine(frame, machine)) return false;
    sfl_push_ref(L, frame->runtime, REF_CONTEXT);
    lua_rawget(L, -2);
    lua_insert(L, -2);
    return true;
}

enum { TOOL_TRACEBACK, TOOL_HOME, TOOL_CODE };

/* They stay on the stack for the frame's later callbacks. */
static SFL_INLINE void push_tools(Frame *frame) {
    if (frame->tools_at) return;
    sfl_push_ref(frame->L, frame->runtime, REF_TRACEBACK);
    frame->tools_at = lua_gettop(frame->L);
    sfl_push_user_table(frame->L, frame->box_at);
    lua_rawgeti(frame->L, -1, HOME_CODE);
    frame->code = frame->box->owner->chart->code;
}

/* During and after a reload, the function may be another chart's than the one that the home has. */
static SFL_INLINE void push_function(Frame *frame, const Callback *callback) {
    if (SFL_LIKELY(callback->store == frame->code)) {
        lua_rawgeti(frame->L, frame->tools_at + TOOL_CODE, callback->slot);
    } else {
        sfl_push_callback(frame, callback);
    }
}

static SFL_INLINE bool push_data(Frame *frame, const sfsm_call *call, int *count) {
    if (SFL_LIKELY(call->data->type == SFSM_NIL)) return true;
    ++*count;
    return sfl_try_push(frame, *call->data, PUSH_ADOPTED);
}

/* A record that C sent is C's, and may be sent again. */
static bool push_event(Frame *frame, const sfsm_call *call) {
    return sfl_try_push(frame, *call->event, frame->box->owner->exposed ? PUSH_COPY : PUSH_ADOPTED);
}

/* Nils at the end are left out. */
static SFL_INLINE bool push_arguments(Frame *frame, const sfsm_call *call, Shape shape, int *count) {
    *count = 2;
    if (!push_context_and_machine(frame, call->machine)) return false;
    if (shape == STEP) {
        *count += 2;
        if (!sfl_try_push(frame, *call->data, PUSH_ADOPTED)) return false;
        lua_pushnumber(frame->L, call->dt);
        return true;
    }
    if (shape == UPDATE) {
        ++*count;
        lua_pushnumber(frame->L, call->dt);
    } else if (shape != WITH_DATA && (call->event->type != SFSM_NIL || call->data->type != SFSM_NIL)) {
        ++*count;
        if (!push_event(frame, call)) return false;
    }
    return push_data(frame, call, count);
}

bool sfl_push_call_with_data(Frame *frame, const sfsm_call *call) {
    push_tools(frame);
    push_function(frame, call->user);
    return push_context_and_machine(frame, call->machine) && sfl_try_push(frame, *call->data, PUSH_ADOPTED);
}

static SFL_INLINE bool protected_call(Frame *frame, int count, int results) {
    Runtime *runtime = frame->runtime;
    runtime->frame = NULL;
    runtime->depth++;
    int status = lua_pcall(frame->L, count, results, frame->tools_at + TOOL_TRACEBACK);
    runtime->depth--;
    runtime->frame = frame;
    return status == LUA_OK;
}

static SFL_INLINE bool call_in(Frame *frame, const sfsm_call *call, Shape shape) {
    int count;
    push_tools(frame);
    push_function(frame, call->user);
    bool returned = push_arguments(frame, call, shape, &count) && protected_call(frame, count, shape == CONDITION);
    if (SFL_LIKELY(returned) && shape != CONDITION) return true;
    bool holds = returned && lua_toboolean(frame->L, -1);
    if (!returned) sfl_fail(frame, call->machine);
    lua_settop(frame->L, frame->tools_at + TOOL_CODE);
    return holds;
}

static Runtime *runtime_of(const sfsm_call *call) { return ((const Callback *)call->user)->store->host.runtime; }

static bool call_on_a_visit(const sfsm_call *call, Shape shape) {
    Visit visit;
    if (!sfl_visit_machine(&visit, runtime_of(call), call->machine)) return false;
    bool holds = call_in(visit.frame, call, shape);
    sfl_end_visit(&visit);
    return holds;
}

static SFL_INLINE bool call_lua(const sfsm_call *call, Shape shape) {
    Runtime *runtime = runtime_of(call);
    Frame *frame = runtime->frame;
    if (SFL_LIKELY(frame && frame->box->machine == call->machine && sfl_can_nest(runtime)))
        return call_in(frame, call, shape);
    return call_on_a_visit(call, shape);
}

void sfl_call_with_data(const sfsm_call *call) { call_lua(call, WITH_DATA); }
void sfl_call_update(const sfsm_call *call) { call_lua(call, UPDATE); }
void sfl_call_step(const sfsm_call *call) { call_lua(call, STEP); }
void sfl_call_action(const sfsm_call *call) { call_lua(call, ACTION); }
bool sfl_call_condition(const sfsm_call *call) { return call_lua(call, CONDITION); }

/* An argument may be a part of the state's data, which must become the table that callbacks see. */
static bool push_function_arguments(Frame *frame, const sfsm_call *call, const sfsm_value *args, int count) {
    for (int i = 0; i < count; i++) {
        if (args[i].type == SFSM_RECORD) {
            if (!sfl_try_push(frame, *call->data, PUSH_ADOPTED)) return false;
            lua_pop(frame->L, 1);
        }
        if (!sfl_try_push(frame, args[i], PUSH_COPY)) return false;
    }
    return true;
}

sfsm_value sfl_call_function(const sfsm_call *call, const sfsm_value *args, int count) {
    Visit visit;
    sfsm_value result = sfsm_nil();
    if (!sfl_visit_machine(&visit, runtime_of(call), call->machine)) return result;
    Frame *frame = visit.frame;
    push_tools(frame);
    push_function(frame, call->user);
    if (!lua_checkstack(frame->L, count + LUA_MINSTACK)) {
        sfsm_fail(call->machine, "out of memory");
    } else {
        bool pushed = push_context_and_machine(frame, call->machine);
        if (pushed) lua_pop(frame->L, 1);
        if (pushed && push_function_arguments(frame, call, args, count) && protected_call(frame, count + 1, 1))
            result = sfl_pop_result(frame);
        else
            sfl_fail(frame, call->machine);
    }
    sfl_end_visit(&visit);
    return result;
}

/* Pushes the result of a timer's function, or else an error. */
static bool ask_for_seconds(Frame *frame, const sfsm_call *call) {
    if (!sfl_push_call_with_data(frame, call) || !protected_call(frame, 3, 1)) return false;
    if (lua_type(frame->L, -1) == LUA_TNUMBER) return true;
    sfl_try_push(frame, sfsm_text("a timer's function must return a number of seconds"), PUSH_COPY);
    return false;
}

double sfl_call_seconds(const sfsm_call *call) {
    Visit visit;
    double seconds = HUGE_VAL;
    if (!sfl_visit_machine(&visit, runtime_of(call), call->machine)) return seconds;
    if (ask_for_seconds(visit.frame, call))
        seconds = lua_tonumber(visit.frame->L, -1);
    else
        sfl_fail(visit.frame, call->machine);
    sfl_end_visit(&visit);
    return seconds;
}

/* Pushes the function, or nil, from the machine's table on top. The watcher has the number 0. */
static bool push_observer(lua_State *L, uintptr_t number) {
    if (!number) return lua_rawgeti(L, -1, MACHINE_WATCHER) != LUA_TNIL;
    if (lua_rawgeti(L, -1, MACHINE_OBSERVERS) != LUA_TTABLE) return false;
    lua_pushnumber(L, (double)number);
    return lua_rawget(L, -2) != LUA_TNIL;
}

/* Records are copied, so that observing a machine changes nothing in it. */
static bool tell_observer(Frame *frame, const sfsm_call *call, const sfsm_notice *notice) {
    push_tools(frame);
    if (!push_machine(frame, call->machine)) return false;
    if (!push_observer(frame->L, (uintptr_t)call->user)) return true;
    const char *state = notice->state ? sfsm_name(sfsm_chart_of(call->machine), SFSM_STATE, notice->state) : NULL;
    const sfsm_value arguments[] = {sfsm_text(notice->kind), sfsm_text(notice->name), notice->value, sfsm_text(state)};
    int count = call->user ? 4 : 3;
    for (int i = 0; i < count; i++)
        if (!sfl_try_push(frame, arguments[i], PUSH_COPY)) return false;
    return protected_call(frame, count, 0);
}

/* Collecting a machine runs none of its Lua functions. */
void sfl_call_observer(const sfsm_call *call, const sfsm_notice *notice) {
    const Owner *owner = sfl_owner_of(NULL, call->machine);
    Visit visit;
    if (!owner || (owner->collected && notice->type == SFSM_NOTICE_FREED)) return;
    if (!sfl_visit_machine(&visit, owner->runtime, call->machine)) return;
    if (!tell_observer(visit.frame, call, notice)) sfl_fail(visit.frame, call->machine);
    sfl_end_visit(&visit);
}
