-- A damaged save is refused with the reason, and leaves the machine or crowd as it was.
local fsm = require "stackfsm"
local saving = require "saving"
local t = require "harness"
local state = fsm.state

local chart = saving.chart {
  vars = { hp = 1 / 3, name = "Io" },
  shared = { wind = 1 },
  { when = "hp > 0", push = "menu" },
  state "play" {
    { after = 0, action = "" }, { on = "popped.menu" },
    state "walk" {}, state "ride" {}, state "last" { history = "shallow" },
  },
  state "menu" {},
  state "step" { run = "" },
}

-- Puts something in every part of a save.
local function fill(m)
  local bag = { "\255", [5] = 1 }
  m.vars.hp = 0
  m:go("menu")
  m:go("ride", bag)
  m:update(0.5)
  m:push { "menu", { "step", bag } }
  m:pop()
  m:push("menu")
  m.vars.hp = 1 / 3
  m:act(0.25)
  return m
end

local m, crowd = fill(chart:new()), chart:crowd()
for _ = 1, 2 do fill(crowd:spawn()) end

-- The error, if the restore was refused.
local function attempt(target, damage)
  local before, save = target:save(), saving.dkjson(target:save())
  local ok, problem = pcall(target.restore, target, damage(save) or save)
  if not ok then t.eq(target:save(), before, problem) end
  target:restore(before)
  return not ok and problem or nil
end

local function refused(damage, ...) t.contains(attempt(m, damage), "chart 'sample': cannot restore: ", ...) end

t.test("a missing field", function()
  for _, field in ipairs { "format", "chart", "vars", "shared", "random", "time", "stack", "history", "queue" } do
    refused(function(save) save[field] = nil end, "'" .. field .. "' is missing")
  end
  refused(function(save) save.stack[1].inside[1].time = nil end, "'stack[1].inside[1].time' is missing")
  refused(function(save) save.tables = nil end, "has a bad '$table'")
  refused(function(save) save.stack[2] = nil end, "'stack' must be a list")
end)

t.test("a wrong type or value", function()
  refused(function(save) save.vars.name = 1 end, "'vars.name' must be text, not a number")
  refused(function(save) save.stack = "play" end, "'stack' must be a table, not text")
  refused(function(save) save.stack[1].time = -1 end, "'stack[1].time' must be 0 or more seconds")
  refused(function(save) save.stack[1].time = { ["$number"] = "nan" } end, "must be 0 or more seconds")
  refused(function(save) save.frame.dt = 1 / 0 end, "finite")
  refused(function(save) save.random = "12" end, "16 hexadecimal digits")
  refused(function(save) save.queue[1].kind = "close" end, "'queue[1].kind' cannot be 'close'")
  refused(function(save) save.queue[1].entry = 4 end, "'queue[1].entry' must be a whole number from 1 to 3")
  refused(function(save) save.vars.hp = print end, "'vars.hp' is not plain data")
  refused(function(save) save.time = require("cjson").null end, "'time' is missing")
  for mark, content in pairs {
    number = "1x", bytes = { "f" }, pairs = { 1 }, table = 9, unheard_of = 1,
  } do
    refused(function(save) save.vars.hp = { ["$" .. mark] = content } end, "'vars.hp' has a bad '$" .. mark .. "'")
  end
  refused(function(save) save.vars.hp = { ["$pairs"] = { {}, 1 } } end, "bad '$pairs'")
end)

t.test("an impossible set of states", function()
  refused(function(save) save.stack[1].inside[2] = { name = "walk", parent = "play", time = 0 } end,
    "'walk' cannot be active together with 'ride'")
  refused(function(save) save.stack[1].inside[2] = { name = "menu", time = 0 } end, "'menu' cannot be active together")
  refused(function(save) save.stack[1].inside[2] = save.stack[1].inside[1] end, "'ride' is listed twice")
  refused(function(save) save.stack[1].inside[1].name = "last" end, "'last' is a history")
  refused(function(save) save.stack[3].name = "step" end, "'step' is a step")
  refused(function(save) save.stack[2].name = "ride" end, "'ride' is nested")
  refused(function(save) save.stack[3].name = "menu\0" end, "no state")
end)

t.test("another chart's save, a crowd's, a newer format, or no save at all", function()
  refused(function() return fsm.chart "door" { state "play" {} }:new():save() end, "of another chart, 'door'")
  refused(function() return crowd:save() end, "of a crowd, not a machine")
  refused(function(save) save.format, save.vars = 2, { ["$new"] = 1 } end, "'format' is 2, which is newer")
  refused(function() return {} end, "'format' is missing")
  refused(function() return m end, "must be a plain table")
  t.contains(attempt(m, function() return "{}" end), "these bytes are not a save")
  t.contains(attempt(m, function() return 1 end), "a save must be a table, a string or a snapshot")
  t.contains(attempt(crowd, function() return m:save() end), "of a machine, not a crowd")
end)

t.test("cycles", function()
  refused(function(save) save.stack[1].data = save.stack end, "contains itself")
  refused(function(save) save.stack[1].data = save end, "contains itself")
  refused(function(save) save.tables[1] = { { ["$table"] = 1 } } end, "contains itself")
  refused(function(save) save.tables[1] = { ["$table"] = 1 } end, "bad '$table'")
end)

t.test("absurd sizes", function()
  refused(function(save)
    for _ = 1, 100000 do save.stack[1].data = { save.stack[1].data } end
  end, "past the limit of 200 levels")
  refused(function(save)
    for index = 1, 100000 do save.tables[index] = { { ["$table"] = index + 1 } } end
  end, "past the limit of 200 levels")
  refused(function(save)
    for index = 4, 1000001 do save.stack[index] = save.stack[3] end
  end, "'stack' is past the limit of 1000000")
  refused(function(save) save.vars.name = ("x"):rep(2 ^ 24 + 1) end, "past the limit")
  t.contains(attempt(crowd, function(save) save.spawned = 2 ^ 53 end), "'spawned' must be a whole number")
end)

t.test("a crowd is refused whole for one member", function()
  t.contains(attempt(crowd, function(save)
    save.members[1].vars.hp, save.members[2].stack[1].name = 5, "gone"
  end), "'members[2].stack[1].name': no state 'gone'")
  t.contains(attempt(crowd, function(save) save.members[2].number = 1 end), "must be higher")
end)

t.test("nothing in a save is run", function()
  local ran = false
  local function trap() ran = true end
  refused(function(save) setmetatable(save, { __index = trap, __pairs = trap }) end, "plain table")
  refused(function(save) setmetatable(save.vars, { __index = trap, __pairs = trap }) end, "'vars' is not plain")
  local save = m:save()
  save.stack[1].triggers[1].action = "name = 'ran'"
  local copy = chart:restore(save)
  copy:reset()
  copy:update(1)
  t.eq({ ran, copy.vars.name }, { false, "Io" })
end)

local function paths_in(tree, path, paths)
  for key, value in pairs(tree) do
    local longer = { t.unpack(path) }
    longer[#longer + 1] = key
    paths[#paths + 1] = longer
    if type(value) == "table" then paths_in(value, longer, paths) end
  end
  return paths
end

t.test("any value in any place is refused cleanly, or gives a machine that runs", function()
  local values, refusals = { false, true, -1, 0, 2, 0.5, 1e300, "", "menu", "step", {}, { {} }, { name = "walk" } }, 0
  for _, target in ipairs { m, crowd } do
    for _, path in ipairs(paths_in(target:save(), {}, {})) do
      for index = 0, #values do
        local damaged
        local problem = attempt(target, function(save)
          local at = save
          for depth = 1, #path - 1 do at = at[path[depth]] end
          at[path[#path]], damaged = values[index], save
        end)
        if problem then
          refusals = refusals + 1
          t.contains(problem, "cannot restore: ")
        elseif target == m then
          local copy = chart:restore(damaged)
          copy:poll()
          for _ = 1, 3 do copy:update(1) copy:pop() end
          copy:close()
        end
      end
    end
  end
  t.ok(refusals > 1000)
end)

t.done()
