/* Reads files, from the disk or through a load's `read`. */
#include "files.h"

#include <errno.h>
#include <stdio.h>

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

bool sfl_push_disk_file(lua_State *L, Runtime *runtime, const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) return cannot_read(L, path, strerror(errno));
    int status = sfl_try(L, runtime, read_all, file, 0, 1);
    int problem = ferror(file) ? errno : 0;
    fclose(file);
    if (status != LUA_OK) sfl_throw(L);
    if (!problem) return within_limit(L, path);
    lua_pop(L, 1);
    return cannot_read(L, path, strerror(problem));
}

bool sfl_push_from_function(lua_State *L, const char *path) {
    lua_pushstring(L, path);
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

bool sfl_push_file(lua_State *L, Runtime *runtime, const char *path) {
    const Loading *loading = runtime->loading;
    if (loading && loading->desc.read) {
        sfsm_value text = loading->desc.read(loading->desc.user, path);
        if (text.type != SFSM_TEXT) return cannot_read(L, path, "no such file");
        lua_pushlstring(L, text.as.text, text.length);
        return within_limit(L, path);
    }
    if (sfl_push_load_option(L, runtime, "read")) return sfl_push_from_function(L, path);
    lua_pop(L, 1);
    return sfl_push_disk_file(L, runtime, path);
}
