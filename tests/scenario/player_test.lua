-- `stackfsm play`, run as a program.
local shell = require "shell"
local t = require "harness"
local text = require "stackfsm.text"

local folder = shell.scratch("player")
local count = 0

local function write(source)
  count = count + 1
  shell.write(("%s/%d.ks"):format(folder, count), source)
  return count .. ".ks"
end

local function run(before, command)
  return shell.run(("cd %s && %s %s"):format(shell.quote(folder), before, command))
end

-- `input` has a character for each line, and "." for an empty one.
local function play(arguments, input)
  local lines = (input or ""):gsub(".", "%0\\n"):gsub("%.", "")
  return run(("printf '%s' |"):format(lines), shell.stackfsm .. " play " .. arguments)
end

local function shows(arguments, input, expected) t.eq({ play(arguments, input) }, { expected, 0 }) end

local function fails(arguments, status, ...)
  local output, actual = play(arguments)
  t.contains(output, ...)
  t.eq({ actual, output:find("traceback") }, { status })
end

local FORK = "*top\nWhere?[glink text=Left target=l][glink text=Right target=r][s]\n*l\nL[p][jump target=top]\n*r\nR[p]"
local ASKED = "Where?\n\n  1. Left\n  2. Right\n"

t.test("--auto follows --choose, and stops when the choices run out", function()
  local name = write(FORK)
  local out = "\nOut of choices: the story waits here for another in --choose.\n\n"
  shows(name .. " --auto", nil, ASKED .. out)
  shows(name .. " --auto --choose 1", nil, ASKED .. "  > Left\n\nL\n\n" .. ASKED .. out)
  shows(name .. " --auto --choose 2,1", nil, ASKED .. "  > Right\n\nR\n\nThe end.\n\n")
  t.eq(run("ls", name .. "*"), name .. "\n")
  fails(name .. " --auto --choose 3", 1, "no choice 3 here, only 1 to 2")
  fails(name .. " --choose 1,,x", 2, "numbers like 1,2,1")
end)

t.test("--auto tells a dead end from an ending", function()
  for _, menu in ipairs {
    "[glink text=Go target=a cond=false]", "[if exp=false][link target=a]Go[endlink][endif]",
    "[button fix=true target=a]", "[iscript]TYRANO.kag.ftag.startTag('jump', {})[endscript]",
    "[macro name=m][glink text=Go target=a cond=false][endmacro][m]",
  } do
    fails(write("*a\nDoor." .. menu .. "\n[s]") .. " --auto", 1, ":3: dead end: the story stops at a menu")
  end
  fails(write("[iscript]document.write(title)[endscript]") .. " --auto", 1, "dead end: the story has shown nothing")
  fails(write("[button role=save]Bye.[s]") .. " --auto", 0, "The end.")
end)

t.test("--seed repeats a story's random numbers, and --answer fills its fields", function()
  local name = write("[emb exp='Math.random()']") .. " --seed "
  t.eq(play(name .. "7"), (play(name .. "7")))
  t.ok(play(name .. "7") ~= play(name .. "8"))
  fails(name .. "x", 2, "whole number")
  name = write("[edit name=f.a initial=Io][edit name=f.b][commit]Hi, [emb exp=f.a] [emb exp=f.b].")
  fails(name .. " --auto --answer Ren", 0, "> Ren", "Hi, Ren .")
  t.contains(play(name, ".x"), "Enter for Io", "Hi, Io x.")
end)

t.test("no text is lost when it is cleared with no wait, or is followed by a title", function()
  local name = write("#A\none\n#B\ntwo[cm]two[er]three\n*x|Title\n#\nfour[wait time=60000]")
  local expected = "A:\none\n\nB:\ntwo\n\nB:\ntwo\n\nB:\nthree\n\n== Title ==\n\nfour\n\nThe end.\n\n"
  shows(name .. " --auto", nil, expected)
  shows(name .. " --auto --speed 0", nil, expected)
end)

t.test("unknown tags are counted at the end", function()
  local output = play(write("[bg][a][bg]x") .. " --auto")
  t.contains(output, "Passed over 3 tags that this player does not know: a (1), bg (2)")
end)

t.test("wrapping knows words, wide characters and their punctuation", function()
  local function wraps(source, expected)
    shows(write(source) .. " --auto --width 10", nil, expected .. "\n\nThe end.\n\n")
  end
  wraps("one two three four", "one two\nthree four")
  wraps("abcdefghijklm n", "abcdefghij\nklm n")
  wraps("あいうえおかきくけこさ", "あいうえお\nかきくけこ\nさ")
  wraps("あいうえお。かき「く」", "あいうえ\nお。かき\n「く」")
  wraps(("e\204\129"):rep(10) .. " x", ("e\204\129"):rep(10) .. "\nx")
  local story = ("%s/en.ks --language %s/ja.json"):gsub("%%s", function()
    return shell.quote(t.root .. "/scripts/lighthouse")
  end)
  for line in play(story .. " --auto --choose 1,1 --width 21"):gmatch("[^\n]+") do
    t.ok(text.width(line) <= 21, line)
  end
end)

t.test("control characters never reach the terminal", function()
  local bad = "\27c\27(0\7\8\127\194\155"
  local sources = {
    (("*a|T%s\n#N%s\nt%s[emb exp=\"'\\r\\27\\155'\"][p]\n@tag%s\n[glink text='c%s&#155;' target=a][s]")
      :gsub("%%s", bad)),
    "[jump target='" .. bad .. "']",
    "[wait time='" .. bad .. "']",
    "[jump target=&\"'\\27'\"]",
  }
  for _, source in ipairs(sources) do
    local output = play(write(source), ".h1")
    t.contains(output, "\\x")
    t.eq({ output:find("[^\n -~]") }, {}, output)
  end
end)

t.test("a story's mistakes name its file and line", function()
  local name = write("a\n[jump target=*x]")
  local mistake = ("stackfsm: %s:2: [jump]: no label '*x' in '%s'\n"):format(name, name)
  fails(name, 1, mistake .. "stackfsm: the story has 1 error", "\na\n" .. mistake)
  fails(write("a[s][jump target=x]"), 0, "has 1 error", "The end.")
  name = write("a\n[wait time=soon]")
  t.eq({ play(name) }, { ("a\nstackfsm: %s:2: [wait] needs a time in milliseconds, not 'soon'\n"):format(name), 1 })
  t.contains(play(write("")), "no text to show")
  fails("gone.ks", 1, "gone.ks")
  fails(write("*a\n[jump target=a]"), 1, "budget")
end)

local PAGES = "*a\nThe first page.[p]\nA second one follows.[p]\nThird.[p]\n"

t.test("back, history, save and load", function()
  local name = write(PAGES)
  local output = play(name, ".bb.s.hlq"):gsub("\n+", "/")
  t.eq(output, table.concat({
    "The first page.", "A second one follows.", "Back.", "The first page.", "This is as far back as it goes.",
    "The first page.", "A second one follows.", "Saved in " .. name .. ".save", "A second one follows.", "Third.",
    "History:", "  | The first page.", "  | A second one follows.", "  | Third.", "Third.", "Loaded.",
    "A second one follows.", "",
  }, "/"))
  shows(name .. " --load --auto", nil, "A second one follows.\n\nThird.\n\nThe end.\n\n")
end)

t.test("a save says where it went on if its line is gone, and is refused if its label is", function()
  local name = write(PAGES)
  play(name, ".s")
  shell.write(folder .. "/" .. name, "*a\nThe first page.[p]\nThird.[p]\n")
  t.contains(play(name .. " --load --auto"), "Going on at " .. name .. ":3.", "Third.")
  shell.write(folder .. "/" .. name, "*b\nOther.[p]")
  fails(name .. " --load", 1, name .. ".save", "no label '*a'")
  t.contains(play(name, "l."), "Not loaded.", "The end.")
end)

t.test("a choice whose label is gone is refused, and the others work", function()
  t.contains(play(write((FORK:gsub("%*l\n", "*left\n"))), "12."), "> Left\n\n", "no label '*l'", "R\n\nThe end.")
end)

t.test("read marks and sf outlive a sitting", function()
  local name = write("[eval exp='sf.n += 1']Run [emb exp=sf.n].[p]" .. PAGES:sub(4))
  play(name, "..")
  shows(name, "f", "Run 2.\n\nThe first page.\n\nA second one follows.\n\nThird.\n")
end)

t.test("a save that is cut off leaves the one before it", function()
  local name = write("short[p]" .. ("long "):rep(2000) .. "[p]")
  play(name, "s")
  local before = shell.read(folder .. "/" .. name .. ".save")
  -- The limit on a file's size kills the player in mid-write; with the signal ignored, the write fails instead.
  for trap, expected in pairs { [""] = "long", ["trap '' XFSZ;"] = "Not saved." } do
    local limited = ("printf '\\ns\\n' | (%s ulimit -c 0; ulimit -f 4;"):format(trap)
    local output = run(limited, shell.stackfsm .. " play " .. name .. ")")
    t.contains(output, expected)
    t.eq({ output:find("Saved in"), shell.read(folder .. "/" .. name .. ".save") }, { nil, before })
  end
end)

t.test("damaged files are named and left alone, and a story is never overwritten", function()
  local name = write(PAGES)
  for _, damage in ipairs { "", "{\"format\":", "[1]", "7" } do
    shell.write(folder .. "/" .. name .. ".save", damage)
    fails(name .. " --load", 1, name .. ".save")
    local memory = shell.write(folder .. "/" .. name .. ".save.memory", damage)
    t.contains(play(name, "..."), name .. ".save.memory", "The end.")
    t.eq(shell.read(memory), damage)
  end
  fails(name .. " --save " .. name, 1, "source file")
end)

t.test("a memory that cannot be opened is left alone", function()
  local name = write(PAGES)
  run("ln -s", ("%s.save.memory %s.save.memory"):format(name, name))
  t.contains(play(name, "..."), "It is left as it is", "The end.")
  t.eq({ run("test -L", name .. ".save.memory") }, { "", 0 })
end)

t.test("saving keeps a copy of anything but this story's save", function()
  local name = write(PAGES)
  local path = folder .. "/" .. name .. ".save"
  for index, old in ipairs { "{\"format\":", "shopping list", "{}" } do
    local ending = index == 1 and ".bak" or ".bak" .. index
    shell.write(path, old)
    t.contains(play(name, "s"), "It is kept as " .. name .. ".save" .. ending, "Saved in")
    t.eq(shell.read(path .. ending), old)
  end
  t.eq(play(name, ".s"):find("kept as"), nil)
end)

t.test("a file that is written keeps its symbolic link and its permissions", function()
  local name = write(PAGES)
  run("mkdir elsewhere && ln -s", ("elsewhere/slot %s.save"):format(name))
  play(name, "s")
  run("chmod 640", "elsewhere/slot")
  play(name, ".s")
  t.contains(run("test -L " .. name .. ".save && ls -l", "elsewhere"), "-rw-r-----")
  t.eq(run("ls", "elsewhere"), "slot\n")
  t.contains(play(name .. " --load --auto --save elsewhere/slot"):sub(1, 8), "A second")
end)

t.test("a failed -o or --html leaves the old file whole", function()
  shell.write(folder .. "/door.lua", "local fsm = require 'stackfsm' return fsm.chart 'd' { fsm.state 'a' {} }")
  local story = write((("x"):rep(300):gsub("()x", "*label%1\n")))
  for _, command in ipairs { "graph " .. story .. " -o", "run door.lua --frames 1 --html" } do
    shell.write(folder .. "/result", "old")
    local output, status = run("trap '' XFSZ; ulimit -f 8;", shell.stackfsm .. " " .. command .. " result")
    t.contains(output, "result: File too large")
    t.eq({ status, shell.read(folder .. "/result"), run("ls", "result*") }, { 1, "old", "result\n", 0 })
  end
  t.contains(run("", shell.stackfsm .. " graph door.lua -o /dev/stdout"), "digraph")
end)

t.test("a signal that ends a sitting leaves its memory", function()
  for signal, status in pairs { HUP = 129, TERM = 143 } do
    local name = write("[eval exp='sf.n += 1']Run [emb exp=sf.n].[p]" .. PAGES)
    local script = "mkfifo NAME.in; PLAY NAME <NAME.in >NAME.out & exec 3>NAME.in; "
      .. "until grep -qs Run NAME.out; do sleep 0.05; done; kill -SIGNAL $!; wait $!"
    script = script:gsub("%u%u%u+", { NAME = name, PLAY = shell.stackfsm .. " play", SIGNAL = signal })
    t.eq(select(2, run("true;", script)), status)
    t.contains(play(name), "Run 2.")
  end
end)

t.test("a signal that comes just before a wait ends it", function()
  local name = write([[
    local terminal = require "stackfsm.terminal"
    terminal.catch_endings()
    io.popen("kill -TERM $PPID"):read("*a")
    terminal.sleep(1000)
    print(terminal.line() or "no line", terminal.interrupted())]])
  -- The pipe is held open, so its input never comes and never ends.
  t.eq({ run("mkfifo idle;", ("%s %s 0<>idle"):format(shell.lua, name)) }, { "no line\t15\n", 0 })
end)

t.test("--auto ends at a loop with no choice in it, but not at one that ends", function()
  fails(write("*a\nAgain.[p]\n[jump target=a]") .. " --auto", 1, ":2: dead end: the story comes back here for ever")
  fails(write("*a\n[wait time=9][jump target=a]"), 1, "for ever")
  fails(write("*a\n[eval exp='f.n += 1'][l][jump target=a]") .. " --auto", 1, "come back here 1000 times")
  for _, source in ipairs {
    "*a\n[eval exp='tf.n += 1']x[p][jump target=a cond='tf.n < 50']",
    "*a\nx[p][jump target=a cond='random(40) > 1']",
    "[call target=s]\n[call target=s]\n[call target=s][s]\n*s\nx[p][return]",
  } do
    t.contains(play(write(source) .. " --auto"), "The end.")
  end
end)

t.test("on a terminal it takes single keys, in colour unless NO_COLOR is set", function()
  if select(2, shell.run("script --version | grep util-linux")) ~= 0 then t.skip("no `script` from util-linux") end
  local function on_terminal(environment)
    local command = shell.quote(shell.stackfsm .. " play --speed 0 " .. write(FORK))
    -- Keys that come before the choice are ignored or only hurry the text, so it is pressed until the story is left.
    local keys = "(while printf '2\\n'; do sleep 0.05; done) 2>/dev/null"
    return run(keys .. " | TERM=xterm " .. environment, "script -qec " .. command .. " /dev/null")
  end
  local output, status = on_terminal("NO_COLOR=")
  t.contains(output, "\27[36m  2. Right\27[0m", "> Right", "The end.")
  t.eq(status, 0)
  t.eq(on_terminal("NO_COLOR=1"):find("\27"), nil)
end)

t.done()
