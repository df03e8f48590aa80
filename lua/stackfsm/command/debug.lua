-- `stackfsm debug`: serves the live page, for running games or for a file on stubs.
local failure = require "stackfsm.command.failure"
local options = require "stackfsm.command.options"
local terminal = require "stackfsm.terminal"

local SECONDS_BETWEEN_SERVES = 0.01

-- The other subcommands work without these.
local NEEDS = {
  ["stackfsm.server"] = "stackfsm to be built with CivetWeb (the package libcivetweb-dev)",
  socket = "LuaSocket (the package lua-socket)",
}

local function need(module)
  if not pcall(require, module) then failure.raise("debugging needs " .. NEEDS[module]) end
end

-- The address has only digits, letters and `:/.`, so no shell reads anything into it.
local function open_browser(address)
  if package.config:sub(1, 1) == "\\" then return os.execute('start "" ' .. address) end
  os.execute(('case "$(uname)" in Darwin) open %s ;; *) xdg-open %s ;; esac >/dev/null 2>&1 &')
    :format(address, address))
end

local function port_number(written)
  local port = written:find("^%d+$") and tonumber(written)
  return port and port <= 65535 and port or nil, ("--port takes a number up to 65535, not '%s'"):format(written)
end

---@type stackfsm.Subcommand
return {
  summary = "Open a live page on the machines of a running game, or on a file.",

  declare = function(command)
    command:argument("file", "A chart (.lua) or a scenario (.ks), to run with no game."):args "?"
    command:option("--port", "For the page. Default: any that is free.", "0"):argname "N":convert(port_number)
      :show_default(false)
    command:flag("--no-open", "Print the page's address, and open no browser.")
    options.declare_session(command)
  end,

  run = function(args)
    need("stackfsm.server")
    if not args.file then need("socket") end
    local desk = require("stackfsm.debugger.desk")()
    local site = failure.unless(require("stackfsm.debugger.site")(desk, args.port))
    local games = args.file and require("stackfsm.debugger.stand_in")(desk, args)
      or failure.unless(require("stackfsm.debugger.listener")(desk))
    terminal.catch_interrupt()
    failure.unless(io.write("The debugger is at ", site.address, "\nCtrl-C ends it.\n"))
    io.stdout:flush()
    if not args.no_open then open_browser(site.address) end
    while not terminal.interrupted() do
      games:serve(SECONDS_BETWEEN_SERVES)
      site:serve(terminal.clock())
    end
    games:close()
    site:close()
    return 0
  end,
}
