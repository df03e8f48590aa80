-- Reads a chart's strings for how each value is used: what it is compared with, and where it goes.
local model = require "stackfsm.model"

---What is known of one variable, field, function's result, time or draw.
---@class stackfsm.Usage
---@field bounds { operator: string, value: any, is_literal: boolean }[] What it is compared with, on their left.
---@field is_tested boolean It is a condition.
---@field is_computed boolean It is used in some other way.
---@field is_text boolean It is joined to text.
---@field becomes string[] The variables that it is assigned to.
---@field changes string[] The variables that it is added to or taken from.

---@class stackfsm.Survey
---@field vars table<string, table> The description's, by name.
---@field variables table<string, stackfsm.Usage>
---@field calls table<string, stackfsm.Usage>
---@field events table<stackfsm.Link, table<string, stackfsm.Usage>> By trigger, then by a path such as "\0from\0x".
---@field data table<stackfsm.Node, table<string, stackfsm.Usage>> Likewise by state.
---@field results table<string, stackfsm.Usage> Likewise for the results of all pops.
---@field locals table<integer, stackfsm.Usage> What the locals of the string that is being read stand for.
---@field times table<stackfsm.Node, stackfsm.Usage>
---@field since table<string, stackfsm.Usage>
---@field fraction stackfsm.Usage Of `random()`.
---@field decides table<string, true> The variables whose values can change what happens.
---@field feeds table<string, string[]> For a variable, those that it is worked out from.
---@field readers table<string, table<stackfsm.Node, true|"early">> "early" if its `enter` reads the old value.
---@field setters table<string, table<stackfsm.Node, integer>> Where in its `enter` it is set for certain.
---@field not_counters table<string, true> The variables that are written otherwise than by adding a positive number.
---@field sent table<string, true> The events that the chart sends itself.
---@field reads_dt boolean A condition does.

local MIRRORED = { ["<"] = ">", ["<="] = ">=", [">"] = "<", [">="] = "<=", ["=="] = "==", ["~="] = "~=" }
local TESTS = { ["and"] = true, ["or"] = true, ["not"] = true, ["if"] = true, ["while"] = true }

local function new_usage() return { bounds = {}, becomes = {}, changes = {} } end

local function filled(make)
  return setmetatable({}, {
    __index = function(map, key)
      map[key] = make()
      return map[key]
    end,
  })
end

local function new_table() return {} end

local function usages() return filled(new_usage) end

local function literal(tree, node)
  if node.kind == "constant" then return node.value end
  local inner = node.kind == "negate" and tree[node[1]]
  return inner and inner.kind == "constant" and type(inner.value) == "number" and -inner.value or nil
end

local function variable_in(node)
  return node.kind == "variable" and node.name or node.kind == "builtin" and node.name == "visits" and node.target
    or nil
end

local function note_comparison(survey, usage, tree, parent, index)
  local is_left = parent[1] == index
  local other = tree[parent[is_left and 2 or 1]]
  local operator, value, var = is_left and parent.kind or MIRRORED[parent.kind], literal(tree, other),
    survey.vars[other.name]
  if value ~= nil then
    table.insert(usage.bounds, { operator = operator, value = value, is_literal = true })
  elseif other.kind == "variable" then
    table.insert(usage.bounds, { operator = operator, value = var.default, var = var, is_left = is_left })
  else
    usage.is_computed = true
  end
end

local function note_use(survey, usage, tree, parents, index, key)
  local parent = tree[parents[index]]
  local kind = parent and parent.kind
  if MIRRORED[kind] then
    note_comparison(survey, usage, tree, parent, index)
  elseif TESTS[kind] or not parent and (key == "when" or key == "scenario" and tree[index].type == "boolean") then
    usage.is_tested = true
  elseif kind == "assign" and tree[parent[1]].kind == "variable" then
    table.insert(parent.name and usage.changes or usage.becomes, tree[parent[1]].name)
  elseif kind == "declare" then
    survey.locals[parent.id] = usage
  elseif kind ~= "block" then
    usage.is_computed, usage.is_text = true, usage.is_text or kind == ".."
  end
end

-- `x += 1` or `x = x + 1`, with any positive number.
local function counts_up(tree, assignment)
  local name, value = tree[assignment[1]].name, tree[assignment[2]]
  if not assignment.name and value.kind == "+" and variable_in(tree[value[1]]) == name then
    value = tree[value[2]]
  elseif assignment.name ~= "+" then
    return false
  end
  local step = literal(tree, value)
  return type(step) == "number" and step > 0
end

-- For each node, its parent; and the assignment that it is part of, if that does nothing but set a variable.
local function link(tree)
  local parents, has_effect, assignments = {}, {}, {}
  for index, node in ipairs(tree) do
    has_effect[index] = node.kind == "call" or node.kind == "field"
      or node.kind == "builtin" and (node.name == "random" or node.name == "call")
    for _, child in ipairs(node) do
      parents[child], has_effect[index] = index, has_effect[index] or has_effect[child] or tree[child].kind == "assign"
    end
  end
  for index = #tree, 1, -1 do
    local node, parent = tree[index], tree[parents[index]]
    local is_plain = node.kind == "assign" and not has_effect[index] and parent and parent.kind == "block"
    assignments[index] = is_plain and tree[node[1]].kind == "variable" and node or assignments[parents[index]]
  end
  return parents, assignments
end

local function note_variable(survey, tree, parents, index, assignment, key)
  local name, parent = assert(variable_in(tree[index])), tree[parents[index]]
  local target = assignment and tree[assignment[1]].name
  local is_target = parent and parent.kind == "assign" and parent[1] == index
  if is_target and not (parent == assignment and counts_up(tree, parent)) then survey.not_counters[name] = true end
  if is_target and (parent == assignment or not parent.name) then return end
  if not target then survey.decides[name] = true else table.insert(survey.feeds[target], name) end
  if not (target == name and counts_up(tree, assignment)) then
    note_use(survey, survey.variables[name], tree, parents, index, key)
  end
end

-- Where an `enter` is sure to set a variable before it is read, its old value does not matter.
local function note_reader(survey, tree, parents, index, node, key)
  local name, parent = variable_in(tree[index]), tree[parents[index]]
  if not (parent and parent.kind == "assign" and parent[1] == index and not parent.name) then
    local is_early = key == "enter" and index < (survey.setters[name][node] or math.huge)
    survey.readers[name][node] = is_early and "early" or survey.readers[name][node] or true
  elseif key == "enter" and parents[parents[index]] == #tree and tree == (node.callbacks.enter or {}).tree then
    survey.setters[name][node] = survey.setters[name][node] or parents[index]
  end
end

local function event_usages(survey, trigger)
  return trigger.on and trigger.on[1]:find("^popped%.") and survey.results or survey.events[trigger]
end

local function read_tree(survey, tree, node, key, trigger)
  local parents, assignments = link(tree)
  local roots, paths, local_roots = {}, {}, {}
  survey.locals = {}
  for index, part in ipairs(tree) do
    local kind, parent, usage = part.kind, tree[parents[index]], nil
    if kind == "event" or kind == "data" then
      roots[index], paths[index] = kind == "data" and survey.data[node] or trigger and event_usages(survey, trigger), ""
    elseif kind == "builtin" and part.name == "call" then
      roots[index], paths[index] = survey.results, ""
    elseif kind == "local" and local_roots[part.id] then
      roots[index], paths[index] = roots[local_roots[part.id]], paths[local_roots[part.id]]
    elseif kind == "field" and roots[part[1]] and type(tree[part[2]].value) == "string" then
      roots[index], paths[index] = roots[part[1]], paths[part[1]] .. "\0" .. tree[part[2]].value
    end
    if roots[index] and parent and parent.kind == "declare" then
      local_roots[parent.id] = index
    elseif roots[index] and not (parent and parent.kind == "field" and parent[1] == index) then
      usage = roots[index][paths[index]]
    elseif kind == "local" then
      usage = survey.locals[part.id]
    elseif variable_in(part) then
      note_reader(survey, tree, parents, index, node, key)
      note_variable(survey, tree, parents, index, assignments[index], key)
    elseif kind == "call" then
      usage = survey.calls[part.name]
    elseif kind == "time" then
      usage = survey.times[node]
    elseif kind == "builtin" then
      usage = part.name == "since" and survey.since[part.target]
        or part.name == "random" and not part[1] and survey.fraction
      if part.name == "send" and part.target then survey.sent[part.target] = true end
    end
    survey.reads_dt = survey.reads_dt or kind == "dt" and not assignments[index]
    if usage then note_use(survey, usage, tree, parents, index, key) end
  end
end

---@param chart stackfsm.Model
---@return stackfsm.Survey
return function(chart)
  local survey = {
    vars = {}, variables = usages(), calls = usages(), events = filled(usages), data = filled(usages),
    results = usages(),
    times = usages(), since = usages(), fraction = new_usage(),
    readers = filled(new_table), setters = filled(new_table),
    decides = {}, feeds = filled(new_table), not_counters = {}, sent = {}, reads_dt = false,
  }
  for _, var in ipairs(chart.chart.vars) do survey.vars[var.name] = var end
  for _, node in ipairs(chart.nodes) do
    model.each_callback(node, function(callback, key, trigger)
      if callback.tree then read_tree(survey, callback.tree, node, key, trigger) end
    end)
  end
  return survey
end
