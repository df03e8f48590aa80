-- Tells when any file that a chart was made from has been edited, and loads those files again.
local source = require "stackfsm.source"
local text = require "stackfsm.text"

---@class stackfsm.Edits
---@field texts table<string, string|false> Each file, as it was last seen.
---@field package read fun(path: string): string?
local Edits = {}
Edits.__index = Edits

---Watches this chart's files too.
---@param chart stackfsm.Chart
function Edits:add_files(chart)
  for path, bytes in pairs(chart:origin().texts) do self.texts[path] = self.texts[path] or bytes end
end

---@param path string?
function Edits:add_file(path)
  if path and self.texts[path] == nil then self.texts[path] = self.read(path) or false end
end

---The files that have changed since the last call. One that is missing may be in the middle of being saved.
---@return string[]
function Edits:look()
  local edited = {}
  for _, path in ipairs(text.sorted_keys(self.texts)) do
    local bytes = self.read(path)
    if bytes and bytes ~= self.texts[path] then edited[#edited + 1], self.texts[path] = path, bytes end
  end
  return edited
end

-- The charts of a module that is a chart, or a table of nothing else. Any other may do harm if it is run again.
local function charts_in(module)
  if getmetatable(module) == "stackfsm.Chart" then return { [true] = module } end
  for _, value in next, type(module) == "table" and module or {} do
    if getmetatable(value) ~= "stackfsm.Chart" then return {} end
  end
  return type(module) == "table" and module or {}
end

---Calls `load`, with `require` made to run the watched modules of charts again. If it fails, they stay as they were.
---@param load fun(): stackfsm.Chart?, any
---@return stackfsm.Chart?, any
function Edits:load_again(load)
  local old = {}
  for name, module in pairs(package.loaded) do
    for _, chart in next, charts_in(module) do
      if self.texts[chart:describe().file] then old[name] = module end
    end
  end
  for name in pairs(old) do package.loaded[name] = nil end
  local chart, problem = load()
  for name, module in pairs(old) do package.loaded[name] = chart and package.loaded[name] or module end
  -- The file that a failure blames may be a new one.
  if chart then self:add_files(chart) else self:add_file(tostring(problem):match("([^\n\t]-):%d+:")) end
  return chart, problem
end

---A function that gives the chart again through `require`; nil if no module of charts has it.
---@param chart stackfsm.Chart
---@return (fun(): stackfsm.Chart?, any)?
function Edits.requirer(chart)
  for name, module in pairs(package.loaded) do
    for key, other in next, charts_in(module) do
      if other == chart then
        return function()
          local ok, again = pcall(require, name)
          return ok and charts_in(again)[key] or nil, ok and ("the module '%s' no longer has it"):format(name) or again
        end
      end
    end
  end
end

---@param chart stackfsm.Chart
---@return stackfsm.Edits
return function(chart)
  local options = chart:origin().options
  local self = setmetatable({ texts = {}, read = options and options.read or source.read }, Edits)
  self:add_files(chart)
  return self
end
