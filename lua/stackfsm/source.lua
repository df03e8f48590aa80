-- What only a chart's source text can tell: how its lines read, and which names its Lua functions mention.
local functions = require "stackfsm.functions"
local tokens = require "stackfsm.tokens"

---@class stackfsm.Source
---@field lines string[]
---@field tokens stackfsm.Token[]
---@field functions table<integer, stackfsm.WrittenFunction[]> By line.
---@field strings table<string, true> Strings that are not a declaration's name or a trigger's target.
---@field fields table<string, true> Names that follow "." or ":".

local NAMING_KEYS = { to = true, push = true, reset = true, initial = true, on = true }

local source = {}

-- LÖVE takes no `.` or `..` in a path.
local function read_from_love(path)
  local filesystem, names = package.loaded["love.filesystem"], {}
  if not filesystem or path:find("^[/\\]") or path:find(":") then return nil end
  for name in path:gmatch("[^/\\]+") do
    if name == ".." and names[1] and names[#names] ~= ".." then
      names[#names] = nil
    elseif name ~= "." then
      names[#names + 1] = name
    end
  end
  return (filesystem.read(table.concat(names, "/")))
end

---A file's bytes, or nil and the reason. In LÖVE the game's own files come first, as they do for `fsm.load`.
---@param path string
---@return string?, string?
function source.read(path)
  local own = read_from_love(path)
  if own then return own end
  local file, problem = io.open(path, "rb")
  if not file then return nil, problem end
  local bytes, read_problem = file:read("*a")
  file:close()
  return bytes, read_problem and path .. ": " .. read_problem
end

---The lines of a text file, however it ends them, without a byte-order mark.
---@param bytes string
---@return string[]
function source.lines(bytes)
  local lines = {}
  for line in (bytes:gsub("^\239\187\191", ""):gsub("\r\n?", "\n") .. "\n"):gmatch("([^\n]*)\n") do
    lines[#lines + 1] = line
  end
  return lines
end

---@param bytes string
---@param has_functions boolean Without any, only the lines are of use.
---@return stackfsm.Source
function source.parse(bytes, has_functions)
  local lines = source.lines(bytes)
  local list = has_functions and tokens.split(table.concat(lines, "\n")) or {}
  local function written(index) return list[index] and list[index].text end
  local strings, fields = {}, {}
  for index, token in ipairs(list) do
    local value = token.kind == "string" and tokens.string_value(token)
    if value then
      local body = index + 1
      while written(body) == ")" or written(body) == "(" do body = body + 1 end
      local is_target = written(index - 1) == "=" and NAMING_KEYS[written(index - 2)]
      if written(body) ~= "{" and not is_target then strings[value] = true end
    elseif written(index - 1) == "." or written(index - 1) == ":" then
      fields[token.text] = true
    end
  end
  return { lines = lines, tokens = list, strings = strings, fields = fields, functions = functions.find(list) }
end

return source
