/* fsm.chart(name)(body) and fsm.state(name)(body). */
#include "declare.h"

#include "../runtime/arguments.h"
#include "../script/lines.h"
#include "body.h"
#include "build.h"

enum { NAME_UPVALUE = 1, FILE_UPVALUE, SOURCE_UPVALUE, LINE_UPVALUE, RESTRICTED_UPVALUE };

static void push_declaration(lua_State *L, const char *kind, const char *const *keys) {
    const char *name = lua_tostring(L, lua_upvalueindex(NAME_UPVALUE));
    int line = (int)lua_tointeger(L, lua_upvalueindex(LINE_UPVALUE));
    if (!lua_istable(L, 1)) {
        lua_pushfstring(L, "%s:%d: %s '%s': its body must be a table, not %s",
                        lua_tostring(L, lua_upvalueindex(FILE_UPVALUE)), line, kind, name, sfl_kind_of(L, 1));
        sfl_throw(L);
    }
    lua_createtable(L, DECLARED_SIZE, 0);
    lua_pushvalue(L, lua_upvalueindex(NAME_UPVALUE));
    lua_rawseti(L, -2, DECLARED_NAME);
    lua_pushvalue(L, lua_upvalueindex(FILE_UPVALUE));
    lua_rawseti(L, -2, DECLARED_FILE);
    lua_pushinteger(L, line);
    lua_rawseti(L, -2, DECLARED_LINE);
    sfl_push_body(L, 1, keys);
    lua_rawseti(L, -2, DECLARED_BODY);
    sfl_push_lines(L, lua_upvalueindex(SOURCE_UPVALUE), line, name, sfl_measure_list(L, 1).length);
    lua_rawseti(L, -2, DECLARED_LINES);
    lua_pushvalue(L, lua_upvalueindex(SOURCE_UPVALUE));
    lua_rawseti(L, -2, DECLARED_SOURCE);
    lua_pushvalue(L, lua_upvalueindex(RESTRICTED_UPVALUE));
    lua_rawseti(L, -2, DECLARED_RESTRICTED);
}

static int state_body(lua_State *L) {
    lua_settop(L, 1);
    sfl_new_object(L, sfl_runtime(L), sizeof(const char *), TAG_STATE, META_STATE);
    push_declaration(L, "state", sfl_state_keys);
    sfl_set_user_table(L, -2);
    return 1;
}

static int chart_body(lua_State *L) {
    lua_settop(L, 1);
    push_declaration(L, "chart", sfl_chart_keys);
    sfl_build_chart(L, sfl_runtime(L));
    return 1;
}

/* The place is noted here, since `return fsm.chart "name" {...}` makes the second call a tail call. */
static int take_name(lua_State *L, const char *kind, lua_CFunction take_body, bool restricted) {
    if (!sfl_to_name(L, 1))
        sfl_error(L, "a %s needs a name, as in %s \"name\" { ... }, not %s", kind, kind, sfl_kind_of(L, 1));
    if (lua_gettop(L) > 1)
        sfl_error(L, "%s '%s': its body goes in a second call, as in %s \"name\" { ... }", kind, lua_tostring(L, 1),
                  kind);
    lua_pushinteger(L, sfl_push_caller(L, sfl_runtime(L)));
    lua_pushboolean(L, restricted);
    lua_pushcclosure(L, take_body, RESTRICTED_UPVALUE);
    return 1;
}

int sfl_declare_state(lua_State *L) { return take_name(L, "state", state_body, false); }
int sfl_declare_restricted_state(lua_State *L) { return take_name(L, "state", state_body, true); }
int sfl_declare_chart(lua_State *L) { return take_name(L, "chart", chart_body, false); }

const char *sfl_unfinished_name(lua_State *L, int at) {
    if (lua_tocfunction(L, at) != state_body) return NULL;
    lua_getupvalue(L, at, NAME_UPVALUE);
    const char *name = lua_tostring(L, -1);
    lua_pop(L, 1);
    return name;
}
