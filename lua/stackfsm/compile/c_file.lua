-- Writes values and arrays as C initialisers. Large ones become static arrays, which keeps them off the stack.
local literals = require "stackfsm.compile.literals"
local text = require "stackfsm.text"

local MOST_INLINE = 8 -- items of an array
local TYPE_ORDER = { number = 1, string = 2, boolean = 3 }
local number_type = rawget(math, "type") or function() return nil end

---What is written of a compiled chart's source file so far.
---@class stackfsm.CFile
---@field prefix string
---@field statics string[] Definitions.
---@field statements string[] Of the function that builds the chart.
---@field uses table<string, true> Names from helpers.lua.
---@field package named table<string, string> The statics' names, by their types and contents.
---@field package tables table<table, integer>
---@field package table_count integer
local CFile = {}
CFile.__index = CFile

---The name of one of helpers.lua's functions, which is then written.
---@param name string
---@return string
function CFile:helper(name)
  self.uses[name] = true
  return self.prefix .. "_" .. name
end

---Defines an array, unless there is one like it, and returns its name.
---@param item_type string
---@param rows string[]
---@return string
function CFile:static(item_type, rows)
  local body = "{\n    " .. table.concat(rows, ",\n    ") .. "};\n"
  if not self.named[item_type .. body] then
    local name = ("%s_array_%d"):format(self.prefix, #self.statics + 1)
    self.statics[#self.statics + 1] = ("static %s %s[] = %s"):format(item_type, name, body)
    self.named[item_type .. body] = name
  end
  return self.named[item_type .. body]
end

---@param item_type string
---@param items string[]
---@param last string
---@param is_constant boolean
---@return string
function CFile:array(item_type, items, last, is_constant)
  items[#items + 1] = last
  if is_constant and #items > MOST_INLINE + 1 then return self:static(item_type, items) end
  local line = table.concat(items, ", ")
  if #line > 60 then line = "\n    " .. table.concat(items, ",\n    ") end
  return ("(%s[]){%s}"):format(item_type, line)
end

---@param s string
---@return string
function CFile:text(s)
  if #s > literals.LONGEST then return self:static("const char", literals.characters(s)) end
  return literals.string(s)
end

---Like `text`, with a line of C for each line.
---@param s string
---@return string
function CFile:code(s)
  if #s > literals.LONGEST or not s:find("\n.") then return self:text(s) end
  return "\n    " .. table.concat(literals.lines(s), "\n    ")
end

-- Saves tell 2.0 from 2, and keep integers that a double cannot.
local function number(value)
  local written = literals.number(value)
  if number_type(value) == "float" and value % 1 == 0 then return ("AS_FLOAT(%s)"):format(written) end
  if number_type(value) ~= "integer" or value > -2 ^ 53 and value < 2 ^ 53 then
    return ("AS_NUMBER(%s)"):format(written)
  end
  local nearest = math.tointeger(value + 0.0) or math.mininteger
  return ("AS_WIDE(%s, %d)"):format(("%.1f"):format(value):gsub(",", "."), value - nearest)
end

---Whether all of it is nil, booleans, numbers, strings and plain tables, none of which contains itself.
---@param value any
---@param seen? table<table, boolean> False while a table is being walked.
---@return boolean
function CFile:is_plain(value, seen)
  if type(value) ~= "table" or getmetatable(value) ~= nil then return value == nil or TYPE_ORDER[type(value)] ~= nil end
  seen = seen or {}
  if seen[value] ~= nil then return seen[value] end
  seen[value] = false
  for key, item in pairs(value) do
    if type(key) == "table" or not self:is_plain(key) or not self:is_plain(item, seen) then return false end
  end
  seen[value] = true
  return true
end

---@param value boolean|number|string
---@return string
function CFile:scalar(value)
  if type(value) == "string" then return ("AS_TEXT(%s)"):format(self:text(value)) end
  return type(value) == "number" and number(value) or ("AS_BOOLEAN(%s)"):format(tostring(value))
end

local function keys_of(value)
  local keys = {}
  for key in pairs(value) do keys[#keys + 1] = key end
  table.sort(keys, function(a, b)
    if type(a) ~= type(b) then return TYPE_ORDER[type(a)] < TYPE_ORDER[type(b)] end
    if type(a) == "boolean" then return b and not a end
    return a < b
  end)
  return keys
end

---Adds the statements that make the table, once however often it is used, and returns its number.
---@package
function CFile:make_table(value)
  if self.tables[value] then return self.tables[value] end
  local rows = {}
  for index, key in ipairs(keys_of(value)) do
    local item = value[key]
    local written = type(item) == "table" and ("AS_TABLE(%d)"):format(self:make_table(item)) or self:scalar(item)
    rows[index] = self:scalar(key) .. ", " .. written
  end
  self:helper("table")
  self.statements[#self.statements + 1] =
    ("%s_make_table(m, %s);"):format(self.prefix, self:array("const sfsm_value", rows, "{0}", true))
  self.table_count = self.table_count + 1
  self.tables[value] = self.table_count
  return self.table_count
end

---@param value any One that `is_plain`.
---@return string
function CFile:value(value)
  if type(value) ~= "table" then return self:scalar(value) end
  local fields = {}
  for index, key in ipairs(keys_of(value)) do
    if index > MOST_INLINE or type(key) ~= "string" or text.printable(key) ~= key or type(value[key]) == "table" then
      fields = {}
      break
    end
    fields[index] = ("{%s, %s}"):format(self:text(key), self:scalar(value[key]))
  end
  if fields[1] then return ("AS_FIELDS(%s)"):format(table.concat(fields, ", ")) end
  return ("%s(m, %d)"):format(self:helper("table"), self:make_table(value))
end

---@param prefix string
---@return stackfsm.CFile
return function(prefix)
  return setmetatable({
    prefix = prefix, statics = {}, statements = {}, uses = { making = true }, named = {}, tables = {}, table_count = 0,
  }, CFile)
end
