-- What `stackfsm debug` needs beyond the rock stackfsm. Run `luarocks make` in this folder.
rockspec_format = "3.0"
package = "stackfsm-server"
version = "0.2.0-1"
source = { url = "git+file://." }
description = { summary = "The web server of stackfsm's debugger", license = "MIT" }
dependencies = { "stackfsm", "luasocket" }
external_dependencies = { CIVETWEB = { header = "civetweb.h" } }

build = {
  type = "builtin",
  modules = {
    ["stackfsm.server"] = {
      sources = { "server.c" },
      libraries = { "civetweb", "pthread" },
      incdirs = { "$(CIVETWEB_INCDIR)" },
      libdirs = { "$(CIVETWEB_LIBDIR)" },
    },
  },
}
