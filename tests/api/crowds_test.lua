-- Crowds from Lua: members, columns, and calls made in the middle of a frame.
local fsm = require "stackfsm"
local t = require "harness"
local state = fsm.state

local creep = fsm.chart "creep" {
  vars = { x = 0, speed = 1, angry = false, name = "creep" },
  shared = { goal = 10 },
  { on = "alarm", action = "speed = event.speed" },
  state "walk" { update = "x += speed * dt", { when = "x >= goal", to = "attack" } },
  state "attack" { state "swing" {} },
}

local function creeps(count)
  local crowd = creep:crowd()
  for speed = 1, count do crowd:spawn { vars = { speed = speed } } end
  return crowd
end

t.test("members are updated together, and read the shared variables", function()
  local crowd = creeps(3)
  crowd.shared.goal = 4
  crowd:update(2)
  t.eq({ crowd:get("x"), crowd:states(), #crowd }, { { 2, 4, 6 }, { "walk", "swing", "swing" }, 3 })
  t.eq({ crowd:count("attack"), crowd:count("swing"), crowd:count("walk") }, { 2, 2, 1 })
  crowd:at(1).shared.goal = 5
  t.eq({ crowd.shared.goal, crowd:at(3).shared.goal, creeps(1).shared.goal }, { 5, 5, 10 })
end)

t.test("an empty crowd works", function()
  local crowd = creeps(0)
  crowd:update(1)
  crowd:send("alarm")
  crowd:set("x", {})
  t.eq({ crowd:get("x", { 1 }), crowd:states({ 1 }), #crowd, crowd:at(1) }, { {}, {}, 0 })
end)

t.test("send reaches every member", function()
  local crowd = creeps(3)
  crowd:send("alarm", { speed = 9 })
  t.eq(crowd:get("speed"), { 9, 9, 9 })
end)

t.test("columns keep spawn order through changes, closes and spawns", function()
  local crowd, expected = creeps(700), {}
  crowd:update(0.02)
  for speed = 700, 1, -1 do
    if speed % 3 == 0 then crowd:at(speed):close() else table.insert(expected, 1, speed) end
  end
  crowd:spawn { vars = { speed = 0 } }
  table.insert(expected, 0)
  t.eq(crowd:get("speed"), expected)
  crowd:set("x", expected)
  for i, speed in ipairs(expected) do t.eq(crowd:at(i).vars.x, speed) end
end)

t.test("out is filled and cut to length, for every type", function()
  local crowd, out = creeps(2), { 1, 2, 3, 4 }
  crowd:set("angry", { true, false })
  crowd:set("name", { "Ann", "Bob" })
  t.ok(rawequal(crowd:get("angry", out), out))
  t.eq(out, { true, false })
  t.eq(crowd:get("name", out), { "Ann", "Bob" })
  crowd:at(1):pop()
  t.eq(crowd:states { 1, 2, 3 }, { false, "walk" })
end)

t.test("a wrong column is refused whole", function()
  local crowd = creeps(2)
  t.raises(function() crowd:set("x", { 1 }) end, "2")
  t.raises(function() crowd:set("x", { 1, "far" }) end, "number")
  t.raises(function() crowd:get("sped") end, "sped", "'speed'")
  t.raises(function() crowd:count("atack") end, "atack", "'attack'")
  t.eq(crowd:get("x"), { 0, 0 })
end)

t.test("at and each give the machines that spawn gave, and closing in each is fine", function()
  local crowd = creeps(20)
  local last = crowd:spawn { vars = { speed = 21 } }
  t.ok(rawequal(crowd:at(21), last))
  crowd:update(1)
  local speeds = {}
  for m in crowd:each("attack") do
    table.insert(speeds, m.vars.speed)
    m:close()
    crowd:spawn():go("attack")
  end
  t.eq(speeds, { 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21 })
  t.eq(#crowd, 21)
  t.raises(function() last:state() end, "closed")
end)

-- Two members, each of which calls `update(crowd, m, other)` in its frame.
local function pair(update, budget)
  local trace, members = t.trace(), {}
  local crowd
  crowd = fsm.chart "sample" {
    budget = budget,
    vars = { id = 0 },
    { on = "ping", action = function(_, m) trace:add("ping " .. m.vars.id) end },
    { on = "echo", action = function(_, m) members[3 - m.vars.id]:send("echo") end },
    state "a" {
      enter = function(_, m) trace:add("enter " .. m.vars.id) end,
      exit = function(_, m) trace:add("exit " .. m.vars.id) end,
      update = function(_, m)
        trace:add("update")
        update(crowd, m, members[3 - m.vars.id])
      end,
    },
  }:crowd()
  for id = 1, 2 do members[id] = crowd:spawn { vars = { id = id } } end
  trace:take()
  return crowd, trace, members
end

t.test("requests to other members wait until the call's own work is done", function()
  local crowd, trace, members = pair(function(_, m, other)
    if m.vars.id == 1 then t.eq(select("#", other:send("ping")), 0) end
  end)
  crowd:update()
  trace:expect("update", "update", "ping 2")
  members[1]:update()
  trace:expect("update", "ping 2")
end)

t.test("a send to the crowd from a member reaches all, afterwards", function()
  local crowd, trace = pair(function(crowd, m)
    if m.vars.id == 1 then crowd:send("ping") end
  end)
  crowd:update()
  trace:expect("update", "update", "ping 1", "ping 2")
end)

t.test("a spawn waits until the call's own work is done", function()
  local crowd, trace = pair(function(crowd, m)
    if m.vars.id == 1 then crowd:spawn({ vars = { id = 3 } }):send("ping") end
  end)
  crowd:update()
  trace:expect("update", "update", "enter 3", "ping 3")
  t.eq(#crowd, 3)
end)

t.test("members may close each other in a frame", function()
  local crowd, trace = pair(function(_, _, other) other:close() end)
  crowd:update()
  local lines = trace:take()
  table.sort(lines, function(a, b) return a > b end)
  t.eq({ lines, #crowd }, { { "update", "update", "exit 2", "exit 1" }, 0 })
end)

t.test("a member reads and writes the others' variables in a frame", function()
  local seen = {}
  local crowd = pair(function(_, m, other) seen[m.vars.id] = { other.vars.id, other:state() } end)
  crowd:update()
  t.eq(seen, { { 2, "a" }, { 1, "a" } })
end)

t.test("a frame inside a frame is an error", function()
  local crowd, trace = pair(function(crowd, _, other)
    t.raises(function() crowd:update() end, "callback")
    t.raises(function() other:update() end, "callback")
  end)
  crowd:update()
  trace:expect("update", "update")
end)

t.test("requests between members count against their receiver's budget", function()
  local _, _, members = pair(function() end, 20)
  t.raises(function() members[1]:send("echo") end, "budget")
end)

t.test("spawns that spawn without end run out of budget", function()
  local crowd
  crowd = fsm.chart "sample" { budget = 50, state "a" { enter = function() crowd:spawn() end } }:crowd()
  t.raises(function() crowd:spawn() end, "budget")
end)

t.test("a call finishes all members before it raises the first error", function()
  local order = {}
  local crowd, trace = pair(function(_, m)
    table.insert(order, m.vars.id)
    error("fault " .. m.vars.id)
  end)
  local problem = t.raises(function() crowd:update() end)
  t.contains(problem, "fault " .. order[1])
  trace:expect("update", "update")
end)

t.test("a spawn that fails leaves no member", function()
  local crowd = fsm.chart "sample" { state "a" { enter = function() error("oops") end } }:crowd()
  t.raises(function() crowd:spawn() end, "oops")
  t.raises(function() crowd:spawn { vars = { x = 1 } } end, "'x'")
  t.eq(#crowd, 0)
end)

t.test("the order between members is repeatable", function()
  local function order()
    local seen = {}
    local function log(_, m) table.insert(seen, m.vars.id) end
    local crowd = fsm.chart "sample" {
      vars = { id = 0 },
      state "a" { enter = log, { when = "random() < 0.3", to = "b" } },
      state "b" { update = log, { when = "random() < 0.3", to = "a" } },
    }:crowd()
    for id = 1, 300 do crowd:spawn { vars = { id = id } } end
    for _ = 1, 10 do crowd:update() end
    return seen
  end
  t.eq(order(), order())
end)

t.test("members keep their order when the count of spawns would wrap", function()
  local crowd = fsm.chart "c" { vars = { id = 0 }, fsm.state "a" {} }:crowd()
  for id = 1, 3 do crowd:spawn { vars = { id = id } } end
  local save = crowd:save()
  save.spawned = 2 ^ 32 - 2
  crowd:restore(save)
  crowd:at(2):close()
  for id = 4, 6 do crowd:spawn { vars = { id = id } } end
  crowd:restore(crowd:save())
  local ids = {}
  for m in crowd:each() do table.insert(ids, m.vars.id) end
  t.eq(ids, { 1, 3, 4, 5, 6 })
end)

t.done()
