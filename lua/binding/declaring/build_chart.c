/* Reads a chart's own keys. */
#include "../running/callbacks.h"
#include "../running/saves.h"
#include "../runtime/arguments.h"
#include "../runtime/values.h"
#include "../script/current.h"
#include "build.h"
#include "composing.h"
#include "constants.h"

const char *const sfl_chart_keys[] = {"enter",   "exit",    "update",    "initial", "meta",    "vars",
                                      "shared",  "imports", "functions", "budget",  "version", "migrate",
                                      "extends", "buffer",  "sends",     NULL};

/* Pops a function. Anything else is wrong, and is left unsupplied. */
static sfsm_function take_function(const Reader *chart, const char *key, const char *name) {
    lua_State *L = chart->build->L;
    if (lua_isfunction(L, -1)) return (sfsm_function){name, NULL, sfl_call_function, sfl_add_callback(chart->build)};
    sfl_complain(chart, sfl_line_of(chart, key, 0), "in '%s', '%s' must be a function, not %s", key, name,
                 sfl_kind_of(L, -1));
    lua_pop(L, 1);
    return (sfsm_function){.name = name};
}

static sfsm_function find_import(const Reader *chart, const char *name) {
    lua_State *L = chart->build->L;
    const Loading *loading = chart->build->runtime->loading;
    for (const sfsm_function *host = loading ? loading->desc.functions : NULL; host && host->name; host++)
        if (strcmp(host->name, name) == 0) return *host;
    int top = lua_gettop(L);
    sfsm_function function = {.name = name};
    if (sfl_push_load_option(L, chart->build->runtime, "functions") && lua_getfield(L, -1, name) != LUA_TNIL)
        function = take_function(chart, "imports", name);
    lua_settop(L, top);
    return function;
}

static const sfsm_function *read_functions(const Reader *chart, const char *const *imports) {
    lua_State *L = chart->build->L;
    bool has_own = sfl_read_table(chart, "functions");
    int own_at = lua_gettop(L);
    const sfsm_field *own = has_own ? sfl_push_sorted_names(L, own_at) : NULL;
    if (has_own && !own)
        sfl_complain(chart, sfl_line_of(chart, "functions", 0),
                     "'functions' gives each a name, as in { shout = f }; a list of names goes in 'imports'");
    size_t own_count = 0, import_count = 0;
    while (own && own[own_count].name) own_count++;
    while (imports && imports[import_count]) import_count++;
    sfsm_function *functions = sfl_new_userdata(L, (own_count + import_count + 1) * sizeof *functions);
    for (size_t i = 0; i < own_count; i++) {
        sfl_push_raw(L, own_at, own[i].name);
        functions[i] = take_function(chart, "functions", own[i].name);
    }
    for (size_t i = 0; i < import_count; i++) functions[own_count + i] = find_import(chart, imports[i]);
    functions[own_count + import_count] = (sfsm_function){0};
    return functions;
}

static void read_initial(const Reader *chart, sfsm_chart_desc *desc) {
    lua_State *L = chart->build->L;
    desc->starts_empty = sfl_push_raw(L, chart->at, "initial") == LUA_TBOOLEAN && !lua_toboolean(L, -1);
    if (!desc->starts_empty) desc->initial = sfl_read_name(chart, "initial");
}

static uint32_t read_budget(const Reader *chart) {
    lua_State *L = chart->build->L;
    int64_t budget = 0;
    if (sfl_push_raw(L, chart->at, "budget") == LUA_TNIL) return 0;
    if (sfl_to_whole(L, -1, &budget) && budget >= 1 && budget <= UINT32_MAX) return (uint32_t)budget;
    sfl_complain(chart, sfl_line_of(chart, "budget", 0), "'budget' must be a whole number from 1 to 4294967295");
    return 0;
}

static sfsm_value read_version(const Reader *chart) {
    sfsm_value version = sfsm_nil();
    int type = sfl_push_raw(chart->build->L, chart->at, "version");
    if (type == LUA_TNUMBER || type == LUA_TSTRING)
        sfl_to_scalar(chart->build->L, -1, type, &version);
    else if (type != LUA_TNIL)
        sfl_complain_of_type(chart, "version", "a number or a string");
    return version;
}

static void release_code(void *store) { sfl_drop_store(store); }

static int tell(lua_State *L, void *message) {
    lua_pushstring(L, message);
    lua_pushvalue(L, 1);
    lua_pushvalue(L, 2);
    lua_call(L, 1, 0);
    return 1;
}

/* If the load's `report` fails, that is the error. */
static void report(void *store, const char *message) {
    Build *build = ((Store *)store)->build;
    lua_State *L = build->L;
    lua_pushvalue(L, BUILD_REPORT);
    sfl_try(L, build->runtime, tell, (void *)message, 1, 1);
    if (lua_isnil(L, BUILD_FIRST_ERROR)) lua_copy(L, -1, BUILD_FIRST_ERROR);
    lua_pop(L, 1);
    build->core_reported = true;
}

void sfl_begin_chart(const Reader *chart) {
    Build *build = chart->build;
    luaL_checkstack(build->L, 3 * LUA_MINSTACK, NULL);
    sfl_check_keys(chart, sfl_chart_keys);
    sfsm_chart_desc desc = {.name = chart->name,
                            .user = build->code,
                            .release = release_code,
                            .allocator = build->allocator,
                            .file = chart->file,
                            .line = chart->line};
    desc.extends = sfl_read_chart(chart, "extends");
    if (desc.extends)
        desc.without = sfl_read_removed_keys(chart, sfl_chart_keys, (const char *const[]){"initial", NULL});
    desc.vars = sfl_read_fields(chart, "vars");
    desc.shared = sfl_read_fields(chart, "shared");
    desc.imports = sfl_read_names(chart, "imports");
    desc.functions = read_functions(chart, desc.imports);
    desc.sends = sfl_read_one_or_more_names(chart, "sends");
    desc.buffer = sfl_read_fields(chart, "buffer");
    desc.enter = sfl_read_action(chart, "enter", sfl_call_with_data);
    desc.update = sfl_read_action(chart, "update", sfl_call_update);
    desc.exit = sfl_read_action(chart, "exit", sfl_call_with_data);
    read_initial(chart, &desc);
    desc.budget = read_budget(chart);
    if (desc.budget) build->budget = desc.budget;
    desc.version = read_version(chart);
    desc.meta = sfl_read_meta(chart, NULL);
    build->code->migrate = sfl_read_function(chart, "migrate");
    if (build->code->migrate) desc.migrate = sfl_migrate;
    if (!lua_isnil(build->L, BUILD_REPORT)) desc.report = report;
    build->code->build = build;
    build->code->references++;
    build->builder = sfsm_begin(&desc);
}
