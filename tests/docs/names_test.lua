-- Every public name is in the manual, and every Lua one has its annotation. No annotation outlives its name.
local t = require "harness"
local fsm = require "stackfsm"
local markdown = dofile(t.folder .. "/docs/markdown.lua")

local annotations = ""
for _, path in ipairs(markdown.files("lua/stackfsm/*types.lua lua/stackfsm/types/*.lua")) do
  annotations = annotations .. markdown.read(path) .. "\n"
end
local reference = markdown.read("docs/reference.md") .. markdown.read("docs/novel.md")

local function set_of(iterator, set)
  set = set or {}
  for name in iterator do set[name] = true end
  return set
end

local function expect_none(names, is_fine, complaint)
  t.ok(next(names), "found no names to check")
  local wrong = {}
  for name in pairs(names) do
    if not is_fine(name) then wrong[#wrong + 1] = name end
  end
  table.sort(wrong)
  t.ok(#wrong == 0, complaint .. ": " .. table.concat(wrong, ", "))
end

local function expect_annotated(names, annotated)
  expect_none(names, function(name) return annotated[name] end, "not in lua/stackfsm/types/")
  expect_none(annotated, function(name) return names[name] end, "annotated, but not in the module")
end

local function fields_of(class)
  local block = annotations:match("%-%-%-@class " .. class:gsub("%.", "%%.") .. "%f[:\n](.-)\n\n")
  return set_of(t.ok(block, "no class " .. class):gmatch("@field ([%a_]+)"))
end

-- A crowd's __index is a function, which keeps the methods as its upvalue.
local function methods_of(object)
  local index = debug.getmetatable(object).__index
  return type(index) == "table" and index or select(2, debug.getupvalue(index, 1))
end

local chart = fsm.chart "sample" { fsm.state "only" {} }

for _, api in ipairs {
  { "fsm", "fsm.", fsm, fields_of("stackfsm") },
  { "novel", "novel.", (require "stackfsm.novel") },
  { "Chart", "chart:", methods_of(chart) },
  { "Machine", "m:", methods_of(chart:new()) },
  { "Crowd", "crowd:", methods_of(chart:crowd()) },
} do
  local class, prefix, names, fields = t.unpack(api)
  t.test(prefix .. "NAME is annotated", function()
    expect_annotated(names, set_of(annotations:gmatch("\nfunction " .. class .. "[.:]([%w_]+)"), fields))
  end)
  t.test(prefix .. "NAME is in the reference", function()
    local listed = set_of(reference:gmatch("`" .. prefix:gsub("%.", "%%.") .. "([%w_]+)"))
    expect_none(names, function(name) return listed[name] end, "not in docs/reference.md")
  end)
end

-- The binding refuses any key that is not in one of its lists.
local binding = ""
for _, path in ipairs(markdown.files("lua/binding/*/*.c")) do binding = binding .. markdown.read(path) end

for kind, class in pairs { Chart = "ChartBody", State = "StateBody", Trigger = "Trigger" } do
  t.test(kind .. " keys are annotated, and in the reference", function()
    local keys = set_of(binding:match(kind:lower() .. "_keys%[%] =%s*(%b{})"):gmatch('"(.-)"'))
    expect_annotated(keys, fields_of("stackfsm." .. class))
    local listed = {}
    for cell in reference:match("## " .. kind .. " keys(.-)\n## "):gmatch("\n|(.-)|") do
      set_of(cell:gmatch("`(.-)`"), listed)
    end
    expect_none(keys, function(key) return listed[key] end, "not in docs/reference.md")
  end)
end

local manual = ""
for _, page in ipairs(markdown.files("docs/*.md")) do manual = manual .. select(2, markdown.parse(page)) end
local in_manual = {}
for code in manual:gmatch("`([^`\n]*)`") do set_of(code:gmatch("[%w_]+"), in_manual) end

t.test("options are annotated, and in the manual", function()
  local options, annotated = {}, set_of(annotations:gmatch("@field ([%a_]+)%?"))
  for list in binding:gmatch("options%[%] =%s*(%b{})") do set_of(list:gmatch('"(.-)"'), options) end
  expect_none(options, function(name) return annotated[name] end, "not in lua/stackfsm/types/")
  expect_none(options, function(name) return in_manual[name] end, "not in docs/")
end)

for _, header in ipairs(markdown.files("src/include/stackfsm/*.h lua/include/*.h src/json/include/*.h")) do
  t.test(header .. ": its names are in the manual", function()
    local code = markdown.read(header):gsub("/%*.-%*/", "")
    local names = set_of(code:gmatch("%f[%w_]sfsm_[%w_]+"), set_of(code:gmatch("%f[%w_]SFSM_[%w_]+")))
    expect_none(names, function(name) return in_manual[name] end, "not in docs/")
  end)
end

t.done()
