-- Links in the README and the manual lead somewhere, and the README leads to every page.
local t = require "harness"
local shell = require "shell"
local markdown = dofile(t.folder .. "/docs/markdown.lua")

local function has_heading(page, anchor)
  local _, prose = markdown.parse(page)
  for heading in ("\n" .. prose):gmatch("\n#+ ([^\n]*)") do
    if heading:lower():gsub("[^%w _-]", ""):gsub(" ", "-") == anchor then return true end
  end
  return false
end

for _, page in ipairs(markdown.pages()) do
  t.test(page .. ": its links lead somewhere", function()
    local _, prose = markdown.parse(page)
    local broken = {}
    for target in prose:gsub("`[^`\n]*`", ""):gmatch("%]%(([^:)]+)%)") do
      local path, anchor = target:match("^([^#]*)#?(.*)$")
      path = path == "" and page or page:gsub("[^/]*$", "") .. path
      local _, status = shell.run("test -e " .. shell.quote(t.root .. "/" .. path))
      if status ~= 0 or (anchor ~= "" and not has_heading(path, anchor)) then broken[#broken + 1] = target end
    end
    t.eq(broken, {})
  end)
end

t.test("the README lists every page", function()
  local readme, missing = markdown.read("README.md"), {}
  for _, page in ipairs(markdown.files("docs/*.md")) do
    if not readme:find("(" .. page .. ")", 1, true) then missing[#missing + 1] = page end
  end
  t.eq(missing, {})
end)

t.done()
