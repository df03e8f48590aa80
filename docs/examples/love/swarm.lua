-- Draws the crowd as points. Each column is copied straight into a vertex buffer, with no table and no loop in Lua.
local ffi = require "ffi"

local swarm = {}

local shader = love.graphics.newShader [[
  attribute float Y;
  attribute float Mood;
  const vec4 DRIFT = vec4(0.3, 0.6, 0.5, 0.4), CHASE = vec4(1.0, 0.75, 0.2, 0.4);
  const vec4 FLEE = vec4(1.0, 0.3, 0.25, 0.7), HOME = vec4(0.65, 1.0, 0.3, 0.5);

  vec4 position(mat4 transform, vec4 vertex) {
    VaryingColor = Mood < 0.5 ? DRIFT : Mood < 1.5 ? CHASE : Mood < 2.5 ? FLEE : HOME;
    return transform * vec4(vertex.x, Y, 0.0, 1.0);
  }
]]

local ATTRIBUTES = { x = "VertexPosition", y = "Y", mood = "Mood" }
local columns, capacity = {}, 0

local function make_columns(count)
  for name, attribute in pairs(ATTRIBUTES) do
    local bytes = love.data.newByteData(count * ffi.sizeof "float")
    local mesh = love.graphics.newMesh({ { attribute, "float", 1 } }, count, "points", "stream")
    columns[name] = { bytes = bytes, floats = ffi.cast("float *", bytes:getFFIPointer()), mesh = mesh }
  end
  columns.x.mesh:attachAttribute("Y", columns.y.mesh)
  columns.x.mesh:attachAttribute("Mood", columns.mood.mesh)
  capacity = count
end

function swarm.draw(crowd)
  if #crowd == 0 then return end
  if #crowd ~= capacity then make_columns(#crowd) end
  for name, column in pairs(columns) do
    crowd:get(name, column.floats, capacity)
    column.mesh:setVertices(column.bytes)
  end
  love.graphics.push("all")
  love.graphics.setColor(1, 1, 1)
  love.graphics.setShader(shader)
  love.graphics.setBlendMode("add")
  love.graphics.setPointSize(2)
  love.graphics.draw(columns.x.mesh)
  love.graphics.pop()
end

return swarm
