# The core builds for Windows without a warning, exports just its header's functions, and a program links to it.
need gcc-mingw-w64-x86-64-win32
build "$work" --cross-file tests/install/mingw.ini -Dlua=disabled -Dtests=disabled -Dwerror=true -Ddefault_library=both \
    -Doptimization=1

# There is no Lua for Windows here to link to, so the binding is only compiled. MSVC has no variable-length arrays.
cp "/usr/include/$(gcc -print-multiarch)/lua5.4-deb-multiarch.h" "$work"
find src lua -name '*.c' ! -path 'src/json/*' -print0 | xargs -0 x86_64-w64-mingw32-gcc -fsyntax-only -std=c11 -Wall -Wextra -Wpedantic \
    -Wvla -Werror -Isrc/include -Ilua/include -I"$work" -I"$(pkg-config --variable=includedir lua5.4)/lua5.4"

source tests/install/common.sh
diff <(declared "$root"/src/include/stackfsm/*.h) \
    <(x86_64-w64-mingw32-objdump -p "$work"/src/libstackfsm-*.dll | grep -oP '^\s*\[ *\d+\] \K\w+$' | LC_ALL=C sort)
copy_game
for library in libstackfsm.dll.a libstackfsm.a; do
    x86_64-w64-mingw32-gcc -Wall -Werror -I"$root/src/include" game.c "$work/src/$library" -o game.exe
done
