# The core: C11 and libc, with no flags and no generated files.
stackfsm_sources = []
foreach path : fs.read('sources.txt').split()
  if has_story or not path.startswith('story/')
    stackfsm_sources += files(path)
  endif
endforeach

stackfsm_include = include_directories('include')
libm = cc.find_library('m', required: false)

stackfsm_lib = library('stackfsm', stackfsm_sources,
  c_args: get_option('default_library') == 'static' ? [] : ['-DSFSM_BUILD_SHARED'],
  dependencies: libm,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: series,
  install: true,
)
stackfsm_dep = declare_dependency(link_with: stackfsm_lib, include_directories: stackfsm_include, dependencies: libm)
meson.override_dependency('stackfsm', stackfsm_dep)

install_headers('include/stackfsm.h')
install_subdir('include/stackfsm', install_dir: get_option('includedir'))
pkgconfig.generate(stackfsm_lib, description: 'Stacked state machines for games')
