-- Reads Lua functions from their source, so that tools can show a callback as it was written, and what it requests.
local tokens = require "stackfsm.tokens"

---@class stackfsm.WrittenFunction
---@field list stackfsm.Token[] Those of its file.
---@field first integer The place in `list` of `function`.
---@field last integer That of its `end`.
---@field name? string What it is declared as, or the key that it is given to.

local OPENERS = { ["function"] = true, ["if"] = true, ["do"] = true }
local REQUESTS = { go = true, push = true, pop = true, reset = true, call = true }
local MOST_TOKENS_SHOWN = 24

local function written(list, index) return list[index] and list[index].text end

-- A run of tokens on one line, with a space wherever the source has any gap.
local function joined(list, first, last)
  local parts = {}
  for index = first, last do
    local before = index > first and list[index - 1]
    parts[#parts + 1] = (before and before.at + #before.text < list[index].at and " " or "") .. list[index].text
  end
  return table.concat(parts)
end

local function next_place(list, index, word)
  while list[index] and list[index].text ~= word do index = index + 1 end
  return index
end

local function name_of(list, first)
  if written(list, first + 1) ~= "(" then return joined(list, first + 1, next_place(list, first, "(") - 1) end
  local key = written(list, first - 1) == "=" and list[first - 2]
  return key and key.kind == "name" and key.text or nil
end

local functions = {}

---@param list stackfsm.Token[]
---@return table<integer, stackfsm.WrittenFunction[]> by_line Where each starts.
function functions.find(list)
  local by_line, open = {}, {}
  for index, token in ipairs(list) do
    if OPENERS[token.text] then open[#open + 1] = index end
    local first = token.text == "end" and table.remove(open)
    if first and list[first].text == "function" then
      local line = list[first].line
      by_line[line] = by_line[line] or {}
      table.insert(by_line[line], { list = list, first = first, last = index, name = name_of(list, first) })
    end
  end
  return by_line
end

---The statements of a short function, without a leading `return`.
---@param f stackfsm.WrittenFunction
---@return string?
function functions.body(f)
  local first = next_place(f.list, f.first, ")") + 1
  if written(f.list, first) == "return" then first = first + 1 end
  return first < f.last and f.last - first <= MOST_TOKENS_SHOWN and joined(f.list, first, f.last - 1) or nil
end

-- The strings that stand alone, or as items of a sequence, in the first argument of the call that starts at `index`.
local function literal_targets(list, index)
  local names, depth = {}, 0
  if written(list, index) == "(" then index = index + 1 end
  local is_sequence = written(list, index) == "{"
  repeat
    local token = list[index]
    if not token then break end
    local is_item = depth == 1 and (written(list, index - 1) == "," or written(list, index - 1) == "{")
      or depth == 2 and written(list, index - 1) == "{"
    if token.kind == "string" and (is_item or not is_sequence) and written(list, index + 1) ~= ".." then
      names[#names + 1] = tokens.string_value(token)
    end
    depth, index = depth + (tokens.NESTING[token.text] or 0), index + 1
  until depth <= 0 or not is_sequence
  return names
end

---What a callback asks of its own machine, which is its second parameter, as far as the names are spelled out.
---@param f stackfsm.WrittenFunction
---@return { kind: string, name: string? }[]
function functions.requests(f)
  local list, requests = f.list, {}
  local bracket = next_place(list, f.first, "(")
  local is_method = written(list, bracket - 2) == ":"
  local machine = written(list, is_method and bracket + 1 or written(list, bracket + 2) == "," and bracket + 3)
  for index = bracket, f.last - 3 do
    local kind, is_machine = list[index + 2].text, list[index].text == machine and list[index - 1].text ~= "."
    if is_machine and list[index + 1].text == ":" and REQUESTS[kind] then
      if kind == "pop" then requests[#requests + 1] = { kind = kind } end
      for _, name in ipairs(kind ~= "pop" and literal_targets(list, index + 3) or {}) do
        requests[#requests + 1] = { kind = kind, name = name }
      end
    end
  end
  return requests
end

return functions
