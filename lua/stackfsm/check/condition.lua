-- Reasons about conditions without running them. Every answer is "certainly" or "not known".
local tokens = require "stackfsm.tokens"

---A tree of `any` (or) and `all` (and) lists. A leaf has a `key`, its text, and is true when that is; a leaf with a
---range is true when the key's value lies from `low` to `high`.
---@alias stackfsm.Formula table

local SPELLINGS = { ["&&"] = "and", ["||"] = "or", ["!"] = "not", ["!="] = "~=" }
local MIRRORED = { ["<"] = ">", ["<="] = ">=", [">"] = "<", [">="] = "<=", ["=="] = "==", ["~="] = "~=" }
local ALWAYS, NEVER = { all = {} }, { any = {} }

-- The runs of words between those outside brackets that are in `separators`, and the last such separator.
local function split(words, separators)
  local runs, depth, separator = { {} }, 0, nil
  for _, word in ipairs(words) do
    if depth == 0 and separators[word] then
      runs[#runs + 1], separator = {}, word
    else
      table.insert(runs[#runs], word)
    end
    depth = depth + (tokens.NESTING[word] or 0)
  end
  return runs, separator
end

local function is_bracketed(words)
  local depth = 0
  for index, word in ipairs(words) do
    depth = depth + (tokens.NESTING[word] or 0)
    if depth == 0 then return index > 1 and index == #words and words[1] == "(" end
  end
  return false
end

local function range(key, operator, bound)
  if operator == "~=" then return { any = { range(key, "<", bound), range(key, ">", bound) } } end
  local open = #operator == 1
  if operator:find("<") then return { key = key, low = -math.huge, high = bound, high_open = open } end
  if operator:find(">") then return { key = key, low = bound, low_open = open, high = math.huge } end
  return { key = key, low = bound, high = bound }
end

local function parse(words)
  for _, joint in ipairs { { "or", "any" }, { "and", "all" } } do
    local runs = split(words, { [joint[1]] = true })
    if #runs > 1 then
      for index, run in ipairs(runs) do runs[index] = parse(run) end
      return { [joint[2]] = runs }
    end
  end
  if is_bracketed(words) then
    table.remove(words)
    table.remove(words, 1)
    return parse(words)
  end
  local key = table.concat(words, " ")
  if key == "true" or key == "false" then return key == "true" and ALWAYS or NEVER end
  -- Two draws are different numbers, so such a leaf equals no other.
  if key:find("%f[%w_]random %(") then return { key = {} } end
  local sides, operator = split(words, MIRRORED)
  if #sides == 2 then
    local left, right = tonumber(table.concat(sides[1])), tonumber(table.concat(sides[2]))
    if right and not left then return range(table.concat(sides[1], " "), operator, right) end
    if left and not right then return range(table.concat(sides[2], " "), MIRRORED[operator], left) end
  end
  return { key = key }
end

local function any(list, test)
  for _, item in ipairs(list) do
    if test(item) then return true end
  end
  return false
end

local function all(list, test)
  return not any(list, function(item) return not test(item) end)
end

local function same_subject(a, b) return a.low and b.low and a.key == b.key end

local function is_below(a, b) return a.high < b.low or a.high == b.low and (a.high_open or b.low_open) end

local function are_apart(a, b) return is_below(a, b) or is_below(b, a) end

local condition = {}

---@param callback table? A trigger's `when`.
---@return stackfsm.Formula
function condition.parse(callback)
  if not callback then return ALWAYS end
  if not callback.code then return { key = callback.native or {} } end
  local words = {}
  for index, token in ipairs(tokens.split(callback.code)) do
    local value = token.kind == "string" and tokens.string_value(token)
    words[index] = value and ("%q"):format(value) or SPELLINGS[token.text] or token.text
  end
  return parse(words)
end

---Whether `b` holds whenever `a` does.
---@param a stackfsm.Formula
---@param b stackfsm.Formula
---@return boolean
function condition.implies(a, b)
  local function implies_b(part) return condition.implies(part, b) end
  local function follows(part) return condition.implies(a, part) end
  if a.any then return all(a.any, implies_b) end
  if b.all then return all(b.all, follows) end
  if b.any and any(b.any, follows) then return true end
  if a.all then return any(a.all, implies_b) end
  if not same_subject(a, b) then return a.key == b.key and not a.low and not b.low end
  return (a.low > b.low or a.low == b.low and (a.low_open or not b.low_open))
    and (a.high < b.high or a.high == b.high and (a.high_open or not b.high_open))
end

---Whether the two cannot hold together.
---@param a stackfsm.Formula
---@param b stackfsm.Formula
---@return boolean
function condition.excludes(a, b)
  local function excludes_b(part) return condition.excludes(part, b) end
  if a.any then return all(a.any, excludes_b) end
  if a.all and any(a.all, excludes_b) then return true end
  if b.any then return all(b.any, function(part) return condition.excludes(a, part) end) end
  if b.all then return any(b.all, function(part) return condition.excludes(a, part) end) end
  if same_subject(a, b) then return are_apart(a, b) or false end
  return type(a.key) == "string" and type(b.key) == "string" and not a.low and not b.low
    and (a.key == "not " .. b.key or b.key == "not " .. a.key)
end

---Whether the two are about the same thing, and some value of it makes both hold.
---@param a stackfsm.Formula
---@param b stackfsm.Formula
---@return boolean
function condition.overlaps(a, b)
  if condition.excludes(a, b) then return false end
  if a.any then return any(a.any, function(part) return condition.overlaps(part, b) end) end
  if b.any then return condition.overlaps(b, a) end
  return same_subject(a, b) or condition.implies(a, b) or condition.implies(b, a)
end

---Whether a string names `word`, such as `time`.
---@param callback table?
---@param word string
---@return boolean
function condition.mentions(callback, word)
  return callback ~= nil and callback.code ~= nil and callback.code:find("%f[%w_.]" .. word .. "%f[^%w_]") ~= nil
end

return condition
