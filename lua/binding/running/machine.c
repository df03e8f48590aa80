/* The methods that run a machine. */
#include "../runtime/closed_members.h"
#include "../runtime/faults.h"
#include "../runtime/handles.h"
#include "ffi_methods.h"
#include "methods.h"
#include "observers.h"
#include "requests.h"
#include "routine.h"

static SFL_INLINE double dt_of(const CoreCall *core_call) {
    return core_call->box_at > 2 ? sfl_check_seconds(core_call->L, 2, "dt") : 0;
}

/* A member that closed itself has been freed by now. */
static SFL_INLINE int push_running(const CoreCall *core_call) {
    lua_pushboolean(core_call->L, core_call->box->machine && !sfsm_done(core_call->box->machine));
    return 1;
}

static int machine_update(lua_State *L) {
    CoreCall core_call;
    sfsm_machine *machine = sfl_begin_request(L, &core_call, 2);
    double dt = dt_of(&core_call);
    if (SFL_IS_LUAJIT && core_call.box->owner->staging) sfl_end_abandoned_frame(&core_call);
    if (SFL_IS_LUAJIT) core_call.box->owner->could_yield = lua_isyieldable(L);
    sfl_enter(&core_call);
    sfl_finish(&core_call, sfsm_update(machine, dt));
    return push_running(&core_call);
}

static int machine_act(lua_State *L) {
    CoreCall core_call;
    sfsm_machine *machine = sfl_begin_request(L, &core_call, 2);
    double dt = dt_of(&core_call);
    sfl_enter(&core_call);
    sfl_finish(&core_call, sfsm_act(machine, dt));
    return push_running(&core_call);
}

static void run(lua_State *L, CoreCall *core_call, sfsm_status (*fn)(sfsm_machine *machine)) {
    sfsm_machine *machine = sfl_begin_request(L, core_call, 1);
    sfl_enter(core_call);
    sfl_finish(core_call, fn(machine));
}

static int machine_poll(lua_State *L) {
    CoreCall core_call;
    run(L, &core_call, sfsm_poll);
    return push_running(&core_call);
}

static int machine_draw(lua_State *L) {
    CoreCall core_call;
    run(L, &core_call, sfsm_draw);
    return 0;
}

static int machine_halt(lua_State *L) {
    CoreCall core_call;
    run(L, &core_call, sfsm_halt);
    return 0;
}

static SFL_NOINLINE int machine_send(lua_State *L) {
    CoreCall core_call;
    sfsm_request_desc event;
    sfsm_machine *machine = sfl_begin_request(L, &core_call, 3);
    sfl_read_event(&core_call, core_call.box_at - 1, &event);
    sfl_enter(&core_call);
    return sfl_push_answer(&core_call, sfl_finish(&core_call, sfsm_request(machine, &event)));
}

/* A lone machine's own `send`, with its box as the upvalue. Given that machine and no value, it need not look for
 * the box. */
static int bound_send(lua_State *L) {
    Owner *owner = lua_touserdata(L, lua_upvalueindex(1));
    bool usual = lua_topointer(L, 1) == owner->table && owner->ready && lua_gettop(L) == 2;
    sfsm_id event = SFL_LIKELY(usual) ? sfl_cached_id(L, owner->chart, SFSM_EVENT, 2) : SFSM_NONE;
    if (!SFL_LIKELY(event)) return machine_send(L);
    CoreCall core_call;
    lua_pushvalue(L, lua_upvalueindex(1));
    sfl_init_core_call(&core_call, L, &owner->box, 3, 1);
    sfl_enter(&core_call);
    return sfl_push_answer(&core_call, sfl_finish(&core_call, sfsm_send(owner->box.machine, event, NULL)));
}

static int request(lua_State *L, sfsm_verb verb) {
    CoreCall core_call;
    Request request;
    sfsm_machine *machine = sfl_begin_request(L, &core_call, verb == SFSM_POP ? 2 : 3);
    sfl_read_request(&core_call, verb, core_call.box_at - 1, &request);
    sfl_enter(&core_call);
    sfl_finish(&core_call, sfsm_request(machine, &request.desc));
    return 0;
}

static int machine_go(lua_State *L) { return request(L, SFSM_GO); }
static int machine_push(lua_State *L) { return request(L, SFSM_PUSH); }
static int machine_pop(lua_State *L) { return request(L, SFSM_POP); }
static int machine_reset(lua_State *L) { return request(L, SFSM_RESET); }

static int machine_record(lua_State *L) {
    if (!sfl_to_machine_box(L, 1)) sfl_not_a_machine(L);
    return sfl_call_tool(L, "stackfsm.recorder");
}

/* A member is freed now, since it is not collected while its crowd has it. So is a lone machine, unless C may still use
 * it, or it holds the message of a failure. */
int sfl_machine_close(lua_State *L) {
    const Box *box = sfl_to_machine_box(L, 1);
    if (!box) sfl_not_a_machine(L);
    if (!box->machine || !box->owner->alive) return 0;
    CoreCall core_call;
    lua_settop(L, 1); /* as __close, it is also given an error */
    sfsm_machine *machine = sfl_begin_request(L, &core_call, 1);
    Owner *owner = core_call.box->owner;
    if (owner->crowd) sfl_keep_closed_member(&core_call, machine);
    if (!core_call.box->machine || !owner->alive) return 0; /* a finaliser has closed it */
    sfl_enter(&core_call);
    sfsm_status status = sfsm_close(machine);
    if (owner->crowd && !owner->borrowed && core_call.box->machine) sfsm_free(machine);
    if (status == SFSM_OK && owner->ready && !owner->crowd) sfl_free_closed_machine(&core_call);
    sfl_finish(&core_call, status == SFSM_CLOSED ? SFSM_OK : status);
    return 0;
}

static int machine_tostring(lua_State *L) {
    const Box *box = sfl_to_machine_box(L, 1);
    if (!box || !box->machine || !box->owner->alive || sfsm_closed(box->machine)) {
        lua_pushliteral(L, "closed machine");
        return 1;
    }
    const sfsm_chart *chart = sfsm_chart_of(box->machine);
    lua_pushfstring(L, "machine '%s': %p", sfsm_name(chart, SFSM_STATE, SFSM_NONE), lua_topointer(L, 1));
    return 1;
}

const luaL_Reg sfl_machine_methods[] = {{"update", machine_update},
                                        {"act", machine_act},
                                        {"poll", machine_poll},
                                        {"draw", machine_draw},
                                        {"halt", machine_halt},
                                        {"send", machine_send},
                                        {"go", machine_go},
                                        {"push", machine_push},
                                        {"pop", machine_pop},
                                        {"reset", machine_reset},
                                        {"wait", sfl_machine_wait},
                                        {"call", sfl_machine_call},
                                        {"watch", sfl_machine_watch},
                                        {"observe", sfl_machine_observe},
                                        {"record", machine_record},
                                        {"close", sfl_machine_close},
                                        {NULL, NULL}};

void sfl_add_hot_methods(lua_State *L, int box_at) {
    ((Owner *)lua_touserdata(L, box_at))->table = lua_topointer(L, -1);
    lua_pushvalue(L, box_at);
    lua_pushcclosure(L, bound_send, 1);
    lua_setfield(L, -2, "send");
    lua_pushcfunction(L, machine_update);
    lua_setfield(L, -2, "update");
}

const luaL_Reg sfl_machine_metamethods[] = {
    {"__close", sfl_machine_close}, {"__tostring", machine_tostring}, {NULL, NULL}};
