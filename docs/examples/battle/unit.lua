-- What every kind of unit has. A kind adds its own states to "alive", and says how long a stun lasts.
local fsm = require "stackfsm"
local state = fsm.state

local IDLE, REEL = "play(1)", "play(5)"

return fsm.chart "unit" {
  vars = { hp = 100, x = 0, y = 0, target_x = 0, target_y = 0, dist = 0 }, -- all but hp are the game's
  imports = { "play", "strike", "die" },
  { on = "hit", action = "hp -= event.damage" },

  state "alive" { enter = IDLE, { when = "hp <= 0", to = "dead" }, { on = "stun", push = "stunned" } },
  state "stunned" { enter = REEL },
  state "dead" { enter = "die()" },
}
