-- A crowd as hand-written Lua. `crowd.lua` times it in its own Lua, and runs this file in LuaJIT.
package.path = arg[0]:gsub("[^/\\]*$", "?.lua;", 1) .. package.path
local rules = require "rules"
local timing = require "timing"

local by_hand = { MEMBERS = 10000, FRAMES = 30, ROUNDS = 20 }

-- The members, and a function that runs a round of frames.
function by_hand.new()
  local members, functions, dt = {}, rules.functions(), rules.dt
  for i = 1, by_hand.MEMBERS do members[i] = rules.by_hand(i) end
  return members, function()
    for _ = 1, by_hand.FRAMES do
      for i = 1, #members do
        local m = members[i]
        local to, time = functions[m.state](m, dt)
        if to then m.state, m.time = to, time end
      end
    end
  end
end

function by_hand.digest(values)
  local sum = 0
  for i, value in ipairs(values) do sum = sum + value * i end
  return ("%.17g"):format(sum)
end

if arg[1] == "--alone" then
  local members, round = by_hand.new()
  local ns, values = timing.best(by_hand.ROUNDS, by_hand.MEMBERS * by_hand.FRAMES, round), {}
  for i, m in ipairs(members) do values[i] = m.c + m.d end
  print(ns, by_hand.digest(values))
end

return by_hand
