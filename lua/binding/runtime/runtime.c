/* Makes and ends a state's runtime, and runs visits and protected jobs. */
#include "runtime.h"

#include <stdarg.h>
#include <stdlib.h>

#include "store.h"

const char sfl_tags[TAG_COUNT] = {0};

/* Its address is the registry's key for the runtime's own box. */
static const char runtime_key = 0;

/* Enough to handle a value, and less than Lua promises a C function, so that letting go of one needs no memory. */
enum { VISIT_ROOM = 10 };

typedef struct Job {
    int (*fn)(lua_State *L, void *data);
    void *data;
    bool may_start;
} Job;

void *sfl_resize(const sfsm_allocator *allocator, void *block, size_t old_size, size_t new_size) {
    if (allocator->resize) return allocator->resize(allocator->user, block, old_size, new_size);
    if (new_size) return realloc(block, new_size);
    free(block);
    return NULL;
}

Runtime *sfl_keep_runtime(Runtime *runtime) {
    runtime->references++;
    return runtime;
}

void sfl_drop_runtime(Runtime *runtime) {
    if (--runtime->references == 0) free(runtime);
}

void sfl_throw(lua_State *L) {
    for (;;) lua_error(L);
}

void sfl_error(lua_State *L, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    luaL_where(L, 1);
    lua_pushvfstring(L, format, arguments);
    va_end(arguments);
    lua_concat(L, 2);
    sfl_throw(L);
}

const char *sfl_error_text(lua_State *L) {
    return lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "an error whose value is not a string";
}

int sfl_push_mapped(lua_State *L, const Runtime *runtime, Ref map, const void *address) {
    sfl_push_ref(L, runtime, map);
    int type = lua_rawgetp(L, -1, address);
    lua_replace(L, -2);
    return type;
}

void sfl_set_mapped(lua_State *L, const Runtime *runtime, Ref map, const void *address) {
    sfl_push_ref(L, runtime, map);
    lua_insert(L, -2);
    lua_rawsetp(L, -2, address);
    lua_pop(L, 1);
}

void sfl_unmap(lua_State *L, const Runtime *runtime, Ref map, const void *address) {
    if (sfl_push_mapped(L, runtime, map, address) != LUA_TNIL) {
        lua_pushnil(L);
        sfl_set_mapped(L, runtime, map, address);
    }
    lua_pop(L, 1);
}

void *sfl_new_object(lua_State *L, const Runtime *runtime, size_t size, Tag tag, Ref metatable) {
    const char **object = memset(sfl_new_userdata(L, size), 0, size);
    *object = &sfl_tags[tag];
    sfl_push_ref(L, runtime, metatable);
    lua_setmetatable(L, -2);
    return (void *)object;
}

void sfl_set_anchored(lua_State *L, int box_at, int slot) {
    sfl_push_user_table(L, box_at);
    lua_insert(L, -2);
    lua_rawseti(L, -2, slot);
    lua_pop(L, 1);
}

static void push_falses(lua_State *L, int count) {
    lua_createtable(L, count, 0);
    for (int slot = 1; slot <= count; slot++) {
        lua_pushboolean(L, false);
        lua_rawseti(L, -2, slot);
    }
}

void sfl_init_owner(lua_State *L, Runtime *runtime, Owner *owner, int anchor_count) {
    owner->box.owner = owner;
    owner->runtime = sfl_keep_runtime(runtime);
    lua_createtable(L, anchor_count, 0);
    lua_pushvalue(L, -2);
    lua_rawseti(L, -2, ANCHOR_BOX);
    sfl_set_user_table(L, -2);
}

void sfl_clear_temporaries(CoreCall *core_call) {
    Runtime *runtime = core_call->runtime;
    sfl_push_ref(core_call->L, runtime, REF_TEMPORARIES);
    for (int i = 0; i < TEMPORARY_COUNT && runtime->temporaries != core_call->temporaries; i++) {
        lua_pushboolean(core_call->L, false);
        lua_rawseti(core_call->L, -2, (int)(runtime->temporaries-- % TEMPORARY_COUNT) + 1);
    }
    lua_pop(core_call->L, 1);
    runtime->temporaries = core_call->temporaries;
}

bool sfl_visit(Visit *visit, Runtime *runtime, Owner *owner) {
    if (runtime->closed) return false;
    CoreCall *core_call = runtime->core_call;
    bool running = core_call && (!owner || core_call->box->owner == owner) && sfl_is_current(core_call);
    lua_State *L = running ? core_call->L : runtime->service;
    if (!lua_checkstack(L, VISIT_ROOM)) return false;
    visit->top = lua_gettop(L);
    visit->core_call = running ? core_call : &visit->own;
    if (running) return true;
    int type = owner ? sfl_push_mapped(L, runtime, REF_WEAK, owner) : sfl_push_ref(L, runtime, REF_OWN_BOX);
    if (type != LUA_TUSERDATA) {
        lua_pop(L, 1);
        return false;
    }
    sfl_init_core_call(&visit->own, L, lua_touserdata(L, -1), visit->top + 1, 0);
    sfl_enter(&visit->own);
    return true;
}

/* Temporaries are left alone, since the visit's answer may be one. */
void sfl_end_visit(Visit *visit) {
    CoreCall *core_call = visit->core_call;
    if (core_call->tools_at > visit->top) core_call->tools_at = 0;
    lua_settop(core_call->L, visit->top);
    if (core_call == &visit->own) core_call->runtime->core_call = core_call->outer;
}

static int run_job(lua_State *L) {
    const Runtime *runtime = lua_touserdata(L, lua_upvalueindex(1));
    if (!runtime->job->may_start) sfl_error(L, TOO_DEEP);
    return runtime->job->fn(L, runtime->job->data);
}

int sfl_try(lua_State *L, Runtime *runtime, int (*fn)(lua_State *L, void *data), void *data, int count, int results) {
    Job job = {fn, data, sfl_can_nest(runtime)}, *outer_job = runtime->job;
    CoreCall *outer_call = runtime->core_call;
    runtime->job = &job;
    runtime->core_call = NULL;
    sfl_push_ref(L, runtime, REF_JOB);
    lua_insert(L, -count - 1);
    int status = lua_pcall(L, count, results, 0);
    runtime->job = outer_job;
    runtime->core_call = outer_call;
    return status;
}

typedef struct CoreCallJob {
    int (*fn)(CoreCall *core_call, void *data);
    void *data;
    CoreCall core_call;
} CoreCallJob;

static int run_job_in_core_call(lua_State *L, void *data) {
    CoreCallJob *job = data;
    sfl_init_core_call(&job->core_call, L, lua_touserdata(L, 1), 1, 0);
    sfl_enter(&job->core_call);
    return job->fn(&job->core_call, job->data);
}

int sfl_try_in(CoreCall *core_call, int (*fn)(CoreCall *core_call, void *data), void *data, int count, int results) {
    CoreCallJob job = {.fn = fn, .data = data};
    lua_pushvalue(core_call->L, core_call->box_at);
    lua_insert(core_call->L, -count - 1);
    return sfl_try(core_call->L, core_call->runtime, run_job_in_core_call, &job, count + 1, results);
}

/* An error that has come up through several machines keeps its first traceback, which shows them all. */
void sfl_add_traceback(lua_State *L, lua_State *thread, int level) {
    if (lua_type(L, -1) == LUA_TSTRING && !strstr(lua_tostring(L, -1), "\nstack traceback:"))
        luaL_traceback(L, thread, lua_tostring(L, -1), level);
}

static int add_traceback(lua_State *L) {
    sfl_add_traceback(L, L, 1);
    return 1;
}

static int call_lost(lua_State *L) { sfl_error(L, "the chart has been collected"); }

/* The own box is the first of the binding's objects, so it is finalised last. */
static int close_runtime(lua_State *L) {
    Owner *own = lua_touserdata(L, 1);
    if (!own->runtime) return 0;
    own->runtime->closed = true;
    sfl_abandon_store(own);
    sfl_drop_runtime(own->runtime);
    own->runtime = NULL;
    return 0;
}

void sfl_push_weak_table(lua_State *L, const char *mode) {
    lua_newtable(L);
    lua_createtable(L, 0, 1);
    lua_pushstring(L, mode);
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
}

static Owner *push_own_box(lua_State *L) {
    Owner *own = memset(sfl_new_userdata(L, sizeof *own), 0, sizeof *own);
    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, close_runtime);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    Runtime *runtime = calloc(1, sizeof *runtime);
    if (!runtime) sfl_error(L, "out of memory");
    runtime->own = own;
    own->alive = true;
    sfl_init_owner(L, runtime, own, LONE_ANCHOR_COUNT);
    return own;
}

static Runtime *new_runtime(lua_State *L, void (*add_methods)(lua_State *L, Runtime *runtime)) {
    sfl_check_lua(L);
    Runtime *runtime = push_own_box(L)->runtime;
    sfl_init_host(&runtime->temporary_host, runtime, HOST_TEMPORARY);
    for (int ref = 0; ref < REF_COUNT; ref++) {
        lua_pushboolean(L, false);
        runtime->refs[ref] = luaL_ref(L, LUA_REGISTRYINDEX);
    }
    lua_pushvalue(L, -1);
    sfl_set_ref(L, runtime, REF_OWN_BOX);
    runtime->service = lua_newthread(L);
    sfl_set_ref(L, runtime, REF_SERVICE);
    lua_pushlightuserdata(L, runtime);
    lua_pushcclosure(L, run_job, 1);
    sfl_set_ref(L, runtime, REF_JOB);
    lua_pushcfunction(L, add_traceback);
    sfl_set_ref(L, runtime, REF_TRACEBACK);
    lua_pushcfunction(L, call_lost);
    sfl_set_ref(L, runtime, REF_LOST);
    lua_pushliteral(L, "context");
    sfl_set_ref(L, runtime, REF_CONTEXT);
    lua_pushliteral(L, "unknown");
    sfl_set_ref(L, runtime, REF_UNKNOWN);
    lua_pushliteral(L, "unhandled");
    sfl_set_ref(L, runtime, REF_UNHANDLED);
    sfl_push_weak_table(L, "v");
    sfl_set_ref(L, runtime, REF_WEAK);
    sfl_push_weak_table(L, "v");
    sfl_set_ref(L, runtime, REF_OWNERS);
    sfl_push_weak_table(L, "k");
    sfl_set_ref(L, runtime, REF_SOURCES);
    lua_newtable(L);
    sfl_set_ref(L, runtime, REF_PINS);
    push_falses(L, TEMPORARY_COUNT);
    sfl_set_ref(L, runtime, REF_TEMPORARIES);
    push_falses(L, KEY_COUNT);
    sfl_set_ref(L, runtime, REF_KEYS);
    add_methods(L, runtime);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &runtime_key);
    return runtime;
}

static Owner *find_own_box(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &runtime_key);
    Owner *own = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return own;
}

Runtime *sfl_find_runtime(lua_State *L) {
    const Owner *own = find_own_box(L);
    return own ? own->runtime : NULL;
}

Runtime *sfl_runtime(lua_State *L) {
    Runtime *runtime = sfl_find_runtime(L);
    if (!runtime) sfl_error(L, "the Lua state is closing");
    return runtime;
}

Runtime *sfl_make_runtime(lua_State *L, void (*add_methods)(lua_State *L, Runtime *runtime)) {
    return find_own_box(L) ? sfl_runtime(L) : new_runtime(L, add_methods);
}
