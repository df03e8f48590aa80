-- A guard who patrols, hunts the player, is stunned by hits and runs away when hurt.
-- The game writes `dist` (metres to the player) as the player moves, and sends "hit" with { damage = N }.
local fsm = require "stackfsm"
local state = fsm.state

return fsm.chart "guard" {
  vars = { hp = 100, dist = 50, speed = 4, blows = 0 },

  -- The chart's own triggers apply in every state.
  { when = "hp <= 0", to = "dead" },
  { on = "hit", action = "hp -= event.damage", push = "stunned" },

  state "patrol" {
    update = "dist -= speed * dt",
    { when = "dist < 30", to = "alert" },
  },

  state "alert" {
    { when = "hp < 25", to = "flee" },
    { when = "dist > 40", to = "patrol" }, -- wider than 30, so that he does not dither at the edge

    state "chase" {
      update = "dist = max(dist - 2 * speed * dt, 0)",
      { when = "dist < 2", to = "attack" },
    },
    state "attack" {
      enter = "blows += 1",
      { when = "dist > 3", to = "chase" },
      { after = 0.8, to = "attack" },
    },
  },

  state "flee" {
    update = "dist += 3 * speed * dt; hp += 5 * dt",
    { when = "hp >= 50", to = "patrol" },
  },

  -- Pushed over whatever he was doing, which goes on afterwards with its timers as they were.
  state "stunned" { { after = 0.5, pop = true } },
  state "dead" { final = true },
}
