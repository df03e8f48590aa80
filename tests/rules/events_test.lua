-- Events: who takes them, conflicts between regions, history, and the done and popped events.
local t = require "harness"
local traced = require "traced"
local test, state, start, frame = traced.test, traced.state, traced.start, traced.frame
local note, expect, forget = traced.note, traced.expect, traced.forget

test("events go innermost first, so the specific overrides the general", function()
  local m = start {
    { on = { "x", "y", "z" }, action = note "chart" },
    state "outer" {
      { on = { "x", "y" }, action = note "outer" },
      state "inner" { { on = "x", action = note "inner" }, { on = "y", when = "false", action = note "never" } },
    },
  }
  m:send("x")
  m:send("y")
  m:send("z")
  expect("inner", "outer", "chart")
end)

test("a state's first matching trigger takes the event, with a star in its written place", function()
  local m = start {
    state "a" { { on = "x", action = note "x" }, { on = "*", action = note "any" }, { on = "y", action = note "y" } },
  }
  m:send("x")
  m:send("y")
  t.eq(m:send("never declared"), true)
  expect("x", "any", "any")
end)

local function regions(left, right, shared)
  return start {
    state "both" {
      parallel = true,
      state "left" { state "l1" { left }, state "l2" {} },
      state "right" { state "r1" { right }, state "r2" {} },
      shared,
    },
    state "out" {},
    state "other" {},
  }
end

test("regions change together: all exits, then all actions, then all entries", function()
  local m = regions({ on = "x", action = note "left", to = "l2" }, { on = "x", action = note "right", to = "r2" })
  m:send("x")
  expect("exit r1", "exit l1", "left", "right", "enter l2", "enter r2")
end)

test("of two changes that conflict, the earlier region's wins", function()
  local m = regions({ on = "x", to = "l2" }, { on = "x", action = note "lost", to = "out" })
  m:send("x")
  expect("exit l1", "enter l2")
  m = regions({ on = "x", to = "out" }, { on = "x", action = note "lost", to = "r2" })
  m:send("x")
  expect("exit r1", "exit right", "exit l1", "exit left", "exit both", "enter out")
end)

test("a later region's change beats one that the earlier region inherits", function()
  local m = regions(nil, { on = "x", to = "r2" }, { on = "x", action = note "lost", to = "out" })
  m:send("x")
  expect("exit r1", "enter r2")
end)

test("a shared ancestor's condition is tried once, and its action runs once", function()
  local m = regions(nil, nil, { on = "x", when = note("asked", true), action = note "action" })
  m:send("x")
  expect("asked", "action")
  m = regions(nil, nil, { on = "x", when = note("asked", false), action = note "action" })
  m:send("x")
  expect("asked")
end)

test("a push, pop or reset conflicts with every other change", function()
  local m = regions({ on = "x", to = "l2" }, { on = "x", push = "out" })
  m:send("x")
  expect("exit l1", "enter l2")
  m = regions({ on = "x", push = "out" }, { on = "x", to = "r2" })
  m:send("x")
  expect("pause r1", "pause right", "pause l1", "pause left", "pause both", "enter out")
  m = regions({ on = "x", pop = true }, { on = "x", reset = "other" })
  m:send("x")
  expect("exit r1", "exit right", "exit l1", "exit left", "exit both")
end)

test("a trigger with no change conflicts with none", function()
  local m = regions({ on = "x", action = note "left", push = "out" }, { on = "x", action = note "right" })
  m:send("x")
  expect("pause r1", "pause right", "pause l1", "pause left", "pause both", "left", "right", "enter out")
  m = regions({ on = "x", action = note "left" }, { on = "x", action = note "right", to = "out" })
  m:send("x")
  expect("exit r1", "exit right", "exit l1", "exit left", "exit both", "left", "right", "enter out")
end)

local function remembering(depth, default)
  return start {
    state "away" {},
    state "game" {
      state "last" { history = depth, initial = default },
      state "town" {},
      state "cave" { state "mouth" {}, state "deep" { { on = "again", to = "last" } } },
    },
  }
end

local function leave_and_return(m)
  m:go("deep")
  m:go("away")
  forget()
  m:go("last")
end

test("shallow history returns to the child, which starts afresh", function()
  leave_and_return(remembering("shallow"))
  expect("exit away", "enter game", "enter cave", "enter mouth")
end)

test("deep history returns to the innermost states", function()
  leave_and_return(remembering("deep"))
  expect("exit away", "enter game", "enter cave", "enter deep")
end)

test("history with nothing to remember takes its default, or else its parent's", function()
  remembering("shallow", "deep"):go("last")
  expect("exit away", "enter game", "enter cave", "enter deep")
  remembering("deep"):go("last")
  expect("exit away", "enter game", "enter town")
end)

test("a history target counts as a child of its parent in finding what exits", function()
  local m = remembering("deep")
  leave_and_return(m)
  forget()
  m:send("again")
  expect("exit deep", "exit cave", "enter cave", "enter deep")
end)

test("history outlives a pop and a reset, and belongs to one machine", function()
  local m = remembering("deep")
  m:push("game")
  m:go("deep")
  m:pop()
  m:reset()
  m:go("last")
  t.eq(m:state(), "deep")
  m:go("mouth")
  m:push("away")
  m:reset("last")
  t.eq(m:state(), "mouth")
  local other = m:chart():new()
  other:go("last")
  t.eq(other:state(), "town")
end)

test("deep history restores every region", function()
  local m = start {
    state "game" {
      state "last" { history = "deep" },
      state "both" {
        parallel = true,
        state "left" { state "l1" {}, state "l2" {} },
        state "right" { state "r1" {}, state "r2" {} },
      },
    },
    state "away" {},
  }
  m:go("l2")
  m:go("r2")
  m:go("away")
  forget()
  m:go("last")
  expect("exit away", "enter game", "enter both", "enter left", "enter l2", "enter right", "enter r2")
end)

test("a nested final state sends done for its parent", function()
  local m = start {
    state "job" { { on = "done.job", to = "rest" }, state "work" {}, state "finished" { final = true } },
    state "rest" {},
  }
  m:go("finished")
  expect("exit work", "enter finished", "exit finished", "exit job", "enter rest")
end)

test("done climbs through nested parallel states once every region is done", function()
  local function region(name)
    return state(name) { state(name .. "1") {}, state(name .. "2") { final = true } }
  end
  local m = start {
    state "outer" {
      parallel = true,
      region "a",
      state "inner" { parallel = true, region "b", region "c" },
      { on = "*", action = function() end },
    },
  }
  local events = t.watch(m, "event")
  m:go("a2")
  m:go("b2")
  events:expect("event done.a", "event done.b")
  m:go("c2")
  events:expect("event done.c", "event done.inner", "event done.outer")
end)

local function finishing(requests)
  local m = start {
    state "job" {
      { on = "done.job", action = note "job heard" },
      { on = "x", action = note "x" },
      state "work" {},
      state "finished" { final = true, enter = requests },
    },
    state "other" { { on = "done.job", action = note "other heard" } },
  }
  m:go("finished")
  return m
end

test("a done event waits until its entry is awake", function()
  local m = finishing("push('other')")
  expect("exit work", "enter finished", "pause finished", "pause job", "enter other")
  m:pop()
  expect("exit other", "resume job", "resume finished", "job heard")
end)

test("a waiting done event holds its place in the queue", function()
  finishing("push('other') pop() send('x')")
  expect("exit work", "enter finished", "pause finished", "pause job", "enter other", "exit other", "resume job",
    "resume finished", "x", "job heard")
  local m = finishing("push('other')")
  forget()
  m:watch(function(kind)
    if kind == "exit" then m:send("x") end
  end)
  m:pop()
  expect("exit other", "resume job", "resume finished", "job heard", "x")
end)

test("go keeps the entry, and so its done event", function()
  finishing("go('other')")
  expect("exit work", "enter finished", "exit finished", "exit job", "enter other", "other heard")
end)

test("a done event is dropped if its entry leaves the stack", function()
  finishing("pop() push('other')")
  expect("exit work", "enter finished", "exit finished", "exit job", "enter other")
  local m = finishing("push('other')")
  m:reset("job")
  forget()
  frame(m)
  expect()
end)

test("a star matches done, but not popped", function()
  local m = start {
    state "a" { { on = "*", action = note "any" }, state "work" {}, state "finished" { final = true } },
    state "b" {},
  }
  m:push("b")
  m:pop()
  expect("pause work", "pause a", "enter b", "exit b", "resume a", "resume work")
  m:go("finished")
  expect("exit work", "enter finished", "any")
end)

test("a second hit restarts the stun rather than stack it", function()
  local m = start { { on = "hit", action = note "ouch", push = "stunned" }, state "walk" {}, state "stunned" {} }
  m:send("hit")
  frame(m, 1)
  m:send("hit")
  expect("pause walk", "ouch", "enter stunned", "exit stunned", "ouch", "enter stunned")
  t.eq({ m:stack(), m:time("stunned") }, { { "walk", "stunned" }, 0 })
end)

test("steps, sequences and a state's own pushes do stack", function()
  local m = start {
    { on = "step", push = "step" },
    { on = "sequence", push = { "a", "a" } },
    state "a" { { on = "own", push = "a" } },
    state "step" { run = true },
  }
  for _, event in ipairs { "own", "sequence", "step", "step" } do m:send(event) end
  t.eq(m:stack(), { "a", "a", "a", "a", "step", "step" })
end)

test("while a top-level final state is on top nothing runs, but requests work", function()
  local m = start {
    vars = { armed = false },
    update = note "update chart",
    { action = note "poll chart" },
    { always = true, when = "armed", action = "armed = false note('always')" },
    { on = "x", action = note "x" },
    state "a" {},
    state "over" { final = true },
  }
  m:push("over")
  m.vars.armed = true
  forget()
  frame(m)
  t.eq({ m:done(), m:can("x"), m:peek() }, { true, false })
  t.eq({ m:send("x") }, { false, "unhandled" })
  expect()
  m:pop()
  expect("exit over", "resume a", "always")
end)

test("with an empty stack the chart still runs", function()
  local m = start { initial = false, update = note "update chart", { after = 1, to = "a" }, state "a" {} }
  frame(m, 1)
  expect("update chart", "enter a")
end)

t.done()
