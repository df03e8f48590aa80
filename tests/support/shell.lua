-- For tests that run programs: scratch files, shell commands and the `stackfsm` command.
local t = require "harness"

local shell = {}

function shell.quote(word) return "'" .. word:gsub("'", [['\'']]) .. "'" end

function shell.read(path)
  local file = assert(io.open(path, "rb"))
  local bytes = file:read("*a")
  file:close()
  return bytes
end

function shell.write(path, bytes)
  local file = assert(io.open(path, "wb"))
  assert(file:write(bytes))
  assert(file:close())
  return path
end

-- What a command prints, errors included, and its exit status. One that hangs is ended, with all that it started.
function shell.run(command)
  local line = 'timeout --verbose --kill-after=5 200 sh -c %s 2>&1 </dev/null; echo "#$?"'
  local pipe = assert(io.popen(line:format(shell.quote(command))))
  local output, status = pipe:read("*a"):match("^(.*)#(%d+)\n$")
  pipe:close()
  return output, tonumber(status)
end

-- An empty folder under the build's, which is left for a look after a failure.
function shell.scratch(name)
  local folder = (os.getenv("BUILD_ROOT") or t.root .. "/build") .. "/scratch/" .. name
  t.eq({ shell.run(("rm -rf %s && mkdir -p %s"):format(shell.quote(folder), shell.quote(folder))) }, { "", 0 })
  return folder
end

-- The tests' own interpreter, which may be a sanitized one, and the start of a command line that runs `stackfsm` in it.
shell.lua = shell.quote(os.getenv("LUA_TEST_HOST") or "lua5.4")
shell.stackfsm = shell.lua .. " " .. shell.quote((os.getenv("SOURCE_ROOT") or t.root) .. "/lua/bin/stackfsm")

-- A function that runs `stackfsm` in `folder`, with arguments as a shell reads them.
function shell.stackfsm_in(folder)
  return function(arguments)
    return shell.run(("cd %s && %s %s"):format(shell.quote(folder), shell.stackfsm, arguments))
  end
end

return shell
