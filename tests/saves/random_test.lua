-- On random charts: a restored, rewound or reloaded machine goes on exactly as the original does.
local fsm = require "stackfsm"
local random_chart = require "random_chart"
local saving = require "saving"
local t = require "harness"

local SEEDS, CALLS = 150, 80

local function options(seed) return { seed = seed, context = { trace = {} } } end

local function made(f, ...)
  local ok, result = pcall(f, ...)
  return ok and result or nil
end

-- Nil while a routine is running.
local function copy_of(source, method)
  local ok, copy = pcall(source[method:match("%a+")], source, method == "save as bytes" and { bytes = true } or nil)
  if ok then return copy end
  t.contains(copy, "the routine of the state")
end

local function some_call(sample, random)
  local call = random_chart.call(sample, random)
  if call[1] == "update" and random() < 0.3 then call[1] = random() < 0.6 and "act" or "poll" end
  return call
end

local function seen(sample, m)
  local view = random_chart.view(sample, m)
  view.trace, m.context.trace = m.context.trace, {}
  return view
end

local function stray(sample, m, random)
  for _ = 1, 5 do random_chart.apply(m, some_call(sample, random)) end
  m.shared.limit, m.context.trace = 9, {}
end

-- `replace` is called at random moments with the machine under test, and returns the one to go on with, or nil.
local function compare_runs(features, replace)
  local replaced = 0
  t.for_seeds(SEEDS, function(seed)
    local sample, random = random_chart.make(seed, features), t.random(seed)
    local chart = sample.chart
    local reference, m = made(chart.new, chart, options(seed)), made(chart.new, chart, options(seed))
    for i = 1, m and CALLS or 0 do
      local call = some_call(sample, random)
      local label = ("call %d, %s"):format(i, t.show(call))
      t.eq(random_chart.apply(m, call), random_chart.apply(reference, call), label)
      t.eq(seen(sample, m), seen(sample, reference), label)
      local next_one = random() < 0.2 and replace(m, sample, random, seed)
      if next_one then
        m, replaced = next_one, replaced + 1
        t.eq(seen(sample, m), seen(sample, reference), "after " .. label)
        t.eq({ m:save(), m:checksum() }, { reference:save(), reference:checksum() }, "after " .. label)
      end
    end
    if m then t.eq(m:random(), reference:random()) end
  end)
  t.ok(replaced > 0)
end

for _, library in ipairs { "dkjson", "cjson" } do
  t.test("a machine made from a save that went through " .. library .. " goes on the same", function()
    compare_runs({}, function(m, sample)
      local save = copy_of(m, "save")
      return save and sample.chart:restore(saving[library](save), { context = { trace = {} } })
    end)
  end)
end

for _, method in ipairs { "save", "save as bytes", "snapshot" } do
  t.test("a machine that strays, and goes back to a " .. method .. ", goes on the same", function()
    compare_runs({}, function(m, sample, random)
      local copy = copy_of(m, method)
      for _ = 1, copy and 2 or 0 do
        stray(sample, m, random)
        m:restore(copy)
      end
      return copy and m
    end)
  end)
end

-- A reload settles, and so would go on with a run that was cut short.
t.test("a reload to the same script changes nothing", function()
  local features = { routines = false, always = false, requests = false, finals = false }
  compare_runs(features, function(m, _, _, seed)
    local save = m:save()
    if save.queue[1] then return nil end
    t.eq(m:reload(random_chart.make(seed, features).chart), {})
    return m
  end)
end)

local function expect_paired(lines, entered)
  for _, line in ipairs(lines) do
    local kind, name = line:match("(%a+) (.*)")
    if kind == "enter" or kind == "exit" then
      entered[name] = (entered[name] or 0) + (kind == "enter" and 1 or -1)
      t.ok(entered[name] >= 0, line .. " without an enter")
    end
  end
end

t.test("after a reload to any other chart, every enter still has its exit", function()
  local moves, features = 0, { strings = false, faults = false }
  t.for_seeds(SEEDS, function(seed)
    local sample, random, given = random_chart.make(seed, features), t.random(seed), options(seed)
    local owner = seed % 2 == 0 and sample.chart:crowd()
    local m = made(owner and owner.spawn or sample.chart.new, owner or sample.chart, given)
    for round = 1, m and 6 or 0 do
      for _ = 1, 12 do random_chart.apply(m, some_call(sample, random)) end
      sample = random_chart.make(seed + 1000 * round, features)
      local ok, result = pcall(owner and owner.reload or m.reload, owner or m, sample.chart)
      t.ok(ok or result:find("budget"), result)
      t.ok(m:chart() == sample.chart)
      moves = moves + (ok and #result or 0)
    end
    if m then pcall(m.close, m) end
    local entered = {}
    expect_paired(given.context.trace, entered)
    for name, count in pairs(entered) do t.eq(count, 0, name) end
  end)
  t.ok(moves > 0)
end)

t.test("a save is either refused by any other chart, or gives a machine that saves and runs", function()
  local taken, refused = 0, 0
  t.for_seeds(SEEDS, function(seed)
    local sample, random = random_chart.make(seed, { routines = false }), t.random(seed)
    local m = made(sample.chart.new, sample.chart, options(seed))
    for round = 1, m and 8 or 0 do
      for _ = 1, 8 do random_chart.apply(m, some_call(sample, random)) end
      local other, save = random_chart.make(seed + 1000 * round, { routines = false }), m:save()
      save.chart = "random " .. seed + 1000 * round
      local ok, copy = pcall(other.chart.restore, other.chart, save, { context = { trace = {} } })
      if ok then
        taken = taken + 1
        t.eq(other.chart:restore(copy:save()):save(), copy:save())
        for _ = 1, 8 do random_chart.apply(copy, some_call(other, random)) end
      else
        refused = refused + 1
        t.contains(copy, "cannot restore: ", "'s")
      end
    end
  end)
  t.ok(taken > 0 and refused > 0)
end)

local function crowd_call(sample, crowd, random)
  local roll, call, member = random(), some_call(sample, random), crowd:at(random(math.max(#crowd, 1)))
  if roll < 0.08 or not member then return { made(crowd.spawn, crowd, options()) ~= nil } end
  if roll < 0.14 then return { (pcall(member.close, member)) } end
  local whole = (call[1] == "update" or call[1] == "send") and random() < 0.8
  return { random_chart.apply(whole and crowd or member, call).error ~= nil }
end

-- A member that a restore made has an empty context.
local function seen_in_crowd(sample, crowd)
  local views = {}
  for m in crowd:each() do
    m.context.trace = m.context.trace or {}
    views[#views + 1] = seen(sample, m)
  end
  return views
end

-- Bytes are read once for each shape, and a table once for each member.
t.test("in any other chart, a crowd's bytes give what its table does", function()
  local taken = 0
  t.for_seeds(SEEDS, function(seed)
    local sample, random = random_chart.make(seed, { routines = false }), t.random(seed)
    local crowd = sample.chart:crowd()
    for _ = 1, 12 do made(crowd.spawn, crowd, options()) end
    for _ = 1, 30 do crowd_call(sample, crowd, random) end
    for round = 1, 4 do
      local other = fsm.chart("random " .. seed)(random_chart.make(seed + 1000 * round, { routines = false }).body)
      local function opened(save)
        local copy = other:crowd()
        local ok, result = pcall(copy.restore, copy, save)
        return { ok, ok and result or tostring(result):match("cannot restore.*"), copy:save() }
      end
      local expected = opened(crowd:save())
      t.eq(opened(crowd:save { bytes = true }), expected)
      taken = taken + (expected[1] and 1 or 0)
    end
  end)
  t.ok(taken > 0)
end)

for _, method in ipairs { "save", "save as bytes", "snapshot" } do
  t.test("a crowd that strays, and goes back to a " .. method .. ", goes on the same", function()
    local restores = 0
    t.for_seeds(SEEDS, function(seed)
      local sample, moments = random_chart.make(seed), t.random(-seed)
      local crowd, reference = sample.chart:crowd(), sample.chart:crowd()
      local random, reference_random = t.random(seed), t.random(seed)
      for _ = 1, 5 do t.eq(not made(crowd.spawn, crowd, options()), not made(crowd.spawn, reference, options())) end
      for i = 1, CALLS do
        t.eq(crowd_call(sample, crowd, random), crowd_call(sample, reference, reference_random), "call " .. i)
        t.eq(seen_in_crowd(sample, crowd), seen_in_crowd(sample, reference), "call " .. i)
        local copy = moments() < 0.1 and copy_of(crowd, method)
        if copy then
          local contexts = {}
          for m in crowd:each() do contexts[#contexts + 1] = m.context end
          for _ = 1, 8 do crowd_call(sample, crowd, moments) end
          for _, context in ipairs(contexts) do context.trace = {} end
          if #crowd > 0 then crowd:at(moments(#crowd)):watch(moments() < 0.5 and function() end or nil) end
          crowd.shared.limit = 9
          seen_in_crowd(sample, crowd)
          crowd:restore(method == "save" and saving.cjson(copy) or copy)
          restores = restores + 1
          t.eq(seen_in_crowd(sample, crowd), seen_in_crowd(sample, reference), "after call " .. i)
          t.eq({ crowd:save(), crowd:checksum() }, { reference:save(), reference:checksum() }, "after call " .. i)
        end
      end
    end)
    t.ok(restores > 0)
  end)
end

t.done()
