-- What a crowd keeps on its columns, although it does more than compute.
local fsm = require "stackfsm"
local t = require "harness"
local state = fsm.state

local MEMBERS = 300

-- Runs a crowd beside lone machines, each with its number as `n`. Gives the crowd, and how many calls its members made.
local function beside_lone_machines(body, frames)
  local calls = 0
  body.vars = { n = 0, x = 0, mood = "calm" }
  body.functions = {
    odd = function(_, n)
      calls = calls + 1
      return n % 2 == 1
    end,
  }
  local chart = fsm.chart "twin" (body)
  local crowd, alone = chart:crowd(), {}
  for n = 1, MEMBERS do
    crowd:spawn { vars = { n = n }, seed = n }
    alone[n] = chart:new { vars = { n = n }, seed = n }
  end
  for _ = 1, frames do crowd:update(0.25) end
  local crowd_calls = calls
  for n, m in ipairs(alone) do
    local member = crowd:at(n)
    for _ = 1, frames do m:update(0.25) end
    t.eq({ n, member:state(), member:time(), member.vars.x }, { n, m:state(), m:time(), m.vars.x })
  end
  t.eq(calls, 2 * crowd_calls)
  return crowd, crowd_calls
end

local function with_condition(when)
  return { state "a" { { when = when, to = "b" } }, state "b" {} }
end

t.test("a condition leaves the columns only for the members that come to more than computing", function()
  for _, case in ipairs {
    { "n <= 10 and odd(n)", 5, 10 },
    { "n > 2 and n <= 10 and odd(n)", 4, 8 },
    { "n <= 10 and odd(n) and n > 4", 3, 10 },
    { "n <= 10 and (odd(n) or n == 2)", 6, 10 },
    { "n <= 10 and not odd(n)", 5, 10 },
    { "(n < 3 or n == 9) and odd(n)", 2, 3 },
    { "dt > 1 and odd(n)", 0, 0 },
    { "n <= 10 and mood == 'calm'", 10, 0 },
    { "n <= 10 or odd(n)", 155, 290 },
    { "n <= 10 and odd(n) or n == 20", 6, 10 },
    { "not (n <= 10 and odd(n))", 295, 10 },
    { "n <= 10 and random() < 2 and odd(n)", 5, 10 },
  } do
    local crowd, calls = beside_lone_machines(with_condition(case[1]), 1)
    t.eq({ case[1], crowd:count("b"), calls, crowd:stats().by_row }, { case[1], case[2], case[3], 0 })
  end
end)

t.test("one that always does more is run for every member", function()
  for _, case in ipairs {
    { "random() < 2 and odd(n)", 150 },
    { "(n <= 10 and odd(n)) == false", 295 },
    { "odd(n) and n <= 10", 5 },
  } do
    local crowd = beside_lone_machines(with_condition(case[1]), 1)
    t.eq({ case[1], crowd:count("b"), crowd:stats().by_row }, { case[1], case[2], MEMBERS })
  end
end)

t.test("an update leaves them only for such members too", function()
  for _, case in ipairs {
    { "x += n; if n <= 10 then odd(n) end", 20, 0 },
    { "x += 1; if n <= 10 then x *= 3; odd(n); x += 1 end; x += x", 20, 0 },
    { "local twice = 2 * n; if twice > 20 then x += twice else odd(n) end", 20, 0 },
    { "if n <= 10 then if n > 7 then odd(n) end; x += 1 end", 6, 0 },
    { "x += 1; if n == 1 then go('b') elseif n == 2 then mood = 'cross' end", 0, 0 },
    { "x += 1; if n <= 10 and odd(n) then x += random() else x += 2 end", 20, 0 },
    { "if n <= 10 then odd(n) else odd(x) end", 2 * MEMBERS, MEMBERS },
    { "x += random(); if n <= 10 then odd(n) end", 20, MEMBERS },
  } do
    local body = { state "a" { update = case[1], state "inner" { update = "x += 0.5" } }, state "b" {} }
    local crowd, calls = beside_lone_machines(body, 2)
    t.eq({ case[1], calls, crowd:stats().by_row }, case)
  end
end)

t.test("an `always` trigger fires between two updates, and the second does not run", function()
  local crowd = beside_lone_machines({
    state "a" {
      update = "x += n",
      { always = true, when = "x > 250", to = "b" },
      state "inner" { update = "x -= n / 2" },
    },
    state "b" {},
  }, 2)
  t.eq({ crowd:count("b"), crowd:stats().by_row }, { 134, 0 })
end)

t.test("one that only time has made true waits for the poll", function()
  local crowd = beside_lone_machines({
    state "a" { { always = true, when = "time > 0.4", to = "b" }, { when = "time > 0.4 and n <= 7", to = "c" } },
    state "b" {},
    state "c" {},
  }, 2)
  t.eq({ crowd:count("b"), crowd:count("c"), crowd:stats().by_row }, { MEMBERS - 7, 7, 0 })
end)

t.test("one that the game has made true fires before time goes on", function()
  local crowd = fsm.chart "c" {
    vars = { hp = 1, x = 0, lived = 0 },
    state "a" { update = "x += 1", { always = true, when = "hp <= 0", action = "lived = time", to = "dead" } },
    state "dead" {},
  }:crowd()
  local hurt, whole = crowd:spawn(), crowd:spawn()
  crowd:update(1)
  crowd:set("hp", { 0, 1 })
  crowd:update(1)
  t.eq({ hurt:state(), hurt.vars.x, hurt.vars.lived, whole.vars.x, whole:time() }, { "dead", 1, 1, 2, 2 })
  t.eq(crowd:stats().by_row, 0)
end)

t.test("the checker notes only what does leave the columns", function()
  local function notes(trigger)
    trigger.to = "b"
    return #fsm.chart "c" {
      vars = { n = 0 },
      functions = { odd = function() end },
      state "a" { enter = "odd()", update = "n += 1", trigger },
      state "b" { { after = 1, to = "a" } },
    }:check { crowd = true }
  end
  t.eq({ notes { always = true, when = "n > 3" }, notes { when = "n > 3 and odd()" } }, { 0, 0 })
  t.eq({ notes { always = true, when = "random() < 0.5" }, notes { when = "odd() and n > 3" } }, { 1, 1 })
end)

t.done()
