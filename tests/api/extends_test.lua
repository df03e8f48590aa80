-- `extends`, on charts and on states, and lists that are spliced into a body.
local t = require "harness"
local fsm = require "stackfsm"
local state = fsm.state

local function outline(chart)
  local names = {}
  for _, described in ipairs(chart:describe().states) do
    names[#names + 1] = (described.parent and described.parent .. "/" or "") .. described.name
  end
  return table.concat(names, " ")
end

local function targets(chart, name)
  local list = {}
  for _, trigger in ipairs(chart:describe().triggers) do
    if trigger.state == name then list[#list + 1] = trigger.target end
  end
  return table.concat(list, " ")
end

local trace = t.trace()

local grunt = fsm.chart "grunt" {
  vars = { hp = 100, dist = 50 },
  shared = { speed = 2 },
  functions = { cry = trace:note "grunt cries" },
  version = 3,
  budget = 50,
  meta = { side = "evil" },
  exit = trace:note "grunt exits",
  { on = "hit", to = "dead" },
  state "alive" {
    state "chase" { enter = "cry()", meta = { anim = "run" }, { when = "dist < 2", to = "attack" } },
    state "attack" { enter = trace:note "punch", state "swing" {}, state "recover" {}, { after = 1, to = "chase" } },
    state "rest" {},
  },
  state "dead" { final = true },
}

local function variant(body)
  body.extends = body.extends or grunt
  return fsm.chart "variant"(body)
end

local function refused(body, ...) t.raises(function() variant(body) end, ...) end

t.test("a chart that adds nothing is its base under another name", function()
  local copy = variant {}
  t.eq(outline(copy), outline(grunt))
  local described = copy:describe()
  t.eq({ described.name, described.extends, described.version, described.budget }, { "variant", "grunt", 3, 50 })
  copy:new():close()
  trace:expect("grunt cries", "grunt exits")
end)

t.test("tables of names are merged, and other keys replace", function()
  local m = variant {
    vars = { hp = 60, arrows = 3 },
    shared = { range = 9 },
    functions = { cry = trace:note "variant cries" },
    exit = trace:note "variant exits",
  }:new()
  t.eq({ m.vars.hp, m.vars.dist, m.vars.arrows, m.shared.speed, m.shared.range }, { 60, 50, 3, 2, 9 })
  m:close()
  trace:expect("variant cries", "variant exits")
  t.eq(variant { vars = { speed = 5 } }:new().vars.speed, 5, "a shared variable can become each machine's")
  t.eq(variant { initial = "rest" }:new():state(), "rest")
  t.eq(variant { extends = variant { initial = false } }:new():state(), nil)
  t.eq(variant { extends = variant { initial = "rest" }, initial = false }:new():state(), nil)
  trace:take()
end)

t.test("a state with an inherited name replaces that state and its children, in its place", function()
  local archer = variant { state "attack" { state "aim" {}, { on = "loose", to = "rest" } }, state "swing" {} }
  t.eq(outline(archer), "alive alive/chase alive/attack attack/aim alive/rest dead swing")
  t.eq(targets(archer, "attack"), "rest")
  archer:new():go("attack")
  trace:expect("grunt cries")
end)

t.test("a state that extends keeps the rest, with its triggers first and its children last", function()
  local archer = variant {
    { on = "hit", when = "hp > 50", to = "rest" },
    state "chase" { extends = true, { when = "dist < 10", to = "kite" } },
    state "alive" { extends = true, state "kite" {} },
  }
  t.eq(outline(archer), "alive alive/chase alive/attack attack/swing attack/recover alive/rest alive/kite dead")
  t.eq({ targets(archer, "chase"), targets(archer, nil) }, { "kite attack", "rest dead" })
  local m = archer:new { vars = { dist = 1 } }
  m:update()
  t.eq(m:state(), "kite")
  trace:expect("grunt cries")
end)

t.test("false removes a key", function()
  local quiet = state "chase" { extends = true, enter = false, meta = false }
  for _ = 1, 2 do
    local chart = variant { exit = false, version = false, quiet, state "dead" { extends = true, final = false } }
    local m = chart:new()
    m:send("hit")
    t.eq({ m:done(), chart:meta("chase"), (chart:describe().version) }, { false })
    m:close()
    trace:expect()
  end
  t.eq(#variant { shared = false }:describe().vars, 2)
  refused({ functions = false }, "no function 'cry'")
end)

t.test("an inherited state moves into the parent that it is written in", function()
  local wrapped = variant { state "alive" { extends = true, state "fight" { state "attack" { extends = true } } } }
  t.eq(outline(wrapped), "alive alive/chase alive/rest alive/fight fight/attack attack/swing attack/recover dead")
  local kept = variant { state "alive" { state "rest" {}, state "chase" { extends = true }, state "attack" {} } }
  t.eq({ outline(kept), targets(kept, "chase") }, { "alive alive/rest alive/chase alive/attack dead", "attack" })
  refused({ state "swing" { extends = true, state "alive" { extends = true } } }, "cannot move into 'swing'")
end)

t.test("a meta is the very table that its base declared", function()
  local child = variant { extends = variant { state "rest" { meta = { 1 } } } }
  t.ok(rawequal(child:meta(), grunt:meta()) and rawequal(child:meta("chase"), grunt:meta("chase")))
  t.eq(child:meta("rest"), { 1 })
  t.eq(variant { state "chase" {} }:meta("chase"), nil)
end)

t.test("a chart outlives the Lua object of its base", function()
  local function make()
    local said = "base"
    local base = fsm.chart "base" { state "a" { data = { n = 1 }, enter = function(ctx) ctx.said = said end } }
    return fsm.chart "c" { extends = fsm.chart "b" { extends = base } }
  end
  local chart = make()
  for _ = 1, 3 do collectgarbage() end
  t.eq(chart:new().context.said, "base")
  local described = chart:describe().states[1]
  t.contains(described.callbacks.enter.file, "extends_test.lua")
  t.eq(described.data, { n = 1 })
end)

t.test("`migrate` is inherited", function()
  local function migrate(save) save.vars.n = 7 end
  local base = fsm.chart "c" { vars = { n = 0 }, version = 2, migrate = migrate, state "a" {} }
  local old = fsm.chart "c" { vars = { n = 0 }, version = 1, state "a" {} }:new():save()
  t.eq(fsm.chart "c" { extends = base }:restore(old).vars.n, 7)
end)

t.test("a scenario is inherited, and is not read again", function()
  local reads = 0
  local function read()
    reads = reads + 1
    return "[wave]\n"
  end
  local base = fsm.chart "base" {
    state "story" { scenario = "a.ks", read = read },
    state "@wave" { run = trace:note "base waves" },
  }
  fsm.chart "c" { extends = base, vars = { a = 1 }, state "@wave" { run = trace:note "variant waves" } }:new():update()
  base:new():update()
  trace:expect("variant waves", "base waves")
  t.eq(reads, 1)
end)

t.test("what cannot be inherited is refused, with the reason", function()
  refused({ state "chsae" { extends = true } }, "the chart 'grunt' has no state 'chsae' (did you mean 'chase'?)")
  t.raises(function() return fsm.chart "c" { state "a" { extends = true } } end, "its chart extends no other")
  refused({ state "rest" { extends = grunt } }, "to put one in a state, write 'use'")
  refused({ extends = "grunt" }, "'extends' must be a chart, not a string")
  refused({ state "rest" {}, state "rest" { extends = true } }, "declared twice")
  refused({ state "attack" { extends = true, final = true } }, "it inherits the state 'swing', but", "is final")
  refused({ state "chase" { extends = true, enter = false, meta = false, history = "deep" } }, "has no triggers")
  refused({ state "rest" { extends = true }, state "alive" {} }, "state 'rest': it would be lost", "inside 'alive'")
end)

t.test("a mistake that is inherited gives its own line, and the line that inherited it", function()
  local base = assert(fsm.load_string(
    'local fsm = require "stackfsm"\nreturn fsm.chart "base" {\nvars = { hp = 1 },\n'
      .. 'fsm.state "a" { enter = "hp += 1" } }',
    { name = "base.lua" }
  ))
  refused(
    { extends = base, vars = { hp = "full" }, state "a" { extends = true, exit = "" } },
    "base.lua:4: state 'a': in 'enter'",
    "in the chart 'base', which 'variant' extends at ",
    "extends_test.lua:"
  )
end)

t.test("a chain of bases has a limit", function()
  local chart = grunt
  for _ = 1, 200 do chart = variant { extends = chart, state "rest" { extends = true } } end
  t.eq(outline(chart), outline(grunt))
  refused({ extends = chart }, "past the limit of 200 charts")
end)

t.test("lists are spliced in, and false is skipped", function()
  local function make(flying)
    local common = { { on = "hit", to = "hurt" }, state "hurt" {}, { flying and state "glide" {}, {} } }
    return fsm.chart "c" { state "walk" { { { on = "x", to = "hurt" } } }, flying and state "fly" {}, common }
  end
  t.eq({ outline(make(true)), outline(make(false)) }, { "walk fly hurt glide", "walk hurt" })
  t.eq({ targets(make(false), "walk"), targets(make(false), nil) }, { "hurt", "hurt" })
end)

t.test("a spliced list is copied, and one with a hole, a stranger or no end is refused", function()
  local list = { { on = "x", to = "a" } }
  local a = state "a" { list }
  list[1].to, list[2] = "nowhere", 5
  t.eq(targets(fsm.chart "c" { a }, "a"), "a")
  refused({ { state "x" {}, nil, state "y" {} } }, "item 1 of its list holds nil")
  refused({ {}, { 5 } }, "item 2 of its list holds a number")
  refused({ grunt }, "is a chart; to make it a part, give a state 'use'")
  local endless, doubling = {}, { false }
  endless[1] = endless
  for _ = 1, 100 do doubling = { doubling, doubling } end
  refused({ endless }, "past the limit of 200 levels")
  refused({ doubling }, "past the limit of 5000000 items")
end)

t.test("describe gives the data of a sequence's items", function()
  local chart = fsm.chart "c" { state "a" { { on = "x", push = { "a", { "b", { n = 2 } }, "a" } } }, state "b" {} }
  local trigger = chart:describe().triggers[1]
  t.eq({ trigger.sequence, trigger.sequence_data }, { { "a", "b", "a" }, { [2] = { n = 2 } } })
end)

t.done()
