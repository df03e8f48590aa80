-- The player's files: plain tables, kept as JSON.
local files = require "stackfsm.command.files"
local json = require "dkjson"
local source = require "stackfsm.source"
local terminal = require "stackfsm.terminal"

local store = {}

---A file that cannot be opened may still be there.
---@param path string
---@return boolean
function store.exists(path)
  local file, _, code = io.open(path, "rb")
  if file then file:close() end
  return code ~= files.NO_SUCH_FILE
end

---@param path string
---@param value table
---@return boolean?, string?
function store.write(path, value) return terminal.write_file(path, json.encode(value) .. "\n") end

---@param path string
---@return table?, string?
function store.read(path)
  local bytes, problem = source.read(path)
  if not bytes then return nil, problem end
  local parsed, value, stop, reason = pcall(json.decode, bytes, 1, nil, nil)
  if not parsed then
    reason = value
  elseif type(value) ~= "table" then
    reason = reason or "it holds no table"
  elseif bytes:find("%S", stop) then
    reason = "there is more after its table"
  end
  if reason then return nil, ("%s is damaged: %s"):format(path, reason) end
  return value
end

---Copies a file to the first free name of PATH.bak, PATH.bak2 and so on, and returns that.
---@param path string
---@return string?, string?
function store.back_up(path)
  local bytes, problem = source.read(path)
  if not bytes then return nil, problem end
  local copy, number = path .. ".bak", 1
  while store.exists(copy) do
    number = number + 1
    copy = path .. ".bak" .. number
  end
  local written, reason = terminal.write_file(copy, bytes)
  return written and copy, reason
end

return store
