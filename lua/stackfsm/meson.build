# The command's helpers, built here so that Lua finds them as stackfsm.terminal and so on.
command_modules = []
foreach name : ['terminal', 'watchdog']
  command_modules += shared_module(name, name + '.c',
    dependencies: lua_headers_dep,
    name_prefix: '',
    name_suffix: module_suffix,
    install: true,
    install_dir: lua_cmod_dir / 'stackfsm',
  )
endforeach
