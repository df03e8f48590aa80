-- chart:graph(): what the diagrams show, as Graphviz itself reads them, and that names stay text.
local fsm = require "stackfsm"
local json = require "dkjson"
local shell = require "shell"
local t = require "harness"

local folder = shell.scratch("graph")

local function example(path) return assert(fsm.load(t.root .. "/" .. path)) end

local function drawn_text(object)
  local words = {}
  for _, operation in ipairs(object._ldraw_ or {}) do words[#words + 1] = operation.text end
  return table.concat(words, " ")
end

-- Graphviz's objects by their first line of text, and its edges by their label. A warning of Graphviz's is a failure.
local function laid_out(chart, options)
  local path = shell.write(folder .. "/chart.dot", chart:graph("dot", options))
  local output = shell.run("dot -Tjson " .. shell.quote(path))
  t.eq(output:sub(1, 1), "{", output:sub(1, 300))
  local graph, objects, edges = json.decode(output), {}, {}
  for _, object in ipairs(graph.objects) do
    for _, operation in ipairs(object._ldraw_ or {}) do
      if operation.text then
        objects[operation.text] = object
        break
      end
    end
  end
  for _, edge in ipairs(graph.edges) do
    edge.from, edge.to, edges[drawn_text(edge)] = graph.objects[edge.tail + 1], graph.objects[edge.head + 1], edge
    if edge.dir == "back" then edge.from, edge.to = edge.to, edge.from end
  end
  return objects, edges
end

local function holds(frame, object)
  for _, id in ipairs(frame.nodes) do
    if id == object._gvid then return true end
  end
  return false
end

t.test("every example is drawn with no warning", function()
  for path in shell.run("cd " .. shell.quote(t.root) .. " && ls scripts/*.lua"):gmatch("[^\n]+") do
    t.ok(next((laid_out(example(path)))), path)
  end
end)

t.test("nesting, marks, conditions and the kinds of change", function()
  local objects, edges = laid_out(example("scripts/guard.lua"))
  t.eq({ holds(objects.alert, objects.chase), holds(objects.alert, objects.patrol) }, { true, false })
  t.eq(objects.dead.peripheries, "2")
  t.eq({ edges["when dist < 30"].from, edges["when dist < 30"].lhead }, { objects.patrol, objects.alert.name })
  local to, push, pop = edges["when dist < 2"], edges["on hit / hp -= event.damage push"], edges["after 0.5 s"]
  t.eq({ to.style, push.style, pop.style }, { nil, "dashed", "dashed" })
  t.eq({ push.from, push.to, pop.to }, { objects["any state"], objects.stunned, objects.pop })
end)

t.test("regions, history and steps", function()
  local objects = laid_out(example("scripts/character.lua"))
  t.contains(objects.weapon.style, "dashed")
  t.ok(not objects.standing.style:find("dashed"))
  t.ok(holds(objects.movement, objects["H last stance"]))
  objects = laid_out(example("scripts/dialogue.lua"))
  t.eq({ objects.say.style, objects.click.style }, { "filled", "rounded,filled" })
end)

t.test("a diagram reads from its start, and a frame's labels lie outside it", function()
  local objects, edges = laid_out(example("scripts/platformer.lua"))
  local function x_of(place) return tonumber(place:match("^[^,]*")) end
  local landing = edges["when on_ground and vy <= 0"]
  t.ok(x_of(objects.idle.pos) < x_of(objects.running.pos) and x_of(objects.running.pos) < x_of(objects.rising.pos))
  t.ok(tonumber(objects.grounded.bb:match("^.-,.-,(.-),")) < x_of(landing.lp))
  t.ok(x_of(landing.lp) < x_of(objects.airborne.bb))
  t.eq({ landing.dir, landing.ltail, landing.lhead }, { "back", objects.grounded.name, objects.airborne.name })
end)

t.test("Lua functions show as written, with what they ask of their own machine", function()
  local objects, edges = laid_out(assert(fsm.load(shell.write(folder .. "/functions.lua", [[
    local fsm = require "stackfsm"; local state = fsm.state
    local function is_hurt(guard) return guard.hp < 20 end
    return fsm.chart "c" {
      state "a" {
        { when = is_hurt, to = "b" },
        { when = function(guard) return guard:sees() --[=[ how far? ]=] end, action = function() x = 1 end, to = "b" },
        { when = function() return 1 end, to = "b" }, { on = "e", when = function() return 2 end, to = "b" },
        exit = function(guard, self)
          if guard.friend then guard.friend:go("a") end
          self:push { "c", { "d", { name = "a" } } }
        end,
      },
      state "b" { routine = function(_, m) m:call "c" end }, state "c" {}, state "d" {},
    }]]))))
  for _, label in ipairs { "when is_hurt()", "when guard:sees() / x = 1", "when function at functions.lua:7" } do
    t.eq(t.ok(edges[label], label).to, objects.b)
  end
  t.eq({ edges["call() in routine"].to, edges["push() in exit"].to }, { objects.c, objects.d })
  t.eq(edges["go() in exit"], nil)
end)

t.test("a scenario is a map of its labels, with its choices, jumps and calls", function()
  shell.write(folder .. "/other.ks", "*sub\n[return]")
  local objects, edges = laid_out(assert(require("stackfsm.story").chart(shell.write(folder .. "/main.ks", [[
*gate|The gate
[glink text="Go&nbsp;in <now>" target=*hall][s]
*hall
[call storage=other.ks target=*sub][jump target=*gate cond="1 < 2"][s] ]]))), { scenario = true })
  t.eq(drawn_text(objects["*gate"]), "*gate The gate")
  t.eq({ edges["Go in <now>"].from, edges["Go in <now>"].to }, { objects["*gate"], objects["*hall"] })
  t.eq({ edges.call.to, edges["if 1 < 2"].to }, { objects["*sub"], objects["*gate"] })
  t.ok(holds(objects["other.ks"], objects["*sub"]))
end)

t.test("a part is a frame with its chart's name, and what a state declares is written in it", function()
  local gun = fsm.chart "gun" { vars = { ammo = 6 }, fsm.state "ready" { { on = "fire", to = "cooling" } },
    fsm.state "cooling" { { every = 0.5, action = "ammo += 1" }, { when = "ammo > 5", held = 2, to = "ready" } } }
  local objects, edges = laid_out(fsm.chart "mech" {
    fsm.state "left" { use = gun, connect = { fire = "shoot" }, tags = { "armed" }, buffer = { shoot = 0.1 } },
    fsm.state "rest" { defer = { "shoot" }, routine = "wait(1); call('left')" } })
  t.contains(drawn_text(objects["left : gun"]), "tags: armed", "vars: ammo = 6", "connects fire = shoot",
    "buffers shoot for 0.1 s")
  t.ok(holds(objects["left : gun"], objects.ready))
  t.contains(drawn_text(objects.cooling), "every 0.5 s: ammo += 1")
  t.contains(drawn_text(objects.rest), "routine: wait(1)", "defers shoot")
  t.eq({ edges["when ammo > 5 held 2 s"].to, edges["push() in routine"].from }, { objects.ready, objects.rest })
end)

t.test("names stay text in DOT", function()
  local objects, edges = laid_out(example("tests/tools/awkward.lua"))
  for _, name in ipairs { 'say "hi" \\N \\', "a --> b", "end", "two\\nlines \\x1B[31m \\xFF" } do
    t.ok(objects[name], name)
  end
  t.ok(edges["on ]]>|--|"])
end)

t.test("Mermaid has the same shapes and arrows, and no punctuation of the user's", function()
  t.contains(example("scripts/guard.lua"):graph("mermaid"), "flowchart LR\n", 'subgraph s2 ["<b>alert</b>"]',
    's1 -->|"when dist #60; 30"| s2', "any0 ==>|", 's6 -.-o|"after 0.5 s"| pop6',
    's7((("<b>dead</b>")))')
  local awkward = example("tests/tools/awkward.lua"):graph("mermaid")
  t.contains(awkward, "say #34;hi#34; #92;N #92;", "a #45;#45;#62; b", "待機", "#36;#8288;#36;", "two#92;#8288;n",
    "| initial2\n")
  for label in awkward:gmatch('"(.-)"') do
    t.eq(label:gsub("</?b>", ""):gsub("<br>", ""):gsub("#%d+;", ""):match("[<>`%%$#*|\\\n]"), nil, label)
  end
end)

t.test("Mermaid is not given a line that it would take for a direction", function()
  local chart = fsm.chart "c" { fsm.state "direction LR" { { on = "direction TB", to = "direction LR" } } }
  t.contains(chart:graph("mermaid"), "<b>directio#110; LR</b>", "on directio#110; TB")
end)

t.test("an unknown format, and a missing Graphviz, are named", function()
  t.raises(function() example("scripts/door.lua"):graph("png") end, "'png'", "'svg'")
  local host = shell.run("command -v " .. shell.stackfsm:match("^'.-'")):gsub("\n", "")
  local output, status = shell.run(("cd %s && PATH=/nonexistent %s lua/bin/stackfsm graph %s")
    :format(shell.quote(t.root), shell.quote(host), "scripts/door.lua --format svg"))
  t.contains(output, "package graphviz")
  t.eq(status, 1)
end)

t.done()
