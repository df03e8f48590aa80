-- The language of strings, by example. properties/strings_test.lua compares it with Lua at random.
local fsm = require "stackfsm"
local t = require "harness"
local state = fsm.state

local EVENT = { n = 3, digits = " 0x10 ", word = "go", list = { 10, 20 }, inner = { yes = true }, [true] = "key" }

-- Runs statements as an event's action, and gives the variable `out` or whatever they pass to `give`.
local function run(code)
  local given
  local m = fsm.chart "sample" {
    vars = { n = 7, yes = true, word = "hi" },
    shared = { level = 2 },
    functions = {
      give = function(_, value) given = value end,
      count = function(_, ...) return select("#", ...) end,
    },
    state "a" { data = { own = 5 }, { on = "run", action = code }, state "inner" {} },
    state "b" {},
  }:new()
  m:update(1.5)
  m:send("run", EVENT)
  return given
end

local function gives(title, cases)
  t.test(title, function()
    for expression, expected in pairs(cases) do t.eq(run("give(" .. expression .. ")"), expected, expression) end
  end)
end

gives("arithmetic has Lua's precedence and float results", {
  ["1 + n * 2"] = 15, ["n / 2"] = 3.5, ["-n // 2"] = -4, ["-n % 3"] = 2, ["n % -3"] = -2, ["-level ^ 2"] = -4,
  ["level ^ 3 ^ 2"] = 512, ["level ^ -1"] = 0.5, ["n // 0"] = math.huge, ["n - 2 - 1"] = 4, ["1e2 + .5 + 0xA"] = 110.5,
})

gives("comparisons and logic, in both spellings", {
  ["n != 7"] = false, ["n ~= 8"] = true, ["!yes || n >= 7 && n <= 7"] = true, ["not yes == false"] = true,
  ["word < 'ho'"] = true, ["word == \"hi\""] = true, ["yes and 'a' or 'b'"] = "a", ["event.missing or 4"] = 4,
  ["event.missing and event.missing.x or false"] = false, ["event.n == '3'"] = false, ["event == event"] = true,
})

gives("a constant on the left of `and` or `or` decides at once", {
  ["nil or n"] = 7, ["3 or n"] = 3, ["'a' and word"] = "hi", ["(nil and count()) == nil"] = true,
  ["1 and count(1)"] = 1,
})

t.test("a numeral with more digits than a double holds is rounded as Lua rounds it", function()
  local halfway = "9007199254740993." .. ("0"):rep(900)
  t.eq(run("give(" .. halfway .. ")"), 2 ^ 53)
  t.eq(run("give(" .. halfway .. "1)"), 2 ^ 53 + 2)
end)

t.test("a numeral is rounded as Lua rounds it, on both sides of 15 digits and of 10^22", function()
  for _, digits in ipairs { "1", "0.3", "4.35", "123456789012345", "999999999999999", "9007199254740993",
    "0.000123456789012345", "8.41", "1.234567890123457" } do
    for exponent = -25, 25 do
      local numeral = digits .. "e" .. exponent
      t.eq({ numeral, run("give(" .. numeral .. ")") == tonumber(numeral) }, { numeral, true })
    end
  end
end)

gives("names and fields", {
  level = 2, dt = 0, time = 1.5, ["data.own"] = 5, ["event.inner.yes"] = true, ["event.list[2]"] = 20,
  ["event['n']"] = 3, ["event[yes]"] = "key", ["event.list[n] == nil"] = true, ["event.list"] = { 10, 20 },
})

gives("built-in functions", {
  ["min(n, 3, 5)"] = 3, ["math.max(1, n)"] = 7, ["abs(-n)"] = 7, ["floor(-n / 2)"] = -4, ["ceil(n / 2)"] = 4,
  ["sqrt(n + 2)"] = 3, ["sin(0) + cos(0)"] = 1, ["atan(1) * 4 == math.pi"] = true, ["atan(0, -n)"] = math.pi,
  ["clamp(n, 0, 5)"] = 5, ["clamp(-n, 0, 5)"] = 0, ["tonumber(event.digits)"] = 16, ["tonumber(word) == nil"] = true,
  ["tonumber('ff', 16)"] = 255, ["tonumber('8', 8) == nil"] = true, ["tonumber(n)"] = 7, ["random(n, n)"] = 7,
  ["active('inner')"] = true, ["active 'b'"] = false, ["math.huge > 1e308"] = true, ["count(nil, 1, nil)"] = 3,
})

gives("text", {
  ["'hp ' .. n"] = "hp 7", ["n / 2 .. ''"] = "3.5", ["1e15 .. ''"] = "1000000000000000",
  ["1 / 3 .. ''"] = "0.33333333333333",
  ["event.digits + 1"] = 17, ["'2' * '3'"] = 6, ["1 .. 2"] = "12", ["[==[a]]b]==]"] = "a]]b", ["[[\nline]]"] = "line",
  [ [['\65\x42\u{43}\t\\\'\z   !']] ] = "ABC\t\\'!", [ [['\u{3042}\u{e9}\u{1F600}']] ] = "あé😀",
  ["'a\\0b' .. 'c'"] = "a\0bc",
  ["'a\\\nb'"] = "a\nb",
})

t.test("statements", function()
  t.eq(run "n += 3 n -= 1; n *= 2 n /= 4 give(n)", 4.5)
  t.eq(run "n *= 1 + 1 give(n)", 14)
  t.eq(run "local n = n + 1 if yes then local n = 0 end give(n)", 8)
  t.eq(run "local was = n n = 0 give(was)", 7)
  t.eq(run "local was = word word = 'new' give(was .. word)", "hinew")
  t.eq(run "local later if yes then later = 'set' end give(later)", "set")
  t.eq(run "if n < 5 then give(1) elseif n < 9 then give(2) else give(3) end", 2)
  t.eq(run "-- a comment\r\ngive(--[[ another ]] n) -- the end", 7)
end)

t.test("fields and results are checked when they are used", function()
  local cases = {
    ["n = event.word"] = "number", ["n = event.digits"] = "number", ["n += event.word"] = "number",
    ["yes = event.n"] = "boolean", ["word = event.n"] = "number", ["n = give(1)"] = "nil",
    ["n = event.missing.x"] = "nil", ["n = event.n.x"] = "number", ["word = word .. event.missing"] = "nil",
    ["yes = event.word < 1"] = "compare", ["n = random(n, 1)"] = "empty", ["n = random(n / 2)"] = "whole",
    ["give(tonumber(word, 99))"] = "base",
  }
  for code, reason in pairs(cases) do t.raises(function() run(code) end, "'a'", code, reason) end
end)

t.test("dt is the frame's, in every callback of the frame", function()
  local m = fsm.chart "sample" {
    vars = { total = 0 },
    state "a" { { when = "dt > 0", action = "total += dt", to = "b" } },
    state "b" { enter = "total += dt" },
  }:new()
  m:update(2)
  m:go("b")
  t.eq(m.vars.total, 4)
end)

t.test("requests in strings carry values", function()
  local m = fsm.chart "sample" {
    vars = { log = "" },
    state "a" {
      { on = "begin", action = "send('next', event.n + 1)" },
      { on = "next", action = "push('b', 'got ' .. event)" },
      { on = "popped.b", action = "go('c', event .. '!')" },
    },
    state "b" { enter = "pop(data)" },
    state "c" { enter = "log = data" },
  }:new()
  m:send("begin", { n = 1 })
  t.eq({ m:stack(), m.vars.log }, { { "c" }, "got 2!" })
end)

t.test("the default seed is the machine's number among its chart's, or in its crowd", function()
  local chart = fsm.chart "sample" { vars = { roll = 0 }, state "a" { enter = "roll = random()" } }
  local crowd = chart:crowd()
  local alone = { chart:new().vars.roll, chart:new().vars.roll }
  t.ok(alone[1] ~= alone[2])
  t.eq({ crowd:spawn().vars.roll, crowd:spawn().vars.roll }, alone)
  t.eq(chart:new { seed = 2 }.vars.roll, alone[2])
end)

t.test("a failure names the string's file, line and field", function()
  local chart = assert(fsm.load_string([[local fsm = require "stackfsm"
    return fsm.chart "c" { vars = { n = 0 }, fsm.state "a" {
      { on = "e", when = "event.n + 1 > 0" } } }]], { name = "c.lua" }))
  t.raises(function() chart:new():send("e", {}) end, "c.lua:3: in 'when': expected a number, got nil at column 1")
end)

t.test("a chart's own function hides any built-in, but for its name after `math.`", function()
  local function own() return 7 end
  local m = fsm.chart "c" {
    vars = { exp = 1 }, functions = { send = own, wait = own, floor = own },
    state "a" { enter = "exp = exp + exp(0) + send() + wait() + floor(0.5) + math.floor(0.5)" },
  }:new()
  t.eq(m.vars.exp, 23)
end)

gives("a comparison with the time forgives a microsecond", {
  ["time == 1.5000005"] = true, ["time ~= 1.4999995"] = false, ["time >= 1.5000005"] = true, ["1.4999995 < time"] =
  false,
  ["time - 1 <= 0.4999995"] = true, ["time < 1.500002"] = true, ["time > event.n - 1.5000005"] = false,
  ["n == 7.0000005"] = false,
})

t.test("describe gives a string's tree, with children before their parents", function()
  local chart = fsm.chart "c" { vars = { hp = 1 }, state "a" { { when = "hp < 20 && !active('a')", to = "a" } } }
  t.eq(chart:describe().triggers[1].when.tree, {
    { kind = "variable", name = "hp", type = "number" }, { kind = "constant", value = 20, type = "number" },
    { 1, 2, kind = "<", type = "boolean" }, { kind = "constant", value = "a", type = "text" },
    { 4, kind = "builtin", name = "active", target = "a", type = "boolean" }, { 5, kind = "not", type = "boolean" },
    { 3, 6, kind = "and", type = "boolean" },
  })
end)

t.test("a chain of any length, and a call with many arguments, compile and run", function()
  t.eq(run("give(n" .. (" + n"):rep(20000) .. ")"), 7 * 20001)
  t.eq(run("give(count(n" .. (", word"):rep(200) .. "))"), 201)
end)

t.done()
