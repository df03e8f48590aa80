-- Events that `buffer` and `defer` keep.
local t = require "harness"
local traced = require "traced"
local test, state, start, frame, expect = traced.test, traced.state, traced.start, traced.frame, traced.expect

local function jumper()
  return start {
    vars = { grounded = false, power = 0 },
    buffer = { jump = 0.1 },
    state "fall" { { when = "grounded", to = "ground" } },
    state "ground" { { on = "jump", action = "power = event", to = "rise" } },
    state "rise" { { on = "land", to = "ground" } },
  }
end

test("a buffered event is offered again after a change, and is used up", function()
  local m = jumper()
  t.eq({ m:send("jump", 1) }, { false, "kept" })
  m.vars.grounded = true
  frame(m, 0.1)
  expect("exit fall", "enter ground", "exit ground", "enter rise")
  m:send("land")
  t.eq(m:state(), "ground")
end)

test("a buffered event is forgotten once its time is over", function()
  local m = jumper()
  m:send("jump", 1)
  frame(m, 0.06)
  m.vars.grounded = true
  frame(m, 0.06)
  t.eq(m:state(), "ground")
end)

test("a newer event replaces a buffered one, with its value and its time", function()
  local m = jumper()
  m:send("jump", 1)
  frame(m, 0.06)
  m:send("jump", 2)
  m.vars.grounded = true
  frame(m, 0.06)
  t.eq({ m:state(), m.vars.power }, { "rise", 2 })
  m:send("land")
  t.eq(m:state(), "ground")
end)

test("a buffered event is offered at each poll, so it waits for a cooldown", function()
  local m = start {
    state "swing" { buffer = { hit = 1 }, { on = "hit", after = 0.5, to = "again" } },
    state "again" {},
  }
  local trace = t.watch(m, "event unhandled kept")
  m:send("hit")
  frame(m, 0.25)
  t.eq(m:state(), "swing")
  frame(m, 0.25)
  t.eq(m:state(), "again")
  trace:expect("event hit", "kept hit", "event hit")
end)

test("an event that is taken at once also replaces a buffered one", function()
  local m = start {
    vars = { ready = false, n = 0 },
    state "a" { buffer = { use = 1 }, { on = "use", when = "ready", action = "n += 1" } },
  }
  m:send("use")
  m.vars.ready = true
  m:send("use")
  frame(m, 0.1)
  t.eq(m.vars.n, 1)
end)

test("a state keeps events only while it is running", function()
  local m = start {
    state "a" { buffer = { x = 1 }, defer = { "y" } },
    state "b" {},
    state "c" { { on = { "x", "y" }, to = "a" } },
  }
  m:push("b")
  t.eq({ select(2, m:send("x")), select(2, m:send("y")) }, { "unhandled", "unhandled" })
  t.eq(m:can("x"), false)
end)

local function deferring()
  return start {
    state "busy" {
      defer = { "say.*" },
      state "inner" { defer = { "early" } },
      { on = "finish", action = "send('say.last', 'queued')", to = "idle" },
    },
    state "idle" { { on = { "say.*", "early" }, action = "note(event)" } },
    state "menu" {},
  }
end

test("deferred events are all sent again in order once their state has exited, ahead of newer ones", function()
  local m = deferring()
  t.eq({ m:send("say.a", "first") }, { false, "kept" })
  m:send("early", "second")
  m:send("say.a", "third")
  frame(m, 100)
  m:push("menu")
  m:pop()
  traced.forget()
  m:send("finish")
  expect("exit inner", "exit busy", "enter idle", "first", "second", "third", "queued")
end)

test("a state that is entered again defers them again", function()
  local m = deferring()
  m:send("say.a", "first")
  m:go("busy")
  traced.forget()
  m:go("idle")
  expect("exit inner", "exit busy", "enter idle", "first")
end)

test("a reset from outside discards kept events with the queue", function()
  local m = deferring()
  m:send("say.a", "first")
  m:reset("idle")
  expect("exit inner", "exit busy", "enter idle")
end)

t.test("deferred events count against the queue's limit", function()
  local fsm = require "stackfsm"
  local m = fsm.chart "full" { fsm.state "a" { defer = { "x" } } }:new()
  for _ = 1, 1000000 do m:send("x") end
  t.raises(function() m:send("x") end, "limit of 1000000 waiting requests")
end)

t.done()
