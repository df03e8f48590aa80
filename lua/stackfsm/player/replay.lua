-- Reads the file of `stackfsm play --replay`, which `stackfsm explore` writes: choices, and their seeds.
local failure = require "stackfsm.command.failure"
local source = require "stackfsm.source"

---@param path string
---@return integer[] choices
---@return table<integer, integer> seeds For just before the choice with that number. The one at 0 is for the start.
return function(path)
  local choices, seeds = {}, {}
  for number, line in ipairs(source.lines(failure.unless(source.read(path)))) do
    line = line:gsub("#.*", "")
    local word, digits = line:match("^%s*(%l[%l ]-)%s+(%d+)%s*$")
    local value = digits and #digits < 16 and tonumber(digits)
    if value and word == "choose" then
      choices[#choices + 1] = value
    elseif value and (word == "seed" or word == "start seed") then
      seeds[word == "seed" and #choices + 1 or 0] = value
    elseif line:find("%S") then
      failure.raise(("%s:%d: a line is like `choose 2`, `seed 7` or `start seed 7`"):format(path, number))
    end
  end
  return choices, seeds
end
