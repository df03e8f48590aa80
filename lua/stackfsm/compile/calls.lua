-- Writes the calls of `chart:describe_calls()` as C statements, and lists what C cannot say.
local literals = require "stackfsm.compile.literals"
local text = require "stackfsm.text"

local STATEMENTS = {
  chart = "$_begin(m, &(sfsm_chart_desc){%s});",
  state = "sfsm_add_state(m->builder, &(sfsm_state_desc){%s});",
  trigger = "sfsm_add_trigger(m->builder, &(sfsm_trigger_desc){%s});",
  novel = "sfsm_add_novel(m->builder, &(sfsm_novel_desc){%s});",
}
local WIDTH = 116

local THROUGH_IMPORTS = "; to call the game's C from it, name that function in 'imports'"
local INSTEAD = {
  when = 'write the condition as a string, such as when = "hp < 10"' .. THROUGH_IMPORTS,
  after = 'write the seconds as a number or a string, such as "1 + random()"',
  routine = "write it as a string, which may use wait, call and while",
  migrate = "leave it out, and have the game edit an old save before sfsm_restore",
}
INSTEAD.every, INSTEAD.held = INSTEAD.after, INSTEAD.after

local function mapped(list, write)
  local items = {}
  for index, item in ipairs(list) do items[index] = write(item.name, item.value) end
  return items
end

local function member_of(call, name)
  for _, member in ipairs(call) do
    if member.name == name then return member.value end
  end
end

local Writer = {}
Writer.__index = Writer

function Writer:refuse(message, place)
  local call = self.call
  local state = member_of(call, call.call == "trigger" and "state" or "name")
  local owner = call.call ~= "chart" and state and "state '" .. state .. "'" or "chart '" .. self.chart_name .. "'"
  place = place and place.line and place or { file = member_of(call, "file"), line = member_of(call, "line") }
  table.insert(self.problems, ("%s:%d: %s: %s"):format(place.file or "?", place.line or 0, owner, message))
  return "0"
end

-- Paths start from the script's folder, so that the output does not depend on where it was made.
function Writer:path(path)
  return self.c:text(path:sub(1, #self.folder) == self.folder and path:sub(#self.folder + 1) or path)
end

-- By a member's kind: gives its initialiser or, for several members, a list of them.
local kinds = {}

function kinds.flag() return "true" end
function kinds.history(_, value) return value == 1 and "SFSM_SHALLOW" or "SFSM_DEEP" end
function kinds.seconds(_, value) return literals.number(value) end
kinds.line, kinds.budget = kinds.seconds, kinds.seconds

function kinds.text(self, value, name)
  if name:find("file$") then return self:path(value) end
  return name:find("code$") and self.c:code(value) or self.c:text(value)
end

function kinds.value(self, value, name)
  if self.c:is_plain(value) then return self.c:value(value) end
  return self:refuse(("'%s' holds something that only Lua has, such as a function; keep to numbers, strings, booleans"
    .. " and plain tables"):format(name))
end

function kinds.native(self, user, name)
  local key = name:match("^%l+")
  return self:refuse(("'%s' is a Lua function, which C cannot run: %s"):format(key,
    INSTEAD[key] or ('write it as a string, such as %s = "hp -= 1"'):format(key) .. THROUGH_IMPORTS), self.places[user])
end

function kinds.chart(_, number) return ("m->charts[%d]"):format(number - 1) end

function kinds.names(self, list)
  return self.c:array("const char *const", mapped(list, function(name) return self.c:text(name) end), "NULL", true)
end

function kinds.fields(self, list)
  return self.c:array("const sfsm_field", mapped(list, function(name, value)
    return ("{%s, %s}"):format(self.c:text(name), self.c:scalar(value))
  end), "{0}", true)
end

function kinds.connections(self, list)
  return self.c:array("const sfsm_connection", mapped(list, function(name, outer)
    return ("{%s, %s}"):format(self.c:text(name), self.c:text(outer))
  end), "{0}", true)
end

function kinds.items(self, list)
  local is_constant = true
  local items = mapped(list, function(name, data)
    is_constant = is_constant and type(data) ~= "table"
    local more = data ~= nil and ", .data = " .. kinds.value(self, data, "push") or ""
    return ("{.name = %s%s}"):format(self.c:text(name), more)
  end)
  return self.c:array("const sfsm_item", items, "{0}", is_constant)
end

function kinds.functions(self, list)
  if not list[1] then return nil end
  return self.c:array("const sfsm_function", mapped(list, function(name, is_supplied)
    if not is_supplied then return ("%s(m, %s)"):format(self.c:helper("import"), self.c:text(name)) end
    return self:refuse(("in 'functions', '%s' is a Lua function, which C cannot run: list it in 'imports' instead, and"
      .. " give %s_chart a C function of that name"):format(name, self.c.prefix))
  end), "{0}", false)
end

function kinds.files(self, list, name)
  local prefix, read = self.c.prefix, self.c:helper("read")
  local files = mapped(list, function(path, bytes)
    if bytes:find("\0", 1, true) then return self:refuse(("%s is not text: it has a NUL"):format(path)) end
    -- However an editor saved it, the output is the same.
    local lines = literals.lines((bytes:gsub("^\239\187\191", ""):gsub("\r\n", "\n"):gsub("[^\n]$", "%0\n")))
    lines[#lines + 1] = "NULL"
    return ("{%s, %s}"):format(self:path(path), self.c:static("const char *const", lines))
  end)
  files[#files + 1] = "{0}"
  return {
    (".%s.read = %s"):format(name, read),
    (".%s.user = &(%s_Reading){m, %s}"):format(name, prefix, self.c:static("const " .. prefix .. "_File", files)),
  }
end

function Writer:members(call)
  local members = {}
  -- A file is that of the chart or the state, unless it is given.
  local usual = self.files[member_of(call, "state") or ""]
  for _, member in ipairs(call) do
    local written
    if not kinds[member.kind] then
      self:refuse(("this version cannot compile '%s', which is of the kind '%s'"):format(member.name, member.kind))
    elseif member.name ~= "file" or member.value ~= usual then
      written = kinds[member.kind](self, member.value, member.name)
    end
    if type(written) == "string" then
      written = { "." .. member.name .. (written:find("^\n") and " =" or " = ") .. written }
    end
    for _, one in ipairs(written or {}) do members[#members + 1] = one end
  end
  return members
end

function Writer:write(call)
  self.call = call
  if call.call == "chart" then self.chart_name, self.files = member_of(call, "name"), {} end
  local format = STATEMENTS[call.call]
  if not format then return self:refuse(("this version cannot compile a call of '%s'"):format(call.call)) end
  local members = self:members(call)
  if call.call == "chart" or call.call == "state" then
    self.files[call.call == "state" and member_of(call, "name") or ""] = member_of(call, "file")
  end
  local body = members[1] and table.concat(members, ", ") or "0"
  if text.width(body) + #format > WIDTH or body:find("\n") then
    body = ("\n" .. table.concat(members, ",\n")):gsub("\n", "\n    ")
  end
  table.insert(self.c.statements, format:gsub("%$", self.c.prefix):format(body))
end

function Writer:write_chart(number)
  if self.written[number] then return end
  self.written[number] = true
  for _, call in ipairs(self.charts[number]) do
    for _, member in ipairs(call) do
      if member.kind == "chart" then self:write_chart(member.value) end
    end
  end
  for _, call in ipairs(self.charts[number]) do self:write(call) end
  table.insert(self.c.statements, ("%s_build(m, %d);"):format(self.c.prefix, number - 1))
end

---@param c stackfsm.CFile
---@param charts table From `chart:describe_calls()`.
---@param folder string The script's, with its last slash.
---@param places table<number, { file: string, line: integer }> Of Lua functions, by their `user`.
---@return string[] problems
return function(c, charts, folder, places)
  local writer = { c = c, charts = charts, folder = folder, places = places, problems = {}, written = {} }
  setmetatable(writer, Writer):write_chart(1)
  return writer.problems
end
