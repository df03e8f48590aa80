-- Finds changes that would repeat without end: cycles of `always` triggers, and states that swap every frame.
local condition = require "stackfsm.check.condition"
local model = require "stackfsm.model"
local text = require "stackfsm.text"
local triggers = require "stackfsm.check.triggers"

-- The first innermost state after a change to `state`.
local function landing(state)
  local seen, inner = {}, state
  while not state.landing and not seen[inner] do
    seen[inner] = true
    inner = model.defaults(inner)[1] or inner
  end
  state.landing = state.landing or inner
  return state.landing
end

local function always_triggers(node)
  if not node.always then
    node.always = {}
    for _, trigger in ipairs(node.own) do node.always[#node.always + 1] = trigger.always and trigger or nil end
  end
  return node.always
end

local function is_already_there(trigger, leaf)
  return triggers.aims_inside(trigger) and model.within(leaf, trigger.targets[1])
end

-- The `always` trigger that is certain to fire in `leaf`. One with a condition that is tried before it is a way out.
local function certain_trigger(leaf)
  if leaf.kind == "final" and leaf.top == leaf then return nil end
  local node = leaf
  while node do
    for _, trigger in ipairs(always_triggers(node)) do
      if not is_already_there(trigger, leaf) then
        return not trigger.after and condition.implies(condition.ALWAYS, trigger.formula) and trigger or nil
      end
    end
    node = node.up
  end
end

local function check_cycles(chart, warn)
  local walk_of = {}
  for _, start in ipairs(chart.chart.states) do
    local leaf = #start.children == 0 and start.kind ~= "history" and start or nil
    local path, place = {}, {}
    while leaf and not walk_of[leaf] do
      walk_of[leaf], path[#path + 1], place[leaf] = start, leaf.name, #path + 1
      local trigger = certain_trigger(leaf)
      leaf = trigger and (not trigger.change and leaf or trigger.targets[1] and landing(trigger.targets[1]))
    end
    if leaf and place[leaf] then
      local route = ("'%s' -> '%s'"):format(table.concat(path, "' -> '", place[leaf]), leaf.name)
      warn("always-cycle", certain_trigger(leaf), "`always` triggers with no condition never settle: " .. route)
    end
  end
end

-- A condition that calls a function may be a key's press, which is over by the next frame.
local function is_steady(trigger)
  local when = trigger.when
  if not triggers.is_polled(trigger) or trigger.dead or trigger.change ~= "to" then return false end
  if trigger.after or trigger.every or trigger.held then return false end
  if when and not when.code or condition.mentions(when, "time") or condition.mentions(when, "data") then
    return false
  end
  for _, use in ipairs(when and when.uses or {}) do
    if use.kind ~= "read" then return false end
  end
  return not model.within(trigger.targets[1], trigger.owner)
end

-- Whether going there and back may change what the conditions read. Entering a state resets the variables in `afresh`.
local function disturbs(pair, afresh)
  local read = {}
  for _, trigger in ipairs(pair) do
    for _, use in ipairs(trigger.when and trigger.when.uses or {}) do
      if afresh[use.name] then return true end
      read[use.name] = true
    end
  end
  for _, trigger in ipairs(pair) do
    local callbacks, inner = trigger.owner.callbacks, trigger.owner.inner or {}
    for _, callback in pairs { trigger.action, callbacks.enter, callbacks.exit, inner.enter, inner.exit } do
      if not callback.code and next(read) then return true end
      for _, use in ipairs(callback.uses or {}) do
        if use.kind == "write" and read[use.name] then return true end
      end
    end
  end
  return false
end

local function check_swaps(chart, warn)
  -- For each state, its steady triggers by the states that they enter.
  local leading, afresh = {}, {}
  for _, var in ipairs(chart.chart.vars) do afresh[var.name] = var.state end
  for _, trigger in ipairs(chart.chart.triggers) do
    local from = trigger.owner
    local entered = is_steady(trigger) and landing(trigger.targets[1])
    while entered and not model.within(from, entered) do
      local backs = leading[entered] and leading[entered][from] or {}
      for index = 1, math.min(#backs, triggers.MAX_RIVALS) do
        local back = backs[index]
        if condition.overlaps(back.formula, trigger.formula) and not disturbs({ back, trigger }, afresh) then
          warn("swap", trigger, ("%s would swap every frame: `%s` (line %d) and `%s` can hold together"):format(
            text.names { entered.name, from.name }, model.cause_text(back), back.line or 0, model.cause_text(trigger)))
          break
        end
      end
      leading[from] = leading[from] or {}
      leading[from][entered] = leading[from][entered] or {}
      table.insert(leading[from][entered], trigger)
      entered = entered.up
    end
  end
end

---@param chart stackfsm.Model
---@param warn stackfsm.Warn
return function(chart, warn)
  check_cycles(chart, warn)
  check_swaps(chart, warn)
end
