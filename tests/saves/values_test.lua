-- Every plain value comes back from JSON as it was, and what is not plain is refused or encoded.
local fsm = require "stackfsm"
local saving = require "saving"
local t = require "harness"
local state = fsm.state

local math_type = rawget(math, "type") or type

local chart = saving.chart {
  vars = { n = 0 },
  state "idle" {},
  state "holding" { draw = function(context, _, data) table.insert(context, { data }) end },
}

local function holding(...)
  local m = chart:new()
  for _, data in ipairs { ... } do m:push("holding", data) end
  return m
end

local function held(m)
  m.context = {}
  m:draw()
  local values = {}
  for index, box in ipairs(m.context) do values[index] = box[1] end
  return t.unpack(values, 1, #m.context)
end

local function each_trip(m, check, options)
  for _, trip in ipairs(saving.trips) do check(chart:restore(trip(m:save(options)), options)) end
end

local function exactly(number) return ("%s %a"):format(math_type(number), number == number and number or 1 / 0) end

local NUMBERS = {
  0, 1, -7, 0.1, 1 / 3, 0.1 + 0.2, 1 / 0, -1 / 0, 0 / 0, -1 / math.huge, 3.0, 1e14, 1e15 + 1, 2 ^ 53,
  2 ^ 63, 1e300, 5e-324, 1.7976931348623157e308, 99999999999999, 123456789012345678,
  rawget(math, "maxinteger"), rawget(math, "mininteger"),
}

t.test("numbers in data keep every bit, and whether they are integers", function()
  for _, number in ipairs(NUMBERS) do
    each_trip(holding(number, { number }), function(m)
      local bare, list = held(m)
      t.eq({ bare, list[1] }, { number, number })
      t.eq({ exactly(bare), exactly(list[1]) }, { exactly(number), exactly(number) })
    end)
  end
end)

t.test("so do variables, times and the generator", function()
  for _, number in ipairs(NUMBERS) do
    local m = chart:new { vars = { n = number } }
    m:update(1 / 3)
    m:random()
    local expected = { m.vars.n, 1 / 3, chart:restore(m:snapshot()):random() }
    each_trip(m, function(copy) t.eq({ copy.vars.n, copy:time(), copy:random() }, expected) end)
    t.eq(m:random(), expected[3])
  end
end)

t.test("tables of any shape, and texts of any bytes", function()
  for _, data in ipairs {
    {}, { {}, {} }, { n = 3 }, { n = 3, "a" }, { 1, nil, 3 }, { [1000] = "far" }, { "a", b = "c" }, { ["1"] = "text" },
    { [0] = 0, [-1] = 1, [0.5] = 2, [1 / 3] = 3, [1 / 0] = 4 }, { [true] = false, [false] = true }, { [""] = "" },
    { ["$number"] = "1" }, { ["$table"] = 1 }, { ["$"] = 1, n = 2 }, { tables = { 1 }, format = 9 },
    { ["a\0b"] = "c\0d", ["\255"] = "\192\128" }, "日本語 🙂 \"\\/\n", "\237\160\128", ("\200"):rep(1500), false,
  } do
    each_trip(holding(data), function(m) t.eq(held(m), data) end)
  end
end)

t.test("a plain save reads plainly", function()
  local save = holding { who = "Io", items = { "key", 2.5 } }:save()
  t.eq({ save.format, save.chart, save.vars.n, save.stack[1].name }, { 1, "sample", 0, "idle" })
  t.eq(save.stack[2], { name = "holding", time = 0, data = { who = "Io", items = { "key", 2.5 } } })
end)

t.test("names of any bytes", function()
  local odd = saving.chart { vars = { ["$x"] = 1, ["\255"] = "\0" }, state "\255" { state "$table" {} } }
  local m = saving.load(odd:new { vars = { ["$x"] = 2, ["\255"] = "\0\0" } }, odd)
  t.eq({ m:stack(), m:state(), m.vars["$x"], m.vars["\255"] }, { { "\255" }, "$table", 2, "\0\0" })
end)

t.test("a table that is held twice is still one, and apart from an equal one", function()
  local bag = { gold = 1 / 3 }
  local outer = { bag, bag, { gold = 1 / 3 } }
  each_trip(holding(outer, bag, outer), function(m)
    local first, second, third = held(m)
    t.ok(first == third and first[1] == second and first[2] == second and first[3] ~= second and second ~= bag)
    t.eq(first, outer)
  end)
end)

t.test("states that were entered together still share their data, in a crowd across members too", function()
  local nested = saving.chart {
    vars = { notes = 0 },
    state "idle" { { on = "start", to = "outer" }, { on = "constant", to = "outer", data = { notes = 0 } } },
    state "outer" {
      update = function(_, _, _, data) data.notes = data.notes + 1 end,
      state "inner" { update = "notes = data.notes" },
    },
  }
  local m, crowd = nested:new(), nested:crowd()
  m:send("constant")
  m = saving.load(m, nested)
  m:update()
  t.eq(m.vars.notes, 1)
  for _ = 1, 2 do crowd:spawn() end
  crowd:send("start", { notes = 0 })
  for _, copy in ipairs { saving.cjson(crowd:save()), crowd:snapshot() } do
    crowd:restore(copy)
    crowd:update()
    t.eq(crowd:at(1).vars.notes + crowd:at(2).vars.notes, 3)
  end
end)

t.test("sharing takes no more room than the tables do", function()
  local data = {}
  for _ = 1, 100 do data = { data, data } end
  each_trip(holding(data), function(m)
    local copy, depth = held(m), 0
    while copy[1] do copy, depth = t.ok(copy[1] == copy[2]) and copy[1], depth + 1 end
    t.eq(depth, 100)
  end)
end)

t.test("a save, the machine and what was restored from it share no table", function()
  local data = { list = { 1 } }
  local save = holding(data):save()
  data.list[1] = 2
  held(chart:restore(save)).list[1] = 3
  t.eq(held(chart:restore(save)), { list = { 1 } })
end)

local Enemy = {}
local enemies = { setmetatable({ id = 1 }, Enemy), setmetatable({ id = 2 }, Enemy) }

t.test("what is not plain is refused, with its place and the remedy", function()
  for _, object in ipairs { print, coroutine.create(function() end), io.stdout, enemies[1], { [{}] = 1 } } do
    t.raises(function() holding { targets = { object } }:save() end,
      "cannot save: state 'holding': 'data.targets[1]' is not plain data", "'encode'", "'decode'")
  end
  local loop = { {} }
  loop[1].back = loop
  t.raises(function() holding(loop):save() end, "'data[1].back' is a table that contains itself")
end)

t.test("encode and decode are called once for each object", function()
  local calls = t.trace()
  local codec = {
    encode = function(enemy) calls:add("encode " .. enemy.id) return { id = enemy.id, at = 1 / 3 } end,
    decode = function(saved)
      calls:add("decode " .. saved.id)
      t.eq(saved.at, 1 / 3)
      return enemies[saved.id]
    end,
  }
  each_trip(holding(enemies[1], { enemies[2], enemies[1] }), function(m)
    local first, list = held(m)
    t.ok(first == enemies[1] and list[1] == enemies[2] and list[2] == enemies[1])
    calls:expect("encode 1", "encode 2", "decode 1", "decode 2")
  end, codec)
end)

t.test("an object that is gone may be decoded as nil", function()
  local codec = { encode = function() return true end, decode = function() end }
  each_trip(holding { enemies[1], enemies[1], "rest" }, function(m) t.eq(held(m), { [3] = "rest" }) end, codec)
end)

t.test("a missing or failing encode or decode changes nothing", function()
  local m = holding(enemies[1])
  local save = m:save { encode = function() return 1 end }
  t.raises(function() m:save { encode = function() error("no id", 0) end } end, "'data'", "'encode' failed: no id")
  t.raises(function() m:save { encode = function() end } end, "'encode' did not turn it")
  t.raises(function() m:save { encode = function(enemy) return enemy end } end, "'encode' did not turn it")
  t.raises(function() m:save { encode = function() return setmetatable({}, {}) end } end, "200 levels")
  m:push("idle")
  t.raises(function() m:restore(save) end, "'stack[2].data'", "needs a 'decode'")
  t.raises(function() m:restore(save, { decode = function() error("gone", 0) end }) end, "'decode' failed: gone")
  t.raises(function() m:restore(save, { decode = function() m:update() end }) end, "from a callback")
  t.eq(m:stack(), { "idle", "holding", "idle" })
end)

local function nested(levels, innermost)
  for _ = 1, levels do innermost = { [false] = innermost } end
  return innermost
end

t.test("data may nest 200 deep and no more, by any way", function()
  local m = chart:new()
  local deepest = nested(200, 1 / 3)
  m:push("holding", deepest)
  t.eq(held(saving.load(m, chart)), deepest)
  t.raises(function() holding(nested(201, 1)):save() end, "past the limit of 200 levels")
  local lower = nested(150, 1)
  t.raises(function() holding(lower, nested(51, lower)):save() end, "past the limit of 200 levels")
end)

t.done()
