/* Gives a restricted script the built-in modules, and runs the scripts in its folder that it asks for. They share its
 * globals, its limits and its `read`, and each runs once for each load. */
#include "require.h"

#include "../declaring/scenarios.h"
#include "../runtime/arguments.h"
#include "../script/chunk.h"
#include "../script/files.h"
#include "sandbox.h"

/* The first has each built-in module by its name, and each script's result by its path. */
enum { RESULTS_UPVALUE = 1, GLOBALS_UPVALUE };

/* The stack of `require`. */
enum { NAME_AT = 1, FILE_AT, PATH_AT, TEXT_AT };

/* Each opener returns a new table. */
static const luaL_Reg built_in[] = {
    {"stackfsm", sfl_open_restricted}, {"stackfsm.novel", sfl_open_novel}, {NULL, NULL}};

static bool push_result(lua_State *L, const char *key) {
    if (sfl_push_raw(L, lua_upvalueindex(RESULTS_UPVALUE), key) != LUA_TNIL) return true;
    lua_pop(L, 1);
    return false;
}

static int keep_result(lua_State *L, const char *key) {
    lua_pushvalue(L, -1);
    lua_setfield(L, lua_upvalueindex(RESULTS_UPVALUE), key);
    return 1;
}

static SFL_NORETURN void refuse(lua_State *L, const char *reason) {
    sfl_error(L, "a restricted script cannot require '%s': %s", lua_tostring(L, NAME_AT), reason);
}

/* Pushes "parts/gun.lua" for "parts.gun". No part of the name is empty, so it can neither climb nor start at a root. */
static void push_file_name(lua_State *L, const char *name) {
    const char *part = name;
    for (size_t length; (length = strcspn(part, "./\\:")) != 0 && part[strspn(part, " ")] != part[length];
         part += length + 1) {
        if (part[length] == '.' || part[length] == '/') continue;
        if (part[length]) break;
        lua_pushfstring(L, "%s.lua", luaL_gsub(L, name, ".", "/"));
        lua_replace(L, -2);
        return;
    }
    refuse(L, "a name is like \"gun\" or \"parts.gun\", for a file in or under the script's own folder");
}

static const char *push_folder(lua_State *L, const Loading *script) {
    const char *path = script->path ? script->path : "";
    size_t length = strlen(path);
    while (length && path[length - 1] != '/' && path[length - 1] != '\\') length--;
    lua_pushlstring(L, path, length);
    return lua_tostring(L, -1);
}

/* Pushes the file's path as it is found from the folder of `script`. Then it pushes its text, or nil if it has run
 * already; or else why it cannot be read, and returns false. */
static bool find_from(lua_State *L, Runtime *runtime, const Loading *script) {
    lua_settop(L, FILE_AT);
    push_folder(L, script);
    lua_pushvalue(L, FILE_AT);
    lua_concat(L, 2);
    const char *path = lua_tostring(L, PATH_AT);
    if (push_result(L, path)) {
        lua_pop(L, 1);
        lua_pushnil(L);
        return true;
    }
    if (sfsm_leads_out_of(push_folder(L, sfl_first_script(script)), path))
        refuse(L, "a symbolic link leads it outside the script's folder");
    lua_pop(L, 1);
    return sfl_push_file(L, runtime, path);
}

/* The file is sought beside the script that asks for it, and then beside the one that was loaded, where Lua's own
 * `require` would look. */
static void find_file(lua_State *L, Runtime *runtime) {
    const Loading *script = runtime->loading;
    if (find_from(L, runtime, script) || (script->required_by && find_from(L, runtime, sfl_first_script(script))))
        return;
    refuse(L, lua_pushfstring(L, "%s; for a module of Lua's, trust the script: load it with env = _G",
                              lua_tostring(L, -1)));
}

/* Each script takes some of the C stack, so there is a limit even without a cycle. */
static void check_chain(lua_State *L, const Loading *script, const char *path) {
    int top = lua_gettop(L), depth = 0;
    lua_pushstring(L, path);
    for (; script; script = script->required_by, depth++) {
        lua_pushfstring(L, "%s requires %s", script->desc.name, lua_tostring(L, -1));
        lua_replace(L, -2);
        if (script->path && strcmp(script->path, path) == 0)
            sfl_error(L, "the scripts require each other in a cycle: %s", lua_tostring(L, -1));
    }
    if (depth >= SFSM_MAX_REQUIRES)
        sfl_error(L, "past the limit of %d scripts that require one another", (int)SFSM_MAX_REQUIRES);
    lua_settop(L, top);
}

/* The globals and the module's name are on the stack. */
static int run_required(lua_State *L, void *runtime) {
    sfl_push_chunk(L, runtime, ((Runtime *)runtime)->loading);
    lua_pushvalue(L, 1);
    sfl_set_environment(L);
    sfl_allow_compiling(L, lua_gettop(L), false);
    lua_pushvalue(L, -1);
    lua_pushvalue(L, 2);
    lua_call(L, 1, 1);
    return 2;
}

/* Adds the line of the `require` to the error on top. */
static SFL_NORETURN void fail_in_required(lua_State *L, const char *path) {
    if (lua_type(L, -1) != LUA_TSTRING) sfl_throw(L);
    luaL_where(L, 1);
    size_t length = lua_rawlen(L, -1); /* it ends with ": " */
    if (length > 2) {
        lua_pushlstring(L, lua_tostring(L, -1), length - 2);
        lua_pushfstring(L, "%s\n  in %s, which is required at %s", lua_tostring(L, -3), path, lua_tostring(L, -1));
    } else {
        lua_pop(L, 1);
    }
    sfl_throw(L);
}

static int require_script(lua_State *L, Runtime *runtime) {
    Loading *outer = runtime->loading;
    if (!outer || outer->required != lua_topointer(L, lua_upvalueindex(RESULTS_UPVALUE)))
        refuse(L, "it can require files only while it loads");
    if (!outer->path && !outer->desc.read && !sfl_push_load_option(L, runtime, "read"))
        refuse(L, "it was given as text, with no option 'read' to find files by");
    lua_settop(L, NAME_AT);
    push_file_name(L, lua_tostring(L, NAME_AT));
    find_file(L, runtime);
    const char *path = lua_tostring(L, PATH_AT);
    if (push_result(L, path)) return 1;
    check_chain(L, outer, path);

    Loading script = *outer;
    script.required_by = outer;
    script.path = script.desc.name = path;
    script.text = lua_tolstring(L, -1, &script.length);
    sfl_note_file(L, runtime, path, lua_gettop(L));
    lua_pushvalue(L, lua_upvalueindex(GLOBALS_UPVALUE));
    lua_pushvalue(L, NAME_AT);
    runtime->loading = &script;
    int status = sfl_try(L, runtime, run_required, runtime, 2, 2);
    runtime->loading = outer;
    if (status != LUA_OK) fail_in_required(L, path);
    sfl_note_chunk(L, runtime, lua_gettop(L) - 1);
    if (lua_isnil(L, -1)) lua_pushboolean(L, true);
    return keep_result(L, path);
}

static int restricted_require(lua_State *L) {
    const char *name = sfl_check_name(L, NAME_AT, "a module's name");
    const luaL_Reg *module = built_in;
    while (module->name && strcmp(module->name, name) != 0) module++;
    if (!module->name) return require_script(L, sfl_runtime(L));
    if (push_result(L, name)) return 1;
    lua_pushcfunction(L, module->func);
    lua_call(L, 0, 1);
    return keep_result(L, name);
}

void sfl_push_require(lua_State *L, Loading *loading) {
    lua_newtable(L);
    loading->required = lua_topointer(L, -1);
    lua_pushvalue(L, -2);
    lua_pushcclosure(L, restricted_require, GLOBALS_UPVALUE);
}
