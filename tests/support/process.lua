-- Programs that run beside a test: `stackfsm debug`, and games. None outlives the test by long.
local shell = require "shell"
local socket = require "socket"
local t = require "harness"

local Process = {}
Process.__index = Process

local process, count = {}, 0

-- Waits for something that is sure to happen, however busy the machine is.
function process.wait_for(what, is_so)
  for _ = 1, 6000 do
    local result = is_so()
    if result then return result end
    socket.sleep(0.02)
  end
  error("never happened: " .. what, 2)
end

function Process:output() return shell.read(self.log) end

function Process:wait_for_output(pattern)
  local ok, found = pcall(process.wait_for, pattern, function() return self:output():match(pattern) end)
  return t.ok(ok and found, ("no %s in: %s"):format(pattern, self:output()))
end

-- Closes its standard input, after a signal if one is named, and waits for its end. Gives all that it printed.
function Process:stop(signal)
  if signal then shell.run(("kill -%s %s"):format(signal, shell.read(self.log .. ".pid"):match("%d+"))) end
  self.input:close()
  return self:output()
end

-- Ends it with all that it has started, by way of the `timeout` that it runs under.
function Process:kill()
  shell.run("kill " .. shell.read(self.log .. ".pid"):match(" (%d+)"))
  self.input:close()
end

-- It runs in the folder, where it finds or writes the debugger's address.
function process.start(folder, command)
  count = count + 1
  local log = shell.write(("%s/process%d.log"):format(folder, count), "")
  local own = ('echo $$ $PPID >"$0.pid"; exec %s >"$0" 2>&1'):format(command)
  local line = ("cd %s && STACKFSM_DEBUG=$PWD/address exec timeout 500 sh -c %s %s 3>&- 4>&-")
    :format(shell.quote(folder), shell.quote(own), shell.quote(log))
  return setmetatable({ log = log, input = assert(io.popen(line, "w")) }, Process)
end

-- Starts `stackfsm debug`, and gives it with its page's address.
function process.debugger(folder, arguments)
  local command = process.start(folder, ("%s debug --no-open %s"):format(shell.stackfsm, arguments or ""))
  return command, command:wait_for_output("(http://%S+)\n")
end

return process
