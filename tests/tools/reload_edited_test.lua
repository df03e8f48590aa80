-- fsm.reload_edited: one call that finds the edits, and every machine and crowd that they concern.
local fsm = require "stackfsm"
local shell = require "shell"
local t = require "harness"

local folder = shell.scratch("reload_edited")
package.path = folder .. "/?.lua;" .. package.path

local function write(name, body)
  return shell.write(folder .. "/" .. name, 'local fsm = require "stackfsm"; local state = fsm.state\n' .. body)
end

local function door(word)
  return ([[return fsm.chart "door" { imports = { "say" }, state "a" { update = "say('%s')" } }]]):format(word)
end

t.test("lone machines, crowds and latecomers move, with the options of their load", function()
  local said = {}
  local path = write("door.lua", door("old"))
  local chart = assert(fsm.load(path, { functions = { say = function(_, word) said[#said + 1] = word end } }))
  local m, crowd, other = chart:new(), chart:crowd(), fsm.chart "other" { fsm.state "a" {} }:new()
  crowd:spawn()
  write("door.lua", door("new"))
  local report = fsm.reload_edited()
  t.eq({ report.text, #report.reloaded, report.problems, other:chart():name() }, { "Reloaded 'door'", 2, {}, "other" })
  t.eq(fsm.reload_edited(), nil)
  local late = chart:new()
  t.ok(fsm.reload_edited().reloaded[1] == late)
  for _, subject in ipairs { m, crowd, late } do
    subject:update()
    subject:close()
  end
  t.eq(said, { "new", "new", "new" })
end)

t.test("a faulty edit is reported once, and the next one is taken, with its moves", function()
  local m = assert(fsm.load(write("lamp.lua", 'return fsm.chart "lamp" { state "off" {} }'))):new()
  write("lamp.lua", 'return fsm.chart "lamp" { state "off" { { to = "no" } } }')
  t.contains(fsm.reload_edited().problems[1], "'lamp' was not reloaded", "lamp.lua:2")
  t.eq({ fsm.reload_edited(), m:state() }, { nil, "off" })
  os.remove(folder .. "/lamp.lua")
  t.eq(fsm.reload_edited(), nil)
  write("lamp.lua", 'return fsm.chart "lamp" { state "dark" {} }')
  local move = fsm.reload_edited().moves[1]
  t.eq({ move.subject == m, move.from, move.to }, { true, "off", "dark" })
  m:close()
end)

t.test("with dt, it looks four times a second", function()
  local m = assert(fsm.load(write("slow.lua", 'return fsm.chart "slow" { state "a" {} }'))):new()
  fsm.reload_edited()
  write("slow.lua", 'return fsm.chart "slow" { state "b" {} }')
  t.eq({ fsm.reload_edited(0.125), m:state() }, { nil, "a" })
  t.eq({ fsm.reload_edited(0.125).text, m:state() }, { "Reloaded 'slow'", "b" })
  m:close()
end)

for _, way in ipairs { "restricted", "trusted", "required" } do
  t.test("an edit to a base reloads the charts that are made from it: " .. way, function()
    write(way .. "_base.lua", 'return fsm.chart "base" { state "old" {} }')
    local path = write(way .. ".lua", ('return { imp = fsm.chart "imp" { extends = require "%s_base" } }'):format(way))
    local options = { env = way == "trusted" and _G or nil }
    local chart = way == "required" and require(way).imp or assert(fsm.load(path, options))
    local m = chart:new()
    t.eq(fsm.reload_edited(), nil)
    write(way .. "_base.lua", "return oops(")
    t.contains(fsm.reload_edited().text, "_base.lua:2")
    write(way .. "_base.lua", 'return fsm.chart "base" { state "new" {} }')
    t.eq({ fsm.reload_edited().text, m:state() }, { "Reloaded 'imp'", "new" })
    m:close()
  end)
end

t.test("an edit to a scenario reloads its chart, unless its label is gone", function()
  shell.write(folder .. "/tale.ks", "*start\nOne.[p]\n")
  local path = write("tale.lua", [[return fsm.chart "tale" { state "story" { scenario = "tale.ks" },
    require("stackfsm.novel").states() }]])
  local m = assert(fsm.load(path)):new()
  m:update(1)
  shell.write(folder .. "/tale.ks", "*other\nOne.[p]\n")
  t.contains(fsm.reload_edited().problems[1], "start")
  t.eq(fsm.reload_edited(), nil)
  shell.write(folder .. "/tale.ks", "\n*start\nOne.[p]\n")
  t.eq({ fsm.reload_edited().text, m:where().line }, { "Reloaded 'tale'", 3 })
  m:close()
end)

t.test("a module that is more than charts is not run again", function()
  write("player.lua", 'RUNS = (RUNS or 0) + 1 return { speed = 1, chart = fsm.chart "player" { state "a" {} } }')
  local m = require("player").chart:new()
  fsm.reload_edited()
  write("player.lua", "RUNS = 9")
  t.contains(fsm.reload_edited().text, "a module that returns only charts")
  t.eq(rawget(_G, "RUNS"), 1)
  m:close()
end)

t.done()
