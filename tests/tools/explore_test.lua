-- chart:explore, by example. properties/explore_test.lua compares it with a naive search.
local fsm = require "stackfsm"
local t = require "harness"
local state = fsm.state

local function kinds(result)
  local list = {}
  for index, finding in ipairs(result.findings) do list[index] = finding.kind end
  return list
end

local function way(finding)
  local list = {}
  for index, step in ipairs(finding.way) do list[index] = step.text end
  return list
end

-- Requires that every situation was tried, with these kinds of findings.
local function explore(body, options, expected)
  local result = fsm.chart "c"(body):explore(options)
  t.eq({ result.complete, kinds(result) }, { true, expected or {} }, tostring(result))
  return result
end

local function ferry(ale)
  return {
    vars = { coins = 2, has_map = false },
    state "village" {
      { on = "ale", when = ale, action = "coins -= 1" },
      { on = "map", when = "coins > 0 and not has_map", action = "coins -= 1; has_map = true" },
      { on = "pay", when = "coins > 0 and has_map", to = "crossing" },
    },
    state "crossing" { { after = 3600, to = "island" } },
    state "island" { final = true, tags = { "safe" } },
  }
end

t.test("a trap comes with the shortest way into it, and the mended quest is cleared", function()
  local result = explore(ferry "coins > 0", { goals = "island" }, { "dead-end", "trap" })
  t.eq({ way(result.findings[1]), way(result.findings[2]) }, { { "ale", "ale" }, { "ale" } })
  t.eq(result.findings[2].vars, { coins = 1, has_map = false })
  t.contains(tostring(result), "'island' can no longer be reached from 'village'", "Tried every situation")
  result = explore(ferry "coins > 2", { goals = "safe" })
  t.eq({ result.unreached.states, result.unreached.triggers[1].text }, { {}, "on ale when coins > 2" })
end)

t.test("a goal that is passed through counts, and of several goals any will do", function()
  local body = {
    state "a" { { on = "left", to = "won" }, { on = "right", to = "lost" } },
    state "won" { { always = true, to = "over" } }, state "lost" { final = true }, state "over" { final = true },
    state "secret" {},
  }
  t.eq(way(explore(body, { goals = "won" }, { "trap" }).findings[1]), { "right" })
  explore(body, { goals = { "won", "lost" } })
  t.eq(explore(body, { goals = "secret" }, { "unreachable" }).unreached.states, { "secret" })
end)

t.test("a dead end is what nothing leaves, whatever the host writes", function()
  local function body(meta)
    return {
      vars = { dist = 9 },
      state "a" { { when = "dist < 3", to = "stuck" } },
      state "stuck" { meta = meta, buffer = { e = 1 },
        { on = "e", when = "time > 2 and dist > 5 and dist < 4", to = "a" } },
    }
  end
  t.eq(way(explore(body(), {}, { "dead-end" }).findings[1]), { "dist = 2", "wait a frame" })
  explore(body { allow = "dead-end" })
end)

t.test("failures and runaways are findings, each once", function()
  local result = explore({
    vars = { n = 0 }, budget = 50,
    state "a" { { on = "e", action = "n = random(n, 1); n = 2" }, { on = "spin", to = "b" } },
    state "b" { { always = true, to = "c" } }, state "c" { { always = true, to = "b" } },
  }, {}, { "runaway", "failure" })
  t.eq({ way(result.findings[2]), result.findings[2].line ~= nil }, { { "seed(1)", "e", "e" }, true })
  t.contains(result.findings[2].message, "in 'action'", "is empty")
  result = fsm.chart "c" { state "a" { enter = function() error "at once" end } }:explore()
  t.eq({ kinds(result), result.complete }, { { "failure" }, false })
end)

t.test("values come from both sides of comparisons, and can be listed or held", function()
  local body = {
    vars = { dist = 50, range = 10, armed = true, word = "" },
    state "a" {
      { on = "hit", when = "event.from.power >= 20 and event.kind == 'fire' and armed", to = "b" },
      { when = "dist < range and word ~= 'pax'", to = "b" },
    },
    state "b" { final = true },
  }
  t.eq(explore(body).values, {
    dist = { 9, 10, 50 }, armed = { false, true }, word = { "", "other", "pax" },
    ["hit.from.power"] = { 19, 20 }, ["hit.kind"] = { "fire", "other" },
  })
  local held = { armed = false, dist = { 10, 11 } }
  explore(body, { goals = "b", values = held }, { "dead-end", "unreachable" })
  held.range = 11
  explore(body, { goals = "b", values = held })
  explore(body, { goals = "b", values = { dist = 50, ["hit.kind"] = { "ice" } } }, { "dead-end", "unreachable" })
  explore(body, { goals = "b", values = { dist = 50 }, events = {} }, { "dead-end", "unreachable" })
end)

t.test("an event's value is followed into a state's data, and through a pop into a routine", function()
  explore({
    state "a" { { on = "open", to = "box" } },
    state "box" { { always = true, when = "data.key == 7", to = "b" }, { always = true, to = "a" } },
    state "b" { routine = "local answer = call('menu') if answer ~= 'yes' then go('a') end",
      { on = "done.b", to = "c" } },
    state "menu" { { on = "pick", pop = true } },
    state "c" { final = true },
  }, { goals = "c" })
end)

t.test("every number that a draw can give is tried, however unlikely", function()
  local result = explore({
    vars = { a = 0, b = 0 },
    state "start" { enter = "a = random(6)",
      { on = "roll", when = "a == 6", action = "b = random(200)", to = "rolled" } },
    state "rolled" { { always = true, when = "b == 137 and random() < 0.01", to = "jackpot" },
      { on = "again", to = "start" } },
    state "jackpot" { final = true },
  }, { never = "active('jackpot')" }, { "never", "dead-end" })
  t.eq(result.findings[1].states, { "jackpot" })
end)

t.test("time passes to each deadline, and to the frame before it", function()
  for _, way_out in ipairs {
    { on = "e", after = 5, when = "time < 5.1" }, { when = "time > 7" }, { on = "e", when = "since('before') == 2" },
    { when = "n > 0", held = 4 }, { after = "2 * n + 3" }, { on = "e", when = "ticks == 3" },
  } do
    way_out.to = "won"
    local result = fsm.chart "c" {
      vars = { n = 1, ticks = 0 },
      state "before" { { after = 1, to = "a" } },
      state "a" { { every = 0.7, action = "ticks += 1" }, way_out, { after = 9, to = "before" } },
      state "won" { final = true },
    }:explore { goals = "won", values = { n = 1 } }
    t.eq({ result.complete, result.unreached.goals }, { true, {} }, tostring(result))
  end
  -- Only input in the last frame of the fuse is too late to be acted on.
  explore({
    vars = { cut = false },
    state "lit" { { after = 2, to = "blown" }, { when = "cut", to = "safe" }, { on = "snip", action = "cut = true" } },
    state "blown" { final = true }, state "safe" { final = true },
  }, { never = "cut and active('blown')" }, { "never" })
end)

t.test("a time that stands still is not waited for", function()
  local result = explore {
    { after = 5, when = "false", to = "a" },
    state "a" { { on = "e", when = "since('a') < 1", to = "b" } }, state "b" { final = true },
  }
  t.ok(result.situations < 20, tostring(result))
end)

t.test("what nothing can read is left out", function()
  local result = explore {
    vars = { clock = 0, shown = 0, laps = 0, roll = 0 },
    update = "clock += dt; shown = clock * 2",
    state "a" { { on = "lap", action = "laps += 1", to = "pick" }, { when = "laps >= 3", to = "b" } },
    state "pick" { enter = "roll = random(100)", { always = true, when = "roll > 0", to = "a" } },
    state "b" { { on = "lap", action = "laps += 1", to = "a" } },
  }
  t.ok(result.situations < 12, tostring(result))
end)

t.test("events are not piled up without end before a frame", function()
  explore {
    vars = { hp = 3 }, { when = "hp <= 0", to = "dead" }, { on = "hit", action = "hp -= 1" },
    state "alive" {}, state "dead" { final = true },
  }
end)

t.test("a sample says so, goes further than the whole search did, and claims no trap", function()
  local result = fsm.chart "c" {
    vars = { x = 0, y = 0, z = 0 },
    state "a" {
      { on = "x", action = "x = x * 1 + 1" }, { on = "y", action = "y = y * 1 + 1" },
      { on = "z", action = "z = z * 1 + 1" },
      { on = "fall", to = "pit" }, { when = "x + y + z < 0", to = "never" }, { when = "x > 300", to = "far" },
    },
    state "pit" { { on = "x", to = "pit 2" } }, state "pit 2" { { on = "x", to = "pit" } },
    state "far" { final = true }, state "never" {},
  }:explore { goals = { "never", "far" }, memory = 1, seconds = 60, progress = (function()
    local calls = 0
    return function() calls = calls + 1 return calls < 8 end
  end)() }
  t.eq({ result.complete, result.reason, kinds(result), result.unreached.goals }, { false, "memory", {}, { "never" } })
  t.contains(tostring(result), "Tried a sample", "Goals that this sample did not reach: 'never'")
end)

t.test("Lua functions run as they are, and a Lua routine is played again from its start", function()
  local result = fsm.chart "c" {
    vars = { n = 0 },
    state "a" { { on = "e", action = function(context, m) m.vars.n = m:random(1, context.sides) end } },
  }:explore { context = { sides = 6 }, never = "n == 5" }
  t.eq({ kinds(result), result.reason }, { { "never" }, "draws" })
  t.contains(tostring(result), "cannot be seen")
  result = fsm.chart "c" {
    state "a" { routine = function(_, m) m:wait(1) if m:call("ask") == nil then error "no answer" end end },
    state "ask" { { on = "cancel", pop = true } },
  }:explore { seconds = 0.2 }
  t.eq({ kinds(result), result.reason }, { { "failure" }, "routine" })
end)

t.test("wrong options are refused by name", function()
  local chart = fsm.chart "c"(ferry "true")
  for fragment, options in pairs {
    ["unknown option 'goal'"] = { goal = "island" }, ["did you mean 'island'"] = { goals = "islnad" },
    ["no variable 'coin'"] = { never = "coin < 0" }, ["only about variables"] = { never = "random() < 1" },
    ["positive number"] = { seconds = -1 }, ["'coins' is a number"] = { values = { coins = "many" } },
    ["or stub 'gold'"] = { values = { gold = 1 } }, ["the event 'beer'"] = { events = { "beer" } },
  } do
    t.raises(function() chart:explore(options) end, fragment)
  end
end)

t.done()
