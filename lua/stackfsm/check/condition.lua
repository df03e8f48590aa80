-- Reasons about conditions without running them. Every answer is "certainly" or "not known".

---A tree of `any` (or) and `all` (and) lists. A leaf has a `key`, which is the same for the same expression, and is
---true when that is. A leaf with a range is true when the key's value lies from `low` to `high`.
---@alias stackfsm.Formula table

local MIRRORED = { ["<"] = ">", ["<="] = ">=", [">"] = "<", [">="] = "<=", ["=="] = "==", ["~="] = "~=" }
local JOINTS = { ["or"] = "any", ["and"] = "all" }
local ALWAYS, NEVER = { all = {} }, { any = {} }

-- Comparing two formulas takes time by the product of their sizes, so a longer condition is one leaf.
local MAX_NODES = 200

local function range(key, operator, bound)
  if operator == "~=" then return { any = { range(key, "<", bound), range(key, ">", bound) } } end
  local open = #operator == 1
  if operator:find("<") then return { key = key, low = -math.huge, high = bound, high_open = open } end
  if operator:find(">") then return { key = key, low = bound, low_open = open, high = math.huge } end
  return { key = key, low = bound, high = bound }
end

-- `keys` numbers the expressions that have been seen. One that draws or calls the host may give another answer each
-- time, so it equals no other.
local function key_of(node, parts, keys)
  local value = node.value
  local words = { node.kind, node.name or "", node.target or "", type(value),
    type(value) == "number" and ("%.17g"):format(value) or tostring(value) }
  for index, part in ipairs(parts) do words[5 + index] = part.key end
  local spelled = table.concat(words, "\0")
  local varies = node.kind == "call" or node.kind == "builtin" and node.name == "random"
  if varies or not keys[spelled] then
    keys.count = (keys.count or 0) + 1
    keys[spelled] = keys.count
  end
  return keys[spelled]
end

local function joined(joint, left, right)
  if not left[joint] or left == ALWAYS or left == NEVER then return { [joint] = { left, right } } end
  table.insert(left[joint], right)
  return left
end

-- What is known of a node, from what is known of its children: its key, its formula, and its number if it is constant.
local function summary_of(node, parts, keys)
  local kind, left, right, key = node.kind, parts[1], parts[2], key_of(node, parts, keys)
  local summary = { key = key, formula = { key = key, negates = kind == "not" and left.key or nil } }
  if kind == "constant" and node.type == "boolean" then
    summary.formula = node.value and ALWAYS or NEVER
  elseif kind == "constant" and node.type == "number" then
    summary.number = node.value
  elseif kind == "negate" then
    summary.number = left.number and -left.number
  elseif JOINTS[kind] then
    summary.formula = joined(JOINTS[kind], left.formula, right.formula)
  elseif MIRRORED[kind] and right.number and not left.number then
    summary.formula = range(left.key, kind, right.number)
  elseif MIRRORED[kind] and left.number and not right.number then
    summary.formula = range(right.key, MIRRORED[kind], left.number)
  end
  return summary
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

---The formula of a trigger with no condition.
condition.ALWAYS = ALWAYS

---@param callback table? A trigger's `when`, or a timer's string.
---@param keys table Shared by the formulas that are to be compared.
---@return stackfsm.Formula
---@return any key Equal for two callbacks that certainly give the same.
function condition.formula_of(callback, keys)
  if not callback then return ALWAYS, ALWAYS end
  if not callback.tree then return { key = callback }, callback end
  local summaries = {}
  for index, node in ipairs(callback.tree) do
    local parts = {}
    for place, child in ipairs(node) do parts[place] = summaries[child] end
    summaries[index] = summary_of(node, parts, keys)
  end
  local whole = summaries[#summaries]
  return #summaries > MAX_NODES and { key = whole.key } or whole.formula, whole.key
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
  return not (a.all or a.low or b.low) and (a.negates == b.key or b.negates == a.key)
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

---Whether a string has a node of this kind, such as "time".
---@param callback table?
---@param kind string
---@return boolean
function condition.mentions(callback, kind)
  return any(callback and callback.tree or {}, function(node) return node.kind == kind end)
end

return condition
