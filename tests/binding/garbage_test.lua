-- A steady frame makes no garbage in Lua.
local t = require "harness"
local fsm = require "stackfsm"
local state = fsm.state

-- The compiler's own allocations would be counted.
local jit = rawget(_G, "jit")
if jit then jit.off() end

local function bytes_made_by(frame)
  collectgarbage()
  collectgarbage "stop"
  for _ = 1, 100 do frame() end
  local before = collectgarbage "count"
  for _ = 1, 1000 do frame() end
  local after = collectgarbage "count"
  collectgarbage "restart"
  return (after - before) * 1024
end

local chart = fsm.chart "steady" {
  vars = { x = 0, name = "oak", on = true },
  shared = { wind = 1 },
  functions = { pick = function(context) return context end },
  { on = "hit", action = "x += event.at.x + pick().x", push = "stunned" },
  state "a" {
    update = function(_, m, dt) m.vars.x = m.vars.x + dt * m.shared.wind end,
    draw = function() end,
    { when = function(_, m) return m:time() > 0.2 end, to = "b" },
  },
  state "b" { update = "x -= dt", { after = 0.2, to = "a" } },
  state "stunned" { enter = function() end, { after = 0, pop = true } },
  state "step" { run = function() end },
  state "waiting" { routine = function(_, m) while true do m:wait() end end },
}
local event, sequence = { at = { x = 1 } }, { "step", { "step", {} } }

t.test("the count sees garbage", function() t.ok(bytes_made_by(function() return {} end) > 0) end)

t.test("a machine's frames, events, requests and questions make none", function()
  local m = chart:new { context = { x = 1 } }
  t.eq(bytes_made_by(function()
    m:update(0.1)
    m:send("hit", event)
    m:update(0.1)
    m:send "unheard of"
    m:push(sequence)
    m:update(0.1)
    m:draw()
    return m:state(), m:is "a", m:peek(), m:can("hit", event), m:random(6), m:done(), m.vars.name, m.vars.on
  end), 0)
end)

t.test("a routine that waits, and a watcher, make none", function()
  local m = chart:new { watch = function() end }
  t.eq(bytes_made_by(function() m:update(0.1) end), 0)
  m:go "waiting"
  t.eq(bytes_made_by(function() m:update(0.1) end), 0)
end)

t.test("a crowd's frames, columns and loops make none", function()
  local crowd, xs, states = chart:crowd(), {}, {}
  for _ = 1, 20 do crowd:spawn { context = { x = 1 } } end
  t.eq(bytes_made_by(function()
    crowd.shared.wind = 2
    crowd:update(0.1)
    crowd:send("hit", event)
    crowd:update(0.1)
    crowd:set("x", crowd:get("x", xs))
    crowd:states(states)
    for m in crowd:each "a" do m.vars.x = 0 end
    return crowd:at(3), crowd:count "b", #crowd
  end), 0)
end)

t.test("machines and crowds that are made and dropped do not pile up", function()
  local small = fsm.chart "small" { state "a" {} }
  local function peak(count, make)
    local highest = 0
    for _ = 1, count do
      make(small)
      highest = math.max(highest, collectgarbage "count")
    end
    return highest
  end
  for _, make in ipairs { small.new, small.crowd } do
    collectgarbage()
    local early = peak(5000, make)
    t.ok(peak(50000, make) < 1.5 * early)
  end
end)

t.test("reading long texts leaves the collector running", function()
  local m = fsm.chart "c" { vars = { s = ("x"):rep(2000), text = "", k = 0 },
    fsm.state "a" { update = "k += 1; text = s .. k" } }:new()
  local ballast = {}
  for i = 1, 20000 do ballast[i] = { i } end
  collectgarbage()
  local before, most = collectgarbage "count", 0
  for _ = 1, 20000 do
    m:update(0)
    t.ok(#m.vars.text > 2000)
    most = math.max(most, collectgarbage "count")
  end
  t.ok(most < 6 * before and #ballast > 0, "40 MB of text was never collected")
end)

t.done()
