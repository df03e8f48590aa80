# The command's helper, built here so that Lua finds it as stackfsm.terminal.
terminal_module = shared_module('terminal', 'terminal.c',
  dependencies: lua_headers_dep,
  name_prefix: '',
  name_suffix: module_suffix,
  install: true,
  install_dir: lua_cmod_dir / 'stackfsm',
)
