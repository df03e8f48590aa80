-- Reads paths of C files from stdin, and lists their includes that docs/source.md does not allow. Its tables that
-- start "Folder of `ROOT`" and end "May include" say which folders or files of ROOT each folder may include.

local function joined(folder, relative)
  local path, count = folder .. "/" .. relative
  repeat path, count = path:gsub("[%w_]+/%.%./", "", 1) until count == 0
  return path
end

-- By folder: the paths that its files may include, or include from.
local allowed = {}
local root
for line in io.lines("docs/source.md") do
  root = line:match("^| Folder of `(.-)` |.*| May include |$") or line ~= "" and root
  local folder, others = line:match("^| `(.-)` |.*|(.-)|$")
  if root and folder then
    local paths = { root .. "/" .. folder, root .. "/include" }
    for other in others:gmatch("`(.-)`") do paths[#paths + 1] = joined(root, other) end
    allowed[paths[1]] = paths
  end
end
-- The files at the top of the binding put all its folders together.
local TOP = "lua/binding"

local function is_within(path, place) return (path .. "/"):sub(1, #place + 1) == place .. "/" end

-- The list of the innermost folder that has one.
local function paths_for(file)
  local folder = file:match("(.*)/")
  if folder == TOP then return { TOP } end
  while folder and not allowed[folder] do folder = folder:match("(.*)/") end
  return allowed[folder]
end

local function may_include(file, include)
  local path = joined(file:match("(.*)/"), include)
  for _, place in ipairs(paths_for(file)) do
    if is_within(path, place) then return true end
  end
  return false
end

local fine = true
local function complain(...)
  print(string.format(...))
  fine = false
end

for file in io.lines() do
  if paths_for(file) then
    for line in io.lines(file) do
      local include = line:match('^%s*#%s*include%s*"(.-)"')
      if include and not may_include(file, include) then
        complain("%s: docs/source.md does not let it include %s", file, include)
      end
    end
  else
    complain("%s: docs/source.md does not list its folder", file)
  end
end
os.exit(fine)
