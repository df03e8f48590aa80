/* Copies a body, flattening the classes that it inherits from. */
#include "body.h"

#include "../runtime/arguments.h"
#include "build.h"

/* Also stops a class that is its own base. */
enum { MAX_BASES = 100 };

/* Lists of lists can stand for far more items than they took to write. */
enum { MAX_SPLICED = SFSM_MAX_STATES + SFSM_MAX_TRIGGERS };

bool sfl_is_spliced_list(lua_State *L, int at) {
    if (!lua_istable(L, at)) return false;
    lua_pushnil(L);
    if (!lua_next(L, at)) return true;
    bool is_named = lua_type(L, -2) == LUA_TSTRING;
    lua_pop(L, 2);
    if (is_named) return false;
    ListShape shape = sfl_measure_list(L, at);
    return !shape.names && !shape.others;
}

/* The flat list that a list in a body stands for, while it is filled. */
typedef struct Splice {
    int at;
    int count, visited;
} Splice;

/* A table that has no keys of its own may still inherit those of a trigger. */
static bool inherits(lua_State *L, int at) {
    bool has_base = luaL_getmetafield(L, at, "__index") != LUA_TNIL;
    if (has_base) lua_pop(L, 1);
    return has_base;
}

static bool is_list(lua_State *L, int at) {
    return sfl_is_spliced_list(L, at) && (lua_rawlen(L, at) || !inherits(L, at));
}

static void copy_trigger(lua_State *L) {
    if (!lua_istable(L, -1)) return;
    sfl_push_body(L, lua_gettop(L), sfl_trigger_keys);
    lua_replace(L, -2);
}

/* A gap is copied too, so that building the chart finds it. */
static void splice_list(lua_State *L, Splice *splice, int at, int depth) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    if (depth > SFSM_MAX_NESTING)
        sfl_error(L, "a list in a body is past the limit of %d levels of nesting", (int)SFSM_MAX_NESTING);
    ListShape shape = sfl_measure_list(L, at);
    for (size_t index = 1; index <= (shape.gap ? shape.gap : shape.length); index++) {
        if (++splice->visited > MAX_SPLICED)
            sfl_error(L, "a list in a body is past the limit of %d items", (int)MAX_SPLICED);
        lua_rawgeti(L, at, (lua_Integer)index);
        if (is_list(L, at + 1)) {
            splice_list(L, splice, at + 1, depth + 1);
            lua_pop(L, 1);
        } else {
            copy_trigger(L);
            lua_rawseti(L, splice->at, ++splice->count);
        }
    }
    if (!shape.gap) return;
    lua_pushboolean(L, false);
    lua_rawseti(L, splice->at, ++splice->count);
}

/* Replaces an item of a body's list, on top, with what the body's copy should hold. */
static void copy_item(lua_State *L, const char *const *keys) {
    int at = lua_gettop(L);
    if (keys == sfl_trigger_keys) return;
    if (!is_list(L, at)) {
        copy_trigger(L);
        return;
    }
    lua_newtable(L);
    lua_insert(L, at);
    splice_list(L, &(Splice){.at = at}, at + 1, 1);
    lua_pop(L, 1);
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
    bool has_base = inherits(L, at);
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
