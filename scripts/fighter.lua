-- A fighter with buffered moves, cancel windows and hit-stop. It is all strings, so it can be rolled back.
--
--   m.vars.stick = ...                      -- input; also m:send("punch") and m:send("kick") on the press
--   m:update(1 / 60)
--   if distance <= m.vars.reach then        -- reach is 0 unless a blow is out
--     other:send("hit", m.vars.damage)
--     m:send("landed")
--   end
local fsm = require "stackfsm"
local state = fsm.state

local FRAME = 1 / 60

-- A move winds up, is out for a few frames, and recovers. It lands once.
local function move(name, frames, blow)
  return {
    vars = { landed = false },
    { on = "landed", action = "landed = true; reach = 0", push = "hit-stop" },
    { after = frames.total * FRAME, to = "ready" },

    state(name .. " wind-up") { { after = frames.wind_up * FRAME, to = name .. " out" } },
    state(name .. " out") { enter = blow, exit = "reach = 0", { after = 3 * FRAME, to = name .. " recovery" } },
    state(name .. " recovery") {},
  }
end

local punch = move("punch", { wind_up = 4, total = 18 }, "reach = 1; damage = 4")
-- The cancel window: a punch that has landed gives way to a kick, from its 7th frame to its 12th.
table.insert(punch, { on = "kick", after = 7 * FRAME, when = "landed and time <= 12 / 60", to = "kick" })

return fsm.chart "fighter" {
  vars = { hp = 100, x = 0, stick = 0, reach = 0, damage = 0 },

  -- A press that comes a little early, even during hit-stop, is made as soon as it can be.
  buffer = { punch = 8 * FRAME, kick = 8 * FRAME },
  { on = "hit", when = "event >= hp", action = "hp = 0", to = "knocked out" },
  { on = "hit", action = "hp -= event", to = "hurt" },

  state "ready" {
    update = "x += stick * 3 * dt",
    { on = "punch", to = "punch" },
    { on = "kick", to = "kick" },
  },
  state "punch"(punch),
  state "kick"(move("kick", { wind_up = 8, total = 30 }, "reach = 1.5; damage = random(8, 10)")),
  state "hurt" { enter = "push('hit-stop')", { after = 16 * FRAME, to = "ready" } },

  -- Whatever this covers stands still, timers and all.
  state "hit-stop" { { after = 4 * FRAME, pop = true } },
  state "knocked out" { final = true },
}
