-- `stackfsm explore`, as a user types it: on the examples, and on copies of them with a fault planted.
local json = require "dkjson"
local shell = require "shell"
local t = require "harness"

local folder = shell.scratch("explore")
local stackfsm = shell.stackfsm_in(folder)
local scripts = t.folder .. "/../scripts"
local function write(name, bytes) shell.write(folder .. "/" .. name, bytes) end

local function expect(arguments, status, ...)
  local output, actual = stackfsm(arguments)
  t.eq(actual, status, arguments .. "\n" .. output)
  t.contains(output, ...)
  t.ok(not output:find("stackfsm/[%w_/]*%.lua:%d+: "), "a fault of the command's:\n" .. output)
  return output
end

-- Runs the first replay that a report names.
local function replay(report, status, ...) return expect(report:match("replay: stackfsm ([^\n]*)"), status, ...) end

local function plant(example, name, old, new)
  local text = shell.read(scripts .. "/" .. example)
  local at = assert(text:find(old, 1, true), old)
  write(name, text:sub(1, at - 1) .. new .. text:sub(at + #old))
end

local HEAD = 'local fsm = require "stackfsm"; local state = fsm.state\n'

t.test("every example passes", function()
  local count = 0
  for path in shell.run("find " .. shell.quote(scripts) .. " -name '*.lua' -o -name '*.ks'"):gmatch("[^\n]+") do
    local text = shell.read(path)
    if path:find("%.ks$") or text:find("\nreturn fsm%.chart") then
      expect("explore --seconds 0.2 " .. shell.quote(path), 0, "No findings")
      count = count + 1
    end
  end
  local roster = assert(require("stackfsm").load_all(scripts .. "/roster/kinds.lua", { functions = setmetatable({}, {
    __index = function() return function() end end,
  }) }))
  for name in pairs(roster) do
    expect(("explore --seconds 0.2 --chart %s %s"):format(name, shell.quote(scripts .. "/roster/kinds.lua")), 0)
  end
  t.ok(count >= 12)
end)

t.test("the boss is cleared, and one that can be left unbeatable or stuck is not", function()
  local options = " --goal defeated --seconds 200 --out ways"
  expect("explore " .. shell.quote(scripts .. "/boss.lua") .. options, 0, "Tried every situation",
    "hit.damage = 1, 301")
  plant("boss.lua", "exact.lua", '"hp <= 0"', '"hp == 0"')
  plant("boss.lua", "gap.lua", '{ always = true, to = "summon" }',
    '{ always = true, when = "roll < 100", to = "summon" }')
  expect("explore exact.lua --never 'hp < -100 and active(\"roar\")' --seconds 1 --out ways", 1, "never",
    "damage = 301")
  local report = expect("explore gap.lua --never 'active(\"pick enraged\")'" .. options, 1, "roll = 100")
  replay(report, 0, "in [enraged/pick enraged]", "roll = 100")
end)

t.test("the lighthouse is cleared, and a planted dead end and trap are found and replayed", function()
  expect("explore --goal gallery " .. shell.quote(scripts .. "/lighthouse/en.ks"), 0, "Tried every situation",
    "en.ks:64")
  plant("lighthouse/en.ks", "locked.ks", "The cat follows, to complain.[p]",
    '[p][glink text=Out target=*gallery cond="f.knows_signal"][s]')
  local report =
  expect("explore locked.ks --goal '*gallery' --out ways", 1, "locked.ks:39: dead end", "locked.ks:35: trap",
    "choose 2: Take the lantern and run", "2 findings")
  replay(report, 1, "locked.ks:39: dead end")
  expect("explore locked.ks --never 'f.oil < 2'", 1, "comes true", "choose 1: Spend a flask")
  expect("explore locked.ks --goal galery", 1, "no label 'galery'")
end)

t.test("a story's draws, memory and loops", function()
  write("dice.ks", [[
*start
[glink text=Roll target=*roll][glink text=Pace target=*pace][s]
*roll
[eval exp="sf.rolls += 1"][jump target=*lucky cond="random(50) == 33 && sf.rolls == 1"][jump target=*start]
*lucky
[emb exp="f.prize * 'x'.length + fail.x"]
*pace
Up.[p]Down.[p][jump target=*pace]
*secret
Never seen.
Nor this.[s] ]])
  local report = expect("explore dice.ks --out ways", 1, "dice.ks:6: failure", "dice.ks:8: dead end", "'secret'",
    "dice.ks:10-11", "Endings never reached: dice.ks:11", "Tried every situation")
  t.contains(shell.read(folder .. "/ways/failure-1.input"), "seed ", "choose 1")
  replay(report, 1, "dice.ks:6")
end)

t.test("stubs answer each way, unless the context has the function or the values are listed", function()
  write("lock.lua", HEAD .. [[
return fsm.chart "lock" {
  imports = { "skill", "beep" }, vars = { lit = false },
  state "shut" {
    enter = "beep()",
    { on = "pick", when = "skill() >= 7 and lit", to = "ajar" },
  },
  state "ajar" { { when = function(hero) return hero:pushes() end, to = "jammed" }, { after = 1, to = "open" } },
  state "jammed" {}, state "open" { final = true },
}]])
  local report =
    expect("explore lock.lua --goal open --out ways", 1, "skill() = 6, 7", "pushes() = true", "dead end", "trap")
  replay(report, 0, "in [jammed]")
  write("hero.lua", "return { pushes = function() return false end }")
  expect("explore lock.lua --goal open --context hero.lua", 0, "cannot be seen")
  expect("explore lock.lua --goal open --values 'skill()=1,2'", 1, "cannot be reached")
  expect("explore lock.lua --goal open --fix lit", 1, "cannot be reached", "lit = false")
  replay(expect("explore lock.lua --values lit=true --out ways", 1), 0, "in [jammed]")
  expect("explore lock.lua --fix lot", 1, "no variable 'lot'")
  expect("explore lock.lua --values lit", 2, "takes a name and values")

  local result = json.decode((expect("explore lock.lua --json", 1)))
  t.eq({ result.complete, result.findings[1].kind, result.findings[1].states }, { true, "dead-end", { "jammed" } })
end)

t.test("check takes a file of several charts, and gives a shared mistake once", function()
  write("kinds.lua", HEAD .. [[local base = fsm.chart "base" { state "a" {}, state "lost" {} }
return { one = fsm.chart "one" { extends = base }, two = fsm.chart "two" { extends = base,
  state "also lost" {} } }]])
  expect("check kinds.lua", 0, "2 warnings")
  expect("check kinds.lua --chart one", 0, "1 warning")
  expect("check kinds.lua --chart three", 1, "no chart 'three'")
  expect("explore kinds.lua --chart two", 1, "'lost', 'also lost'")
end)

t.test("a callback that never returns is a finding", function()
  write("spin.lua",
    HEAD .. 'return fsm.chart "spin" { state "a" { { on = "e", action = function() while true do end end } } }')
  expect("explore spin.lua", 1, "spin.lua:2", "endless loop")
end)

t.test("the page has the report as text, and marks what was never reached", function()
  if select(2, shell.run "dot -V") ~= 0 then t.skip("needs Graphviz") end
  write("page.lua",
    HEAD .. [[return fsm.chart "<b>" { state "a" { { on = "e", when = "false", to = "<i>" } }, state "<i>" {} }]])
  expect("explore page.lua --html page.html", 1)
  local page = shell.read(folder .. "/page.html")
  t.contains(page, '#s2, [id^="t1_"] {', 'id="s2"', 'id="t1_', "&lt;i&gt;")
  t.ok(not page:find("<[bi]>"))
end)

t.done()
