# The Lua binding: libstackfsm-lua for C hosts, and the module `stackfsm` for Lua.

lua_name = get_option('lua_name')
if lua_name == ''
  lua_dep = dependency('lua5.4', 'lua-5.4', 'lua54', 'lua', version: ['>=5.4', '<5.5'], required: get_option('lua'))
else
  lua_dep = dependency(lua_name, required: get_option('lua'))
endif
if not lua_dep.found()
  subdir_done()
endif

# A module uses the Lua of the program that loads it. Only Windows needs to be told which that is.
lua_headers_dep = host_machine.system() == 'windows' ? lua_dep : lua_dep.partial_dependency(compile_args: true, includes: true)
lua_abi = lua_dep.version().startswith('5.4') ? '5.4' : '5.1'

# Where a stock Lua looks. That is not under `libdir`, which on Debian is a multiarch folder.
lua_cmod_dir = 'lib' / 'lua' / lua_abi
lua_lmod_dir = get_option('datadir') / 'lua' / lua_abi

binding_sources = files(
  'binding/arguments.c',
  'binding/arrays.c',
  'binding/build.c',
  'binding/build_chart.c',
  'binding/build_trigger.c',
  'binding/callbacks.c',
  'binding/chart.c',
  'binding/columns.c',
  'binding/constants.c',
  'binding/crowd.c',
  'binding/declare.c',
  'binding/describe.c',
  'binding/embed.c',
  'binding/embed_load.c',
  'binding/faults.c',
  'binding/files.c',
  'binding/guard.c',
  'binding/handles.c',
  'binding/lexer.c',
  'binding/lines.c',
  'binding/load.c',
  'binding/machine.c',
  'binding/members.c',
  'binding/module.c',
  'binding/queries.c',
  'binding/reader.c',
  'binding/requests.c',
  'binding/routine.c',
  'binding/runtime.c',
  'binding/sandbox.c',
  'binding/saves.c',
  'binding/script_text.c',
  'binding/spawn.c',
  'binding/store.c',
  'binding/tables.c',
  'binding/values.c',
  'binding/vars.c',
)
binding_include = include_directories('include')
