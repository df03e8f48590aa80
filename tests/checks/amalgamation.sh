# The files of scripts/amalgamate build with no flags, and the tests pass on them.
source tests/install/common.sh

copy_repository
copy_game
../stackfsm/scripts/amalgamate vendor
cc -Ivendor game.c vendor/stackfsm.c -lm -o game
prints open ./game

# In one file the compiler can inline anything, and an attribute such as `flatten` keeps it busy for hours.
ulimit -t 600
cc -O2 -Ivendor game.c vendor/stackfsm.c -lm -o game
prints open ./game

# The joined files take the place of the sources and headers.
cd ../stackfsm || exit
cp ../game/vendor/stackfsm.[ch] src && echo stackfsm.c >src/sources.txt
cp ../game/vendor/stackfsm_lua.[ch] lua && echo stackfsm_lua.c >lua/sources.txt
cp ../game/vendor/stackfsm.h src/include
cp ../game/vendor/stackfsm_lua.h lua/include
build build -Dwerror=true -Dtests=enabled -Dlua=enabled -Doptimization=1
# Those left out look at the source tree.
EFFORT=0.1 meson test -C build --no-rebuild --print-errorlogs --no-suite slow --no-suite docs --no-suite install
