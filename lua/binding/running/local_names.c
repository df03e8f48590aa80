/* Asks the core what a name means to a callback, and remembers the latest answers. The chart's own table of names comes
 * first: it leaves out those that any callback would take for something else. */
#include "local_names.h"

#include "../runtime/arguments.h"

const sfsm_call *sfl_local_call(const Box *box) {
    const Owner *owner = box->owner;
    if (!owner->chart->local_names) return NULL;
    if (box->machine) return sfsm_running(box->machine);
    return sfsm_running(owner->crowd ? sfsm_crowd_running(owner->crowd) : owner->box.machine);
}

static SFL_NOINLINE sfsm_id ask_core(lua_State *L, const sfsm_call *call, sfsm_kind kind, int at, LocalName *known) {
    sfsm_error error;
    const char *name = sfl_check_name(L, at, "a name");
    size_t length = strlen(name);
    sfsm_id id = sfsm_find_local(call, kind, name, &error);
    if (id == SFSM_NOT_FOUND) sfl_error(L, "%s", error.message);
    if (length > sizeof known->text) return id;
    *known = (LocalName){
        .id = id, .state = call->state, .part = call->part, .kind = (uint8_t)kind, .length = (uint8_t)length};
    memcpy(known->text, name, length);
    return id;
}

sfsm_id sfl_id_for_call(lua_State *L, const Chart *chart, const sfsm_call *call, sfsm_kind kind, int at) {
    size_t length = 0;
    const char *name = lua_type(L, at) == LUA_TSTRING ? lua_tolstring(L, at, &length) : NULL;
    uint64_t hash = ((uint64_t)(uintptr_t)name + call->state) * 0x9E3779B97F4A7C15U >> 40;
    LocalName *known = &chart->local_names[hash % LOCAL_NAME_COUNT];
    /* Nothing keeps the string alive, so its address proves nothing. */
    bool is_known = length && known->length == length && known->state == call->state && known->part == call->part &&
                    known->kind == kind && memcmp(known->text, name, length) == 0;
    return is_known ? known->id : ask_core(L, call, kind, at, known);
}

sfsm_id sfl_check_local_id(lua_State *L, const Box *box, sfsm_kind kind, int at) {
    const Chart *chart = box->owner->chart;
    sfsm_id id = sfl_cached_id(L, chart, kind, at);
    if (SFL_LIKELY(id)) return id;
    const sfsm_call *call = sfl_local_call(box);
    return call ? sfl_id_for_call(L, chart, call, kind, at) : sfl_check_id(L, chart, kind, at);
}
