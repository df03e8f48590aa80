-- A chart's description with its names resolved into links: what the checker, the diagrams and the recorder read.
local functions = require "stackfsm.functions"
local source = require "stackfsm.source"
local text = require "stackfsm.text"

---A state of the description, or the chart itself (of kind "chart"), with these fields added.
---@class stackfsm.Node
---@field [string] any
---@field number integer Its place in written order; the chart's is 0.
---@field up stackfsm.Node? The state or chart that holds it.
---@field top stackfsm.Node? Its top-level state.
---@field ready_made boolean Whether it comes from stackfsm.novel, and so is not the user's to mend.
---@field children stackfsm.Node[]
---@field own stackfsm.Link[] Its triggers.
---@field package all_callbacks table[] For `each_callback`.

---A trigger of the description, with these fields added.
---@class stackfsm.Link
---@field [string] any
---@field number integer
---@field owner stackfsm.Node
---@field targets stackfsm.Node[] None for a pop or a bare action, and several for a sequence.

---@class stackfsm.Model
---@field chart stackfsm.Node The description, with its `states`, `triggers`, `vars` and `functions`.
---@field nodes stackfsm.Node[] The chart, then its states.
---@field named table<string, stackfsm.Node>
---@field vars_of table<stackfsm.Node, table[]> The variables that a state has of its own.
---@field sources table<string, stackfsm.Source> By file name, for the files that could be read.
---@field source_of fun(place: { file: string? }): stackfsm.Source? Reads another, such as a scenario.

---@class stackfsm.ToolOptions
---@field read? fun(file: string): string? Gives the chart's source text, for games in archives.

local model = {}

---The keys of a state's callbacks, in the order to show them.
model.CALLBACKS = { "enter", "update", "exit", "pause", "resume", "draw", "run", "routine" }

local IS_CALLBACK = { when = true, action = true }
for _, key in ipairs(model.CALLBACKS) do IS_CALLBACK[key] = true end

-- Several functions may start on a line, and then only its key tells which is meant.
local function only_function(candidates, key)
  if #candidates <= 1 then return candidates[1] end
  local found
  for _, candidate in ipairs(candidates) do
    if candidate.name == key then
      if found then return nil end
      found = candidate
    end
  end
  return found
end

-- Gives a Lua callback `written`, its name or its few statements, and `requests`.
local function read_function(callback, key, file)
  local f = file and only_function(file.functions[callback.line] or {}, key)
  if not f then return end
  f.requests = f.requests or functions.requests(f)
  callback.written = f.name and not IS_CALLBACK[f.name] and f.name .. "()" or functions.body(f)
  callback.requests = f.requests
end

local NONE, TRIGGER_CALLBACKS = {}, { "after", "every", "held", "when", "action" }

local function list_callbacks(node)
  local all = {}
  for _, callbacks in ipairs { node.callbacks, node.inner } do
    for _, key in ipairs(model.CALLBACKS) do
      if callbacks[key] then all[#all + 1] = { callbacks[key], key } end
    end
  end
  for _, expression in ipairs(node.scenario and node.scenario.code or NONE) do
    all[#all + 1] = { expression, "scenario" }
  end
  for _, trigger in ipairs(node.own) do
    for _, key in ipairs(TRIGGER_CALLBACKS) do
      if type(trigger[key]) == "table" then all[#all + 1] = { trigger[key], key, trigger } end
    end
  end
  return all
end

local function read_sources(nodes, read)
  local natives, sources, tried = {}, {}, { ["stackfsm.novel"] = true }
  for _, node in ipairs(nodes) do
    model.each_callback(node, function(callback, key)
      if callback.file then natives[#natives + 1] = { callback, key } end
    end)
  end
  local function source_of(place, is_lua)
    if place.file and not tried[place.file] then
      tried[place.file] = true
      local bytes = read(place.file)
      sources[place.file] = bytes and source.parse(bytes, is_lua and #natives > 0) or nil
    end
    return sources[place.file]
  end
  for _, node in ipairs(nodes) do source_of(node, true) end
  for _, native in ipairs(natives) do read_function(native[1], native[2], source_of(native[1], true)) end
  return sources, source_of
end

---@param chart stackfsm.Chart
---@param options? stackfsm.ToolOptions
---@return stackfsm.Model
function model.of(chart, options) return model.of_description(chart:describe(), options) end

---@param description table What `chart:describe()` gave. It becomes the model's `chart`.
---@param options? stackfsm.ToolOptions
---@return stackfsm.Model
function model.of_description(description, options)
  local root = description --[[@as stackfsm.Node]]
  root.kind, root.number, root.children, root.own = "chart", 0, {}, {}
  local nodes, named = { root }, {}
  for number, state in ipairs(root.states) do
    state.number, state.children, state.own = number, {}, {}
    state.up = named[state.parent] or root
    state.top = state.up.top or state
    table.insert(state.up.children, state)
    nodes[number + 1], named[state.name] = state, state
  end
  for number, trigger in ipairs(root.triggers) do
    trigger.number, trigger.owner, trigger.targets = number, named[trigger.state] or root, {}
    if type(trigger.on) == "string" then trigger.on = { trigger.on } end
    local names = trigger.sequence or { trigger.target or trigger.change == "reset" and root.initial or nil }
    for index, name in ipairs(names) do trigger.targets[index] = named[name] end
    table.insert(trigger.owner.own, trigger)
  end
  for _, node in ipairs(nodes) do
    node.callbacks = node.callbacks or {}
    node.all_callbacks = list_callbacks(node)
    node.ready_made = node.file == "stackfsm.novel"
    node.first = named[node.initial]
  end
  local vars_of = {}
  for _, var in ipairs(root.vars) do
    local owner = named[var.state]
    if owner then
      vars_of[owner] = vars_of[owner] or {}
      table.insert(vars_of[owner], var)
    end
  end
  local sources, source_of = read_sources(nodes, options and options.read or source.read)
  return { chart = root, nodes = nodes, named = named, vars_of = vars_of, sources = sources, source_of = source_of }
end

---Whether `node` is `outer` or lies inside it.
---@param node stackfsm.Node?
---@param outer stackfsm.Node
---@return boolean
function model.within(node, outer)
  while node and node ~= outer do node = node.up end
  return node ~= nil
end

---What is entered next when `node` is the target and there is no history.
---@param node stackfsm.Node
---@return stackfsm.Node[]
function model.defaults(node)
  if node.first or node.kind == "chart" then return { node.first } end
  local holder, defaults = node.kind == "history" and node.up or node, {}
  if holder ~= node and holder.first and holder.first ~= node then return { holder.first } end
  for _, child in ipairs(holder.children) do
    if child.kind ~= "history" and (holder.kind == "parallel" or #defaults == 0) then
      defaults[#defaults + 1] = child
    end
  end
  return defaults
end

---Calls `visit` for each callback of a node, and of its triggers.
---@param node stackfsm.Node
---@param visit fun(callback: table, key: string, trigger: stackfsm.Link?)
function model.each_callback(node, visit)
  for _, found in ipairs(node.all_callbacks) do visit(found[1], found[2], found[3]) end
end

---A callback as it was written, or where to find it.
---@param callback table
---@return string
function model.callback_text(callback)
  if callback.code or callback.written then return text.code(callback.code or callback.written) end
  return callback.line and "function at " .. text.place(callback) or "function"
end

---What a trigger asks besides its event, such as `after 2 s when hp < 20`.
---@param trigger stackfsm.Link
---@return string?
function model.guard_text(trigger)
  local parts = { trigger.always and "always" or nil }
  for _, key in ipairs { "after", "every", "when", "held" } do
    local given = trigger[key]
    if given then
      local written = type(given) == "number" and text.number(given) .. " s" or model.callback_text(given)
      parts[#parts + 1] = key .. " " .. written
    end
  end
  return parts[1] and table.concat(parts, " ")
end

---What makes a trigger fire, such as `on hit when hp < 20`.
---@param trigger stackfsm.Link
---@return string
function model.cause_text(trigger)
  local guard = model.guard_text(trigger)
  if not trigger.on then return guard or "every frame" end
  return "on " .. text.printable(table.concat(trigger.on, ", ")) .. (guard and " " .. guard or "")
end

return model
