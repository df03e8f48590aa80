-- Writes users' text, numbers and names as C. No text can end its literal, or become a trigraph or a comment.
local text = require "stackfsm.text"

local literals = {}

local ESCAPES = { ["\n"] = "\\n", ["\t"] = "\\t", ["\r"] = "\\r", ['"'] = '\\"', ["\\"] = "\\\\" }
-- Characters that break a line or turn text round, and so could make the file read as something that it is not.
local MISLEADING = { "\216\156", "\226\128[\142\143\168-\174]", "\226\129[\166-\169]", "\239\187\191" }

-- Octal, since a hexadecimal escape would take in any digits after it.
local function escaped(bytes)
  return (bytes:gsub(".", function(byte) return ESCAPES[byte] or ("\\%03o"):format(byte:byte()) end))
end

local function unless_printable(character) return text.printable(character) ~= character and escaped(character) end

---C promises no longer a literal than 4095 bytes.
literals.LONGEST = 4000

---@param s string
---@return string
function literals.string(s)
  s = s:gsub('[\\"]', ESCAPES):gsub("[^ -~\128-\255]", escaped):gsub("[\128-\255][\128-\191]*", unless_printable)
  for _, pattern in ipairs(MISLEADING) do s = s:gsub(pattern, escaped) end
  return '"' .. s:gsub("%?%?+", function(marks) return "?" .. ("\\?"):rep(#marks - 1) end) .. '"'
end

---A literal for each line. A long line takes several.
---@param s string
---@return string[]
function literals.lines(s)
  local list = {}
  for line in s:gmatch("[^\n]*\n?") do
    for at = 1, #line, literals.LONGEST do
      list[#list + 1] = literals.string(line:sub(at, at + literals.LONGEST - 1))
    end
  end
  return list
end

---The items of an array of chars, with the NUL, in rows.
---@param s string
---@return string[]
function literals.characters(s)
  local rows = {}
  s = s .. "\0"
  for at = 1, #s, 16 do
    rows[#rows + 1] = s:sub(at, at + 15):gsub(".", function(byte)
      return ("'%s', "):format(byte:find("[^ -~]") and escaped(byte) or byte:gsub("['\\]", "\\%0"))
    end):sub(1, -3)
  end
  return rows
end

---The shortest that reads back as the same double.
---@param number number
---@return string
function literals.number(number)
  if number ~= number then return "NAN" end
  if math.abs(number + 0.0) == math.huge then return number > 0 and "INFINITY" or "-INFINITY" end
  if number == 0 then return 1 / number < 0 and "-0.0" or "0" end
  local written
  for digits = 15, 17 do
    written = ("%." .. digits .. "g"):format(number)
    if tonumber(written) == number + 0.0 then break end
  end
  return (written:gsub(",", "."))
end

-- "hit.head" and "hit head" become HIT_HEAD.
local function plain(name)
  return (name:gsub("[\128-\255]", function(byte) return ("%02X"):format(byte:byte()) end):gsub("[^0-9A-Za-z]+", "_")
    :gsub("[a-z]", string.upper):gsub("^_?(.-)_?$", "%1"))
end

-- Only lower-case letters, digits and "_" stand for themselves, so that no two names give the same.
local function exact(name)
  return (name:gsub(".", function(byte)
    return byte:find("[0-9a-z_]") and byte:upper() or ("x%02X"):format(byte:byte())
  end))
end

---A different ending of an identifier for each name.
---@param names string[]
---@return string[]
function literals.identifiers(names)
  local chosen, holders = {}, {}
  for index, name in ipairs(names) do
    chosen[index] = plain(name)
    holders[chosen[index]] = (holders[chosen[index]] or 0) + 1
  end
  for index, name in ipairs(names) do
    if chosen[index] == "" or holders[chosen[index]] > 1 then chosen[index] = exact(name) end
  end
  return chosen
end

return literals
