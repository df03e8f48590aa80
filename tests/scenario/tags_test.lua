-- The tags and variables of KAG and TyranoScript that a scenario runs itself, and the warnings about them.
local fsm = require "stackfsm"
local json = require "dkjson"
local scenarios = require "scenarios"
local shell = require "shell"
local story = require "stackfsm.story"
local t = require "harness"

local function plays(source, ...) t.eq((scenarios.play(source)), { ... }) end

local function warns(source, ...)
  t.eq(scenarios.findings(source), {})
  local warnings, expected = scenarios.findings(source, "warning"), { ... }
  t.eq(#warnings, #expected, table.concat(warnings, "\n"))
  for index, part in ipairs(expected) do t.contains(warnings[index], part) end
end

t.test("a mistake in a macro is an error only if the story uses it", function()
  local macros = "[macro name=inner][if exp='1 +'][endif][oops\n[endmacro][macro name=outer][inner][endmacro]"
  warns(macros, "main.ks:1: [oops is not closed", "(in the macro [inner], which nothing uses)")
  plays(macros .. "a", "a")
  t.eq(#scenarios.findings(macros .. "[outer]"), 2)
end)

t.test("a variable may be unset, change its type, and hold lists", function()
  local log, m = scenarios.play([[
[if exp="sf.cleared == true"]again[else]first[endif][emb exp=f.never]
[if exp="f.name == undefined"][eval exp="f.name = 'Io'"][endif][emb exp=f.name]
[eval exp="f.a = 1"][eval exp="f.a = f.a + 'x'"][emb exp=f.a]
]])
  t.eq(log, { "first", "Io", "1x" })
  t.eq({ m.vars["sf.cleared"], m.vars["f.never"] }, {})
end)

t.test("lists and objects in variables are saved, rewound, and read and set by the host", function()
  local chart = scenarios.chart("[eval exp=\"f.bag = ['key']; f.who = { hp: 1 / 0 }\"][hold]"
    .. "[eval exp=\"f.bag.push('map')\"][emb exp='f.bag.join()']", { fsm.state "@hold" { { on = "go", pop = true } } })
  local m = chart:new()
  m:update()
  local snapshot, save = m:snapshot(), json.decode(json.encode(m:save()))
  m:send("go")
  m:update()
  t.eq(m.vars["f.bag"], { "key", "map" })
  m:restore(snapshot)
  t.eq({ m.vars["f.bag"], chart:restore(save).vars["f.who"] }, { { "key" }, { hp = math.huge } })
  local given = { "rope" }
  m.vars["f.bag"], m.vars["f.who"] = given, nil
  given[1] = "changed"
  m:send("go")
  m:update()
  t.eq({ m.context, m.vars["f.who"] }, { { "key,map", "rope,map" } })
end)

t.test("a name with no prefix is a variable if the story both sets and reads it", function()
  plays("[eval exp='mood = 2'][emb exp=mood]", "2")
  t.contains(scenarios.findings("[eval exp='mood = 2']")[1], "no variable 'mood'")
end)

t.test("an iscript is run if it can be", function()
  plays("[iscript]\n; as in TyranoScript\n// note\nif (sf.seen) {} else { sf.seen = {}; }\n"
    .. "sf.seen['a'] = 50;\n[endscript][emb exp=sf.seen.a]", "50")
  plays("[macro name=m][iscript]mp.to = '*' + mp.id[endscript][t a=%to][endmacro][m id=x][iscript]mp.a = 1[endscript]",
    "[t a=*x]")
end)

t.test("a script that cannot be run is passed over only if it sets none of the story's variables", function()
  for _, body in ipairs { "$('.a').text(f.n)", "tf.system.backlog.splice(TG.n)", "// f.n = 1\nalert('f.n = 2')" } do
    local source = "[eval exp='f.n = f.n'][iscript]" .. body .. "[endscript]"
    warns(source, "is passed over")
    t.contains(scenarios.play(source)[1], "[iscript body=")
  end
  for _, body in ipairs {
    "f.n = window.x", "if (TG.x) f['n']++", "f.n.push(new Date())", "TG.stat.f.n += 1", "f[document.x] = 1",
    "delete f.n; alert()", "f.n[0].a = nothing()",
  } do
    local source = "[emb exp=f.n]\n[iscript]" .. body .. "[endscript]"
    warns(source, "playing stops here")
    t.raises(function() scenarios.play(source) end, "main.ks:2: this [iscript] ", "cannot be run")
  end
end)

t.test("an expression that needs the engine is refused where the story depends on it", function()
  plays("[eval exp='kag.fore.base.visible = 1'][bg storage=&TG.x time=1]a", "[bg time=1]", "a")
  t.raises(function() scenarios.play("[if exp='TG.x'][endif]") end, "main.ks:1:", "it uses 'TG'")
  t.raises(function() scenarios.play([[[eval exp="&'f.' + 'a = 1'"] ]]) end, "put together")
end)

t.test("a chart's own state takes over a tag that is not reserved", function()
  local function note(log, _, data) log[#log + 1] = data.body or data.text or "own" end
  local extra =
    { fsm.state "@iscript" { run = note }, fsm.state "@ch" { run = note }, fsm.state "@clearvar" { run = note } }
  t.eq((scenarios.play("[eval exp='f.a = 1'][iscript]f.a = 2[endscript][clearvar][emb exp=f.a][ch text=c]", extra)),
    { "f.a = 2", "own", "1", "c" })
  plays("[macro name=ch]mine[endmacro][macro name=button]too[endmacro][ch text=a][button target=gone]", "mine", "too")
end)

t.test("ignore, ch and clearstack", function()
  plays("a[ignore exp=true]b[endignore][ignore exp=0]c[endignore][ch text=d][hch text=&1+1]", "a", "c", "d", "2")
  plays("[call target=s]back[jump target=e]\n*s\n[clearstack stack=if]in[return]\n*e", "in", "back")
  t.raises(function() scenarios.play("[call target=s]\n*s\n[clearstack stack=call][return]") end, "has no [call]")
end)

t.test("clearvar and clearsysvar", function()
  local set, show = "[eval exp='f.a = 1; f.b = 2; sf.c = 3; tf.d = 4']", "[emb exp=\"f.a .. f.b .. sf.c .. tf.d\"]"
  plays(set .. "[clearvar]" .. show, "0034")
  plays(set .. "[clearsysvar]" .. show, "1204")
  plays(set .. "[clearvar exp=f.b]" .. show, "134")
end)

t.test("a macro is defined as its line runs", function()
  plays("[macro name=hi]first[endmacro][hi][macro name=hi]second[endmacro][hi][erasemacro name=hi][hi]",
    "first", "second", "[hi]")
  local source =
    "[if exp=%s][macro name=hi]Hello[hold]![endmacro][else][macro name=hi]Salut[hold]?[endmacro][endif][hi][hi]"
  for condition, expected in pairs { ["true"] = { "!", "Hello" }, ["false"] = { "?", "Salut" } } do
    local chart = scenarios.chart(source:format(condition), { fsm.state "@hold" { { on = "go", pop = true } } })
    local m = chart:new()
    m:update()
    m = chart:restore(m:save())
    m:send("go")
    m:update()
    t.eq(m.context, expected)
  end
  warns(source:format("true"))
end)

t.test("a macro may pass code in", function()
  plays([[
[macro name=set][eval exp=%exp][endmacro][macro name=all][set *][endmacro]
[macro name=maybe][if exp=%when|true][t cond=%and][emb exp=%show][endif][endmacro]
[all exp="f.n += 2"][maybe when="f.n == 2" and="f.n > 5" show="f.n * 2"][maybe show=&f.n][maybe when=&0]
]], "4", "[t]", "2")
  t.raises(function() scenarios.play("[macro name=set][eval exp=%exp][endmacro][set exp=\"&'f.a' + '=1'\"]") end,
    '"f.a=1" is not run')
end)

t.test("a macro may have labels of its own", function()
  local loop = "[macro name=count]\n*loop\n[eval exp='tf.i += 1'][emb exp='mp.a + tf.i'][again][endmacro]\n"
    .. "[macro name=again][jump target=loop cond='tf.i < 2'][endmacro]\n"
  plays(loop .. "[count a=x]end", "x1", "x2", "end")
  for _, tag in ipairs { "jump", "call" } do
    local source = loop .. "[" .. tag .. " target=loop]"
    t.contains(scenarios.findings(source)[1], "main.ks:5: the label '*loop' is inside the macro [count]")
    local m = scenarios.chart(source, nil, true):new()
    t.raises(function() m:update() end, "inside the macro [count]")
  end
end)

t.test("a character is shown by its jname", function()
  local log =
    scenarios.play("[chara_new name=mio jname='Captain Mio']\n#mio\na[chara_ptext name='']b[chara_ptext name=mio]c")
  t.eq({ log[2], log[4], log[6] }, { "Captain Mio: a", "b", "Captain Mio: c" })
end)

t.test("sleepgame comes back at awakegame", function()
  plays("[call target=s]end[jump target=e]\n*s\n[sleepgame target=menu]back[awakegame][return]\n"
    .. "*menu\n[clearstack]menu[awakegame]\n*e\n[sleepgame target=f]no\n*f\n[breakgame][awakegame]",
    "menu", "back", "end")
end)

t.test("visits counts the times that a label was passed", function()
  plays({
    ["main.ks"] = "*a\n[emb exp=\"visits('a') .. visits('*far') .. visits('b.ks*a')\"][call storage=b.ks]"
      .. "[jump target=a cond=\"visits('a') < 2\"][clearvar][emb exp=\"visits('a')\"]",
    ["b.ks"] = "*a\n*far",
  }, "100", "211", "0")
  t.contains(scenarios.findings("*gate\n[emb exp=\"visits('gaet')\"]")[1], "no label '*gaet'", "did you mean '*gate'")
  t.contains(scenarios.findings({
    ["main.ks"] = "[call storage=b.ks][call storage=c.ks][emb exp=\"visits('x')\"]", ["b.ks"] = "*x", ["c.ks"] = "*x",
  })[1], "several files")
end)

t.test("a computed storage finds the files that the story names", function()
  local files = { ["main.ks"] = "[eval exp=\"f.next = 'b.ks'\"][jump storage=&f.next]", ["b.ks"] = "b" }
  plays(files, "b")
  warns(files, "a computed 'storage' finds only")
  files["main.ks"] = "[call storage=b.ks cond=false][jump storage=\"&'b' + '.ks'\"]"
  plays(files, "b")
end)

t.test("a plugin's file is called, and nothing else outside the folder", function()
  local folder = shell.scratch("plugins")
  shell.run(("cd %s && mkdir -p scenario others/plugin/hi"):format(shell.quote(folder)))
  shell.write(folder .. "/others/plugin/hi/init.ks",
    "[eval exp='f.who = mp.who'][iscript]f.own = $('a')[endscript]"
    .. "[macro name=hi]Hi, [emb exp=f.who].[endmacro][return]")
  local path = shell.write(folder .. "/scenario/a.ks", "[plugin name=hi who=Io][plugin name=gone][hi][s]")
  local m = assert(story.chart(path, { speed = 0 })):new()
  m:update()
  t.eq(m.vars["page.text"], "Hi, Io.")
  for _, name in ipairs { "../others/../a.ks", "../others/key.txt", "../other/a.ks" } do
    t.contains(scenarios.findings("[call storage=" .. name .. "]")[1], "outside the scenario's folder")
  end
  shell.write(folder .. "/scenario/b.ks", "[call storage=../others/plugin/hi/init.ks]")
  local script = shell.write(folder .. "/scenario/c.lua",
    "local fsm = require 'stackfsm' return fsm.chart 'c' { fsm.state 's' { scenario = 'b.ks' } }")
  t.contains(select(2, fsm.load(script)), "restricted")
end)

t.test("slips are warned of", function()
  warns("[jmup][macro name=flash][endmacro][flsah][bg][font][quake][s1]", "did you mean [jump]", "did you mean [flash]")
  warns("*a\n[glink target=a cnd=1 next=1][bg cnod=1 texts=1]", "ignores 'cnd' (did you mean 'cond'?)", "'cnod'")
  warns("The rain had\nstopped.[l]\nThen[r]\nit\n_ went\n雨が\nやんだ", '"hadstopped"', '"stopped.Then"')
  warns("[eval exp='f.key = false; f.kye = true'][if exp='f.key or tf.key'][endif]",
    "nothing in the story reads 'f.kye' (did you mean 'f.key'?)", "nothing in the story sets 'tf.key' (did you mean")
  warns("[ask into=f.name][emb exp=f.name]")
  warns("[emb exp='2 ^ 3']", "'^' raises to a power")
  warns("*start\na\n*other", "'*other'")
end)

t.test("a menu that can have no choices is warned of", function()
  local function menu(choices) return "[eval exp='f.a = f.a']\n*a\n" .. choices .. "[s]" end
  warns(menu("[glink target=a cond=f.a][if exp=f.a][link target=a]x[endlink][endif]"), "main.ks:3: every choice")
  warns(menu("[glink target=a cond=f.a][glink target=a]"))
  warns(menu("[glink target=a cond=f.a][glink target=a cond=!f.a]"))
  warns(menu("[if exp=f.a][glink target=a][else][glink target=a][endif]"))
  warns(menu("[if exp=f.a][glink target=a][s][endif]"))
end)

t.test("check leaves alone the variables that the chart itself uses, and names no file of the library's", function()
  local source = "[chara_new name=a][eval exp='f.out = f.given'][iscript]f.x = f.x + $()[endscript]"
  local function codes(extra)
    local list = {}
    for _, finding in ipairs(scenarios.chart(source, extra):check()) do
      if finding.code:find("variable") or finding.code == "unused" then list[#list + 1] = finding.code end
    end
    return list
  end
  t.eq(codes(), { "unread-variable", "unset-variable" })
  t.eq(codes { { when = "f.o" .. "ut == 1", action = "f.gi" .. "ven = 2" } }, {})
end)

t.done()
