-- A part: winds up, rushes at the player, and is then done. Connect `dist` and `dealt`.
local fsm = require "stackfsm"
local state = fsm.state

return fsm.chart "charge" {
  vars = { wind_up = 1, speed = 20, power = 1, dist = 10, dealt = 0 },

  state "winding" { { after = "wind_up", to = "rushing" } },
  state "rushing" {
    tags = { "invulnerable" },
    update = "dist = max(dist - speed * dt, 0)",
    { when = "dist == 0", action = "dealt += power", to = "landed" },
  },
  state "landed" { final = true },
}
