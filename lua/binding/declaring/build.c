/* Walks a chart's declaration, and gives its states to the core's builder. */
#include "build.h"

#include "../running/callbacks.h"
#include "../running/routine.h"
#include "../runtime/arguments.h"
#include "../runtime/chart.h"
#include "../runtime/fingerprint.h"
#include "../script/current.h"
#include "../script/guard.h"
#include "constants.h"
#include "declare.h"
#include "scenarios.h"

const char *const sfl_state_keys[] = {"enter",   "exit",     "update",   "pause",   "resume", "draw",    "run",
                                      "routine", "initial",  "parallel", "final",   "opaque", "history", "data",
                                      "meta",    "scenario", "read",     "lenient", NULL};

/* Pushes the parts of the declaration on top, and reads its body. */
static Reader open_declaration(Build *build, const char *kind) {
    lua_State *L = build->L;
    int at = lua_gettop(L);
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    for (int slot = 1; slot <= DECLARED_SIZE; slot++) lua_rawgeti(L, at, slot);
    return (Reader){.build = build,
                    .at = at + DECLARED_BODY,
                    .lines_at = lua_istable(L, at + DECLARED_LINES) ? at + DECLARED_LINES : 0,
                    .kind = kind,
                    .name = lua_tostring(L, at + DECLARED_NAME),
                    .file = lua_tostring(L, at + DECLARED_FILE),
                    .line = (int)lua_tointeger(L, at + DECLARED_LINE)};
}

static sfsm_history read_history(const Reader *state) {
    lua_State *L = state->build->L;
    if (sfl_push_raw(L, state->at, "history") == LUA_TNIL) return SFSM_NO_HISTORY;
    const char *kind = sfl_to_name(L, -1);
    if (kind && strcmp(kind, "deep") == 0) return SFSM_DEEP;
    if (!kind || strcmp(kind, "shallow") != 0)
        sfl_complain(state, sfl_line_of(state, "history", 0), "'history' must be \"shallow\" or \"deep\"");
    return SFSM_SHALLOW;
}

static void add_items(const Reader *body, const char *state);

static void add_state(Build *build, const char *parent) {
    sfl_push_user_table(build->L, -1);
    const Reader state = open_declaration(build, "state");
    bool restricted = lua_toboolean(build->L, state.at - DECLARED_BODY + DECLARED_RESTRICTED);
    sfl_check_keys(&state, sfl_state_keys);
    sfsm_state_desc desc = {.name = state.name, .parent = parent, .file = state.file, .line = state.line};
    desc.enter = sfl_read_action(&state, "enter", sfl_call_with_data);
    desc.update = sfl_read_action(&state, "update", sfl_call_update);
    desc.exit = sfl_read_action(&state, "exit", sfl_call_with_data);
    desc.pause = sfl_read_action(&state, "pause", sfl_call_with_data);
    desc.resume = sfl_read_action(&state, "resume", sfl_call_with_data);
    desc.draw = sfl_read_action(&state, "draw", sfl_call_with_data);
    desc.run = sfl_read_action(&state, "run", sfl_call_step);
    desc.routine.user = sfl_read_function(&state, "routine");
    if (sfl_fingerprint(build->L, BUILD_CODE, desc.routine.user))
        desc.routine = (sfsm_routine){.fn = sfl_run_routine, .user = desc.routine.user, .same = sfl_is_same_routine};
    desc.initial = sfl_read_name(&state, "initial");
    desc.parallel = sfl_read_flag(&state, "parallel");
    desc.final = sfl_read_flag(&state, "final");
    desc.opaque = sfl_read_flag(&state, "opaque");
    desc.history = read_history(&state);
    desc.data = sfl_read_data(&state);
    desc.meta = sfl_read_meta(&state, state.name);
    ScenarioFiles files;
    desc.scenario = sfl_read_scenario(&state, restricted, &files);
    build->bytes += sizeof desc + strlen(state.name);
    build->stopped = sfsm_add_state(build->builder, &desc) != SFSM_OK;
    add_items(&state, state.name);
}

/* The item is on top. */
static void add_item(const Reader *body, const char *state, size_t index) {
    lua_State *L = body->build->L;
    if (sfl_to_object(L, -1, TAG_STATE)) {
        add_state(body->build, state);
        return;
    }
    Reader trigger = *body;
    trigger.at = lua_gettop(L);
    trigger.lines_at = 0;
    trigger.line = sfl_line_of(body, NULL, index);
    const char *unfinished = sfl_unfinished_name(L, -1);
    const NovelStates *novel = sfl_to_object(L, -1, TAG_NOVEL);
    if (lua_istable(L, -1))
        sfl_add_trigger(&trigger, state);
    else if (novel && !state && !body->build->novel)
        body->build->novel = &novel->desc;
    else if (novel)
        sfl_complain(body, trigger.line, "the novel's states go once, in the chart's own list");
    else if (unfinished)
        sfl_complain(body, trigger.line, "the state '%s' needs a body, if only an empty one: {}", unfinished);
    else
        sfl_complain(body, trigger.line, "item %d of its list is %s, but must be a state or a trigger", (int)index,
                     sfl_kind_of(L, -1));
}

/* The builder refuses a second state of one name and too deep a nesting, which bounds the work and the recursion. */
static void add_items(const Reader *body, const char *state) {
    Build *build = body->build;
    lua_State *L = build->L;
    ListShape shape = sfl_measure_list(L, body->at);
    if (shape.others) sfl_complain(body, body->line, "it has a key that is neither a name nor a place in its list");
    size_t last = shape.gap ? shape.gap : shape.length;
    int top = lua_gettop(L);
    for (size_t index = 1; index <= last && !build->stopped; index++) {
        lua_rawgeti(L, body->at, (lua_Integer)index);
        add_item(body, state, index);
        lua_settop(L, top);
        if (build->runtime->guard) sfl_charge(L, build->runtime, build->bytes);
        build->bytes = 0;
    }
}

static int build_chart(lua_State *L, void *data) {
    Build *build = data;
    build->L = L;
    lua_newtable(L);
    lua_newtable(L);
    sfl_push_load_option(L, build->runtime, "report");
    lua_pushnil(L);
    build->code = sfl_new_store(&build->allocator);
    if (!build->code) sfl_error(L, "out of memory");
    build->code->constant = true;

    lua_pushvalue(L, BUILD_DECLARATION);
    const Reader chart = open_declaration(build, "chart");
    sfl_begin_chart(&chart);
    add_items(&chart, NULL);
    if (build->novel) sfsm_add_novel(build->builder, build->novel);
    sfsm_error error;
    build->chart = sfsm_build(build->builder, &error);
    build->builder = NULL;
    if (!build->chart && (!build->core_reported || lua_isnil(L, BUILD_FIRST_ERROR))) {
        lua_pushstring(L, error.message);
        sfl_report(build);
    }
    lua_settop(L, BUILD_FIRST_ERROR);
    if (!lua_isnil(L, BUILD_FIRST_ERROR)) sfl_throw(L);
    lua_pushvalue(L, BUILD_CODE);
    sfl_new_chart(L, build->runtime, build->chart, build->code->size ? build->code : NULL)->budget = build->budget;
    return 1;
}

void sfl_build_chart(lua_State *L, Runtime *runtime) {
    Build build = {.runtime = runtime, .allocator = *sfl_chart_allocator(runtime)};
    int status = sfl_try(L, runtime, build_chart, &build, 1, 1);
    sfsm_abandon(build.builder);
    sfsm_release(sfsm_record_value(build.records));
    sfsm_chart_free(build.chart);
    if (build.code) sfl_drop_store(build.code);
    if (status != LUA_OK) sfl_throw(L);
}
