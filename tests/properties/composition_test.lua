-- A random chart that is made of parts and bases does just what its twin does, which is written out flat.
local t = require "harness"
local composition = require "random_composition"

local KINDS = "enter exit pause resume event unhandled trigger go push pop"

local function act(random, ...)
  local event = random() < 0.5 and composition.events[random(#composition.events)]
  local dt = random(3) / 8
  for _, runner in ipairs { ... } do
    if event then runner:send(event) else runner:update(dt) end
  end
end

-- The twin has one copy of a state's variables, however often that state is on the stack.
local function has_a_state_twice(machine)
  local seen = {}
  for _, name in ipairs(machine:stack()) do
    if seen[name] and name ~= "stun" then return true end
    seen[name] = true
  end
  return false
end

-- The twin's variables are all the chart's, so they are not put back to their defaults as their states exit.
local function expect_alike(made, composed, flat)
  t.eq({ composed:stack(), composed:state() }, { flat:stack(), flat:state() })
  for _, var in ipairs(made.vars) do
    local is_active = not var.state or flat:time(var.state)
    t.eq(composed.vars[var.full], is_active and flat.vars[var.twin] or var.default, var.full)
  end
end

t.test("alone, with Lua callbacks and routines; and no chart changes by being used or extended", function()
  local parts, notices = 0, 0
  t.for_seeds(150, function(seed)
    local random = t.random(seed)
    local made = composition.make(random, 0.5)
    local composed, flat = made.composed:new(), made.flat:new()
    local composed_trace, flat_trace = t.watch(composed, KINDS), t.watch(flat, KINDS)
    for _ = 1, 60 do
      act(random, composed, flat)
      if has_a_state_twice(flat) then break end
      local lines = composed_trace:take()
      notices = notices + #lines
      t.eq(lines, flat_trace:take())
      expect_alike(made, composed, flat)
    end
    for _, source in ipairs(made.sources) do t.eq(source.chart:describe(), source.description) end
    parts = parts + #made.sources - 1
  end)
  t.ok(os.getenv "SEEDS" or parts > 300 and notices > 10000, "the charts were too plain")
end)

t.test("in a crowd, with as many members by column", function()
  local by_column = 0
  t.for_seeds(100, function(seed)
    local random = t.random(seed)
    local made = composition.make(random, seed % 4 == 0 and 0.3 or 0)
    local composed, flat = made.composed:crowd(), made.flat:crowd()
    for x = 1, 12 do
      composed:spawn { vars = { x = x } }
      flat:spawn { vars = { x = x } }
    end
    for _ = 1, 40 do
      act(random, composed, flat)
      local is_comparable = true
      for member in flat:each() do is_comparable = is_comparable and not has_a_state_twice(member) end
      if not is_comparable then break end
      t.eq(composed:stats(), flat:stats())
      by_column = by_column + composed:stats().by_column
      for i = 1, #flat, 5 do expect_alike(made, composed:at(i), flat:at(i)) end
    end
  end)
  t.ok(os.getenv "SEEDS" or by_column > 10000, "too few ran by column")
end)

t.test("through a save at any moment", function()
  t.for_seeds(60, function(seed)
    local random = t.random(seed)
    local made = composition.make(random, 0)
    local composed, flat = made.composed:new(), made.flat:new()
    for _ = 1, 30 do
      act(random, composed, flat)
      if has_a_state_twice(flat) then break end
      composed = made.composed:restore(composed:save())
      expect_alike(made, composed, flat)
    end
  end)
end)

t.done()
