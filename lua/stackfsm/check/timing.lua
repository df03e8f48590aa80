-- Finds timers that an earlier exit always cuts off, and events that are kept for nothing.
local model = require "stackfsm.model"
local triggers = require "stackfsm.check.triggers"

local NONE = {}

-- Whether the trigger is sure to end its state once its `after` is due.
local function is_timed_exit(trigger)
  return type(trigger.after) == "number" and triggers.is_polled(trigger) and not trigger.when and not trigger.dead
    and trigger.state ~= nil and trigger.change ~= nil and trigger.change ~= "push"
    and not triggers.aims_inside(trigger)
end

-- A state's time is never ahead of its parent's, and of two timers that are due together the outer fires first.
local function check_cut_off(chart, warn)
  local first_exit = {}
  for _, node in ipairs(chart.nodes) do
    local exit = first_exit[node.up]
    for _, trigger in ipairs(node.own) do
      if is_timed_exit(trigger) and not (exit and exit.after <= trigger.after) then exit = trigger end
    end
    first_exit[node] = exit
    for _, trigger in ipairs(exit and node.own or NONE) do
      local seconds = trigger.after or trigger.every or trigger.held
      if type(seconds) == "number" and not trigger.dead and not trigger.always
        and (exit.after < seconds or exit.after == seconds and exit.owner ~= node) then
        trigger.dead = true
        warn("cut-off", trigger, ("`%s` can never fire: `%s` of '%s' (line %d) always leaves the state first"):format(
          model.cause_text(trigger), model.cause_text(exit), exit.owner.name, exit.line or 0))
      end
    end
  end
end

-- The names in all `on`s; and, as patterns such as "hit.*", every stem of those.
local function listened(chart)
  local names, stems = {}, {}
  for _, trigger in ipairs(chart.chart.triggers) do
    for _, name in ipairs(trigger.on or NONE) do
      names[name], stems["*"] = true, true
      for dot in (name .. "."):gmatch("()%.") do stems[name:sub(1, dot - 1) .. ".*"] = true end
    end
  end
  return names, stems
end

local function check_kept(chart, warn)
  local names, stems
  local function check(node, key, event)
    if not names then names, stems = listened(chart) end
    local taken = names[event] or stems[event] or names["*"] and triggers.covers("*", event)
    for dot in (event .. "."):gmatch("()%.") do taken = taken or names[event:sub(1, dot - 1) .. ".*"] end
    if not taken then warn("never-taken", node, ("`%s` keeps '%s', but no trigger is `on` it"):format(key, event)) end
  end
  for _, node in ipairs(chart.nodes) do
    for _, kept in ipairs(node.buffer or NONE) do check(node, "buffer", kept.event) end
    for _, event in ipairs(node.defer or NONE) do check(node, "defer", event) end
  end
end

---@param chart stackfsm.Model
---@param warn stackfsm.Warn
return function(chart, warn)
  check_cut_off(chart, warn)
  check_kept(chart, warn)
end
