-- Writes a diagram in Graphviz's DOT language.
local text = require "stackfsm.text"

local FONT = 'fontname="Helvetica,Arial,sans-serif"'
local SHAPES = {
  state = 'shape=box, style="rounded,filled", fillcolor="#ffffff", color="#475569"',
  step = 'shape=box, style=filled, fillcolor="#fef3c7", color="#b45309"',
  final = 'shape=box, style="rounded,filled", fillcolor="#ffffff", color="#475569", peripheries=2',
  history = 'shape=ellipse, style=filled, fillcolor="#ffffff", color="#475569", margin="0.04,0.02"',
  initial = 'shape=point, width=0.13, height=0.13, color="#1e293b"',
  any = 'shape=box, style="rounded,dashed", color="#94a3b8", fontcolor="#64748b", fontsize=10, height=0.26',
  pop = 'shape=circle, style=dashed, color="#7c3aed", fontcolor="#6d28d9", fontsize=10, width=0.38, fixedsize=true',
}
SHAPES.parallel = SHAPES.state
local ARROWS = {
  initial = 'color="#1e293b", weight=4',
  to = 'color="#475569"',
  push = 'color="#2563eb", fontcolor="#1d4ed8", style=dashed, penwidth=1.4',
  pop = 'color="#7c3aed", fontcolor="#6d28d9", style=dashed, arrowhead=empty',
  reset = 'color="#dc2626", fontcolor="#b91c1c", arrowhead=normalnormal',
  request = 'color="#475569", style=dotted',
  choice = 'color="#047857", fontcolor="#047857", penwidth=1.4',
  next = 'color="#94a3b8", style=dotted, arrowhead=vee',
}
local MARKS = { initial = true, any = true, pop = true }

-- Graphviz expands \N and its like even in HTML labels.
local function escape(line) return (text.markup(line):gsub("\\", "\\\\")) end

local function joined(lines, line_end)
  local escaped = {}
  for index, line in ipairs(lines) do escaped[index] = escape(line) end
  return table.concat(escaped, line_end) .. line_end
end

local function label_of(shape)
  if MARKS[shape.kind] then return '"' .. shape.title .. '"' end
  local title = joined(text.wrapped(shape.title, 30), "<br/>")
  local rows = { ('<tr><td%s><font point-size="%d"><b>%s</b></font></td></tr>'):format(
    #shape.inner > 0 and ' align="left"' or "", shape.kind == "chart" and 16 or 12, title) }
  if #shape.details > 0 then
    rows[2] = ('<tr><td align="left"><font point-size="9" color="#526075">%s</font></td></tr>'):format(
      joined(shape.details, '<br align="left"/>'))
  end
  return '<<table border="0" cellspacing="0" cellpadding="1">' .. table.concat(rows) .. "</table>>"
end

local function write_shape(out, shape, indent)
  local function line(format, ...) out[#out + 1] = indent .. format:format(...) end
  if #shape.inner == 0 then
    return line('%s [id="%s", tooltip=" ", %s, label=%s];', shape.id, shape.id, SHAPES[shape.kind], label_of(shape))
  end
  local is_region = shape.up.kind == "parallel"
  line("subgraph cluster_%s {", shape.id)
  line('  id="%s"; tooltip=" "; label=%s;', shape.id, label_of(shape))
  line('  style="rounded,filled%s"; color="#94a3b8"; fillcolor="%s"; margin=12;', is_region and ",dashed" or "",
    shape.kind == "parallel" and "#e2e8f0" or (is_region or shape.up.kind == "chart") and "#f4f7fa" or "#e9eef4")
  for _, inner in ipairs(shape.inner) do write_shape(out, inner, indent .. "  ") end
  line("}")
end

local function holds(outer, shape)
  while shape and shape ~= outer do shape = shape.up end
  return shape ~= nil
end

-- An arrow joins nodes, and is then cut at a frame. It arrives by the frame's start, and leaves by its last state.
local function entry_of(shape)
  for _, inner in ipairs(shape.inner) do
    if inner.kind == "initial" then return inner end
  end
  return shape.inner[1] and entry_of(shape.inner[1]) or shape
end

local function exit_of(shape)
  for index = #shape.inner, 1, -1 do
    local inner = shape.inner[index]
    if not MARKS[inner.kind] and inner.kind ~= "history" then return exit_of(inner) end
  end
  return shape
end

local function arrow_line(arrow, number)
  local tail, head = exit_of(arrow.from), entry_of(arrow.to)
  local attributes = { ('id="t%d_%d"'):format(arrow.trigger or 0, number), ARROWS[arrow.kind] }
  if tail ~= arrow.from and not holds(arrow.from, head) then
    table.insert(attributes, "ltail=cluster_" .. arrow.from.id)
  end
  if head ~= arrow.to and not holds(arrow.to, tail) then table.insert(attributes, "lhead=cluster_" .. arrow.to.id) end
  if #arrow.label > 0 then
    table.insert(attributes, ('label=<<table border="0" cellpadding="2"><tr><td>%s</td></tr></table>>'):format(
      joined(arrow.label, "<br/>")))
  end
  return ("  %s -> %s [%s];"):format(tail.id, head.id, table.concat(attributes, ", "))
end

---@param diagram stackfsm.Diagram
---@return string
return function(diagram)
  local out = {
    "digraph chart {",
    ("  graph [rankdir=%s, compound=true, newrank=true, nodesep=0.3, ranksep=0.3, pad=0.2, %s];"):format(
      diagram.downward and "TB" or "LR", FONT),
    ('  graph [labelloc=t, labeljust=l, fontcolor="#0f172a", tooltip=" ", label=%s];'):format(label_of(diagram.root)),
    ('  node [%s, fontcolor="#0f172a", margin="0.12,0.06", width=0.6, height=0.36];'):format(FONT),
    ('  edge [%s, fontcolor="#334155", fontsize=10, arrowsize=0.7];'):format(FONT),
  }
  for _, shape in ipairs(diagram.root.inner) do write_shape(out, shape, "  ") end
  for number, arrow in ipairs(diagram.arrows) do out[#out + 1] = arrow_line(arrow, number) end
  out[#out + 1] = "}\n"
  return table.concat(out, "\n")
end
