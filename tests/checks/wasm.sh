# Built with Emscripten and run in Node: the tests of the core and of embedding Lua, and games on a stack of 64 KiB.
need emscripten
source scripts/cross.sh
cross_start "$work/cross" emcc emscripten wasm32 little node
cross_cmocka
cross_lua
# Emscripten 3.1.6 would fetch a separate .wasm file as a URL, which newer Nodes refuse.
in_node=(-sSINGLE_FILE -sNODERAWFS -sEXIT_RUNTIME -sALLOW_MEMORY_GROWTH -sSTACK_OVERFLOW_CHECK=2)
build "$work/build" --cross-file "$cross_file" -Dauto_features=disabled -Dlua=enabled -Dtests=enabled -Dwerror=true \
    -Doptimization=1 -Ddefault_library=static \
    -Dc_link_args="${in_node[*]} --pre-js=$PWD/tests/install/node_environment.js"
EFFORT=0.1 meson test -C "$work/build" --no-rebuild --print-errorlogs --no-suite slow --no-suite sweeps \
    --timeout-multiplier 4

source tests/install/common.sh
copy_game
for game in game scripted; do
    emcc -O1 -I"$root/src/include" -I"$root/lua/include" $game.c "$work/build/lua/libstackfsm-lua.a" \
        "$work/build/src/libstackfsm.a" "$cross_folder/lib/liblua54.a" "${in_node[@]}" -sTOTAL_STACK=65536 -o $game.js
done
prints open node game.js
prints chase node scripted.js
