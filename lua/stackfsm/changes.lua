-- Puts a recorded frame into words: its notices grouped by cause, and its stack. The trace and the page both use them.
local text = require "stackfsm.text"

---@class stackfsm.Change
---@field kind string That of the notice that began it, or "unhandled".
---@field cause string
---@field effects string
---@field places { file: string?, line: integer, source: string? }[] Of its triggers, request or command.
---@field count integer How often it came in a row.

-- A runaway makes a whole budget of them.
local MAX_CHANGES, MAX_VALUE, MAX_EFFECTS, MAX_REGIONS = 100, 160, 40, 12

local CAUSES = {
  event = true, trigger = true, run = true, go = true, push = true, pop = true, reset = true,
  jump = true, set = true, reload = true, restore = true, error = true, command = true, expired = true,
  remark = true,
}
local LISTED = { enter = true, exit = true, pause = true, resume = true, drop = true, call = true }

local function value_text(value) return text.shortened(text.value(value), MAX_VALUE) end

local function subject(notice, with_value)
  local name = text.printable(notice.name or "")
  if notice.kind == "call" then
    local arguments = {}
    for index, argument in ipairs(notice.value or {}) do arguments[index] = value_text(argument) end
    return name .. "(" .. table.concat(arguments, ", ") .. ")"
  end
  if notice.value == nil or not with_value then return name end
  return name .. (notice.kind == "set" and " = " or " ") .. value_text(notice.value)
end

local function effects_text(notices)
  local parts, previous = {}, nil
  for index, notice in ipairs(notices) do
    local kind = notice.kind
    if index > MAX_EFFECTS then
      parts[#parts + 1] = ("and %d more"):format(#notices - MAX_EFFECTS)
      break
    elseif kind == "trigger" then
      parts[#parts + 1] = notice.trigger.action
    elseif kind == "refused" then
      parts[#parts + 1] = "refused by `" .. (notice.trigger.guard or notice.trigger.text) .. "`"
    elseif kind == "halt" or kind == "kept" then
      parts[#parts + 1] = kind
    elseif kind == previous and LISTED[kind] then
      parts[#parts] = parts[#parts] .. ", " .. subject(notice)
    else
      parts[#parts + 1] = kind .. " " .. subject(notice, not LISTED[kind])
    end
    previous = kind
  end
  return table.concat(parts, "; ")
end

-- A scenario runs, and pushes itself and a command, before each command. Only the command is worth a line,
-- and not how the novel's states carry it out.
local function without_scenario_steps(notices)
  local kept, in_step = {}, false
  for _, notice in ipairs(notices) do
    local kind = notice.kind
    in_step = kind == "run" and notice.scenario or in_step and (kind == "push" or kind == "command")
    local is_novels = notice.ready_made and not notice.command and not (notice.trigger and notice.trigger.on)
    if (not in_step or kind == "command") and not is_novels then kept[#kept + 1] = notice end
  end
  return kept
end

-- A reload is told of once the states that it loses have exited, by the old chart. Those belong after it.
local function with_reloads_first(notices)
  local sorted, first_exit = {}, nil
  for _, notice in ipairs(notices) do
    local kind = notice.kind
    table.insert(sorted, kind == "reload" and first_exit or #sorted + 1, notice)
    first_exit = (kind == "exit" or kind == "drop") and (first_exit or #sorted) or kind == "call" and first_exit or nil
  end
  return sorted
end

local function grouped(notices)
  local groups, group = {}, nil
  for _, notice in ipairs(with_reloads_first(without_scenario_steps(notices))) do
    local kind = notice.kind
    local answers_event = group and group.head.kind == "event" and kind == "trigger" and notice.trigger.on
    local is_steps_request = group and group.head.kind == "run" and kind == "push"
    if not group or CAUSES[kind] and not answers_event and not is_steps_request then
      group = { head = CAUSES[kind] and notice or { kind = "effect" }, triggers = {} }
      group.places = { group.head.command or group.head.place }
      groups[#groups + 1] = group
    end
    if kind == "trigger" then table.insert(group.triggers, notice.trigger) end
    if notice.trigger and notice.trigger.line then table.insert(group.places, notice.trigger) end
    if kind == "unhandled" then
      group.unhandled = true
    elseif notice ~= group.head or kind == "trigger" then
      group[#group + 1] = notice
    end
  end
  return groups
end

-- A step that pushes itself and halts is waiting. Its data counts down, and would keep its frames from folding.
local function is_wait(group)
  local halts, returns = false, false
  for _, notice in ipairs(group) do
    halts = halts or notice.kind == "halt"
    returns = returns or notice.kind == "push" and notice.name == group.head.name
  end
  return group.head.kind == "run" and #group == 2 and halts and returns
end

local HOLDS = { [true] = "true", [false] = "false" }

local function command_text(notice)
  local code = notice.value.code
  return "[" .. text.printable(notice.name) .. "]" .. (code and " " .. text.shortened(text.code(code), MAX_VALUE) or "")
end

local MOVES = {
  state = "%s to %s",
  routine = "the routine of %s to its start",
  variable = "the variable %s to its default",
  line = "the scenario %s to %s",
}

local function with_moves(effects, moves)
  local parts = { effects ~= "" and effects or nil }
  for _, move in ipairs(type(moves) == "table" and moves or {}) do
    parts[#parts + 1] = "moved " .. text.printable((MOVES[move.kind] or "%s"):format(move.from, move.to or "nothing"))
  end
  return table.concat(parts, "; ")
end

local function change_of(group, frame)
  local head = group.head
  local change = { kind = head.kind, places = group.places, effects = effects_text(group), count = 1 }
  if is_wait(group) then
    change.cause, change.effects = "run " .. subject(head), "waits"
  elseif group.unhandled then
    change.kind, change.cause = "unhandled", "unhandled event " .. subject(head, true)
  elseif head.kind == "effect" then
    change.cause = frame.frame == 0 and "start" or "update"
  elseif head.command and head.name == "@text" and type(head.value) == "table" then
    change.cause = "run @text " .. value_text(head.value.text)
  elseif head.kind == "command" then
    change.cause, change.effects = command_text(head), HOLDS[head.value.holds] or change.effects
  elseif head.kind == "reload" then
    change.cause, change.effects = "reload " .. subject(head), with_moves(change.effects, head.value)
  elseif head.kind == "remark" then
    change.cause = subject(head)
  elseif head.kind == "trigger" then
    change.cause = head.trigger.text
  else
    change.cause = head.kind .. (head.name and " " .. subject(head, true) or "")
    local guard = group.triggers[1] and group.triggers[1].guard
    if guard then change.cause = change.cause .. " " .. guard end
  end
  return change
end

local function identity(change)
  return change.cause .. "\n" .. change.effects .. "\n" .. (change.places[1] and text.place(change.places[1]) or "")
end

local changes = {}

---@param frame stackfsm.RecordedFrame
---@return stackfsm.Change[] changes
---@return string identity The same for frames that read the same.
function changes.of(frame)
  local list, identities, groups = {}, {}, grouped(frame.notices)
  local function add(change)
    if identities[#list] == identity(change) then
      list[#list].count = list[#list].count + 1
    else
      list[#list + 1], identities[#list + 1] = change, identity(change)
    end
  end
  for index, group in ipairs(groups) do
    -- The last is kept, since it may be the error that ended a runaway.
    if #list >= MAX_CHANGES and index < #groups then
      local cause = text.counted(#groups - index, "more change") .. " left out"
      add { kind = "effect", cause = cause, effects = "", places = {}, count = 1 }
      add(change_of(groups[#groups], frame))
      break
    end
    add(change_of(group, frame))
  end
  for index, change in ipairs(list) do identities[index] = identities[index] .. "\n" .. change.count end
  return list, table.concat(identities, "\n")
end

---Such as `buffered jump, for 0.1 s more`.
---@param event { name: string, value: any, left: number? }
---@return string
function changes.kept_text(event)
  local left = event.left and (", for %s s more"):format(text.number(math.ceil(event.left * 1000 - 1e-6) / 1000))
  return (left and "buffered " or "deferred ") .. subject(event, true) .. (left or "")
end

---Each entry of the stack, bottom first, with its innermost states: `alert/chase`.
---@param frame stackfsm.RecordedFrame
---@param chart stackfsm.Model
---@return string[]
function changes.entries(frame, chart)
  local entries = {}
  for place, name in ipairs(frame.stack) do
    local inner = {}
    for _, leaf in ipairs(place == #frame.stack and frame.states or frame.covered[place]) do
      local state = chart.named[leaf]
      if state and leaf ~= name and #state.children == 0 then inner[#inner + 1] = leaf end
    end
    local shown = math.min(#inner, MAX_REGIONS)
    entries[place] = text.printable(name .. (shown > 0 and "/" or "") .. table.concat(inner, "+", 1, shown)
      .. (#inner > shown and ("+%d more"):format(#inner - shown) or ""))
  end
  return entries
end

return changes
