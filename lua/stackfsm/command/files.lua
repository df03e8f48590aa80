-- How the subcommands load charts and scenarios, and write their results.
local failure = require "stackfsm.command.failure"
local fsm = require "stackfsm"
local source = require "stackfsm.source"
local terminal = require "stackfsm.terminal"
local text = require "stackfsm.text"
local watchdog = require "stackfsm.watchdog"

local files = {}

files.NO_SUCH_FILE = 2 -- the code that io.open gives, on every system

---@param path string
---@return boolean
function files.is_scenario(path) return path:lower():find("%.ks$") ~= nil end

---@param command table An argparse command.
function files.declare_trust(command)
  command:flag("--trust", "Let the script use all of Lua: files, processes and other modules.")
end

---Like `print`, but to standard error, and with no control codes.
function files.print_aside(...)
  local words = {}
  for index = 1, select("#", ...) do words[index] = tostring((select(index, ...))) end
  io.stderr:write(text.printable_lines(table.concat(words, "\t")), "\n")
end

local function load_script(loader, path, trust, options, on_print)
  options.env = trust and _G or nil
  -- Standard output is for the result.
  rawset(_G, "print", on_print or files.print_aside)
  return loader(path, options)
end

---@param path string A chart, or a scenario.
---@param trust boolean?
---@param options table For `fsm.load`.
---@param on_print? fun(...) The script's `print`.
---@return stackfsm.Chart?, string?
function files.load(path, trust, options, on_print)
  if files.is_scenario(path) then return require("stackfsm.story").chart(path, options) end
  return load_script(fsm.load, path, trust, options, on_print)
end

---Likewise, but gives all the charts of a file, by name.
---@param path string
---@param trust boolean?
---@param options table
---@return table<string, stackfsm.Chart>?, string?
function files.load_all(path, trust, options)
  if not files.is_scenario(path) then return load_script(fsm.load_all, path, trust, options) end
  local chart, problem = files.load(path, trust, options)
  return chart and { [path] = chart }, problem
end

---Runs the file of `--context`.
---@param path string
---@return table
function files.load_context(path)
  -- Lua would pass over a byte-order mark by itself, but not in text that it is handed.
  local code = table.concat(source.lines(failure.unless(source.read(path))), "\n")
  if code:find("%z") then failure.raise(path .. ": this is UTF-16, or not text; save it as UTF-8") end
  local ok, context = watchdog.pcall(failure.unless(load(code, "@" .. path, "t")))
  if not ok then failure.raise(failure.text_of(context)) end
  local advice = "%s: a context file returns a table, as in `return { hp = 10 }`, not %s"
  if type(context) ~= "table" then failure.raise(advice:format(path, type(context))) end
  return context
end

---Refuses an output that would overwrite a chart, a scenario or one of `inputs`, however its path is spelled.
---@param path string
---@param inputs string[]
function files.check_output(path, inputs)
  local is_input = files.is_scenario(path) or path:lower():find("%.lua$")
  local file = io.open(path, "rb")
  -- A pipe or a terminal cannot seek, and must not be read.
  local old = file and (file:seek("end") or 0) > 0 and source.read(path)
  if file then file:close() end
  for _, input in ipairs(old and inputs or {}) do is_input = is_input or source.read(input) == old end
  if is_input then failure.raise(path .. ": this is a source file, so it cannot take the output") end
end

---Fails now, and not at the end of a long run. It leaves nothing behind.
---@param path string
function files.check_writable(path)
  local old, _, code = io.open(path, "r+b")
  if old then return old:close() end
  -- The name may be a symbolic link to a file that is yet to be made, so the trial is made beside it.
  local trial = code == files.NO_SUCH_FILE and ("%s.trial-%d"):format(path, os.time()) or path
  local file, problem = io.open(trial, "ab")
  if not file then return failure.raise(path .. tostring(problem):sub(#trial + 1)) end
  file:close()
  if trial ~= path then os.remove(trial) end
end

---A failure leaves the old file whole.
---@param path string
---@param content string
function files.write(path, content) failure.unless(terminal.write_file(path, content)) end

return files
