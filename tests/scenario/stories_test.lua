-- Whole stories, along every branch: ours, and a published one if it is beside the project.
local json = require "dkjson"
local novel = require "stackfsm.novel"
local shell = require "shell"
local story = require "stackfsm.story"
local t = require "harness"
local translation = require "stackfsm.translation"

local function published(name)
  local path = t.root .. "/../shared/data/scenarios/" .. name
  local file = io.open(path)
  if not file then t.skip("no " .. path) end
  file:close()
  return path
end

local function page_of(m)
  local page = novel.view(m)
  page.can_go_back = nil
  return page
end

-- Takes every way through, until the story ends or offers the same choices again. At each wait the reading goes on in a
-- new machine, made from a save that went through JSON. Gives each way's choices, and the set of "SPEAKER|TEXT" seen.
local function explore(path, language)
  local chart, ways, seen = assert(story.chart(path, { speed = 0 })), {}, {}
  local function copy_of(m)
    local copy = chart:restore((json.decode(json.encode(m:save()))))
    novel.language(copy, language)
    t.eq({ page_of(copy), copy:where() }, { page_of(m), m:where() })
    return copy
  end
  local function read_on(m, way, offered)
    local view
    repeat
      novel.click(m)
      m:update(10)
      m = copy_of(m)
      view = novel.view(m)
      if view.text ~= "" then seen[(view.speaker or "") .. "|" .. view.text] = true end
    until m:done() or view.waiting == "choice" or view.waiting == "stop"
    local menu = "<" .. table.concat(view.choices, "|") .. ">"
    if not view.choices[1] or offered:find(menu, 1, true) then
      ways[#ways + 1] = way
      return
    end
    for number, choice in ipairs(view.choices) do
      local branch = copy_of(m)
      seen[">|" .. choice] = true
      t.ok(novel.choose(branch, number))
      read_on(branch, way .. number, offered .. menu)
    end
  end
  local first = chart:new()
  novel.language(first, language)
  read_on(first, "", "")
  return ways, seen
end

t.test("Another Day shows every line and choice that can be reached, and nothing else", function()
  local ways, seen = explore(published("another-day/title_screen.ks"))
  -- The files are simple enough to be read a second way. This one line stands after an [s], where nothing leads.
  local unreachable, written = "^Neha has the right to dress as she wants to. I have to add", {}
  for _, name in ipairs { "title_screen.ks", "scene1.ks" } do
    for line in shell.read(published("another-day/" .. name)):gmatch("[^\r\n]+") do
      local text, choice = line:match("^([^[].*)%[p%]$"), line:match('^%[glink.- text="(.-)"')
      if text and not text:find(unreachable) then written[text] = true end
      if choice then written[choice:gsub("&nbsp;", " ")] = true end
    end
  end
  local shown = {}
  for page in pairs(seen) do shown[page:match("|(.*)")] = true end
  t.eq(shown, written)
  t.ok(seen["Neha|It's about my coworkers."] and seen['|"Come in!"'])
  -- Three mornings, each with seven afternoons; and "Load Game".
  t.eq(#ways, 3 * 7 + 1)
end)

t.test("the published faulty files have their mistakes found", function()
  local function findings(name)
    local chart, found = assert(story.chart(published("faulty/" .. name), { lenient = true })), {}
    for index, finding in ipairs(chart:describe().states[1].scenario.findings) do
      found[index] = finding.line .. " " .. finding.code
    end
    return found
  end
  t.eq(findings("02_missingScenariosAndLabels.ks"),
    { "16 scenario", "19 scenario", "23 scenario", "26 scenario", "27 scenario", "33 computed-file" })
  t.eq(findings("06_macroDuplicate.ks"), { "15 duplicate-macro" })
  t.eq(findings("11_unusedLabel.ks"), { "9 unused-label" })
end)

local LIGHTHOUSE = t.root .. "/scripts/lighthouse/"

t.test("the lighthouse story and its translation have no findings", function()
  local chart = assert(story.chart(LIGHTHOUSE .. "en.ks"))
  t.eq({ chart:check(), translation.check(chart, LIGHTHOUSE .. "ja.json") }, { {}, {} })
end)

for language, endings in pairs {
  en = { "A beam walks out", "short, short, long", "until your arms give out" },
  ja = { "光の帯が", "短く、短く、長く", "たたきつづけた" },
} do
  t.test("the lighthouse story has four ways to three endings: " .. language, function()
    local ways, seen =
      explore(LIGHTHOUSE .. "en.ks", language == "ja" and translation.read(LIGHTHOUSE .. "ja.json") or nil)
    t.eq(ways, { "11", "12", "21", "22" })
    local pages = {}
    for page in pairs(seen) do pages[#pages + 1] = page end
    t.contains(table.concat(pages), t.unpack(endings))
  end)
end

t.test("the example host in C plays a story", function()
  local folder = shell.scratch("reader")
  local function read(source, input)
    return shell.run(("printf '%s' | %s/tests/reader %s"):format(
      input, shell.quote(os.getenv("BUILD_ROOT")), shell.quote(shell.write(folder .. "/a.ks", source))))
  end
  local source = "[bg storage=sea.png][quake]\n#Io\nHi.[p][glink text=A target=a][glink text=B target=b][s]\n"
    .. "*a\nno[s]\n*b\n#\nyes[s]"
  t.eq({ read(source, [[\n2\n]]) }, { "(background: sea.png)\nIo: Hi.\n\n  1. A\n  2. B\nyes\n", 0 })
  t.eq({ read("[edit name=f.a][commit]Hi, [emb exp=f.a].[s]", [[Io\n]]) }, { "Hi, Io.\n", 0 })
  local output, status = read("\n[jump target=x]", "")
  t.contains(output, "a.ks:2:", "no label '*x'")
  t.eq(status, 1)
end)

t.done()
