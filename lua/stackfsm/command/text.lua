-- `stackfsm text`: lists a story's words for translators, or brings their file up to date.
local failure = require "stackfsm.command.failure"
local files = require "stackfsm.command.files"
local novel = require "stackfsm.novel"
local text = require "stackfsm.text"
local translation = require "stackfsm.translation"

---@param path string
---@return stackfsm.TranslationFile?
local function read_old(path)
  local file, _, code = io.open(path, "rb")
  -- A pipe or a terminal cannot seek, and must not be read.
  local is_empty = file and (file:seek("end") or 0) == 0
  if file then file:close() end
  if is_empty or code == files.NO_SUCH_FILE then return nil end
  local old, problem = translation.read(path)
  return failure.unless(old, ("%s; it is left as it is"):format(problem))
end

---@type stackfsm.Subcommand
return {
  summary = "List a story's lines, choices and speakers for translators.",

  declare = function(command)
    command:argument("story", "A scenario (.ks), or a chart (.lua) that has the novel's states.")
    command:option("-o --output", "Write to this file, keeping the translations that it has."):argname "FILE"
    files.declare_trust(command)
  end,

  run = function(args)
    if args.output then files.check_output(args.output, { args.story }) end
    local chart = failure.unless(files.load(args.story, args.trust, { lenient = true }))
    local lines = failure.on_error(function() return novel.lines(chart:new()) end)
    local file = translation.update(lines, args.output and read_old(args.output))
    if not args.output then
      failure.unless(io.write(translation.encode(file)))
      return 0
    end
    files.write(args.output, translation.encode(file))
    local missing, stale = translation.count(file)
    files.print_aside(("%s: %s, %d to translate, %d stale, %d no longer used"):format(args.output,
      text.counted(#file.lines, "line"), missing, stale, #(file.unused or {})))
    return 0
  end,
}
