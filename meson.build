project('stackfsm', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=3'],
)

cc = meson.get_compiler('c')
pkgconfig = import('pkgconfig')

subdir('src')
subdir('lua')
subdir('tests')
