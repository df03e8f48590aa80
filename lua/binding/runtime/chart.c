/* Makes, finds and collects charts' userdata. */
#include "chart.h"

#include "arguments.h"
#include "store.h"

static const char *const kind_names[] = {"a state's name", "an event's name", "a variable's name", "a state's name"};

sfsm_id sfl_check_id(lua_State *L, const Chart *chart, sfsm_kind kind, int at) {
    sfsm_id id = sfl_cached_id(L, chart, kind, at);
    if (SFL_LIKELY(id)) return id;
    const char *name = sfl_check_name(L, at, kind_names[kind]);
    if (!chart->chart) sfl_error(L, "the chart has been collected");
    sfsm_error error;
    id = sfsm_find(chart->chart, kind, name, &error);
    if (id == SFSM_NOT_FOUND) sfl_error(L, "%s", error.message);
    return id;
}

static void add_names(lua_State *L, Chart *self, sfsm_kind kind, int *count) {
    for (sfsm_id id = 1; id <= sfsm_count(self->chart, kind); id++) {
        lua_pushstring(L, sfsm_name(self->chart, kind, id));
        const void *address = sfl_string_address(L, -1);
        Name *name = &self->names[sfl_name_at(self, address) - self->names];
        lua_rawseti(L, -2, ++*count);
        if (sfsm_is_hidden(self->chart, kind, id)) continue;
        name->address = address;
        name->ids[kind] = id;
        if (kind == SFSM_VAR) name->shared = sfsm_is_shared(self->chart, id);
    }
}

Chart *sfl_new_chart(lua_State *L, Runtime *runtime, sfsm_chart *chart, Store *code) {
    size_t total = (size_t)sfsm_count(chart, SFSM_STATE) + sfsm_count(chart, SFSM_EVENT) + sfsm_count(chart, SFSM_VAR);
    /* A collision costs a mispredicted branch, so a small chart gets a sparse table. */
    size_t capacity = 8;
    while (capacity < total * (total < 128 ? 8 : 2)) capacity *= 2;
    size_t local_size = sfsm_has_local_names(chart) ? LOCAL_NAME_COUNT * sizeof(LocalName) : 0;
    Chart *self =
        sfl_new_object(L, runtime, sizeof *self + capacity * sizeof(Name) + local_size, TAG_CHART, META_CHART);
    if (local_size) self->local_names = (LocalName *)(void *)(self->names + capacity);
    self->chart = sfsm_chart_keep(chart);
    self->runtime = sfl_keep_runtime(runtime);
    self->code = code;
    self->counted = true;
    self->number = ++runtime->charts_made;
    self->mask = capacity - 1;
    lua_createtable(L, (int)total, 1);
    lua_pushvalue(L, -3);
    lua_rawseti(L, -2, CHART_CODE);
    int count = 0;
    add_names(L, self, SFSM_STATE, &count);
    add_names(L, self, SFSM_EVENT, &count);
    add_names(L, self, SFSM_VAR, &count);
    sfl_set_user_table(L, -2);
    lua_replace(L, -2);
    lua_pushvalue(L, -1);
    sfl_set_mapped(L, runtime, REF_WEAK, chart);
    return self;
}

Chart *sfl_push_chart(lua_State *L, Runtime *runtime, sfsm_chart *chart) {
    sfl_push_mapped(L, runtime, REF_WEAK, chart);
    Chart *self = sfl_to_object(L, -1, TAG_CHART);
    if (self && self->chart == chart) return self;
    lua_pop(L, 1);
    runtime->has_objects_of_c = true;
    if (sfl_push_mapped(L, runtime, REF_PINS, sfsm_chart_user(chart)) == LUA_TTABLE)
        return sfl_new_chart(L, runtime, chart, sfsm_chart_user(chart));
    lua_pop(L, 1);
    lua_newtable(L);
    return sfl_new_chart(L, runtime, chart, NULL);
}

void sfl_push_code(lua_State *L, int at) {
    sfl_push_user_table(L, at);
    lua_rawgeti(L, -1, CHART_CODE);
    lua_replace(L, -2);
}

void sfl_pin_chart(lua_State *L, int at) {
    const Chart *self = lua_touserdata(L, at);
    if (!self->chart || !self->code || self->code->pinned) return;
    sfl_push_code(L, at);
    sfl_set_mapped(L, self->runtime, REF_PINS, self->code);
    self->code->pinned = true;
}

Chart *sfl_check_chart(lua_State *L, int at) {
    Chart *self = sfl_to_object(L, at, TAG_CHART);
    if (!self && at == 1) sfl_wrong_self(L, "chart", "chart");
    if (!self) sfl_wrong_type(L, at, "the argument", "a chart");
    if (!self->chart) sfl_error(L, "the chart has been collected");
    return self;
}

void sfl_begin_own_call(lua_State *L, Runtime *runtime, CoreCall *core_call) {
    if (runtime->closed) sfl_error(L, "the Lua state is closing");
    sfl_push_ref(L, runtime, REF_OWN_BOX);
    sfl_init_core_call(core_call, L, &runtime->own->box, lua_gettop(L), 0);
}

static int chart_tostring(lua_State *L) {
    const Chart *self = sfl_to_object(L, 1, TAG_CHART);
    lua_pushfstring(L, "chart '%s'", self && self->chart ? sfsm_name(self->chart, SFSM_STATE, SFSM_NONE) : "?");
    return 1;
}

static int chart_gc(lua_State *L) {
    Chart *self = sfl_to_object(L, 1, TAG_CHART);
    if (!self || !self->chart) return 0;
    if (self->counted) sfsm_chart_free(self->chart);
    self->chart = NULL;
    sfl_drop_runtime(self->runtime);
    return 0;
}

const luaL_Reg sfl_chart_metamethods[] = {{"__tostring", chart_tostring}, {"__gc", chart_gc}, {NULL, NULL}};
