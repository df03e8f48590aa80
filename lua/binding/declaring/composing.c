/* Reads `extends`, `use` and `connect`. The core does the composing. */
#include "composing.h"

#include "../runtime/arguments.h"
#include "../runtime/chart.h"

/* Takes over what the code table at `code_at` knows of its own chart, and of those that it was made from. */
static void inherit_notes(Build *build, int code_at) {
    static const int slots[] = {CODE_SOURCES, CODE_METAS, CODE_FILES};
    lua_State *L = build->L;
    for (size_t i = 0; i < sizeof slots / sizeof *slots; i++) {
        if (lua_rawgeti(L, code_at, slots[i]) == LUA_TTABLE) {
            sfl_push_code_table(build, slots[i]);
            sfl_copy_pairs(L, code_at + 1, code_at + 2);
        }
        lua_settop(L, code_at);
    }
}

sfsm_chart *sfl_read_chart(const Reader *reader, const char *key) {
    Build *build = reader->build;
    lua_State *L = build->L;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    if (sfl_push_raw(L, reader->at, key) == LUA_TNIL) return NULL;
    int at = lua_gettop(L);
    if (!sfl_to_object(L, at, TAG_CHART)) {
        sfl_complain_of_type(reader, key, "a chart");
        return NULL;
    }
    sfl_push_code(L, at);
    inherit_notes(build, at + 1);
    const Chart *chart = sfl_check_chart(L, at);
    if (chart->code) {
        /* As a constant, it makes this chart one that holds Lua values, even if it has none of its own. */
        lua_pushvalue(L, at + 1);
        sfl_add_constant(L, build->runtime, build->code, BUILD_CODE);
        sfl_push_code_table(build, CODE_SOURCES);
        lua_pushlightuserdata(L, chart->code);
        lua_pushvalue(L, at + 1);
        lua_rawset(L, -3);
    }
    lua_settop(L, at);
    if (strcmp(key, "extends") == 0) build->budget = chart->budget;
    build->bytes += sfsm_chart_size(chart->chart);
    return chart->chart;
}

const sfsm_connection *sfl_read_connections(const Reader *state) {
    lua_State *L = state->build->L;
    if (!sfl_read_table(state, "connect")) return NULL;
    int at = lua_gettop(L), line = sfl_line_of(state, "connect", 0);
    const sfsm_field *names = sfl_push_sorted_names(L, at);
    if (!names)
        sfl_complain(state, line,
                     "'connect' gives the part's names and the outer ones, as in { fire = \"fire left\" }");
    size_t length = 0, count = 0;
    while (names && names[length].name) length++;
    sfsm_connection *connections = sfl_new_userdata(L, (length + 1) * sizeof *connections);
    for (size_t i = 0; i < length; i++) {
        sfl_push_raw(L, at, names[i].name);
        connections[count] = (sfsm_connection){names[i].name, sfl_to_name(L, -1)};
        if (connections[count].outer)
            count++;
        else
            sfl_complain(state, line, "in 'connect', '%s' must be given a name, not %s", names[i].name,
                         sfl_kind_of(L, -1));
        lua_pop(L, 1);
    }
    connections[count] = (sfsm_connection){0};
    return connections;
}

const char *const *sfl_read_removed_keys(const Reader *reader, const char *const *keys, const char *const *kept) {
    lua_State *L = reader->build->L;
    size_t length = 0, count = 0;
    while (keys[length]) length++;
    const char **removed = sfl_new_userdata(L, (length + 1) * sizeof *removed);
    /* The declaration may be listed in other charts too, so it is a copy of the body that loses the keys. */
    lua_newtable(L);
    sfl_copy_pairs(L, reader->at, lua_gettop(L));
    lua_replace(L, reader->at);
    for (; *keys; keys++) {
        bool removes = sfl_push_raw(L, reader->at, *keys) == LUA_TBOOLEAN && !lua_toboolean(L, -1);
        for (const char *const *key = kept; *key; key++) removes &= strcmp(*key, *keys) != 0;
        lua_pop(L, 1);
        if (!removes) continue;
        removed[count++] = *keys;
        lua_pushnil(L);
        lua_setfield(L, reader->at, *keys);
    }
    removed[count] = NULL;
    return removed;
}
