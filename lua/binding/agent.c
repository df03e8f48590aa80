/* The module stackfsm.agent, on which stackfsm.debugger is built: the core's debugger, with a link of Lua functions. */
#include "module.h"
#include "running/methods.h"
#include "runtime/arguments.h"
#include "runtime/handles.h"
#include "runtime/values.h"

#define AGENT "stackfsm.Agent"

typedef struct Agent {
    sfsm_debugger *debugger; /* NULL once it has been stopped */
    Runtime *runtime;
    int depth; /* the runtime's, in `update` or `stop`; otherwise -1 */
    bool is_collected;
} Agent;

/* One call of a function of the link, which is the agent's user table. */
typedef struct Hook {
    Agent *agent;
    const char *name;
    sfsm_value argument;
    sfsm_value result; /* a kept one */
} Hook;

/* A kept copy of plain data, without the user's own tables that a description holds. It cannot raise. */
static sfsm_value copy_of(lua_State *L, int at, int depth) {
    sfsm_value value = sfsm_nil(), key;
    if (sfl_to_scalar(L, at, lua_type(L, at), &value)) return sfsm_keep(NULL, &value), value;
    sfsm_record *record = lua_istable(L, at) && depth && lua_checkstack(L, 3) ? sfsm_record_new(NULL) : NULL;
    if (!record) return sfsm_nil();
    for (lua_pushnil(L); lua_next(L, at); lua_pop(L, 1)) {
        if (!sfl_to_scalar(L, lua_gettop(L) - 1, lua_type(L, -2), &key)) continue;
        if (key.type == SFSM_TEXT && (strstr(key.as.text, "data") || strcmp(key.as.text, "meta") == 0)) continue;
        value = copy_of(L, lua_gettop(L), depth - 1);
        sfsm_record_set(record, key, value);
        sfsm_release(value);
    }
    return sfsm_record_value(record);
}

/* Replaces the machine or crowd on top with its chart's description. From now on C may run its callbacks. */
static void describe_subject(lua_State *L) {
    const sfsm_machine *machine = sfsm_lua_to_machine(L, -1);
    const sfsm_crowd *crowd = sfsm_lua_to_crowd(L, -1);
    lua_pushcfunction(L, sfl_chart_describe);
    sfsm_lua_push_chart(L, machine ? sfsm_chart_of(machine) : crowd ? sfsm_crowd_chart(crowd) : NULL);
    lua_call(L, 1, 1);
}

static int run_hook(lua_State *L, void *data) {
    Hook *hook = data;
    if (sfl_push_mapped(L, hook->agent->runtime, REF_WEAK, hook->agent) != LUA_TUSERDATA) return 0;
    sfl_push_user_table(L, -1);
    lua_getfield(L, -1, hook->name);
    sfl_push_scalar(L, hook->argument);
    lua_call(L, 1, 1);
    if (strcmp(hook->name, "find") == 0) describe_subject(L);
    hook->result = copy_of(L, lua_gettop(L), SFSM_MAX_NESTING);
    return 0;
}

/* An error counts as nil. */
static sfsm_value call_hook(Agent *agent, const char *name, sfsm_value argument) {
    Hook hook = {agent, name, argument, sfsm_nil()};
    Visit visit;
    if (agent->is_collected || !sfl_visit(&visit, agent->runtime, NULL)) return hook.result;
    sfl_try(visit.core_call->L, agent->runtime, run_hook, &hook, 0, 0);
    sfl_end_visit(&visit);
    return hook.result;
}

/* Copies a hook's text, if it is one that fits. Gives its length, or -1. */
static long take_text(sfsm_value text, char *to, size_t capacity) {
    long length = text.type == SFSM_TEXT && text.length <= capacity ? (long)text.length : -1;
    if (length > 0) memcpy(to, text.as.text, text.length);
    sfsm_release(text);
    return length;
}

static bool link_connect(void *user, char key[SFSM_DEBUG_KEY]) {
    return take_text(call_hook(user, "connect", sfsm_nil()), key, SFSM_DEBUG_KEY) == SFSM_DEBUG_KEY;
}

static long link_send(void *user, const char *bytes, size_t size) {
    enum { MOST_AT_ONCE = 1 << 18 }; /* so that a backlog is not copied whole at each try */
    const Agent *agent = user;
    /* A failure is sent at once. But one in a call through LuaJIT's FFI, which has no core call, must not call Lua. */
    if (agent->is_collected) return -1;
    if (!agent->runtime->core_call && agent->depth != agent->runtime->depth) return 0;
    sfsm_value sent = call_hook(user, "send", sfsm_bytes(bytes, size < MOST_AT_ONCE ? size : MOST_AT_ONCE));
    sfsm_release(sent);
    return sent.type == SFSM_NUMBER && sent.as.number <= (double)size ? (long)sent.as.number : -1;
}

static long link_receive(void *user, char *bytes, size_t capacity) {
    return take_text(call_hook(user, "receive", sfsm_number((double)capacity)), bytes, capacity);
}

static void link_disconnect(void *user) { sfsm_release(call_hook(user, "close", sfsm_nil())); }
static sfsm_value link_read(void *user, const char *path) { return call_hook(user, "read", sfsm_text(path)); }
static sfsm_value link_describe(void *user, uint32_t id) { return call_hook(user, "find", sfsm_number(id)); }
static sfsm_value link_caller(void *user, const char *verb) { return call_hook(user, "caller", sfsm_text(verb)); }

static void link_before_list(void *user) {
    Agent *agent = user;
    if (!agent->is_collected)
        sfsm_release(call_hook(agent, "before_list", sfsm_number((double)agent->runtime->owners_made)));
}

static Agent *check_agent(lua_State *L) { return luaL_checkudata(L, 1, AGENT); }

static int agent_update(lua_State *L) {
    Agent *agent = check_agent(L);
    double dt = sfl_check_seconds(L, 2, "dt");
    int outer = agent->depth;
    agent->depth = agent->runtime->depth;
    bool runs = sfsm_debugger_update(agent->debugger, dt);
    agent->depth = outer;
    lua_pushboolean(L, runs);
    return 1;
}

/* sfsm_lua_to_machine would slow every listed machine, for the sake of calls that only the watched one is given. */
static sfsm_machine *check_machine(lua_State *L, int at) {
    const Box *box = sfl_to_machine_box(L, at);
    if (!box) sfl_wrong_type(L, at, "what is debugged", "a machine or a crowd");
    return box->owner->alive ? box->machine : NULL;
}

/* agent:add(subject, name): its id, or 0. */
static int agent_add(lua_State *L) {
    const Agent *agent = check_agent(L);
    const char *name = lua_isnoneornil(L, 3) ? NULL : sfl_check_name(L, 3, "a name");
    const Owner *owner = sfl_to_object(L, 2, TAG_CROWD);
    uint32_t id = !owner                           ? sfsm_debugger_add(agent->debugger, check_machine(L, 2), name)
                  : owner->alive && !owner->closed ? sfsm_debugger_add_crowd(agent->debugger, owner->crowd, name)
                                                   : 0;
    lua_pushinteger(L, (lua_Integer)id);
    return 1;
}

static int agent_remove(lua_State *L) {
    sfsm_debugger_remove(check_agent(L)->debugger, (uint32_t)luaL_checkinteger(L, 2));
    return 0;
}

/* agent:note(machine, kind, name, value) */
static int agent_note(lua_State *L) {
    enum { VALUE_DEPTH = 3 };
    const Agent *agent = check_agent(L);
    lua_settop(L, 5);
    const char *kind = sfl_check_name(L, 3, "a kind"), *name = lua_isnil(L, 4) ? NULL : luaL_checkstring(L, 4);
    const sfsm_machine *machine = check_machine(L, 2);
    sfsm_value value = copy_of(L, 5, VALUE_DEPTH);
    sfsm_debugger_note(agent->debugger, machine, kind, name, value);
    sfsm_release(value);
    return 0;
}

static int agent_stop(lua_State *L) {
    Agent *agent = check_agent(L);
    sfsm_debugger *debugger = agent->debugger;
    agent->debugger = NULL;
    if (!agent->is_collected) agent->depth = agent->runtime->depth;
    sfsm_debugger_free(debugger);
    return 0;
}

/* Its link may have been finalised already, and closes its own socket. */
static int agent_gc(lua_State *L) {
    check_agent(L)->is_collected = true;
    return agent_stop(L);
}

/* The module: given the game's name and the link, it returns an agent. */
static int new_agent(lua_State *L) {
    static const luaL_Reg methods[] = {{"update", agent_update}, {"add", agent_add},   {"remove", agent_remove},
                                       {"note", agent_note},     {"stop", agent_stop}, {NULL, NULL}};
    const char *name = sfl_check_name(L, 1, "a game's name");
    luaL_checktype(L, 2, LUA_TTABLE);
    Runtime *runtime = sfl_open_runtime(L);
    Agent *agent = sfl_new_userdata(L, sizeof *agent);
    int at = lua_gettop(L);
    *agent = (Agent){.runtime = runtime, .depth = -1};
    lua_pushvalue(L, 2);
    sfl_set_user_table(L, at);
    if (luaL_newmetatable(L, AGENT)) {
        luaL_newlib(L, methods);
        lua_setfield(L, -2, "__index");
        lua_pushcfunction(L, agent_gc);
        lua_setfield(L, -2, "__gc");
    }
    lua_setmetatable(L, at);
    lua_pushvalue(L, at);
    sfl_set_mapped(L, runtime, REF_WEAK, agent);
    const sfsm_debug_link link = {link_connect, link_send,        link_receive,  link_disconnect, link_read,
                                  NULL,         link_before_list, link_describe, link_caller,     agent};
    agent->debugger = sfsm_debugger_new(name, &link);
    if (!agent->debugger) sfl_error(L, "out of memory");
    return 1;
}

int sfl_open_agent(lua_State *L) {
    lua_pushcfunction(L, new_agent);
    return 1;
}
