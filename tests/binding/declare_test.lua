-- Wrong declarations: each error has its file, its own line, its state and the nearest name.
local t = require "harness"
local fsm = require "stackfsm"
local state = fsm.state

local PRELUDE = 'local fsm = require "stackfsm" local state = fsm.state '

local function refusal(text)
  local chart, message = fsm.load_string(PRELUDE .. text, { name = "c.lua" })
  t.eq(chart, nil, text)
  return message
end

local function here() return debug.getinfo(2, "l").currentline end

t.test("an unknown key is reported on its own line, with the nearest key", function()
  t.eq(refusal 'return fsm.chart "c" {\n state "a" {\n exit = "",\n entre = "",\n },\n}',
    "c.lua:4: state 'a': unknown key 'entre' (did you mean 'enter'?)")
  t.eq(refusal 'return fsm.chart "c" {\n\n var = {}, state "a" {} }',
    "c.lua:3: chart 'c': unknown key 'var' (did you mean 'vars'?)")
  t.eq(refusal 'return fsm.chart "c" { state "a" {\n\n { wen = "true" } } }',
    "c.lua:3: state 'a': unknown key 'wen' (did you mean 'when'?)")
end)

t.test("a trigger's line is found past functions, comments and strings, with any line ending", function()
  local lines = {
    'return fsm.chart "c" {',
    '  state "a" { -- }, {',
    '    enter = function() local a, b = 1, "}," if a then repeat a, b = b, a until true end end;',
    '    --[==[ { ]] ',
    '    ]==] meta = [[',
    '    }, ]], ["data"] = { 1, 2 },',
    '    { on = "x", to = "a" }, state "b" { {}, {} },',
    '    { on = "y", to = "aa" },',
    '  },',
    '}',
  }
  for _, ending in ipairs { "\n", "\r\n", "\r" } do
    t.contains(refusal(table.concat(lines, ending)), "c.lua:8: state 'a': no state 'aa' (did you mean 'a'?)")
  end
end)

t.test("lines are found in an ordinary file too", function()
  local line = here()
  t.raises(function()
    fsm.chart "c" {
      state("a" .. 1) {
        { to = "a1" },
        { to = "nowhere" },
      },
    }
  end, "declare_test.lua:" .. line + 5 .. ": state 'a1'")
end)

t.test("a trigger of a computed body takes its state's line", function()
  t.contains(refusal 'local body = {\n{ to = "x" } }\nreturn fsm.chart "c" {\nstate "a" (body) }', "c.lua:4: state 'a'")
end)

t.test("a value of the wrong type names its key", function()
  for body, expected in pairs {
    ["enter = 5"] = "'enter' must be a function or a string of code, not a number",
    ["enter = false"] = "'enter' must be a function or a string of code, not false",
    ["enter = 'a\\0b'"] = "not a string with a NUL byte",
    ["routine = 5"] = "'routine' must be a function or a string of code",
    ["final = 1"] = "'final' must be true or false, not a number",
    ["initial = {}"] = "'initial' must be a name, not a table",
    ["history = true"] = [['history' must be "shallow" or "deep"]],
    ["{ after = {} }"] = "'after' must be a number, or a string",
    ["{ on = { 'x', 3 } }"] = "in 'on', item 2 must be a name, not a number",
    ["{ on = { 'x', nil, 'y' } }"] = "in 'on', item 2 is nil",
    ["{ push = { 'a', { text = 'Hi' } } }"] = "in 'push', item 2 must be a state's name or { name, data }",
    ["{ to = state 'b' {} }"] = "'to' must be a name, not a state",
    ["{ on = 'x', { to = 'a' } }"] = "a trigger has only named keys",
    ["{}, nil, {}"] = "item 2 of its list is nil",
    ["'b'"] = "item 1 of its list is a string",
    ["state 'b'"] = "the state 'b' needs a body",
    ["[true] = 1"] = "neither a name nor a place",
    ["data = { [{}] = 1 }"] = "in 'data', a table has a key that is not",
  } do
    t.contains(refusal(('return fsm.chart "c" { state "a" { %s } }'):format(body)), "c.lua:1: state 'a': ", expected)
  end
  for body, expected in pairs {
    ["vars = { 'hp' }"] = "variables need names",
    ["vars = { hp = {} }"] = "the variable 'hp' must be a number, a boolean or a string, not a table",
    ["functions = { 'f' }"] = "a list of names goes in 'imports'",
    ["functions = { f = 1 }"] = "'f' must be a function",
    ["imports = { f = print }"] = "in 'imports', it must be a list",
    ["budget = 0"] = "'budget' must be a whole number",
    ["budget = 1.5"] = "'budget' must be a whole number",
    ["version = {}"] = "'version' must be a number or a string",
  } do
    t.contains(refusal(('return fsm.chart "c" { %s, state "a" {} }'):format(body)), "c.lua:1: chart 'c': ", expected)
  end
end)

t.test("a missing name or body is explained", function()
  t.raises(function() fsm.chart {} end, "a chart needs a name")
  t.raises(function() state("a", {}) end, "its body goes in a second call")
  t.raises(function() state "a" "b" end, "state 'a': its body must be a table, not a string")
end)

t.test("the first of several unknown keys is always the same", function()
  t.contains(refusal 'return fsm.chart "c" { state "a" { zz = 1, mm = 1, bb = 1, kk = 1 } }', "unknown key 'bb'")
end)

t.test("data that contains itself is refused, and meta may", function()
  local loop = {}
  loop.again = loop
  t.raises(function() fsm.chart "c" { state "a" { data = loop } } end, "in 'data', a table contains itself")
  local chart = fsm.chart "c" { meta = 7, state "a" { meta = loop }, state "b" {} }
  t.ok(rawequal(chart:meta "a", loop))
  t.eq({ chart:meta(), chart:meta "b" }, { 7 })
  t.raises(function() chart:meta "bb" end, "did you mean 'b'")
end)

t.test("a table that data shares many times over is copied once", function()
  local data = {}
  for _ = 1, 100 do data = { data, data } end
  local seen
  fsm.chart "c" { state "a" { data = data, enter = function(_, _, given) seen = given end } }:new()
  t.ok(rawequal(seen[1], seen[2]) and not rawequal(seen, data))
end)

t.test("a body can be changed and used again", function()
  local trigger = { on = "next" }
  local body, states = { trigger }, {}
  for i = 1, 3 do
    trigger.to = "s" .. i % 3 + 1
    states[i] = state("s" .. i)(body)
  end
  local m = fsm.chart "c" (states):new()
  m:send "next"
  t.eq(m:state(), "s2")
  t.eq(body, { { on = "next", to = "s1" } })
end)

t.test("nesting past the limit is refused, however deep", function()
  local nest = state "s0" {}
  for i = 1, 5000 do nest = state("s" .. i) { nest } end
  t.raises(function() fsm.chart "c" { nest } end, "past the limit of 200 levels")
end)

t.test("report hears of every wrong key, and the load fails with the first", function()
  local heard = {}
  local chart, message =
    fsm.load_string(PRELUDE .. 'return fsm.chart "c" {\nstate "a" { x = 1 },\nstate "b" { y = 1 } }', {
    name = "c.lua",
    report = function(problem) heard[#heard + 1] = problem end,
  })
  t.eq(chart, nil)
  t.eq(heard, { "c.lua:2: state 'a': unknown key 'x'", "c.lua:3: state 'b': unknown key 'y'" })
  t.contains(message, heard[1])
end)

t.test("describe tells one function from another, and where each is", function()
  local line = here()
  local function one() end
  local function other() end
  local description = fsm.chart "c" { state "a" { enter = one, update = one, { when = other } } }:describe()
  local callbacks, when = description.states[1].callbacks, description.triggers[1].when
  t.eq(callbacks.enter, callbacks.update)
  t.ok(when.native ~= callbacks.enter.native)
  t.eq({ callbacks.enter.line, when.line }, { line + 1, line + 2 })
  t.contains(when.file, "declare_test.lua")
end)

t.test("only a near miss is suggested, and other libraries' names are known", function()
  for key, expected in pairs {
    leave = " (did you mean 'exit'?)",
    render = " (did you mean 'draw'?)",
    onEnter = " (did you mean 'enter'?)",
    Update = " (did you mean 'update'?)",
    drawing = " (did you mean 'draw'?)",
    init = " ('enter' runs at each entry, and the chart's own 'enter' runs once)",
    keypressed = ' (input is an event: m:send it, and take it with { on = "name", action = ... })',
    colour = "",
    speed = "",
    guard = "",
  } do
    t.eq(refusal('return fsm.chart "c" { state "a" { ' .. key .. ' = print } }'),
      "c.lua:1: state 'a': unknown key '" .. key .. "'" .. expected)
  end
  t.contains(refusal 'return fsm.chart "c" { state "a" { { guard = "true" } } }', "(did you mean 'when'?)")
  local m = fsm.chart "c" { vars = { x = 0, ["gun.ammo"] = 0 }, state "pop" {} }:new()
  t.eq(t.raises(function() m:go "exp" end):match "no state.*", "no state 'exp'")
  t.eq(t.raises(function() return m.vars.y end):match "no variable.*", "no variable 'y'")
  t.raises(function() return m.vars.X end, "did you mean 'x'")
  t.raises(function() return m.vars.ammo end, "did you mean 'gun.ammo'")
end)

local function class(base, body)
  body.__index, body.super = body, base
  return setmetatable(body, base)
end

t.test("a body has the callbacks and triggers that it inherits, and its own come first", function()
  local trace = t.trace()
  local Base = class(nil, { new = print, init = print,
    enter = trace:note "base enter", update = trace:note "base update",
    { on = "hit", action = trace:note "base hit" }, { on = "heal", action = trace:note "base heal" } })
  local Mover = class(Base, { exit = trace:note "mover exit" })
  local Walk = class(Mover, { enter = trace:note "walk enter", { on = "hit", action = trace:note "walk hit" } })
  local computed = setmetatable({ on = "stop" },
    { __index = function(_, key) return key == "to" and "idle" or nil end })
  local m = fsm.chart "c" (class(class(nil, { vars = { hp = 3 } }),
    { state "walk" (Walk), state "idle" {}, computed })):new()
  m:update(1)
  for _, event in ipairs { "hit", "heal", "stop" } do m:send(event) end
  trace:expect("walk enter", "base update", "walk hit", "base heal", "mover exit")
  t.eq({ m:state(), m.vars.hp }, { "idle", 3 })
end)

t.test("an inherited callback of another library's is refused, and so is a class that is its own base", function()
  t.raises(function() fsm.chart "c" { state "a" (class(class(nil, { leave = print }), {})) } end, "did you mean 'exit'")
  local loop = class(nil, {})
  t.raises(function() state "a" (setmetatable(loop, loop)) end)
end)

t.test("a `read` is given direct paths, and a state's own finds files beside the script too", function()
  local files = { ["story/one.ks"] = "[jump storage=two.ks]", ["story/two.ks"] = "[s]", ["two.ks"] = "[wrong" }
  local function read(path) return files[path] end
  local function script(keys)
    return PRELUDE .. 'return fsm.chart "c" { state "s" { ' .. keys .. ' }, state "@s" {} }'
  end
  files["story/near.lua"] = script 'scenario = "./one.ks"'
  files["story/own.lua"] = script 'scenario = "one.ks", read = read'
  files["charts/up.lua"] = script 'scenario = "../story/one.ks", read = read'
  files["charts/root.lua"] = script 'scenario = "story/one.ks", read = read'
  files["charts/lost.lua"] = script 'scenario = "none.ks", read = read'
  local options = { read = read, env = { require = require, read = read } }
  for _, path in ipairs { "./story/near.lua", "a/b/../../story/own.lua", "charts/up.lua", "charts/root.lua" } do
    assert(fsm.load(path, options))
  end
  t.contains(select(2, fsm.load("charts/lost.lua", options)), "cannot read none.ks")
end)

t.done()
