-- Walks up to its target and swings. When it is badly hurt, it backs off after each blow.
local fsm = require "stackfsm"
local state = fsm.state

local IDLE, RUN, REST = "play(1)", "play(2)", "play(4)"

return fsm.chart "knight" {
  extends = require "unit",

  state "alive" {
    extends = true,
    state "look" { enter = IDLE, { after = 0.3, to = "march" } },
    state "march" {
      enter = RUN,
      update = "local step = 12 * dt / dist; x += (target_x - x) * step; y += (target_y - y) * step",
      { when = "dist < 2", to = "swing" },
    },
    state "swing" { enter = "strike(9)", { after = 0.4, to = "recover" } },
    state "recover" { enter = REST, { when = "hp < 20", to = "retreat" }, { after = 0.5, to = "look" } },
    state "retreat" {
      enter = RUN,
      update = "local step = 6 * dt / dist; x -= (target_x - x) * step; y -= (target_y - y) * step",
      { when = "dist > 5", to = "look" },
    },
  },

  state "stunned" { extends = true, { after = 0.4, pop = true } },
}
