-- Times features from Lua at a usual size and at ten times that, for each unit of work. The usual size is the baseline,
-- so a ratio near 1 means that the cost grows as the work does.
package.path = arg[0]:gsub("[^/\\]*$", "?.lua;", 1) .. package.path
local fsm = require "stackfsm"
local rules = require "rules"
local timing = require "timing"
local state = fsm.state

local chart = rules.chart(rules.bodies(false))
local stacker = fsm.chart "stacker" {
  vars = { hp = 0 },
  { on = "hit", action = "hp -= event.damage" },
  state "a" {},
  state "waiting" { routine = function(_, m) while true do m:wait() end end },
}

local function crowd_of(size, of)
  local crowd = (of or chart):crowd()
  for _ = 1, size do crowd:spawn() end
  return crowd
end

local function script_of(size)
  local lines = { 'local fsm = require "stackfsm"', 'return fsm.chart "big" { vars = { x = 0 },' }
  for i = 1, size do
    lines[#lines + 1] =
      ('fsm.state "s%d" { update = "x += dt",\n{ on = "e%d", to = "s%d" } },'):format(i, i, i % size + 1)
  end
  return table.concat(lines, "\n") .. "}"
end

local function each_time(size, work)
  return function()
    for i = 1, size do work(i) end
  end
end

-- Each is a name, the usual size, and a function from a size to the work.
local features = {
  { "load, a state", 200, function(size)
    local text = script_of(size)
    return function() assert(fsm.load_string(text)) end
  end },
  { "declare from parts, a use", 200, function(size)
    local body = {}
    for i = 1, size do body[i] = state("p" .. i) { use = chart, connect = { a = "a" } } end
    body.vars = { a = 0 }
    return function() return fsm.chart "big"(body) end
  end },
  { "declare by extending, a state", 200, function(size)
    local body = { extends = assert(fsm.load_string(script_of(size))) }
    for i = 1, size, 2 do body[#body + 1] = state("s" .. i) { extends = true, enter = "x = 0" } end
    return function() return fsm.chart "bigger"(body) end
  end },
  { "check, a state", 200, function(size)
    local big = assert(fsm.load_string(script_of(size)))
    return function() big:check() end
  end },
  { "new and close", 1000, function(size)
    local kept = {}
    return each_time(size, function(i)
      if kept[i] then kept[i]:close() end
      kept[i] = chart:new()
    end)
  end },
  { "spawn and close under churn", 1000, function(size)
    local crowd, kept, random = chart:crowd(), {}, timing.generator(timing.seed)
    for i = 1, size do kept[i] = crowd:spawn() end
    return each_time(size, function()
      local i = random(size)
      kept[i]:close()
      kept[i] = crowd:spawn()
    end)
  end },
  { "crowd:send with a value, a member", 10000, function(size)
    local crowd, event = crowd_of(size, stacker), { damage = 1 }
    return function() crowd:send("hit", event) end
  end },
  { "a member's frame, a Lua function", 1000, function(size)
    local crowd = crowd_of(size, fsm.chart "ticker" { state "a" { update = function(self) self.ticked = true end } })
    return function() crowd:update(rules.dt) end
  end },
  { "crowd:each, a member", 10000, function(size)
    local crowd = crowd_of(size)
    return function()
      local count = 0
      for _ in crowd:each "s1" do count = count + 1 end
      assert(count == size)
    end
  end },
  { "crowd:get and set, a member", 10000, function(size)
    local crowd, list = crowd_of(size), {}
    return function() crowd:set("b", crowd:get("a", list)) end
  end },
  { "push with data and pop, by depth", 1000, function(size)
    local m, data = stacker:new(), {}
    local push, pop = each_time(size, function() m:push("a", data) end), each_time(size, function() m:pop() end)
    return function() pop(push()) end
  end },
  { "a routine's wait, a machine", 1000, function(size)
    local machines = {}
    for i = 1, size do
      machines[i] = stacker:new()
      machines[i]:go "waiting"
    end
    return each_time(size, function(i) machines[i]:update(rules.dt) end)
  end },
  { "crowd save and restore, a member", 1000, function(size)
    local crowd = crowd_of(size)
    return function() crowd:restore(crowd:save()) end
  end },
}

-- Each size is timed with only its own objects alive, and over the same total of work.
local function time(prepare, size, repeats)
  collectgarbage()
  timing.forget_traces()
  return (timing.best(5, size * repeats, each_time(repeats, prepare(size))))
end

for _, feature in ipairs(features) do
  local name, size, prepare = feature[1], feature[2], feature[3]
  local work = ("From Lua: %s, at %d"):format(name, size * 10)
  if timing.is_wanted(work) then
    timing.report(work, "the same at " .. size, time(prepare, size, 30), time(prepare, size * 10, 3))
  end
end
