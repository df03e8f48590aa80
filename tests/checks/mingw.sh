# The core builds for Windows without a warning, exports just its header's functions, and a program links to it.
need gcc-mingw-w64-x86-64-win32
build "$work" --cross-file tests/install/mingw.ini -Dlua=disabled -Dtests=disabled -Dwerror=true -Ddefault_library=both \
    -Doptimization=1

source tests/install/common.sh
diff <(declared "$root/src/include/stackfsm.h") \
    <(x86_64-w64-mingw32-objdump -p "$work"/src/libstackfsm-*.dll | grep -oP '^\s*\[ *\d+\] \K\w+$' | LC_ALL=C sort)
copy_game
for library in libstackfsm.dll.a libstackfsm.a; do
    x86_64-w64-mingw32-gcc -Wall -Werror -I"$root/src/include" game.c "$work/src/$library" -o game.exe
done
