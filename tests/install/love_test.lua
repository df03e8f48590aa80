-- Plays the LÖVE example through its own callbacks, and looks at what it draws. tests/checks/love.sh makes this the
-- main.lua of a copy of the game, whose own becomes callbacks.lua. The pictures are left in LÖVE's save folder.
local t = require "harness"
require "callbacks"
local game = require "game"
local novel = require "stackfsm.novel"

local function expect_stack(names) t.eq(table.concat(game.scenes:stack(), " "), names) end

local function wait(seconds)
  for _ = 1, seconds * 60 do love.update(1 / 60) end
end

local function press(key)
  love.keypressed(key)
  love.update(1 / 60)
end

local function read_on()
  repeat press("return") until novel.view(game.scenes).waiting == "choice" or game.scenes:is("level")
end

local function point_at(x, y)
  love.mouse.getPosition = function() return x, y end
end

local function lead(from_x, from_y, to_x, to_y, seconds)
  for part = 0, 1, 1 / (seconds * 60) do
    point_at(from_x + (to_x - from_x) * part, from_y + (to_y - from_y) * part)
    love.update(1 / 60)
  end
end

local function look(name)
  local canvas = love.graphics.newCanvas()
  canvas:renderTo(love.draw)
  local picture = canvas:newImageData()
  picture:encode("png", name .. ".png")
  return picture
end

-- The mean red of the square around (100, 400). Only fireflies that chase have much.
local function glow(picture)
  local sum = 0
  for x = 0, 199 do
    for y = 300, 499 do sum = sum + picture:getPixel(x, y) end
  end
  return sum / 200 ^ 2
end

local function edit(name, old, new)
  local text = love.filesystem.read(name)
  local from, to = text:find(old, 1, true)
  local file = assert(io.open(love.filesystem.getSource() .. "/" .. name, "wb"))
  file:write(text:sub(1, from - 1), new, text:sub(to + 1))
  file:close()
  wait(0.3)
end

love.load()

t.test("the title leads to the keeper, whose question sets the goal", function()
  expect_stack("title")
  look("title")
  press("f9")
  t.contains(game.notice.text, "Not loaded")
  game.notice = nil
  press("return")
  t.eq(#game.fireflies, 20000)
  read_on()
  t.eq(novel.view(game.scenes).choices, { "A few thousand", "Nearly all of them" })
  look("question")
  press("f5")
  press("2")
  t.eq(game.scenes.vars.goal, 15000)
  press("f9")
  press("1")
  t.eq(game.scenes.vars.goal, 5000)
  read_on()
  expect_stack("level")
end)

t.test("the crowd chases the mouse, by column, and is drawn there", function()
  game.notice = nil
  local before = glow(look("before"))
  lead(300, 280, 100, 400, 3)
  wait(2)
  t.ok(game.fireflies:count("chase") > 5000)
  t.eq(game.fireflies:stats().by_row, 0)
  t.ok(glow(look("chase")) > 3 * before)
end)

t.test("the pause stops the level, and is drawn over it", function()
  local xs, bright = game.fireflies:get("x"), glow(look("chase"))
  press("escape")
  wait(1)
  expect_stack("level paused")
  t.eq(game.fireflies:get("x"), xs)
  local dimmed = glow(look("paused")) / bright
  t.ok(dimmed > 0.25 and dimmed < 0.5)
  press("escape")
end)

t.test("a quick load goes on exactly as the game did", function()
  local function play()
    love.mousepressed()
    t.ok(game.fireflies:count("flee") > 5000)
    wait(1)
    return game.fireflies:get("x")
  end
  press("f5")
  local xs = play()
  press("f9")
  t.eq(play(), xs)
end)

t.test("a damaged save is refused, and the game goes on", function()
  love.filesystem.write("quick.save", love.filesystem.read("quick.save"):sub(1, 5000))
  press("f9")
  t.contains(game.notice.text, "Not loaded")
  t.eq(#game.fireflies, 20000)
end)

t.test("edits take effect, and a faulty one is shown", function()
  edit("fireflies.lua", 'to = "flee"', 'to = "flea"')
  t.contains(game.notice.text, "fireflies.lua:", "did you mean 'flee'")
  edit("fireflies.lua", 'when = "dist < 200", to = "flea"', 'when = "dist < 0", to = "flee"')
  t.eq(game.notice.text, "Reloaded 'firefly'")
  love.mousepressed()
  t.eq(game.fireflies:count("flee"), 0)
  edit("keeper.ks", "Look at it shine!", "Thank you!")
  game.notice = nil
end)

t.test("leading them to the tree wins", function()
  lead(100, 400, 350, 200, 4)
  for step = 0, 200 do
    if not game.scenes:is("level") then break end
    lead(math.min(350 + step * 8, 730), 230, math.min(358 + step * 8, 730), 230, 0.1)
  end
  wait(2)
  t.contains(novel.view(game.scenes).text, game.scenes.vars.home .. " of them", "Thank you!")
  look("thanks")
  read_on()
  wait(1)
  expect_stack("level")
  press("escape")
  press("q")
  expect_stack("title")
end)

t.done()
