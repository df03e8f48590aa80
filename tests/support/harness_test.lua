-- The harness's checks fail when they should, since every other Lua test trusts them.
local t = require "harness"

t.test("eq compares tables by content", function()
  t.eq({ 1, { a = 0 / 0 } }, { 1, { a = 0 / 0 } })
  assert(not pcall(t.eq, { 1 }, { 1, 2 }))
  assert(not pcall(t.eq, { 1, a = false }, { 1 }))
  assert(not pcall(t.eq, "1", 1))
  assert(not pcall(t.near, 0 / 0, 1))
end)

t.test("raises needs an error with every fragment", function()
  local function broken() error("a.b") end
  t.raises(broken, "a.", "b")
  assert(not pcall(t.raises, broken, "a.", "a-b"))
  assert(not pcall(t.raises, function() end))
end)

t.test("a trace is checked in order, and then starts afresh", function()
  local trace = t.trace()
  trace:note("a")()
  trace:add("b")
  trace:expect("a", "b")
  trace:expect()
  trace:add("a")
  assert(not pcall(trace.expect, trace))
end)

t.test("the generator is the same on every Lua", function()
  local random = t.random(1)
  t.eq({ random(1000), random(1000), random(1000) }, { 784, 936, 380 })
end)

t.done()
