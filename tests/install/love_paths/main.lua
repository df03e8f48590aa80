-- However the game was packed and started, its module, scripts and scenarios are found.
local novel = require "stackfsm.novel"
local fsm = require "stackfsm"

local function plays(chart)
  local m = chart:new()
  for _ = 1, 3 do m:update(10) end
  assert(novel.view(m).text == "Found", novel.view(m).text)
end

local tale = require "charts.tale"
plays(tale "one.ks")
plays(tale "./one.ks")
plays(tale "../charts/one.ks")
plays(tale("one.ks", love.filesystem.read))
plays(tale("../charts/one.ks", love.filesystem.read))
plays(tale("charts/one.ks", love.filesystem.read))
plays(assert(fsm.load "charts/loaded.lua"))
plays(assert(fsm.load("./charts/loaded.lua", { read = love.filesystem.read })))
assert(select(2, fsm.load "charts/none.lua"):find "cannot read charts/none.lua")
print "all found"
os.exit(0)
