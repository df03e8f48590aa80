-- What every enemy of the roster does: wait, close in on the player, strike, and die. See kinds.lua.
-- The game sends "hit" with a `damage`, and reads `dealt`, the damage done to the player so far.
local fsm = require "stackfsm"
local state = fsm.state

return fsm.chart "enemy" {
  vars = { hp = 10, dist = 30, speed = 4, reach = 1.5, power = 1, dealt = 0 },
  shared = { sight = 40 },

  state "alive" {
    { when = "hp <= 0", to = "dead" },
    { on = "hit", when = "not active('invulnerable')", action = "hp -= event.damage" },

    state "idle" { { when = "dist < sight", to = "chase" } },
    state "chase" { update = "dist = max(dist - speed * dt, 0)", { when = "dist <= reach", to = "attack" } },
    state "attack" {
      { when = "dist > reach", to = "chase" },
      { every = 1, action = "dealt += power" },
    },
  },
  state "dead" { final = true, tags = { "invulnerable" } },
}
