-- Which member is which after a restore or a rewind, and who has which context.
local fsm = require "stackfsm"
local saving = require "saving"
local t = require "harness"

local chart = saving.chart { vars = { kind = "" }, fsm.state "a" {}, fsm.state "b" {} }

local function spawn(crowd, kind, key)
  return crowd:spawn { vars = { kind = kind }, context = { sprite = kind }, key = key }
end

-- Each member as its kind and its context's.
local function cast(crowd)
  local list = {}
  for m in crowd:each() do list[#list + 1] = m.vars.kind .. "/" .. tostring(m.context.sprite) end
  return list
end

for form, save_of in pairs {
  table = function(crowd) return saving.cjson(crowd:save()) end,
  bytes = function(crowd) return crowd:save { bytes = true } end,
  snapshot = function(crowd) return crowd:snapshot() end,
} do
  t.test("another crowd's " .. form .. " makes its members anew, and says which", function()
    local monday, tuesday = chart:crowd(), chart:crowd()
    spawn(monday, "rat")
    local dragon = spawn(tuesday, "dragon")
    save_of(tuesday)
    tuesday:restore(save_of(monday))
    t.eq({ cast(tuesday), dragon:closed() }, { { "rat/nil" }, true })
    t.ok(#tuesday:newcomers() == 1 and tuesday:newcomers()[1] == tuesday:at(1))
  end)

  t.test("a number that was used again is not taken for the " .. form .. "'s member", function()
    local crowd = chart:crowd()
    local king = spawn(crowd, "king")
    local early = save_of(crowd)
    spawn(crowd, "knight")
    local late = save_of(crowd)
    crowd:restore(early)
    spawn(crowd, "rat")
    crowd:restore(late)
    t.eq(cast(crowd), { "king/king", form == "snapshot" and "knight/knight" or "knight/nil" })
    t.ok(crowd:at(1) == king and #crowd:newcomers() == (form == "snapshot" and 0 or 1))
  end)

  t.test("a key tells a member in a " .. form, function()
    local first, second = chart:crowd { keyed = true }, chart:crowd { keyed = true }
    spawn(first, "rat", 4)
    spawn(first, "bat", 9)
    local kept = spawn(second, "old bat", 9)
    spawn(second, "cat", 2)
    second:restore(save_of(first))
    t.eq(cast(second), { "rat/nil", "bat/old bat" })
    t.ok(second:find(9) == kept and second:newcomers()[1] == second:find(4))
  end)
end

t.test("members that a save made are known for that save's from then on", function()
  local source, crowd = chart:crowd(), chart:crowd()
  spawn(source, "rat")
  local save = source:save { bytes = true }
  crowd:restore(save)
  crowd:at(1).context = { sprite = "loaded" }
  crowd:restore(save)
  t.eq({ cast(crowd), crowd:newcomers() }, { { "rat/loaded" }, {} })
end)

t.test("a member that a rewind brought back is not taken for the one that a save has", function()
  local crowd = chart:crowd()
  local empty = crowd:snapshot()
  spawn(crowd, "knight")
  local with_knight = crowd:snapshot()
  crowd:restore(empty)
  spawn(crowd, "rat")
  local with_rat = crowd:save()
  crowd:restore(with_knight)
  crowd:restore(with_rat)
  t.eq(cast(crowd), { "rat/nil" })
end)

for _, lists_changes in ipairs { false, true } do
  t.test("a rewind past a death gives back the handle and the context" .. (lists_changes and ", with changes" or ""),
    function()
      local crowd = chart:crowd()
      if lists_changes then crowd:changes() end
      local rat = spawn(crowd, "rat")
      spawn(crowd, "bat")
      local snapshot = crowd:snapshot()
      for _ = 1, 3 do
        rat:go("b")
        crowd:at(2):close()
        rat:close()
        spawn(crowd, "cat")
        collectgarbage()
        crowd:restore(snapshot)
        t.ok(crowd:at(1) == rat and rat:state() == "a")
        t.eq({ cast(crowd), crowd:newcomers() }, { { "rat/rat", "bat/bat" }, {} })
        if lists_changes then crowd:changes() end
      end
    end)
end

t.test("in a keyed crowd, a rewind tells a member from a later one with its key", function()
  local crowd = chart:crowd { keyed = true }
  local rat = spawn(crowd, "rat", 3)
  local snapshot = crowd:snapshot()
  rat:close()
  local dragon = spawn(crowd, "dragon", 3)
  crowd:restore(snapshot)
  t.ok(crowd:find(3) == rat and dragon:closed())
end)

t.test("a closed member's context is kept only while a snapshot holds that member", function()
  local crowd, contexts = chart:crowd(), setmetatable({}, { __mode = "v" })
  local function count()
    for _ = 1, 3 do collectgarbage() end
    return (contexts.before and 1 or 0) + (contexts.after and 1 or 0)
  end
  contexts.before = spawn(crowd, "rat").context
  local snapshot = crowd:snapshot()
  contexts.after = spawn(crowd, "bat").context
  for m in crowd:each() do m:close() end
  t.eq(count(), 1)
  crowd:snapshot(snapshot)
  t.eq(count(), 0)
end)

t.test("spawn numbers go on past 2^32", function()
  local crowd = chart:crowd()
  local first = spawn(crowd, "a")
  spawn(crowd, "b")
  local save = crowd:save()
  save.spawned = 2 ^ 32 - 2
  crowd:restore(save)
  first:close()
  local snapshot = crowd:snapshot()
  for _, kind in ipairs { "c", "d", "e" } do spawn(crowd, kind) end
  local copy = chart:crowd()
  for _, later in ipairs { saving.cjson(crowd:save()), crowd:save { bytes = true } } do
    copy:restore(later)
    t.eq({ copy:get("kind"), copy:at(4):key() }, { { "b", "c", "d", "e" }, 2 ^ 32 + 1 })
  end
  crowd:restore(snapshot)
  t.eq(cast(crowd), { "b/b" })
end)

t.done()
