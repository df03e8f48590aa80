project('stackfsm', 'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=3'],
)

cc = meson.get_compiler('c')
fs = import('fs')
pkgconfig = import('pkgconfig')

# Releases of one series can replace each other: 0.2 for 0.2.x and, from 1.0, the first number alone.
version_parts = meson.project_version().split('.')
series = version_parts[0] == '0' ? '0.' + version_parts[1] : version_parts[0]

has_story = get_option('story').allowed()
if not has_story
  add_project_arguments('-DSFSM_NO_STORY', language: 'c')
endif

subdir('src')
subdir('lua')
subdir('src/json')
subdir('src/socket')
subdir('src/cmake')

# The command, to run from the build folder without installing it.
if is_variable('lua_program') and lua_program.found()
  configure_file(input: 'lua/bin/stackfsm.in', output: 'stackfsm',
    configuration: {
      'LUA': lua_program.full_path(),
      'LUA_DIR': meson.current_source_dir() / 'lua',
      'C_DIR': meson.current_build_dir() / 'lua',
    },
  )
endif

cmocka_dep = dependency('cmocka', required: get_option('tests').disable_auto_if(meson.is_subproject()))
if cmocka_dep.found()
  subdir('tests')
endif
