# libstackfsm-json: saves as JSON text, for C hosts. Nothing else needs it.
# Its source is a folder down, so that src/*/*.c is still just the core.

jansson_dep = dependency('jansson', version: '>=2.11', required: get_option('json'))
if not jansson_dep.found()
  subdir_done()
endif

json_include = include_directories('include')
stackfsm_json_lib = library('stackfsm-json', 'jansson/json.c',
  c_args: get_option('default_library') == 'static' ? [] : ['-DSFSM_BUILD_SHARED'],
  include_directories: json_include,
  dependencies: [stackfsm_dep, jansson_dep],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: series,
  install: true,
)
stackfsm_json_dep = declare_dependency(
  link_with: stackfsm_json_lib,
  include_directories: json_include,
  dependencies: stackfsm_dep,
)
meson.override_dependency('stackfsm-json', stackfsm_json_dep)

install_headers('include/stackfsm_json.h')
pkgconfig.generate(stackfsm_json_lib, libraries: stackfsm_lib, description: 'Saves of stacked state machines as JSON')
