-- Saves outlive edits of their chart, and what cannot be mapped is refused by name.
local fsm = require "stackfsm"
local saving = require "saving"
local t = require "harness"
local load_text = load
local state, chart, load = fsm.state, saving.chart, saving.load

local function after(seconds, body)
  local m = chart(body):new()
  m:update(seconds)
  return m
end

t.test("new variables take defaults, dropped ones are ignored, and one may become shared or stop being so", function()
  local m = chart { vars = { hp = 1, old = "x", a = 1 }, shared = { b = 1 }, state "s" {} }:new {
    vars = { hp = 7, a = 8 }, shared = { b = 9 },
  }
  local copy = load(m, chart { vars = { armour = 3, hp = 0, b = 0 }, shared = { a = 0 }, state "s" {} })
  t.eq({ copy.vars.armour, copy.vars.hp, copy.shared.a, copy.vars.b }, { 3, 7, 8, 9 })
  copy.vars.armour = 4
  copy:restore(m:save())
  t.eq(copy.vars.armour, 3)
end)

t.test("a retyped variable is refused, unless migrate converts it", function()
  local m = chart { vars = { key = 1 }, state "s" {} }:new()
  local edited = { vars = { key = false }, state "s" {} }
  t.raises(function() load(m, chart(edited)) end, "'vars.key' must be a boolean, not a number")
  edited.version, edited.migrate = 2, function(save) save.vars.key = save.vars.key > 0 end
  t.eq(load(m, chart(edited)).vars.key, true)
end)

t.test("a state is found wherever it has moved, with its time and data", function()
  local m = chart { state "alert" { state "chase" {} }, state "calm" {} }:new()
  m:go("chase", { who = "Io" })
  m:update(2)
  local chase = state "chase" { update = function(context, _, _, data) context.who = data.who end }
  for stack, edited in pairs {
    alert = { state "new" {}, state "calm" {}, state "alert" { state "search" {}, chase } },
    calm = { state "alert" {}, state "calm" { state "rest" {}, chase } },
    chase = { state "alert" {}, chase },
    life = { state "life" { state "dead" {}, state "alert" { state "hunt" { chase } } } },
  } do
    local copy = load(m, chart(edited))
    t.eq({ copy:stack(), copy:state(), copy:time("chase") }, { { stack }, "chase", 2 })
    copy:update()
    t.eq(copy.context.who, "Io")
  end
end)

t.test("new children and regions start at their defaults, with no callback", function()
  local m = after(2, { state "body" { state "legs" {} } })
  local copy = load(m, chart {
    vars = { reach = 0 },
    state "body" {
      parallel = true,
      state "arms" { state "idle" { enter = error, data = { reach = 3 }, update = "reach = data.reach" } },
      state "legs" { initial = "run", state "walk" {}, state "run" {} },
    },
  })
  t.eq({ copy:time("legs"), copy:time("run"), copy:state() }, { 2, 0, "idle", "run" })
  copy:update()
  t.eq(copy.vars.reach, 3)
end)

t.test("a routine that was added starts in the next frame", function()
  local scene = state "scene" { routine = function(_, m) m:wait(1) end, { on = "done.scene", to = "over" } }
  local copy = load(after(5, { state "scene" {} }), chart { scene, state "over" {} })
  copy:restore(copy:save())
  copy:update()
  copy:update(1)
  t.eq(copy:state(), "over")
end)

t.test("a state that is gone, or cannot be where it was, is refused by name", function()
  local m = chart { state "p" { parallel = true, state "chase" {}, state "aim" {} }, state "say" { run = "" } }:new()
  local function refused(edited, ...) t.raises(function() load(m, chart(edited)) end, ...) end
  refused({ state "p" { state "chasing" {}, state "aim" {} } }, "no state 'chase' (did you mean 'chasing'?)")
  refused({ state "q" { parallel = true, state "chase" {}, state "aim" {} } }, "'stack[1].name': no state 'p'")
  refused({ state "p" { state "chase" {}, state "aim" {} } }, "'aim' cannot be active together with 'chase'")
  refused({ state "p" { state "aim" {} }, state "chase" { run = "" } }, "'chase' is a step")
  m:reset("say")
  refused({ state "p" {} }, "no state 'say'")
  refused({ state "p" { state "say" {} } }, "'say' is nested inside 'p'")
end)

t.test("a history forgets what is gone, and finds what has moved", function()
  local function with(...)
    return chart { state "p" { state "first" {}, state "h" { history = "deep" }, ... }, state "q" {} }
  end
  local m = with(state "b" { state "c" {}, state "d" {} }):new()
  m:go("d")
  m:go("q")
  for expected, edited in pairs {
    d = with(state "b" {}, state "e" { state "f" {}, state "d" {} }),
    c = with(state "b" { state "c" {} }),
    first = with(),
  } do
    local copy = load(m, edited)
    copy:go("h")
    t.eq(copy:state(), expected)
  end
end)

local function timers(...) return { vars = { log = "" }, state "s" { ... } } end
local function timer(seconds, name, when)
  return { after = seconds, when = when, action = ("log = log .. %q"):format(name) }
end

local function fired_later(before, edited)
  local copy = load(after(2, before), chart(edited))
  copy.vars.log = ""
  copy:update(10)
  return copy.vars.log
end

t.test("a spent timer stays spent when triggers are inserted, reordered or removed", function()
  local a, b, never = timer(1, "a"), timer(5, "b"), timer(1, "a", "time > 3")
  t.eq(fired_later(timers(a, b), timers(b, a)), "b")
  t.eq(fired_later(timers(a, b), timers(timer(1, "x"), { on = "e" }, b, a)), "xb")
  t.eq(fired_later(timers(a, b), timers(a, a, b)), "ab")
  t.eq(fired_later(timers(a, never), timers(never)), "a")
end)

t.test("and when one thing in it is edited, unless its time has not come", function()
  t.eq(fired_later(timers(timer(1, "a")), timers(timer(1, "A"))), "")
  t.eq(fired_later(timers(timer(1, "a")), timers(timer(1.5, "a"))), "")
  t.eq(fired_later(timers(timer(1, "a")), timers(timer(3, "a"))), "a")
  t.eq(fired_later(timers(timer(1, "a")), timers(timer(1.5, "A"))), "A")
end)

-- Timers of a script that is loaded afresh each time, below `padding` and with its own captured variables.
local function functions(padding, list)
  local declare = assert(load_text(padding .. [[
    local calls = 0
    local function add(m, name) m.vars.log = m.vars.log .. name end
    local function adding(name) return function(_, m) add(m, name) end end
    local function a(_, m) calls = calls + 1 add(m, ({ k = "a", l = 1.5, 7, m = true }).k) end
    local function b(_, m) calls = calls + 1 add(m, ({ k = "b", l = 1.5, 7, m = true }).k) end
    local function c(_, m) (function() add(m, "c") end)() end
    local function d(_, m) (function() add(m, "d") end)() end
    local function at(after, action) return { after = after, action = action } end
    return ]] .. list))
  return timers(declare())
end

t.test("a spent timer whose action is a function is known by that function's code", function()
  local moved = "local x, y, z = 1, 2, 3\n\n" .. ("-- a comment\n"):rep(200)
  for _, case in ipairs {
    { "at(1, a)", "at(1, b), at(1, a)", "b" },
    { "at(1, c)", "at(1, d), at(1, c)", "d" },
    { "at(1, adding 'x')", "at(1, adding 'y'), at(1, adding 'x')", "y" },
    { "at(1, a)", "at(1, b), at(1.5, a)", "b" },
    { "at(1, a)", "at(1, b)", "" },
  } do
    t.eq(fired_later(functions("", case[1]), functions(moved, case[2])), case[3], case[2])
  end
end)

t.test("and though a variable that it captures has changed since", function()
  local log = ""
  local gold = { after = 1, action = function() log = log .. "gold " end }
  local music = { after = 1, action = function() log = log .. "music " end }
  local m = after(2, timers(gold))
  load(m, chart(timers(music, gold))):update(0)
  t.eq(log, "gold music ")
end)

t.test("a save of a higher version is refused, unless the chart has a migrate", function()
  local m = chart { version = 2, state "s" {} }:new()
  t.raises(function() load(m, chart { version = 1, state "s" {} }) end, "version 2", "newer", "'migrate'")
  t.raises(function() load(m, chart { state "s" {} }) end, "version 2", "newer")
  t.eq(load(m, chart { version = 3, state "s" {} }):state(), "s")
  t.eq(load(m, chart { version = 1, migrate = function() end, state "s" {} }):state(), "s")
end)

t.test("a shared variable that nobody has written follows the chart, through any number of saves", function()
  local function tuned(n, migrate)
    return chart { version = migrate and 2, migrate = migrate, shared = { speed = n, gold = n }, state "s" {} }
  end
  local m = tuned(20):new()
  m.shared.gold = 20
  m = load(tuned(40):restore(m:save { bytes = true }), tuned(80))
  t.eq({ m.shared.speed, m.shared.gold }, { 80, 20 })
  t.eq(load(m, tuned(1, function(save) save.shared.speed = 7 end)).shared.speed, 7)
  local crowd = tuned(1):crowd()
  crowd:restore(tuned(20):crowd { shared = { gold = 20 } }:save())
  t.eq({ crowd.shared.speed, crowd.shared.gold }, { 1, 20 })
end)

t.test("fields that a game has added to a save are ignored", function()
  local crowd = chart { state "s" {} }:crowd()
  local m = crowd:spawn()
  for _, owner in ipairs { m, crowd } do
    local save = owner:save()
    for _, name in ipairs { "id", "seed", "since", "previous", "calls", "kept", "key", "tier", "checksum" } do
      save[name], (save.members or { {} })[1][name] = "mine", "mine"
    end
    owner:restore(save)
  end
  t.ok(crowd:at(1) == m)
end)

t.test("JSON's null is nothing", function()
  local json, m = require "cjson", chart { vars = { n = 3 }, state "s" {} }:new { vars = { n = 4 } }
  local text = json.encode(m:save()):gsub("^{", '{"version":null,"tables":null,"frame":null,"mine":[null,1],')
  t.eq(m:chart():restore(json.decode(text)):save(), m:save())
end)

t.test("a held change of the chart's stays held when triggers are inserted", function()
  local function game(...)
    return { vars = { paused = true }, state "play" {}, state "menu" {}, state "options" {}, ... }
  end
  local pause = { when = "paused", push = "menu" }
  local m = after(0, game(pause))
  m:push("options")
  local copy = load(m, chart(game({ when = "false", push = "play" }, { after = 9, push = "menu" }, pause)))
  copy:update()
  t.eq(copy:stack(), { "play", "menu", "options" })
end)

t.test("migrate gets a copy with its values unpacked, and only if the version differs", function()
  local versions = {}
  local function version(number)
    return chart {
      version = number, vars = { hp = 1 / 3 }, state "s" {},
      migrate = function(save)
        table.insert(versions, save.version)
        save.vars.hp = save.vars.hp * 3
      end,
    }
  end
  local save = saving.cjson(version(1):new():save())
  local before = t.show(save)
  t.eq({ version(1):restore(save).vars.hp, version("2.0"):restore(save).vars.hp }, { 1 / 3, 1 })
  t.eq({ versions, t.show(save) }, { { 1 }, before })
end)

local function renaming(name, migrate)
  return chart {
    version = name, migrate = migrate, vars = { got = "" },
    { when = "got == ''", push = name },
    state "base" { { on = "popped." .. name, action = "got = event" } },
    state(name) {},
    state "step" { run = function(context, m) m:push(name) context.save = m:save() end },
  }
end

t.test("migrate renames a state, by editing the save or everywhere at once", function()
  local m = renaming("stunned"):new()
  m:update()
  t.eq(load(m, renaming("dazed", function(save) save.stack[2].name = "dazed" end)):stack(), { "base", "dazed" })
  m:reset()
  m:push { "stunned", "step", "stunned" }
  m:pop("result")
  m:update()
  local copy = renaming("dazed", function(save) save.renamed = { stunned = "dazed" } end):restore(m.context.save)
  copy:update()
  t.eq(copy:stack(), { "base", "dazed", "dazed" })
  copy.vars.got = "nothing"
  copy:pop("a")
  copy:pop("b")
  t.eq({ copy:stack(), copy.vars.got }, { { "base" }, "b" })
end)

t.test("migrate may give another table, or refuse", function()
  local m = chart { version = 1, state "a" {} }:new()
  local function through(migrate) return load(m, chart { version = 2, migrate = migrate, state "b" {} }) end
  local other = chart { state "b" {} }:new():save()
  t.eq(through(function() return other end):state(), "b")
  t.raises(function() through(function() error("too old", 0) end) end, "'migrate' failed: too old")
  t.raises(function() through(function() return 1 end) end, "must return a table")
  t.raises(function() through(function(save) save.stack = nil end) end, "'stack' is missing")
  t.raises(function() through(function(save) save.loop = save end) end, "contains itself")
end)

t.test("one migrate serves a crowd, member by member", function()
  local crowd = chart { version = 1, vars = { hp = 0 }, shared = { wind = 2 }, state "a" {} }:crowd()
  for hp = 1, 3 do crowd:spawn { vars = { hp = hp } } end
  local edited = chart {
    version = 2, vars = { health = 0 }, shared = { wind = 0 }, state "b" {},
    migrate = function(save)
      t.eq(save.version, 1)
      save.vars.health, save.shared.wind, save.renamed = save.vars.hp * 10, save.shared.wind + 1, { a = "b" }
    end,
  }:crowd()
  edited:restore(saving.cjson(crowd:save()))
  t.eq({ edited:get("health"), edited:states(), edited.shared.wind }, { { 10, 20, 30 }, { "b", "b", "b" }, 3 })
end)

t.done()
