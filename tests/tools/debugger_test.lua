-- The debugger in a Lua game, and the desk that the page talks to. They are joined with no socket and no clock.
local direct_link = require "stackfsm.debugger.direct_link"
local fsm = require "stackfsm"
local new_desk = require "stackfsm.debugger.desk"
local start = require("stackfsm.debugger").start
local t = require "harness"
local state = fsm.state

local guard = assert(fsm.load(t.root .. "/scripts/guard.lua"))

-- A game of these machines and crowds, connected to a desk. Its `dt` is so long that each frame is reported.
local Game = {}
Game.__index = Game

function Game:run(frames, dt)
  for _ = 1, frames or 1 do
    if self.debugger:update(dt or 0.25) then
      self.frames = self.frames + 1
      for _, subject in ipairs(self) do subject:update(dt or 0.25) end
    end
  end
end

function Game:act(action)
  t.eq(self.desk:act(action), nil)
  self:run(2)
end

function Game:last() return self.desk.watch.recording.last end
function Game:text() return self.desk.watch.recording:text() end
function Game:page() return self.desk:update_for {} end

local function play(subjects, desk, link)
  desk = desk or new_desk()
  desk:set_has_page(true)
  subjects.desk, subjects.frames = desk, 0
  subjects.debugger = start { link = link or direct_link(desk) }
  setmetatable(subjects, Game):run(3)
  return subjects
end

-- Every live machine is listed, so each test closes its own.
local function test(name, body)
  t.test(name, function()
    for _, subject in ipairs(fsm.live()) do pcall(subject.close, subject) end
    body()
  end)
end

test("machines and crowds are listed by themselves, until they are closed or collected", function()
  local game = play { guard:new(), guard:crowd() }
  game[2]:spawn()
  local named, dropped = guard:new { vars = { dist = 0 } }, guard:new()
  game.debugger:add(named, "north\ngate")
  local function listed()
    game.desk:refresh_lists()
    game:run(1)
    local words = {}
    for index, item in ipairs(game:page().games[1].list) do
      words[index] = item.name .. " " .. (item.state or item.members)
    end
    return words
  end
  t.eq(listed(), { "guard patrol", "guard 1", "north\\ngate patrol", "guard patrol" })
  t.ok(dropped)
  dropped = nil -- luacheck: ignore
  collectgarbage()
  collectgarbage()
  table.remove(game):close()
  t.eq(listed(), { "guard patrol", "north\\ngate patrol" })
  game:act { verb = "filter", text = "north" }
  t.eq({ listed(), named:state() }, { { "north\\ngate patrol" }, "patrol" })
end)

test("the desk has the same frames as a recorder in the game", function()
  local m = guard:new { vars = { dist = 31 } }
  local game = play { m }
  game:act { verb = "pause" }
  local recorder, first = m:record(), game:last().frame
  for frame = 1, 60 do
    game.desk:act { verb = "step" }
    game:run(1)
    if frame % 20 == 0 then m:send("hit", { damage = 30, by = { name = 'a "b"\n\255' } }) end
    local wanted = recorder:frame(0.25)
    game:run(1)
    local got = game.desk.watch.recording:frame_at(first + frame)
    for _, field in ipairs { "notices", "stack", "states", "covered", "vars" } do
      t.eq(got[field], wanted[field], field)
    end
  end
  t.contains(game:text(), "enter stunned")
end)

test("the page sends events and writes variables, and is told what is wrong with them", function()
  local m = guard:new()
  local game = play { m }
  game:act { verb = "pause" }
  game:act { verb = "send", line = "hit { damage = 12.5, tags = { 'a', true } }" }
  game:act { verb = "set", var = 4, value = 1234568.25 }
  game:act { verb = "send", line = "blows = -3" }
  t.eq({ m.vars.hp, m.vars.speed, m.vars.blows }, { 87.5, 1234568.25, -3 })
  t.contains(game:text(), 'event hit { damage = 12.5, tags = { "a", true } }', "set speed = 1234568.25")
  game:act { verb = "set", var = 4, value = "fast" }
  t.contains(game:page().problem.text, "speed")
  game:act { verb = "send", line = "sped = 1" }
  t.contains(game:page().problem.text, "sped")
  t.contains(game.desk:act { verb = "send", line = "hit (os.exit())" }, "a value is a number")
  t.contains(game.desk:act { verb = "send", line = "sees() = true" }, "stubs")
  t.contains(game.desk:act { verb = "send", line = "hit '" .. ("x"):rep(40000) .. "'" }, "too long")
  t.contains(game.desk:act { verb = "explode" }, "no such action")
end)

test("it pauses, steps one frame at a time, and goes on when the page has gone", function()
  local game = play { guard:new() }
  game:act { verb = "pause" }
  local frames, shown = game.frames, game:last().frame
  game:run(20)
  t.eq({ game.frames, game:last().frame, game:page().status }, { frames, shown, "paused" })
  game.desk:act { verb = "step" }
  game.desk:act { verb = "step" }
  game:run(20)
  t.eq({ game.frames, game:last().frame }, { frames + 2, shown + 2 })
  game.desk:set_has_page(false)
  game:run(5)
  t.eq(game.frames, frames + 7)
end)

test("it stops at the end of the frame that enters a chosen state, with why each trigger has not fired", function()
  local m = guard:new { vars = { dist = 33 } }
  local game = play { m }
  game:act { verb = "stop", node = 3 }
  game:run(300, 1 / 60)
  t.eq({ m:state(), m:time(), game:page().reason }, { "chase", 0, "entered chase" })
  local reasons = {}
  for _, item in ipairs(game:last().why) do reasons[item.text] = item.verdict end
  t.eq({ reasons["when dist < 2, to attack"], reasons["on hit, push stunned"] }, { "false", "fires" })
end)

test("it stops once each time that a story reaches a chosen label, and not at its namesake in another file", function()
  local files = {
    ["tales/a.ks"] = "*start\n[tick][call storage=b.ks]\n*again\n[tick][tick]\n[jump target=*again]",
    ["tales/b.ks"] = "[tick]\n*again\n[tick][return]",
  }
  local ticks = 0
  local chart = fsm.chart "tale" {
    state "story" { scenario = "tales/a.ks", read = function(path) return files[path] end },
    state "@tick" { enter = function() ticks = ticks + 1 end, { on = "next", pop = true } },
  }
  local game = play { chart:new() }
  local node
  for number, name in ipairs(game.desk.watch.scene.stop_names) do node = name == "a.ks*again" and number or node end
  game:act { verb = "stop", node = node }
  t.eq(game:page().stops, { node })
  local stopped_at = {}
  while ticks < 8 do
    game:act { verb = "send", line = "next" }
    if game:page().status == "paused" then
      t.eq(game:page().reason, "entered a.ks*again")
      table.insert(stopped_at, ticks)
      game:act { verb = "resume" }
    end
  end
  t.eq(stopped_at, { 4, 6, 8 })
end)

test("a failure in any listed machine is reported before its error is raised, and stops the game", function()
  local faulty = fsm.chart "faulty" { state "a" { { on = "poke", action = function() error("no such sprite") end } } }
  local game = play { guard:new(), faulty:new(), faulty:crowd() }
  game[3]:spawn()
  for index = 2, 3 do
    t.raises(function() game[index]:send("poke") end, "no such sprite")
    t.eq(game:page().status, "paused")
    t.contains(game:page().reason, "faulty failed", "no such sprite")
    t.eq(game.debugger:update(0.1), false)
    game:act { verb = "resume" }
  end
  game:act { verb = "show", game = 1, id = 2 }
  game:act { verb = "stop_at_failure", wanted = false }
  game:act { verb = "send", event = 1 }
  t.eq(game:page().status, "running")
  t.contains(game:text(), "event poke", "error", "no such sprite")
end)

-- On LuaJIT such a machine runs through the FFI, from which Lua must not be called.
test("so is that of a string, in a machine that is not shown", function()
  local chart = fsm.chart "strings" { vars = { n = 0 }, state "a" { { when = "n > 0 and data.missing > 1" } } }
  local game = play { guard:new(), chart:new() }
  game:run(200)
  game[2].vars.n = 1
  t.raises(function() game:run(1) end, "nil")
  game:run(1)
  t.contains(game:page().reason, "strings failed")
end)

test("looking calls none of the game's functions and changes no result, until it is asked to", function()
  local function history(is_debugged)
    local calls = 0
    local function roll()
      calls = calls + 1
      return calls % 7 == 0
    end
    local chart = fsm.chart "dice" { functions = { roll = roll }, vars = { sum = 0 },
      state "a" { update = "sum += random()", { when = roll, to = "b" }, { when = "random() < 0.1", to = "b" } },
      state "b" { { when = "roll()", to = "a" }, { on = "hit", when = "event.damage > 1", to = "a" } } }
    local m = chart:new { seed = 5 }
    local game = is_debugged and play { m }
    if game then game:run(197) end
    for _ = 1, game and 0 or 200 do m:update(0.25) end
    return { calls, m:save() }, game
  end
  local debugged, game = history(true)
  t.eq(debugged, (history(false)))
  game:act { verb = "pause" }
  t.eq(game:last().why[1].verdict, "not tried")
  game:act { verb = "ask" }
  t.ok(game:last().why[1].verdict ~= "not tried")
end)

test("a crowd is counted, takes events, and has a member followed", function()
  local crowd = guard:crowd()
  for index = 1, 10 do crowd:spawn { vars = { dist = index <= 7 and 900 or 20 } } end
  local game = play { crowd }
  t.eq({ game:last().members, game:last().counts }, { 10, { patrol = 7, alert = 3, chase = 3 } })
  game:act { verb = "follow", node = 3 }
  t.eq({ game:page().member, game:last().states }, { 8, { "chase" } })
  game:act { verb = "pause" }
  game:act { verb = "send", line = "hit { damage = 1 }" }
  t.eq({ crowd:count("stunned"), crowd:at(8):state() }, { 1, "stunned" })
  crowd:at(8):close()
  game:run(1)
  t.ok(game:page().is_gone)
  game:act { verb = "follow", place = 99 }
  t.contains(game:page().problem.text, "no such member")
  game:act { verb = "send", line = "hit { damage = 1 }" }
  t.eq(game:last().counts, { stunned = 9 })
end)

test("it follows a reload, and a game that starts again", function()
  local game = play { guard:new() }
  local before = game:page()
  game[1]:reload(fsm.chart "guard" { state "asleep" {}, state "awake" {} })
  game:run(1)
  local after = game.desk:update_for { version = before.version, after = before.run.last }
  t.eq({ after.scene.nodes[1].name, after.run.first, game:last().states }, { "asleep", 0, { "asleep" } })
  game:act { verb = "stop", node = 2 }
  local chart = game[1]:chart()
  game.debugger:stop()
  game[1]:close()
  t.eq(game:page().status, "quit")
  game = play({ fsm.chart "other" { state "a" {} }:new(), chart:new() }, game.desk)
  game[2]:go("awake")
  game:run(1)
  t.contains(game:text(), "reload", "the game started again", "go awake  (debugger_test.lua:")
  t.eq(game:page().reason, "entered awake")
end)

test("the last minute is kept, and a page is sent only what it lacks", function()
  local game = play { guard:new { vars = { dist = 1e5 } } }
  game:run(600)
  local whole = game:page()
  t.eq({ whole.run.last - whole.run.first, #whole.run.vars[4].at }, { 240, 1 })
  game:run(2)
  local more = game.desk:update_for { version = whole.version, after = whole.run.last }
  t.eq({ more.scene, more.run.first, more.run.last }, { nil, whole.run.last + 1, whole.run.last + 2 })
  t.ok(game.desk:update_for({ version = whole.version, after = 5 }).scene)
end)

test("when the command stops reading, the game holds a megabyte at most, and says what was lost", function()
  local desk = new_desk()
  local link, is_stuck, longest = direct_link(desk), false, 0
  local send = link.send
  function link.send(bytes)
    if is_stuck then return 0 end
    longest = longest + #bytes
    return send(bytes)
  end
  local game = play({ guard:new() }, desk, link)
  is_stuck = true
  for _ = 1, 3000 do
    game[1]:send("shout", ("x"):rep(2000))
    game:run(1, 0.01)
  end
  is_stuck, longest = false, 0
  game:run(10)
  t.ok(longest < 1.1 * 2 ^ 20, longest)
  t.contains(game:text(), "frames were lost")
  t.ok(math.abs(game:last().time - 30 - 10 / 4) < 0.3, game:last().time)
end)

test("it obeys nobody who lacks the key, and tells them only its name", function()
  local m = guard:new()
  for _, orders in ipairs { "list\npause\n", "welcome '" .. ("31"):rep(32) .. "\npause\n", ("x"):rep(2 ^ 16) } do
    local told, closed = "", 0
    local game = play({ m }, nil, {
      connect = function() return closed == 0 and ("0"):rep(64) or nil end,
      send = function(bytes)
        told = told .. bytes
        return #bytes
      end,
      receive = function(most) return orders:sub(1, most) end,
      close = function() closed = closed + 1 end,
    })
    t.eq({ game.frames, closed, told }, { 3, 1, '{"hello":"' .. ("0"):rep(32) .. '","name":"game"}\n' })
  end
end)

test("an order may close the machine, or stop the debugger", function()
  local game
  local chart = fsm.chart "c" { state "a" { { on = "close", action = function(_, m) m:close() end },
    { on = "stop", action = function() game.debugger:stop() end } } }
  game = play { chart:new() }
  table.remove(game)
  game:act { verb = "send", line = "close" }
  t.ok(game:page().is_gone)
  game[1] = chart:new()
  game.desk:refresh_lists()
  game:run(3)
  t.contains(game:text(), "another took its place")
  game:act { verb = "send", line = "stop" }
  t.eq({ game:page().status, game.debugger:update(0) }, { "quit", true })
end)

t.done()
