-- `stackfsm play`: a terminal player for scenarios.
local LoopFinder = require "stackfsm.player.loops"
local Screen = require "stackfsm.player.screen"
local Session = require "stackfsm.player.session"
local failure = require "stackfsm.command.failure"
local files = require "stackfsm.command.files"
local novel = require "stackfsm.novel"
local read_replay = require "stackfsm.player.replay"
local store = require "stackfsm.player.store"
local story = require "stackfsm.story"
local terminal = require "stackfsm.terminal"
local text = require "stackfsm.text"
local translation = require "stackfsm.translation"

local ERRORS_SHOWN = 5
local WIDEST = 80
local MARGIN = 5 -- for the mark that asks for a key, and punctuation that hangs

local play = { summary = "Play a scenario in the terminal." }

local function choice_list(list)
  local numbers = {}
  for item in (list .. ","):gmatch("%s*(.-)%s*,") do
    if not item:find("^[1-9]%d?%d?%d?$") then
      return nil, ("--choose takes numbers like 1,2,1, not '%s'"):format(list)
    end
    numbers[#numbers + 1] = tonumber(item)
  end
  return numbers
end

local function at_least(lowest, option)
  return function(given)
    local number = tonumber(given)
    if number and number >= lowest then return number end
    return nil, ("%s takes a number from %d up, not '%s'"):format(option, lowest, given)
  end
end

local function whole_number(given)
  if given:find("^%d+$") and #given < 16 then return tonumber(given) end
  return nil, ("--seed takes a whole number, not '%s'"):format(given)
end

function play.declare(command)
  command:argument("story", "A scenario file (.ks).")
  command:flag("--auto", "Play without input, to an ending, a dead end, or the last of the choices.")
  command:option("--choose", "The choices to make, such as 1,2,1."):argname("<list>"):convert(choice_list)
  command:option("--replay", "The choices and seeds of a way that `stackfsm explore` found."):argname("<file>")
  command:option("--answer", "The text for a field; give it once for each."):argname("<text>"):count "*"
  command:option("--seed", "For the story's random numbers."):argname("<number>"):convert(whole_number)
  command:option("--language", "A translation, as `stackfsm text` writes it."):argname("<file>")
  command:option("--save", "The save file. Default: the story's name with .save added."):argname("<file>")
  command:flag("--load", "Start from the save.")
  command:option("--speed", "Characters a second; 0 shows text at once.", "40"):convert(at_least(0, "--speed"))
  command:option("--width", "Columns of text. Default: the terminal's, up to 80."):convert(at_least(10, "--width"))
end

local function summary_of(passed_over)
  local names, total = text.sorted_keys(passed_over), 0
  for index, name in ipairs(names) do
    total = total + passed_over[name]
    names[index] = ("%s (%d)"):format(name, passed_over[name])
  end
  return ("Passed over %s that this player does not know: %s"):format(text.counted(total, "tag"),
    table.concat(names, ", "))
end

---The engines meet a mistake only when a story comes to it, so published stories have them, and play all the same.
local function list_errors(chart)
  local count = 0
  for _, finding in ipairs(chart:describe().states[1].scenario.findings) do
    count = count + (finding.level == "error" and 1 or 0)
    if finding.level == "error" and count <= ERRORS_SHOWN then
      failure.report(("%s:%d: %s"):format(finding.file, finding.line, finding.message))
    end
  end
  if count == 0 then return end
  failure.report(("the story has %s, which `stackfsm check` lists; playing as far as it goes"):format(
    text.counted(count, "error")))
end

local function use_language(machine, path)
  failure.unless(translation.apply(machine, failure.unless(translation.read(path)), path))
  local count = 0
  for _, line in ipairs(novel.lines(machine)) do count = count + (line.usable == false and 1 or 0) end
  if count == 0 then return end
  failure.report(("%s: the tags of %s are wrong, so the original is shown; `stackfsm check --language` lists them")
    :format(path, text.counted(count, "line")))
end

---Loads the read marks and `sf.` variables, and returns a function that stores them.
local function open_memory(session)
  local path = session.save_path .. ".memory"
  local memory, problem = store.read(path)
  if memory then
    local remembered, refusal = pcall(novel.remember, session.machine, memory)
    if not remembered then problem = path .. ": " .. tostring(refusal) end
  end
  local is_unreadable = problem and store.exists(path)
  if is_unreadable then
    session:complain(problem .. ". It is left as it is, and this reading will not be remembered.")
  end
  return function()
    if is_unreadable then return end
    local stored, reason = store.write(path, novel.memory(session.machine))
    if not stored then session:complain("What you have read is not remembered. " .. reason) end
  end
end

function play.run(args)
  local on_terminal = terminal.is_terminal("stdout") and os.getenv("TERM") ~= "dumb"
  local function columns()
    return math.floor(args.width or math.max(math.min((terminal.width() or math.huge) - MARGIN, WIDEST), 2))
  end
  local screen = Screen.new(columns, on_terminal and (os.getenv("NO_COLOR") or "") == "")
  local passed_over = {}
  local chart = failure.unless(story.chart(args.story, {
    lenient = true,
    -- Even text that is shown at once takes a frame, so that the screen sees each speaker.
    speed = args.speed > 0 and args.speed or 1e9,
    on_tag = function(name) passed_over[name] = (passed_over[name] or 0) + 1 end,
    on_title = function(title) screen:announce("title", title) end,
  }))
  list_errors(chart)
  local planned, seeds = args.choose or {}, {}
  if args.replay then planned, seeds = read_replay(args.replay) end
  local session = Session.new {
    chart = chart,
    loops = LoopFinder.new(chart),
    machine = chart:new { seed = seeds[0] or args.seed or not args.auto and os.time() or nil },
    screen = screen,
    input = args.auto and "none" or on_terminal and terminal.is_terminal("stdin") and "keys" or "lines",
    planned = planned,
    seeds = seeds,
    answers = args.answer,
    passed_over = passed_over,
    save_path = args.save or args.story .. ".save",
  }
  if not args.auto then files.check_output(session.save_path, { args.story }) end
  if args.language then use_language(session.machine, args.language) end
  -- The option outranks the speed that was remembered.
  local speed = session.machine.vars["sf.text_speed"]
  if not args.auto then session.store_memory = open_memory(session) end
  session.machine.vars["sf.text_speed"] = speed
  if args.load then failure.unless(session:load()) end

  -- However the sitting ends, its memory is stored and the terminal is left as it was found.
  if not args.auto then terminal.catch_endings() end
  session:run()
  local signal = terminal.interrupted()
  if signal then os.exit(128 + signal) end
  if next(passed_over) then session:note(summary_of(passed_over)) end
  if session.problem then failure.raise(session.problem) end
  return 0
end

return play
