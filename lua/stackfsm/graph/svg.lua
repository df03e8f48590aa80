-- Has Graphviz lay out a diagram, and draw it as SVG.
local dot = require "stackfsm.graph.dot"
local source = require "stackfsm.source"

-- With Windows' older C library, a name is in the root of the drive, where users cannot write.
local function temporary_name()
  local name = os.tmpname()
  return name:find("^\\[^\\]") and os.getenv("TEMP") .. name or name
end

---Raises an error if Graphviz is missing or fails.
---@param diagram stackfsm.Diagram
---@return string
return function(diagram)
  local input, errors = temporary_name(), temporary_name()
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
