-- `stackfsm explore`: plays every way through a chart or a story, and tells what can go wrong.
local explore = require "stackfsm.explore"
local failure = require "stackfsm.command.failure"
local files = require "stackfsm.command.files"
local input = require "stackfsm.command.input"
local json = require "dkjson"
local new_stubs = require "stackfsm.command.stubs"
local options = require "stackfsm.command.options"
local page = require "stackfsm.explore.page"
local terminal = require "stackfsm.terminal"
local text = require "stackfsm.text"
local watchdog = require "stackfsm.watchdog"

local KEY_ORDER = {
  "complete", "reason", "situations", "seconds", "values", "findings", "unreached", "notes",
  "kind", "file", "line", "last", "message", "states", "vars", "way", "frames", "replay", "command",
  "frame", "time", "number", "state", "text", "triggers", "lines", "labels", "endings", "goals",
}

local function positive(option)
  return function(written)
    local number = tonumber(written)
    return number and number > 0 and number < 1e9 and number or nil,
      ("%s takes a positive number, not '%s'"):format(option, written)
  end
end

-- `NAME=1,2,3`, whose values are written as in an input file. Bare words are text.
local function named_values(written)
  local name, list = written:match("^%s*(.-)%s*=(.*%S)")
  if not name then return nil, ("--values takes a name and values, such as dist=1,50, not '%s'"):format(written) end
  local ok, parsed = pcall(input.parse, "list {" .. list .. "}")
  if ok then return { name = name, values = parsed.value } end
  local words = {}
  for word in list:gmatch("[^,]+") do words[#words + 1] = word:match("^%s*(.-)%s*$") end
  return { name = name, values = words }
end

local function listed_values(args, chart)
  local listed, defaults = {}, {}
  for _, var in ipairs(args.fix[1] and chart:describe().vars or {}) do defaults[var.name] = var.default end
  for _, name in ipairs(args.fix) do
    if defaults[name] == nil then failure.raise(("--fix: there is no variable '%s'"):format(name)) end
    listed[name] = defaults[name]
  end
  for _, item in ipairs(args.values) do listed[item.name] = item.values end
  return listed
end

-- The stubs that the context has no function for.
local function stand_ins_of(stubs, chart)
  local own, stand_ins = {}, { stubs = stubs, names = {}, import_count = 0 }
  for name in pairs(stubs.context) do own[name] = true end
  stubs:suit(chart)
  for name in pairs(stubs.context) do stand_ins.names[#stand_ins.names + 1] = not own[name] and name or nil end
  for _, imported in ipairs(chart.chart.functions) do
    local name = imported.name
    if stubs:stands_in_for(name) and (stubs.context[name] == nil or not own[name] and rawget(stubs.context, name)) then
      stand_ins.import_count = stand_ins.import_count + 1
      stand_ins.names[#stand_ins.names + 1] = stubs.context[name] == nil and name or nil
    end
  end
  table.sort(stand_ins.names)
  return stand_ins
end

local function progress_line()
  local started, is_shown = terminal.clock(), terminal.is_terminal("stdout")
  return function(situations)
    watchdog.feed()
    if is_shown and terminal.clock() - started > 0.5 then
      io.stderr:write(("\r%d situations, %d s"):format(situations, math.floor(terminal.clock() - started)))
    end
    return not terminal.interrupted()
  end, function()
    if is_shown then io.stderr:write("\r", (" "):rep(40), "\r") end
  end
end

local function quoted(word) return word:find("^[%w_./-]+$") and word or "'" .. word:gsub("'", "'\\''") .. "'" end

local function replay_command(args, path, finding)
  if not finding.frames then return ("stackfsm play %s --auto --replay %s"):format(quoted(args.file), quoted(path)) end
  local words = { "stackfsm run", quoted(args.file), "--input", quoted(path), "--frames", finding.frames }
  for _, option in ipairs { "chart", "context" } do
    words[#words + 1] = args[option] and ("--%s %s"):format(option, quoted(args[option])) or nil
  end
  words[#words + 1] = args.dt ~= 1 / 60 and ("--dt %.17g"):format(args.dt) or nil
  words[#words + 1] = args.trust and "--trust" or nil
  return table.concat(words, " ")
end

local function write_replays(args, result)
  local counts = {}
  for _, finding in ipairs(result.findings) do
    if finding.replay then
      counts[finding.kind] = (counts[finding.kind] or 0) + 1
      local path = ("%s/%s-%d.input"):format(args.out:gsub("[/\\]+$", ""), finding.kind, counts[finding.kind])
      files.write(path, ("# %s\n%s"):format(text.printable(finding.message:match("[^\n]*")), finding.replay))
      finding.command = replay_command(args, path, finding)
    end
  end
end

local function json_of(result)
  local function object(map)
    return setmetatable(map, { __jsontype = "object", __jsonorder = text.sorted_keys(map) })
  end
  object(result.values)
  for _, finding in ipairs(result.findings) do finding.vars = finding.vars and object(finding.vars) end
  return text.valid_json(json.encode(result, { indent = true, keyorder = KEY_ORDER }))
end

---@type stackfsm.Subcommand
return {
  summary = "Play every way through a chart or a story, to find failures, traps and dead ends.",

  declare = function(command)
    command:argument("file", "A chart (.lua) or a scenario (.ks).")
    command:option("--goal", "A state, tag or label that must stay within reach."):argname "NAME":count "*"
    command:option("--never", "A condition that must never hold."):argname "EXPR":count "*"
    command:option("--values", "What to try for a variable, an event's field or a stub, such as hit.damage=5,50.")
      :argname "NAME=LIST":count "*":convert(named_values)
    command:option("--fix", "A variable that the host never writes."):argname "NAME":count "*"
    command:option("--event", "Send only these events."):argname "NAME":count "*"
    command:option("--seconds", "The most processor time to take.", "10"):argname "N":convert(positive("--seconds"))
    command:option("--memory", "About the most megabytes to take.", "256"):argname "MB":convert(positive("--memory"))
    command:option("--out", "Write a replay of each finding in this folder."):argname "DIR"
    command:option("--html", "Write a page with the report, and what was never reached on the diagram."):argname "OUT"
    command:flag("--json", "Print the report as JSON.")
    options.declare_game(command)
  end,

  run = function(args)
    if args.html then
      files.check_output(args.html, { args.file, args.context })
      files.check_writable(args.html)
    end
    if args.out then failure.unless(terminal.make_folder(args.out)) end
    local function ignore() end
    local stubs = new_stubs(ignore, args.context and files.load_context(args.context) or {})
    local loading = files.is_scenario(args.file) and { speed = 0, lenient = true }
      or { functions = stubs.functions, chart = args.chart }
    local chart = failure.unless(files.load(args.file, args.trust, loading, ignore))

    local progress, clear_progress = progress_line()
    terminal.catch_interrupt()
    local result = failure.on_error(explore, chart, {
      goals = args.goal, never = args.never, values = listed_values(args, chart), events = args.event[1] and args.event,
      context = stubs.context, dt = args.dt, seconds = args.seconds, memory = args.memory, progress = progress,
    }, { stand_ins = function(linked) return stand_ins_of(stubs, linked) end, guard = watchdog.pcall })
    clear_progress()

    if args.out then write_replays(args, result) end
    failure.unless(io.write(args.json and json_of(result) or tostring(result), "\n"))
    if args.html then files.write(args.html, failure.on_error(page, chart, result, files.is_scenario(args.file))) end
    return result.findings[1] and 1 or 0
  end,
}
