-- An exploration as text, for the terminal.
local text = require "stackfsm.text"
local values = require "stackfsm.explore.values"

local MOST_LISTED, MOST_STEPS = 10, 30

local REASONS = {
  time = "there were more than the time allowed",
  memory = "there were more than fit in memory",
  draws = "not every random number could be tried",
  fields = "an event has too many mixes of values",
  routine = "where a Lua routine stands cannot be seen",
  data = "a state's data is too large to compare",
  closed = "the machine closed",
}

local function place_of(item)
  if not item.file then return "" end
  return text.printable(item.file) .. (item.line and ":" .. item.line or "")
    .. (item.last and item.last > item.line and "-" .. item.last or "")
end

-- Steps that repeat are told once.
local function way_lines(way)
  local lines, count = {}, 0
  for index, step in ipairs(way) do
    count = count + 1
    if not way[index + 1] or way[index + 1].text ~= step.text then
      local time = way[index - count + 1].time
      lines[#lines + 1] =
        ("  %s%s%s"):format(time and ("%6s s  "):format(text.number(math.floor(time * 100 + 0.5) / 100))
        or "  ", text.printable(step.text), count > 1 and (" (%d times)"):format(count) or "")
      count = 0
    end
  end
  local left_out = #lines - MOST_STEPS
  for _ = 1, left_out do table.remove(lines, MOST_STEPS / 2) end
  if left_out > 0 then table.insert(lines, MOST_STEPS / 2, ("    ... %d more"):format(left_out)) end
  return lines
end

local function add_finding(lines, finding)
  local place, vars = place_of(finding), {}
  lines[#lines + 1] = ("%s%s%s: %s"):format(place, place == "" and "" or ": ", finding.kind:gsub("%-", " "),
    text.printable_lines(finding.message))
  for _, line in ipairs(way_lines(finding.way or {})) do lines[#lines + 1] = line end
  for index, name in ipairs(text.sorted_keys(finding.vars or {})) do
    vars[index] = text.printable(name) .. " = " .. text.shortened(text.value(finding.vars[name]), 60)
  end
  if vars[1] then lines[#lines + 1] = "  then " .. table.concat(vars, ", ") end
  if finding.command then lines[#lines + 1] = "  replay: " .. text.printable(finding.command) end
end

local function add_unreached(lines, what, items, word_of)
  local words = {}
  for _, item in ipairs(items) do
    if not item.in_unreached_state then words[#words + 1] = word_of(item) end
  end
  local more = #words > MOST_LISTED and (", and %d more"):format(#words - MOST_LISTED) or ""
  if words[1] then
    lines[#lines + 1] = what .. ": " .. table.concat(words, ", ", 1, math.min(#words, MOST_LISTED)) .. more
  end
end

local function quoted(name) return "'" .. text.printable(name) .. "'" end

---@param result stackfsm.Exploration
---@return string
return function(result)
  local lines, tried, unreached = {}, {}, result.unreached
  for _, finding in ipairs(result.findings) do add_finding(lines, finding) end
  if not result.complete then add_unreached(lines, "Goals that this sample did not reach", unreached.goals, quoted) end
  add_unreached(lines, "States never reached", unreached.states, quoted)
  add_unreached(lines, "Triggers that never fired", unreached.triggers, function(trigger)
    return ("`%s`%s"):format(trigger.text, trigger.line and (" (line %d)"):format(trigger.line) or "")
  end)
  add_unreached(lines, "Labels never reached", unreached.labels, function(label)
    return label.name ~= "" and quoted(label.name) or nil
  end)
  add_unreached(lines, "Lines never reached", unreached.lines, place_of)
  add_unreached(lines, "Endings never reached", unreached.endings, place_of)
  for _, note in ipairs(result.notes) do lines[#lines + 1] = note end
  for index, name in ipairs(text.sorted_keys(result.values)) do
    tried[index] = ("%s = %s"):format(text.printable(name), values.text(result.values[name]))
  end
  local with = tried[1] and ", with " .. table.concat(tried, "; ") or ""
  lines[#lines + 1] = result.complete and ("Tried every situation (%d)%s."):format(result.situations, with)
    or ("Tried a sample of %s%s. It is not all, since %s."):format(text.counted(result.situations, "situation"), with,
      REASONS[result.reason])
  lines[#lines + 1] = #result.findings == 0 and "No findings." or text.counted(#result.findings, "finding") .. "."
  return table.concat(lines, "\n")
end
