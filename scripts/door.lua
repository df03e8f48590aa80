local fsm = require "stackfsm"

return fsm.chart "door" {
  vars = { locked = true },
  { on = "unlock", action = "locked = false" },

  fsm.state "shut" { { on = "pull", when = "not locked", to = "open" } },
  fsm.state "open" { { on = "slam", to = "shut" }, { after = 3, to = "shut" } },
}
