/* Copies declared values into records. */
#include "constants.h"

#include "../runtime/arguments.h"
#include "../runtime/chart.h"
#include "../runtime/tables.h"
#include "../runtime/values.h"

typedef struct Copy {
    Build *build;
    int seen_at; /* by table: its record, or true while that is being filled */
    const char *problem;
} Copy;

static void check(Copy *copy, sfsm_status status) {
    if (status == SFSM_LIMIT)
        copy->problem = "holds a string that is too long";
    else if (status == SFSM_INVALID)
        copy->problem = "has a key that is not a string, a number or a boolean";
    else if (status != SFSM_OK)
        sfl_error(copy->build->L, "out of memory");
}

static sfsm_value share(Build *build, int at) {
    lua_pushvalue(build->L, at);
    return sfl_add_constant(build->L, build->runtime, build->code, BUILD_CODE);
}

static sfsm_record *new_record(Build *build) {
    if (!build->records) build->records = sfsm_record_new(&build->allocator);
    sfsm_record *record = build->records ? sfsm_record_new(&build->allocator) : NULL;
    sfsm_status status = record ? sfsm_record_append(build->records, sfsm_record_value(record)) : SFSM_NO_MEMORY;
    sfsm_release(sfsm_record_value(record));
    if (status != SFSM_OK) sfl_error(build->L, "out of memory");
    return record;
}

static sfsm_value copy_value(Copy *copy, int at, int depth);

static sfsm_record *copy_table(Copy *copy, int at, int depth) {
    lua_State *L = copy->build->L;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_pushvalue(L, at);
    lua_pushboolean(L, true);
    lua_rawset(L, copy->seen_at);
    sfsm_record *record = new_record(copy->build);
    int top = lua_gettop(L);
    for (lua_pushnil(L); !copy->problem && lua_next(L, at); lua_pop(L, 1)) {
        sfsm_value key = sfsm_nil(), value = copy_value(copy, top + 2, depth + 1);
        sfl_to_scalar(L, top + 1, lua_type(L, top + 1), &key);
        copy->build->bytes += 2 * sizeof value + (value.type == SFSM_TEXT ? value.length : 0);
        if (!copy->problem) check(copy, sfsm_record_set(record, key, value));
    }
    lua_settop(L, top);
    lua_pushvalue(L, at);
    lua_pushlightuserdata(L, record);
    lua_rawset(L, copy->seen_at);
    return record;
}

static sfsm_value copy_value(Copy *copy, int at, int depth) {
    lua_State *L = copy->build->L;
    sfsm_value value;
    if (sfl_to_scalar(L, at, lua_type(L, at), &value)) return value;
    if (!sfl_is_plain_table(L, at)) return share(copy->build, at);
    lua_pushvalue(L, at);
    int seen = lua_rawget(L, copy->seen_at);
    sfsm_record *record = lua_touserdata(L, -1);
    lua_pop(L, 1);
    if (seen == LUA_TBOOLEAN)
        copy->problem = "contains itself";
    else if (!record && depth >= SFSM_MAX_NESTING)
        copy->problem = "is past the limit of 200 levels of nesting";
    else if (!record)
        record = copy_table(copy, at, depth);
    return sfsm_record_value(record);
}

static sfsm_value copy_top(Copy *copy) {
    lua_State *L = copy->build->L;
    int at = lua_gettop(L);
    if (lua_istable(L, at)) lua_newtable(L);
    copy->seen_at = at + 1;
    sfsm_value value = copy_value(copy, at, 0);
    lua_settop(L, at);
    return value;
}

sfsm_value sfl_take_data(const Reader *reader, const char *key) {
    Copy copy = {.build = reader->build};
    sfsm_value value = copy_top(&copy);
    lua_pop(reader->build->L, 1);
    if (!copy.problem) return value;
    sfl_complain(reader, sfl_line_of(reader, key, 0), "in '%s', a table %s", key, copy.problem);
    return sfsm_nil();
}

sfsm_value sfl_read_data(const Reader *reader) {
    sfl_push_raw(reader->build->L, reader->at, "data");
    return sfl_take_data(reader, "data");
}

/* It may be any value at all, so one that cannot be copied is shared. */
sfsm_value sfl_read_meta(const Reader *reader, const char *state) {
    lua_State *L = reader->build->L;
    if (sfl_push_raw(L, reader->at, "meta") == LUA_TNIL) {
        lua_pop(L, 1);
        return sfsm_nil();
    }
    Copy copy = {.build = reader->build};
    sfsm_value value = copy_top(&copy);
    if (copy.problem) value = share(reader->build, lua_gettop(L));
    if (state)
        lua_pushstring(L, state);
    else
        lua_pushboolean(L, true);
    lua_insert(L, -2);
    lua_rawset(L, BUILD_METAS);
    return value;
}

void sfl_file_metas(Build *build) {
    lua_State *L = build->L;
    int top = lua_gettop(L);
    for (lua_pushnil(L); lua_next(L, BUILD_METAS); lua_settop(L, top + 1)) {
        const char *state = sfl_to_name(L, -2);
        sfsm_value copy = sfsm_meta(build->chart, state ? sfsm_state_id(build->chart, state) : SFSM_NONE);
        if (copy.type != SFSM_RECORD) continue;
        sfl_push_code_table(build, CODE_METAS);
        lua_pushlightuserdata(L, copy.as.record);
        lua_pushvalue(L, top + 2);
        lua_rawset(L, -3);
    }
}
