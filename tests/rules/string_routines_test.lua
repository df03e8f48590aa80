-- Routines that are strings, as a machine runs them.
local t = require "harness"
local traced = require "traced"
local test, state, start, frame, expect = traced.test, traced.state, traced.start, traced.frame, traced.expect

test("a string routine waits, calls, keeps its locals, and is done", function()
  local m = start {
    vars = { total = 0 },
    state "a" {
      routine = [[
        local bonus = 10; local word = 'sum '
        wait(1)
        while true do
          local answer = call('ask', total)
          if answer == 'stop' then break end
          total += answer + bonus
        end
        note(word .. total)
      ]],
      { on = "done.a", to = "b" },
    },
    state "ask" { { on = "answer", pop = true } },
    state "b" {},
  }
  frame(m, 1)
  m:send("answer", 1)
  m:send("answer", 2)
  traced.forget()
  m:send("answer", "stop")
  expect("exit ask", "resume a", "sum 23", "exit a", "enter b")
end)

test("each copy of a state has its own place and locals", function()
  local m = start {
    state "down" { routine = "local n = data or 2; if n > 0 then call('down', n - 1) end; wait(1); note(n); pop()" },
  }
  t.eq(#m:stack(), 3)
  for n = 0, 2 do
    frame(m, 1)
    t.eq(#m:stack(), 2 - n)
  end
end)

test("a routine that is left starts from the top on the next visit", function()
  local m = start { state "a" { routine = "local n = 1; note('top'); wait(1); note('end')" } }
  frame(m, 0.5)
  m:go("a")
  frame(m, 0.5)
  expect("exit a", "enter a", "top")
end)

test("each turn of a loop counts against the budget", function()
  local m = start {
    budget = 50,
    state "a" {},
    state "spin" { routine = "while true do end", { on = "done.spin", to = "a" } },
  }
  t.raises(function() m:go("spin") end, "budget", "'spin'")
  frame(m, 1)
  t.eq(m:state(), "spin")
end)

t.done()
