-- The rockspec builds and installs the same files as Meson, under the same names.
local t = require "harness"
local fsm = require "stackfsm"
local json = require "dkjson"

local source_root = assert(os.getenv("SOURCE_ROOT")) .. "/"

local function introspect(what)
  local file = assert(io.open(("%s/meson-info/intro-%s.json"):format(os.getenv("BUILD_ROOT"), what)))
  local text = file:read("*a")
  file:close()
  return assert(json.decode(text))
end

local name = ("stackfsm-%s-1.rockspec"):format(fsm.version)
local rock = {}
assert(loadfile(source_root .. name, "t", rock))()

local function expect_same(in_meson, in_rock)
  t.ok(next(in_meson), "Meson lists nothing")
  local differences = {}
  for path in pairs(in_meson) do
    if not in_rock[path] then differences[#differences + 1] = "add " .. path end
  end
  for path in pairs(in_rock) do
    if not in_meson[path] then differences[#differences + 1] = "remove " .. path end
  end
  table.sort(differences)
  t.ok(#differences == 0, ("run scripts/update-lists, to make these changes in %s:\n%s"):format(name,
    table.concat(differences, "\n")))
end

t.test("the header, Meson and the rock give one version", function()
  t.eq({ introspect("projectinfo").version, rock.version }, { fsm.version, fsm.version .. "-1" })
end)

t.test("the rock's module has the sources of both libraries", function()
  local in_meson, in_rock = {}, {}
  for _, target in ipairs(introspect("targets")) do
    local is_ours = target.name == "stackfsm" or target.name == "stackfsm-lua"
    for _, group in ipairs(is_ours and target.target_sources or {}) do
      for _, path in ipairs(group.sources or {}) do in_meson[path:sub(#source_root + 1)] = true end
    end
  end
  for _, path in ipairs(rock.build.modules.stackfsm.sources) do in_rock[path] = true end
  expect_same(in_meson, in_rock)
end)

t.test("the rock has every file of lua/stackfsm, in its place", function()
  local in_folder, in_rock = {}, {}
  local find = assert(io.popen('cd "$SOURCE_ROOT" && find lua/stackfsm -type f ! -name meson.build'))
  for path in find:lines() do in_folder[path] = true end
  find:close()
  for module, path in pairs(rock.build.modules) do
    if module ~= "stackfsm" then
      t.eq(path:match("^(.*)%."), "lua/" .. module:gsub("%.", "/"), module)
      in_rock[path] = true
    end
  end
  for _, path in pairs(rock.build.install.lua) do in_rock[path] = true end
  expect_same(in_folder, in_rock)
end)

t.done()
