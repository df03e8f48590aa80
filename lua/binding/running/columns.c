/* Whole columns of a crowd: crowd:get, crowd:set, crowd:states and crowd:bind. */
#include "../runtime/arguments.h"
#include "../runtime/faults.h"
#include "../runtime/handles.h"
#include "../runtime/values.h"
#include "arrays.h"
#include "methods.h"
#include "vars.h"

enum { NAME_AT = 2, LIST_AT = 3, CAPACITY_AT = 4, STRIDE_AT = 5 };

/* A crowd's scratch memory, with room for a double for each member. */
typedef struct Column {
    sfsm_crowd *crowd;
    double *numbers;
    size_t count;
} Column;

/* Whatever allocates may run a finaliser that changes the crowd, so this comes last and counts until the answer holds.
 */
static Column open_column(CoreCall *core_call) {
    lua_State *L = core_call->L;
    Owner *owner = core_call->box->owner;
    for (;;) {
        sfl_check_owner(L, core_call->box, 1);
        Column column = {owner->crowd, NULL, sfsm_crowd_count(owner->crowd, SFSM_NONE)};
        sfl_push_anchored(L, 1, ANCHOR_BUFFER);
        column.numbers = lua_touserdata(L, -1);
        if (column.numbers && lua_rawlen(L, -1) >= column.count * sizeof(double)) return column;
        lua_pop(L, 1);
        sfl_new_userdata(L, (column.count + column.count / 2 + 1) * sizeof(double));
        sfl_set_anchored(L, 1, ANCHOR_BUFFER);
    }
}

static void check(CoreCall *core_call, sfsm_status status) {
    if (status < SFSM_OK) sfl_raise(core_call, status);
}

/* The default fixes a variable's type, so any member's value shows it. */
static sfsm_type type_of(const Column *column, sfsm_id var) {
    return column->count ? (sfsm_type)sfsm_var(sfsm_crowd_at(column->crowd, 0), var).type : SFSM_NIL;
}

static void prepare_out(lua_State *L, int at, const sfsm_crowd *crowd) {
    if (lua_istable(L, at)) return;
    if (!lua_isnil(L, at)) sfl_wrong_type(L, at, "the list to fill", "a table");
    lua_createtable(L, (int)sfsm_crowd_count(crowd, SFSM_NONE), 0);
    lua_replace(L, at);
}

static int cut_out(lua_State *L, int at, size_t count) {
    for (size_t last = lua_rawlen(L, at); last > count; last = lua_rawlen(L, at)) {
        lua_pushnil(L);
        lua_rawseti(L, at, (lua_Integer)last);
    }
    lua_settop(L, at);
    return 1;
}

/* Copies to or from an FFI array. Doubles need no buffer. */
static int copy_array(CoreCall *core_call, bool setting) {
    lua_State *L = core_call->L;
    sfsm_array array = sfl_check_array(L, core_call->runtime, LIST_AT, setting ? ARRAY_TO_READ : ARRAY_TO_FILL);
    Column column = open_column(core_call);
    sfsm_id var = sfl_check_variable(L, core_call->box->owner->chart, NAME_AT, false);
    if (array.count < column.count)
        sfl_error(L, "the crowd has %d members, but the array has room for %d", (int)column.count, (int)array.count);
    float *floats = array.type == SFSM_FLOAT ? array.items : NULL;
    double *numbers = floats || !column.count ? column.numbers : array.items;
    for (size_t i = 0; floats && setting && i < column.count; i++) numbers[i] = floats[i];
    check(core_call, setting ? sfsm_crowd_set(column.crowd, var, numbers, column.count)
                             : sfsm_crowd_get(column.crowd, var, numbers, column.count));
    for (size_t i = 0; floats && !setting && i < column.count; i++) floats[i] = (float)numbers[i];
    lua_settop(L, LIST_AT);
    return !setting;
}

static size_t get_texts(CoreCall *core_call, sfsm_id var) {
    const Owner *owner = core_call->box->owner;
    sfsm_cursor cursor = {0};
    size_t count = 0;
    for (const sfsm_machine *machine; owner->alive && (machine = sfsm_crowd_next(owner->crowd, SFSM_NONE, &cursor));) {
        sfl_push_scalar(core_call->L, sfsm_var(machine, var));
        lua_rawseti(core_call->L, LIST_AT, (lua_Integer)++count);
    }
    return count;
}

static int crowd_get(lua_State *L) {
    CoreCall core_call;
    const sfsm_crowd *crowd = sfl_begin_crowd_call(L, &core_call, CAPACITY_AT);
    if (sfl_is_cdata(L, LIST_AT)) return copy_array(&core_call, false);
    prepare_out(L, LIST_AT, crowd);
    Column column = open_column(&core_call);
    sfsm_id var = sfl_check_variable(L, core_call.box->owner->chart, NAME_AT, false);
    sfsm_type type = type_of(&column, var);
    if (type == SFSM_TEXT) return cut_out(L, LIST_AT, get_texts(&core_call, var));
    if (column.count) check(&core_call, sfsm_crowd_get(column.crowd, var, column.numbers, column.count));
    for (size_t i = 0; i < column.count; i++) {
        if (type == SFSM_NUMBER)
            sfl_push_number(L, column.numbers[i]);
        else
            lua_pushboolean(L, column.numbers[i] != 0);
        lua_rawseti(L, LIST_AT, (lua_Integer)i + 1);
    }
    return cut_out(L, LIST_AT, column.count);
}

static void set_texts(CoreCall *core_call, const Column *column, sfsm_id var) {
    sfsm_cursor cursor = {0};
    for (size_t i = 0; i < column->count; i++) {
        sfsm_value text = sfsm_nil();
        sfl_to_scalar(core_call->L, -1, lua_rawgeti(core_call->L, LIST_AT, (lua_Integer)i + 1), &text);
        check(core_call, sfsm_set_var(sfsm_crowd_next(column->crowd, SFSM_NONE, &cursor), var, text));
        lua_pop(core_call->L, 1);
    }
}

/* The whole list is checked before anything is written. */
static int crowd_set(lua_State *L) {
    CoreCall core_call;
    sfl_begin_crowd_call(L, &core_call, CAPACITY_AT);
    if (sfl_is_cdata(L, LIST_AT)) return copy_array(&core_call, true);
    Column column = open_column(&core_call);
    sfsm_id var = sfl_check_variable(L, core_call.box->owner->chart, NAME_AT, false);
    if (!lua_istable(L, LIST_AT)) sfl_wrong_type(L, LIST_AT, "a column", "a list");
    if (lua_rawlen(L, LIST_AT) != column.count)
        sfl_error(L, "the crowd has %d members, but the list has %d items", (int)column.count,
                  (int)lua_rawlen(L, LIST_AT));
    sfsm_type type = type_of(&column, var);
    int wanted = type == SFSM_NUMBER ? LUA_TNUMBER : type == SFSM_BOOLEAN ? LUA_TBOOLEAN : LUA_TSTRING;
    for (size_t i = 0; i < column.count; i++) {
        if (lua_rawgeti(L, LIST_AT, (lua_Integer)i + 1) != wanted)
            sfl_error(L, "item %d must be a %s, as the variable '%s' is, not %s", (int)i + 1, lua_typename(L, wanted),
                      lua_tostring(L, NAME_AT), sfl_kind_of(L, -1));
        column.numbers[i] = type == SFSM_NUMBER ? lua_tonumber(L, -1) : lua_toboolean(L, -1);
        lua_pop(L, 1);
    }
    if (type == SFSM_TEXT)
        set_texts(&core_call, &column, var);
    else if (column.count)
        check(&core_call, sfsm_crowd_set(column.crowd, var, column.numbers, column.count));
    return 0;
}

static int crowd_states(lua_State *L) {
    CoreCall core_call;
    prepare_out(L, 2, sfl_begin_crowd_call(L, &core_call, 2));
    Column column = open_column(&core_call);
    sfsm_id *states = (sfsm_id *)(void *)column.numbers;
    check(&core_call, sfsm_crowd_states(column.crowd, states, column.count));
    sfl_push_anchored(L, 1, ANCHOR_NAMES);
    for (size_t i = 0; i < column.count; i++) {
        if (states[i])
            lua_rawgeti(L, -1, states[i]);
        else
            lua_pushboolean(L, false);
        lua_rawseti(L, 2, (lua_Integer)i + 1);
    }
    return cut_out(L, 2, column.count);
}

/* The array is anchored. Its slot is made first, so that nothing can fail once the core has the array. */
static int crowd_bind(lua_State *L) {
    CoreCall core_call;
    sfl_begin_crowd_call(L, &core_call, STRIDE_AT);
    sfl_check_name(L, NAME_AT, "a variable's name");
    bool binds = !lua_isnil(L, LIST_AT);
    if (binds && !sfl_is_cdata(L, LIST_AT)) sfl_wrong_type(L, LIST_AT, "the array to bind", "one of LuaJIT's FFI");
    sfsm_array array = binds ? sfl_check_array(L, core_call.runtime, LIST_AT, ARRAY_TO_BIND) : (sfsm_array){0};
    sfl_push_anchored(L, 1, ANCHOR_ARRAYS);
    if (!lua_istable(L, -1)) {
        lua_newtable(L);
        lua_pushvalue(L, -1);
        sfl_set_anchored(L, 1, ANCHOR_ARRAYS);
    }
    const int arrays_at = lua_gettop(L);
    if (sfl_push_raw(L, arrays_at, lua_tostring(L, NAME_AT)) == LUA_TNIL) {
        lua_pushboolean(L, false);
        lua_setfield(L, arrays_at, lua_tostring(L, NAME_AT));
    }
    sfl_check_owner(L, core_call.box, 1); /* a finaliser may have run */
    const Owner *owner = core_call.box->owner;
    check(&core_call,
          sfsm_crowd_bind(owner->crowd, sfl_check_variable(L, owner->chart, NAME_AT, false), binds ? &array : NULL));
    lua_pushvalue(L, NAME_AT);
    lua_pushvalue(L, LIST_AT);
    lua_rawset(L, arrays_at);
    return 0;
}

const luaL_Reg sfl_column_methods[] = {
    {"bind", crowd_bind}, {"get", crowd_get}, {"set", crowd_set}, {"states", crowd_states}, {NULL, NULL}};
