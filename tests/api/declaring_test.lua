-- What each key of a chart, a state and a trigger means.
local fsm = require "stackfsm"
local t = require "harness"
local state = fsm.state

t.test("the guard of the first example", function()
  local guard = { shout = function(self) self.shouted = true end }
  local m = fsm.chart "guard" {
    vars = { hp = 100, dist = 50, speed = 4 },
    { when = "hp <= 0", to = "dead" },
    { on = "hit", action = "hp -= event.damage", push = "stunned" },
    state "patrol" { update = "dist -= speed * dt", { when = "dist < 30", to = "chase" } },
    state "chase" { enter = function(context) context:shout() end, { after = 5, to = "patrol" } },
    state "stunned" { { after = 0.5, pop = true } },
    state "dead" { final = true },
  }:new { context = guard, vars = { speed = 6 } }
  m:update(4)
  m:send("hit", { damage = 30 })
  t.eq({ m:state(), m.vars.hp, m.vars.dist, guard.shouted }, { "stunned", 70, 26, true })
  m:send("hit", { damage = 70 })
  t.eq({ m:update(0), m:stack() }, { false, { "dead" } })
end)

t.test("the user's tables are copied, and never changed", function()
  local trigger, vars, data = { on = { "x" }, to = "b" }, { n = 1 }, { list = { 1 } }
  local seen
  local inner = { data = data, enter = function(_, _, given) seen = given end }
  local body = { vars = vars, state "a" { trigger }, state "b"(inner) }
  local before = t.show { trigger, vars, inner, #body }
  local chart = fsm.chart "sample"(body)
  t.eq(t.show { trigger, vars, inner, #body }, before)
  trigger.to, trigger.on[1], vars.n, data.list[1], inner.enter = "a", "y", 2, 2, nil
  local m = chart:new()
  m:send("x")
  t.eq({ m:state(), m.vars.n, seen }, { "b", 1, { list = { 1 } } })
end)

t.test("a state or trigger may be used in several charts", function()
  local shared = state "a" { { on = "x", to = "b" } }
  for _, others in ipairs { { state "b" {} }, { state "c" {}, state "b" {} } } do
    local m = fsm.chart "sample" { shared, t.unpack(others) }:new()
    m:send("x")
    t.eq(m:state(), "b")
  end
end)

t.test("a state's name is any text", function()
  for _, name in ipairs { "two words", "待機", "@text", "1", "a.b", "end", "it's \"quoted\"\n", ("long"):rep(500) } do
    local m = fsm.chart "sample" { state "start" { { on = name, to = name } }, state(name) {} }:new()
    m:send(name)
    t.eq(m:state(), name)
  end
end)

t.test("a trigger that can never fire is legal", function()
  local m =
    fsm.chart "sample" { state "a" { { to = "b" }, { to = "a" }, { when = "false", to = "a" } }, state "b" {} }:new()
  m:update()
  t.eq(m:state(), "b")
end)

t.test("each callback gets its arguments", function()
  local got, context, machine = {}, {}, nil
  local function keep(name, result)
    return function(given_context, m, ...)
      machine = machine or m
      t.ok(rawequal(given_context, context) and rawequal(m, machine))
      got[name] = { ... }
      return result
    end
  end
  local m = fsm.chart "sample" {
    enter = keep "chart enter", update = keep "chart update", exit = keep "chart exit",
    state "a" {
      data = "own",
      enter = keep "enter", update = keep "update", exit = keep "exit", pause = keep "pause", resume = keep "resume",
      draw = keep "draw", routine = keep "routine",
      { on = "x", when = keep("when", true), action = keep "action", push = "step" },
      { when = keep("polled when", true), action = keep "polled action" },
    },
    state "step" { run = keep "run" },
  }:new { context = context }
  m:update(0.5)
  m:draw()
  m:send("x", "value")
  m:update(0.5)
  m:close()
  t.ok(rawequal(m, machine))
  t.eq(got, {
    ["chart enter"] = {}, ["chart update"] = { 0.5 }, ["chart exit"] = {},
    enter = { "own" }, update = { 0.5, "own" }, exit = { "own" }, pause = { "own" }, resume = { "own" },
    draw = { "own" }, routine = { "own" }, run = { "value", 0.5 },
    when = { "value", "own" }, action = { "value", "own" },
    ["polled when"] = { nil, "own" }, ["polled action"] = { nil, "own" },
  })
end)

t.test("the chart enters at new and exits at close, not at a reset", function()
  local trace = t.trace()
  local m = fsm.chart "sample" {
    enter = trace:note "enter chart", exit = trace:note "exit chart",
    state "a" { enter = trace:note "enter a", exit = trace:note "exit a" },
  }:new()
  m:reset()
  m:close()
  trace:expect("enter chart", "enter a", "exit a", "enter a", "exit a", "exit chart")
end)

t.test("a function's condition follows Lua's truth", function()
  for _, case in ipairs { { 0, "b" }, { "", "b" }, { false, "a" }, { nil, "a" } } do
    local m =
      fsm.chart "sample" { state "a" { { when = function() return case[1] end, to = "b" } }, state "b" {} }:new()
    m:update()
    t.eq(m:state(), case[2])
  end
end)

t.test("meta is the user's own value", function()
  local mine = { colour = "red" }
  local chart = fsm.chart "sample" { meta = "whole", state "a" { meta = mine }, state "b" {} }
  t.eq({ chart:meta(), chart:meta("a"), chart:meta("b") }, { "whole", mine })
  t.raises(function() chart:meta("aa") end, "'aa'", "'a'")
end)

t.test("functions take the context first, so methods fit as they are", function()
  local Guard = {}
  function Guard:distance(scale) return self.x * scale end
  local m = fsm.chart "sample" {
    vars = { d = 0 }, functions = Guard, state "a" { enter = "d = distance(2)" },
  }:new { context = { x = 4 } }
  t.eq(m.vars.d, 8)
end)

t.test("a chart whose imports are missing makes no machine or member", function()
  local chart = fsm.chart "sample" { imports = { "play" }, state "a" { enter = "play('step')" } }
  t.raises(function() chart:new() end, "play")
  t.raises(function() chart:crowd():spawn() end, "play")
end)

-- A machine whose states write the data that they are entered with into `held`.
local function holding(triggers)
  local held = {}
  local function keeper(name, body)
    body.enter = function(_, _, data) held[name] = data end
    return state(name)(body)
  end
  local m = fsm.chart "sample" {
    state "idle"(triggers or {}),
    keeper("outer", { data = "outer default", keeper("inner", { data = { n = 1 } }), keeper("other", {}) }),
    keeper("second", {}),
  }:new()
  return m, held
end

t.test("each state entered holds the trigger's data, else the event's value, else its default", function()
  local m, held = holding { { on = "constant", to = "outer", data = "trigger" }, { on = "plain", to = "outer" } }
  m:send("constant", "event")
  t.eq(held, { outer = "trigger", inner = "trigger" })
  m:reset()
  m:send("plain", "event")
  t.eq(held, { outer = "event", inner = "event" })
  m:reset()
  m:send("plain")
  t.eq(held, { outer = "outer default", inner = { n = 1 } })
  m:reset("outer", false)
  t.eq(held, { outer = false, inner = false })
end)

t.test("defaults and a trigger's data are fresh copies each time", function()
  local m, held = holding { { on = "x", to = "outer", data = { list = { 1 } } } }
  for _ = 1, 2 do
    m:go("outer")
    t.eq(held.inner, { n = 1 })
    held.inner.n = 2
    m:reset()
    m:send("x")
    t.eq(held.inner, { list = { 1 } })
    t.ok(rawequal(held.inner, held.outer), "one copy for each firing")
    held.inner.list[1] = 2
  end
end)

t.test("values given at run time are never copied", function()
  local m, held = holding()
  local value = {}
  m:go("inner", value)
  t.ok(rawequal(held.inner, value) and rawequal(held.outer, value))
end)

t.test("a waiting entry keeps the value that it was pushed with", function()
  local m, held = holding { { on = "x", push = { "idle", { "second", "own" }, "outer" } } }
  m:send("x", "event")
  m:pop("result")
  m:pop("result")
  t.eq(held, { second = "own", outer = "event", inner = "event" })
  m:push { "idle", { "second", { text = "Hi" } }, "outer" }
  m:pop("result")
  m:pop("result")
  t.eq(held, { second = { text = "Hi" }, outer = "outer default", inner = { n = 1 } })
end)

t.test("notes in data last until the exit, strings see them, and the action still does", function()
  local m = fsm.chart "sample" {
    vars = { seen = 0 },
    state "a" {
      data = { count = 0 },
      update = function(_, _, _, data) data.count = data.count + 1 end,
      { when = "data.count == 3", action = "seen = data.count", to = "b" },
      state "one" { { to = "two", data = "other" } },
      state "two" {},
    },
    state "b" { data = { count = 100 } },
  }:new()
  for _ = 1, 3 do m:update() end
  t.eq({ m:state(), m.vars.seen }, { "b", 3 })
end)

t.test("a pop's result is the trigger's data, else the event's value", function()
  local results = {}
  local m = fsm.chart "sample" {
    state "a" { { on = "popped.ask", action = function(_, _, result) table.insert(results, result) end } },
    state "ask" { { on = "yes", pop = true, data = true }, { on = "typed", pop = true } },
  }:new()
  for _, event in ipairs { "yes", "typed" } do
    m:push("ask")
    m:send(event, "text")
  end
  t.eq(results, { true, "text" })
end)

t.done()
