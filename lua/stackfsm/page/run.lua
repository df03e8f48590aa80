-- Packs a run of recorded frames for the page's script: a whole recording, or the debugger's latest.
local changes = require "stackfsm.changes"
local diagram = require "stackfsm.graph.diagram"
local model = require "stackfsm.model"
local text = require "stackfsm.text"

---A value for each frame at which it changes.
---@alias stackfsm.Series { at: integer[], values: any[] }

---@class stackfsm.PageRun
---@field first integer
---@field last integer
---@field time number That of the first frame.
---@field dt stackfsm.Series
---@field stacks table[] Each that differs, once.
---@field stack stackfsm.Series Of places in `stacks`, from 0.
---@field happenings table[] Likewise.
---@field happened stackfsm.Series Of places in `happenings`. It has every frame in which anything happened.
---@field vars stackfsm.Series[] In the scene's order.
---@field why stackfsm.Series
---@field members stackfsm.Series
---@field counts { node: integer, at: integer[], values: integer[] }[]

local MAX_SOURCE = 240

local function new_series() return { at = {}, values = {} } end

local function extend(series, frame, value)
  series.at[#series.at + 1], series.values[#series.at + 1] = frame, value
end

local function extend_if_changed(series, frame, value)
  if series.values[#series.at] ~= value then extend(series, frame, value) end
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

local function stack_of(frame, scene)
  local covered, kept = {}, {}
  for _, states in ipairs(frame.covered) do
    for _, name in ipairs(states) do covered[#covered + 1] = name end
  end
  for index, event in ipairs(frame.kept or {}) do kept[index] = changes.kept_text(event) end
  local stack = {
    entries = changes.entries(frame, scene.model),
    below = frame.below,
    active = numbers_with_ancestors(frame.states, scene.model),
    covered = numbers_with_ancestors(covered, scene.model),
    kept = kept,
  }
  stack.active[#stack.active + 1] = scene:label_at(frame.where)
  return stack
end

local STACK_FIELDS = { "stack", "states", "covered", "below", "kept", "where" }

local function add_stacks(run, frames, scene)
  local intern, previous = interner(run.stacks), {}
  for _, frame in ipairs(frames) do
    local has_changed = false
    for _, field in ipairs(STACK_FIELDS) do has_changed = has_changed or frame[field] ~= previous[field] end
    if has_changed then
      local stack = stack_of(frame, scene)
      extend_if_changed(run.stack, frame.frame, intern(text.value(stack), stack))
    end
    previous = frame
  end
end

-- The key of the arrow that a notice lights, if any.
local function arrow_of(notice, chart)
  if notice.by then
    return diagram.request_key(chart.named[notice.by] or chart.chart, notice.kind, chart.named[notice.name])
  end
  -- After a reload, the diagram has another trigger by that number.
  local trigger = notice.kind == "trigger" and chart.chart.triggers[notice.trigger.number]
  local is_drawn = trigger and trigger.owner.name == notice.name and model.cause_text(trigger) == notice.trigger.text
  return is_drawn and diagram.trigger_key(notice.trigger.number)
end

local function place_text(place) return text.place(place) .. " " .. text.shortened(place.source or "", MAX_SOURCE) end

local function row_of(change)
  local sources = {}
  for index, place in ipairs(change.places) do sources[index] = place_text(place) end
  return { kind = change.kind, cause = change.cause, effects = change.effects, count = change.count, sources = sources }
end

-- `touched` has the states and labels that were entered or run, though they may have gone by the frame's end.
local function lights_of(frame, label, scene)
  local touched, fired = {}, {}
  local function pass(place)
    local next_label = scene:label_at(place)
    if not next_label or next_label == label then return end
    if label then fired[diagram.link_key(label, next_label)] = true end
    label, touched[next_label] = next_label, true
  end
  for _, notice in ipairs(frame.notices) do
    local state = (notice.kind == "run" or notice.kind == "enter") and scene.model.named[notice.name]
    if state then touched[state.number] = true end
    local arrow = arrow_of(notice, scene.model)
    if arrow then fired[arrow] = true end
    pass(notice.command)
  end
  pass(frame.where)
  return text.sorted_keys(touched), text.sorted_keys(fired)
end

local function add_happenings(run, frames, scene, previous)
  local intern = interner(run.happenings)
  for _, frame in ipairs(frames) do
    if frame.notices[1] then
      local list, identity = changes.of(frame)
      local touched, fired = lights_of(frame, scene:label_at(previous.where), scene)
      local rows = {}
      for index, change in ipairs(list) do rows[index] = row_of(change) end
      identity = identity .. "\n" .. table.concat(touched, " ") .. "\n" .. table.concat(fired, " ")
      if list[1] then
        extend(run.happened, frame.frame, intern(identity, { changes = rows, touched = touched, fired = fired }))
      end
    end
    previous = frame
  end
end

local function add_numbers(run, frames, scene)
  local named, counts = {}, {}
  for index, var in ipairs(scene.vars) do
    run.vars[index] = new_series()
    named[var.name] = run.vars[index]
  end
  for index, frame in ipairs(frames) do
    for name, value in pairs(frame.vars) do
      local shown = type(value) == "table" and text.value(value) or value
      if named[name] then extend(named[name], frame.frame, shown) end
    end
    local dt = index > 1 and frame.time - frames[index - 1].time or 0
    if index == 1 or math.abs(dt - run.dt.values[#run.dt.at]) > 1e-9 then extend(run.dt, frame.frame, dt) end
    if frame.counts then extend_if_changed(run.members, frame.frame, frame.members) end
    for number, state in ipairs(frame.counts and scene.model.chart.states or {}) do
      if not counts[number] then
        counts[number] = { node = number, at = {}, values = {} }
        table.insert(run.counts, counts[number])
      end
      extend_if_changed(counts[number], frame.frame, frame.counts[state.name] or 0)
    end
  end
end

local function add_whys(run, frames, scene)
  for _, frame in ipairs(frames) do
    local items = {}
    for _, item in ipairs(frame.why or {}) do
      local state = scene.model.named[item.state]
      if not (state and scene.nodes[state.number].hidden) then
        items[#items + 1] = {
          verdict = item.verdict, text = text.printable(item.text), reason = text.printable(item.reason),
          place = item.line and text.place(item), left = item.left, period = item.period,
        }
      end
    end
    if frame.why then extend(run.why, frame.frame, items) end
  end
end

---@param frames stackfsm.RecordedFrame[] At least one.
---@param scene stackfsm.Scene
---@param previous? stackfsm.RecordedFrame The one before them.
---@return stackfsm.PageRun
return function(frames, scene, previous)
  local run = {
    first = frames[1].frame, last = frames[#frames].frame, time = frames[1].time, dt = new_series(),
    stacks = {}, stack = new_series(), happenings = {}, happened = new_series(),
    vars = {}, why = new_series(), members = new_series(), counts = {},
  }
  add_stacks(run, frames, scene)
  add_happenings(run, frames, scene, previous or {})
  add_numbers(run, frames, scene)
  add_whys(run, frames, scene)
  return run
end
