-- Players' saves of format 1, which every later version must open. Never edit or remake the files in format1/: if an
-- example chart changes too much for its save, give it a `migrate`. The expected values are the original runs'.
local fsm = require "stackfsm"
local json = require "dkjson"
local novel = require "stackfsm.novel"
local story = require "stackfsm.story"
local t = require "harness"
local state = fsm.state

local function fixture(name)
  local file = assert(io.open(t.folder .. "/saves/format1/" .. name .. ".json", "rb"))
  local text = file:read("*a")
  file:close()
  return (assert(json.decode(text)))
end

local function example(name, options) return assert(fsm.load(t.root .. "/scripts/" .. name .. ".lua", options)) end

local function open(name, options) return example(name, options):restore(fixture(name)) end

local function run(m, frames)
  for _ = 1, frames do m:update(1 / 60) end
end

t.test("a guard, stunned in a chase", function()
  local m = open("guard")
  t.eq(m:stack(), { "alert", "stunned" })
  run(m, 400)
  t.eq({ m:state(), m.vars.hp, m.vars.blows, m.vars.dist }, { "attack", 70, 6, 1.9999999999991811 })
end)

t.test("a boss, and his next rolls", function()
  local m = open("boss", { functions = { play = function() end } })
  t.eq({ m:state(), m.vars.roll }, { "fire", 70 })
  run(m, 600)
  t.eq({ m:state(), m.vars.roll }, { "pant", 71 })
end)

t.test("a character's history", function()
  local m = open("character")
  m:send("freed")
  t.eq({ m.vars.ammo, m:state() }, { 2, "crouching", "ready" })
end)

t.test("a stack of scenes", function()
  local m, shown = open("scenes"), {}
  m.context = { show = function(_, text) table.insert(shown, text) end }
  m:draw()
  t.eq(shown, { "Playing for 1.5 s", "Paused", "Leave the level?" })
  m:send("accept")
  t.eq(m:stack(), { "title" })
end)

t.test("a dialogue's waiting steps, in the middle of a frame", function()
  local m = open("dialogue")
  m:poll()
  m:send("yes")
  run(m, 1)
  m:send("next")
  run(m, 31)
  t.eq({ m.vars.gold, m.vars.line, m:stack() }, { 2, "Mind the third ladder.", { "click" } })
end)

t.test("a crowd of creeps, and its next spawn", function()
  local crowd = example("creeps"):crowd()
  crowd:restore(fixture("creeps"))
  run(crowd, 300)
  t.eq({ crowd:states(), crowd:get("bites") }, { { "wander", "bite", "scatter" }, { 0, 2, 2 } })
  t.eq({ crowd:at(1).vars.x, crowd:spawn().vars.x }, { -118.83825314438441, 383.8730943281156 })
end)

t.test("a story, in the middle of a line", function()
  local m = assert(story.chart(t.root .. "/scripts/lighthouse/en.ks", { speed = 0 })):restore(fixture("lighthouse"))
  novel.click(m)
  m:update()
  t.eq(novel.view(m).text, "That's the ferry's horn. She's early, and she can't see the reef.")
end)

t.test("what the examples lack: latches, a queue, a finished routine and every packed value", function()
  local m = fsm.chart "rare" {
    version = "1.2",
    migrate = error,
    vars = { n = 0, log = "" },
    { when = "n == 0", push = "menu" },
    state "base" {
      { after = 0, action = "log = log .. 'once '" },
      { on = "popped.menu", action = "log = log .. event .. ' '" },
      state "done" { routine = error },
    },
    state "menu" {},
    state "note" { run = "log = log .. data .. ' '" },
    state "keep" { run = function(context, _, data) context.kept = data end },
  }:restore(fixture("rare"), { decode = function(name) return _G[name] end })
  m:update()
  t.eq({ m.vars.log, m:stack() }, { "once first ", { "base", "menu" } })
  t.eq(m.context.kept, {
    bag = { n = 1 }, again = { n = 1 }, third = 1 / 3, float = 3, huge = -math.huge, wide = 9223372036854775807,
    raw = "\0\255", mixed = { 1, [true] = "yes" }, empty = {}, object = print,
  })
  t.ok(m.context.kept.bag == m.context.kept.again)
  m.vars.n = 1
  m:pop("second")
  run(m, 2)
  t.eq(m.vars.log, "once first result second ")
end)

t.done()
