-- The player's files: plain tables, kept as JSON.
local json = require "dkjson"
local source = require "stackfsm.source"
local terminal = require "stackfsm.terminal"

local store = {}

---Writes beside the file and then swaps, so that an interruption leaves the old one whole.
---@param path string
---@param value table
---@return boolean?, string?
function store.write(path, value)
  local draft = path .. ".new"
  local file, problem = io.open(draft, "wb")
  if not file then return nil, problem end
  local written, write_problem = file:write(json.encode(value), "\n")
  local closed, close_problem = file:close()
  local done = written and closed
  problem = write_problem or close_problem
  if done then done, problem = terminal.replace_file(draft, path) end
  if done then return true end
  os.remove(draft)
  return nil, path .. ": " .. tostring(problem)
end

---@param path string
---@return table? value
---@return string? problem
---@return boolean? exists
function store.read(path)
  local bytes, problem = source.read(path)
  if not bytes then return nil, problem, false end
  local parsed, value, _, reason = pcall(json.decode, bytes, 1, nil, nil)
  if parsed and type(value) == "table" then return value end
  return nil, ("%s is damaged: %s"):format(path, parsed and (reason or "it holds no table") or value), true
end

return store
