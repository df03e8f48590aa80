-- `stackfsm compile`: its C gives the chart that the script does.
local t = require "harness"
local fsm = require "stackfsm"
local compile = require "stackfsm.compile"
local novel = require "stackfsm.novel"
local random_chart = require "random_chart"
local saving = require "saving"
local shell = require "shell"

local quote, state = shell.quote, fsm.state
local source_root, build = assert(os.getenv("SOURCE_ROOT")), assert(os.getenv("BUILD_ROOT"))
local folder = shell.scratch("compile")
local stackfsm = shell.stackfsm_in(folder)

local function succeed(command)
  local output, status = shell.run(("cd %s && %s"):format(quote(folder), command))
  t.ok(status == 0, output)
  return output
end

local function write(name, bytes) return shell.write(folder .. "/" .. name, bytes) end

-- Each of these gives Lua a compiled chart, once it has found that the header's constants are the chart's ids.
local OPENER = [[
#include "$.c"
static const sfsm_id $_constants[] = {CONSTANTS 0};
int open_$(struct lua_State *L) {
    sfsm_chart *chart = $_chart(imports, NULL);
    const sfsm_id found[] = {LOOKUPS 0};
    if (!chart || memcmp(found, $_constants, sizeof found) != 0) return 0;
    sfsm_lua_push_chart(L, chart);
    sfsm_chart_free(chart);
    return 1;
}
]]
local IMPORTS = [[
#include "stackfsm_lua.h"
static sfsm_value twice(const sfsm_call *call, const sfsm_value *args, int count) {
    (void)call, (void)count;
    return sfsm_number(2 * args[0].as.number);
}
static const sfsm_function imports[] = {{"twice", "n->n", twice, NULL}, {0}};
]]

-- The charts in NAME.c and NAME.h for each name, through the C compiler and back.
local function opened(names)
  local parts, library = { IMPORTS }, ("%s/%s.so"):format(folder, names[1])
  for _, name in ipairs(names) do
    local lists = { CONSTANTS = "", LOOKUPS = "" }
    local header = shell.read(folder .. "/" .. name .. ".h")
    for constant, lookup in header:gmatch("\n#define (%S+) sfsm_find%([^,]*([^\n]*)") do
      lists.CONSTANTS = lists.CONSTANTS .. constant .. ", "
      lists.LOOKUPS = lists.LOOKUPS .. "sfsm_find(chart" .. lookup .. ", "
    end
    parts[#parts + 1] = OPENER:gsub("%$", name):gsub("%u+S", lists)
  end
  write("all.c", table.concat(parts))
  succeed(("cc -std=c11 -Wall -Wextra -Wpedantic -Werror -shared -fPIC -I%s/src/include -I%s/lua/include all.c"
    .. " %s/lua/stackfsm.so -o %s"):format(quote(source_root), quote(source_root), quote(build), quote(library)))
  local charts = {}
  for index, name in ipairs(names) do
    charts[index] = t.ok(assert(package.loadlib(library, "open_" .. name))(), name)
  end
  return charts
end

local function write_compiled(name, chart)
  local code, header = compile.to_c(chart, { prefix = name, header = name .. ".h" })
  write(name .. ".c", t.ok(code, header))
  write(name .. ".h", header)
  return name
end

local function round_trip(name, chart) return opened({ write_compiled(name, chart) })[1] end

t.test("random charts run alike when compiled, and saves pass both ways", function()
  local samples, names = {}, {}
  t.for_seeds(60, function(seed)
    local sample = random_chart.make(seed, { strings = true, faults = false })
    sample.seed, samples[#samples + 1] = seed, sample
    names[#samples] = write_compiled("random" .. seed, sample.chart)
  end)
  local compared = 0
  for index, compiled in ipairs(opened(names)) do
    local sample = samples[index]
    local random, label = t.random(sample.seed), "seed " .. sample.seed
    t.eq(compiled:describe(), sample.chart:describe(), label)
    local started, a = pcall(sample.chart.new, sample.chart, { seed = 1 })
    local b = started and compiled:new { seed = 1 }
    for step = 1, started and 150 or 0 do
      local call = random_chart.call(sample, random)
      local outcome = random_chart.apply(a, call)
      t.eq(random_chart.apply(b, call), outcome, label)
      t.eq(random_chart.view(sample, b), random_chart.view(sample, a), label)
      if outcome.runaway then break end
      if step % 25 == 0 then
        t.eq(b:save(), a:save(), label)
        a, b = sample.chart:restore(saving.dkjson(b:save())), compiled:restore(saving.dkjson(a:save()))
        compared = compared + 1
      end
    end
  end
  t.ok(compared >= #samples, "too few runs lasted until a save")
end)

t.test("text stays text, in names, strings and data", function()
  local texts = { '"); exit(1); //', "*/ /*", "??/", "???)", "back\\", "%s %n $ @", "line\nbreak\r", "\0011", "日本語",
    "\226\128\174turned", "\255\128", "ENUMS#", "hit.head", "hit_head", "Hit head", "_", "9", ("long "):rep(700) }
  local body = { vars = {}, meta = { ("日'\\\0"):rep(2000), nul = "a\0b" } }
  for index, name in ipairs(texts) do
    body.vars["v" .. index] = name
    body[index] = state(name) { data = { [name] = name }, { on = name, to = texts[1] } }
  end
  local chart = fsm.chart(texts[1])(body)
  local compiled = round_trip("awkward", chart)
  t.eq(compiled:describe(), chart:describe())
  t.contains(shell.read(folder .. "/awkward.h"), "AWKWARD_EVENT_HIT_HEAD =", "AWKWARD_EVENT_HITx2EHEAD =")
  t.contains(shell.read(folder .. "/awkward.c"), '"日本語"', '"\\342\\200\\256turned"')
end)

t.test("numbers and tables keep their exact values, and a table that is used twice stays one", function()
  local doubled = { "leaf" }
  for _ = 1, 40 do doubled = { doubled, doubled } end
  local numbers = { 0.1, 1 / 3, 2.0, 2, -1 / math.huge, 1e308, 5e-324, math.huge, -math.huge, 2 ^ 53, -7,
    rawget(math, "maxinteger") or 0, rawget(math, "mininteger") or 0, tonumber("9007199254740993") }
  local data = { numbers = numbers, nan = 0 / 0, [true] = false, [2.5] = {}, [""] = "" }
  local compiled = round_trip("exact", fsm.chart "exact" {
    meta = doubled,
    vars = { n = 0 },
    state "a" { meta = data, { on = "go", push = { { "b", { 1, 2 } }, { "b", false } } } },
    state "b" { enter = "n = data[2]" },
  })
  t.eq(compiled:meta("a"), data)
  for index, number in ipairs(numbers) do t.eq(tostring(compiled:meta("a").numbers[index]), tostring(number)) end
  local copy = compiled:meta()
  t.ok(copy[1] == copy[2])
  local m = compiled:new()
  m:send("go")
  t.eq(m.vars.n, 2)
end)

t.test("imports are found by name, and one that is missing is named", function()
  local function importing(name)
    return fsm.chart "user" { imports = { name }, vars = { n = 4 }, state "a" { enter = ("n = %s(n)"):format(name) } }
  end
  t.eq(round_trip("supplied", importing("twice")):new().vars.n, 8)
  local unsupplied = round_trip("unsupplied", importing("thrice"))
  t.raises(function() unsupplied:new() end, "thrice")
end)

t.test("scenarios are embedded, with the novel, and a save goes on in either chart", function()
  succeed("mkdir -p tale/more")
  write("tale/tale.lua", [[
    local fsm = require "stackfsm"
    local novel = require "stackfsm.novel"
    return fsm.chart "tale" { fsm.state "story" { scenario = "one.ks" }, novel.states { speed = 0 } }]])
  write("tale/one.ks", '\239\187\191"One" ??/ 一[p]\r\n[jump storage="more/two.ks"]\r\n')
  write("tale/more/two.ks", ("Two. "):rep(1500) .. "[p]\nThree.[p]")
  t.eq({ stackfsm("compile tale/tale.lua -o tale.c --depfile tale.d") }, { "", 0 })
  t.eq(shell.read(folder .. "/tale.d"), "tale.c: tale/tale.lua tale/one.ks tale/more/two.ks\n")
  local loaded, first = assert(fsm.load(folder .. "/tale/tale.lua")), shell.read(folder .. "/tale.c")
  write("tale/one.ks", '"One" ??/ 一[p]\n[jump storage="more/two.ks"]')
  t.eq({ stackfsm(("compile %s/tale/tale.lua -o tale.c"):format(quote(folder))) }, { "", 0 })
  t.eq(shell.read(folder .. "/tale.c"), first, "the output depends on the path, or on the editor")
  succeed("rm -r tale")

  local compiled = opened({ "tale" })[1]
  local m = compiled:new()
  for index, wanted in ipairs { '"One" ??/ 一', ("Two. "):rep(1500), "Three." } do
    m:update(1)
    m = (index % 2 == 0 and compiled or loaded):restore(saving.dkjson(m:save()))
    t.eq(novel.view(m).text, wanted)
    novel.click(m)
  end
end)

t.test("a chart that is made of others brings them along, with every key", function()
  succeed("mkdir -p made")
  write("made/parts.lua", [[
    local fsm = require "stackfsm"
    local state = fsm.state
    local gun = fsm.chart "gun" {
      imports = { "twice" },
      vars = { ammo = 6, energy = 0 },
      state "ready" { { on = "fire", action = "ammo -= 1; energy -= twice(1)", to = "cooling" } },
      state "cooling" { tags = { "busy" }, defer = { "fire" }, { after = 0.3, to = "ready" } },
    }
    return fsm.chart "base" {
      vars = { power = 100, ticks = 0 },
      buffer = { rest = 0.5 },
      enter = "power = 0",
      { every = 0.25, action = "ticks += 1" },
      state "arms" {
        parallel = true,
        state "left" { use = gun, connect = { fire = "left", energy = "power" } },
        state "right" { use = gun, connect = { fire = "right", energy = "power" }, vars = { ammo = 2 } },
      },
    }]])
  write("made/mech.lua", [[
    local fsm = require "stackfsm"
    return fsm.chart "mech" {
      extends = require "parts",
      enter = false,
      fsm.state "arms" { extends = true, { when = "power < 93", held = 0.2, to = "spent" } },
      fsm.state "spent" {
        tags = { "idle", "busy" },
        vars = { naps = 0 },
        routine = "while naps < 3 do wait(0.1) naps += 1 power += 5 end",
        { on = "rest", when = "naps == 3", to = "arms" },
      },
    }]])
  t.eq({ stackfsm("compile made/mech.lua -o mech.c --depfile mech.d") }, { "", 0 })
  t.eq(shell.read(folder .. "/mech.d"), "mech.c: made/mech.lua made/parts.lua\n")
  t.contains(shell.read(folder .. "/mech.h"), "MECH_STATE_LEFT_READY =", "MECH_TAG_IDLE =", "MECH_VAR_RIGHT_AMMO =")
  local twice = function(_, n) return 2 * n end
  local loaded, compiled = assert(fsm.load(folder .. "/made/mech.lua", { functions = { twice = twice } })),
    opened({ "mech" })[1]
  local a, b, random, naps = loaded:new { seed = 1 }, compiled:new { seed = 1 }, t.random(1), 0
  for _ = 1, 300 do
    local event = ({ "left", "right", "rest" })[random(3)]
    t.eq({ b:send(event) }, { a:send(event) })
    a:update(0.07)
    b:update(0.07)
    t.eq({ b:state() }, { a:state() })
    t.eq(b:save(), a:save())
    a, b, naps = loaded:restore(b:save()), compiled:restore(a:save()), naps + (a:is("idle") and 1 or 0)
  end
  t.ok(naps > 0 and naps < 300)
end)

t.test("each Lua function is refused with its line, and nothing is written", function()
  write("lua.lua", [[
    local fsm = require "stackfsm"
    return fsm.chart "lua" {
      functions = { helper = print },
      migrate = function() end,
      fsm.state "a" {
        meta = { print },
        update = function() end,
        {
          when = function() end,
        },
      },
    }]])
  local output, status = stackfsm("compile lua.lua -o lua.c")
  t.eq(status, 1)
  t.contains(output, "lua.lua:2: chart 'lua': in 'functions', 'helper' is a Lua function", "list it in 'imports'",
    "'migrate' is a Lua function", "lua.lua:5: state 'a': 'meta' holds something that only Lua has",
    "lua.lua:7: state 'a': 'update' is a Lua function, which C cannot run: write it as a string",
    "lua.lua:9: state 'a': 'when' is")
  t.eq(succeed("ls lua.*"), "lua.lua\n")
end)

t.test("a file that it did not write is left alone", function()
  local guard = quote(source_root .. "/scripts/guard.lua")
  write("mine.h", "int mine;\n")
  t.contains(stackfsm("compile " .. guard .. " -o mine.c"), "mine.h: `stackfsm compile` did not write this file")
  t.eq(succeed("cat mine.*"), "int mine;\n")
  t.contains(stackfsm("compile " .. guard .. " -o 'a\"b.c'"), "must start with a letter")
  t.contains(stackfsm("compile story.ks -o story.c"), "compile a chart that plays this scenario")
end)

t.test("a kind of member that it does not know is refused", function()
  local chart = fsm.chart "new" { state "a" {} }
  local calls = chart:describe_calls()
  table.insert(calls[1][2], { name = "colour", kind = "paint", value = 1 })
  local later = { describe = function() return chart:describe() end, describe_calls = function() return calls end }
  t.contains(select(2, compile.to_c(later, { prefix = "new", header = "new.h" })), "cannot compile 'colour'")
end)

t.test("src/chart/describe_calls.c lists every member of the descriptions", function()
  -- These matter only to functions, or only while a chart is being loaded.
  local left_out = { user = true, after_user = true, release = true, report = true, allocator = true,
    fingerprint = true, read = true, within = true }
  local headers = shell.read(source_root .. "/src/include/stackfsm/chart.h")
    .. shell.read(source_root .. "/src/include/stackfsm/story.h")
  local lists = shell.read(source_root .. "/src/chart/describe_calls.c")
  for _, kind in ipairs { "chart", "state", "trigger", "novel", "scenario" } do
    local members = headers:match("struct sfsm_" .. kind .. "_desc {(.-)\n}"):gsub("/%*.-%*/", "")
    local list = lists:match((kind == "scenario" and "state" or kind) .. "_members%[%] = (.-);")
    for name in members:gsub("%(%*([%w_]+)%)%b()", "%1"):gmatch("([%w_]+)[,;]") do
      t.ok(left_out[name] or list:find("[ (.]" .. name .. "[,).]"), ("add sfsm_%s_desc's `%s`"):format(kind, name))
    end
  end
end)

t.done()
