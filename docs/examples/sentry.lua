-- The script that host.c runs. It is made only of strings, so no Lua state is left once it has loaded.
local fsm = require "stackfsm"
local state = fsm.state

return fsm.chart "sentry" {
  imports = { "distance", "play" },
  vars = { hp = 100 },

  { when = "hp <= 0", to = "dead" },
  { on = "hit", action = "hp -= event.damage; play('grunt', 0.5)" },

  state "watch" { { when = "distance() < 30", to = "alarm" } },
  state "alarm" { enter = "play('horn', 1)", { after = 1, to = "fight" } },
  state "fight" {},
  state "dead" { final = true },
}
