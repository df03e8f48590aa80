-- A crowd's Lua objects, columns and FFI arrays.
local t = require "harness"
local fsm = require "stackfsm"
local state = fsm.state

local chart = fsm.chart "c" {
  vars = { x = 0, name = "", on = false },
  shared = { wind = 1 },
  state "a" { { when = "x > 1", to = "b" } },
  state "b" {},
}

local function crowd_of(count)
  local crowd = chart:crowd()
  for i = 1, count do crowd:spawn { vars = { x = i, name = "m" .. i, on = i == 2 } } end
  return crowd
end

t.test("columns of each type go out and come in", function()
  local crowd = crowd_of(3)
  t.eq({ crowd:get "x", crowd:get "name", crowd:get "on" },
    { { 1, 2, 3 }, { "m1", "m2", "m3" }, { false, true, false } })
  crowd:set("x", { 0.5, 7, 0 })
  crowd:set("name", { "p", "q", "r" })
  crowd:set("on", { true, false, true })
  local vars = crowd:at(3).vars
  t.eq({ vars.x, vars.name, vars.on }, { 0, "r", true })
  crowd:update()
  crowd:at(3):pop()
  t.eq(crowd:states { 1, 2, 3, 4, 5 }, { "a", "b", false })
  t.eq(chart:crowd():get("x", { 1, 2 }), {})
end)

t.test("a wrong column is refused whole", function()
  local crowd = crowd_of(3)
  t.raises(function() crowd:set("x", { 9, 9 }) end, "the crowd has 3 members, but the list has 2 items")
  t.raises(function() crowd:set("x", { 9, 9, "9" }) end, "item 3 must be a number")
  t.raises(function() crowd:set("name", { "a", 9, "c" }) end, "item 2 must be a string")
  t.raises(function() crowd:get "xx" end, "did you mean 'x'")
  t.raises(function() crowd:get "wind" end, "it is `shared`")
  t.raises(function() crowd:get("x", 5) end, "must be a table")
  t.raises(function() crowd.update(0.1) end, "crowd:update(...)")
  t.eq({ crowd:get "x", crowd:get "name" }, { { 1, 2, 3 }, { "m1", "m2", "m3" } })
end)

t.test("a member is always the same object", function()
  local crowd = chart:crowd { shared = { wind = 4 } }
  local m = crowd:spawn()
  t.ok(rawequal(crowd:at(1), m) and rawequal(crowd:each()(), m))
  t.eq({ crowd:at(0), crowd:at(2), crowd:at(2 ^ 40), m.shared.wind }, { [4] = 4 })
end)

t.test("loops may nest, break, and close members", function()
  local crowd, pairs_seen = crowd_of(3), 0
  for _ = 1, 2 do
    for a in crowd:each() do
      for b in crowd:each() do
        if a == b then break end
        pairs_seen = pairs_seen + 1
      end
      for _ in crowd:each "b" do pairs_seen = pairs_seen + 100 end
    end
  end
  t.eq(pairs_seen, 6)
  for m in crowd:each() do
    if m.vars.x < 3 then m:close() end
  end
  t.eq(crowd:get "x", { 3 })
end)

t.test("a member that fails to start is gone, now or later", function()
  local crowd
  crowd = fsm.chart "c" {
    vars = { bad = false },
    state "a" {
      enter = function(_, m) assert(not m.vars.bad, "stillborn") end,
      { on = "breed", action = function() crowd:spawn { vars = { bad = true } } end },
    },
  }:crowd()
  t.raises(function() crowd:spawn { vars = { bad = true } } end, "stillborn")
  crowd:spawn()
  t.raises(function() crowd:send "breed" end, "stillborn")
  t.eq(#crowd, 1)
end)

t.test("close exits every member, and then raises the first error", function()
  local exits = 0
  local crowd = fsm.chart "c" { state "a" { exit = function() exits = exits + 1 error("exit " .. exits) end } }:crowd()
  for _ = 1, 3 do crowd:spawn() end
  t.raises(function() crowd:close() end, "exit 1")
  t.eq(exits, 3)
end)

t.test("columns go to and from FFI arrays and pointers", function()
  local found, ffi = pcall(require, "ffi")
  if not found then t.skip "needs LuaJIT" end
  for _, element in ipairs { "double", "float" } do
    local crowd, array = crowd_of(3), ffi.new(element .. "[?]", 4, -1)
    crowd:get("x", array)
    t.eq({ array[0], array[2], array[3] }, { 1, 3, -1 })
    array[1] = 0.25
    crowd:set("x", array)
    t.eq(crowd:get "x", { 1, 0.25, 3 })
    local pointer = ffi.cast(element .. "*", array) + 1
    crowd:get("on", pointer, 3)
    t.eq({ array[0], array[1], array[2] }, { 1, 0, 1 })
    t.raises(function() crowd:get("x", pointer) end, "needs its capacity")
    t.raises(function() crowd:get("x", ffi.cast(element .. "*", 0), 3) end, "room for 0")
    t.raises(function() crowd:get("x", ffi.new(element .. "[2]")) end, "room for 2")
    t.raises(function() crowd:get("name", array) end, "name")

    local holder = ffi.new(("struct { int before; %s xs[3], few[2]; }"):format(element))
    crowd:get("x", holder.xs)
    t.eq({ holder.before, holder.xs[0], holder.xs[2], holder.few[0] }, { 0, 1, 3, 0 })
    t.raises(function() crowd:get("x", holder.few) end, "room for 2")
    local constant = ffi.new("const " .. element .. "[3]", 7, 8, 9)
    crowd:set("x", constant)
    t.eq(crowd:get "x", { 7, 8, 9 })
    t.raises(function() crowd:get("x", constant) end, "is const")
    t.raises(function() crowd:get("x", ffi.typeof(element .. "[3]")) end, "double or float")
  end
  for _, other in ipairs { "int[3]", "double[3][3]", "long double[3]", "complex float[3]", "double *[3]", "int64_t" } do
    t.raises(function() crowd_of(1):get("x", ffi.new(other)) end, "double or float")
  end
end)

t.done()
