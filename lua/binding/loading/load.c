/* fsm.load and fsm.load_string, which C's loaders share. */
#include "load.h"

#include "../runtime/arguments.h"
#include "../script/chunk.h"
#include "../script/files.h"
#include "../script/guard.h"
#include "result.h"
#include "sandbox.h"

static void read_script(lua_State *L, Runtime *runtime, Loading *loading) {
    if (!sfl_push_file(L, runtime, loading->path)) sfl_throw(L);
    loading->text = lua_tolstring(L, -1, &loading->length);
    sfl_note_file(L, runtime, loading->path, lua_gettop(L));
}

/* The count hook does not run in compiled code, so LuaJIT was kept from compiling these while the script loaded. */
static void let_required_scripts_compile(lua_State *L, const Runtime *runtime) {
    sfl_push_noted(L, runtime, NOTED_CHUNKS);
    for (int i = 1; lua_rawgeti(L, -1, i) != LUA_TNIL; i++) {
        sfl_allow_compiling(L, lua_gettop(L), true);
        lua_pop(L, 1);
    }
    lua_pop(L, 2);
}

/* Calls the chunk on top, under the limits, with `strings_at` as the metatable of strings unless that is 0. */
static void call_guarded(lua_State *L, Runtime *runtime, Loading *loading, int strings_at) {
    int chunk_at = lua_gettop(L), string_at = chunk_at + 1, usual_at = chunk_at + 2;
    sfl_prepare_guard(L, runtime);
    lua_pushliteral(L, "");
    if (!lua_getmetatable(L, string_at)) lua_pushnil(L);
    lua_pushvalue(L, strings_at ? strings_at : usual_at);
    lua_setmetatable(L, string_at);
    sfl_allow_compiling(L, chunk_at, false);
    Guard guard;
    sfl_start_guard(L, runtime, &guard, &loading->desc);
    lua_pushvalue(L, chunk_at);
    int status = lua_pcall(L, 0, 1, 0);
    sfl_stop_guard(L, runtime, &guard);
    sfl_allow_compiling(L, chunk_at, true);
    lua_pushvalue(L, usual_at);
    lua_setmetatable(L, string_at);
    loading->past_limit = guard.excess != EXCESS_NONE;
    if (loading->past_limit) sfl_push_excess(L, &guard, loading->desc.name);
    if (loading->past_limit || status != LUA_OK) sfl_throw(L);
}

static int run_script(lua_State *L, void *data) {
    Runtime *runtime = data;
    Loading *loading = runtime->loading;
    const sfsm_load_desc *desc = &loading->desc;
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    if (!desc->trusted) sfl_push_string_metatable(L);
    sfl_start_notes(L, runtime);
    if (loading->path) read_script(L, runtime, loading);
    sfl_push_chunk(L, runtime, loading);
    if (!sfl_push_load_option(L, runtime, "env")) {
        lua_pop(L, 1);
        if (desc->trusted)
            lua_pushglobaltable(L);
        else
            sfl_push_sandbox(L, loading);
    }
    sfl_set_environment(L);
    if (!desc->trusted || desc->max_instructions || desc->max_memory)
        call_guarded(L, runtime, loading, !desc->trusted);
    else
        lua_call(L, 0, 1);
    let_required_scripts_compile(L, runtime);
    sfl_push_result(L, runtime, loading);
    return 1;
}

int sfl_load_script(lua_State *L, Runtime *runtime, Loading *loading) {
    Loading *outer = runtime->loading;
    if (!loading->desc.name) loading->desc.name = loading->path ? loading->path : "string";
    sfl_push_ref(L, runtime, REF_OPTIONS);
    lua_insert(L, -2);
    if (lua_isnil(L, -1)) {
        lua_pop(L, 1);
        lua_pushboolean(L, false);
    }
    sfl_set_ref(L, runtime, REF_OPTIONS);
    runtime->loading = loading;
    int status = sfl_try(L, runtime, run_script, runtime, 0, 1);
    sfl_end_notes(L, runtime);
    runtime->loading = outer;
    lua_insert(L, -2);
    sfl_set_ref(L, runtime, REF_OPTIONS);
    return status;
}

static uint64_t read_limit(lua_State *L, const char *key) {
    double limit = sfl_push_option(L, 2, key, LUA_TNUMBER) ? lua_tonumber(L, -1) : 0;
    if (!lua_isnil(L, -1) && !(limit >= 1)) sfl_error(L, "the option '%s' must be 1 or more", key);
    return limit < (double)SIZE_MAX / 2 ? (uint64_t)limit : SIZE_MAX / 2;
}

static int load(lua_State *L, Loading *loading) {
    static const char *const options[] = {"functions",        "name",       "read",  "env", "report", "lenient",
                                          "max_instructions", "max_memory", "chart", NULL};
    sfl_check_options(L, 2, options);
    sfl_push_option(L, 2, "functions", LUA_TTABLE);
    sfl_push_option(L, 2, "read", LUA_TFUNCTION);
    sfl_push_option(L, 2, "report", LUA_TFUNCTION);
    sfl_push_option(L, 2, "lenient", LUA_TBOOLEAN);
    if (sfl_push_option(L, 2, "name", LUA_TSTRING)) loading->desc.name = lua_tostring(L, -1);
    if (sfl_push_option(L, 2, "chart", LUA_TSTRING)) loading->desc.chart = lua_tostring(L, -1);
    loading->desc.trusted = sfl_push_option(L, 2, "env", LUA_TTABLE);
    loading->desc.max_instructions = read_limit(L, "max_instructions");
    loading->desc.max_memory = (size_t)read_limit(L, "max_memory");
    Runtime *runtime = sfl_runtime(L);
    lua_pushvalue(L, 2);
    if (sfl_load_script(L, runtime, loading) == LUA_OK) return 1;
    if (lua_type(L, -1) != LUA_TSTRING) lua_pushfstring(L, "%s: %s", loading->desc.name, sfl_error_text(L));
    lua_pushnil(L);
    lua_insert(L, -2);
    return 2;
}

int sfl_module_load(lua_State *L) { return load(L, &(Loading){.path = sfl_check_name(L, 1, "a path")}); }

int sfl_module_load_all(lua_State *L) {
    return load(L, &(Loading){.path = sfl_check_name(L, 1, "a path"), .gives_all_charts = true});
}

int sfl_module_load_string(lua_State *L) {
    Loading loading = {0};
    if (lua_type(L, 1) != LUA_TSTRING) sfl_wrong_type(L, 1, "a script's text", "a string");
    loading.text = lua_tolstring(L, 1, &loading.length);
    return load(L, &loading);
}
