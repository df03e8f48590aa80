-- What each kind of change leaves and enters.
local t = require "harness"
local traced = require "traced"
local test, state, start = traced.test, traced.state, traced.start
local note, expect, forget = traced.note, traced.expect, traced.forget

test("the action runs between exits or pauses, and entries or resumes", function()
  local m = start {
    state "a" { { on = "to", action = note "action", to = "b" } },
    state "b" { { on = "push", action = note "action", push = "c" } },
    state "c" {
      { on = "pop", action = note "action", pop = true },
      { on = "reset", action = note "action", reset = "a" },
    },
  }
  m:send("to")
  expect("exit a", "action", "enter b")
  m:send("push")
  expect("pause b", "action", "enter c")
  m:send("pop")
  expect("exit c", "action", "resume b")
  m:push("c")
  forget()
  m:send("reset")
  expect("exit c", "exit b", "action", "enter a")
end)

local function body()
  return start {
    state "both" {
      parallel = true,
      { on = "inside", to = "l2" },
      { on = "region", to = "left" },
      state "left" {
        { on = "itself", to = "left" },
        { on = "reenter", to = "l2", reenter = true },
        state "l1" { { on = "across", to = "r2" } },
        state "l2" { state "deep" {} },
      },
      state "right" { state "r1" {}, state "r2" {} },
    },
  }
end

test("go changes only below the target's nearest active ancestor", function()
  body():go("deep")
  expect("exit l1", "enter l2", "enter deep")
end)

test("go enters an active target again, and leaves other regions alone", function()
  local m = body()
  m:go("l1")
  expect("exit l1", "enter l1")
  m:go("left")
  expect("exit l1", "exit left", "enter left", "enter l1")
end)

test("a to aimed inside its own state leaves only what it must", function()
  local m = body()
  m:send("inside")
  expect("exit l1", "enter l2", "enter deep")
  m:send("region")
  expect("exit deep", "exit l2", "exit left", "enter left", "enter l1")
end)

test("on a region, a to of itself or with reenter enters the whole parallel state again", function()
  local function expect_around(...)
    local lines = { "exit r1", "exit right", "exit l1", "exit left", "exit both", "enter both", "enter left", ... }
    expect(t.unpack(lines))
  end
  body():send("itself")
  expect_around("enter l1", "enter right", "enter r1")
  body():send("reenter")
  expect_around("enter l2", "enter deep", "enter right", "enter r1")
  body():send("across")
  expect_around("enter l1", "enter right", "enter r2")
end)

test("a to of an ancestor leaves and enters that ancestor", function()
  start { state "outer" { state "middle" { state "inner" { { on = "x", to = "middle" } } } } }:send("x")
  expect("exit inner", "exit middle", "enter middle", "enter inner")
end)

local function stacked(trigger)
  return start {
    trigger,
    state "game" { state "one" {}, state "two" {} },
    state "menu" { { on = "leave", to = "b" }, state "first" {}, state "second" {} },
    state "a" {},
    state "b" {},
    state "step" { run = true },
  }
end

test("go and a state's to change only the top entry", function()
  local m = stacked { on = "unused" }
  m:push { "menu", "a" }
  forget()
  m:send("leave")
  expect("exit first", "exit menu", "enter b")
  m:go("two")
  expect("exit b", "enter game", "enter two")
  t.eq(m:stack(), { "game", "a", "game" })
end)

test("go drops the entries that wait above the topmost entered one", function()
  local m = stacked { on = "unused" }
  m:push { "step", "a", "step" }
  forget()
  m:go("b")
  expect("exit one", "exit game", "enter b")
  t.eq(m:stack(), { "b" })
end)

test("go into a covered entry drops what waits, and wakes it", function()
  local m = stacked { on = "unused" }
  m:push { "step", "a" }
  forget()
  m:go("two")
  expect("resume game", "resume one", "exit one", "enter two")
  t.eq(m:stack(), { "game" })
end)

test("with no entered entry, go drops all that wait and pushes", function()
  local m = stacked { on = "unused" }
  m:pop()
  m:push { "step", "a" }
  forget()
  m:go("second")
  expect("enter menu", "enter second")
  t.eq(m:stack(), { "menu" })
end)

local function send_from_menu(target)
  local m = stacked { on = "x", to = target }
  m:push("menu")
  forget()
  m:send("x")
  return m:stack()
end

test("the chart's to is a reset, so nothing stays buried", function()
  t.eq(send_from_menu("a"), { "a" })
  expect("exit first", "exit menu", "exit one", "exit game", "enter a")
  t.eq(send_from_menu("menu"), { "menu" })
  expect("exit first", "exit menu", "exit one", "exit game", "enter menu", "enter first")
  t.eq(send_from_menu("two"), { "game" })
  expect("exit first", "exit menu", "exit one", "exit game", "enter game", "enter two")
end)

test("the chart's to strictly inside the top entry keeps the stack", function()
  t.eq(send_from_menu("second"), { "game", "menu" })
  expect("exit first", "enter second")
end)

test("initial may name any descendant, and the default skips histories", function()
  local m = traced.new(traced.chart {
    initial = "two",
    state "a" { state "one" {}, state "two" {} },
    state "b" { initial = "deepest", state "x" {}, state "y" { state "z" {}, state "deepest" {} } },
    state "c" { state "last" { history = "deep" }, state "real" {} },
  })
  expect("enter a", "enter two")
  m:go("b")
  m:go("c")
  expect("exit two", "exit a", "enter b", "enter y", "enter deepest", "exit deepest", "exit y", "exit b", "enter c",
    "enter real")
end)

test("reset goes to the initial state, and keeps the variables", function()
  local m = start { vars = { n = 0 }, initial = "b", state "a" {}, state "b" {} }
  m.vars.n = 3
  m:push("a")
  forget()
  m:reset()
  expect("exit a", "exit b", "enter b")
  t.eq(m.vars.n, 3)
end)

test("reset empties the stack of a chart that starts empty", function()
  local m = start { initial = false, state "a" {} }
  m:push("a")
  m:reset()
  expect("enter a", "exit a")
  t.eq(m:stack(), {})
end)

t.done()
