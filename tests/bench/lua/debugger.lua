-- What it costs a game of a thousand machines to have one of them watched, over a real socket.
-- The command's end is in this program too, and runs between the timed stretches.
package.path = arg[0]:gsub("[^/\\]*$", "?.lua;", 1) .. package.path
local address = require "stackfsm.debugger.address"
local fsm = require "stackfsm"
local timing = require "timing"

local WORK, MACHINES, FRAMES, DT = "A frame of 1,000 Lua machines, with one watched in the debugger", 1000, 300, 1 / 60
if not timing.is_wanted(WORK) then return end

local path = os.tmpname()
function address.path() return path end
local desk = require("stackfsm.debugger.desk")()
local listener = assert(require("stackfsm.debugger.listener")(desk))

local guard = assert(fsm.load(arg[0]:match("^(.-)[^/]*$") .. "../../../scripts/guard.lua"))
local machines, debugger = {}, nil
for index = 1, MACHINES do machines[index] = guard:new { vars = { dist = 10 + index % 40 } } end

local function play()
  for _ = 1, FRAMES do
    if not debugger or debugger:update(DT) then
      for index = 1, MACHINES do machines[index]:update(DT) end
    end
  end
end

-- The garbage that the command's end makes is not the game's. Nor is merging the freed blocks, which malloc leaves to
-- the next large request.
local function timed()
  collectgarbage()
  local _ = (" "):rep(4096)
  return (timing.best(1, FRAMES, play))
end

-- Until every guard has caught up, frames differ in cost.
for _ = 1, 8 do play() end
local best = { math.huge, math.huge }
for _ = 1, 5 do
  for _ = 1, 10 do best[1] = math.min(best[1], timed()) end
  debugger = require("stackfsm.debugger").start()
  for round = 1, 15 do
    local time = timed()
    -- The first rounds connect, and describe the chart.
    if round > 5 then best[2] = math.min(best[2], time) end
    for _ = 1, 3 do listener:serve(0.001) end
    desk:refresh_lists()
    listener:serve(0)
  end
  assert(desk:update_for({}).status == "running" and desk.watch.recording.last.frame > 10 * FRAMES)
  debugger:stop()
  debugger = nil
  listener:serve(0.001)
end
listener:close()
timing.report(WORK, "no debugger", best[1], best[2])
