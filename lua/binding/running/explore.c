/* The module stackfsm.search: sfsm_explore, for stackfsm.explore, which has checked what it passes. */
#include "explore.h"

#include "../runtime/arguments.h"
#include "../runtime/chart.h"
#include "../runtime/handles.h"
#include "../runtime/values.h"
#include "spawn.h"

enum { PLAN_AT = 2 };

/* The places on Lua's stack of the plan's two functions, and of the last failure of `perform`. */
typedef struct Exploring {
    CoreCall core_call;
    int perform_at, progress_at, failure_at;
} Exploring;

/* Pushes the plan's list and memory for its items, and gives the first's place. */
static int push_list(lua_State *L, const char *key, size_t item_size, void *items, size_t *count) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    sfl_push_raw(L, PLAN_AT, key);
    luaL_checktype(L, -1, LUA_TTABLE);
    *count = lua_rawlen(L, -1);
    size_t size = (*count + 1) * item_size;
    void *memory = memset(lua_newuserdata(L, size), 0, size);
    memcpy(items, (void *)&memory, sizeof memory);
    return lua_gettop(L) - 1;
}

/* Pushes an item of the list, and gives its place. */
static int push_item(lua_State *L, int list_at, size_t index) {
    lua_rawgeti(L, list_at, (int)index + 1);
    luaL_checktype(L, -1, LUA_TTABLE);
    return lua_gettop(L);
}

static double number_in(lua_State *L, int at, const char *key) {
    double number = sfl_push_raw(L, at, key) == LUA_TBOOLEAN ? lua_toboolean(L, -1) : lua_tonumber(L, -1);
    lua_pop(L, 1);
    return number;
}

static sfsm_id id_in(const CoreCall *core_call, int at, const char *key, sfsm_kind kind) {
    lua_State *L = core_call->L;
    sfsm_id id = SFSM_NONE;
    if (sfl_push_raw(L, at, key) != LUA_TNIL) id = sfl_check_id(L, core_call->box->owner->chart, kind, lua_gettop(L));
    lua_pop(L, 1);
    return id;
}

/* Calls the function on top, which may use the machine. False if it failed, and then its error is on top. */
static bool call_out(Exploring *exploring, int count, int results) {
    sfl_leave(&exploring->core_call);
    int status = lua_pcall(exploring->core_call.L, count, results, 0);
    sfl_enter(&exploring->core_call);
    return status == 0;
}

static void perform(sfsm_machine *machine, void *user, sfsm_move_result *result) {
    Exploring *exploring = user;
    lua_State *L = exploring->core_call.L;
    (void)machine;
    lua_pushvalue(L, exploring->perform_at);
    if (!call_out(exploring, 0, 3)) {
        lua_replace(L, exploring->failure_at);
        lua_pushvalue(L, exploring->failure_at);
        result->failure = sfl_error_text(L);
        lua_pop(L, 1);
        return;
    }
    result->goals |= (uint32_t)lua_tonumber(L, -3);
    result->is_ending = lua_toboolean(L, -2);
    result->is_new |= lua_toboolean(L, -1) != 0;
    lua_pop(L, 3);
}

static bool progress(void *user, size_t situations) {
    Exploring *exploring = user;
    lua_State *L = exploring->core_call.L;
    lua_pushvalue(L, exploring->progress_at);
    lua_pushinteger(L, (lua_Integer)situations);
    bool goes_on = call_out(exploring, 1, 1) && lua_toboolean(L, -1);
    lua_pop(L, 1);
    return goes_on;
}

/* The moves' values stay on the stack, where they are lent from. */
static void read_moves(CoreCall *core_call, sfsm_explore_desc *desc) {
    lua_State *L = core_call->L;
    sfsm_move *moves;
    int list_at = push_list(L, "moves", sizeof *moves, (void *)&moves, &desc->move_count);
    for (size_t i = 0; i < desc->move_count; i++) {
        luaL_checkstack(L, LUA_MINSTACK, "too many moves");
        int at = push_item(L, list_at, i);
        moves[i].var = id_in(core_call, at, "var", SFSM_VAR);
        moves[i].perform = number_in(L, at, "performs") ? perform : NULL;
        sfl_push_raw(L, at, "event");
        moves[i].event = sfl_to_name(L, -1);
        sfl_push_raw(L, at, "value");
        lua_replace(L, at);
        lua_settop(L, at);
        moves[i].value = sfl_lend(core_call, at);
    }
    desc->moves = moves;
}

static void read_limits(const CoreCall *core_call, sfsm_explore_desc *desc) {
    lua_State *L = core_call->L;
    sfsm_time_mark *marks;
    int list_at = push_list(L, "time_marks", sizeof *marks, (void *)&marks, &desc->time_mark_count);
    for (size_t i = 0; i < desc->time_mark_count; i++, lua_pop(L, 1)) {
        int at = push_item(L, list_at, i);
        marks[i] = (sfsm_time_mark){id_in(core_call, at, "state", SFSM_TAG), number_in(L, at, "seconds"),
                                    number_in(L, at, "since") != 0};
    }
    sfsm_var_limit *limits;
    list_at = push_list(L, "var_limits", sizeof *limits, (void *)&limits, &desc->var_limit_count);
    for (size_t i = 0; i < desc->var_limit_count; i++, lua_pop(L, 1)) {
        int at = push_item(L, list_at, i);
        limits[i] = (sfsm_var_limit){id_in(core_call, at, "var", SFSM_VAR), number_in(L, at, "from"),
                                     id_in(core_call, at, "state", SFSM_STATE)};
    }
    double *chances;
    list_at = push_list(L, "chances", sizeof *chances, (void *)&chances, &desc->chance_count);
    for (size_t i = 0; i < desc->chance_count; i++, lua_pop(L, 1)) {
        lua_rawgeti(L, list_at, (int)i + 1);
        chances[i] = lua_tonumber(L, -1);
    }
    desc->time_marks = marks;
    desc->var_limits = limits;
    desc->chances = chances;
}

static void read_aims(const CoreCall *core_call, sfsm_explore_desc *desc) {
    lua_State *L = core_call->L;
    sfsm_id *goals;
    int list_at = push_list(L, "goals", sizeof *goals, (void *)&goals, &desc->goal_count);
    for (size_t i = 0; i < desc->goal_count; i++, lua_pop(L, 1))
        goals[i] = id_in(core_call, push_item(L, list_at, i), "state", SFSM_TAG);
    const char **never;
    size_t count;
    list_at = push_list(L, "never", sizeof *never, (void *)&never, &count);
    for (size_t i = 0; i < count; i++, lua_pop(L, 1)) {
        lua_rawgeti(L, list_at, (int)i + 1);
        never[i] = sfl_check_name(L, lua_gettop(L), "each of 'never'");
    }
    desc->goals = goals;
    desc->never = never;
}

/* run(machine, plan): the report, or nil and a message. */
static int run(lua_State *L) {
    Exploring exploring;
    CoreCall *core_call = &exploring.core_call;
    sfsm_machine *machine = sfl_begin_machine_call(L, core_call, 2);
    luaL_checktype(L, PLAN_AT, LUA_TTABLE);
    sfsm_explore_desc desc = {.reads_previous = number_in(L, PLAN_AT, "reads_previous") != 0,
                              .every_frame = number_in(L, PLAN_AT, "every_frame") != 0,
                              .dt = number_in(L, PLAN_AT, "dt"),
                              .seconds = number_in(L, PLAN_AT, "seconds"),
                              .memory = (size_t)number_in(L, PLAN_AT, "memory"),
                              .user = &exploring};
    read_moves(core_call, &desc);
    read_limits(core_call, &desc);
    read_aims(core_call, &desc);
    sfl_push_raw(L, PLAN_AT, "perform");
    if (sfl_push_raw(L, PLAN_AT, "progress") != LUA_TNIL) desc.progress = progress;
    lua_pushnil(L);
    exploring.failure_at = lua_gettop(L);
    exploring.progress_at = exploring.failure_at - 1;
    exploring.perform_at = exploring.failure_at - 2;
    luaL_checkstack(L, LUA_MINSTACK, NULL);

    sfsm_value report;
    sfsm_error error;
    sfl_enter(core_call);
    sfsm_status status = sfsm_explore(machine, &desc, &report, &error);
    sfl_leave(core_call);
    sfl_push_and_release(core_call, report);
    if (status == SFSM_OK) return 1;
    lua_pushstring(L, error.message);
    return 2;
}

/* unstarted(chart, options): as chart:new, but the search is to start it. */
static int unstarted(lua_State *L) {
    CoreCall core_call;
    sfl_check_chart(L, 1);
    lua_settop(L, 2);
    sfl_make_machine(L, 2, &core_call);
    return 1;
}

/* choose(machine, question, count): a number from 1 to `count`. */
static int choose(lua_State *L) {
    const Box *box = sfl_to_machine_box(L, 1);
    uint32_t question = (uint32_t)luaL_checkinteger(L, 2), count = (uint32_t)luaL_checkinteger(L, 3);
    lua_pushinteger(L, (lua_Integer)sfsm_explore_choose(box ? box->machine : NULL, question, count) + 1);
    return 1;
}

/* seed(machine, number): for replays, whose draws are decided by seeds along the way. */
static int seed(lua_State *L) {
    CoreCall core_call;
    sfsm_machine *machine = sfl_begin_machine_call(L, &core_call, 2);
    sfsm_seed(machine, (uint64_t)luaL_checkinteger(L, 2));
    return 0;
}

int sfl_open_search(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"run", run}, {"unstarted", unstarted}, {"choose", choose}, {"seed", seed}, {NULL, NULL}};
    lua_newtable(L);
    luaL_setfuncs(L, functions, 0);
    return 1;
}
