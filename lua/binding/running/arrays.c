/* Finds the element type and length of an FFI array. Lua's C interface cannot, so a little Lua does. */
#include "arrays.h"

/* Makes a function from a cdata to its Shape. A struct's field is a reference: "cdata<float (&)[8]>: 0x...". */
static const char shape_source[] =
    "local ffi, tostring, match, setmetatable = require 'ffi', tostring, string.match, setmetatable\n"
    "local shapes = setmetatable({}, { __mode = 'k' })\n"
    "return function(array)\n"
    "  local shape = shapes[array]\n"
    "  if not shape then\n"
    "    local qualifier, element, rest = match(tostring(array), '^cdata<(.-)(%a+) ([^%a]*)>: ')\n"
    "    if element ~= 'double' and element ~= 'float' or qualifier ~= '' and qualifier ~= 'const ' then return end\n"
    "    local inside = match(rest, '^%[[%d?]+%]$')\n"
    "    local sized = inside or match(rest, '^%(&%)%[%d+%]$')\n"
    "    if not sized and rest ~= '*' then return end\n"
    "    local size = ffi.sizeof(element)\n"
    "    shape = { size, sized and ffi.sizeof(array) / size, inside, qualifier ~= '' }\n"
    "    shapes[array] = shape\n"
    "  end\n"
    "  return shape[1], shape[2], shape[3], shape[4]\n"
    "end\n";

/* The function's results, as places on the stack. A pointer has no length. */
enum Shape { ELEMENT_SIZE = -4, LENGTH, HOLDS_ITEMS, IS_CONST, SHAPE_COUNT = 4 };

static void push_shape_function(lua_State *L, Runtime *runtime) {
    if (sfl_push_ref(L, runtime, REF_ARRAY_SHAPE) == LUA_TFUNCTION) return;
    lua_pop(L, 1);
    if (luaL_loadbuffer(L, shape_source, sizeof shape_source - 1, "=stackfsm") != LUA_OK) sfl_throw(L);
    lua_call(L, 0, 1);
    lua_pushvalue(L, -1);
    sfl_set_ref(L, runtime, REF_ARRAY_SHAPE);
}

NumberArray sfl_check_array(lua_State *L, Runtime *runtime, int at, bool to_fill) {
    push_shape_function(L, runtime);
    lua_pushvalue(L, at);
    lua_call(L, 1, SHAPE_COUNT);
    if (lua_isnil(L, ELEMENT_SIZE))
        sfl_error(L, "an FFI column must be an array of double or float, or a pointer to one");
    if (to_fill && lua_toboolean(L, IS_CONST)) sfl_error(L, "the array to fill is const");
    NumberArray array = {(void *)lua_topointer(L, at), (size_t)lua_tonumber(L, LENGTH),
                         lua_tonumber(L, ELEMENT_SIZE) == sizeof(float)};
    if (!lua_toboolean(L, HOLDS_ITEMS)) memcpy(&array.items, lua_topointer(L, at), sizeof array.items);
    if (!lua_toboolean(L, LENGTH)) {
        int64_t capacity;
        if (!sfl_to_whole(L, at + 1, &capacity) || capacity < 0)
            sfl_error(L, "an FFI pointer needs its capacity as the next argument");
        array.capacity = (size_t)capacity;
    }
    if (!array.items) array.capacity = 0;
    lua_pop(L, SHAPE_COUNT);
    return array;
}
