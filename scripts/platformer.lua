-- A platformer controller with coyote time, a jump buffer and jumps of variable height. Up is +y.
--
--   m.vars.stick, m.vars.jump_held = ...    -- input; also m:send("jump") on the press
--   m:act(dt)                               -- the chart sets vx and vy
--   m.vars.on_ground = move(m.vars.vx * dt, m.vars.vy * dt)
--   m:poll()                                -- it reacts to the collision in the same frame
local fsm = require "stackfsm"
local state = fsm.state

return fsm.chart "platformer" {
  vars = { stick = 0, jump_held = false, on_ground = true, vx = 0, vy = 0, buffer = 0 },
  shared = { run_speed = 8, jump_speed = 14, gravity = 40, fall_limit = 25 },

  update = "buffer = max(buffer - dt, 0)",
  -- A press that no state takes is remembered, so one made just before landing still counts.
  { on = "jump", action = "buffer = 0.1" },

  state "grounded" {
    enter = "vy = 0",
    update = "vx = stick * run_speed",
    { on = "jump", to = "rising" },
    { always = true, when = "buffer > 0", to = "rising" },
    { when = "not on_ground", to = "coyote" },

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
      enter = "vy = jump_speed; buffer = 0",
      { when = "vy <= 0", to = "falling" },
      { when = "not jump_held", action = "vy /= 2", to = "falling" },
    },
    -- For a moment after running off a ledge, a jump still works.
    state "coyote" {
      { on = "jump", to = "rising" },
      { after = 0.1, to = "falling" },
    },
    state "falling" {},
  },
}
