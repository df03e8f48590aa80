-- A restricted script's `require`, scripts that return several charts, and chart:origin().
local t = require "harness"
local fsm = require "stackfsm"
local shell = require "shell"

local HEAD = 'local fsm = require "stackfsm" '

local function chart_with(meta) return HEAD .. 'return fsm.chart "c" { meta = ' .. meta .. ', fsm.state "a" {} }' end

local function reader(files, reads)
  return function(path)
    if reads then reads[#reads + 1] = path end
    return files[path]
  end
end

local function load(files, options)
  options = options or {}
  options.read = reader(files)
  return fsm.load("mod/main.lua", options)
end

local function refusal(files, options)
  local chart, message = load(files, options)
  t.eq(chart, nil)
  return message
end

t.test("a script requires others in and under its folder, each once, through the same `read`", function()
  local reads = {}
  local files = {
    ["mod/main.lua"] = chart_with '{ require "parts.turret", require "parts/gun", require "quiet", runs }',
    ["mod/parts/turret.lua"] = 'return require "gun" .. require "parts.gun" .. " " .. ...',
    ["mod/parts/gun.lua"] = 'runs = (runs or 0) + 1 return "gun"',
    ["mod/quiet.lua"] = "\239\187\191-- returns nothing\r\n",
  }
  local chart = assert(fsm.load("mod/main.lua", { read = reader(files, reads) }))
  t.eq(chart:meta(), { "gungun parts.turret", "gun", true, 1 })
  local order = table.concat(reads, " "):gsub("mod/", "")
  t.eq(order, "main.lua parts/turret.lua parts/gun.lua parts/parts/gun.lua quiet.lua")
  t.eq(chart:origin().texts, files)
end)

t.test("a required script is as restricted, and shares the limits and the imports", function()
  local main = HEAD .. 'return fsm.chart "c" { extends = require "base" }'
  local base = HEAD
    .. [[assert(not io and not fsm.load)
    return fsm.chart "base" {
      imports = { "f" }, fsm.state "a" { enter = "f()", exit = function(_, m) m:chart():origin() end } }]]
  local trace = t.trace()
  local files = { ["mod/main.lua"] = main, ["mod/base.lua"] = base }
  local m = assert(load(files, { functions = { f = trace:note "f" } })):new()
  trace:expect("f")
  t.raises(function() m:close() end, "a restricted script cannot use 'origin'")
  local endless = { ["mod/main.lua"] = main, ["mod/base.lua"] = "\nwhile true do end" }
  t.contains(refusal(endless, { max_instructions = 10000 }), "mod/base.lua:2: the script was stopped")
end)

t.test("what a chart takes from its base counts against the limit on memory", function()
  local text = HEAD
    .. [[local states, kept = {}, {}
    for i = 1, 500 do states[i] = fsm.state("s" .. i) {} end
    local base = fsm.chart "base" { states }
    for i = 1, 100 do kept[i] = fsm.chart "c" { extends = base } end
    return base]]
  t.contains(select(2, fsm.load_string(text, { max_memory = 2e7 })), "past the limit on memory")
end)

t.test("names that lead out of the folder are refused", function()
  for _, name in ipairs { "../x", "a/../x", "/x", ".x", "a..b", "a.", "", "c:x", "a\\b", " ", "a. .b" } do
    t.contains(refusal { ["mod/main.lua"] = ("require %q"):format(name) }, "in or under the script's own folder")
  end
  t.contains(refusal { ["mod/main.lua"] = 'require "os"' }, "cannot require 'os': cannot read mod/os.lua", "env = _G")
  t.contains(select(2, fsm.load_string 'require "x"'), "no option 'read'")
  t.eq(fsm.load_string(chart_with 'require "x"', { read = reader { ["x.lua"] = "return 5" } }):meta(), 5)
end)

t.test("a symbolic link cannot lead out of the folder", function()
  local folder = os.tmpname() .. ".d"
  shell.run("mkdir -p " .. folder .. "/mod")
  shell.run(("cd %s/mod && ln -s ../far.lua out.lua && ln -s near.lua in.lua"):format(folder))
  shell.write(folder .. "/far.lua", "return 1")
  shell.write(folder .. "/mod/near.lua", "return 2")
  shell.write(folder .. "/mod/a.lua", chart_with 'require "in"')
  shell.write(folder .. "/mod/b.lua", chart_with 'require "out"')
  local inside, _, problem = fsm.load(folder .. "/mod/a.lua"), fsm.load(folder .. "/mod/b.lua")
  shell.run(("rm -r %s %s"):format(folder, folder:sub(1, -3)))
  t.eq(inside:meta(), 2)
  t.contains(problem, "a symbolic link leads it outside")
end)

t.test("once it has loaded, it can require only the built-in modules", function()
  local chart = assert(load {
    ["mod/main.lua"] = chart_with 'function(name) return require(name) end',
    ["mod/x.lua"] = "return 1",
  })
  t.ok(chart:meta()("stackfsm").chart)
  t.raises(function() chart:meta()("x") end, "only while it loads")
end)

t.test("a cycle is refused, and a chain has a limit", function()
  local cycle = { ["mod/main.lua"] = 'require "a"', ["mod/a.lua"] = 'require "b"', ["mod/b.lua"] = 'require "a"' }
  t.contains(refusal(cycle), "in a cycle: mod/a.lua requires mod/b.lua requires mod/a.lua")
  t.contains(refusal { ["mod/main.lua"] = 'require "main"' }, "mod/main.lua requires mod/main.lua")
  local chain = { ["mod/main.lua"] = chart_with 'require "2"', ["mod/21.lua"] = "return 21" }
  for i = 2, 20 do chain["mod/" .. i .. ".lua"] = ('local n = require "%d" return n'):format(i + 1) end
  t.contains(refusal(chain), "past the limit of 20 scripts")
  chain["mod/20.lua"] = "return 20"
  t.eq(assert(load(chain)):meta(), 20)
end)

t.test("a mistake in a required script gives its own line, and the line that required it", function()
  local gun = HEAD .. '\nreturn fsm.chart "gun" {\nfsm.state "a" {\n{ to = "b" } } }'
  local message = refusal { ["mod/main.lua"] = '\nlocal gun = require "gun"', ["mod/gun.lua"] = gun }
  t.contains(message, "mod/gun.lua:4: state 'a': no state 'b'", "in mod/gun.lua, which is required at mod/main.lua:2")
  message = refusal { ["mod/main.lua"] = 'require "gun"', ["mod/gun.lua"] = "x = \233" }
  t.contains(message, "mod/gun.lua:1: this is not UTF-8")
end)

t.test("a required script's scenario is found from its own folder", function()
  local files = {
    ["mod/main.lua"] = HEAD .. 'return fsm.chart "c" { extends = require "story.base" }',
    ["mod/story/base.lua"] = HEAD .. 'return fsm.chart "base" { fsm.state "s" { scenario = "a.ks" } }',
    ["mod/story/a.ks"] = "*start\n",
  }
  t.eq(assert(load(files)):origin().texts, files)
end)

local ROSTER = HEAD
  .. 'return { fsm.chart "bat" { fsm.state "fly" {} }, boss = fsm.chart "ogre" { fsm.state "roar" {} } }'

t.test("of a table of charts, `load` gives the one that is named, and `load_all` all", function()
  local files = { ["mod/main.lua"] = ROSTER }
  t.eq({ load(files, { chart = "bat" }):name(), load(files, { chart = "boss" }):name() }, { "bat", "ogre" })
  t.contains(refusal(files), "returns several charts, so name one: 'bat', 'boss'")
  t.contains(refusal(files, { chart = "rat" }), "no chart 'rat'; it has 'bat', 'boss'")
  local all = assert(fsm.load_all("mod/main.lua", { read = reader(files) }))
  local origin = all.boss:origin()
  t.eq({ all.bat:name(), fsm.load(origin.path, origin.options):name() }, { "bat", "ogre" })
  t.eq(fsm.load_string(HEAD .. 'return { fsm.chart "only" {} }'):name(), "only")
  t.contains(select(2, fsm.load_string(HEAD .. 'return { fsm.chart "a" {}, 5 }')), "not one that holds a number")
  local twins = HEAD .. 'return { fsm.chart "a" {}, fsm.chart "a" {} }'
  t.contains(select(2, fsm.load_string(twins)), "two charts named 'a'")
end)

t.test("a chart that plain Lua declared knows the files of its bases", function()
  local path = t.root .. "/scripts/door.lua"
  local origin = fsm.chart "c" { extends = dofile(path) }:origin()
  t.eq(origin.path, nil)
  t.contains(origin.texts[path], 'fsm.chart "door"')
  t.contains(origin.texts[debug.getinfo(1, "S").source:sub(2)], "knows the files of its bases")
end)

t.done()
