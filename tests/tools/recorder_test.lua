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

t.test("a member of a crowd can be recorded", function()
  local crowd = guard:crowd()
  local recorder = crowd:spawn { vars = { dist = 10 } }:record()
  crowd:update(0.5)
  t.eq(recorder:frame(0.5).states, { "chase" })
  t.contains(recorder:text(), "when dist < 30")
end)

t.done()
