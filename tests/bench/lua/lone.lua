-- Lone machines driven from Lua, against hand-written Lua. A round goes over 100 machines, as a game's frame would.
package.path = arg[0]:gsub("[^/\\]*$", "?.lua;", 1) .. package.path
local fsm = require "stackfsm"
local rules = require "rules"
local timing = require "timing"

local MACHINES, FRAMES, ROUNDS = 100, 500, 40

local function many(make)
  local machines = {}
  for i = 1, MACHINES do machines[i] = make(i) end
  return machines
end

local function class(methods) return { __index = methods } end

local function race(work, baseline, drive, theirs, ours)
  timing.report(work, baseline, timing.best(ROUNDS, MACHINES * FRAMES, drive(theirs), drive(ours)))
end

local function updating(machines)
  local dt = rules.dt
  return function()
    for _ = 1, FRAMES do
      for i = 1, MACHINES do machines[i]:update(dt) end
    end
  end
end

local function update_strings(work)
  local functions, chart = rules.functions(), rules.chart(rules.bodies(false))
  local Machine = class {
    update = function(self, dt)
      local to = functions[self.state](self, dt)
      if to then self.state, self.time = to, 0.0 end
    end,
  }
  local theirs = many(function(i) return setmetatable(rules.by_hand(i), Machine) end)
  local ours = many(function(i) return chart:new { vars = rules.vars(i) } end)
  race(work, "Lua method on a table of functions", updating, theirs, ours)
  for i, m in ipairs(ours) do rules.compare(m, m.vars, theirs[i].state, theirs[i]) end
end

local function update_functions(work)
  local bodies = rules.bodies(true)
  local chart = rules.chart(bodies)
  local Machine = class {
    update = function(self, dt)
      local body, context, time = bodies[self.state], self.context, self.time + dt
      self.time = time
      body.update(context, self, dt)
      for i = 1, #body do
        local trigger = body[i]
        local when = trigger.when
        if when and when(context, self) or not when and time >= trigger.after - 1e-6 then
          self.state, self.time = trigger.to, 0.0
          return
        end
      end
    end,
  }
  local theirs =
    many(function(i) return setmetatable({ state = "s1", time = 0.0, context = rules.vars(i) }, Machine) end)
  local ours = many(function(i) return chart:new { context = rules.vars(i) } end)
  race(work, "the same functions in a Lua loop", updating, theirs, ours)
  for i, m in ipairs(ours) do rules.compare(m, m.context, theirs[i].state, theirs[i].context) end
end

-- Eight states take each of four events, which come in an order that cannot be predicted.
local function send(work)
  local random = timing.generator(timing.seed)
  local states, body, events = {}, {}, {}
  for i = 1, 8 do states[i] = { name = "s" .. i, on = {} } end
  for i, from in ipairs(states) do
    local triggers = {}
    for e = 1, 4 do
      from.on["e" .. e] = states[random(#states)]
      triggers[e] = { on = "e" .. e, to = from.on["e" .. e].name }
    end
    body[i] = fsm.state(from.name)(triggers)
  end
  for i = 1, MACHINES * FRAMES do events[i] = "e" .. random(4) end
  local chart = fsm.chart "events" (body)

  local function sending(machines)
    return function()
      for base = 0, MACHINES * (FRAMES - 1), MACHINES do
        for i = 1, MACHINES do machines[i]:send(events[base + i]) end
      end
    end
  end
  local function against(baseline, method)
    local Machine = class { send = method }
    local theirs = many(function() return setmetatable({ state = states[1], time = 0.0 }, Machine) end)
    local ours = many(function() return chart:new() end)
    race(work, baseline, sending, theirs, ours)
    for i, m in ipairs(ours) do assert(m:state() == theirs[i].state.name, "the two sides ended in different states") end
  end

  against("Lua method on a transition table", function(self, event)
    local to = self.state.on[event]
    if not to then return false end
    self.state = to
    return true
  end)
  against("the same, with a timer and optional enter and exit", function(self, event)
    local from = self.state
    local to = from.on[event]
    if not to then return false end
    if from.exit then from.exit(self) end
    self.state, self.time = to, 0.0
    if to.enter then to.enter(self) end
    return true
  end)
end

local function variables(work)
  local chart = rules.chart(rules.bodies(false))
  local function adding(machines)
    return function()
      for _ = 1, FRAMES do
        for i = 1, MACHINES do
          local vars = machines[i].vars
          vars.a = vars.a + 0.25
        end
      end
    end
  end
  local theirs = many(function(i) return { vars = rules.vars(i) } end)
  local ours = many(function(i) return chart:new { vars = rules.vars(i) } end)
  race(work, "a field of a Lua table", adding, theirs, ours)
  for i, m in ipairs(ours) do rules.compare(m, m.vars, "s1", theirs[i].vars) end
end

for _, row in ipairs {
  { "m:send from Lua", send },
  { "m:update from Lua, strings", update_strings },
  { "m:update from Lua, Lua functions", update_functions },
  { "m.vars from Lua, a read and a write", variables },
} do
  if timing.is_wanted(row[1]) then row[2](row[1]) end
end
