-- Writes a diagram as a Mermaid flowchart. Mermaid's state diagrams have one kind of arrow, and one kind of state.

local SHAPES = {
  state = "(%s)",
  parallel = "(%s)",
  step = "[%s]:::step",
  final = "(((%s)))",
  history = "([%s])",
  initial = "((%s)):::initial",
  any = "(%s):::mark",
  pop = "((%s)):::mark",
}
local ARROWS = {
  initial = "-->", to = "-->", push = "==>", pop = "-.-o", reset = "--x",
  request = "-.->", choice = "==>", next = "-.->",
}
local CLASSES = [[
  classDef step fill:#fef3c7,stroke:#b45309,color:#0f172a
  classDef initial fill:#1e293b,stroke:#1e293b
  classDef mark fill:none,stroke-dasharray:3 3
  classDef region stroke-dasharray:6 4
]]

-- Labels are read as HTML, Markdown, TeX and directives, so all punctuation that could start one is written by number.
local function escape(line)
  return (line:gsub("[^%w \128-\255,.=/'?]", function(character) return "#" .. character:byte() .. ";" end))
end

local function quoted(lines, title)
  local escaped = { title and "<b>" .. escape(title) .. "</b>" }
  for _, line in ipairs(lines) do escaped[#escaped + 1] = escape(line) end
  return '"' .. table.concat(escaped, "<br>") .. '"'
end

local function write_shape(out, shape, indent)
  local function line(content) out[#out + 1] = indent .. content end
  if shape.kind == "initial" then return line(shape.id .. SHAPES.initial:format('" "')) end
  if #shape.inner == 0 then
    return line(shape.id .. SHAPES[shape.kind]:format(quoted(shape.details, shape.title)))
  end
  -- A frame has room for one line, so its details go in a note.
  line(("subgraph %s [%s]"):format(shape.id, quoted({}, shape.title)))
  if #shape.details > 0 then line(("  %s_note[%s]:::mark"):format(shape.id, quoted(shape.details))) end
  for _, inner in ipairs(shape.inner) do write_shape(out, inner, indent .. "  ") end
  line("end")
  if shape.up.kind == "parallel" then line(("class %s region"):format(shape.id)) end
end

---@param diagram stackfsm.Diagram
---@return string
return function(diagram)
  local root = diagram.root
  local out = { "flowchart " .. (diagram.downward and "TB" or "LR") }
  if #root.details > 0 then out[2] = ("  %s[%s]:::mark"):format(root.id, quoted(root.details, root.title)) end
  for _, shape in ipairs(root.inner) do write_shape(out, shape, "  ") end
  for _, arrow in ipairs(diagram.arrows) do
    local label = #arrow.label > 0 and "|" .. quoted(arrow.label) .. "|" or ""
    out[#out + 1] = ("  %s %s%s %s"):format(arrow.from.id, ARROWS[arrow.kind], label, arrow.to.id)
  end
  out[#out + 1] = CLASSES
  return table.concat(out, "\n")
end
