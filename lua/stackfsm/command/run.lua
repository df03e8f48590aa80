-- `stackfsm run`: runs a chart with no game, and shows what it does.
local failure = require "stackfsm.command.failure"
local files = require "stackfsm.command.files"
local json = require "dkjson"
local new_session = require "stackfsm.command.session"
local options = require "stackfsm.command.options"
local terminal = require "stackfsm.terminal"
local text = require "stackfsm.text"
local trace = require "stackfsm.trace"

local DEFAULT_FRAMES, FRAMES_AFTER_INPUT = 600, 120
local SECONDS_BETWEEN_LOOKS, SECONDS_BETWEEN_FLUSHES = 0.2, 2

local KEY_ORDER = {
  "frame", "time", "stack", "below", "states", "covered", "kept", "where", "vars", "notices",
  "kind", "name", "value", "left", "scenario", "ready_made", "command", "by", "place",
  "trigger", "number", "text", "on", "guard", "action", "file", "line", "label", "source",
}

local function write_line(line) failure.unless(io.write(line, "\n")) end

local function json_line(frame)
  local vars = setmetatable({}, { __jsontype = "object", __jsonorder = text.sorted_keys(frame.vars) })
  local line = { vars = vars }
  for name, value in pairs(frame.vars) do vars[name] = value end
  for key, value in pairs(frame) do line[key] = line[key] or value end
  return text.valid_json(json.encode(line, { keyorder = KEY_ORDER }))
end

local function summary(session)
  local frame, chart, vars = session.frame, session.recorder.model, {}
  for index, var in ipairs(chart.chart.vars) do
    local value = text.value(session.recorder.vars[var.name]):gsub('^"<nil>"$', "nil")
    vars[index] = text.printable(var.name) .. " = " .. value
  end
  return ("%s after %s (%s s) in %s%s"):format(session:is_over() and "Done" or "Stopped",
    text.counted(frame.frame, "frame"), text.number(math.floor(frame.time * 100 + 0.5) / 100),
    trace.stack_text(frame, chart), vars[1] and ", with " .. table.concat(vars, ", ") or "")
end

local function run_at_once(session, args)
  local last_input = session.inputs[#session.inputs]
  local frames = args.frames or math.max(DEFAULT_FRAMES, last_input and last_input.frame + FRAMES_AFTER_INPUT or 0)
  while session.frame.frame < frames and not (session.fault or session:is_over() or terminal.interrupted()) do
    session:step()
  end
end

-- Faults and final states do not end this, since the next edit may mend them.
local function run_in_real_time(session, args, lines)
  local due = terminal.clock()
  local looked, flushed = due, due
  while session.frame.frame < (args.frames or math.huge) and not terminal.interrupted() do
    io.stdout:flush()
    -- After a stall it goes on from there, and does not rush to catch up.
    due = math.max(due + args.dt, terminal.clock() - args.dt)
    terminal.sleep(math.min(due - terminal.clock(), 3600))
    if due - looked >= SECONDS_BETWEEN_LOOKS then
      looked = due
      session:reload_if_edited()
    end
    session:step()
    if due - flushed >= SECONDS_BETWEEN_FLUSHES then
      flushed = due
      lines:flush()
    end
  end
end

---@type stackfsm.Subcommand
return {
  summary = "Run a chart with no game, and show what it does and why.",

  declare = function(command)
    command:argument("file", "A chart (.lua).")
    command:option("--frames", "How many to run. Default: 600, or 120 past the last input."):argname "N"
      :convert(options.whole_number("--frames"))
    options.declare_session(command)
    command:flag("--watch", "Run in real time until Ctrl-C, and reload the chart whenever it is saved.")
    command:flag("--json", "Print a line of JSON for each frame in which anything changed.")
    command:option("--html", "Write a page to explore the run in, and print only the summary."):argname "OUT"
  end,

  run = function(args)
    if args.html then
      files.check_output(args.html, { args.file, args.input or args.file, args.context })
      files.check_writable(args.html)
    end
    local lines = trace.new(write_line, args.watch)
    local session ---@type stackfsm.RunSession
    local function show(frame)
      if args.json then
        if frame.frame == 0 or frame.notices[1] or next(frame.vars) then write_line(json_line(frame)) end
      elseif args.watch or not args.html then
        lines:add(frame, session.recorder.model)
      end
    end
    session = new_session(args, { on_frame = show, keep = args.html ~= nil })

    terminal.catch_interrupt()
    session:start()
    if args.watch then run_in_real_time(session, args, lines) else run_at_once(session, args) end
    lines:flush()
    if not args.json then write_line(summary(session)) end
    if session.fault then failure.report(session.fault) end
    if args.html then files.write(args.html, failure.on_error(session.recorder.html, session.recorder)) end
    return session.fault and 1 or 0
  end,
}
