-- Works out what the search is to try, and what it may leave out of a situation.
local model = require "stackfsm.model"
local survey_of = require "stackfsm.explore.survey"
local text = require "stackfsm.text"
local triggers = require "stackfsm.check.triggers"
local values = require "stackfsm.explore.values"

---What stackfsm.search is given, and what is needed to tell of its report.
---@class stackfsm.Plan
---@field [string] any
---@field moves { event: string?, var: string?, value: any, performs: boolean? }[]
---@field tried table<string, any[]> The values, by names such as "dist", "hit.damage" and "sees()".
---@field survey stackfsm.Survey
---@field has_lua boolean The chart has Lua callbacks of its own.
---@field rough string? Why trying all of this is still only a sample.

-- An event is sent with each mix of its fields' values, up to this many.
local MOST_MIXES = 256
-- Just past the microsecond that a comparison with a time forgives.
local JUST_AFTER = 3e-6
-- Of the novel's page, only these can change what the reader may do.
local PAGE_THAT_DECIDES = { ["page.choices"] = true, ["page.waiting"] = true, ["page.fields"] = true }

-- Gives whether there are Lua callbacks, and a function that tells whether they may use a name.
local function lua_in(chart)
  local has_lua, is_unread = false, false
  for _, node in ipairs(chart.nodes) do
    model.each_callback(node, function(callback)
      if callback.tree or node.ready_made or node.scenario then return end
      has_lua, is_unread = true, is_unread or not chart.sources[callback.file]
    end)
  end
  return has_lua, function(name)
    for _, file in pairs(has_lua and chart.sources or {}) do
      if file.fields[name] or file.strings[name] or file.fields[name:match("[^.]*$")] then return true end
    end
    return is_unread
  end
end

-- The values that the user has listed for a name, or else these.
local function choose(plan, name, list)
  plan.tried[name] = plan.listed[name] or list[1] ~= nil and list or nil
  return plan.tried[name] or {}
end

---- Variables ----

local function is_the_novels(name) return name:find("^page%.") or name:find("^story%.") or name == "sf.text_speed" end

local function host_values(survey, var)
  local usage, bounds = survey.variables[var.name], {}
  if type(var.default) == "boolean" then return { false, true } end
  -- In `dist < range` the host writes the first, and the second is a setting; so is `price` in `gold >= price`.
  for _, bound in ipairs(usage.bounds) do
    if type(bound.value) == type(var.default) and (bound.is_literal or bound.is_left and not bound.var.written) then
      bounds[#bounds + 1] = bound
    end
  end
  local list = values.around(bounds)
  list[#list + 1] = list[1] ~= nil and var.default or nil
  return values.distinct(list)
end

local function deciding_variables(plan, chart, in_lua)
  local decides, pending = {}, {}
  local function add(name)
    if not decides[name] then decides[name], pending[#pending + 1] = true, name end
  end
  for _, var in ipairs(chart.chart.vars) do
    local name = var.name
    local is_engines = PAGE_THAT_DECIDES[name] or name:find("^story%.") and not name:find("^story%.visits%.")
    if plan.survey.decides[name] or is_engines or not is_the_novels(name) and in_lua(name) then add(name) end
    for _, condition in ipairs(plan.never) do
      if condition:find(name, 1, true) then add(name) end
    end
  end
  while #pending > 0 do
    for _, name in ipairs(plan.survey.feeds[table.remove(pending)]) do add(name) end
  end
  return decides
end

-- A variable that only counts up, and is only compared, is the same from just past its highest bound.
local function limit_of_counter(survey, name)
  local usage, highest = survey.variables[name], -math.huge
  if survey.not_counters[name] or usage.is_computed or usage.becomes[1] or usage.changes[1] then return nil end
  for _, bound in ipairs(usage.bounds) do
    if not bound.is_literal or type(bound.value) ~= "number" then return nil end
    highest = math.max(highest, bound.value)
  end
  return (usage.bounds[1] or usage.is_tested) and math.max(highest, 0) + 1 or nil
end

-- The states that read a variable, if each sets it first, as with a roll of the dice. Elsewhere it does not matter.
local function only_readers(plan, name)
  local names = {}
  for node, how in pairs(plan.survey.readers[name]) do
    if how == "early" or not plan.survey.setters[name][node] or not node.up then return nil end
    names[#names + 1] = node.name
  end
  table.sort(names)
  return names
end

local function plan_variables(plan, chart, in_lua)
  local decides = deciding_variables(plan, chart, in_lua)
  for _, var in ipairs(chart.chart.vars) do
    local name, is_shut = var.name, var.state or is_the_novels(var.name) or plan.is_story
    local is_hosts = decides[name] and not var.written and not is_shut and not in_lua(name)
    local list = (is_hosts or plan.listed[name]) and choose(plan, name, host_values(plan.survey, var)) or {}
    for _, value in ipairs(list) do
      if var.default ~= nil and type(value) ~= type(var.default) then
        error(("'%s' is a %s, so it cannot be %s"):format(name, type(var.default), text.value(value)), 0)
      end
      if #list == 1 and not var.written then
        plan.held[name] = value
      else
        table.insert(plan.moves, { var = name, value = value })
      end
    end
    local limit = not decides[name] and -math.huge or not in_lua(name) and limit_of_counter(plan.survey, name)
    local readers = decides[name] and not var.state and not in_lua(name) and only_readers(plan, name) or {}
    if limit then table.insert(plan.var_limits, { var = name, from = limit }) end
    for _, reader in ipairs(readers) do
      table.insert(plan.var_limits, { var = name, from = limit or math.huge, state = reader })
    end
  end
end

---- Events ----

-- The usages of each path in an event's value: in its triggers, and as the data or result that they pass on.
local function paths_of(survey, takers)
  local paths = {}
  local function add(usages)
    for path, usage in pairs(usages) do
      paths[path] = paths[path] or {}
      table.insert(paths[path], usage)
    end
  end
  for _, trigger in ipairs(takers) do
    add(survey.events[trigger])
    if trigger.change == "pop" and trigger.data == nil then add(survey.results) end
    for _, target in ipairs(trigger.data == nil and trigger.targets or {}) do add(survey.data[target]) end
  end
  return paths
end

-- A copy of `value` with `leaf` at the path.
local function with(value, path, leaf)
  local key, rest = path:match("^%z([^%z]*)(.*)")
  if not key then return leaf end
  local copy = {}
  for name, item in pairs(type(value) == "table" and value or {}) do copy[name] = item end
  copy[key] = with(copy[key], rest, leaf)
  return copy
end

local function plan_event(plan, event, takers)
  local paths, mixes = paths_of(plan.survey, takers), { { event = event } }
  for name in pairs(plan.listed) do
    local path = (name == event or name:sub(1, #event + 1) == event .. ".") and name:sub(#event + 1):gsub("%.", "\0")
    if path and not plan.survey.vars[name] then paths[path] = paths[path] or {} end
  end
  for _, path in ipairs(text.sorted_keys(paths)) do
    local list, longer = choose(plan, event .. path:gsub("%z", "."), values.of_outsider(plan.survey, paths[path])), {}
    for _, mix in ipairs(mixes) do
      for _, value in ipairs(list) do
        if #longer == MOST_MIXES then plan.rough = "fields" break end
        longer[#longer + 1] = { event = event, value = with(mix.value, path, value) }
      end
    end
    mixes = longer[1] and longer or mixes
  end
  for _, mix in ipairs(mixes) do table.insert(plan.moves, mix) end
end

local function plan_events(plan, chart)
  local takers, names, patterns = {}, {}, {}
  for _, trigger in ipairs(chart.chart.triggers) do
    for _, name in ipairs(trigger.on or {}) do
      local event = name == "*" and "other" or name:gsub("%.%*$", "")
      if not takers[event] then takers[event], names[#names + 1] = {}, event end
      if event == name then table.insert(takers[event], trigger) else patterns[#patterns + 1] = { name, trigger } end
    end
  end
  for _, event in ipairs(names) do
    for _, pattern in ipairs(patterns) do
      if triggers.covers(pattern[1], event) then table.insert(takers[event], pattern[2]) end
    end
    local is_own = plan.survey.sent[event] or (event .. "."):find("^done%.") or (event .. "."):find("^popped%.")
    if takers[event][1].owner.ready_made and event == "choose" then
      for number = 1, 12 do table.insert(plan.moves, { event = event, value = number }) end
    elseif plan.events and plan.events[event] or not plan.events and not is_own then
      plan_event(plan, event, takers[event])
    end
    if plan.events then plan.events[event] = nil end
  end
end

---- Times and draws ----

local function plan_time(plan, usage, state, since)
  local function mark(seconds) table.insert(plan.time_marks, { state = state, seconds = seconds, since = since }) end
  if usage.is_computed or usage.becomes[1] or usage.changes[1] then return mark(math.huge) end
  for _, bound in ipairs(usage.bounds) do
    local listed = bound.var and plan.tried[bound.var.name]
    if bound.var and bound.var.written then return mark(math.huge) end
    for _, seconds in ipairs(listed or { bound.value }) do
      if bound.operator ~= ">" and bound.operator ~= "<=" then mark(seconds) end
      if bound.operator ~= "<" and bound.operator ~= ">=" then mark(seconds + JUST_AFTER) end
    end
  end
end

local function plan_times(plan, chart, in_lua)
  for _, node in ipairs(chart.nodes) do
    local usage, name = plan.survey.times[node], node.up and node.name
    model.each_callback(node, function(callback)
      usage.is_computed = usage.is_computed or not callback.tree and not node.ready_made and in_lua("time")
    end)
    plan_time(plan, usage, name)
  end
  for _, name in ipairs(text.sorted_keys(plan.survey.since)) do plan_time(plan, plan.survey.since[name], name, true) end
end

-- `random()` has too many values to try. If they are only compared with numbers, one from each range is as good.
local function plan_chances(plan)
  local fraction, chances = plan.survey.fraction, {}
  local usages = { fraction }
  for index, name in ipairs(fraction.becomes) do usages[index + 1] = plan.survey.variables[name] end
  for index, usage in ipairs(usages) do
    local is_rough = usage.is_computed or usage.changes[1] or index > 1 and usage.becomes[1]
    for _, bound in ipairs(usage.bounds) do
      is_rough = is_rough or bound.var and (bound.var.written or plan.tried[bound.var.name])
      if type(bound.value) == "number" and bound.value > 0 and bound.value < 1 then
        table.insert(chances, bound.value)
      end
    end
    if is_rough then
      plan.rough = plan.rough or "draws"
      for _, chance in ipairs { 0.05, 0.5, 0.95 } do table.insert(chances, chance) end
    end
  end
  plan.chances = values.distinct(chances)
end

---@param chart stackfsm.Model
---@param options stackfsm.ExploreOptions
---@param is_story boolean The reader's choices are the only moves.
---@return stackfsm.Plan
return function(chart, options, is_story)
  local has_lua, in_lua = lua_in(chart)
  if is_story then has_lua, in_lua = false, function() return false end end
  local plan = {
    survey = survey_of(chart), has_lua = has_lua, is_story = is_story, listed = {}, never = options.never or {},
    tried = {}, held = {}, moves = {}, var_limits = {}, time_marks = {},
  }
  for name, list in pairs(options.values or {}) do plan.listed[name] = type(list) == "table" and list or { list } end
  plan.events = options.events and {}
  for _, event in ipairs(options.events or {}) do plan.events[event] = true end
  if not is_story then plan_events(plan, chart) end
  local unknown = plan.events and text.sorted_keys(plan.events)[1]
  if unknown then error(("no trigger is on the event '%s'"):format(unknown), 0) end
  plan_variables(plan, chart, in_lua)
  table.insert(plan.moves, { performs = is_story })
  plan_times(plan, chart, in_lua)
  plan_chances(plan)
  plan.reads_previous = in_lua("previous")
  plan.every_frame = has_lua or plan.survey.reads_dt
  return plan
end
