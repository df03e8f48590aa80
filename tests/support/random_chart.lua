-- Random charts, random calls to make on their machines, and a view of a machine for comparing two runs.
--
--   local sample = random_chart.make(seed, { strings = true })
--   local m = sample.chart:new { seed = 1, context = { trace = {} } }   -- may raise, unless `faults` is false
--   local call = random_chart.call(sample, t.random(seed))
--   local outcome = random_chart.apply(m, call)
--   t.eq(random_chart.view(sample, m), ...)
--
-- Each seed turns on its own mix of features, so that plain charts, which take the fast paths, come up as well as
-- tangled ones. Options force a feature on or off. Callbacks draw only on the machine's generator and variables, so two
-- machines in the same state behave alike.
local fsm = require "stackfsm"
local t = require "harness"

local random_chart = {}

-- With `strings` the chart is pure data, and folds what happens into the variable `hash`. Without, states' callbacks
-- are functions, which add "KIND NAME" to context.trace.
local FEATURES = {
  "strings", "nesting", "parallel", "history", "finals", "steps", "stack", "always", "timers", "requests", "faults",
  "routines", "data", "random", "chart_triggers", "silent", "richer_timers", "kept_events",
}
local EVENTS = { "e1", "e2", "e3" }

local Maker = {}
Maker.__index = Maker

function Maker:chance(odds) return self.random() < odds end

function Maker:maybe(feature, odds) return self.has[feature] and self:chance(odds) end

function Maker:pick(list) return list[self.random(#list)] end

function Maker:add_node(parent, traits)
  local node = traits
  node.name, node.parent, node.children = "s" .. #self.nodes + 1, parent, {}
  node.depth = parent and parent.depth + 1 or 1
  table.insert(self.nodes, node)
  table.insert(parent and parent.children or self.tops, node)
  self.by_name[node.name] = node
  return node
end

function Maker:grow(node)
  if node.step or node.final or not self:maybe("nesting", 0.9 - 0.22 * node.depth) then return end
  node.parallel = self:maybe("parallel", 0.4)
  for i = 1, self.random(2, 3) do
    self:grow(self:add_node(node, { final = i > 1 and not node.parallel and self:maybe("finals", 0.35) }))
  end
  if self:maybe("history", 0.5) then self:add_node(node, { history = self:pick { "shallow", "deep" } }) end
end

function Maker:descendant(node)
  repeat
    local child
    repeat child = self:pick(node.children) until not child.history
    node = child
  until #node.children == 0 or self:chance(0.6)
  return node
end

function Maker:target(near)
  if near and self:chance(0.5) then return self:pick(near.parent and near.parent.children or self.tops).name end
  return self:pick(self.nodes).name
end

function Maker:condition()
  local choices = { "a < b", "a > 2", "b >= limit", "flag", "not flag", "a + b < 5 and not flag", "a == 1 or b == 3" }
  if self:maybe("random", 0.25) then return "random() < 0.4" end
  if self:maybe("timers", 0.15) then return "time > 0.6" end
  if self:maybe("richer_timers", 0.15) then return ("since('%s') > 0.4"):format(self:pick(self.tops).name) end
  if self:maybe("faults", 0.03) then return "event.amount > 1" end
  if self:maybe("nesting", 0.1) then return ("active('%s')"):format(self:pick(self.tops).name) end
  return self:pick(choices)
end

function Maker:request()
  local requests = { "send('" .. self:pick(EVENTS) .. "')", "go('" .. self:target() .. "')", "halt()" }
  if self.has.stack then
    requests[4], requests[5] = "push('" .. self:pick(self.tops).name .. "')", self.has.data and "pop(a)" or "pop()"
  end
  return self:pick(requests)
end

function Maker:code()
  self.marks = self.marks + 1
  local lines = { ("hash = (hash * 31 + %d) %% 1000003"):format(self.marks) }
  lines[2] = self:pick { "a = (a + 1) % 5", "b += dt if b > 4 then b = 0 end", "flag = not flag", "b = a", "" }
  if self:maybe("random", 0.2) then table.insert(lines, "a = random(0, 4)") end
  if self:maybe("timers", 0.2) then table.insert(lines, "hash += floor(time * 4)") end
  if self:maybe("data", 0.3) then table.insert(lines, "hash += data and (tonumber(data) or data.amount) or 0") end
  if self:maybe("requests", 0.2) then
    table.insert(lines, ("if fuel > 0 then fuel -= 1 %s end"):format(self:request()))
  end
  if self:maybe("faults", 0.05) then table.insert(lines, "if flag then a = event.amount end") end
  return table.concat(lines, "\n")
end

function Maker:lua_request()
  local verb =
    self:pick(self.has.stack and { "send", "go", "halt", "push", "pop", "reset" } or { "send", "go", "halt" })
  local names =
    { send = self:pick(EVENTS), go = self:target(), reset = self:target(), push = self:pick(self.tops).name }
  return function(m)
    if m.vars.fuel <= 0 then return end
    m.vars.fuel = m.vars.fuel - 1
    m[verb](m, names[verb])
  end
end

function Maker:callback(line)
  if self.has.strings then return self:chance(self.has.silent and 0.2 or 0.8) and self:code() or nil end
  local request, fails, step =
    self:maybe("requests", 0.2) and self:lua_request(), self:maybe("faults", 0.1), self.random(4)
  return function(context, m)
    table.insert(context.trace, line)
    m.vars.a, m.vars.flag = (m.vars.a + step) % 5, m.vars.a % 2 == 0
    if request then request(m) end
    if fails and m:random() < 0.3 then error("fault in " .. line, 0) end
  end
end

function Maker:routine(node)
  local stretch, seconds = self:callback("routine " .. node.name), self:pick { 0, 0.5 }
  local called = self:maybe("stack", 0.4) and self:pick(self.tops).name
  return function(context, m)
    stretch(context, m)
    m:wait(seconds)
    if called then m:call(called) end
    stretch(context, m)
  end
end

function Maker:string_routine()
  local call = self:maybe("stack", 0.4)
    and ("if fuel > 0 then fuel -= 1 call('%s') end"):format(self:pick(self.tops).name)
  return table.concat({
    "local n = a; local word = 'n' .. a",
    ("while n < 5 do wait(%s) n += 2"):format(self:pick { "", "0.3", "0.5" }),
    self:code(),
    "end",
    call or "",
    "hash += n + (word == 'n0' and 1 or 0)",
  }, "\n")
end

function Maker:add_change(trigger, node)
  local change = self:maybe("stack", 0.4) and self:pick { "push", "push", "sequence", "pop", "pop", "reset" } or "to"
  if change == "push" then
    trigger.push = self:pick(self.tops).name
  elseif change == "sequence" then
    trigger.push = { self:pick(self.tops).name, self:pick(self.tops).name }
  elseif change == "pop" then
    trigger.pop = true
  elseif change == "to" and node and #node.children > 0 and self:chance(0.4) then
    trigger.to, trigger.reenter = self:descendant(node).name, self:chance(0.3) or nil
  else
    trigger[change] = self:target(node)
  end
  if self:maybe("data", 0.3) then trigger.data = self:pick { 7, { amount = 2 } } end
end

function Maker:event()
  if self:maybe("stack", 0.15) then return "popped." .. self:pick(self.tops).name end
  if self:maybe("finals", 0.15) then return "done." .. self:pick(self.nodes).name end
  return self:pick { "e1", "e2", "e3", "e1", "e2", "e3", { "e1", "e3" }, "*" }
end

function Maker:trigger(node)
  local trigger = { action = self:chance(0.5) and self:callback("action") or nil }
  if self:maybe("always", 0.15) then
    trigger.always, trigger.when, trigger.action = true, "fuel > 0 and (" .. self:condition() .. ")", "fuel -= 1"
  elseif self:chance(0.5) then
    trigger.on, trigger.when = self:event(), self:chance(0.3) and self:condition() or nil
  elseif self:maybe("richer_timers", 0.5) then
    local key = self:pick { "after", "every", "held" }
    trigger[key] = self:pick { 0.2, 0.5, "0.25 + b / 4", self.has.random and "0.1 + random()" or 1 }
    trigger.when = (key == "held" or self:chance(0.3)) and self:condition() or nil
  else
    trigger.after = self:maybe("timers", 0.4) and self:pick { 0, 0.5, 1, "b / 2" } or nil
    trigger.when = (not trigger.after or self:chance(0.3)) and self:condition() or nil
  end
  if self:chance(0.8) then self:add_change(trigger, node) end
  return trigger
end

function Maker:body(node)
  if node.history then
    return { history = node.history, initial = self:chance(0.3) and self:descendant(node.parent).name or nil }
  end
  if node.step then return { run = self:callback("run " .. node.name) or "" } end
  local body = { parallel = node.parallel or nil, final = node.final or nil }
  for _, key in ipairs { "enter", "exit", "pause", "resume" } do body[key] = self:callback(key .. " " .. node.name) end
  if node.final then return body end
  if self:chance(0.6) then body.update = self.has.strings and self:code() or self:callback("update " .. node.name) end
  if self:maybe("data", 0.2) then body.data = { amount = 3 } end
  if not self.has.strings and self:maybe("routines", 0.2) then body.routine = self:routine(node) end
  if self.has.strings and self:maybe("richer_timers", 0.2) then body.routine = self:string_routine() end
  if self:maybe("kept_events", 0.3) then body.buffer = { [self:pick(EVENTS)] = 0.4 } end
  if self:maybe("kept_events", 0.2) then body.defer = { self:pick(EVENTS) } end
  if #node.children > 0 and not node.parallel and self:chance(0.3) then body.initial = self:descendant(node).name end
  for _ = 1, self.random(#node.children > 0 and 0 or 1, 3) do table.insert(body, self:trigger(node)) end
  for _, child in ipairs(node.children) do table.insert(body, self:state(child)) end
  return body
end

function Maker:state(node)
  node.body = self:body(node)
  return fsm.state(node.name)(node.body)
end

-- Gives `chart`, its `body`, the features that it `has`, and its states: `nodes` in written order, `tops` and
-- `by_name`.
-- A node has a name, parent, children and body, and may be a step, parallel, final or a history.
function random_chart.make(seed, options)
  local maker =
    setmetatable({ random = t.random(seed), has = {}, nodes = {}, tops = {}, by_name = {}, marks = 0 }, Maker)
  local richness = maker:pick { 0.1, 0.25, 0.5, 0.9 }
  for _, feature in ipairs(FEATURES) do maker.has[feature] = maker:chance(richness) end
  for feature, on in pairs(options or {}) do maker.has[feature] = on end
  for i = 1, maker.random(2, 5) do
    local step = i > 1 and maker:maybe("steps", 0.35)
    maker:grow(maker:add_node(nil, { step = step, final = i > 1 and not step and maker:maybe("finals", 0.1) }))
  end
  local body = { vars = { a = 0, b = 0, flag = false, fuel = 3, hash = 0 }, shared = { limit = 2 }, budget = 200 }
  if maker:maybe("chart_triggers", 0.4) then body.update = maker:callback("chart") end
  for _ = 1, maker.has.chart_triggers and maker.random(3) or 0 do table.insert(body, maker:trigger()) end
  for _, node in ipairs(maker.tops) do table.insert(body, maker:state(node)) end
  table.insert(body, fsm.state "unreached" { { on = EVENTS } })
  maker.body, maker.chart = body, fsm.chart("random " .. seed)(body)
  return maker
end

-- A method's name and its arguments, or "set" with a variable and its value. Any table in it is never changed.
function random_chart.call(sample, random)
  local function pick(list) return list[random(#list)] end
  local roll, value = random(100), sample.has.data and random() < 0.5 and { amount = random(3) } or nil
  if roll <= 45 then return { "update", pick { 0, 0.25, 0.25, 0.5, 0.1 } } end
  if roll <= 68 then return { "send", pick(EVENTS), value } end
  if roll <= 76 then return { "set", pick { "a", "b" }, random(0, 4) } end
  if roll <= 79 then return { "set", "flag", random() < 0.5 } end
  if roll <= 87 then return { "set", "fuel", random(6) } end
  if roll <= 92 or not sample.has.stack then return { "go", pick(sample.nodes).name, value } end
  if roll <= 94 then return { "push", pick(sample.tops).name, value } end
  if roll <= 96 then return { "push", { pick(sample.tops).name, pick(sample.tops).name } } end
  if roll <= 99 then return { "pop", value } end
  return { "reset" }
end

-- Makes the call. Gives its results, or `{ error = the first line }` and `runaway` if it was the budget that ran out.
function random_chart.apply(m, call)
  if call[1] == "set" then
    m.vars[call[2]] = call[3]
    return {}
  end
  local ok, first, second = pcall(m[call[1]], m, call[2], call[3])
  if ok then return { first, second } end
  return { error = first:match("[^\n]*"), runaway = first:find("budget") ~= nil }
end

-- All that can be seen of a machine without changing it.
function random_chart.view(sample, m)
  local view = { stack = m:stack(), states = { m:state() }, done = m:done(), vars = {}, times = {} }
  for name in pairs(sample.body.vars) do view.vars[name] = m.vars[name] end
  for _, node in ipairs(sample.nodes) do view.times[node.name] = m:time(node.name) end
  return view
end

return random_chart
