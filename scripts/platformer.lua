-- A platformer controller with a jump buffer, a late jump off a ledge, a dash, and jumps of variable height. Up is +y.
--
--   m.vars.stick, m.vars.jump_held = ...    -- input; also m:send("jump") and m:send("dash") on the press
--   m:act(dt)                               -- the chart sets vx and vy
--   m.vars.on_ground = move(m.vars.vx * dt, m.vars.vy * dt)
--   m:poll()                                -- it reacts to the collision in the same frame
local fsm = require "stackfsm"
local state = fsm.state

return fsm.chart "platformer" {
  vars = { stick = 0, jump_held = false, on_ground = true, vx = 0, vy = 0 },
  shared = { run_speed = 8, dash_speed = 24, jump_speed = 14, gravity = 40, fall_limit = 25 },

  -- A press that no state takes is kept, so one made just before landing still counts.
  buffer = { jump = 0.1 },
  { on = "dash", when = "stick ~= 0 and since('dash') > 0.4", to = "dash" },

  state "grounded" {
    enter = "vy = 0",
    update = "vx = stick * run_speed",
    { on = "jump", to = "rising" },
    { when = "not on_ground", to = "falling" },

    state "idle" { { when = "stick ~= 0", to = "running" } },
    state "running" { { when = "stick == 0", to = "idle" } },
  },

  state "airborne" {
    update = [[
      vx += (stick * run_speed - vx) * min(6 * dt, 1)
      vy = max(vy - gravity * dt, -fall_limit)
    ]],
    { when = "on_ground and vy <= 0", to = "grounded" },

    state "rising" {
      enter = "vy = jump_speed",
      { when = "vy <= 0", to = "falling" },
      { when = "not jump_held", action = "vy /= 2", to = "falling" },
    },
    state "falling" {
      -- For a moment after running off a ledge, a jump still works. It must not be a second jump.
      { on = "jump", when = "since('grounded') < 0.1 and since('rising') > 0.1", to = "rising" },
    },
  },

  state "dash" {
    enter = "vx = sign(stick) * dash_speed; vy = 0",
    { after = 0.15, to = "falling" },
  },
}
