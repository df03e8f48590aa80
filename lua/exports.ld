/* What the module exports when LuaRocks builds it. Other builds hide the rest with -fvisibility=hidden. */
VERSION {
    {
        global: luaopen_*; sfsm_*;
        local: *;
    };
}
