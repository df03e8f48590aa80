/* What differs between Lua 5.4's releases, Lua 5.5 and LuaJIT, and between compilers. The binding is written for 5.4.
 */
#ifndef SFL_COMPAT_H
#define SFL_COMPAT_H

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined(__GNUC__)
#define SFL_LIKELY(x) __builtin_expect(!!(x), 1)
#define SFL_INLINE inline __attribute__((always_inline))
#define SFL_NOINLINE __attribute__((noinline))
#define SFL_COLD __attribute__((noinline, cold))
#define SFL_NORETURN __attribute__((noreturn, cold))
#define SFL_STACK_PLACE() ((uintptr_t)__builtin_frame_address(0))
#else
#define SFL_LIKELY(x) (x)
#define SFL_INLINE inline
#define SFL_NOINLINE
#define SFL_COLD
#define SFL_NORETURN __declspec(noreturn)
#define SFL_STACK_PLACE() ((uintptr_t) & (char){0})
#endif

#if LUA_VERSION_NUM == 504 || LUA_VERSION_NUM == 505

/* Variables, times and saves are doubles and 64-bit integers, which narrower numbers would round or wrap in silence. */
#if LUA_FLOAT_TYPE == LUA_FLOAT_FLOAT || LUA_MAXINTEGER < 0x7FFFFFFFFFFFFFFF
#error "stackfsm needs a Lua with 64-bit numbers: build Lua without LUA_32BITS"
#endif

/* Raises if the running Lua has another version, or other numbers, than the one that this was compiled for. */
static inline void sfl_check_lua(lua_State *L) { luaL_checkversion(L); }

static inline lua_State *sfl_new_state(lua_Alloc allocate, void *user) {
#if LUA_VERSION_NUM == 505
    return lua_newstate(allocate, user, luaL_makeseed(NULL));
#else
    return lua_newstate(allocate, user);
#endif
}

enum { SFL_IS_LUAJIT = 0, SFL_HAS_INTEGERS = 1, SFL_KNOWS_BLOCK_SIZES = 1 };

#if LUA_VERSION_NUM == 505
/* Where 5.4 raises for lack of memory, 5.5 returns NULL. */
static inline const char *sfl_push_formatted(lua_State *L, const char *format, va_list arguments) {
    const char *text = lua_pushvfstring(L, format, arguments);
    if (text) return text;
    lua_pushliteral(L, "not enough memory");
    lua_error(L);
    return NULL;
}
#define lua_pushvfstring sfl_push_formatted
#endif

static inline void *sfl_new_userdata(lua_State *L, size_t size) { return lua_newuserdatauv(L, size, 1); }
static inline void sfl_push_user_table(lua_State *L, int at) { lua_getiuservalue(L, at, 1); }
static inline void sfl_set_user_table(lua_State *L, int at) { lua_setiuservalue(L, at, 1); }

/* Equal for equal short strings, and for no other value that is alive. */
static inline const void *sfl_string_address(lua_State *L, int at) { return lua_topointer(L, at); }

/* Pops the table in which the chunk under it is to run. */
static inline void sfl_set_environment(lua_State *L) { lua_setupvalue(L, -2, 1); }

static inline int sfl_resume(lua_State *thread, lua_State *from, int count) {
    int results;
    int status = lua_resume(thread, from, count, &results);
    if (status == LUA_YIELD) lua_pop(thread, results);
    return status;
}

/* A method that ends in `return sfl_yield(L)` must be given to sfl_make_yielding, with its table on top. */
static inline int sfl_yield(lua_State *L) { return lua_yield(L, 0); }
static inline void sfl_make_yielding(lua_State *L, const char *method) { (void)L, (void)method; }

/* Closes a stopped coroutine's to-be-closed variables. An error is left on top of it. */
static inline int sfl_close_thread(lua_State *thread, lua_State *from) {
#if LUA_VERSION_RELEASE_NUM >= 50406
    return lua_closethread(thread, from);
#elif LUA_VERSION_RELEASE_NUM == 50405
    return lua_resetthread(thread, from);
#else
    (void)from;
    return lua_resetthread(thread);
#endif
}

/* Calls `fn` with `data` as a light userdata. Not even the call itself can raise. */
static inline int sfl_protect(lua_State *L, lua_CFunction fn, void *data) {
    lua_pushcfunction(L, fn);
    lua_pushlightuserdata(L, data);
    return lua_pcall(L, 1, 0, 0);
}

static inline void sfl_allow_compiling(lua_State *L, int chunk_at, bool allowed) {
    (void)L, (void)chunk_at, (void)allowed;
}

static inline bool sfl_collector_runs(lua_State *L) { return lua_gc(L, LUA_GCISRUNNING, 0) == 1; }
static inline bool sfl_is_cdata(lua_State *L, int at) { return (void)L, (void)at, false; }

#elif LUA_VERSION_NUM == 501

#include <luajit.h>

/* LuaJIT frees a closure as if it were smaller, if memory ran out while it was being made. */
enum { SFL_IS_LUAJIT = 1, SFL_HAS_INTEGERS = 0, SFL_KNOWS_BLOCK_SIZES = 0, SFL_TCDATA = 10 };

#define LUA_LOADED_TABLE "_LOADED"
#define lua_rawlen lua_objlen
#define lua_isinteger(L, at) ((void)(L), (void)(at), 0)
#define lua_pushglobaltable(L) lua_pushvalue(L, LUA_GLOBALSINDEX)

/* In 5.4 these return the type of what they push. */
#define lua_rawget(L, at) (lua_rawget(L, at), lua_type(L, -1))
#define lua_rawgeti(L, at, n) (lua_rawgeti(L, at, (int)(n)), lua_type(L, -1))
#define lua_getfield(L, at, key) (lua_getfield(L, at, key), lua_type(L, -1))
#define luaL_getmetafield(L, at, key) (luaL_getmetafield(L, at, key) ? lua_type(L, -1) : LUA_TNIL)

static inline void sfl_check_lua(lua_State *L) { (void)L; }
static inline lua_State *sfl_new_state(lua_Alloc allocate, void *user) { return lua_newstate(allocate, user); }

static inline int lua_absindex(lua_State *L, int at) {
    return at > 0 || at <= LUA_REGISTRYINDEX ? at : lua_gettop(L) + 1 + at;
}

static inline int lua_rawgetp(lua_State *L, int at, const void *key) {
    lua_pushlightuserdata(L, (void *)key);
    return lua_rawget(L, at < 0 && at > LUA_REGISTRYINDEX ? at - 1 : at);
}

static inline void lua_rawsetp(lua_State *L, int at, const void *key) {
    at = lua_absindex(L, at);
    lua_pushlightuserdata(L, (void *)key);
    lua_insert(L, -2);
    lua_rawset(L, at);
}

static inline void *sfl_new_userdata(lua_State *L, size_t size) { return lua_newuserdata(L, size); }
static inline void sfl_push_user_table(lua_State *L, int at) { lua_getfenv(L, at); }
static inline void sfl_set_user_table(lua_State *L, int at) { lua_setfenv(L, at); }

static inline const void *sfl_string_address(lua_State *L, int at) {
    return lua_type(L, at) == LUA_TSTRING ? lua_tostring(L, at) : NULL;
}

static inline void sfl_set_environment(lua_State *L) { lua_setfenv(L, -2); }

static inline int sfl_resume(lua_State *thread, lua_State *from, int count) {
    (void)from;
    int status = lua_resume(thread, count);
    if (status == LUA_YIELD) lua_settop(thread, 0);
    return status;
}

/* lua_yield takes a coroutine that a finaliser has resumed for a hook, and corrupts it. So Lua code does the yielding.
 */
static inline int sfl_yield(lua_State *L) { return (void)L, 0; }

static inline void sfl_make_yielding(lua_State *L, const char *method) {
    static const char source[] = "local pcall, error, method, yield = pcall, error, ...\n"
                                 "return function(...)\n"
                                 "  local ok, problem = pcall(method, ...)\n"
                                 "  if not ok then error(problem, 2) end\n"
                                 "  return yield()\n"
                                 "end";
    if (luaL_loadbuffer(L, source, sizeof source - 1, "=stackfsm") != LUA_OK) lua_error(L);
    (void)lua_getfield(L, -2, method);
    luaL_findtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE "." LUA_COLIBNAME, 0);
    (void)lua_getfield(L, -1, "yield");
    lua_replace(L, -2);
    lua_call(L, 2, 1);
    lua_setfield(L, -2, method);
}

static inline int sfl_close_thread(lua_State *thread, lua_State *from) { return (void)thread, (void)from, LUA_OK; }

static inline int sfl_protect(lua_State *L, lua_CFunction fn, void *data) { return lua_cpcall(L, fn, data); }

/* Compiled code calls no hook, so nothing could stop its loops. */
static inline void sfl_allow_compiling(lua_State *L, int chunk_at, bool allowed) {
    luaJIT_setmode(L, chunk_at, LUAJIT_MODE_ALLFUNC | (allowed ? LUAJIT_MODE_ON : LUAJIT_MODE_OFF));
}

static inline bool sfl_collector_runs(lua_State *L) { return lua_gc(L, LUA_GCISRUNNING, 0) == 1; }
static inline bool sfl_is_cdata(lua_State *L, int at) { return lua_type(L, at) == SFL_TCDATA; }

struct SflText {
    const char *bytes;
    size_t length;
};

static inline int sfl_register_text(lua_State *L) {
    const struct SflText *text = lua_touserdata(L, 1);
    lua_pushlstring(L, text->bytes, text->length);
    lua_rawset(L, LUA_REGISTRYINDEX);
    return 0;
}

/* 5.4 copies a text and then collects. LuaJIT collects first, when a finaliser could free or overwrite the text. */
static inline void sfl_push_text_at_once(lua_State *L, const char *text, size_t length) {
    char copy[512];
    if (length <= sizeof copy) {
        lua_pushlstring(L, length ? memcpy(copy, text, length) : "", length);
        return;
    }
    void *user;
    lua_Alloc allocate = lua_getallocf(L, &user);
    char *long_copy = allocate(user, NULL, 0, length);
    if (!long_copy) {
        lua_pushliteral(L, "not enough memory");
        lua_error(L);
        return;
    }
    struct SflText whole = {memcpy(long_copy, text, length), length};
    int status = lua_cpcall(L, sfl_register_text, &whole);
    allocate(user, long_copy, length, 0);
    if (status != LUA_OK) lua_error(L);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &whole);
    lua_pushnil(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &whole);
}

static inline void sfl_push_string_at_once(lua_State *L, const char *text) {
    if (text)
        sfl_push_text_at_once(L, text, strlen(text));
    else
        lua_pushnil(L);
}

#define lua_pushlstring sfl_push_text_at_once
#define lua_pushstring sfl_push_string_at_once

#else
#error "stackfsm needs Lua 5.4, Lua 5.5 or LuaJIT 2.1"
#endif

/* Does the collector's work for so many new bytes. */
static inline void sfl_step_collector(lua_State *L, size_t bytes) {
#if LUA_VERSION_NUM == 505
    lua_gc(L, LUA_GCSTEP, bytes);
#else
    lua_gc(L, LUA_GCSTEP, (int)(bytes / 1024 % INT32_MAX));
#endif
}

/* Whether the value is a whole number, of either kind. */
static inline bool sfl_to_whole(lua_State *L, int at, int64_t *out) {
    if (lua_isinteger(L, at)) {
        *out = (int64_t)lua_tointeger(L, at);
        return true;
    }
    double number = lua_tonumber(L, at);
    if (lua_type(L, at) != LUA_TNUMBER || !(number >= -0x1p63 && number < 0x1p63)) return false;
    *out = (int64_t)number;
    return (double)*out == number;
}

static inline void sfl_push_whole(lua_State *L, int64_t whole) {
    if (SFL_HAS_INTEGERS)
        lua_pushinteger(L, (lua_Integer)whole);
    else
        lua_pushnumber(L, (double)whole);
}

/* Whole numbers become integers, as far as a double counts exactly. */
static inline void sfl_push_number(lua_State *L, double number) {
    if (SFL_HAS_INTEGERS && number >= -0x1p53 && number <= 0x1p53 && (double)(int64_t)number == number)
        lua_pushinteger(L, (lua_Integer)number);
    else
        lua_pushnumber(L, number);
}

#endif
