-- The methods that LuaJIT compiles do just what the classic ones do. Loops here are long enough to be compiled.
local t = require "harness"
local fsm = require "stackfsm"
local random_chart = require "random_chart"
local state = fsm.state

local jit = rawget(_G, "jit")
local HOT = 300

local chart = fsm.chart "c" {
  vars = { n = 0, on = false, name = "x", odd = 0 },
  shared = { wind = 1 },
  state "a" { update = "n += wind * dt; odd = 0 / 0", { when = "on", to = "b" }, { on = "hit", push = "over" } },
  state "b" { { when = "not on", to = "a" }, { on = "fail", action = "n = random(n + 1, n)" },
    { on = "end", to = "end" } },
  state "over" { { after = 1, pop = true } },
  state "end" { final = true },
}

-- Runs `f` until it is compiled, and requires that no trace of it is cut short by a call of a classic function.
local function compiles(f)
  if not (jit and jit.status()) then return f() end
  local util, stitched, traces = require "jit.util", 0, 0
  local function note(what, number)
    if what ~= "stop" then return end
    traces = traces + 1
    if util.traceinfo(number).linktype == "stitch" then stitched = stitched + 1 end
  end
  jit.flush()
  jit.attach(note, "trace")
  f()
  jit.attach(note)
  t.ok(traces > 0, "nothing was compiled")
  t.eq(stitched, 0)
end

t.test("frames, changes, events, variables and `is` stay in the trace", function()
  local m, in_b, taken = chart:new(), 0, 0
  compiles(function()
    for i = 1, HOT do
      m.shared.wind, m.vars.on = 2, i % 3 == 1
      m:update(0.5)
      if m:is "b" and m.vars.on then in_b = in_b + 1 end
      if m:send "hit" then
        taken = taken + 1
        m:update(1)
      end
    end
  end)
  t.eq({ in_b, taken, m.vars.n }, { 100, 200, 200 })
end)

t.test("a member's variables and `is` stay in the trace", function()
  local crowd, sum = chart:crowd(), 0
  local m = crowd:spawn()
  compiles(function()
    for i = 1, HOT do
      m.vars.n = i
      if m:is "a" then sum = sum + m.vars.n end
    end
  end)
  crowd.shared.wind = 5
  t.eq({ sum, m.shared.wind }, { HOT * (HOT + 1) / 2, 5 })
end)

t.test("`state` and `time` stay in the trace, and follow a reload", function()
  local renumbered = fsm.chart "c" {
    state "first" {}, state "a" {}, state "both" { parallel = true, state "left" {}, state "right" {} },
  }
  local crowd = chart:crowd()
  local lone = chart:new()
  for owner, m in pairs { [crowd] = crowd:spawn(), [lone] = lone } do
    local seconds = 0
    local function add_up()
      for _ = 1, HOT do
        if m:state() == "a" then seconds = seconds + m:time() end
      end
    end
    m:update(0.5)
    m:state()
    compiles(add_up)
    owner:reload(renumbered)
    add_up()
    t.eq(seconds, HOT)
    m:go "both"
    t.eq({ m:state() }, { "left", "right" })
    t.eq(m:time "a", nil)
    m:pop()
    t.eq({ m:state(), m:time() }, {})
  end
end)

t.test("whatever is unusual gives the usual answer or error, at the caller's line", function()
  local m, closed = chart:new(), chart:new()
  closed:close()
  m:update(0)
  m:go "b"
  for expected, f in pairs {
    ["dt"] = function() m:update(-1) end,
    ["must be a number"] = function() m:update "1" end,
    ["too many arguments for 'update'"] = function() m:update(1, 2) end,
    ["as in m:update"] = function() m.update(1) end,
    ["no state 'c'"] = function() m:is "c" end,
    ["no variable 'q'"] = function() m.vars.q = 1 end,
    ["it is `shared`"] = function() local _ = m.vars.wind end,
    ["it is in `vars`"] = function() m.shared.n = 1 end,
    ["'on'"] = function() m.vars.on = 1 end,
    ["'n'"] = function() m.vars.n = true end,
    ["too many arguments for 'state'"] = function() m:state(1) end,
    ["the machine is closed"] = function() closed:state() end,
    ["machine is"] = function() closed:time() end,
    ["closed"] = function() closed:update(1) end,
    ["is closed"] = function() closed:is "a" end,
    ["machine is closed"] = function() local _ = closed.vars.n end,
  } do
    for _ = 1, HOT do t.raises(f, expected, "compiled_test.lua:" .. debug.getinfo(f, "S").linedefined) end
  end
  for _ = 1, HOT do
    t.raises(function() m:send "fail" end, "state 'b'", "empty")
    t.eq({ m.vars.name, m.vars.odd, m:send "nothing" }, { "x", 0 / 0, false, "unknown" })
    t.eq({ m:send "hit" }, { false, "unhandled" })
  end
  m:send "end"
  t.eq(m:update(1), false)
end)

t.test("a machine that gains a watcher, or a table of Lua's, is still served", function()
  local m, held = chart:new(), setmetatable({}, { __mode = "v" })
  for i = 1, HOT do
    held[i] = setmetatable({}, {})
    m:push("over", held[i])
    m:update(1)
  end
  for _ = 1, 2 do collectgarbage() end
  t.eq(next(held), nil)
  local trace = t.watch(m, "enter")
  for _ = 1, HOT do
    m:send "hit"
    m:update(1)
    trace:expect("enter over")
  end
end)

t.test("a restricted script that rewrites its machine gets errors, and no FFI", function()
  chart:new()
  local mod = assert(fsm.load_string [[
    local fsm = require "stackfsm"
    return fsm.chart "mod" { vars = { n = 0 }, fsm.state "a" { { on = "try", action = function(context, m)
      local other = m:chart():new()
      local fakes = { 8, "12345678", m.shared, m:chart(), setmetatable({}, { __metatable = getmetatable(m.vars) }) }
      for _, fake in ipairs(fakes) do
        other[1] = fake
        assert(not pcall(other.update, other, 1) and not pcall(other.is, other, "a"))
        assert(not pcall(other.send, other, "try"))
      end
      for _, value in next, m do assert(type(value) ~= "cdata") end
      context.has_ffi = pcall(require, "ffi")
    end } } }]])
  local m = mod:new()
  for _ = 1, HOT do m:send "try" end
  t.eq(m.context.has_ffi, false)
end)

-- Its callbacks do whatever the context says. It has run for long enough to be compiled.
local function puppet()
  local function update(context, m, dt, data) return context.update(m, dt, data) end
  local m = fsm.chart "puppet" {
    vars = { n = 0 },
    state "a" { update = update, { when = function(context, m, event) return context.when(m, event) end, to = "b" },
      state "inner" { update = "n += 1" } },
    state "b" {},
  }:new { context = { update = function() end, when = function() end } }
  for _ = 1, HOT do m:update(0) end
  return m
end

t.test("a frame of Lua functions stays in the trace, however many it has", function()
  local body = { parallel = true }
  for i = 1, 3 do
    body[i] = state("r" .. i) { update = function(context, _, dt) context.sum = context.sum + dt end,
      { when = function(context) return context.sum < 0 end, to = "idle" } }
  end
  local m = fsm.chart "c" { state "all" (body), state "idle" {} }:new { context = { sum = 0 } }
  for _ = 1, 10 do m:update(0) end
  compiles(function()
    for _ = 1, HOT do m:update(0.5) end
  end)
  t.eq({ m.context.sum, m:time "all" }, { HOT * 1.5, HOT / 2 })
end)

t.test("callbacks get the usual arguments, and their requests, halts and answers count", function()
  local m, seen = puppet(), {}
  m.context = {
    update = function(self, dt, data)
      seen = { self == m, dt, data, self:time(), (pcall(self.update, self, 1)) }
      self:halt()
    end,
    when = error,
  }
  m:update(2)
  t.eq({ seen, m.vars.n }, { { true, 2, nil, 2, false }, HOT })
  for _, case in ipairs {
    { update = function(self) t.eq(self:go "b", nil) end },
    { when = function(_, event) return event == nil and 0 end },
  } do
    m = puppet()
    for key, f in pairs(case) do m.context[key] = f end
    t.eq({ m:update(1), m:state() }, { true, "b" })
  end
  m = puppet()
  m.context.update = function(self) self:close() end
  t.eq({ m:update(1), tostring(m) }, { false, "closed machine" })
end)

t.test("a callback's error is raised once the frame is over", function()
  local m, problem = puppet(), {}
  m.context.update = function() error("oops") end
  t.raises(function() m:update(1) end, "chart 'puppet', state 'a': ", "oops", "stack traceback")
  m.context.update = function() error(problem) end
  t.ok(select(2, pcall(m.update, m, 1)) == problem)
  m.context.update, m.context.when = function() end, function(self) return self:go "b" or true end
  t.raises(function() m:update(1) end, "a condition cannot")
  t.eq({ m.vars.n, m:state() }, { HOT + 3, "inner" })
end)

t.test("a machine that a coroutine drives cannot yield from a callback", function()
  t.eq(coroutine.wrap(function()
    local m = puppet()
    m.context.update = coroutine.yield
    t.raises(function() m:update(1) end, "yield")
    t.eq(m.vars.n, HOT + 1)
    return "ended"
  end)(), "ended")
end)

t.test("machines that update each other too deeply fail, and then work", function()
  local machines = {}
  for i = 1, 250 do machines[i] = puppet() end
  for i = 1, 249 do machines[i].context.update = function() machines[i + 1]:update(1) end end
  t.raises(function() machines[1]:update(1) end, "stack overflow")
  for i = 249, 1, -1 do
    machines[i].context.update = function() end
    machines[i]:update(1)
  end
end)

t.test("a stack overflow of the caller's own leaves the machine whole", function()
  local m = puppet()
  m.context.update = function(self) self:send "nothing" end
  local function dive() return 1 + dive(m:update(0)) end
  t.raises(dive, "overflow")
  local ok, problem = pcall(m.update, m, 0)
  if not ok then t.contains(problem, "cut short") end
  t.eq(m:update(0), true)
end)

t.test("a yield is an error too if the main thread drove the machine before, though it may come late", function()
  local m = puppet()
  m.context.update = coroutine.yield
  local thread = coroutine.create(m.update)
  local has_yielded, problem = coroutine.resume(thread, m, 1)
  m.context.update = function() end
  if has_yielded then
    t.raises(function() m:update(1) end, "state 'a'", "cut short")
    problem = select(2, coroutine.resume(thread))
  end
  t.contains(problem, "yield")
  t.eq({ m:update(1), m.vars.n }, { true, HOT + 2 })
end)

t.test("frames of random charts are the same as a watched machine's, which are all run by the core", function()
  t.for_seeds(150, function(seed)
    local sample, random = random_chart.make(seed, { faults = false }), t.random(seed)
    if not pcall(sample.chart.new, sample.chart, { seed = 1, context = { trace = {} } }) then return end
    local m, watched = sample.chart:new { seed = 1, context = { trace = {} } },
      sample.chart:new { seed = 1, context = { trace = {} }, watch = function() end }
    for _ = 1, 150 do
      local call = random() < 0.8 and { "update", 0.125 } or random_chart.call(sample, random)
      t.eq(random_chart.apply(m, call), random_chart.apply(watched, call))
      t.eq({ m.context, random_chart.view(sample, m) }, { watched.context, random_chart.view(sample, watched) })
      m.context.trace, watched.context.trace = {}, {}
    end
  end)
end)

t.test("a chart of strings may have Lua functions from a part or a base, and they use the part's names", function()
  local gun = fsm.chart "gun" { vars = { ammo = 0 }, state "ready" { tags = { "armed" },
    update = function(_, m) m.vars.ammo = m.vars.ammo + (m:is "ready" and 1 or 0) end } }
  local mech = fsm.chart "mech" { vars = { ammo = -1 }, state "arm" { use = gun } }
  local m, heir = mech:new(), fsm.chart "heir" { extends = gun }:new()
  for _ = 1, HOT do
    m:update(0)
    heir:update(0)
  end
  t.eq({ m.vars["arm.ammo"], m.vars.ammo, heir.vars.ammo }, { HOT, -1, HOT })
  compiles(function()
    for _ = 1, HOT do assert(heir:is "armed") end
  end)
end)

t.done()
