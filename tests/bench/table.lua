-- Runs benchmark programs, and prints their lines as one Markdown table.
--   lua table.lua PROGRAM...        ONLY=text keeps the rows whose work contains the text

local function quoted(word) return "'" .. word:gsub("'", [['\'']]) .. "'" end

local function figure(number)
  return (number >= 100 and "%.0f" or number >= 10 and "%.1f" or "%.2f"):format(number)
end

local function print_row(...)
  print(("| %-62s | %-50s | %11s | %9s | %7s |"):format(...))
  io.stdout:flush()
end

print_row("Work", "Baseline", "Baseline ns", "Ours ns", "Ratio")
print("|---|---|--:|--:|--:|")
for _, program in ipairs(arg) do
  local command = (program:find "%.lua$" and quoted(arg[-1]) .. " " or "") .. quoted(program)
  if not program:find "/" then command = "./" .. command end
  local pipe = assert(io.popen(command .. " " .. quoted(os.getenv "ONLY" or "")))
  for line in pipe:lines() do
    local work, baseline, theirs, ours = line:match "^([^\t]+)\t([^\t]+)\t([%d.]+)\t([%d.]+)$"
    if work then
      print_row(work, baseline, figure(tonumber(theirs)), figure(tonumber(ours)), figure(theirs / ours) .. "x")
    else
      print_row(line, "", "", "", "")
    end
  end
  assert(pipe:close())
end
