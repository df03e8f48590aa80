-- The methods that LuaJIT compiles do just what the classic ones do. Loops here are long enough to be compiled.
local t = require "harness"
local fsm = require "stackfsm"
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

t.done()
