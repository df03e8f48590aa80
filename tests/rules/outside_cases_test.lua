-- Statechart cases that others wrote, with what SCXML's algorithm gives for each. They are not part of the project, and
-- are run only where the folder `shared` stands beside it.
local t = require "harness"
local shell = require "shell"

t.test("the outside statechart cases pass, but for two that need several targets", function()
  local folder = t.root .. "/../shared"
  if not pcall(shell.read, folder .. "/statechart_cases.lua") then t.skip "../shared is not there" end
  if _VERSION ~= "Lua 5.4" then t.skip "their runner needs Lua 5.4" end
  local output, status = shell.run(("%s %s/statechart_cases.lua %s/data/statecharts/*.json"):format(
    shell.quote(os.getenv("LUA_TEST_HOST") or "lua5.4"), shell.quote(folder), shell.quote(folder)))
  t.contains(output, "103 passed, 0 failed, 2 skipped")
  t.eq(status, 0)
end)

t.done()
