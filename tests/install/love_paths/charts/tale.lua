local fsm = require "stackfsm"
local novel = require "stackfsm.novel"

return function(file, read)
  return fsm.chart "tale" { fsm.state "tale" { scenario = file, read = read }, novel.states() }
end
