local fsm = require "stackfsm"
local scenarios = require "scenarios"
local shell = require "shell"
local t = require "harness"
local state = fsm.state

local function plays(source, ...) t.eq((scenarios.play(source)), { ... }) end

local function refused(files, ...)
  t.raises(function() scenarios.chart(files) end, ...)
end

t.test("jumps, with or without the star", function()
  plays("[jump target=*b]\n*a\na[jump target=c storage='']\n*b\nb[jump target=a]\n*c\nc", "b", "a", "c")
  refused("[jump target=*gaet]\n*gate", "main.ks:1: [jump]: no label '*gaet' in 'main.ks' (did you mean '*gate'?)")
  refused("[jump target='']", "needs a target or a storage")
  refused("[call target=f.next]", "write '&f.next'")
end)

t.test("calls return, also at the end of a file", function()
  plays({
    ["main.ks"] = "[call storage=lib/a.ks target=*x]1[call storage='lib\\a.ks' target='']2[call target=s]no\n*s\n"
      .. "[return target=e]\n*e\n3",
    ["lib/a.ks"] = "top[call storage=b.ks][return]\n*x\nx[return]",
    ["b.ks"] = "b",
  }, "x", "1", "top", "b", "2", "3")
  t.raises(function() scenarios.play("\n[return]") end, "main.ks:2: this [return] has no [call]")
end)

t.test("calls that never return meet a limit, unless they are cleared", function()
  local loop = "*a\n[eval exp='f.n += 1']%s[call target=a cond='f.n <= %d'][clearstack]"
  t.eq(select(2, scenarios.play(loop:format("", 1000))).vars["f.n"], 1001)
  t.raises(function() scenarios.play(loop:format("", 1001)) end, "limit of 1000 calls")
  scenarios.play("[macro name=c][clearstack][endmacro]\n" .. loop:format("[c]", 2000))
end)

t.test("storage stays inside the first file's folder", function()
  for _, name in ipairs { "../x.ks", "a/../../x.ks", "/x.ks", "c:x.ks", "..\\x.ks", ".. /x.ks" } do
    refused({ ["main.ks"] = "[jump storage='" .. name .. "']", [name] = "x" }, "outside the scenario's folder")
  end
  plays({ ["main.ks"] = "[jump storage=./a/..//x.ks]", ["x.ks"] = "x" }, "x")
  refused("\n[glink storage=gone.ks]", "main.ks:2: [glink]: cannot read gone.ks")
end)

t.test("if, elsif and else", function()
  local source = "[eval exp='f.n = %d'][if exp='f.n == 1']a[elsif exp='f.n == 2']b[if exp=false]no[endif]"
    .. "[elsif exp='f.n == 3']c[else]d[endif]."
  for n, letter in ipairs { "a", "b", "c", "d" } do plays(source:format(n), letter, ".") end
  plays("[a cond=false][b cond='1 < 2' x=1][c cond='' y=1]", "[b x=1]", "[c y=1]")
end)

t.test("nothing is evaluated ahead", function()
  local extra = { vars = { keys = 0 }, state "@give" { run = "keys += data.n" } }
  t.eq((scenarios.play("[emb exp=keys][give n=2][emb exp=keys][t n=&keys]", extra)), { "0", "2", "[t n=&2]" })
end)

t.test("an eval's push runs before the next command", function()
  local extra = { state "aside" { run = function(log) log[#log + 1] = "aside" end } }
  t.eq((scenarios.play("a[eval exp=\"push('aside')\"]b", extra)), { "a", "aside", "b" })
end)

t.test("writers' variables are declared by being assigned anywhere", function()
  local log, m = scenarios.play([[
[emb exp="f.n .. '/' .. tf.s"][emb exp=sf.b][emb exp=f.copy]
[eval exp="f.copy = tf.s"][eval exp="f.n += 1.5; tf.s = 'x' sf.b = f.n > 1"]
[macro name=m][eval exp="f.name = mp.a; f.count = tonumber(mp.b)"][endmacro][m a=Io b=4]
]], { { when = "f.n > 100", action = "f.n = 0" } })
  t.eq(log, { "0/", "false" })
  t.eq({ m.vars["f.n"], m.vars["tf.s"], m.vars["sf.b"], m.vars["f.name"], m.vars["f.count"] },
    { 1.5, "x", true, "Io", 4 })
  t.eq((scenarios.play("[emb exp=f.a][eval exp='f.a = 1']", { vars = { ["f.a"] = 7 } })), { "7" })
end)

t.test("macros take attributes", function()
  plays([[
[macro name=m][t a=%a b=%b|none c=%c d=&mp.a+1][emb exp=mp.a][inner * a=own][t after=%a][endmacro]
[m a=1 z=&2]
[macro name=inner][u *][endmacro]
]], "[t a=1 b=none d=&2]", "1", "[u a=own z=&2]", "[t after=1]")
  plays("[macro name=say]\n#%who\n[emb exp=mp.what][endmacro][say who=Io what=hi]", "Io: hi")
end)

t.test("a macro may lead to labels and files that only its use names", function()
  local files = {
    ["main.ks"] = "[call storage=lib.ks][go to=*here]no\n*here\n[far storage=far.ks]",
    ["lib.ks"] = "[macro name=go][jump target=%to][endmacro][macro name=far][jump *][endmacro]",
    ["far.ks"] = "far",
  }
  plays(files, "far")
  t.eq(scenarios.findings(files, "warning"), {})
  files["main.ks"] = "[call storage=lib.ks]\n[go to=*there]"
  refused(files, "main.ks:2: [go]: no label '*there'")
end)

t.test("a jump out of an if or a macro leaks nothing", function()
  local _, m = scenarios.play([[
[macro name=again][if exp="f.n < 3000"][jump target=top][endif][endmacro]
[macro name=outer][again][endmacro]
*top
[eval exp="f.n += 1"][outer x=1]
]])
  t.eq(m.vars["f.n"], 3000)
end)

t.test("a computed target is checked when it is reached", function()
  local source = "[eval exp=\"f.to = '%s'\"]\n[jump target=&f.to]skipped\n*a\na"
  plays(source:format("*a"), "a")
  local m = scenarios.chart(source:format("*b")):new()
  t.raises(function() m:update() end, "main.ks:2: [jump]: no label '*b'")
  m:update()
  t.eq(m.context, { "skipped", "a" })
  t.raises(function() scenarios.play("[jump storage=&'x.ks']") end, "cannot read x.ks")
  t.raises(function() scenarios.play("[jump storage=&'x'+'.ks']") end, "'x.ks' is not in the scenario")
end)

t.test("a failing expression names its line, and the story goes on", function()
  local m = scenarios.chart("a\n[t x=&random(3,mp.a)]b"):new()
  t.raises(function() m:update() end, "main.ks:2:", "random")
  m:update()
  t.eq(m.context, { "a", "b" })
end)

t.test("an endless loop meets the budget", function()
  t.raises(function() scenarios.play("*a\n[jump target=a]", { budget = 500 }) end, "budget", "'story'")
end)

t.test("tags and text need states", function()
  local function declare(source)
    return function()
      fsm.chart "c" { state "s" { scenario = "a.ks", read = function() return source end }, state "@bg" {} }
    end
  end
  t.raises(declare("[bg]\n[gb]"), "a.ks:2: [gb] is no macro", "'@gb' or '@*'", "did you mean [bg]")
  t.raises(declare("hello"), "a.ks:1:", "'@text'")
  t.raises(function() fsm.chart "c" { state "s" { scenario = "a.ks", run = "" } } end, "'scenario'", "'run'")
  t.raises(function() fsm.chart "c" { state "p" { state "s" { scenario = "a.ks" } } } end, "top-level")
  t.raises(function() fsm.chart "c" { state "s" { scenario = "no-such.ks" } } end, "cannot read", "no-such.ks")
  t.raises(function() fsm.chart "c" { state "s" { scenario = "a.ks", read = function() error("torn") end } } end,
    "torn")
end)

t.test("labels push @label, and text has a face and an id", function()
  local seen = {}
  local function note(_, _, data) seen[#seen + 1] = data end
  fsm.chart "c" {
    state "s" { scenario = "a.ks", read = function() return "*gate|The gate\n#Io:sad\nhi\nhi" end },
    state "@label" { run = note },
    state "@text" { run = note },
  }:new():update()
  t.eq(seen[1], { name = "gate", title = "The gate", file = "a.ks" })
  t.eq({ seen[2].speaker, seen[2].face, seen[2].id:match("^a%.ks%*gate:") }, { "Io", "sad", "a.ks*gate:" })
  t.ok(seen[2].id ~= seen[3].id)
end)

t.test("m:jump unwinds to the scenario and redirects it", function()
  local files = { ["main.ks"] = "[call storage=b.ks]back", ["b.ks"] = "[hold]no\n*x\nx[return]" }
  local m = scenarios.chart(files, { state "@hold" {}, state "menu" {} }):new()
  m:update()
  m:push("menu")
  local trace = t.watch(m, "exit resume")
  t.raises(function() m:jump("*y") end, "no label '*y' in 'b.ks'")
  t.eq(m:where(), { file = "b.ks", label = "", line = 1, moved = false })
  m:jump("x")
  trace:expect("exit menu", "exit @hold")
  m:update()
  t.eq(m.context, { "x", "back" })
  t.eq(m:where(), nil)
  t.raises(function() m:jump("x") end, "no scenario")
end)

t.test("a callback's jump is queued, and a bad label is an error at the call", function()
  local function button(log, m, data)
    log[#log + 1] = tostring(pcall(m.jump, m, data.target))
  end
  local log = scenarios.play("[button target=gone][button target=*b]a\n*b\nb", { state "@button" { run = button } })
  t.eq(log, { "false", "true", "b" })
end)

t.test("a push may name the label to start at, and the state under it resumes at the end", function()
  local m = scenarios.chart("a\n*b\nb", { initial = "map", state "map" {} }):new()
  m:push("story", { label = "b" })
  m:update()
  t.eq({ m.context, m:stack() }, { { "b" }, { "map" } })
end)

t.test("a watcher that looks at positions changes nothing", function()
  local m = scenarios.chart("[macro name=m][t *][n][t a=%a][endmacro][macro name=n]x[endmacro][m a=1]y"):new()
  m:watch(function() end)
  m:update()
  t.eq(m.context, { "[t a=1]", "x", "[t a=1]", "y" })
end)

t.test("observers are told of the commands that push no state", function()
  local m =
    scenarios.chart("[eval exp='f.n = 1']a[t]\n[if exp='f.n > 1'][endif][t cond=false][jump target=x]\n*x"):new()
  local told = {}
  m:observe(function(kind, name, fields)
    if kind == "command" then told[#told + 1] = { name, fields.line, fields.code, fields.holds } end
  end)
  m:update()
  t.eq(told, { { "eval", 1, "f.n = 1" }, { "if", 2, "f.n > 1", false }, { "t", 2, "false", false }, { "jump", 2 } })
end)

t.test("members of a crowd each have their own place", function()
  local crowd = scenarios.chart("[if exp='n == 1']one[else]other[endif]", { vars = { n = 0 } }):crowd()
  local a, b = crowd:spawn { vars = { n = 1 } }, crowd:spawn()
  crowd:update()
  t.eq({ a.context, b.context }, { { "one" }, { "other" } })
end)

t.test("the description has labels, links and warnings", function()
  local source = "[macro name=m][endmacro]\n[macro name=m][endmacro]\n*a|A\n[link target=b]Go[endlink][s]\n*b\n"
    .. "[if exp='1 < 2'][call target=b][endif]\n*c"
  local found = scenarios.describe(source)
  t.eq(found.labels[2], { file = "main.ks", line = 3, name = "a", title = "A" })
  local links = {}
  for index, link in ipairs(found.links) do
    links[index] = { link.kind, link.from, link.to, link.text or link.condition }
  end
  t.eq(links, { { "choice", 2, 3, "Go" }, { "call", 3, 3, "1 < 2" }, { "next", 1, 2 }, { "next", 3, 4 } })
  t.eq(scenarios.findings(source, "warning"), {
    "main.ks:2: the macro [m] is defined twice; once this line has run, it replaces the one at main.ks:1",
    "main.ks:7: no jump, call or choice names the label '*c'",
  })
end)

t.test("a script's scenario is beside it, and a restricted script can reach no other folder", function()
  local folder = shell.scratch("scenario folder")
  shell.run("mkdir " .. shell.quote(folder .. "/game"))
  shell.write(folder .. "/game/物語.ks", "inside[s]")
  shell.write(folder .. "/outside.ks", "outside[s]")
  local script = [[local fsm, novel = require "stackfsm", require "stackfsm.novel"
    return fsm.chart "c" { fsm.state "s" { scenario = %q }, novel.states { speed = 0 } }]]
  local function load(name, options)
    return fsm.load(shell.write(folder .. "/game/c.lua", script:format(name)), options)
  end
  local function text_of(chart, problem)
    local m = assert(chart, problem):new()
    m:update()
    return m.vars["page.text"]
  end
  t.eq(text_of(load("物語.ks")), "inside")
  t.contains(select(2, load("../outside.ks")), "restricted")
  t.contains(select(2, load(folder .. "/outside.ks")), "restricted")
  t.contains(select(2, fsm.load_string(script:format("README.md"))), "restricted")
  t.eq(text_of(load("../outside.ks", { env = _G })), "outside")
  t.eq(text_of(load(folder .. "/outside.ks", { env = _G })), "outside")
  shell.run(("cd %s/game && ln -s ../outside.ks out.ks && ln -s .. up && ln -s 物語.ks in.ks")
    :format(shell.quote(folder)))
  t.eq(text_of(load("in.ks")), "inside")
  t.eq(text_of(load("out.ks", { env = _G })), "outside")
  for _, name in ipairs { "out.ks", "up/outside.ks" } do
    t.contains(select(2, load(name)), "symbolic link")
    shell.write(folder .. "/game/jump.ks", "@jump storage=" .. name)
    t.contains(select(2, load("jump.ks", { env = _G })), "symbolic link")
  end
  local archive =
    { ["game/c.lua"] = script:format("a.ks"), ["game/a.ks"] = "[jump storage=b.ks]", ["game/b.ks"] = "b[s]" }
  t.eq(text_of(fsm.load("game/c.lua", { read = function(name) return archive[name] end })), "b")
end)

t.done()
