-- A story's translation file: reading it, bringing it up to date with the story, writing it, and finding its faults.
local findings = require "stackfsm.check.findings"
local json = require "dkjson"
local novel = require "stackfsm.novel"
local source = require "stackfsm.source"

---One line of the file. Any other keys are the translator's, and are kept.
---@class stackfsm.TranslatedLine
---@field id string
---@field kind? string
---@field where? string
---@field speaker? string
---@field source? string
---@field was? string The words that `text` translates, if `source` has changed since.
---@field text? string

---@class stackfsm.TranslationFile: stackfsm.Translation
---@field lines stackfsm.TranslatedLine[]
---@field unused? stackfsm.TranslatedLine[] Translations of lines that are gone.

local KEY_ORDER = { "lines", "unused", "id", "kind", "where", "speaker", "was", "source", "text" }
local ALIKE = 0.5 -- the share of pairs of letters that an edited line has in common with what it was
local NEARBY = 20 -- how many lines that are gone an edited one is compared with

local translation = {}

-- ---- Reading ----

---@param line any
---@return boolean
local function is_line(line)
  if type(line) ~= "table" or type(line.id) ~= "string" then return false end
  for _, key in ipairs { "source", "was", "text" } do
    if line[key] ~= nil and type(line[key]) ~= "string" then return false end
  end
  return true
end

---@param file any
---@return string?
local function fault_of(file)
  if type(file) ~= "table" or type(file.lines) ~= "table" then return "this is not a translation, which has 'lines'" end
  for _, name in ipairs { "lines", "unused" } do
    if type(file[name] or {}) ~= "table" then return ("'%s' must be a list"):format(name) end
    for index, line in pairs(file[name] or {}) do
      if type(index) ~= "number" or not is_line(line) then
        return ("item %s of '%s' needs an 'id' and a 'text', in quotes"):format(index, name)
      end
    end
  end
end

---@param path string
---@return stackfsm.TranslationFile?, string?
function translation.read(path)
  local bytes, problem = source.read(path)
  if not bytes then return nil, problem end
  if bytes:find("%z") then return nil, path .. ": this file is not UTF-8; if it is UTF-16, save it as UTF-8" end
  local parsed, file, stop, reason = pcall(json.decode, bytes)
  if not parsed then reason = file end
  if not reason and bytes:find("%S", stop) then reason = "there is more after its closing brace" end
  reason = reason or fault_of(file)
  if reason then return nil, ("%s: %s"):format(path, reason) end
  return file
end

---@param machine stackfsm.Machine
---@param file stackfsm.TranslationFile
---@param path string For messages.
---@return boolean?, string?
function translation.apply(machine, file, path)
  local applied, problem = pcall(novel.language, machine, file)
  if applied then return true end
  return nil, ("%s: %s"):format(path, (tostring(problem):gsub("^[^\n]-chart '[^\n]-': ", "")))
end

-- ---- Bringing it up to date ----

---@param line stackfsm.TranslatedLine
---@return boolean
local function has_text(line) return (line.text or "") ~= "" end

---@param line stackfsm.TranslatedLine
---@return boolean
local function is_stale(line) return has_text(line) and (line.was or "") ~= "" end

local function pairs_of_letters(words)
  local set, count, last = {}, 0, ""
  for letter in words:gsub("%b[]", ""):gmatch("[^\128-\191][\128-\191]*") do
    count = count + (set[last .. letter] and 0 or 1)
    set[last .. letter], last = true, letter
  end
  return set, count
end

---From 0 to 1. Tags do not count, since most lines have the same ones.
local function likeness(one, other)
  local ours, our_count = pairs_of_letters(one)
  local theirs, their_count = pairs_of_letters(other)
  local shared = 0
  for pair in pairs(ours) do shared = shared + (theirs[pair] and 1 or 0) end
  return 2 * shared / math.max(our_count + their_count, 1)
end

---Gives each of the story's lines the old line with its id or, failing that, with its words.
---@param lines stackfsm.StoryLine[]
---@param old stackfsm.TranslatedLine[]
---@return table<integer, stackfsm.TranslatedLine>, table<stackfsm.TranslatedLine, true>
local function match_unchanged(lines, old)
  local by_id, by_source, matches, taken = {}, {}, {}, {}
  for _, line in ipairs(old) do
    if not by_id[line.id] or not has_text(by_id[line.id]) then by_id[line.id] = line end
  end
  for index, line in ipairs(lines) do
    matches[index] = by_id[line.id]
    if matches[index] then taken[matches[index]] = true end
  end
  for index = #old, 1, -1 do
    local line = old[index]
    local words = is_stale(line) and line.was or line.source
    if not taken[line] and words then
      by_source[words] = by_source[words] or {}
      table.insert(by_source[words], line)
    end
  end
  for index, line in ipairs(lines) do
    matches[index] = matches[index] or table.remove(by_source[line.source] or {})
    if matches[index] then taken[matches[index]] = true end
  end
  return matches, taken
end

---Gives each line that has no match the old one that it seems to be an edit of. That stood near the same neighbour.
---@param lines stackfsm.StoryLine[]
---@param old stackfsm.TranslatedLine[]
---@param matches table<integer, stackfsm.TranslatedLine>
---@param taken table<stackfsm.TranslatedLine, true>
local function match_edited(lines, old, matches, taken)
  local place, after = {}, 0
  for index, line in ipairs(old) do place[line] = index end
  for index, line in ipairs(lines) do
    local best, best_likeness = nil, ALIKE
    for at = math.max(after - NEARBY, 1), matches[index] and 0 or math.min(after + NEARBY, #old) do
      local gone = old[at]
      if not taken[gone] and gone.source and (gone.kind or line.kind) == line.kind then
        -- One line in place of one, between the same two neighbours, is an edit however much it has changed.
        local is_replaced = at == after + 1 and (index == 1 or matches[index - 1]) and matches[index + 1] == old[at + 1]
        local alike = math.max(likeness(line.source, gone.source), is_replaced and ALIKE or 0)
        if alike > best_likeness or alike == ALIKE and not best then best, best_likeness = gone, alike end
      end
    end
    if best then matches[index], taken[best] = best, true end
    after = matches[index] and place[matches[index]] or after
  end
end

---@param line stackfsm.StoryLine
---@param old stackfsm.TranslatedLine?
---@return stackfsm.TranslatedLine
local function updated_line(line, old)
  local new = {}
  for key, value in pairs(old or {}) do new[key] = value end
  local translated = is_stale(new) and new.was or new.source
  new.was = has_text(new) and translated ~= line.source and (is_stale(new) or new.id ~= line.id) and translated or nil
  new.id, new.kind, new.speaker, new.source = line.id, line.kind, line.speaker, line.source
  new.where, new.text = ("%s:%d"):format(line.file, line.line), new.text or ""
  return new
end

---A new file with the story's lines, and all the work that is in the old one.
---@param lines stackfsm.StoryLine[]
---@param file stackfsm.TranslationFile?
---@return stackfsm.TranslationFile
function translation.update(lines, file)
  local new, old = {}, {}
  for key, value in pairs(file or {}) do new[key] = value end
  for _, name in ipairs { "lines", "unused" } do
    for _, line in ipairs(new[name] or {}) do old[#old + 1] = line end
  end
  local matches, taken = match_unchanged(lines, old)
  match_edited(lines, old, matches, taken)
  new.lines, new.unused = {}, {}
  for index, line in ipairs(lines) do new.lines[index] = updated_line(line, matches[index]) end
  for _, line in ipairs(old) do
    if not taken[line] and has_text(line) then new.unused[#new.unused + 1] = line end
  end
  if not new.unused[1] then new.unused = nil end
  return new
end

---@param file stackfsm.TranslationFile
---@return integer missing
---@return integer stale
function translation.count(file)
  local missing, stale = 0, 0
  for _, line in ipairs(file.lines) do
    missing, stale = missing + (has_text(line) and 0 or 1), stale + (is_stale(line) and 1 or 0)
  end
  return missing, stale
end

-- ---- Writing ----

---Keys come in one order, so that an update changes only the lines that it must.
---@param value any
---@param indent string
---@return string
local function encode(value, indent)
  if type(value) ~= "table" then return json.encode(value) --[[@as string]] end
  local inner, items, keys, rank = indent .. "  ", {}, {}, {}
  if value[1] ~= nil or next(value) == nil and (getmetatable(value) or {}).__jsontype ~= "object" then
    for index, item in ipairs(value) do items[index] = inner .. encode(item, inner) end
    return items[1] and "[\n" .. table.concat(items, ",\n") .. "\n" .. indent .. "]" or "[]"
  end
  for index, key in ipairs(KEY_ORDER) do rank[key] = ("%02d"):format(index) end
  for key in pairs(value) do keys[#keys + 1] = key end
  table.sort(keys, function(a, b) return (rank[a] or ("99" .. a)) < (rank[b] or ("99" .. b)) end)
  for index, key in ipairs(keys) do items[index] = inner .. json.encode(key) .. ": " .. encode(value[key], inner) end
  return "{\n" .. table.concat(items, ",\n") .. "\n" .. indent .. "}"
end

---@param file stackfsm.TranslationFile
---@return string
function translation.encode(file) return encode(file, "") .. "\n" end

-- ---- Checking ----

---The lines that are missing, stale or have their tags wrong, at their places in the story.
---@param chart stackfsm.Chart
---@param path string The translation's.
---@return stackfsm.Finding[]?, string?
function translation.check(chart, path)
  local file, fault = translation.read(path)
  if not file then return nil, fault end
  local machine, list, ids = chart:new(), {}, {}
  local applied, problem = translation.apply(machine, file, path)
  if not applied then return nil, problem end
  for _, line in ipairs(file.lines) do ids[line.id] = ids[line.id] or has_text(line) end
  local lines = novel.lines(machine)
  for index, entry in ipairs(translation.update(lines, file).lines) do
    local line, code, message = lines[index], nil, nil
    if not has_text(entry) then
      code, message = "missing-translation", "has no translation"
    elseif is_stale(entry) then
      code, message = "stale-translation", ('is stale: it translates "%s"'):format(entry.was)
    elseif not ids[line.id] then
      code, message = "stale-translation", "has a new id; `stackfsm text` brings the file up to date"
    elseif line.problem then
      code, message = "translation-tags", line.problem .. (line.usable and "" or ", so the original is shown")
    end
    if code then
      list[#list + 1] = findings.new("warning", code, { file = line.path, line = line.line },
        ("%s: %s %s"):format(path, line.id, message))
    end
  end
  return list
end

return translation
