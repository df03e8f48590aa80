-- Reads the README and the manual for the tests: their pages, code blocks, headings and links.
local t = require "harness"
local shell = require "shell"

local markdown = {}

function markdown.read(path) return shell.read(t.root .. "/" .. path) end

function markdown.lines(text) return text:gsub("[^\n]$", "%0\n"):gmatch("(.-)\n") end

-- Paths from the project's root.
function markdown.files(patterns)
  local paths = {}
  for path in markdown.lines((shell.run("cd " .. shell.quote(t.root) .. " && ls " .. patterns))) do
    paths[#paths + 1] = path
  end
  return paths
end

function markdown.pages() return markdown.files("README.md docs/*.md") end

-- A page's blocks, as { language, text, line, how, path }, and its prose. `how` and `path` are the two words of a
-- comment on the line above the block.
function markdown.parse(page)
  local blocks, prose, open, previous, number = {}, {}, nil, "", 0
  for line in markdown.lines(markdown.read(page)) do
    number = number + 1
    local fence = line:match("^%s*```(%S*)")
    if fence and open then
      open = nil
    elseif open then
      open.text = open.text .. line .. "\n"
    elseif fence then
      open = { language = fence, text = "", line = number + 1 }
      open.how, open.path = previous:match("^<!%-%- (%a+) (.-) %-%->$")
      blocks[#blocks + 1] = open
    else
      prose[#prose + 1] = line
    end
    previous = line
  end
  assert(not open, page .. " has an unclosed block")
  return blocks, table.concat(prose, "\n")
end

return markdown
