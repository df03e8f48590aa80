/* Converts scalars both ways, and records to tables. */
#include "values.h"

/* A save is a few levels deeper than the data in it. */
enum { MAX_DEPTH = 4 * SFSM_MAX_NESTING, ROOM_PER_LEVEL = 16 };

/* A host value that is not this Lua state's. Lua can read its fields and pass it on. */
typedef struct Foreign {
    const char *tag;
    sfsm_value value;
} Foreign;

static sfsm_value to_number(lua_State *L, int at) {
    if (lua_isinteger(L, at)) return sfsm_integer(lua_tointeger(L, at));
    sfsm_value value = sfsm_number(lua_tonumber(L, at));
    if (SFL_HAS_INTEGERS) value.tag = SFSM_TAG_FLOAT;
    return value;
}

bool sfl_to_scalar(lua_State *L, int at, int type, sfsm_value *out) {
    size_t length;
    switch (type) {
    case LUA_TNONE:
    case LUA_TNIL: *out = sfsm_nil(); return true;
    case LUA_TBOOLEAN: *out = sfsm_boolean(lua_toboolean(L, at)); return true;
    case LUA_TNUMBER: *out = to_number(L, at); return true;
    case LUA_TSTRING: {
        const char *text = lua_tolstring(L, at, &length);
        *out = sfsm_bytes(text, length);
        return true;
    }
    default: return false;
    }
}

sfsm_value sfl_lend(CoreCall *core_call, int at) {
    sfsm_value value;
    int type = lua_type(core_call->L, at);
    if (sfl_to_scalar(core_call->L, at, type, &value)) return value;
    const Foreign *foreign = type == LUA_TUSERDATA ? sfl_to_object(core_call->L, at, TAG_FOREIGN) : NULL;
    return foreign ? foreign->value : sfl_lend_handle(core_call, at, 0);
}

sfsm_value sfl_pop_result(CoreCall *core_call) {
    sfsm_value value = sfl_lend(core_call, -1);
    if (value.type < SFSM_TEXT) {
        lua_pop(core_call->L, 1);
        return value;
    }
    sfsm_value temporary = sfl_lend_temporary(core_call);
    return value.type == SFSM_HOST && value.as.host == &core_call->lender.functions ? temporary : value;
}

void sfl_push_scalar(lua_State *L, sfsm_value value) {
    switch (value.type) {
    case SFSM_NUMBER:
        if (value.tag == SFSM_TAG_FLOAT)
            lua_pushnumber(L, value.as.number);
        else if (value.tag != SFSM_TAG_WIDE)
            sfl_push_number(L, value.as.number);
        else
            sfl_push_whole(L, sfsm_to_integer(value));
        break;
    case SFSM_BOOLEAN: lua_pushboolean(L, value.as.boolean); break;
    case SFSM_TEXT: lua_pushlstring(L, value.as.text, value.length); break;
    default: lua_pushnil(L);
    }
}

static sfsm_value follow(sfsm_value value) {
    if (value.type != SFSM_RECORD) return value;
    sfsm_value twin = sfsm_record_twin(value.as.record);
    return twin.type == SFSM_NIL ? value : twin;
}

static void push_foreign(CoreCall *core_call, sfsm_value value) {
    Foreign *foreign = sfl_new_object(core_call->L, core_call->runtime, sizeof *foreign, TAG_FOREIGN, META_FOREIGN);
    if (sfsm_keep(&core_call->runtime->allocator, &value) != SFSM_OK) sfl_error(core_call->L, "out of memory");
    foreign->value = value;
    core_call->runtime->has_objects_of_c = true;
}

typedef struct Tree {
    CoreCall *core_call;
    Pushing how;
    int copies_at; /* the tables made so far by their records' addresses, for PUSH_COPY; else 0 */
} Tree;

static void push_tree(const Tree *tree, sfsm_value value, int depth);

static void push_fields(const Tree *tree, const sfsm_field *fields, int depth) {
    lua_newtable(tree->core_call->L);
    for (const sfsm_field *field = fields; field->name; field++) {
        push_tree(tree, field->value, depth + 1);
        lua_setfield(tree->core_call->L, -2, field->name);
    }
}

static void push_record(const Tree *tree, sfsm_record *record, int depth) {
    lua_State *L = tree->core_call->L;
    if (tree->copies_at && lua_rawgetp(L, tree->copies_at, record) != LUA_TNIL) return;
    if (tree->copies_at) lua_pop(L, 1);
    sfsm_value key, value;
    int keys = 0;
    for (size_t cursor = sfsm_record_length(record); sfsm_record_next(record, &cursor, &key, &value);) keys++;
    lua_createtable(L, (int)sfsm_record_length(record), keys);
    for (size_t cursor = 0; sfsm_record_next(record, &cursor, &key, &value);) {
        sfl_push_scalar(L, key);
        push_tree(tree, value, depth + 1);
        lua_rawset(L, -3);
    }
    if (tree->copies_at) {
        lua_pushvalue(L, -1);
        lua_rawsetp(L, tree->copies_at, record);
    } else if (tree->how == PUSH_ADOPTED &&
               sfsm_record_adopt(record, sfl_lend_handle(tree->core_call, lua_gettop(L), 0)) != SFSM_OK) {
        sfl_error(L, "out of memory");
    }
}

static void push_tree(const Tree *tree, sfsm_value value, int depth) {
    lua_State *L = tree->core_call->L;
    if (value.type < SFSM_RECORD) {
        sfl_push_scalar(L, value);
        return;
    }
    if (depth > MAX_DEPTH) sfl_error(L, "a value is nested more than %d deep", MAX_DEPTH);
    luaL_checkstack(L, ROOM_PER_LEVEL, "a value is nested too deep");
    value = follow(value);
    if (value.type == SFSM_FIELDS)
        push_fields(tree, value.as.fields, depth);
    else if (value.type == SFSM_RECORD)
        push_record(tree, value.as.record, depth);
    else if (sfl_is_ours(tree->core_call->runtime, value))
        sfl_push_handle(tree->core_call, value);
    else
        push_foreign(tree->core_call, value);
}

void sfl_push_copy(CoreCall *core_call, sfsm_value value) {
    if (value.type < SFSM_RECORD) {
        sfl_push_scalar(core_call->L, value);
        return;
    }
    lua_newtable(core_call->L);
    push_tree(&(Tree){core_call, PUSH_COPY, lua_gettop(core_call->L)}, value, 0);
    lua_replace(core_call->L, -2);
}

typedef struct Push {
    sfsm_value value;
    Pushing how;
} Push;

static int push_job(CoreCall *core_call, void *data) {
    const Push *push = data;
    if (push->how == PUSH_COPY)
        sfl_push_copy(core_call, push->value);
    else
        push_tree(&(Tree){core_call, push->how, 0}, push->value, 0);
    return 1;
}

bool sfl_try_push(CoreCall *core_call, sfsm_value value, Pushing how) {
    value = follow(value);
    if (value.type < SFSM_TEXT)
        sfl_push_scalar(core_call->L, value);
    else if (value.type == SFSM_HOST && sfl_is_ours(core_call->runtime, value))
        sfl_push_handle(core_call, value);
    else
        return sfl_try_in(core_call, push_job, &(Push){value, how}, 0, 1) == LUA_OK;
    return true;
}

void sfl_push_and_release_as(CoreCall *core_call, sfsm_value value, Pushing how) {
    sfl_enter(core_call);
    bool pushed = sfl_try_push(core_call, value, how);
    sfsm_release(value);
    sfl_leave(core_call);
    if (!pushed) sfl_throw(core_call->L);
}

static int foreign_index(lua_State *L) {
    const Foreign *foreign = sfl_to_object(L, 1, TAG_FOREIGN);
    sfsm_value key;
    if (!foreign || !sfl_to_scalar(L, 2, lua_type(L, 2), &key)) return 0;
    CoreCall core_call;
    sfl_push_ref(L, sfl_runtime(L), REF_OWN_BOX);
    sfl_init_core_call(&core_call, L, lua_touserdata(L, -1), lua_gettop(L), 0);
    sfl_push_copy(&core_call, sfsm_index(foreign->value, key));
    return 1;
}

static int foreign_gc(lua_State *L) {
    Foreign *foreign = sfl_to_object(L, 1, TAG_FOREIGN);
    if (!foreign) return 0;
    sfsm_release(foreign->value);
    foreign->value = sfsm_nil();
    return 0;
}

const luaL_Reg sfl_foreign_metamethods[] = {{"__index", foreign_index}, {"__gc", foreign_gc}, {NULL, NULL}};
