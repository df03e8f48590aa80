-- For tests of scenarios: charts made from texts in memory, and a plain record of what they play.
local fsm = require "stackfsm"
local novel = require "stackfsm.novel"
local t = require "harness"

local scenarios = {}

-- `files` is the text of main.ks, or a table of names and texts.
local function story(files, lenient)
  if type(files) == "string" then files = { ["main.ks"] = files } end
  return fsm.state "story" { scenario = "main.ks", read = function(name) return files[name] end, lenient = lenient }
end

local function chart_of(items, extra)
  for key, value in pairs(extra or {}) do items[type(key) == "number" and #items + 1 or key] = value end
  return fsm.chart "test" (items)
end

-- Its machines list in `context` each text, as "SPEAKER: TEXT", and each tag, as "[NAME KEY=VALUE ...]".
function scenarios.chart(files, extra, lenient)
  return chart_of({
    story(files, lenient),
    fsm.state "@text" {
      run = function(log, _, data) log[#log + 1] = (data.speaker and data.speaker .. ": " or "") .. data.text end,
    },
    fsm.state "@*" {
      run = function(log, _, data)
        local words = {}
        for key, value in pairs(data.attributes) do
          words[#words + 1] = " " .. key .. "=" .. (type(value) == "string" and value or "&" .. t.show(value))
        end
        table.sort(words)
        log[#log + 1] = "[" .. data.name .. table.concat(words) .. "]"
      end,
    },
  }, extra)
end

function scenarios.play(files, extra)
  local m = scenarios.chart(files, extra):new()
  m:update()
  t.ok(m:done(), "the scenario should have ended")
  return m.context, m
end

function scenarios.describe(files) return scenarios.chart(files, nil, true):describe().states[1].scenario end

-- Each as "FILE:LINE: MESSAGE".
function scenarios.findings(files, level)
  local lines = {}
  for _, found in ipairs(scenarios.describe(files).findings) do
    if found.level == (level or "error") then
      lines[#lines + 1] = ("%s:%d: %s"):format(found.file, found.line, found.message)
    end
  end
  return lines
end

function scenarios.novel(files, speed, extra)
  return chart_of({ story(files), novel.states { speed = speed or 0 } }, extra)
end

-- A machine of the novel, run up to its first wait.
function scenarios.open(files, speed, extra)
  local m = scenarios.novel(files, speed, extra):new()
  m:update()
  return m
end

function scenarios.click(m, times)
  for _ = 1, times or 1 do
    t.ok(novel.click(m), "the click should have been taken")
    m:update()
  end
  return novel.view(m).text
end

function scenarios.choose(m, number)
  t.ok(novel.choose(m, number), "the choice should have been taken")
  m:update()
  return novel.view(m).text
end

return scenarios
