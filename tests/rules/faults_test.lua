-- Callbacks that fail, and runs that do not end.
local t = require "harness"
local traced = require "traced"
local test, state, start, frame = traced.test, traced.state, traced.start, traced.frame
local note, expect, forget = traced.note, traced.expect, traced.forget

local function broken(message) return function() error(message) end end

test("the change is finished and settled before the first error is raised", function()
  local m = start {
    state "a" { exit = broken "first", { on = "x", action = broken "second", to = "b" } },
    state "b" { enter = function(_, m)
      m:go("c")
      error("third")
    end },
    state "c" { update = true },
  }
  local problem = t.raises(function() m:send("x") end, "first", "sample", "'a'", "traceback", "faults_test.lua")
  t.ok(not problem:find("second") and not problem:find("third"))
  expect("exit a", "enter b", "exit b", "enter c")
  frame(m)
  expect("update c")
end)

test("the frame goes on after an update fails", function()
  local m = start { state "a" { update = broken "oops", state "inner" { update = true, { to = "b" } } }, state "b" {} }
  t.raises(function() frame(m) end, "oops")
  expect("update a", "update inner", "exit inner", "exit a", "enter b")
end)

test("a condition that fails is false", function()
  for _, condition in ipairs { broken "oops", "event.x.y > 0" } do
    local m = start { state "a" { { when = condition, to = "a" }, { to = "b" } }, state "b" {} }
    t.raises(function() frame(m) end, "sample", "'a'")
    expect("exit a", "enter b")
  end
end)

test("a step that fails has halted", function()
  local m = start { initial = false, state "bad" { run = broken "oops" }, state "good" { run = true } }
  m:push { "bad", "good" }
  t.raises(function() frame(m) end, "oops", "'bad'")
  expect("run bad")
  frame(m)
  expect("run good")
end)

test("a string stops where it fails", function()
  local m = start { vars = { n = 0 }, state "a" { { on = "x", action = "n = 1 n = event.amount n = 3", to = "a" } } }
  t.raises(function() m:send("x", {}) end, "nil", "'a'")
  expect("exit a", "enter a")
  t.eq(m.vars.n, 1)
end)

test("a function that fails stops the string that called it", function()
  local m = start { functions = { bad = broken "oops" }, state "a" { update = "bad() note('after')" } }
  t.raises(function() frame(m) end, "oops")
  expect("update a")
end)

test("failing pauses, resumes, draws and watchers count as having returned", function()
  local m = start {
    state "a" { pause = broken "pause", resume = broken "resume", draw = broken "draw" },
    state "b" { draw = true },
  }
  t.raises(function() m:push("b") end, "pause")
  t.raises(function() m:draw() end, "draw")
  t.raises(function() m:pop() end, "resume")
  m:watch(broken "watcher")
  t.raises(function() m:go("b") end, "watcher")
  expect("pause a", "enter b", "draw a", "draw b", "exit b", "resume a", "exit a", "enter b")
end)

test("a machine that fails to start is closed before the error is raised", function()
  local chart = traced.chart { exit = note "exit chart", state "a" { enter = broken "oops", state "inner" {} } }
  t.raises(function() traced.new(chart) end, "oops")
  expect("enter a", "enter inner", "exit inner", "exit a", "exit chart")
end)

test("a start settles once, so nothing can fail after it and leave the machine open", function()
  traced.new(traced.chart { state "a" { { always = true, when = note "try", to = "b" } }, state "b" {} })
  expect("enter a", "try")
end)

test("close exits everything even if an exit fails", function()
  local m = start { state "a" { state "inner" { exit = broken "oops" } } }
  t.raises(function() m:close() end, "oops")
  expect("exit inner", "exit a")
  t.raises(function() m:state() end, "closed")
end)

test("an error value that is not a string passes through unchanged", function()
  local value = {}
  local m = start { state "a" { update = broken(value), { action = broken "later" } } }
  t.ok(rawequal(t.raises(function() frame(m) end), value))
end)

test("yielding outside a routine is an error", function()
  local m = start { state "a" { update = function() coroutine.yield() end, { to = "b" } }, state "b" {} }
  t.raises(coroutine.wrap(function() frame(m) end), "yield")
  expect("update a", "exit a", "enter b")
end)

test("a runaway of choices, events or steps names the repeating states", function()
  local runaways = {
    { { { always = true, to = "pong" } }, { { always = true, to = "ping" } } },
    { { enter = "send('x')", { on = "x", to = "pong" } }, { enter = "send('x')", { on = "x", to = "ping" } } },
    { { run = "push('pong')" }, { run = "push('ping')" } },
  }
  for _, bodies in ipairs(runaways) do
    local m = start {
      budget = 50,
      state "calm" { { to = "ping" } },
      state "ping"(bodies[1]),
      state "pong"(bodies[2]),
    }
    local problem = t.raises(function() frame(m) end, "budget", "50", "ping", "pong")
    t.ok(not problem:find("calm"), problem)
  end
end)

test("an always trigger with no change that stays true is a runaway", function()
  local m = start { budget = 20, vars = { on = false }, state "a" { { always = true, when = "on", action = "" } } }
  m.vars.on = true
  t.raises(function() frame(m) end, "budget")
  m.vars.on = false
  frame(m)
end)

local function calls_until_done(f)
  for calls = 1, 100 do
    local ok, problem = pcall(f)
    if ok then return calls end
    t.contains(problem, "budget")
  end
end

test("a long run of steps goes on at the next call, and loses none", function()
  local m = start { budget = 10, initial = false, vars = { n = 0 }, state "step" { run = "n += 1" } }
  for _ = 1, 25 do m:push("step") end
  t.eq(calls_until_done(function() frame(m) end), 3)
  t.eq({ m.vars.n, m:stack() }, { 25, {} })
end)

test("a run that just fits the budget is no error", function()
  local m = start { budget = 10, initial = false, state "step" { run = true } }
  for _ = 1, 10 do m:push("step") end
  frame(m)
  t.eq(m:stack(), {})
end)

test("a long queue is kept, in order", function()
  local got, sent = {}, {}
  local m = start {
    budget = 10,
    state "a" {
      { on = "x", action = function(_, _, n) got[#got + 1] = n end },
      { on = "begin", action = function(_, m)
        for n = 1, 25 do
          sent[n] = n
          m:send("x", n)
        end
      end },
    },
  }
  t.raises(function() m:send("begin") end, "budget")
  t.ok(#got <= 10)
  t.ok(calls_until_done(function() frame(m) end))
  t.eq(got, sent)
end)

test("the default budget is 100,000", function()
  local m = start { vars = { n = 0 }, state "again" { run = "n += 1 push('again')" } }
  t.raises(function() frame(m) end, "100000")
  t.ok(m.vars.n >= 50000 and m.vars.n <= 100000)
end)

local function stuck()
  local m = start { budget = 10, state "calm" {}, state "loop" { { on = "x", action = "send('x') send('x')" } } }
  m:go("loop")
  t.raises(function() m:send("x") end, "budget")
  forget()
  return m
end

test("from outside, reset discards the queue and acts at once", function()
  local m = stuck()
  m:reset("loop")
  frame(m)
  expect("exit loop", "enter loop")
end)

test("from outside, close discards the queue and acts at once", function()
  stuck():close()
  expect("exit loop")
end)

test("reset escapes a runaway of choices without settling first", function()
  local m = start { budget = 10, state "calm" {}, state "loop" { { always = true, to = "loop" } } }
  t.raises(function() m:go("loop") end, "budget")
  forget()
  m:reset()
  expect("exit loop", "enter calm")
end)

t.done()
