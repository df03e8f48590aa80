/* Calls Lua functions for the core. */
#include "callbacks.h"

#include <math.h>

#include "../runtime/faults.h"
#include "../runtime/handles.h"
#include "../runtime/members.h"
#include "../runtime/values.h"

typedef enum Shape { WITH_DATA, UPDATE, STEP, ACTION, CONDITION } Shape;

static int make_owner(CoreCall *core_call, void *machine) {
    sfl_push_owner(core_call->L, core_call->runtime, machine);
    return 0;
}

bool sfl_visit_machine(Visit *visit, Runtime *runtime, sfsm_machine *machine) {
    if (!sfl_can_nest(runtime)) {
        sfsm_fail(machine, TOO_DEEP);
        return false;
    }
    Owner *owner = sfl_owner_of(runtime, machine);
    if (!owner && sfl_visit(visit, runtime, NULL)) {
        if (sfl_try_in(visit->core_call, make_owner, machine, 0, 0) == LUA_OK)
            owner = sfl_owner_of(runtime, machine);
        else
            sfsm_fail(machine, sfl_error_text(visit->core_call->L));
        sfl_end_visit(visit);
        if (!owner) return false;
    }
    if (owner && sfl_visit(visit, runtime, owner)) {
        if (lua_checkstack(visit->core_call->L, LUA_MINSTACK)) return true;
        sfl_end_visit(visit);
    }
    sfsm_fail(machine, runtime->closed ? "the chart's Lua state is closed" : "out of memory");
    return false;
}

static int make_member(CoreCall *core_call, void *machine) {
    sfl_push_member(core_call, machine);
    return 1;
}

static SFL_INLINE bool push_machine(CoreCall *core_call, sfsm_machine *machine) {
    if (!core_call->box->owner->crowd) {
        sfl_push_anchored(core_call->L, core_call->box_at, ANCHOR_SELF);
        return true;
    }
    if (core_call->members_at ? lua_rawgetp(core_call->L, core_call->members_at, machine) != LUA_TNIL
                              : sfl_push_known_member(core_call, machine))
        return true;
    lua_pop(core_call->L, 1);
    return sfl_try_in(core_call, make_member, machine, 0, 1) == LUA_OK;
}

static SFL_INLINE bool push_context_and_machine(CoreCall *core_call, sfsm_machine *machine) {
    lua_State *L = core_call->L;
    if (SFL_LIKELY(core_call->self_at && core_call->box->machine == machine)) {
        sfl_push_ref(L, core_call->runtime, REF_CONTEXT);
        lua_rawget(L, core_call->self_at);
        lua_pushvalue(L, core_call->self_at);
        return true;
    }
    if (!push_machine(core_call, machine)) return false;
    sfl_push_ref(L, core_call->runtime, REF_CONTEXT);
    lua_rawget(L, -2);
    lua_insert(L, -2);
    return true;
}

enum { TOOL_TRACEBACK, TOOL_ANCHORS, TOOL_CODE };

/* They stay on the stack for the core call's later callbacks. */
static SFL_INLINE void push_tools(CoreCall *core_call) {
    if (core_call->tools_at) return;
    sfl_push_ref(core_call->L, core_call->runtime, REF_TRACEBACK);
    core_call->tools_at = lua_gettop(core_call->L);
    sfl_push_user_table(core_call->L, core_call->box_at);
    lua_rawgeti(core_call->L, -1, ANCHOR_CODE);
    core_call->code = core_call->box->owner->chart->code;
}

void sfl_expect_members(CoreCall *core_call) {
    const Store *code = core_call->box->owner->chart->code;
    if (!code || !code->callbacks) return;
    sfl_push_anchored(core_call->L, core_call->box_at, ANCHOR_SELF);
    core_call->members_at = lua_gettop(core_call->L);
    push_tools(core_call);
}

/* During and after a reload, the function may be another chart's than the one that the anchor table has. */
static SFL_INLINE void push_function(CoreCall *core_call, const Callback *callback) {
    if (SFL_LIKELY(callback->store == core_call->code)) {
        lua_rawgeti(core_call->L, core_call->tools_at + TOOL_CODE, callback->slot);
    } else {
        sfl_push_callback(core_call, callback);
    }
}

static SFL_INLINE bool push_data(CoreCall *core_call, const sfsm_call *call, int *count) {
    if (SFL_LIKELY(call->data->type == SFSM_NIL)) return true;
    ++*count;
    return sfl_try_push(core_call, *call->data, PUSH_ADOPTED);
}

/* A record that C sent is C's, and may be sent again. */
static bool push_event(CoreCall *core_call, const sfsm_call *call) {
    return sfl_try_push(core_call, *call->event, core_call->box->owner->exposed ? PUSH_COPY : PUSH_ADOPTED);
}

/* Nils at the end are left out. */
static SFL_INLINE bool push_arguments(CoreCall *core_call, const sfsm_call *call, Shape shape, int *count) {
    *count = 2;
    if (!push_context_and_machine(core_call, call->machine)) return false;
    if (shape == STEP) {
        *count += 2;
        if (!sfl_try_push(core_call, *call->data, PUSH_ADOPTED)) return false;
        lua_pushnumber(core_call->L, call->dt);
        return true;
    }
    if (shape == UPDATE) {
        ++*count;
        lua_pushnumber(core_call->L, call->dt);
    } else if (shape != WITH_DATA && (call->event->type != SFSM_NIL || call->data->type != SFSM_NIL)) {
        ++*count;
        if (!push_event(core_call, call)) return false;
    }
    return push_data(core_call, call, count);
}

bool sfl_push_call_with_data(CoreCall *core_call, const sfsm_call *call) {
    push_tools(core_call);
    push_function(core_call, call->user);
    return push_context_and_machine(core_call, call->machine) && sfl_try_push(core_call, *call->data, PUSH_ADOPTED);
}

static SFL_INLINE bool protected_call(CoreCall *core_call, int count, int results) {
    Runtime *runtime = core_call->runtime;
    runtime->core_call = NULL;
    runtime->depth++;
    int status = lua_pcall(core_call->L, count, results, core_call->tools_at + TOOL_TRACEBACK);
    runtime->depth--;
    runtime->core_call = core_call;
    return status == LUA_OK;
}

static SFL_INLINE bool call_in(CoreCall *core_call, const sfsm_call *call, Shape shape) {
    int count;
    push_tools(core_call);
    push_function(core_call, call->user);
    bool returned =
        push_arguments(core_call, call, shape, &count) && protected_call(core_call, count, shape == CONDITION);
    if (SFL_LIKELY(returned) && shape != CONDITION) return true;
    bool holds = returned && lua_toboolean(core_call->L, -1);
    if (!returned) sfl_fail(core_call, call->machine);
    lua_settop(core_call->L, core_call->tools_at + TOOL_CODE);
    return holds;
}

static Runtime *runtime_of(const sfsm_call *call) { return ((const Callback *)call->user)->store->host.runtime; }

static bool call_on_a_visit(const sfsm_call *call, Shape shape) {
    Visit visit;
    if (!sfl_visit_machine(&visit, runtime_of(call), call->machine)) return false;
    bool holds = call_in(visit.core_call, call, shape);
    sfl_end_visit(&visit);
    return holds;
}

/* The running core call, if it is ready for the machine's callbacks, which then need no visit. Otherwise NULL. */
static SFL_INLINE CoreCall *core_call_for(const sfsm_call *call) {
    Runtime *runtime = runtime_of(call);
    CoreCall *core_call = runtime->core_call;
    if (!SFL_LIKELY(core_call)) return NULL;
    bool is_ready = SFL_LIKELY(core_call->box->machine == call->machine) ||
                    (core_call->members_at && sfsm_crowd_of(call->machine) == core_call->box->owner->crowd);
    return SFL_LIKELY(is_ready && sfl_can_nest(runtime)) ? core_call : NULL;
}

static SFL_INLINE bool call_lua(const sfsm_call *call, Shape shape) {
    CoreCall *core_call = core_call_for(call);
    return SFL_LIKELY(core_call) ? call_in(core_call, call, shape) : call_on_a_visit(call, shape);
}

void sfl_call_with_data(const sfsm_call *call) { call_lua(call, WITH_DATA); }
void sfl_call_update(const sfsm_call *call) { call_lua(call, UPDATE); }
void sfl_call_step(const sfsm_call *call) { call_lua(call, STEP); }
void sfl_call_action(const sfsm_call *call) { call_lua(call, ACTION); }
bool sfl_call_condition(const sfsm_call *call) { return call_lua(call, CONDITION); }

/* An argument may be a part of the state's data, which must become the table that callbacks see. */
static bool push_function_arguments(CoreCall *core_call, const sfsm_call *call, const sfsm_value *args, int count) {
    for (int i = 0; i < count; i++) {
        if (args[i].type == SFSM_RECORD) {
            if (!sfl_try_push(core_call, *call->data, PUSH_ADOPTED)) return false;
            lua_pop(core_call->L, 1);
        }
        if (!sfl_try_push(core_call, args[i], PUSH_COPY)) return false;
    }
    return true;
}

static sfsm_value call_function_in(CoreCall *core_call, const sfsm_call *call, const sfsm_value *args, int count) {
    sfsm_value result = sfsm_nil();
    push_tools(core_call);
    if (!lua_checkstack(core_call->L, count + LUA_MINSTACK)) return sfsm_fail(call->machine, "out of memory"), result;
    const int top = lua_gettop(core_call->L);
    push_function(core_call, call->user);
    bool pushed = push_context_and_machine(core_call, call->machine);
    if (pushed) lua_pop(core_call->L, 1);
    if (pushed && push_function_arguments(core_call, call, args, count) && protected_call(core_call, count + 1, 1))
        result = sfl_pop_result(core_call);
    else
        sfl_fail(core_call, call->machine);
    lua_settop(core_call->L, top);
    return result;
}

sfsm_value sfl_call_function(const sfsm_call *call, const sfsm_value *args, int count) {
    CoreCall *core_call = core_call_for(call);
    if (SFL_LIKELY(core_call)) return call_function_in(core_call, call, args, count);
    Visit visit;
    if (!sfl_visit_machine(&visit, runtime_of(call), call->machine)) return sfsm_nil();
    const sfsm_value result = call_function_in(visit.core_call, call, args, count);
    sfl_end_visit(&visit);
    return result;
}

/* Pushes the result of a timer's function, or else an error. */
static bool ask_for_seconds(CoreCall *core_call, const sfsm_call *call) {
    if (!sfl_push_call_with_data(core_call, call) || !protected_call(core_call, 3, 1)) return false;
    if (lua_type(core_call->L, -1) == LUA_TNUMBER) return true;
    sfl_try_push(core_call, sfsm_text("a timer's function must return a number of seconds"), PUSH_COPY);
    return false;
}

double sfl_call_seconds(const sfsm_call *call) {
    Visit visit;
    double seconds = HUGE_VAL;
    if (!sfl_visit_machine(&visit, runtime_of(call), call->machine)) return seconds;
    if (ask_for_seconds(visit.core_call, call))
        seconds = lua_tonumber(visit.core_call->L, -1);
    else
        sfl_fail(visit.core_call, call->machine);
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
static bool tell_observer(CoreCall *core_call, const sfsm_call *call, const sfsm_notice *notice) {
    push_tools(core_call);
    if (!push_machine(core_call, call->machine)) return false;
    if (!push_observer(core_call->L, (uintptr_t)call->user)) return true;
    const char *state = notice->state ? sfsm_name(sfsm_chart_of(call->machine), SFSM_STATE, notice->state) : NULL;
    const sfsm_value arguments[] = {sfsm_text(notice->kind), sfsm_text(notice->name), notice->value, sfsm_text(state)};
    int count = call->user ? 4 : 3;
    for (int i = 0; i < count; i++)
        if (!sfl_try_push(core_call, arguments[i], PUSH_COPY)) return false;
    return protected_call(core_call, count, 0);
}

/* Collecting a machine runs none of its Lua functions. */
void sfl_call_observer(const sfsm_call *call, const sfsm_notice *notice) {
    const Owner *owner = sfl_owner_of(NULL, call->machine);
    Visit visit;
    if (!owner || (owner->collected && notice->type == SFSM_NOTICE_FREED)) return;
    if (!sfl_visit_machine(&visit, owner->runtime, call->machine)) return;
    if (!tell_observer(visit.core_call, call, notice)) sfl_fail(visit.core_call, call->machine);
    sfl_end_visit(&visit);
}
