-- When a machine may be saved and restored, and what it then remembers. Each test runs alone and in a crowd.
local saving = require "saving"
local t = require "harness"
local traced = require "traced"
local state, expect = traced.state, traced.expect

local function both_ways(name, body)
  traced.test(name .. ": save", function() body(function(m) return saving.cjson(m:save()) end) end)
  traced.test(name .. ": snapshot", function() body(function(m) return m:snapshot() end) end)
end

both_ways("timers, covered and waiting entries come back, and the old stack goes, with no callback", function(copy)
  local m = traced.start {
    state "level" { { after = 1, action = "note('timer')" }, { after = 0.25, action = "note('early')" } },
    state "menu" { { on = "close", pop = true } },
    state "toast" { run = "note(data.text)" },
  }
  traced.frame(m, 0.75)
  m:push { "menu", { "toast", { text = "saved" } } }
  local saved = copy(m)
  m:reset("menu")
  m:push("menu")
  traced.forget()
  m:restore(saved)
  expect()
  t.eq({ m:stack(), m:time("level") }, { { "level", "toast", "menu" }, 0.75 })
  m:send("close")
  traced.frame(m, 0.125)
  traced.frame(m, 0.125)
  expect("exit menu", "run toast", "saved", "resume level", "timer")
end)

both_ways("history, and a change of the chart's that is already there", function(copy)
  local m = traced.start {
    vars = { paused = false },
    { when = "paused", push = "menu" },
    state "play" {
      state "walk" {}, state "ride" { state "trot" {}, state "gallop" {} }, state "last" { history = "deep" },
    },
    state "menu" {},
    state "options" {},
  }
  m:go("gallop")
  m:go("options")
  m.vars.paused = true
  traced.frame(m)
  m:push("options")
  local saved = copy(m)
  m:reset("walk")
  m:go("options")
  m:restore(saved)
  traced.frame(m)
  t.eq(m:stack(), { "options", "menu", "options" })
  m:go("last")
  t.eq(m:state(), "gallop")
end)

both_ways("inside a step, it holds what follows the step", function(copy)
  local saved
  local m = traced.start {
    state "level" { { on = "saved", action = "note(event.slot)" }, { on = "popped.ask", action = "note(event)" } },
    state "ask" {},
    state "checkpoint" {
      run = function(_, m)
        m:push { { "say", "one" }, { "say", "two" } }
        m:send("unheard of")
        saved = copy(m)
      end,
    },
    state "say" { run = "note(data)" },
  }
  m:push { "ask", "checkpoint", { "say", "three" } }
  m:pop("yes")
  traced.forget()
  traced.frame(m)
  local rest = { "run say", "one", "run say", "two", "run say", "three", "resume level", "yes" }
  expect("run checkpoint", t.unpack(rest))
  m:restore(saved)
  expect()
  traced.frame(m)
  expect(t.unpack(rest))
end)

both_ways("between act and poll", function(copy)
  local m = traced.start {
    state "a" { update = "go('b')" },
    state "b" { { when = "true", to = "c" } },
    state "c" { { when = "dt == 0.5", to = "a" } },
  }
  m:act(0.5)
  local fresh = copy(m)
  m:update()
  m:act(0.5)
  local timed = copy(m)
  m:restore(fresh)
  m:poll()
  t.eq(m:state(), "b")
  m:restore(timed)
  m:poll()
  t.eq(m:state(), "a")
end)

both_ways("a restore in a callback waits its turn, ends the frame, and keeps later requests", function(copy)
  local saved
  local m = traced.start {
    vars = { n = 0 },
    state "old" { update = true, { on = "loaded", action = "note('loaded')" } },
    state "new" {
      update = function(_, m)
        m:send("first")
        m:restore(saved)
        m:send("loaded")
        m.vars.n = 5
        t.eq(m:state(), "inner")
      end,
      { on = "first", action = "note('first')" },
      state "inner" { update = true },
    },
  }
  saved = copy(m)
  m:go("new")
  traced.forget()
  traced.frame(m, 1)
  expect("update new", "first", "loaded")
  t.eq({ m:state(), m:time(), m.vars.n }, { "old", 0, 0 })
end)

both_ways("a running routine is an error that names its state, and a finished one stays so", function(copy)
  local m = traced.start {
    state "scene" { state "talk" { routine = function(_, m) traced.add("start") m:wait(1) end } },
    state "menu" {},
  }
  t.raises(function() copy(m) end, "the routine of the state 'talk' is running")
  m:push("menu")
  t.raises(function() copy(m) end, "the routine of the state 'talk' is running")
  m:pop()
  traced.frame(m, 1)
  local saved = copy(m)
  m:reset()
  traced.forget()
  m:restore(saved)
  traced.frame(m, 1)
  traced.frame(m, 1)
  expect()
end)

both_ways("in any other callback it is refused", function(copy)
  local refusals = 0
  local function attempt(_, m)
    t.raises(function() copy(m) end, "only between calls, or inside a step")
    refusals = refusals + 1
  end
  local m = traced.start {
    state "a" { update = attempt, exit = attempt, { when = attempt } }, state "step" { run = "" },
  }
  traced.frame(m)
  m:watch(function(kind) if kind == "push" or kind == "run" then attempt(nil, m) end end)
  m:push("step")
  m:go("step")
  traced.frame(m)
  t.eq(refusals, 5)
end)

both_ways("a waiting close is refused rather than lost", function(copy)
  local m = traced.start { state "quit" { run = function(_, m) m:close() copy(m) end } }
  t.raises(function() traced.frame(m) end, "'close' is waiting")
end)

both_ways("after a runaway, the queue is saved, and a restore discards it", function(copy)
  local m = traced.start {
    budget = 10, vars = { n = 0 }, state "a" { { on = "x", action = "n += 1 if n < 15 then send('x') end" } },
  }
  local calm = copy(m)
  t.raises(function() m:send("x") end, "budget")
  local cut_short = copy(m)
  m:restore(calm)
  traced.frame(m)
  t.eq(m.vars.n, 0)
  m:restore(cut_short)
  traced.frame(m)
  t.eq(m.vars.n, 15)
end)

both_ways("the context and the watcher stay", function(copy)
  local m = traced.start({ state "a" { { when = "true", to = "b" } }, state "b" {} }, { context = { mine = true } })
  local saved = copy(m)
  local watched = t.watch(m)
  m:restore(saved)
  traced.frame(m)
  watched:expect("exit a", "enter b")
  t.ok(m.context.mine)
end)

traced.test("a bad save is an error at the call, even in a callback", function()
  local m = traced.start { state "a" { update = function(_, m) m:restore { format = 1 } end } }
  t.raises(function() traced.frame(m) end, "'chart' is missing")
end)

t.test("restore takes all that dkjson's decode returns", function()
  local json, chart = require "dkjson", saving.chart { state "a" {} }
  local text = json.encode(chart:new():save())
  chart:restore(json.decode(text)):restore(json.decode(text))
  t.raises(function() chart:restore(json.decode(text:sub(1, -2))) end, "a save")
end)

t.done()
