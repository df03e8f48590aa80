-- Follows the changes that a chart can make, to find states that nothing enters, pops that uncover nothing, and `done`
-- and `popped` events that nothing sends.
local model = require "stackfsm.model"
local text = require "stackfsm.text"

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

-- For each top-level state, and for the chart, the top-level states that it changes to; the same backwards; and the
-- states that are pushed.
local function top_level_changes(chart)
  local successors, predecessors, pushed = {}, {}, {}
  for _, node in ipairs(chart.nodes) do successors[node.top or node], predecessors[node.top or node] = {}, {} end
  for _, node in ipairs(chart.nodes) do
    each_change(chart, node, function(verb, target)
      if target and verb == "push" then
        pushed[#pushed + 1] = target
      elseif target and (verb == "go" or verb == "to" and node.top) then
        table.insert(successors[node.top or node], target.top)
        table.insert(predecessors[target.top], node.top or node)
      end
    end)
  end
  return successors, predecessors, pushed
end

-- The states that can send their `done` event.
local function finishing(chart, reached)
  local finishes = {}
  for index = #chart.nodes, 2, -1 do -- children first
    local state, all, any = chart.nodes[index], true, false
    for _, child in ipairs(state.children) do
      all = all and (child.kind == "history" or child.kind == "final" or finishes[child])
      any = any or child.kind == "final" and reached[child]
    end
    finishes[state] = state.callbacks.routine ~= nil or (state.kind == "parallel" and all)
      or (state.kind ~= "parallel" and any)
  end
  return finishes
end

-- More than this many are one finding: the host probably enters them.
local MOST_UNREACHABLE = 5

local function warn_of_unreachable(chart, warn, reached, hints)
  local lost, names = {}, {}
  for _, node in ipairs(chart.nodes) do
    if not reached[node] and reached[node.up] and not hints.allows(node, "unreachable") then
      lost[#lost + 1] = node
      if #names < 3 then names[#names + 1] = node.name end
    end
  end
  if #lost > MOST_UNREACHABLE then
    return warn("unreachable", chart.chart,
      ("nothing in the chart leads to %d states, such as %s"):format(#lost, text.names(names)), true)
  end
  for _, node in ipairs(lost) do warn("unreachable", node, "nothing in the chart leads to it", true) end
end

local function check_events(chart, warn, known)
  local function why_unsent(event, trigger)
    local kind, name = event:match("^(%l+)%.(.+)$")
    if kind ~= "done" and kind ~= "popped" or known.sent[event] or known.hints.in_lua("strings", event) then return end
    if name:find("%*$") then return end
    local state = chart.named[name]
    if not state then return ("there is no state '%s'"):format(name) end
    if state.scenario then return end
    if kind == "done" then
      if known.finishes[state] then return end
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
  local successors, predecessors, pushed = top_level_changes(chart)
  for _, state in ipairs(unseen) do pushed[#pushed + 1] = state.top end
  -- These may have an entry under them.
  local stacked = closure(pushed, function(member, add)
    add(chart.chart)
    for _, successor in ipairs(successors[member]) do add(successor) end
  end)
  local reached, popping, sent = reachable(chart, unseen), {}, {}
  warn_of_unreachable(chart, warn, reached, hints)
  for _, node in ipairs(chart.nodes) do
    uses_of(node, function(use)
      if use.kind == "send" and use.name then sent[use.name] = true end
    end)
    each_change(chart, node, function(verb, _, place)
      if verb ~= "pop" then return end
      -- A step's pop, like the chart's, removes whatever is on top.
      popping[#popping + 1] = node.kind == "step" and chart.chart or node.top or node
      if reached[node] and not stacked[node.top or node] then
        local subject = node.top and "'" .. node.top.name .. "'" or "a state"
        warn("empty-pop", place, "this pop empties the stack, as nothing in the chart pushes " .. subject, true)
      end
    end)
  end
  -- A pop is also heard by the name that its entry was pushed as.
  local pops = closure(popping, function(member, add)
    for _, earlier in ipairs(predecessors[member]) do add(earlier.top) end
  end)
  check_events(chart, warn,
    { finishes = finishing(chart, reached), stacked = stacked, pops = pops, sent = sent, hints = hints })
end
