-- Writes recorded frames as lines for people to read, with repeats folded.
local changes = require "stackfsm.changes"
local text = require "stackfsm.text"

---@class stackfsm.Trace
---@field private write fun(line: string)
---@field private has_heading? boolean
---@field private longest_cycle integer
---@field private shown table[] The frames that were written last, latest first.
---@field private period integer How many of them are being repeated.
---@field private held table[] The frames so far of the next repeat.
---@field private repeats integer
---@field private last_repeat integer
local Trace = {}
Trace.__index = Trace

local MARGIN, STACK_COLUMN, MAX_ENTRIES, LONGEST_CYCLE = (" "):rep(16), 64, 5, 8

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

local function lines_of(list, frame, stack)
  local lines = {}
  local margin = ("%6d %7.2f  "):format(frame.frame, frame.time):gsub(",", ".")
  for index, change in ipairs(list) do
    lines[#lines + 1] = (index == 1 and margin or MARGIN) .. cause_line(change)
    if change.effects ~= "" then lines[#lines + 1] = MARGIN .. "  " .. change.effects end
  end
  if text.width(lines[#lines]) > STACK_COLUMN - 2 then lines[#lines + 1] = "" end
  lines[#lines] = lines[#lines] .. (" "):rep(STACK_COLUMN - text.width(lines[#lines])) .. stack
  return lines
end

---@private
function Trace:show(item)
  if not self.has_heading then
    self.write(" frame    time  cause, and what followed" .. (" "):rep(STACK_COLUMN - 40) .. "[stack]")
    self.has_heading = true
  end
  for _, line in ipairs(lines_of(item.list, item.frame, item.stack)) do self.write(line) end
  table.insert(self.shown, 1, item)
  self.shown[self.longest_cycle + 1] = nil
end

---Writes what was held back: the count of the repeats, and the start of one that is not complete.
function Trace:flush()
  if self.repeats > 0 then
    local since = self.period > 1 and (" from frame %d on,"):format(self.shown[self.period].frame.frame) or ""
    local count = text.counted(self.repeats, "more time")
    self.write(("%sthe same%s %s, up to frame %d"):format(MARGIN, since, count, self.last_repeat))
    self.shown = {}
  end
  for _, item in ipairs(self.held) do self:show(item) end
  self.period, self.held, self.repeats = 0, {}, 0
end

---@param frame stackfsm.RecordedFrame
---@param chart stackfsm.Model
function Trace:add(frame, chart)
  if #frame.notices == 0 then return end
  local list, identity = changes.of(frame)
  if #list == 0 then return end
  local stack = trace.stack_text(frame, chart)
  local item = { list = list, frame = frame, stack = stack, identity = identity .. stack }
  if self.period > 0 and self.shown[self.period - #self.held].identity ~= item.identity then self:flush() end
  for period, earlier in ipairs(self.shown) do
    if self.period == 0 and earlier.identity == item.identity then self.period = period end
  end
  if self.period == 0 then return self:show(item) end
  table.insert(self.held, item)
  if #self.held == self.period then self.held, self.repeats, self.last_repeat = {}, self.repeats + 1, frame.frame end
end

---@param write fun(line: string)
---@param is_live? boolean Folds only frames in a row, since to fold a cycle it must hold new changes back.
---@return stackfsm.Trace
function trace.new(write, is_live)
  local fields = { write = write, longest_cycle = is_live and 1 or LONGEST_CYCLE, shown = {}, held = {} }
  fields.period, fields.repeats, fields.last_repeat = 0, 0, 0
  return setmetatable(fields, Trace)
end

return trace
