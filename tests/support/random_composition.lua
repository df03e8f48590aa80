-- Makes a random chart out of parts and bases, and its twin, which is written out flat by the manual's rules.
--
-- A *model* is a chart as plain tables, whose callbacks are described and not yet written. `compose` writes one with
-- `use` and `extends`. `flatten` works out the plain tree that it stands for, and `write_flat` writes that, with every
-- variable as one of the chart's and no short name.
local fsm = require "stackfsm"

local composition = {}

local EVENTS = { "a", "b", "c", "hit", "hit.x" }
composition.events = { "a", "b", "c", "hit", "hit.x", "hit.y" }

local function append(list, more)
  for _, item in ipairs(more or {}) do list[#list + 1] = item end
  return list
end

local function copy(from, to)
  to = to or {}
  for key, value in pairs(from or {}) do to[key] = value end
  return to
end

local function sorted_keys(map)
  local keys = {}
  for key in pairs(map) do keys[#keys + 1] = key end
  table.sort(keys)
  return keys
end

local function walk(node, visit, parent)
  visit(node, parent)
  for _, child in ipairs(node.children) do walk(child, visit, node) end
end

---- Writing callbacks. `names` turns what the model names into what the written chart calls it.

local function same(name) return name end
local AS_WRITTEN = { var = function(var) return var.written end, state = same, event = same }

local function effect_text(code, names)
  local text = ("%s = (%s * 3 + %d) %% 101"):format(names.var(code.to), names.var(code.from), code.add)
  return text .. (code.send and ("; send('%s')"):format(names.event(code.send)) or "")
end

local function effect_function(code, names)
  local to, from = names.var(code.to), names.var(code.from)
  local event, target = code.send and names.event(code.send), code.go and names.state(code.go)
  return function(_, m)
    m.vars[to] = (m.vars[from] * 3 + code.add) % 101
    if event then m:send(event) end
    if target and m.vars[to] % 5 == 0 then m:go(target) end
  end
end

local function effect(code, names) return code and (code.lua and effect_function or effect_text)(code, names) end

local function condition(code, names)
  if not code then return nil end
  local var, state = names.var(code.from), names.state(code.state)
  if code.lua then return function(_, m) return m.vars[var] % 3 == 0 or m:is(state) end end
  return ("%s %% 3 == 0 or active('%s')"):format(var, state)
end

local function routine(code, names)
  if not code then return nil end
  local text, run = effect_text(code, names), effect_function(code, names)
  if not code.lua then return ("wait(0.25); %s; wait(0.5); %s"):format(text, text) end
  return function(context, m)
    for _, seconds in ipairs { 0.25, 0.5 } do
      m:wait(seconds)
      run(context, m)
    end
  end
end

local function write_trigger(trigger, names)
  local on = trigger.done and "done." .. names.state(trigger.done)
    or trigger.popped and "popped." .. names.state(trigger.popped)
    or trigger.on and names.event(trigger.on)
  return {
    on = on,
    after = trigger.after,
    every = trigger.every,
    when = condition(trigger.when, names),
    action = effect(trigger.action, names),
    to = trigger.to and names.state(trigger.to),
    push = trigger.push and names.state(trigger.push),
    pop = trigger.pop,
  }
end

---- The composed chart.

local compose

local function compose_body(node)
  local body = {
    vars = node.vars,
    extends = node.base and compose(node.base) or node.extends,
    use = node.use and compose(node.use),
    connect = node.connect,
    parallel = node.parallel,
    final = node.final,
    routine = routine(node.routine, AS_WRITTEN),
  }
  for _, key in ipairs { "enter", "update", "exit" } do body[key] = effect(node[key], AS_WRITTEN) end
  for _, trigger in ipairs(node.triggers) do body[#body + 1] = write_trigger(trigger, AS_WRITTEN) end
  for _, child in ipairs(node.children) do body[#body + 1] = fsm.state(child.name)(compose_body(child)) end
  return body
end

function compose(model)
  model.chart = model.chart or fsm.chart(model.name)(copy({ sends = EVENTS }, compose_body(model)))
  return model.chart
end

---- The flat twin. In a flat node, each callback and trigger is a list of { what, names }.

local flatten

-- The names of a part that the state `node` uses, where `outer` has those of the chart around it.
local function part_names(node, outer)
  local connect = node.connect
  return {
    full_var = function(name)
      local joined = node.connected_vars[name]
      return outer.full_var(joined and joined.full or node.name .. "." .. name)
    end,
    state = function(name) return outer.state(name == "stun" and connect.stun or node.name .. "." .. name) end,
    event = function(name) return outer.event(connect[name] or name) end,
  }
end

local function with_vars(names)
  names.var = function(var) return (names.full_var(var.full):gsub("%.", "_")) end
  return names
end

local function add_part(flat, node, names)
  local part = flatten(node.use, with_vars(part_names(node, names)))
  for name, var in pairs(part.vars) do
    if not node.connected_vars[name] then flat.vars[name] = var end
  end
  for _, child in ipairs(part.children) do
    if child.name ~= names.state("stun") then flat.children[#flat.children + 1] = child end
  end
  flat.inner, flat.triggers = part, part.triggers
end

local function new_flat(name) return { name = name, vars = {}, triggers = {}, children = {} } end

local function find(root, name)
  local found
  walk(root, function(node) found = node.name == name and node or found end)
  return found
end

-- Lays a model's node over a flat one, which is empty unless it is inherited.
local function apply(flat, node, names, root)
  if node.use then add_part(flat, node, names) end
  for name, default in pairs(node.vars or {}) do
    flat.vars[name] = { full = names.full_var(flat == root and name or node.name .. "." .. name), default = default }
  end
  for _, key in ipairs { "enter", "update", "exit", "routine" } do
    if node[key] ~= nil then flat[key] = node[key] and { node[key], names } or nil end
  end
  flat.parallel, flat.final = node.parallel or flat.parallel, node.final or flat.final
  local own = {}
  for i, trigger in ipairs(node.triggers) do own[i] = { trigger, names } end
  flat.triggers = append(own, flat.triggers)
  for _, child in ipairs(node.children) do
    local name = names.state(child.name)
    local place = find(root, name)
    if not place then
      place = new_flat(name)
      flat.children[#flat.children + 1] = place
    elseif not child.extends then
      for key in pairs(place) do place[key] = nil end
      copy(new_flat(name), place)
    end
    apply(place, child, names, root)
  end
end

function flatten(model, names)
  local root = model.base and flatten(model.base, names) or new_flat(false)
  apply(root, model, names, root)
  return root
end

local WHOLE = with_vars { full_var = same, state = same, event = same }

local function in_sequence(first, second, reset)
  local steps, texts, all_text = {}, { reset.text }, true
  for _, callback in ipairs { first or false, second or false } do
    if callback then
      steps[#steps + 1] = effect_function(callback[1], callback[2])
      texts[#texts + 1] = effect_text(callback[1], callback[2])
      all_text = all_text and not callback[1].lua
    end
  end
  if all_text then return texts[1] and table.concat(texts, "; ") end
  return function(context, m)
    copy(reset.vars, m.vars)
    for _, step in ipairs(steps) do step(context, m) end
  end
end

local function write_flat(flat, all_vars)
  local inner, reset, texts = flat.inner or {}, { vars = {} }, {}
  for _, name in ipairs(sorted_keys(flat.vars)) do
    local var = flat.vars[name]
    local twin = var.full:gsub("%.", "_")
    all_vars[#all_vars + 1] = { full = var.full, twin = twin, default = var.default, state = flat.name }
    reset.vars[twin], texts[#texts + 1] = var.default, twin .. " = " .. var.default
  end
  reset.text = texts[1] and table.concat(texts, "; ")
  local body = {
    enter = in_sequence(flat.enter, inner.enter, flat.name and reset or {}),
    update = in_sequence(flat.update, inner.update, {}),
    exit = in_sequence(inner.exit, flat.exit, {}),
    routine = flat.routine and routine(flat.routine[1], flat.routine[2]),
    parallel = flat.parallel,
    final = flat.final,
  }
  for _, trigger in ipairs(flat.triggers) do body[#body + 1] = write_trigger(trigger[1], trigger[2]) end
  for _, child in ipairs(flat.children) do body[#body + 1] = fsm.state(child.name)(write_flat(child, all_vars)) end
  return body
end

---- Random models. A *place* has the states that can be named there, and the variables that can be seen.

local Maker = {}
Maker.__index = Maker

function Maker:chance(odds) return self.random() < odds end
function Maker:pick(list) return list[self.random(#list)] end

function Maker:name(stem)
  self.count = self.count + 1
  return stem .. self.count
end

function Maker:var(place) return place.vars[self:pick(sorted_keys(place.vars))] end

-- Only timers and routines send, and only updates go, so that no chart loops for ever.
function Maker:code(place, odds, may)
  if not self:chance(odds) then return nil end
  local code = { lua = self:chance(self.lua), to = self:var(place), from = self:var(place), add = self.random(9) }
  code.state = self:pick(place.states)
  code.send = may == "send" and self:chance(0.5) and self:pick(EVENTS) or nil
  code.go = may == "go" and code.lua and self:chance(0.3) and self:pick(place.states) or nil
  return code
end

function Maker:trigger(place)
  local kind, trigger = self.random(10), { when = self:code(place, 0.3) }
  if kind <= 5 then
    trigger.on = self:pick(EVENTS)
  elseif kind == 6 then
    trigger.done = self:pick(place.states)
  elseif kind == 7 then
    trigger.popped = "stun"
  else
    trigger[kind == 8 and "every" or "after"] = self.random(4) / 4
  end
  trigger.action = self:code(place, 0.6, kind > 7 and "send")
  if kind <= 5 and self:chance(0.1) then
    trigger.push = "stun"
  elseif self:chance(0.6) then
    trigger.to = self:pick(place.states)
  end
  return trigger
end

local function inside(place, name, vars)
  local seen = copy(place.vars)
  for short in pairs(vars or {}) do seen[short] = { written = short, full = name .. "." .. short } end
  return { states = place.states, vars = seen }
end

function Maker:connect(node, place)
  node.connect, node.connected_vars, node.vars = { stun = "stun" }, {}, {}
  for _, name in ipairs(sorted_keys(flatten(node.use, WHOLE).vars)) do
    if self:chance(0.3) then
      node.connected_vars[name] = self:var(place)
      node.connect[name] = node.connected_vars[name].written
    elseif self:chance(0.3) then
      node.vars[name] = self.random(100)
    end
  end
  for _, event in ipairs { "a", "b" } do node.connect[event] = self:chance(0.4) and self:pick(EVENTS) or nil end
end

-- Gives a node and its children their callbacks and triggers, once all the states are known.
function Maker:fill(node, place, is_chart)
  if node.use then self:connect(node, place) end
  if not is_chart then place = inside(place, node.name, node.vars) end
  for name in pairs(node.use and flatten(node.use, WHOLE).vars or {}) do
    if not node.connected_vars[name] then place = inside(place, node.name, { [name] = true }) end
  end
  if node.final then return end
  node.enter, node.exit, node.update = self:code(place, 0.4), self:code(place, 0.3), self:code(place, 0.3, "go")
  node.routine = not is_chart and self:code(place, 0.1, "send") or nil
  -- A change after a state's `update` comes before its part's, whereas the twin has the two as one callback.
  if node.update and (node.use or node.extends) then node.update.go = nil end
  for _ = 1, self.random(0, 2) + (is_chart and 0 or 1) do node.triggers[#node.triggers + 1] = self:trigger(place) end
  for _, child in ipairs(node.children) do self:fill(child, place) end
end

function Maker:state(depth, levels, may_be_final)
  local node = { name = self:name "s", triggers = {}, children = {} }
  if may_be_final and self:chance(0.15) then
    node.final = true
  elseif levels > 0 and self:chance(0.35) then
    node.use = self.parts[levels] and self:chance(0.5) and self.parts[levels] or self:model(levels - 1)
    self.parts[levels] = node.use
  else
    node.vars = self:chance(0.4) and { [self:pick { "x", "y", "z" }] = self.random(100) } or nil
    node.parallel = depth < 2 and self:chance(0.25) or nil
    for i = 1, (node.parallel or depth < 2 and self:chance(0.3)) and 2 or 0 do
      node.children[i] = self:state(depth + 1, levels, i > 1 and not node.parallel)
    end
  end
  return node
end

-- The states that the chart's own triggers may name, and the place of each of them.
local function survey(flat)
  local states, places = {}, {}
  walk(flat, function(node, parent)
    local vars = copy(parent and places[parent.name].vars)
    for short, var in pairs(node.vars) do vars[short] = { written = short, full = var.full } end
    places[node.name] = { states = states, vars = vars, outside = parent and places[parent.name] }
    if node.name and node.name ~= "stun" then states[#states + 1] = node.name end
  end)
  return states, places
end

function Maker:override(model, name, inherited, place)
  local node = { name = name, triggers = {}, children = {} }
  node.extends = #inherited.children > 0 or self:chance(0.5) or nil
  self:fill(node, node.extends and place or place.outside)
  if node.extends and not node.enter and self:chance(0.3) then node.enter = false end
  if node.extends and #inherited.children > 0 and self:chance(0.5) then
    node.children[1] = { name = self:name "s", triggers = {}, children = {} }
    self:fill(node.children[1], place)
  end
  model.children[#model.children + 1] = node
end

function Maker:extension(base)
  local flat = flatten(base, WHOLE)
  local states, places = survey(flat)
  local model = { name = self:name "variant", base = base, triggers = {}, children = {} }
  model.vars = { x = self.random(100) }
  self:fill(model, places[false], true)
  if not model.update and self:chance(0.3) then model.update = false end
  for _, name in ipairs(states) do
    local inherited = find(flat, name)
    if not inherited.final and self:chance(0.25) then self:override(model, name, inherited, places[name]) end
  end
  return model
end

-- `levels` is how deeply its parts may nest.
function Maker:model(levels)
  local model = { name = self:name "chart", triggers = {}, children = {} }
  model.vars = { x = self.random(100), y = self.random(100) }
  for i = 1, self.random(2, 3) do model.children[i] = self:state(1, levels, i > 2) end
  local states = {}
  for _, child in ipairs(model.children) do
    walk(child, function(node) states[#states + 1] = node.name end)
  end
  local vars = { x = { written = "x", full = "x" }, y = { written = "y", full = "y" } }
  self:fill(model, { states = states, vars = vars }, true)
  model.children[#model.children + 1] = { name = "stun", triggers = { { after = 0.5, pop = true } }, children = {} }
  while self:chance(0.4) do model = self:extension(model) end
  self.models[#self.models + 1] = model
  return model
end

---@param random function As from the harness.
---@param lua number The share of callbacks that are Lua functions.
---@return table made `composed` and `flat`; `vars`, with each one's `full` and `twin` name and its `state`; and
---`sources`, each a chart that went into it, with its description from before that.
function composition.make(random, lua)
  local maker = setmetatable({ random = random, lua = lua, count = 0, parts = {}, models = {} }, Maker)
  local model, made = maker:model(2), { vars = {}, sources = {} }
  local function note(source)
    if source.base then note(source.base) end
    made.sources[#made.sources + 1] = { chart = compose(source), description = compose(source):describe() }
  end
  for _, source in ipairs(maker.models) do note(source) end
  local body = write_flat(flatten(model, WHOLE), made.vars)
  body.vars, body.sends = {}, EVENTS
  for _, var in ipairs(made.vars) do body.vars[var.twin] = var.default end
  made.composed, made.flat = compose(model), fsm.chart(model.name)(body)
  return made
end

return composition
