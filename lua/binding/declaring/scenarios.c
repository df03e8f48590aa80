/* Finds and reads a scenario's files. */
#include "scenarios.h"

#include <stdio.h>

#include "../runtime/arguments.h"
#include "../script/current.h"
#include "../script/files.h"

#ifndef SFSM_NO_STORY

/* Roughly what the core holds for each byte of a scenario. */
enum { BYTES_PER_BYTE = 4 };

typedef struct FileRequest {
    ScenarioFiles *files;
    const char *path;
} FileRequest;

static bool is_scenario_name(const char *path) {
    size_t length = strlen(path);
    return length > 3 && path[length - 3] == '.' && (path[length - 2] | 32) == 'k' && (path[length - 1] | 32) == 's';
}

/* Calls the state's own `read`, which is at 1. It is given the first file's name as it was written or, if it has no
 * such file, as it is found from the script's folder. The other files are then named in the same way. */
static bool push_from_own_read(lua_State *L, ScenarioFiles *files, const char *path) {
    const char *other_folder = files->other_folder;
    files->other_folder = "";
    lua_pushfstring(L, "%s%s", files->folder, path);
    lua_pushvalue(L, 1);
    if (sfl_push_from_function(L, lua_tostring(L, -2))) return true;
    if (!*other_folder) return false;
    int problem_at = lua_gettop(L);
    files->folder = other_folder;
    if (push_from_own_read(L, files, path)) return true;
    lua_settop(L, problem_at);
    return false;
}

static bool push_from_load(lua_State *L, Runtime *runtime, const char *path) {
    if (!sfl_push_file(L, runtime, path)) return false;
    sfl_note_file(L, runtime, path, lua_gettop(L));
    return true;
}

/* Gives the text, or nil and the message. The state's own `read`, or nil, is on the stack. */
static int push_text(lua_State *L, void *data) {
    const FileRequest *request = data;
    bool own = request->files->read_at != 0;
    if (!own && request->files->restricted && !is_scenario_name(request->path))
        lua_pushfstring(L, "cannot read %s: a restricted script plays only files whose names end in .ks",
                        request->path);
    else if (own ? push_from_own_read(L, request->files, request->path)
                 : push_from_load(L, request->files->build->runtime, request->path))
        return 1;
    lua_pushnil(L);
    lua_insert(L, -2);
    return 2;
}

static sfsm_value read_file(void *user, const char *path, sfsm_error *error) {
    ScenarioFiles *files = user;
    lua_State *L = files->build->L;
    int top = lua_gettop(L);
    if (files->read_at)
        lua_pushvalue(L, files->read_at);
    else
        lua_pushnil(L);
    int status = sfl_try(L, files->build->runtime, push_text, &(FileRequest){files, path}, 1, 2);
    sfsm_value text = sfsm_nil();
    if (status != LUA_OK) {
        error->status = status == LUA_ERRMEM ? SFSM_NO_MEMORY : SFSM_INVALID;
        snprintf(error->message, sizeof error->message, "cannot read %s: %s", path, sfl_error_text(L));
    } else if (lua_isnil(L, -2)) {
        snprintf(error->message, sizeof error->message, "%s", lua_tostring(L, -1));
    } else {
        lua_copy(L, -2, files->text_at);
        text = sfsm_bytes(lua_tostring(L, -2), lua_rawlen(L, -2));
        files->build->bytes += BYTES_PER_BYTE * (size_t)text.length;
    }
    lua_settop(L, top);
    return text;
}

static bool is_absolute(const char *name) { return *name == '/' || *name == '\\' || strchr(name, ':'); }

/* Only a load knows where a restricted script may read. */
static const char *restricted_problem(const Reader *state, const char *name) {
    const Runtime *runtime = state->build->runtime;
    const Loading *loading = runtime->loading;
    if (is_absolute(name) || strstr(name, "..")) return "a restricted script's scenario must be within its own folder";
    if (loading && (loading->path || loading->desc.read || sfl_push_load_option(state->build->L, runtime, "read")))
        return NULL;
    return "a restricted script can name a scenario only while it is loaded from a file, or with the option 'read'";
}

/* Pushes the name as it is found from the folder of the script that declares the state. */
static const char *push_path(const Reader *state, bool restricted, const char *name) {
    lua_State *L = state->build->L;
    const Loading *loading = state->build->runtime->loading;
    bool loaded = loading && loading->path && (restricted || strcmp(state->file, loading->desc.name) == 0);
    const char *script = is_absolute(name) ? "" : loaded ? loading->path : state->file;
    size_t length = strlen(script);
    while (length && script[length - 1] != '/' && script[length - 1] != '\\') length--;
    lua_pushlstring(L, script, length);
    lua_pushstring(L, name);
    lua_concat(L, 2);
    return lua_tostring(L, -1);
}

/* Says where the state's files are, and how they are read. */
static sfsm_scenario_desc find_files(const Reader *state, sfsm_scenario_desc desc, ScenarioFiles *files) {
    Build *build = state->build;
    lua_State *L = build->L;
    bool restricted = files->restricted;
    desc.read = read_file;
    desc.user = files;
    if (sfl_push_load_option(L, build->runtime, "lenient") && lua_toboolean(L, -1)) desc.lenient = true;
    files->text_at = lua_gettop(L);
    files->folder = "";
    files->other_folder = is_absolute(desc.file) ? "" : push_path(state, restricted, "");
    if (files->read_at) return desc;
    const char *problem = restricted ? restricted_problem(state, desc.file) : NULL;
    if (problem) sfl_complain(state, sfl_line_of(state, "scenario", 0), "%s", problem);
    desc.file = problem ? NULL : push_path(state, restricted, desc.file);
    if (restricted) desc.within = push_path(state, true, "");
    return desc;
}

#else

/* The core refuses the state, with its line. */
static sfsm_scenario_desc find_files(const Reader *state, sfsm_scenario_desc desc, ScenarioFiles *files) {
    (void)state, (void)files;
    return desc;
}

#endif

sfsm_scenario_desc sfl_read_scenario(const Reader *state, bool restricted, ScenarioFiles *files) {
    Build *build = state->build;
    lua_State *L = build->L;
    sfsm_scenario_desc desc = {0};
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    *files = (ScenarioFiles){.build = build, .restricted = restricted};
    desc.file = sfl_read_name(state, "scenario");
    desc.lenient = sfl_read_flag(state, "lenient");
    int type = sfl_push_raw(L, state->at, "read");
    if (type == LUA_TFUNCTION)
        files->read_at = lua_gettop(L);
    else if (type != LUA_TNIL)
        sfl_complain_of_type(state, "read", "a function");
    if (!desc.file) {
        if (files->read_at || desc.lenient)
            sfl_complain(state, state->line, "'%s' goes with 'scenario'", desc.lenient ? "lenient" : "read");
        return desc;
    }
    return find_files(state, desc, files);
}
