-- Creeps that wander, swarm the player when near, and scatter from a blast. Made for a crowd: every callback is a
-- string over numbers, so thousands of them run on vector instructions.
-- The game writes the shared player_x and player_y, reads the columns x and y, and may send "blast".
local fsm = require "stackfsm"
local state = fsm.state

return fsm.chart "creeps" {
  vars = { x = 0, y = 0, vx = 0, vy = 0, dist = 0, patience = 0, bites = 0 },
  shared = { player_x = 0, player_y = 0, sight = 150 },

  enter = "x = 800 * random() - 400; y = 800 * random() - 400",
  update = [[
    x += vx * dt
    y += vy * dt
    local dx = player_x - x
    local dy = player_y - y
    dist = max(sqrt(dx * dx + dy * dy), 0.001)
  ]],
  { on = "blast", when = "dist < 100", to = "scatter" },

  state "wander" {
    enter = "vx = 40 * random() - 20; vy = 40 * random() - 20; patience = 1 + 2 * random()",
    { when = "dist < sight", to = "swarm" },
    { after = "patience", to = "wander" },
  },
  state "swarm" {
    update = "vx = 60 * (player_x - x) / dist; vy = 60 * (player_y - y) / dist",
    { when = "dist < 5", to = "bite" },
    { when = "dist > 1.5 * sight", to = "wander" },
  },
  state "bite" {
    enter = "vx = 0; vy = 0; bites += 1",
    { after = 0.3, to = "scatter" },
  },
  state "scatter" {
    update = "vx = 200 * (x - player_x) / dist; vy = 200 * (y - player_y) / dist",
    { after = 1, to = "wander" },
  },
}
