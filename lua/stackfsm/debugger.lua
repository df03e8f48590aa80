-- The debugger's end in a Lua game: offers every live machine and crowd to `stackfsm debug`.
local caller = require "stackfsm.caller"
local fsm = require "stackfsm"
local new_agent = require "stackfsm.agent"
local source = require "stackfsm.source"

---@class stackfsm.DebuggerOptions: stackfsm.ToolOptions
---@field name? string What the page calls the game.
---@field package link? stackfsm.DebugLink In place of a socket.

---@class stackfsm.Debugger
---@field package agent table
---@field package crowds table<stackfsm.Crowd, true> Weak.
---@field package ids table<table, integer> Of the machines and crowds that it lists; weak.
local Debugger = {}
Debugger.__index = Debugger

---Call it once a frame, before the machines are updated. It never waits.
---@param dt number
---@return boolean runs False while the page has the game paused: skip this frame's update.
function Debugger:update(dt) return self.agent:update(dt) end

---Lists a machine or crowd by a name of your own, in place of its chart's.
---@param subject stackfsm.Machine|stackfsm.Crowd
---@param name? string
function Debugger:add(subject, name)
  self.ids[subject] = self.agent:add(subject, name)
  self.crowds[subject] = type(subject) == "userdata" or nil
end

---Adds a notice of your own to the trace, if the page is showing this machine.
---@param machine stackfsm.Machine
---@param kind string
---@param name? string
---@param value? any
function Debugger:note(machine, kind, name, value) self.agent:note(machine, kind, name, value) end

---Disconnects for good.
function Debugger:stop() self.agent:stop() end

local debugger = {}
local WEAK_KEYS = { __mode = "k" }

---Keep the result for as long as the game is to be debugged.
---@param options? stackfsm.DebuggerOptions
---@return stackfsm.Debugger
function debugger.start(options)
  options = options or {}
  local self = setmetatable({ ids = setmetatable({}, WEAK_KEYS), crowds = setmetatable({}, WEAK_KEYS) }, Debugger)
  local link = options.link or require("stackfsm.debugger.link")()
  local hooks = setmetatable({ read = options.read or source.read, caller = caller }, { __index = link })
  local made_before ---@type number?
  ---@param made number How many machines and crowds this Lua state has ever made.
  function hooks.before_list(made)
    -- To the core, a crowd that Lua has closed is an empty one until it is collected.
    for crowd in pairs(self.crowds) do
      if not pcall(crowd.count, crowd) then
        self.agent:remove(self.ids[crowd])
        self.crowds[crowd] = nil
      end
    end
    for _, subject in ipairs(made == made_before and {} or fsm.live()) do
      if not self.ids[subject] then self:add(subject) end
    end
    made_before = made
  end
  function hooks.find(wanted)
    for subject, id in pairs(self.ids) do
      if id == wanted then return subject end
    end
  end
  self.agent = new_agent(options.name or "game", hooks)
  return self
end

return debugger
