/* fsm.live(): the lone machines and crowds of this Lua state that are open. */
#include <stdlib.h>

#include "methods.h"

static bool is_open(const Owner *owner) {
    return owner && owner->alive && (owner->crowd ? !owner->closed : !sfsm_closed(owner->box.machine));
}

static int compare_numbers(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* Pushes memory that holds the keys of the table at 1, in order. Finalisers may add to the table meanwhile. */
static const double *push_sorted_keys(lua_State *L, size_t *count) {
    size_t capacity = 1;
    for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) capacity++;
    double *keys = sfl_new_userdata(L, capacity * sizeof *keys);
    *count = 0;
    for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1))
        if (*count < capacity) keys[(*count)++] = lua_tonumber(L, -2);
    qsort(keys, *count, sizeof *keys, compare_numbers);
    return keys;
}

int sfl_module_live(lua_State *L) {
    size_t count;
    lua_settop(L, 0);
    sfl_push_ref(L, sfl_runtime(L), REF_OWNERS);
    const double *keys = push_sorted_keys(L, &count);
    lua_newtable(L);
    int list_at = lua_gettop(L), length = 0;
    for (size_t i = 0; i < count; i++) {
        lua_pushnumber(L, keys[i]);
        (void)lua_rawget(L, 1);
        const Owner *owner = lua_touserdata(L, -1);
        if (is_open(owner)) {
            if (!owner->crowd) sfl_push_anchored(L, list_at + 1, ANCHOR_SELF);
            lua_rawseti(L, list_at, ++length);
        }
        lua_settop(L, list_at);
    }
    return 1;
}
