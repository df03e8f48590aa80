-- Writes a recording as one page of HTML, from the files in page/.
local changes = require "stackfsm.changes"
local diagram = require "stackfsm.graph.diagram"
local json = require "dkjson"
local model = require "stackfsm.model"
local source = require "stackfsm.source"
local svg = require "stackfsm.graph.svg"
local text = require "stackfsm.text"

local FOLDER = debug.getinfo(1, "S").source:match("^@(.*)%.lua$") .. "/"
local MAX_SOURCE = 240
-- A larger chart takes Graphviz long to lay out, and cannot be read whole.
local MAX_WHOLE_CHART = 250

local function asset(name) return (assert(source.read(FOLDER .. name))) end

-- A series holds a value for each frame at which it changes: { at = frames, values = values }.
local function new_series(name) return { name = name, at = {}, values = {} } end

local function extend(series, frame, value)
  series.at[#series.at + 1], series.values[#series.at + 1] = frame, value
end

-- Gives the index from 0 of `item` in `list`, where things with one identity stand once.
local function interner(list)
  local indexes = {}
  return function(identity, item)
    if not indexes[identity] then indexes[identity], list[#list + 1] = #list, item end
    return indexes[identity]
  end
end

local function numbers_with_ancestors(names, chart)
  local numbers, seen = {}, {}
  for _, name in ipairs(names) do
    local state = chart.named[name]
    while state and state.up and not seen[state] do
      seen[state], numbers[#numbers + 1], state = true, state.number, state.up
    end
  end
  return numbers
end

local function add_stacks(data, frames, chart)
  local intern, previous = interner(data.stacks), {}
  for _, frame in ipairs(frames) do
    if frame.stack ~= previous.stack or frame.states ~= previous.states or frame.covered ~= previous.covered
      or frame.below ~= previous.below then
      local covered = {}
      for _, states in ipairs(frame.covered) do
        for _, name in ipairs(states) do covered[#covered + 1] = name end
      end
      local stack = {
        entries = changes.entries(frame, chart),
        below = frame.below,
        active = numbers_with_ancestors(frame.states, chart),
        covered = numbers_with_ancestors(covered, chart),
      }
      local identity = table.concat({ table.concat(stack.entries, "\n"), table.concat(stack.active, " "),
        table.concat(stack.covered, " "), frame.below }, "\n")
      extend(data.stack, frame.frame, intern(identity, stack))
    end
    previous = frame
  end
end

-- After a reload, the diagram has another trigger by that number.
local function is_drawn(notice, chart)
  local trigger = chart.chart.triggers[notice.trigger.number]
  return trigger and trigger.owner.name == notice.name and model.cause_text(trigger) == notice.trigger.text
end

local function row_of(change)
  local sources = {}
  for index, place in ipairs(change.places) do
    sources[index] = text.place(place) .. " " .. text.shortened(place.source or "", MAX_SOURCE)
  end
  return { kind = change.kind, cause = change.cause, effects = change.effects, count = change.count, sources = sources }
end

local function add_happenings(data, frames, chart)
  local intern = interner(data.happenings)
  for _, frame in ipairs(frames) do
    if #frame.notices > 0 then
      local list, identity = changes.of(frame)
      -- States that came and went within the frame, which its stack does not show.
      local touched, fired = {}, {}
      for _, notice in ipairs(frame.notices) do
        local state = (notice.kind == "run" or notice.kind == "enter") and chart.named[notice.name]
        if state then touched[state.number] = true end
        if notice.trigger and is_drawn(notice, chart) then fired[notice.trigger.number] = true end
      end
      local rows = {}
      for index, change in ipairs(list) do rows[index] = row_of(change) end
      local happening = { changes = rows, touched = text.sorted_keys(touched), fired = text.sorted_keys(fired) }
      identity = identity .. table.concat(happening.touched, " ") .. "\n" .. table.concat(happening.fired, " ")
      if list[1] then extend(data.happened, frame.frame, intern(identity, happening)) end
    end
  end
end

local function add_vars(data, frames, chart)
  local named = {}
  for index, var in ipairs(chart.chart.vars) do
    data.vars[index] = new_series(text.printable(var.name))
    named[var.name], data.vars[index].type = data.vars[index], type(var.default)
  end
  local previous_dt
  for index, frame in ipairs(frames) do
    for name, value in pairs(frame.vars) do
      if named[name] then extend(named[name], frame.frame, value) end
    end
    local dt = index > 1 and frame.time - frames[index - 1].time or 0
    if not previous_dt or math.abs(dt - previous_dt) > 1e-9 then
      extend(data.dt, frame.frame, dt)
      previous_dt = dt
    end
  end
end

local function data_of(frames, chart)
  local data = {
    last = #frames - 1, states = {}, vars = {}, dt = new_series(),
    stacks = {}, stack = new_series(), happenings = {}, happened = new_series(),
  }
  for index, state in ipairs(chart.chart.states) do
    data.states[index] = { name = text.printable(state.name), parent = state.up.number, step = state.kind == "step" }
  end
  add_stacks(data, frames, chart)
  add_happenings(data, frames, chart)
  add_vars(data, frames, chart)
  return data
end

local function visited(data)
  local only = { states = {}, triggers = {} }
  local function add(set, numbers)
    for _, number in ipairs(numbers) do set[number] = true end
  end
  for _, stack in ipairs(data.stacks) do
    add(only.states, stack.active)
    add(only.states, stack.covered)
  end
  for _, happening in ipairs(data.happenings) do
    add(only.states, happening.touched)
    add(only.triggers, happening.fired)
  end
  return only
end

local function diagram_of(chart, data)
  local is_large = #chart.chart.states + #chart.chart.triggers > MAX_WHOLE_CHART
  local drawing = diagram.of_chart(chart, is_large and visited(data) or nil)
  -- The chart's name heads the page.
  drawing.root.title = is_large and "What this run visited" or ""
  return drawing
end

---@param recorder stackfsm.Recorder
---@return string
return function(recorder)
  if #recorder.frames == 0 then error("the recorder has kept no frames", 0) end
  local chart = recorder.model
  local data = data_of(recorder.frames, chart)
  local parts = {
    title = text.markup(chart.chart.name),
    style = asset("page.css"),
    script = asset("series.js") .. asset("picture.js") .. asset("timeline.js") .. asset("log.js") .. asset("page.js"),
    diagram = svg(diagram_of(chart, data)):match("<svg.*"):gsub("<!%-%-.-%-%->", ""):gsub("<title>.-</title>", ""),
    -- Inside a script element, "</script>" and "<!--" would be markup.
    data = (json.encode(data):gsub("<", "\\u003c")),
  }
  return (asset("page.html"):gsub("{{(%l+)}}", parts))
end
