-- A random chart that is made of parts and bases does just what its twin does, which is written out flat.
local t = require "harness"
local fsm = require "stackfsm"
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
  t.for_seeds(60, function(seed)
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

-- Bodies whose keys and few names are drawn with no regard for the rules, over charts that were made in the same way.
local function careless_body(random, charts, depth)
  local function pick(...) return (select(random(select("#", ...)), ...)) end
  local function name() return pick("a", "b", "c", "a.a", "a.b", "b.a", "a.a.b") end
  local function chart() return charts[random(#charts)] end
  local keys = {
    function() return "vars", { [pick("x", "y", "a.x")] = pick(1, 2, 3, true) } end,
    function() return "enter", pick("x = 1", "if false then send('e') end", "a.x = y", "f()", "", false) end,
    function() return "extends", depth == 0 and chart() or true end,
    function() return "initial", name() end,
    function() return "buffer", pick({ e = 1 }, { e = false }) end,
  }
  local more = depth == 0 and { function() return pick("imports", "sends"), { pick("f", "e") } end } or {
    function() return "use", chart() end,
    function() return "use", chart() end,
    function() return "connect", { [pick("x", "e", "b", "f", "a.x")] = pick("x", "y", "c", "e") } end,
    function() return pick("parallel", "final", "opaque"), true end,
    function() return pick("history", "run", "tags"), pick("deep", "") end,
    function() return pick("use", "vars"), false end,
  }
  local body = { extends = depth == 0 and random() < 0.5 and chart() or nil }
  for _ = 1, random(0, 2) do
    local list = pick(keys, more)
    local key, value = list[random(#list)]()
    body[key] = value
  end
  if random() < 0.3 then body[1] = { on = pick("e", "e.*", "popped.a"), [pick("to", "to", "push")] = name() } end
  for _ = 1, depth == 0 and random(2) or random(0, 2 - depth) do
    body[#body + 1] = fsm.state(name())(careless_body(random, charts, depth + 1))
  end
  return body
end

t.test("any mixture is refused with its reasons, or else runs and saves", function()
  local composed = 0
  t.for_seeds(40, function(seed)
    local random = t.random(seed)
    local charts = { fsm.chart "first" { vars = { x = 0 }, sends = "e", fsm.state "a" {}, fsm.state "b" {} } }
    for _ = 1, 150 do
      local reasons = {}
      local chart, problem = fsm.load_string("local chart = fsm.chart 'c' (body) return chart", {
        env = { fsm = fsm, body = careless_body(random, charts, 0) },
        functions = { f = type, e = type },
        report = function(reason) reasons[#reasons + 1] = reason end,
      })
      t.eq(problem, reasons[1])
      if chart then
        local m = chart:new()
        m:send("e")
        m:update(1)
        t.eq({ chart:restore(m:save()):state() }, { m:state() })
        charts[#charts + 1] = chart
        composed = composed + (chart:describe().extends and 1 or 0)
      else
        t.contains(problem, ": ")
      end
    end
  end)
  t.ok(os.getenv "SEEDS" or composed > 200, "too few were accepted")
end)

t.done()
