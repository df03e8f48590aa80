-- Reads paths of C files from stdin, and lists their includes that docs/source.md does not allow. Its tables that
-- start "Folder of `ROOT`" and end "May include" say which of ROOT's folders each one may include.

-- By root, and then by folder: the set of folders that it may include.
local allowed = {}
local folders
for line in io.lines("docs/source.md") do
  local root = line:match("^| Folder of `(.-)` |.*| May include |$")
  local folder, others = line:match("^| `(.-)` |.*|(.-)|$")
  if root then
    folders = {}
    allowed[root] = folders
  elseif line == "" then
    folders = nil
  elseif folders and folder then
    folders[folder] = { [folder] = true }
    for other in others:gmatch("`(.-)`") do folders[folder][other] = true end
  end
end
assert(next(allowed), "docs/source.md has no table of folders")

local function resolve(file, include)
  local path, count = file:match(".*/") .. include
  repeat path, count = path:gsub("[%w_]+/%.%./", "", 1) until count == 0
  return path
end

-- The path's root, and its folder there, which is "" for a file in the root itself.
local function place_of(path)
  for root in pairs(allowed) do
    if path:sub(1, #root + 1) == root .. "/" then return root, path:match("^([^/]+)/", #root + 2) or "" end
  end
end

local function may_include(root, folder, path)
  local their_root, their_folder = place_of(path)
  if their_root ~= root then return false end
  return folder == "" or their_folder == "include" or allowed[root][folder][their_folder]
end

local fine = true
local function complain(...)
  print(string.format(...))
  fine = false
end

for file in io.lines() do
  local root, folder = place_of(file)
  if root and folder ~= "" and not allowed[root][folder] then
    complain("%s: docs/source.md does not list the folder '%s'", file, folder)
  elseif root then
    for line in io.lines(file) do
      local include = line:match('^%s*#%s*include%s*"(.-)"')
      if include and not may_include(root, folder, resolve(file, include)) then
        complain("%s: docs/source.md does not let it include %s", file, include)
      end
    end
  end
end
os.exit(fine)
