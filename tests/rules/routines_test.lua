-- Routines: when they start, go on and end.
local t = require "harness"
local traced = require "traced"
local test, state, start, frame = traced.test, traced.state, traced.start, traced.frame
local add, note, expect, forget = traced.add, traced.note, traced.expect, traced.forget

test("a routine starts once the change is complete, before the machine settles", function()
  local m = start {
    { on = "x", action = note "x" },
    state "idle" {},
    state "outer" { enter = "send('x')", routine = function(_, m, data)
      add("routine " .. data)
      m:wait()
    end, state "inner" {} },
  }
  m:go("outer", "data")
  expect("exit idle", "enter outer", "enter inner", "routine data", "x")
end)

test("wait goes on after the state's update, before its children's", function()
  local m = start {
    state "a" {
      update = true,
      routine = function(_, m)
        m:wait()
        add("one frame")
        m:wait(2)
        add("two seconds")
        m:wait(100)
      end,
      state "inner" { update = true },
    },
  }
  frame(m, 1)
  expect("update a", "one frame", "update inner")
  frame(m, 1)
  expect("update a", "update inner")
  frame(m, 1)
  expect("update a", "two seconds", "update inner")
end)

test("a routine goes on at most once a frame, and not in the frame that started it", function()
  local m = start {
    state "boot" { run = "push('a')" },
    state "a" { routine = function(_, m)
      while true do
        add("tick")
        m:wait(0)
      end
    end },
  }
  frame(m, 5)
  expect("run boot", "enter a", "tick")
  frame(m, 5)
  expect("tick")
end)

test("a covered routine's wait stands still", function()
  local m = start {
    state "a" { routine = function(_, m)
      m:wait(2)
      add("woke")
    end },
    state "menu" {},
  }
  frame(m, 1)
  m:push("menu")
  frame(m, 10)
  m:pop()
  forget()
  frame(m, 0.5)
  expect()
  frame(m, 0.5)
  expect("woke")
end)

local function asking(dialog)
  return start {
    state "idle" {},
    state "talk" {
      { on = "popped.ask", action = note "popped" },
      routine = function(_, m)
        add("answer " .. tostring(m:call("ask", "why")))
        m:wait()
      end,
      state "inner" {},
    },
    state "ask"(dialog),
    state "menu" {},
  }
end

test("call pushes, and returns the pop's result once the state resumes", function()
  local m = asking { enter = function(_, _, data) add(data) end }
  m:go("talk")
  expect("exit idle", "enter talk", "enter inner", "pause inner", "pause talk", "enter ask", "why")
  m:push("menu")
  m:pop("not this")
  forget()
  m:pop("because")
  expect("exit ask", "resume talk", "resume inner", "answer because", "popped")
end)

test("calling a step returns nothing once it has run", function()
  local m = asking { run = true }
  m:go("talk")
  forget()
  frame(m)
  expect("run ask", "resume talk", "resume inner", "answer nil")
end)

test("a routine's end sends done for its state", function()
  local m = start { state "a" { routine = function(_, m) m:wait() end, { on = "done.a", to = "b" } }, state "b" {} }
  frame(m)
  expect("exit a", "enter b")
end)

test("a routine's requests wait until it yields", function()
  local m = start {
    state "a" { routine = function(_, m)
      m:wait()
      m:go("b")
      add("asked")
      m:wait()
      add("never")
    end },
    state "b" {},
  }
  frame(m)
  frame(m)
  expect("asked", "exit a", "enter b")
end)

test("a routine is cancelled before exit, which closes its to-be-closed variables", function()
  local routine = load [[
    local closed = ...
    return function(_, m)
      local guard <close> = setmetatable({}, { __close = closed })
      m:wait(10)
    end]]
  if not routine then t.skip("this Lua has no to-be-closed variables") end
  local m = start { state "a" { routine = routine(note "closed"), state "inner" {} }, state "b" {} }
  m:go("b")
  expect("exit inner", "closed", "exit a", "enter b")
  m:go("a")
  m:push("b")
  forget()
  m:close()
  expect("exit b", "exit inner", "closed", "exit a")
end)

test("each visit and each copy on the stack has a routine of its own", function()
  local m = start {
    state "a" { routine = function(_, m, name)
      for i = 1, 9 do
        m:wait()
        add((name or "first") .. " " .. i)
      end
    end },
  }
  frame(m)
  m:push("a", "second")
  frame(m)
  m:go("a", "third")
  frame(m)
  m:pop()
  frame(m)
  expect("first 1", "pause a", "enter a", "second 1", "exit a", "enter a", "third 1", "exit a", "resume a", "first 2")
end)

test("routines in two regions run side by side", function()
  local function counting(name)
    return state(name) { routine = function(_, m)
      m:wait()
      add(name)
    end }
  end
  frame(start { state "both" { parallel = true, counting "left", counting "right" } })
  expect("left", "right")
end)

test("a routine that fails has ended, but is not done", function()
  local m = start {
    state "a" { { on = "done.a", to = "b" }, routine = function(_, m)
      m:wait()
      error("oops")
    end },
    state "b" {},
  }
  t.raises(function() frame(m) end, "oops", "'a'", "routines_test.lua")
  frame(m)
  expect()
end)

test("wait and call are errors outside a routine", function()
  local m = start { state "a" { update = function(_, m) m:wait() end } }
  t.raises(function() m:wait(1) end, "routine")
  t.raises(function() m:call("a") end, "routine")
  t.raises(function() frame(m) end, "routine")
  t.eq(m:stack(), { "a" })
end)

t.done()
