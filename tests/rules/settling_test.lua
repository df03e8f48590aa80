-- Callbacks run to completion, and the machine settles between them.
local t = require "harness"
local traced = require "traced"
local test, state, start, frame = traced.test, traced.state, traced.start, traced.frame
local add, note, expect, forget = traced.add, traced.note, traced.expect, traced.forget

test("a request in a callback waits until the whole change is complete", function()
  local m = start {
    state "a" { exit = "go('c') note('asked')", { on = "x", action = note "action", to = "b" } },
    state "b" { state "inner" {} },
    state "c" {},
  }
  m:send("x")
  expect("exit a", "asked", "action", "enter b", "enter inner", "exit inner", "exit b", "enter c")
end)

test("queued requests return nothing and are applied in order", function()
  local results = 0
  local function count(...) results = results + select("#", ...) end
  local m = start {
    { on = "ping", action = note "ping" },
    state "a" {
      update = function(_, m)
        count(m:push("b"))
        count(m:send("ping"))
        count(m:go("c"))
        count(m:pop())
        count(m:reset("b"))
        count(m:close())
        add("still in " .. m:state())
      end,
    },
    state "b" {},
    state "c" {},
  }
  frame(m)
  t.eq(results, 0)
  expect("update a", "still in a", "pause a", "enter b", "ping", "exit b", "enter c", "exit c", "resume a", "exit a",
    "enter b", "exit b")
  t.raises(function() m:state() end, "closed")
end)

test("requests made by a queued request go behind those already waiting", function()
  local m = start {
    { on = "first", action = "note('first') send('third')" },
    { on = "second", action = note "second" },
    { on = "third", action = note "third" },
    state "a" { update = "send('first') send('second')" },
  }
  frame(m)
  expect("update a", "first", "second", "third")
end)

test("a bad state name is an error at the call, even in a callback", function()
  local m = start {
    state "a" {
      update = function(_, m)
        t.raises(function() m:go("chsae") end, "chsae", "'chase'")
        t.raises(function() m:push("chsae") end, "chsae", "'chase'")
        t.raises(function() m:push { "chase", "chsae" } end, "chsae", "'chase'")
        t.raises(function() m:reset("chsae") end, "chsae", "'chase'")
        add("carried on")
      end,
    },
    state "chase" {},
  }
  frame(m)
  expect("update a", "carried on")
end)

test("update, act and poll are errors in the machine's own callbacks", function()
  local m = start {
    state "a" {
      update = true,
      { on = "x", action = function(_, m)
        for _, name in ipairs { "update", "act", "poll" } do
          t.raises(function() m[name](m) end, "callback")
          add("refused " .. name)
        end
      end },
    },
  }
  m:send("x")
  expect("refused update", "refused act", "refused poll")
end)

test("another machine can be used freely from a callback", function()
  local other = start { state "idle" { { on = "wake", to = "awake" } }, state "awake" { update = true } }
  local m = start {
    state "a" {
      update = function()
        t.eq(other:send("wake"), true)
        other:update()
        add("back")
      end,
    },
  }
  frame(m)
  expect("update a", "exit idle", "enter awake", "update awake", "back")
end)

test("a request that comes back through another machine is queued", function()
  local m
  local other = start { state "relay" { { on = "x", action = function() m:go("b") end } } }
  m = start {
    state "a" { update = function()
      other:send("x")
      add("back")
    end },
    state "b" {},
  }
  frame(m)
  expect("update a", "back", "exit a", "enter b")
end)

local function gate()
  return start {
    vars = { open = false },
    state "shut" { update = true, { always = true, when = "open", to = "ajar" }, { on = "x", action = note "shut x" } },
    state "ajar" { update = true, { on = "x", action = note "ajar x" } },
  }
end

test("the machine settles before a frame starts", function()
  local m = gate()
  m.vars.open = true
  expect()
  frame(m)
  expect("exit shut", "enter ajar")
end)

test("the machine settles before a request starts", function()
  local m = gate()
  m.vars.open = true
  m:send("x")
  expect("exit shut", "enter ajar", "ajar x")
end)

test("a chain of choices is settled before the call returns", function()
  local chart = traced.chart {
    vars = { n = 2 },
    state "choose" { { always = true, when = "n == 1", to = "one" }, { always = true, to = "again" } },
    state "again" { { always = true, action = "n -= 1", to = "choose" } },
    state "one" {},
  }
  local m = traced.new(chart)
  expect("enter choose", "exit choose", "enter again", "exit again", "enter choose", "exit choose", "enter one")
  m:go("choose")
  expect("exit one", "enter choose", "exit choose", "enter one")
end)

test("the machine settles after each step", function()
  local m = start {
    vars = { n = 0 },
    initial = false,
    { always = true, when = "n > 0", action = "n = 0 note('always')" },
    { on = "x", action = note "x" },
    state "one" { run = "send('x') n = 1" },
    state "two" { run = true },
  }
  m:push { "one", "two" }
  frame(m)
  expect("run one", "always", "x", "run two")
end)

test("the machine settles after each update callback", function()
  local m = start {
    state "outer" { update = "send('x')", { on = "x", action = note "x" }, state "inner" { update = true } },
  }
  frame(m)
  expect("update outer", "x", "update inner")
end)

test("the machine settles after each polled trigger", function()
  local m = start {
    state "a" { { action = "note('first') send('x')" }, { action = note "second" }, { on = "x", action = note "x" } },
  }
  frame(m)
  expect("first", "x", "second")
end)

test("always triggers fire before the next queued request", function()
  local m = start {
    state "a" { update = "go('b') send('x')" },
    state "b" { { always = true, to = "c" }, { on = "x", action = note "b took x" } },
    state "c" { { on = "x", action = note "c took x" } },
  }
  frame(m)
  expect("update a", "exit a", "enter b", "exit b", "enter c", "c took x")
end)

test("always triggers are chosen innermost first", function()
  local m = start {
    state "idle" {},
    state "outer" { { always = true, to = "general" }, state "inner" { { always = true, to = "specific" } } },
    state "general" {},
    state "specific" {},
  }
  m:go("outer")
  expect("exit idle", "enter outer", "enter inner", "exit inner", "exit outer", "enter specific")
end)

test("an always trigger with a time fires as soon as the machine settles after it", function()
  local m = start { state "a" { { always = true, after = 1, to = "b" } }, state "b" {} }
  frame(m, 0.5)
  expect()
  frame(m, 0.5)
  expect("exit a", "enter b")
end)

test("a request in a condition is an error, and is not applied", function()
  for _, request in ipairs { "go", "push", "reset", "send" } do
    local m = start { state "a" { { when = function(_, m) m[request](m, "b") end, to = "b" } }, state "b" {} }
    forget()
    t.raises(function() frame(m) end, "condition")
    expect()
  end
end)

t.done()
