-- Writes recorded frames as lines for people to read, with repeats folded.
local changes = require "stackfsm.changes"
local text = require "stackfsm.text"

---@class stackfsm.Trace
---@field private write fun(line: string)
---@field private identity? string That of the last frame that was written.
---@field private repeats integer
---@field private last_repeat integer
local Trace = {}
Trace.__index = Trace

local MARGIN, STACK_COLUMN, MAX_ENTRIES = (" "):rep(16), 64, 5

local trace = {}

---Such as `[alert/chase > stunned]`.
---@param frame stackfsm.RecordedFrame
---@param chart stackfsm.Model
---@return string
function trace.stack_text(frame, chart)
  local entries = changes.entries(frame, chart)
  local hidden = #entries > MAX_ENTRIES and #entries - MAX_ENTRIES + 1 or 0
  local more = hidden > 0 and hidden + (frame.below or 0) .. " more > " or ""
  return "[" .. more .. table.concat(entries, " > ", hidden + 1) .. "]"
end

local function cause_line(change)
  local places = {}
  for index, place in ipairs(change.places) do places[index] = text.place(place) end
  return change.cause .. (#places > 0 and "  (" .. table.concat(places, ", ") .. ")" or "")
    .. (change.count > 1 and "  x" .. change.count or "")
end

---Writes the count of the repeats that were held back, if any.
function Trace:flush()
  if self.repeats == 0 then return end
  local count = text.counted(self.repeats, "more time")
  self.write(("%sthe same %s, up to frame %d"):format(MARGIN, count, self.last_repeat))
  self.repeats = 0
end

---@param frame stackfsm.RecordedFrame
---@param chart stackfsm.Model
function Trace:add(frame, chart)
  if #frame.notices == 0 then return end
  local list, identity = changes.of(frame)
  if #list == 0 then return end
  local stack = trace.stack_text(frame, chart)
  if identity .. stack == self.identity then
    self.repeats, self.last_repeat = self.repeats + 1, frame.frame
    return
  end
  self:flush()
  if not self.identity then
    self.write(" frame    time  cause, and what followed" .. (" "):rep(STACK_COLUMN - 40) .. "[stack]")
  end
  self.identity = identity .. stack

  local lines = {}
  local margin = ("%6d %7.2f  "):format(frame.frame, frame.time):gsub(",", ".")
  for index, change in ipairs(list) do
    lines[#lines + 1] = (index == 1 and margin or MARGIN) .. cause_line(change)
    if change.effects ~= "" then lines[#lines + 1] = MARGIN .. "  " .. change.effects end
  end
  if text.width(lines[#lines]) > STACK_COLUMN - 2 then lines[#lines + 1] = "" end
  lines[#lines] = lines[#lines] .. (" "):rep(STACK_COLUMN - text.width(lines[#lines])) .. stack
  for _, line in ipairs(lines) do self.write(line) end
end

---@param write fun(line: string)
---@return stackfsm.Trace
function trace.new(write) return setmetatable({ write = write, repeats = 0, last_repeat = 0 }, Trace) end

return trace
