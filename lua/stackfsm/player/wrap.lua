-- Decides where lines of a story break: at spaces, and between wide characters except around their punctuation.
local text = require "stackfsm.text"

local CHARACTER = "[^\128-\191][\128-\191]*"

local function set_of(characters)
  local set = {}
  for character in characters:gmatch(CHARACTER) do set[character] = true end
  return set
end

local NEVER_FIRST = set_of(",.!?:;)]…‥、。，．・：；？！ー〜）」』】〕〉》”’々ぁぃぅぇぉっゃゅょァィゥェォッャュョ")
local NEVER_LAST = set_of("([（「『【〔〈《“‘")

---Text that is printed as a whole.
---@class stackfsm.Glyph
---@field text string Safe for a terminal.
---@field stop integer Its last byte in the source.
---@field width integer
---@field breaks boolean? A new line starts before it.

local wrap = {}

---@return stackfsm.Glyph[]
local function glyphs_of(source)
  local glyphs = {}
  for character, after in source:gmatch("(" .. CHARACTER .. ")()") do
    local shown = character == "\t" and " " or character == "\n" and "" or text.printable(character)
    glyphs[#glyphs + 1] = { text = shown, stop = after - 1, width = text.width(shown), breaks = character == "\n" }
  end
  return glyphs
end

local function may_break(before, after)
  if before.text == " " or after.text == " " or before.breaks or after.breaks then return true end
  return (before.width == 2 or after.width == 2) and after.width > 0
    and not NEVER_FIRST[after.text] and not NEVER_LAST[before.text]
end

---Lays out `source` from `column` on. A space at which a line breaks is left out.
---@param source string
---@param column integer
---@param columns integer
---@return stackfsm.Glyph[]
function wrap.layout(source, column, columns)
  local glyphs = glyphs_of(source)
  local first = 1
  while glyphs[first] do
    local last, width = first, glyphs[first].width
    while glyphs[last + 1] and not may_break(glyphs[last], glyphs[last + 1]) do
      last = last + 1
      width = width + glyphs[last].width
    end
    local glyph = glyphs[first]
    -- Punctuation that follows a tag arrives by itself, too late to take its word along, so it hangs in the margin.
    local hangs = first == 1 and NEVER_FIRST[glyph.text] and column + width <= columns + 2
    if column + width > columns and column > 0 and not hangs then
      if glyph.text == " " then
        glyph.text, glyph.width = "", 0
      else
        glyph.breaks = true
      end
    end
    for index = first, last do
      glyph = glyphs[index]
      if column + glyph.width > columns and width > columns then glyph.breaks = true end
      column = (glyph.breaks and 0 or column) + glyph.width
    end
    first = last + 1
  end
  return glyphs
end

return wrap
