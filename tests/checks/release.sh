# What scripts/release makes for LÖVE loads in LuaJIT when unpacked beside a game: on Linux, and under Wine.
need luajit unzip
source tests/install/common.sh
source "$root/tests/install/wine.sh"

"$root/scripts/release" archives -Doptimization=1
copy_game
tools='print(require("guard"):graph("mermaid"):match("chase"), require("stackfsm.novel").states() ~= nil)'

unzip -q ../archives/stackfsm-*-love-linux-*.zip
prints "100 chase" luajit game.lua
prints $'chase\ttrue' luajit -e "$tools"
rm -r stackfsm stackfsm.so

unzip -q ../archives/stackfsm-*-love-windows-x86_64.zip
cp "$root"/build-checks/luajit-for-windows/lib/{lua51.dll,luajit.exe} .
prints "100 chase" windows luajit.exe game.lua
prints $'chase\ttrue' windows luajit.exe -e "$tools"
needed_libraries() { x86_64-w64-mingw32-objdump -p "$1" | grep -oP 'DLL Name: \K.*' | LC_ALL=C sort | xargs; }
prints "KERNEL32.dll lua51.dll msvcrt.dll" needed_libraries stackfsm.dll

unzip -q ../archives/stackfsm-*-c.zip -d vendor
cc -fsyntax-only -Ivendor game.c vendor/stackfsm.c
