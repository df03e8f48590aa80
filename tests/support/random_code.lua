-- Random statements, each written twice: as a string for stackfsm, and as Lua that must give the same result.
-- The two differ only in spelling, and where Lua would use integers: see `lua_library` in strings_test.lua.
local Writer = {}
Writer.__index = Writer

local PRIORITY = {
  ["or"] = 1, ["and"] = 2, ["<"] = 3, [">"] = 3, ["<="] = 3, [">="] = 3, ["=="] = 3, ["~="] = 3, [".."] = 9,
  ["+"] = 10, ["-"] = 10, ["*"] = 11, ["/"] = 11, ["//"] = 11, ["%"] = 11, unary = 12, ["^"] = 14, atom = 20,
}
local OTHER_SPELLING = { ["and"] = "&&", ["or"] = "||", ["~="] = "!=", ["not"] = "!" }
local VARIABLES = { number = { "x", "y", "z" }, boolean = { "p", "q" }, text = { "s", "u" }, any = {} }

local function piece(ours, lua, priority)
  return { ours = ours, lua = lua or ours, priority = priority or PRIORITY.atom }
end

local function format(pattern, ...)
  local ours, lua = {}, {}
  for i, part in ipairs { ... } do ours[i], lua[i] = part.ours, part.lua end
  return piece(pattern:format(table.unpack(ours)), pattern:format(table.unpack(lua)))
end

local function in_lua(name, part) return piece(part.ours, name .. "(" .. part.lua .. ")", part.priority) end

function Writer:chance(odds) return self.random() < odds end

function Writer:pick(list) return list[self.random(#list)] end

function Writer:bracket(part, needed) return (needed or self:chance(0.05)) and format("(%s)", part) or part end

function Writer:sign(sign) return piece(self:chance(0.3) and OTHER_SPELLING[sign] or sign, sign) end

function Writer:binary(a, sign, b)
  local priority, to_the_right = PRIORITY[sign], sign == "^" or sign == ".."
  a = self:bracket(a, a.priority < priority + (to_the_right and 1 or 0))
  b = self:bracket(b, b.priority < priority + (to_the_right and 0 or 1))
  local result = format("%s %s %s", a, self:sign(sign), b)
  if sign == "^" then result.lua = ("power(%s, %s)"):format(a.lua, b.lua) end
  result.priority = priority
  return result
end

function Writer:unary(sign, a)
  local result = format("%s %s", self:sign(sign), self:bracket(a, a.priority < PRIORITY.unary))
  result.priority = PRIORITY.unary
  return result
end

function Writer:names(kind)
  local names, seen = {}, {}
  for i = #self.locals, 1, -1 do
    local name = self.locals[i].name
    if not seen[name] and self.locals[i].kind == kind then table.insert(names, name) end
    seen[name] = true
  end
  for _, name in ipairs(VARIABLES[kind]) do
    if not seen[name] then table.insert(names, name) end
  end
  return names
end

function Writer:name_or(kind, constant)
  local names = self:names(kind)
  return #names > 0 and self:chance(0.65) and piece(self:pick(names)) or constant
end

function Writer:choice(kind, depth)
  local function arm() return self:binary(self:boolean(depth), "and", self[kind](self, depth)) end
  local arms = arm()
  while self:chance(0.3) do arms = self:binary(arms, "or", arm()) end
  return self:binary(arms, "or", self[kind](self, depth))
end

function Writer:number(depth)
  if depth == 0 or self:chance(0.15) then
    if self:chance(0.15) then return piece(self:pick { "dt", "time", "level" }) end
    local digits = self:pick { "0", "1", "2", "2", "3", "0.5", "0.1", "7.25", "1e3", "0x10", "1e308" }
    return self:name_or("number", piece(digits, "(" .. digits .. " * 1.0)"))
  end
  local roll = self.random(self.dynamic and 24 or 20)
  local function operand() return self:number(depth - 1) end
  if roll <= 10 then
    return self:binary(operand(), self:pick { "+", "+", "-", "-", "*", "*", "*", "/", "//", "%", "^" }, operand())
  end
  if roll == 11 then return self:unary("-", operand()) end
  if roll <= 13 then
    local name = self:pick { "abs", "floor", "ceil", "sqrt", "sin", "cos", "atan" }
    return format(self:pick { "", "math." } .. name .. "(%s)", operand())
  end
  if roll <= 15 then
    return format(self:pick { "min", "max", "math.max", "atan" } .. "(%s, %s)", operand(), operand())
  end
  if roll == 16 then return format(self:pick { "min", "clamp" } .. "(%s, %s, %s)", operand(), operand(), operand()) end
  if roll == 17 then return piece(self:pick { "random()", "random(6)", "random(-2, 2)" }) end
  if roll <= 20 then return self:choice("number", depth - 1) end
  if roll == 21 then return piece "bump()" end
  local unknown = self:chance(0.15) and self:any(depth - 1) or piece(self:pick { "event.n", "event.digits", "'12'" })
  return self:binary(in_lua("float", unknown), self:pick { "+", "*", "-" }, operand())
end

function Writer:boolean(depth)
  if depth == 0 or self:chance(0.15) then
    return self:name_or("boolean", piece(self:pick { "true", "false", "night" }))
  end
  local roll, next_depth = self.random(self.dynamic and 14 or 10), depth - 1
  local order = self:pick { "<", ">", "<=", ">=", "==", "~=" }
  if roll <= 4 then return self:binary(self:number(next_depth), order, self:number(next_depth)) end
  if roll <= 8 then
    return self:binary(self:boolean(next_depth), self:pick { "and", "or" }, self:boolean(next_depth))
  end
  if roll == 9 then return self:unary("not", self:boolean(next_depth)) end
  if roll == 10 then
    return self:binary(self:boolean(next_depth), self:pick { "==", "~=" }, self:boolean(next_depth))
  end
  if roll == 11 then return self:binary(self:text(next_depth), order, self:text(next_depth)) end
  if roll == 12 then return self:unary("not", self:any(next_depth)) end
  if roll == 13 then return self:binary(piece "event.n", order, self:number(next_depth)) end
  return self:binary(self:any(next_depth), self:pick { "==", "~=" }, self:value(next_depth))
end

function Writer:text(depth)
  if depth == 0 or self:chance(0.3) then
    return self:name_or("text", piece(self:pick { "''", "'a'", '"b\\n"', "'10'",
      "[[a longer text, too long to be kept inline]]" }))
  end
  if self:chance(0.3) then return self:choice("text", depth - 1) end
  local function part()
    return in_lua("text", self[self:pick { "text", "text", "number", "text", "number", "any" }](self, depth - 1))
  end
  return self:binary(part(), "..", part())
end

-- A value whose type the compiler cannot know.
function Writer:any(depth)
  if depth == 0 or self:chance(0.3) then
    local fields =
      { "event.n", "event.digits", "event.yes", "event.no", "event.missing", "event.inner.n", "event['n']" }
    return self:name_or("any", piece(self:pick(fields)))
  end
  local roll = self.random(6)
  if roll == 1 then return format("same(%s)", self:value(depth - 1)) end
  if roll == 2 then return format("tonumber(%s)", self:text(depth - 1)) end
  if roll == 3 then return self:binary(piece "(x < y)", self:pick { "and", "or" }, self:any(depth - 1)) end
  return self:binary(self:any(depth - 1), self:pick { "and", "or" }, self:value(depth - 1))
end

function Writer:value(depth)
  if self:chance(0.15) then return self:binary(self:boolean(depth), "and", self:number(depth)) end
  return self[self:kind()](self, depth)
end

function Writer:kind()
  return self:pick(self.dynamic and { "number", "boolean", "text", "any" } or { "number", "number", "boolean" })
end

function Writer:assignment()
  local kind = self:kind()
  local names = self:names(kind)
  if #names == 0 then return piece ";" end
  local name, value = self:pick(names), self[kind](self, self.random(0, 3))
  if kind ~= "number" or self:chance(0.6) then return format(name .. " = %s", value) end
  local sign = self:pick { "+", "-", "*", "/" }
  return piece(("%s %s= %s"):format(name, sign, value.ours), ("%s = %s %s (%s)"):format(name, name, sign, value.lua))
end

function Writer:statement(depth)
  local roll = self.random(10)
  if roll <= 2 then
    local declared = { name = self:pick { "i", "j", "k", "x" .. #self.locals, "z" }, kind = self:kind() }
    local value = self[declared.kind](self, self.random(0, 2))
    table.insert(self.locals, declared)
    return format("local " .. declared.name .. " = %s", value)
  end
  if roll == 3 and self.dynamic then return format("note(%s, %s)", self:value(2), self:value(1)) end
  if roll <= 7 or depth == 0 then return self:assignment() end
  local function test() return self.dynamic and self:chance(0.3) and self:any(2) or self:boolean(self.random(0, 3)) end
  local result = format("if %s then %s", test(), self:block(depth - 1))
  while self:chance(0.3) do result = format("%s elseif %s then %s", result, test(), self:block(depth - 1)) end
  if self:chance(0.5) then result = format("%s else %s", result, self:block(depth - 1)) end
  return format("%s end", result)
end

function Writer:block(depth)
  local outer, result = #self.locals, piece ""
  for _ = 1, self.random(4) do result = format("%s\n%s", result, self:statement(depth)) end
  while #self.locals > outer do table.remove(self.locals) end
  return result
end

-- Gives statements and a condition, each with `ours` and `lua`. Unless `dynamic`, they use numbers and booleans only.
return function(random, dynamic)
  local writer = setmetatable({ random = random, dynamic = dynamic, locals = {} }, Writer)
  return writer:block(2), writer:boolean(3)
end
