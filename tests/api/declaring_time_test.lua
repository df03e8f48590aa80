-- Declaring timers, buffers and deferred events: what is refused, what `describe` gives, and how they compose.
local t = require "harness"
local fsm = require "stackfsm"
local state = fsm.state

local function refused(body, ...)
  t.raises(function() return fsm.chart "c" { vars = { x = 0 }, state "a"(body) } end, "state 'a'", ...)
end

t.test("timers that make no sense are refused, with the reason", function()
  for _, seconds in ipairs { 0, -1, 0 / 0 } do
    refused({ { every = seconds } }, "'every' must be more than 0 seconds")
  end
  refused({ { held = 1 } }, "'held' needs a 'when'")
  refused({ { held = -1, when = "x > 0" } }, "'held' must be 0 or more seconds")
  refused({ { after = 1, every = 1 } }, "at most one timer")
  refused({ { on = "x", every = 1 } }, "'every' is tried once a frame, so it cannot go with 'on'")
  refused({ { always = true, when = "x > 0", held = 1 } }, "cannot go with 'always'")
  refused({ { every = {} } }, "'every' must be a number, or a string or a function")
  refused({ { every = "nope" } }, "in 'every'", "no variable 'nope'")
  refused({ enter = "wait(1)" }, "in 'enter'", "routine")
  refused({ update = "while x < 1 do x += 1 end" }, "in 'update'", "routine")
end)

t.test("so are wrong buffers and deferred events", function()
  refused({ buffer = { jump = 0 } }, "'jump' must be kept for more than 0 seconds")
  refused({ buffer = { jump = "soon" } }, "'jump' must be kept for more than 0 seconds")
  refused({ buffer = { "jump" } }, "as in { jump = 0.1 }")
  refused({ defer = { jump = true } }, "in 'defer'")
  refused({ defer = "*" }, "takes names and patterns")
  refused({ run = "", defer = "x" }, "makes a step, which cannot have 'defer'")
  refused({ final = true, buffer = { x = 1 } }, "nothing runs in a top-level final state")
end)

t.test("a timer's function is asked once for each visit, and must give a number", function()
  local asked = 0
  local function seconds(context, m, data)
    asked = asked + 1
    return context.scale and context.scale * m.vars.n * data
  end
  local chart = fsm.chart "c" { state "a" { vars = { n = 2 }, data = 3, { after = seconds, to = "b" } }, state "b" {} }
  local m = chart:new { context = { scale = 0.5 } }
  for _, expected in ipairs { "a", "a", "b" } do
    m:update(1)
    t.eq(m:state(), expected)
  end
  t.eq(asked, 1)
  t.raises(function() chart:new() end, "must return a number of seconds")
end)

t.test("describe gives them", function()
  local described = fsm.chart "c" {
    vars = { x = 0 },
    buffer = { jump = 0.25 },
    state "a" {
      defer = { "late" },
      routine = "wait(1)",
      { every = 0.5 },
      { held = "x", when = "x > 0" },
      { after = function() return 1 end },
    },
  }:describe()
  local a, triggers = described.states[1], described.triggers
  t.eq(described.buffer, { { event = "jump", seconds = 0.25 } })
  t.eq({ a.defer, a.callbacks.routine.code }, { { "late" }, "wait(1)" })
  t.eq({ triggers[1].every, triggers[2].held.code }, { 0.5, "x" })
  t.contains(triggers[3].after.file, "declaring_time_test.lua")
end)

t.test("buffers are merged by `extends`, and a part's are its state's, under connected names", function()
  local function kept(described)
    local list = {}
    for i, item in ipairs(described.buffer or {}) do list[i] = item.event .. "=" .. item.seconds end
    return table.concat(list, " ")
  end
  local base = fsm.chart "base" { buffer = { dash = 0.5, jump = 0.5, roll = 0.5 }, state "a" { defer = "jump" } }
  local child = fsm.chart "child" { extends = base, buffer = { dash = 0.25, roll = false } }
  t.eq(kept(child:describe()), "dash=0.25 jump=0.5")
  t.eq(kept(fsm.chart "c" { extends = child, buffer = false }:describe()), "")
  local outer = fsm.chart "outer" { state "p" { use = child, connect = { jump = "hop" }, buffer = { dash = 0.125 } } }
  local states = outer:describe().states
  t.eq({ kept(states[1]), states[2].defer }, { "dash=0.125 hop=0.5", { "hop" } })
  t.eq({ outer:new():send("hop") }, { false, "kept" })
end)

t.done()
