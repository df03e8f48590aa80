-- Lateness, `every`, `held`, timers that are drawn once, and `since`.
local t = require "harness"
local traced = require "traced"
local fsm = require "stackfsm"
local test, state, start, frame, expect = traced.test, traced.state, traced.start, traced.frame, traced.expect

local function frames(m, count, dt)
  for _ = 1, count do frame(m, dt) end
end

test("a repeat of 0.1 s fires 600 times a minute at any frame rate", function()
  for _, rate in ipairs { 25, 60, 144 } do
    local m = start {
      vars = { loops = 0, periods = 0, waits = 0 },
      fsm.state "all" {
        parallel = true,
        fsm.state "a" { fsm.state "loop" { { after = 0.1, action = "loops += 1", to = "loop" } } },
        fsm.state "b" { { every = 0.1, action = "periods += 1" } },
        fsm.state "c" { routine = "while true do wait(0.1); waits += 1 end" },
      },
    }
    frames(m, 60 * rate, 1 / rate)
    t.eq({ m.vars.loops, m.vars.periods, m.vars.waits }, { 600, 600, 600 }, rate)
  end
end)

test("what a timer enters starts as late as the timer was, and so does what settling enters", function()
  local m = start {
    state "a" { { after = 1, to = "b" } },
    state "b" { { always = true, push = "c", when = "not active('c')" } },
    state "c" { state "inner" {} },
  }
  frame(m, 1.25)
  t.eq({ m:time("b"), m:time("c"), m:time("inner") }, { 0.25, 0.25, 0.25 })
  m:go("inner")
  t.eq(m:time("inner"), 0)
end)

test("a timer that its condition held back hands on nothing", function()
  local m = start { vars = { go = false }, state "a" { { after = 1, when = "go", to = "b" } }, state "b" {} }
  frame(m, 1.25)
  m.vars.go = true
  frame(m, 0.5)
  t.eq({ m:state(), m:time() }, { "b", 0 })
end)

test("a state that a timer uncovers is not adjusted", function()
  local m = start { state "a" {}, state "stun" { { after = 1, pop = true } } }
  frame(m, 0.5)
  m:push("stun")
  frame(m, 1.25)
  t.eq({ m:state(), m:time() }, { "a", 0.5 })
end)

test("a child's timer that came due first goes before its parent's", function()
  local m = start {
    state "attack" { { after = 0.5, to = "idle" }, state "swing" { { after = 0.45, to = "hit" } }, state "hit" {} },
    state "idle" {},
  }
  if traced.runner(m) == m then
    m:act(0.6)
    t.eq(m:peek(), "hit")
    m:poll()
  else
    frame(m, 0.6)
  end
  expect("exit swing", "enter hit", "exit hit", "exit attack", "enter idle")
  t.near(m:time(), 0.1)
end)

test("other triggers keep their rank over timers", function()
  local m = start {
    state "a" { { when = "true", to = "c" }, state "inner" { { after = 0.1, to = "b" } } },
    state "b" {},
    state "c" {},
  }
  frame(m, 1)
  t.eq(m:state(), "c")
end)

test("a stall leaves no debt", function()
  local m = start { vars = { n = 0 }, fsm.state "a" { { after = 0.1, action = "n += 1", to = "a" } } }
  frame(m, 10)
  frames(m, 10, 0.001)
  t.eq(m.vars.n, 2)
end)

test("every fires as often as a long frame needs, in turn with other timers", function()
  local m = start {
    state "a" {
      { after = 0.7, to = "b" },
      { every = 0.25, action = "note('tick')" },
      { after = 0.3, action = "note('once')" },
    },
    state "b" {},
  }
  frame(m, 2)
  expect("tick", "once", "tick", "exit a", "enter b")
end)

test("every passes over a period in which its condition is false, and stands still while covered", function()
  local m = start {
    vars = { n = 0, on = false },
    state "a" { { every = 1, when = "on", action = "n += 1" } },
    state "b" {},
  }
  frame(m, 1.5)
  m.vars.on = true
  m:push("b")
  frame(m, 7)
  m:pop()
  frame(m, 0.25)
  t.eq(m.vars.n, 0)
  frame(m, 0.25)
  t.eq(m.vars.n, 1)
end)

test("the periods of every count against the budget, and none is lost", function()
  local m = start { budget = 100, vars = { n = 0 }, state "a" { { every = 1, action = "n += 1" } } }
  t.raises(function() frame(m, 150) end, "budget", "'a'")
  frame(m, 0)
  t.eq(m.vars.n, 150)
end)

test("a period that turns out not to be positive fails", function()
  local m = start { vars = { period = 0 }, state "a" { { every = "period", action = "note('tick')" } } }
  t.raises(function() frame(m, 1) end, "'every'", "more than 0", "'a'")
  m.vars.period = 0.5
  frame(m, 0)
  expect("tick", "tick")
end)

test("held counts from the first true poll, starts over after a false one, and fires once for each stretch", function()
  local m = start { vars = { on = true, n = 0 }, state "a" { { when = "on", held = 1, action = "n += 1" } } }
  local function poll(on, dt)
    m.vars.on = on
    frame(m, dt)
    return m.vars.n
  end
  t.eq({ poll(true, 5), poll(true, 0.75), poll(false, 0.25), poll(true, 0.5), poll(true, 0.5) }, { 0, 0, 0, 0, 0 })
  t.eq({ poll(true, 0.5), poll(true, 9), poll(false, 1), poll(true, 1), poll(true, 1) }, { 1, 1, 1, 1, 2 })
end)

test("held hands on its lateness, and peek does not start it", function()
  local m = start { vars = { seen = false }, state "a" { { when = "not seen", held = 1, to = "b" } }, state "b" {} }
  t.eq(m:peek(), nil)
  frame(m, 0.5)
  frame(m, 1.25)
  t.eq({ m:state(), m:time() }, { "b", 0.25 })
end)

test("a random time is drawn once for each visit", function()
  local m = start { vars = { n = 0 }, fsm.state "a" { { after = "1 + 2 * random()", action = "n += 1", to = "a" } } }
  frames(m, 20000, 0.01)
  t.ok(m.vars.n > 90 and m.vars.n < 110, m.vars.n) -- drawn at each poll, it would be about 170
end)

test("a function gives the seconds once, after enter; any other string is read at each poll", function()
  local m = start {
    vars = { patience = 5 },
    state "a" { { after = traced.note("drawn", 1), to = "b" } },
    state "b" { { after = "patience", to = "a" } },
  }
  frames(m, 2, 0.5)
  frame(m, 1)
  m.vars.patience = 1.5
  frame(m, 0.5)
  expect("exit a", "enter b", "exit b", "enter a", "drawn")
end)

test("since is infinite at first, 0 while the state is active, and counts while it is covered", function()
  local m = start {
    vars = { seconds = 0 },
    update = "seconds = since('ground')",
    state "air" {},
    state "ground" {},
  }
  local function since(dt)
    frame(m, dt)
    return m.vars.seconds
  end
  t.eq(since(1), math.huge)
  m:go("ground")
  t.eq(since(1), 0)
  m:push("air")
  t.eq({ since(1), since(0.5) }, { 1, 1.5 })
  m:pop()
  t.eq(since(1), 0)
  m:go("air")
  t.eq(since(0.25), 0.25)
end)

test("comparisons with time and since forgive a microsecond", function()
  local m = start {
    state "a" { { when = "time >= 1", to = "b" } },
    state "b" { { when = "since('a') >= 1", to = "a" } },
  }
  frames(m, 10, 0.1)
  t.eq(m:state(), "b")
  frames(m, 10, 0.1)
  t.eq(m:state(), "a")
end)

test("a wait hands on its lateness, and the first counts from its state's time 0", function()
  local m = start {
    state "a" { { after = 1, to = "b" } },
    state "b" { routine = function(_, m) m:wait(1) end, { on = "done.b", to = "c" } },
    state "c" {},
  }
  frame(m, 1.5)
  frame(m, 0.75)
  t.eq({ m:state(), m:time() }, { "c", 0.25 })
end)

test("a wait that follows a wait for the next frame counts from that frame", function()
  local m = start { state "a" { routine = "wait(); wait(1); note('over')" } }
  frame(m, 5)
  frame(m, 0.5)
  expect()
  frame(m, 0.5)
  expect("over")
end)

t.test("a crowd runs all these by column", function()
  local crowd = fsm.chart "timed" {
    vars = { n = 0, period = 2 },
    buffer = { jump = 0.1 },
    fsm.state "a" {
      routine = "while true do wait(3); n += 1 end",
      defer = { "later" },
      { every = "period", action = "n += 1" },
      { when = "n > 2 and since('b') > 1", held = 50, to = "b" },
      { after = "20 + random()", to = "b" },
    },
    fsm.state "b" { { on = { "jump", "later" }, to = "a" } },
  }:crowd()
  for _ = 1, 100 do crowd:spawn() end
  crowd:send("later")
  for _ = 1, 10 do
    crowd:update(1)
    t.eq(crowd:stats().by_row, 0)
  end
  t.eq(crowd:at(100).vars.n, 8)
end)

t.done()
