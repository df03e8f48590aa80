-- Charts, scenarios and input files give the same result however they were saved, and whatever the host's locale.
local shell = require "shell"
local t = require "harness"

local folder, quote = shell.scratch "saved files 物語", shell.quote
local root = os.getenv("SOURCE_ROOT") or t.root

local FILES = {
  ["chart.lua"] = [==[
local fsm = require "stackfsm"
return fsm.chart "門番" {
  vars = { hp = 10.5, said = "" },
  { on = "攻撃", action = [[
    hp -= event.damage * 1.5 -- a string of several lines
    said = '残り ' .. hp .. ' ' .. tonumber('0.25') + '0.5'
  ]] },
  fsm.state "待機" {
    { after = 0.25, to = "追跡" },
  },
  fsm.state "追跡" { { when = "hp < 2.5", to = "待機", data = { pace = 0.75 } } },
}
]==],
  ["input.txt"] = "# Blows\n0.1 攻撃 { damage = 0.5 }\n0.45 hp = 1.25\n",
  ["story.ks"] = [[
; A comment
[macro name=shout]
  [emb exp="mp.what"]!
[endmacro]
[eval exp="f.oil = 1.5"]
#イネス
油は[emb exp="f.oil * 0.5"]本。[shout what=急げ][p]
[if exp="f.oil > 1.25"]
  @jump storage="次 の.ks" target=*終
[endif]
]],
  ["次 の.ks"] = "*終|おわり\n[wait time=0.5]\nThe end.[p]\n",
}
local COMMANDS = {
  ["run chart.lua --input input.txt --dt 0.1 --frames 6"] = { "残り 9.75 0.75", "0.25 s", "enter 追跡", "hp = 1.25" },
  ["graph chart.lua"] = { "0.25 s", "hp &lt; 2.5" },
  ["check chart.lua story.ks"] = {},
  ["play story.ks --auto"] = { "イネス", "油は0.75本。急げ!", "The end." },
}

local function outputs(save, stackfsm)
  for name, text in pairs(FILES) do shell.write(folder .. "/" .. name, (save(text))) end
  local all = {}
  for command in pairs(COMMANDS) do
    all[command] = { shell.run(("cd %s && %s %s"):format(quote(folder), stackfsm or shell.stackfsm, command)) }
  end
  return all
end

local clean = outputs(tostring)

t.test("the clean files work", function()
  for command, fragments in pairs(COMMANDS) do
    t.eq(clean[command][2], 0, clean[command][1])
    t.contains(clean[command][1], t.unpack(fragments))
  end
end)

local function expect_clean(all)
  for command in pairs(COMMANDS) do t.eq(all[command], clean[command], command) end
end

for _, way in ipairs {
  { "CRLF", function(text) return text:gsub("\n", "\r\n") end },
  { "a byte-order mark", function(text) return "\239\187\191" .. text end },
  { "tabs", function(text) return text:gsub("\n +", "\n\t") end },
  { "blank lines at the end", function(text) return text .. "\n \n\t\n" end },
  { "no last newline", function(text) return text:gsub("\n$", "") end },
  { "all that Notepad does", function(text) return "\239\187\191" .. text:gsub("\n$", ""):gsub("\n", "\r\n") end },
} do
  t.test("saved with " .. way[1], function() expect_clean(outputs(way[2])) end)
end

t.test("blank lines between lines change only the line numbers", function()
  local spaced = outputs(function(text) return text:gsub("\n", "\n\n") end)
  for command, result in pairs(clean) do
    t.eq(spaced[command][1]:gsub(":%d+", ""), (result[1]:gsub(":%d+", "")), command)
  end
end)

t.test("another encoding is named, for each kind of file", function()
  for cause, save in pairs {
    ["UTF-16"] = function(text) return "\255\254" .. text:gsub(".", "%0\0") end,
    ["UTF-8"] = function(text) return text:gsub("[\128-\255]+", "\145\210\139\64") end,
  } do
    for name, command in pairs {
      ["chart.lua"] = "run chart.lua", ["input.txt"] = "run chart.lua --input input.txt",
      ["story.ks"] = "check story.ks",
    } do
      shell.write(folder .. "/chart.lua", FILES["chart.lua"])
      shell.write(folder .. "/" .. name, (save(FILES[name])))
      local output, status = shell.stackfsm_in(folder)(command)
      t.contains(output, name, cause)
      t.eq(status, 1)
    end
  end
end)

-- A game may call setlocale(LC_ALL, ""), after which C and Lua write 0,5 and sort by the alphabet.
local function in_german(script)
  local locale = folder .. "/de_DE.UTF-8"
  local _, status = shell.run(("test -d %s || localedef -i de_DE -f UTF-8 %s"):format(quote(locale), quote(locale)))
  if status ~= 0 then t.skip "localedef cannot make a German locale here" end
  local runner = shell.write(folder .. "/german.lua", [[
    assert(os.setlocale "de_DE.UTF-8")
    assert(jit or ("%.1f"):format(0.5) == "0,5")
    arg[0] = table.remove(arg, 1)
    assert(loadfile(arg[0]))((table.unpack or unpack)(arg))]])
  return ("LOCPATH=%s %s %s %s"):format(quote(folder), quote(os.getenv("LUA_TEST_HOST") or "lua5.4"), quote(runner),
    quote(root .. script))
end

t.test("the commands give the same in a German locale", function()
  expect_clean(outputs(tostring, in_german "/lua/bin/stackfsm"))
end)

for _, name in ipairs { "api/strings", "api/refusals", "scenario/flow", "scenario/syntax", "scenario/saves" } do
  t.test(name .. " passes in a German locale", function()
    local output, status = shell.run(in_german("/tests/" .. name .. "_test.lua"))
    t.eq(status, 0, output:match("not ok.*") or output)
  end)
end

t.done()
