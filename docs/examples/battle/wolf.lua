-- Runs its target down, bites, and circles it while its wounds heal.
local fsm = require "stackfsm"
local state = fsm.state

local IDLE, RUN = "play(1)", "play(2)"

return fsm.chart "wolf" {
  extends = require "unit",
  vars = { hp = 50 },

  state "alive" {
    extends = true,
    state "look" { enter = IDLE, { after = 0.3, to = "chase" } },
    state "chase" {
      enter = RUN,
      update = "local step = 20 * dt / dist; x += (target_x - x) * step; y += (target_y - y) * step",
      { when = "dist < 3", to = "bite" },
    },
    state "bite" { enter = "strike(5)", { after = 0.3, to = "circle" } },
    state "circle" {
      enter = RUN,
      update = "x += (target_y - y) * dt; y -= (target_x - x) * dt; hp = min(hp + dt, 50)",
      { after = 0.8, to = "look" },
    },
  },

  state "stunned" { extends = true, { after = 0.5, pop = true } },
}
