-- An exploration as a page: the report, and the diagram with what was never reached faded.
local diagram = require "stackfsm.graph.diagram"
local graph = require "stackfsm.graph"
local text = require "stackfsm.text"

local PAGE = [[<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s: explored</title>
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #0f172a; background: #fff; margin: 1.5rem; }
pre { background: #f4f7fa; padding: 1rem; white-space: pre-wrap; overflow-wrap: anywhere; }
svg { max-width: 100%%; height: auto; }
%s { opacity: 0.45; }
%s { stroke: #dc2626; stroke-dasharray: 3 3; }
</style>
<h1>%s</h1>
<pre>%s</pre>
<p>What was never reached is faded, and dashed in red.</p>
%s
</html>
]]

local function unreached_selectors(description, unreached)
  local selectors, is_lost = { "#none" }, {}
  for _, name in ipairs(unreached.states) do is_lost[name] = true end
  for number, state in ipairs(description.states) do
    if is_lost[state.name] then selectors[#selectors + 1] = "#s" .. number end
    for index, label in ipairs(state.scenario and state.scenario.labels or {}) do
      for _, lost in ipairs(unreached.labels) do
        if lost.file == label.file and lost.line == label.line then selectors[#selectors + 1] = "#s" .. index end
      end
    end
  end
  for _, trigger in ipairs(unreached.triggers) do
    selectors[#selectors + 1] = ('[id^="%s_"]'):format(diagram.trigger_key(trigger.number))
  end
  return table.concat(selectors, ", ")
end

---It needs Graphviz.
---@param chart stackfsm.Chart
---@param result stackfsm.Exploration
---@param is_story boolean
---@return string
return function(chart, result, is_story)
  local svg = graph(chart, "svg", { scenario = is_story or nil }):gsub("^.-<svg", "<svg")
  local name, lost = text.markup(text.printable(chart:name())), unreached_selectors(chart:describe(), result.unreached)
  local report = tostring(result):gsub("[^\n]+", text.markup)
  return PAGE:format(name, lost, (":is(%s) :is(path, polygon, ellipse)"):format(lost), name, report, svg)
end
