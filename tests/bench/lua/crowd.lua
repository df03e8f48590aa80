-- A crowd driven from Lua, against hand-written Lua, and against that under LuaJIT if there is a `luajit`.
local folder = arg[0]:gsub("[^/\\]*$", "", 1)
package.path = folder .. "?.lua;" .. package.path
local by_hand = require "crowd_by_hand"
local rules = require "rules"
local timing = require "timing"

local WORK = "Crowd of 10,000 driven from Lua"
if not timing.is_wanted(WORK) then return end

local crowd, dt = rules.chart(rules.bodies(false)):crowd(), rules.dt
for i = 1, by_hand.MEMBERS do crowd:spawn { vars = rules.vars(i) } end
local members, round = by_hand.new()
local theirs, ours = timing.best(by_hand.ROUNDS, by_hand.MEMBERS * by_hand.FRAMES, round, function()
  for _ = 1, by_hand.FRAMES do crowd:update(dt) end
end)

local values = {}
for i, other in ipairs(members) do
  local m = crowd:at(i)
  rules.compare(m, m.vars, other.state, other)
  values[i] = m.vars.c + m.vars.d
end
timing.report(WORK, "hand-written Lua", theirs, ours)

local pipe = assert(io.popen(("luajit '%scrowd_by_hand.lua' --alone 2>/dev/null"):format((folder:gsub("'", [['\'']])))))
local compiled, digest = pipe:read "*a":match "(%S+)%s+(%S+)"
pipe:close()
if compiled then
  assert(digest == by_hand.digest(values), "LuaJIT computed something else")
  timing.report(WORK, "hand-written Lua under LuaJIT", tonumber(compiled), ours)
end
