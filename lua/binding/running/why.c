#include "why.h"

#include "../runtime/faults.h"
#include "../runtime/handles.h"
#include "../runtime/values.h"
#include "requests.h"

static int machine_why(lua_State *L) {
    CoreCall core_call;
    sfsm_request_desc event;
    sfsm_value why;
    sfsm_machine *machine = sfl_begin_machine_call(L, &core_call, 3);
    bool has_event = !lua_isnil(L, 2);
    if (has_event) sfl_read_event(&core_call, 3, &event);
    sfl_enter(&core_call);
    sfl_finish(&core_call, sfsm_why(machine, has_event ? &event : NULL, &why));
    sfl_push_and_release(&core_call, why);
    lua_getfield(L, -1, "text");
    lua_getfield(L, -2, "triggers");
    return 2;
}

/* The lists are made as records, since a finaliser may move the machine whenever Lua allocates. */
static int push_list(CoreCall *core_call, sfsm_record *list, bool is_whole) {
    if (!is_whole) sfsm_release(sfsm_record_value(list));
    if (!is_whole) sfl_error(core_call->L, "out of memory");
    sfl_push_and_release(core_call, sfsm_record_value(list));
    return 1;
}

static int machine_covered(lua_State *L) {
    CoreCall core_call;
    int64_t place;
    const sfsm_machine *machine = sfl_begin_machine_call(L, &core_call, 2);
    if (!sfl_to_whole(L, 2, &place)) sfl_wrong_type(L, 2, "a place on the stack", "a whole number");
    size_t index = place >= 1 && place <= SFSM_MAX_STACK ? (size_t)place - 1 : SFSM_MAX_STACK;
    size_t count = sfsm_covered(machine, index, NULL, 0), size = (count + 1) * sizeof(sfsm_id);
    sfsm_id *ids = sfl_resize(&core_call.runtime->allocator, NULL, 0, size);
    sfsm_record *list = ids ? sfsm_record_new(&core_call.runtime->allocator) : NULL;
    bool is_whole = list && sfsm_covered(machine, index, ids, count) == count;
    for (size_t i = 0; is_whole && i < count; i++)
        is_whole =
            sfsm_record_append(list, sfsm_text(sfsm_name(sfsm_chart_of(machine), SFSM_STATE, ids[i]))) == SFSM_OK;
    if (ids) sfl_resize(&core_call.runtime->allocator, ids, size, 0);
    return push_list(&core_call, list, is_whole);
}

static int machine_kept(lua_State *L) {
    CoreCall core_call;
    const sfsm_machine *machine = sfl_begin_machine_call(L, &core_call, 1);
    size_t count = sfsm_kept(machine, NULL, 0), size = (count + 1) * sizeof(sfsm_kept_event);
    sfsm_kept_event *events = sfl_resize(&core_call.runtime->allocator, NULL, 0, size);
    sfsm_record *list = events ? sfsm_record_new(&core_call.runtime->allocator) : NULL;
    bool is_whole = list && sfsm_kept(machine, events, count) == count;
    for (size_t i = 0; is_whole && i < count; i++) {
        sfsm_value left = events[i].deferred ? sfsm_nil() : sfsm_number(events[i].seconds_left);
        const sfsm_field fields[] = {{"name", sfsm_text(events[i].name)}, {"left", left}, {0}};
        is_whole = sfsm_record_append(list, sfsm_fields(fields)) == SFSM_OK;
    }
    if (events) sfl_resize(&core_call.runtime->allocator, events, size, 0);
    return push_list(&core_call, list, is_whole);
}

const luaL_Reg sfl_machine_inspections[] = {
    {"why", machine_why}, {"covered", machine_covered}, {"kept", machine_kept}, {NULL, NULL}};
