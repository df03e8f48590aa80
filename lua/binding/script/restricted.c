/* Keeps the set of restricted scripts' chunk names, and looks for them on the call stack. */
#include "restricted.h"
#include "../runtime/arguments.h"

void sfl_restrict_chunk(lua_State *L, const Runtime *runtime, const char *chunk) {
    if (sfl_push_ref(L, runtime, REF_RESTRICTED) != LUA_TTABLE) {
        lua_pop(L, 1);
        lua_newtable(L);
        lua_pushvalue(L, -1);
        sfl_set_ref(L, runtime, REF_RESTRICTED);
    }
    lua_pushboolean(L, true);
    lua_setfield(L, -2, chunk);
    lua_pop(L, 1);
}

/* The nearest Lua function decides. A script can also hand a method to the library as a callback, so inside the
 * library that function must be the direct caller. */
bool sfl_caller_is_restricted(lua_State *L) {
    const Runtime *runtime = sfl_runtime(L);
    int top = lua_gettop(L);
    bool any = sfl_push_ref(L, runtime, REF_RESTRICTED) == LUA_TTABLE;
    bool inside = runtime->depth || runtime->job, restricted = any && inside;
    lua_Debug caller;
    for (int level = 1; any && lua_getstack(L, level, &caller) && lua_getinfo(L, "S", &caller); level++) {
        bool is_lua = *caller.what != 'C';
        if (is_lua) restricted = sfl_push_raw(L, top + 1, caller.source) != LUA_TNIL;
        if (is_lua || inside) break;
    }
    lua_settop(L, top);
    return restricted;
}
