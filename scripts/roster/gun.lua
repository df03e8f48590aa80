-- A part: a gun that fires until it is empty, and then reloads. Connect `dealt` to where its damage should go.
local fsm = require "stackfsm"
local state = fsm.state

return fsm.chart "gun" {
  vars = { magazine = 6, fired = 0, interval = 0.5, reload = 2, power = 1, dealt = 0 },

  state "firing" {
    { when = "fired >= magazine", to = "reloading" },
    { every = "interval", action = "fired += 1; dealt += power" },
  },
  state "reloading" { { after = "reload", action = "fired = 0", to = "firing" } },
}
