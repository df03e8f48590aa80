-- What is particular to snapshots, and to putting back a crowd's members.
local fsm = require "stackfsm"
local novel = require "stackfsm.novel"
local saving = require "saving"
local scenarios = require "scenarios"
local t = require "harness"
local state = fsm.state

local body = {
  vars = { id = 0, roll = 0, label = "" },
  shared = { wind = 0, weather = "calm" },
  enter = "roll = random()",
  state "idle" {
    update = "roll += random() + wind", { when = "roll > 3", to = "busy" }, { on = "hold", to = "holding" },
  },
  state "busy" { exit = function(context) context.exited = true end },
  state "holding" { update = function(context, _, _, data) data.notes, context.data = (data.notes or 0) + 1, data end },
}
local chart = saving.chart(body)

local function crowd_of(count)
  local crowd = chart:crowd()
  for id = 1, count do crowd:spawn { vars = { id = id, label = "m" .. id }, context = { id = id } } end
  return crowd
end

t.test("notes in plain data are rolled back each time, and objects are shared", function()
  local m, enemy = chart:new(), setmetatable({}, {})
  m:send("hold", { enemy = enemy })
  m:update()
  local snapshot = m:snapshot()
  for _ = 1, 2 do
    m:update()
    m:update()
    m:restore(snapshot)
    collectgarbage()
    m:update()
    t.eq(m.context.data.notes, 2)
    t.ok(m.context.data.enemy == enemy)
  end
end)

for _, in_crowd in ipairs { false, true } do
  t.test("a rewind puts the game's plain tables back in place" .. (in_crowd and " (member)" or " (alone)"), function()
    local owner = in_crowd and crowd_of(1) or chart:new()
    local m, bag = in_crowd and owner:at(1) or owner, { "key" }
    local player = { hp = 100, bag = bag }
    bag.holder = player
    m:send("hold", player)
    local snapshot = owner:snapshot()
    for _ = 1, 2 do
      m:update()
      player.hp, player.bag, player[print], bag[1], bag[2] = 1, {}, true, nil, "gem"
      owner:restore(snapshot)
      t.ok(player.hp == 100 and player.bag == bag and player.notes == nil and player[print] == nil)
      t.ok(bag[1] == "key" and bag[2] == nil)
      m:update()
      t.ok(m.context.data == player and player.notes == 1)
    end
  end)

  t.test("any other gets tables of its own" .. (in_crowd and " (member)" or " (alone)"), function()
    local function make() return in_crowd and crowd_of(1) or chart:new() end
    local owner, other, bag = make(), make(), {}
    local player = { hp = 100, bag, bag }
    owner:send("hold", player)
    local snapshot = owner:snapshot()
    player.hp = 1
    other:restore(snapshot)
    local own = (in_crowd and other:at(1) or other):data("holding")
    t.eq({ own, player.hp }, { { hp = 100, {}, {} }, 1 })
    t.ok(own[1] == own[2] and own[1] ~= bag)
    bag.holder = player
    t.raises(function() other:restore(owner:snapshot()) end, "contains itself")
  end)
end

t.test("notes in a state's default data are rolled back, whenever Lua first saw it", function()
  local m = saving.chart {
    state "a" { data = { n = 0 }, update = function(context, _, _, data) data.n, context.n = data.n + 1, data.n end },
  }:new()
  local unseen = m:snapshot()
  m:update()
  local seen = m:snapshot()
  for _, case in ipairs { { unseen, 0 }, { seen, 1 }, { unseen, 0 } } do
    m:update()
    m:restore(case[1])
    m:update()
    t.eq(m.context.n, case[2])
  end
end)

t.test("a snapshot outlives its machine, makes others, and may be used again", function()
  local snapshot = (function()
    local first = chart:new { vars = { label = "first" } }
    first:send("hold", { print })
    return first:snapshot()
  end)()
  collectgarbage()
  local m = chart:restore(snapshot)
  t.ok(chart:new { vars = { label = "second" } }:snapshot(snapshot) == snapshot)
  collectgarbage()
  m:update()
  t.eq({ m.vars.label, m.context.data[1] }, { "first", print })
  m:restore(snapshot)
  t.eq({ m.vars.label, m:state() }, { "second", "idle" })
  crowd_of(3):snapshot(snapshot)
  t.raises(function() m:restore(snapshot) end, "of a crowd, not a machine")
end)

t.test("a snapshot fits only its own chart and sort", function()
  local m = chart:new()
  local snapshot = m:snapshot()
  t.raises(function() chart:crowd():restore(snapshot) end, "of a machine, not a crowd")
  m:reload(saving.chart(body))
  t.raises(function() m:restore(snapshot) end, "of another chart, or from before a reload")
end)

for _, method in ipairs { "save", "snapshot" } do
  t.test("a member's own " .. method .. " sets shared variables only in a lone machine", function()
    local crowd = crowd_of(2)
    crowd.shared.wind = 1
    local copy = crowd:at(1)[method](crowd:at(1))
    crowd.shared.wind = 2
    crowd:at(2):restore(copy)
    t.eq({ crowd:get("id"), crowd.shared.wind, chart:restore(copy).shared.wind }, { { 1, 1 }, 2, 1 })
  end)

  t.test("by a crowd's " .. method .. ", members keep their handles, close silently, or come back", function()
    local crowd = crowd_of(4)
    local first, second = crowd:at(1), crowd:at(2)
    local copy = crowd[method](crowd)
    second:close()
    local late = crowd:spawn()
    late:go("busy")
    local context, roll = late.context, late.vars.roll
    crowd.shared.weather = "storm " .. roll
    crowd:restore(copy)
    t.eq({ crowd:get("label"), crowd.shared.weather }, { { "m1", "m2", "m3", "m4" }, "calm" })
    t.ok(crowd:at(1) == first and (crowd:at(2) == second) == (method == "snapshot") and not context.exited)
    t.eq({ crowd:at(2).context, crowd:at(3).context }, { { id = method == "snapshot" and 2 or nil }, { id = 3 } })
    t.raises(function() late:update() end, "closed")
    t.eq(crowd:spawn().vars.roll, roll)
  end)

  t.test("a crowd of many blocks, through its " .. method, function()
    local crowd = crowd_of(1500)
    for _ = 1, 5 do crowd:update() end
    for place = 1500, 1, -7 do crowd:at(place):close() end
    local copy, other = crowd[method](crowd), crowd_of(700)
    crowd:update()
    local expected = crowd:save()
    for m in crowd:each("busy") do m:close() end
    for _, target in ipairs { crowd, other, chart:crowd() } do
      target:restore(copy)
      target:update()
      t.eq(target:save(), expected)
    end
    crowd:restore(chart:crowd()[method](chart:crowd()))
    t.eq(#crowd, 0)
  end)

  t.test("a member that is watched since the " .. method .. " is still watched", function()
    local crowd = crowd_of(300)
    local copy = crowd[method](crowd)
    local watched = t.watch(crowd:at(2))
    crowd:restore(copy)
    crowd.shared.wind = 5
    crowd:update()
    watched:expect("exit idle", "enter busy")
  end)

  t.test("a member's sf variables and read marks outlive the crowd's " .. method, function()
    local crowd = scenarios.novel("[eval exp=\"f.n = 1 sf.n = 1 sf.who = 'a' .. 1\"]a[p]\n"
      .. "[eval exp=\"f.n = 2 sf.n = 2 sf.who = 'b' .. 2\"]b[p]"):crowd()
    local m = crowd:spawn()
    crowd:update()
    local copy = crowd[method](crowd)
    crowd:spawn()
    scenarios.click(m)
    crowd:restore(copy)
    t.eq({ m.vars["f.n"], m.vars["sf.n"], m.vars["sf.who"], #novel.memory(m).read }, { 1, 2, "b2", 2 })
    t.eq({ novel.view(m).text, scenarios.click(m), #crowd }, { "a", "b", 1 })
  end)

  t.test("a crowd's " .. method .. " and restore are refused in its callbacks", function()
    local crowd = crowd_of(1)
    local copy = crowd[method](crowd)
    crowd:at(1):watch(function()
      t.raises(function() crowd[method](crowd) end, "from a callback of the same crowd")
      crowd:restore(copy)
    end)
    t.raises(function() crowd:send("hold") end, "'restore' cannot be called from a callback")
  end)
end

t.test("after a rollback, members take their turns in the order of a crowd that never rolled back", function()
  local order
  local function note(_, m) order[#order + 1] = m.vars.id end
  local turns = saving.chart {
    vars = { id = 0 }, state "a" {}, state "b" { update = note }, state "c" { update = note },
  }
  local function run(strays)
    local crowd = turns:crowd()
    for id = 1, 4 do crowd:spawn { vars = { id = id } } end
    local snapshot = crowd:snapshot()
    if strays then
      crowd:at(1):go("c")
      crowd:restore(snapshot)
    end
    for id = 1, 4 do crowd:at(id):go(id % 2 == 1 and "b" or "c") end
    order = {}
    crowd:update()
    return order
  end
  t.eq(run(true), run(false))
end)

t.done()
