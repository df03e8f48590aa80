local fsm = require "stackfsm"
local novel = require "stackfsm.novel"

return fsm.chart "loaded" { fsm.state "tale" { scenario = "./one.ks" }, novel.states() }
