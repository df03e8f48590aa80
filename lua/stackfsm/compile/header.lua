-- Writes a compiled chart's header: its function, and a constant for each name.
local literals = require "stackfsm.compile.literals"

local TEMPLATE = [[
#ifndef @_CHART_H
#define @_CHART_H

#include "stackfsm.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Builds the chart, which is yours to free, or returns NULL. `imports` and `error` may be NULL. */
sfsm_chart *$_chart(const sfsm_function *imports, sfsm_error *error);

#ifndef @_LIVE_CHART
ENUMS#else
/* An edit to the script changes its ids. So a game that reloads it defines the macro above as an expression for the
 * chart in use, and the same names are then looked up there. */
LOOKUPS#endif

#ifdef __cplusplus
}
#endif

#endif
]]

local function names_of(list)
  local names = {}
  for index, item in ipairs(list) do names[index] = type(item) == "table" and item.name or item end
  return names
end

-- They are numbered as they first appear.
local function tags_of(states)
  local tags, seen = {}, {}
  for _, state in ipairs(states) do seen[state.name] = true end
  for _, state in ipairs(states) do
    for _, tag in ipairs(state.tags or {}) do
      if not seen[tag] then tags[#tags + 1], seen[tag] = tag, true end
    end
  end
  return tags
end

---@param described table From `chart:describe()`.
---@param prefix string
---@return string
return function(described, prefix)
  local enums, lookups = {}, {}
  local function add(kind, list, first_id)
    local names, lines = names_of(list or {}), {}
    for index, identifier in ipairs(literals.identifiers(names)) do
      local constant = ("%s_%s_%s"):format(prefix:upper(), kind, identifier)
      lines[index] = ("    %s = %d"):format(constant, first_id + index - 1)
      lookups[#lookups + 1] = ("#define %s sfsm_find(%s_LIVE_CHART, SFSM_%s, %s, NULL)\n")
        :format(constant, prefix:upper(), kind, literals.string(names[index]))
    end
    if lines[1] then enums[#enums + 1] = "enum {\n" .. table.concat(lines, ",\n") .. "\n};\n" end
  end
  add("STATE", described.states, 1)
  add("TAG", tags_of(described.states), #described.states + 1)
  add("EVENT", described.events, 1)
  add("VAR", described.vars, 1)
  local parts = { ENUMS = table.concat(enums), LOOKUPS = table.concat(lookups) }
  return (TEMPLATE:gsub("[@$]", { ["@"] = prefix:upper(), ["$"] = prefix }):gsub("(%u+)#", function(part)
    return parts[part] .. "#"
  end))
end
