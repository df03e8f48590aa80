-- Stands in for the game in `stackfsm debug FILE`: runs the file on stubs in real time, and reports as a game does.
local debugger = require "stackfsm.debugger"
local link_to = require "stackfsm.debugger.direct_link"
local new_session = require "stackfsm.command.session"
local terminal = require "stackfsm.terminal"

local SECONDS_BETWEEN_LOOKS = 0.2

---@param desk stackfsm.Desk
---@param args table Those of `stackfsm debug`.
---@return { serve: fun(self, seconds: number), close: fun() } # Like a listener.
return function(desk, args)
  local agent = debugger.start { name = args.file:match("[^/\\]*$"), link = link_to(desk) }
  local session = new_session(args, { keep = false })
  function session.on_note(...) agent:note(session.machine, ...) end
  function desk.on_stub(name, value)
    return session:try_input { kind = "stub", name = name, value = value, frame = session.frame.frame, line = 0 }
  end
  function desk.story() return session:story() end
  session:start()

  local due, looked = terminal.clock(), 0
  local function serve(_, seconds)
    terminal.sleep(math.min(seconds, due - terminal.clock()))
    if terminal.clock() < due then return end
    -- After a stall it goes on from there, and does not rush to catch up.
    due = math.max(due + args.dt, terminal.clock() - args.dt)
    if due - looked >= SECONDS_BETWEEN_LOOKS then
      looked = due
      session:reload_if_edited()
    end
    -- The start is not to be missed while the browser opens.
    if agent:update(args.dt) and desk.has_page and desk.watch and desk.watch.scene then session:step() end
  end
  return { serve = serve, close = function() agent:stop() end }
end
