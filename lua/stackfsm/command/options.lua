-- The options that several subcommands share.
local files = require "stackfsm.command.files"

local options = {}

---A converter for argparse.
---@param option string
---@return fun(written: string): number?, string
function options.whole_number(option)
  return function(written)
    local number = written:find("^%d+$") and #written <= 15 and tonumber(written)
    return number or nil, ("%s takes a whole number, not '%s'"):format(option, written)
  end
end

local function frame_time(written)
  local above, below = written:match("^(.-)/(.*)$")
  local seconds = (tonumber(above or written) or 0) / (tonumber(below or "1") or 0)
  return seconds > 0 and seconds < math.huge and seconds or nil,
    ("--dt takes a positive number of seconds, such as 0.05 or 1/30, not '%s'"):format(written)
end

---@param command table An argparse command.
function options.declare_chart(command)
  command:option("--chart", "Which one, if the file returns a table of charts."):argname "NAME"
  files.declare_trust(command)
end

---How to run a file with no game.
---@param command table An argparse command.
function options.declare_game(command)
  command:option("--dt", "Seconds in a frame.", "1/60"):argname "S":convert(frame_time)
  command:option("--context", "A Lua file that returns the machine's context."):argname "FILE"
  options.declare_chart(command)
end

---@param command table An argparse command.
function options.declare_session(command)
  command:option("--input", "Timed events and variable writes, in lines like `1.5 hit { damage = 30 }`.")
    :argname "FILE"
  command:option("--seed", "For the machine's random numbers."):argname "N":convert(options.whole_number("--seed"))
  options.declare_game(command)
end

return options
