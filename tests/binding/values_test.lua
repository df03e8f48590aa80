-- Values on their way between Lua and the core.
local t = require "harness"
local fsm = require "stackfsm"
local state = fsm.state

local has_integers = rawget(math, "type") ~= nil

local function keeper()
  local seen = {}
  local m = fsm.chart "keeper" {
    state "a" { { on = "keep", to = "b" } },
    state "b" { update = function(_, _, _, data) seen[1] = data end },
  }:new()
  return m, seen
end

t.test("any value comes back as it was sent", function()
  local values = { false, 2, 2.5, "a\0b", {}, print, io.stdout, coroutine.create(function() end), 2.0, 2 ^ 70 }
  if has_integers then
    for _, whole in ipairs { "9007199254740993", "9223372036854775807", "-9223372036854775807" } do
      values[#values + 1] = tonumber(whole)
    end
  end
  for _, value in ipairs(values) do
    local m, seen = keeper()
    m:send("keep", value)
    collectgarbage()
    m:update()
    t.ok(rawequal(seen[1], value), tostring(value))
    t.eq(tostring(seen[1]), tostring(value))
  end
end)

t.test("whole variables read as integers, as far as doubles count", function()
  local m = fsm.chart "c" { vars = { a = 2.0, b = 2.5, c = 1e300, d = -0.0 }, state "s" {} }:new()
  t.eq({ tostring(m.vars.a), tostring(m.vars.b), m.vars.c, m.vars.d }, { "2", "2.5", 1e300, 0 })
end)

t.test("pairs walks variables and shared variables apart", function()
  if not has_integers then t.skip "LuaJIT has no __pairs" end
  local m = fsm.chart "c" { vars = { b = 1, a = "x" }, shared = { s = true }, state "s" { { on = "e" } } }:new()
  local vars, shared = {}, {}
  for name, value in pairs(m.vars) do vars[name] = value end
  for name, value in pairs(m.shared) do shared[name] = value end
  t.eq({ vars, shared }, { { a = "x", b = 1 }, { s = true } })
end)

t.test("strings read fields through __index, and its errors are faults", function()
  local m =
    fsm.chart "c" { vars = { x = 0, s = "" }, state "a" { { on = "e", action = "x = event.at.x; s = event.s" } } }:new()
  for i = 1, 3 do
    m:send("e", setmetatable({}, { __index = function(_, key) return key == "s" and "n" .. i or { x = i } end }))
    t.eq({ m.vars.x, m.vars.s }, { i, "n" .. i })
  end
  t.raises(function() m:send("e", setmetatable({}, { __index = function() error "no such field" end })) end,
    "no such field", "state 'a'")
  t.raises(function() m:send("e", print) end, "attempt to index")
  t.eq(m:send("e", { at = { x = 9 }, s = "" }), true)
end)

t.test("declared data is fresh each visit, keeps notes, and shares objects", function()
  local object, seen = setmetatable({}, {}), {}
  local m = fsm.chart "c" {
    vars = { n = 0 },
    functions = { bump = function(_, inner) inner.n = inner.n + 10 end },
    state "a" {
      data = { inner = { n = 1 }, object = object },
      enter = "bump(data.inner)",
      update = function(_, _, _, data) seen, data.inner.n = data, data.inner.n + 1 end,
      exit = "n = data.inner.n",
    },
  }:new()
  m:update()
  m:update()
  t.ok(rawequal(seen.object, object))
  m:go "a"
  t.eq(m.vars.n, 13)
  m:go "a"
  t.eq(m.vars.n, 11)
end)

t.test("functions get the context, and any number of arguments", function()
  local context, got = {}, nil
  local m = fsm.chart "c" {
    vars = { s = "" },
    functions = { f = function(...) got = { ... } return { text = "made" .. #got } end },
    state "a" { enter = "s = f(" .. ("1, 'two', true, "):rep(30) .. "4).text" },
  }:new { context = context }
  t.ok(rawequal(got[1], context))
  t.eq({ m.vars.s, got[3], got[92] }, { "made92", "two", 4 })
end)

t.test("each item of a long sequence keeps its own table", function()
  local items, seen = {}, {}
  for i = 1, 20000 do items[i] = { "say", { i } } end
  local m =
    fsm.chart "c" { initial = false, state "say" { run = function(_, _, data) seen[#seen + 1] = data end } }:new()
  m:push(items)
  m:update()
  t.eq(#seen, #items)
  for i, item in ipairs(items) do t.ok(rawequal(seen[i], item[2])) end
end)

t.test("the context can be replaced, even by nil and in a callback", function()
  local seen = {}
  local m = fsm.chart "c" {
    update = function(context, m) seen[1], m.context = context, 5 end,
    state "a" { update = function(context) seen[2] = context end },
  }:new()
  m.context = nil
  m:update()
  t.eq(seen, { nil, 5 })
end)

t.test("an error that is not a string passes through, and only once", function()
  local thrown
  local m = fsm.chart "c" {
    vars = { x = 0 },
    state "a" { update = function() error(thrown) end, { on = "e", action = "x = event.none" } },
  }:new()
  for _, value in ipairs { {}, false, print } do
    thrown = value
    t.ok(rawequal(select(2, pcall(m.update, m)), value))
    t.raises(function() m:send("e", {}) end, "state 'a'")
  end
end)

t.test("a seed of 0 is a seed like any other", function()
  local chart = fsm.chart "c" { state "a" {} }
  t.eq(chart:new { seed = 0 }:random(), chart:new { seed = 0 }:random())
  t.ok(chart:new():random() ~= chart:new():random())
end)

t.done()
