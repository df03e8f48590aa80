-- Writes a diagram in Graphviz's DOT language.
local order = require "stackfsm.graph.order"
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
  local rows = {}
  if shape.title:find("%S") then
    rows[1] = ('<tr><td%s><font point-size="%d"><b>%s</b></font></td></tr>'):format(
      #shape.inner > 0 and ' align="left"' or "", shape.kind == "chart" and 16 or 12,
      joined(text.wrapped(shape.title, 30), "<br/>"))
  end
  if #shape.details > 0 then
    rows[#rows + 1] = ('<tr><td align="left"><font point-size="9" color="#526075">%s</font></td></tr>'):format(
      joined(shape.details, '<br align="left"/>'))
  end
  if #rows == 0 then return '""' end
  return '<<table border="0" cellspacing="0" cellpadding="1">' .. table.concat(rows) .. "</table>>"
end

local Writer = {}
Writer.__index = Writer

function Writer:line(indent, format, ...) self.lines[#self.lines + 1] = ("  "):rep(indent) .. format:format(...) end

-- An arrow joins nodes, and is then cut at a frame. So that it is short, and its label lies outside, it joins a node
-- that is kept before all else in the frame, or after it. The first may be the initial mark.
function Writer:node_at(shape, side)
  if #shape.inner == 0 then return shape.id end
  self.ends[side][shape] = true
  for _, inner in ipairs(side == "first" and shape.inner or {}) do
    if inner.kind == "initial" then return inner.id end
  end
  return shape.id .. "_" .. side
end

function Writer:hold_ends(shape, indent)
  for _, side in ipairs { "first", "last" } do
    local id = self.ends[side][shape] and self:node_at(shape, side)
    if id == shape.id .. "_" .. side then self:line(indent, "%s [shape=point, width=0, style=invis];", id) end
    for _, inner in ipairs(id and shape.inner or {}) do
      local is_outermost = not self.order[side == "first" and "follows" or "leads"][inner]
      if is_outermost and inner.id ~= id then
        local other = self:node_at(inner, side)
        table.insert(self.ties, side == "first" and id .. " -> " .. other or other .. " -> " .. id)
      end
    end
  end
end

function Writer:shape(shape, indent)
  local id = shape.id
  if #shape.inner == 0 then
    return self:line(indent, '%s [id="%s", class="%s", tooltip=" ", %s, label=%s];', id, id, shape.kind,
      SHAPES[shape.kind], label_of(shape))
  end
  local is_region = shape.up.kind == "parallel"
  local fill = shape.kind == "parallel" and "#e2e8f0" or (is_region or not shape.up.up) and "#f4f7fa" or "#e9eef4"
  self:line(indent, "subgraph cluster_%s {", id)
  self:line(indent + 1, 'id="%s"; tooltip=" "; label=%s;', id, label_of(shape))
  self:line(indent + 1, 'style="rounded,filled%s"; color="#94a3b8"; fillcolor="%s"; margin=12;%s',
    is_region and ",dashed" or "", fill, shape.is_part and " penwidth=2.5;" or "")
  self:hold_ends(shape, indent + 1)
  for _, inner in ipairs(shape.inner) do self:shape(inner, indent + 1) end
  self:line(indent, "}")
end

local function holds(outer, shape)
  while shape and shape ~= outer do shape = shape.up end
  return shape ~= nil
end

-- An arrow that leads backward is written from its end to its start, with its head at the tail.
function Writer:arrow(arrow, number)
  local earlier, later = arrow.from, arrow.to
  local attributes = { ('id="%s_%d", class="%s"'):format(arrow.key or "a", number, arrow.kind), ARROWS[arrow.kind] }
  if self.order.backward[arrow] then
    earlier, later = later, earlier
    attributes[2] = "dir=back, " .. attributes[2]:gsub("arrowhead", "arrowtail")
  end
  local is_inside = holds(earlier, later)
  if #earlier.inner > 0 and not is_inside then table.insert(attributes, "ltail=cluster_" .. earlier.id) end
  if #later.inner > 0 then table.insert(attributes, "lhead=cluster_" .. later.id) end
  if #arrow.label > 0 then
    table.insert(attributes, ('label=<<table border="0" cellpadding="2"><tr><td>%s</td></tr></table>>'):format(
      joined(arrow.label, "<br/>")))
  end
  return ("%s -> %s [%s];"):format(self:node_at(earlier, is_inside and "first" or "last"), self:node_at(later, "first"),
    table.concat(attributes, ", "))
end

---@param diagram stackfsm.Diagram
---@return string
return function(diagram)
  local self = setmetatable({ lines = {}, ties = {}, ends = { first = {}, last = {} }, order = order(diagram) }, Writer)
  local arrows = {}
  for number, arrow in ipairs(diagram.arrows) do arrows[number] = self:arrow(arrow, number) end

  self:line(0, "digraph chart {")
  self:line(1, "graph [rankdir=%s, compound=true, newrank=true, nodesep=0.3, ranksep=0.25, pad=0.2, %s];",
    diagram.downward and "TB" or "LR", FONT)
  self:line(1, 'graph [labelloc=t, labeljust=l, fontcolor="#0f172a", tooltip=" ", label=%s];', label_of(diagram.root))
  -- Graphviz's search for the best layout takes minutes on a few hundred arrows.
  if #arrows > 300 then
    self:line(1, "graph [nslimit=0.02, mclimit=0.1, splines=line];")
  elseif #arrows > 100 then
    self:line(1, "graph [nslimit=0.3, mclimit=0.3];")
  end
  self:line(1, 'node [%s, fontcolor="#0f172a", margin="0.12,0.06", width=0.6, height=0.36];', FONT)
  self:line(1, 'edge [%s, fontcolor="#334155", fontsize=10, arrowsize=0.7];', FONT)
  for _, shape in ipairs(diagram.root.inner) do self:shape(shape, 1) end
  for _, arrow in ipairs(arrows) do self:line(1, "%s", arrow) end
  for _, tie in ipairs(self.ties) do self:line(1, "%s [style=invis];", tie) end
  self:line(0, "}\n")
  return table.concat(self.lines, "\n")
end
