-- docs/examples/host.c, built once, under its script and under edits of it.
local t = require "harness"
local shell = require "shell"

local script = shell.read(t.root .. "/docs/examples/sentry.lua")
local folder = shell.scratch "host"

local function run(from, to)
  local path = shell.write(folder .. "/sentry.lua", (script:gsub(from or "^", to or "")))
  return shell.run(shell.quote(os.getenv("BUILD_ROOT") .. "/tests/host") .. " " .. shell.quote(path))
end

t.test("the host supplies its functions by name, and runs the script's machine", function()
  t.eq({ run() }, { [[
frame 1: watch
frame 2: watch
Bram plays horn at volume 1
frame 3: alarm
frame 4: alarm
frame 5: fight
Bram plays grunt at volume 0.5
frame 6: fight
Bram plays grunt at volume 0.5
frame 7: dead
]], 0 })
end)

t.test("editing the script changes the behaviour with no rebuild", function()
  t.contains(run("< 30", "< 40"), "Bram plays horn at volume 1\nframe 1: alarm")
end)

t.test("a call that does not fit the host's signature is refused at loading, with its line", function()
  local output, status = run("'horn', 1", "3")
  t.contains(output, "sentry.lua:13:", "state 'alarm'", "play")
  t.eq(status, 1)
end)

t.done()
