-- m:record(): fills a recording from a machine in this program.
local model = require "stackfsm.model"
local recording = require "stackfsm.recording"

---@class stackfsm.Recorder: stackfsm.Recording
---@field watcher fun(kind: string, name: string, value: any)
---@field private machine stackfsm.Machine
---@field private chart stackfsm.Chart
---@field package paused string[][] The states of each covered entry, bottom first.
---@field package pausing string[] Those of the entry that is being covered.
---@field package is_awake boolean Whether the topmost entered entry is not covered.
local Recorder = {}

-- Each frame of a long sequence has a stack of its own.
local MAX_ENTRIES = 100
local NONE = {}

---Reads the chart, if it is not the one read last. A recorder does so by itself at each frame.
---@param chart stackfsm.Chart
function Recorder:follow(chart)
  -- A restricted script can replace the method `chart` of its machine, and a forged description could name any file.
  if type(chart) ~= "userdata" then error("a recorder needs a chart, not a " .. type(chart), 0) end
  ---@cast chart stackfsm.Chart
  if chart == self.chart then return end
  self.chart = chart
  self:set_model(model.of(chart, self.options))
end

---@package
function Recorder:observe(kind, name, value)
  if kind == "trigger" and self.machine then self:follow(self.machine:chart()) end
  local state = kind ~= "trigger" and self.model.named[name]
  if state then self:track_entries(kind, state) end
  local where = kind == "run" and name:find("^@") and self.machine and self.machine:where() or nil
  self:notice(kind, name, value, { where = where })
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

---Ends a frame. Call it after each update, with the same `dt`.
---@param dt? number
---@return stackfsm.RecordedFrame
function Recorder:frame(dt)
  local machine, vars = self.machine, {}
  self:follow(machine:chart())
  for _, var in ipairs(self.model.chart.vars) do
    vars[var.name] = (var.shared and machine.shared or machine.vars)[var.name]
  end
  local stack, below = top_entries(machine:stack())
  return self:end_frame(dt or 0, {
    stack = stack,
    below = below,
    states = { machine:state() },
    covered = self:covered(stack),
    vars = vars,
    where = machine:where(),
  })
end

---Takes over the machine's watcher. The next `frame` is frame 0.
---@param machine stackfsm.Machine
function Recorder:attach(machine)
  self.machine = machine
  machine:watch(self.watcher)
end

---Gives up the machine's watcher. What was recorded stays.
function Recorder:stop() self.machine:watch(nil) end

local recorder = {}

---A recorder with no machine yet, so that its `watcher` can be given to `chart:new`, and see the start.
---@param chart stackfsm.Chart
---@param options? stackfsm.RecordOptions
---@return stackfsm.Recorder
function recorder.new(chart, options)
  local self = recording.new(options or {}, Recorder) --[[@as stackfsm.Recorder]]
  self.paused, self.pausing, self.is_awake = {}, {}, true
  self.watcher = function(kind, name, value) self:observe(kind, name, value) end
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
