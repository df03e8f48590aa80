-- A crowd inside an engine, from Lua: keys, tiers, changes, bound arrays, and requests to every member.
local fsm = require "stackfsm"
local t = require "harness"
local state = fsm.state

local unit = fsm.chart "unit" {
  vars = { x = 0, speed = 1, angry = false, roll = 0, name = "" },
  enter = "roll = random()",
  state "walk" { update = "x += speed * dt", { when = "angry", to = "fight" }, { on = "stun", push = "stunned" } },
  state "fight" { state "swing" {} },
  state "stunned" { { on = "shake" } },
}

local function keyed(...)
  local crowd = unit:crowd { keyed = true }
  for _, key in ipairs { ... } do crowd:spawn { key = key, vars = { speed = key } } end
  return crowd
end

local function changes_of(crowd)
  local lines = {}
  for _, from, to, key in crowd:changes() do table.insert(lines, ("%d %s %s"):format(key, from or "-", to or "-")) end
  return lines
end

t.test("members are found and ordered by key", function()
  local crowd = keyed(7, 0, 2 ^ 40)
  t.eq(crowd:get("speed"), { 0, 7, 2 ^ 40 })
  t.ok(crowd:find(7) == crowd:at(2) and crowd:find(8) == nil)
  t.eq({ crowd:at(3):key(), unit:crowd():spawn():key(), unit:new():key() }, { 2 ^ 40, 1 })
  t.raises(function() crowd:spawn { key = 7 } end, "already has the key 7")
  t.raises(function() crowd:spawn() end, "needs the option 'key'")
  t.raises(function() unit:crowd():spawn { key = 0 } end, "keyed")
  for _, key in ipairs { -1, 1.5, 0 / 0 } do
    t.raises(function() crowd:spawn { key = key } end, "whole number")
    t.raises(function() crowd:find(key) end, "whole number")
  end
  t.eq(#crowd, 3)
end)

t.test("keys, tiers and the seed outlive a save", function()
  local crowd, other = unit:crowd { keyed = true, seed = 5 }, unit:crowd { keyed = true }
  crowd:spawn { key = 9, tier = 3 }
  other:restore(crowd:save())
  t.eq({ other:at(1):key(), other:at(1):tier() }, { 9, 3 })
  t.eq(other:spawn({ key = 1 }).vars.roll, crowd:spawn({ key = 1 }).vars.roll)
  t.ok(keyed(1):find(1).vars.roll ~= crowd:find(1).vars.roll)
end)

t.test("a tier is updated by itself", function()
  local crowd = keyed(1)
  local far = crowd:spawn { key = 2, tier = 5 }
  crowd:update(4, 5)
  t.eq({ far:tier(), far:tier(0) }, { 5, 0 })
  crowd:update(1, 0)
  t.eq(crowd:get("x"), { 1, 5 })
  t.raises(function() crowd:update(1, 64) end, "0 to 63")
  t.raises(function() far:tier(-1) end, "0 to 63")
  t.raises(function() unit:new():tier(1) end, "only a member")
end)

t.test("initial is where a member or a lone machine starts", function()
  t.eq(unit:new({ initial = "fight" }):state(), "swing")
  t.eq(unit:crowd():spawn({ initial = "swing" }):state(), "swing")
  local crowd = unit:crowd()
  t.raises(function() crowd:spawn { initial = "fihgt" } end, "did you mean 'fight'")
  t.eq(#crowd, 0)
end)

t.test("requests reach every member, and send answers", function()
  local crowd = keyed(1, 2)
  crowd:find(2):go("fight")
  t.eq({ { crowd:send("stun") }, { crowd:send("stun") }, { crowd:send("what") } },
    { { true }, { false, "unhandled" }, { false, "unknown" } })
  crowd:push({ "stunned", "fight" })
  t.eq(crowd:find(2):stack(), { "fight", "fight", "stunned" })
  crowd:pop()
  crowd:go("walk")
  t.eq(crowd:states(), { "walk", "walk" })
  crowd:reset("stunned")
  t.eq({ crowd:find(1):stack(), crowd:find(2):stack() }, { { "stunned" }, { "stunned" } })
  t.raises(function() crowd:go("wlak") end, "did you mean 'walk'")
end)

t.test("changes give each member's own handle, even once it is closed", function()
  local crowd = keyed(3)
  t.eq(changes_of(crowd), {})
  local m = crowd:spawn { key = 1, context = { sprite = "rat" }, vars = { angry = true } }
  crowd:update(0)
  t.eq(changes_of(crowd), { "1 - walk", "1 walk swing" })
  m:close()
  collectgarbage()
  local closed, from, to, key = crowd:changes()()
  t.ok(closed == m)
  t.eq({ closed.context.sprite, from, to, key }, { "rat", "swing", nil, 1 })
end)

t.test("a loop over changes may change the crowd, and what it leaves waits for the next", function()
  local crowd = keyed(1, 2, 3)
  crowd:changes()
  crowd:go("fight")
  for m in crowd:changes() do
    m:close()
    if #crowd == 1 then break end
  end
  t.eq(changes_of(crowd), { "3 walk swing", "1 swing -", "2 swing -" })
end)

t.test("variables are bound to FFI arrays, which the crowd keeps alive", function()
  local crowd = keyed(0, 2)
  t.raises(function() crowd:bind("x", {}) end, "FFI")
  local found, ffi = pcall(require, "ffi")
  if not found then t.skip("needs LuaJIT") end
  local xs, angry = ffi.new("float[3]"), ffi.new("bool[3]")
  local units = ffi.new("struct { double other; int32_t speed; }[3]", { { 0, 5 }, { 0, 0 }, { 0, 6 } })
  crowd:bind("x", xs)
  crowd:bind("angry", angry)
  crowd:bind("speed", ffi.cast("int32_t *", units) + 2, 3, ffi.sizeof(units[0]))
  crowd:bind("roll", ffi.new("double[?]", 5, 0.5), nil, 16)
  collectgarbage()
  angry[2] = true
  crowd:update(2)
  t.eq({ xs[0], xs[1], xs[2], crowd:states(), crowd:get("roll") }, { 10, 0, 12, { "walk", "swing" }, { 0.5, 0.5 } })
  t.raises(function() crowd:spawn { key = 3 } end, "past the end")
  t.raises(function() crowd:bind("x", ffi.new("float[2]")) end, "past the end")
  t.raises(function() crowd:bind("x", ffi.new("int16_t[9]")) end, "int32_t")
  t.raises(function() crowd:bind("x", ffi.new("const float[9]")) end, "const")
  t.raises(function() crowd:bind("x", xs, nil, 2) end, "stride")
  t.raises(function() crowd:bind("name", xs) end, "text")
  crowd:bind("x", nil)
  crowd:update(1)
  t.eq({ xs[0], crowd:find(0).vars.x }, { 10, 15 })
end)

t.done()
