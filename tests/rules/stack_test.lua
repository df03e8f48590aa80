-- The stack: pushes, pops, waiting entries and steps.
local t = require "harness"
local traced = require "traced"
local test, state, start, frame = traced.test, traced.state, traced.start, traced.frame
local add, note, expect, forget = traced.add, traced.note, traced.expect, traced.forget

local function scenes(extra)
  local body = {
    state "game" { update = true, state "level" {}, { on = "x", action = note "game x" } },
    state "menu" { update = true, state "page" {} },
    state "a" {},
    state "b" {},
    state "c" {},
  }
  for _, item in ipairs(extra or {}) do body[#body + 1] = item end
  return start(body)
end

test("only top-level states can be pushed", function()
  local m = scenes()
  t.raises(function() m:push("page") end, "page", "top-level")
  t.raises(function() m:push { "a", "page" } end, "page", "top-level")
  expect()
  t.eq(m:stack(), { "game" })
end)

test("a push pauses innermost first, and a pop resumes outermost first", function()
  local m = scenes()
  m:push("menu")
  expect("pause level", "pause game", "enter menu", "enter page")
  m:pop()
  expect("exit page", "exit menu", "resume game", "resume level")
end)

test("a sequence enters its first state, and the others as they come up", function()
  local m = scenes()
  m:push { "a", "b", "c" }
  expect("pause level", "pause game", "enter a")
  t.eq(m:stack(), { "game", "c", "b", "a" })
  m:pop()
  expect("exit a", "enter b")
  m:pop()
  m:pop()
  expect("exit b", "enter c", "exit c", "resume game", "resume level")
end)

test("an empty sequence does nothing", function()
  local m = scenes()
  m:push {}
  expect()
  t.eq(m:stack(), { "game" })
end)

test("one state may be on the stack many times, each with its own time and data", function()
  local m = start { state "a" { resume = function(_, _, data) add(tostring(data)) end } }
  frame(m, 1)
  m:push("a", "second")
  frame(m, 2)
  m:push("a", "third")
  t.eq({ m:stack(), m:time("a") }, { { "a", "a", "a" }, 0 })
  forget()
  m:pop()
  expect("exit a", "resume a", "second")
  t.eq(m:time("a"), 2)
  m:pop()
  expect("exit a", "resume a", "nil")
  t.eq(m:time("a"), 1)
end)

local function heard(label) return function(_, _, event) add(label .. " " .. tostring(event)) end end

test("a pop sends its result to the entry that it uncovers", function()
  local m = start { state "shop" { { on = "popped.ask", action = heard "answer" } }, state "ask" {} }
  m:push("ask")
  forget()
  m:pop("yes")
  expect("exit ask", "resume shop", "answer yes")
end)

test("a pop's result passes waiting entries, and reaches the nearest entered one when it wakes", function()
  local m = start {
    state "shop" { { on = "popped.ask", action = heard "shop" } },
    state "ask" {},
    state "next" { { on = "popped.ask", action = heard "next" } },
  }
  m:push { "ask", "next" }
  forget()
  m:pop("yes")
  expect("exit ask", "enter next")
  m:pop()
  expect("exit next", "resume shop", "shop yes")
end)

test("with no entered entry under it, a pop's result is an ordinary event", function()
  local m = start {
    initial = false,
    { on = "popped.next", action = heard "chart" },
    state "ask" {},
    state "next" { { on = "popped.ask", action = heard "next" } },
  }
  m:push { "ask", "next" }
  m:pop(1)
  m:pop(2)
  expect("enter ask", "exit ask", "enter next", "next 1", "exit next", "chart 2")
end)

test("popping the last entry leaves an empty stack, and popping that does nothing", function()
  local m = start { state "a" {} }
  m:pop()
  expect("exit a")
  t.eq({ m:stack(), m:done(), m:state() }, { {}, true })
  m:pop()
  frame(m)
  expect()
  m:push("a")
  expect("enter a")
  t.eq(m:done(), false)
end)

test("covered states get no updates, events or time", function()
  local m = scenes()
  frame(m, 1)
  m:push("menu")
  forget()
  frame(m, 5)
  t.eq({ m:send("x") }, { false, "unhandled" })
  expect("update menu")
  t.eq({ m:time("game"), m:time("level"), m:time("menu") }, { 1, 1, 5 })
end)

test("a paused state exits without resuming, and a waiting one is never entered", function()
  local m = scenes()
  m:push { "a", "b" }
  forget()
  m:reset("c")
  expect("exit a", "exit level", "exit game", "enter c")
end)

test("steps run only inside a frame", function()
  local m = scenes { state "step" { run = true } }
  m:push("step")
  m:send("x")
  expect("pause level", "pause game")
  t.eq(m:state(), "step")
  frame(m)
  expect("run step", "resume game", "resume level", "update game")
end)

test("single pushes run last first, and a sequence in reading order", function()
  local m = start { initial = false, state "one" { run = true }, state "two" { run = true } }
  m:push("one")
  m:push("two")
  frame(m)
  expect("run two", "run one")
  m:push { "one", "two" }
  frame(m)
  expect("run one", "run two")
end)

test("a step is off the stack when it runs", function()
  local m = scenes { state "look" { run = function(_, m) add(table.concat(m:stack(), " ")) end } }
  m:push { "look", "a" }
  forget()
  frame(m)
  expect("run look", "game a", "enter a")
end)

test("a step waits by pushing itself and halting, and what is under it sleeps on", function()
  local m = scenes {
    state "wait" { run = function(_, m, left, dt)
      if left <= dt then return end
      m:push("wait", left - dt)
      m:halt()
    end },
  }
  m:push("wait", 2)
  forget()
  frame(m, 1)
  expect("run wait")
  frame(m, 1)
  expect("run wait", "resume game", "resume level", "update game")
end)

test("a step's pop removes the entry under it, which does not wake", function()
  local m = scenes { state "leave" { run = "pop()" } }
  m:push("a")
  m:push("leave")
  forget()
  frame(m)
  expect("run leave", "exit a", "resume game", "resume level", "update game")
end)

test("a step's pop removes a waiting entry without entering it", function()
  local m = scenes { state "skip" { run = "pop()" } }
  m:push { "skip", "a", "b" }
  forget()
  frame(m)
  expect("run skip", "enter b")
end)

test("a step's go replaces the entry under it, which does not wake", function()
  local m = scenes { state "leave" { run = "go('a')" } }
  m:push("leave")
  forget()
  frame(m)
  expect("run leave", "exit level", "exit game", "enter a")
  t.eq(m:stack(), { "a" })
end)

test("a step's push keeps the entry under it asleep", function()
  local m = scenes { state "open" { run = "push('a')" } }
  m:push("open")
  forget()
  frame(m)
  expect("run open", "enter a")
end)

test("a step's event wakes the entry under it", function()
  local m = scenes { state "tell" { run = "send('x') push('a')" } }
  m:push("tell")
  forget()
  frame(m)
  expect("run tell", "resume game", "resume level", "game x", "pause level", "pause game", "enter a")
end)

test("a step's go to a state inside the entry wakes it first", function()
  local m = start { state "game" { state "one" {}, state "two" {} }, state "advance" { run = "go('two')" } }
  m:push("advance")
  forget()
  frame(m)
  expect("run advance", "resume game", "resume one", "exit one", "enter two")
end)

local function wounded(target)
  local m = start {
    vars = { hp = 1 },
    { always = true, when = "hp <= 0", to = target },
    state "game" { state "well" {}, state "hurt" {} },
    state "dead" {},
    state "strike" { run = "hp = 0" },
  }
  m:push("strike")
  forget()
  frame(m)
end

test("the chart's always triggers come before the entry under a step wakes", function()
  wounded("dead")
  expect("run strike", "exit well", "exit game", "enter dead")
end)

test("a chart's always trigger that aims inside the sleeping entry wakes it first", function()
  wounded("hurt")
  expect("run strike", "resume game", "resume well", "exit well", "enter hurt")
end)

test("with a step on top, events reach only the chart", function()
  local m = scenes { state "step" { run = true }, { on = "x", action = note "chart x" } }
  m:push("step")
  forget()
  t.eq(m:send("x"), true)
  expect("chart x")
end)

test("a step sends no popped event", function()
  local m = start { state "a" { { on = "popped.step", action = note "popped" } }, state "step" { run = true } }
  m:push("step")
  frame(m)
  expect("pause a", "run step", "resume a")
end)

test("a step may be the initial state, or the target of a change", function()
  local m = start { state "boot" { run = "push('a')" }, state "a" { { on = "x", to = "boot" } } }
  t.eq(m:stack(), { "boot" })
  frame(m)
  expect("run boot", "enter a")
  m:send("x")
  expect("exit a")
  t.eq(m:stack(), { "boot" })
end)

-- Nothing watches this machine, so it takes the quick way through its steps.
t.test("the name that an entry was pushed as ends with the step that it became", function()
  local fsm = require "stackfsm"
  local m = fsm.chart "c" {
    vars = { heard = "" },
    fsm.state "game" {
      { on = "popped.menu", action = "heard = 'menu'" },
      { on = "popped.later", action = "heard = 'later'" },
    },
    fsm.state "menu" {},
    fsm.state "close" { run = "halt()" },
    fsm.state "later" { run = "halt()" },
  }:new()
  m:push { "menu", "later" }
  m:go "close"
  m:update(0)
  t.eq(m:state(), "later")
  m:pop()
  t.eq({ m:state(), m.vars.heard }, { "game", "later" })
end)

t.done()
