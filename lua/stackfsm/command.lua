-- The `stackfsm` command: parses the arguments, and runs a subcommand.
local argparse = require "argparse"
local failure = require "stackfsm.command.failure"
local text = require "stackfsm.text"

---A module in command/.
---@class stackfsm.Subcommand
---@field summary string
---@field declare fun(command: table) Adds its arguments to an argparse command.
---@field run fun(args: table): integer Returns the exit status.

local SUBCOMMANDS = { "run", "debug", "check", "explore", "graph", "play", "text", "compile" }

---Returns the exit status: 0, 1 for a fault in what it was given, or 2 for wrong arguments.
---@param arguments string[]
---@return integer
return function(arguments)
  -- LuaJIT calls no hook in compiled code, so the watchdog would miss a loop there. And once Debian 12's has compiled
  -- dkjson, that now and then writes a whole save as `[]`.
  if package.loaded.jit then package.loaded.jit.off() end
  local parser = argparse("stackfsm", "Runs, checks and draws state machines."):command_target("subcommand")
  parser:help_max_width(100)
  parser:flag("--version", "Show the version and exit."):action(function()
    print("stackfsm " .. require("stackfsm").version)
    os.exit(0)
  end)
  parser.error = function(self, message)
    io.stderr:write(self:get_usage(), "\n\nstackfsm: ", text.printable_lines(message), "\n")
    os.exit(2)
  end
  local subcommands = {}
  for _, name in ipairs(SUBCOMMANDS) do
    subcommands[name] = require("stackfsm.command." .. name)
    local command = parser:command(name, subcommands[name].summary)
    command.error = parser.error
    subcommands[name].declare(command)
  end
  local args = parser:parse(arguments)
  return failure.guard(subcommands[args.subcommand].run, args)
end
