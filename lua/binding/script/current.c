/* Reads the options of the script that is loading. */
#include "current.h"
#include "../runtime/arguments.h"

bool sfl_push_load_option(lua_State *L, const Runtime *runtime, const char *key) {
    sfl_push_ref(L, runtime, REF_OPTIONS);
    bool given = sfl_push_option(L, lua_gettop(L), key, LUA_TNONE);
    lua_replace(L, -2);
    return given;
}
