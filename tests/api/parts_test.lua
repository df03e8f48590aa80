-- `use` and `connect`, a state's own variables, and the short names of a part's callbacks.
local t = require "harness"
local fsm = require "stackfsm"
local state = fsm.state

local trace = t.trace()

local gun = fsm.chart "gun" {
  vars = { ammo = 6, reload = 1, energy = 0 },
  shared = { spread = 2 },
  state "ready" { { on = "fire", when = "ammo > 0", action = "ammo -= 1; energy -= 1", to = "cooling" } },
  state "cooling" { { after = "reload", to = "ready" } },
}

local mech = fsm.chart "mech" {
  vars = { power = 100 },
  state "arms" {
    parallel = true,
    { on = "stow", to = "stowed" },
    state "left" { use = gun, connect = { fire = "fire left", energy = "power" } },
    state "right" { use = gun, connect = { fire = "fire right", energy = "power" }, vars = { reload = 2 } },
  },
  state "stowed" { { on = "draw", to = "arms" } },
}

-- A chart whose one state, "p", has this body.
local function holder(body, keys)
  keys = keys or {}
  table.insert(keys, 1, state "p"(body))
  return fsm.chart "holder"(keys)
end

local function show(_, m) trace:add(m.vars.n) end

local function refused(body, keys, ...) t.raises(function() holder(body, keys) end, ...) end

t.test("a state's variables start afresh at each entry, and are the defaults while it is not active", function()
  local m = holder({
    vars = { n = 1, word = "new" },
    enter = "n += 1",
    { on = "leave", action = "total = n", to = "q" },
    state "inner" { vars = { word = "inner" }, { on = "add", action = "n += 10; word = word .. '!'" } },
  }, { vars = { total = 0, n = 50 }, state "q" { { on = "back", to = "p" } } }):new()
  m:send("add")
  t.eq({ m.vars["p.n"], m.vars["p.word"], m.vars["inner.word"], m.vars.n }, { 12, "new", "inner!", 50 })
  m:send("leave")
  t.eq({ m.vars.total, m.vars["p.n"], m.vars["inner.word"] }, { 12, 1, "inner" })
  t.raises(function() m.vars["p.n"] = 3 end, "p.n")
  m:send("back")
  t.eq({ m.vars["p.n"], m.vars["inner.word"] }, { 2, "inner" })
end)

t.test("each copy on the stack has its own", function()
  local function count(_, m) m.vars.n = m.vars.n + 1 end
  local m = holder { vars = { n = 0 }, { on = "count", action = count }, exit = show }:new()
  m:send("count")
  m:push("p")
  for _ = 1, 3 do m:send("count") end
  m:pop()
  m:send("count")
  m:close()
  trace:expect(3, 2)
end)

t.test("a covered state's callbacks see its own copy", function()
  local menu = state "menu" { vars = { n = 7 }, draw = show }
  local m = holder({ vars = { n = 1 }, draw = show, exit = show }, { menu }):new()
  m.vars["p.n"] = 5
  m:push("menu")
  m:draw()
  m:reset("menu")
  trace:expect(5, 7, 5)
end)

t.test("a string outside the state reads its variable by the full name, and cannot set it", function()
  local chart = holder({ vars = { n = 4 }, update = "n += 1" }, {
    vars = { seen = 0 },
    { on = "look", action = "seen = p.n" },
    state "q" { vars = { other = 99 } },
  })
  local m = chart:new()
  m:update()
  m:send("look")
  t.eq(m.vars.seen, 5)
  m:go("q")
  m:send("look")
  t.eq(m.vars.seen, 4)
  refused({ vars = { n = 4 } }, { update = "p.n = 1" }, "'p.n' is a state's own, so only")
  refused({ vars = { n = 4 } }, { update = "n = 1" }, "no variable 'n'")
end)

t.test("one chart is used twice, each time with its own states, variables and events", function()
  local m = mech:new()
  t.eq({ m:state() }, { "left.ready", "right.ready" })
  m:send("fire left")
  m:send("fire right")
  m:update(1)
  m:send("fire left")
  t.eq({ m:state() }, { "left.cooling", "right.cooling" })
  t.eq({ m.vars["left.ammo"], m.vars["right.ammo"], m.vars.power, m.shared["left.spread"] }, { 4, 5, 97, 2 })
  t.eq({ m:send("fire") }, { false, "unknown" })
  t.raises(function() return m.vars["left.energy"] end, "no variable 'left.energy'")
  m:send("stow")
  m:send("draw")
  t.eq(m.vars["left.ammo"], 6)
end)

t.test("the state's triggers come first, and its callbacks wrap the part's", function()
  local part = fsm.chart "part" {
    enter = trace:note "part enters",
    update = trace:note "part updates",
    exit = trace:note "part exits",
    initial = "b",
    meta = { "the part's" },
    { on = "x", action = trace:note "part hears" },
    { on = "y", to = "end" },
    state "a" {},
    state "b" { enter = trace:note "b enters" },
    state "end" { final = true },
  }
  local chart = holder({
    use = part,
    enter = trace:note "enters",
    update = trace:note "updates",
    exit = trace:note "exits",
    { on = "x", action = trace:note "hears" },
    { on = "done.p", to = "q" },
  }, { state "q" {} })
  local m = chart:new()
  m:update()
  m:send("x")
  m:send("y")
  trace:expect("enters", "part enters", "b enters", "updates", "part updates", "hears", "part exits", "exits")
  holder({ use = part, update = "go('q')" }, { state "q" {} }):new():update()
  trace:expect("part enters", "b enters", "part exits")
  t.ok(rawequal(chart:meta("p"), part:meta()))
  for _, name in ipairs { "a", "p.a" } do t.eq(holder { use = part, initial = name }:new():state(), "p.a") end
  trace:take()
end)

t.test("a part's functions use its short names, and reach the outer chart's when it has none", function()
  local part = fsm.chart "part" {
    vars = { ammo = 3 },
    shared = { spread = 1 },
    state "ready" {
      routine = function(_, m)
        m:wait(1)
        m.vars.ammo, m.vars.shots = m.vars.ammo - m.shared.spread, m.vars.shots + 1
        trace:add(tostring(m:is("ready") and m:is("armed") and m:can("fire") and m:time("ready") == 1))
        m:send("fire")
      end,
      { on = "fire", action = function(_, m) m:go("spent") end },
    },
    state "spent" {},
  }
  local function names_are_the_outer_charts(_, m) trace:add(tostring(m:is("ready"))) end
  local m = holder({
    parallel = true,
    tags = "armed",
    state "l" { use = part, connect = { fire = "fire l" }, update = names_are_the_outer_charts },
    state "r" { use = part, connect = { ammo = "pool" } },
  }, { vars = { shots = 0, pool = 10, ammo = 50 }, state "ready" {} }):new()
  m:update(1)
  trace:expect("false", "true", "true")
  t.eq({ m.vars["l.ammo"], m.vars.pool, m.vars.ammo, m.vars.shots, m:state() }, { 2, 9, 50, 2, "l.spent", "r.spent" })
end)

t.test("short names are only for the callback's own machine", function()
  local other
  local part = fsm.chart "part" { vars = { n = 1 }, state "a" { update = function() other.vars.n = 9 end } }
  local crowd = holder({ use = part }, { vars = { n = 0 }, state "idle" {} }):crowd()
  crowd:spawn()
  other = crowd:spawn()
  other:go("idle")
  crowd:update()
  t.eq({ other.vars.n, crowd:at(1).vars["p.n"] }, { 9, 1 })
end)

t.test("a member's callbacks find a part's shared variables, even when connected to the member's own", function()
  local function note(_, m) trace:add(m.shared.spread .. " " .. m.shared.range) end
  local part = fsm.chart "part" { shared = { spread = 1, range = 2 }, state "a" { update = note } }
  local crowd = holder({ use = part, connect = { range = "reach" } }, { vars = { reach = 0 } }):crowd()
  for reach = 5, 6 do crowd:spawn { vars = { reach = reach } } end
  crowd.shared["p.spread"] = 3
  crowd:update()
  trace:expect("3 5", "3 6")
  t.raises(function() return crowd.shared.spread end, "no variable 'spread'")
end)

t.test("parts use parts, and connections pass outwards", function()
  local squad = holder({ use = mech, connect = { power = "grid", ["fire left"] = "go", ["right.ammo"] = "shells" } }, {
    vars = { grid = 10, shells = 2 },
  })
  local m = squad:new()
  m:send("go")
  m:send("fire right")
  t.eq({ m.vars.grid, m.vars.shells, m.vars["p.left.ammo"] }, { 8, 1, 5 })
  t.eq({ m:state() }, { "p.left.cooling", "p.right.cooling" })
end)

t.test("a part keeps its own functions, and its imports are the outer chart's", function()
  local part = fsm.chart "part" {
    functions = { own = trace:note "part's own", hook = trace:note "part's hook" },
    imports = { "play" },
    state "a" { enter = "own(); hook(); play(); local s = sign(-2); if s < 0 then play() end" },
  }
  local functions = { own = trace:note "outer own", play = trace:note "play", sign = error, other = trace:note "other" }
  holder({ use = part, connect = { hook = "other" } }, { functions = functions }):new()
  trace:expect("part's own", "other", "play", "play")
  holder({ use = part, connect = { play = "other" } }, { functions = { other = functions.other } }):new()
  trace:expect("part's own", "part's hook", "other", "other")
  local nested = fsm.chart "nested" { state "n" { use = holder { use = part } } }
  t.raises(function() nested:new() end, "imports the function 'play', which was not supplied")
  fsm.chart "c" { extends = nested, functions = functions }:new()
  trace:expect("part's own", "part's hook", "play", "play")
end)

t.test("a part tells the outer chart of things with `sends`", function()
  local part = fsm.chart "part" { sends = { "empty" }, state "a" { { on = "x", action = "send('empty')" } } }
  t.eq(part:new():send("x"), true)
  local m = holder({ use = part, connect = { empty = "dry" } }, { { on = "dry", to = "q" }, state "q" {} }):new()
  m:send("x")
  t.eq(m:state(), "q")
end)

t.test("a part pushes a state that is connected, and may pop", function()
  local part = fsm.chart "part" {
    state "a" { { on = "x", push = "ask" }, { on = "popped.ask", to = "b" } },
    state "b" { { on = "x", pop = true } },
    state "ask" { run = "" },
  }
  local m = holder({ use = part, connect = { ask = "menu" } }, { state "menu" { { on = "x", pop = true } } }):new()
  for _, expected in ipairs { "menu", "p.b", false } do
    m:send("x")
    t.eq(m:state() or false, expected)
  end
  refused({ use = part }, nil, "whose state 'ask'", "makes a step", "'connect' can join it")
end)

t.test("a part that needs the stack in any other way is refused", function()
  local function using(body) return { use = fsm.chart "part"(body) } end
  refused(using { state "a" { { on = "x", push = "a" } } }, nil, "a part can push only a state that 'connect' joins")
  refused(using { state "a" { enter = "push('a')" } }, nil, "a part can push only")
  refused(using { state "a" { { on = "x", reset = "a" } } }, nil, "a part cannot 'reset'")
  refused(using { state "a" { opaque = true } }, nil, "only a top-level state can be 'opaque'")
  refused(using { initial = false, state "a" {} }, nil, "starts with an empty stack")
end)

t.test("a wrong `connect` or `vars` is refused", function()
  local function wrong(body, ...)
    body.use = body.use or gun
    refused(body, { vars = { n = 1, flag = true }, state "q" { vars = { far = 1 } } }, ...)
  end
  wrong({ connect = { enregy = "n" } }, "'gun' has no variable, event, function or state 'enregy'", "'energy'")
  wrong({ connect = { energy = "nn" } }, "the part's 'energy' is a variable, and there is no variable 'nn'")
  wrong({ connect = { energy = "flag" } }, "the part's 'energy' holds a number, but 'flag' holds a boolean")
  wrong({ connect = { energy = "q.far" } }, "belongs to a state that this one is not inside")
  wrong({ connect = { cooling = "nowhere" } }, "no state 'nowhere'")
  wrong({ connect = { ready = "q" } }, "since the part starts in it")
  wrong({ connect = { energy = 5 } }, "'energy' must be given a name, not a number")
  wrong({ connect = { "energy" } }, "'connect' gives the part's names")
  wrong({ connect = { energy = "n" }, vars = { energy = 1 } }, "is connected, so 'vars' cannot")
  wrong({ vars = { relaod = 1 } }, "the chart 'gun' has no variable 'relaod' (did you mean 'reload'?)")
  wrong({ vars = { reload = "slow" } }, "holds a number, not")
  wrong({ use = "gun" }, "'use' must be a chart")
  wrong({ final = true }, "cannot have 'use'")
  refused({ connect = { a = "b" } }, nil, "'connect' goes with 'use'")
  t.raises(function() return fsm.chart "c" { state "p.ready" {}, state "p" { use = gun } } end, "'p.ready' is taken")
  refused({ use = gun }, { vars = { ["p.ammo"] = 1 } }, "'p.ammo' is declared twice")
end)

t.test("a name that is two things in the part must say which", function()
  local part = fsm.chart "part" { vars = { reload = 1 }, state "a" { { on = "reload", to = "b" } }, state "b" {} }
  refused({ use = part, connect = { reload = "r" } }, nil, "write 'variable reload' or 'event reload'")
  local m = holder { use = part, connect = { ["event reload"] = "r" } }:new()
  m:send("r")
  t.eq({ m:state(), m.vars["p.reload"] }, { "p.b", 1 })
end)

t.test("a mistake inside a part gives its own line, and each line that used it", function()
  local files = {
    ["main.lua"] = 'local fsm = require "stackfsm"\nreturn fsm.chart "mech" {\n'
      .. 'fsm.state "arm" { use = require "arm" } }',
    ["arm.lua"] = 'local fsm = require "stackfsm"\nreturn fsm.chart "arm" { shared = { pool = 1 },\n\n'
      .. 'fsm.state "hand" { use = require "gun", connect = { n = "pool" } } }',
    ["gun.lua"] = 'local fsm = require "stackfsm"\nreturn fsm.chart "gun" { vars = { n = 1 }, fsm.state "a" {\n\n\n'
      .. '{ on = "x", action = "n = event.n" } } }',
  }
  local options = { read = function(path) return files[path] end }
  t.contains(
    select(2, fsm.load("main.lua", options)),
    "gun.lua:5: state 'hand.a': in 'action'",
    "in the chart 'gun', which the state 'hand' uses at arm.lua:4",
    "in arm.lua, which is required at main.lua:3"
  )
  files["arm.lua"] = files["arm.lua"]:gsub("shared", "vars")
  local m = assert(fsm.load("main.lua", options)):new()
  t.raises(function() m:send("x", {}) end, "gun.lua:5", "arm.lua:4", "main.lua:3")
end)

t.test("an extension can change a part's states, defaults and connections, or swap it for another", function()
  local function variant(body)
    body.extends = mech
    return fsm.chart "variant"(body):new()
  end
  local m = variant {
    vars = { spare = 5 },
    state "left" { extends = true, vars = { ammo = 1 }, connect = { energy = "spare", fire = "z" } },
    state "left.cooling" { extends = true, { when = "ammo == 0", to = "stowed" } },
  }
  m:send("z")
  m:update()
  t.eq({ m.vars.power, m.vars.spare, m:state() }, { 100, 4, "stowed" })
  local shield = fsm.chart "shield" { vars = { ammo = 1 }, { on = "y", to = "up" }, state "ready" {}, state "up" {} }
  m = variant { state "left" { extends = true, use = shield }, state "right" { extends = true, use = false } }
  m:send("y")
  t.eq({ m.vars["left.ammo"], m:state() }, { 1, "left.up", "right" })
  t.eq({ m:send("fire left") }, { false, "unknown" })
  t.raises(function() return m.vars["left.reload"] end, "no variable")
  t.raises(function() variant { state "x" { state "left.ready" { extends = true } } } end, "cannot leave its place")
  t.raises(function() variant { vars = false } end, "no variable 'power'", "which 'variant' extends")
  t.eq(holder { use = gun, state "p.ready" { extends = true, { on = "x", to = "p.cooling" } } }:new():send("x"), true)
end)

t.test("describe says what came from where", function()
  local described = mech:describe()
  local left, ready, var = described.states[2], described.states[3], described.vars[2]
  t.eq({ left.use, left.part, ready.name, ready.part, ready.line }, { "gun", nil, "left.ready", "left", 11 })
  t.eq(left.connect[1], { kind = "variable", name = "energy", outer = "power" })
  t.eq({ var.name, var.state }, { "left.ammo", "left" })
  t.eq({ described.triggers[2].on, described.triggers[2].part }, { { "fire left" }, "left" })
end)

t.test("a part that doubles at each level meets a limit", function()
  local chart, levels = gun, 0
  t.raises(function()
    for _ = 1, 40 do
      chart, levels = fsm.chart "double" { state "a" { use = chart }, state "b" { use = chart } }, levels + 1
    end
  end, "past the limit of 64 MiB of parts")
  t.ok(levels >= 12 and levels < 20, levels)
  refused({ state(("x"):rep(999)) { use = gun } }, nil, "past the limit of 1000 bytes in a name")
end)

t.done()
