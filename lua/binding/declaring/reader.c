/* Reads one key of a declaration at a time, and says where and why one is wrong. */
#include "reader.h"

#include <stdarg.h>

#include "../runtime/arguments.h"

enum { MOST_UNKNOWN_KEYS = 20 };

int sfl_line_of(const Reader *reader, const char *key, size_t index) {
    lua_State *L = reader->build->L;
    if (!reader->lines_at) return reader->line;
    if (key)
        sfl_push_raw(L, reader->lines_at, key);
    else
        lua_rawgeti(L, reader->lines_at, (lua_Integer)index);
    int line = (int)lua_tointeger(L, -1);
    lua_pop(L, 1);
    return line ? line : reader->line;
}

void sfl_report(Build *build) {
    lua_State *L = build->L;
    if (lua_isnil(L, BUILD_REPORT)) sfl_throw(L);
    if (lua_isnil(L, BUILD_FIRST_ERROR)) lua_copy(L, -1, BUILD_FIRST_ERROR);
    lua_pushvalue(L, BUILD_REPORT);
    lua_insert(L, -2);
    lua_call(L, 1, 0);
}

void sfl_complain(const Reader *reader, int line, const char *format, ...) {
    lua_State *L = reader->build->L;
    va_list arguments;
    va_start(arguments, format);
    lua_pushfstring(L, "%s:%d: %s '%s': ", reader->file, line, reader->kind, reader->name);
    lua_pushvfstring(L, format, arguments);
    va_end(arguments);
    lua_concat(L, 2);
    sfl_report(reader->build);
}

void sfl_complain_of_type(const Reader *reader, const char *key, const char *wanted) {
    const char *given = sfl_kind_of(reader->build->L, -1);
    sfl_complain(reader, sfl_line_of(reader, key, 0), "'%s' must be %s, not %s", key, wanted, given);
}

void sfl_check_keys(const Reader *reader, const char *const *known) {
    lua_State *L = reader->build->L;
    const char *key = NULL;
    for (int i = 0; i < MOST_UNKNOWN_KEYS && (key = sfl_unknown_key(L, reader->at, known, key)); i++) {
        sfl_complain(reader, sfl_line_of(reader, key, 0), "%s", sfl_push_unknown(L, "key", key, known));
        lua_pop(L, 1);
    }
}

/* Pushes a key's value, and returns whether it has this type. */
static bool push_typed(const Reader *reader, const char *key, int type, const char *wanted) {
    int found = sfl_push_raw(reader->build->L, reader->at, key);
    if (found != type && found != LUA_TNIL) sfl_complain_of_type(reader, key, wanted);
    return found == type;
}

bool sfl_read_flag(const Reader *reader, const char *key) {
    bool flag = push_typed(reader, key, LUA_TBOOLEAN, "true or false") && lua_toboolean(reader->build->L, -1);
    lua_pop(reader->build->L, 1);
    return flag;
}

/* Pops a string. */
static const char *take_text(const Reader *reader, const char *key, const char *wanted) {
    lua_State *L = reader->build->L;
    const char *text = sfl_to_name(L, -1);
    if (text)
        reader->build->bytes += lua_rawlen(L, -1);
    else if (!lua_isnil(L, -1))
        sfl_complain_of_type(reader, key, wanted);
    lua_pop(L, 1);
    return text;
}

const char *sfl_read_name(const Reader *reader, const char *key) {
    sfl_push_raw(reader->build->L, reader->at, key);
    return take_text(reader, key, "a name");
}

bool sfl_read_table(const Reader *reader, const char *key) { return push_typed(reader, key, LUA_TTABLE, "a table"); }

size_t sfl_read_list(const Reader *reader, const char *key) {
    lua_State *L = reader->build->L;
    size_t length = 0;
    if (!push_typed(reader, key, LUA_TTABLE, "a list")) return 0;
    const char *problem = sfl_list_problem(L, lua_gettop(L), &length);
    if (!problem) return length;
    sfl_complain(reader, sfl_line_of(reader, key, 0), "in '%s', %s", key, problem);
    lua_pop(L, 1);
    return 0;
}

const char **sfl_read_names(const Reader *reader, const char *key) {
    lua_State *L = reader->build->L;
    size_t length = sfl_read_list(reader, key), count = 0;
    int list_at = lua_gettop(L);
    if (!lua_istable(L, list_at)) return NULL;
    const char **names = sfl_new_userdata(L, (length + 1) * sizeof *names);
    for (size_t i = 1; i <= length; i++) {
        lua_rawgeti(L, list_at, (lua_Integer)i);
        names[count] = sfl_to_name(L, -1);
        if (names[count])
            reader->build->bytes += strlen(names[count++]);
        else
            sfl_complain(reader, sfl_line_of(reader, key, 0), "in '%s', item %d must be a name, not %s", key, (int)i,
                         sfl_kind_of(L, -1));
        lua_pop(L, 1);
    }
    names[count] = NULL;
    return names;
}

const char **sfl_read_one_or_more_names(const Reader *reader, const char *key) {
    lua_State *L = reader->build->L;
    if (sfl_push_raw(L, reader->at, key) != LUA_TSTRING) {
        lua_pop(L, 1);
        return sfl_read_names(reader, key);
    }
    const char *name = take_text(reader, key, "a name");
    const char **names = sfl_new_userdata(L, 2 * sizeof *names);
    names[0] = name;
    names[1] = NULL;
    return names;
}

const sfsm_field *sfl_read_fields(const Reader *reader, const char *key) {
    lua_State *L = reader->build->L;
    if (!sfl_read_table(reader, key)) return NULL;
    const sfsm_field *fields = sfl_push_variables(L, lua_gettop(L));
    if (!fields && strcmp(key, "buffer") == 0)
        sfl_complain(reader, sfl_line_of(reader, key, 0), "'buffer' gives events and seconds, as in { jump = 0.1 }");
    else if (!fields)
        sfl_complain(reader, sfl_line_of(reader, key, 0), "in '%s', %s", key, lua_tostring(L, -1));
    for (const sfsm_field *field = fields; field && field->name; field++)
        reader->build->bytes += sizeof *field + (field->value.type == SFSM_TEXT ? field->value.length : 0);
    return fields;
}

/* One function is one callback, however often it is used. */
Callback *sfl_add_callback(Build *build) {
    lua_State *L = build->L;
    lua_pushvalue(L, -1);
    lua_rawget(L, BUILD_CALLBACKS);
    Callback *callback = lua_touserdata(L, -1);
    lua_pop(L, 1);
    if (callback) {
        lua_pop(L, 1);
        return callback;
    }
    lua_pushvalue(L, -1);
    int slot = (int)sfl_add_constant(L, build->runtime, build->code, BUILD_CODE).length;
    callback = sfl_resize(&build->allocator, NULL, 0, sizeof *callback);
    if (!callback) sfl_error(L, "out of memory");
    *callback = (Callback){.store = build->code, .slot = slot, .next = build->code->callbacks};
    build->code->callbacks = callback;
    lua_pushlightuserdata(L, callback);
    lua_rawset(L, BUILD_CALLBACKS);
    return callback;
}

sfsm_action sfl_read_action(const Reader *reader, const char *key, void (*fn)(const sfsm_call *call)) {
    if (sfl_push_raw(reader->build->L, reader->at, key) == LUA_TFUNCTION)
        return (sfsm_action){.fn = fn, .user = sfl_add_callback(reader->build)};
    return (sfsm_action){.code = take_text(reader, key, "a function or a string of code")};
}

Callback *sfl_read_function(const Reader *reader, const char *key) {
    if (push_typed(reader, key, LUA_TFUNCTION, "a function")) return sfl_add_callback(reader->build);
    lua_pop(reader->build->L, 1);
    return NULL;
}

void sfl_push_code_table(Build *build, int slot) {
    lua_State *L = build->L;
    if (lua_rawgeti(L, BUILD_CODE, slot) == LUA_TTABLE) return;
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_rawseti(L, BUILD_CODE, slot);
}
