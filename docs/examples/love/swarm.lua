-- A crowd that is drawn as points. Three of its variables live in the memory of vertex buffers, so nothing copies them.
local ffi = require "ffi"

local Swarm = {}
Swarm.__index = Swarm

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

-- It has room for the keys from 0 to `count` - 1, and no members yet.
function Swarm.new(chart, count)
  local crowd, columns = chart:crowd { keyed = true }, {}
  for name, attribute in pairs(ATTRIBUTES) do
    local column = {
      bytes = love.data.newByteData(count * ffi.sizeof "float"),
      mesh = love.graphics.newMesh({ { attribute, "float", 1 } }, count, "points", "stream"),
    }
    crowd:bind(name, ffi.cast("float *", column.bytes:getFFIPointer()), count)
    columns[name] = column
  end
  columns.x.mesh:attachAttribute("Y", columns.y.mesh)
  columns.x.mesh:attachAttribute("Mood", columns.mood.mesh)
  return setmetatable({ crowd = crowd, columns = columns }, Swarm)
end

-- Bound variables are the game's to save.
function Swarm:save()
  local save = { crowd = self.crowd:save { bytes = true } }
  for name, column in pairs(self.columns) do save[name] = column.bytes:getString() end
  return save
end

function Swarm:restore(save)
  self.crowd:restore(save.crowd)
  for name, column in pairs(self.columns) do
    assert(type(save[name]) == "string" and #save[name] == column.bytes:getSize(), "the save has other fireflies")
    ffi.copy(column.bytes:getFFIPointer(), save[name], #save[name])
  end
end

function Swarm:draw()
  if #self.crowd == 0 then return end
  for _, column in pairs(self.columns) do column.mesh:setVertices(column.bytes) end
  love.graphics.push("all")
  love.graphics.setColor(1, 1, 1)
  love.graphics.setShader(shader)
  love.graphics.setBlendMode("add")
  love.graphics.setPointSize(2)
  love.graphics.draw(self.columns.x.mesh)
  love.graphics.pop()
end

return Swarm
