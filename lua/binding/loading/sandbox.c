/* Builds a restricted script's globals from lists of names, so that nothing that a host adds to Lua's libraries comes
 * along. A few functions are wrapped: those that could reach the host, or loop where no hook can stop them. */
#include "sandbox.h"

#include "../declaring/declare.h"
#include "../runtime/arguments.h"
#include "../runtime/chart.h"
#include "../script/guard.h"
#include "../script/restricted.h"
#include "require.h"

static int kernels(lua_State *L) {
    lua_newtable(L);
    for (int i = 0; sfsm_kernel_name((size_t)i); i++) {
        lua_pushstring(L, sfsm_kernel_name((size_t)i));
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

int sfl_open_restricted(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"chart", sfl_declare_chart}, {"state", sfl_declare_restricted_state}, {"kernels", kernels}, {NULL, NULL}};
    lua_newtable(L);
    luaL_setfuncs(L, functions, 0);
    lua_pushliteral(L, SFSM_VERSION);
    lua_setfield(L, -2, "version");
    return 1;
}

enum { LONGEST_LIST = 1 << 24 };

static int call_original(lua_State *L) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_gettop(L);
}

/* The metatable of strings leads to the host's own `string`. */
static int safe_getmetatable(lua_State *L) {
    if (lua_istable(L, 1)) return call_original(L);
    lua_pushnil(L);
    return 1;
}

/* A finaliser would run later, at a time of nobody's choosing and with no limit. */
static int safe_setmetatable(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_settop(L, 2);
    if (lua_istable(L, 2) && sfl_push_raw(L, 2, "__gc") != LUA_TNIL)
        sfl_error(L, "a restricted script cannot use __gc");
    lua_settop(L, 2);
    return call_original(L);
}

/* Hooks are off while the handler of a hook's error runs. */
static int safe_handler(lua_State *L) {
    const Runtime *runtime = sfl_find_runtime(L);
    return runtime && runtime->guard && runtime->guard->excess ? 1 : call_original(L);
}

static int wrap_handler(lua_State *L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_settop(L, 1);
    lua_pushcclosure(L, safe_handler, 1);
    return 1;
}

/* Replaces the host's xpcall, on top. The wrapper is Lua, so that a routine can wait inside it. */
static void wrap_xpcall(lua_State *L) {
    static const char source[] =
        "local xpcall, wrap = ... return function(f, h, ...) return xpcall(f, wrap(h), ...) end";
    static const char chunk[] = "=stackfsm";
    sfl_restrict_chunk(L, sfl_runtime(L), chunk);
    if (luaL_loadbuffer(L, source, sizeof source - 1, chunk) != LUA_OK) sfl_throw(L);
    sfl_allow_compiling(L, -1, false);
    lua_insert(L, -2);
    lua_pushcfunction(L, wrap_handler);
    lua_call(L, 2, 1);
}

static int safe_rep(lua_State *L) {
    size_t length, separator;
    luaL_checklstring(L, 1, &length);
    luaL_checknumber(L, 2);
    luaL_optlstring(L, 3, "", &separator);
    if (length || separator) return call_original(L);
    lua_settop(L, 1);
    return 1;
}

static int safe_list_function(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    if (luaL_getmetafield(L, 1, "__len") != LUA_TNIL || lua_rawlen(L, 1) > LONGEST_LIST)
        sfl_error(L, "in a restricted script, a list has no __len and at most %d items", LONGEST_LIST);
    return call_original(L);
}

static int within_range(lua_State *L, double first, double last) {
    if (!(last - first <= LONGEST_LIST))
        sfl_error(L, "in a restricted script, a range has at most %d items", LONGEST_LIST);
    return safe_list_function(L);
}

static int safe_move(lua_State *L) { return within_range(L, luaL_checknumber(L, 2), luaL_checknumber(L, 3)); }
static int safe_concat(lua_State *L) { return within_range(L, luaL_optnumber(L, 3, 1), luaL_optnumber(L, 4, 0)); }

/* A name with no wrapper is copied as it is. One that this Lua lacks is left out. */
static const luaL_Reg base_names[] = {
    {"_VERSION", NULL}, {"assert", NULL},   {"error", NULL},    {"getmetatable", safe_getmetatable},
    {"ipairs", NULL},   {"next", NULL},     {"pairs", NULL},    {"pcall", NULL},
    {"print", NULL},    {"rawequal", NULL}, {"rawget", NULL},   {"rawlen", NULL},
    {"rawset", NULL},   {"select", NULL},   {"tonumber", NULL}, {"setmetatable", safe_setmetatable},
    {"tostring", NULL}, {"type", NULL},     {"unpack", NULL},   {"xpcall", NULL},
    {NULL, NULL}};

static const luaL_Reg math_names[] = {
    {"abs", NULL}, {"acos", NULL}, {"asin", NULL},       {"atan", NULL},       {"atan2", NULL}, {"ceil", NULL},
    {"cos", NULL}, {"deg", NULL},  {"exp", NULL},        {"floor", NULL},      {"fmod", NULL},  {"huge", NULL},
    {"log", NULL}, {"max", NULL},  {"maxinteger", NULL}, {"mininteger", NULL}, {"min", NULL},   {"modf", NULL},
    {"pi", NULL},  {"pow", NULL},  {"rad", NULL},        {"random", NULL},     {"sin", NULL},   {"sqrt", NULL},
    {"tan", NULL}, {"type", NULL}, {"tointeger", NULL},  {"ult", NULL},        {NULL, NULL}};

static const luaL_Reg string_names[] = {
    {"byte", NULL}, {"char", NULL},    {"find", NULL},  {"format", NULL}, {"gmatch", NULL},   {"gsub", NULL},
    {"len", NULL},  {"lower", NULL},   {"match", NULL}, {"pack", NULL},   {"packsize", NULL}, {"rep", safe_rep},
    {"sub", NULL},  {"reverse", NULL}, {"upper", NULL}, {"unpack", NULL}, {NULL, NULL}};

static const luaL_Reg table_names[] = {
    {"concat", safe_concat},        {"insert", safe_list_function}, {"move", safe_move}, {"pack", NULL},
    {"remove", safe_list_function}, {"sort", safe_list_function},   {"unpack", NULL},    {NULL, NULL}};

static const luaL_Reg utf8_names[] = {{"char", NULL}, {"charpattern", NULL}, {"codepoint", NULL}, {"codes", NULL},
                                      {"len", NULL},  {"offset", NULL},      {NULL, NULL}};

/* Pushes a copy of a library, or nil if the host has not opened it. */
static void push_library(lua_State *L, const char *library, const luaL_Reg *names) {
    int top = lua_gettop(L);
    if (lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE) != LUA_TTABLE ||
        sfl_push_raw(L, top + 1, library) != LUA_TTABLE) {
        lua_settop(L, top);
        lua_pushnil(L);
        return;
    }
    lua_newtable(L);
    for (; names->name; names++) {
        if (sfl_push_raw(L, top + 2, names->name) == LUA_TFUNCTION && names->func) lua_pushcclosure(L, names->func, 1);
        lua_setfield(L, -2, names->name);
    }
    lua_replace(L, top + 1);
    lua_pop(L, 1);
}

static void add_library(lua_State *L, const char *library, const luaL_Reg *names) {
    push_library(L, library, names);
    lua_setfield(L, -2, library);
}

void sfl_push_sandbox(lua_State *L, Loading *loading) {
    push_library(L, "_G", base_names);
    if (lua_isnil(L, -1)) {
        lua_pop(L, 1);
        lua_newtable(L);
    }
    if (lua_getfield(L, -1, "xpcall") != LUA_TNIL) wrap_xpcall(L);
    lua_setfield(L, -2, "xpcall");
    add_library(L, "math", math_names);
    add_library(L, "string", string_names);
    add_library(L, "table", table_names);
    add_library(L, "utf8", utf8_names);
    sfl_push_require(L, loading);
    lua_setfield(L, -2, "require");
    lua_pushvalue(L, -1);
    lua_setfield(L, -2, "_G");
}

/* The other metamethods convert strings in arithmetic. */
void sfl_push_string_metatable(lua_State *L) {
    lua_newtable(L);
    int copy_at = lua_gettop(L);
    lua_pushliteral(L, "");
    if (lua_getmetatable(L, -1)) sfl_copy_pairs(L, lua_gettop(L), copy_at);
    lua_settop(L, copy_at);
    push_library(L, "string", string_names);
    lua_setfield(L, copy_at, "__index");
}
