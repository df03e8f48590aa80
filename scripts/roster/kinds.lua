-- Six enemies, made from one base and two parts. Each is all strings, so its crowd runs on vector instructions.
--   stackfsm graph scripts/roster/kinds.lua --chart mech
local fsm = require "stackfsm"
local enemy, gun, charge = require "enemy", require "gun", require "charge"
local state = fsm.state

local armed = { power = "power", dealt = "dealt" }

local rat = fsm.chart "rat" {
  extends = enemy,
  vars = { hp = 3, speed = 8 },
}

local coward = fsm.chart "coward" {
  extends = enemy,
  state "alive" {
    extends = true,
    { when = "hp > 0 and hp < 5", to = "flee" },
    state "flee" { update = "dist += speed * dt" },
  },
}

local gunner = fsm.chart "gunner" {
  extends = enemy,
  vars = { reach = 15 },
  state "attack" { use = gun, connect = armed, { when = "dist > reach", to = "chase" } },
}

local sniper = fsm.chart "sniper" {
  extends = gunner,
  vars = { hp = 5, reach = 35, power = 10 },
  state "attack" { extends = true, vars = { magazine = 1, interval = 2 } },
}

local bull = fsm.chart "bull" {
  extends = enemy,
  vars = { hp = 30, reach = 10, power = 5 },
  state "attack" {
    use = charge,
    connect = { dist = "dist", power = "power", dealt = "dealt" },
    { on = "done.attack", to = "back off" },
  },
  state "alive" {
    extends = true,
    state "back off" { update = "dist += speed * dt", { when = "dist > 15", to = "chase" } },
  },
}

local mech = fsm.chart "mech" {
  extends = enemy,
  vars = { hp = 100, speed = 2, reach = 20 },
  state "attack" {
    parallel = true,
    { when = "dist > reach", to = "chase" },
    state "left" { use = gun, connect = armed },
    state "right" { use = gun, connect = { dealt = "dealt" }, vars = { magazine = 2, interval = 1, power = 4 } },
  },
}

return { rat, coward, gunner, sniper, bull, mech }
