/* A fingerprint's high half is a hash of the function's own code. Its low half is a hash of what the function captures:
 * numbers, strings, booleans, and other functions with what they capture in turn. */
#include "fingerprint.h"

#include "bytecode.h"

/* Keeps declaring linear, however many callbacks reach one large library. */
enum { MOST_FUNCTIONS = 32 };

/* The captured functions that are still to be hashed wait on the stack, from `first` up. */
static bool is_waiting(lua_State *L, int first) {
    for (int at = first; at < lua_gettop(L); at++)
        if (lua_rawequal(L, at, -1)) return true;
    return false;
}

static uint32_t hash_scalar(lua_State *L, uint32_t hash) {
    unsigned char type = (unsigned char)lua_type(L, -1);
    hash = sfl_hash(hash, &type, 1);
    if (type == LUA_TSTRING) return sfl_hash(hash, lua_tostring(L, -1), lua_rawlen(L, -1));
    double number = type == LUA_TNUMBER ? lua_tonumber(L, -1) : lua_toboolean(L, -1);
    return sfl_hash(hash, &number, sizeof number);
}

/* Of the function on top, which it pops. */
static uint64_t fingerprint(lua_State *L) {
    int first = lua_gettop(L);
    uint32_t own = 0, captured = SFL_HASH_START;
    luaL_checkstack(L, MOST_FUNCTIONS + LUA_MINSTACK, NULL);
    for (int at = first; at <= lua_gettop(L) && !lua_iscfunction(L, at); at++) {
        lua_pushvalue(L, at);
        uint32_t code = sfl_hash_bytecode(L);
        lua_pop(L, 1);
        if (at == first) own = code;
        captured = sfl_hash(captured, &code, sizeof code);
        for (int upvalue = 1; lua_getupvalue(L, at, upvalue); upvalue++) {
            captured = hash_scalar(L, captured);
            bool is_lua = lua_isfunction(L, -1) && !lua_iscfunction(L, -1);
            if (!is_lua || lua_gettop(L) - first >= MOST_FUNCTIONS || is_waiting(L, first)) lua_pop(L, 1);
        }
    }
    lua_settop(L, first - 1);
    return (uint64_t)own << 32 | captured;
}

uint64_t sfl_fingerprint(lua_State *L, int code_at, Callback *callback) {
    if (callback && !callback->fingerprint) {
        lua_rawgeti(L, code_at, callback->slot);
        callback->fingerprint = fingerprint(L);
    }
    return callback ? callback->fingerprint : 0;
}

static int compare_now(lua_State *L, void *same) {
    bool is_lua = !lua_iscfunction(L, 1), identical = lua_rawequal(L, 1, 2);
    uint64_t second = fingerprint(L);
    *(bool *)same = identical || (is_lua && fingerprint(L) == second);
    return 0;
}

/* A captured variable may have been assigned since the old chart was declared. If the script was loaded again, the new
 * chart has a fresh one, and the fingerprints from declaring agree. If both charts share it, those taken now do. */
bool sfl_is_same_routine(void *old_user, void *user) {
    const Callback *old = old_user, *edited = user;
    Runtime *runtime = edited->store->host.runtime;
    if (old->store->host.runtime != runtime || old->fingerprint >> 32 != edited->fingerprint >> 32) return false;
    bool is_lua = old->fingerprint >> 32 != 0, same = is_lua && old->fingerprint == edited->fingerprint;
    Visit visit;
    if (same || !sfl_visit(&visit, runtime, NULL)) return same;
    sfl_push_callback(visit.core_call, old);
    sfl_push_callback(visit.core_call, edited);
    sfl_try(visit.core_call->L, runtime, compare_now, &same, 2, 0);
    sfl_end_visit(&visit);
    return same;
}
