/* A Lua state that shares one allocator with the core, for tests that count or refuse the memory of both. */
#ifndef TESTS_LUA_HEAP_H
#define TESTS_LUA_HEAP_H

#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>

#include "stackfsm_lua.h"
#include "support.h"

static inline void *allocate_for_lua(void *user, void *block, size_t old_size, size_t new_size) {
    const sfsm_allocator *allocator = user;
    /* LuaJIT can be wrong about a block's size once memory has run out. */
    if (LUA_VERSION_NUM == 501 && block) old_size = heap_block_size(block);
    return block || new_size ? allocator->resize(allocator->user, block, block ? old_size : 0, new_size) : NULL;
}

/* Runs a file under tests/, and leaves what it returns on the stack. */
static inline lua_State *open_lua_in(sfsm_allocator *allocator, const char *file) {
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/tests/%s", getenv("SOURCE_ROOT"), file);
#if LUA_VERSION_NUM >= 505
    lua_State *L = lua_newstate(allocate_for_lua, allocator, 0);
#else
    lua_State *L = lua_newstate(allocate_for_lua, allocator);
#endif
    luaL_openlibs(L);
    sfsm_lua_open(L, allocator);
    if (luaL_dofile(L, path)) fail_msg("%s", lua_tostring(L, -1));
    return L;
}

#endif
