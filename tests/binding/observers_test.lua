-- m:observe: any number of functions beside the watcher, which change nothing.
local t = require "harness"
local fsm = require "stackfsm"
local state = fsm.state

local function door()
  return fsm.chart "door" {
    vars = { locked = true },
    state "shut" {
      { on = "pull", when = "not locked", to = "open" },
      { on = "kick", action = "go('open')" },
      { on = "break", action = function() error("snapped", 0) end },
    },
    state "open" {},
  }
end
local chart = door()

local function noting(trace, label, wanted)
  return function(kind, name)
    if kind == wanted then trace:add(label .. " " .. name) end
  end
end

for _, way in ipairs { "alone", "member" } do
  local function make(options) return way == "alone" and chart:new(options) or chart:crowd():spawn(options) end

  t.test("observers and the watcher are told in order, and each stops by itself: " .. way, function()
    local trace = t.trace()
    local m = make { observe = noting(trace, "first", "enter") }
    trace:expect("first shut")
    m:watch(noting(trace, "watcher", "enter"))
    local same = noting(trace, "same", "enter")
    local stop = m:observe(same)
    m:observe(same)
    m:go "open"
    trace:expect("first open", "watcher open", "same open", "same open")
    stop()
    stop()
    m:watch(nil)
    m:go "shut"
    trace:expect("first shut", "same shut")
  end)

  t.test("an observer hears more than a watcher, and which state is concerned: " .. way, function()
    local m, trace = make(), t.trace()
    local watched = t.watch(m, "refused queued failed freed restore")
    local stop = m:observe(function(kind, name, _, at)
      if ("refused queued failed freed restore"):find(kind) then
        trace:add(kind .. " " .. name .. " " .. tostring(at))
      end
    end)
    m:send "pull"
    t.raises(function() m:send "break" end, "snapped")
    m:send "kick"
    trace:expect("refused shut shut", "failed shut shut", "queued open shut")
    m:restore(m:save())
    m:close()
    local lines = trace:take()
    t.eq({ #lines, lines[1]:match "%a+", lines[2]:match "%a+" }, { 2, "restore", "freed" })
    watched:expect()
    stop()
  end)

  t.test("an observer may stop itself, and its error is the call's: " .. way, function()
    local m, count, stop = make(), 0, nil
    stop = m:observe(function()
      count = count + 1
      stop()
      error("oops")
    end)
    t.raises(function() m:go "open" end, "oops")
    m:go "shut"
    t.eq({ count, m:state() }, { 1, "shut" })
    t.raises(function() m:observe "f" end, "an observer must be a function")
  end)
end

t.test("observers outlive a reload, and keep no machine alive", function()
  local trace, weak = t.trace(), setmetatable({}, { __mode = "v" })
  local function run()
    local m = chart:new()
    m:observe(function(kind) return m and (kind == "enter" or kind == "freed") and trace:add(kind) end)
    m:reload(door())
    m:go "open"
    weak[1] = m
  end
  run()
  for _ = 1, 3 do collectgarbage() end
  trace:expect("enter")
  t.eq(weak[1], nil)
end)

t.done()
