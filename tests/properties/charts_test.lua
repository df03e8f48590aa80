-- What must hold for any chart, tried on random ones under random calls.
local t = require "harness"
local random_chart = require "random_chart"

local SEEDS, CALLS = 300, 80

local function options(seed) return { seed = seed, context = { trace = {} } } end

-- A machine that failed to start is nil.
local function try(f, ...)
  local ok, m = pcall(f, ...)
  if ok then return m end
  t.contains(m, "random")
end

local function new(sample, seed) return try(sample.chart.new, sample.chart, options(seed)) end

local function take_trace(m)
  local trace = m.context.trace
  m.context.trace = {}
  return trace
end

local function expect_alike(sample, m, reference, label)
  t.eq(take_trace(m), take_trace(reference), label)
  t.eq(random_chart.view(sample, m), random_chart.view(sample, reference), label)
end

-- The entered entries as the callbacks tell of them: each maps its states to "running" or "paused".
local Ledger = {}
Ledger.__index = Ledger

function Ledger:enter(node, top)
  if node.parent then
    t.ok(top[node.parent] == "running" and not top[node], "entered twice, or without its parent")
    top[node] = "running"
    return
  end
  for _, status in pairs(top) do t.eq(status, "paused", "covered without a pause") end
  table.insert(self, { [node] = "running" })
end

function Ledger:exit(node, top)
  t.ok(top[node], "exit without enter")
  for _, child in ipairs(node.children) do t.ok(not top[child], "exit before a child's") end
  top[node] = nil
  if not node.parent then table.remove(self) end
end

function Ledger:read(sample, lines)
  for _, line in ipairs(lines) do
    local kind, name = line:match("(%a+) (.*)")
    local node, top = sample.by_name[name], self[#self] or {}
    if kind == "enter" or kind == "exit" then
      self[kind](self, node, top)
    elseif kind == "pause" or kind == "resume" then
      t.eq(top[node], kind == "pause" and "running" or "paused", line)
      top[node] = kind == "pause" and "paused" or "running"
    elseif kind == "update" or kind == "routine" then
      t.eq(top[node], "running", line)
    end
  end
end

function Ledger:expect_legal(sample, m)
  local top = self[#self] or {}
  for _, node in ipairs(sample.nodes) do
    if not node.step then t.eq(m:is(node.name), top[node] == "running", node.name .. " is active") end
    if top[node] and #node.children > 0 then
      local active, real = 0, 0
      for _, child in ipairs(node.children) do
        active, real = active + (top[child] and 1 or 0), real + (child.history and 0 or 1)
      end
      t.eq(active, node.parallel and real or 1, "active children of " .. node.name)
    end
  end
end

t.test("callbacks pair up, configurations are legal, and the machine works after any error", function()
  local errors = 0
  t.for_seeds(SEEDS, function(seed)
    local sample, random = random_chart.make(seed, { strings = false }), t.random(seed)
    local ledger, given = setmetatable({}, Ledger), options(seed)
    local m = try(sample.chart.new, sample.chart, given)
    for _ = 1, m and CALLS or 0 do
      local outcome = random_chart.apply(m, random_chart.call(sample, random))
      if outcome.error then
        errors = errors + 1
        t.ok(outcome.runaway or sample.has.faults, outcome.error)
      end
      ledger:read(sample, take_trace(m))
      if outcome.runaway then break end
      ledger:expect_legal(sample, m)
    end
    if m then pcall(m.close, m) end
    ledger:read(sample, given.context.trace)
    t.eq(#ledger, 0, "entries that never exited")
  end)
  t.ok(errors > 0)
end)

-- Runs two machines of each chart under the same calls: one plainly, and one through what `vary` returns.
local function compare_runs(features, vary)
  t.for_seeds(SEEDS, function(seed)
    local sample, random = random_chart.make(seed, features), t.random(seed)
    local reference, m = new(sample, seed), new(sample, seed)
    if not m then return end
    local apply = vary(m)
    for i = 1, CALLS do
      local call = random_chart.call(sample, random)
      local expected, got = random_chart.apply(reference, call), apply(call, sample)
      if not got then return end
      local label = ("call %d, %s"):format(i, t.show(call))
      t.eq(got, expected, label)
      expect_alike(sample, m, reference, label)
    end
    t.eq(m:random(), reference:random())
  end)
end

t.test("act then poll equals update", function()
  compare_runs({}, function(m)
    return function(call)
      if call[1] ~= "update" then return random_chart.apply(m, call) end
      local acted, polled = random_chart.apply(m, { "act", call[2] }), random_chart.apply(m, { "poll" })
      -- Each half has a budget of its own.
      if acted.runaway or polled.runaway then return nil end
      return acted.error and acted or polled.error and polled or { not m:done() }
    end
  end)
end)

t.test("peek and can change nothing", function()
  compare_runs({}, function(m)
    return function(call)
      pcall(m.peek, m)
      pcall(m.can, m, "e1", { amount = 2 })
      pcall(m.can, m, "e2")
      return random_chart.apply(m, call)
    end
  end)
end)

t.test("can foretells send", function()
  compare_runs({ always = false, faults = false }, function(m)
    return function(call)
      local foretold = call[1] == "send" and m:can(call[2], call[3])
      local outcome = random_chart.apply(m, call)
      if outcome.runaway then return nil end
      if call[1] == "send" then t.eq(outcome[1], foretold) end
      return outcome
    end
  end)
end)

-- A watcher turns the fast paths off, so this compares them with the general one.
for _, strings in ipairs { true, false } do
  t.test("a watcher changes nothing in a chart of " .. (strings and "strings" or "functions"), function()
    compare_runs({ strings = strings }, function(m)
      m:watch(function() end)
      return function(call) return random_chart.apply(m, call) end
    end)
  end)
end

local function compare_crowd(seed, strings)
  local sample, random = random_chart.make(seed, { strings = strings }), t.random(seed)
  local crowd, twins = sample.chart:crowd(), {}
  local function spawn()
    local own_seed = random(1000)
    local member, alone = try(crowd.spawn, crowd, options(own_seed)), new(sample, own_seed)
    t.eq(member == nil, alone == nil)
    if not member then return end
    alone:watch(function() end)
    table.insert(twins, { member = member, alone = alone })
  end
  for _ = 1, 6 do spawn() end
  for i = 1, CALLS do
    if #twins == 0 then return end
    local call = random_chart.call(sample, random)
    local label = ("call %d, %s"):format(i, t.show(call))
    if (call[1] == "update" or call[1] == "send") and random() < 0.8 then
      local failed = false
      for _, twin in ipairs(twins) do failed = random_chart.apply(twin.alone, call).error ~= nil or failed end
      t.eq(random_chart.apply(crowd, call).error ~= nil, failed, label)
    else
      local twin = twins[random(#twins)]
      t.eq(random_chart.apply(twin.member, call), random_chart.apply(twin.alone, call), label)
    end
    for place, twin in ipairs(twins) do expect_alike(sample, twin.member, twin.alone, label .. ", member " .. place) end
    if random() < 0.05 then
      local gone = table.remove(twins, random(#twins)).member
      pcall(gone.close, gone)
      spawn()
    end
    t.eq(#crowd, #twins)
  end
end

for _, strings in ipairs { true, false } do
  t.test("a member equals a watched lone machine in a chart of " .. (strings and "strings" or "functions"), function()
    t.for_seeds(SEEDS, function(seed) compare_crowd(seed, strings) end)
  end)
end

t.done()
