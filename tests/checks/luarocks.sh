# The rock builds from a folder and from a git URL, and installs when packed. LuaRocks does not see Debian's argparse
# and dkjson, so it is told to leave dependencies alone.
need luarocks zip unzip luajit libluajit-5.1-dev
kernels='print(table.concat(require("stackfsm").kernels(), " "))'
meson_kernels=$(LUA_CPATH='build/lua/?.so' lua5.4 -e "$kernels")
source tests/install/common.sh

copy_repository
copy_game

# in_tree TREE ABI COMMAND...: with nothing else on Lua's paths.
in_tree() { LUA_PATH="./?.lua" LUA_CPATH="$1/lib/lua/$2/?.so" "${@:3}"; }

echo "luarocks make, and a packed rock"
(
    cd ../stackfsm || exit
    luarocks --lua-version 5.4 make --tree "$outside/made" --deps-mode=none CFLAGS="-O0 -fPIC"
    luarocks --lua-version 5.4 pack --tree "$outside/made" stackfsm
    luarocks --lua-version 5.4 install --tree "$outside/packed" --deps-mode=none stackfsm-*.rock
    rm -rf "$outside/made"
)
prints "100 chase" in_tree ../packed 5.4 lua5.4 game.lua
prints "$meson_kernels" in_tree ../packed 5.4 lua5.4 -e "$kernels"
(
    eval "$(luarocks --lua-version 5.4 --tree "$outside/packed" path)"
    prints "$outside/packed/bin/stackfsm" command -v stackfsm
    stackfsm check --strict guard.lua
    stackfsm run guard.lua --html guard.html
    (cd ../stackfsm/lua/server && luarocks --lua-version 5.4 make --tree "$outside/packed" --deps-mode=none)
    prints 32 in_tree ../packed 5.4 lua5.4 -e 'print(#require("stackfsm.server").secret())'
)
test -f ../packed/share/lua/5.4/stackfsm/types.lua
diff <(declared "$root"/src/include/stackfsm/*.h "$root/lua/include/stackfsm_lua.h") \
    <(exported ../packed/lib/lua/5.4/stackfsm.so)

echo "From a git URL, for LuaJIT"
for rockspec in ../stackfsm/*.rockspec; do
    sed "s|git+file://\.|git+file://$outside/stackfsm|" "$rockspec" >"$(basename "$rockspec")"
done
luarocks --lua-version 5.1 install --tree "$outside/fetched" --deps-mode=none stackfsm-*.rockspec \
    LUA_INCDIR="$(pkg-config --variable=includedir luajit)" CFLAGS="-O0 -fPIC"
prints "100 chase" in_tree ../fetched 5.1 luajit game.lua
