# The installed command.
if host_machine.system() == 'windows'
  up = ''
  foreach part : get_option('bindir').split('/')
    up += '../'
  endforeach
  executable('stackfsm', 'windows.c', import('windows').compile_resources('windows.rc', depend_files: 'windows.manifest'),
    c_args: ['-DLUA_FOLDER="@0@"'.format(up + lua_lmod_dir), '-DMODULE_FOLDER="@0@"'.format(up + lua_cmod_dir)],
    link_args: cc.get_argument_syntax() == 'msvc' ? ['/MANIFEST:NO'] : [],
    dependencies: lua_dep,
    install: true,
  )
  subdir_done()
endif

lua_program = find_program(lua_abi == '5.1' ? ['luajit'] : ['lua' + lua_abi, 'lua' + lua_abi.replace('.', ''), 'lua'],
  required: false,
)
if lua_program.found()
  configure_file(input: 'stackfsm.in', output: 'stackfsm',
    configuration: {
      'LUA': lua_program.full_path(),
      'LUA_DIR': get_option('prefix') / lua_lmod_dir,
      'C_DIR': get_option('prefix') / lua_cmod_dir,
    },
    install_dir: get_option('bindir'),
    install_mode: 'rwxr-xr-x',
  )
endif
