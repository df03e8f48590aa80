local fsm = require "stackfsm"
local novel = require "stackfsm.novel"
local scenarios = require "scenarios"
local t = require "harness"
local open, click, choose, view = scenarios.open, scenarios.click, scenarios.choose, novel.view

t.test("l keeps the page, and p, cm and er clear it", function()
  local m = open("#Io:sad\na[l]b[r]c[p]\n#\nd[cm]e[l]f[er]g[p]")
  t.eq(view(m), {
    number = 1, speaker = "Io", face = "sad", text = "a", rest = "", choices = {}, waiting = "line", skipping = false,
    can_go_back = false, id = novel.lines(m)[2].id,
  })
  t.eq({ click(m), view(m).waiting }, { "ab\nc", "page" })
  t.eq({ click(m), view(m).speaker }, { "e" })
  t.eq(click(m), "g")
  t.eq({ click(m), m:done() }, { "", true })
end)

t.test("the typewriter keeps its speed over any frames", function()
  local m = open("abcdefgh[p]", 10)
  t.eq({ view(m).text, view(m).rest, view(m).waiting }, { "", "abcdefgh", "text" })
  for _ = 1, 30 do m:update(0.01) end
  t.eq(view(m).text, "abc")
  m:update(60)
  t.eq({ view(m).text, view(m).waiting }, { "abcdefgh", "page" })
end)

t.test("the typewriter never splits a character", function()
  local characters = { "a", "あ", "e\204\129", "か\227\130\153", "👩‍👩‍👧", "👍🏽", "🇯🇵", "🇫🇷", "❤️", "कि", "ｶﾞ", "𠮷" }
  local m = open(table.concat(characters) .. "[p]", 1)
  for count = 1, #characters do
    m:update(1)
    t.eq(view(m).text, table.concat(characters, "", 1, count))
  end
end)

t.test("one click completes up to the next wait, and the next advances", function()
  local m = open("one [emb exp=2][r]three[p]four[p]", 1)
  t.eq({ click(m), view(m).waiting }, { "one 2\nthree", "page" })
  t.eq({ click(m), view(m).rest }, { "", "four" })
end)

t.test("wait takes milliseconds", function()
  local m = open("a[wait time=500]b[wait time=&0]c[s]")
  m:update(0.49)
  t.eq({ view(m).text, view(m).waiting, novel.click(m) }, { "a", "time", false })
  m:update(0.01)
  t.eq(view(m).text, "ab")
  m:update()
  t.eq({ view(m).text, view(m).waiting }, { "abc", "stop" })
  t.raises(function() open("[wait time=soon]") end, "milliseconds", "'soon'")
end)

local FORK = [[
Which?[r]
[link target=*a]The [emb exp="'left'"] &amp; up[endlink][r]
[glink text="&nbsp;A&nbsp;&lt;b&gt; &#x3042;&#12354; &bogus; &#10;" target=b storage=""][l]
[s]
*a
left[p][s]
*b
right[p][s]
]]

t.test("choices gather until s blocks", function()
  local m = open(FORK)
  t.eq({ view(m).choices, novel.choose(m, 1) }, { {}, false })
  t.eq(click(m), "Which?\n")
  t.eq(view(m).choices, { "The left & up", " A <b> ああ &bogus; &#10;" })
  t.eq({ novel.click(m), novel.choose(m, 0), novel.choose(m, 3), novel.choose(m, -1) }, { false, false, false, false })
  t.eq({ choose(m, 2), view(m).choices, m:stack() }, { "right", {}, { "story", "novel.page" } })
end)

t.test("a host may send the events itself", function()
  local m = open(FORK)
  m:send("click")
  m:update()
  m:send("choose", { index = 1 })
  m:update()
  t.eq(m.vars["page.text"], "left")
end)

t.test("a choice leads to the file that it was written in", function()
  local m = open { ["main.ks"] = "[call storage=b.ks][s]\n*x\nmain[s]",
    ["b.ks"] = "[glink text=go target=x][return]\n*x\nb[s]" }
  t.eq(choose(m, 1), "b")
end)

t.test("the backlog has what was said and chosen", function()
  local m = open("#A\none[l] two\n#B\nthree[p]four[glink text=Yes target=y][s]\n*y\n#\nend[s]")
  click(m, 2)
  choose(m, 1)
  t.eq(novel.backlog(m), {
    { speaker = "A", text = "one two" }, { speaker = "B", text = "three" }, { speaker = "B", text = "four" },
    { text = "Yes", choice = true }, { text = "end" },
  })
end)

t.test("stepping back undoes pages, choices and variables, but not sf", function()
  local m = open([[
one[p][eval exp="f.n += 1; tf.n += 1; sf.n += 1"]two[l]more[glink text=Go target=x][s]
*x
[eval exp="f.n += 1; tf.n += 1; sf.n += 1"]three[l]on[p]
]])
  t.eq(novel.back(m), false)
  click(m, 2)
  choose(m, 1)
  t.ok(view(m).can_go_back and novel.back(m))
  t.eq({ view(m).text, view(m).choices }, { "twomore", { "Go" } })
  t.eq({ m.vars["f.n"], m.vars["tf.n"], m.vars["sf.n"] }, { 1, 1, 2 })
  t.eq(choose(m, 1), "three")
  t.ok(novel.back(m) and novel.back(m))
  m:update()
  t.eq({ view(m).text, view(m).can_go_back, novel.backlog(m) }, { "one", false, { { text = "one" } } })
  t.eq(click(m), "two")
end)

t.test("a long reading keeps the latest pages", function()
  local m = open("*a\n[eval exp='f.n += 1'][emb exp=f.n][p][jump target=a]")
  click(m, 5000)
  for _ = 1, 100 do t.ok(novel.back(m)) end
  t.eq(view(m).text, "4901")
  t.ok(#novel.backlog(m) > 1000 and #novel.backlog(m) < 4000)
end)

local function skip_on(m)
  novel.skip(m)
  for _ = 1, 50 do m:update() end
end

t.test("skipping drops waits but never commands, and stops at unread text", function()
  local source = "a[l]b[wait time=9000][ring][p]c[p]d[p]"
  local extra = { vars = { rings = 0 }, fsm.state "@ring" { run = "rings += 1" } }
  local first = open(source, 0, extra)
  click(first)
  first:update(9)
  click(first)
  local m = scenarios.novel(source, 1, extra):new()
  novel.remember(m, novel.memory(first))
  m.vars["sf.text_speed"] = 1
  skip_on(m)
  t.eq({ view(m).text, view(m).rest, view(m).skipping, m.vars.rings }, { "", "d", false, 1 })
end)

t.test("skipping stops at choices, and knows each use of a macro apart", function()
  local m =
    open("[macro name=say][emb exp=mp.a][p][endmacro]\n*t\n[say a=1][glink text=x target=t][glink text=y target=u][s]\n"
    .. "*u\n[say a=2][say a=3]")
  click(m)
  choose(m, 1)
  skip_on(m)
  t.eq({ view(m).waiting, view(m).skipping }, { "choice", false })
  choose(m, 2)
  skip_on(m)
  t.eq(view(m).text, "3")
end)

t.test("the memory has sf and read marks, and nothing else", function()
  local source = "[eval exp='sf.runs += 1; f.a = 1']a[p]"
  local memory = novel.memory(open(source))
  t.eq({ memory.vars, #memory.read }, { { ["sf.runs"] = 1, ["sf.text_speed"] = 0 }, 1 })
  local m = scenarios.novel(source):new()
  novel.remember(m, memory)
  m:update()
  t.eq(m.vars["sf.runs"], 2)
  novel.remember(m, { vars = { ["sf.text_speed"] = "fast", ["sf.gone"] = { 1 }, ["f.a"] = 9 }, read = {} })
  t.eq({ novel.memory(m).vars, m.vars["f.a"] }, { { ["sf.runs"] = 2, ["sf.text_speed"] = 0, ["sf.gone"] = { 1 } }, 1 })
  m:reload(scenarios.novel("a[p]"))
  t.eq(novel.memory(m).vars["sf.runs"], 2)
  m:reload(scenarios.novel("a[p]\n[emb exp='sf.runs + sf.gone[0]'][p]"))
  t.eq(click(m, 2), "3")
  t.raises(function() novel.remember(m, {}) end, "not a novel's memory")
end)

t.test("a full page waits, and then turns by itself", function()
  local half = ("x"):rep(16384)
  local m = open(half .. "\n" .. half .. "\nover[r]" .. half .. half .. "[r][l]")
  t.eq({ #view(m).text, view(m).waiting }, { 32768, "page" })
  t.eq({ click(m), #click(m), click(m), view(m).waiting }, { "over\n", 32768, "\n", "line" })
end)

t.test("choices hold at their limits, and are refused past them", function()
  local function menu(count, text) return "*a\n" .. ("[glink target=a text=%s]"):format(text):rep(count) .. "[s]" end
  t.eq(#view(open(menu(1000, "x"))).choices, 1000)
  t.raises(function() open(menu(1001, "x")) end, "main.ks:2: past the limit of 1000 choices")
  local room = 32768 - #"\nmain.ks\na\n"
  t.eq(#view(open(menu(1, ("x"):rep(room)))).choices[1], room)
  t.raises(function() open(menu(1, ("x"):rep(room + 1))) end, "32768 bytes of choices")
  t.raises(function() open("*a\n[link target=a]" .. ("x"):rep(room + 1)) end, "32768 bytes of choices")
end)

t.test("a choice may lead to a label with a long name", function()
  local label = ("l"):rep(3000)
  t.eq(choose(open(("[glink target=%s][s]\n*%s\nhere[s]"):format(label, label)), 1), "here")
end)

t.test("members of a crowd each have their own page, marks and way back", function()
  local crowd = scenarios.novel("a[p]b[p]c[p]"):crowd()
  local one, other = crowd:spawn(), crowd:spawn()
  novel.remember(other, { vars = {}, read = { "x" } })
  crowd:update()
  novel.click(one)
  crowd:update()
  t.eq({ view(one).text, view(other).text, novel.memory(other).read[1] }, { "b", "a", "x" })
  t.eq({ novel.back(one), novel.back(other), view(one).text }, { true, false, "a" })
end)

t.test("a callback's step back is queued", function()
  local m = open("a[p]b[p]c[p]", 0, { { on = "wheel", action = function(_, machine) novel.back(machine) end } })
  click(m, 2)
  m:send("wheel")
  t.eq(view(m).text, "b")
end)

t.test("a menu may cover any wait, and the page is as it was", function()
  local m = open("abcd[p]", 1, { fsm.state "menu" { { on = "close", pop = true } } })
  m:update(1)
  m:push("menu")
  m:update(10)
  t.eq({ novel.click(m), view(m).text }, { false, "a" })
  m:send("close")
  t.eq(click(m), "abcd")
end)

t.test("a jump from the host ends the wait", function()
  local m = open("a[glink text=x target=b][s]\n*b\nb[l]")
  m:jump("b")
  m:update()
  t.eq({ view(m).text, view(m).choices, view(m).waiting }, { "b", {}, "line" })
end)

t.test("a chart's own tag replaces the ready one", function()
  local m = open("a[wait time=9000]b[s]", 0, { fsm.state "@wait" { run = "" } })
  t.eq(view(m).text, "ab")
end)

t.test("mistakes in using the module are named", function()
  t.raises(function() view(fsm.chart "c" { fsm.state "a" {} }:new()) end, "novel's states")
  t.raises(function() novel.states { sped = 1 } end, "speed")
  t.raises(function() scenarios.novel("", -1) end, "'speed'")
  t.raises(function() fsm.chart "c" { fsm.state "a" { novel.states {} } } end, "the chart's own list")
  t.raises(function() scenarios.novel("", 0, { novel.states() }) end, "once")
  local m = open("a[p]")
  m:close()
  t.raises(function() view(m) end, "closed")
end)

t.done()
