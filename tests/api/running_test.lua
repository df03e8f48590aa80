-- What each call on a machine does and returns.
local t = require "harness"
local traced = require "traced"
local test, state, start, frame = traced.test, traced.state, traced.start, traced.frame
local add, note, expect, forget = traced.add, traced.note, traced.expect, traced.forget

local function door(options)
  return start({
    vars = { hp = 10, locked = false, label = "front" },
    shared = { level = 1 },
    state "shut" { { on = "open", when = "not locked", to = "ajar" } },
    state "ajar" { { on = "slam", to = "broken" }, state "wide" {} },
    state "broken" { final = true },
    state "step" { run = true },
  }, options)
end

test("new takes a context and variables, and makes a context of its own by default", function()
  local context = {}
  local m = door { context = context, vars = { hp = 3, label = "back" } }
  t.ok(rawequal(m.context, context))
  t.eq({ m.vars.hp, m.vars.locked, m.vars.label }, { 3, false, "back" })
  t.eq(door().context, {})
  t.ok(door().context ~= door().context)
end)

test("new refuses unknown options and variables, and wrong types", function()
  t.raises(function() door { contxt = {} } end, "contxt", "'context'")
  t.raises(function() door { vars = { hq = 1 } } end, "hq", "'hp'")
  t.raises(function() door { vars = { hp = "full" } } end, "hp", "number")
  expect()
end)

test("update returns whether the machine is still going", function()
  local m = door()
  t.eq(m:update(), true)
  t.eq(m:time(), 0)
  m:go("broken")
  t.eq({ m:update(1), m:done() }, { false, true })
end)

test("a negative, NaN or infinite dt is an error, and changes nothing", function()
  local m = door()
  for _, dt in ipairs { -1, 0 / 0, math.huge } do
    t.raises(function() frame(m, dt) end, "dt")
    t.raises(function() m:act(dt) end, "dt")
  end
  t.raises(function() frame(m, {}) end)
  t.eq(m:time(), 0)
end)

test("send tells whether a trigger took the event, and whether any could", function()
  local m = door()
  t.eq({ m:send("slam") }, { false, "unhandled" })
  t.eq({ m:send("knock") }, { false, "unknown" })
  m.vars.locked = true
  t.eq({ m:send("open") }, { false, "unhandled" })
  m.vars.locked = false
  t.eq({ m:send("open") }, { true })
end)

test("peek gives the first change and its kind, without making it", function()
  local changes = {
    { { to = "b" }, { "b", "to" } },
    { { push = "b" }, { "b", "push" } },
    { { push = { "b", "a" } }, { "b", "push" } },
    { { pop = true }, { nil, "pop" } },
    { { reset = "b" }, { "b", "reset" } },
    { { when = "false", to = "b" }, {} },
    { { after = 1, to = "b" }, {} },
    { { to = "inner" }, {} },
  }
  for _, case in ipairs(changes) do
    local m = start { state "a" { { action = note "action" }, case[1], state "inner" {} }, state "b" {} }
    t.eq({ m:peek() }, case[2])
    expect()
  end
end)

test("peek and can use up neither an after nor the generator", function()
  local body = {
    state "a" { { after = 0, when = "random() < 2", push = "b" }, { on = "x", when = "random() < event", to = "b" } },
    state "b" {},
  }
  local m, twin = start(body, { seed = 5 }), start(body, { seed = 5 })
  t.eq({ m:peek() }, { "b", "push" })
  t.eq({ m:can("x", 2), m:can("x", -1), (m:can("y")) }, { true, false, false })
  t.eq(m:random(), twin:random())
  frame(m)
  expect("pause a", "enter b")
end)

local function layers()
  return start {
    state "world" { draw = true, state "level" { draw = true } },
    state "hud" { draw = true },
    state "menu" { draw = true, opaque = true },
    state "step" { run = true },
  }
end

test("draw goes from the bottom entry, outermost first, and skips waiting entries", function()
  local m = layers()
  m:push { "hud", "menu" }
  m:push("step")
  forget()
  m:draw()
  expect("draw world", "draw level", "draw hud")
end)

test("an opaque entry hides those under it", function()
  local m = layers()
  m:push("menu")
  m:push("hud")
  forget()
  m:draw()
  expect("draw menu", "draw hud")
end)

test("a covered state draws with its own data and time", function()
  local m = start {
    state "a" { data = "mine", draw = "note(data .. ' ' .. time)" },
    state "b" { draw = function(_, m, data) add(data .. " " .. m:time()) end },
  }
  frame(m, 2)
  m:push("b", "yours")
  frame(m, 0.5)
  forget()
  m:draw()
  expect("draw a", "mine 2", "draw b", "yours 0.5")
end)

test("state, is and stack describe the top entry and the stack", function()
  local m = start {
    state "base" {},
    state "both" { parallel = true, state "left" { state "l1" {}, state "l2" {} }, state "right" {} },
    state "step" { run = true },
  }
  m:push("both")
  t.eq({ m:state() }, { "l1", "right" })
  t.eq({ m:is("both"), m:is("left"), m:is("l1"), m:is("l2"), m:is("base") }, { true, true, true, false, false })
  m:push("step")
  t.eq({ m:state(), m:is("both"), m:stack() }, { "step", false, { "base", "both", "step" } })
  t.raises(function() m:is("lfet") end, "lfet", "'left'")
end)

test("time is a state's, the running callback's, or the first innermost's", function()
  local m = start {
    state "outer" {
      { on = "ask", action = function(_, m) add(("%g"):format(m:time())) end },
      state "one" {},
      state "two" {},
    },
  }
  frame(m, 1)
  m:go("two")
  frame(m, 2)
  t.eq({ m:time(), m:time("outer"), m:time("two"), m:time("one") }, { 2, 3, 2 })
  forget()
  m:send("ask")
  expect("3")
  m:pop()
  t.eq(m:time(), nil)
end)

test("a state's time is still its own in its exit and its trigger's action", function()
  local m = start {
    state "a" { exit = "note('' .. time)", { after = 2, action = "note('' .. time)", to = "b" } },
    state "b" { enter = "note('' .. time)" },
  }
  frame(m, 2)
  expect("exit a", "2", "2", "enter b", "0")
end)

test("variables are checked, and whole numbers read back as integers", function()
  local m = door()
  m.vars.hp, m.vars.label, m.shared.level = 4.0, "a\0b", 2.5
  t.eq({ tostring(m.vars.hp), m.vars.label, m.shared.level }, { "4", "a\0b", 2.5 })
  t.raises(function() return m.vars.hq end, "hq", "'hp'")
  t.raises(function() m.vars.hq = 1 end, "hq", "'hp'")
  t.raises(function() m.vars.hp = "4" end, "hp", "number")
  t.raises(function() m.vars.locked = nil end, "locked", "boolean")
  t.raises(function() m.vars.label = 4 end, "label")
  t.raises(function() m.shared.level = true end, "level", "number")
  t.raises(function() return m.shared.hp end, "hp")
  t.eq(m.vars.hp, 4)
end)

test("a write moves nothing by itself", function()
  local m = start { vars = { go = false }, state "a" { { always = true, when = "go", to = "b" } }, state "b" {} }
  m.vars.go = true
  t.eq({ m:state(), m:is("a"), m:stack() }, { "a", true, { "a" } })
  expect()
end)

test("the context can be replaced at any time", function()
  local m = start { state "a" { update = function(context) add(context.name) end } }
  m.context = { name = "new" }
  frame(m)
  expect("update a", "new")
end)

test("random is like math.random, and follows the seed", function()
  local m, twin, seen = door { seed = 7 }, door { seed = 7 }, {}
  for _ = 1, 200 do
    local fraction, die, offset = m:random(), m:random(3), m:random(-1, 0)
    t.eq({ twin:random(), twin:random(3), twin:random(-1, 0) }, { fraction, die, offset })
    t.ok(fraction >= 0 and fraction < 1)
    seen[die], seen[offset] = true, true
  end
  t.eq(seen, { [-1] = true, [0] = true, true, true, true })
  t.ok(door { seed = 8 }:random() ~= door { seed = 7 }:random())
  t.raises(function() m:random(2, 1) end, "empty")
  t.raises(function() m:random(1.5) end)
end)

test("a watcher hears everything in order, until it is taken off", function()
  local m, heard = door(), {}
  m:watch(function(kind, name, value) table.insert(heard, { kind, name, kind ~= "trigger" and value or nil }) end)
  m:send("open", "key")
  m:send("open")
  m:push({ "step", "shut" })
  m:go("wide", 3)
  m:watch(nil)
  m:go("shut")
  t.eq(heard, {
    { "event", "open", "key" }, { "trigger", "shut" }, { "exit", "shut" }, { "enter", "ajar", "key" },
    { "enter", "wide", "key" }, { "event", "open" }, { "unhandled", "open" },
    { "push", "step" }, { "push", "shut" }, { "pause", "wide", "key" }, { "pause", "ajar", "key" },
    { "go", "wide", 3 }, { "drop", "step" }, { "drop", "shut" }, { "resume", "ajar", "key" },
    { "resume", "wide", "key" },
    { "exit", "wide", "key" }, { "enter", "wide", 3 },
  })
end)

test("close exits topmost and innermost first, and only close works after it", function()
  local m = door()
  m:push("ajar")
  forget()
  m:close()
  m:close()
  expect("exit wide", "exit ajar", "exit shut")
  for _, name in ipairs {
    "update", "act", "poll", "peek", "draw", "state", "stack", "time", "done", "pop", "halt", "random",
  } do
    t.raises(function() m[name](m) end, "closed")
  end
  for _, name in ipairs { "send", "can", "go", "push", "reset", "is" } do
    t.raises(function() m[name](m, "shut") end, "closed")
  end
  t.raises(function() return m.vars.hp end, "closed")
end)

test("requests made while closing leave nothing entered", function()
  local m = start { state "a" { exit = "push('b')" }, state "b" {} }
  m:close()
  expect("exit a")
end)

test("a dot for a colon is a clear error", function()
  local m = door()
  t.raises(function() m.send("open") end, ":send")
  t.eq(m:send("open"), true)
end)

t.test("collection alone runs no callback", function()
  local fsm, trace = require "stackfsm", t.trace()
  local alive = setmetatable({}, { __mode = "v" })
  alive[1] = fsm.chart "sample" { exit = trace:note "exit", fsm.state "a" { exit = trace:note "exit" } }:new()
  collectgarbage()
  collectgarbage()
  t.eq(alive, {})
  trace:expect()
end)

t.done()
