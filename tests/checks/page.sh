# The trace page and the debugger work in headless Chromium: with a C host, and with the example game in LÖVE.
# Their pictures are left in build/scratch.
need chromium love libluajit-5.1-dev xvfb xauth libgl1-mesa-dri

# The build of the luajit check.
module=$(dirname "$work")/luajit
mkdir -p "$module"
take_turn "$module"
configure "$module" -Dlua_name=luajit -Dauto_features=enabled -Dwerror=true -Doptimization=1
quietly ninja -C "$module" lua/stackfsm.so
rm -rf "$work/game"
cp -R docs/examples/love "$work/game"
cp -R lua/stackfsm lua/love/stackfsm "$module/lua/stackfsm.so" "$work/game"
flock -u 9
# LÖVE would otherwise show an error in its window, and wait.
echo 'function love.errorhandler(problem) print(debug.traceback(problem)) os.exit(1) end' >>"$work/game/conf.lua"

for test in "$PWD"/tests/tools/{page,browser_*}_test.lua; do
    LOVE_GAME=$work/game SOURCE_ROOT=$PWD BUILD_ROOT=$PWD/build LUA_PATH="$PWD/tests/support/?.lua;$PWD/lua/?.lua;;" \
        LUA_CPATH="$PWD/build/lua/?.so;;" timeout 600 lua5.4 "$test"
done
