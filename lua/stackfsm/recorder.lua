-- m:record(): keeps what a machine does, frame by frame, as plain data.
local model = require "stackfsm.model"
local text = require "stackfsm.text"

---@class stackfsm.RecordedNotice
---@field kind string As `m:watch` gives it, or as given to `note`.
---@field name? string
---@field value any A plain copy, made at the time.
---@field trigger? stackfsm.RecordedTrigger In place of the value, for the kind "trigger".
---@field scenario? true Whether the state plays a scenario.
---@field command? { file: string, line: integer, source: string? } Where a scenario has the tag or text that runs.

---@class stackfsm.RecordedTrigger
---@field number integer Its place in the description's triggers.
---@field text string
---@field on? string[]
---@field guard? string The part of `text` that follows the events.
---@field action? string
---@field file? string
---@field line? integer
---@field source? string That line's text.

---@class stackfsm.RecordedFrame
---@field frame integer 0 is the start of the recording.
---@field time number
---@field notices stackfsm.RecordedNotice[]
---@field stack string[] Bottom first; at most the top 100.
---@field below? integer How many more entries lie under those.
---@field states string[] The top entry's innermost states.
---@field covered string[][] For each entry of `stack`, its paused states, outermost first.
---@field vars table<string, any> Those that changed.

---@class stackfsm.RecordOptions: stackfsm.ToolOptions
---@field on_frame? fun(frame: stackfsm.RecordedFrame) Called at the end of each frame.
---@field keep? boolean False leaves `frames` empty, for a long run that only needs `on_frame`.

---@class stackfsm.Recorder
---@field frames stackfsm.RecordedFrame[]
---@field model stackfsm.Model
---@field vars table<string, any> Every variable, as of the latest frame.
---@field watcher fun(kind: string, name: string, value: any)
---@field private machine stackfsm.Machine
---@field private chart stackfsm.Chart
---@field private options stackfsm.RecordOptions
---@field private last stackfsm.RecordedFrame
---@field private notices stackfsm.RecordedNotice[]
---@field private paused string[][] The states of each covered entry, bottom first.
---@field private pausing string[] Those of the entry that is being covered.
---@field private is_awake boolean Whether the topmost entered entry is not covered.
---@field private triggers stackfsm.RecordedTrigger[]
local Recorder = {}
Recorder.__index = Recorder

-- An event may carry a game object that reaches the whole world.
local MAX_DEPTH, MAX_ITEMS = 3, 24
-- Each frame of a long sequence has a stack of its own.
local MAX_ENTRIES = 100
local NONE = {}

local function plain(value, depth)
  local kind = type(value)
  if kind == "number" and value * 0 ~= 0 then return text.number(value) end
  if kind == "string" then return text.valid(value) end
  if kind == "number" or kind == "boolean" or kind == "nil" then return value end
  if kind ~= "table" or depth == MAX_DEPTH then return "<" .. kind .. ">" end
  local copy = {}
  for place, key in ipairs(text.sorted_keys(value)) do
    if place > MAX_ITEMS then
      copy["..."] = "more"
      break
    end
    local name = plain(key, MAX_DEPTH)
    copy[key == place and key or tostring(name)] = plain(rawget(value, key), depth + 1)
  end
  return copy
end

-- Most frames change little, so they share their lists.
local function reused(list, previous)
  for index = 1, math.max(#list, #previous) do
    if list[index] ~= previous[index] then return list end
  end
  return previous
end

---@private
function Recorder:source_line(place)
  local file = place.line and self.model.source_of(place)
  return file and file.lines[place.line] and text.code(file.lines[place.line]) or nil
end

---Reads the chart, if it is not the one read last. A recorder does so by itself at each frame.
---@param chart stackfsm.Chart
function Recorder:follow(chart)
  -- A restricted script can replace the method `chart` of its machine, and a forged description could name any file.
  if type(chart) ~= "userdata" then error("a recorder needs a chart, not a " .. type(chart), 0) end
  ---@cast chart stackfsm.Chart
  if chart == self.chart then return end
  self.chart, self.model, self.triggers = chart, model.of(chart, self.options), {}
  for number, trigger in ipairs(self.model.chart.triggers) do
    -- A state of stackfsm.novel has no source to show, and its name says what it waits for.
    local unseen = trigger.owner.ready_made and not trigger.on
    self.triggers[number] = {
      number = number,
      text = unseen and trigger.owner.name .. " ends" or model.cause_text(trigger),
      on = trigger.on,
      guard = not trigger.owner.ready_made and model.guard_text(trigger) or nil,
      action = trigger.action and not trigger.owner.ready_made and model.callback_text(trigger.action) or nil,
      file = plain(trigger.file, 0),
      line = trigger.line,
      source = self:source_line(trigger),
    }
  end
end

---Adds a notice of your own to the current frame.
---@param kind string
---@param name? string
---@param value? any
function Recorder:note(kind, name, value)
  table.insert(self.notices, { kind = kind, name = name, value = plain(value, 0) })
end

---@package
function Recorder:notice(kind, name, value)
  if kind == "trigger" then
    if self.machine then self:follow(self.machine:chart()) end
    return table.insert(self.notices, { kind = kind, name = name, trigger = self.triggers[value] })
  end
  local state = self.model.named[name]
  if state then self:track_entries(kind, state) end
  -- A scenario's data is its position, which is of no use to a reader.
  if state and state.scenario then return table.insert(self.notices, { kind = kind, name = name, scenario = true }) end
  self:note(kind, name, value)
  local at = kind == "run" and name:find("^@") and self.machine and self.machine:where()
  if at then self.notices[#self.notices].command = { file = at.file, line = at.line, source = self:source_line(at) } end
end

-- The machine tells only of the top entry's states, so those of the others are kept from when they paused.
---@private
function Recorder:track_entries(kind, state)
  if kind == "pause" then table.insert(self.pausing, 1, state.name) end
  if state.top ~= state then return end
  if kind == "pause" then
    table.insert(self.paused, self.pausing)
    self.pausing, self.is_awake = {}, false
  elseif kind == "enter" or kind == "resume" or kind == "exit" then
    if kind == "resume" or kind == "exit" and not self.is_awake then table.remove(self.paused) end
    self.is_awake = kind ~= "exit"
  end
end

-- Entries that wait unentered have no paused states, nor have those that were covered before the recording.
---@private
function Recorder:covered(stack)
  local covered, nearest = {}, #self.paused
  for place = #stack, 1, -1 do
    local states = self.paused[nearest]
    local is_covered = states and states[1] == stack[place] and not (place == #stack and self.is_awake)
    covered[place], nearest = is_covered and states or NONE, is_covered and nearest - 1 or nearest
  end
  return covered
end

local function top_entries(stack)
  if #stack <= MAX_ENTRIES then return stack end
  local top, below = {}, #stack - MAX_ENTRIES
  for place = 1, MAX_ENTRIES do top[place] = stack[below + place] end
  return top, below
end

---@private
function Recorder:changed_vars()
  local changed, known = NONE, self.vars
  for _, var in ipairs(self.model.chart.vars) do
    local value = plain((var.shared and self.machine.shared or self.machine.vars)[var.name], 0)
    if value ~= known[var.name] then
      if changed == NONE then changed = {} end
      changed[var.name], known[var.name] = value, value
    end
  end
  return changed
end

---Ends a frame. Call it after each update, with the same `dt`.
---@param dt? number
---@return stackfsm.RecordedFrame
function Recorder:frame(dt)
  self:follow(self.machine:chart())
  local last, stack, below = self.last, top_entries(self.machine:stack())
  local frame = {
    frame = last.frame + 1,
    time = last.time + (dt or 0),
    notices = #self.notices > 0 and self.notices or NONE,
    stack = reused(stack, last.stack),
    below = below,
    states = reused({ self.machine:state() }, last.states),
    covered = reused(self:covered(stack), last.covered),
    vars = self:changed_vars(),
  }
  self.last, self.notices = frame, {}
  if self.options.keep ~= false then table.insert(self.frames, frame) end
  if self.options.on_frame then self.options.on_frame(frame) end
  return frame
end

---Takes over the machine's watcher. The next `frame` is frame 0.
---@param machine stackfsm.Machine
function Recorder:attach(machine)
  self.machine = machine
  machine:watch(self.watcher)
end

---Gives up the machine's watcher. What was recorded stays.
function Recorder:stop() self.machine:watch(nil) end

---The recording as text, as `stackfsm run` prints it.
---@return string
function Recorder:text()
  local lines = {}
  local trace = require("stackfsm.trace").new(function(line) lines[#lines + 1] = line .. "\n" end)
  for _, frame in ipairs(self.frames) do trace:add(frame, self.model) end
  trace:flush()
  return table.concat(lines)
end

---The recording as one page of HTML. Needs dkjson and Graphviz.
---@return string
function Recorder:html() return require("stackfsm.page")(self) end

local recorder = {}

---A recorder with no machine yet, so that its `watcher` can be given to `chart:new`, and see the start.
---@param chart stackfsm.Chart
---@param options? stackfsm.RecordOptions
---@return stackfsm.Recorder
function recorder.new(chart, options)
  local before = { frame = -1, time = 0, stack = NONE, states = NONE, covered = NONE }
  local self = setmetatable({
    frames = {},
    options = options or {},
    vars = {},
    last = before,
    notices = {},
    paused = {},
    pausing = {},
    is_awake = true,
  }, Recorder)
  self.watcher = function(kind, name, value) self:notice(kind, name, value) end
  self:follow(chart)
  return self
end

-- Calling the module is m:record(options).
return setmetatable(recorder, {
  __call = function(_, machine, options)
    local self = recorder.new(machine:chart(), options)
    self:attach(machine)
    self:frame(0)
    return self
  end,
})
