-- A link that leads straight to a desk in the same program, with no socket.
local new_game = require "stackfsm.debugger.game"

local KEY = ("0"):rep(64)

---@param desk stackfsm.Desk
---@return stackfsm.DebugLink
return function(desk)
  local link, game = {}, new_game(KEY)

  function link.connect()
    game = new_game(KEY)
    return KEY
  end

  function link.send(bytes)
    return game:receive(bytes, function(_, report) desk:receive(game, report) end) and #bytes or nil
  end

  function link.receive(most)
    local bytes = game.output:sub(1, most)
    game.output = game.output:sub(most + 1)
    return bytes
  end

  function link.close() desk:forget(game) end

  return link
end
