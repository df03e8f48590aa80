-- The game's state: a machine for the scenes and a crowd of fireflies. It is the scenes' context.
local buffer = require "string.buffer"
local fsm = require "stackfsm"
local novel = require "stackfsm.novel"
local screen = require "screen"
local Swarm = require "swarm"

local COUNT, SAVE_FILE = 20000, "quick.save"

local game = { screen = screen }

function game:tell(text, seconds) self.notice = { text = text, ends = love.timer.getTime() + (seconds or 2) } end

function game:use_swarm(swarm)
  if self.fireflies then self.fireflies:close() end
  self.swarm, self.fireflies = swarm, swarm.crowd
end

function game:start()
  self:use_swarm(Swarm.new(assert(fsm.load("fireflies.lua")), COUNT))
  self.scenes = assert(fsm.load("scenes.lua")):new { context = self }
end

function game:new_night()
  self:use_swarm(Swarm.new(self.fireflies:chart(), COUNT))
  for key = 0, COUNT - 1 do self.fireflies:spawn { key = key } end
end

-- Moves the fireflies, and returns how many are home.
function game:fly(dt)
  local shared = self.fireflies.shared
  shared.lantern_x, shared.lantern_y = love.mouse.getPosition()
  self.fireflies:update(dt)
  return self.fireflies:count("home")
end

function game:draw_night()
  local shared = self.fireflies.shared
  screen.meadow(shared.tree_x, shared.tree_y)
  self.swarm:draw()
  screen.lantern(shared.lantern_x, shared.lantern_y)
end

function game:draw_dialogue() screen.dialogue(novel.view(self.scenes)) end

-- Written beside the old save and then swapped in, so that a crash loses nothing.
function game:save()
  local bytes = buffer.encode { scenes = self.scenes:save { bytes = true }, swarm = self.swarm:save() }
  local path = love.filesystem.getSaveDirectory() .. "/" .. SAVE_FILE
  local ok, problem = love.filesystem.write(SAVE_FILE .. ".new", bytes)
  if ok and love.system.getOS() == "Windows" then os.remove(path) end
  if ok then ok, problem = os.rename(path .. ".new", path) end
  self:tell(ok and "Saved" or "Not saved: " .. problem)
end

-- Both are restored apart from the running game, which goes on if either is refused.
function game:load()
  local ok, problem = pcall(function()
    local save = buffer.decode((assert(love.filesystem.read(SAVE_FILE))))
    local scenes = self.scenes:chart():restore(save.scenes, { context = self })
    local swarm = Swarm.new(self.fireflies:chart(), COUNT)
    swarm:restore(save.swarm)
    self.scenes = scenes
    self:use_swarm(swarm)
  end)
  if ok then self:tell("Loaded") else self:tell("Not loaded: " .. tostring(problem), 6) end
end

-- A faulty edit leaves the game on the charts that it has, with the message on the screen until the next edit.
function game:reload_edits(dt)
  local report = fsm.reload_edited(dt)
  if report then self:tell(report.text, report.problems[1] and math.huge) end
end

return game
