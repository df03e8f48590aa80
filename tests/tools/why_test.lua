-- m:why: what it says of each trigger, and that it agrees with what then happens.
local fsm = require "stackfsm"
local t = require "harness"
local state = fsm.state

local function reasons(m, ...)
  local list = {}
  for index, item in ipairs((select(2, m:why(...)))) do list[index] = item.text .. " | " .. item.reason end
  return list
end

local function verdicts(m, ...)
  local list = {}
  for index, item in ipairs((select(2, m:why(...)))) do list[index] = item.verdict end
  return list
end

t.test("a poll: each trigger with its line, its parts and its time left", function()
  local m = assert(fsm.load(t.root .. "/scripts/guard.lua")):new { vars = { dist = 1 } }
  for _ = 1, 3 do m:update(0.25) end
  local text, list = m:why()
  t.contains(text, "A poll would fire nothing.\n  guard.lua:", "'alert' when hp < 25, to flee\n    false: hp is 100\n")
  t.eq(list[1].parts, { { text = "hp", value = 100 }, { text = "hp <= 0", value = false } })
  local timer = list[#list]
  t.eq({ timer.state, timer.verdict, timer.period, timer.reason }, { "attack", "waiting", 0.8, "0.55 s left" })
  t.eq(m:chart():describe().triggers[timer.trigger].line, timer.line)
end)

t.test("in a poll the outer trigger outranks the inner, and one that only acts outranks nothing", function()
  local m = fsm.chart "c" { vars = { n = 0 },
    state "a" { { action = "n += 1" }, { when = "n >= 0", to = "z" },
      state "b" { { to = "z" }, { after = 1, to = "z" } } },
    state "z" {} }:new()
  local _, list = m:why()
  t.eq({ verdicts(m), list[3].outranked_by }, { { "fires", "fires", "outranked", "waiting" }, 2 })
  t.contains(list[3].reason, "outranked by 'a' at why_test.lua:")
end)

t.test("a change that is already there, and a timer that is spent", function()
  local m = fsm.chart "c" { { when = "true", to = "a" }, { when = "true", to = "b" },
    state "a" { { after = 1, action = function() end } }, state "b" {} }:new()
  m:update(2)
  t.eq(verdicts(m), { "there", "outranked", "spent" })
end)

t.test("of timers that came due in one frame, the earlier goes first", function()
  local m = fsm.chart "c" { state "a" { { after = 0.5, to = "x" }, { after = 0.45, to = "y" } },
    state "x" {}, state "y" {} }:new()
  m:act(1)
  t.eq({ verdicts(m), (m:peek()) }, { { "outranked", "fires" }, "y" })
end)

t.test("every and held count down", function()
  local m = fsm.chart "c" { vars = { seen = true, n = 0 },
    state "a" { { every = 1, action = "n += 1" }, { when = "not seen", held = 3, to = "b" } }, state "b" {} }:new()
  m:update(1.25)
  t.eq(reasons(m), { "every 1 s | 0.75 s left", "when not seen held 3 s, to b | false: seen is true" })
  m.vars.seen = false
  t.contains(reasons(m)[2], "3 s left")
  m:update(0.25)
  m:update(1)
  t.contains(reasons(m)[2], "2 s left")
end)

t.test("an event: the innermost goes first, and others are named if none would take it", function()
  local m = fsm.chart "c" { vars = { name = 'a"\nb' },
    state "a" { { on = "hit", when = "event.power > 1", push = "menu" },
      state "b" { { on = "hit", when = "event.power > 5 and name ~= ''" } } },
    state "menu" { defer = { "hit" } }, state "dead" { final = true, }, { on = "die", to = "dead" } }:new()
  t.eq(verdicts(m, "hit", { power = 9 }), { "fires", "outranked" })
  t.contains(reasons(m, "hit", { power = 9 })[1], 'name is "a" b"')
  t.eq(verdicts(m, "hit", { power = 2 }), { "false", "fires" })
  t.contains(m:why("hti"), "no event 'hti'", "'hit'")
  m:push("menu")
  t.contains(m:why("hit"), "No trigger would take 'hit'. 'menu' would defer it.", "its state is covered")
  m:send("die")
  t.contains(m:why("die"), "the machine is done")
end)

t.test("of two regions' triggers that conflict, one is outranked", function()
  local m = fsm.chart "c" { state "p" { parallel = true, state "l" { { on = "e", to = "x" } },
    state "r" { { on = "e", to = "y" } } }, state "x" {}, state "y" {} }:new()
  t.eq(verdicts(m, "e"), { "fires", "outranked" })
end)

t.test("a condition that fails is a verdict, and a function is called once", function()
  local calls = 0
  local function count()
    calls = calls + 1
    return calls
  end
  local m = fsm.chart "c" { functions = { count = count }, state "a" {
    { on = "e", when = "event.n > 1" }, { on = "e", when = function() error("broken") end },
    { on = "e", when = "count() > 5" }, { on = "f", action = function() error("other") end } } }:new()
  local list = reasons(m, "e")
  t.contains(list[1], "fails: ", "nil")
  t.contains(list[2], "when a function | fails: ", "broken")
  t.eq({ list[3], calls }, { "on e when count() > 5 | false: count() is 1", 1 })
  t.raises(function() m:send("f") end, "other")
end)

t.test("it can be asked in a callback, and of a crowd's member", function()
  local said
  local chart = fsm.chart "c" { vars = { n = 0 },
    state "a" { update = function(_, m) said = reasons(m) end, { when = "n > 1", to = "b" } }, state "b" {} }
  local crowd = chart:crowd()
  local first = crowd:spawn { vars = { n = -4 } }
  crowd:spawn()
  crowd:update(1)
  t.eq({ said, reasons(first) }, { { "when n > 1, to b | false: n is 0" }, { "when n > 1, to b | false: n is -4" } })
end)

t.test("m:covered and m:kept", function()
  local m = fsm.chart "c" { buffer = { jump = 0.5 }, state "a" { state "b" { { on = { "jump", "ring" } } } },
    state "menu" { defer = { "ring" } } }:new()
  m:push("menu")
  m:send("jump")
  m:send("ring")
  m:update(0.125)
  t.eq({ m:covered(1), m:covered(2), m:covered(-1) }, { { "a", "b" }, {}, {} })
  t.eq(m:kept(), { { name = "jump", left = 0.375 }, { name = "ring" } })
end)

t.done()
