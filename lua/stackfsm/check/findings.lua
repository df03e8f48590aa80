-- The findings of the checks on charts and scenarios.

---@class stackfsm.Finding
---@field level "error"|"warning"|"note"
---@field code string Its kind, as `meta.allow` names it.
---@field file string
---@field line integer 0 if it is about the whole file.
---@field message string
---@field state? string

local findings = {}

---@param level "error"|"warning"|"note"
---@param code string
---@param place { file: string?, line: integer? }
---@param message string
---@return stackfsm.Finding
function findings.new(level, code, place, message)
  return { level = level, code = code, file = place.file or "?", line = place.line or 0, message = message }
end

---Whether `meta.allow` silences this code at a state.
---@param node stackfsm.Node
---@param code string
---@param itself? boolean Only its own `meta` counts, and not that of the states around it.
---@return boolean
function findings.allows(node, code, itself)
  local allow = type(node.meta) == "table" and node.meta.allow
  for _, allowed in ipairs(type(allow) == "table" and allow or { allow }) do
    if allowed == code or allowed == code:match("^%S+") then return true end
  end
  return not itself and node.up ~= nil and findings.allows(node.up, code)
end

---Sorts by line within each file. Files, and the findings of one line, stay in the order that they were found in.
---@param list stackfsm.Finding[]
---@return stackfsm.Finding[]
function findings.sorted(list)
  local order = {}
  for index, finding in ipairs(list) do
    order[finding], order[finding.file] = index, order[finding.file] or index
  end
  table.sort(list, function(a, b)
    if a.file ~= b.file then return order[a.file] < order[b.file] end
    if a.line ~= b.line then return a.line < b.line end
    return order[a] < order[b]
  end)
  return list
end

return findings
