-- Random statecharts exit, act and enter in the order that W3C SCXML's algorithm (its Appendix D) gives. The model here
-- follows that algorithm for external transitions, with history targets counted as children of their parent.
local fsm = require "stackfsm"
local t = require "harness"
local random_chart = require "random_chart"

local EVENTS = { "e1", "e2", "e3" }

local function is_inside(node, ancestor)
  repeat node = node.parent until not node or node == ancestor
  return node ~= nil or ancestor == nil
end

local Model = {}
Model.__index = Model

-- The state that a transition stays inside, or nil for the chart.
local function domain(transition)
  local ancestor = transition.source.parent
  while ancestor and (ancestor.parallel or not is_inside(transition.target, ancestor)) do ancestor = ancestor.parent end
  return ancestor
end

function Model:exit_set(transition)
  local set = {}
  for node in pairs(transition.target and self.active or {}) do
    set[node] = is_inside(node, domain(transition)) or nil
  end
  return set
end

function Model:conflict(a, b)
  local leaving = self:exit_set(b)
  for node in pairs(self:exit_set(a)) do
    if leaving[node] then return true end
  end
end

local function first_match(node, event)
  for _, transition in ipairs(node.transitions) do
    if transition.event == event then return transition end
  end
  return node.parent and first_match(node.parent, event)
end

function Model:select(event)
  local chosen, seen = {}, {}
  for _, node in ipairs(self.nodes) do
    local candidate = self.active[node] and #node.children == 0 and first_match(node, event)
    if candidate and not seen[candidate] then
      seen[candidate] = true
      local survivors, beaten = {}, false
      for _, earlier in ipairs(chosen) do
        if not self:conflict(candidate, earlier) then
          table.insert(survivors, earlier)
        elseif not is_inside(candidate.source, earlier.source) then
          beaten = true
        end
      end
      table.insert(survivors, candidate)
      if not beaten then chosen = survivors end
    end
  end
  return chosen
end

function Model:fill_regions(node, entering)
  for _, child in ipairs(node.children) do
    local covered = child.history
    for other in pairs(entering) do covered = covered or other == child or is_inside(other, child) end
    if not covered then self:add_targets({ child }, node, entering) end
  end
end

-- Adds the targets, their default descendants, and their ancestors below `stop`.
function Model:add_targets(targets, stop, entering)
  for _, node in ipairs(targets) do
    if node.history then
      self:add_targets(self.remembered[node] or { node.default or node.parent.default }, node.parent, entering)
    else
      entering[node] = true
      if node.parallel then self:fill_regions(node, entering) end
      if node.default and not node.parallel then self:add_targets({ node.default }, node, entering) end
    end
  end
  for _, node in ipairs(targets) do
    while node.parent ~= stop do
      node = node.parent
      entering[node] = true
      if node.parallel then self:fill_regions(node, entering) end
    end
  end
end

function Model:remember(history)
  local states = {}
  for _, node in ipairs(self.nodes) do
    local deep = history.history == "deep" and #node.children == 0 and is_inside(node, history.parent)
    local shallow = history.history == "shallow" and node.parent == history.parent
    if self.active[node] and (deep or shallow) then table.insert(states, node) end
  end
  self.remembered[history] = states
end

function Model:enter(entering, lines)
  for _, node in ipairs(self.nodes) do
    if entering[node] then
      self.active[node] = true
      table.insert(lines, "enter " .. node.name)
    end
  end
  return lines
end

function Model:send(event)
  local chosen, leaving, entering, lines = self:select(event), {}, {}, {}
  for _, transition in ipairs(chosen) do
    for node in pairs(self:exit_set(transition)) do leaving[node] = true end
  end
  for _, node in ipairs(self.nodes) do
    if node.history and leaving[node.parent] then self:remember(node) end
  end
  for i = #self.nodes, 1, -1 do
    if leaving[self.nodes[i]] then
      self.active[self.nodes[i]] = nil
      table.insert(lines, "exit " .. self.nodes[i].name)
    end
  end
  for _, transition in ipairs(chosen) do
    table.insert(lines, transition.label)
    if transition.target then self:add_targets({ transition.target }, domain(transition), entering) end
  end
  return self:enter(entering, lines)
end

-- Gives the node its transitions, and returns its declaration.
local function declare(node, sample, random, trace)
  node.default = sample.by_name[node.body.initial] or node.children[1]
  node.transitions = {}
  local body = { history = node.history, initial = node.body.initial, parallel = node.parallel or nil }
  if node.history then return fsm.state(node.name)(body) end
  body.enter, body.exit = trace:note("enter " .. node.name), trace:note("exit " .. node.name)
  for i = 1, random(0, 2) do
    local pool = node.parent and random() < 0.6 and node.parent.children or sample.nodes
    local target = random() < 0.85 and pool[random(#pool)] or nil
    local transition = { source = node, target = target, event = EVENTS[random(3)], label = node.name .. " " .. i }
    node.transitions[i] = transition
    body[i] = {
      on = transition.event,
      action = trace:note(transition.label),
      to = target and target.name,
      reenter = target and is_inside(target, node) or nil,
    }
  end
  for _, child in ipairs(node.children) do table.insert(body, declare(child, sample, random, trace)) end
  return fsm.state(node.name)(body)
end

t.test("events exit, act and enter as in SCXML", function()
  t.for_seeds(600, function(seed)
    local sample = random_chart.make(seed, { nesting = true, parallel = true, steps = false, finals = false })
    local random, trace, body = t.random(seed), t.trace(), {}
    for i, node in ipairs(sample.tops) do body[i] = declare(node, sample, random, trace) end
    local model, entering = setmetatable({ nodes = sample.nodes, active = {}, remembered = {} }, Model), {}
    local m = fsm.chart "sample"(body):new()
    model:add_targets({ sample.tops[1] }, nil, entering)
    t.eq(trace:take(), model:enter(entering, {}))
    for i = 1, 30 do
      local event = EVENTS[random(3)]
      m:send(event)
      t.eq(trace:take(), model:send(event), ("event %d, %s"):format(i, event))
    end
  end)
end)

t.done()
