-- Runs every code block of the README and the manual. Each page has a scratch folder with scripts/ and docs/ in it.
--
--   lua                 A page's blocks are one chunk, with `fsm` and `state` defined. It prints its `-->` comments.
--   c                   A whole program. It prints the `text` block after it, if there is one.
--   console             Lines after `$` are commands, which print the lines under them; `...` skips lines.
--   sh                  Exits with 0.
--   text                Not code.
--   <!-- file NAME -->  Above a block: it is written to that file, for the others to use.
--   <!-- from PATH -->  Above a block: its lines stand, in that order, in a file that another test or check runs.
local t = require "harness"
local shell = require "shell"
local markdown = dofile(t.folder .. "/docs/markdown.lua")
local quote = shell.quote

local build = assert(os.getenv("BUILD_ROOT"))

-- Lines, without the spacing that only aligns them.
local function squeezed(text)
  local lines = {}
  for line in markdown.lines(text) do lines[#lines + 1] = line:gsub("%s+", " "):match("^ ?(%S.-) ?$") end
  return lines
end

local function write(path, text)
  shell.run("mkdir -p " .. quote(path:match("^(.*)/")))
  shell.write(path, text)
end

local function run_in(folder, command)
  return shell.run(("cd %s && export PATH=%s:\"$PATH\" && %s"):format(quote(folder), quote(build), command))
end

local function succeed_in(folder, command)
  local output, status = run_in(folder, command)
  t.ok(status == 0, output)
  return output
end

local function matches(lines, wanted, at, from)
  if not wanted[from] then return not lines[at] end
  if wanted[from] ~= "..." then return lines[at] == wanted[from] and matches(lines, wanted, at + 1, from + 1) end
  return matches(lines, wanted, at, from + 1) or (lines[at] ~= nil and matches(lines, wanted, at + 1, from))
end

local function check_excerpt(block)
  local source, at = squeezed(markdown.read(block.path)), 0
  for _, line in ipairs(squeezed(block.text)) do
    repeat
      at = at + 1
      t.ok(source[at], ("%s lacks the line, or has it earlier: %s"):format(block.path, line))
    until source[at] == line or line == "..."
  end
end

local runners = {}

function runners.c(folder, block, following)
  write(folder .. "/main.c", block.text)
  local output = succeed_in(folder, ([[
    export PKG_CONFIG_PATH=%s/meson-uninstalled
    libraries=$(pkg-config --cflags --libs stackfsm stackfsm-lua stackfsm-json)
    cc -std=c11 -Wall -Werror main.c $libraries -o main &&
      LD_LIBRARY_PATH=$BUILD_ROOT/src:$BUILD_ROOT/lua:$BUILD_ROOT/src/json ./main]]):format(quote(build)))
  if following and following.language == "text" then t.eq(squeezed(output), squeezed(following.text)) end
end

function runners.sh(folder, block) succeed_in(folder, "bash -ec " .. quote(block.text)) end

function runners.console(folder, block)
  t.ok(block.text:find("^%$ "), "a console block starts with a command")
  for session in ("\n" .. block.text):gsub("\n%$ ", "\n\1"):gmatch("\1([^\1]*)") do
    local command, wanted = session:match("^(.-)\n(.*)$")
    local output = run_in(folder, command)
    t.ok(matches(squeezed(output), squeezed(wanted), 1, 1), ("$ %s\n%s"):format(command, output))
  end
end

-- Blank lines keep each block at its line of the page, for error messages.
local function run_lua(folder, blocks)
  local chunk, line, wanted = 'local fsm = require "stackfsm"; local state = fsm.state;', 1, ""
  for _, block in ipairs(blocks) do
    chunk = chunk .. ("\n"):rep(block.line - line) .. block.text
    line = block.line + select(2, block.text:gsub("\n", ""))
    for printed in block.text:gmatch("%-%-> ?(.-\n)") do wanted = wanted .. printed end
  end
  write(folder .. "/page.lua", chunk)
  t.eq(squeezed(succeed_in(folder, "lua5.4 page.lua")), squeezed(wanted))
end

for _, page in ipairs(markdown.pages()) do
  local folder = build .. "/tests/docs/" .. page:match("([^/]*)%.md$")
  local root = quote(t.root)
  shell.run(("rm -rf %s; mkdir -p %s; cp -R %s/scripts %s/docs %s"):format(
    quote(folder), quote(folder), root, root, quote(folder)))

  local blocks, lua_blocks = markdown.parse(page), {}
  for index, block in ipairs(blocks) do
    local place = ("%s:%d"):format(page, block.line)
    if block.how == "file" then
      write(folder .. "/" .. block.path, block.text)
    elseif block.how == "from" then
      t.test(place .. " is an excerpt of " .. block.path, function() check_excerpt(block) end)
    elseif block.language == "lua" then
      lua_blocks[#lua_blocks + 1] = block
    elseif block.language ~= "text" then
      t.test(place .. " runs", function()
        local run = t.ok(runners[block.language], "nothing runs a block marked '" .. block.language .. "'")
        run(folder, block, blocks[index + 1])
      end)
    end
  end
  if lua_blocks[1] then t.test(page .. ": its Lua prints what it says", function() run_lua(folder, lua_blocks) end) end
end

t.done()
