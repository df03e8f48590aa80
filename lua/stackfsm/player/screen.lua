-- Prints a novel's pages as a scrolling transcript.
local text = require "stackfsm.text"
local wrap = require "stackfsm.player.wrap"

local STYLES = { note = "2", title = "1", choice = "36", problem = "31" }
local SPEAKER_STYLES = { "1;33", "1;32", "1;35", "1;34", "1;36" }

---@class stackfsm.Screen
---@field columns fun(): integer
---@field colour boolean
---@field column integer
---@field spaced boolean The last line is blank.
---@field number integer? The page's.
---@field page string The page's text, as far as it has been laid out.
---@field glyphs stackfsm.Glyph[] Of the last text that was added to it.
---@field next_glyph integer
---@field offset integer Where those start in the page.
---@field speaker string?
---@field spaces string Held back, since a line may break there.
local Screen = {}
Screen.__index = Screen

---@param columns fun(): integer Asked each time, since a terminal can be resized.
---@param colour boolean
---@return stackfsm.Screen
function Screen.new(columns, colour)
  local screen = setmetatable({ columns = columns, colour = colour, column = 0, spaced = true }, Screen)
  screen:new_page()
  return screen
end

---@param style string?
---@param shown string
function Screen:write(style, shown)
  io.write(self.colour and style and "\27[" .. style .. "m" .. shown .. "\27[0m" or shown)
end

function Screen:new_line()
  io.write("\n")
  self.spaced, self.column, self.spaces = self.column == 0, 0, ""
end

function Screen:end_line()
  if self.column > 0 then self:new_line() end
end

function Screen:blank_line()
  self:end_line()
  if not self.spaced then self:new_line() end
end

---@param glyph stackfsm.Glyph
function Screen:put(glyph)
  if glyph.breaks then self:new_line() end
  if glyph.text == " " then
    self.spaces = self.spaces .. " "
  elseif glyph.text ~= "" then
    io.write(self.spaces, glyph.text)
    self.spaces = ""
  end
  self.column = self.column + glyph.width
end

---Prints lines of their own, indented under `head`.
---@param style string?
---@param head string
---@param source string
function Screen:paragraph(style, head, source)
  self:end_line()
  local lines, line = {}, {}
  for _, glyph in ipairs(wrap.layout(source, 0, math.max(self.columns() - #head, 2))) do
    if glyph.breaks then lines[#lines + 1], line = table.concat(line), {} end
    line[#line + 1] = glyph.text
  end
  lines[#lines + 1] = table.concat(line)
  for index, shown in ipairs(lines) do
    self:write(style, (index == 1 and head or (" "):rep(#head)) .. shown:match("^(.-) *$"))
    io.write("\n")
  end
  self.spaced = false
end

---@param kind "note"|"title"|"problem"
---@param message string
function Screen:announce(kind, message)
  self:print_up_to(#self.page)
  self:blank_line()
  self:paragraph(STYLES[kind], "", kind == "title" and "== " .. message .. " ==" or message)
  self:blank_line()
end

---Each speaker keeps one colour.
---@param speaker string
function Screen:name(speaker)
  local sum = 0
  for index = 1, #speaker do sum = sum + speaker:byte(index) end
  self:paragraph(SPEAKER_STYLES[sum % #SPEAKER_STYLES + 1], "", speaker .. ":")
end

---Forgets what has been printed, so that the next `show` prints its whole page.
function Screen:new_page()
  self.page, self.glyphs, self.next_glyph, self.offset, self.speaker, self.spaces = "", {}, 1, 0, nil, ""
end

---@param shown integer Bytes of the page.
function Screen:print_up_to(shown)
  while self.glyphs[self.next_glyph] and self.offset + self.glyphs[self.next_glyph].stop <= shown do
    self:put(self.glyphs[self.next_glyph])
    self.next_glyph = self.next_glyph + 1
  end
end

---Prints what is new in the view's text.
---@param view stackfsm.View
function Screen:show(view)
  local page = view.text .. view.rest
  if view.number ~= self.number then
    -- The frame that typed the end of the old page may also have cleared it.
    self:print_up_to(#self.page)
    self:new_page()
    self.number = view.number
  end
  if #page > #self.page then
    self:print_up_to(#self.page)
    if self.page == "" or view.speaker ~= self.speaker then
      self:blank_line()
      if view.speaker then self:name(view.speaker) end
    end
    self.glyphs = wrap.layout(page:sub(#self.page + 1), self.column, self.columns())
    self.offset, self.next_glyph, self.page, self.speaker = #self.page, 1, page, view.speaker
  end
  self:print_up_to(#view.text)
end

---@param choices string[]
function Screen:offer(choices)
  self:blank_line()
  for number, choice in ipairs(choices) do self:paragraph(STYLES.choice, ("%3d. "):format(number), choice) end
end

---@param choice string
function Screen:chosen(choice) self:paragraph(STYLES.note, "  > ", choice) end

---@param initial string
---@param is_echoed boolean The terminal shows what is typed, and the line's end.
function Screen:ask_for_text(initial, is_echoed)
  self:paragraph(STYLES.note, "", ("Type your answer%s:"):format(initial == "" and "" or ", or Enter for " .. initial))
  if is_echoed then self:write(STYLES.note, "  > ") end
  io.flush()
end

---Shows a mark after the text while `wait` runs, and returns its result.
---@generic T
---@param mark string
---@param wait fun(): T
---@return T
function Screen:with_mark(mark, wait)
  self:write(STYLES.note, mark)
  io.flush()
  local result = wait()
  io.write(("\b \b"):rep(text.width(mark)))
  return result
end

return Screen
