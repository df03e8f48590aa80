-- Charts whose states write what happens to them into one trace, for the tests of the rules. Each test runs twice: on a
-- lone machine, and on a member of a crowd, whose frames are then the crowd's.
local fsm = require "stackfsm"
local t = require "harness"

local traced = {}
local trace, crowds

function traced.add(line) trace:add(line) end

-- A callback that adds `line`, and returns `result`. Strings call note('line').
function traced.note(line, result) return trace:note(line, result) end

function traced.expect(...) return trace:expect(...) end

function traced.forget() trace:take() end

local function announced(line, callback)
  if type(callback) == "string" then return ("note(%q) %s"):format(line, callback) end
  return function(...)
    trace:add(line)
    if type(callback) == "function" then return callback(...) end
  end
end

-- Like fsm.state, but it adds "enter NAME", and so on, before each callback. `update = true` adds just that line.
function traced.state(name)
  return function(body)
    local keys = body.run and { "run" } or body.history and {} or { "enter", "exit", "pause", "resume" }
    keys[#keys + 1] = body.update and "update"
    keys[#keys + 1] = body.draw and "draw"
    for _, key in ipairs(keys) do body[key] = announced(key .. " " .. name, body[key]) end
    return fsm.state(name)(body)
  end
end

function traced.chart(body)
  body.functions = body.functions or {}
  body.functions.note = function(_, line) trace:add(line) end
  return fsm.chart "sample"(body)
end

-- A machine of the chart; its start is left in the trace.
function traced.new(chart, options)
  if not crowds then return chart:new(options) end
  local crowd = chart:crowd()
  local member = crowd:spawn(options)
  crowds[member] = crowd
  return member
end

-- A machine of a new chart, and an empty trace.
function traced.start(body, options)
  local machine = traced.new(traced.chart(body), options)
  traced.forget()
  return machine
end

-- The machine, or its crowd.
function traced.runner(machine) return crowds and crowds[machine] or machine end

function traced.frame(machine, dt) traced.runner(machine):update(dt) end

function traced.test(name, body)
  for _, in_crowd in ipairs { false, true } do
    t.test(name .. (in_crowd and " (member)" or " (alone)"), function()
      trace, crowds = t.trace(), in_crowd and {}
      body()
    end)
  end
end

return traced
