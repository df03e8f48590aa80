-- Puts the shapes in each frame in reading order. Left to itself, Graphviz breaks a cycle anywhere, even at the start.

-- The two shapes, or their frames, that lie side by side. Nothing if one holds the other.
local function siblings(from, to)
  local inside = {}
  while from.up do inside[from.up], from = from, from.up end
  while not inside[to.up] do to = to.up end
  if inside[to.up] ~= to then return inside[to.up], to end
end

-- Numbers shapes as a depth-first search from `start` leaves them: only an arrow that closes a cycle leads upwards.
local function search(start, successors, left, count)
  local path, tried = { start }, { [start] = 0 }
  while path[1] do
    local shape = path[#path]
    tried[shape] = tried[shape] + 1
    local successor = (successors[shape] or {})[tried[shape]]
    if not successor then
      count = count + 1
      left[shape], path[#path] = count, nil
    elseif not tried[successor] and not left[successor] then
      tried[successor], path[#path + 1] = 0, successor
    end
  end
  return count
end

local function depth_of(shape) return shape.up and 1 + depth_of(shape.up) or 0 end

---@class stackfsm.Order
---@field backward table<stackfsm.Arrow, boolean> Arrows that lead against the reading order.
---@field leads table<stackfsm.Shape, true> Shapes that a later one in their frame is joined to.
---@field follows table<stackfsm.Shape, true> Shapes that an earlier one in their frame is joined to.

---@param diagram stackfsm.Diagram
---@return stackfsm.Order
return function(diagram)
  local ends, successors, left, count = {}, {}, {}, 0
  for index, arrow in ipairs(diagram.arrows) do
    local from, to = siblings(arrow.from, arrow.to)
    ends[index] = { from, to }
    if from then
      successors[from] = successors[from] or {}
      table.insert(successors[from], to)
    end
  end
  -- A diagram lists its initial arrows first.
  for _, pair in ipairs(ends) do
    if pair[1] and not left[pair[1]] then count = search(pair[1], successors, left, count) end
  end

  local order = { backward = {}, leads = {}, follows = {} }
  for index, arrow in ipairs(diagram.arrows) do
    local from, to = ends[index][1], ends[index][2]
    if from then
      order.backward[arrow] = left[from] < left[to]
      if order.backward[arrow] then from, to = to, from end
      order.leads[from], order.follows[to] = true, true
    else
      order.backward[arrow] = depth_of(arrow.from) > depth_of(arrow.to)
    end
  end
  return order
end
