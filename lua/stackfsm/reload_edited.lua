-- fsm.reload_edited(dt): moves every live machine and crowd whose files were edited to the edited chart.
local fsm = require "stackfsm"
local new_edits = require "stackfsm.edits"
local text = require "stackfsm.text"

---What is known of a chart and those that have been loaded in its place.
---@class stackfsm.ChartLine
---@field edits stackfsm.Edits
---@field load fun(): stackfsm.Chart?, any
---@field latest? stackfsm.Chart Nil while that is the first.
---@field refused table<table, true> Machines and crowds that could not move to it; weak.

local SECONDS_BETWEEN_LOOKS = 0.25
local WEAK_KEYS = { __mode = "k" }

local lines = setmetatable({}, WEAK_KEYS) ---@type table<stackfsm.Chart, stackfsm.ChartLine>
local since_look = math.huge

local function no_way() return nil, "it is not from fsm.load, nor from a module that returns only charts" end

local function new_line(chart)
  local edits, origin = new_edits(chart), chart:origin()
  local function load() return fsm.load(origin.path, origin.options) end
  return { edits = edits, load = origin.path and load or edits.requirer(chart) or no_way, refused = {} }
end

local function look_at(chart, line, report)
  if not line.edits:look()[1] then return end
  local latest, problem = line.edits:load_again(line.load)
  if not latest then
    return table.insert(report.problems, ("'%s' was not reloaded: %s"):format(chart:name(), problem))
  end
  line.latest, line.refused, lines[latest] = latest, setmetatable({}, WEAK_KEYS), line
end

local function move(subject, line, report, names)
  local ok, moves = pcall(subject.reload, subject, line.latest)
  if not ok then
    line.refused[subject] = true
    return table.insert(report.problems, tostring(moves))
  end
  table.insert(report.reloaded, subject)
  names[line.latest:name()] = true
  for _, each in ipairs(moves) do
    each.subject = subject
    table.insert(report.moves, each)
  end
end

local function summary(report, names)
  local said, sentences = {}, { next(names) and "Reloaded " .. text.names(text.sorted_keys(names)) }
  for _, problem in ipairs(report.problems) do
    if not said[problem] then said[problem], sentences[#sentences + 1] = true, problem end
  end
  return table.concat(sentences, "\n")
end

---@param dt? number
---@return stackfsm.ReloadReport?
return function(dt)
  since_look = since_look + (dt or math.huge)
  if since_look < SECONDS_BETWEEN_LOOKS then return nil end
  since_look = 0
  local report, looked, names = { reloaded = {}, moves = {}, problems = {} }, {}, {}
  for _, subject in ipairs(fsm.live()) do
    -- An earlier one's callbacks may have closed it.
    local is_open, chart = pcall(subject.chart, subject)
    if is_open and getmetatable(chart) == "stackfsm.Chart" and type(chart) == "userdata" then
      lines[chart] = lines[chart] or new_line(chart)
      local line = lines[chart]
      if not looked[line] then look_at(chart, line, report) end
      looked[line] = true
      if line.latest and line.latest ~= chart and not line.refused[subject] then move(subject, line, report, names) end
    end
  end
  report.text = summary(report, names)
  return report.text ~= "" and report or nil
end
