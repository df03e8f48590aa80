-- The debugger's page in a real browser, with the LÖVE example. tests/checks/page.sh puts the game in $LOVE_GAME.
local process = require "process"
local shell = require "shell"
local t = require "harness"

local folder, game_folder = shell.scratch("browser_love"), assert(os.getenv("LOVE_GAME"))
local command, address = process.debugger(folder)
-- The game has its own copy of the modules, for LuaJIT.
local game = process.start(folder,
  ("env -u LUA_PATH -u LUA_CPATH XDG_DATA_HOME=%s xvfb-run --auto-servernum love %s debug")
  :format(shell.quote(folder), shell.quote(game_folder)))
local browser = dofile(t.folder .. "/tools/browser.lua")(folder)

local function show(name)
  local button = ("[...document.querySelectorAll('#games button')].find((e) => e.firstChild.textContent === %q)")
    :format(name)
  browser:wait_for(("Boolean(%s)"):format(button))
  browser:value(button .. ".click()")
  browser:wait_for_text("h1", name)
end

local function send(line)
  browser:type("#line", line)
  browser:press("Enter")
end

t.test("its scenes appear by themselves, and take an event from the page", function()
  browser:open(address)
  show("scenes")
  browser:wait_for_text("#stack", "title")
  send("accept")
  browser:wait_for_text("#stack", "level")
  browser:wait_for_text("#log", "keeper.ks:4")
  -- The event's own row has scrolled out of view by now.
  t.contains(browser:value("JSON.stringify(frames.happened)"), "scenes.lua:11")
end)

t.test("the page follows an edit", function()
  local path = game_folder .. "/scenes.lua"
  shell.write(path, (shell.read(path):gsub('"paused"', '"resting"')))
  browser:wait_for_text("#diagram", "resting")
  browser:wait_for_text("#log", "reload")
end)

t.test("its crowd is counted, and paused", function()
  -- The level's crowd has taken the place of an empty one, which may still be in the list.
  browser:wait_for_text("#games", "20,000 members")
  show("firefly")
  browser:wait_for("[...document.querySelectorAll('.lane output')].some((e) => e.textContent === '20000')")
  browser:click("#play")
  browser:wait_for_text("#status", "Paused")
  browser:screenshot("fireflies")
  t.eq(browser.errors, {})
end)

game:kill()
t.test("the page sees the game quit", function() browser:wait_for_text("#status", "The game has quit") end)

browser:close()
command:stop("INT")
t.done()
