-- `stackfsm run --watch`, with edits made while it runs.
local shell = require "shell"
local t = require "harness"

local folder = shell.scratch("watch")
local function write(name, bytes) shell.write(folder .. "/" .. name, bytes) end

local HEAD = 'local fsm = require "stackfsm"; local state = fsm.state\n'

t.test("--watch reloads an edit, survives a faulty one, and ends at Ctrl-C with its page", function()
  local chart = HEAD .. 'return fsm.chart "c" { vars = { n = 0 }, state "a" { enter = "n += 1", %s }, state "b" {} }'
  write("live.lua", chart:format(""))
  write("faulty.lua", chart:format('{ to = "nowhere" }'))
  write("edited.lua", chart:format('{ to = "b" }'))
  local _, status = shell.run(([[cd %s
    %s run live.lua --watch --html live.html >live.log 2>&1 &
    await() { until grep -q -e "$1" -e "error [^n]" live.log || ! kill -0 $!; do sleep 0.05; done; }
    await "enter a"; mv faulty.lua live.lua; await "not reloaded"; mv edited.lua live.lua; await "enter b"
    kill -INT $!; wait $!]]):format(shell.quote(folder), shell.stackfsm))
  t.contains(shell.read(folder .. "/live.log"), "not reloaded: live.lua:2:", "reload live.lua", "in [b], with n = 1")
  t.contains(shell.read(folder .. "/live.html"), "</html>")
  t.eq(status, 0)
end)

t.done()
