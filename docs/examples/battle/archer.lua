-- Keeps its distance, and shoots.
local fsm = require "stackfsm"
local state = fsm.state

local IDLE, RUN, ATTACK, REST, REEL = "play(1)", "play(2)", "play(3)", "play(4)", "play(5)"

return fsm.chart "archer" {
  vars = { hp = 60, x = 0, y = 0, target_x = 0, target_y = 0, dist = 0 }, -- all but hp are the game's
  imports = { "play", "strike", "die" },
  { on = "hit", action = "hp -= event.damage" },

  state "alive" {
    enter = IDLE,
    { when = "hp <= 0", to = "dead" },
    { on = "stun", push = "stunned" },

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

  state "stunned" { enter = REEL, { after = 0.6, pop = true } },
  state "dead" { enter = "die()" },
}
