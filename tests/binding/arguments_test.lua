-- Wrong calls: each is a clear error, and the machine goes on working.
local t = require "harness"
local fsm = require "stackfsm"
local state = fsm.state

local chart = fsm.chart "door" {
  vars = { hp = 10, name = "oak", locked = false },
  shared = { wind = 0 },
  state "shut" { { on = "open", to = "ajar" } },
  state "ajar" {},
}

t.test("a dot for a colon is named", function()
  local m = chart:new()
  t.raises(function() m.send("open") end, "arguments_test.lua:", "call it with a colon, as in m:send(...)")
  t.raises(function() m.update() end, "m:update(...)")
  t.raises(function() m.push { "ajar" } end, "m:push(...)")
  t.raises(function() chart.new {} end, "chart:new(...)")
end)

t.test("wrong arguments say what was wanted", function()
  local m = chart:new()
  t.raises(function() m:send() end, "an event's name must be a string, not nil")
  t.raises(function() m:send(5) end, "an event's name must be a string, not a number")
  t.raises(function() m:go() end, "a state's name must be a string, not nil")
  t.raises(function() m:go "ajr" end, "arguments_test.lua:", "did you mean 'ajar'")
  t.raises(function() m:go "ajar\0" end, "NUL")
  t.raises(function() m:go { "ajar" } end, "not a table")
  t.raises(function() m:is "shutt" end, "did you mean 'shut'")
  t.raises(function() m:update "0.1" end, "dt must be a number, not a string")
  t.raises(function() m:update(-1) end, "dt")
  t.raises(function() m:push { "ajar", nil, "shut" } end, "item 2 is nil")
  t.raises(function() m:push { "ajar", { text = "Hi" } } end, "item 2 must be a state's name or { name, data }")
  t.raises(function() m:push { "ajar", "shoot" } end, "did you mean 'shut'")
  t.raises(function() m:watch(true) end, "a function or nil")
  t.raises(function() m:random(1.5) end, "whole numbers")
  t.raises(function() m:random(2, 1) end, "empty")
  t.raises(function() m:wait() end, "only in one of the machine's own routines")
  t.eq(m:stack(), { "shut" })
  t.eq(m:send "open", true)
end)

t.test("options are checked", function()
  t.raises(function() chart:new(5) end, "the options must be a table")
  t.raises(function() chart:new { contxt = {} } end, "unknown option 'contxt' (did you mean 'context'?)")
  t.raises(function() chart:new { {} } end, "options have names")
  t.raises(function() chart:new { vars = 3 } end, "'vars' must be a table")
  t.raises(function() chart:new { vars = { hpp = 3 } } end, "did you mean 'hp'")
  t.raises(function() chart:new { vars = { hp = "x" } } end, "'hp'")
  t.raises(function() chart:new { seed = 0.5 } end, "whole number")
  t.eq(chart:new { shared = { wind = 3 } }.shared.wind, 3)
end)

t.test("variables keep their names and types", function()
  local m = chart:new()
  t.raises(function() return m.vars.hpp end, "did you mean 'hp'")
  t.raises(function() m.vars.hp = "5" end, "'hp'")
  t.raises(function() m.vars.hp = nil end, "'hp'")
  t.raises(function() m.vars.name = {} end, "the variable 'name' holds text, not a table")
  t.raises(function() return m.vars[1] end, "a variable's name must be a string")
  t.raises(function() return m.vars.wind end, "it is `shared`")
  t.raises(function() return m.shared.hp end, "it is in `vars`")
  t.eq({ m.vars.hp, m.vars.name, m.vars.locked }, { 10, "oak", false })
end)

t.test("every method of a closed machine raises, but for close", function()
  local m = chart:new()
  local vars = m.vars
  m:close()
  m:close()
  for name in ([[update act poll draw halt send go push pop reset wait call watch state stack is time done peek can
    random save snapshot chart]]):gmatch "%S+" do
    local argument = ("send go push call is can"):find("%f[%a]" .. name .. "%f[%A]") and "shut" or nil
    t.raises(function() m[name](m, argument) end, "closed")
  end
  t.raises(function() return vars.hp end, "closed")
  t.raises(function() vars.hp = 1 end, "closed")
  t.eq(tostring(m), "closed machine")
end)

t.test("no mix of arguments crashes a method", function()
  local m, crowd = chart:new(), chart:crowd()
  local values = { m, m.vars, m.shared, chart, crowd, crowd:spawn(), state "x" {}, io.stdout, { io.stdout },
    { m.shared }, { crowd }, {}, "shut", "hp", 0, 0 / 0, 2 ^ 63, type, true,
    setmetatable({ m.vars }, { __index = error }) }
  local calls = 0
  for _, object in ipairs { m, chart, crowd } do
    for name in ([[update act poll draw halt send go push pop reset wait call watch state stack is time done peek can
      random save restore snapshot reload chart new crowd name meta describe spawn count at each get set states stats
      close]]):gmatch "%S+" do
      for a = 0, object[name] and #values or -1 do
        for b = 0, #values do
          calls = calls + 1
          pcall(object[name], values[a], values[b], values[a])
        end
      end
    end
  end
  t.ok(calls > 10000)
  t.eq(chart:new():state(), "shut")
end)

t.test("names too long for Lua to intern work", function()
  local long = ("x"):rep(100)
  local m = fsm.chart "c" { vars = { [long] = 1 }, state "a" { { on = long, to = long } }, state(long) {} }:new()
  local again = ("x"):rep(50) .. ("x"):rep(50)
  m.vars[again] = m.vars[again] + 1
  t.eq({ m:send(again), m:is(again), m.vars[long] }, { true, true, 2 })
end)

t.test("arguments past a method's own are ignored", function()
  t.eq(chart:new():send("open", nil, t.unpack({}, 1, 300)), true)
end)

t.test("arguments that would be dropped are refused, and nothing happens", function()
  local sample = fsm.chart "c" { fsm.state "a" { { on = "e", to = "b" } }, fsm.state "b" {} }
  local m, crowd = sample:new(), sample:crowd()
  local member = crowd:spawn()
  for _, call in ipairs {
    { "send", "e", 1, 2 }, { "go", "b", 1, 2 }, { "push", "b", 1, 2 }, { "reset", "b", 1, 2 }, { "can", "e", 1, 2 },
    { "pop", 1, 2 }, { "draw", 1 }, { "update", 1, 2 }, { "act", 1, 2 }, { "poll", 1 }, { "is", "b", "a" },
  } do
    for _, machine in ipairs { m, member } do
      t.raises(function() machine[call[1]](machine, t.unpack(call, 2)) end, "too many arguments")
      t.eq({ machine:stack(), machine:time() }, { { "a" }, 0 })
    end
  end
  t.raises(function() crowd:send("e", 1, 2) end, "too many arguments for 'send', which takes at most 2", "in a table")
  t.raises(function() m:send("e", nil, nil, false) end, "too many arguments")
  t.eq(m:send("e", nil, nil, nil), true)
end)

t.done()
