-- Members that affect each other: the order of their callbacks, closing, spawning, and the budget.
local fsm = require "stackfsm"
local t = require "harness"
local state = fsm.state

local function take(_, m)
  m.shared.coins = m.shared.coins - 1
  m.vars.won = true
end

-- Members are in three states, which ask in three ways whether there is a coin to take.
local looter = fsm.chart "looter" {
  vars = { won = false },
  shared = { coins = 0 },
  state "by function" { { when = function(_, m) return m.shared.coins > 0 end, action = take } },
  state "by string" { { when = "coins > 0", action = function(_, m) if m.shared.coins > 0 then take(_, m) end end } },
  state "by update" { update = function(_, m) if m.shared.coins > 0 then take(_, m) end end },
}

t.test("the first members win, whoever is watched, and after a save or a rewind", function()
  local places = { "by update", "by string", "by function" }
  local ways = {
    function() end,
    function(crowd) crowd:at(1):watch(function() end) end,
    function(crowd) crowd:at(7):record() end,
    function(crowd) crowd:changes() end,
    function(crowd) crowd:restore(crowd:save()) end,
    function(crowd) crowd:restore(crowd:snapshot()) end,
  }
  for way, disturb in ipairs(ways) do
    local crowd = looter:crowd()
    for _ = 1, 9 do crowd:spawn() end
    for i = 9, 1, -1 do crowd:at(i):go(places[i % 3 + 1]) end
    disturb(crowd)
    crowd.shared.coins = 4
    crowd:update(0)
    t.eq(crowd:get("won"), { true, true, true, true, false, false, false, false, false }, "way " .. way)
  end
end)

t.test("what a callback sees of a later member does not depend on whether that is watched", function()
  local crowd, seen
  local chart = fsm.chart "pair" {
    vars = { x = 0 },
    state "look" { update = function() seen = { crowd:at(2):state(), crowd:at(2).vars.x } end },
    state "run" { update = "x += 1", { when = "x > 0", to = "rest" } },
    state "rest" {},
  }
  for _, watch in ipairs { false, function() end } do
    crowd = chart:crowd()
    crowd:spawn()
    crowd:spawn { initial = "run", watch = watch or nil }
    crowd:update(0)
    t.eq({ seen, crowd:states() }, { { "run", 1 }, { "look", "rest" } })
  end
end)

local function counted(open, callbacks)
  return fsm.chart "counted" {
    vars = { size = 0 },
    state "alive" {
      enter = function(context, m)
        open[context] = true
        if callbacks.enter then callbacks.enter(context, m) end
      end,
      exit = function(context, m)
        t.ok(open[context])
        open[context] = nil
        if callbacks.exit then callbacks.exit(context, m) end
      end,
      update = callbacks.update,
      { on = "hello", action = function() error("on purpose") end },
    },
  }
end

t.test("a member that several others close in one frame leaves once", function()
  local open = {}
  local function kill(context) if context.target then context.target:close() end end
  local crowd = counted(open, { update = kill }):crowd()
  local victim = crowd:spawn()
  for _ = 1, 3 do crowd:spawn { context = { target = victim } } end
  crowd:update(0)
  for size = 1, 3 do crowd:spawn { vars = { size = size } } end
  t.eq(crowd:get("size"), { 0, 0, 0, 1, 2, 3 })
  crowd:close()
  t.eq(next(open), nil)
end)

t.test("a new member exits if its spawn raises for another member's sake", function()
  local open = {}
  local function greet(context) if context.friend then context.friend:send("hello") end end
  local crowd = counted(open, { enter = greet }):crowd()
  local context = { friend = crowd:spawn() }
  t.raises(function() crowd:spawn { context = context } end, "on purpose")
  t.eq({ #crowd, open[context] }, { 1 })
end)

t.test("members that are spawned while the crowd closes are closed too, and cannot go on for ever", function()
  local open, crowd = {}, nil
  local chart = counted(open, {
    exit = function(_, m) if m.vars.size > 0 then crowd:spawn { vars = { size = m.vars.size - 1 } } end end,
  })
  crowd = chart:crowd()
  crowd:spawn { vars = { size = 3 } }
  crowd:close()
  t.eq(next(open), nil)
  crowd = chart:crowd()
  crowd:spawn { vars = { size = math.huge } }
  t.raises(function() crowd:close() end, "closed")
  t.eq(next(open), nil)
end)

t.test("a cycle that every member is in costs little more than two budgets", function()
  local chart = fsm.chart "cycle" {
    budget = 100000,
    vars = { laps = 0, limit = math.huge },
    state "calm" { { after = 1, to = "ping" } },
    state "ping" { { always = true, when = "laps < limit", action = "laps += 1", to = "pong" } },
    state "pong" { { always = true, to = "ping" } },
  }
  local crowd = chart:crowd()
  for i = 1, 1000 do crowd:spawn { vars = { limit = i == 2 and 5000 or nil } } end
  for _ = 1, 2 do
    local before, laps = 0, 0
    for _, count in ipairs(crowd:get("laps")) do before = before + count end
    t.raises(function() crowd:update(1) end, "budget")
    for _, count in ipairs(crowd:get("laps")) do laps = laps + count end
    t.ok(laps - before < 100000 + 64 * #crowd)
    t.eq(crowd:at(2).vars.laps, 5000, "a member that is only busy")
  end
end)

t.done()
