-- The debugger's page in a real browser: with a C host, and with a chart and a story on stubs.
local process = require "process"
local shell = require "shell"
local t = require "harness"

local folder = shell.scratch("browser_debugger")
local browser = dofile(t.folder .. "/tools/browser.lua")(folder)

local function wait_for_state(name)
  browser:wait_for(("document.querySelector('#diagram .node.active text')?.textContent === %q"):format(name))
end

local function frame() return browser:value("Number(document.getElementById('frame').value)") end

local function pause()
  browser:click("#play")
  browser:wait_for_text("#status", "Paused")
end

local function send(line)
  browser:type("#line", line)
  browser:press("Enter")
  browser:value("document.activeElement.blur()")
end

local command, address = process.debugger(folder)
local HOST = shell.quote(os.getenv("BUILD_ROOT") .. "/tests/debugged")
local host

t.test("the page waits for a game, and then lists its machines and crowds", function()
  browser:open(address)
  browser:wait_for_text("#status", "Waiting for a game")
  host = process.start(folder, HOST)
  wait_for_state("idle")
  t.eq(browser:texts("#games button"), { "turret #1idle", "turret #2idle", "turret #3idle", "wall1,000 members" })
end)

t.test("an event, a variable and a stop take a C machine to a state, where it steps", function()
  browser:click("#events button")
  wait_for_state("firing")
  browser:wait_for_text("#why", "false: heat is")
  browser:click("#s3 text")
  browser:wait_for("document.querySelector('#s3.marked') !== null")
  browser:type("#vars input", "2000")
  browser:press("Enter")
  browser:wait_for_text("#status", "Paused: entered cooling")
  wait_for_state("cooling")
  browser:wait_for_text("#why", "2.00 s left")
  local stopped = frame()
  browser:click("#step")
  browser:wait_for_text("#why", "1.98 s left")
  t.eq(frame(), stopped + 1)
end)

t.test("going back shows the past, and a bad value is refused in the page", function()
  browser:value("document.activeElement.blur()")
  browser:press("ArrowUp")
  browser:press("ArrowLeft")
  wait_for_state("firing")
  send("alarm { loud = yes }")
  browser:wait_for_text("#problem", "yes is not a value")
end)

t.test("the same machine is found when the game starts again", function()
  host:stop()
  browser:wait_for_text("#status", "The game has quit")
  host = process.start(folder, HOST)
  browser:wait_for_text("#log", "the game started again")
  wait_for_state("idle")
  t.ok(browser:value("document.querySelector('#s3.marked') !== null"))
end)

t.test("a crowd is counts on the diagram and over time, and a member can be followed", function()
  browser:click("#games button:nth-child(4)")
  browser:wait_for_text(".badge[data-node='1']", "1,000")
  send("alarm")
  browser:wait_for_text(".badge[data-node='2']", "1,000")
  t.contains(table.concat(browser:texts(".lane.variable"), "\n"), "all members", "idle0 to 1000", "firing0 to 1000")
  browser:screenshot("crowd")
  browser:click("#s2 text")
  browser:wait_for_text("#games", "member 1")
  browser:wait_for_text("#stack", "firing")
  t.eq(browser.errors, {})
end)

if host then host:stop() end
t.test("the page says when the game has quit", function() browser:wait_for_text("#status", "has quit") end)
command:stop("INT")
t.test("the page says when the command has ended", function() browser:wait_for_text("#status", "has ended") end)

local GUARD = shell.read(t.root .. "/scripts/guard.lua")
shell.write(folder .. "/guard.lua", GUARD)
shell.write(folder .. "/guard.txt", "0 dist = 34\n1.5 hit { damage = 30 }\n2.5 whistle\n")
command, address = process.debugger(folder, "guard.lua --input guard.txt")

t.test("a file runs with no game, and the page follows its edits", function()
  browser:open(address)
  wait_for_state("attack")
  pause()
  browser:screenshot("light")
  browser:resize(1280, 720, "dark")
  browser:screenshot("dark")
  for name, size in pairs { phone = { 390, 760 }, landscape = { 740, 360 } } do
    browser:resize(size[1], size[2], name == "phone" and "dark" or "light")
    browser:screenshot(name)
    t.eq(browser:value("document.documentElement.scrollWidth"), size[1])
  end
  browser:resize(1280, 720)
  shell.write(folder .. "/guard.lua", GUARD .. " oops")
  browser:wait_for_text("#log", "not reloaded")
  shell.write(folder .. "/guard.lua", (GUARD:gsub('"flee"', '"<b>run</b>"')))
  browser:wait_for_text("#diagram", "<b>run</b>")
  t.eq(browser.errors, {})
end)

command:stop("INT")
shell.write(folder .. "/tale.ks",
  "*gate\nWhich way?\n[glink text=Left target=*left][s]\n*left\n[eval exp='f.n = 3']Dark.[p]")
command, address = process.debugger(folder, "tale.ks")

t.test("a story is read in the page", function()
  browser:open(address)
  browser:wait_for_text("#choices", "Left")
  t.contains(browser:texts("#words")[1], "Which way?")
  browser:screenshot("story")
  browser:value("[...document.querySelectorAll('#diagram text')].find((it) => it.textContent === '*left').id = 'left'")
  browser:click("#left")
  browser:wait_for("document.querySelector('#diagram .marked') !== null")
  browser:click("#choices button")
  wait_for_state("*left")
  browser:wait_for_text("#status", "Paused: entered tale.ks*left")
  browser:wait_for("document.querySelector('#vars input').value === '3'")
  t.eq(browser.errors, {})
end)

command:stop("INT")
browser:close()
t.done()
