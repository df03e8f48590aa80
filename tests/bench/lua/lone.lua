-- Lone machines driven from Lua, against hand-written Lua. A round goes over 500 machines, as a game's frame would.
package.path = arg[0]:gsub("[^/\\]*$", "?.lua;", 1) .. package.path
local fsm = require "stackfsm"
local rules = require "rules"
local timing = require "timing"

local MACHINES, FRAMES, ROUNDS = 500, 100, 40

local function many(make)
  local machines = {}
  for i = 1, MACHINES do machines[i] = make(i) end
  return machines
end

local function class(methods) return { __index = methods } end

-- Each side gets its own copy of the loop, as in a game, since LuaJIT compiles a loop for what it first sees there.
local function driver(body, events)
  local loop = ([[
    local machines, FRAMES, MACHINES, dt, events = ...
    return function()
      for frame = 0, FRAMES - 1 do
        for i = 1, MACHINES do
          local m = machines[i]
          %s
        end
      end
    end]]):format(body)
  return function(machines) return assert(load(loop))(machines, FRAMES, MACHINES, rules.dt, events) end
end

local function race(work, baseline, drive, theirs, ours)
  timing.report(work, baseline, timing.best(ROUNDS, MACHINES * FRAMES, drive(theirs), drive(ours)))
end

local updating = driver "m:update(dt)"

-- What a game does around a frame: it tells the machine something, and asks for a number and a state.
local function consulting(vars, is_in_s1)
  return driver(([[
    %s.e = 0.2 + i %% 97 / 97
    m:update(dt)
    if %s then m.context.x = %s.c end]]):format(vars, is_in_s1, vars))
end

local function update_strings(work, drive_theirs, drive_ours)
  local functions, chart = rules.functions(), rules.chart(rules.bodies(false))
  local Machine = class {
    update = function(self, dt)
      local to, time = functions[self.state](self, dt)
      if to then self.state, self.time = to, time end
    end,
  }
  local theirs = many(function(i) return setmetatable(rules.by_hand(i), Machine) end)
  local ours = many(function(i) return chart:new { vars = rules.vars(i) } end)
  for _, m in ipairs(theirs) do m.context = {} end
  local their_round, our_round = (drive_theirs or updating)(theirs), (drive_ours or updating)(ours)
  timing.report(work, "Lua method on a table of functions",
    timing.best(ROUNDS, MACHINES * FRAMES, their_round, our_round))
  for i, m in ipairs(ours) do
    rules.compare(m, m.vars, theirs[i].state, theirs[i])
    assert(m.context.x == theirs[i].context.x, "the two sides read different values")
  end
end

local function update_and_consult(work)
  update_strings(work, consulting("m", "m.state == 's1'"), consulting("m.vars", "m:is 's1'"))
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
          local late = when and 0.0 or time - trigger.after
          self.state, self.time = trigger.to, late > 1e-6 and late or 0.0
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

  local sending = driver("m:send(events[frame * MACHINES + i])", events)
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
  local adding = driver "local vars = m.vars; vars.a = vars.a + 0.25"
  local theirs = many(function(i) return { vars = rules.vars(i) } end)
  local ours = many(function(i) return chart:new { vars = rules.vars(i) } end)
  race(work, "a field of a Lua table", adding, theirs, ours)
  for i, m in ipairs(ours) do rules.compare(m, m.vars, "s1", theirs[i].vars) end
end

for _, row in ipairs {
  { "m:send from Lua", send },
  { "m:update from Lua, strings", update_strings },
  { "m:update from Lua, strings, a write, a read and is", update_and_consult },
  { "m:update from Lua, Lua functions", update_functions },
  { "m.vars from Lua, a read and a write", variables },
} do
  if timing.is_wanted(row[1]) then
    timing.forget_traces()
    row[2](row[1])
  end
end
