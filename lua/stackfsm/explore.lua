-- chart:explore(options): plays every way through a chart or a story, and tells what can go wrong.
require "stackfsm" -- which has stackfsm.search
local findings = require "stackfsm.check.findings"
local model = require "stackfsm.model"
local plan_of = require "stackfsm.explore.plan"
local search = require "stackfsm.search"
local telling = require "stackfsm.explore.telling"
local text = require "stackfsm.text"
local values = require "stackfsm.explore.values"
local ways = require "stackfsm.explore.ways"

---@class stackfsm.ExploreOptions: stackfsm.ToolOptions
---@field goals? string|string[] States, tags or a story's labels.
---@field never? string|string[] Conditions that must never hold.
---@field values? table<string, any> For a variable, `EVENT.FIELD` or `STUB()`: the values to try, or one to hold it at.
---@field events? string[] The only events that the host sends.
---@field context? table The machine's.
---@field dt? number Seconds in a frame. Default: 1/60.
---@field seconds? number Of processor time. Default: 10.
---@field memory? number In megabytes. Default: 256.
---@field progress? fun(situations: integer): boolean? Called about ten times a second. False ends the search.

---@class stackfsm.ExploreFinding
---@field kind "failure"|"runaway"|"never"|"unreachable"|"trap"|"dead-end"
---@field message string
---@field file? string
---@field line? integer
---@field states? string[] The innermost states where the way ends.
---@field vars? table<string, any> The variables there, less those that nothing reads.
---@field way? { frame: integer, time: number, text: string }[]
---@field replay? string The way, as a file for `stackfsm run --input` or `stackfsm play --replay`.
---@field frames? integer How many the way takes.

---`tostring` gives it as `stackfsm explore` prints it.
---@class stackfsm.Exploration
---@field findings stackfsm.ExploreFinding[]
---@field complete boolean Whether it tried every situation.
---@field reason? string Why it is only a sample.
---@field situations integer
---@field seconds number
---@field values table<string, any[]> What it tried, by name.
---@field unreached table<"states"|"triggers"|"labels"|"lines"|"endings"|"goals", table>
---@field notes string[]

local OPTIONS = {
  goals = "table", never = "table", values = "table", events = "table", context = "table", dt = "number",
  seconds = "number", memory = "number", progress = "function", read = "function",
}

local function checked(given)
  if given ~= nil and type(given) ~= "table" then error("the options must be a table", 0) end
  local options = {}
  for _, key in ipairs(text.sorted_keys(given or {})) do
    local value = type(given[key]) == "string" and (key == "goals" or key == "never") and { given[key] } or given[key]
    if not OPTIONS[key] then
      error(("unknown option '%s'; there are %s"):format(tostring(key), text.names(text.sorted_keys(OPTIONS))), 0)
    elseif type(value) ~= OPTIONS[key] or type(value) == "number" and not (value > 0 and value < 1e9) then
      local wanted = OPTIONS[key] == "number" and "positive number" or OPTIONS[key]
      error(("the option '%s' must be a %s"):format(key, wanted), 0)
    end
    options[key] = value
  end
  return options
end

-- A bare story has the novel's triggers and no others, so a reader's choices are all that can happen to it.
local function is_bare_story(chart)
  local has_novel = false
  for _, trigger in ipairs(chart.chart.triggers) do
    if not trigger.owner.ready_made then return false end
    has_novel = true
  end
  return has_novel
end

-- Makes each stub ask the search what to answer.
local function plan_stubs(plan, stand_ins, machine)
  plan.questions = {}
  for _, name in ipairs(stand_ins and stand_ins.names or {}) do
    local usage, guess = rawget(plan.survey.calls, name), stand_ins.stubs.guesses[name]
    local list = plan.listed[name .. "()"] or usage and values.of_outsider(plan.survey, { usage })
      or guess == 0 and { 0, 1 } or not guess and { false, true } or {}
    local question = #plan.questions + 1
    if list[1] ~= nil then
      plan.questions[question] = { name = name, values = list }
      plan.tried[name .. "()"] = (usage or plan.listed[name .. "()"]) and list or nil
      stand_ins.stubs:set_answerer(name, function() return list[search.choose(machine, question, #list)] end)
    end
  end
end

local function new_machine(chart, plan, context)
  local vars, shared = {}, {}
  for name, value in pairs(plan.held) do (plan.survey.vars[name].shared and shared or vars)[name] = value end
  return search.unstarted(chart, { context = context, vars = vars, shared = shared })
end

local function unreached_in(chart, report, reader)
  local unreached = { states = {}, triggers = {}, lines = {}, endings = {}, labels = {}, goals = {} }
  if reader then
    unreached.lines, unreached.endings, unreached.labels = reader:unread()
    return unreached
  end
  local lost = {}
  for _, name in ipairs(report.unentered) do
    local state = chart.named[name]
    lost[state] = true
    if not state.ready_made then table.insert(unreached.states, name) end
  end
  for _, number in ipairs(report.unfired) do
    local trigger = chart.chart.triggers[number]
    if not trigger.owner.ready_made then
      table.insert(unreached.triggers,
        { number = number, state = trigger.state, file = trigger.file, line = trigger.line,
        text = model.cause_text(trigger), in_unreached_state = lost[trigger.owner] })
    end
  end
  return unreached
end

local function is_allowed(chart, finding)
  for _, name in ipairs(finding.kind == "dead-end" and finding.states or {}) do
    if findings.allows(chart.named[name], finding.kind) then return true end
  end
  return false
end

local function exploration_of(chart, plan, report, reader)
  local reason = report.cut_short or plan.rough
  local result = {
    findings = {}, complete = not reason, reason = reason, situations = report.situations, seconds = report.seconds,
    values = plan.tried, unreached = unreached_in(chart, report, reader), notes = {},
  }
  for _, found in ipairs(report.findings) do
    -- With values left untried, there may be a way out.
    local is_doubtful = plan.rough and (found.kind == "trap" or found.kind == "dead-end")
    if not is_doubtful and not is_allowed(chart, found) then
      table.insert(result.findings, ways.finding_of(found, chart, plan, reader))
    end
  end
  for index, goal in ipairs(plan.goals) do
    if not report.goals[index] then
      table.insert(result.unreached.goals, goal.name)
      local place = chart.named[goal.name] or goal
      table.insert(result.findings, result.complete and { kind = "unreachable", file = place.file, line = place.line,
        message = ("the goal '%s' cannot be reached"):format(goal.name) } or nil)
    end
  end
  if plan.every_frame and (plan.has_lua or plan.has_own_functions) then
    table.insert(result.notes, "Lua functions ran as they are. What they keep outside the machine cannot be seen.")
  end
  return setmetatable(result, { __tostring = telling })
end

---@param chart stackfsm.Chart
---@param given? stackfsm.ExploreOptions
---@param command? table What `stackfsm explore` adds: `stand_ins(model)`, and `guard`, which is like pcall.
---@return stackfsm.Exploration
return function(chart, given, command)
  local options = checked(given)
  local linked = model.of(chart, options)
  local is_story, stand_ins = is_bare_story(linked), command and command.stand_ins(linked)
  local plan = plan_of(linked, options, is_story)
  plan.has_own_functions = #linked.chart.functions > (stand_ins and stand_ins.import_count or 0)
  plan.every_frame = plan.every_frame or plan.has_own_functions
  plan.dt, plan.seconds, plan.memory = options.dt or (1 / 60), options.seconds, (options.memory or 256) * 2 ^ 20
  plan.progress = options.progress and function(situations) return options.progress(situations) ~= false end
  plan.goals = {}
  for index, name in ipairs(options.goals or {}) do plan.goals[index] = { name = name, state = name } end

  local machine = new_machine(chart, plan, options.context)
  plan_stubs(plan, stand_ins, machine)
  for _, name in ipairs(text.sorted_keys(plan.listed)) do
    if not plan.tried[name] then error(("there is no variable, event's field or stub '%s'"):format(name), 0) end
  end
  -- A build may leave stories out.
  local reader = is_story and require "stackfsm.explore.reader"(chart, linked, machine, plan) or nil
  local ok, report, problem = (command and command.guard or pcall)(search.run, machine, plan)
  if not (ok and report) then error(problem or report, 0) end
  return exploration_of(linked, plan, report, reader)
end
