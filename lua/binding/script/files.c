/* Reads files, from the disk, from a LÖVE game, or through a load's `read`. */
#include "files.h"

#include <errno.h>
#include <stdio.h>

#include "../../../src/base/file.h"
#include "../runtime/arguments.h"
#include "current.h"

static bool cannot_read(lua_State *L, const char *path, const char *reason) {
    lua_pushfstring(L, "cannot read %s: %s", path, reason);
    return false;
}

/* It stops just past the limit, since a file may have no end. */
static int read_all(lua_State *L, void *file) {
    luaL_Buffer buffer;
    luaL_buffinit(L, &buffer);
    char piece[4096];
    for (size_t total = 0, count = 1; count && total <= SFSM_MAX_FILE; total += count) {
        count = fread(piece, 1, sizeof piece, file);
        luaL_addlstring(&buffer, piece, count);
    }
    luaL_pushresult(&buffer);
    return 1;
}

static bool within_limit(lua_State *L, const char *path) {
    if (lua_rawlen(L, -1) <= SFSM_MAX_FILE) return true;
    lua_pop(L, 1);
    return cannot_read(L, path, "it is past the limit of 64 MiB");
}

static bool push_disk_file(lua_State *L, Runtime *runtime, const char *path) {
    FILE *file = sfi_open_file(path);
    if (!file) return cannot_read(L, path, strerror(errno));
    int status = sfl_try(L, runtime, read_all, file, 0, 1);
    int problem = ferror(file) ? errno : 0;
    fclose(file);
    if (status != LUA_OK) sfl_throw(L);
    if (!problem) return within_limit(L, path);
    lua_pop(L, 1);
    return cannot_read(L, path, strerror(problem));
}

/* Pushes the path without its "./" and "folder/../", which archives such as LÖVE's do not understand. */
static void push_direct_path(lua_State *L, const char *path) {
    char *direct = sfl_new_userdata(L, strlen(path) + 1);
    size_t length = 0, fixed = 0; /* ".." cannot take back the first `fixed` bytes: a root, or other ".." */
    while (*path) {
        const char *slash = strchr(path, '/');
        size_t size = slash ? (size_t)(slash - path) + 1 : strlen(path);
        bool up = size == 3 && memcmp(path, "../", 3) == 0;
        if (up && length > fixed) {
            for (length--; length > fixed && direct[length - 1] != '/';) length--;
        } else if (size != 2 || memcmp(path, "./", 2) != 0) {
            memcpy(direct + length, path, size);
            length += size;
            if (up || *path == '/') fixed = length;
        }
        path += size;
    }
    lua_pushlstring(L, direct, length);
    lua_replace(L, -2);
}

bool sfl_push_from_function(lua_State *L, const char *path) {
    push_direct_path(L, path);
    lua_call(L, 1, 2);
    if (lua_type(L, -2) == LUA_TSTRING) {
        lua_pop(L, 1);
        return within_limit(L, path);
    }
    const char *reason = lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "no such file";
    /* io.open's messages start with the path. */
    size_t length = strlen(path);
    if (strncmp(reason, path, length) == 0 && strncmp(reason + length, ": ", 2) == 0) reason += length + 2;
    cannot_read(L, path, reason);
    lua_replace(L, -3);
    lua_pop(L, 1);
    return false;
}

/* Pushes love.filesystem.read if this is LÖVE, and otherwise nothing. */
static bool push_love_reader(lua_State *L) {
    int top = lua_gettop(L);
    bool found = lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE) == LUA_TTABLE &&
                 sfl_push_raw(L, top + 1, "love.filesystem") == LUA_TTABLE &&
                 sfl_push_raw(L, top + 2, "read") == LUA_TFUNCTION;
    if (found) lua_replace(L, top + 1);
    lua_settop(L, top + found);
    return found;
}

/* LÖVE's `require` finds a game's files in its folder or archive, wherever it was started, and so must we. */
bool sfl_push_game_file(lua_State *L, Runtime *runtime, const char *path) {
    if (*path != '/' && push_love_reader(L)) {
        if (sfl_push_from_function(L, path)) return true;
        lua_pop(L, 1);
    }
    return push_disk_file(L, runtime, path);
}

bool sfl_push_file(lua_State *L, Runtime *runtime, const char *path) {
    const Loading *loading = runtime->loading;
    if (loading && loading->desc.read) {
        push_direct_path(L, path);
        sfsm_value text = loading->desc.read(loading->desc.user, lua_tostring(L, -1));
        lua_pop(L, 1);
        if (text.type != SFSM_TEXT) return cannot_read(L, path, "no such file");
        lua_pushlstring(L, text.as.text, text.length);
        return within_limit(L, path);
    }
    if (sfl_push_load_option(L, runtime, "read")) return sfl_push_from_function(L, path);
    lua_pop(L, 1);
    return sfl_push_game_file(L, runtime, path);
}
