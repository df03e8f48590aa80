-- The work that memory_test.c runs out of memory in. Each case returns the work, and a check that is told whether the
-- work finished.
local fsm = require "stackfsm"
local state = fsm.state

local jit = rawget(_G, "jit")
if jit then jit.off() end

local function declare(version)
  return fsm.chart "c" {
    version = version,
    migrate = function(save) save.vars.n = 7 end,
    vars = { n = 0, text = "" },
    shared = { wind = 1 },
    functions = { make = function(_, n) return { text = "t" .. n } end },
    meta = { print },
    { on = { "hit", "kick" }, action = "text = make(event.at.x).text", push = { "step", { "held", { 1, { 2 } } } } },
    state "idle" {
      data = { list = { "a" } },
      update = function(_, m, _, data) data.last, m.vars.n = {}, m.vars.n + 1 end,
    },
    state "step" { run = function(_, m, data) m:send("other", { data }) end },
    state "held" { enter = function(context, _, data) context.data = data end },
    state "story" {
      routine = function(context, m)
        m:wait()
        context.answer = m:call("ask", {})
        m:wait(100)
      end,
    },
    state "ask" { { pop = true, data = { yes = true } } },
    state("only in " .. version) {},
  }
end

local chart, edited = declare(1), declare(2)

local function works(m)
  m:reset()
  m:send("hit", { at = { x = 5 } })
  m:update()
  assert(m.vars.text == "t5" and m:state() == "held" and m.context.data[2][1] == 2)
end

local cases = {}

function cases.declaring()
  local declared
  return function() declared = declare(3); declared:describe() end, function() works((declared or chart):new()) end
end

function cases.composing()
  local files = {
    ["main.lua"] = [[local fsm = require "stackfsm"
      return { fsm.chart "c" { extends = require "base", { { fsm.state "p" { extends = true, exit = false } } } } }]],
    ["base.lua"] = [[local fsm = require "stackfsm"
      local function count(_, m) m.vars.n = m.vars.n + 1 end
      local part = fsm.chart "part" { vars = { n = 0 }, meta = {}, fsm.state "a" { tags = "t", enter = count } }
      return fsm.chart "base" { vars = { total = 1 }, fsm.state "p" { use = part, connect = { n = "total" } } }]],
  }
  local function load() return assert(fsm.load("main.lua", { read = function(path) return files[path] end })) end
  local loaded
  return function()
    loaded = load()
    loaded:describe()
    loaded:origin()
  end, function() assert((loaded or load()):new().vars.total == 2) end
end

local function loading(text)
  local metatable, options = getmetatable "", { functions = { f = type } }
  text = 'local fsm = require "stackfsm" ' .. text
  return function()
    local loaded, message = fsm.load_string(text, options)
    if not loaded then error(message, 0) end
  end, function()
    assert(getmetatable "" == metatable and not debug.gethook() and fsm.load_string(text, options):new())
  end
end

function cases.loading()
  return loading 'return fsm.chart "c" { imports = { "f" }, fsm.state "a" { enter = "f()" } }'
end

function cases.loading_machines()
  return loading 'local c = fsm.chart "c" { fsm.state "a" {} } c:new():push "a" c:crowd():spawn() return c'
end

function cases.scenarios()
  if os.getenv("WITHOUT_STORY") then return cases.running() end
  local novel = require "stackfsm.novel"
  local files = {
    ["a.ks"] = '[macro name=hi]Hi [emb exp="mp.who"][endmacro]\n#Ann\n[hi who=Bo][p][glink text=Go storage=b.ks][s]',
    ["b.ks"] = '*end\n[eval exp="f.n = 2"]Bye[p]',
  }
  local function open()
    local story = state "story" { scenario = "a.ks", read = function(name) return files[name] end }
    return fsm.chart "novel" { story, novel.states { speed = 0 } }:new()
  end
  local function click(m)
    novel.click(m)
    m:update()
  end
  local m
  return function()
    m = open()
    m:update()
    m:restore(m:save())
    click(m)
    novel.choose(m, 1)
    m:update()
    novel.back(m)
    m:where()
    novel.view(m)
  end, function()
    m = m or open()
    m:reset()
    m:jump("end", "b.ks")
    m:update()
    assert(novel.view(m).text:find "Bye$")
  end
end

function cases.running()
  local m
  return function()
    m = chart:new { vars = { text = "given" }, watch = function() end }
    m:update()
    works(m)
    m:push({ "step", { "held", {} } }, "text")
    m:update()
    m:stack()
  end, function() works(m or chart:new()) end
end

function cases.routines()
  local m = chart:new()
  return function()
    m:push("story", {})
    for _ = 1, 4 do m:update() end
    m:pop()
  end, function(finished)
    assert(not finished or m.context.answer.yes)
    works(m)
  end
end

function cases.crowds()
  local crowd
  return function()
    crowd = chart:crowd()
    for _ = 1, 3 do crowd:spawn { vars = { text = "given" } } end
    crowd:update()
    crowd:send("hit", { at = { x = 1 } })
    crowd:at(2):close()
    crowd:set("text", crowd:get "text")
    crowd:states()
    for m in crowd:each() do m:update() end
  end, function()
    crowd = crowd or chart:crowd()
    crowd:spawn()
    for m in crowd:each() do works(m) end
  end
end

function cases.saving()
  local m, crowd = chart:new(), chart:crowd()
  local codec = { encode = function() return "print" end, decode = function() return print end }
  m:update()
  m:push("held", { print })
  works(crowd:spawn())
  return function()
    local save = m:save(codec)
    m:restore(save, codec)
    edited:restore(save, codec)
    m:restore(m:snapshot())
    local whole, snapshot = crowd:save(), crowd:snapshot()
    crowd:spawn()
    crowd:restore(whole)
    crowd:restore(snapshot)
  end, function()
    assert(m.vars.n == 1 and m:state() == "held" and crowd:at(1):state() == "held")
    works(m)
    for member in crowd:each() do works(member) end
  end
end

function cases.reloading()
  local m, crowd = chart:new(), chart:crowd()
  for _, machine in ipairs { m, crowd:spawn() } do
    machine:push("story", {})
    machine:push "only in 1"
  end
  return function()
    m:reload(edited)
    crowd:reload(edited)
  end, function()
    works(m)
    works(crowd:at(1))
  end
end

return cases
