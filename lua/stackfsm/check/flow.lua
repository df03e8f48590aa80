-- Follows the changes that a chart can make, to find states that nothing enters, pops that uncover nothing, and `done`
-- and `popped` events that nothing sends.
local model = require "stackfsm.model"

local function uses_of(node, visit)
  model.each_callback(node, function(callback, key, trigger)
    for _, use in ipairs(not (trigger and trigger.dead) and callback.uses or {}) do visit(use, key, trigger) end
  end)
end

-- Each change that a node's live triggers and strings ask for: visit(verb, target or nil, the trigger or the node).
local function each_change(chart, node, visit)
  for _, trigger in ipairs(node.own) do
    if not trigger.dead then
      if trigger.change == "pop" then visit("pop", nil, trigger) end
      for _, target in ipairs(trigger.targets) do visit(trigger.change, target, trigger) end
    end
  end
  for _, name in ipairs(node.scenario and node.scenario.pushes or {}) do visit("push", chart.named[name], node) end
  uses_of(node, function(use, _, trigger)
    if use.kind == "go" or use.kind == "push" or use.kind == "pop" then
      visit(use.kind, chart.named[use.name], trigger or node)
    end
  end)
end

-- A set that grows from `seeds`: `spread(member, add)` is called once for each member.
local function closure(seeds, spread)
  local set, pending = {}, {}
  local function add(member)
    if member and not set[member] then set[member], pending[#pending + 1] = true, member end
  end
  for _, seed in ipairs(seeds) do add(seed) end
  while #pending > 0 do spread(table.remove(pending), add) end
  return set
end

-- States that may be requested where the checker cannot see: by a Lua function or the host.
local function requested_unseen(chart, hints)
  local states = {}
  for _, state in ipairs(chart.chart.states) do
    if hints.in_lua("strings", state.name) or hints.allows(state, "unreachable", true) or state.ready_made then
      states[#states + 1] = state
    end
  end
  return states
end

local function reachable(chart, unseen)
  -- A state that is only passed through on the way to a descendant does not enter its default.
  local as_target = {}
  local seeds = { chart.chart, chart.chart.first and { target = chart.chart.first } }
  for _, state in ipairs(unseen) do seeds[#seeds + 1] = { target = state } end
  return closure(seeds, function(member, add)
    local function aim_at(state)
      as_target[state] = as_target[state] or { target = state }
      add(as_target[state])
    end
    if member.target then
      add(member.target)
      for _, default in ipairs(model.defaults(member.target)) do aim_at(default) end
      return
    end
    add(member.up)
    if member.kind == "parallel" then
      for _, region in ipairs(model.defaults(member)) do aim_at(region) end
    end
    each_change(chart, member, function(_, target)
      if target then aim_at(target) end
    end)
  end)
end

-- The top-level states that may have an entry under them: those pushed, and those that they change to.
local function stackable(chart, unseen)
  local seeds, successors = {}, {}
  for _, state in ipairs(unseen) do seeds[#seeds + 1] = state.top end
  for _, node in ipairs(chart.nodes) do
    local from = node.top or node
    successors[from] = successors[from] or {}
    each_change(chart, node, function(verb, target)
      if target and verb == "push" then
        seeds[#seeds + 1] = target
      elseif target and (verb == "go" or verb == "to" and node.top) then
        table.insert(successors[from], target.top)
      end
    end)
  end
  return closure(seeds, function(member, add)
    add(chart.chart)
    for _, successor in ipairs(successors[member]) do add(successor) end
  end)
end

local function can_finish(state, reached)
  if state.callbacks.routine then return true end
  local regions = state.kind == "parallel"
  for _, child in ipairs(state.children) do
    if regions and child.kind ~= "history" and child.kind ~= "final" and not can_finish(child, reached) then
      return false
    end
    if not regions and child.kind == "final" and reached[child] then return true end
  end
  return regions
end

local function check_events(chart, warn, known)
  local function why_unsent(event, trigger)
    local kind, name = event:match("^(%l+)%.(.+)$")
    if kind ~= "done" and kind ~= "popped" or known.sent[event] or known.hints.in_lua("strings", event) then return end
    local state = chart.named[name]
    if not state then return ("there is no state '%s'"):format(name) end
    if state.scenario then return end
    if kind == "done" then
      if can_finish(state, known.reached) then return end
      return (state.kind == "parallel" and "not every region of '%s' can finish"
        or "'%s' has no routine, and no final state that is reached"):format(name)
    end
    if state.top ~= state then return ("'%s' is not a top-level state"):format(name) end
    if not (known.pops[state] or known.pops[chart.chart] or known.hints.in_lua("fields", "pop")) then
      return ("nothing in the chart pops '%s'"):format(name), true
    end
    if trigger.state and not known.stacked[state] then
      return ("nothing in the chart pushes '%s'"):format(name), true
    end
  end
  for _, trigger in ipairs(chart.chart.triggers) do
    for _, event in ipairs(trigger.on or {}) do
      local reason, host_could = why_unsent(event, trigger)
      if reason then
        warn("never-sent", trigger, ("'%s' is never sent: %s"):format(event, reason), host_could)
      end
    end
  end
end

---@param chart stackfsm.Model
---@param warn stackfsm.Warn
---@param hints stackfsm.CheckHints
return function(chart, warn, hints)
  local unseen = requested_unseen(chart, hints)
  local reached, stacked, pops, sent = reachable(chart, unseen), stackable(chart, unseen), {}, {}
  for _, node in ipairs(chart.nodes) do
    if not reached[node] and reached[node.up] then
      warn("unreachable", node, "nothing in the chart leads to it", true)
    end
    uses_of(node, function(use)
      if use.kind == "send" and use.name then sent[use.name] = true end
    end)
    each_change(chart, node, function(verb, _, place)
      if verb ~= "pop" then return end
      -- A step's pop, like the chart's, removes whatever is on top.
      pops[node.kind == "step" and chart.chart or node.top or node] = true
      if reached[node] and not stacked[node.top or node] then
        local subject = node.top and "'" .. node.top.name .. "'" or "a state"
        warn("empty-pop", place, "this pop empties the stack, as nothing in the chart pushes " .. subject, true)
      end
    end)
  end
  check_events(chart, warn, { reached = reached, stacked = stacked, pops = pops, sent = sent, hints = hints })
end
