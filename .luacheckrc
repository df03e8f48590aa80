-- Shipped Lua runs on 5.4 and LuaJIT, so it may name what either has.
std = "lua54+luajit"
max_line_length = 120
include_files = { "**/*.lua", "*.rockspec", "lua/bin/stackfsm", ".luacheckrc" }
exclude_files = { "build*/**" }

-- Declarations with no bodies, for editors.
files["lua/stackfsm/*types.lua"] = { unused = false, ignore = { "241" } }
files["lua/stackfsm/types"] = files["lua/stackfsm/*types.lua"]
files["lua/love"] = { std = "+love" }
files["tests/install/love_paths"] = { std = "+love" }
files["docs/examples/love"] = { std = "+love" }
files["tests/install/love_test.lua"] = { std = "+love", globals = { "love.mouse.getPosition" } }
