-- A game's connection to `stackfsm debug`, through LuaSocket. Nothing here waits.
local address = require "stackfsm.debugger.address"
local socket = require "socket"

---What `sfsm_debug_link` is in C.
---@class stackfsm.DebugLink
---@field connect fun(): string? Starts to connect, and gives the key.
---@field send fun(bytes: string): integer? How many it took, or nil if the connection is lost.
---@field receive fun(most: integer): string? Whatever has come, or nil likewise.
---@field close fun()

---@return stackfsm.DebugLink
return function()
  local link = {}
  local tcp ---@type table

  function link.connect()
    local port, key = address.read()
    local made = port and socket.tcp4()
    if not made then return nil end
    tcp = made
    tcp:settimeout(0)
    tcp:setoption("tcp-nodelay", true)
    -- If this fails, so does the first send.
    tcp:connect("127.0.0.1", port)
    return key
  end

  function link.send(bytes)
    local sent, problem, partly = tcp:send(bytes)
    return sent or problem == "timeout" and partly or nil
  end

  function link.receive(most)
    local bytes, problem, partly = tcp:receive(most)
    return bytes or problem == "timeout" and partly or nil
  end

  function link.close() tcp:close() end

  return link
end
