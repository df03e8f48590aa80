-- A chart that is made of a base and two uses of a part, against the same chart written out flat.
package.path = arg[0]:gsub("[^/\\]*$", "?.lua;", 1) .. package.path
local fsm = require "stackfsm"
local timing = require "timing"
local state = fsm.state

local MEMBERS, FRAMES, DT = 10000, 200, 1 / 64

-- A gun's states and variables, with `name` before each of their names. With `lua`, its update is a function.
local function gun_body(name, lua)
  local prefix = name and name .. "_" or ""
  local function named(text) return (text:gsub("@", prefix)) end
  local heat = named "@heat"
  return {
    state(named "@firing") {
      update = lua and function(_, m, dt) m.vars[heat] = m.vars[heat] + dt end or named "@heat += dt",
      { when = named "@heat > limit", action = "shots += 1", to = named "@cooling" },
    },
    state(named "@cooling") { update = named "@heat -= 2 * dt", { when = named "@heat < 0", to = named "@firing" } },
  }
end

local function base_body(more_vars, attack)
  more_vars.dist, more_vars.limit, more_vars.shots = 1, 1, 0
  return { vars = more_vars, state "chase" { update = "dist -= dt", { when = "dist < 0", to = "attack" } }, attack }
end

local function composed(lua)
  local gun = fsm.chart "gun" { vars = { heat = 0, limit = 1, shots = 0 }, gun_body(nil, lua) }
  local connect = { limit = "limit", shots = "shots" }
  return fsm.chart "mech" {
    extends = fsm.chart "enemy"(base_body({}, state "attack" {})),
    state "attack" {
      parallel = true,
      state "left" { use = gun, connect = connect },
      state "right" { use = gun, connect = connect, vars = { heat = 0.5 } },
    },
  }
end

local function flat(lua)
  local attack = state "attack" { parallel = true, state "left"(gun_body("l", lua)), state "right"(gun_body("r", lua)) }
  return fsm.chart "mech"(base_body({ l_heat = 0, r_heat = 0.5 }, attack))
end

local function crowd_of(chart)
  local crowd, random = chart:crowd(), timing.generator(timing.seed)
  for _ = 1, MEMBERS do crowd:spawn { vars = { dist = random(100) / 100, limit = 1 + random(100) / 100 } } end
  return crowd
end

local function frames_of(runner, count)
  return function()
    for _ = 1, count do runner:update(DT) end
  end
end

local function compare(work, units, frames, theirs, ours, baseline)
  local flat_ns, composed_ns = timing.best(7, units * frames, frames_of(theirs, frames), frames_of(ours, frames))
  timing.report(work, baseline or "the same written flat", flat_ns, composed_ns)
  local a, b = units > 1 and theirs:at(units) or theirs, units > 1 and ours:at(units) or ours
  assert(a.vars.shots == b.vars.shots and a.vars.shots > 0, "the twins did different things")
end

local CROWD, LONE = "Composed chart: a crowd of 10,000", "Composed chart: a lone machine with Lua callbacks"
if timing.is_wanted(CROWD) then compare(CROWD, MEMBERS, FRAMES, crowd_of(flat()), crowd_of(composed())) end
if timing.is_wanted(LONE) then compare(LONE, 1, 100000, flat(true):new(), composed(true):new()) end

-- Members go back and forth between two states, and never enter a third.
local function beside(count)
  local vars = {}
  for i = 1, count do vars["v" .. i] = i end
  return crowd_of(fsm.chart "mech" {
    vars = { dist = 1, limit = 1, shots = 0 },
    state "chase" { { after = "dist", action = "shots += 1", to = "rest" } },
    state "rest" { { after = "limit / 4", to = "chase" } },
    state "never" { vars = vars },
  })
end

local IDLE = "A crowd of 10,000 beside a state that has 20 variables"
if timing.is_wanted(IDLE) then compare(IDLE, MEMBERS, FRAMES, beside(0), beside(20), "the same with none") end
