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

# Its source is elsewhere, so that the rock can do without CivetWeb.
civetweb_dep = cc.find_library('civetweb', has_headers: 'civetweb.h', required: get_option('debugger'))
if civetweb_dep.found()
  command_modules += shared_module('server', '../server/server.c',
    dependencies: [lua_headers_dep, civetweb_dep, dependency('threads')],
    name_prefix: '',
    name_suffix: module_suffix,
    install: true,
    install_dir: lua_cmod_dir / 'stackfsm',
  )
endif
