-- Makes a chart of a bare scenario file: the novel's states, and a step that passes over every other tag.
local fsm = require "stackfsm"
local novel = require "stackfsm.novel"
local source = require "stackfsm.source"

---@class stackfsm.StoryOptions
---@field lenient? boolean Keep the scenario's errors as findings.
---@field speed? number Characters a second.
---@field on_tag? fun(name: string) Called for each tag that is passed over.
---@field on_title? fun(title: string) Called for each label that has a title.

local NOT_THE_WRITERS = { allow = { "unreachable", "vector-path" } }
-- The scenario has taken the speaker from these, and passes them on only for their pictures.
local NAMING_TAGS = { chara_new = true, chara_ptext = true }

local story = {}

---@param path string
---@param options stackfsm.StoryOptions?
---@return stackfsm.Chart?, string?
function story.chart(path, options)
  options = options or {}
  local function pass_over(_, _, tag)
    if options.on_tag and not NAMING_TAGS[tag.name] then options.on_tag(tag.name) end
  end
  local function announce(_, _, label)
    if options.on_title and (label.title or "") ~= "" then options.on_title(label.title) end
  end
  local ok, chart = pcall(function()
    local declared = fsm.chart(path:match("[^/\\]*$")) {
      fsm.state "story" { scenario = path, read = source.read, lenient = options.lenient },
      fsm.state "@*" { run = pass_over, meta = NOT_THE_WRITERS },
      fsm.state "@label" { run = announce, meta = NOT_THE_WRITERS },
      novel.states { speed = options.speed },
    }
    return declared
  end)
  if ok then return chart end
  return nil, (tostring(chart):gsub("^[^\n]-story%.lua:%d+: state 'story': ", ""))
end

return story
