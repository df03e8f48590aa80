-- The `stackfsm` command, as a user types it.
local json = require "dkjson"
local shell = require "shell"
local t = require "harness"

local folder = shell.scratch("command")
local stackfsm = shell.stackfsm_in(folder)
local function write(name, bytes) shell.write(folder .. "/" .. name, bytes) end
local function squeezed(output) return (output:gsub(" +", " "):gsub("\n ", "\n"):gsub("^ ", "")) end

local function expect(arguments, status, ...)
  local output, actual = stackfsm(arguments)
  t.eq(actual, status, arguments .. "\n" .. output)
  t.contains(squeezed(output), ...)
  t.ok(not output:find("command/[%w_]*%.lua:%d+: "), "a fault of the command's:\n" .. output)
  return squeezed(output)
end

local HEAD = 'local fsm = require "stackfsm"; local state = fsm.state\n'
local DOOR = HEAD .. [[
return fsm.chart "扉" {
  vars = { locked = true, note = "" },
  state "閉" {
    { on = "引く", when = "not locked", to = "open" },
  },
  state "open" { enter = [=[
    note = 'opened'
  ]=], { after = 0.5, to = "閉" } },
}
]]
local INPUT = '# a try\n0.1 引く\n0.2 引く\nframe 5 locked = false\n1s 引く { hard = true, by = "me # 1" } -- again\n'
local TRACE = [[
frame time cause, and what followed [stack]
0 0.00 start
enter 閉 [閉]
1 0.10 unhandled event 引く (door.lua:5)
refused by `when not locked` [閉]
the same 1 more time, up to frame 2
5 0.50 set locked = false [閉]
10 1.00 event 引く { by = "me # 1", hard = true } when not locked (door.lua:5)
exit 閉; enter open [open]
15 1.50 after 0.5 s (door.lua:9)
exit open; enter 閉 [閉]
Stopped after 20 frames (2 s) in [閉], with locked = false, note = "opened"
]]
write("door.lua", DOOR)
write("door.txt", INPUT)

t.test("run shows each frame's cause, effects and stack", function()
  t.eq(expect("run door.lua --input door.txt --dt 1/10 --frames 20", 0), TRACE)
end)

t.test("a cycle of changes is folded, but not the start of one", function()
  write("cycle.lua", HEAD .. 'return fsm.chart "c" { state "a" { { to = "b" } }, state "b" { { to = "a" } } }')
  t.contains(expect("run cycle.lua --frames 101 --dt 1", 0), [[
2 2.00 every frame (cycle.lua:2)
exit b; enter a [a]
the same from frame 1 on, 49 more times, up to frame 100
101 101.00 every frame (cycle.lua:2)
exit a; enter b [b]
Stopped]])
end)

t.test("what a script prints stays out of the result", function()
  write("prints.lua", HEAD
    .. 'print "\\27loaded" return fsm.chart "c" { state "a" { enter = function() print(7) end } }')
  expect("run prints.lua", 0, "\\x1Bloaded", "enter a; call print(7)")
  for _, command in ipairs { "run --json", "check --json", "graph" } do
    t.eq(expect(command .. " prints.lua 2>/dev/null", 0):find("loaded"), nil, command)
  end
end)

t.test("files as people save them give the same trace", function()
  shell.run("mkdir " .. shell.quote(folder .. "/my 物語"))
  for name, saved in pairs {
    crlf = function(s) return s:gsub("\n", "\r\n") end,
    mark = function(s) return "\239\187\191" .. s end,
    tabs = function(s) return s:gsub("\n +", "\n\t"):gsub("(\n[%d.s]+) ", "%1\t") end,
    unended = function(s) return s:gsub("\n$", "") end,
    blanks = function(s) return s:gsub("\n", " \n") .. "\n\n" end,
  } do
    write("my 物語/door.lua", saved(DOOR))
    write("my 物語/door.txt", saved(INPUT))
    t.eq(expect("run 'my 物語/door.lua' --input 'my 物語/door.txt' --dt 0.1 --frames 20", 0), TRACE, name)
  end
end)

t.test("a file that cannot be read as it stands names the cause", function()
  write("utf16.txt", "\255\254" .. ("1 hit\n"):gsub(".", "%0\0"))
  expect("run door.lua --input utf16.txt", 1, "utf16.txt", "UTF-16")
  write("utf16.lua", "\255\254" .. HEAD:gsub(".", "%0\0"))
  expect("run utf16.lua", 1, "utf16.lua", "UTF-16")
  write("curly.lua", HEAD .. "return fsm.chart “door” {}")
  expect("run curly.lua", 1, "curly.lua:2", "curly")
  expect("run missing.lua", 1, "missing.lua")
  expect("run door.lua --input missing.txt", 1, "missing.txt")
  expect("run door.lua --input .", 1, ".: ")
end)

t.test("every bad line of an input file is reported, and nothing runs", function()
  write("bad.txt", table.concat({
    "soon hit", "1,5 hit", "1", "1 lockd = true", "1 locked = 3", "1 note = hello", "1 note = “hi”",
    "1 hit { damage = }", "1 hit (function() end)()", "1 caf\233", "1 locked =", "-1 hit",
    "1 creak() = 1",
  }, "\n"))
  local output = expect("run door.lua --input bad.txt", 1, "bad.txt:1: soon is not a time", ":2: write the time 1,5",
    ":3: a name must follow", ":4: no variable 'lockd'", ":5: 'locked' is a boolean", ":6: hello is not a value",
    ":7: these are curly", ":8: cannot read", ":9: a value is", ":10: this is not UTF-8", ":11: a value must", ":12: ",
    ":13: the chart has no import 'creak'")
  t.ok(not output:find("start"))
end)

t.test("wrong arguments exit with 2", function()
  expect("", 2, "Usage")
  expect("run door.lua --frames -1", 2)
  expect("run door.lua --frames 1.5", 2, "whole number")
  expect("run door.lua --dt 0", 2, "positive")
  expect("run door.lua --dt 1/0", 2, "positive")
  expect("graph door.lua --format png", 2, "svg")
  expect("--version", 0, "stackfsm 0.")
end)

t.test("imports are stubbed and logged, with results that suit their use or come from the input", function()
  write("stubs.lua", HEAD .. [[return fsm.chart "c" { imports = { "distance", "sees", "play" }, vars = { d = 9 },
    state "a" { enter = "d = distance()", { when = "sees() and distance() > 2", to = "b" } },
    state "b" { final = true, enter = function(guard) guard:shout("Halt") end },
    exit = "play()" }]])
  write("stubs.txt", "0 shout() = nil\nframe 2 sees() = true\nframe 4 distance() = 3")
  expect("run stubs.lua --input stubs.txt", 0, "enter a; call distance()", 'call shout("Halt")', "Done after 5 frames",
    "d = 0")
end)

t.test("so are the methods that Lua functions call on the context, which is otherwise a plain table", function()
  write("methods.lua", HEAD .. [[return fsm.chart "c" {
    state "a" { { when = function(guard) return 2 > guard:distance() and not guard.asleep end, to = "b" } },
    state "b" { final = true, enter = function(guard) guard:shout("Halt") end } }]])
  expect("run methods.lua", 0, "call distance()", 'call shout("Halt")', "Done after 1 frame ")
end)

t.test("--context supplies the context's fields and methods, and stubs fill in the rest", function()
  write("player.lua", HEAD .. [[return fsm.chart "c" { imports = { "height" },
    state "a" { update = function(p) p.body.y = p.body.y + p:speed() end, { when = "height() > 5", to = "b" } },
    state "b" { final = true, enter = function(p) p:shout(p.body.y) end } }]])
  local context = [[local Player = { speed = function() return 2 end, height = function(p) return p.body.y end }
    return setmetatable({ body = { y = 0 } }, { __index = Player })]]
  expect("run player.lua", 1, "body")
  for _, saved in ipairs { context, "\239\187\191" .. context:gsub("\n", "\r\n") } do
    write("context.lua", saved)
    expect("run player.lua --context context.lua", 0, "call shout(6)", "Done after 3 frames")
  end
  write("faster.txt", "0 speed() = 9")
  expect("run player.lua --context context.lua --input faster.txt", 0, "call shout(9)", "Done after 1 frame ")
  write("context.lua", "body = {}")
  expect("run player.lua --context context.lua", 1, "context.lua: a context file returns a table")
  write("context.lua", "return {")
  expect("run player.lua --context context.lua", 1, "context.lua:1:")
  expect("run player.lua --context missing.lua", 1, "missing.lua")
end)

t.test("an endless callback is stopped, with its line", function()
  for key, loop in pairs { enter = "while true do end", routine = "m:wait(0) while true do end",
    update = "while true do pcall(function() while true do end end) end" } do
    write("endless.lua", HEAD
      .. ('return fsm.chart "c" { state "a" { %s = function(_, m)\n%s end } }'):format(key, loop))
    expect("run endless.lua", 1, "endless.lua:3: stopped after", "endless loop")
  end
end)

t.test("a large number keeps its decimals", function()
  write("large.lua", HEAD .. 'return fsm.chart "c" { vars = { x = 1234568.25, y = 1 / 3 }, state "a" {} }')
  expect("run large.lua --frames 1", 0, "x = 1234568.25, y = 0.333333")
end)

t.test("a scenario's trace has a line for each command, with its place", function()
  write("tale.ks", "Hi.[l]\n@bg storage=sea.png\n[eval exp='f.n = 2']\n[if exp='f.n > 2']No.[endif]")
  write("click.txt", "1 click")
  local output = expect("run tale.ks --input click.txt", 0,
    'run @text "Hi." (tale.ks:1)', "sea.png", "(tale.ks:2)",
    "[eval] f.n = 2 (tale.ks:3)\n[if] f.n > 2 (tale.ks:4)\nfalse", "Done")
  t.ok(not output:find("run story") and not output:find("push"), output)
end)

t.test("a script is restricted unless it is trusted", function()
  write("os.lua", HEAD .. 'return fsm.chart(type(os.time())) { state "a" {} }')
  expect("run os.lua", 1, "os.lua:2")
  expect("run os.lua --trust --frames 1", 0, "enter a")
end)

t.test("a failing callback or a runaway ends the run with its message", function()
  write("fails.lua", HEAD .. 'return fsm.chart "c" { state "a" { { after = 1, action = function() error"no" end } } }')
  t.ok(not expect("run fails.lua", 1, "Stopped after 60 frames", "fails.lua:2: no", "traceback"):find("pcall"))
  write("away.lua", HEAD .. [[return fsm.chart "c" { budget = 5000,
    state "a" { run = "push('b')" }, state "b" { run = "push('a')" } }]])
  t.ok(#expect("run away.lua", 1, "left out", "budget") < 20000)
end)

t.test("names cannot send codes to the terminal", function()
  local chart = shell.quote(t.root .. "/tests/tools/awkward.lua")
  for _, command in ipairs { "run %s", "run %s --json", "check %s", "graph %s", "graph %s --format mermaid" } do
    t.eq(expect(command:format(chart), 0):find("[\27\255]"), nil, command)
  end
end)

t.test("--json gives a line for each frame in which anything changed", function()
  local frames = {}
  for line in stackfsm("run door.lua --input door.txt --dt 0.1 --frames 20 --json"):gmatch("[^\n]+") do
    local frame = assert(json.decode(line))
    frames[#frames + 1], frames["at " .. frame.frame] = frame.frame, frame
  end
  t.eq({ t.unpack(frames) }, { 0, 1, 2, 5, 10, 15 })
  local opening = frames["at 10"]
  t.near(opening.time, 1)
  t.eq({ opening.stack, opening.vars }, { { "open" }, { note = "opened" } })
  t.eq(opening.notices[1], { kind = "event", name = "引く", value = { hard = true, by = "me # 1" } })
  t.eq({ opening.notices[2].trigger.line, opening.notices[2].trigger.text }, { 5, "on 引く when not locked" })
end)

t.test("an output never replaces a source, and a failed write is a failure", function()
  expect("run door.lua --input door.txt --html ./door.txt", 1, "source file")
  expect("graph door.lua -o door.lua", 1, "source file")
  t.eq({ shell.read(folder .. "/door.lua"), shell.read(folder .. "/door.txt") }, { DOOR, INPUT })
  t.ok(not expect("run door.lua --html nowhere/door.html", 1, "nowhere/door.html"):find("Stopped"))
  expect("graph door.lua -o nowhere/door.svg", 1, "nowhere/door.svg")
  expect("graph door.lua -o door.svg", 0)
  t.contains(shell.read(folder .. "/door.svg"), "<svg", "閉")
end)

t.test("check lists every file's findings, and its status follows their level", function()
  write("warns.lua", HEAD .. 'return fsm.chart "c" {\n state "a" {},\n state "b" {},\n state "c" {} }')
  expect("check warns.lua", 0, "warns.lua:4: warning: state 'b'", "warns.lua:5: warning: state 'c'", "2 warnings")
  expect("check warns.lua --strict", 1)
  expect("check missing.lua warns.lua", 1, "missing.lua: error: ", "2 files: 1 error, 2 warnings")
  local found = json.decode((stackfsm("check warns.lua --json")))
  t.eq({ #found, found[1].file, found[1].line, found[1].level, found[1].code },
    { 2, "warns.lua", 4, "warning", "unreachable" })
end)

t.test("check lists every error of a chart", function()
  write("errors.lua", HEAD .. [[return fsm.chart "c" { vars = { hp = 1 },
    state "a" { { to = "bb" },
      { when = "hq < 1", to = "b" } },
    state "b" { entr = "hp = 1" } }]])
  expect("check errors.lua", 1, "errors.lua:3: error:", "errors.lua:4: error:", "errors.lua:5: error:", "3 errors")
  write("states.lua", HEAD .. [[return fsm.chart "c" { state "a" { { to = "z" }, { to = "p" } },
    state "a" {},
    state "f" { final = true, state "z" {} },
    state "p" { parallel = true, initial = "x", state "x" {} },
    state "b" { enter = "hq = 1" } }]])
  expect("check states.lua", 1, ":3: error: state 'a'", ":4: error: state 'z'", ":5: error: state 'p'", ":6: error:",
    "4 errors")
end)

t.test("check lists every finding of a scenario once, alone or in a chart", function()
  write("faults.ks", "[jump target=*nowhere]\n[jump storage=gone.ks]\n[macro name=m][endmacro]\n"
    .. "[macro name=m][endmacro]\n*idle\n[s]\n")
  write("plays.lua", HEAD .. 'return fsm.chart "c" { state "s" { scenario = "faults.ks" },\n'
    .. 'require("stackfsm.novel").states {} }')
  for _, files in ipairs { "faults.ks", "plays.lua", "faults.ks plays.lua" } do
    expect("check " .. files, 1, "faults.ks:1: error: [jump]: no label '*nowhere'",
      "faults.ks:2: error: [jump]: cannot read gone.ks: No such",
      "faults.ks:4: warning: the macro [m] is defined twice",
      "faults.ks:5: warning: no jump, call or choice names the label '*idle'", "2 errors, 2 warnings")
  end
end)

t.test("JSON stays JSON, whatever bytes a name has", function()
  write("bytes.lua", HEAD .. 'return fsm.chart "c" { state "caf\\233" {}, state "th\\233" {} }')
  t.eq(json.decode((stackfsm("check bytes.lua --json")))[1].state, "th\\xE9")
  t.eq(json.decode((stackfsm("run bytes.lua --json"))).stack, { "caf\\xE9" })
end)

t.test("the examples check clean", function()
  local scripts = shell.quote(t.root) .. "/scripts/"
  expect(("check --strict %s*.lua %s*/*.ks"):format(scripts, scripts), 0, "0 errors, 0 warnings")
end)

t.done()
