-- What `stackfsm debug` knows and does between the games and the page: which subject is shown, where to stop, and the
-- page's actions. It has no sockets and no clock.
local input = require "stackfsm.command.input"
local new_watch = require "stackfsm.debugger.watch"
local text = require "stackfsm.text"

---The machine or crowd that is shown. The choice outlives it and its game, to be found again by name.
---@class stackfsm.Subject
---@field game? stackfsm.DebuggedGame Nil once that has quit.
---@field game_name string
---@field id integer
---@field name string
---@field member? integer Its place in the crowd, when it was chosen.
---@field is_alone boolean Whether it had no namesake.
---@field is_reporting? boolean Whether the game has begun to report on this choice, and has not ended.
---@field is_gone? boolean

---@class stackfsm.Desk
---@field games stackfsm.DebuggedGame[]
---@field revision integer Goes up whenever there is something new for the page.
---@field watch? stackfsm.Watch
---@field on_stub? fun(name: string, value: any): string? Sets a stub's result, or says why not.
---@field story? fun(): table? The novel's view, when there is no game to draw it.
---@field package subject? stackfsm.Subject
---@field package choices integer How many were made. A game names the one that it reports on.
---@field package stops table<string, true> States and labels, by their scene's names for them.
---@field package stops_at_failure boolean
---@field has_page boolean
---@field package filter string
---@field package problem? { number: integer, text: string } The game's latest refusal.
local Desk = {}
Desk.__index = Desk

---@package
function Desk:game() return self.subject and self.subject.game end

-- With no page to resume it, nothing may stop the game.
---@package
function Desk:send_stops()
  local game, has_page = self:game(), self.has_page
  if game then game:order("stops", has_page and self.stops_at_failure, has_page and self.stops or {}) end
end

---@package
function Desk:choose(game, item, member, goes_on)
  local old, namesakes = self:game(), 0
  for _, other in ipairs(game.list) do namesakes = namesakes + (other.name == item.name and 1 or 0) end
  if old and old ~= game then
    old:order("watch")
    old:order("resume")
  end
  if self.subject and self.subject.name ~= item.name then self.stops = {} end
  self.subject = { game = game, game_name = game.name, id = item.id, name = item.name, is_alone = namesakes == 1 }
  self.choices, self.watch = self.choices + 1, goes_on and self.watch or new_watch()
  game:order("watch", self.choices, item.id, member)
  self:send_stops()
end

-- Shows the first subject there is; or the one that takes the place of a subject that is gone.
---@private
function Desk:choose_from(game)
  local old = self.subject
  if not old then return game.list[1] and self:choose(game, game.list[1]) end
  local has_restarted = not old.game and game.name == old.game_name
  if not has_restarted and not (old.game == game and old.is_gone and old.is_alone and not old.member) then return end
  local found
  for _, item in ipairs(game.list) do
    if item.name == old.name and (not found or item.id == old.id) then found = item end
  end
  if not found then return end
  self:choose(game, found, nil, not old.member)
  if old.member then return end
  self.watch.recording:note("remark", has_restarted and "the game started again" or "another took its place")
end

---@param game stackfsm.DebuggedGame
---@param report table
function Desk:receive(game, report)
  local subject = self:game() == game and self.subject
  self.revision = self.revision + 1
  if report.hello then
    table.insert(self.games, game)
    game:order("list", "")
  elseif report.list then
    game.list, game.total = report.list, report.total
    self:choose_from(game)
  elseif report.paused ~= nil then
    game.is_paused, game.reason = report.paused, report.reason
  elseif report.problem then
    self.problem = { number = self.revision, text = text.printable(report.problem) }
  elseif subject and report.watching then
    subject.is_reporting, subject.member = report.watching == self.choices, report.member
  elseif subject and subject.is_reporting and report.gone then
    subject.is_reporting, subject.is_gone = false, true
  elseif subject and subject.is_reporting then
    self.watch:receive(report)
  end
end

---@param game stackfsm.DebuggedGame One whose connection has closed.
function Desk:forget(game)
  for index = #self.games, 1, -1 do
    if self.games[index] == game then table.remove(self.games, index) end
  end
  if self:game() == game then self.subject.game = nil end
  self.revision = self.revision + 1
end

---Asks each game for its machines and crowds.
function Desk:refresh_lists()
  for _, game in ipairs(self.games) do game:order("list", self.filter) end
end

---A game goes through all its machines to list them, so one that has many is asked less often.
---@return number
function Desk:seconds_between_lists()
  local seconds = 1
  for _, game in ipairs(self.games) do seconds = math.max(seconds, math.min(game.total / 200, 10)) end
  return seconds
end

---@param has_page boolean Whether a browser has been heard from lately.
function Desk:set_has_page(has_page)
  if has_page == self.has_page then return end
  self.has_page = has_page
  self:send_stops()
  for _, game in ipairs(has_page and {} or self.games) do game:order("resume") end
end

---@private
function Desk:games_for_page()
  local games, subject = {}, self.subject
  for index, game in ipairs(self.games) do
    local list = {}
    for place, item in ipairs(game.list) do
      local is_shown = subject ~= nil and subject.game == game and subject.id == item.id
      local state = is_shown and self.watch.recording.last.states[1] or item.state
      list[place] = {
        id = item.id, name = text.printable(item.name), members = item.members, is_shown = is_shown,
        state = state and text.printable(state),
      }
    end
    games[index] = { name = text.printable(game.name), list = list, total = game.total }
  end
  return games
end

---All that the page shows, less the frames that it has.
---@param poll { version: integer?, after: integer? }
---@return table
function Desk:update_for(poll)
  local update = self.watch and self.watch:update_for(poll.version, poll.after) or {}
  local subject, game, stops = self.subject, self:game(), {}
  for node, name in ipairs(next(self.stops) and self.watch.scene and self.watch.scene.stop_names or {}) do
    if self.stops[name] then stops[#stops + 1] = node end
  end
  update.revision, update.games, update.stops = self.revision, self:games_for_page(), stops
  update.stops_at_failure, update.problem = self.stops_at_failure, self.problem
  update.story = self.story and self.story()
  update.status = not subject and (self.games[1] and "empty" or "waiting") or not game and "quit"
    or game.is_paused and "paused" or "running"
  update.is_gone, update.member = subject and subject.is_gone, subject and subject.member
  update.reason = game and game.reason and text.printable(game.reason)
  return update
end

-- Each of the page's actions is given the desk and the action's fields, and returns why it cannot be done.
local ACTIONS = {}

function ACTIONS.show(self, action)
  local game = self.games[action.game]
  for _, item in ipairs(game and game.list or {}) do
    if item.id == action.id then return self:choose(game, item) end
  end
  return "that one is gone"
end

function ACTIONS.filter(self, action)
  self.filter = tostring(action.text)
  self:refresh_lists()
end

function ACTIONS.stop_at_failure(self, action)
  self.stops_at_failure = action.wanted == true
  self:send_stops()
end

-- These are also given the shown subject's game and scene.
local SUBJECT_ACTIONS = {}

for _, verb in ipairs { "pause", "resume", "step", "ask" } do
  SUBJECT_ACTIONS[verb] = function(_, _, game) game:order(verb) end
end

function SUBJECT_ACTIONS.follow(self, action, game, scene)
  local state = scene.model.chart.states[action.node]
  if not state and type(action.place) ~= "number" then return "choose a member by its number or its state" end
  self:choose(game, self.subject, state and state.name or action.place)
end

function SUBJECT_ACTIONS.stop(self, action, _, scene)
  local name = scene.stop_names[action.node]
  if not name then return "only a state or a label can be stopped at" end
  self.stops[name] = not self.stops[name] or nil
  self:send_stops()
end

local TOO_LONG = "that is too long, or the game is not reading"

function SUBJECT_ACTIONS.set(_, action, game, scene)
  local var = scene.vars[action.var]
  if not var then return "there is no such variable" end
  return not game:order("set", var.name, action.value) and TOO_LONG or nil
end

function SUBJECT_ACTIONS.send(self, action, game, scene)
  local ok, item = true, { kind = "send", name = scene.model.chart.events[action.event] }
  if not item.name then ok, item = pcall(input.parse, tostring(action.line)) end
  if not ok then return tostring(item) end
  if item.kind ~= "stub" then return not game:order(item.kind, item.name, item.value) and TOO_LONG or nil end
  if not self.on_stub then return "a game's functions are its own; only `stackfsm debug FILE` has stubs" end
  return self.on_stub(item.name, item.value)
end

---@param action table As the page sent it.
---@return string? problem
function Desk:act(action)
  self.revision = self.revision + 1
  if ACTIONS[action.verb] then return ACTIONS[action.verb](self, action) end
  if not SUBJECT_ACTIONS[action.verb] then return "there is no such action" end
  if not (self:game() and self.watch.scene) then return "no game is connected" end
  return SUBJECT_ACTIONS[action.verb](self, action, self:game(), self.watch.scene)
end

---@return stackfsm.Desk
return function()
  return setmetatable({
    games = {}, revision = 0, choices = 0, stops = {}, stops_at_failure = true, has_page = false, filter = "",
  }, Desk)
end
