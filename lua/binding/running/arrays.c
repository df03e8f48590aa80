/* Finds the element type and length of an FFI array. Lua's C interface cannot, so a little Lua does. */
#include "arrays.h"

/* Makes a function from a cdata to its Shape. A struct's field is a reference: "cdata<float (&)[8]>: 0x...". */
static const char shape_source[] =
    "local ffi, tostring, match, setmetatable = require 'ffi', tostring, string.match, setmetatable\n"
    "local shapes = setmetatable({}, { __mode = 'k' })\n"
    "local types = { double = 0, float = 1, int = 2, ['unsigned char'] = 3, bool = 3 }\n"
    "return function(array)\n"
    "  local shape = shapes[array]\n"
    "  if not shape then\n"
    "    local element, rest = match(tostring(array), '^cdata<([%a ]+) ([^%a]*)>: ')\n"
    "    local constant = element and match(element, '^const (.+)')\n"
    "    element = constant or element\n"
    "    if not types[element] then return end\n"
    "    local inside = match(rest, '^%[[%d?]+%]$')\n"
    "    local sized = inside or match(rest, '^%(&%)%[%d+%]$')\n"
    "    if not sized and rest ~= '*' then return end\n"
    "    local size = ffi.sizeof(element)\n"
    "    shape = { types[element], size, sized and ffi.sizeof(array) / size, inside, constant }\n"
    "    shapes[array] = shape\n"
    "  end\n"
    "  return shape[1], shape[2], shape[3], shape[4], shape[5]\n"
    "end\n";
_Static_assert(SFSM_DOUBLE == 0 && SFSM_FLOAT == 1 && SFSM_INT32 == 2 && SFSM_BYTE == 3, "as in `types`");

/* The function's results, as places on the stack. A pointer has no length. */
enum Shape { ELEMENT_TYPE = -5, ELEMENT_SIZE, LENGTH, HOLDS_ITEMS, IS_CONST, SHAPE_COUNT = 5 };

static void push_shape_function(lua_State *L, Runtime *runtime) {
    if (sfl_push_ref(L, runtime, REF_ARRAY_SHAPE) == LUA_TFUNCTION) return;
    lua_pop(L, 1);
    if (luaL_loadbuffer(L, shape_source, sizeof shape_source - 1, "=stackfsm") != LUA_OK) sfl_throw(L);
    lua_call(L, 0, 1);
    lua_pushvalue(L, -1);
    sfl_set_ref(L, runtime, REF_ARRAY_SHAPE);
}

sfsm_array sfl_check_array(lua_State *L, Runtime *runtime, int at, ArrayUse use) {
    push_shape_function(L, runtime);
    lua_pushvalue(L, at);
    lua_call(L, 1, SHAPE_COUNT);
    if (lua_isnil(L, ELEMENT_TYPE) || (use != ARRAY_TO_BIND && lua_tointeger(L, ELEMENT_TYPE) > SFSM_FLOAT))
        sfl_error(L, "an FFI column must be an array of %s, or a pointer to one",
                  use == ARRAY_TO_BIND ? "double, float, int32_t, uint8_t or bool" : "double or float");
    if (use != ARRAY_TO_READ && lua_toboolean(L, IS_CONST))
        sfl_error(L, "the array to %s is const", use == ARRAY_TO_BIND ? "bind" : "fill");
    sfsm_array array = {(void *)lua_topointer(L, at), (size_t)lua_tonumber(L, LENGTH),
                        (size_t)lua_tonumber(L, ELEMENT_SIZE), (sfsm_array_type)lua_tointeger(L, ELEMENT_TYPE)};
    if (!lua_toboolean(L, HOLDS_ITEMS)) memcpy(&array.items, lua_topointer(L, at), sizeof array.items);
    if (!lua_toboolean(L, LENGTH)) {
        int64_t capacity;
        if (!sfl_to_whole(L, at + 1, &capacity) || capacity < 0)
            sfl_error(L, "an FFI pointer needs its capacity as the next argument");
        array.count = (size_t)capacity;
    }
    int64_t stride = (int64_t)array.stride;
    if (use == ARRAY_TO_BIND && !lua_isnil(L, at + 2) &&
        (!sfl_to_whole(L, at + 2, &stride) || stride < (int64_t)array.stride || stride > INT32_MAX))
        sfl_error(L, "the stride must be a whole number of bytes, and at least the size of an item");
    if (lua_toboolean(L, LENGTH) && array.count) array.count = (array.count - 1) * array.stride / (size_t)stride + 1;
    array.stride = (size_t)stride;
    if (!array.items) array.count = 0;
    lua_pop(L, SHAPE_COUNT);
    return array;
}
