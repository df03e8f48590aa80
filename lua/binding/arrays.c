/* Finds the element type and length of an FFI array. Lua's C interface cannot, so a little Lua does. */
#include "arrays.h"

/* Makes a function from a cdata to its element's size and, unless it is a pointer, its length. */
static const char shape_source[] =
    "local ffi, tostring, match, setmetatable = require 'ffi', tostring, string.match, setmetatable\n"
    "local shapes = setmetatable({}, { __mode = 'k' })\n"
    "return function(array)\n"
    "  local shape = shapes[array]\n"
    "  if not shape then\n"
    "    local element, rest = match(tostring(ffi.typeof(array)), '^ctype<(%a+) (.*)>$')\n"
    "    if element ~= 'double' and element ~= 'float' or rest ~= '*' and not match(rest, '^%[[%d?]+%]$') then\n"
    "      return\n"
    "    end\n"
    "    shape = { ffi.sizeof(element), rest ~= '*' and ffi.sizeof(array) / ffi.sizeof(element) }\n"
    "    shapes[array] = shape\n"
    "  end\n"
    "  return shape[1], shape[2]\n"
    "end\n";

static void push_shape_function(lua_State *L, Runtime *runtime) {
    if (sfl_push_ref(L, runtime, REF_ARRAY_SHAPE) == LUA_TFUNCTION) return;
    lua_pop(L, 1);
    if (luaL_loadbuffer(L, shape_source, sizeof shape_source - 1, "=stackfsm") != LUA_OK) sfl_throw(L);
    lua_call(L, 0, 1);
    lua_pushvalue(L, -1);
    sfl_set_ref(L, runtime, REF_ARRAY_SHAPE);
}

NumberArray sfl_check_array(lua_State *L, Runtime *runtime, int at) {
    push_shape_function(L, runtime);
    lua_pushvalue(L, at);
    lua_call(L, 1, 2);
    if (lua_isnil(L, -2)) sfl_error(L, "an FFI column must be an array of double or float, or a pointer to one");
    NumberArray array = {(void *)lua_topointer(L, at), (size_t)lua_tonumber(L, -1),
                         lua_tonumber(L, -2) == sizeof(float)};
    if (!lua_toboolean(L, -1)) {
        int64_t capacity;
        if (!sfl_to_whole(L, at + 1, &capacity) || capacity < 0)
            sfl_error(L, "an FFI pointer needs its capacity as the next argument");
        memcpy(&array.items, lua_topointer(L, at), sizeof array.items);
        array.capacity = array.items ? (size_t)capacity : 0;
    }
    lua_pop(L, 2);
    return array;
}
