-- Plays a story for the search. Its one move takes a choice, and reads on to the next menu or to the end.
local LoopFinder = require "stackfsm.player.loops"
local novel = require "stackfsm.novel"
local search = require "stackfsm.search"
local text = require "stackfsm.text"

-- Looking for a loop is slow, so it begins only after this many waits with no choice.
local WAITS_BEFORE_LOOKING = 2000
local LONG_FRAME = 1e6

---@class stackfsm.Reader
---@field package chart stackfsm.Chart
---@field package scenarios table[]
---@field package read table<string, table<integer|string, true>> By file, then by line or label.
local Reader = {}
Reader.__index = Reader

local function is_over(machine, view) return view.waiting == "stop" or machine:done() end

local function read_on(reader, machine)
  local loops
  for waits = 1, math.huge do
    machine:update(LONG_FRAME)
    local view = novel.view(machine)
    if view.waiting == "choice" or is_over(machine, view) then return view end
    loops = loops or waits > WAITS_BEFORE_LOOKING and LoopFinder.new(reader.chart)
    local reason = loops and loops:look(machine)
    if reason then
      local place = machine:where()
      error(("%s:%d: %s"):format(reader:path_of(place.file), place.line, reason), 0)
    end
    if view.waiting == "input" then novel.answer(machine) elseif view.waiting ~= "time" then novel.click(machine) end
  end
end

-- `pick(choices)` gives the number of the one to take.
local function take_turn(reader, machine, pick)
  local view = novel.view(machine)
  if is_over(machine, view) then return view end
  if view.waiting == "choice" then novel.choose(machine, pick(view.choices)) end
  return read_on(reader, machine)
end

---Plays a way again, for the words of its choices and the place where it ends.
---@param steps table[]
---@return { number: integer, text: string }[] choices By step.
---@return table? menu The place of the last choice.
---@return table? place Where it ends.
function Reader:retell(steps)
  local machine, choices = self.chart:new { seed = steps[1] and steps[1].seed }, {}
  local place = machine:where()
  for index = 2, #steps do
    local step = steps[index]
    if step.seed then search.seed(machine, step.seed) end
    pcall(take_turn, self, machine, function(offered)
      local number = step.answers[1] and step.answers[1].choice + 1 or 1
      choices[index] = { number = number, text = offered[number] }
      place = machine:where()
      return number
    end)
  end
  return choices, place, machine:where()
end

---The path of a file that `m:where()` names.
---@param name string
---@return string
function Reader:path_of(name) return self.scenarios[1].file:match("^(.-)[^/\\]*$") .. name end

---@return table[] lines Runs of lines that were never read, each with `file`, `line` and `last`.
---@return table[] endings
---@return table[] labels
function Reader:unread()
  local read, lines, endings, labels = {}, {}, {}, {}
  for name, numbers in pairs(self.read) do read[self:path_of(name)] = numbers end
  for _, scenario in ipairs(self.scenarios) do
    for _, label in ipairs(scenario.labels) do
      labels[#labels + 1] = not (read[label.file] or {})[label.name] and label or nil
    end
    local run
    for _, line in ipairs(scenario.lines) do
      if (read[line.file] or {})[line.line] then
        run = nil
      else
        if not run or run.file ~= line.file then
          run = { file = line.file, line = line.line }
          lines[#lines + 1] = run
        end
        run.last, endings[#endings + 1] = line.line, line.ending and { file = line.file, line = line.line } or nil
      end
    end
  end
  return lines, endings, labels
end

-- Makes the goals that are labels the reader's to report, and gives their bits by name.
local function claim_labels(scenarios, chart, goals)
  local labels, bits = {}, {}
  for _, scenario in ipairs(scenarios) do
    for _, label in ipairs(scenario.labels) do labels[label.name] = labels[label.name] or label end
  end
  for index, goal in ipairs(goals) do
    local name = tostring(goal.name):gsub("^%*", "")
    if labels[name] then
      goal.state, goal.file, goal.line, bits[name] = nil, labels[name].file, labels[name].line, 2 ^ (index - 1)
    elseif not chart.named[goal.name] then
      local names = text.sorted_keys(labels)
      local known = names[1] and #names <= 20 and "; there are " .. text.names(names) or ""
      error(("no label '%s'%s"):format(name, known), 0)
    end
  end
  return bits
end

---Sets the plan's `perform`.
---@param chart stackfsm.Chart
---@param linked stackfsm.Model
---@param machine stackfsm.Machine
---@param plan stackfsm.Plan
---@return stackfsm.Reader
return function(chart, linked, machine, plan)
  local self = setmetatable({ chart = chart, scenarios = {}, read = {} }, Reader)
  for _, state in ipairs(linked.chart.states) do self.scenarios[#self.scenarios + 1] = state.scenario end
  local bits, passed, is_new = claim_labels(self.scenarios, linked, plan.goals), {}, false
  machine:watch(function(kind)
    local place = kind == "run" and machine:where()
    if not place then return end
    self.read[place.file] = self.read[place.file] or {}
    local lines = self.read[place.file]
    is_new = is_new or not lines[place.line]
    lines[place.line], lines[place.label], passed[place.label] = true, true, true
  end)
  local function pick(choices) return search.choose(machine, 1, #choices) end
  function plan.perform()
    passed, is_new = {}, false
    local view, goals = take_turn(self, machine, pick), 0
    for label, bit in pairs(bits) do goals = goals + (passed[label] and bit or 0) end
    return goals, is_over(machine, view) and not view.dead_end, is_new
  end
  return self
end
