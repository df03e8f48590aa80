-- One firefly's mind. It is all strings over numbers, so the crowd runs on vector instructions.
-- Edit this file while the game runs.
local fsm = require "stackfsm"
local state = fsm.state

return fsm.chart "firefly" {
  vars = { x = 0, y = 0, vx = 0, vy = 0, zeal = 1, dist = 0, mood = 0 },
  shared = { lantern_x = 480, lantern_y = 270, tree_x = 790, tree_y = 250 },

  enter = [[
    x = 300 * (random() + random() + random()) - 120
    y = 220 * (random() + random() + random()) - 50
    zeal = 0.3 + random()
  ]],
  update = [[
    x += vx * dt
    y += vy * dt
    local dx = lantern_x - x
    local dy = lantern_y - y
    dist = sqrt(dx * dx + dy * dy) + 1
  ]],
  { on = "clap", when = "dist < 200", to = "flee" },

  state "drift" {
    enter = "mood = 0; vx = 30 * random() - 15 + (400 - x) / 60; vy = 30 * random() - 15 + (280 - y) / 60",
    { when = "dist < 170 * zeal", to = "chase" },
    { after = "4 * zeal", to = "drift" },
  },

  state "chase" {
    enter = "mood = 1",
    update = [[
      local inward = 2 - 200 * (1.4 - zeal) / dist
      local dx = lantern_x - x
      local dy = lantern_y - y
      vx += (dx * inward + dy * 1.5 * zeal - vx) * 5 * dt
      vy += (dy * inward - dx * 1.5 * zeal - vy) * 5 * dt
    ]],
    { when = "(x - tree_x) * (x - tree_x) + (y - tree_y) * (y - tree_y) < 90 * 90", to = "home" },
    { when = "dist > 320", to = "drift" },
  },

  state "flee" {
    enter = "mood = 2; vx = 400 * zeal * (x - lantern_x) / dist; vy = 400 * zeal * (y - lantern_y) / dist",
    { after = 0.7, to = "drift" },
  },

  state "home" {
    enter = "mood = 3",
    update = [[
      local dx = tree_x - x
      local dy = tree_y - y
      local inward = 1 - 85 * (zeal - 0.25) / sqrt(dx * dx + dy * dy + 1)
      vx = dx * inward + dy * zeal
      vy = dy * inward - dx * zeal
    ]],
  },
}
