-- The poll: its order, timers, and changes that are already there.
local t = require "harness"
local traced = require "traced"
local test, state, start, frame = traced.test, traced.state, traced.start, traced.frame
local add, note, expect, forget = traced.add, traced.note, traced.expect, traced.forget

test("the poll goes outermost first, so an interrupt wins and descendants are not polled", function()
  local m = start {
    state "outer" { { to = "interrupt" }, state "inner" { { when = note("asked inner", true), to = "other" } } },
    state "interrupt" {},
    state "other" {},
  }
  frame(m)
  expect("exit inner", "exit outer", "enter interrupt")
end)

test("triggers are tried in written order, and the first change that holds fires", function()
  local m = start {
    state "a" {
      { when = note("first", false), to = "a" },
      { when = note("second", true), to = "b" },
      { when = note("third", true), to = "a" },
    },
    state "b" {},
  }
  frame(m)
  expect("first", "second", "exit a", "enter b")
end)

test("other regions are still polled after a change", function()
  local m = start {
    state "both" {
      parallel = true,
      state "legs" { state "stand" { { to = "walk" } }, state "walk" { { to = "stand" } } },
      state "arms" { state "rest" { { to = "wave" } }, state "wave" {} },
    },
  }
  frame(m)
  expect("exit stand", "enter walk", "exit rest", "enter wave")
end)

test("descendants that survive their ancestor's change are not polled either", function()
  local m = start {
    state "both" {
      parallel = true,
      { to = "walk" },
      { action = note "later trigger" },
      state "legs" { state "stand" {}, state "walk" {} },
      state "arms" { { action = note "poll arms" } },
    },
  }
  frame(m)
  expect("exit stand", "enter walk")
  frame(m)
  expect("later trigger", "poll arms")
end)

test("a trigger with no change runs its action, and the poll goes on", function()
  local m = start {
    vars = { n = 0 },
    state "a" { { action = "n = 1" }, state "inner" { { when = "n == 1", to = "b" } } },
    state "b" {},
  }
  frame(m)
  expect("exit inner", "exit a", "enter b")
end)

test("the poll leaves a state whose own action moved the machine", function()
  local m = start { state "a" { { action = "go('b')" }, { action = note "stale" } }, state "b" {} }
  frame(m)
  expect("exit a", "enter b")
end)

test("after holds from within a microsecond of its time", function()
  for _, seconds in ipairs { 1, "2 - 1" } do
    local m = start { state "a" { { after = seconds, to = "b" } }, state "b" {} }
    frame(m, 1 - 2e-6)
    expect()
    frame(m, 1.5e-6)
    expect("exit a", "enter b")
  end
end)

test("sixty frames of a sixtieth make a second", function()
  local m = start { state "a" { { after = 1, to = "b" } }, state "b" {} }
  for _ = 1, 59 do frame(m, 1 / 60) end
  expect()
  frame(m, 1 / 60)
  expect("exit a", "enter b")
end)

test("after fires once per visit to its state", function()
  local m = start { state "a" { { after = 1, action = note "ring" }, { after = 0, action = note "now" } } }
  for _ = 1, 3 do frame(m, 0.5) end
  expect("now", "ring")
  m:go("a")
  for _ = 1, 3 do frame(m, 0.5) end
  expect("exit a", "enter a", "now", "ring")
end)

test("a spent after stays spent while its state is covered", function()
  local m = start { state "a" { { after = 1, push = "b" } }, state "b" { { pop = true } } }
  for _ = 1, 4 do frame(m, 1) end
  expect("pause a", "enter b", "exit b", "resume a")
end)

test("the chart's after fires once in the machine's life", function()
  local m = start { { after = 2, action = note "ring" }, state "a" {} }
  frame(m, 1)
  m:reset()
  frame(m, 1)
  m:reset()
  frame(m, 5)
  expect("exit a", "enter a", "ring", "exit a", "enter a")
end)

test("after is tested before when, and is not spent while when is false", function()
  local ready = false
  local m = start {
    state "a" { { after = 2, action = note "fired", when = function()
      add("asked")
      return ready
    end } },
  }
  frame(m, 1)
  expect()
  frame(m, 1)
  ready = true
  frame(m, 1)
  frame(m, 1)
  expect("asked", "asked", "fired")
end)

test("with on, after is only a guard", function()
  local m = start { state "a" { { on = "x", after = 1, action = note "x" } } }
  t.eq(m:send("x"), false)
  frame(m, 1)
  expect()
  m:send("x")
  m:send("x")
  expect("x", "x")
end)

test("a string after follows its variables", function()
  local m = start { vars = { delay = 5 }, state "a" { { after = "delay", to = "b" } }, state "b" {} }
  frame(m, 2)
  expect()
  m.vars.delay = 2
  frame(m)
  expect("exit a", "enter b")
end)

test("a change whose target is active is already there, and its action does not run", function()
  for _, always in ipairs { false, true } do
    local m = start {
      state "idle" {},
      state "outer" {
        { always = always, action = note "action", to = "two" },
        state "one" {},
        state "two" { { action = note "poll two" } },
      },
    }
    m:go("outer")
    if not always then frame(m) end
    expect("exit idle", "enter outer", "enter one", "exit one", "action", "enter two")
    frame(m)
    expect("poll two")
  end
end)

test("with reenter, or aimed at its own state, a change is never already there", function()
  local m = start { state "a" { { to = "inner", reenter = true }, state "inner" {} }, state "b" { { to = "b" } } }
  frame(m)
  expect("exit inner", "exit a", "enter a", "enter inner")
  m:go("b")
  forget()
  frame(m)
  expect("exit b", "enter b")
end)

test("an event is never already there", function()
  local m = start { state "outer" { { on = "x", to = "inner" }, state "inner" {} } }
  m:send("x")
  expect("exit inner", "enter inner")
end)

test("a change that is already there uses up its after", function()
  local m = start { state "outer" { { after = 1, to = "one" }, state "one" {}, state "two" {} } }
  frame(m, 1)
  m:go("two")
  frame(m, 1)
  expect("exit one", "enter two")
end)

test("a history target is already there while its parent is active", function()
  local m = start {
    { to = "last" },
    state "game" { state "last" { history = "shallow" }, state "one" {}, state "two" {} },
    state "other" {},
  }
  m:go("two")
  frame(m)
  m:go("other")
  forget()
  frame(m)
  expect("exit other", "enter game", "enter two")
end)

test("the higher rank keeps winning, and the search goes on past it", function()
  local m = start {
    vars = { hp = 0 },
    state "alive" {
      { when = "hp <= 0", to = "down" },
      { when = "hp < 20", to = "flee" },
      { action = note "action" },
      { when = "hp < -5", to = "gone" },
      state "well" {},
      state "flee" {},
      state "down" {},
    },
    state "gone" {},
  }
  frame(m)
  expect("exit well", "enter down")
  frame(m)
  expect("action")
  m.vars.hp = 10
  frame(m)
  expect("exit down", "enter flee")
  m.vars.hp = -10
  frame(m)
  frame(m)
  expect("exit flee", "enter down", "action", "exit down", "exit alive", "enter gone")
end)

test("all of the chart's later changes are passed over, but not its actions or the states'", function()
  local m = start {
    { to = "down" },
    { push = "other" },
    { pop = true },
    { reset = "other" },
    { action = note "chart action" },
    state "down" { { action = note "state action" } },
    state "other" {},
  }
  frame(m)
  expect("chart action", "state action")
end)

local function alarmed(change)
  return start {
    vars = { alarm = true },
    { when = "alarm", push = change },
    state "game" {},
    state "alert" {},
    state "menu" {},
    state "step" { run = "push('step') halt()" },
  }
end

test("the chart does not push again what is on top", function()
  local m = alarmed("alert")
  frame(m)
  frame(m)
  expect("pause game", "enter alert")
end)

test("the chart does not push again a step that is waiting on top", function()
  local m = alarmed("step")
  frame(m)
  frame(m)
  expect("pause game", "run step", "run step")
  t.eq(m:stack(), { "game", "step" })
end)

test("the chart does not push again while any state of its sequence is there", function()
  local m = alarmed { "alert", "menu" }
  frame(m)
  m:pop()
  frame(m)
  expect("pause game", "enter alert", "exit alert", "enter menu")
  m:pop()
  frame(m)
  expect("exit menu", "resume game", "pause game", "enter alert")
end)

test("a target lower on the stack is already there until the trigger has been found false", function()
  local m = alarmed("alert")
  frame(m)
  m:push("menu")
  forget()
  frame(m)
  expect()
  m.vars.alarm = false
  frame(m)
  m.vars.alarm = true
  frame(m)
  expect("pause menu", "enter alert")
  t.eq(m:stack(), { "game", "alert", "menu", "alert" })
end)

test("a lower copy counts, whoever put it there, if the trigger was last false before that", function()
  local m = alarmed("alert")
  m.vars.alarm = false
  frame(m)
  m:push("alert")
  m:push("menu")
  m.vars.alarm = true
  forget()
  frame(m)
  expect()
end)

test("a dead player's menu stays open", function()
  local m = start {
    vars = { hp = 0 },
    { when = "hp <= 0", to = "dead" },
    state "alive" {},
    state "dead" { { after = 1, push = "menu" } },
    state "menu" {},
  }
  for _ = 1, 4 do frame(m, 1) end
  expect("exit alive", "enter dead", "pause dead", "enter menu")
end)

test("a nested target lower on the stack is already there too", function()
  local m = start { { to = "down" }, state "game" { state "well" {}, state "down" {} }, state "menu" {} }
  frame(m)
  m:push("menu")
  frame(m)
  expect("exit well", "enter down", "pause down", "pause game", "enter menu")
end)

test("a state's own push is not aimed inside it, so it fires each time that it is polled", function()
  local m = start { state "a" { { push = "a" } } }
  frame(m)
  frame(m)
  t.eq(m:stack(), { "a", "a", "a" })
end)

t.done()
