-- Finds the stackfsm library for a LÖVE game: among the game's files, or beside its .love file or executable.
-- LÖVE's own search misses both of those in a game that is started from another folder.
local filesystem = love.filesystem
local name = require("jit").os == "Windows" and "stackfsm.dll" or "stackfsm.so"

-- The system cannot load a library from an archive, so it gets a copy in the save folder. That is named after its
-- contents, since an older version of the game may be running with its own.
local function unpacked()
  local bytes = assert(filesystem.read(name))
  local data = require "love.data"
  local copy = data.encode("string", "hex", data.hash("sha1", bytes)) .. "-" .. name
  if filesystem.read(copy) ~= bytes then assert(filesystem.write(copy, bytes)) end
  return filesystem.getSaveDirectory() .. "/" .. copy
end

local function open(path) return package.loadlib(path, "luaopen_stackfsm") end

local opener, problem
if filesystem.getInfo(name) then
  opener = open(filesystem.getRealDirectory(name) .. "/" .. name)
  if not opener then opener, problem = open(unpacked()) end
else
  opener, problem = open(filesystem.getSourceBaseDirectory() .. "/" .. name)
  local installed = not opener and package.searchpath("stackfsm", package.cpath)
  if installed then opener, problem = open(installed) end
end
if not opener then error(("put %s beside main.lua, or beside the game: %s"):format(name, problem), 0) end
return opener()
