-- Notices a story that goes round for ever without asking the reader anything.
local text = require "stackfsm.text"

-- A loop whose variables keep changing may yet end, so it is given this many turns.
local MOST_TURNS = 1000

---@class stackfsm.LoopFinder
---@field names string[] The variables that may decide where the story goes.
---@field turns table<string, integer> How often it has waited at each place.
---@field states table<string, string> Its variables when it last did.
local LoopFinder = {}
LoopFinder.__index = LoopFinder

---Equal values give equal texts.
local function spelled(value)
  if type(value) == "number" then return ("%.17g"):format(value) end
  if type(value) ~= "table" then return ("%q"):format(tostring(value)) end
  local items = {}
  for key, item in pairs(value) do items[#items + 1] = spelled(key) .. "=" .. spelled(item) end
  table.sort(items)
  return "{" .. table.concat(items, ",") .. "}"
end

---@param chart stackfsm.Chart
---@return stackfsm.LoopFinder
function LoopFinder.new(chart)
  local names = {}
  for _, variable in ipairs(chart:describe().vars) do
    if not variable.name:find("^page%.") then names[#names + 1] = variable.name end
  end
  return setmetatable({ names = names, turns = {}, states = {} }, LoopFinder)
end

---The reader has had a say, so coming back to a place means nothing.
function LoopFinder:forget() self.turns, self.states = {}, {} end

---Call it at each wait.
---@param machine stackfsm.Machine
---@return string? reason Why the story is taken to have no end.
function LoopFinder:look(machine)
  local save = machine:save()
  -- The scenario's data has the calls that led here, which tell one use of a subroutine from another.
  local entries = {}
  for index, entry in ipairs(save.stack) do entries[index] = entry.name .. spelled(entry.data) end
  local place = table.concat(entries)
  local turns = (self.turns[place] or 0) + 1
  self.turns[place] = turns
  if turns == 1 then return nil end
  local values = { spelled(save.random) }
  for index, name in ipairs(self.names) do values[index + 1] = spelled(machine.vars[name]) end
  local state = table.concat(values, ",")
  if self.states[place] == state then return "the story comes back here for ever, with no choice to make" end
  self.states[place] = state
  if turns < MOST_TURNS then return nil end
  return ("the story has come back here %s, with no choice to make"):format(text.counted(turns, "time"))
end

return LoopFinder
