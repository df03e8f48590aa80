-- Machines, crowds and charts that are closed, collected or revived in any order, and calls from odd places.
local t = require "harness"
local fsm = require "stackfsm"
local state = fsm.state

local function collect()
  for _ = 1, 4 do collectgarbage() end
end

local function busy_chart()
  return fsm.chart "busy" {
    vars = { n = 0, text = "" },
    functions = { make = function(_, n) return { n = n, text = "t" .. n } end },
    state "a" {
      data = { list = { 1, 2 } },
      update = function(_, m, _, data) data.last, m.vars.n = {}, m.vars.n + 1 end,
      { on = "hit", action = "text = make(event.at.x).text", push = "b" },
    },
    state "b" {
      routine = function(_, m, data)
        m:wait()
        m:pop(m:call("c", { data }))
      end,
    },
    state "c" { run = function(_, m, data) m:send("other", data) end },
  }
end

t.test("a machine is collected, whatever of its own refers to it", function()
  local watched = setmetatable({}, { __mode = "k" })
  local function make(in_crowd)
    local m
    local chart = fsm.chart "c" {
      functions = { me = function() return m end },
      state "a" { enter = function() return m end, update = "local x = me()" },
      state "b" { routine = function() m:wait(100) end },
    }
    m = in_crowd and chart:crowd():spawn() or chart:new()
    m.context.me = m
    m:watch(function() return m end)
    m:update()
    m:push("b", { m })
    watched[m], watched[chart] = true, true
  end
  for i = 1, 100 do make(i % 2 == 0) end
  collect()
  t.eq(next(watched), nil)
end)

t.test("collection runs no callback", function()
  local exits = 0
  local chart = fsm.chart "c" { state "a" { exit = function() exits = exits + 1 end } }
  chart:new()
  chart:crowd():spawn()
  collect()
  t.eq(exits, 0)
end)

t.test("a held value lives as long as its state, and no longer", function()
  local watched = setmetatable({}, { __mode = "v" })
  local m = fsm.chart "c" { state "a" {}, state "b" {} }:new()
  watched[1] = {}
  m:push("b", watched[1])
  collect()
  t.ok(watched[1])
  m:pop()
  collect()
  t.eq(watched[1], nil)
end)

t.test("a closed member is collected while its crowd lives", function()
  local watched = setmetatable({}, { __mode = "v" })
  local crowd = fsm.chart "c" { state "a" { { on = "die", action = function(_, m) m:close() end } } }:crowd()
  watched[1], watched[2], watched[3] = crowd:spawn(), crowd:spawn(), crowd:spawn()
  watched[1]:close()
  watched[2]:send "die"
  collect()
  t.eq({ watched[1] == nil, watched[2] == nil, watched[3] == nil, #crowd }, { true, true, false, 1 })
end)

t.test("a closed member never stands for a later one", function()
  local crowd = busy_chart():crowd()
  local old = crowd:spawn()
  local vars = old.vars
  old:close()
  local new = crowd:spawn()
  t.raises(function() vars.n = 5 end, "closed")
  t.raises(function() old:update() end, "closed")
  old:close()
  t.eq({ new.vars.n, #crowd }, { 0, 1 })
end)

t.test("a machine, its variables or a member alone keeps the rest alive", function()
  local m, vars, shared = busy_chart():new(), busy_chart():new().vars, busy_chart():crowd().shared
  local member = busy_chart():crowd():spawn()
  collect()
  m:update()
  member:update()
  t.eq({ m.vars.n, member.vars.n, vars.n }, { 1, 1, 0 })
  t.raises(function() return shared.n end, "it is in `vars`")
end)

t.test("objects that a finaliser revives are closed, or work", function()
  for _, finaliser_first in ipairs { true, false } do
    local revived, early
    local function make()
      local objects = {}
      local function revive()
        revived, early = objects, { pcall(objects.m.update, objects.m) }
      end
      objects.guard = finaliser_first and t.on_collection(revive)
      objects.chart = busy_chart()
      objects.m, objects.crowd = objects.chart:new(), objects.chart:crowd()
      objects.member = objects.crowd:spawn()
      objects.snapshot = objects.m:snapshot()
      objects.m:send("hit", { at = { x = 1 } })
      objects.guard = objects.guard or t.on_collection(revive)
    end
    make()
    collect()
    t.ok(type(early[1]) == "boolean")
    t.raises(function() revived.m:update() end, "closed")
    t.raises(function() return revived.member.vars.n end, "closed")
    t.raises(function() revived.crowd:spawn() end, "closed")
    t.raises(function() revived.chart:new() end, "collected")
    t.raises(function() busy_chart():new():snapshot(revived.snapshot) end, "collected")
    revived.m:close()
    revived.member:close()
    revived.crowd:close()
  end
end)

t.test("a callback may close its machine, its crowd and others, and collect", function()
  local crowd
  local trace = t.trace()
  local chart = fsm.chart "c" {
    state "a" {
      update = function(_, m)
        m:close()
        if crowd then crowd:close() end
        collect()
      end,
      exit = trace:note "exit",
    },
  }
  t.eq(chart:new():update(), false)
  trace:expect "exit"
  crowd = chart:crowd()
  for _ = 1, 3 do crowd:spawn() end
  crowd:update()
  trace:expect("exit", "exit", "exit")
  t.raises(function() crowd:update() end, "the crowd is closed")
end)

t.test("everything works under a collector that never rests", function()
  local function play(round)
    local chart = busy_chart()
    local crowd = chart:crowd()
    for _, m in ipairs { chart:new(), crowd:spawn() } do
      t.on_collection(function() pcall(m.state, m) end)
      m:update()
      m:send("hit", { at = { x = round } })
      t.eq({ m.vars.text, m:state() }, { "t" .. round, "b" })
      for _ = 1, 4 do m:update() end
      t.eq(m:stack(), { "a" })
      m:restore(m:save())
      m:restore(m:snapshot())
    end
  end
  t.with_restless_collector(function() t.for_seeds(10, play) end)
end)

t.test("a machine outlives the coroutines that made and used it", function()
  local m
  coroutine.wrap(function() m = busy_chart():new() end)()
  coroutine.wrap(function() m:send("hit", { at = { x = 1 } }) end)()
  for _ = 1, 4 do
    collect()
    coroutine.wrap(function() m:update() end)()
  end
  t.eq(m:stack(), { "a" })
end)

t.test("a yield in a callback is an error, and the next call works", function()
  local m = fsm.chart "c" { state "a" { { on = "e", action = function() coroutine.yield() end, to = "b" } },
    state "b" {} }:new()
  local _, problem = coroutine.resume(coroutine.create(function() m:send "e" end))
  t.contains(problem, "yield", "state 'a'")
  t.eq(m:state(), "b")
end)

t.test("a routine cannot wait from a coroutine or a callback of its own", function()
  local function fails(routine, ...)
    t.raises(function() fsm.chart "c" { state "a" { routine = routine } }:new() end, ...)
  end
  fails(function(_, m) coroutine.wrap(function() m:wait() end)() end, "not in a coroutine that it made")
  fails(function(_, m) ("x"):gsub(".", function() m:wait() end) end, "C-call boundary")
  fails(function(_, m) fsm.chart "d" { state "b" { enter = function() m:wait() end } }:new() end, "own routines")
end)

t.test("a routine's coroutine that a script resumed is a fault, not a crash", function()
  local thread
  local m = fsm.chart "c" { state "a" { routine = function(_, m) thread = coroutine.running() m:wait() end } }:new()
  coroutine.resume(thread)
  t.raises(function() m:update() end, "something else resumed")
  m:close()
end)

t.test("machines that call each other too deeply fail, and then work", function()
  local function pass(context) context.next:send "go" end
  for _, body in ipairs {
    { { on = "go", action = pass } },
    { { on = "go", action = "pass()" } },
    { { on = "go", to = "b" }, state "idle" {}, state "b" { routine = pass } },
  } do
    local chart = fsm.chart "link" { functions = { pass = pass }, state "a" (body) }
    local last = fsm.chart "end" { state "a" {} }:new()
    local m = last
    for _ = 1, 1000 do m = chart:new { context = { next = m } } end
    t.raises(function() m:send "go" end, "stack overflow")
    m.context.next = last
    t.eq(m:send "go", true)
  end
end)

t.test("a routine that a finaliser has resumed goes on afterwards", function()
  local m = fsm.chart "c" {
    vars = { n = 0 },
    state "a" { routine = function(_, machine) for n = 1, 3 do machine:wait() machine.vars.n = n end end },
  }:new()
  t.on_collection(function() m:update() end)
  collect()
  m:update()
  t.eq(m.vars.n, 2)
end)

t.test("a text is read whole, though a finaliser replaces it", function()
  for _, length in ipairs { 100, 5000 } do
    local m = fsm.chart "c" { vars = { text = "" }, state "a" {} }:new()
    t.with_restless_collector(function()
      for round = 1, 300 do
        m.vars.text = ("a"):rep(length) .. round
        t.on_collection(function() m.vars.text = "b" end)
        local text = m.vars.text
        t.ok(text == "b" or text == ("a"):rep(length) .. round)
      end
    end)
  end
end)

t.test("a save whose encode closes the machine can still be restored", function()
  local chart = fsm.chart "c" { state "a" {}, state "b" {} }
  local m = chart:new()
  m:push("b", { print })
  local save = m:save { encode = function() return m:close() or "print" end }
  t.eq(chart:restore(save, { decode = function() return print end }):stack(), { "a", "b" })
end)

t.test("a machine that was made from a revived chart, just before that was finalised, does not crash", function()
  local m
  local function make()
    local chart = busy_chart()
    t.on_collection(function() m = chart:new() end)
  end
  make()
  collect()
  t.ok(m:snapshot())
end)

t.test("fsm.live lists what is open, oldest first, and keeps nothing alive", function()
  local chart = fsm.chart "listed" { state "a" {} }
  local function listed()
    local names = {}
    for _, object in ipairs(fsm.live()) do
      if object:chart() == chart then names[#names + 1] = tostring(object) end
    end
    return names
  end
  local kept, expected = {}, {}
  for i = 1, 40 do
    kept[i] = i % 2 == 0 and chart:crowd() or chart:new()
    if i % 2 == 0 then kept[i]:spawn() end
    if i % 3 == 0 then kept[i]:close() else expected[#expected + 1] = tostring(kept[i]) end
  end
  t.eq(listed(), expected)
  for i = 2, 40 do kept[i] = nil end
  for _ = 1, 3 do collectgarbage() end
  t.eq(listed(), { tostring(kept[1]) })
  t.contains(select(2, fsm.load_string 'require "stackfsm".live()'), "live")
end)

t.done()
