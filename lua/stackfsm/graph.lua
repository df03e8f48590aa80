-- chart:graph(format): a chart as a diagram.
local diagram = require "stackfsm.graph.diagram"
local model = require "stackfsm.model"

local WRITERS = {
  dot = require "stackfsm.graph.dot",
  mermaid = require "stackfsm.graph.mermaid",
  svg = require "stackfsm.graph.svg",
}

---@class stackfsm.GraphOptions: stackfsm.ToolOptions
---@field scenario? string|true Draws the labels and choices of this state's scenario instead; `true` is the first one.

local function scenario_map(chart, name)
  for _, state in ipairs(chart.chart.states) do
    if state.scenario and (name == true or name == state.name) then
      return diagram.of_scenario(chart.chart.name, state.scenario)
    end
  end
  error(("chart '%s' has no state%s that plays a scenario"):format(
    chart.chart.name, name == true and "" or " '" .. tostring(name) .. "'"), 0)
end

---@param chart stackfsm.Chart
---@param format? "dot"|"mermaid"|"svg" Default: "dot".
---@param options? stackfsm.GraphOptions
---@return string
return function(chart, format, options)
  local write = WRITERS[format or "dot"]
  if not write then error(("no format '%s': there are 'dot', 'mermaid' and 'svg'"):format(tostring(format)), 2) end
  local linked = model.of(chart, options)
  return write(options and options.scenario and scenario_map(linked, options.scenario) or diagram.of_chart(linked))
end
