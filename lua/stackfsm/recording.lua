-- What one machine or crowd did, frame by frame, as plain data. A recorder fills one from a machine in this program,
-- and the debugger from a game's reports.
local model = require "stackfsm.model"
local text = require "stackfsm.text"

---@class stackfsm.RecordedPlace
---@field file string
---@field line integer
---@field source? string That line's text.
---@field label? string In a scenario.

---@class stackfsm.RecordedNotice
---@field kind string As an observer is told it, or as given to `note`.
---@field name? string
---@field value any A plain copy, made at the time.
---@field trigger? stackfsm.RecordedTrigger In place of the value, for the kinds "trigger" and "refused".
---@field scenario? true Whether the state plays a scenario.
---@field ready_made? true Whether the state is one of stackfsm.novel's.
---@field command? stackfsm.RecordedPlace Where a scenario has the tag or text that runs.
---@field by? string For a request, the state or chart whose callback made it.
---@field place? stackfsm.RecordedPlace For a request, the line of Lua that made it.

---@class stackfsm.RecordedTrigger
---@field number integer Its place in the description's triggers.
---@field text string
---@field on? string[]
---@field guard? string The part of `text` that follows the events.
---@field action? string
---@field file? string
---@field line? integer
---@field source? string That line's text.

---@class stackfsm.RecordedFrame
---@field frame integer 0 is the start of the recording.
---@field time number
---@field notices stackfsm.RecordedNotice[]
---@field stack string[] Bottom first; at most the top 100.
---@field below? integer How many more entries lie under those.
---@field states string[] The top entry's innermost states.
---@field covered string[][] For each entry of `stack`, its paused states, outermost first.
---@field vars table<string, any> Those that changed. A story's may have no value, which is given as "<nil>".
---@field kept? { name: string, value: any, left: number? }[] Buffered and deferred events.
---@field where? stackfsm.RecordedPlace The nearest scenario's.
---@field why? table[] From the debugger: the running states' triggers, as `m:why` lists them.
---@field counts? table<string, integer> From the debugger: how many of a crowd are in each state.
---@field members? integer With `counts`.

---@class stackfsm.RecordOptions: stackfsm.ToolOptions
---@field on_frame? fun(frame: stackfsm.RecordedFrame) Called at the end of each frame.
---@field keep? integer|boolean How many of the latest frames to keep. Default: all. False keeps none.

---@class stackfsm.Recording
---@field frames stackfsm.RecordedFrame[] The first has every variable.
---@field model stackfsm.Model
---@field vars table<string, any> Every variable, as of the latest frame.
---@field last stackfsm.RecordedFrame
---@field oldest integer The number of the first frame that is kept.
---@field failures integer How many the machine has told of.
---@field protected options stackfsm.RecordOptions
---@field private queue table<integer, stackfsm.RecordedFrame> By number, plus 1.
---@field private dropped_vars table<string, any> Every variable, as of the last frame that was dropped.
---@field private notices stackfsm.RecordedNotice[]
---@field private requests table[] Those that callbacks have made, and that are still to be applied.
---@field private triggers stackfsm.RecordedTrigger[]
---@field private scenario? table The description of the one that played last.
local Recording = {}

-- An event may carry a game object that reaches the whole world.
local MAX_DEPTH, MAX_ITEMS = 3, 24
local NONE = {}
local IS_REQUEST = { go = true, push = true, pop = true, reset = true }
local NAMES_NO_STATE = { event = true, unhandled = true, kept = true, expired = true, command = true }

local function plain(value, depth)
  local kind = type(value)
  if kind == "number" and value * 0 ~= 0 then return text.number(value) end
  if kind == "string" then return text.valid(value) end
  if kind == "number" or kind == "boolean" or kind == "nil" then return value end
  if kind ~= "table" or depth == MAX_DEPTH then return "<" .. kind .. ">" end
  local copy = {}
  for place, key in ipairs(text.sorted_keys(value)) do
    if place > MAX_ITEMS then
      copy["..."] = "more"
      break
    end
    local name = plain(key, MAX_DEPTH)
    copy[key == place and key or tostring(name)] = plain(rawget(value, key), depth + 1)
  end
  return copy
end

local function is_equal(a, b)
  if a == b or type(a) ~= "table" or type(b) ~= "table" then return a == b end
  for key, value in pairs(a) do
    if not is_equal(value, b[key]) then return false end
  end
  for key in pairs(b) do
    if a[key] == nil then return false end
  end
  return true
end

-- Most frames change little, so they share their lists.
local function reused(list, previous) return is_equal(list, previous) and previous or list end

-- The chart of a bare scenario is declared by stackfsm.story, and named after the writer's file.
local function edited_file(chart)
  return chart.file and not chart.file:find("stackfsm[/\\]story%.lua$") and text.valid(chart.file:match("[^/\\]*$"))
end

local function merged(first, second)
  local both = {}
  for key, value in pairs(first) do both[key] = value end
  for key, value in pairs(second) do both[key] = value end
  return both
end

---@private
---@return stackfsm.RecordedPlace
function Recording:place_of(at)
  local file = at.line and self.model.source_of(at)
  local source = file and file.lines[at.line] and text.code(file.lines[at.line]) or nil
  return { file = plain(at.file, 0), line = at.line, source = source, label = plain(at.label, 0) }
end

-- `m:where` names a file within the folder of its scenario's first.
---@private
function Recording:place_in_scenario(at)
  local folder = self.scenario and self.scenario.file:match("^.*[/\\]") or ""
  return self:place_of { file = folder .. at.file, line = at.line, label = at.label }
end

---From now on, notices are about this chart.
---@param chart stackfsm.Model
function Recording:set_model(chart)
  self.model, self.triggers = chart, {}
  for number, trigger in ipairs(chart.chart.triggers) do
    self.triggers[number] = merged(self:place_of(trigger), {
      number = number,
      text = model.cause_text(trigger),
      on = trigger.on,
      -- A state of stackfsm.novel has no source to show.
      guard = not trigger.owner.ready_made and model.guard_text(trigger) or nil,
      action = trigger.action and not trigger.owner.ready_made and model.callback_text(trigger.action) or nil,
    })
  end
end

---Adds a notice of your own to the current frame.
---@param kind string
---@param name? string
---@param value? any
function Recording:note(kind, name, value)
  table.insert(self.notices, { kind = kind, name = name, value = plain(value, 0) })
end

-- Requests are applied in the order of their making, but some never are.
---@private
function Recording:take_request(kind, name)
  for index, request in ipairs(self.requests) do
    if request.kind == kind and (request.name == name or not request.name or kind == "pop") then
      return table.remove(self.requests, index)
    end
  end
end

-- The trigger or state of a string of `by`'s that makes the request. No line of Lua is running for that.
---@private
function Recording:string_that_asks(by, kind, name)
  local node, found = by and (self.model.named[by] or self.model.chart), nil
  if not node then return nil end
  model.each_callback(node, function(callback, _, trigger)
    for _, use in ipairs(callback.uses or NONE) do
      if use.kind == kind and (use.name == name or not use.name) then found = found or trigger or node end
    end
  end)
  return found
end

---What is known of a notice besides its value.
---@class stackfsm.NoticeDetails
---@field where? table `m:where()`, for the run of a scenario's tag.
---@field caller? { file: string, line: integer } The Lua that is making a request.
---@field verb? string For the kind "queued": "go", "push", "pop" or "reset".
---@field by? string For that kind: the state or chart whose callback is running.

---Adds one of the machine's notices to the current frame.
---@param kind string
---@param name string?
---@param value any
---@param details stackfsm.NoticeDetails
function Recording:notice(kind, name, value, details)
  if kind == "queued" then
    local request = { kind = details.verb, name = name ~= "" and name or nil, by = details.by, caller = details.caller }
    return IS_REQUEST[details.verb] and table.insert(self.requests, request)
  end
  if kind == "failed" then
    self.failures = self.failures + 1
    return self:note("error", text.valid(value:match("[^\n]*")))
  end
  local state = not NAMES_NO_STATE[kind] and self.model.named[name] or nil
  local notice = { kind = kind, name = name, ready_made = state and state.ready_made or nil }
  table.insert(self.notices, notice)
  if IS_REQUEST[kind] then
    local request = self:take_request(kind, name) or details
    local written = self:string_that_asks(request.by, kind, name) or request.caller
    notice.by, notice.place = request.by, written and written.line and self:place_of(written)
  end
  if kind == "reload" then notice.name = edited_file(self.model.chart) or name end
  if kind == "trigger" or kind == "refused" then
    notice.trigger = self.triggers[value]
  elseif kind == "command" then
    notice.command, notice.value = self:place_of(value), plain({ code = value.code, holds = value.holds }, 0)
  elseif state and state.scenario then
    -- A scenario's data is its position, which is of no use to a reader.
    notice.scenario, self.scenario = true, state.scenario
  else
    notice.value, notice.command = plain(value, 0), details.where and self:place_in_scenario(details.where)
  end
end

---@private
function Recording:changed_vars(values)
  local changed, known = NONE, self.vars
  for name, raw in pairs(values) do
    local value = plain(raw, 0)
    if not is_equal(value, known[name]) then
      if changed == NONE then changed = {} end
      changed[name], known[name] = value, value
    end
  end
  return changed
end

---Ends a frame.
---@param dt number
---@param seen table The fields of a frame that tell how the machine stands now. Its `vars` may have unchanged ones.
---@return stackfsm.RecordedFrame
function Recording:end_frame(dt, seen)
  local last = self.last
  for _, name in ipairs(seen.where and seen.stack or NONE) do
    self.scenario = self.model.named[name].scenario or self.scenario
  end
  local frame = {
    frame = last.frame + 1,
    time = last.time + dt,
    notices = #self.notices > 0 and self.notices or NONE,
    stack = reused(seen.stack or NONE, last.stack),
    below = seen.below,
    states = reused(seen.states or NONE, last.states),
    covered = reused(seen.covered or NONE, last.covered),
    vars = self:changed_vars(seen.vars or NONE),
    kept = seen.kept and seen.kept[1] and reused(plain(seen.kept, -1), last.kept) or nil,
    where = seen.where and reused(self:place_in_scenario(seen.where), last.where),
    why = seen.why,
    counts = seen.counts,
    members = seen.members,
  }
  self.last, self.notices, self.requests = frame, {}, {}
  self.queue[frame.frame + 1] = frame
  local keep = self.options.keep
  if keep ~= nil and keep ~= true then
    self.frames = nil
    self:drop_before(frame.frame + 1 - (keep or 0))
  end
  if self.options.on_frame then self.options.on_frame(frame) end
  return frame
end

---@param number integer
---@return stackfsm.RecordedFrame? frame Nil if it is not kept.
function Recording:frame_at(number) return self.queue[number + 1] end

---Forgets the frames before this one.
---@param number integer
function Recording:drop_before(number)
  while self.oldest < number do
    for name, value in pairs(self.queue[self.oldest + 1].vars) do self.dropped_vars[name] = value end
    self.queue[self.oldest + 1], self.oldest, self.frames = nil, self.oldest + 1, nil
  end
end

-- The list `frames` is made when it is read, since to shift it at each frame would cost as much as it is long.
---@package
function Recording:list_frames()
  local frames = {}
  for number = self.oldest, self.last.frame do frames[#frames + 1] = self.queue[number + 1] end
  if frames[1] then frames[1] = merged(frames[1], { vars = merged(self.dropped_vars, frames[1].vars) }) end
  return frames
end

---The recording as text, as `stackfsm run` prints it.
---@return string
function Recording:text()
  local lines = {}
  local trace = require("stackfsm.trace").new(function(line) lines[#lines + 1] = line .. "\n" end)
  for _, frame in ipairs(self.frames) do trace:add(frame, self.model) end
  trace:flush()
  return table.concat(lines)
end

---The recording as one page of HTML. Needs dkjson and Graphviz.
---@return string
function Recording:html() return require("stackfsm.page").of_recording(self) end

local recording = {}

---@param options stackfsm.RecordOptions
---@param methods? table Those of a class that extends it.
---@return stackfsm.Recording
function recording.new(options, methods)
  local keep = options.keep
  if keep ~= nil and type(keep) ~= "boolean" and not (type(keep) == "number" and keep >= 0 and keep % 1 == 0) then
    error(("'keep' is a whole number of frames, true or false, not %s"):format(text.value(plain(keep, 0))), 0)
  end
  local queue = {}
  return setmetatable({
    options = options,
    queue = queue,
    frames = queue,
    oldest = 0,
    failures = 0,
    vars = {},
    dropped_vars = {},
    last = { frame = -1, time = 0, stack = NONE, states = NONE, covered = NONE },
    notices = {},
    requests = {},
  }, {
    __index = function(self, key)
      if key ~= "frames" then return methods and methods[key] or Recording[key] end
      self.frames = self:list_frames()
      return self.frames
    end,
  })
end

return recording
