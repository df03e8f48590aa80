-- The novel's choices and fields: every kind, what taking one does, and menus in stories that have been edited.
local fsm = require "stackfsm"
local json = require "dkjson"
local novel = require "stackfsm.novel"
local scenarios = require "scenarios"
local t = require "harness"
local open, click, choose, view = scenarios.open, scenarios.click, scenarios.choose, novel.view

local ENDS = "\n*a\nA[s]\n*b\nB[s]"

local function page(m) return { view(m).text, view(m).choices } end

local function answer(m, text)
  t.ok(novel.answer(m, text))
  m:update()
  return view(m).text
end

t.test("a button or a clickable with a target is a choice, and a system button is not", function()
  local drawn = {}
  local m = open({
    ["main.ks"] = "[button graphic='title/go.png' x=5 target=a][button hint=Help storage=b.ks][clickable target=*b]"
      .. "[button role=save][button role=sleepgame storage=config.ks][button fix=true target=a]"
      .. "[button graphic=x][s]" .. ENDS,
    ["b.ks"] = "far[s]",
  }, 0, { fsm.state "@*" { run = function(_, _, tag) drawn[#drawn + 1] = tag.name end } })
  t.eq({ view(m).choices, view(m).attributes[1].x, #drawn }, { { "go", "Help", "b" }, "5", 4 })
  t.eq(choose(m, 2), "far")
  t.raises(function() open("\n[clickable storage=gone.ks]") end, "main.ks:2: [clickable]: cannot read gone.ks")
  open("[button storage=picture.png exp='?']", 0, { fsm.state "@button" { run = "" } })
end)

t.test("a choice's exp runs when it is taken, with its preexp and its macro's attributes", function()
  local source = "[macro name=pick][glink text=%n target=a preexp='mp.n * 2' exp='f.got = preexp + mp.n'][endmacro]"
    .. "[macro name=pass][link *]x[endlink][endmacro]\n[pick n=1][pick n=2][pass target=b exp='f.got = 0']"
    .. "[glink text=Stay exp='f.got = 9'][s]" .. ENDS
  for number, expected in ipairs { { "A", 3 }, { "A", 6 }, { "B", 0 }, { "", 9 } } do
    local m = scenarios.novel(source):restore((json.decode(json.encode(open(source):save()))))
    t.eq(m.vars["f.got"], nil)
    t.eq({ choose(m, number), m.vars["f.got"] }, expected)
  end
end)

t.test("a link's words stay in their sentence", function()
  local m = open("Open the [link target=a]red door[endlink] or [link target=b]this[endlink][r]Now.[r]Go.[s]" .. ENDS)
  t.eq(page(m), { "Open the red door or this\nNow.\nGo.", { "red door", "this" } })
  m = open("Which?[r]\n[link target=a]One[endlink][r]\n[link target=b]Two[endlink][r][s]" .. ENDS)
  t.eq(page(m), { "Which?\n", { "One", "Two" } })
end)

t.test("a hidden link's words are hidden too", function()
  t.eq(page(open("Go [link target=a cond=false]up or [endlink][link target=b]down[endlink].[s]" .. ENDS)),
    { "Go down.", { "down" } })
end)

t.test("links go with their text, and other choices stay until cm or ct", function()
  local choices = "[link target=a]Link[endlink][glink text=Glink target=a][button hint=Button target=b]old"
  t.eq(page(open(choices .. "[er]new[s]" .. ENDS)), { "new", { "Glink", "Button" } })
  t.eq(page(open(choices .. "[ct]new[s]" .. ENDS)), { "new", {} })
  local m = open(choices .. "[p]new[s]" .. ENDS)
  click(m)
  t.eq(page(m), { "new", { "Glink", "Button" } })
end)

t.test("a once choice is offered until it is taken, through saves, edits and stepping back", function()
  local source = "[macro name=ask][glink text=%text target=hub once][endmacro]\n*hub\n[ask text=Who][ask text=Why]"
    .. "[link target=back once]Where[endlink][glink text=Stay target=hub once=false][s]\n*back\n[jump target=hub]"
  local m = open(source)
  choose(m, 2)
  t.eq(view(m).choices, { "Who", "Where", "Stay" })
  choose(m, 2)
  m = scenarios.novel((source:gsub("Where", "Whither"))):restore(m:save())
  choose(m, 2)
  t.eq(view(m).choices, { "Who", "Stay" })
  choose(m, 1)
  t.ok(novel.back(m))
  t.eq(view(m).choices, { "Who", "Stay" })
  m = open("*hub\n[glink text=x target=hub once][s]")
  choose(m, 1)
  t.eq({ view(m).waiting, view(m).dead_end }, { "stop", true })
end)

t.test("a macro's menu may lead to its own labels", function()
  local m = open("[macro name=ask][glink text=Yes target=yes][s]\n*yes\n[emb exp=mp.a][endmacro]\n[ask a=in] out[s]")
  t.eq(choose(m, 1), "in out")
end)

t.test("edit asks at the next s or commit, and commit sets the variable", function()
  local source = "[edit name=f.name initial=Io maxchars=3]Name?[glink text=OK target=a][s]\n"
    .. "*a\n[emb exp=f.name]/[commit][emb exp=f.name][s]"
  local m = scenarios.novel(source):restore(open(source):save())
  t.eq({ view(m).waiting, view(m).text, view(m).initial, novel.click(m) }, { "input", "Name?", "Io", false })
  t.raises(function() novel.answer(m, "\255") end, "UTF-8")
  answer(m, "あいうえ")
  t.eq({ novel.answer(m, "x"), choose(m, 1) }, { false, "/あいう" })
  t.eq(answer(open("[edit name=f.a initial=Io][commit][emb exp=f.a][s]")), "Io")
  t.eq(view(open("[edit name=f.a][cm][commit]gone[s]")).text, "gone")
  m = open("[eval exp=\"f.a = 'old'\"][input name=f.a prompt=Who?][emb exp=f.a][s]")
  t.eq({ view(m).prompt, view(m).initial, answer(m, "'; f.b = 1") }, { "Who?", "old", "'; f.b = 1" })
  t.raises(function() open("[edit]") end, "main.ks:1: a field needs the 'name'")
end)

t.test("a dialog shows its text, and goes on or where its buttons lead", function()
  local m = open("[dialog text=Hi][dialog type=confirm text=Sure? label_ok=Yes target_cancel=b]on"
    .. "[dialog type=input text=Name?][emb exp=tf.dialog_value][s]" .. ENDS)
  t.eq(page(m), { "Hi", { "OK" } })
  choose(m, 1)
  t.eq(page(m), { "Sure?", { "Yes", "Cancel" } })
  local snapshot = m:snapshot()
  t.eq({ choose(m, 1), answer(m, "Io"), choose(m, 1) }, { "Name?", "Name?", "Io" })
  m:restore(snapshot)
  t.eq(choose(m, 2), "B")
end)

t.test("close ends the story, and tags that cannot be done are refused by name", function()
  t.eq(view(open("[glink target=a][close]" .. ENDS)).waiting, "stop")
  t.raises(function() open("\n[autoload]") end, "main.ks:2: [autoload] affects the story")
  t.eq(view(open("[autoload]a[s]", 0, { fsm.state "@autoload" { run = "" } })).text, "a")
end)

t.test("a host may push a choice, and set the page's text", function()
  local m = open("one[mine]two[s]" .. ENDS, 0, { fsm.state "@mine" {
    run = function(_, machine)
      machine.vars["page.text"] = "ONE "
      machine:push("@glink", { text = "Mine", target = "b" })
    end,
  } })
  t.eq(page(m), { "ONE two", { "Mine" } })
  t.eq(choose(m, 1), "B")
end)

local function edited(before, after, prepare)
  local m = open(before)
  if prepare then prepare(m) end
  return scenarios.novel(after):restore((json.decode(json.encode(m:save()))))
end

t.test("a save made at a menu shows the edited menu, and runs nothing twice", function()
  local source = "[macro name=option][glink text=%%text target=%%to][endmacro]\n"
    .. "*menu\n[eval exp='f.gold += 1']One.[p]\n"
    .. "[if exp='f.asked != true'][eval exp='f.asked = true']Which?\n%s\n[s][endif]" .. ENDS
  local function menu(...) return source:format(table.concat({ ... }, "\n")) end
  local left, right = "[option text=Left to=a]", "[link target=b]Right[endlink][r]"
  for expected, after in pairs {
    ["New Left Right"] = menu("[option text=New to=b]", left, right),
    ["Right"] = menu(right),
    ["Port Right Rich"] = menu("[option text=Port to=a]", right, "[glink text=Rich target=a cond='f.gold == 1']",
      "[glink text=Poor target=a cond='f.gold == 0']"),
  } do
    local m = edited(menu(left, right), after, click)
    t.eq({ table.concat(view(m).choices, " "), view(m).text, m.vars["f.gold"] }, { expected, "Which?", 1 })
  end
  local m = edited(menu(left, right), menu("[option text=Left to=b]"), click)
  t.eq({ view(m).choices, choose(m, 1) }, { { "Left" }, "B" })
end)

t.test("an edited sentence of links is shown anew, also after a reload", function()
  local source = "*m\nOld.[p]Take the [link target=a]%s[endlink].\n[s]" .. ENDS
  local m = open(source:format("red door"))
  click(m)
  m:reload(scenarios.novel(source:format("green gate")))
  t.eq(page(m), { "Take the green gate.", { "green gate" } })
end)

t.test("a save of version 0.1, which has no parts, keeps its choices or gets the edited menu", function()
  local function restored(before, after)
    local save = open(before):save()
    for _, name in ipairs { "parts", "laid_out", "edition" } do save.vars["page." .. name] = nil end
    return scenarios.novel(after):restore(save)
  end
  local menu = "*m\nWhich?[glink text=One target=a]\n%s[s]" .. ENDS
  t.eq(page(restored(menu:format(""), menu:format("[glink text=Two target=b]\n"))), { "Which?", { "One", "Two" } })
  local far = "[glink text=Far target=b][jump target=m]\n" .. menu:format("")
  local m = restored(far, far)
  t.eq({ view(m).choices, choose(m, 1) }, { { "Far", "One" }, "B" })
  local midway = "[link target=a]Go[l] on[endlink][s]" .. ENDS
  m = restored(midway, midway)
  t.eq({ click(m), view(m).choices }, { "", { "Go on" } })
end)

t.test("a menu that was built by jumps or calls stays as it was saved", function()
  for _, source in ipairs {
    "*m\n[eval exp='f.n += 1'][glink text=&f.n target=a][jump target=m cond='f.n < 2']\n[s]",
    "*m\n[glink text=1 target=a][call target=more]\n[s]\n*more\n[glink text=2 target=a][return]",
    "*more\n[glink text=1 target=a][jump target=m]\n*m\n[glink text=2 target=a]\n[s]",
  } do
    t.eq(view(edited(source .. ENDS, source .. ENDS .. "\nMore.")).choices, { "1", "2" })
  end
end)

t.done()
