-- Has Graphviz lay out a diagram, and draw it as SVG.
local dot = require "stackfsm.graph.dot"
local source = require "stackfsm.source"

---Raises an error if Graphviz is missing or fails.
---@param diagram stackfsm.Diagram
---@return string
return function(diagram)
  local input, errors = os.tmpname(), os.tmpname()
  local file = assert(io.open(input, "wb"))
  assert(file:write(dot(diagram)))
  assert(file:close())
  local process = assert(io.popen(('dot -Tsvg "%s" 2>"%s"'):format(input, errors)))
  local svg = process:read("*a")
  process:close()
  local complaint = (source.read(errors) or ""):match("^(.-)%s*$")
  os.remove(input)
  os.remove(errors)
  if not svg:find("</svg>", 1, true) then
    error(("drawing needs the `dot` command, from the package graphviz, and it did not run: %s"):format(complaint), 0)
  end
  return svg
end
