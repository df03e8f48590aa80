/* Checks arguments, and words what is wrong with them. The order of `next` changes from run to run, so nothing that is
 * reported depends on it. */
#include "arguments.h"

#include <stdlib.h>

#include "values.h"

const char *sfl_kind_of(lua_State *L, int at) {
    switch (lua_type(L, at)) {
    case LUA_TNONE:
    case LUA_TNIL: return "nil";
    case LUA_TBOOLEAN: return lua_toboolean(L, at) ? "true" : "false";
    case LUA_TNUMBER: return "a number";
    case LUA_TSTRING: return sfl_to_name(L, at) ? "a string" : "a string with a NUL byte";
    case LUA_TTABLE: return "a table";
    case LUA_TFUNCTION: return "a function";
    case LUA_TTHREAD: return "a coroutine";
    default: return sfl_to_object(L, at, TAG_STATE) ? "a state" : "a userdata";
    }
}

const char *sfl_to_name(lua_State *L, int at) {
    size_t length = 0;
    const char *text = lua_type(L, at) == LUA_TSTRING ? lua_tolstring(L, at, &length) : NULL;
    return text && strlen(text) == length ? text : NULL;
}

void sfl_wrong_type(lua_State *L, int at, const char *what, const char *wanted) {
    sfl_error(L, "%s must be %s, not %s", what, wanted, sfl_kind_of(L, at));
}

const char *sfl_check_name(lua_State *L, int at, const char *what) {
    const char *name = sfl_to_name(L, at);
    if (!name) sfl_wrong_type(L, at, what, "a string");
    return name;
}

static const char *running_method(lua_State *L) {
    lua_Debug call;
    return lua_getstack(L, 0, &call) && lua_getinfo(L, "n", &call) && call.name ? call.name : "method";
}

void sfl_wrong_self(lua_State *L, const char *type, const char *variable) {
    sfl_error(L, "expected a %s: call it with a colon, as in %s:%s(...)", type, variable, running_method(L));
}

void sfl_limit_arguments(lua_State *L, int count) {
    for (int at = lua_gettop(L); at > count; at--) {
        if (lua_isnil(L, at)) continue;
        sfl_error(L, "too many arguments for '%s', which takes %s%d; to pass on several values, put them in a table%s",
                  running_method(L), count > 1 ? "at most " : "", count - 1, count > 2 ? "" : ", or in the context");
    }
    lua_settop(L, count);
}

int sfl_push_raw(lua_State *L, int at, const char *key) {
    lua_pushstring(L, key);
    return lua_rawget(L, at);
}

static bool is_listed(const char *key, const char *const *known) {
    while (*known && strcmp(*known, key) != 0) known++;
    return *known != NULL;
}

const char *sfl_unknown_key(lua_State *L, int at, const char *const *known, const char *after) {
    const char *first = NULL;
    for (lua_pushnil(L); lua_next(L, at); lua_pop(L, 1)) {
        if (lua_type(L, -2) != LUA_TSTRING) continue;
        const char *key = lua_tostring(L, -2);
        if (is_listed(key, known) || (after && strcmp(key, after) <= 0)) continue;
        if (!first || strcmp(key, first) < 0) first = key;
    }
    return first;
}

static const char input_advice[] = "input is an event: m:send it, and take it with { on = \"name\", action = ... }";

const ForeignKey sfl_foreign_keys[] = {
    {"leave", "exit", NULL},
    {"on_exit", "exit", NULL},
    {"onExit", "exit", NULL},
    {"onexit", "exit", NULL},
    {"on_leave", "exit", NULL},
    {"onLeave", "exit", NULL},
    {"onleave", "exit", NULL},
    {"exitedState", "exit", NULL},
    {"on_enter", "enter", NULL},
    {"onEnter", "enter", NULL},
    {"onenter", "enter", NULL},
    {"enteredState", "enter", NULL},
    {"entry", "enter", NULL},
    {"init", "enter", "'enter' runs at each entry, and the chart's own 'enter' runs once"},
    {"tick", "update", NULL},
    {"on_update", "update", NULL},
    {"onUpdate", "update", NULL},
    {"render", "draw", NULL},
    {"keypressed", "enter", input_advice},
    {"keyreleased", "enter", input_advice},
    {"textinput", "enter", input_advice},
    {"mousepressed", "enter", input_advice},
    {"mousereleased", "enter", input_advice},
    {"mousemoved", "enter", input_advice},
    {"wheelmoved", "enter", input_advice},
    {"touchpressed", "enter", input_advice},
    {"gamepadpressed", "enter", input_advice},
    {"joystickpressed", "enter", input_advice},
    {"event", "on", NULL},
    {"target", "to", NULL},
    {"guard", "when", NULL},
    {"cond", "when", NULL},
    {"condition", "when", NULL},
    {NULL, NULL, NULL}};

const char *sfl_push_unknown(lua_State *L, const char *kind, const char *key, const char *const *known) {
    const ForeignKey *foreign = sfl_foreign_keys;
    while (foreign->theirs && (strcmp(foreign->theirs, key) != 0 || !is_listed(foreign->ours, known))) foreign++;
    if (foreign->advice) return lua_pushfstring(L, "unknown %s '%s' (%s)", kind, key, foreign->advice);
    const char *meant = foreign->theirs ? foreign->ours : sfsm_nearest(key, known);
    if (!meant) return lua_pushfstring(L, "unknown %s '%s'", kind, key);
    return lua_pushfstring(L, "unknown %s '%s' (did you mean '%s'?)", kind, key, meant);
}

void sfl_check_options(lua_State *L, int at, const char *const *known) {
    lua_settop(L, at);
    if (lua_isnil(L, at)) return;
    if (!lua_istable(L, at)) sfl_wrong_type(L, at, "the options", "a table");
    const char *key = sfl_unknown_key(L, at, known, NULL);
    if (key) sfl_error(L, "%s", sfl_push_unknown(L, "option", key, known));
    if (lua_rawlen(L, at)) sfl_error(L, "options have names, as in { %s = ... }", known[0]);
}

bool sfl_push_option(lua_State *L, int at, const char *key, int type) {
    if (!lua_istable(L, at)) {
        lua_pushnil(L);
        return false;
    }
    int found = sfl_push_raw(L, at, key);
    if (found != LUA_TNIL && type != LUA_TNONE && found != type)
        sfl_error(L, "the option '%s' must be a %s, not %s", key, lua_typename(L, type), sfl_kind_of(L, -1));
    return found != LUA_TNIL;
}

ListShape sfl_measure_list(lua_State *L, int at) {
    ListShape shape = {0};
    size_t count = 0;
    for (lua_pushnil(L); lua_next(L, at); lua_pop(L, 1)) {
        int64_t index;
        if (lua_type(L, -2) == LUA_TSTRING) {
            shape.names++;
        } else if (!sfl_to_whole(L, -2, &index) || index < 1 || index > INT32_MAX) {
            shape.others++;
        } else {
            count++;
            if ((size_t)index > shape.length) shape.length = (size_t)index;
        }
    }
    for (size_t index = 1; count < shape.length && !shape.gap; index++) {
        if (lua_rawgeti(L, at, (lua_Integer)index) == LUA_TNIL) shape.gap = index;
        lua_pop(L, 1);
    }
    return shape;
}

const char *sfl_list_problem(lua_State *L, int at, size_t *length) {
    ListShape shape = sfl_measure_list(L, at);
    *length = shape.length;
    if (shape.names || shape.others) return lua_pushfstring(L, "it must be a list, with no other keys");
    return shape.gap ? lua_pushfstring(L, "item %d is nil", (int)shape.gap) : NULL;
}

const char *sfl_item_problem(lua_State *L, int at, size_t index, const char **name) {
    bool pair = lua_rawgeti(L, at, (lua_Integer)index) == LUA_TTABLE;
    int item_at = lua_gettop(L);
    if (pair) {
        ListShape shape = sfl_measure_list(L, item_at);
        lua_rawgeti(L, item_at, 1);
        *name = shape.length > 2 || shape.names || shape.others ? NULL : sfl_to_name(L, -1);
        lua_rawgeti(L, item_at, 2);
    } else {
        *name = sfl_to_name(L, item_at);
        lua_pushnil(L);
    }
    if (!*name) lua_pushfstring(L, "item %d must be a state's name or { name, data }", (int)index);
    lua_replace(L, item_at);
    lua_settop(L, item_at);
    return *name ? NULL : lua_tostring(L, item_at);
}

static int compare_fields(const void *a, const void *b) {
    return strcmp(((const sfsm_field *)a)->name, ((const sfsm_field *)b)->name);
}

sfsm_field *sfl_push_sorted_names(lua_State *L, int at) {
    size_t capacity = 0, count = 0;
    for (lua_pushnil(L); lua_next(L, at); lua_pop(L, 1)) capacity++;
    sfsm_field *fields = sfl_new_userdata(L, (capacity + 1) * sizeof *fields);
    for (lua_pushnil(L); lua_next(L, at); lua_pop(L, 1)) {
        const char *name = sfl_to_name(L, -2);
        if (name && count < capacity) fields[count++] = (sfsm_field){name, sfsm_nil()};
    }
    fields[count] = (sfsm_field){0};
    qsort(fields, count, sizeof *fields, compare_fields);
    return count == capacity ? fields : NULL;
}

sfsm_field *sfl_push_variables(lua_State *L, int at) {
    sfsm_field *fields = sfl_push_sorted_names(L, at);
    if (!fields) lua_pushliteral(L, "variables need names, as in { hp = 100 }");
    for (sfsm_field *field = fields; field && field->name; field++) {
        int type = sfl_push_raw(L, at, field->name);
        if (!sfl_to_scalar(L, -1, type, &field->value)) {
            lua_pushfstring(L, "the variable '%s' must be a number, a boolean or a string, not %s", field->name,
                            sfl_kind_of(L, -1));
            return NULL;
        }
        lua_pop(L, 1);
    }
    return fields;
}
