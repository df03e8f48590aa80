-- Finds the triggers that can never fire, and marks them `dead` for the other checks.
local condition = require "stackfsm.check.condition"
local model = require "stackfsm.model"

local triggers = {}

---How many others a trigger is compared with. It keeps the work linear in a generated state with thousands.
triggers.MAX_RIVALS = 100

---@param trigger stackfsm.Link
---@return boolean
function triggers.is_polled(trigger) return not trigger.on and not trigger.always end

---Whether the trigger's change counts as made once its target is active, so that it does not fire again.
---@param trigger stackfsm.Link
---@return boolean
function triggers.aims_inside(trigger)
  local owner, target = trigger.owner, trigger.targets[1]
  if owner.kind == "chart" then return trigger.change ~= nil end
  return not trigger.reenter and target ~= owner and model.within(target, owner)
end

local function is_due_no_later(rival, trigger)
  if rival.every or rival.held then return false end
  local a, b = rival.after, trigger.after
  if not a then return true end
  -- After a push the state is still there, with that `after` used up.
  if not rival.on and (rival.change == "push" or triggers.aims_inside(rival)) then return false end
  if type(a) == "number" then return a <= (type(b) == "number" and b or 0) end
  return rival.after_key == trigger.after_key
end

local function holds_first(rival, trigger)
  return is_due_no_later(rival, trigger) and condition.implies(trigger.formula, rival.formula)
end

---Whether a name in `on`, `buffer` or `defer` matches all that `event` does. Either may be a pattern.
---@param name string
---@param event string
---@return boolean
function triggers.covers(name, event)
  if name == "*" then return not event:find("^popped%.") end
  local stem = name:match("^(.*)%.%*$")
  return name == event or stem ~= nil and (event == stem or event:sub(1, #stem + 1) == stem .. ".")
end

local function takes(rival, event)
  for _, name in ipairs(rival.on or {}) do
    if triggers.covers(name, event) then return true end
  end
  return false
end

local function ends_search(rival, trigger)
  if not rival.change then return rival.always == true end
  return not triggers.aims_inside(rival) or rival.owner == trigger.owner and triggers.aims_inside(trigger)
end

-- The nearest of list[1..last] that `wins`. An action that is polled in between may change what a condition reads.
local function nearest_rival(list, last, wins, stops_at_actions)
  for index = last, math.max(1, last - triggers.MAX_RIVALS), -1 do
    local rival = list[index]
    if wins(rival) then return rival end
    if stops_at_actions and triggers.is_polled(rival) and not rival.change then return nil, true end
  end
end

local function event_rival(trigger, place)
  local rival
  for _, event in ipairs(trigger.on) do
    rival = nearest_rival(trigger.owner.own, place - 1, function(other)
      return takes(other, event) and holds_first(other, trigger)
    end)
    if not rival then return nil end
  end
  return rival
end

-- `time`, `data` and a function's arguments are different things in different states.
local function means_the_same_inside(rival)
  local when = rival.when
  return not rival.after and not (when and when.native)
    and not condition.mentions(when, "time") and not condition.mentions(when, "data")
end

local function polled_rival(trigger, place)
  local node, last = trigger.owner, place - 1
  while node do
    local rival, stopped = nearest_rival(node.own, last, function(other)
      return triggers.is_polled(other) and ends_search(other, trigger) and holds_first(other, trigger)
        and (node == trigger.owner or means_the_same_inside(other))
    end, true)
    if rival or stopped then return rival end
    -- So may the changes of an earlier region.
    if node.up and node.up.kind == "parallel" and node ~= node.up.children[1] then return nil end
    node = node.up
    last = node and #node.own
  end
end

-- A state's `always` triggers are tried before its others, wherever they are written.
local function always_rival(trigger, place)
  local own = trigger.owner.own
  return nearest_rival(own, trigger.always and place - 1 or #own, function(other)
    return other.always and ends_search(other, trigger) and holds_first(other, trigger)
  end)
end

local function why_dead(trigger, place)
  local owner, target = trigger.owner, trigger.targets[1]
  if owner.kind == "final" and owner.top == owner then return "nothing runs in a top-level final state" end
  if condition.excludes(trigger.formula, trigger.formula) then return "its condition is never true" end
  if not trigger.on and not trigger.reenter and target and target.kind == "history" and target.up == owner then
    return "it aims at its own state's history, so it is always there already (give it an `on`, or `reenter = true`)"
  end
  local rival = trigger.on and event_rival(trigger, place)
    or triggers.is_polled(trigger) and polled_rival(trigger, place)
    or always_rival(trigger, place)
  return rival and ("`%s`%s (line %d) is tried first, and holds whenever it does"):format(
    model.cause_text(rival), rival.owner == owner and "" or " of '" .. rival.owner.name .. "'", rival.line or 0)
end

---@param chart stackfsm.Model
---@param warn stackfsm.Warn
function triggers.check(chart, warn)
  local keys = {}
  for _, trigger in ipairs(chart.chart.triggers) do
    trigger.formula = condition.formula_of(trigger.when, keys)
    if type(trigger.after) == "table" then trigger.after_key = select(2, condition.formula_of(trigger.after, keys)) end
  end
  for _, node in ipairs(chart.nodes) do
    for place, trigger in ipairs(node.own) do
      local reason = why_dead(trigger, place)
      if reason then
        trigger.dead = true
        warn("never-fires", trigger, ("`%s` can never fire: %s"):format(model.cause_text(trigger), reason))
      end
    end
  end
end

return triggers
