-- m:record(): fills a recording from a machine in this program.
local caller = require "stackfsm.caller"
local model = require "stackfsm.model"
local recording = require "stackfsm.recording"

---@class stackfsm.Recorder: stackfsm.Recording
---@field observer fun(kind: string, name: string, value: any, state: string?)
---@field private machine stackfsm.Machine
---@field private chart stackfsm.Chart
---@field package stop_observing? fun()
local Recorder = {}

-- Each frame of a long sequence has a stack of its own.
local MAX_ENTRIES = 100
local VERBS = { "go", "push", "pop", "reset" } -- by sfsm_verb
local IS_VERB = { go = true, push = true, pop = true, reset = true }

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
function Recorder:observe(kind, name, value, state)
  local machine, details = self.machine, {}
  if kind == "freed" then return end
  if machine then self:follow(machine:chart()) end
  if kind == "queued" then details.verb, details.by = VERBS[value], state or self.model.chart.name end
  if IS_VERB[details.verb or kind] then details.caller = caller(details.verb or kind) end
  if kind == "run" and name:find("^@") and machine then details.where = machine:where() end
  self:notice(kind, name, value, details)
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
    local value = (var.shared and machine.shared or machine.vars)[var.name]
    vars[var.name] = value == nil and "<nil>" or value
  end
  local stack, below = top_entries(machine:stack())
  local covered = {}
  for place = 1, #stack do covered[place] = machine:covered((below or 0) + place) end
  return self:end_frame(dt or 0, {
    stack = stack,
    below = below,
    states = { machine:state() },
    covered = covered,
    kept = machine:kept(),
    vars = vars,
    where = machine:where(),
  })
end

---The next `frame` is frame 0.
---@param machine stackfsm.Machine One that was made with this recorder's `observer`.
function Recorder:attach(machine) self.machine = machine end

---What was recorded stays.
function Recorder:stop()
  if self.stop_observing then self.stop_observing() end
end

local recorder = {}

---A recorder with no machine yet, so that its `observer` can be given to `chart:new`, and see the start.
---@param chart stackfsm.Chart
---@param options? stackfsm.RecordOptions
---@return stackfsm.Recorder
function recorder.new(chart, options)
  local self = recording.new(options or {}, Recorder) --[[@as stackfsm.Recorder]]
  self.observer = function(...) self:observe(...) end
  self:follow(chart)
  return self
end

-- Calling the module is m:record(options).
return setmetatable(recorder, {
  __call = function(_, machine, options)
    local self = recorder.new(machine:chart(), options)
    self:attach(machine)
    self.stop_observing = machine:observe(self.observer)
    self:frame(0)
    return self
  end,
})
