-- Splits Lua source, or a chart's string of code, into tokens.

---@class stackfsm.Token
---@field kind "name"|"number"|"string"|"symbol"
---@field text string As written.
---@field line integer
---@field at integer The place of its first byte.

local PAIRS = {}
for symbol in ("== ~= != <= >= && || // .. += -= *= /="):gmatch("%S+") do PAIRS[symbol] = true end

local function long_bracket_end(source, at)
  local level = source:match("^%[(=*)%[", at)
  return level and (select(2, source:find("]" .. level .. "]", at, true)) or #source)
end

local function quote_end(source, at)
  local stops = "[\\" .. source:sub(at, at) .. "]"
  at = source:find(stops, at + 1)
  while at and source:sub(at, at) == "\\" do at = source:find(stops, at + 2) end
  return at or #source
end

-- The kind of what starts at `at` (nil for spaces and comments), and where it ends.
local function scan(source, at)
  local function match_end(pattern) return select(2, source:find(pattern, at)) end
  local last = match_end("^[ \t\r\n\f\v]+")
  if last then return nil, last end
  if match_end("^%-%-") then return nil, long_bracket_end(source, at + 2) or match_end("^[^\r\n]*") end
  last = match_end("^[A-Za-z_\128-\255][%w_\128-\255]*")
  if last then return "name", last end
  last = match_end("^%.?%d[%d.]*[eE][-+]%d+") or match_end("^%.?%d[%w.]*")
  if last then return "number", last end
  last = match_end("^['\"]") and quote_end(source, at) or long_bracket_end(source, at)
  if last then return "string", last end
  return "symbol", PAIRS[source:sub(at, at + 1)] and at + 1 or at
end

local tokens = {}

---How a token changes the depth of brackets.
---@type table<string, integer>
tokens.NESTING = { ["("] = 1, ["["] = 1, ["{"] = 1, [")"] = -1, ["]"] = -1, ["}"] = -1 }

---Never fails: what is not Lua comes out as symbols.
---@param source string With "\n" for line breaks, if lines matter.
---@return stackfsm.Token[]
function tokens.split(source)
  local list, at, line = {}, 1, 1
  while at <= #source do
    local kind, last = scan(source, at)
    local written = source:sub(at, last)
    if kind then list[#list + 1] = { kind = kind, text = written, line = line, at = at } end
    line = line + select(2, written:gsub("\n", ""))
    at = last + 1
  end
  return list
end

---What a string token stands for, or nil if it is malformed.
---@param token stackfsm.Token
---@return string?
function tokens.string_value(token)
  local chunk = load("return " .. token.text, "=string", "t", {})
  return chunk and chunk()
end

return tokens
