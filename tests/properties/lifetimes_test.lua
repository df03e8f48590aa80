-- Charts, machines, crowds and snapshots are used, closed, dropped and revived in random order: from outside, and from
-- callbacks, routines, coroutines, metamethods and finalisers. A call may be refused, but nothing may crash or stay
-- alive. The sanitizers' build is what sees a stale pointer.
local fsm = require "stackfsm"
local t = require "harness"
local state = fsm.state

local World = {}
World.__index = World

local SLOTS, MAX_DEPTH = 4, 4
local REFUSALS = {
  "closed", "collected", "on purpose", "callback of the same", "a condition cannot", "routine", "budget", "reloaded",
  "not been started", "while a callback", "inside a step", "snapshot", "member of a crowd", "plain", "the save is of a",
  "ask for that afterwards",
}

function World:pick(list) return list[self.random(#list)] end

function World:any(kind) return self[kind][self.random(SLOTS)] end

function World:put(kind, object)
  self.made[object], self[kind][self.random(SLOTS)] = true, object
end

function World:declare()
  local function meddle() return self:meddle() end
  local edition = self.random(2)
  return fsm.chart "c" {
    version = edition,
    migrate = function() meddle() end,
    budget = 50,
    vars = { n = 0, text = "", ["only" .. edition] = 1 },
    shared = { wind = 0 },
    functions = { make = function() return meddle(), nil end, label = function() return ("x"):rep(50) .. edition end },
    { on = "hit", action = "n += event.amount text = label() make(event, data)", push = "held" },
    { on = "home", to = "idle" },
    state "idle" { data = { {} }, enter = meddle, update = meddle, exit = meddle, { when = meddle, to = "numbers" } },
    state "numbers" { update = "n += dt", { after = 1, push = { "step", "story" } } },
    state "held" { pause = meddle, resume = meddle, draw = meddle, { after = 1, action = "make(data)", pop = true } },
    state "step" { run = meddle },
    state "story" {
      routine = function(_, m)
        meddle()
        m:wait()
        m:call("held", self:value())
        meddle()
        m:pop()
      end,
    },
    state("only " .. edition) { enter = meddle, exit = meddle },
  }
end

function World:value()
  if self.random(2) == 1 then return { amount = 1 } end
  return setmetatable({}, { __index = function() return self:meddle() and 1 or 2 end })
end

function World:codec()
  local function plain() return self:meddle() and 1 or { amount = 2 } end
  return { encode = plain, decode = plain }
end

-- The objects are dropped together with a finaliser that brings them back.
function World:revive_later(kind)
  local slot = self.random(SLOTS)
  local object = self[kind][slot]
  self[kind][slot] = nil
  t.on_collection(function()
    if self.over then return end
    self[kind][slot] = object
    self:meddle()
  end)
end

local function on(kind, act)
  return function(world)
    local object = world:any(kind)
    if object then act(world, object) end
  end
end

local function either(act) return on("machines", act), on("crowds", act) end

local ACTS = {}
local function add(...)
  for _, act in ipairs { ... } do table.insert(ACTS, act) end
end

local KINDS = { "charts", "machines", "crowds", "snapshots", "saves", "vars", "loops" }
add(function(w) w:put("charts", w:declare()) end)
add(function(w) w[w:pick(KINDS)][w.random(SLOTS)] = nil end, function(w) w:revive_later(w:pick(KINDS)) end)
add(function(w) collectgarbage(w.random(4) == 1 and "collect" or "step") end)
add(function(w) coroutine.wrap(function() w:act() end)() end)
add(on("charts", function(w, chart) w:put("machines", chart:new()) end))
add(on("charts", function(w, chart) w:put("crowds", chart:crowd()) end))
add(on("crowds", function(w, crowd) w:put("machines", crowd:spawn()) end))
add(on("crowds", function(w, crowd) w:put("machines", crowd:at(1) or crowd:spawn()) end))
add(on("crowds", function(w, crowd) w.loops[w.random(SLOTS)] = crowd:each(w:pick { "idle", nil }) end))
add(on("crowds", function(_, crowd) crowd:set("text", crowd:get("text", crowd:states())) end))
add(on("loops", function(w, loop) w.machines[w.random(SLOTS)] = loop() end))
add(on("vars", function(_, vars) vars.n, vars.text = 1, vars.text:sub(2) end))
add(on("vars", function(_, vars) return _VERSION ~= "Lua 5.1" and pairs(vars)(vars) end))
add(on("charts", function(_, chart) chart:describe() end))
add(on("machines", function(w, m) w:put("vars", m.vars) end), on("machines", function(_, m) m:draw() end))
add(on("machines", function(w, m) m:push(w:pick { "story", "held", { "step", "held" } }, w:value()) end))
add(on("machines", function(w, m) m:pop(w:value()) end), on("machines", function(_, m) m:reset() end))
add(on("machines", function(w, m) return m:peek(), m:can("hit", w:value()), m:stack(), tostring(m) end))
add(on("machines", function(w, m) m:watch(w.random(2) == 1 and function() w:meddle() end or nil) end))
add(on("charts", function(w, chart)
  local save = w:any "saves"
  if save and not save.members then w:put("machines", chart:restore(save, w:codec())) end
end))
for _ = 1, 3 do
  add(either(function(_, it) it:update(0.5) end))
  add(either(function(w, it) it:send(w:pick { "hit", "home" }, w:value()) end))
end
add(either(function(w, it) return w.random(3) == 1 and it:close() end))
add(either(function(w, it) w:put("charts", it:chart()) end))
add(either(function(w, it) w:put("saves", it:save(w:codec())) end))
add(either(function(w, it) w:put("snapshots", it:snapshot(w:any "snapshots")) end))
add(either(function(w, it) it:reload(w:any "charts" or w:declare()) end))
add(either(function(w, it)
  local from = w:any(w:pick { "saves", "snapshots" })
  if from then it:restore(from, w:codec()) end
end))

function World:act()
  local ok, problem = pcall(self:pick(ACTS), self)
  if ok then return end
  for _, refusal in ipairs(REFUSALS) do
    if problem:match("[^\n]*"):find(refusal, 1, true) then return end
  end
  self.surprise = self.surprise or problem
end

function World:meddle()
  if self.over or self.depth == MAX_DEPTH or self.patience == 0 or self.random(2) == 1 then return false end
  self.depth, self.patience = self.depth + 1, self.patience - 1
  self:act()
  self.depth = self.depth - 1
  return self.random(4) == 1
end

local function expect_working_or_closed(m)
  local ok, problem = pcall(m.reset, m)
  if not ok then return t.contains(problem, "closed") end
  m:send("hit", { amount = 1 })
  t.eq(m:stack(), { "idle", "held" })
end

local function live(seed, made)
  local world = setmetatable({ random = t.random(seed), made = made, depth = 0, patience = 0 }, World)
  for _, kind in ipairs(KINDS) do world[kind] = {} end
  for _ = 1, 400 do
    world.patience = 8
    world:act()
  end
  world.over = true
  t.eq(world.surprise, nil)
  for _, m in pairs(world.machines) do expect_working_or_closed(m) end
end

local function live_and_leave_nothing(seed)
  local made = setmetatable({}, { __mode = "k" })
  live(seed, made)
  for _ = 1, 6 do collectgarbage() end
  t.eq(next(made), nil)
end

-- Compiled traces keep the closures that they have seen.
if rawget(_G, "jit") then rawget(_G, "jit").off() end

t.test("objects are closed, collected and revived in any order", function()
  t.for_seeds(100, live_and_leave_nothing)
end)

t.test("likewise under a collector that never rests", function()
  t.with_restless_collector(function() t.for_seeds(10, live_and_leave_nothing) end)
end)

t.done()
