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
  classDef frame fill:#94a3b81a,stroke:#94a3b8
  classDef region fill:#94a3b81a,stroke:#94a3b8,stroke-dasharray:6 4
]]

-- Labels are read as HTML, Markdown, TeX and directives, so all punctuation that could start one is written by number.
-- Mermaid looks for `$$`, `\n` and `fa:fa-` even after it has read the numbers, so an invisible joiner parts those.
-- It takes any line that has `direction LR` in it for that statement, so the word's last letter goes by number too.
local function escape(line)
  line = line:gsub("[^%w \128-\255,.=/'?]", function(character) return "#" .. character:byte() .. ";" end)
  line = line:gsub("(directio)n", "%1#110;")
  return (line:gsub("#36;", "%0#8288;"):gsub("(#92;)n", "%1#8288;n"):gsub("(#58;)fa#", "%1#8288;fa#"))
end

local function quoted(lines, title)
  local escaped = { title and "<b>" .. escape(title) .. "</b>" }
  for _, line in ipairs(lines) do escaped[#escaped + 1] = escape(line) end
  return '"' .. table.concat(escaped, "<br>") .. '"'
end

local function write_shape(out, classes, shape, indent)
  local function line(content) out[#out + 1] = indent .. content end
  if shape.kind == "initial" then return line(shape.id .. SHAPES.initial:format('" "')) end
  if #shape.inner == 0 then
    return line(shape.id .. SHAPES[shape.kind]:format(quoted(shape.details, shape.title)))
  end
  -- A frame has room for one line, so its details go in a note.
  line(("subgraph %s [%s]"):format(shape.id, quoted({}, shape.title)))
  if #shape.details > 0 then line(("  %s_note[%s]:::mark"):format(shape.id, quoted(shape.details))) end
  for _, inner in ipairs(shape.inner) do write_shape(out, classes, inner, indent .. "  ") end
  line("end")
  table.insert(classes, ("  class %s %s"):format(shape.id, shape.up.kind == "parallel" and "region" or "frame"))
end

local function crossed_frames(arrows)
  local crossed = {}
  for _, arrow in ipairs(arrows) do
    local around = {}
    for _, shape in ipairs { arrow.from, arrow.to } do
      while shape.up do around[shape.up], shape = not around[shape.up] or nil, shape.up end
    end
    for frame in pairs(around) do crossed[frame] = true end
  end
  return crossed
end

-- Mermaid may lose an arrow that ends at a frame which others cross, so it goes on to the frame's initial mark.
local function end_of(shape, crossed)
  for _, inner in ipairs(crossed[shape] and shape.inner or {}) do
    if inner.kind == "initial" then return inner.id end
  end
  return shape.id
end

---@param diagram stackfsm.Diagram
---@return string
return function(diagram)
  local root, classes, crossed = diagram.root, {}, crossed_frames(diagram.arrows)
  local out = { "flowchart " .. (diagram.downward and "TB" or "LR") }
  if #root.details > 0 then out[2] = ("  %s[%s]:::mark"):format(root.id, quoted(root.details, root.title)) end
  for _, shape in ipairs(root.inner) do write_shape(out, classes, shape, "  ") end
  for _, arrow in ipairs(diagram.arrows) do
    local label = #arrow.label > 0 and "|" .. quoted(arrow.label) .. "|" or ""
    out[#out + 1] = ("  %s %s%s %s"):format(arrow.from.id, ARROWS[arrow.kind], label, end_of(arrow.to, crossed))
  end
  -- A frame that an arrow names forgets any class that it was given before.
  for _, class in ipairs(classes) do out[#out + 1] = class end
  out[#out + 1] = CLASSES
  return table.concat(out, "\n")
end
