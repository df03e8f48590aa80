/* Asks the core what a name means to a callback, and remembers the latest answers. The chart's own table of names comes
 * first: it leaves out those that any callback would take for something else. */
#include "local_names.h"

#include "../runtime/arguments.h"

static SFL_NOINLINE sfsm_id ask_core(lua_State *L, const Chart *chart, const sfsm_call *call, sfsm_kind kind, int at) {
    sfsm_error error;
    const char *name = sfl_check_name(L, at, "a name");
    sfsm_id id = sfsm_find_local(call, kind, name, &error);
    if (id == SFSM_NOT_FOUND) sfl_error(L, "%s", error.message);
    LocalName *known = sfl_place_of_local_name(chart, call, name);
    size_t size = strlen(name) + 1;
    if (size > sizeof known->text) return id;
    *known = (LocalName){.address = name,
                         .id = id,
                         .state = call->state,
                         .part = call->part,
                         .kind = (uint8_t)kind,
                         .shared = kind == SFSM_VAR && sfsm_is_shared(sfsm_chart_of(call->machine), id)};
    memcpy(known->text, name, size);
    return id;
}

sfsm_id sfl_id_for_call(lua_State *L, const Chart *chart, const sfsm_call *call, sfsm_kind kind, int at) {
    const LocalName *known =
        lua_type(L, at) == LUA_TSTRING ? sfl_recall_local_name(chart, call, kind, lua_tostring(L, at)) : NULL;
    return known ? known->id : ask_core(L, chart, call, kind, at);
}

sfsm_id sfl_check_local_id(lua_State *L, const Box *box, sfsm_kind kind, int at) {
    const Chart *chart = box->owner->chart;
    sfsm_id id = sfl_cached_id(L, chart, kind, at);
    if (SFL_LIKELY(id)) return id;
    const sfsm_call *call = sfl_local_call(box);
    return call ? sfl_id_for_call(L, chart, call, kind, at) : sfl_check_id(L, chart, kind, at);
}
