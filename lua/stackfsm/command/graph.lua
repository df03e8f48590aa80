-- `stackfsm graph`: draws a chart, or the map of a scenario.
local failure = require "stackfsm.command.failure"
local files = require "stackfsm.command.files"
local options = require "stackfsm.command.options"

local FORMAT_OF_ENDING = { svg = "svg", mmd = "mermaid", mermaid = "mermaid" }

---@type stackfsm.Subcommand
return {
  summary = "Draw a chart, or the labels and choices of a scenario.",

  declare = function(command)
    command:argument("file", "A chart (.lua) or a scenario (.ks).")
    command:option("--format", "Default: as the output's name suggests, else dot."):choices { "dot", "mermaid", "svg" }
    command:option("-o --output", "Write to this file, instead of standard output."):argname "FILE"
    command:option("--scenario", "Draw the scenario that this state of the chart plays."):argname "STATE"
    options.declare_chart(command)
  end,

  run = function(args)
    if args.output then files.check_output(args.output, { args.file }) end
    local chart = failure.unless(files.load(args.file, args.trust, { chart = args.chart }))
    local format = args.format or FORMAT_OF_ENDING[(args.output or ""):lower():match("%.(%w+)$")]
    local scenario = args.scenario or files.is_scenario(args.file) or nil
    local drawing = failure.on_error(chart.graph, chart, format, { scenario = scenario })
    if args.output then files.write(args.output, drawing) else failure.unless(io.write(drawing)) end
    return 0
  end,
}
