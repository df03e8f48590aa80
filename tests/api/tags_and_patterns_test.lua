-- Tags, patterns of events, and the questions `previous`, `data`, `event` and `closed`.
local t = require "harness"
local fsm = require "stackfsm"
local state = fsm.state

local trace = t.trace()

local function hear(label)
  return function(_, m) trace:add(label .. " " .. m:event()) end
end

t.test("a tag matches every state that has it: in `is`, `active` and a crowd", function()
  local roll = fsm.chart "roll" { state "rolling" { tags = { "safe", "moving", "safe" } } }
  local crowd = fsm.chart "c" {
    vars = { seen = false },
    update = "seen = active('safe')",
    state "stand" {},
    state "block" { tags = "safe" },
    state "dodge" { use = roll },
  }:crowd()
  for _, name in ipairs { "stand", "block", "dodge" } do crowd:spawn():go(name) end
  crowd:update()
  t.eq(crowd:get("seen"), { false, true, true })
  t.eq({ crowd:count("safe"), crowd:count("moving") }, { 2, 1 })
  t.eq({ crowd:at(1):is("safe"), crowd:at(3):is("safe") }, { false, true })
  for m in crowd:each("safe") do trace:add(m:state()) end
  trace:expect("block", "dodge.rolling")
  t.raises(function() crowd:at(1):is("saef") end, "no state or tag 'saef' (did you mean 'safe'?)")
  t.raises(function() crowd:at(1):go("safe") end, "no state 'safe'")
end)

t.test("a tag cannot be a state's name, or a history's", function()
  t.raises(function() return fsm.chart "c" { state "a" { tags = "b" }, state "b" {} } end, "also the name of a state")
  t.raises(function() return fsm.chart "c" { state "a" { tags = { "" } } } end, "in 'tags', a name is empty")
  local remembers = state "a" { state "b" {}, state "h" { history = "deep", tags = "x" } }
  t.raises(function() return fsm.chart "c" { remembers } end, "cannot have 'tags'")
end)

t.test("a pattern matches its stem, and names that go on after a dot", function()
  local m = fsm.chart "c" {
    state "a" {
      { on = "hit.fire.*", when = "event", action = hear "fire" },
      { on = "hit.*", action = hear "any" },
      { on = "hit.ice", action = hear "never" },
    },
  }:new()
  for _, name in ipairs { "hit", "hit.ice", "hit.acid.weak", "hit.fire" } do m:send(name) end
  m:send("hit.fire.big", true)
  trace:expect("any hit", "any hit.ice", "any hit.acid.weak", "any hit.fire", "fire hit.fire.big")
  t.eq({ m:send("hits") }, { false, "unknown" })
end)

t.test("patterns take the events that states send", function()
  local m = fsm.chart "c" {
    { on = { "popped.*", "done.*" }, action = hear "heard" },
    state "a" { state "go" { { on = "x", action = "send('done.x')", to = "end" } }, state "end" { final = true } },
    state "menu" {},
  }:new()
  m:push("menu")
  m:pop()
  m:send("x")
  trace:expect("heard popped.menu", "heard done.x", "heard done.a")
end)

t.test("`popped` is heard by the name that was pushed, too", function()
  local m = fsm.chart "c" {
    state "a" { { on = "popped.menu", action = hear "heard" } },
    state "menu" {},
    state "options" {},
  }:new()
  m:push("menu")
  m:go("options")
  m:pop()
  t.eq(#trace:take(), 1)
end)

t.test("connecting a pattern's stem renames its whole family", function()
  local part = fsm.chart "part" {
    state "a" {
      { on = "hit.fire", action = hear "fire" },
      { on = "hit.*", action = hear "any" },
      { on = "x", action = "send('hit.fire')" },
    },
  }
  local m = fsm.chart "c" { state "p" { use = part, connect = { hit = "ouch" } } }:new()
  for _, name in ipairs { "hit", "hit.fire", "ouch", "ouch.ice", "x" } do m:send(name) end
  trace:expect("any ouch", "any ouch.ice", "fire ouch.fire")
end)

t.test("previous, data, event and closed", function()
  local m = fsm.chart "c" {
    state "a" { data = { n = 1 }, state "inner" { { on = "x", to = "b" } } },
    state "b" { enter = function(_, m) trace:add(m:previous() .. " " .. m:event() .. " " .. m:data()) end },
    state "menu" {},
  }:new()
  t.eq({ m:previous(), m:event(), m:data("b"), m:closed() }, { nil, nil, nil, false })
  m:data("a").n = 2
  m:push("menu")
  t.eq({ m:previous(), m:data("a") }, { "inner", { n = 2 } })
  m:pop()
  m:send("x", "value")
  trace:expect("inner x value")
  m:close()
  t.eq(m:closed(), true)
end)

t.done()
