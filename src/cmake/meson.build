# The files that CMake's find_package looks for. Making them needs no CMake.
cmake_dir = get_option('libdir') / 'cmake' / 'stackfsm'
cmake_values = configuration_data({
  'VERSION': meson.project_version(),
  'SERIES': series,
  'POINTER_SIZE': cc.sizeof('void *'),
  'INCLUDEDIR': get_option('includedir'),
  'LIBM': libm.found() ? 'm' : '',
  'JANSSON': jansson_dep.found() ? 'jansson' : '',
  'LUA': lua_dep.found() ? lua_dep.name() : '',
})

import('cmake').configure_package_config_file(
  name: 'stackfsm',
  input: 'stackfsmConfig.cmake.in',
  configuration: cmake_values,
  install_dir: cmake_dir,
)
configure_file(
  input: 'stackfsmConfigVersion.cmake.in',
  output: '@BASENAME@',
  configuration: cmake_values,
  install_dir: cmake_dir,
)
