-- Draws the scenery and the words.
local graphics = love.graphics
local WIDTH, HEIGHT = graphics.getDimensions()
local SMALL, NORMAL, LARGE = graphics.newFont(14), graphics.newFont(19), graphics.newFont(56)
local WHITE, GOLD, GREY, UNSEEN = { 0.93, 0.95, 1 }, { 1, 0.8, 0.35 }, { 0.6, 0.66, 0.76 }, { 0, 0, 0, 0 }

local screen = {}

local function write(font, colour, text, x, y, align)
  graphics.setColor(colour)
  graphics.printf(text, font, x, y, WIDTH - 2 * x, align)
end

local function shade(alpha, x, y, width, height, radius)
  graphics.setColor(0.02, 0.03, 0.07, alpha)
  graphics.rectangle("fill", x, y, width, height, radius)
end

function screen.meadow(tree_x, tree_y)
  graphics.clear(0.04, 0.06, 0.13)
  graphics.setColor(0.05, 0.11, 0.14)
  graphics.ellipse("fill", 160, HEIGHT + 40, 520, 150)
  graphics.setColor(0.06, 0.14, 0.14)
  graphics.ellipse("fill", tree_x, HEIGHT + 40, 480, 190)
  graphics.setColor(0.16, 0.12, 0.11)
  graphics.polygon("fill", tree_x - 9, tree_y, tree_x + 9, tree_y, tree_x + 20, 410, tree_x - 20, 410)
  graphics.setColor(0.07, 0.2, 0.16)
  for bough = 1, 7 do
    graphics.circle("fill", tree_x + 52 * math.cos(bough * 0.9), tree_y + 42 * math.sin(bough * 0.9), 56)
  end
end

function screen.lantern(x, y)
  for radius = 5, 25, 5 do
    graphics.setColor(1, 0.9, 0.6, 5 / radius ^ 1.2)
    graphics.circle("fill", x, y, radius)
  end
end

function screen.title()
  screen.meadow(790, 250)
  write(LARGE, GOLD, "Fireflies", 100, 170)
  write(NORMAL, WHITE, "Enter to play, Q to quit", 104, 250)
end

function screen.score(home, goal)
  write(NORMAL, WHITE, ("%d of %d home"):format(home, goal), 20, 16)
  write(SMALL, GREY, "Click: clap     Esc: pause     F5: save     F9: load", 20, 20, "right")
end

function screen.paused()
  shade(0.7, 0, 0, WIDTH, HEIGHT)
  write(LARGE, GOLD, "Paused", 0, 190, "center")
  write(NORMAL, WHITE, "Esc to go on, Q for the title", 0, 270, "center")
end

function screen.dialogue(view)
  shade(0.88, 60, 385, WIDTH - 120, 135, 10)
  write(NORMAL, GOLD, view.speaker or "", 84, 397)
  -- The words to come are laid out too, so that none jumps to the next line as it is typed.
  write(NORMAL, WHITE, { WHITE, view.text, UNSEEN, view.rest }, 84, 426)
  for number, choice in ipairs(view.choices) do
    write(NORMAL, GOLD, number .. ". " .. choice, 104, 430 + 26 * number)
  end
  if view.waiting == "line" or view.waiting == "page" then write(SMALL, GREY, "Enter", 84, 494, "right") end
end

function screen.notice(notice)
  if not notice or love.timer.getTime() > notice.ends then return end
  local _, lines = SMALL:getWrap(notice.text, WIDTH - 40)
  shade(0.88, 0, 48, WIDTH, 16 + #lines * SMALL:getHeight())
  write(SMALL, GOLD, notice.text, 20, 56)
end

return screen
