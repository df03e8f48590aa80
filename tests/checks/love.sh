# The example game plays in LÖVE under Xvfb, with the module beside its main.lua. Its pictures are left in $work.
need love libluajit-5.1-dev xvfb xauth libgl1-mesa-dri zip

# The build of the luajit check.
module=$(dirname "$work")/luajit
mkdir -p "$module"
take_turn "$module"
configure "$module" -Dlua_name=luajit -Dauto_features=enabled -Dwerror=true -Doptimization=1
quietly ninja -C "$module" lua/stackfsm.so
source tests/install/common.sh

# A game finds its files as a folder, as an archive and fused, with the module inside it or beside it.
finds_all() { [[ $(cd / && XDG_DATA_HOME=$work timeout 60 "$@" | tee /dev/stderr) == "all found" ]]; }
cp -R "$root/tests/install/love_paths" paths
cp -R "$root/lua/love/stackfsm" paths
mkdir beside inside
cp "$module/lua/stackfsm.so" beside
(cd paths && zip -qr ../beside/paths.love .)
cp "$module/lua/stackfsm.so" paths
(cd paths && zip -qr ../inside/paths.love .)
finds_all love "$PWD/paths"
for folder in "$PWD/beside" "$PWD/inside"; do
    finds_all love "$folder/paths.love"
    cat "$(command -v love)" "$folder/paths.love" >"$folder/fused"
    chmod +x "$folder/fused"
    finds_all "$folder/fused"
done

cp -R "$root/docs/examples/love" game
mv game/main.lua game/callbacks.lua
cp "$root/tests/install/love_test.lua" game/main.lua
cp -R "$root"/lua/{,love/}stackfsm "$root/tests/support/harness.lua" "$module/lua/stackfsm.so" game
# LÖVE would otherwise show an error in its window, and wait.
echo 'function love.errorhandler(problem) print(debug.traceback(problem)) os.exit(1) end' >>game/conf.lua
rm -rf "${work:?}/love"
XDG_DATA_HOME=$work timeout 300 xvfb-run --auto-servernum love game
