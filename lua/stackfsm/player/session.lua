-- One sitting with a story: runs its frames, and does what the reader's keys ask.
local novel = require "stackfsm.novel"
local search = require "stackfsm.search"
local store = require "stackfsm.player.store"
local terminal = require "stackfsm.terminal"

local HELP = [[
Enter goes on, and a number chooses.
b: back   h: history   f: skip read text
s: save   l: load      q: quit   ?: help]]
local FRAME = 1 / 60
local AT_ONCE = 1e9 -- seconds: enough for any text or pause
local HISTORY_SHOWN = 20

---@class stackfsm.Session
---@field chart stackfsm.Chart
---@field machine stackfsm.Machine
---@field loops stackfsm.LoopFinder
---@field screen stackfsm.Screen
---@field input "keys"|"lines"|"none"
---@field planned integer[] Choices to make without asking.
---@field seeds? table<integer, integer> For the generator, just before the first of those, the second, and so on.
---@field package planned_count? integer How many of them have been made.
---@field answers string[] Texts to give without asking.
---@field passed_over table<string, integer> How often each tag was, that the player does not know.
---@field save_path string
---@field store_memory fun()? Writes the read marks and `sf.` variables.
---@field rushing boolean? Shows everything up to the next wait at once.
---@field early_key string? A command that was pressed while text was typing, and is done at the next wait.
---@field over boolean?
---@field problem string? What ended it, if the story or a planned choice was at fault.
local Session = {}
Session.__index = Session

---An error of the library's, without the chart and state, which mean nothing to a reader.
---@param problem any
---@return string
local function for_reader(problem)
  return (tostring(problem):gsub("^[^\n]-chart '[^\n]-': ", ""):gsub("chart '[^\n']*': ", ""))
end

---@param fields stackfsm.Session
---@return stackfsm.Session
function Session.new(fields) return setmetatable(fields, Session) end

---@param message string
function Session:note(message) self.screen:announce("note", message) end

---@param message string
function Session:complain(message) self.screen:announce("problem", message) end

---@return boolean?, string?
function Session:load()
  local save, problem = store.read(self.save_path)
  if not save then return nil, problem end
  local restored, refusal = pcall(self.machine.restore, self.machine, save)
  if not restored then return nil, self.save_path .. ": " .. for_reader(refusal) end
  local place = self.machine:where()
  if place and place.moved then
    self:note(("The saved line is no longer in the story. Going on at %s:%d."):format(place.file, place.line))
  end
  return true
end

---Only a save that this story can open is replaced without a copy.
---@return boolean?, string?
function Session:save()
  local made, save = pcall(self.machine.save, self.machine)
  if not made then return nil, for_reader(save) end
  if store.exists(self.save_path) then
    local old = store.read(self.save_path)
    if not (old and pcall(self.chart.restore, self.chart, old)) then
      local copy, problem = store.back_up(self.save_path)
      if not copy then return nil, problem end
      self:note(("%s was no save of this story. It is kept as %s"):format(self.save_path, copy))
    end
  end
  return store.write(self.save_path, save)
end

-- What each key does. All of them print something, so the page is shown again afterwards.
local COMMANDS = {
  ["?"] = function(self) self:note(HELP) end,
  b = function(self) self:note(novel.back(self.machine) and "Back." or "This is as far back as it goes.") end,
  s = function(self)
    local saved, problem = self:save()
    if not saved then return self:complain("Not saved. " .. problem) end
    self:note("Saved in " .. self.save_path)
    self.store_memory()
  end,
  l = function(self)
    local loaded, problem = self:load()
    if loaded then return self:note("Loaded.") end
    self:complain("Not loaded. " .. problem)
  end,
  h = function(self)
    local backlog = novel.backlog(self.machine)
    self:note("History:")
    for index = math.max(1, #backlog - HISTORY_SHOWN + 1), #backlog do
      local entry = backlog[index]
      local speaker = entry.speaker and entry.speaker .. ": " or ""
      self.screen:paragraph(nil, entry.choice and "  > " or "  | ", speaker .. entry.text)
    end
  end,
}

---A key or a line, "" for Enter; "q" once the input has ended.
---@param view stackfsm.View
---@return string
function Session:ask(view)
  local early = self.early_key
  self.early_key = nil
  self.loops:forget()
  if early then return early end
  if terminal.interrupted() then return "q" end
  if self.input == "lines" then
    io.flush()
    return (terminal.line() or "q"):match("^%s*(.-)%s*$"):lower()
  end
  local typed = ""
  while true do
    local mark = view.waiting == "choice" and "  > " .. typed or view.waiting == "line" and " ›" or " ▼"
    local key = (self.screen:with_mark(mark, terminal.key) or "q"):lower()
    if key == "\3" or key == "\4" then return "q" end
    if key == "\n" or key == "\r" or key == " " then return typed end
    if key:find("^%d$") then
      typed = typed .. key
      -- It needs no Enter once another digit could name no choice.
      if tonumber(typed) * 10 > #view.choices then return typed end
    elseif key == "\127" or key == "\b" then
      typed = ""
    elseif key:find("^[%l?]$") then
      return key
    end
  end
end

---@param view stackfsm.View
---@param number integer?
---@return boolean
function Session:choose(view, number)
  local choice = view.choices[number]
  if not choice then return false end
  self.screen:chosen(choice)
  self.loops:forget()
  -- A choice in a save may lead to a label that has since been taken out. The others can still be taken.
  local taken, problem = pcall(novel.choose, self.machine, number)
  if not taken and self.input == "none" then error(problem, 0) end
  if not taken then self:complain(for_reader(problem)) end
  return true
end

---@param view stackfsm.View
function Session:answer_unasked(view)
  if view.waiting ~= "choice" then return novel.click(self.machine) end
  local number = table.remove(self.planned, 1)
  self.planned_count = (self.planned_count or 0) + 1
  if self.seeds and self.seeds[self.planned_count] then search.seed(self.machine, self.seeds[self.planned_count]) end
  self.over = not self:choose(view, number)
  if not number then
    self:note("Out of choices: the story waits here for another in --choose.")
  elseif self.over then
    self.problem = ("there is no choice %d here, only 1 to %d"):format(number, #view.choices)
  end
end

---An empty line keeps the field's initial text, as does --auto once its answers have run out.
---@param view stackfsm.View
function Session:fill_field(view)
  local answer = table.remove(self.answers, 1)
  local is_asked = not answer and self.input ~= "none"
  if view.prompt then self.screen:paragraph(nil, "", view.prompt) end
  if is_asked then
    self.screen:ask_for_text(view.initial or "", self.input == "keys")
    answer = terminal.line()
    self.over = answer == nil
    if self.over then return end
    self.loops:forget()
  end
  answer = answer and answer:gsub("\r$", "")
  if answer == "" and is_asked then answer = nil end
  local taken, problem = pcall(novel.answer, self.machine, answer)
  if not taken and not is_asked then error(problem, 0) end
  if not taken then return self:complain(for_reader(problem)) end
  if not is_asked or self.input ~= "keys" then self.screen:chosen(answer or view.initial or "") end
end

---@param view stackfsm.View
---@return boolean
function Session:has_ended(view) return self.machine:done() or view.waiting == "stop" end

---@param view stackfsm.View
function Session:answer(view)
  if view.waiting == "input" then return self:fill_field(view) end
  if view.waiting == "choice" then self.screen:offer(view.choices) end
  if self.input == "none" or (view.waiting == "choice" and self.planned[1]) then return self:answer_unasked(view) end
  while true do
    local key = self:ask(view)
    if key == "q" then
      self.over = true
      return
    elseif COMMANDS[key] then
      COMMANDS[key](self)
      return self.screen:new_page()
    elseif view.waiting == "choice" then
      if self:choose(view, tonumber(key)) then return end
      if self.input == "lines" and key ~= "" then self:note(("Choose from 1 to %d."):format(#view.choices)) end
    elseif key == "" and self:has_ended(view) then
      self.over = true
      return
    elseif key == "" or key == "f" then
      novel.skip(self.machine, key == "f" and not self:has_ended(view))
      return novel.click(self.machine)
    end
  end
end

---Lets a moment pass, and returns how much of the story's time that was.
---@param view stackfsm.View
---@return number
function Session:pass_time(view)
  if self.input ~= "keys" or (self.rushing and view.waiting == "text") then return AT_ONCE end
  io.flush()
  local start = terminal.clock()
  local key = terminal.key(FRAME)
  if key then
    novel.skip(self.machine, false)
    key = key:lower()
    self.rushing, self.over = true, key == "q" or key == "\3" or key == "\4"
    if COMMANDS[key] or key == "f" and not view.skipping then self.early_key = key end
  end
  return key and AT_ONCE or terminal.clock() - start
end

---@param dt number
function Session:frame(dt)
  self.machine:update(dt)
  local view = novel.view(self.machine)
  self.screen:show(view)
  return view
end

---@param reason string
---@return string
function Session:dead_end(reason)
  local place = self.machine:where()
  return ("%sdead end: %s"):format(place and ("%s:%d: "):format(place.file, place.line) or "", reason)
end

---On a terminal the reader can watch a loop, and leave it. Elsewhere it would run unseen and without end.
---@param view stackfsm.View
function Session:refuse_endless_loop(view)
  if self.input == "keys" or view.waiting == "choice" or self:has_ended(view) then return end
  local reason = self.loops:look(self.machine)
  if reason then error(self:dead_end(reason), 0) end
end

function Session:play()
  if self.input ~= "none" and terminal.is_terminal("stdin") then self:note(HELP) end
  local dt, is_blank = 0, true
  while not self.over and not terminal.interrupted() do
    local view = self:frame(dt)
    self:refuse_endless_loop(view)
    dt, is_blank = 0, is_blank and view.number == 1 and view.text .. view.rest == "" and not view.choices[1]
    if view.dead_end then
      local message = self:dead_end("the story stops at a menu with no choice to offer")
      if self.input ~= "keys" then error(message, 0) end
      self:complain(message .. ". Enter leaves; b goes back.")
      self:answer(view)
    elseif self:has_ended(view) then
      if is_blank and self.passed_over.iscript then
        error(self:dead_end("the story has shown nothing, and its way on may be in a script that was passed over"), 0)
      end
      if is_blank then self:complain("This story has no text to show.") end
      self:note(self.input == "keys" and "The end. Enter leaves; b goes back." or "The end.")
      if self.input ~= "keys" then return end
      self:answer(view)
    elseif view.skipping or view.waiting == "text" or view.waiting == "time" then
      dt = self:pass_time(view)
    else
      self.rushing = false
      self:answer(view)
    end
  end
end

---Plays until the story ends or fails, or the reader leaves.
function Session:run()
  local finished, problem = pcall(self.play, self)
  if not finished then
    self.problem = for_reader(problem)
    self.screen:show(novel.view(self.machine))
  end
  self.screen:end_line()
  if self.store_memory then self.store_memory() end
end

return Session
