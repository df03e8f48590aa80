-- A steady frame makes no Lua garbage.
local fsm = require "stackfsm"
local t = require "harness"
local state = fsm.state

local function nothing() end

local function expect_no_garbage(frame)
  if rawget(_G, "jit") then rawget(_G, "jit").off() end
  collectgarbage()
  collectgarbage("stop")
  for _ = 1, 50 do frame() end
  local before = collectgarbage("count")
  for _ = 1, 500 do frame() end
  local made = collectgarbage("count") - before
  collectgarbage("restart")
  t.eq(made * 1024, 0, "bytes of garbage")
end

local chart = fsm.chart "sample" {
  vars = { n = 0, word = "text" },
  functions = { twice = function(_, n) return n * 2 end },
  { on = "hit", action = "n = twice(event.damage)", push = "stunned" },
  state "a" { enter = nothing, update = nothing, draw = nothing, { after = 1, to = "b" }, state "inner" {} },
  state "b" { update = "n += dt", exit = nothing, { when = function() return true end, to = "a" } },
  state "stunned" { update = nothing, { after = 1, pop = true } },
  state "step" { run = nothing },
  state "looping" { routine = function(_, m)
    while true do m:wait() end
  end },
}

t.test("frames, events, pushes and questions", function()
  local m, event, sequence = chart:new(), { damage = 1 }, { "step", "step" }
  expect_no_garbage(function()
    m:send("hit", event)
    m:push(sequence)
    for _ = 1, 6 do m:update(0.5) end
    m:draw()
    m.vars.n = m.vars.n + #m.vars.word + m:time() + m:random()
    return m:state(), m:is("a"), m:peek(), m:can("hit", event)
  end)
end)

t.test("a waiting routine", function()
  local m = chart:new()
  m:go("looping")
  expect_no_garbage(function() m:update(1) end)
end)

t.test("a crowd's frames and columns", function()
  local crowd, out, states = chart:crowd(), {}, {}
  for _ = 1, 20 do crowd:spawn() end
  expect_no_garbage(function()
    crowd:update(0.5)
    crowd:set("n", crowd:get("n", out))
    crowd:states(states)
  end)
end)

t.done()
