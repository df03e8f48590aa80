# The installed command.
configure_file(input: 'stackfsm.in', output: 'stackfsm',
  configuration: {
    'LUA': lua_program.full_path(),
    'LUA_DIR': get_option('prefix') / lua_lmod_dir,
    'C_DIR': get_option('prefix') / lua_cmod_dir,
  },
  install_dir: get_option('bindir'),
  install_mode: 'rwxr-xr-x',
)
