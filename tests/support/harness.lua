-- The Lua tests' harness: assertions, traces and TAP output, for Lua 5.4 and LuaJIT.
--
--   local t = require "harness"
--   t.test("a door opens", function()
--     local m = door:new()
--     local trace = t.watch(m)
--     m:send("open")
--     trace:expect("exit shut", "enter open")
--   end)
--   t.done()
--
-- ONLY=text runs just the tests whose names contain the text.
local t = {}

-- Folders of the source tree, with no slash at the end.
t.folder = debug.getinfo(1, "S").source:match("^@(.*)[/\\]support[/\\]harness%.lua$") or "tests"
t.root = t.folder .. "/.."

t.unpack = rawget(table, "unpack") or rawget(_G, "unpack")

-- Once Debian 12's LuaJIT has compiled dkjson, that now and then takes a table with keys for an empty list.
local function keep_interpreted(value, seen)
  if type(value) ~= "function" or seen[value] or debug.getinfo(value, "S").what == "C" then return end
  seen[value] = true
  package.loaded.jit.off(value, true)
  for index = 1, debug.getinfo(value, "u").nups do keep_interpreted(select(2, debug.getupvalue(value, index)), seen) end
end
if package.loaded.jit and pcall(require, "dkjson") then keep_interpreted(package.loaded.dkjson.encode, {}) end

local count, failures = 0, 0
local Skipped = {}

-- Any value as text, with keys in order.
function t.show(value, seen)
  if type(value) == "string" then return (("%q"):format(value):gsub("\\\n", "\\n")) end
  if type(value) == "number" then return ("%.17g"):format(value) end
  if type(value) ~= "table" then return tostring(value) end
  seen = seen or {}
  if seen[value] then return "<cycle>" end
  seen[value] = true
  local items, named = {}, {}
  while rawget(value, #items + 1) ~= nil do items[#items + 1] = t.show(rawget(value, #items + 1), seen) end
  for key, item in next, value do
    if not (type(key) == "number" and items[key]) then
      local label = type(key) == "string" and key or "[" .. t.show(key, seen) .. "]"
      named[#named + 1] = label .. " = " .. t.show(item, seen)
    end
  end
  table.sort(named)
  for _, item in ipairs(named) do items[#items + 1] = item end
  seen[value] = nil
  return "{" .. table.concat(items, ", ") .. "}"
end

local function equal(a, b)
  if a == b or (a ~= a and b ~= b) then return true end
  if type(a) ~= "table" or type(b) ~= "table" then return false end
  for key, item in next, a do
    if not equal(item, rawget(b, key)) then return false end
  end
  for key in next, b do
    if rawget(a, key) == nil then return false end
  end
  return true
end

local function mismatch(actual, expected, label)
  return ("%s\nexpected %s\n     got %s"):format(label or "", t.show(expected), t.show(actual))
end

function t.ok(value, label)
  if not value then error(label or "expected a true value", 2) end
  return value
end

-- Tables are compared by content, and NaN equals NaN.
function t.eq(actual, expected, label)
  if not equal(actual, expected) then error(mismatch(actual, expected, label), 2) end
end

function t.near(actual, expected, label)
  local close = type(actual) == "number" and math.abs(actual - expected) < 1e-9
  if not close then error(mismatch(actual, expected, label), 2) end
end

-- Each fragment is plain text, not a pattern.
function t.contains(text, ...)
  for _, fragment in ipairs { ... } do
    if type(text) ~= "string" or not text:find(fragment, 1, true) then
      error(("expected %s in %s"):format(t.show(fragment), t.show(text)), 2)
    end
  end
end

-- Requires `f` to raise an error that contains each fragment, and returns the error.
function t.raises(f, ...)
  local ok, problem = pcall(f)
  if ok then error("expected an error", 2) end
  t.contains(problem, ...)
  return problem
end

local Trace = {}
Trace.__index = Trace

-- A list of lines that a test adds to and then checks.
function t.trace() return setmetatable({ lines = {} }, Trace) end

function Trace:add(line) self.lines[#self.lines + 1] = line end

-- A callback that adds `line`, and returns `result`.
function Trace:note(line, result)
  return function()
    self:add(line)
    return result
  end
end

-- The lines since the last `take` or `expect`.
function Trace:take()
  local lines = self.lines
  self.lines = {}
  return lines
end

function Trace:expect(...)
  local lines = self:take()
  if not equal(lines, { ... }) then error(mismatch(lines, { ... }, "trace"), 2) end
end

-- A trace of "KIND NAME" for what happens to a machine. `kinds` is like the default, "enter exit pause resume run".
function t.watch(machine, kinds)
  local trace, wanted = t.trace(), {}
  for kind in (kinds or "enter exit pause resume run"):gmatch("%S+") do wanted[kind] = true end
  machine:watch(function(kind, name)
    if wanted[kind] then trace:add(kind .. " " .. tostring(name)) end
  end)
  return trace
end

-- A generator that gives the same numbers on every Lua: random() is in [0, 1), random(n) and random(m, n) are whole.
function t.random(seed)
  local state = seed % 2147483646 + 1
  local function random(low, high)
    state = state * 48271 % 2147483647
    local fraction = (state - 1) / 2147483646
    if not low then return fraction end
    if not high then low, high = 1, low end
    return low + math.floor(fraction * (high - low + 1))
  end
  -- Neighbouring seeds start out alike.
  for _ = 1, 3 do random() end
  return random
end

-- Calls `f` with the seeds 1 to `last`, and names the one that fails. SEEDS=first:last runs others.
function t.for_seeds(last, f)
  local from, to = (os.getenv("SEEDS") or ""):match("(%d+):(%d+)")
  for seed = tonumber(from) or 1, tonumber(to) or last do
    local ok, problem = pcall(f, seed)
    if not ok then error(("seed %d: %s"):format(seed, tostring(problem)), 0) end
  end
end

-- An object whose collection calls `finaliser`. LuaJIT finalises only userdata.
function t.on_collection(finaliser)
  local newproxy = rawget(_G, "newproxy")
  if not newproxy then return setmetatable({}, { __gc = finaliser }) end
  local proxy = newproxy(true)
  getmetatable(proxy).__gc = finaliser
  return proxy
end

-- Sets one of the collector's parameters, and returns its old value.
local function tune_collector(name, value)
  if _VERSION == "Lua 5.5" then return collectgarbage("param", name, value) end
  return collectgarbage("set" .. name, value)
end

-- Calls `f` under a collector that finishes a cycle at nearly every allocation.
function t.with_restless_collector(f)
  local pause, multiplier = tune_collector("pause", 0), tune_collector("stepmul", 1000)
  local ok, problem = pcall(f)
  tune_collector("pause", pause)
  tune_collector("stepmul", multiplier)
  if not ok then error(problem, 0) end
end

-- Ends the running test without failing it.
function t.skip(reason) error(setmetatable({ reason = reason }, Skipped)) end

local function explain(problem)
  if getmetatable(problem) == Skipped then return problem end
  return debug.traceback(type(problem) == "string" and problem or t.show(problem), 2)
end

function t.test(name, body)
  if not name:find(os.getenv("ONLY") or "", 1, true) then return end
  count = count + 1
  local title = ("%d - %s"):format(count, (name:gsub("[#\n]", " ")))
  local ok, problem = xpcall(body, explain)
  if ok then
    print("ok " .. title)
  elseif getmetatable(problem) == Skipped then
    print(("ok %s # SKIP %s"):format(title, problem.reason))
  elseif os.getenv("WITHOUT_STORY") and problem:find("built without stories", 1, true) then
    print(("ok %s # SKIP it needs a story"):format(title))
  else
    failures = failures + 1
    print("not ok " .. title)
    print("# " .. problem:gsub("\n", "\n# "))
  end
  io.stdout:flush()
end

-- The last line of every test file. It closes the Lua state, so that a leak checker sees what is really left.
function t.done()
  print("1.." .. count)
  os.exit(failures == 0, true)
end

return t
