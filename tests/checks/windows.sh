# Built with MinGW-w64 and run under Wine: the tests of the core and the binding, a game, and the installed command.
source scripts/cross.sh
cross_windows "$work/cross" wine
cross_cmocka
cross_lua
build "$work/build" --cross-file "$cross_file" --prefix / --libdir lib -Dauto_features=disabled -Dlua=enabled \
    -Dtests=enabled -Dwerror=true -Ddefault_library=both -Doptimization=1 -Dc_args=-Wvla # which MSVC lacks
cp "$(x86_64-w64-mingw32-gcc -print-file-name=libwinpthread-1.dll)" "$cross_folder/lib"

# The libraries that the tests use go beside their interpreter, where Lua looks on Windows.
need_source lua-cjson
"$cross_cc" -w -O1 -shared -I"$cross_folder/include" "$source_folder"/{lua_cjson,strbuf,fpconv}.c \
    -L"$cross_folder/lib" -llua54 -o "$work/build/tests/cjson.dll"
cp /usr/share/lua/5.4/{argparse,dkjson}.lua "$work/build/tests"

source tests/install/common.sh
source "$root/tests/install/wine.sh"
prefix=$outside/préfixe
quietly meson install -C "$work/build" --no-rebuild --destdir "$prefix"
cp "$cross_folder/lib/lua54.dll" "$prefix/bin"
cp /usr/share/lua/5.4/{argparse,dkjson}.lua "$prefix/share/lua/5.4"

echo "Only public names are exported"
diff <(declared "$prefix"/include/stackfsm/*.h) \
    <(x86_64-w64-mingw32-objdump -p "$prefix"/bin/libstackfsm-[0-9]*.dll | grep -oP '^\s*\[ *\d+\] \K\w+$' | LC_ALL=C sort)

echo "A game, with each kind of library"
copy_game
export WINEPATH="$prefix/bin;$cross_folder/lib"
for library in libstackfsm.dll.a libstackfsm.a; do
    "$cross_cc" -Wall -Werror -I"$prefix/include" game.c "$prefix/lib/$library" -o game.exe
    prints open windows game.exe
done

echo "Files whose names no one code page has"
folder='物語 é 🎮'
mkdir "$folder"
cp guard.lua "$folder/衛兵.lua"
printf '%s\n' 'こんにちは[p]' '[jump storage="続き.ks"]' >"$folder/話.ks"
echo 'おわり[p]' >"$folder/続き.ks"
echo 'local fsm = require "stackfsm" return fsm.chart "tale" { fsm.state "a" { scenario = "話.ks" },
    require("stackfsm.novel").states() }' >"$folder/話.lua"
"$cross_cc" -I"$prefix/include" files.c "$prefix"/lib/libstackfsm{-lua,}.dll.a -o files.exe
prints "read both" windows files.exe

echo "The command"
stackfsm() { windows "$prefix/bin/stackfsm.exe" "$@"; }
stackfsm check --strict "$folder/衛兵.lua"
stackfsm run "$folder/衛兵.lua" | grep chase >/dev/null
stackfsm graph "$folder/衛兵.lua" -o "$folder/図.mmd"
grep -q chase "$folder/図.mmd"
[[ $(stackfsm play "$folder/話.ks" --auto) == *こんにちは*おわり* ]] || die "the story did not play"

echo "The tests, but for those of the tools, which need Graphviz"
EFFORT=0.1 meson test -C "$work/build" --no-rebuild --print-errorlogs --no-suite slow --no-suite tools \
    --timeout-multiplier 4
