-- Keeps its distance, and shoots.
local fsm = require "stackfsm"
local state = fsm.state

local IDLE, RUN, ATTACK, REST = "play(1)", "play(2)", "play(3)", "play(4)"

return fsm.chart "archer" {
  extends = require "unit",
  vars = { hp = 60 },

  state "alive" {
    extends = true,
    state "look" { enter = IDLE, { when = "dist < 6", to = "kite" }, { after = 0.4, to = "aim" } },
    state "kite" {
      enter = RUN,
      update = "local step = 9 * dt / dist; x -= (target_x - x) * step; y -= (target_y - y) * step",
      { when = "dist > 10", to = "aim" },
    },
    state "aim" { enter = ATTACK, { after = 0.7, to = "shoot" } },
    state "shoot" { enter = "strike(7)", { after = 0.2, to = "reload" } },
    state "reload" { enter = REST, { after = 0.9, to = "look" } },
  },

  state "stunned" { extends = true, { after = 0.6, pop = true } },
}
