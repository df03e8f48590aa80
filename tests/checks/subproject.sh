# A Meson project fetches stackfsm by a wrap, and links it statically.
source tests/install/common.sh

copy_repository
copy_game
sed -i "s|URL-OF-THE-REPOSITORY|file://$outside/stackfsm|" subprojects/stackfsm.wrap
build build --force-fallback-for=stackfsm -Doptimization=0
prints open build/game
prints chase build/scripted
prints "" links_to build/scripted
[[ ! -e build/subprojects/stackfsm/tests/support ]] || die "a subproject should not build its tests"
