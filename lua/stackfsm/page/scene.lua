-- What the page shows of a chart whatever the frame: its lanes, its variables and its diagram.
local diagram = require "stackfsm.graph.diagram"
local svg = require "stackfsm.graph.svg"
local text = require "stackfsm.text"

---A *node* is a state, or a label of a scenario. States keep their numbers, and labels follow them.
---@class stackfsm.Scene
---@field model stackfsm.Model
---@field nodes { name: string, parent: integer, step: boolean?, hidden: boolean? }[]
---@field stop_names string[] By node: what a game's debugger calls it.
---@field vars table[] Those of the description that are the user's.
---@field package labels table<string, integer> Their numbers, by file and name.
---@field package story? { scenario: table, offset: integer } If the chart is nothing but one scenario.
---@field package drawn? stackfsm.Selection If the diagram has only a part of the chart.
local Scene = {}
Scene.__index = Scene

-- A larger chart takes Graphviz long to lay out, and cannot be read whole.
local MAX_WHOLE_CHART = 250

---@param place stackfsm.RecordedPlace?
---@return integer?
function Scene:label_at(place) return place and place.label and self.labels[place.file .. "\n" .. place.label] end

local function used_in(run)
  local used = { states = {}, arrows = {} }
  local function add(set, keys)
    for _, key in ipairs(keys) do set[key] = true end
  end
  for _, stack in ipairs(run.stacks) do
    add(used.states, stack.active)
    add(used.states, stack.covered)
  end
  for _, happening in ipairs(run.happenings) do
    add(used.states, happening.touched)
    add(used.arrows, happening.fired)
  end
  for _, count in ipairs(run.counts) do used.states[count.node] = true end
  return used
end

---Whether the diagram that `data` drew has all that these frames use.
---@param run stackfsm.PageRun
---@return boolean
function Scene:shows(run)
  for kind, keys in pairs(self.drawn and used_in(run) or {}) do
    for key in pairs(keys) do
      if not self.drawn[kind][key] then return false end
    end
  end
  return true
end

---@private
function Scene:picture(run)
  local chart, story = self.model.chart, self.story
  local size = story and #story.scenario.labels + #story.scenario.links or #chart.states + #chart.triggers
  self.drawn = size > MAX_WHOLE_CHART and used_in(run) or nil
  local drawing = story and diagram.of_scenario(chart.name, story.scenario, story.offset, self.drawn)
    or diagram.of_chart(self.model, self.drawn)
  -- The chart's name heads the page.
  drawing.root.title = self.drawn and "What this run visited" or ""
  return (svg(drawing):match("<svg.*"):gsub("<!%-%-.-%-%->", ""):gsub("<title>.-</title>", ""))
end

---The scene as the page's script takes it. This runs Graphviz.
---@param run stackfsm.PageRun Of a large chart, only what these frames use is drawn.
---@return table
function Scene:data(run)
  local vars, events = {}, {}
  for index, var in ipairs(self.vars) do vars[index] = { name = text.printable(var.name), type = type(var.default) } end
  for index, name in ipairs(self.model.chart.events or {}) do events[index] = text.printable(name) end
  return {
    title = text.printable(self.model.chart.name), nodes = self.nodes, vars = vars, events = events,
    diagram = self:picture(run),
  }
end

---@package
function Scene:add_labels(state, is_alone)
  if is_alone then self.story = { scenario = state.scenario, offset = #self.nodes } end
  local folder = state.scenario.file:match("^.*[/\\]") or ""
  for _, label in ipairs(state.scenario.labels) do
    table.insert(self.stop_names, label.file:sub(#folder + 1) .. "*" .. label.name)
    table.insert(self.nodes, { name = text.printable(diagram.label_title(label)), parent = state.number })
    self.labels[text.valid(label.file .. "\n" .. label.name)] = #self.nodes
  end
end

-- The novel's states, and those that stackfsm.story puts around a bare scenario.
local function is_ours(state) return state.ready_made or (state.file or ""):find("stackfsm[/\\]story%.lua$") ~= nil end

---@param chart stackfsm.Model
---@return stackfsm.Scene
return function(chart)
  local self = setmetatable({ model = chart, nodes = {}, stop_names = {}, vars = {}, labels = {} }, Scene)
  local users, has_novel = 0, false
  for number, state in ipairs(chart.chart.states) do
    self.nodes[number] = {
      name = text.printable(state.name), parent = state.up.number, step = state.kind == "step", hidden = is_ours(state),
    }
    self.stop_names[number] = state.name
    users = users + ((state.scenario or not is_ours(state)) and 1 or 0)
    has_novel = has_novel or state.ready_made
  end
  for _, state in ipairs(chart.chart.states) do
    if state.scenario then self:add_labels(state, users == 1) end
  end
  for _, var in ipairs(chart.chart.vars) do
    local is_novels = var.name:find("^story%.") and next(self.labels)
      or has_novel and (var.name:find("^page%.") or var.name == "sf.text_speed")
    if not is_novels then table.insert(self.vars, var) end
  end
  return self
end
