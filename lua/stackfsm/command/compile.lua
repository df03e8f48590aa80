-- `stackfsm compile`: writes a chart as a C source file and a header.
local compile = require "stackfsm.compile"
local failure = require "stackfsm.command.failure"
local files = require "stackfsm.command.files"
local options = require "stackfsm.command.options"
local source = require "stackfsm.source"

-- Only a file of ours is replaced, since guard.c is as likely a name for the game's own code.
local function check_replaceable(path)
  files.check_writable(path)
  local old = source.read(path) or ""
  if old ~= "" and source.lines(old)[1] ~= source.lines(compile.MARK)[1] then
    failure.raise(path .. ": `stackfsm compile` did not write this file, so it will not replace it")
  end
end

local function for_make(path) return (path:gsub("[ #]", "\\%0"):gsub("%$", "$$")) end

---@type stackfsm.Subcommand
return {
  summary = "Write a chart as C that needs only the core.",

  declare = function(command)
    command:argument("file", "A chart (.lua) of strings and plain data.")
    command:option("-o --output", "NAME.c. Beside it goes NAME.h, with NAME_chart."):argname "FILE":count(1)
    command:option("--depfile", "Also list the files that were read, for Make or Ninja."):argname "FILE"
    options.declare_chart(command)
  end,

  run = function(args)
    local folder, name = args.output:match("^(.-)([^/\\]*)%.c$")
    failure.unless(name and name:find("^[A-Za-z][A-Za-z0-9_.-]*$"),
      args.output .. ": the output's name must start with a letter, be made of a-z, 0-9, _, - and dots, and end in .c")
    failure.unless(not files.is_scenario(args.file),
      args.file .. ': compile a chart that plays this scenario, as in state "story" { scenario = "FILE.ks" }')
    local header_path = folder .. name .. ".h"
    check_replaceable(args.output)
    check_replaceable(header_path)

    local inputs = {}
    local function read(path)
      local bytes, problem = source.read(path)
      if bytes then inputs[#inputs + 1] = path end
      return bytes, problem
    end
    local chart = failure.unless(files.load(args.file, args.trust, { read = read, chart = args.chart }))
    local code, header = compile.to_c(chart, {
      prefix = name:gsub("[.-]", "_"), header = name .. ".h", folder = inputs[1]:match("^.*[/\\]"),
    })
    code = failure.unless(code, header)
    if args.depfile then
      files.check_output(args.depfile, inputs)
      for index, path in ipairs(inputs) do inputs[index] = for_make(path) end
      files.write(args.depfile, ("%s: %s\n"):format(for_make(args.output), table.concat(inputs, " ")))
    end
    files.write(header_path, header)
    files.write(args.output, code)
    return 0
  end,
}
