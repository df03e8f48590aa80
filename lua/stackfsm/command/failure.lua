-- Ends a subcommand with a message for the user. Any other error is a fault of the command's, and keeps its traceback.
local text = require "stackfsm.text"

local Failure = {}

local failure = {}

---@param message string
function failure.raise(message) error(setmetatable({ message = message }, Failure)) end

---Like `assert`, for a call that returns nil and a message.
---@generic T
---@param result T?
---@param message? string
---@return T
function failure.unless(result, message)
  if not result then failure.raise(tostring(message)) end
  return result
end

---A callback's error, without the end of its traceback, which is the command's own.
---@param problem any
---@return string
function failure.text_of(problem)
  local message = tostring(problem)
  local own = message:find("\n\t[^\n]*command[/\\]%l+%.lua:%d+:")
  if not own then return message end
  message = message:sub(1, own - 1)
  repeat
    local count
    message, count = message:gsub("\n\t%[C%]: in [^\n]*$", "")
  until count == 0
  return (message:gsub("\nstack traceback:$", ""))
end

---Calls `f`, and takes any error that it raises for the user's concern.
---@generic T
---@param f fun(...): T
---@return T
function failure.on_error(f, ...)
  local ok, result = pcall(f, ...)
  if not ok then failure.raise(failure.text_of(result)) end
  return result
end

---@param message string
function failure.report(message)
  io.stdout:flush()
  io.stderr:write("stackfsm: ", text.printable_lines(message), "\n")
end

---@param run fun(args: table): integer
---@param args table
---@return integer status
function failure.guard(run, args)
  local ok, result = xpcall(function()
    local status = run(args)
    failure.unless(io.stdout:flush())
    return status
  end, function(problem)
    return getmetatable(problem) == Failure and problem.message or debug.traceback(tostring(problem), 2)
  end)
  if ok then return result end
  failure.report(tostring(result))
  return 1
end

return failure
