-- Users' text and values, made fit to show: on one line, in valid UTF-8, with no control codes.
require "stackfsm"
local utf8_span = require "stackfsm.utf8_span"

local text = {}

-- A byte with the continuation bytes that follow it.
local CHARACTER = "[^\128-\191][\128-\191]*"
local NAMED_ESCAPES = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t" }

local function escaped(bytes)
  return (bytes:gsub(".", function(byte) return NAMED_ESCAPES[byte] or ("\\x%02X"):format(byte:byte()) end))
end

local function mended(sequence)
  local good = utf8_span(sequence)
  return sequence:sub(1, good) .. escaped(sequence:sub(good + 1))
end

---Writes bytes that are not UTF-8 as `\xNN`.
---@param s string
---@return string
function text.valid(s) return (s:gsub("[\128-\255][\128-\191]*", mended)) end

---The same for JSON, in which the backslash is itself escaped.
---@param json string
---@return string
function text.valid_json(json)
  return (json:gsub("[\128-\255]+", function(bytes) return (text.valid(bytes):gsub("\\", "\\\\")) end))
end

---Also writes as escapes what a terminal would obey, or XML would refuse.
---@param s string
---@return string
function text.printable(s)
  if not s:find("[^ -~]") then return s end
  s = text.valid(s):gsub("[^ -~\128-\255]", escaped)
  return (s:gsub("\194[\128-\159]", escaped):gsub("\239\191[\190\191]", escaped))
end

---Like `printable`, but keeps line breaks and indentation.
---@param s string
---@return string
function text.printable_lines(s) return (s:gsub("[^\n\t]+", text.printable)) end

---For the text and quoted attributes of HTML and XML.
---@param s string
---@return string
function text.markup(s)
  return (text.printable(s):gsub('[&<>"]', { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;" }))
end

-- The ranges of characters that do not take one column, in order: first, last, columns.
local WIDTHS = {
  { 0x0300, 0x036F, 0 }, { 0x0483, 0x0489, 0 }, { 0x0591, 0x05BD, 0 }, { 0x064B, 0x065F, 0 }, { 0x0E31, 0x0E31, 0 },
  { 0x0E34, 0x0E3A, 0 }, { 0x0E47, 0x0E4E, 0 }, { 0x1100, 0x115F, 2 }, { 0x1160, 0x11FF, 0 }, { 0x1AB0, 0x1AFF, 0 },
  { 0x1DC0, 0x1DFF, 0 }, { 0x200B, 0x200F, 0 }, { 0x20D0, 0x20FF, 0 }, { 0x2E80, 0x3098, 2 }, { 0x3099, 0x309A, 0 },
  { 0x309B, 0xA4CF, 2 }, { 0xAC00, 0xD7A3, 2 }, { 0xF900, 0xFAFF, 2 }, { 0xFE00, 0xFE0F, 0 }, { 0xFE10, 0xFE19, 2 },
  { 0xFE20, 0xFE2F, 0 }, { 0xFE30, 0xFE6F, 2 }, { 0xFF01, 0xFF60, 2 }, { 0xFFE0, 0xFFE6, 2 },
  { 0x1F300, 0x1FAFF, 2 }, { 0x20000, 0x3FFFF, 2 }, { 0xE0000, 0xE01EF, 0 },
}

local function width_of(character)
  local code = character:byte() % 2 ^ (7 - #character)
  for index = 2, #character do code = code * 64 + character:byte(index) % 64 end
  for _, range in ipairs(WIDTHS) do
    if code <= range[2] then return code >= range[1] and range[3] or 1 end
  end
  return 1
end

---The columns that printable text takes in a terminal.
---@param s string
---@return integer
function text.width(s)
  local _, width = s:gsub("[^\128-\255]", "")
  for character in s:gmatch("[\192-\255][\128-\191]*") do width = width + width_of(character) end
  return width
end

---Cuts text to at most `count` characters and an ellipsis.
---@param s string
---@param count integer
---@return string
function text.shortened(s, count)
  for start in s:gmatch("()[^\128-\191]") do
    if count == 0 then return s:sub(1, start - 1) .. "…" end
    count = count - 1
  end
  return s
end

---Breaks text into lines at spaces, and inside words that are longer than two lines.
---@param s string
---@param columns integer
---@return string[]
function text.wrapped(s, columns)
  local lines, line = {}, ""
  for spaces, word in s:gmatch("( *)([^ ]+)") do
    local gap = spaces
    if line ~= "" and text.width(line .. gap .. word) > columns then
      lines[#lines + 1], line, gap = line, "", ""
    end
    line = line .. gap
    for character in word:gmatch(CHARACTER) do
      if text.width(line) >= 2 * columns then lines[#lines + 1], line = line, "" end
      line = line .. character
    end
  end
  lines[#lines + 1] = line
  return lines
end

---A string of code on one line.
---@param code string
---@return string
function text.code(code)
  local trimmed = code:match("^%s*(.*%S)") or ""
  return text.printable((trimmed:gsub(";?[ \t]*[\r\n]%s*", "; "):gsub("\t", " ")))
end

---The same in every locale and version of Lua. Whole numbers are exact. Others have six digits, or as many more as
---it takes to show two decimals.
---@param number number
---@return string
function text.number(number)
  if number ~= number then return "nan" end
  local whole = number % 1 == 0 and math.abs(number) <= 2 ^ 53
  local digits = math.abs(number) < 1e13 and math.max(6, #("%.0f"):format(math.abs(number)) + 2) or 15
  return ((whole and "%.0f" or "%." .. digits .. "g"):format(number):gsub(",", "."))
end

---A table's keys: numbers in order, then the rest by their text.
---@param map table
---@return any[]
function text.sorted_keys(map)
  local keys = {}
  for key in next, map do keys[#keys + 1] = key end
  table.sort(keys, function(a, b)
    if type(a) ~= type(b) then return type(a) < type(b) end
    if type(a) == "number" then return a < b end
    return tostring(a) < tostring(b)
  end)
  return keys
end

---A value that has no cycles, as it would be written in Lua.
---@param value any
---@return string
function text.value(value)
  if type(value) == "number" then return text.number(value) end
  if type(value) == "string" then return '"' .. text.printable((value:gsub('["\\]', "\\%0"))) .. '"' end
  if type(value) ~= "table" then return tostring(value) end
  local items = {}
  for place, key in ipairs(text.sorted_keys(value)) do
    local label = ""
    if key ~= place then
      label = (type(key) == "string" and key:match("^[%a_][%w_]*$") or "[" .. text.value(key) .. "]") .. " = "
    end
    items[place] = label .. text.value(value[key])
  end
  return #items == 0 and "{}" or "{ " .. table.concat(items, ", ") .. " }"
end

---`'a'`, `'a' and 'b'`, or `'a', 'b' and 'c'`.
---@param names string[]
---@return string
function text.names(names)
  local last = "'" .. names[#names] .. "'"
  if #names == 1 then return last end
  return "'" .. table.concat(names, "', '", 1, #names - 1) .. "' and " .. last
end

---`1 frame` or `2 frames`.
---@param count integer
---@param noun string
---@return string
function text.counted(count, noun) return ("%d %s%s"):format(count, noun, count == 1 and "" or "s") end

---A file's last name and a line: `guard.lua:12`.
---@param place { file: string?, line: integer? }
---@return string
function text.place(place)
  return text.printable((place.file or "?"):match("[^/\\]*$")) .. ":" .. (place.line or 0)
end

return text
