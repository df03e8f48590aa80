# libstackfsm-debug: the debugger's socket, for C hosts. Nothing else needs it.
# Its source is a folder down, so that src/*/*.c is still just the core.

if get_option('debugger').disabled()
  subdir_done()
endif

socket_include = include_directories('include')
stackfsm_debug_lib = library('stackfsm-debug', 'system/socket.c',
  c_args: get_option('default_library') == 'static' ? [] : ['-DSFSM_BUILD_SHARED'],
  include_directories: socket_include,
  dependencies: [stackfsm_dep, host_machine.system() == 'windows' ? cc.find_library('ws2_32') : []],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: series,
  install: true,
)
stackfsm_debug_dep = declare_dependency(
  link_with: stackfsm_debug_lib,
  include_directories: socket_include,
  dependencies: stackfsm_dep,
)
meson.override_dependency('stackfsm-debug', stackfsm_debug_dep)

install_headers('include/stackfsm_debug.h')
pkgconfig.generate(stackfsm_debug_lib, libraries: stackfsm_lib, description: 'The debugger of stacked state machines')
