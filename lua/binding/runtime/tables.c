/* Reads Lua tables for the core: one field at a time for strings, and whole for saves. */
#include "tables.h"

#include "faults.h"
#include "values.h"

static Runtime *runtime_of(sfsm_value value) { return ((const Host *)value.as.host)->runtime; }

/* Making a Lua string can raise, so names are cached by the address that the core gives. */
static int key_slot(sfsm_value key) { return (int)((uint32_t)(uintptr_t)key.as.text * 2654435761U >> 16) % KEY_COUNT; }

/* Pushes the field of the table on top, if that needs no protection. */
static bool push_field_at_once(CoreCall *core_call, sfsm_value key) {
    lua_State *L = core_call->L;
    if (key.type != SFSM_TEXT || !lua_istable(L, -1)) return false;
    const struct Key *known = &core_call->runtime->keys[key_slot(key)];
    if (!known->text || known->length != key.length || memcmp(known->text, key.as.text, key.length) != 0) return false;
    sfl_push_ref(L, core_call->runtime, REF_KEYS);
    lua_rawgeti(L, -1, key_slot(key) + 1);
    if (lua_rawget(L, -3) != LUA_TNIL || !lua_getmetatable(L, -3)) return true;
    lua_pop(L, 3);
    return false;
}

static int push_field(CoreCall *core_call, void *data) {
    lua_State *L = core_call->L;
    const sfsm_value *key = data;
    if (lua_isnil(L, 2)) return 1;
    sfl_push_copy(core_call, *key);
    if (key->type == SFSM_TEXT) {
        core_call->runtime->keys[key_slot(*key)] = (struct Key){lua_tostring(L, -1), key->length};
        sfl_push_ref(L, core_call->runtime, REF_KEYS);
        lua_pushvalue(L, -2);
        lua_rawseti(L, -2, key_slot(*key) + 1);
        lua_pop(L, 1);
    }
    core_call->runtime->core_call = NULL; /* an __index function may run */
    lua_gettable(L, 2);
    return 1;
}

sfsm_value sfl_read_field(sfsm_value self, sfsm_value key, sfsm_machine *asker) {
    Visit visit;
    sfsm_value field = sfsm_nil();
    if (!sfl_visit(&visit, runtime_of(self), NULL)) return field;
    CoreCall *core_call = visit.core_call;
    sfl_push_handle(core_call, self);
    if (push_field_at_once(core_call, key) || sfl_try_in(core_call, push_field, &key, 1, 1) == LUA_OK)
        field = sfl_pop_result(core_call);
    else if (asker)
        sfl_fail(core_call, asker);
    sfl_end_visit(&visit);
    return field;
}

bool sfl_is_plain_table(lua_State *L, int at) {
    if (!lua_istable(L, at)) return false;
    if (!lua_getmetatable(L, at)) return true;
    int top = lua_gettop(L), keys = 0, marks = 0;
    for (lua_pushnil(L); keys == marks && lua_next(L, top); lua_pop(L, 1)) {
        keys++;
        marks += lua_type(L, -2) == LUA_TSTRING && strncmp(lua_tostring(L, -2), "__json", 6) == 0;
    }
    lua_settop(L, top - 1);
    return marks > 0 && marks == keys;
}

/* A record's keys are doubles, so a table with a key that one would round is not plain data. */
static sfsm_value lend_key(CoreCall *core_call, int at) {
    sfsm_value value = sfl_lend(core_call, at);
    return value.type == SFSM_NUMBER && value.length ? sfl_lend_handle(core_call, at, 0) : value;
}

static sfsm_status copy_items(CoreCall *core_call, int table_at, sfsm_record *out) {
    lua_State *L = core_call->L;
    if (!sfl_is_plain_table(L, table_at)) return SFSM_INVALID;
    sfsm_status status = SFSM_OK;
    for (lua_pushnil(L); status == SFSM_OK && lua_next(L, table_at); lua_pop(L, 1))
        status = sfsm_record_set(out, lend_key(core_call, table_at + 1), sfl_lend(core_call, table_at + 2));
    return status;
}

sfsm_status sfl_to_record(sfsm_value self, sfsm_record *out) {
    Visit visit;
    if (!sfl_visit(&visit, runtime_of(self), NULL)) return runtime_of(self)->closed ? SFSM_INVALID : SFSM_NO_MEMORY;
    sfl_push_handle(visit.core_call, self);
    sfsm_status status = copy_items(visit.core_call, lua_gettop(visit.core_call->L), out);
    sfl_end_visit(&visit);
    return status;
}

/* Only adding a key can fail, so keys are removed last. */
static int replace_items(CoreCall *core_call, void *items) {
    lua_State *L = core_call->L;
    if (!lua_istable(L, 2)) return 0;
    sfsm_value key, value;
    for (size_t cursor = 0; sfsm_record_next(items, &cursor, &key, &value);) {
        sfl_push_scalar(L, key);
        sfl_push_copy(core_call, value);
        lua_rawset(L, 2);
    }
    for (lua_pushnil(L); lua_next(L, 2);) {
        lua_pop(L, 1);
        if (sfsm_index(sfsm_record_value(items), lend_key(core_call, 3)).type != SFSM_NIL) continue;
        lua_pushvalue(L, 3);
        lua_pushnil(L);
        lua_rawset(L, 2);
    }
    return 0;
}

sfsm_status sfl_from_record(sfsm_value self, const sfsm_record *items) {
    Visit visit;
    if (!sfl_visit(&visit, runtime_of(self), NULL)) return runtime_of(self)->closed ? SFSM_OK : SFSM_NO_MEMORY;
    sfl_push_handle(visit.core_call, self);
    int status = sfl_try_in(visit.core_call, replace_items, (void *)(uintptr_t)items, 1, 0);
    sfl_end_visit(&visit);
    return status == LUA_OK ? SFSM_OK : SFSM_NO_MEMORY;
}

/* cjson's is a light userdata with no address. */
bool sfl_is_null(sfsm_value self) {
    Visit visit;
    if (!sfl_visit(&visit, runtime_of(self), NULL)) return false;
    sfl_push_handle(visit.core_call, self);
    bool is_null = lua_islightuserdata(visit.core_call->L, -1) && !lua_touserdata(visit.core_call->L, -1);
    sfl_end_visit(&visit);
    return is_null;
}
