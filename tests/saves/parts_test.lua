-- A state's own variables in saves, and the edits that charts made of charts invite.
local fsm = require "stackfsm"
local saving = require "saving"
local t = require "harness"
local state, chart = fsm.state, saving.chart

local function gun(extra)
  return fsm.chart "gun" {
    vars = { ammo = 6, heat = extra and 3 },
    shared = { range = 10 },
    extra and state "jammed" {} or false,
    initial = "ready",
    state "ready" { { on = "fire", action = "ammo -= 1", to = "cooling" } },
    state "cooling" { vars = { left = 2 }, update = "left -= dt" },
  }
end

local ways = {
  table = function(m, edited) return saving.load(m, edited) end,
  bytes = function(m, edited) return edited:restore(m:save { bytes = true }) end,
  reload = function(m, edited) return m:reload(edited) and m end,
}

for way, carry in pairs(ways) do
  t.test("each copy on the stack keeps its own variables (" .. way .. ")", function()
    local body = { state "menu" { vars = { row = 0, title = "" } } }
    local m = chart(body):new()
    m.vars["menu.row"], m.vars["menu.title"] = 1, "main"
    m:push("menu")
    m.vars["menu.row"], m.vars["menu.title"] = 2, "options"
    m = carry(m, chart(body))
    t.eq({ m.vars["menu.row"], m.vars["menu.title"] }, { 2, "options" })
    m:pop()
    t.eq({ m.vars["menu.row"], m.vars["menu.title"] }, { 1, "main" })
  end)

  t.test("a part gains a state and a variable (" .. way .. ")", function()
    local m = chart { state "arm" { use = gun() } }:new()
    m:send("fire")
    m = carry(m, chart { state "arm" { use = gun(true) } })
    t.eq({ m:state(), m.vars["arm.ammo"], m.vars["arm.heat"] }, { "arm.cooling", 5, 3 })
  end)

  t.test("a variable moves between the chart and a state, or between states (" .. way .. ")", function()
    local m = chart { vars = { ammo = 6 }, state "armed" { state "aim" {} } }:new { vars = { ammo = 2 } }
    m = carry(m, chart { state "armed" { vars = { ammo = 6 }, state "aim" {} } })
    t.eq(m.vars["armed.ammo"], 2)
    m = carry(m, chart { state "armed" { state "aim" { vars = { ammo = 6 } } } })
    t.eq(m.vars["aim.ammo"], 2)
    m = carry(m, chart { vars = { ammo = 6 }, state "armed" { state "aim" {} } })
    t.eq(m.vars.ammo, 2)
  end)

  t.test("a new variable is not taken for one that is still there, or of another type (" .. way .. ")", function()
    local m = chart { vars = { n = 1, word = 1 }, state "a" {} }:new { vars = { n = 5, word = 5 } }
    m = carry(m, chart { vars = { n = 1 }, state "a" { vars = { n = 0, word = "new" } } })
    t.eq({ m.vars.n, m.vars["a.n"], m.vars["a.word"] }, { 5, 0, "new" })
  end)
end

for _, options in ipairs { {}, { bytes = true } } do
  t.test("`renamed` renames a whole part" .. (options.bytes and " (bytes)" or " (table)"), function()
    local m = chart { state "left" { use = gun() } }:new()
    m:send("fire")
    m:update(0.5)
    m.shared["left.range"] = 4
    m = chart {
      version = 2, migrate = function(save) save.renamed = { left = "port" } end, state "port" { use = gun() },
    }:restore(m:save(options))
    t.eq({ m:state(), m:previous(), m.vars["port.ammo"], m.vars["port.cooling.left"], m.shared["port.range"] },
      { "port.cooling", "port.ready", 5, 1.5, 4 })
  end)
end

t.done()
