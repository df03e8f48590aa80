# For a game's add_subdirectory or FetchContent. It only builds the libraries: Meson installs and tests them.
cmake_minimum_required(VERSION 3.16...3.31)
file(STRINGS src/include/stackfsm/base.h version REGEX "^#define SFSM_VERSION ")
string(REGEX MATCH "[0-9]+[0-9.]+" version "${version}")
project(stackfsm VERSION ${version} LANGUAGES C)

# Set these before adding the folder:
#   STACKFSM_LUA    for stackfsm::lua. ON finds Lua 5.4; or give the name of the game's own target for Lua
#   STACKFSM_JSON   ON for stackfsm::json, which needs Jansson and pkg-config
#   STACKFSM_NO_STORY   ON leaves out scenarios and the novel
#   STACKFSM_DEBUG  ON for stackfsm::debug, the debugger's socket

function(stackfsm_library target alias folder)
  add_library(${target} ${ARGN})
  add_library(stackfsm::${alias} ALIAS ${target})
  target_include_directories(${target} PUBLIC ${folder}/include)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11 C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON DEFINE_SYMBOL SFSM_BUILD_SHARED
    UNITY_BUILD OFF)
  if(STACKFSM_NO_STORY)
    target_compile_definitions(${target} PRIVATE SFSM_NO_STORY)
  endif()
  # Whatever the game's own flags are, every platform must round alike.
  if(MSVC)
    target_compile_options(${target} PRIVATE /fp:precise /utf-8)
  else()
    target_compile_options(${target} PRIVATE -fno-fast-math)
  endif()
endfunction()

function(stackfsm_listed_sources result folder)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/sources.txt)
  file(STRINGS ${folder}/sources.txt sources)
  if(STACKFSM_NO_STORY)
    list(FILTER sources EXCLUDE REGEX "^story/")
  endif()
  list(TRANSFORM sources PREPEND ${folder}/)
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

stackfsm_listed_sources(sources src)
stackfsm_library(stackfsm stackfsm src ${sources})
if(UNIX)
  target_link_libraries(stackfsm PUBLIC m)
endif()

if(STACKFSM_LUA)
  stackfsm_listed_sources(sources lua)
  stackfsm_library(stackfsm-lua lua lua ${sources})
  target_link_libraries(stackfsm-lua PUBLIC stackfsm)
  if(STACKFSM_LUA MATCHES "^(1|[Oo][Nn]|[Yy][Ee][Ss]|[Tt][Rr][Uu][Ee])$")
    find_package(Lua 5.4 REQUIRED) # or later
    target_include_directories(stackfsm-lua PUBLIC ${LUA_INCLUDE_DIR})
    target_link_libraries(stackfsm-lua PUBLIC ${LUA_LIBRARIES})
  else()
    target_link_libraries(stackfsm-lua PUBLIC ${STACKFSM_LUA})
  endif()
endif()

if(STACKFSM_JSON)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(stackfsm_jansson REQUIRED IMPORTED_TARGET GLOBAL jansson)
  file(GLOB_RECURSE sources src/json/*.c)
  stackfsm_library(stackfsm-json json src/json ${sources})
  target_link_libraries(stackfsm-json PUBLIC stackfsm PRIVATE PkgConfig::stackfsm_jansson)
endif()

if(STACKFSM_DEBUG)
  stackfsm_library(stackfsm-debug debug src/socket src/socket/system/socket.c)
  target_link_libraries(stackfsm-debug PUBLIC stackfsm PRIVATE $<$<PLATFORM_ID:Windows>:ws2_32>)
endif()
