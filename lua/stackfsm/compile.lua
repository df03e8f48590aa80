-- Turns a chart of strings and plain data into C that declares it again, and needs only the core.
local c_file = require "stackfsm.compile.c_file"
local header = require "stackfsm.compile.header"
local helpers = require "stackfsm.compile.helpers"
local write_calls = require "stackfsm.compile.calls"

local compile = {}

---Both files start with it.
compile.MARK = "/* Written by `stackfsm compile`. Edit the script, and not this file. */\n"

-- Without optimisation, a function needs stack for all of its descriptions at once.
local STATEMENTS_PER_FUNCTION = 20

local INCLUDES = '#include "%s"\n\n#include <math.h>\n#include <stdlib.h>\n#include <string.h>\n'
local NEEDS_UTF8 = '_Static_assert(sizeof "\\u3042" == 4, "This file has UTF-8 text: give MSVC the option /utf-8.");\n'

local function places_of_functions(described)
  local places = {}
  local function note(owner)
    for key, callback in pairs(owner) do
      if key ~= "data" and key ~= "meta" and type(callback) == "table" then
        if callback.native then places[callback.user] = callback else note(callback) end
      end
    end
  end
  note(described)
  return places
end

local function functions_of(c)
  local parts, calls = {}, {}
  for first = 1, #c.statements, STATEMENTS_PER_FUNCTION do
    local name = ("%s_declare_%d"):format(c.prefix, #parts + 1)
    local body = table.concat(c.statements, "\n", first, math.min(first + STATEMENTS_PER_FUNCTION - 1, #c.statements))
    body = body:gsub("\n", "\n    ")
    parts[#parts + 1] = ("static void %s(%s_Making *m) {\n    %s\n}\n"):format(name, c.prefix, body)
    calls[#parts] = ("    %s(&making);\n"):format(name)
  end
  parts[#parts + 1] = ([[
sfsm_chart *$_chart(const sfsm_function *imports, sfsm_error *error) {
    $_Making making = {.imports = imports};
%s    return $_finish(&making, error);
}
]]):gsub("%$", c.prefix):format(table.concat(calls))
  return table.concat(parts, "\n")
end

---@class stackfsm.CompileOptions
---@field prefix string Of every name that is written: `guard` gives `guard_chart` and `GUARD_STATE_CHASE`.
---@field header string The name by which the source includes the header.
---@field folder? string The script's, with its last slash. It is left out of the paths that are written.

---Returns the source and the header; or nil, and a line for each thing that C cannot say.
---@param chart stackfsm.Chart
---@param options stackfsm.CompileOptions
---@return string?, string
function compile.to_c(chart, options)
  local c, described, charts = c_file(options.prefix), chart:describe(), chart:describe_calls()
  local problems = write_calls(c, charts, options.folder or "", places_of_functions(described))
  if problems[1] then return nil, table.concat(problems, "\n") end
  local parts = { compile.MARK .. INCLUDES:format(options.header) }
  for _, helper in ipairs(helpers) do
    if c.uses[helper.name] then parts[#parts + 1] = helper.code:gsub("%$", c.prefix):gsub("CHART_COUNT", #charts) end
  end
  local own = table.concat(c.statics, "\n") .. (c.statics[1] and "\n" or "") .. functions_of(c)
  if own:find("[\128-\255]") then parts[#parts + 1] = NEEDS_UTF8 end
  parts[#parts + 1] = own
  return table.concat(parts, "\n"), compile.MARK .. header(described, options.prefix)
end

return compile
