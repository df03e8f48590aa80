/* Turns a method's arguments into a request. Names that the chart has not cached are left to the core. */
#include "requests.h"

#include "../runtime/handles.h"

enum { TARGET_AT = 2, VALUE_AT = 3 };

static void read_sequence(CoreCall *core_call, Request *request) {
    lua_State *L = core_call->L;
    size_t count;
    const char *problem = sfl_list_problem(L, TARGET_AT, &count);
    sfsm_item *items = request->items;
    if (!problem && count > SHORT_SEQUENCE) {
        items = sfl_new_userdata(L, count * sizeof *items);
        if (core_call->self_at) sfl_check_owner(L, core_call->box, core_call->box_at); /* a finaliser may have run */
    }
    for (size_t i = 0; i < count && !problem; i++) {
        items[i] = (sfsm_item){0};
        lua_rawgeti(L, TARGET_AT, (lua_Integer)i + 1);
        items[i].state = sfl_cached_id(L, core_call->box->owner->chart, SFSM_STATE, -1);
        lua_pop(L, 1);
        if (items[i].state) continue;
        problem = sfl_item_problem(L, TARGET_AT, i + 1, &items[i].name);
        if (problem) break;
        if (!sfl_to_scalar(L, -1, lua_type(L, -1), &items[i].data))
            items[i].data = sfl_lend_handle(core_call, TARGET_AT, (uint32_t)i + 1);
        lua_pop(L, 1);
    }
    if (problem) sfl_error(L, "in the sequence, %s", problem);
    request->desc.sequence = items;
    request->desc.count = count;
}

void sfl_read_request(CoreCall *core_call, sfsm_verb verb, int top, Request *request) {
    lua_State *L = core_call->L;
    sfsm_request_desc *desc = &request->desc;
    *desc = (sfsm_request_desc){.verb = verb};
    int value_at = verb == SFSM_POP ? TARGET_AT : VALUE_AT;
    if (top >= value_at) desc->value = sfl_lend(core_call, value_at);
    if (verb == SFSM_POP) return;
    desc->id = sfl_cached_id(L, core_call->box->owner->chart, SFSM_STATE, TARGET_AT);
    if (desc->id) return;
    int type = top >= TARGET_AT ? lua_type(L, TARGET_AT) : LUA_TNIL;
    if (verb == SFSM_PUSH && type == LUA_TTABLE)
        read_sequence(core_call, request);
    else if (type != LUA_TNIL)
        desc->name = sfl_check_name(L, TARGET_AT, "a state's name");
    else if (verb != SFSM_RESET)
        sfl_error(L, "a state's name must be a string, not nil");
}
