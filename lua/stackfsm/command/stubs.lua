-- Stands in for the game in `stackfsm run`: functions that log their calls, and return what the input file says.
local model = require "stackfsm.model"
local text = require "stackfsm.text"
local tokens = require "stackfsm.tokens"

---@class stackfsm.Stubs
---@field functions table For `fsm.load`. It has a stub for any name.
---@field context table The machine's. It has a stub for each method that the chart's Lua calls, and it lacks.
---@field package results table<string, fun(): any>
---@field package imports table<string, function> Those that loading asked for.
---@field package methods table<string, true>
---@field package guesses table<string, any>
---@field package log fun(name: string, arguments: any[])
local Stubs = {}
Stubs.__index = Stubs

local NUMERIC = {}
for word in ("+ - * / // % ^ < <= > >= += -= *= /="):gmatch("%S+") do NUMERIC[word] = true end
local ZERO_OF_TYPE = { number = 0, string = "", boolean = false }

-- The plainest result that suits the place of the call of list[name], or nil if any would.
local function suitable(list, name, var_types)
  local first, last, depth = name, name, 0
  if name > 2 and list[name - 1].text == ":" then first = name - 2 end
  repeat
    last = last + 1
    depth = depth + (list[last] and tokens.NESTING[list[last].text] or 0)
  until depth <= 0 or last >= #list
  local function written(index) return list[index] and list[index].text end
  local before, after = written(first - 1), written(last + 1)
  if NUMERIC[before] or NUMERIC[after] then return 0 end
  if before == ".." or after == ".." then return "" end
  if before == "=" then return ZERO_OF_TYPE[var_types[written(first - 2)]] end
  if before == "," or before == "(" and (written(first - 2) or ""):find("^[%a_]")
    and not ({ ["not"] = true, ["and"] = true, ["or"] = true, ["if"] = true })[written(first - 2)] then
    return 0
  end
end

-- An import is given the context first, as a method is, so the context's own method can be the import.
---@package
function Stubs:stub(name)
  local own = self.context[name]
  return function(context, ...)
    self.log(name, { ... })
    if self.results[name] then return self.results[name]() end
    if type(own) == "function" then return own(context, ...) end
    return self.guesses[name] or false
  end
end

---Works out a result for each import and method, from how the chart uses it.
---@param chart stackfsm.Model
function Stubs:suit(chart)
  local var_types = {}
  for _, var in ipairs(chart.chart.vars) do var_types[var.name] = type(var.default) end
  self.guesses, self.methods = {}, {}
  local function study(list, gives_seconds)
    for index, token in ipairs(list) do
      if index > 1 and list[index - 1].text == ":" then self.methods[token.text] = true end
      if self.guesses[token.text] == nil and list[index + 1] and list[index + 1].text == "(" then
        self.guesses[token.text] = gives_seconds and 0 or suitable(list, index, var_types)
      end
    end
  end
  for _, node in ipairs(chart.nodes) do
    model.each_callback(node, function(callback, key) study(tokens.split(callback.code or ""), key == "after") end)
  end
  for _, file in ipairs(text.sorted_keys(chart.sources)) do study(chart.sources[file].tokens) end
  for name in pairs(self.methods) do
    if self.context[name] == nil then self.context[name] = self:stub(name) end
  end
end

---@param name string
---@return boolean
function Stubs:stands_in_for(name) return self.methods[name] or self.imports[name] ~= nil end

---@param name string
---@param value any
function Stubs:set_result(name, value)
  self:set_answerer(name, function() return value end)
end

---@param name string
---@param answer fun(): any Gives the stub's result at each call.
function Stubs:set_answerer(name, answer)
  if not self.results[name] and self.methods[name] then self.context[name] = self:stub(name) end
  self.results[name] = answer
end

---@param log fun(name: string, arguments: any[])
---@param context table
---@return stackfsm.Stubs
return function(log, context)
  local fields = { log = log, context = context, results = {}, guesses = {}, methods = {}, imports = {} }
  local self = setmetatable(fields, Stubs)
  self.functions = setmetatable({}, {
    __index = function(_, name)
      self.imports[name] = self.imports[name] or self:stub(name)
      return self.imports[name]
    end,
  })
  return self
end
