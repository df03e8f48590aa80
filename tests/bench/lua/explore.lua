-- Times explore against the same breadth-first search written in Lua, on snapshots and checksums.
package.path = arg[0]:gsub("[^/\\]*$", "?.lua;", 1) .. package.path
local fsm = require "stackfsm"
local timing = require "timing"
local state = fsm.state

-- A market of 40 x 40 x 40 stocks, in each of two places.
local market = fsm.chart "market" {
  vars = { gold = 39, ore = 0, ale = 0 },
  { on = "work", when = "gold < 39", action = "gold += 1" },
  state "mine" { { on = "buy", when = "gold > 0 and ore < 39", action = "gold -= 1; ore += 1" },
    { on = "walk", to = "inn" } },
  state "inn" {
    { on = "buy", when = "gold > 0 and ale < 39", action = "gold -= 1; ale += 1" },
    { on = "drink", when = "ale > 0", action = "ale -= 1" },
    { on = "walk", to = "mine" },
  },
}
local EVENTS, SITUATIONS = { "work", "buy", "walk", "drink" }, 2 * 40 ^ 3

local function by_hand()
  local m = market:new()
  local queue, seen = { m:snapshot() }, { [m:checksum()] = true }
  for index = 1, math.huge do
    if not queue[index] then break end
    for _, event in ipairs(EVENTS) do
      m:restore(queue[index])
      local checksum = m:send(event) and m:checksum()
      if checksum and not seen[checksum] then seen[checksum], queue[#queue + 1] = true, m:snapshot() end
    end
    queue[index] = false
  end
  assert(#queue >= SITUATIONS)
end

local work = "Explore: a situation of a chart of strings"
if timing.is_wanted(work) then
  timing.report(work, "the search in Lua",
    timing.best(3, SITUATIONS, by_hand, function() assert(market:explore().situations == SITUATIONS) end))
end
