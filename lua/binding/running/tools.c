/* Calls the tools that are written in Lua, for the methods that stand for them. */
#include "../script/restricted.h"
#include "methods.h"

int sfl_call_tool(lua_State *L, const char *name) {
    if (sfl_caller_is_restricted(L))
        sfl_error(L, "a restricted script cannot use '%s', which reads files and runs programs", name);
    lua_getglobal(L, "require");
    if (lua_isnil(L, -1)) sfl_error(L, "this needs the module '%s', and there is no `require`", name);
    lua_pushstring(L, name);
    lua_call(L, 1, 1);
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_gettop(L);
}
