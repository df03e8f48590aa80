-- Joins each library's files into one, so that every source file still sees only its own names and its headers'.
--
-- A header with an include guard is written once, before the first file that needs it. One with no guard, such as a
-- kernel's loops, counts as part of each file that includes it. Two guarded headers must not define the same macro.
local scan = dofile "scripts/amalgamation/scan.lua"

local LIBRARIES = {
  { name = "stackfsm", folder = "src", what = "The core of stackfsm, which needs only libc and libm" },
  { name = "stackfsm_lua", folder = "lua", what = "The Lua binding of stackfsm, which needs the core and Lua" },
}

local function read(path)
  local file <close> = io.open(path, "rb")
  return file and (file:read("a"):gsub("\r\n", "\n"))
end

local function sorted(set)
  local list = {}
  for name in pairs(set) do list[#list + 1] = name end
  table.sort(list)
  return list
end

local function find_include(name, includer)
  for _, folder in ipairs { includer:match("^(.*)/"), "src/include", "lua/include" } do
    local path, climbs = folder .. "/" .. name, 1
    while climbs > 0 do path, climbs = path:gsub("[^/.]+/%.%./", "", 1) end
    if read(path) then return path end
  end
end

local function has_guard(text) return text:find("^/%*.-%*/%s*#ifndef ([%w_]+_H)\n#define %1\n") end

-- A unit is a source file or a guarded header: its `text`, and the `headers` that it includes, at any depth, in order.
local units = {}

local function unit_at(path)
  if units[path] then return units[path] end
  local unit = { path = path, is_source = path:find("%.c$"), headers = {}, includes = {} }
  units[path] = unit
  local function add(header)
    if not unit.includes[header] then unit.headers[#unit.headers + 1], unit.includes[header] = header, true end
  end
  local function expanded(file)
    return (assert(read(file), file):gsub('%f[^\n\0]#include (["<])(.-)[">][^\n]*\n', function(quote, name)
      local included = (quote == '"' or name:find("^stackfsm")) and find_include(name, file)
      if not included then return nil end
      if not has_guard(read(included)) then return expanded(included) end
      for _, header in ipairs(unit_at(included).headers) do add(header) end
      add(units[included])
      return ""
    end))
  end
  unit.text = expanded(path)
  -- A macro such as _XOPEN_SOURCE works only before the first system header.
  local prelude = read(path):match('^(.-\n#define _%u.-\n)#include "')
  unit.prelude, unit.text = prelude or "", unit.text:sub(#(prelude or "") + 1)
  unit.tokens = scan.tokens(unit.text)
  unit.names = scan.names(unit.tokens)
  return unit
end

local function any_has(list, kind, name, except)
  for _, unit in ipairs(list) do
    if unit ~= except and unit.names[kind][name] then return true end
  end
end

local function declares(list, name, except)
  return any_has(list, "internal", name, except) or any_has(list, "external", name, except)
    or any_has(list, "tags", name, except)
end

local function starts(name, start) return name:sub(1, #start) == start end

-- Whether names that are pasted from `start` are the source's own statics, and not constants, macros or the library's.
local function pastes_own_names(source, start)
  for _, unit in ipairs { source, table.unpack(source.headers) } do
    for name in pairs(unit.names.macros) do
      if starts(name, start) then return false end
    end
  end
  return start:find("^%l") and not start:find("^sf%l+_")
end

-- A source gives way to any other unit, and a header to the headers before it.
local function clashes(unit, name, all)
  if declares(unit.headers, name) then return false end
  if unit.is_source then return declares(all, name, unit) end
  for _, other in ipairs(all) do
    if other == unit then return false end
    if not other.is_source and other.names.internal[name] and not (other.names.tags[name] or unit.names.tags[name]) then
      return true
    end
  end
end

-- Sets `unit.renamed`, which puts the declaring file's name before each name that would clash.
local function choose_names(unit, all)
  local prefix = unit.path:match("^%a+/(.*)%.[ch]$"):gsub("%W", "_") .. "_"
  unit.renamed = {}
  for _, header in ipairs(unit.headers) do
    for name, new in pairs(header.renamed or {}) do unit.renamed[name] = new end
  end
  for name in pairs(unit.names.internal) do
    if clashes(unit, name, all) then unit.renamed[name] = prefix .. name end
  end
  for start in pairs(unit.is_source and unit.names.pasted or {}) do
    if any_has(all, "pasted", start, unit) and pastes_own_names(unit, start) then
      for name in pairs(unit.names.mentioned) do
        local is_own = starts(name, start) and not any_has(unit.headers, "mentioned", name)
        if is_own then unit.renamed[name] = prefix .. name end
      end
    end
  end
end

local function renamed_text(unit)
  local text = {}
  for index, token in ipairs(unit.tokens) do
    local new = token.is_name and not token.is_member and not token.is_parameter and unit.renamed[token.text]
    text[index] = token.gap .. (new or token.text)
  end
  return table.concat(text)
end

local function may_expand_to(source, name)
  for _, unit in ipairs { source, table.unpack(source.headers) } do
    if unit ~= source and unit.names.used_by_macros[name] then return true end
    for start in name:gmatch("()_") do
      local piece = name:sub(1, start)
      if unit.names.mentioned[piece] and not source.renamed[piece] then return true end
    end
  end
end

-- The source, with its macros kept to itself, and hidden from those of headers that it does not include.
local function isolated(source, written_headers)
  local renamed, defined, before, text, after = source.renamed, {}, {}, { renamed_text(source) }, {}
  for _, name in ipairs(sorted(source.names.mentioned)) do
    local is_foreign = any_has(written_headers, "macros", name) and not any_has(source.headers, "macros", name)
    local is_own = source.names.macros[name] and not name:find("^_") and not name:find("^SFSM_")
    -- A header's macro, or a pasted name, may stand for what each source defines in its own way.
    local is_redirected = renamed[name] and source.names.internal[name] and may_expand_to(source, name)
    local is_saved = is_foreign or is_own and any_has(source.headers, "macros", name)
    if is_saved then before[#before + 1] = ('#pragma push_macro("%s")\n'):format(name) end
    if is_foreign then before[#before + 1] = ("#undef %s\n"):format(name) end
    if is_redirected then before[#before + 1] = ("#define %s %s\n"):format(name, renamed[name]) end
    if is_own or is_redirected then defined[name] = true end
    if is_own and renamed[name] then defined[renamed[name]] = true end
    if is_saved then after[#after + 1] = ('#pragma pop_macro("%s")\n'):format(name) end
  end
  for _, name in ipairs(sorted(defined)) do text[#text + 1] = ("#undef %s\n"):format(name) end
  return table.concat(before) .. table.concat(text) .. table.concat(after)
end

local function titled(unit, text) return ("\n/* ======== %s ======== */\n\n%s"):format(unit.path, text) end

local function joined_header(library)
  local header, parts = unit_at(("%s/include/%s.h"):format(library.folder, library.name)), {}
  if library.folder ~= "src" then return read(header.path) end
  for _, part in ipairs(header.headers) do parts[#parts + 1] = titled(part, part.text) end
  local first, last = header.text:match("^(.*\n)\n(#endif\n)$")
  return first .. table.concat(parts) .. "\n" .. last
end

local function joined_source(library)
  local public = unit_at(("%s/include/%s.h"):format(library.folder, library.name))
  local all, seen = {}, { [public] = true }
  for path in read(library.folder .. "/sources.txt"):gmatch("%S+") do
    local source = unit_at(library.folder .. "/" .. path)
    for _, header in ipairs(source.headers) do
      if not seen[header] and not public.includes[header] then all[#all + 1], seen[header] = header, true end
    end
    all[#all + 1] = source
  end
  local preludes, parts, written_headers = {}, {}, {}
  for index, unit in ipairs(all) do
    choose_names(unit, all)
    preludes[index] = unit.prelude
    parts[index] = titled(unit, unit.is_source and isolated(unit, written_headers) or renamed_text(unit))
    if unit.is_source and unit.path:find("^src/story/") then
      parts[index] = ("\n#ifndef SFSM_NO_STORY%s#endif\n"):format(parts[index])
    end
    if not unit.is_source then written_headers[#written_headers + 1] = unit end
  end
  return ('%s#include "%s.h"\n%s'):format(table.concat(preludes), library.name, table.concat(parts))
end

local version = read("src/include/stackfsm/base.h"):match('#define SFSM_VERSION "(.-)"')
local licence = read("LICENSE"):gsub("[^\n]*\n", function(line) return (line == "\n" and " *" or " * ") .. line end)
for _, library in ipairs(LIBRARIES) do
  local notice = ("/* %s.\n * Version %s, joined from its sources by scripts/amalgamate.\n *\n%s */\n\n")
    :format(library.what, version, licence)
  for ending, text in pairs { h = joined_header(library), c = joined_source(library) } do
    local file = assert(io.open(("%s/%s.%s"):format(arg[1], library.name, ending), "wb"))
    assert(file:write(notice, text))
    assert(file:close())
  end
end
