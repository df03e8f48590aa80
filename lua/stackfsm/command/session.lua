-- One run of `stackfsm run`: a machine with its stubs, its inputs and its recorder.
require "stackfsm" -- which has stackfsm.search
local failure = require "stackfsm.command.failure"
local files = require "stackfsm.command.files"
local input = require "stackfsm.command.input"
local new_edits = require "stackfsm.edits"
local new_stubs = require "stackfsm.command.stubs"
local recorder = require "stackfsm.recorder"
local search = require "stackfsm.search"
local watchdog = require "stackfsm.watchdog"

---@class stackfsm.RunSession
---@field recorder stackfsm.Recorder
---@field inputs stackfsm.Input[]
---@field frame stackfsm.RecordedFrame The latest.
---@field machine stackfsm.Machine
---@field on_note? fun(kind: string, name: string?, value: any) Told of each notice that is not the machine's.
---@field fault string? The first error of a callback.
---@field package args table
---@field package chart stackfsm.Chart
---@field package stubs stackfsm.Stubs
---@field package edits stackfsm.Edits
---@field package next_input integer
local Session = {}
Session.__index = Session

---@package
function Session:note(kind, name, value)
  self.recorder:note(kind, name, value)
  if self.on_note and self.machine then self.on_note(kind, name, value) end
end

---@package
function Session:load()
  local function on_print(...)
    if not self.recorder then return files.print_aside(...) end
    self:note("call", "print", { ... })
  end
  local options = { functions = self.stubs.functions, chart = self.args.chart }
  return files.load(self.args.file, self.args.trust, options, on_print)
end

-- A failure is part of the trace. The machine tells of a callback's itself, unless the watchdog has stopped all Lua.
---@private
function Session:try(f, ...)
  local failures = self.recorder.failures
  local ok, result = watchdog.pcall(f, ...)
  if ok then return end
  self.fault = self.fault or failure.text_of(result)
  if self.recorder.failures == failures then self.recorder:note("error", tostring(result):match("[^\n]*")) end
end

local function variables(machine, chart, name)
  for _, var in ipairs(chart.chart.vars) do
    if var.name == name and var.shared then return machine.shared end
  end
  return machine.vars
end

---@private
---@param item stackfsm.Input
function Session:apply(item)
  if item.kind == "stub" then return self.stubs:set_result(item.name, item.value) end
  if item.kind == "seed" then return search.seed(self.machine, item.value) end
  if item.kind == "send" then return self.machine:send(item.name, item.value) end
  self:note("set", item.name, item.value)
  variables(self.machine, self.recorder.model, item.name)[item.name] = item.value
end

---@private
function Session:end_frame(number, dt)
  while self.inputs[self.next_input] and self.inputs[self.next_input].frame <= number do
    self:try(self.apply, self, self.inputs[self.next_input])
    self.next_input = self.next_input + 1
  end
  self.frame = self.recorder:frame(dt)
end

-- The inputs whose time is `start` come first, and go into the options of `new`.
---@private
function Session:apply_before_start(options)
  options.vars, options.shared = {}, {}
  for _, item in ipairs(self.inputs) do
    if item.frame >= 0 then break end
    if item.kind == "stub" then self:apply(item) end
    if item.kind == "seed" then options.seed = item.value end
    if item.kind == "set" then variables(options, self.recorder.model, item.name)[item.name] = item.value end
    self.next_input = self.next_input + 1
  end
end

---Makes the machine, and records frame 0.
function Session:start()
  for _, item in ipairs(self.inputs) do
    if item.frame == 0 and item.kind == "stub" then self:apply(item) end
  end
  local options = { context = self.stubs.context, seed = self.args.seed, observe = self.recorder.observer }
  self:apply_before_start(options)
  local ok, machine = watchdog.pcall(self.chart.new, self.chart, options)
  if not ok then failure.raise(failure.text_of(machine)) end
  self.machine = machine
  self.recorder:attach(self.machine)
  self:end_frame(0, 0)
end

function Session:step()
  self:try(self.machine.update, self.machine, self.args.dt)
  self:end_frame(self.frame.frame + 1, self.args.dt)
end

---Whether nothing more can happen. With an empty stack, the chart's own updates and triggers still run.
---@return boolean
function Session:is_over()
  if self.inputs[self.next_input] or not self.machine:done() then return false end
  local root = self.recorder.model.chart
  return #self.frame.stack > 0 or #root.own == 0 and not root.callbacks.update
end

---@private
function Session:keep_chart(problem)
  self:note("error", "not reloaded: " .. tostring(problem):match("[^\n]*"))
end

---Moves the machine to the edited chart, if any of its files has changed. A faulty edit leaves it alone.
function Session:reload_if_edited()
  if not self.edits:look()[1] then return end
  local chart, problem = self.edits:load_again(function() return self:load() end)
  if not chart then return self:keep_chart(problem) end
  local ok, reason = watchdog.pcall(self.machine.reload, self.machine, chart)
  if self.machine:chart() ~= chart then return self:keep_chart(reason) end
  if not ok then self.fault = self.fault or failure.text_of(reason) end
  self.recorder:follow(self.machine:chart())
  self.stubs:suit(self.recorder.model)
end

local function fault_in_write(item, chart)
  local names = {}
  for index, var in ipairs(chart.chart.vars) do
    names[index] = var.name
    if var.name == item.name then
      return type(var.default) ~= type(item.value)
        and ("'%s' is a %s, not a %s"):format(var.name, type(var.default), type(item.value)) or nil
    end
  end
  return ("no variable '%s'; the chart has %s"):format(item.name, names[1] and table.concat(names, ", ") or "none")
end

-- An event that no trigger names is not a fault: it shows in the trace as unhandled.
local function fault_in(item, chart, stubs)
  if item.kind == "set" then return fault_in_write(item, chart) end
  if item.kind == "stub" and not stubs:stands_in_for(item.name) then
    return ("the chart has no import '%s', and calls no such method"):format(item.name)
  end
end

---Applies an input now, or says what is wrong with it.
---@param item stackfsm.Input|table
---@return string?
function Session:try_input(item)
  return fault_in(item, self.recorder.model, self.stubs) or self:try(self.apply, self, item)
end

---The novel's page, as the debugger shows it, while a story is playing.
---@return table?
function Session:story()
  local ok, view = pcall(require("stackfsm.novel").view, self.machine)
  if not (ok and self.frame.where) then return nil end
  return { speaker = view.speaker, text = view.text, choices = view.choices or {} }
end

---Loads the chart and the input file, and runs nothing yet.
---@param args table Those of `stackfsm run`.
---@param options stackfsm.RecordOptions
---@return stackfsm.RunSession
return function(args, options)
  local self = setmetatable({ args = args, inputs = {}, next_input = 1 }, Session)
  local function log(name, arguments) self:note("call", name, arguments) end
  self.stubs = new_stubs(log, args.context and files.load_context(args.context) or {})
  self.chart = failure.unless(self:load())
  self.edits = new_edits(self.chart)
  self.recorder = recorder.new(self.chart, options)
  local chart = self.recorder.model
  self.stubs:suit(chart)
  if args.input then
    self.inputs = input.read(args.input, args.dt, function(item) return fault_in(item, chart, self.stubs) end)
  end
  return self
end
