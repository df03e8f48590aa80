# A CMake project builds stackfsm as part of itself, by FetchContent and by add_subdirectory.
need cmake
source tests/install/common.sh

copy_repository
copy_game
sed -i "s|URL-OF-THE-REPOSITORY|file://$outside/stackfsm|; s|COMMIT|$(git -C ../stackfsm rev-parse HEAD)|" \
    fetching/CMakeLists.txt
quietly cmake -G Ninja -S fetching -B build -DCMAKE_C_FLAGS=-ffast-math
quietly cmake --build build
prints open build/game
prints chase build/scripted
prints door build/loader
prints "" links_to build/scripted

echo "As a folder, with the game's own Lua, and shared libraries"
cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.16)
project(game C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(own REQUIRED IMPORTED_TARGET lua5.4)
set(STACKFSM_LUA PkgConfig::own)
add_subdirectory(../stackfsm stackfsm)
add_executable(scripted scripted.c)
target_link_libraries(scripted PRIVATE stackfsm::lua)
END
quietly cmake -G Ninja -B shared -DBUILD_SHARED_LIBS=ON
quietly cmake --build shared
prints chase shared/scripted
diff <(declared "$root"/src/include/stackfsm/*.h) <(exported shared/stackfsm/libstackfsm.so)
