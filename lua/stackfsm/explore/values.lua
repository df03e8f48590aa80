-- Picks the values to try for a variable, an event's field or a stub: one on each side of every comparison.
local text = require "stackfsm.text"

local values = {}

---Without repeats, and sorted: false before true, then numbers, then text.
---@param list any[]
---@return any[]
function values.distinct(list)
  local set, distinct = {}, {}
  for _, value in ipairs(list) do
    if value == value and not set[value] then set[value], distinct[#distinct + 1] = true, value end
  end
  table.sort(distinct, function(a, b)
    if type(a) ~= type(b) then return type(a) < type(b) end
    if type(a) == "boolean" then return b and not a end
    return a < b
  end)
  return distinct
end

-- The step to the other side of a bound: 1, or less where that would pass another bound.
local function step_from(bound, bounds)
  local step = bound % 1 == 0 and 1 or math.min(math.abs(bound) / 2, 0.5)
  for _, other in ipairs(bounds) do
    local gap = type(other.value) == "number" and math.abs(other.value - bound) or 0
    if gap > 0 and gap < step then step = gap / 2 end
  end
  return step
end

---@param bounds { operator: string, value: any }[]
---@return any[]
function values.around(bounds)
  local list = {}
  for _, bound in ipairs(bounds) do
    local value, operator = bound.value, bound.operator
    list[#list + 1] = value
    if type(value) == "number" then
      local step = step_from(value, bounds)
      list[#list + 1] = (operator == "<" or operator == ">=") and value - step or value + step
    elseif type(value) == "boolean" then
      list[#list + 1] = not value
    elseif type(value) == "string" then
      list[#list + 1] = value == "other" and "another" or "other"
    end
  end
  return list
end

---For what comes from outside the chart: a field, or a function's result. None if its value is not used.
---@param survey stackfsm.Survey
---@param usages stackfsm.Usage[]
---@return any[]
function values.of_outsider(survey, usages)
  local list, bounds, guess = {}, {}, nil
  local function add(into, more)
    for _, item in ipairs(more) do into[#into + 1] = item end
  end
  for _, usage in ipairs(usages) do
    add(bounds, usage.bounds)
    if usage.is_tested then guess = guess or { false, true } end
    if usage.is_computed then guess = { usage.is_text and "text" or 1 } end
    for _, name in ipairs(usage.becomes) do
      local default = survey.vars[name].default
      add(bounds, survey.variables[name].bounds)
      add(list, type(default) == "boolean" and { false, true } or { default })
    end
    -- Ones pass through every whole number, and one large step passes them all.
    for _, name in ipairs(usage.changes) do
      local default = survey.vars[name].default
      add(list, { 1, type(default) == "number" and default > 1 and math.floor(default) + 1 or nil })
    end
  end
  add(list, values.around(bounds))
  return values.distinct(#list > 0 and list or guess or {})
end

---@param list any[]
---@return string
function values.text(list)
  local words = {}
  for index, value in ipairs(list) do words[index] = text.value(value) end
  return table.concat(words, ", ")
end

return values
