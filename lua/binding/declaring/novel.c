/* The module `stackfsm.novel`. */
#include "../runtime/arguments.h"
#include "../runtime/faults.h"
#include "../runtime/handles.h"
#include "../runtime/values.h"
#include "scenarios.h"

#ifndef SFSM_NO_STORY

static int novel_states(lua_State *L) {
    static const char *const options[] = {"speed", NULL};
    sfl_check_options(L, 1, options);
    bool given = sfl_push_option(L, 1, "speed", LUA_TNUMBER);
    double speed = lua_tonumber(L, -1);
    NovelStates *states = sfl_new_object(L, sfl_runtime(L), sizeof *states, TAG_NOVEL, META_STATE);
    states->desc = (sfsm_novel_desc){.speed = speed, .instant = given && speed == 0};
    return 1;
}

static sfsm_machine *open_novel(lua_State *L, CoreCall *core_call, int count) {
    if (!sfl_to_machine_box(L, 1)) sfl_wrong_type(L, 1, "the first argument", "a machine");
    return sfl_begin_machine_call(L, core_call, count);
}

/* Returns whether it was taken, or nothing if it was queued. */
static int push_answer(CoreCall *core_call, sfsm_status status) {
    if (sfl_finish(core_call, status) == SFSM_QUEUED) return 0;
    lua_pushboolean(core_call->L, status == SFSM_OK);
    return 1;
}

static int ask(lua_State *L, sfsm_status (*request)(sfsm_machine *machine)) {
    CoreCall core_call;
    sfsm_machine *machine = open_novel(L, &core_call, 1);
    sfl_enter(&core_call);
    return push_answer(&core_call, request(machine));
}

static int novel_click(lua_State *L) { return ask(L, sfsm_novel_click); }
static int novel_back(lua_State *L) { return ask(L, sfsm_novel_back); }

static int novel_choose(lua_State *L) {
    CoreCall core_call;
    int64_t number;
    sfsm_machine *machine = open_novel(L, &core_call, 2);
    if (!sfl_to_whole(L, 2, &number)) sfl_wrong_type(L, 2, "a choice", "a whole number");
    sfl_enter(&core_call);
    return push_answer(&core_call, sfsm_novel_choose(machine, number > 0 && number <= UINT32_MAX ? (size_t)number : 0));
}

static int novel_answer(lua_State *L) {
    CoreCall core_call;
    sfsm_machine *machine = open_novel(L, &core_call, 2);
    const char *text = lua_isnil(L, 2) ? NULL : sfl_check_name(L, 2, "an answer");
    sfl_enter(&core_call);
    return push_answer(&core_call, sfsm_novel_answer(machine, text));
}

static int novel_skip(lua_State *L) {
    CoreCall core_call;
    sfsm_machine *machine = open_novel(L, &core_call, 2);
    sfl_enter(&core_call);
    sfl_finish(&core_call, sfsm_novel_skip(machine, lua_isnil(L, 2) || lua_toboolean(L, 2)));
    return 0;
}

static int fetch(lua_State *L, sfsm_status (*get)(sfsm_machine *machine, sfsm_value *out)) {
    CoreCall core_call;
    sfsm_value value;
    sfsm_machine *machine = open_novel(L, &core_call, 1);
    sfl_enter(&core_call);
    sfl_finish(&core_call, get(machine, &value));
    sfl_push_and_release(&core_call, value);
    return 1;
}

static int novel_view(lua_State *L) { return fetch(L, sfsm_novel_view); }
static int novel_backlog(lua_State *L) { return fetch(L, sfsm_novel_backlog); }
static int novel_memory(lua_State *L) { return fetch(L, sfsm_novel_memory); }
static int novel_lines(lua_State *L) { return fetch(L, sfsm_novel_lines); }

static int give(lua_State *L, sfsm_status (*take)(sfsm_machine *machine, sfsm_value value)) {
    CoreCall core_call;
    sfsm_machine *machine = open_novel(L, &core_call, 2);
    sfl_enter(&core_call);
    sfl_finish(&core_call, take(machine, sfl_lend(&core_call, 2)));
    return 0;
}

static int novel_remember(lua_State *L) { return give(L, sfsm_novel_remember); }
static int novel_language(lua_State *L) { return give(L, sfsm_novel_language); }

#define NOVEL_FUNCTION(name)                                                                                           \
    { #name, novel_##name }

#else

/* The module is still there, so that the tools load. */
static int refuse(lua_State *L) { sfl_error(L, "this stackfsm was built without stories"); }

#define NOVEL_FUNCTION(name)                                                                                           \
    { #name, refuse }

#endif

int sfl_open_novel(lua_State *L) {
    static const luaL_Reg functions[] = {NOVEL_FUNCTION(states),
                                         NOVEL_FUNCTION(view),
                                         NOVEL_FUNCTION(click),
                                         NOVEL_FUNCTION(choose),
                                         NOVEL_FUNCTION(skip),
                                         NOVEL_FUNCTION(back),
                                         NOVEL_FUNCTION(backlog),
                                         NOVEL_FUNCTION(memory),
                                         NOVEL_FUNCTION(remember),
                                         NOVEL_FUNCTION(answer),
                                         NOVEL_FUNCTION(language),
                                         NOVEL_FUNCTION(lines),
                                         {NULL, NULL}};
    lua_newtable(L);
    luaL_setfuncs(L, functions, 0);
    return 1;
}
