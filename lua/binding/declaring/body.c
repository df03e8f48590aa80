/* Copies a body, flattening the classes that it inherits from. */
#include "body.h"

#include "../runtime/arguments.h"
#include "build.h"

/* Also stops a class that is its own base. */
enum { MAX_BASES = 100 };

/* Replaces an item of a body's list, on top, with what the body's copy should hold. */
static void copy_item(lua_State *L, const char *const *keys) {
    if (keys == sfl_trigger_keys || !lua_istable(L, -1)) return;
    sfl_push_body(L, lua_gettop(L), sfl_trigger_keys);
    lua_replace(L, -2);
}

/* What class libraries put in a class: metamethods, and its base. */
static bool is_class_plumbing(lua_State *L, int key_at, bool has_base) {
    const char *key = sfl_to_name(L, key_at);
    return key && (strncmp(key, "__", 2) == 0 || (has_base && strcmp(key, "super") == 0));
}

static void inherit_key(lua_State *L, int at, int copy_at, const char *key) {
    (void)lua_getfield(L, at, key);
    lua_setfield(L, copy_at, key);
}

/* A base may have helpers of any name, so only our keys are taken. So are other libraries' names for them, which are
 * then refused and not ignored; but for `init`, which is many class libraries' constructor. */
static void inherit_keys(lua_State *L, int at, int copy_at, const char *const *keys) {
    for (; *keys; keys++) {
        inherit_key(L, at, copy_at, *keys);
        for (const ForeignKey *key = sfl_foreign_keys; key->theirs; key++)
            if (strcmp(key->ours, *keys) == 0 && strcmp(key->theirs, "init") != 0)
                inherit_key(L, at, copy_at, key->theirs);
    }
}

static void inherit_items(lua_State *L, int at, int copy_at, const char *const *keys) {
    size_t count = sfl_measure_list(L, at).length;
    lua_pushvalue(L, at);
    for (int bases = 0; luaL_getmetafield(L, -1, "__index") == LUA_TTABLE; bases++) {
        if (bases == MAX_BASES) sfl_error(L, "a table inherits through more than %d metatables", MAX_BASES);
        lua_replace(L, -2);
        for (int index = 1; lua_rawgeti(L, -1, index) != LUA_TNIL; index++) {
            copy_item(L, keys);
            lua_rawseti(L, copy_at, (int)++count);
        }
        lua_pop(L, 1);
    }
}

void sfl_push_body(lua_State *L, int at, const char *const *keys) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    bool has_base = luaL_getmetafield(L, at, "__index") != LUA_TNIL;
    if (has_base) lua_pop(L, 1);
    lua_createtable(L, 0, 4);
    int copy_at = lua_gettop(L), key_at = copy_at + 1;
    for (lua_pushnil(L); lua_next(L, at); lua_settop(L, key_at)) {
        if (is_class_plumbing(L, key_at, has_base)) continue;
        if (lua_type(L, key_at) == LUA_TNUMBER) copy_item(L, keys);
        lua_pushvalue(L, key_at);
        lua_insert(L, -2);
        lua_rawset(L, copy_at);
    }
    if (!has_base) return;
    inherit_keys(L, at, copy_at, keys);
    inherit_items(L, at, copy_at, keys);
    lua_settop(L, copy_at);
}
