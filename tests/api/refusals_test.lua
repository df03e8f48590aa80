-- Wrong declarations are refused with their place, their state and the reason.
local fsm = require "stackfsm"
local t = require "harness"

-- `states` is the source of the state on line 4 of a chart. The message must contain each fragment.
local function refuses(title, states, ...)
  local fragments = { ... }
  t.test(title, function()
    local source = [[local fsm, state = ...
      return fsm.chart "sample" { vars = { hp = 1, alive = true, name = "" }, shared = { level = 1 },
        state "chase" { state "near" {} },
        ]] .. states .. [[,
        state "last" {},
      }]]
    local problem = t.raises(function() assert(load(source, "@guard.lua"))(fsm, fsm.state) end, t.unpack(fragments))
    t.contains(problem, "guard.lua:" .. (states:find("^state") and "4:" or ""))
  end)
end

local function refuses_in_a(title, body, ...) refuses(title, 'state "a" { ' .. body .. " }", "'a'", ...) end

refuses_in_a("an unknown key of a state", "entr = ''", "entr", "'enter'")
refuses_in_a("an unknown key of a trigger", "{ wehn = 'alive', to = 'a' }", "wehn", "'when'")
refuses("an unknown key of the chart", "budgt = 3", "budgt", "'budget'")
refuses_in_a("a chart's key on a state", "shared = {}", "shared")
for _, change in ipairs { "to = 'chsae'", "push = 'chsae'", "reset = 'chsae'", "push = { 'a', 'chsae' }" } do
  refuses_in_a("an unknown target: " .. change, "{ " .. change .. " }", "chsae", "'chase'")
end
refuses("an unknown initial state", "initial = 'chsae'", "chsae", "'chase'")
refuses_in_a("an initial state that is no descendant", "initial = 'near', state 'b' {}", "near")
refuses_in_a("an initial state with no children", "initial = 'a'", "initial")
refuses_in_a("initial = false on a state", "initial = false, state 'b' {}", "initial")
refuses("two states of one name", "state 'near' {}", "near")
refuses("an empty name", "state '' {}", "name")
refuses_in_a("a nil in the list", "{ to = 'a' }, nil, { to = 'chase' }", "nil")
refuses_in_a("a nil in a sequence", "{ push = { 'a', nil, 'chase' } }")
refuses_in_a("something in the list that is no state or trigger", "42")
refuses_in_a("a callback of the wrong type", "enter = 3", "enter")
refuses_in_a("a flag of the wrong type", "parallel = 'yes', state 'b' {}", "parallel")

refuses("a top-level history", "state 'a' { history = 'deep' }", "'a'", "history")
refuses("an unknown kind of history", "state 'a' { state 'b' {}, state 'h' { history = 'depe' } }", "'h'", "deep")
for _, body in ipairs {
  "enter = ''", "{ to = 'a' }", "state 'c' {}", "final = true", "initial = 'chase'", "initial = 'h'",
} do
  refuses("a history with " .. body, "state 'a' { state 'b' {}, state 'h' { history = 'deep', " .. body .. " } }",
    "'h'")
end
refuses("a history with no sibling", "state 'a' { state 'h' { history = 'deep' } }", "history")
refuses("a final region", "state 'a' { parallel = true, state 'b' { final = true } }", "'b'", "final")
refuses("a final state with children", "state 'a' { final = true, state 'b' {} }", "'a'", "final")
refuses_in_a("a trigger on a top-level final state", "final = true, { to = 'chase' }", "final")
refuses_in_a("update on a top-level final state", "final = true, update = ''", "final")
refuses_in_a("initial on a parallel state", "parallel = true, initial = 'b', state 'b' {}", "parallel", "initial")
refuses("a nested step", "state 'a' { state 'b' { run = '' } }", "'b'", "top-level")
for _, body in ipairs {
  "enter = ''", "draw = ''", "{ to = 'chase' }", "state 'b' {}", "final = true", "routine = print",
} do
  refuses_in_a("a step with " .. body, "run = '', " .. body, "step")
end

refuses_in_a("on with always", "{ on = 'x', always = true, to = 'a' }", "always")
refuses_in_a("data without a change", "{ on = 'x', action = '', data = 1 }", "data")
refuses_in_a("a nested push target", "{ push = 'near' }", "near", "top-level")
refuses_in_a("a nested state in a sequence", "{ push = { 'a', 'near' } }", "near", "top-level")
refuses_in_a("two changes", "{ to = 'a', pop = true }", "pop")
refuses_in_a("a pop that is not true", "{ pop = 'chase' }", "pop")
refuses_in_a("reenter with a target outside", "{ to = 'chase', reenter = true }", "reenter")
refuses_in_a("reenter without to", "{ push = 'chase', reenter = true }", "reenter")
refuses_in_a("an empty list of events", "{ on = {}, to = 'a' }", "on")
refuses_in_a("an empty event name", "{ on = '', to = 'a' }")
refuses_in_a("an empty sequence", "{ push = {} }")
for _, seconds in ipairs { "-1", "0 / 0", "true" } do
  refuses_in_a("after = " .. seconds, "{ after = " .. seconds .. ", to = 'a' }", "after")
end
refuses_in_a("data that contains itself", "data = (function(d) d.d = d return d end) {}")
for _, budget in ipairs { "0", "-1", "1.5", "'many'" } do
  refuses("budget = " .. budget, "budget = " .. budget, "budget")
end

local function refuses_code(code, ...) refuses_in_a("the statement " .. code, ("enter = %q"):format(code), ...) end
local function refuses_condition(code, ...)
  refuses_in_a("the condition " .. code, ("{ when = %q }"):format(code), ...)
end

refuses_code("hq = 1", "'hq'", "'hp'")
refuses_code("hp = flor(hp)", "flor", "'floor'")
refuses_code("hp = math.flor(hp)", "flor", "floor")
refuses_code("go('chsae')", "chsae", "'chase'")
refuses_code("push('near')", "near", "top-level")
refuses_code("go(name)", "quotes")
refuses_code("send('nobody')", "nobody")
refuses_code("hp = 'x'", "number")
refuses_code("alive = 1", "boolean")
refuses_code("name = hp", "number")
refuses_code("hp = alive + 1", "boolean")
refuses_code("hp = alive and 1", "number")
refuses_code("hp = 'ten' * 2", "number")
refuses_code("hp = halt()", "no result")
refuses_code("name = name .. alive", "boolean")
refuses_code("hp = hp.x", "fields")
refuses_code("level = 2", "shared")
refuses_code("dt = 2", "dt")
refuses_code("data.x = 2", "field")
refuses_code("hp, alive = 1, true", "one variable")
refuses_code("local a, b = 1, 2", "one local")
refuses_code("if alive then local a = 1 end hp = a", "'a'")
refuses_code("hp = min()", "few")
refuses_code("hp = abs(1, 2)", "many")
refuses_code("hp = random(3, 1)", "empty")
refuses_code("while alive do end", "while")
refuses_code("for i = 1, 2 do end", "for")
refuses_code("if alive then hp = 1", "'end'")
refuses_code("if alive hp = 1 end", "'then'")
refuses_code("hp == 1", "=")
refuses_code("hp = (1", "')'")
refuses_code("hp = 1 +", "value")
refuses_code("hp = 1x", "number")
refuses_code("name = 'open")
refuses_code("name = [[open")
refuses_code("name = '\\q'", "escape")
refuses_code("name = “curly”", "quote")
refuses_code("hp = 1 ? 2")
refuses_condition("hp", "boolean")
refuses_condition("hp = 1", "==")
refuses_condition("hp == 'x'", "compare")
refuses_condition("alive < true", "compare")
refuses_condition("not hp", "boolean")
refuses_condition("active('chsae')", "chsae", "'chase'")
refuses_condition("pop()", "condition")
refuses_condition("")

t.test("an error in a string points at its column", function()
  local problem = t.raises(function()
    fsm.chart "sample" { vars = { hp = 1 }, fsm.state "a" { enter = "hp = 1\nhp = hp + hq * 2" } }
  end)
  local line, caret = problem:match("\n([^\n]*hq %* 2)\n( *)%^")
  t.eq(line:sub(#caret + 1), "hq * 2")
end)

local function refuses_chart(title, body, ...)
  local fragments = { ... }
  body[1] = fsm.state "a" {}
  t.test(title, function() t.raises(function() fsm.chart "sample"(body) end, t.unpack(fragments)) end)
end

refuses_chart("a variable that is a table", { vars = { bag = {} } }, "bag")
refuses_chart("a variable that is also shared", { vars = { hp = 1 }, shared = { hp = 1 } }, "hp")
for _, name in ipairs { "dt", "time", "event", "data", "end" } do
  refuses_chart("a variable called " .. name, { vars = { [name] = 1 } }, name)
end
refuses_chart("a function that is none", { functions = { play = 1 } }, "play")
refuses_chart("a function named by a keyword", { functions = { ["while"] = print } }, "while")

t.done()
