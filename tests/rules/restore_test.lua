-- A restore among the other requests: when it is queued, and what it cuts short.
local t = require "harness"
local traced = require "traced"
local test, state, start, frame = traced.test, traced.state, traced.start, traced.frame
local add, note, expect, forget = traced.add, traced.note, traced.expect, traced.forget

test("a restore in a callback returns nothing, and waits until the change is complete", function()
  local save
  local m = start {
    state "a" { { on = "x", to = "b" } },
    state "b" { enter = function(_, m) add(select("#", m:restore(save)) .. " results") end, state "inner" {} },
  }
  save = m:save()
  m:send "x"
  expect("exit a", "enter b", "0 results", "enter inner")
  t.eq(m:state(), "a")
end)

test("a bad save is an error at the call, even in a callback", function()
  local function restore_badly(_, m) t.raises(function() m:restore { format = "other" } end, "format") end
  local m = start { state "a" { update = restore_badly, { to = "b" } }, state "b" {} }
  frame(m)
  expect("update a", "exit a", "enter b")
end)

test("a queued restore ends the frame", function()
  local save
  local m = start {
    { when = note "poll chart", to = "a" },
    state "a" { update = function(_, m) m:restore(save) end, state "inner" { update = true } },
    state "step" { run = "" },
  }
  m:push "step"
  save = m:save()
  forget()
  frame(m)
  expect("run step", "resume a", "resume inner", "update a")
  t.eq(m:stack(), { "a", "step" })
end)

test("from outside, restore discards the queue and acts at once", function()
  local m = start { budget = 5, state "a" { { on = "x", action = "note('x') send('x')" } } }
  local save = m:save()
  t.raises(function() m:send "x" end, "budget")
  forget()
  m:restore(save)
  frame(m)
  expect()
end)

t.done()
