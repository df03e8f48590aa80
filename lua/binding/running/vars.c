/* The metamethods of a machine's box, which serves its variables, and of the view of shared ones. */
#include "vars.h"

#include "../runtime/arguments.h"
#include "../runtime/faults.h"
#include "../runtime/handles.h"
#include "../runtime/values.h"
#include "local_names.h"

static void check_table(lua_State *L, const Chart *chart, sfsm_id id, int at, bool shared) {
    if (!chart->chart || sfsm_is_shared(chart->chart, id) != shared)
        sfl_error(L, shared ? "no shared variable '%s': it is in `vars`" : "no variable '%s' in `vars`: it is `shared`",
                  lua_tostring(L, at));
}

sfsm_id sfl_check_variable(lua_State *L, const Chart *chart, int at, bool shared) {
    sfsm_id id = sfl_check_id(L, chart, SFSM_VAR, at);
    check_table(L, chart, id, at, shared);
    return id;
}

/* A variable, and the machine to reach it through, which is NULL for a crowd's shared one. */
typedef struct Access {
    sfsm_id id;
    sfsm_machine *machine;
} Access;

static SFL_INLINE Access access_through(const Box *box, sfsm_id id, bool shared) {
    return (Access){id, shared ? box->owner->box.machine : box->machine};
}

/* A part's variable may be connected to a shared one, or the other way round, so there either table will do. */
static SFL_NOINLINE Access find_access(lua_State *L, const Box *box, int at, bool shared) {
    const sfsm_call *call = sfl_local_call(box);
    const Chart *chart = box->owner->chart;
    if (!call) return access_through(box, sfl_check_variable(L, chart, at, shared), shared);
    sfsm_id id = sfl_id_for_call(L, chart, call, SFSM_VAR, at);
    if (!call->part) check_table(L, chart, id, at, shared);
    return (Access){id, call->machine};
}

static SFL_INLINE Access access_at(lua_State *L, const Box *box, int at, bool shared) {
    const Name *name = sfl_name_at(box->owner->chart, sfl_string_address(L, at));
    if (SFL_LIKELY(name->ids[SFSM_VAR] && name->shared == shared))
        return access_through(box, name->ids[SFSM_VAR], shared);
    return find_access(L, box, at, shared);
}

/* The metatables are hidden, so only the debug library could call these with something else. */
static SFL_INLINE Box *check_box(lua_State *L, bool shared) {
    Box *box = lua_touserdata(L, 1);
    if (!SFL_LIKELY(box && box->tag == &sfl_tags[shared ? TAG_SHARED : TAG_MACHINE])) sfl_not_a_machine(L);
    if (!SFL_LIKELY((shared || box->machine) && box->owner->ready)) sfl_check_owner(L, box, 1);
    return box;
}

/* A story's variable may be unset, or hold a table, of which Lua gets a copy. The box is the first argument. */
static SFL_COLD void push_untyped(lua_State *L, Box *box, sfsm_value value, bool shared) {
    if (value.type == SFSM_NIL && (shared || sfsm_closed(box->machine))) sfl_error(L, "the machine is closed");
    CoreCall core_call;
    sfl_init_core_call(&core_call, L, box, 1, 0);
    /* Making the copy may run a finaliser that sets the variable. */
    sfsm_keep(NULL, &value);
    sfl_push_and_release(&core_call, value);
}

static SFL_INLINE void push_variable(lua_State *L, Box *box, Access access, bool shared) {
    sfsm_value value = shared && !access.machine ? sfsm_crowd_shared(box->owner->crowd, access.id)
                                                 : sfsm_var(access.machine, access.id);
    if (SFL_LIKELY(value.type == SFSM_NUMBER))
        sfl_push_number(L, value.as.number);
    else if (value.type == SFSM_BOOLEAN || value.type == SFSM_TEXT)
        sfl_push_scalar(L, value);
    else
        push_untyped(L, box, value, shared);
}

static SFL_INLINE int get(lua_State *L, bool shared) {
    Box *box = check_box(L, shared);
    push_variable(L, box, access_at(L, box, 2, shared), shared);
    return 1;
}

/* Only a story's variable takes one, as a copy. */
static SFL_COLD void assign_table(lua_State *L, Box *box, int box_at, sfsm_id id, int at) {
    CoreCall core_call;
    sfl_init_core_call(&core_call, L, box, box_at, 0);
    sfl_enter(&core_call);
    sfl_finish(&core_call, sfsm_set_var(box->machine, id, sfl_lend(&core_call, at)));
}

/* The name is at `at`, and the value after it. */
static SFL_INLINE void assign(lua_State *L, Box *box, int box_at, int at, bool shared) {
    Access access = access_at(L, box, at, shared);
    sfsm_value value;
    int type = lua_type(L, at + 1);
    if (!SFL_LIKELY(type != LUA_TTABLE || shared)) {
        assign_table(L, box, box_at, access.id, at + 1);
        return;
    }
    if (SFL_LIKELY(type == LUA_TNUMBER))
        value = sfsm_number(lua_tonumber(L, at + 1));
    else if (!sfl_to_scalar(L, at + 1, type, &value))
        sfl_error(L, "the variable '%s' cannot hold %s", lua_tostring(L, at), sfl_kind_of(L, at + 1));
    sfsm_status status = shared && !access.machine ? sfsm_crowd_set_shared(box->owner->crowd, access.id, value)
                                                   : sfsm_set_var(access.machine, access.id, value);
    if (SFL_LIKELY(status >= SFSM_OK)) return;
    CoreCall core_call;
    sfl_init_core_call(&core_call, L, box, box_at, 0);
    sfl_raise(&core_call, status);
}

static SFL_INLINE int set(lua_State *L, bool shared) {
    assign(L, check_box(L, shared), 1, 2, shared);
    return 0;
}

void sfl_set_all_shared(lua_State *L, int box_at, int table_at) {
    const sfsm_field *fields = sfl_push_variables(L, table_at);
    if (!fields) sfl_error(L, "%s", lua_tostring(L, -1));
    for (; fields->name; fields++) {
        lua_pushstring(L, fields->name);
        sfl_push_raw(L, table_at, fields->name);
        assign(L, lua_touserdata(L, box_at), box_at, lua_gettop(L) - 1, true);
        lua_pop(L, 2);
    }
    lua_pop(L, 1);
}

/* As `next`, in the order of the names. */
static int next_variable(lua_State *L) {
    bool shared = sfl_to_object(L, 1, TAG_SHARED) != NULL;
    if (!shared && !sfl_to_object(L, 1, TAG_MACHINE)) sfl_not_a_machine(L);
    Box *box = check_box(L, shared);
    sfl_check_owner(L, box, 1);
    const Chart *chart = box->owner->chart;
    sfsm_id id = lua_isnoneornil(L, 2) ? 1 : sfl_check_variable(L, chart, 2, shared) + 1;
    sfsm_id last = sfsm_count(chart->chart, SFSM_VAR);
    while (id <= last && sfsm_is_shared(chart->chart, id) != shared) id++;
    if (id > last) return 0;
    sfl_push_anchored(L, 1, ANCHOR_NAMES);
    lua_rawgeti(L, -1, sfsm_count(chart->chart, SFSM_STATE) + sfsm_count(chart->chart, SFSM_EVENT) + id);
    push_variable(L, box, access_through(box, id, shared), shared);
    return 2;
}

static int variable_pairs(lua_State *L) {
    lua_pushcfunction(L, next_variable);
    lua_pushvalue(L, 1);
    return 2;
}

static int vars_index(lua_State *L) { return get(L, false); }
static int vars_newindex(lua_State *L) { return set(L, false); }
static int shared_index(lua_State *L) { return get(L, true); }
static int shared_newindex(lua_State *L) { return set(L, true); }

const luaL_Reg sfl_vars_metamethods[] = {
    {"__index", vars_index}, {"__newindex", vars_newindex}, {"__pairs", variable_pairs}, {NULL, NULL}};
const luaL_Reg sfl_shared_metamethods[] = {
    {"__index", shared_index}, {"__newindex", shared_newindex}, {"__pairs", variable_pairs}, {NULL, NULL}};
