local json = require "dkjson"
local novel = require "stackfsm.novel"
local scenarios = require "scenarios"
local t = require "harness"
local open, click, view = scenarios.open, scenarios.click, novel.view

local function through_json(value) return (json.decode(json.encode(value))) end

local function page_of(m)
  local page = view(m)
  page.can_go_back = nil
  return page
end

local function advance(m)
  local waiting = view(m).waiting
  if waiting == "choice" then novel.choose(m, 1) elseif waiting == "line" or waiting == "page" then novel.click(m) end
  m:update(0.25)
end

t.test("a save at any wait restores the same page, and goes on the same", function()
  local chart = scenarios.novel({
    ["main.ks"] = "[macro name=say]\n#%who\n[emb exp=mp.what][l]![p][endmacro][macro name=hold][l][endmacro]\n"
      .. "[say who=Io what=こんにちは][hold][call storage=b.ks][eval exp='f.n = random(100)'][wait time=700]\n"
      .. "[link target=x]Go [emb exp=f.n][endlink][l][s]\n*x\nend[p]",
    ["b.ks"] = "[if exp=true][say who=Ren what=inside][endif][return]",
  }, 8)
  local m, saves, pages = chart:new(), {}, {}
  while not m:done() do
    advance(m)
    saves[#saves + 1], pages[#pages + 1] = through_json(m:save()), page_of(m)
  end
  t.ok(#saves > 15)
  for first, save in ipairs(saves) do
    local copy = chart:restore(save)
    for index = first, #pages do
      t.eq(page_of(copy), pages[index])
      advance(copy)
    end
  end
end)

-- Saves on the page with this number, restores into the edited story, and gives the next page and the location.
local function carry_over(before, page, after)
  local m = open(before)
  click(m, page - 1)
  local copy = scenarios.novel(after):restore(through_json(m:save()))
  local place = copy:where()
  t.eq(view(copy).text, view(m).text)
  return click(copy), place
end

local function pages(...) return "*a\n" .. table.concat({ ... }, "[p]\n") .. "[p]\n" end

local function goes_on(before, page, after, expected)
  local text, place = carry_over(before, page, after)
  t.eq({ text, place.moved }, { expected, false }, after)
end

local A, B, C, D = "The gate is locked.", "Do you have the key with you?", "No, I left it at home.", "Then we climb."
local TYPO = "Do you hvae the key with you?"

t.test("a save outlives added lines, fixed typos and reordered labels", function()
  goes_on(pages(A, B, C), 2, pages("New.", "Newer.", A, "Between.", B, C), C)
  goes_on(pages(A, B, C), 2, pages(A, B, "Added after.", C), "Added after.")
  goes_on(pages(A, TYPO, C), 2, pages(A, B, C), C)
  goes_on(pages(A, TYPO, C), 2, pages("New.", A, "Between.", B, C), C)
  goes_on(pages(A, TYPO, C), 2, pages(A, "Between.", B, "After.", C), "After.")
  goes_on(pages(TYPO, A, TYPO .. "!"), 2, pages(B, A, B), B)
  goes_on(pages("あ", "鍵を持っていまずか。", "う"), 2, pages("新", "あ", "鍵を持っていますか。", "う"), "う")
  goes_on(pages("Hi.", "Helo.", "Bye."), 2, pages("Hi.", "Hello.", "Bye."), "Bye.")
  goes_on(pages(A, B) .. "*b\n" .. C .. "[p]", 1, "*b\n" .. C .. "[p]\n; note\n\n" .. pages(A, B), B)
  goes_on(pages(A, "one two three four", C), 2, pages(A, "one two[r] three four", C), C)
  goes_on("a[l]b[l]c[p]", 2, "new[p]\na[l]b[l]c[p]", "abc")
end)

t.test("lines that are the same are told apart", function()
  goes_on(pages(A, "...", B, "...", C), 4, pages("...", D, A, "...", B, "...", C), C)
  goes_on(pages("...", "...", "...", "...", A), 3, pages(D, "...", "...", "...", "...", A), "...")
  goes_on(pages("...", "...", "...", "...", A), 4, pages(D, D, "...", "...", "...", "...", A), A)
  local own_line = "%s\n@p\n%s\n@p\n%s\n@p\n%s\n@p"
  goes_on(own_line:format(A, TYPO, C, D), 2, own_line:format("New.", A, B, C), C)
end)

t.test("if its line is gone it says where it went on", function()
  local text, place = carry_over(pages(A, B, C), 2, pages(D, A, C))
  t.eq({ text, place }, { C, { file = "main.ks", label = "a", line = 4, moved = true } })
  text, place = carry_over(pages(A, "...", B, "...", C), 4, pages(A, "...", B, C))
  t.eq({ text, place.moved }, { C, true })
  text, place = carry_over(pages(A, B, C), 2, pages("Quite", "another", "scene"))
  t.eq({ text, place.moved }, { "Quite", true })
  text, place = carry_over(pages(A, "...", B, C, "...", D), 3, pages(A, "...", C, "...", D))
  t.eq({ text, place.moved }, { C, true })
  text, place = carry_over(pages(D, A, B, C), 3, pages(D, C))
  t.eq({ text, place.moved }, { C, true })
end)

-- Pages in the ways that writers lay them out, with short lines that repeat.
t.test("after random edits a save finds its line, or the place where it was", function()
  local words = {}
  for word in ("the a key gate night rain you I we go not door old lamp said came 雨 鍵 門の前 です"):gmatch("%S+") do
    words[#words + 1] = word
  end
  t.for_seeds(300, function(seed)
    local random = t.random(seed)
    local function sentence()
      local picked = {}
      for index = 1, random(4, 12) do picked[index] = words[random(#words)] end
      return table.concat(picked, " ") .. "."
    end
    local layout = ({ "%s[p]", "%s\n[p]", "#Io\n%s[p]\n[cm]", "[cm]%s[r]\n@p" })[random(4)]
    local function source(texts, reordered)
      local lines = {}
      for index, text in ipairs(texts) do lines[index] = layout:format(text) end
      local ours, other = "*a\n" .. table.concat(lines, "\n") .. "\n[s]\n", "*b\n...[p][s]\n"
      return "[jump target=a]\n" .. (reordered and other .. ours or ours .. other)
    end
    local texts = {}
    for index = 1, 12 do texts[index] = index % 3 == 0 and "..." or sentence() end
    local original, before, page = { t.unpack(texts) }, source(texts), random(#texts)
    local saved = page
    for _ = 1, random(0, 4) do
      local at = random(saved)
      table.insert(texts, at, sentence())
      saved = saved + 1
    end
    local fixed = random(2) == 1 and saved or random(#texts)
    if texts[fixed] ~= "..." then texts[fixed] = texts[fixed]:gsub(" ", ({ ", ", "", "s " })[random(3)], 1) end

    local m = open(before)
    click(m, page - 1)
    local copy = scenarios.novel(source(texts, random(2) == 1)):restore(m:save())
    t.eq(copy:where().moved, false, before)
    for index = saved + 1, #texts + 1 do t.eq((click(copy):gsub("\n", "")), texts[index] or "", source(texts)) end

    if original[page] == "..." then return end
    table.remove(original, page)
    copy = scenarios.novel(source(original)):restore(m:save())
    t.ok(copy:where().moved, before)
    t.eq((click(copy):gsub("\n", "")), original[page], before)
  end)
end)

t.test("around a line that is gone, each command runs once", function()
  for _, page in ipairs { B .. "[p]\n", B .. "\n[p]\n" } do
    local story = pages(A) .. "[eval exp='f.before += 1']\n%s[eval exp='f.after += 1']\n" .. C .. "\n[p]"
    local m = open(story:format(page))
    click(m)
    m = scenarios.novel(story:format("")):restore(m:save())
    t.eq({ m:where().moved, click(m), m.vars["f.before"], m.vars["f.after"] }, { true, C, 1, 1 })
  end
end)

t.test("a save follows its line under a label that is new", function()
  for _, layout in ipairs { "%s[p]", "%s\n[p]" } do
    local texts = { A, "...", B, "...", C, D }
    local function source(split)
      local lines = { "*shop", "[eval exp='f.gold += 100']" }
      for index, text in ipairs(texts) do
        lines[#lines + 1] = (index == split and "*new\n" or "") .. layout:format(text)
      end
      return table.concat(lines, "\n") .. "\nlast[p]"
    end
    for page = 1, #texts do
      for split = 1, #texts do
        local m = open(source())
        click(m, page - 1)
        m = scenarios.novel(source(split)):restore(m:save())
        t.eq({ m:where().moved, m:where().label, click(m), m.vars["f.gold"] },
          { false, split <= page and "new" or "shop", texts[page + 1] or "last", 100 }, page .. "\n" .. source(split))
      end
    end
  end
end)

t.test("a line that is gone is not taken for its copy in another branch", function()
  local other = "[s]\n*b\n" .. pages(A, B, C):sub(4) .. "wrong[p]"
  for page, after in ipairs { pages(B, C), pages(A, C), pages(A, B) } do
    local _, place = carry_over(pages(A, B, C) .. other, page, after .. other)
    t.eq({ place.label, place.moved }, { "a", true })
  end
end)

t.test("calls and macros are found again too", function()
  local story = "[macro name=m]%s[emb exp=mp.a][p][endmacro]\n%s[call target=s]\nback[p][s]\n*s\n%s[m a=x][return]"
  goes_on(story:format("", "", ""), 1, story:format("\n[cm]\n", "[cm]\n", "[cm]\n"), "back")
end)

t.test("if its label, file or macro is gone it is refused, and nothing changes", function()
  local function refused(before, after, ...)
    local m = open(after)
    local page = view(m)
    t.raises(function() m:restore(open(before):save()) end, ...)
    t.eq(view(m), page)
  end
  refused("*gate\na[p]", "*gates\nb[p]", "no label '*gate'")
  refused({ ["main.ks"] = "[jump storage=b.ks]", ["b.ks"] = "a[p]" }, "b[p]", "'b.ks'")
  refused("[macro name=m][p][endmacro][m]", "b[p]", "no macro 'm'")
  refused("*from\n[call target=s]\n*s\na[p]", "*s\na[p]", "no label '*from'")
end)

t.test("a damaged position is refused", function()
  local m = open("[macro name=m]a[p][endmacro][m]")
  local function position_in(tree)
    if tree.fingerprint then return tree end
    for _, item in pairs(tree) do
      local found = type(item) == "table" and position_in(item)
      if found then return found end
    end
  end
  for field, value in pairs {
    fingerprint = "00", place = -1, done = 0.5, speaker = 1, face = {}, calls = {}, macro = 1,
  } do
    local save = through_json(m:save())
    position_in(save)[field] = value
    t.raises(function() m:restore(save) end, "'" .. field .. "'")
  end
end)

t.test("read marks outlive edits, and changed text is unread", function()
  local first = open(pages(A, "...", TYPO, "...") .. "*b\n" .. C .. "[p]")
  click(first, 4)
  local m = scenarios.novel("[jump target=a]\n*b\n" .. C .. "[p][s]\n" .. pages("New.", A, "...", B, "...", "...")
    .. "[jump target=b]"):new()
  novel.remember(m, through_json(novel.memory(first)))
  local stops = {}
  while view(m).waiting ~= "stop" do
    novel.skip(m)
    repeat m:update() until not view(m).skipping
    stops[#stops + 1] = view(m).text
  end
  t.eq(stops, { "New.", B, "...", "" })
end)

t.test("tf is not saved, and sf and read marks outlive a load", function()
  local m = open("[eval exp='f.n = 1 tf.n = 1 sf.n = 1']a[p][eval exp='f.n = 2 sf.n = 2']b[p]")
  local save = m:save()
  t.eq({ save.vars["f.n"], save.vars["tf.n"], save.vars["sf.n"] }, { 1 })
  click(m)
  m:restore(save)
  t.eq({ m.vars["f.n"], m.vars["tf.n"], m.vars["sf.n"], #novel.memory(m).read }, { 1, 0, 2, 2 })
  t.eq(novel.backlog(m), { { text = "a" } })
end)

t.test("a reload goes on in the edited story", function()
  local m = open(pages(A, B, C, D))
  click(m)
  t.eq(m:reload(scenarios.novel(pages("New.", A, B, C, D))), {})
  t.eq({ #novel.memory(m).read, click(m) }, { 2, C })
  t.eq(m:reload(scenarios.novel(pages(A, B, D))), { { kind = "line", from = "story", to = "main.ks:4" } })
  t.raises(function() m:reload(scenarios.novel("x")) end, "no label '*a'")
  t.eq({ click(m), novel.back(m), view(m).text, novel.back(m), view(m).text }, { D, true, C, true, B })
  t.eq(click(m), D)
end)

t.test("stepping back ends at a page whose label a reload has taken out", function()
  local m = open(pages(A) .. "*b\n" .. B .. "[p]")
  click(m)
  m:reload(scenarios.novel("*b\n" .. B .. "[p]"))
  t.eq({ novel.back(m), view(m).text }, { false, B })
end)

t.test("the memory goes through JSON as a save does", function()
  local source = "[eval exp='sf.far = 1 / 0; sf.fine = 0.1 + 0.2; sf.big = 2 ** 60; sf.seen = { a: [] }']a[p]"
  local first, m = open(source), scenarios.novel(source):new()
  novel.remember(m, through_json(novel.memory(first)))
  t.eq({ m.vars["sf.far"], m.vars["sf.fine"], m.vars["sf.big"], m.vars["sf.seen"] },
    { math.huge, 0.1 + 0.2, 2 ^ 60, { a = {} } })
end)

t.done()
