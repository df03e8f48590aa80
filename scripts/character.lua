-- A character whose legs and weapon are parallel regions: each changes without disturbing the other.
-- The game writes `stick`, and sends "crouch", "fire", "reload", "grabbed" and "freed".
local fsm = require "stackfsm"
local state = fsm.state

return fsm.chart "character" {
  vars = { stick = 0, x = 0, ammo = 3 },

  state "free" {
    parallel = true,
    { on = "grabbed", to = "held" },

    state "movement" {
      state "standing" {
        { on = "crouch", to = "crouching" },
        state "still" { { when = "stick ~= 0", to = "running" } },
        state "running" {
          update = "x += 5 * stick * dt",
          { when = "stick == 0", to = "still" },
        },
      },
      state "crouching" {
        update = "x += 2 * stick * dt",
        { on = "crouch", to = "standing" },
      },
      state "last stance" { history = "shallow" },
    },

    state "weapon" {
      state "ready" {
        { on = "fire", when = "ammo > 0", to = "firing" },
        { on = { "fire", "reload" }, when = "ammo < 3", to = "reloading" },
      },
      state "firing" {
        enter = "ammo -= 1",
        { after = 0.2, to = "ready" },
      },
      state "reloading" {
        -- One region may look at another: reloading takes longer on the run.
        { after = 1, when = "not active('running')", action = "ammo = 3", to = "ready" },
        { after = 2, action = "ammo = 3", to = "ready" },
      },
    },
  },

  -- Back to the stance that was interrupted; the weapon starts afresh.
  state "held" { { on = "freed", to = "last stance" } },
}
