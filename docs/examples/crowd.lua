-- 100,000 creeps close in on the player, until a blast scatters them. scripts/demo runs this, from the project's root.
local fsm = require "stackfsm"

local CREEPS, FPS = 100000, 60
local COLUMNS, ROWS, WORLD = 36, 17, 500
local SHADES = " .:-=+*#%@"

local crowd = assert(fsm.load("scripts/creeps.lua")):crowd()
for _ = 1, CREEPS do crowd:spawn() end

local frames, spent = 0, 0

local function run(seconds)
  local start = os.clock()
  for _ = 1, seconds * FPS do crowd:update(1 / FPS) end
  frames, spent = frames + seconds * FPS, spent + os.clock() - start
end

-- A map of the ground around the player. Each shade stands for twice as many creeps as the one before.
local function map()
  local xs, ys, counts, lines = crowd:get("x"), crowd:get("y"), {}, {}
  for i = 1, #crowd do
    local column, row = math.floor((xs[i] / WORLD + 0.5) * COLUMNS), math.floor((ys[i] / WORLD + 0.5) * ROWS)
    local cell = row * COLUMNS + column
    if column >= 0 and column < COLUMNS then counts[cell] = (counts[cell] or 0) + 1 end
  end
  for cell = 0, ROWS * COLUMNS - 1 do
    local row = math.floor(cell / COLUMNS) + 1
    local shade = math.max(1, math.min(#SHADES, math.floor(math.log((counts[cell] or 1) / 8, 2))))
    lines[row] = (lines[row] or "") .. SHADES:sub(shade, shade)
  end
  for _, name in ipairs { "wander", "swarm", "bite", "scatter" } do
    lines[#lines + 1] = ("%-8s %6d"):format(name, crowd:count(name))
  end
  return lines
end

run(1.5)
local before = map()
crowd:send("blast")
run(0.5)
local after = map()

local function side_by_side(left, right) print(("%-" .. COLUMNS .. "s    %s"):format(left, right)) end
side_by_side("After 1.5 s", "0.5 s after a blast")
for row = 1, #before do side_by_side(before[row], after[row]) end
print(("%d creeps took %.2f ms a frame, on %s"):format(#crowd, 1000 * spent / frames, crowd:stats().kernel))
