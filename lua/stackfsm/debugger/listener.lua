-- Takes games' connections on the loopback address, and carries their bytes to and from the desk.
local address = require "stackfsm.debugger.address"
local new_game = require "stackfsm.debugger.game"
local server = require "stackfsm.server"
local socket = require "socket"
local source = require "stackfsm.source"

---@class stackfsm.Listener
---@field package tcp table
---@field package desk stackfsm.Desk
---@field package key string
---@field package clients { tcp: table, game: stackfsm.DebuggedGame }[] Oldest first.
local Listener = {}
Listener.__index = Listener

local MOST_CLIENTS, BYTES_AT_ONCE = 64, 2 ^ 16

---@private
function Listener:drop(index)
  local client = table.remove(self.clients, index)
  client.tcp:close()
  self.desk:forget(client.game)
end

-- When there are too many, one that has not shown the key makes room.
---@private
function Listener:accept()
  local tcp = self.tcp:accept()
  if not tcp then return end
  tcp:settimeout(0)
  tcp:setoption("tcp-nodelay", true)
  table.insert(self.clients, { tcp = tcp, game = new_game(self.key) })
  for index, client in ipairs(self.clients) do
    if #self.clients > MOST_CLIENTS and not client.game.name then self:drop(index) end
  end
end

---@private
function Listener:exchange(client)
  local game = client.game
  local bytes, problem, partly = client.tcp:receive(BYTES_AT_ONCE)
  local is_game = game:receive(bytes or partly, function(_, report) self.desk:receive(game, report) end)
  if not is_game or problem and problem ~= "timeout" then return false end
  local sent, _, partly_sent = client.tcp:send(game.output)
  game.output = game.output:sub((sent or partly_sent) + 1)
  return true
end

---@param seconds number How long to wait for a game to say something.
function Listener:serve(seconds)
  local sockets = { self.tcp }
  for index, client in ipairs(self.clients) do sockets[index + 1] = client.tcp end
  socket.select(sockets, nil, seconds)
  self:accept()
  for index = #self.clients, 1, -1 do
    if not self:exchange(self.clients[index]) then self:drop(index) end
  end
end

function Listener:close()
  -- A later `stackfsm debug` may have written its own.
  if select(2, address.read()) == self.key then os.remove(address.path()) end
  for index = #self.clients, 1, -1 do self:drop(index) end
  self.tcp:close()
end

---Listens, and writes the file by which games find it.
---@param desk stackfsm.Desk
---@return stackfsm.Listener?, string?
return function(desk)
  local path, key = address.path(), server.secret() .. server.secret()
  if (source.read(path) or "") ~= "" and not address.read() then
    return nil, path .. ": this is not the debugger's file, so it cannot take the address"
  end
  local tcp, problem = socket.bind("127.0.0.1", 0)
  if not tcp then return nil, "cannot listen for games: " .. problem end
  tcp:settimeout(0)
  os.remove(path)
  local _, port = tcp:getsockname()
  local is_written, reason = server.write_private(path, address.text(port, key))
  if not is_written then return nil, reason end
  return (setmetatable({ tcp = tcp, desk = desk, key = key, clients = {} }, Listener))
end
