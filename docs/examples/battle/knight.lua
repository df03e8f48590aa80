-- Walks up to its target and swings. When it is badly hurt, it backs off after each blow.
local fsm = require "stackfsm"
local state = fsm.state

local IDLE, RUN, REST, REEL = "play(1)", "play(2)", "play(4)", "play(5)"

return fsm.chart "knight" {
  vars = { hp = 100, x = 0, y = 0, target_x = 0, target_y = 0, dist = 0 }, -- all but hp are the game's
  imports = { "play", "strike", "die" },
  { on = "hit", action = "hp -= event.damage" },

  state "alive" {
    enter = IDLE,
    { when = "hp <= 0", to = "dead" },
    { on = "stun", push = "stunned" },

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

  state "stunned" { enter = REEL, { after = 0.4, pop = true } },
  state "dead" { enter = "die()" },
}
