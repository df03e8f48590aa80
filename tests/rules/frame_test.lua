-- What one frame does, and in what order.
local t = require "harness"
local traced = require "traced"
local test, state, start, frame = traced.test, traced.state, traced.start, traced.frame
local add, note, expect, forget = traced.add, traced.note, traced.expect, traced.forget

test("a frame runs steps, then updates, then the poll, then steps again", function()
  local m = start {
    update = note "update chart",
    { action = note "poll chart" },
    state "outer" {
      update = "note('time ' .. time)",
      { action = note "poll outer" },
      state "inner" { update = true, { push = "step" } },
    },
    state "step" { run = true },
  }
  frame(m, 2)
  expect("update chart", "update outer", "time 2", "update inner", "poll chart", "poll outer",
    "pause inner", "pause outer", "run step", "resume outer", "resume inner")
end)

test("every time is advanced before the first update runs", function()
  local m = start { update = function(_, m) add(m:time("inner") .. "") end, state "outer" { state "inner" {} } }
  frame(m, 0.5)
  expect("0.5")
end)

test("a state entered during the call gets no time, update or poll", function()
  local m = start { state "boot" { run = "push('a')" }, state "a" { update = true, { action = note "poll a" } } }
  frame(m, 1)
  expect("run boot", "enter a")
  t.eq(m:time("a"), 0)
  frame(m, 1)
  expect("update a", "poll a")
end)

test("a state entered between frames runs in the next one", function()
  local m = start { state "a" {}, state "b" { update = true, { action = note "poll b" } } }
  m:go("b")
  frame(m, 1)
  expect("exit a", "enter b", "update b", "poll b")
end)

test("a state resumed during the call is updated but not polled", function()
  local m = start { state "a" { update = true, { action = note "poll a" } }, state "step" { run = true } }
  m:push("step")
  frame(m, 1)
  expect("pause a", "run step", "resume a", "update a")
  t.eq(m:time("a"), 1)
end)

test("a state that has exited meanwhile is passed over, and its parent is not", function()
  local m = start {
    state "outer" {
      update = "go('two')",
      { action = note "poll outer" },
      state "one" { update = true, { action = note "poll one" } },
      state "two" { update = true, { action = note "poll two" } },
    },
  }
  frame(m)
  expect("update outer", "exit one", "enter two", "poll outer")
end)

test("a state that was entered again meanwhile is passed over", function()
  local m = start { state "outer" { update = "go('one')", state "one" { update = true, { action = note "poll" } } } }
  frame(m, 1)
  expect("update outer", "exit one", "enter one")
  t.eq(m:time("one"), 0)
end)

test("a state that has been covered meanwhile is passed over", function()
  local m = start {
    { action = note "poll chart" },
    state "outer" { update = "push('menu')", { action = note "poll" }, state "inner" { update = true } },
    state "menu" { update = true },
  }
  frame(m)
  expect("update outer", "pause inner", "pause outer", "enter menu", "poll chart")
end)

test("an entry that an update uncovers waits for the next frame", function()
  local m = start { state "game" { update = true, { action = note "poll" } }, state "menu" { update = "pop()" } }
  m:push("menu")
  forget()
  frame(m, 1)
  expect("update menu", "exit menu", "resume game")
  t.eq(m:time("game"), 0)
end)

test("after a halt the chart still updates and polls, but no state or step runs", function()
  local m = start {
    update = note "update chart",
    { action = note "poll chart" },
    state "a" { update = true, { action = note "poll a" } },
    state "stop" { run = "halt()" },
    state "next" { run = true },
  }
  m:push { "stop", "next", "stop" }
  forget()
  frame(m, 1)
  expect("run stop", "update chart", "poll chart")
  frame(m, 1)
  expect("run next", "run stop", "resume a", "update chart", "poll chart")
  t.eq(m:time("a"), 0)
  frame(m, 1)
  expect("update chart", "update a", "poll chart", "poll a")
end)

test("a halt in an update stops the later updates and polls", function()
  local m = start { state "outer" { update = "halt()", { action = note "poll" }, state "inner" { update = true } } }
  frame(m)
  expect("update outer")
end)

test("a halt in a polled action stops the rest of the poll", function()
  local m = start { state "outer" { { action = "halt()" }, state "inner" { { action = note "poll" } } } }
  frame(m)
  expect()
end)

test("a halt outside a frame does nothing", function()
  local m = start { state "a" { update = true, { on = "x", action = "halt()" } } }
  m:halt()
  m:send("x")
  frame(m)
  expect("update a")
end)

test("polling moves a region at most once a frame", function()
  local m = start { state "a" { { to = "b" } }, state "b" { { to = "c" } }, state "c" {} }
  frame(m)
  expect("exit a", "enter b")
  frame(m)
  expect("exit b", "enter c")
end)

test("one button press is never seen by two standing states in a row", function()
  local m = start {
    vars = { pressed = true },
    state "game" { { when = "pressed", push = "menu" } },
    state "menu" { { when = "pressed", pop = true } },
  }
  frame(m)
  expect("pause game", "enter menu")
  frame(m)
  expect("exit menu", "resume game")
end)

test("act is the frame up to the poll, and poll is the rest", function()
  local m = start { state "a" { update = true, { when = "dt == 2", push = "step" } }, state "step" { run = true } }
  m:act(2)
  expect("update a")
  m:poll()
  expect("pause a", "run step", "resume a")
end)

test("poll passes over a state that act entered, but alone it polls every running state", function()
  local m = start { state "a" { update = "go('b')" }, state "b" { { action = note "poll b" } } }
  m:act()
  m:poll()
  expect("update a", "exit a", "enter b")
  m:poll()
  expect("poll b")
end)

test("a halt in act lasts through its poll", function()
  local m = start { state "a" { update = "halt()", { action = note "poll" } } }
  m:act()
  m:poll()
  expect("update a")
  m:poll()
  expect("poll")
end)

test("act after act starts a new frame", function()
  local m = start { state "a" { update = "go('b') halt()" }, state "b" { update = true } }
  m:act()
  m:act()
  expect("update a", "exit a", "enter b", "update b")
end)

test("the loop can be written out with act, peek and go", function()
  local m = start {
    vars = { n = 0 },
    state "a" { update = "n += 1", { when = "n >= 2", to = "b" } },
    state "b" { update = true },
  }
  for _ = 1, 3 do
    m:act(1)
    local target = m:peek()
    if target then m:go(target) end
  end
  expect("update a", "update a", "exit a", "enter b", "update b")
end)

t.done()
