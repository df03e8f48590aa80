-- `stackfsm check`: lists the errors and likely mistakes of charts and scenarios.
local files = require "stackfsm.command.files"
local findings = require "stackfsm.check.findings"
local json = require "dkjson"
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

local function findings_of(path, args)
  local list = {}
  local function report(message) list[#list + 1] = error_finding(path, message) end
  local chart, problem = files.load(path, args.trust, { report = report, lenient = true })
  if chart then return with_translations(chart, args) end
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
    files.declare_trust(command)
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
