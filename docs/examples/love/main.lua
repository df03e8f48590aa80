-- Fireflies, a small game on stackfsm: see docs/love.md. This file passes LÖVE's callbacks on.
local game = require "game"
local novel = require "stackfsm.novel"
local screen = require "screen"

local KEYS = { ["return"] = "accept", space = "accept", escape = "back", q = "quit" }

function love.load() game:start() end

function love.update(dt)
  game:reload_edits(dt)
  game.scenes:update(math.min(dt, 0.05))
  if game.scenes:done() then love.event.quit() end
end

function love.draw()
  game.scenes:draw()
  screen.notice(game.notice)
end

function love.keypressed(key)
  if key == "f5" then
    game:save()
  elseif key == "f9" then
    game:load()
  elseif key:find("^%d$") then
    novel.choose(game.scenes, tonumber(key, 10))
  elseif KEYS[key] and not (KEYS[key] == "accept" and novel.click(game.scenes)) then
    game.scenes:send(KEYS[key])
  end
end

function love.mousepressed()
  if not novel.click(game.scenes) then game.scenes:send("clap") end
end
