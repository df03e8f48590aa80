/* The methods that move and locate a scenario: `jump` and `where`. */
#include "../runtime/arguments.h"
#include "../runtime/faults.h"
#include "../runtime/handles.h"
#include "../runtime/values.h"
#include "methods.h"

static int machine_jump(lua_State *L) {
    CoreCall core_call;
    sfsm_machine *machine = sfl_begin_machine_call(L, &core_call, 3);
    const char *label = lua_isnil(L, 2) ? NULL : sfl_check_name(L, 2, "a label");
    const char *file = lua_isnil(L, 3) ? NULL : sfl_check_name(L, 3, "a file's name");
    sfl_enter(&core_call);
    sfl_finish(&core_call, sfsm_jump(machine, label, file));
    return 0;
}

static int machine_where(lua_State *L) {
    CoreCall core_call;
    sfsm_location at;
    sfsm_machine *machine = sfl_begin_machine_call(L, &core_call, 1);
    sfl_enter(&core_call);
    bool found = sfsm_where(machine, &at);
    sfl_leave(&core_call);
    if (!found) {
        lua_pushnil(L);
        return 1;
    }
    const sfsm_field fields[] = {{"file", sfsm_text(at.file)},      {"label", sfsm_text(at.label)},
                                 {"title", sfsm_text(at.title)},    {"line", sfsm_number(at.line)},
                                 {"moved", sfsm_boolean(at.moved)}, {0}};
    sfl_push_copy(&core_call, sfsm_fields(fields));
    return 1;
}

const luaL_Reg sfl_machine_scenarios[] = {{"jump", machine_jump}, {"where", machine_where}, {NULL, NULL}};
