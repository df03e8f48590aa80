# Every Lua file passes luacheck, as set up in .luacheckrc.
need lua-check
luacheck --quiet --no-color .
