# The files that CMake's find_package looks for. Making them needs no CMake.
cmake_dir = get_option('libdir') / 'cmake' / 'stackfsm'
version_parts = meson.project_version().split('.')
cmake_values = configuration_data({
  'VERSION': meson.project_version(),
  'SERIES': version_parts[0] + '.' + version_parts[1],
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
