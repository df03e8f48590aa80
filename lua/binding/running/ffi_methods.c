/* On LuaJIT, puts Lua functions in place of the most used methods. A call of a classic C function ends a compiled
 * trace, which costs far more than the method itself; these call ffi_calls.h instead, and the classic function only
 * when that declines. The FFI stays in their upvalues, where no restricted script can reach. */
#include "ffi_methods.h"

#include "../runtime/arguments.h"
#include "../runtime/faults.h"
#include "ffi_calls.h"
#include "requests.h"

/* One chunk, in parts that are short enough for any compiler. */
static const char declarations[] =
    "local calls, classic, machine_methods, variable_metatables = ...\n"
    "local ffi, base = calls.ffi, calls.base\n"
    "local type, rawget, getmetatable, xpcall = base.type, base.rawget, base.getmetatable, base.xpcall\n"
    "if not (type and rawget and getmetatable and xpcall) then return end\n"
    "local FALSE, TRUE, DECLINED, REST, UPDATE, CONDITION, NOT_SENT = 0, 1, 2, 3, 3, 2 ^ 30, 100\n"
    "local OK, UNHANDLED = 0, 2\n"

    "local get_number = ffi.cast('double (*)(void *, const char *)', calls.get_number)\n"
    "local get_boolean = ffi.cast('int (*)(void *, const char *)', calls.get_boolean)\n"
    "local set_number = ffi.cast('int (*)(void *, const char *, double)', calls.set_number)\n"
    "local set_boolean = ffi.cast('int (*)(void *, const char *, bool)', calls.set_boolean)\n"
    "local is = ffi.cast('int (*)(void *, const char *)', calls.is)\n"
    "local state = ffi.cast('int (*)(void *)', calls.state)\n"
    "local chart = ffi.cast('double (*)(void *)', calls.chart)\n"
    "local time = ffi.cast('double (*)(void *)', calls.time)\n"
    "local update = ffi.cast('int (*)(void *, double)', calls.update)\n"
    "local continue = ffi.cast('int (*)(void *, bool)', calls.continue)\n"
    "local send = ffi.cast('int (*)(void *, const char *)', calls.send)\n"
    "local classic_is, classic_update, classic_send = machine_methods.is, machine_methods.update, "
    "machine_methods.send\n"
    "local classic_state, classic_time = machine_methods.state, machine_methods.time\n"
    "local find_names, names_by_chart = classic.find_names, classic.names_by_chart\n"
    "local answer, fail, finish = classic.answer, classic.fail, classic.finish\n"
    "local callbacks, traceback = classic.callbacks, classic.traceback\n"

    /* A script can put anything in a machine's table, but cannot make a userdata with this hidden metatable. */
    "local function box_of(m)\n"
    "  local box = type(m) == 'table' and rawget(m, 1)\n"
    "  return type(box) == 'userdata' and getmetatable(box) == 'stackfsm.Vars' and box\n"
    "end\n";

/* Classic functions are always tail calls, so that their errors give the caller's line. `x` and `y` are the arguments
 * too many that they refuse. */
static const char queries[] = "local function quick_is(m, name, x, y)\n"
                              "  local box = box_of(m)\n"
                              "  if box and type(name) == 'string' and x == nil and y == nil then\n"
                              "    local result = is(box, name)\n"
                              "    if result ~= DECLINED then return result == TRUE end\n"
                              "  end\n"
                              "  return classic_is(m, name, x, y)\n"
                              "end\n"

                              "local function quick_state(m, x, y)\n"
                              "  local box = box_of(m)\n"
                              "  local id = box and x == nil and y == nil and state(box) or 0\n"
                              "  if id == 0 then return classic_state(m, x, y) end\n"
                              "  local number = chart(box)\n"
                              "  local names = names_by_chart[number]\n"
                              "  if not names then\n"
                              "    names = find_names(box)\n"
                              "    names_by_chart[number] = names\n"
                              "  end\n"
                              "  return names[id]\n"
                              "end\n"

                              "local function quick_time(m, name, x, y)\n"
                              "  local box = box_of(m)\n"
                              "  if box and name == nil and x == nil and y == nil then\n"
                              "    local seconds = time(box)\n"
                              "    if seconds == seconds then return seconds end\n"
                              "  end\n"
                              "  return classic_time(m, name, x, y)\n"
                              "end\n";

static const char methods[] =
    "local function run_callback(m, box, stage, dt)\n"
    "  local ok, result\n"
    "  if stage > CONDITION then\n"
    "    ok, result = xpcall(callbacks[stage - CONDITION], traceback, rawget(m, 'context'), m)\n"
    "    if ok and result then return continue(box, true) end\n"
    "  else\n"
    "    ok, result = xpcall(callbacks[stage - UPDATE], traceback, rawget(m, 'context'), m, dt)\n"
    "  end\n"
    "  if not ok then fail(box, result) end\n"
    "  return continue(box, false)\n"
    "end\n"

    /* The first callbacks are not left to the loop, which would become a trace of its own. */
    "local function quick_update(m, dt, x, y)\n"
    "  local box = box_of(m)\n"
    "  if not (box and type(dt) == 'number' and x == nil and y == nil) then return classic_update(m, dt, x, y) end\n"
    "  local stage = update(box, dt)\n"
    "  if stage == TRUE then return true end\n"
    "  if stage > REST then stage = run_callback(m, box, stage, dt) end\n"
    "  if stage > REST then stage = run_callback(m, box, stage, dt) end\n"
    "  if stage > REST then stage = run_callback(m, box, stage, dt) end\n"
    "  if stage > REST then stage = run_callback(m, box, stage, dt) end\n"
    "  while stage > REST do stage = run_callback(m, box, stage, dt) end\n"
    "  if stage == TRUE then return true elseif stage == FALSE then return false end\n"
    "  if stage == REST then return finish(m, box) elseif stage == DECLINED then return classic_update(m, dt) end\n"
    "  return answer(box, stage)\n"
    "end\n"

    "local function quick_send(m, name, value, x, y)\n"
    "  local box = box_of(m)\n"
    "  if box and type(name) == 'string' and value == nil and x == nil and y == nil then\n"
    "    local status = send(box, name)\n"
    "    if status == OK then return true elseif status == UNHANDLED then return false, 'unhandled' end\n"
    "    if status ~= NOT_SENT then return answer(box, status) end\n"
    "  end\n"
    "  return classic_send(m, name, value, x, y)\n"
    "end\n";

static const char installation[] =
    "for i = 1, #variable_metatables do\n"
    "  local metatable = variable_metatables[i]\n"
    "  local classic_get, classic_set = metatable.__index, metatable.__newindex\n"
    "  local function quick_get(box, name)\n"
    "    if type(name) == 'string' then\n"
    "      local number = get_number(box, name)\n"
    "      if number == number then return number end\n"
    "      local boolean = get_boolean(box, name)\n"
    "      if boolean ~= DECLINED then return boolean == TRUE end\n"
    "    end\n"
    "    return classic_get(box, name)\n"
    "  end\n"
    "  local function quick_set(box, name, value)\n"
    "    local kind = type(name) == 'string' and type(value)\n"
    "    if kind == 'number' and set_number(box, name, value) == TRUE then return end\n"
    "    if kind == 'boolean' and set_boolean(box, name, value) == TRUE then return end\n"
    "    return classic_set(box, name, value)\n"
    "  end\n"
    "  metatable.__index, metatable.__newindex = quick_get, quick_set\n"
    "end\n"
    "machine_methods.is, machine_methods.update, machine_methods.send = quick_is, quick_update, quick_send\n"
    "machine_methods.state, machine_methods.time = quick_state, quick_time\n"
    "return quick_update\n";

/* Raises a failed status of the lone machine whose box is at 1, or returns what `send` does for any other. */
static int answer(lua_State *L) {
    CoreCall core_call;
    sfsm_status status = (sfsm_status)lua_tointeger(L, 2);
    sfl_init_core_call(&core_call, L, lua_touserdata(L, 1), 1, 0);
    if (status < SFSM_OK) sfl_raise(&core_call, status);
    return sfl_push_answer(&core_call, status);
}

/* Fails the running callback of the box at 1 with the error at 2. */
static int fail(lua_State *L) {
    CoreCall core_call;
    lua_settop(L, 2);
    sfl_init_core_call(&core_call, L, lua_touserdata(L, 1), 1, 0);
    sfl_enter(&core_call);
    sfl_fail(&core_call, core_call.box->machine);
    sfl_leave(&core_call);
    return 0;
}

/* The table that has the names of the states, for the box at 1. */
static int find_names(lua_State *L) {
    sfl_push_anchored(L, 1, ANCHOR_NAMES);
    return 1;
}

/* The length of a table is always followed by a free place, even once collected functions have left gaps. */
static int number_callback(CoreCall *core_call, void *data) {
    Callback *callback = data;
    sfl_push_ref(core_call->L, core_call->runtime, REF_CALLBACKS);
    int number = (int)lua_rawlen(core_call->L, -1) + 1;
    sfl_push_callback(core_call, callback);
    lua_rawseti(core_call->L, -2, number);
    callback->number = number;
    return 0;
}

/* Ends the staged frame of the machine whose table and box are given. If that stopped at a callback that Lua has no
 * number for, it gets one for the next time. */
static int finish(lua_State *L) {
    CoreCall core_call;
    sfl_init_core_call(&core_call, L, lua_touserdata(L, 2), 2, 1);
    Owner *owner = core_call.box->owner;
    if (owner->staging != AWAITS_FINISH) sfl_error(L, "attempt to yield across a callback");
    owner->staging = NOT_STAGED;
    Callback *callback = owner->staged->user;
    owner->could_yield = lua_isyieldable(L);
    if (callback && !callback->number) sfl_try_in(&core_call, number_callback, callback, 0, 0);
    sfl_enter(&core_call);
    sfl_finish(&core_call, sfsm_frame_finish(core_call.box->machine, owner->staged));
    lua_pushboolean(L, core_call.box->machine && !sfsm_done(core_call.box->machine));
    return 1;
}

/* Whether the Lua `update` of the core call's machine may still be running. Only the main thread can tell that it is
 * not.
 */
static bool is_being_updated(const CoreCall *core_call) {
    enum { BOX_LOCAL = 5 };
    lua_State *L = core_call->L;
    int top = lua_gettop(L);
    bool found = !lua_pushthread(L);
    sfl_push_ref(L, core_call->runtime, REF_FFI_UPDATE);
    lua_Debug caller;
    for (int level = 1; !found && lua_getstack(L, level, &caller) && lua_getinfo(L, "f", &caller); level++) {
        found = lua_rawequal(L, -1, top + 2) && lua_getlocal(L, &caller, BOX_LOCAL) &&
                lua_rawequal(L, -1, core_call->box_at);
        lua_settop(L, top + 2);
    }
    lua_settop(L, top);
    return found;
}

void sfl_end_abandoned_frame(CoreCall *core_call) {
    Owner *owner = core_call->box->owner;
    if (is_being_updated(core_call)) return;
    bool was_in_callback = owner->staging == IN_CALLBACK;
    core_call->runtime->depth -= was_in_callback;
    owner->staging = NOT_STAGED;
    sfl_enter(core_call);
    sfsm_fail(core_call->box->machine, "its last frame was cut short, by a stack overflow or a yield");
    if (was_in_callback) sfsm_frame_continue(core_call->box->machine, owner->staged, false);
    sfl_finish(core_call, sfsm_frame_finish(core_call->box->machine, owner->staged));
}

static void push_classic_parts(lua_State *L, Runtime *runtime) {
    static const luaL_Reg functions[] = {
        {"answer", answer}, {"fail", fail}, {"finish", finish}, {"find_names", find_names}, {NULL, NULL}};
    lua_newtable(L);
    luaL_setfuncs(L, functions, 0);
    sfl_push_ref(L, runtime, REF_TRACEBACK);
    lua_setfield(L, -2, "traceback");
    sfl_push_weak_table(L, "v");
    lua_setfield(L, -2, "names_by_chart");
    sfl_push_weak_table(L, "v");
    lua_pushvalue(L, -1);
    sfl_set_ref(L, runtime, REF_CALLBACKS);
    lua_setfield(L, -2, "callbacks");
}

/* The FFI is given addresses as numbers, since C cannot make a light userdata of a function's. */
#define SET_ADDRESS(L, name) (lua_pushnumber(L, (double)(uintptr_t)sfl_ffi_##name), lua_setfield(L, -2, #name))

static void set_calls(lua_State *L) {
    SET_ADDRESS(L, get_number);
    SET_ADDRESS(L, get_boolean);
    SET_ADDRESS(L, set_number);
    SET_ADDRESS(L, set_boolean);
    SET_ADDRESS(L, is);
    SET_ADDRESS(L, state);
    SET_ADDRESS(L, chart);
    SET_ADDRESS(L, time);
    SET_ADDRESS(L, update);
    SET_ADDRESS(L, continue);
    SET_ADDRESS(L, send);
}

/* With the compiler off, as it must be on iOS and consoles, the FFI is slower than the classic functions. */
static bool compiler_is_on(lua_State *L, int loaded_at) {
    if (sfl_push_raw(L, loaded_at, "jit") != LUA_TTABLE || sfl_push_raw(L, lua_gettop(L), "status") != LUA_TFUNCTION)
        return false;
    lua_call(L, 0, 1);
    return lua_toboolean(L, -1);
}

/* Pushes the FFI, unless the host has left it out. */
static bool push_ffi(lua_State *L, int loaded_at) {
    if (sfl_push_raw(L, loaded_at, "ffi") == LUA_TTABLE) return true;
    if (lua_getfield(L, LUA_REGISTRYINDEX, "_PRELOAD") != LUA_TTABLE) return false;
    if (sfl_push_raw(L, lua_gettop(L), "ffi") != LUA_TFUNCTION) return false;
    lua_call(L, 0, 1);
    return lua_istable(L, -1);
}

static int install(lua_State *L, void *data) {
    static const Ref variables[] = {META_LONE_BOX, META_MEMBER_BOX, META_SHARED};
    Runtime *runtime = data;
    if (lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE) != LUA_TTABLE) return 0;
    if (!compiler_is_on(L, 1) || !push_ffi(L, 1)) return 0;
    int ffi_at = lua_gettop(L);
    const char *source = lua_pushfstring(L, "%s%s%s%s", declarations, queries, methods, installation);
    if (luaL_loadbuffer(L, source, strlen(source), "=stackfsm methods") != LUA_OK) sfl_throw(L);
    lua_newtable(L);
    set_calls(L);
    lua_pushvalue(L, ffi_at);
    lua_setfield(L, -2, "ffi");
    if (sfl_push_raw(L, 1, "_G") != LUA_TTABLE) return 0;
    lua_setfield(L, -2, "base");
    push_classic_parts(L, runtime);
    sfl_push_ref(L, runtime, META_MACHINE);
    (void)lua_getfield(L, -1, "__index");
    lua_replace(L, -2);
    lua_newtable(L);
    for (int i = 0; i < (int)(sizeof variables / sizeof *variables); i++) {
        sfl_push_ref(L, runtime, variables[i]);
        lua_rawseti(L, -2, i + 1);
    }
    lua_call(L, 4, 1);
    sfl_set_ref(L, runtime, REF_FFI_UPDATE);
    runtime->add_hot_methods = NULL; /* they would hide these */
    return 0;
}

/* A script that is loading under limits must not be charged for this, nor stop it halfway. */
void sfl_install_ffi_methods(lua_State *L, Runtime *runtime) {
    if (!SFL_IS_LUAJIT || runtime->has_tried_ffi || runtime->guard) return;
    runtime->has_tried_ffi = true;
    if (sfl_try(L, runtime, install, runtime, 0, 0) != LUA_OK) sfl_throw(L);
}
