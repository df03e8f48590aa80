-- Stories in other languages: the ids, playing a translation, and the commands that write and check one.
local fsm = require "stackfsm"
local json = require "dkjson"
local novel = require "stackfsm.novel"
local scenarios = require "scenarios"
local shell = require "shell"
local t = require "harness"
local open, click, choose, view = scenarios.open, scenarios.click, scenarios.choose, novel.view

-- A translation of the machine's story, from a table of sources and texts.
local function translation_of(m, texts)
  local lines = {}
  for index, line in ipairs(novel.lines(m)) do lines[index] = { id = line.id, text = texts[line.source] } end
  return { lines = lines }
end

local function translated(source, texts, extra)
  local m = scenarios.novel(source, 0, extra):new()
  novel.language(m, translation_of(m, texts))
  m:update()
  return m
end

local function ids_of(source)
  local ids = {}
  for index, line in ipairs(novel.lines(scenarios.novel(source):new())) do ids[index] = line.id end
  return ids
end

t.test("every line, choice, speaker and title is listed, and each line is whole", function()
  local listed = {}
  for index, line in ipairs(novel.lines(scenarios.novel([[
[macro name=say]Psst: [emb exp=mp.what][glink text=%ask target=a][endmacro][macro name=idle]Never.[endmacro]
[chara_new name=io jname=Io]
*a|The gate
#io
  It's locked.[l] You have [emb exp="1 + 1"].[p]
[say what=Hello ask=Why?][input name=f.a prompt=Name?]
]], 0, { fsm.state "@*" { run = "" } }):new())) do
    listed[index] = ("%d %s %s %s"):format(line.line, line.kind, line.speaker or "-", line.source)
  end
  t.eq(listed, {
    "1 line - Psst: [emb exp=mp.what][glink text=%ask target=a]", "2 speaker - Io", "3 title - The gate",
    "5 line io It's locked.[l] You have [emb exp=\"1 + 1\"].[p]",
    "6 words - Hello", "6 choice - Why?", "6 words - Name?",
  })
end)

t.test("ids stay the same when other lines change, differ between twins, and are in the view", function()
  local before = ids_of("*a\nOne.[p]\n...[p]\n...[p]\n*b\n...[p]")
  local after = ids_of("Zero.[p]\n*a\nNew.[p]\nOne.[ p ]\n...[p]\n...[p]\n...[p]\n*b\n...[p]")
  t.eq({ after[3], after[4], after[5], after[7] }, before)
  t.eq(ids_of("*a\nFirst.[p]\n*new\nOne.[p]")[2], before[1])
  t.ok(before[2] ~= before[3] and before[3] ~= before[4] and before[1]:find("^main%-%x+$"))
  t.eq(view(translated("One.[p]", { ["One.[p]"] = "Un.[p]" })).id, before[1])
end)

t.test("a translation may move values, and add or drop styles", function()
  local styles = {}
  local m = translated("[emb exp=1] of [emb exp=2][ruby text=x].[l]\nLeft alone.[p]", {
    ["[emb exp=1] of [emb exp=2][ruby text=x].[l]"] = "[font size=9][emb exp = '2']の\n[emb exp=1][r]。[l]あと",
  }, { fsm.state "@*" { run = function(_, _, tag) styles[#styles + 1] = tag.name .. tag.attributes.size end } })
  t.eq({ view(m).text, click(m), styles }, { "2の\n1\n。", "2の\n1\n。あとLeft alone.", { "font9" } })
end)

t.test("the logic in a line runs once, from the original", function()
  local line = "[if exp='f.n == 0']Zero[elsif exp='f.n == 1']One[else][endif][eval exp='f.n += 1'][p]"
  local m = translated("*a\n" .. line .. "\n[jump target=a]", {
    [line] = "<[if exp='f.n == 0']Zéro[elsif exp='f.n == 1']Un[else]Plus[endif]>[eval exp='f.n += 1'][p]",
  })
  t.eq({ view(m).text, click(m), click(m), m.vars["f.n"] }, { "<Zéro>", "<Un>", "<Plus>", 3 })
end)

t.test("macros, links, choices, speakers and dialogs are translated", function()
  local link = "[link target=a]Door[endlink] or [link target=a cond=false]not[endlink]?"
  local m = translated("[macro name=say]Psst: [emb exp=mp.what][l][endmacro]\n#Io\n[say what=Hello]\n" .. link
    .. "\n[glink text=Leave target=a][s]\n*a\n[dialog text=Bye]", {
    ["Psst: [emb exp=mp.what][l]"] = "[emb exp=mp.what] ![l] ", Hello = "Salut", Io = "Iô",
    Leave = "Partir", Bye = "Adieu",
    [link] = "La [link target=a]porte[endlink][link target=a cond=false]non[endlink] ?",
  })
  t.eq({ click(m), view(m).speaker, view(m).choices }, { "Salut ! La porte ?", "Iô", { "porte", "Partir" } })
  novel.language(m)
  t.eq({ view(m).text, view(m).speaker, view(m).choices }, { "Psst: HelloDoor or ?", "Io", { "Door", "Leave" } })
  novel.language(m, translation_of(m, { Bye = "Adieu" }))
  t.eq(choose(m, 1), "Adieu")
end)

t.test("a change of language brings the words that the original has no place for", function()
  local m = open("[macro name=hero]Io[endmacro]\n[hero] waves.[p]")
  novel.language(m, translation_of(m, { ["[hero] waves.[p]"] = "Voici [hero][p]" }))
  t.eq(view(m).text, "Voici Io")
end)

t.test("a translation whose tags are wrong falls back, and says why", function()
  local line = "[font a=1]A [emb exp=1][l]b[wait time=0][r]"
  for text, expected in pairs {
    ["[font a=1][emb exp=1]b[wait time=0][r]"] = "has lost [l], or has it out of order",
    ["[font a=1][emb exp=1]b"] = "has lost [l]",
    ["[font a=1][l][wait time=0][r]"] = "has lost [emb]",
    ["[font a=1][emb exp=1][l][eval exp='f.a = 1'][wait time=0][r]"] = "has a [eval] that the original does not have",
    ["[font a=&2][emb exp=1][l][wait time=0][r]"] = "has a [font] that",
    ["[font a=1][emb exp=1][l][wait time=0][r"] = "cannot be read: [r is not closed",
  } do
    local m = translated(line, { [line] = text }, { fsm.state "@font" { run = "" } })
    t.contains(novel.lines(m)[1].problem, expected)
    t.eq({ view(m).text, novel.lines(m)[1].usable }, { "A 1", false })
  end
  local m = translated(line, { [line] = "B[emb exp=1][l][wait time=0][r]" }, { fsm.state "@font" { run = "" } })
  t.eq({ view(m).text, novel.lines(m)[1].problem, novel.lines(m)[1].usable }, { "B1", "has lost [font]", true })
  local ended = translated("One.[l][r]\nTwo.[p]", { ["One.[l][r]"] = "Un." })
  t.eq({ click(ended), novel.lines(ended)[1].problem, novel.lines(ended)[1].usable },
    { "Un.\nTwo.", "has lost [l]", true })
  t.raises(function() novel.language(m, {}) end, "not a translation")
  t.raises(function() novel.language(m, { lines = { { text = "x" } } }) end, "item 1")
  t.raises(function() novel.language(m, { lines = { { id = "a", text = "\255" } } }) end, "not UTF-8")
  t.eq(view(m).text, "B1")
end)

local STORY = "#Io\nYou have [emb exp=f.n] coins, [emb exp='f.n + 1'] soon.[eval exp='f.n += 5'][l][r]\n"
  .. "Take [link target=a]one[endlink]?[glink text=No target=a][s]\n*a\n[eval exp='f.n += 1']Now [emb exp=f.n].[p]"
local FRENCH = {
  ["You have [emb exp=f.n] coins, [emb exp='f.n + 1'] soon.[eval exp='f.n += 5'][l][r]"] =
    "Bientôt [emb exp='f.n + 1'] pièces ;[r]là, [emb exp=f.n].[eval exp='f.n += 5'][l][r]",
  ["Take [link target=a]one[endlink]?[glink text=No target=a][s]"] =
    "En prendre [link target=a]une[endlink] ?[glink text=No target=a][s]",
  ["[eval exp='f.n += 1']Now [emb exp=f.n].[p]"] = "[eval exp='f.n += 1']Voilà [emb exp=f.n].[p]",
  No = "Non", Io = "Iô",
}

t.test("the language may change at any moment, and a save opens in any", function()
  local chart = scenarios.novel(STORY, 4)
  local languages = { translation_of(chart:new(), FRENCH), false }
  -- Reads to the end, and changes language after so many frames. Gives the page at each wait from then on.
  local function read(from, to, frames, by_save)
    local m, pages = chart:new(), {}
    novel.language(m, from or nil)
    for frame = 0, 200 do
      if frame == frames then
        if by_save then m = chart:restore((json.decode(json.encode(m:save())))) end
        novel.language(m, to or nil)
      end
      local page = view(m)
      if page.waiting and page.waiting ~= "text" then
        pages[page.waiting] = frame >= frames and { page.speaker, page.text, page.rest, page.choices } or nil
        if not novel.click(m) then novel.choose(m, 1) end
      end
      m:update(0.5)
    end
    t.eq({ m:done(), m.vars["f.n"] }, { true, 6 })
    return pages
  end
  for index, to in ipairs(languages) do
    local expected = read(to, to, 0)
    t.eq(expected.choice[2], index == 1 and "Bientôt 1 pièces ;\nlà, 0.\nEn prendre une ?"
      or "You have 0 coins, 1 soon.\nTake one?")
    for frames = 0, 40 do
      for waiting, page in pairs(read(languages[3 - index], to, frames, frames % 2 == 0)) do
        t.eq(page, expected[waiting], "after " .. frames)
      end
    end
  end
end)

t.test("stepping back and read marks work across languages", function()
  local m = open("One.[p]\nTwo.[p]\nThree.[p]")
  click(m)
  novel.language(m,
    translation_of(m, { ["One.[p]"] = "Un.[p]", ["Two.[p]"] = "Deux.[p]", ["Three.[p]"] = "Trois.[p]" }))
  t.eq({ novel.back(m), view(m).text }, { true, "Un." })
  novel.skip(m)
  for _ = 1, 9 do m:update() end
  t.eq(view(m).text, "Trois.")
end)

-- ---- The commands ----

local folder = shell.scratch("translation")
local stackfsm = shell.stackfsm_in(folder)

local function read_file() return (json.decode(shell.read(folder .. "/fr.json"))) end

local function start(story, texts)
  shell.write(folder .. "/s.ks", story)
  os.remove(folder .. "/fr.json")
  t.contains(stackfsm("text s.ks -o fr.json"), "fr.json: " .. #texts .. " lines, " .. #texts .. " to translate")
  local file = read_file()
  for index, text in ipairs(texts) do file.lines[index].text = text end
  file.translator, file.lines[1].note = "Io", { formal = true }
  shell.write(folder .. "/fr.json", json.encode(file))
end

local function summary()
  local lines = {}
  for index, line in ipairs(read_file().lines) do lines[index] = line.text .. (line.was and "<" .. line.was or "") end
  return lines
end

local GATE, KEY, HOME = "The gate is locked.[p]\n", "Do you have the key?[p]\n", "I left it at home.[p]\n"

t.test("an update keeps the translator's work, and marks what has changed", function()
  start(GATE .. KEY .. HOME .. "...[p]\n", { "Fermée.[p]", "La clé ?[p]", "Chez moi.[p]", "…[p]" })
  t.contains(stackfsm("play s.ks --auto --language fr.json"), "Fermée.\n\nLa clé ?")
  t.eq({ stackfsm("check s.ks --language fr.json --strict") }, { "1 file: 0 errors, 0 warnings\n", 0 })

  shell.write(folder .. "/s.ks", "Rain falls.[p]\n" .. GATE .. "Do you still have the key?[p]\n...[p]\n")
  local found = stackfsm("check s.ks --language fr.json")
  t.contains(found, "s.ks:1: warning: fr.json: s-", "has no translation",
    "s.ks:3:", 'stale: it translates "Do you have')
  t.contains(stackfsm("text s.ks -o fr.json"), "4 lines, 1 to translate, 1 stale, 1 no longer used")
  t.eq(summary(), { "", "Fermée.[p]", "La clé ?[p]<Do you have the key?[p]", "…[p]" })
  t.eq({ read_file().translator, read_file().lines[2].note, (stackfsm("check s.ks --language fr.json")) },
    { "Io", { formal = true }, found })
  t.contains(stackfsm("play s.ks --auto --language fr.json"), "Rain falls.\n\nFermée.\n\nDo you still")
  local once = shell.read(folder .. "/fr.json")
  stackfsm("text s.ks -o fr.json")
  t.eq(shell.read(folder .. "/fr.json"), once)

  shell.write(folder .. "/s.ks", HOME .. KEY)
  stackfsm("text s.ks -o fr.json")
  t.eq({ summary()[1], #read_file().unused }, { "Chez moi.[p]", 2 })
  t.eq(summary()[2], "La clé ?[p]")
end)

t.test("a line that has moved to another file keeps its translation", function()
  start(GATE .. KEY, { "Fermée.[p]", "La [l]clé ?" })
  t.contains(stackfsm("check s.ks --language fr.json"), "s.ks:2:", "in that place, so the original is shown")
  t.contains(stackfsm("play s.ks --auto --language fr.json"), "the tags of 1 line are wrong", "Do you have")
  shell.write(folder .. "/s.ks", "[jump storage=b.ks]")
  shell.write(folder .. "/b.ks", GATE .. KEY)
  t.contains(stackfsm("check s.ks --language fr.json"), "b.ks:1:", "has a new id")
  stackfsm("text s.ks -o fr.json")
  t.eq(summary(), { "Fermée.[p]", "La [l]clé ?" })
  t.eq(json.decode((stackfsm("text s.ks"))).lines[2].source, "Do you have the key?[p]")
end)

t.test("a file that is no translation is named, and left alone", function()
  shell.write(folder .. "/s.ks", GATE)
  for _, damage in ipairs { '{"lines": [', "[1]", '{"lines": [{"text": "a"}]}', '{"lines": []} x', "{\0}\0" } do
    shell.write(folder .. "/fr.json", damage)
    for _, command in ipairs { "text s.ks -o", "play s.ks --auto --language", "check s.ks --language" } do
      local output, status = stackfsm(command .. " fr.json")
      t.contains(output, "fr.json: ")
      t.eq({ status, output:find("traceback"), shell.read(folder .. "/fr.json") }, { 1, nil, damage })
    end
  end
end)

t.done()
