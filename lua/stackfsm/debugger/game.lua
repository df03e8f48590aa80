-- One connected game, as `stackfsm debug` sees it: turns its bytes into reports, and orders into bytes.
-- src/debug/debugger.h describes both.
local json = require "dkjson"
local text = require "stackfsm.text"

---@class stackfsm.DebuggedGame
---@field name? string Nil until it has shown its half of the key.
---@field output string Orders that are still to be sent.
---@field list { id: integer, name: string, state: string?, members: integer? }[] Its machines and crowds.
---@field total integer How many match the filter; the list may be shorter.
---@field is_paused boolean
---@field reason? string Why it paused by itself.
---@field package key string
---@field package pieces string[] Of a line that has not ended.
---@field package length integer Of those.
local Game = {}
Game.__index = Game

local MAX_HELLO, MAX_REPORT = 4096, 2 ^ 28
-- A game that stands at a breakpoint of its own reads nothing.
local MAX_OUTPUT = 2 ^ 20
local MAX_ORDER = 2 ^ 16

local function add_words(words, value)
  if type(value) == "string" then
    words[#words + 1] = "'" .. value:gsub(".", function(byte) return ("%02x"):format(byte:byte()) end)
  elseif type(value) == "number" then
    words[#words + 1] = "#" .. ("%.17g"):format(value):gsub(",", "."):gsub("inf", "1e999")
  elseif type(value) == "table" then
    words[#words + 1] = "{"
    for _, key in ipairs(text.sorted_keys(value)) do
      add_words(words, key)
      add_words(words, value[key])
    end
    words[#words + 1] = "}"
  else
    words[#words + 1] = value == nil and "nil" or tostring(value)
  end
end

---@param verb string
---@param ... any Plain values.
---@return boolean is_queued
function Game:order(verb, ...)
  local words = { verb }
  for index = 1, select("#", ...) do add_words(words, (select(index, ...))) end
  local line = table.concat(words, " ") .. "\n"
  if #line >= MAX_ORDER or #self.output > MAX_OUTPUT then return false end
  self.output = self.output .. line
  return true
end

---@private
function Game:take_line(line, on_report)
  local ok, report = pcall(json.decode, line)
  if not ok or type(report) ~= "table" then return false end
  if self.name then
    on_report(self, report)
  elseif report.hello == self.key:sub(1, 32) and type(report.name) == "string" then
    self.name = report.name
    self:order("welcome", self.key:sub(33))
    on_report(self, report)
  end
  return self.name ~= nil
end

---@param bytes string
---@param on_report fun(game: stackfsm.DebuggedGame, report: table)
---@return boolean is_game False if the connection should be closed.
function Game:receive(bytes, on_report)
  for piece, ending in bytes:gmatch("([^\n]*)(\n?)") do
    self.pieces[#self.pieces + 1], self.length = piece, self.length + #piece
    if self.length > (self.name and MAX_REPORT or MAX_HELLO) then return false end
    if ending ~= "" then
      local line = table.concat(self.pieces)
      self.pieces, self.length = {}, 0
      if not self:take_line(line, on_report) then return false end
    end
  end
  return true
end

---@param key string 64 digits: the game must show the first half, and is then shown the second.
---@return stackfsm.DebuggedGame
return function(key)
  local fields = { key = key, output = "", pieces = {}, length = 0, list = {}, total = 0, is_paused = false }
  return setmetatable(fields, Game)
end
