-- m:record(): a game's own use of the recorder, on a machine that is already running.
local fsm = require "stackfsm"
local t = require "harness"

local guard = assert(fsm.load(t.root .. "/scripts/guard.lua"))

t.test("frames hold the stack, the states, and the variables that changed", function()
  local m = guard:new { vars = { dist = 10 } }
  m:update(0)
  local recorder = m:record()
  m:send("hit", { damage = 30 })
  recorder:frame(0.25)
  recorder:frame(0.25)
  local start, hit, quiet = t.unpack(recorder.frames)
  t.eq({ start.frame, start.stack, start.states, start.vars.hp }, { 0, { "alert" }, { "chase" }, 100 })
  t.eq({ hit.stack, hit.covered, hit.vars }, { { "alert", "stunned" }, { { "alert", "chase" }, {} },
    { hp = 70 } })
  t.eq(hit.notices[2].trigger.source, '{ on = "hit", action = "hp -= event.damage", push = "stunned" },')
  t.eq({ quiet.frame, quiet.time, quiet.notices, quiet.vars }, { 2, 0.5, {}, {} })
  t.contains(recorder:text(), "event hit { damage = 30 }", "[alert/chase > stunned]")
  t.contains(recorder:html(), "<!DOCTYPE html>", "\\u003csvg", "stunned")
end)

t.test("values are copied when they are seen, whatever they hold", function()
  local m = guard:new()
  local recorder = m:record()
  local world = { callback = print, far = math.huge, crowd = {}, [true] = 1 }
  world.self = world
  for index = 1, 1000 do world.crowd[index] = index end
  m:send("see", world)
  world.far = 0
  local seen = recorder:frame().notices[1].value
  t.eq({ seen.callback, seen.far, seen["true"], seen.self.self.self }, { "<function>", "inf", 1, "<table>" })
  t.eq({ #seen.crowd, seen.crowd["..."] }, { 24, "more" })
end)

t.test("on_frame streams frames that need not be kept, and stop ends the notices", function()
  local m, counts = guard:new(), {}
  local recorder = m:record { keep = false, on_frame = function(frame) counts[#counts + 1] = #frame.notices end }
  m:send("whistle")
  recorder:frame()
  recorder:stop()
  m:send("whistle")
  recorder:frame()
  t.eq({ counts, recorder.frames }, { { 0, 2, 0 }, {} })
  t.raises(function() recorder:html() end, "no frames")
end)

t.test("keep holds the latest frames, and the first of them has every variable", function()
  local m = guard:new()
  local recorder = m:record { keep = 3 }
  m:send("hit", { damage = 30 })
  for _ = 1, 10 do
    m:update(0.25)
    recorder:frame(0.25)
  end
  local frames = recorder.frames
  t.eq({ #frames, frames[1].frame, frames[1].time, frames[3].frame }, { 3, 8, 2, 10 })
  t.eq({ frames[1].vars.hp, frames[1].vars.speed, frames[2].vars.speed }, { 70, 4 })
  t.ok(not recorder:text():find("hit"))
  t.contains(recorder:html(), '"first":8')
  t.raises(function() m:record { keep = -1 } end, "'keep' is a whole number")
  t.raises(function() m:record { keep = "600" } end, 'not "600"')
end)

t.test("it leaves the watcher, and another recorder, alone", function()
  local m = guard:new()
  local trace, first, second = t.watch(m), m:record(), m:record()
  first:stop()
  m:go("flee")
  trace:expect("exit patrol", "enter flee")
  t.eq({ #first:frame().notices, #second:frame().notices }, { 0, 3 })
end)

t.test("it knows the covered states when it starts in the middle", function()
  local m = guard:new()
  m:go("attack")
  m:send("hit", { damage = 1 })
  t.eq(m:record().frames[1].covered, { { "alert", "attack" }, {} })
end)

t.test("restores, reloads, refusals, kept events and failures have rows", function()
  local function chart(name)
    return fsm.chart "c" { vars = { locked = true }, buffer = { jump = 0.25 },
      fsm.state(name) { { on = "pull", when = "not locked" }, { on = "poke", action = function() error("ouch") end } },
      fsm.state "air" { { on = "jump" } } }
  end
  local m = chart("shut"):new()
  local recorder, snapshot = m:record(), m:snapshot()
  for _, call in ipairs { { "send", "pull" }, { "send", "jump" }, { "update", 1 }, { "restore", snapshot },
    { "reload", chart("closed") }, { "send", "poke" } } do
    pcall(m[call[1]], m, call[2])
    recorder:frame()
  end
  t.eq(recorder.frames[3].kept, { { name = "jump", left = 0.25 } })
  t.contains(recorder:text():gsub("[^%s(]*recorder_test.lua:%d+", "LINE"):gsub(" +", " "):gsub("\n ", "\n"), [[
1 0.00 unhandled event pull (LINE)
refused by `when not locked` [shut]
2 0.00 event jump
kept [shut]
3 0.00 expired jump [shut]
4 0.00 restore c [shut]
5 0.00 reload recorder_test.lua
exit shut; enter closed; moved shut to closed
[closed]
6 0.00 event poke (LINE)
error("ouch")
error chart 'c', state 'closed': LINE: ouch]])
end)

t.test("a request has the line that made it, and its state", function()
  local m = fsm.chart "c" {
    fsm.state "a" { update = function(_, m)
      m:go("b")
    end },
    fsm.state "b" { enter = "push('c')" }, fsm.state "c" {},
  }:new()
  local recorder, requests = m:record(), {}
  m:update()
  m:pop()
  for _, notice in ipairs(recorder:frame().notices) do
    if notice.place then requests[#requests + 1] = { notice.kind, notice.by, notice.place.source } end
  end
  t.eq(requests, { { "go", "a", 'm:go("b")' },
    { "push", "b", [[fsm.state "b" { enter = "push('c')" }, fsm.state "c" {},]] },
    { "pop", nil, "m:pop()" } })
end)

t.test("a member of a crowd can be recorded", function()
  local crowd = guard:crowd()
  local recorder = crowd:spawn { vars = { dist = 10 } }:record()
  crowd:update(0.5)
  t.eq(recorder:frame(0.5).states, { "chase" })
  t.contains(recorder:text(), "when dist < 30")
end)

t.done()
