-- fsm.load and fsm.load_string: what a script can reach, how it is stopped, and files as people save them.
local t = require "harness"
local fsm = require "stackfsm"

local ENDING = '\nlocal fsm = require "stackfsm"\nreturn fsm.chart "c" { meta = result, fsm.state "a" {} }'

-- What a restricted script leaves in `result`.
local function result_of(text, options) return assert(fsm.load_string(text .. ENDING, options)):meta() end

local function refusal(text, options)
  local chart, message = fsm.load_string(text .. ENDING, options)
  t.eq(chart, nil, text)
  return message
end

local function with_file(text, use)
  local path = os.tmpname()
  local file = assert(io.open(path, "wb"))
  file:write(text)
  file:close()
  local chart, message = use(path)
  os.remove(path)
  return chart, message
end

t.test("a script sees no files, processes, loaders or globals of the host's", function()
  rawset(_G, "secret", 1)
  rawset(string, "extra", os.getenv)
  for name in ([[io os debug package load loadstring dofile loadfile collectgarbage coroutine getfenv setfenv
    newproxy jit secret _G.secret string.dump string.extra ("").extra math.randomseed require("stackfsm").load
    getmetatable("") getmetatable(require("stackfsm").state("a"){})]]):gmatch "%S+" do
    t.eq(result_of("result = " .. name), nil, name)
  end
  rawset(_G, "secret", nil)
  rawset(string, "extra", nil)
  for _, module in ipairs { "io", "ffi", "stackfsm.check", "harness" } do
    t.contains(refusal(("require %q"):format(module)), "cannot require '" .. module .. "'")
  end
end)

t.test("a script has the harmless libraries", function()
  t.eq(result_of [[local list = { 3, 1 } table.insert(list, 2) table.sort(list)
    result = ("%s %d"):format(table.concat(list, ("-"):rep(2)), math.floor("2.5" + 0))
      .. select(2, xpcall(error, type))]], "1--2--3 2nil")
end)

t.test("what a script changes is its own", function()
  local metatable = getmetatable ""
  result_of [[
    local fsm = require "stackfsm"
    local m = fsm.chart "c" { fsm.state "a" {} }:new()
    assert(type(getmetatable(m)) == "string" and not pcall(setmetatable, m, {}))
    string.upper, math.pi, table.sort, fsm.version, leaked = nil, 3, nil, nil, true
  ]]
  t.eq({ ("a"):upper(), math.pi > 3, type(table.sort), type(fsm.version) }, { "A", true, "function", "string" })
  t.eq(rawget(_G, "leaked"), nil)
  t.eq(result_of "result = string.upper 'a' .. tostring(leaked)", "Anil")
  t.ok(rawequal(getmetatable "", metatable))
end)

t.test("a script cannot use the tools, which reach files and programs, but its host can", function()
  for _, use in ipairs {
    "m:record()", "m:chart():graph 'svg'", "m:chart():check()", "assert(pcall(m.record, m))",
    "assert(xpcall(m.record, tostring, m))", "local _ = setmetatable({ m.vars }, { __index = m.record }).x",
    "fsm.chart 'd' { functions = { f = m.record }, fsm.state 'a' { enter = 'f()' } }:new { context = m }",
    "fsm.chart 'd' { fsm.state 'a' { routine = m.record } }:new { context = m }",
  } do
    local script = ("local fsm = require 'stackfsm' local function use(_, m) %s end\n"):format(use)
    t.contains(refusal(script .. "use(nil, fsm.chart 'c' { fsm.state 'a' {} }:new())"), "restricted script cannot use")
    script = script .. "return fsm.chart 'c' { meta = use, fsm.state 'a' { update = use } }"
    local chart = assert(fsm.load_string(script))
    local m = chart:new()
    t.raises(function() m:update() end, "restricted script cannot use")
    t.raises(function() chart:meta()(nil, m) end, "restricted script cannot use")
    t.contains(chart:graph "dot", "digraph")
    t.contains(select(2, pcall(chart.graph, chart)), "digraph")
    fsm.chart "host" { fsm.state "a" { enter = function() t.contains(chart:graph "dot", "digraph") end } }:new()
  end
end)

t.test("a script cannot have its host's recorder read a file for it", function()
  local m = assert(fsm.load_string [[local fsm = require "stackfsm"
    return fsm.chart "c" { fsm.state "a" { update = function(_, m) m.chart = function() return {} end end } }]]):new()
  local recorder = m:record()
  m:update()
  t.raises(function() recorder:frame() end, "needs a chart")
end)

t.test("a script's scenario is a .ks file in its own folder", function()
  for name, reason in pairs { ["../x.ks"] = "own folder", ["/x.ks"] = "own folder", ["notes.txt"] = "end in .ks" } do
    local text = "local fsm = require 'stackfsm' return fsm.chart 'c' { fsm.state 'a' { scenario = %q } }"
    t.contains(select(2, with_file(text:format(name), fsm.load)), reason)
  end
end)

t.test("env = _G trusts a script", function()
  t.ok(rawequal(result_of("result = io", { env = setmetatable({}, { __index = _G }) }), io))
end)

t.test("an endless loop is stopped, however it hides", function()
  local loops = {
    "while true do end",
    "while true do pcall(function() while true do end end) end",
    "local function f() while true do xpcall(f, f) end end f()",
    "xpcall(function() while true do end end, function() while true do end end)",
    "local function f() return f() end f()",
    "table.sort({ 1, 2 }, function() while true do end end)",
    [[local fsm = require "stackfsm"
      pcall(function() fsm.chart "c" { fsm.state "a" { routine = function() while true do end end } }:new() end)]],
  }
  if _VERSION ~= "Lua 5.1" then
    loops[#loops + 1] =
      "local x <close> = setmetatable({}, { __close = function() while true do end end }) while x do end"
  end
  for _, loop in ipairs(loops) do
    t.contains(refusal(loop, { max_instructions = 20000 }), "the script was stopped", "endless loop")
  end
  t.contains(refusal("\n\nwhile true do end", { name = "mod.lua", max_instructions = 1000 }), "mod.lua:3: ")
  t.eq(debug.gethook(), nil)
end)

t.test("loops that no hook can see are refused", function()
  t.eq(result_of "result = (''):rep(1e15) .. string.rep('', 1e15, '')", "")
  t.contains(refusal "table.move({}, 1, 1e15, 2)", "at most")
  t.contains(refusal "table.insert(setmetatable({}, { __len = function() return 1e15 end }), 1, 1)", "__len")
  t.contains(refusal "setmetatable({}, { __gc = true })", "__gc")
end)

t.test("a machine that a script runs cannot outlast the limits, and is free of them after the load", function()
  t.contains(refusal [[local fsm = require "stackfsm"
    fsm.chart "c" { budget = 4e9, fsm.state "a" { { always = true, to = "a" } } }:new()]], "budget is past the limit")
  local m = result_of([[local fsm = require "stackfsm"
    result = fsm.chart "c" { vars = { s = "x" }, fsm.state "a" { update = "s = s .. s" } }:new()]],
    { max_memory = 1e6 })
  for _ = 1, 22 do m:update() end
  t.eq(#m.vars.s, 2 ^ 22)
end)

t.test("runaway allocation is stopped, also under pcall", function()
  for _, greed in ipairs {
    "local s = 'x' while true do s = s .. s end",
    "local list = {} while true do pcall(function() list[#list + 1] = ('x'):rep(1e5) .. #list end) end",
    "pcall(string.rep, 'x', 1e9)",
    [[local fsm, all, text = require "stackfsm", {}, ("x"):rep(1e6)
      for i = 1, 100 do all[i] = fsm.chart "c" { vars = { a = text }, fsm.state "a" {} } end]],
    [[local fsm = require "stackfsm"
      local m = fsm.chart "c" { fsm.state "a" { data = { ("x"):rep(1e4) }, update = "push('a')" } }:new()
      while true do pcall(m.update, m) end]],
    [[local fsm = require "stackfsm"
      local crowd = fsm.chart "c" { vars = { s = "x" }, fsm.state "a" { update = "s = s .. s" } }:crowd()
      for _ = 1, 100 do crowd:spawn() end
      for _ = 1, 20 do crowd:update() end]],
  } do
    t.contains(refusal(greed, { max_memory = 8e6 }), "limit on memory")
  end
  t.contains(refusal "local s = ('x'):rep(1e9)", "limit on memory")
end)

t.test("the limits end with the load, and the host's hook comes back", function()
  local function hook() end
  debug.sethook(hook, "", 1e6)
  local chart = assert(fsm.load_string([[local fsm = require "stackfsm"
    return fsm.chart "c" { fsm.state "a" { enter = function(c) for i = 1, 1e5 do c.n = i end end } }]],
    { max_instructions = 1000 }))
  local after = debug.gethook()
  debug.sethook()
  t.eq(after, hook)
  t.eq(chart:new().context.n, 1e5)
end)

t.test("a load that fails gives nil and the cause", function()
  t.contains(select(2, fsm.load "no/such.lua"), "cannot read no/such.lua")
  t.contains(select(2, fsm.load(t.folder)), "cannot read")
  t.contains(select(2, fsm.load_string "return {}"), "must return a chart")
  t.contains(select(2, fsm.load_string("x =", { name = "bad.lua" })), "bad.lua:1:")
  t.contains(select(2, fsm.load_string "error {}"), "not a string")
  t.contains(select(2, fsm.load_string(string.dump(function() end))), "only text")
  t.raises(function() fsm.load("x", { function_s = {} }) end, "did you mean 'functions'")
end)

t.test("imports come from the option `functions`, and text from `read`", function()
  local text =
    'local fsm = require "stackfsm" return fsm.chart "c" { imports = { "f" }, fsm.state "a" { enter = "f(2)" } }'
  local function read(path)
    if path == "in/archive.lua" then return text end
    return nil, "not in the archive"
  end
  local functions = setmetatable({}, { __index = { f = function(context, n) context.n = n end } })
  t.eq(assert(fsm.load("in/archive.lua", { read = read, functions = functions })):new().context.n, 2)
  t.eq(select(2, fsm.load("other.lua", { read = read })), "cannot read other.lua: not in the archive")
  t.raises(function() assert(fsm.load_string(text)):new() end, "'f'")
end)

t.test("a byte-order mark, a #! line and CRLF change nothing, not even lines", function()
  local text = '\nlocal fsm = require "stackfsm"\nreturn fsm.chart "c" {\n\tfsm.state "待機" {\n{ to = "待機" } } }'
  for _, saved in ipairs { text, "\239\187\191" .. text, "#!/usr/bin/env stackfsm" .. text,
    (text:gsub("\n", "\r\n")) } do
    local trigger = assert(with_file(saved, fsm.load)):describe().triggers[1]
    t.eq({ trigger.target, trigger.line }, { "待機", 5 })
  end
end)

t.test("another encoding, or a word processor's punctuation, is named", function()
  t.contains(refusal "\255\254l\0o\0", "UTF-16")
  t.contains(refusal "l\0o\0", "UTF-16")
  t.contains(refusal "\nx = 'caf\233'", "string:2:", "not UTF-8")
  t.contains(refusal "\n\nx = “idle”", "string:3:", "curly quotes")
  t.contains(refusal "x =\227\128\1281", "full-width space")
  t.eq(result_of "result = '“idle”' -- it’s fine here", "“idle”")
end)

t.test("a long string that a script made can be freed after the load", function()
  local chart = assert(fsm.load_string [[
    local fsm = require "stackfsm"
    return fsm.chart "c" { meta = { string.rep("x", 5000) }, fsm.state "a" {} }]])
  local kept = setmetatable({ chart:meta() }, { __mode = "v" })
  t.eq(#kept[1][1], 5000)
  chart = nil -- luacheck: ignore 311
  for _ = 1, 3 do collectgarbage() end
  t.eq(kept[1], nil)
end)

t.done()
