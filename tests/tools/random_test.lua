-- The tools on random charts, against what their machines really do.
local random_chart = require "random_chart"
local recorder = require "stackfsm.recorder"
local shell = require "shell"
local t = require "harness"

local folder = shell.scratch("random")

-- Runs a random machine under a recorder, and calls `after_call(m, frame)`.
local function record(sample, seed, after_call)
  local recording = recorder.new(sample.chart)
  local started, m = pcall(sample.chart.new, sample.chart, { context = { trace = {} }, observe = recording.observer })
  if not started then return recording end
  recording:attach(m)
  local random = t.random(seed)
  for _ = 1, 60 do
    random_chart.apply(m, random_chart.call(sample, random))
    after_call(m, recording:frame())
  end
  return recording
end

t.test("a trigger that the checker calls dead never fires", function()
  local model, triggers, count = require "stackfsm.model", require "stackfsm.check.triggers", 0
  t.for_seeds(200, function(seed)
    local sample = random_chart.make(seed, { strings = true, faults = false })
    sample.chart:check()
    local linked, reasons = model.of(sample.chart), {}
    triggers.check(linked, function(_, trigger, message) reasons[trigger.number], count = message, count + 1 end)
    record(sample, seed, function(_, frame)
      for _, notice in ipairs(frame.notices) do t.eq(notice.trigger and reasons[notice.trigger.number], nil) end
    end)
  end)
  t.ok(count > 50, "too few dead triggers to tell")
end)

t.test("why agrees with peek and can, and changes nothing", function()
  local fired = 0
  t.for_seeds(150, function(seed)
    local sample = random_chart.make(seed, { faults = false, routines = false })
    local triggers = sample.chart:describe().triggers
    record(sample, seed, function(m)
      local before, change = m:save(), nil
      for _, item in ipairs((select(2, m:why()))) do
        local trigger = triggers[item.trigger]
        if item.verdict == "fires" and trigger.change and not trigger.always then change = change or trigger end
      end
      local _, verb = m:peek()
      t.eq(change and change.change, verb)
      if change and change.target then t.eq(change.target, (m:peek())) end
      local is_taken = false
      for _, item in ipairs((select(2, m:why("e1", { n = 1 })))) do is_taken = is_taken or item.verdict == "fires" end
      t.eq(is_taken, m:can("e1", { n = 1 }))
      t.eq(m:save(), before)
      fired = fired + (change and 1 or 0)
    end)
  end)
  t.ok(fired > 100, "too few changes to tell")
end)

t.test("a frame's covered states are those entered and not exited, but for the top entry's", function()
  local covered = 0
  t.for_seeds(60, function(seed)
    local sample = random_chart.make(seed, { stack = true, faults = false })
    local entered = {}
    local recording = record(sample, seed, function(m, frame)
      for _, notice in ipairs(frame.notices) do
        local change = notice.kind == "enter" and 1 or notice.kind == "exit" and -1
        if change then entered[notice.name] = (entered[notice.name] or 0) + change end
      end
      local left = {}
      for name, copies in pairs(entered) do left[name] = copies end
      for _, states in ipairs(frame.covered) do
        for _, name in ipairs(states) do left[name], covered = left[name] - 1, covered + 1 end
      end
      for name, copies in pairs(frame.below and {} or left) do t.ok(copies == 0 or copies == 1 and m:is(name), name) end
    end)
    recording:text()
  end)
  t.ok(covered > 1000, "too few covered states to tell")
end)

t.test("Graphviz lays out every diagram with no warning", function()
  t.for_seeds(10, function(seed)
    local path = shell.write(folder .. "/chart.dot", random_chart.make(seed, { nesting = true }).chart:graph("dot"))
    t.eq({ shell.run("dot -Tsvg -o /dev/null " .. shell.quote(path)) }, { "", 0 })
  end)
end)

t.done()
