/* Picks the chart that a load gives, and notes its origin for chart:origin(). */
#include "result.h"

#include "../runtime/arguments.h"
#include "../runtime/chart.h"
#include "../script/chunk.h"

/* Pushes a copy of the load's options, with which the chart of this name would be loaded again. */
static void push_options(lua_State *L, const Runtime *runtime, const char *name) {
    lua_newtable(L);
    int copy_at = lua_gettop(L);
    if (sfl_push_ref(L, runtime, REF_OPTIONS) == LUA_TTABLE) sfl_copy_pairs(L, copy_at + 1, copy_at);
    lua_pushstring(L, name);
    lua_setfield(L, copy_at, "chart");
    lua_settop(L, copy_at);
}

/* The chart is on top. `name` is NULL if it is the script's only result. */
static void note_origin(lua_State *L, const Runtime *runtime, const Loading *loading, const char *name) {
    sfl_push_code(L, lua_gettop(L));
    lua_newtable(L);
    lua_pushstring(L, loading->path);
    lua_setfield(L, -2, "path");
    push_options(L, runtime, name);
    lua_setfield(L, -2, "options");
    sfl_push_noted(L, runtime, NOTED_TEXTS);
    lua_setfield(L, -2, "texts");
    lua_rawseti(L, -2, CODE_ORIGIN);
    lua_pop(L, 1);
}

static SFL_NORETURN void refuse_result(lua_State *L, const Loading *loading, const char *kind) {
    sfl_refuse_script(L, loading, 0,
                      lua_pushfstring(L,
                                      "the script must return a chart, as in return fsm.chart \"name\" { ... }, or a "
                                      "table of charts, not %s",
                                      kind));
}

/* Pushes the charts of the table at `at` by their keys; those in its list, by their own names. */
static void push_named_charts(lua_State *L, const Loading *loading, int at) {
    lua_newtable(L);
    int charts_at = lua_gettop(L);
    for (lua_pushnil(L); lua_next(L, at); lua_settop(L, charts_at + 1)) {
        const Chart *chart = sfl_to_object(L, -1, TAG_CHART);
        if (!chart || !chart->chart)
            refuse_result(L, loading, lua_pushfstring(L, "one that holds %s", sfl_kind_of(L, -1)));
        const char *name = sfl_to_name(L, -2);
        if (!name) name = sfsm_name(chart->chart, SFSM_STATE, SFSM_NONE);
        if (sfl_push_raw(L, charts_at, name) != LUA_TNIL)
            sfl_refuse_script(L, loading, 0, lua_pushfstring(L, "the script returns two charts named '%s'", name));
        lua_pop(L, 1);
        lua_setfield(L, charts_at, name);
    }
}

static SFL_NORETURN void refuse_choice(lua_State *L, const Loading *loading, const sfsm_field *names) {
    enum { MOST_LISTED = 20 };
    if (loading->desc.chart)
        lua_pushfstring(L, "the script has no chart '%s'; it has", loading->desc.chart);
    else
        lua_pushliteral(L, "the script returns several charts, so name one:");
    for (int i = 0; names[i].name && i <= MOST_LISTED; i++) {
        lua_pushfstring(L, i == MOST_LISTED ? ", ..." : i ? ", '%s'" : " '%s'", names[i].name);
        lua_concat(L, 2);
    }
    sfl_refuse_script(L, loading, 0, lua_tostring(L, -1));
}

void sfl_push_result(lua_State *L, Runtime *runtime, const Loading *loading) {
    int at = lua_gettop(L);
    bool is_chart = sfl_to_object(L, at, TAG_CHART) != NULL;
    if (!is_chart && !lua_istable(L, at)) refuse_result(L, loading, sfl_kind_of(L, at));
    if (is_chart) {
        lua_newtable(L);
        lua_insert(L, at);
        lua_rawseti(L, at, 1);
    }
    push_named_charts(L, loading, at);
    int charts_at = at + 1;
    const sfsm_field *names = sfl_push_sorted_names(L, charts_at);
    if (!names->name) refuse_result(L, loading, "an empty table");
    for (const sfsm_field *name = names; name->name; name++) {
        sfl_push_raw(L, charts_at, name->name);
        note_origin(L, runtime, loading, is_chart ? NULL : name->name);
        lua_pop(L, 1);
    }
    const char *wanted = loading->desc.chart;
    if (!wanted && !names[1].name) wanted = names->name;
    if (loading->gives_all_charts)
        lua_pushvalue(L, charts_at);
    else if (!wanted || sfl_push_raw(L, charts_at, wanted) == LUA_TNIL)
        refuse_choice(L, loading, names);
}
