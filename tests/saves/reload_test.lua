-- Hot reloading. Each test runs on a lone machine and on a member of a crowd.
local fsm = require "stackfsm"
local t = require "harness"
local traced = require "traced"
local state, expect = traced.state, traced.expect

local test, start = traced.test, traced.start

-- The moves, each as one text.
local function reload(m, body)
  traced.forget()
  local moves = traced.runner(m):reload(traced.chart(body))
  collectgarbage()
  for index, move in ipairs(moves) do
    t.eq(move.member, traced.runner(m) ~= m and 1 or nil)
    moves[index] = ("%s %s > %s"):format(move.kind, move.from, tostring(move.to))
  end
  return moves
end

test("the stack, times, variables, generator and held values stay, and no callback runs", function()
  local enemy, notes = setmetatable({}, {}), {}
  notes.loop = notes
  local function level(line)
    return state "level" {
      enter = "label = 'a constant'",
      update = function(_, _, _, data) traced.add(line) t.ok(data == notes) end,
      { after = 1, action = "note('timer')" },
    }
  end
  local use = state "use" { run = function(_, _, data) t.ok(data == enemy) end }
  local m = start { vars = { hp = 1, label = "" }, shared = { wind = 1 }, level("old"), use, state "menu" {} }
  local roll = m:chart():restore(m:snapshot()):random()
  m:go("level", notes)
  m:update(2)
  m:push { "menu", { "use", enemy } }
  m.vars.hp, m.shared.wind = 1 / 3, 7
  local watched = t.watch(m, "exit")
  t.eq(reload(m, {
    vars = { new = 5, label = "", hp = 0 }, shared = { wind = 0 }, state "menu" {}, use, level("new"),
  }), {})
  expect()
  t.eq({ m:stack(), m:time("level"), m:random() }, { { "level", "use", "menu" }, 2, roll })
  t.eq({ m.vars.new, m.vars.hp, m.vars.label, m.shared.wind }, { 5, 1 / 3, "a constant", 7 })
  m:pop()
  traced.frame(m, 1)
  expect("exit menu", "run use", "resume level", "update level", "new")
  watched:expect("exit menu")
end)

test("a state that is gone exits, and gives way to its nearest surviving ancestor's initial state", function()
  local m = start { state "alert" { state "hunt" { state "chase" {} } } }
  traced.frame(m, 2)
  t.eq(reload(m, { state "alert" { initial = "look", state "wait" {}, state "search" { state "look" {} } } }),
    { "state chase > look" })
  expect("exit chase", "exit hunt", "enter search", "enter look")
  t.eq({ m:time("alert"), m:time("look") }, { 2, 0 })
end)

test("other regions are left alone, and new states are entered", function()
  local m = start { state "p" { parallel = true, state "legs" { state "walk" {} }, state "arms" {} } }
  t.eq(reload(m, {
    state "life" { state "p" { parallel = true, state "legs" { state "run" {} }, state "arms" { state "idle" {} } } },
  }), { "state walk > run" })
  expect("exit walk", "enter life", "enter run", "enter idle")
end)

test("a state that arrives in a covered entry is entered and paused", function()
  local m = start { state "level" { state "a" {} }, state "menu" {} }
  m:push("menu")
  t.eq(reload(m, { state "level" { state "b" {} }, state "menu" {} }), { "state a > b" })
  expect("exit a", "enter b", "pause b")
  m:pop()
  expect("exit menu", "resume level", "resume b")
end)

test("a bottom entry that is gone gives way to the initial state, and others are removed", function()
  local m = start { state "a" {}, state "b" {}, state "c" {}, state "d" {} }
  m:push("b")
  m:push { "d", "c" }
  t.eq(reload(m, { state "new" {}, state "b" {} }), { "state a > new", "state c > nil", "state d > nil" })
  expect("exit d", "exit a", "enter new", "pause new", "resume b")
  t.eq(m:stack(), { "new", "b" })
  t.eq(reload(m, { state "step" { run = "" } }), { "state new > step", "state b > nil" })
  t.eq(m:stack(), { "step" })
end)

test("a state that arrives may be final", function()
  local m = start { state "job" { state "work" {} } }
  reload(m, { state "job" { { on = "done.job", to = "rest" }, state "over" { final = true } }, state "rest" {} })
  t.eq(m:state(), "rest")
end)

test("what the leaving states do is kept", function()
  local function leave(_, m)
    m.vars.gold = 9
    m:send("left", "word")
  end
  local m = start { vars = { gold = 0 }, state "a" { exit = leave } }
  reload(m, { vars = { gold = 0 }, state "b" { { on = "other" }, { on = "left", action = "note(event .. gold)" } } })
  expect("exit a", "enter b", "word9")
end)

local function scene(line)
  return state "scene" {
    routine = function(_, m)
      traced.add(line)
      m:wait(1)
      traced.add(m:call("ask"))
    end,
  }
end

test("a running routine starts again and is listed; a finished one is not", function()
  local m = start { scene("old"), state "ask" {} }
  t.eq(reload(m, { scene("new"), state "ask" {} }), { "routine scene > scene" })
  expect("new")
  traced.frame(m, 1)
  t.eq(reload(m, { scene("covered"), state "ask" {} }), { "routine scene > scene" })
  m:pop("lost")
  expect("exit ask", "resume scene", "covered")
  traced.frame(m, 1)
  m:pop("answer")
  expect("pause scene", "enter ask", "exit ask", "resume scene", "answer")
  t.eq(reload(m, { scene("again"), state "ask" {} }), {})
  expect()
end)

-- A script that is loaded afresh each time, with more above it.
local function battle(padding, reward)
  return assert(load(padding .. [[
    local note, REWARD = ...
    local rounds = 0
    local function reward() note("reward " .. REWARD) end
    return function(_, m)
      rounds = rounds + 1
      reward()
      note("answer " .. m:call("ask"))
      m:wait(1)
      note("end")
    end]]))(traced.add, reward)
end

test("a routine whose code is the same goes on, and is given its answer", function()
  local function body(...) return { state "scene" { routine = battle(...) }, state "ask" {} } end
  local m = start(body("", 5))
  t.eq(reload(m, body("local a, b = 1, 2\n\n", 5)), {})
  m:pop("fight")
  expect("exit ask", "resume scene", "answer fight")
  traced.frame(m, 0.5)
  t.eq(reload(m, { state "new" { state "scene" { routine = battle("", 5) } }, state "ask" {} }), {})
  traced.frame(m, 0.5)
  expect("enter new", "end")
  m:reset("scene")
  t.eq(reload(m, body("", 6)), { "routine scene > scene" })
end)

test("and so does one that shares a variable with the new chart's, which has changed since", function()
  local rewards = 0
  local function body()
    return { state "scene" { routine = function(_, m) rewards = rewards + 1 m:wait(1) end } }
  end
  local m = start(body())
  t.eq({ reload(m, body()), rewards }, { {}, 1 })
end)

test("a routine whose call is gone goes on with no answer", function()
  local function routine(_, m) traced.add("answer " .. tostring(m:call("ask"))) end
  local m = start { state "scene" { routine = routine }, state "ask" {} }
  t.eq(reload(m, { state "scene" { routine = routine } }), { "state ask > nil" })
  expect("exit ask", "resume scene", "answer nil")
end)

test("a variable that still has its old default takes the new one", function()
  local function tuned(n)
    return {
      vars = { jump = n, hp = n, name = "v" .. n }, shared = { speed = n, gold = n }, state "a" { vars = { pace = n } },
    }
  end
  local m = start(tuned(20))
  m.vars.hp, m.shared.gold = 5, 5
  t.eq(reload(m, tuned(80)), {})
  t.eq({ m.vars.jump, m.vars.hp, m.vars.name, m.vars["a.pace"], m.shared.speed, m.shared.gold },
    { 80, 5, "v80", 80, 80, 5 })
end)

test("a shared variable that was written with its default is still known to be written", function()
  local function tuned(n) return { shared = { gold = n }, state "a" {} } end
  local m = start(tuned(0))
  m.shared.gold = 0
  reload(m, tuned(0))
  t.eq(traced.chart(tuned(100)):restore(m:save()).shared.gold, 0)
  reload(m, tuned(5))
  t.eq(m.shared.gold, 5)
end)

test("a field of a state's data that still has its old default takes the new one, in place", function()
  for _, is_seen_by_lua in ipairs { false, true } do
    local seen
    local function body(data)
      return { fsm.state "a" { data = data, update = function(_, _, _, given) seen = given end } }
    end
    local m = start(body { pace = 1, left = 3, gone = true, path = { 1, 2 }, was = { 1 } })
    if is_seen_by_lua then
      traced.frame(m)
      seen.left = 2
    end
    local before = seen
    reload(m, body { pace = 2, left = 9, new = {}, path = { 1, 5, 6 }, was = 0 })
    traced.frame(m)
    t.eq(seen, { pace = 2, left = is_seen_by_lua and 2 or 9, new = {}, path = { 1, 5, 6 }, was = 0 })
    t.ok(not before or before == seen)
  end
end)

test("default data whose tables have many holders is gone through once", function()
  local function body(leaf)
    local data = { pace = leaf }
    for _ = 1, 100 do data = { left = data, right = data } end
    return { state "a" { data = data } }
  end
  local m = start(body(1))
  reload(m, body(2))
  local data = m:data("a")
  while data.right do data = data.right end
  t.eq(data.pace, 2)
end)

test("a table that the game gave is not taken for the default", function()
  local player = { pace = 1 }
  local m = start { state "a" { data = { pace = 1 } }, state "b" { data = 1 } }
  m:reset("a", player)
  m:push("b")
  reload(m, { state "a" { data = { pace = 2, new = 1 } }, state "b" { data = 2 } })
  t.eq({ player, m:data("b") }, { { pace = 1 }, 2 })
end)

test("the old routine's to-be-closed variables are closed", function()
  local declare = load [[local note = ... return function(_, m)
    local _ <close> = setmetatable({}, { __close = note })
    m:wait(1)
  end]]
  if not declare then t.skip("this Lua has none") end
  reload(start { state "scene" { routine = declare(traced.note("closed")) } }, { state "scene" {} })
  expect("closed")
end)

test("a retyped variable takes its default, and is listed", function()
  local m = start { vars = { key = 1 }, state "a" {} }
  t.eq({ reload(m, { vars = { key = "none" }, state "a" {} }), m.vars.key }, { { "variable key > nil" }, "none" })
end)

test("a failing callback is reported once the reload is done", function()
  local m = start { state "a" { exit = function() error("farewell", 0) end } }
  t.raises(function() reload(m, { state "b" {} }) end, "state 'a'", "farewell")
  t.eq(m:state(), "b")
end)

test("a chart that cannot run, and a reload from a callback, are refused", function()
  local m = start { state "a" { update = function(_, m) reload(m, { state "b" {} }) end } }
  local chart = m:chart()
  t.raises(function() reload(m, { imports = { "play" }, state "b" {} }) end, "cannot reload", "'play'")
  t.raises(function() traced.frame(m) end, "'reload' cannot be called from a callback")
  t.ok(m:chart() == chart and m:state() == "a")
end)

t.test("a script with an error gives its file and line, so the running chart stays", function()
  local chart, problem = fsm.load_string('local fsm = require "stackfsm"\nreturn fsm.chart "c" {\n'
    .. 'fsm.state "a" { update = "hpp = 1" } }', { name = "guard.lua" })
  t.eq(chart, nil)
  t.contains(problem, "guard.lua:3:", "hpp")
end)

t.test("a crowd keeps its members' handles, order, contexts and requests to each other", function()
  local crowd
  local function leave(context)
    if context.id == 1 then
      crowd:at(3):send("warned")
      crowd:at(3):push("gone")
      crowd:spawn()
    end
  end
  local plain = fsm.state
  crowd = fsm.chart "c" { vars = { n = 0 }, plain "a" { { on = "warned" } }, plain "gone" { exit = leave } }:crowd()
  local members = {}
  for id = 1, 600 do members[id] = crowd:spawn { context = { id = id }, vars = { n = id } } end
  table.remove(members, 2):close()
  members[1]:go("gone")
  local moves = crowd:reload(fsm.chart "c" {
    vars = { first = 0, n = 0 },
    plain "new" {},
    plain "a" { update = "n += 1", { on = "other" }, { on = "warned", to = "new" } },
  })
  t.eq(moves, { { kind = "state", from = "gone", to = "new", member = 1 } })
  crowd:update()
  t.eq({ #crowd, crowd:count("new"), members[3]:state() }, { 600, 3, "new" })
  for place, m in ipairs(members) do
    t.ok(crowd:at(place) == m and m.vars.n == m.context.id + (m:is("a") and 1 or 0))
  end
  t.raises(function() members[2]:reload(crowd:chart()) end, "reload its crowd")
end)

t.done()
