-- Stands in for the game in `stackfsm run`: functions that log their calls, and return what the input file says.
local model = require "stackfsm.model"
local text = require "stackfsm.text"
local tokens = require "stackfsm.tokens"

---@class stackfsm.Stubs
---@field functions table For `fsm.load`. It has a stub for any name.
---@field context table The machine's. It has a stub for each method that the chart's Lua calls.
---@field package results table<string, { value: any }>
---@field package imports table<string, true> The names that loading asked for.
---@field package methods table<string, true>
---@field package guesses table<string, any>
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
end

---@param name string
---@return boolean
function Stubs:stands_in_for(name) return self.methods[name] or self.imports[name] or false end

---@param name string
---@param value any
function Stubs:set_result(name, value) self.results[name] = { value = value } end

---@param log fun(name: string, arguments: any[])
---@return stackfsm.Stubs
return function(log)
  local self = setmetatable({ results = {}, guesses = {}, methods = {}, imports = {} }, Stubs)
  local function stub(name)
    return function(_, ...)
      log(name, { ... })
      if self.results[name] then return self.results[name].value end
      return self.guesses[name] or false
    end
  end
  self.functions = setmetatable({}, {
    __index = function(_, name)
      self.imports[name] = true
      return stub(name)
    end,
  })
  self.context = setmetatable({}, { __index = function(_, name) return self.methods[name] and stub(name) end })
  return self
end
