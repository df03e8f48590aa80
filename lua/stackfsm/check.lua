-- chart:check(): what is legal in a chart but probably a mistake.
local check_flow = require "stackfsm.check.flow"
local check_loops = require "stackfsm.check.loops"
local check_timing = require "stackfsm.check.timing"
local findings = require "stackfsm.check.findings"
local model = require "stackfsm.model"
local text = require "stackfsm.text"
local triggers = require "stackfsm.check.triggers"

---Reports a finding at a state, a trigger or the chart. One that is `unsure` is wrong if the host does what the chart
---does not.
---@alias stackfsm.Warn fun(code: string, place: stackfsm.Node|stackfsm.Link, message: string, unsure?: boolean)

---@class stackfsm.CheckHints
---@field allows fun(node: stackfsm.Node, code: string, itself?: boolean): boolean
---@field in_lua fun(set: "strings"|"fields", name: string): boolean Whether the chart's Lua functions may use a name.
---@field has_ready_made boolean

local allows = findings.allows

local function hints_for(chart)
  local has_ready_made = false
  for _, node in ipairs(chart.nodes) do has_ready_made = has_ready_made or node.ready_made end
  local function in_lua(set, name)
    for _, file in pairs(chart.sources) do
      if file[set][name] then return true end
    end
    return false
  end
  return { allows = allows, in_lua = in_lua, has_ready_made = has_ready_made }
end

local function check_unused(chart, warn, hints)
  local root = chart.chart
  local function unused(what, declared)
    local name, owner = declared.name, chart.named[declared.state]
    local short = owner and name:sub(#owner.name + 2) or name
    if hints.in_lua("fields", short) or what == "variable" and hints.in_lua("strings", name) then return end
    local written = declared.file and declared or owner or root
    local part = owner and (owner.use and owner.name or owner.part)
    local place = { owner = owner or root, part = part, file = written.file, line = written.line }
    warn("unused " .. short, place, ("nothing in the chart uses the %s '%s'"):format(what, name), true)
  end
  local has_scenario = false
  for _, state in ipairs(root.states) do has_scenario = has_scenario or state.scenario ~= nil end
  for _, var in ipairs(root.vars) do
    local ready_made = hints.has_ready_made and (var.name:find("^page%.") or var.name == "sf.text_speed")
    -- A scenario has findings of its own about the variables that it declares.
    local is_storys = has_scenario and (var.name:find("^[st]?f%.") or var.name:find("^story%."))
    if not (var.read or var.written or ready_made or is_storys) then unused("variable", var) end
  end
  for _, imported in ipairs(root.functions) do
    if not imported.used then unused(imported.supplied and "function" or "import", imported) end
  end
end

local function note_slow_states(chart, report)
  local root, groups, by_reason = chart.chart, {}, {}
  if root.off_column then
    return report(root, "in a crowd, every member leaves the vector path: " .. root.off_column)
  end
  for _, state in ipairs(root.states) do
    local reason = state.off_column
    if reason and not state.ready_made and not state.scenario then
      if not by_reason[reason] then
        by_reason[reason] = { first = state }
        groups[#groups + 1] = by_reason[reason]
      end
      table.insert(by_reason[reason], state.name)
    end
  end
  for _, names in ipairs(groups) do
    report(names.first, ("in a crowd, members in %s leave the vector path: %s"):format(
      text.names(names), names.first.off_column))
  end
end

---Whether the chart's own strings or Lua functions name a story's variable, which its scenarios cannot know.
local function chart_names(chart, hints, variable)
  local found = hints.in_lua("strings", variable)
  for _, node in ipairs(chart.nodes) do
    model.each_callback(node, function(callback, key)
      found = found or key ~= "scenario" and (callback.code or ""):find(variable, 1, true) ~= nil
    end)
  end
  return found
end

-- The scenario compiler finds these. Two states may play the same file.
local function add_scenario_findings(chart, list, hints)
  local seen = {}
  for _, state in ipairs(chart.chart.states) do
    for _, found in ipairs(state.scenario and state.scenario.findings or {}) do
      local finding = findings.new(found.level, found.code or "scenario", found, found.message)
      local identity = table.concat({ finding.file, finding.line, finding.message }, "\n")
      local is_excused = allows(state, finding.code) or found.variable and chart_names(chart, hints, found.variable)
      if not seen[identity] and (finding.level == "error" or not is_excused) then
        seen[identity], list[#list + 1] = true, finding
      end
    end
  end
end

-- A chart that is used twice has its mistakes twice. This gives a function that tells whether a finding is one that an
-- earlier use of the same part has had.
local function repeat_finder(chart)
  local counts, most = {}, {}
  return function(code, place)
    local user = chart.named[place.part]
    if not user then return false end
    local written = ("%s\n%s:%d"):format(code, place.file or "", place.line or 0)
    local in_this_use = written .. "\n" .. user.name
    counts[in_this_use] = (counts[in_this_use] or 0) + 1
    if counts[in_this_use] <= (most[written] or 0) then return true end
    most[written] = counts[in_this_use]
    return false
  end
end

---@class stackfsm.CheckOptions: stackfsm.ToolOptions
---@field crowd? boolean Also note the states in which a crowd's members run one by one.

---@param chart stackfsm.Chart
---@param options? stackfsm.CheckOptions
---@return stackfsm.Finding[]
return function(chart, options)
  local linked, list = model.of(chart, options), {}
  local is_repeat = repeat_finder(linked)
  local function add(level, code, place, message)
    local node = place.owner or place
    if node.ready_made or allows(node, code) or is_repeat(code, place) then return end
    local finding = findings.new(level, code:match("^%S+"), place, message)
    finding.state, list[#list + 1] = node.up and node.name, finding
  end
  local function warn(code, place, message, unsure)
    local node = place.owner or place
    if unsure then
      message = ("%s; if the host or a Lua function does, add meta = { allow = %s }"):format(message, text.value(code))
    end
    add("warning", code, place, ("%s '%s': %s"):format(node.up and "state" or "chart", node.name, message))
  end

  local hints = hints_for(linked)
  triggers.check(linked, warn)
  check_timing(linked, warn)
  check_flow(linked, warn, hints)
  check_loops(linked, warn)
  check_unused(linked, warn, hints)
  if options and options.crowd then
    note_slow_states(linked, function(node, message) add("note", "vector-path", node, message) end)
  end
  add_scenario_findings(linked, list, hints)
  return findings.sorted(list)
end
