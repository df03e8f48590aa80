-- Runs its target down, bites, and circles it while its wounds heal.
local fsm = require "stackfsm"
local state = fsm.state

local IDLE, RUN, REEL = "play(1)", "play(2)", "play(5)"

return fsm.chart "wolf" {
  vars = { hp = 50, x = 0, y = 0, target_x = 0, target_y = 0, dist = 0 }, -- all but hp are the game's
  imports = { "play", "strike", "die" },
  { on = "hit", action = "hp -= event.damage" },

  state "alive" {
    enter = IDLE,
    { when = "hp <= 0", to = "dead" },
    { on = "stun", push = "stunned" },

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

  state "stunned" { enter = REEL, { after = 0.5, pop = true } },
  state "dead" { enter = "die()" },
}
