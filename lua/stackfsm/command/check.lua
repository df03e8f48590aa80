-- `stackfsm check`: lists the errors and likely mistakes of charts and scenarios.
local files = require "stackfsm.command.files"
local findings = require "stackfsm.check.findings"
local json = require "dkjson"
local options = require "stackfsm.command.options"
local text = require "stackfsm.text"
local translation = require "stackfsm.translation"

local KEY_ORDER = { "file", "line", "level", "code", "state", "message" }

local function write_line(line) io.write(line, "\n") end

local function error_finding(path, message)
  message = message:gsub("\nstack traceback:.*", "")
  local file, line, rest = message:match("^([^\n]-):(%d+): (.*)")
  if not file and message:sub(1, #path + 2) == path .. ": " then rest = message:sub(#path + 3) end
  return findings.new("error", "load", { file = file or path, line = tonumber(line) }, rest or message)
end

local function with_translations(chart, args)
  local list = chart:check { crowd = args.crowd }
  for _, path in ipairs(args.language) do
    local found, problem = translation.check(chart, path)
    for _, finding in ipairs(found or { error_finding(path, problem) }) do list[#list + 1] = finding end
  end
  return list
end

-- Charts that share a base or a part share its mistakes, which only the first of them reports.
local function findings_in_all(charts, args)
  local list, first_in = {}, {}
  for _, name in ipairs(text.sorted_keys(charts)) do
    for _, finding in ipairs(with_translations(charts[name], args)) do
      local place = table.concat({ finding.file, finding.line, finding.code }, "\n")
      first_in[place] = first_in[place] or name
      list[#list + 1] = first_in[place] == name and finding or nil
    end
  end
  return list
end

local function findings_of(path, args)
  local list = {}
  local function report(message) list[#list + 1] = error_finding(path, message) end
  local charts, problem = files.load_all(path, args.trust, { report = report, lenient = true })
  if charts and args.chart and not files.is_scenario(path) then
    if not charts[args.chart] then problem = ("there is no chart '%s' here"):format(args.chart) end
    charts = charts[args.chart] and { charts[args.chart] }
  end
  if charts then return findings_in_all(charts, args) end
  if #list == 0 then report(tostring(problem)) end
  return findings.sorted(list)
end

local function line_of(finding)
  local place = finding.line > 0 and finding.file .. ":" .. finding.line or finding.file
  -- An error in a string goes on with the string, and a line that points into it.
  local message = finding.level == "error" and text.printable_lines(finding.message) or text.printable(finding.message)
  return ("%s: %s: %s"):format(text.printable(place), finding.level, message)
end

---@type stackfsm.Subcommand
return {
  summary = "Find mistakes in charts and scenarios without running them.",

  declare = function(command)
    command:argument("files", "Charts (.lua) and scenarios (.ks)."):args "+"
    command:option("--language", "Also check this translation of the story."):argname("FILE"):count "*"
    command:flag("--strict", "Exit with 1 for warnings too.")
    command:flag("--crowd", "Also note the states in which a crowd's members run one by one.")
    command:flag("--json", "Print the findings as a JSON array.")
    options.declare_chart(command)
  end,

  run = function(args)
    local all, seen, counts = {}, {}, { error = 0, warning = 0, note = 0 }
    for _, path in ipairs(args.files) do
      for _, finding in ipairs(findings_of(path, args)) do
        -- Scenarios reach one another, so a fault may be found from several of the files.
        local line = line_of(finding)
        if not seen[line] then
          seen[line], counts[finding.level], all[#all + 1] = true, counts[finding.level] + 1, finding
          if not args.json then write_line(line) end
        end
      end
    end
    if args.json then
      write_line(text.valid_json(json.encode(all, { indent = true, keyorder = KEY_ORDER })))
    else
      write_line(("%s: %s, %s"):format(text.counted(#args.files, "file"), text.counted(counts.error, "error"),
        text.counted(counts.warning, "warning")))
    end
    return (counts.error > 0 or args.strict and counts.warning > 0) and 1 or 0
  end,
}
