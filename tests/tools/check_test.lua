-- chart:check(): each finding, and beside it the like chart that must not get it.
local fsm = require "stackfsm"
local t = require "harness"

-- The warnings of a chart with this body, whose first line is line 1, as "LINE CODE"; and their messages.
local function warnings(body)
  local script = 'local fsm = require "stackfsm"; local state = fsm.state; local function f() end; '
    .. 'return fsm.chart "c" { ' .. body .. "\n}"
  local chart = assert(fsm.load_string(script, { name = "c.lua" }))
  local found, messages = {}, {}
  for _, finding in ipairs(chart:check { read = function() return script end }) do
    if finding.level ~= "note" then
      found[#found + 1], messages[#found + 1] = finding.line .. " " .. finding.code, finding.message
    end
  end
  return found, table.concat(messages, "\n")
end

local function expect(body, wanted, ...)
  local found, messages = warnings(body)
  t.eq(found, wanted, body .. "\n" .. messages)
  t.contains(messages, ...)
end

-- The first trigger is on line 2, and the second on line 3.
local function pair(first, second)
  return ([[vars = { hp = 1, mp = 1, on = true, name = "" }, meta = { allow = { "unused", "unreachable" } },
    state "a" { { %s },
      { %s }, state "x" {}, state "y" {} }, state "b" {}]]):format(first, second)
end

t.test("a condition that an earlier one covers never fires", function()
  for _, case in ipairs {
    { "hp < 20", "hp < 10" }, { "hp < 20", "hp<20" }, { "hp <= 20", "hp < 20" }, { "20 > hp", "hp == -5" },
    { "hp > 1", "hp >= 1.5 and on" }, { "hp < 1 or on", "on" }, { "hp ~= 0", "hp > 0" }, { "!on", "not on" },
    { "hp < 9 && mp < 9", "(mp < 2) and (hp < 2)" }, { "hp + mp < 9", "hp + mp < 1e-3" },
    { "name == 'a'", 'name == "a"' }, { "true", "on" },
  } do
    expect(pair(("when = %q, to = 'b'"):format(case[1]), ("when = %q, to = 'b'"):format(case[2])), { "3 never-fires" },
      "state 'a'", case[1], case[2], "(line 2)")
  end
end)

t.test("one that it does not cover may fire", function()
  for _, case in ipairs {
    { "hp < 10", "hp < 20" }, { "hp < 20", "hp <= 20" }, { "hp < 20", "mp < 10" }, { "hp < 20 and on", "hp < 10" },
    { "hp < 20", "hp < 10 or on" }, { "random() < 0.5", "random() < 0.5" }, { "hp < 20", "not (hp < 10)" },
    { "hp < 20", "hp < 10 + mp" }, { "hp == 1", "hp == 2" }, { "hp < 20", "-hp < 10" }, { "on", "not on" },
  } do
    expect(pair(("when = %q, to = 'b'"):format(case[1]), ("when = %q, to = 'b'"):format(case[2])), {})
  end
end)

t.test("which triggers get in another's way", function()
  for _, case in ipairs {
    { true, "to = 'b'", "when = 'on', to = 'b'" },
    { false, "when = f, to = 'b'", "when = f, action = 'hp = 1'" },
    { false, "when = f, to = 'b'", "when = function() end, to = 'b'" },
    { false, "when = 'on', action = 'hp = 1'", "when = 'on', to = 'b'" },
    { true, "after = 1, to = 'b'", "after = 2, to = 'b'" },
    { false, "after = 2, when = 'on', push = 'b'", "after = 1, when = 'on', to = 'b'" },
    { false, "every = 1, to = 'b'", "when = 'on', to = 'b'" },
    { false, "when = 'on', held = 1, to = 'b'", "when = 'on', to = 'b'" },
    { true, "on = 'hit.*', to = 'b'", "on = { 'hit', 'hit.hard', 'hit.by.*' }, to = 'b'" },
    { false, "on = 'hit.*', to = 'b'", "on = 'hitter', to = 'b'" },
    { false, "after = 1, push = 'b'", "after = 2, to = 'b'" },
    { false, "after = 1, to = 'y'", "after = 2, to = 'x'" },
    { true, "when = 'on', to = 'y'", "when = 'on', to = 'x'" },
    { false, "when = 'on', to = 'y'", "when = 'on', to = 'b'" },
    { true, "on = 'e'", "on = 'e', to = 'b'" },
    { true, "on = '*', to = 'b'", "on = { 'e', 'g' }, to = 'b'" },
    { false, "on = 'e', to = 'b'", "on = { 'e', 'g' }, to = 'b'" },
    { false, "on = 'e', to = 'b'", "to = 'b'" },
    { true, "always = true, when = 'on', to = 'b'", "on = 'e', when = 'on', to = 'b'" },
    { true, "on = 'e'", "when = 'hp < 1 and hp > 2', to = 'b'" },
  } do
    expect(pair(case[2], case[3]), { case[1] and "3 never-fires" or nil })
  end
  expect(pair("when = 'on', to = 'b'", "always = true, when = 'on', to = 'b'"), { "2 never-fires" })
end)

t.test("an outer state's trigger is polled first, unless an action comes between", function()
  local body = [[vars = { hp = 1 }, state "a" { { when = "hp < 20", to = "b" }, %s
    state "x" { { when = "hp < 10", to = "b" } } }, state "b" {}]]
  expect(body:format(""), { "2 never-fires" }, "of 'a'")
  expect(body:format('{ action = "hp -= 50" },'), {})
end)

t.test("a polled trigger aimed at its own history never fires", function()
  local body = [[state "a" { { %s to = "h" }, { on = "back", to = "h" },
    state "x" {}, state "h" { history = "deep" } }]]
  expect(body:format(""), { "1 never-fires" }, "history")
  expect(body:format("on = 'e',"), {})
end)

t.test("unreachable states are reported outermost only, and with what only they lead to", function()
  expect([[state "a" { { on = "e", to = "deep" } },
    state "b" { state "first" {},
      state "deep" { enter = "go('by string')" } },
    state "lost" { { on = "e", to = "also" }, state "inner" {} },
    state "also" {}, state "by string" {}]],
    { "2 unreachable", "4 unreachable", "5 unreachable" },
    "state 'first'", "state 'lost'", "the host or a Lua function")
end)

t.test("regions, defaults of histories and sequences are reached", function()
  expect([[state "a" { { on = "e", to = "x2" }, { on = "g", push = { "s1", "s2" } }, { on = "h", to = "h" } },
    state "p" { parallel = true,
      state "x" { state "x1" {}, state "x2" {}, state "x3" {}, state "h" { history = "shallow", initial = "x3" } },
      state "y" { state "y1" {} } },
    state "s1" { run = "halt()" }, state "s2" { run = "halt()" }]], {})
end)

t.test("a state that a Lua function names, or that meta allows, is taken as reached", function()
  expect([[state "a" { enter = function(_, m) m:push("b") end }, state "b" { { on = "e", pop = true } }]], {})
  expect([[state "a" { enter = f },
    state "b" {}]], { "2 unreachable" })
  expect([[state "a" {}, state "b" { meta = { allow = "unreachable" }, { on = "e", to = "c" } },
    state "c" { { on = "e", pop = true } }]], {})
end)

t.test("a pop needs something that could be under it", function()
  local body = [[state "a" { { on = "e", %s = "b" } }, state "b" { { on = "e", to = "c" } },
    state "c" { { on = "e", pop = true },
      exit = "pop()" }]]
  expect(body:format("to"), { "2 empty-pop", "2 empty-pop" }, "pushes 'c'")
  expect(body:format("push"), {})
end)

t.test("done and popped events must have a sender", function()
  local function done(inside) return ([[state "a" { { on = "done.a", to = "a" }, %s }]]):format(inside) end
  expect(done([[state "x" {}]]), { "1 never-sent" }, "'done.a' is never sent")
  expect(done([[state "x" { final = true }]]), {})
  expect(done([[routine = f]]), {})
  expect(done([[parallel = true, state "x" { state "x1" { final = true } }, state "y" { state "y1" {} }]]),
    { "1 never-sent" }, "region")
  local popped = [[state "a" { { on = "popped.b", to = "a" }, { on = "e", push = "b" } },
    state "b" { { on = "e", %s } }]]
  expect(popped:format("to = 'b'"), { "1 never-sent" }, "pops 'b'")
  expect(popped:format("pop = true"), {})
end)

t.test("a cycle of always triggers is reported once, unless it has a way out", function()
  local body = [[vars = { n = 0 }, state "a" { { always = true, action = "n += 1", to = "b" } },
    state "b" { state "b1" { %s { always = true, to = "a" } } }, state "z" { meta = { allow = "unreachable" } }]]
  expect(body:format(""), { "1 always-cycle" }, "'a' -> 'b1' -> 'a'")
  expect(body:format('{ always = true, when = "n > 3", to = "z" },'), {})
  expect([[vars = { n = 0 }, state "a" { { always = true, action = "n += 1" } }]], { "1 always-cycle" })
  expect([[state "a" { { always = true, to = "y" }, state "x" {}, state "y" {} }]], {})
end)

t.test("states swap if their conditions can hold together", function()
  local body = [[vars = { d = 0, key = false }, meta = { allow = "unused" }, imports = { "pressed" },
    state "a" { { when = %q, to = "b" } },
    state "b" { { when = %q, to = "a" }, %s }]]
  expect(body:format("d < 30", "d > 20", ""), { "3 swap" }, "'a' and 'b'")
  expect(body:format("d <= 30", "d >= 30", ""), { "3 swap" })
  expect(body:format("key", "key", ""), { "3 swap" })
  expect(body:format("d < 30", "d >= 30", ""), {})
  expect(body:format("key", "not key", ""), {})
  expect(body:format("key", "key", "enter = 'key = false'"), {})
  expect(body:format("pressed()", "pressed()", ""), {})
end)

t.test("unused variables and imports, each of which meta can allow", function()
  local body = [[vars = { hp = 1, mp = 1, xp = 1, by_lua = 1 }, imports = { "play", "stop" }, %s
    state "a" { enter = "hp = mp; play()", exit = function(_, m) return m.vars.by_lua end }]]
  expect(body:format(""), { "1 unused", "1 unused" }, "variable 'xp'", "import 'stop'", 'allow = "unused xp"')
  expect(body:format('meta = { allow = "unused xp" },'), { "1 unused" }, "import 'stop'")
end)

t.test("a note names the states that leave the vector path", function()
  local state = fsm.state
  local found = fsm.chart "c" {
    state "a" { { after = 1, to = "b" } },
    state "b" { update = function() end, { after = 1, to = "a" } },
  }:check { crowd = true }
  t.eq({ #found, found[1].level, found[1].state }, { 1, "note", "b" })
  t.contains(found[1].message, "'b'", "vector path")
end)

t.test("crowds are noted only when asked", function()
  t.eq(fsm.chart "menu" { fsm.state "a" { update = function() end } }:check(), {})
end)

t.test("a host's function may answer differently each time", function()
  for _, case in ipairs {
    { "when = 'roll() > 0.5'", "when = 'roll() > 0.5'" }, { "when = 'roll()'", "when = 'roll()'" },
    { "after = 'roll()'", "after = 'roll()'" }, { "on = 'e'", "when = 'roll() > 0.5 and roll() < 0.2'" },
    { "when = 'hp < roll()'", "when = 'hp < roll()'" },
  } do
    expect("functions = { roll = f }, " .. pair(case[1] .. ", to = 'b'", case[2] .. ", to = 'b'"), {})
  end
  expect("functions = { roll = f }, " .. pair("when = 'on', to = 'b'", "when = 'on and roll()', to = 'b'"),
    { "3 never-fires" })
end)

t.test("conditions are read as the compiler reads them", function()
  expect(pair("when = 'hp < 0x10', to = 'b'", "when = '(hp) --[[ x ]] < 15', to = 'b'"), { "3 never-fires" })
  expect(pair([[when = "name == 'time'", to = 'b']], [[when = "name == 'tim\\101'", to = 'b']]),
    { "3 never-fires" })
  expect(pair("when = 'not on == on', to = 'b'", "when = 'not (on == on)', to = 'b'"), {})
  expect(pair("on = 'e'", ("when = 'hp%s > 0', to = 'b'"):format((" + hp"):rep(5000))), {})
end)

t.test("many unreachable states are one finding", function()
  local body = 'state "a" {}'
  for index = 1, 5 do body = ("%s,\nstate 's%d' {}"):format(body, index) end
  t.eq(#warnings(body), 5)
  expect(body .. ", state 'last' {}", { "1 unreachable" }, "6 states, such as 's1', 's2' and 's3'", "allow")
end)

t.test("a timer that an earlier exit always cuts off", function()
  local body = [[vars = { hp = 1 }, meta = { allow = { "unused", "unreachable" } }, state "a" { { %s },
    state "x" { { %s, action = "hp = 0" } }, state "y" {} }, state "b" {}]]
  for _,
    timer in ipairs { "after = 0.6", "after = 0.5", "every = 1", "when = 'hp > 0', held = 2", "on = 'e', after = 1" } do
    expect(body:format("after = 0.5, to = 'b'", timer), { "2 cut-off" }, "`after 0.5 s` of 'a' (line 1)")
  end
  expect(body:format("after = 0.5, to = 'b'", "after = 0.45"), {})
  for _, no_exit in ipairs { "when = 'hp > 1', to = 'b'", "push = 'b'", "to = 'y'", "on = 'e', to = 'b'",
    "action = 'hp = 2'" } do
    expect(body:format("after = 0.5, " .. no_exit, "after = 1"), {})
  end
  expect(pair("after = 2, to = 'b'", "after = 1, to = 'b'"), { "2 cut-off" })
end)

t.test("a buffer or defer for an event that nothing takes", function()
  local body = [[state "a" { buffer = { %s }, defer = { %s },
    { on = { "jump", "hit.*", "use.key" }, to = "a" } }]]
  expect(body:format("jmup = 0.1", "'end'"), { "1 never-taken", "1 never-taken" }, "`buffer` keeps 'jmup'", "`defer`")
  expect(body:format("jump = 0.1, hit = 1", "'hit.hard', 'use.*'"), {})
end)

t.test("a part's finding is given once, however often it is used", function()
  local found, messages = warnings [[state "arms" { parallel = true, (function() local gun = fsm.chart "gun" {
      vars = { ammo = 6, spare = 1 }, functions = { idle = f },
      state "ready" { { when = "ammo < 2", to = "empty" }, { when = "ammo < 1", to = "empty" } },
      state "empty" {}, state "lost" {}, state "also lost" {} }
    return { state "left" { use = gun },
      state "right" { use = gun } } end)() }]]
  t.eq(found, { "1 unused", "1 unused", "3 never-fires", "4 unreachable", "4 unreachable" }, messages)
end)

t.test("a pop is heard by the name that its entry was pushed as, and by a pattern", function()
  expect([[state "a" { { on = "e", push = "menu" }, { on = "popped.menu" }, { on = "popped.*" } },
    state "menu" { { on = "e", to = "options" } }, state "options" { { on = "e", pop = true } }]], {})
end)

t.done()
