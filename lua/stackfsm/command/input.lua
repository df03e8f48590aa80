-- Reads the file of `stackfsm run --input`: timed events, variable writes and results for stubs.
local failure = require "stackfsm.command.failure"
local source = require "stackfsm.source"
local text = require "stackfsm.text"
local tokens = require "stackfsm.tokens"

---@class stackfsm.Input
---@field frame integer It is applied at the end of this frame; -1 is before the machine starts.
---@field kind "send"|"set"|"stub"|"seed"
---@field name string
---@field value any
---@field line integer

local FORMS = "a line is like `1.5 hit { damage = 30 }`, `2 dist = 10` or `frame 90 distance() = 4`"
local NO_NAMES = setmetatable({}, {
  __index = function(_, name) error(("%s is not a value; text goes in quotes"):format(name), 0) end,
})

local function refuse(message, ...) error(message:format(...), 0) end

local function refuse_curly_quote(word)
  if word:find("^\226\128[\152-\158]") then refuse("these are curly quotes; type straight ones, \" or '") end
end

-- Lua reads the value, once it is known to be made of literals alone.
local function value_of(list, first)
  local words = {}
  for index = first, #list do
    local token = list[index]
    if token.kind == "symbol" and not token.text:find("^[][{}=,;-]$") then
      refuse("a value is a number, text, true, false or a table of them, and cannot have `%s`", token.text)
    end
    refuse_curly_quote(token.text)
    words[#words + 1] = token.text
  end
  if #words == 0 then return nil end
  local written = table.concat(words, " ")
  if written:find("^[- ]*%d+ , %d+$") then refuse("write numbers with a decimal point, and no comma") end
  local chunk, problem = load("return (" .. written .. ")", "=value", "t", NO_NAMES)
  if chunk then return chunk() end
  refuse("cannot read the value %s: %s", written, tostring(problem):match("^value:1: (.*)"))
end

local function frame_of(line, dt)
  if line:find("^start%s") then return -1, line:sub(6) end
  local frame, rest = line:match("^frame%s+(%d+)%f[%s%z](.*)")
  if frame then return tonumber(frame), rest end
  local time
  time, rest = line:match("^(%S+)(.*)")
  if time:find("^%d+,%d+s?$") then refuse("write the time %s with a decimal point", time) end
  local seconds = tonumber(time:match("^(%.?%d[%d.eE+-]*)s?$") or "")
  if not seconds then refuse("%s is not a time; %s", time, FORMS) end
  return math.ceil(seconds / dt - 1e-6), (rest:gsub("^%s+s%s+([^%s={])", " %1"))
end

local input = {}

---What follows the time in a line, such as `hit { damage = 30 }`. Raises an error that says what is wrong with it.
---@param rest string
---@return { kind: string, name: string, value: any }
function input.parse(rest)
  rest = rest:match("^%s*(.*)")
  refuse_curly_quote(rest)
  local bare, after = rest:match("^([^%s={(\"'#]+)(.*)")
  local list = {}
  for _, token in ipairs(tokens.split(bare and after or rest)) do
    if token.text == "#" then break end
    list[#list + 1] = token
  end
  local name = bare or list[1] and list[1].kind == "string" and tokens.string_value(table.remove(list, 1))
  if not name then refuse("a name must come first, as in `hit { damage = 30 }` or `dist = 10`") end

  local function starts(...)
    for index, word in ipairs { ... } do
      if not list[index] or list[index].text ~= word then return false end
    end
    return true
  end
  if name == "seed" and starts("(") and #list == 3 and list[2].text:find("^%d+$") and #list[2].text <= 15 then
    return { kind = "seed", name = name, value = tonumber(list[2].text) }
  end
  local kind, first = "send", 1
  if starts("=") then kind, first = "set", 2 elseif starts("(", ")", "=") then kind, first = "stub", 4 end
  if kind ~= "send" and first > #list then refuse("a value must follow `=`") end
  return { kind = kind, name = name, value = value_of(list, first) }
end

local function parse_line(line, dt)
  local frame, rest = frame_of(line, dt)
  if frame > 2 ^ 53 then refuse("this time would never come") end
  if not rest:find("^%s*[^%s={(#]") then refuse("a name must follow the time; %s", FORMS) end
  local item = input.parse(rest) --[[@as stackfsm.Input]]
  if frame < 0 and item.kind == "send" then refuse("an event cannot be sent before the start; give it the time 0") end
  item.frame = frame
  return item
end

---The inputs in order of time, and those of one frame in written order. Reports every bad line at once.
---@param path string
---@param dt number
---@param fault_in fun(input: stackfsm.Input): string? What is wrong with an input, given the chart.
---@return stackfsm.Input[]
function input.read(path, dt, fault_in)
  local bytes = failure.unless(source.read(path))
  if bytes:find("%z") then failure.raise(path .. ": this is UTF-16, or not text; save it as UTF-8") end
  local inputs, faults = {}, {}
  for number, written in ipairs(source.lines(bytes)) do
    -- Spaces as word processors and Japanese keyboards type them, where they cannot be part of a value.
    local head, tail = written:match("^([^\"']*)(.*)")
    local line = (head:gsub("\194\160", " "):gsub("\227\128\128", " ") .. tail):match("^%s*(.*)")
    if line ~= "" and not line:find("^#") and not line:find("^%-%-") then
      local ok, parsed = pcall(parse_line, line, dt)
      local fault = text.valid(line) ~= line and "this is not UTF-8; save the file as UTF-8"
        or not ok and tostring(parsed):gsub("^value:1: ", "") or fault_in(parsed)
      if fault then
        faults[#faults + 1] = ("%s:%d: %s"):format(path, number, fault)
      else
        parsed.line, inputs[#inputs + 1] = number, parsed
      end
    end
  end
  if #faults > 0 then failure.raise(table.concat(faults, "\n")) end
  table.sort(inputs, function(a, b) return a.frame < b.frame or a.frame == b.frame and a.line < b.line end)
  return inputs
end

return input
