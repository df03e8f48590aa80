-- Turns the search's steps into a way that a person can read, and a file that plays it again.
local text = require "stackfsm.text"

local ways = {}

-- Like text.value, but Lua reads it back exactly.
local function exact(value)
  if type(value) == "number" then
    if math.abs(value) == math.huge then return value > 0 and "1e999" or "-1e999" end
    local short = text.number(value)
    return tonumber(short) == value and short or (("%.17g"):format(value):gsub(",", "."))
  elseif type(value) == "string" then
    return '"' .. value:gsub('[%c"\\]', function(c) return ("\\%03d"):format(c:byte()) end) .. '"'
  elseif type(value) ~= "table" then
    return tostring(value)
  end
  local items = {}
  for index, key in ipairs(text.sorted_keys(value)) do
    items[index] = ("[%s] = %s"):format(exact(key), exact(value[key]))
  end
  return "{ " .. table.concat(items, ", "):gsub('%["([%a_][%w_]*)"%] =', function(name)
    return load("return {" .. name .. " = 1}") and name .. " ="
  end) .. " }"
end

local function name_text(name) return name:find("^[%w_.]+$") and name or exact(name) end

local function chart_way(steps, plan)
  local way, lines, start, frame, answers = {}, {}, {}, 0, {}
  local function add(words, is_told)
    lines[#lines + 1] = ("frame %d %s"):format(frame, words)
    way[#way + 1] = is_told and { frame = frame, time = frame * plan.dt, text = words } or nil
  end
  for _, name in ipairs(text.sorted_keys(plan.held)) do
    start[#start + 1] = ("start %s = %s"):format(name_text(name), exact(plan.held[name]))
  end
  for _, question in ipairs(plan.questions) do
    answers[question], start[question] = question.values[1], #start + 1
    start[#start + 1] = ("start %s() = %s"):format(name_text(question.name), exact(question.values[1]))
  end
  for _, step in ipairs(steps) do
    local move = plan.moves[step.move]
    for _, answer in ipairs(step.answers) do
      local question = plan.questions[answer.question]
      local value = question.values[answer.choice + 1]
      local words = ("%s() = %s"):format(name_text(question.name), exact(value))
      if value ~= answers[question] then
        add(words, true)
        if not move then start[start[question]] = "start " .. table.remove(lines):sub(#"frame 0 " + 1) end
      end
      answers[question] = value
    end
    if step.seed and move then add(("seed(%d)"):format(step.seed), true) end
    if step.seed and not move then start[#start + 1] = ("start seed(%d)"):format(step.seed) end
    if move and (move.var or move.event) then
      local value = move.value ~= nil and (move.var and " = " or " ") .. exact(move.value) or ""
      add(name_text(move.var or move.event) .. value, true)
    elseif move then
      local last = way[#way]
      if not (last and last.frames) then
        last = { frame = frame, time = frame * plan.dt, frames = 0 }
        way[#way + 1] = last
      end
      frame, last.frames = frame + step.frames, last.frames + step.frames
      last.text = last.frames == 1 and "wait a frame" or ("wait %s s"):format(text.number(last.frames * plan.dt))
    end
  end
  for _, line in ipairs(lines) do start[#start + 1] = line end
  return way, table.concat(start, "\n") .. "\n", frame
end

local function story_way(steps, choices)
  local way, lines = {}, {}
  for index, step in ipairs(steps) do
    local choice = choices[index]
    lines[#lines + 1] = step.seed and (choice and "seed %d" or "start seed %d"):format(step.seed) or nil
    if choice then
      lines[#lines + 1] = ("choose %d  # %s"):format(choice.number, text.printable(choice.text or ""))
      way[#way + 1] = { text = ("choose %d: %s"):format(choice.number, choice.text) }
    end
  end
  return way, table.concat(lines, "\n") .. "\n"
end

local function goals_text(plan)
  local names = {}
  for index, goal in ipairs(plan.goals) do names[index] = goal.name end
  return #names == 1 and text.names(names) .. " can no longer be reached"
    or ("none of %s can be reached any more"):format(text.names(names))
end

local function message_of(found, plan, where)
  if found.kind == "never" then return ("`%s` comes true%s"):format(text.code(found.message), where) end
  if found.kind == "trap" then return goals_text(plan) .. where end
  if found.kind == "dead-end" then
    return plan.is_story and "the story stops at a menu with no choice to offer" or "nothing leads on" .. where
  end
  return (found.message:gsub("\nstack traceback:.*", ""))
end

---@param found table One of the findings of stackfsm.search.
---@param chart stackfsm.Model
---@param plan stackfsm.Plan
---@param reader stackfsm.Reader?
---@return stackfsm.ExploreFinding
function ways.finding_of(found, chart, plan, reader)
  local finding = { kind = found.kind, vars = {} }
  local where
  for name, value in pairs(found.vars) do
    if not (name:find("^page%.") or name:find("^story%.")) then finding.vars[name] = value end
  end
  if reader then
    local choices, last_menu, last = reader:retell(found.way)
    local place = found.kind == "trap" and last_menu or last or last_menu
    finding.file, finding.line = place and reader:path_of(place.file), place and place.line
    finding.way, finding.replay = story_way(found.way, choices)
    where = found.kind == "trap" and " after this choice" or ""
  else
    local state = chart.named[found.states[1]] or chart.chart
    finding.states, finding.file, finding.line = found.states, state.file, state.line
    finding.way, finding.replay, finding.frames = chart_way(found.way, plan)
    where = found.states[1] and (found.kind == "never" and " in " or " from ") .. text.names(found.states) or ""
  end
  finding.message = message_of(found, plan, where)
  if found.kind == "failure" or found.kind == "runaway" then
    -- It knows its own place, which follows the chart's and the state's names.
    local head = finding.message:match("^chart '.-', state '.-': ") or finding.message:match("^chart '.-': ") or ""
    local file, line, rest = finding.message:sub(#head + 1):match("^([^\n]-):(%d+): (.*)")
    if file then finding.file, finding.line, finding.message = file, tonumber(line), (reader and "" or head) .. rest end
    if reader and finding.message:find("with no choice to make$") then finding.kind = "dead-end" end
  end
  return finding
end

return ways
