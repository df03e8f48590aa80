-- Stands in for the game in `stackfsm run`: functions that log their calls, and return what the input file says.
local model = require "stackfsm.model"
local tokens = require "stackfsm.tokens"

---@class stackfsm.Stubs
---@field functions table For `fsm.load`. It has a stub for any name.
---@field context table The machine's. Names that the input file gives a result are its methods.
---@field package results table<string, { value: any }>
---@field package guesses table<string, any>
local Stubs = {}
Stubs.__index = Stubs

local NUMERIC = {}
for word in ("+ - * / // % ^ < <= > >= += -= *= /="):gmatch("%S+") do NUMERIC[word] = true end
local ZERO_OF_TYPE = { number = 0, string = "", boolean = false }

-- The plainest result that suits the place of the call which starts at list[first], or nil if any would.
local function suitable(list, first, var_types)
  local last, depth = first, 0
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

---Works out a result for each import from how the chart's strings use it.
---@param chart stackfsm.Model
function Stubs:suit(chart)
  local var_types = {}
  for _, var in ipairs(chart.chart.vars) do var_types[var.name] = type(var.default) end
  self.guesses = {}
  for _, node in ipairs(chart.nodes) do
    model.each_callback(node, function(callback, key)
      local list = tokens.split(callback.code or "")
      for index, token in ipairs(list) do
        if self.guesses[token.text] == nil and list[index + 1] and list[index + 1].text == "(" then
          self.guesses[token.text] = key == "after" and 0 or suitable(list, index, var_types)
        end
      end
    end)
  end
end

---@param name string
---@param value any
function Stubs:set_result(name, value)
  self.results[name] = { value = value }
  self.context[name] = self.functions[name]
end

---@param log fun(name: string, arguments: any[])
---@return stackfsm.Stubs
return function(log)
  local self = setmetatable({ results = {}, guesses = {}, context = {} }, Stubs)
  self.functions = setmetatable({}, {
    __index = function(_, name)
      return function(_, ...)
        log(name, { ... })
        if self.results[name] then return self.results[name].value end
        return self.guesses[name] or false
      end
    end,
  })
  return self
end
