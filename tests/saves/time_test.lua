-- Timers, kept events and routines that are strings, through each way of copying a machine, and through edits.
local fsm = require "stackfsm"
local saving = require "saving"
local t = require "harness"
local state, chart = fsm.state, saving.chart

local function fighter()
  return chart {
    vars = { log = "", seen = false, hp = 0 },
    buffer = { jump = 0.3 },
    { on = "menu", push = "menu" },
    { every = "0.2 + random()", action = "log = log .. 'c'" },
    state "ground" {
      vars = { steps = 0, mood = "calm" },
      { every = 0.25, action = "steps += 1 mood = mood .. '!' log = log .. steps .. mood" },
      { when = "seen", held = 0.5, action = "log = log .. 'h'" },
      { on = "jump", to = "air" },
      { on = "land", action = "log = log .. 'L' .. event" },
      { on = "talk", when = "since('air') < 1", to = "talk" },
    },
    state "air" { defer = { "land" }, { after = "0.3 + random()", to = "ground" } },
    state "talk" {
      routine = [[
        local turns = 0
        local said = 'a'
        while turns < 2 do
          wait(0.3)
          local answer = call('menu')
          said = said .. (answer or 0); turns += 1
        end
        log = log .. said
      ]],
      { on = "done.talk", to = "ground" },
    },
    state "menu" { { on = "ok", pop = true } },
  }
end

local function play(m, random, frame)
  local roll = random()
  if roll < 0.1 then m.vars.seen = not m.vars.seen end
  if roll > 0.6 then m:send(({ "jump", "land", "talk", "ok", "ok", "ok", "menu" })[random(7)], frame) end
  if roll < 0.2 then m:act(0.05) elseif roll < 0.4 then m:poll() else m:update(random() * 0.2) end
end

for way, copy_of in pairs {
  ["a table"] = function(m) return saving.load(m, fighter()) end,
  ["bytes"] = function(m) return fighter():restore(m:save { bytes = true }) end,
  ["a snapshot"] = function(m) return m:chart():restore(m:snapshot()) end,
  ["a reload"] = function(m)
    t.eq(m:reload(fighter()), {})
    return m
  end,
} do
  t.test("a machine that goes through " .. way .. " after every call does what it would have", function()
    local logs = ""
    t.for_seeds(12, function(seed)
      local m, reference = fighter():new { seed = seed }, fighter():new { seed = seed }
      local random, reference_random = t.random(seed), t.random(seed)
      for frame = 1, 150 do
        play(m, random, frame)
        play(reference, reference_random, frame)
        m = copy_of(m)
        t.eq({ m.vars.log, m:stack(), m:previous(), m:checksum() },
          { reference.vars.log, reference:stack(), reference:previous(), reference:checksum() }, "call " .. frame)
      end
      logs = logs .. m.vars.log
    end)
    for _, pattern in ipairs { "c", "h", "L%d", "a%d+", "2calm!!" } do t.ok(logs:find(pattern), pattern) end
  end)
end

local function after(seconds, body)
  local m = chart(body):new()
  m:update(seconds)
  return m
end

t.test("an `every` that the save lacks counts from the restore", function()
  local m = saving.load(after(100, { state "a" {} }), chart {
    vars = { n = 0 }, state "a" { { every = 2, action = "n += 1" } },
  })
  m:update(5)
  t.eq(m.vars.n, 2)
end)

t.test("seconds that the save lacks are drawn once, in the state's next frame", function()
  local draws = 0
  local edited = chart {
    state "a" { { after = function() draws = draws + 1 return 3 end, to = "b" } }, state "b" {}, state "menu" {},
  }
  local old = after(1, { state "a" {}, state "menu" {} })
  old:push("menu")
  local crowd = edited:crowd()
  local m = crowd:spawn()
  draws = 0
  m:restore(edited:restore(old:save()):save { bytes = true })
  crowd:update(9)
  m:pop()
  t.eq(draws, 0)
  crowd:update(1)
  t.eq({ m:state(), draws }, { "a", 1 })
  crowd:update(1)
  t.eq({ m:state(), draws }, { "b", 1 })
end)

t.test("the time since a state with some tag was active is kept", function()
  local body = {
    state "a" { tags = { "safe" }, { after = 0, to = "b" } }, state "b" { { when = "since('safe') > 2.5", to = "c" } },
    state "c" {},
  }
  local m = after(0, body)
  m:update(1)
  m = saving.load(m, chart(body))
  m:update(1)
  t.eq(m:state(), "b")
  m:update(1)
  t.eq(m:state(), "c")
end)

t.test("a pop is still heard by the name that its entry was pushed as", function()
  local body = {
    vars = { got = "" },
    state "a" { { on = "popped.menu", action = "got = event" } }, state "menu" {},
    state "options" { { on = "popped.options" } }, state "step" { run = "" },
  }
  local m = after(0, body)
  m:push { "menu", "step" }
  m:go("options")
  m = saving.load(m, chart(body))
  m:pop("ok")
  m = saving.load(m, chart(body))
  m:update()
  t.eq(m.vars.got, "ok")
end)

t.test("a deferred event whose keeper is gone is sent again", function()
  local m = after(0, { state "a" { state "busy" { defer = { "ping" } } }, state "b" { { on = "ping" } } })
  m:send("ping")
  m:reload(chart { state "a" { { on = "ping", to = "b" } }, state "b" {} })
  t.eq(m:state(), "b")
end)

t.test("and so is one that its keeper no longer defers, while one that nothing buffers any more is dropped", function()
  local m = after(0, {
    buffer = { jump = 1 },
    state "a" { defer = { "ping" } },
    state "b" { { on = { "ping", "jump" } } },
  })
  m:send("ping")
  m:send("jump")
  m:reload(chart { state "a" { { on = "ping", to = "b" } }, state "b" {} })
  t.eq({ m:state(), m:save().kept_events }, { "b" })
end)

local function scene(code) return chart { vars = { log = "" }, state "a" { routine = code }, state "ask" {} } end

t.test("a routine goes on if only its spacing and comments were edited", function()
  local m = scene("log = log .. 'x' log = log .. call('ask')"):new()
  local copy, moves = scene("log=log..'x' -- first\n  log = log .. call( 'ask' )"):restore(m:save())
  copy:pop("y")
  t.eq({ copy.vars.log, moves }, { "xy", nil })
end)

t.test("any other edit starts it again, and the restore says so", function()
  local m = scene("wait(1) log = log .. 'x' wait(5)"):new()
  m:update(3)
  local edited, expected = scene("wait(1) log = log .. 'y'"), { { kind = "routine", from = "a", to = "a" } }
  local copy, moves = edited:restore(m:save())
  t.eq({ moves, edited:new():restore(m:save { bytes = true }) }, { expected, expected })
  copy:update(0)
  copy:update(0.5)
  t.eq(copy.vars.log, "x")
  copy:update(0.5)
  t.eq(copy.vars.log, "xy")
end)

t.test("a routine's place and calls are checked", function()
  local m = scene("local a = 'x' call('ask') log = a"):new()
  for message, damage in pairs {
    ["routine.place' must be a whole number from 1 to 1"] = function(save) save.stack[1].routine.place = 2 end,
    ["'values' of the routine of 'a' must be a table"] = function(save) save.stack[1].routine.values = 1 end,
    ["'routine_calls[1].first' must be a whole number from 2"] = function(save) save.routine_calls[1].first = 1 end,
    ["'routine_calls[2].first' must be above"] = function(save) save.routine_calls[2] = save.routine_calls[1] end,
  } do
    local save = m:save()
    damage(save)
    t.raises(function() m:restore(save) end, message)
  end
end)

t.test("the error for a routine that is a function points to strings", function()
  local m = chart { state "a" { routine = function(_, m) m:wait(1) end } }:new()
  t.raises(function() m:save() end, "the routine of the state 'a' is running", "written as a string")
end)

t.done()
