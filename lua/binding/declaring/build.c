/* Walks a chart's declaration, and gives its states to the core's builder. */
#include "build.h"

#include "../running/callbacks.h"
#include "../running/routine.h"
#include "../runtime/arguments.h"
#include "../runtime/chart.h"
#include "../runtime/fingerprint.h"
#include "../script/current.h"
#include "../script/guard.h"
#include "../script/lines.h"
#include "body.h"
#include "composing.h"
#include "constants.h"
#include "declare.h"
#include "scenarios.h"

const char *const sfl_state_keys[] = {"enter",   "exit",     "update",   "pause",   "resume",  "draw",    "run",
                                      "routine", "initial",  "parallel", "final",   "opaque",  "history", "data",
                                      "meta",    "scenario", "read",     "lenient", "extends", "vars",    "use",
                                      "connect", "tags",     "buffer",   "defer",   NULL};

/* For chart:origin(). The declaration's slots follow `at`. */
static void note_declaring_file(Build *build, int at) {
    lua_State *L = build->L;
    size_t length;
    if (!sfl_file_text(L, at + DECLARED_SOURCE, &length)) return;
    sfl_push_code_table(build, CODE_FILES);
    lua_pushvalue(L, at + DECLARED_FILE);
    lua_pushvalue(L, at + DECLARED_SOURCE);
    lua_rawset(L, -3);
    lua_pop(L, 1);
}

/* Pushes the slots of the declaration on top, and reads its body. */
static Reader open_declaration(Build *build, const char *kind) {
    lua_State *L = build->L;
    int at = lua_gettop(L);
    luaL_checkstack(L, 3 * LUA_MINSTACK, NULL);
    for (int slot = 1; slot <= DECLARED_SIZE; slot++) lua_rawgeti(L, at, slot);
    note_declaring_file(build, at);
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

static bool read_extends(const Reader *state) {
    sfl_push_raw(state->build->L, state->at, "extends");
    if (!sfl_to_object(state->build->L, -1, TAG_CHART)) return sfl_read_flag(state, "extends");
    sfl_complain(state, sfl_line_of(state, "extends", 0),
                 "only a chart extends a chart; to put one in a state, write 'use'");
    return false;
}

static sfsm_routine read_routine(const Reader *state) {
    sfsm_action given = sfl_read_action(state, "routine", NULL);
    if (!given.user) return (sfsm_routine){.code = given.code};
    sfl_fingerprint(state->build->L, BUILD_CODE, given.user);
    return (sfsm_routine){.fn = sfl_run_routine, .user = given.user, .same = sfl_is_same_routine};
}

static void read_callbacks(const Reader *state, sfsm_state_desc *desc) {
    desc->enter = sfl_read_action(state, "enter", sfl_call_with_data);
    desc->update = sfl_read_action(state, "update", sfl_call_update);
    desc->exit = sfl_read_action(state, "exit", sfl_call_with_data);
    desc->pause = sfl_read_action(state, "pause", sfl_call_with_data);
    desc->resume = sfl_read_action(state, "resume", sfl_call_with_data);
    desc->draw = sfl_read_action(state, "draw", sfl_call_with_data);
    desc->run = sfl_read_action(state, "run", sfl_call_step);
    desc->routine = read_routine(state);
}

/* It is kept apart from the recursion over children, so that the description is not on the C stack at every level. */
static SFL_NOINLINE void add_own_keys(const Reader *state, const char *parent) {
    static const char *const never_removed[] = {"connect", "read", "lenient", NULL};
    Build *build = state->build;
    bool restricted = lua_toboolean(build->L, state->at - DECLARED_BODY + DECLARED_RESTRICTED);
    sfl_check_keys(state, sfl_state_keys);
    sfsm_state_desc desc = {.name = state->name, .parent = parent, .file = state->file, .line = state->line};
    desc.extends = read_extends(state);
    if (desc.extends) desc.without = sfl_read_removed_keys(state, sfl_state_keys, never_removed);
    read_callbacks(state, &desc);
    desc.initial = sfl_read_name(state, "initial");
    desc.parallel = sfl_read_flag(state, "parallel");
    desc.final = sfl_read_flag(state, "final");
    desc.opaque = sfl_read_flag(state, "opaque");
    desc.history = read_history(state);
    desc.data = sfl_read_data(state);
    desc.meta = sfl_read_meta(state, state->name);
    desc.vars = sfl_read_fields(state, "vars");
    desc.tags = sfl_read_one_or_more_names(state, "tags");
    desc.buffer = sfl_read_fields(state, "buffer");
    desc.defer = sfl_read_one_or_more_names(state, "defer");
    desc.use = sfl_read_chart(state, "use");
    desc.connect = sfl_read_connections(state);
    ScenarioFiles files;
    desc.scenario = sfl_read_scenario(state, restricted, &files);
    build->bytes += sizeof desc + strlen(state->name);
    build->stopped = sfsm_add_state(build->builder, &desc) != SFSM_OK;
}

static void add_items(const Reader *body, const char *state);

static void add_state(Build *build, const char *parent) {
    sfl_push_user_table(build->L, -1);
    const Reader state = open_declaration(build, "state");
    int top = lua_gettop(build->L);
    add_own_keys(&state, parent);
    lua_settop(build->L, top);
    add_items(&state, state.name);
}

/* The item is on top. */
static void add_item(const Reader *body, const char *state, size_t index, bool is_spliced) {
    lua_State *L = body->build->L;
    if (sfl_to_object(L, -1, TAG_STATE)) {
        add_state(body->build, state);
        return;
    }
    if (lua_isboolean(L, -1) && !lua_toboolean(L, -1)) return;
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
    else if (sfl_to_object(L, -1, TAG_CHART))
        sfl_complain(body, trigger.line, "item %d of its list is a chart; to make it a part, give a state 'use'",
                     (int)index);
    else if (unfinished)
        sfl_complain(body, trigger.line, "the state '%s' needs a body, if only an empty one: {}", unfinished);
    else
        sfl_complain(body, trigger.line, "item %d of its list %s %s, but must be a state or a trigger", (int)index,
                     is_spliced ? "holds" : "is", sfl_kind_of(L, -1));
}

/* The item is on top. If it is a list, the body's copy has already flattened the lists inside it. */
static void add_or_splice(const Reader *body, const char *state, size_t index) {
    Build *build = body->build;
    lua_State *L = build->L;
    int at = lua_gettop(L);
    bool is_spliced = sfl_is_spliced_list(L, at);
    ListShape shape = is_spliced ? sfl_measure_list(L, at) : (ListShape){.length = 1};
    for (size_t i = 1; i <= (shape.gap ? shape.gap : shape.length) && !build->stopped; i++) {
        if (is_spliced) lua_rawgeti(L, at, (lua_Integer)i);
        add_item(body, state, index, is_spliced);
        lua_settop(L, at);
        if (build->runtime->guard) sfl_charge(L, build->runtime, build->bytes);
        build->bytes = 0;
    }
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
        add_or_splice(body, state, index);
        lua_settop(L, top);
    }
}

static int build_chart(lua_State *L, void *data) {
    Build *build = data;
    build->L = L;
    for (int at = BUILD_CODE; at <= BUILD_METAS; at++) lua_newtable(L);
    sfl_push_load_option(L, build->runtime, "report");
    lua_pushnil(L);
    build->code = sfl_new_store(&build->allocator);
    if (!build->code) sfl_error(L, "out of memory");
    build->code->constant = true;

    lua_pushvalue(L, BUILD_DECLARATION);
    const Reader chart = open_declaration(build, "chart");
    sfl_begin_chart(&chart);
    add_items(&chart, NULL);
    if (build->runtime->guard) sfl_charge(L, build->runtime, build->bytes);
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
    sfl_file_metas(build);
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
