-- What is particular to saves as bytes, and to checksums.
local fsm = require "stackfsm"
local saving = require "saving"
local t = require "harness"
local state, chart = fsm.state, saving.chart

local BYTES = { bytes = true }

local function creeps(changes)
  local body = {
    vars = { hp = 10, x = 1 / 3, alert = false, name = "creep" },
    shared = { wind = 1 },
    state "idle" { update = "x += random() * wind", { when = "x > 2", to = "busy" } },
    state "busy" { { after = 0, action = "alert = true" } },
    state "stunned" { { after = 3, pop = true } },
    { on = "hit", push = "stunned" },
  }
  for key, value in pairs(changes or {}) do body[key] = value end
  return chart(body)
end

local function crowd_of(count, options)
  local crowd = creeps():crowd(options)
  for id = 1, count do
    crowd:spawn { vars = { name = id % 3 == 0 and "boss " .. id or nil }, key = options and id * 1000 }
  end
  for _ = 1, 3 do crowd:update(1) end
  for place = 1, count, 7 do crowd:at(place):send("hit", { damage = place }) end
  crowd.shared.wind = 2
  return crowd
end

t.test("bytes hold what a table does, for a machine and for a crowd", function()
  local crowd, copy = crowd_of(700), creeps():crowd()
  copy:restore(crowd:save(BYTES))
  t.eq(copy:save(), crowd:save())
  t.eq(creeps():restore(crowd:at(8):save(BYTES)):save(), crowd:at(8):save())
  copy:restore(creeps():crowd():save(BYTES))
  t.eq(#copy, 0)
end)

t.test("a name is written once, and a member takes little more than its numbers", function()
  local bytes = crowd_of(1000):save(BYTES)
  t.eq({ select(2, bytes:gsub("alert", "%0")), (select(2, bytes:gsub("creep", "%0"))) }, { 2, 1 })
  t.ok(#bytes < 1000 * 50, #bytes)
end)

t.test("every kind of value comes back, and a table that was one stays one", function()
  local got
  local holder = chart { state "a" {}, state "b" { update = function(_, _, _, data) got = data end } }
  local bag, enemy = { n = 1 }, setmetatable({}, {})
  local data = {
    0, -1, 0.1, 2 ^ 53, 1 / 0, 3.0, math.maxinteger, math.mininteger, raw = "\0\255", empty = "", [true] = false,
    [-2.5] = {}, bag = bag, again = { bag }, enemy = enemy, same_enemy = enemy, ["$table"] = 1,
  }
  local encodes = 0
  local options = {
    bytes = true,
    encode = function() encodes = encodes + 1 return { id = 7 } end,
    decode = function(encoded) return encoded.id == 7 and enemy end,
  }
  local m = holder:new()
  m:go("b", data)
  holder:restore(m:save(options), options):update()
  t.eq({ got, encodes }, { data, 1 })
  t.ok(got ~= data and got.bag == got.again[1] and got.enemy == enemy)
  if math.type then t.eq({ math.type(got[1]), math.type(got[6]) }, { "integer", "float" }) end
  t.raises(function() holder:restore(m:save(options)) end, "needs a 'decode'")
  t.raises(function() m:save(BYTES) end, "state 'b': 'data.", "enemy' is not plain data")
  data.enemy, data.same_enemy, bag.loop = nil, nil, bag
  t.raises(function() m:save(BYTES) end, "contains itself")
end)

t.test("data may nest as deep in bytes as in a table", function()
  local m, data = chart { state "a" {} }:new(), {}
  for _ = 2, 200 do data = { data } end
  m:reset("a", data)
  t.eq(m:chart():restore(m:save(BYTES)):save(), m:save())
  m:reset("a", { data })
  t.raises(function() m:save(BYTES) end, "past the limit of 200 levels")
end)

t.test("bytes that are cut short or altered anywhere are refused, and change nothing", function()
  local crowd = crowd_of(8)
  local bytes = crowd:save(BYTES)
  crowd:update(1)
  local before = crowd:checksum()
  local function refused(damaged, ...) t.raises(function() crowd:restore(damaged) end, "cannot restore: ", ...) end
  for at = 1, #bytes do
    refused(bytes:sub(1, at - 1), at == 1 and "empty" or "cut short")
    refused(bytes:sub(1, at - 1) .. string.char((bytes:byte(at) + 2 ^ (at % 8)) % 256) .. bytes:sub(at + 1))
  end
  refused(bytes .. "\n", "damaged")
  refused((bytes:gsub("\n", "\r\n")), "line ends", "binary")
  refused((bytes:gsub("\r\n", "\n")), "line ends", "binary")
  refused('{"format":1}', "not a save", "JSON")
  refused(bytes:sub(1, 7) .. "\3" .. bytes:sub(9), "format 3", "newer")
  refused(crowd:at(1):save(BYTES), "of a machine, not a crowd")
  t.raises(function() crowd:at(1):restore(bytes) end, "of a crowd, not a machine")
  t.eq(crowd:checksum(), before)
end)

t.test("bytes outlive the edits that a table does, and are refused for the same", function()
  local crowd = crowd_of(30)
  local edited = chart {
    vars = { x = 0, name = "", wind = 0, new = 5 },
    shared = { hp = 0 },
    state "stunned" { data = { pace = 1 }, state "reeling" {} },
    state "alive" { state "busy" { { after = 1, action = "" } }, state "idle" {} },
  }
  local from_table, from_bytes = edited:crowd(), edited:crowd()
  from_table:restore(crowd:save())
  from_bytes:restore(crowd:save(BYTES))
  t.eq(from_bytes:save(), from_table:save())
  t.eq({ from_bytes:at(1):state(), from_bytes:at(2).vars.wind, from_bytes.shared.hp }, { "reeling", 2, 10 })
  for message, body in pairs {
    ["'members[1].vars.name' must be a number, not text"] = { vars = { name = 0 }, state "idle" {} },
    ["'members[1].stack[2].name': no state 'stunned'"] = { state "idle" {}, state "busy" {} },
  } do
    t.raises(function() chart(body):crowd():restore(crowd:save(BYTES)) end, message)
  end
end)

t.test("members of one shape are told apart where their times decide", function()
  local function timed(seconds)
    return chart { vars = { n = 0 }, state "a" { { after = seconds, action = "n += 1" } } }
  end
  local crowd, copy = timed(1):crowd(), timed(3):crowd()
  for _, seconds in ipairs { 2, 4, 2 } do crowd:spawn():update(seconds) end
  copy:restore(crowd:save(BYTES))
  copy:update(9)
  t.eq(copy:get("n"), { 2, 1, 2 })
end)

t.test("migrate is given bytes as the table that it would be given otherwise", function()
  local crowd, given = crowd_of(9), nil
  local edited = creeps {
    version = 2,
    migrate = function(save)
      given[#given + 1] = t.show(save)
      save.vars.hp, save.shared.wind = save.vars.hp * 2, 5
    end,
  }
  local function migrated(save)
    given = {}
    local copy = edited:crowd()
    copy:restore(save)
    return { given, copy:get("hp"), copy.shared.wind }
  end
  t.eq(migrated(crowd:save(BYTES)), migrated(crowd:save()))
  t.eq({ #given, edited:restore(crowd:at(1):save(BYTES)).vars.hp }, { 9, 20 })
end)

for _, options in ipairs { {}, BYTES } do
  local form = options.bytes and " (bytes)" or " (table)"

  t.test("an empty crowd's shared variables are migrated" .. form, function()
    local old = chart { version = 1, vars = { hp = 1 }, shared = { gold = 0 }, state "a" {} }
    local crowd = chart {
      version = 2, shared = { coins = 0 }, state "a" {},
      migrate = function(save)
        save.vars.health, save.stack[1].name, save.shared.coins = save.vars.hp * 2, "a", save.shared.gold
      end,
    }:crowd()
    crowd:restore(old:crowd { shared = { gold = 500 } }:save(options))
    t.eq({ crowd.shared.coins, #crowd }, { 500, 0 })
  end)

  t.test("a renamed chart opens its old saves if `migrate` says that they are its own" .. form, function()
    local function renamed(migrate) return fsm.chart "renamed" { version = 2, migrate = migrate, state "a" {} } end
    local old, own = chart { state "a" {} }, renamed(function(save) save.chart = "renamed" end)
    t.eq(own:restore(old:new():save(options)):state(), "a")
    own:crowd():restore(old:crowd():save(options))
    for _, other in ipairs { renamed(function() end), renamed(error) } do
      t.raises(function() other:restore(old:new():save(options)) end, "of another chart, 'sample'")
      t.raises(function() other:crowd():restore(old:crowd():save(options)) end, "of another chart, 'sample'")
    end
  end)

  t.test("a save has a crowd's keys, tiers and seed" .. form, function()
    local crowd, copy = crowd_of(5, { keyed = true, seed = 7 }), creeps():crowd { keyed = true }
    crowd:find(2000):tier(63)
    crowd:spawn { key = 2 ^ 53 - 1 }
    crowd:spawn { key = 0 }
    copy:restore(crowd:save(options))
    t.eq({ copy:at(1):key(), copy:at(7):key(), copy:find(2000):tier() }, { 0, 2 ^ 53 - 1, 63 })
    t.eq(copy:spawn { key = 5 }:random(), crowd:spawn { key = 5 }:random())
    t.raises(function() creeps():crowd():restore(crowd:save(options)) end, "of a keyed crowd")
    t.raises(function() copy:restore(crowd_of(1):save(options)) end, "'members[1].key' is missing")
  end)

  t.test("a crowd's save names the member that it cannot save, and stops if `encode` reorders them" .. form, function()
    local crowd = crowd_of(3, { keyed = true })
    crowd:at(2):send("hit", print)
    t.raises(function() crowd:save(options) end, "member 2: state 'stunned': 'data' is not plain data")
    local function encode()
      crowd:spawn { key = 1 }
      return crowd:at(1):key()
    end
    t.raises(function() crowd:save { bytes = options.bytes, encode = encode } end, "members changed meanwhile")
  end)

  t.test("migrate may give keys to a save that has none" .. form, function()
    local crowd = creeps { version = 2, migrate = function(save) save.key = save.number * 2 end }:crowd { keyed = true }
    crowd:restore(crowd_of(3):save(options))
    t.eq(crowd:find(6).vars.name, "boss 3")
  end)
end

t.test("an empty crowd's save that has no sample is migrated too", function()
  local save = chart { shared = { gold = 0 }, state "a" {} }:crowd { shared = { gold = 500 } }:save()
  save.sample_member, save.unwritten_shared = nil, nil
  local crowd = chart {
    version = 2, shared = { coins = 0 }, state "a" {}, migrate = function(old) old.shared.coins = old.shared.gold end,
  }:crowd()
  crowd:restore(save)
  t.eq(crowd.shared.coins, 500)
end)

t.test("a checksum is equal for equal machines, and differs for any difference", function()
  local seen = {}
  for index, change in ipairs {
    function() end,
    function(m) m.vars.hp = 11 end,
    function(m) m.vars.alert = true end,
    function(m) m.vars.name = "" end,
    function(m) m.vars.hp, m.vars.x = m.vars.x, m.vars.hp end,
    function(m) m.shared.wind = 2 end,
    function(m) m:random() end,
    function(m) m:go("busy") end,
    function(m) m:go("busy") m:update(0) end,
    function(m) m:go("busy") m:update(1) end,
    function(m) m:push("busy") end,
    function(m) m:go("busy", { a = 1, b = 2 }) end,
    function(m) m:go("busy", { a = 2, b = 1 }) end,
    function(m) m:go("busy", { a = 1, b = { 2 } }) end,
    function(m) m:go("busy", { a = 1, b = "2" }) end,
  } do
    local m = creeps():new { seed = 1 }
    change(m)
    local sum = m:checksum()
    t.eq(seen[sum], nil, "change " .. index)
    seen[sum] = index
    t.eq({ creeps():restore(m:save(BYTES)):checksum(), saving.load(m, creeps()):checksum() }, { sum, sum })
  end
end)

t.test("a crowd's checksum covers its members' order and tiers, and not how it is stored", function()
  local crowd, copy = crowd_of(600), creeps():crowd()
  copy:restore(crowd:save())
  copy:at(5):watch(function() end)
  t.eq(copy:checksum(), crowd:checksum())
  local sum, a, b = copy:checksum(), copy:at(2):save(), copy:at(3):save()
  copy:at(2):restore(b)
  copy:at(3):restore(a)
  crowd:at(9):tier(1)
  t.ok(copy:checksum() ~= sum and crowd:checksum() ~= sum)
end)

t.test("a checksum is the same in every Lua", function()
  local m = chart {
    vars = { b = 1, a = 0.1, c = "é" },
    state "a" { { after = 0, action = function() end } },
  }:new { seed = 1 }
  m:reset("a", { 1, 2.0, -0.0, 0 / 0, x = { y = true }, z = "\0", by = print })
  m:update(1 / 60)
  t.eq(m:checksum(), 8266833016782515)
end)

t.test("a checksum needs no codec, and works while a routine that is a function runs", function()
  local scene = chart { state "a" { routine = function(_, m) m:wait(1) m:wait(1) end } }
  local m, other = scene:new { seed = 1 }, scene:new { seed = 1 }
  for _, each in ipairs { m, other } do each:reset("a", { by = setmetatable({}, {}) }) end
  t.eq(m:checksum(), other:checksum())
  m:update(1)
  t.ok(m:checksum() ~= other:checksum())
end)

t.done()
