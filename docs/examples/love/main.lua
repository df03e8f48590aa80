-- Fireflies, a small game on stackfsm: see docs/love.md. This file passes LÖVE's callbacks on.
local game = require "game"
local novel = require "stackfsm.novel"
local screen = require "screen"

local KEYS = { ["return"] = "accept", space = "accept", escape = "back", q = "quit" }

local debugger -- `love . debug` starts one, for `stackfsm debug` to show

function love.load(arguments)
  debugger = arguments and arguments[1] == "debug" and require("stackfsm.debugger").start { name = "Fireflies" }
  game:start()
end

function love.update(dt)
  game:reload_edits(dt)
  if debugger and not debugger:update(dt) then return end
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
