-- Random strings give the same results as Lua itself, in lone machines and in a crowd's columns.
local fsm = require "stackfsm"
local t = require "harness"
local random_code = require "random_code"

local DT, LEVEL = 0.25, 3.5
local EVENT = { n = 2.5, digits = "4", yes = true, no = false, inner = { n = -1.0 } }
local DEFAULTS = { x = 0, y = 0, z = 0, p = false, q = false, s = "", u = "", held = false }
local dice = fsm.chart "dice" { fsm.state "idle" {} }

-- Strings have only floats, and join whole ones without ".0".
local function float(value) return tonumber(value) and tonumber(value) * 1.0 or value end

local function text(value)
  if type(value) ~= "number" then return value end
  if value ~= value then return "nan" end
  return value == math.floor(value) and math.abs(value) < 2 ^ 63 and ("%d"):format(value) or ("%.14g"):format(value)
end

-- Lua's own differ from ours in the last bit, so the twin borrows these. maths_test.c checks their values.
local calculator = fsm.chart "calculator" {
  vars = { result = 0, inverse = 0 },
  { on = "invert", action = "inverse = 1 / result" },
  { on = "sin", action = "result = sin(event.a)" },
  { on = "cos", action = "result = cos(event.a)" },
  { on = "atan", action = "result = atan(event.a, event.b)" },
  { on = "power", action = "result = event.a ^ event.b" },
  fsm.state "idle" {},
}:new()

local function lua_library(vars, notes, generator)
  local library = { float = float, text = text, event = EVENT, dt = DT, time = DT, level = LEVEL, night = true }
  for _, name in ipairs { "abs", "floor", "ceil", "sqrt", "min", "max" } do
    library[name] = function(...) return math[name](...) * 1.0 end
  end
  for _, name in ipairs { "sin", "cos", "atan", "power" } do
    library[name] = function(a, b)
      calculator:send(name, { a = a * 1.0, b = (b == nil and name ~= "power") and 1 or b * 1.0 })
      calculator:send("invert") -- -0 is read as the integer 0, but its inverse has a sign
      return calculator.vars.result == 0 and 1 / calculator.vars.inverse or calculator.vars.result * 1.0
    end
  end
  library.math = library
  function library.clamp(value, low, high) return math.min(math.max(value, low), high) end
  function library.random(...) return generator:random(...) * 1.0 end
  function library.tonumber(value) return tonumber(value) and tonumber(value) * 1.0 end
  function library.same(value) return value end
  function library.note(a, b) table.insert(notes, { a, b }) end
  function library.bump()
    vars.y = 5.0
    return 1.5
  end
  return setmetatable(library, { __index = vars, __newindex = vars })
end

local functions = {
  same = function(_, value) return value end,
  note = function(context, a, b) table.insert(context.notes, { a, b }) end,
  bump = function(context)
    context.machine.vars.y = 5
    return 1.5
  end,
}

local function random_vars(random)
  local numbers = { 0.0, 1.0, -1.0, 2.0, 0.5, -2.75, 3.0, 1e10, 1 / 3, math.huge, 0 / 0 }
  local function number() return numbers[random(random() < 0.8 and 7 or #numbers)] end
  return { x = number(), y = number(), z = number(), p = random() < 0.5, q = random() < 0.5, s = "a", u = "7",
    held = false }
end

-- Runs the Lua twin on `vars`, and gives its notes and whether it succeeded.
local function run_in_lua(source, vars, seed)
  local notes = {}
  return notes, (pcall(assert(load(source, "twin", "t", lua_library(vars, notes, dice:new { seed = seed })))))
end

local function expect_vars(m, vars, label)
  local got = {}
  for name in pairs(DEFAULTS) do got[name] = m.vars[name] end
  t.eq(got, vars, label)
end

local function needs_lua_54()
  if not math.type then t.skip("strings follow Lua 5.4's arithmetic") end
end

t.test("numbers and booleans, alone and in columns", function()
  needs_lua_54()
  t.for_seeds(1500, function(seed)
    local random = t.random(seed)
    local code, condition = random_code(random, false)
    local label = code.ours .. "\nwhen " .. condition.ours
    local chart = fsm.chart "sample" {
      vars = DEFAULTS,
      shared = { level = LEVEL, night = true },
      fsm.state "a" { update = code.ours, { when = condition.ours, action = "held = true" } },
    }
    local crowd, cases = chart:crowd(), {}
    for i = 1, 9 do
      local given = { vars = random_vars(random), seed = i }
      cases[i] = { vars = given.vars, alone = chart:new(given), member = crowd:spawn(given) }
    end
    crowd:update(DT)
    for i, case in ipairs(cases) do
      case.alone:update(DT)
      t.ok(select(2, run_in_lua(code.lua:gsub(".+", "do %0 end") .. " held = " .. condition.lua, case.vars, i)), label)
      expect_vars(case.alone, case.vars, "alone: " .. label)
      expect_vars(case.member, case.vars, "member: " .. label)
    end
  end)
end)

t.test("text, fields and calls, with the same failures", function()
  needs_lua_54()
  local succeeded, failed = 0, 0
  t.for_seeds(3000, function(seed)
    local random = t.random(seed)
    local code = random_code(random, true)
    local chart = fsm.chart "sample" {
      vars = DEFAULTS,
      shared = { level = LEVEL, night = true },
      functions = functions,
      fsm.state "a" { update = function(_, m) m:send("run", EVENT) end, { on = "run", action = code.ours } },
    }
    for i = 1, 3 do
      local vars, context = random_vars(random), { notes = {} }
      context.machine = chart:new { vars = vars, seed = i, context = context }
      local ok, problem = pcall(context.machine.update, context.machine, DT)
      local notes, lua_ok = run_in_lua(code.lua, vars, i)
      t.eq(ok, lua_ok, code.ours .. "\n" .. tostring(problem))
      expect_vars(context.machine, vars, code.ours)
      t.eq(context.notes, notes, code.ours)
      if ok then succeeded = succeeded + 1 else failed = failed + 1 end
    end
  end)
  t.ok(succeeded > failed and failed > 0)
end)

t.done()
