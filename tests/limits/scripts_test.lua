-- Large charts as Lua declares them, and the limits on a script. A restricted load's own limits cap the memory and the
-- work of each.
local fsm = require "stackfsm"
local t = require "harness"

local HEAD, MEGABYTE = 'local fsm = require "stackfsm" local state = fsm.state\n', 2 ^ 20

local function go_round(chart, size)
  local m = chart:new()
  for i = 1, size do t.ok(m:send("e" .. i)) end
  t.eq({ m:state(), m.vars.n }, { "s1", size })
end

t.test("100,000 states with as many events, from a loop", function()
  go_round(assert(fsm.load_string(HEAD .. [[
    local body = { vars = { n = 0 } }
    for i = 1, 100000 do
      body[i] = state("s" .. i) { { on = "e" .. i, to = "s" .. i % 100000 + 1, action = "n += 1" } }
    end
    return fsm.chart "ring" (body)]])), 100000)
end)

t.test("20,000 states with 20,000 events, written out on many lines or on one", function()
  local states = {}
  for i = 1, 20000 do
    states[i] = ('state "s%d" { { on = "e%d", to = "s%d", action = "n += 1" } },'):format(i, i, i % 20000 + 1)
  end
  for _, separator in ipairs { "\n", " " } do
    local text = HEAD .. 'return fsm.chart "ring" { vars = { n = 0 },' .. table.concat(states, separator) .. "}"
    go_round(assert(fsm.load_string(text, { max_memory = 64 * MEGABYTE })), 20000)
  end
end)

t.test("a chart with a wrong name in each of 20,000 states is reported up to a limit", function()
  local reports = {}
  local chart = fsm.load_string(HEAD .. [[
    local body = {}
    for i = 1, 20000 do body[i] = state("state " .. i) { { to = "stat " .. i } } end
    return fsm.chart "wrong" (body)]], { report = function(message) table.insert(reports, message) end })
  t.eq({ chart, #reports }, { nil, 101 })
  t.contains(reports[101], "limit of 100 mistakes")
end)

t.test("a script of 64 MiB loads, and one more byte is refused", function()
  local text = HEAD .. 'return fsm.chart "c" { state "a" {} }'
  text = text .. (" "):rep(64 * MEGABYTE - #text)
  assert(fsm.load_string(text))
  t.contains(select(2, fsm.load_string(text .. " ")), "limit of 64 MiB")
  t.contains(select(2, fsm.load("big.lua", { read = function() return text .. " " end })), "limit of 64 MiB")
end)

t.test("by default an endless loop is stopped", function()
  t.contains(select(2, fsm.load_string "while true do end"), "endless loop")
end)

t.test("a state that is used twice at each of 60 levels is refused at its second use", function()
  t.contains(select(2, fsm.load_string(HEAD .. [[
    local inner = state "leaf" {}
    for i = 1, 60 do inner = state("s" .. i) { inner, inner } end
    return fsm.chart "c" { inner }]], { report = function() end })), "leaf")
end)

t.test("data that shares one table twice at each of 100 levels stays small wherever it goes", function()
  local data = {}
  for _ = 1, 100 do data = { data, data } end
  local function keep(context, _, own) context.own = own end
  local chart = fsm.chart "c" { meta = data, fsm.state "a" { data = data, enter = keep } }
  local m = chart:new()
  m:watch(function() end)
  m:reset()
  t.ok(rawequal(m.context.own[1], m.context.own[2]))
  t.ok(chart:describe().states[1].data[1])
end)

t.done()
