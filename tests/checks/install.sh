# A release archive builds and installs, and what it installs works from C, C++, CMake, Lua and the command line.
need binutils cmake make g++ xz-utils
source tests/install/common.sh

copy_repository
quietly meson setup stackfsm/build stackfsm
quietly meson dist -C stackfsm/build --no-tests
tar -xf stackfsm/build/meson-dist/stackfsm-*.tar.xz
rm -rf stackfsm
cd stackfsm-*/ || exit

prefix=$outside/prefix
build build --prefix "$prefix" -Ddefault_library=both -Dtests=disabled -Doptimization=0
quietly meson install -C build
cd .. && rm -rf stackfsm-*/
libdir=$(dirname "$(find "$prefix" -name libstackfsm.a)")
copy_game

echo "Lua, and the command"
LUA_CPATH="$prefix/lib/lua/5.4/?.so" prints "100 chase" lua5.4 game.lua
"$prefix/bin/stackfsm" check --strict guard.lua
"$prefix/bin/stackfsm" run guard.lua --html guard.html
test -f "$prefix/share/lua/5.4/stackfsm/types.lua"

echo "Only public names are exported"
diff <(declared "$prefix"/include/stackfsm/*.h) <(exported "$libdir/libstackfsm.so")
diff <(declared "$prefix/include/stackfsm_lua.h") <(exported "$libdir/libstackfsm-lua.so")
diff <(declared "$prefix/include/stackfsm_json.h") <(exported "$libdir/libstackfsm-json.so")
diff <(declared "$prefix"/include/{stackfsm/*,stackfsm_lua}.h) <(exported "$prefix/lib/lua/5.4/stackfsm.so")
echo "The static libraries keep to their prefixes"
nm --extern-only --defined-only --format=just-symbols "$libdir"/*.a >symbols
if grep -vE '^(sf(sm|i|l)_|luaopen_stackfsm|$)|:$' symbols; then die "those names could clash with a game's"; fi

echo "CMake"
cp "$root/docs/examples/debugged.c" .
for static in OFF ON; do
    quietly cmake -B "cmake-$static" -DCMAKE_PREFIX_PATH="$prefix" -Dstackfsm_USE_STATIC_LIBS=$static
    quietly cmake --build "cmake-$static"
    prints open "cmake-$static/game"
    prints chase "cmake-$static/scripted"
    prints door "cmake-$static/loader"
    "cmake-$static/debugged" </dev/null
done
prints libstackfsm links_to cmake-OFF/game
prints "" links_to cmake-ON/scripted

echo "CMake takes the releases that the library's name does, and no other size of pointer"
series=$(objdump -p "$libdir/libstackfsm.so" | grep -oP 'SONAME +libstackfsm\.so\.\K.*')
# finds VERSION POINTER-SIZE
finds() {
    rm -rf asker && mkdir asker
    printf '%s\n' "cmake_minimum_required(VERSION 3.19)" "project(asker NONE)" "set(CMAKE_SIZEOF_VOID_P $2)" \
        "find_package(stackfsm $1 REQUIRED)" >asker/CMakeLists.txt
    cmake -S asker -B asker/build -Dstackfsm_DIR="$libdir/cmake/stackfsm" &>/dev/null && echo yes || echo no
}
pointer=$(($(getconf LONG_BIT) / 8))
prints yes finds "$series" $pointer
prints yes finds "0.1...<99" $pointer
prints no finds 0.1 $pointer
prints no finds "$series.99" $pointer
prints no finds "$series" $((12 - pointer))

export PKG_CONFIG_PATH=$libdir/pkgconfig LD_LIBRARY_PATH=$libdir
# shellcheck disable=SC2046
{
    echo "pkg-config, shared"
    cc game.c -o game $(pkg-config --cflags --libs stackfsm)
    cc scripted.c -o scripted $(pkg-config --cflags --libs stackfsm-lua)
    prints open ./game
    prints chase ./scripted
    prints "libstackfsm libstackfsm-lua" links_to scripted

    echo "C++"
    c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -x c++ scripted.c -o cpp $(pkg-config --cflags --libs stackfsm-lua)
    prints chase ./cpp
    c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror door.cpp -o door $(pkg-config --cflags --libs stackfsm)
    prints open ./door

    echo "The example that reloads its script in development, and has it compiled in for release"
    cp -R "$root/docs/examples/release" "$root/docs/examples/sentry.lua" .
    PATH=$prefix/bin:$PATH quietly make -C release development release
    prints libstackfsm links_to release/release
    # The edit changes every state's id, and puts off the alarm by a frame.
    coproc { cd release && ./development; }
    answers() { echo "$1" >&"${COPROC[1]}" && read -r -t 60 line <&"${COPROC[0]}" && [[ $line == "$2" ]]; }
    answers "" "calm, hp 100"
    sed -i 's/state "watch"/initial = "watch", state "new" {}, &/; s/< 30/< 22/' sentry.lua
    answers reload "calm, hp 100"
    answers "" "calm, hp 100"
    answers "" "playing horn"
    rm sentry.lua
    prints $'calm, hp 100\ncalm, hp 100\nplaying horn\nalert, hp 100' release/release <<<$'\n\n'

    echo "pkg-config, static"
    rm "$libdir"/*.so*
    cc game.c -o game $(pkg-config --static --cflags --libs stackfsm)
    cc scripted.c -o scripted $(pkg-config --static --cflags --libs stackfsm-lua)
    prints open ./game
    prints chase ./scripted
}
