# The Lua binding: libstackfsm-lua for C hosts, and the module `stackfsm` for Lua.

lua_name = get_option('lua_name')
if lua_name == ''
  lua_dep = dependency('lua5.4', 'lua-5.4', 'lua54', 'lua5.5', 'lua-5.5', 'lua55', 'lua', version: ['>=5.4', '<5.6'], required: get_option('lua'))
else
  lua_dep = dependency(lua_name, required: get_option('lua'))
endif
if not lua_dep.found()
  subdir_done()
endif

# A module uses the Lua of the program that loads it. Only Windows needs to be told which that is.
lua_headers_dep = host_machine.system() == 'windows' ? lua_dep : lua_dep.partial_dependency(compile_args: true, includes: true)
lua_abi = {'5.4': '5.4', '5.5': '5.5'}.get(lua_dep.version().substring(0, 3), '5.1')

# Where a stock Lua looks. That is not under `libdir`, which on Debian is a multiarch folder.
lua_cmod_dir = 'lib' / 'lua' / lua_abi
lua_lmod_dir = get_option('datadir') / 'lua' / lua_abi

module_suffix = host_machine.system() == 'windows' ? 'dll' : 'so'

binding_sources = files(fs.read('sources.txt').split())
binding_include = include_directories('include')

# Each method makes several calls into Lua, which are most of its cost.
stackfsm_lua_lib = library('stackfsm-lua', binding_sources,
  c_args: cc.get_supported_arguments('-fno-plt') + (get_option('default_library') == 'static' ? [] : ['-DSFSM_BUILD_SHARED']),
  include_directories: binding_include,
  dependencies: [stackfsm_dep, lua_dep],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: series,
  install: true,
)
stackfsm_lua_dep = declare_dependency(
  link_with: stackfsm_lua_lib,
  include_directories: binding_include,
  dependencies: [stackfsm_dep, lua_dep],
)
meson.override_dependency('stackfsm-lua', stackfsm_lua_dep)

install_headers('include/stackfsm_lua.h')
pkgconfig.generate(stackfsm_lua_lib,
  libraries: [stackfsm_lib, lua_dep],
  description: 'Stacked state machines for games, declared in Lua',
)

# Emscripten links everything into one program, which calls sfsm_lua_open.
if host_machine.system() == 'emscripten'
  subdir_done()
endif

# The module has its own copy of both libraries, so that it is one file to ship.
lua_module = shared_module('stackfsm',
  objects: [stackfsm_lua_lib.extract_all_objects(recursive: false), stackfsm_lib.extract_all_objects(recursive: false)],
  dependencies: [lua_headers_dep, libm],
  link_args: cc.get_supported_link_arguments('-Wl,-Bsymbolic-functions'),
  name_prefix: '',
  name_suffix: module_suffix,
  install: true,
  install_dir: lua_cmod_dir,
)

# The tools that are written in Lua, and the command.
subdir('stackfsm')
install_subdir('stackfsm', install_dir: lua_lmod_dir, exclude_files: ['meson.build', 'terminal.c', 'watchdog.c'])

subdir('bin')
