-- One chart that uses parts, timers, kept events and string routines at once. A lone machine and a crowd's member,
-- which are saved, rewound and reloaded at random, must keep up with a machine that is left alone.
local fsm = require "stackfsm"
local t = require "harness"
local state, random = fsm.state, math.random

local function gun()
  return fsm.chart "gun" {
    vars = { ammo = 3, heat = 0, power = 0, label = "" },
    buffer = { fire = 0.2 },
    sends = { "empty" },
    state "ready" {
      { on = "fire", when = "ammo > 0 and since('cool') > 0.05", action = "ammo -= 1; power -= 1", to = "cool" },
      { when = "ammo == 0", held = 0.3, action = "send('empty')", to = "load" },
    },
    state "cool" {
      defer = { "hit.*" },
      vars = { puffs = 0 },
      { every = 0.07, action = "puffs += 1; heat += puffs" },
      { after = "0.2 + random() * 0.2", to = "ready" },
    },
    state "load" {
      routine = [[
        local tally = 'loaded '
        while ammo < 3 do wait(0.1 + random() / 10); ammo += 1; tally = tally .. ammo end
        label = tally
      ]],
      { on = "done.load", to = "ready" },
    },
  }
end

local function boss()
  local mech = fsm.chart "mech" {
    vars = { hp = 100, power = 50, x = 0, empties = 0 },
    shared = { wind = 1 },
    { on = "hit.*", action = "hp -= event.damage", push = "stun" },
    { every = 1, when = "hp < 100", action = "hp += 1" },
    state "body" {
      parallel = true,
      { on = "empty", action = "empties += 1" },
      state "left" { use = gun(), connect = { fire = "left", power = "power" } },
      state "right" { use = gun(), connect = { fire = "right", power = "power" }, vars = { ammo = 1 } },
      state "legs" {
        state "walk" { update = "x += wind * dt * sin(time)", { after = 0.7, to = "rest" } },
        state "rest" { { after = "0.3 + hp / 1000", to = "walk" } },
      },
    },
    state "stun" { vars = { spent = 0 }, update = "spent += dt", { when = "spent > 0.15", pop = true } },
  }
  return fsm.chart "boss" {
    extends = mech,
    state "body" { extends = true, { on = "talk", push = "talk" } },
    state "talk" { routine = "x += call('ask', 3); wait(0.2); pop()" },
    state "ask" { { after = 0.1, action = "pop(data + 1)" } },
  }
end

local EVENTS = { "left", "right", "left", "right", "hit.fire", "hit", "talk" }
local FRAMES = { 1 / 144, 1 / 60, 1 / 25, 0.11 }

local function summary(m)
  local vars = m.vars
  return { { m:state() }, m:stack(), m:time(), vars.hp, vars.x, vars.power, vars["left.heat"], vars["right.label"] }
end

-- Each takes a machine or a crowd, and should change nothing.
local DISTURBANCES = {
  function(subject) subject:restore(subject:save()) end,
  function(subject) subject:restore(subject:save { bytes = true }) end,
  function(subject) subject:reload(boss()) end,
  function(subject)
    local snapshot = subject:snapshot()
    for _ = 1, 9 do
      subject:update(0.1)
      subject:send("left")
    end
    subject:restore(snapshot)
  end,
}

t.test("saves, rewinds and reloads change nothing, alone or in a crowd", function()
  local loads = 0
  for seed = 1, 30 do
    math.randomseed(seed)
    local calm, lone, crowd = boss():new { seed = seed }, boss():new { seed = seed }, boss():crowd { keyed = true }
    local member = crowd:spawn { key = 7, seed = seed }
    for frame = 1, 500 do
      local where = ("seed %d, frame %d"):format(seed, frame)
      if random(6) == 1 and #calm:stack() < 4 then
        local event, value = EVENTS[random(#EVENTS)], { damage = 2 }
        local answer = { calm:send(event, value) }
        t.eq({ { lone:send(event, value) }, { member:send(event, value) } }, { answer, answer }, where)
      end
      local dt, disturb = FRAMES[random(#FRAMES)], DISTURBANCES[random(10 * #DISTURBANCES)]
      calm:update(dt)
      for _, subject in ipairs { lone, crowd } do
        subject:update(dt)
        if disturb then disturb(subject) end
      end
      t.eq({ summary(lone), summary(member) }, { summary(calm), summary(calm) }, where)
      t.eq(lone:checksum(), calm:checksum(), where)
    end
    loads = loads + calm.vars.empties
  end
  t.ok(loads > 30, "the routines hardly ran")
end)

t.done()
