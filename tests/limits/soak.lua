-- The game that soak_test.c plays: it returns a function that runs some more of its frames.
local fsm = require "stackfsm"
local state = fsm.state

local STORY = '*top\n[eval exp="lines += 1"]Line [emb exp="lines"][beat]\n[jump target=*top]'
local edition = 0

-- Each edition has a state and a variable of its own, so nothing may be kept by name.
local function declare()
  edition = edition + 1
  return fsm.chart "soak" {
    vars = { x = 0, said = "", lines = 0, ["var" .. edition] = true },
    { on = "hit", action = "said = 'hit by ' .. event.by .. ' at ' .. x", push = "stunned" },
    state "alive" {
      parallel = true,
      state "legs" {
        state "walk" { update = "x += random() * dt", { after = 1, to = "stand" } },
        state "stand" { { after = "x % 1", to = "walk" } },
        state "before" { history = "deep" },
      },
      state "arms" { state "down" { { when = "x % 3 < 1", to = "up" } }, state "up" { { after = 2, to = "down" } } },
    },
    state "stunned" { data = { {} }, exit = function(_, _, data) data.over = true end, { after = 0.5, pop = true } },
    state "errand" {
      routine = function(_, m)
        m:call("stunned", {})
        m:wait(0.2)
        m:go "before"
      end,
    },
    state "story" { scenario = "story.ks", read = function() return STORY end },
    state "@text" { run = "said = data.text" },
    state "@beat" { { after = 10, pop = true } },
    state("state" .. edition) { update = function() error "on purpose" end },
  }
end

-- Compiled traces would count as growth.
if rawget(_G, "jit") then rawget(_G, "jit").off() end

local chart = declare()
local crowd, hero, reader, snapshot = chart:crowd(), chart:new(), chart:new(), nil
reader:push "story"
for _ = 1, 12 do crowd:spawn() end

local function now_and_then(frame)
  crowd:at(1 + frame % #crowd):close()
  crowd:spawn { vars = { said = "born in " .. frame } }:send("hit", { by = frame })
  if frame % 1000 == 100 then hero:go "errand" end
  if frame % 1000 ~= 0 then return end
  snapshot = crowd:snapshot(snapshot)
  crowd:restore(crowd:save())
  crowd:restore(snapshot)
  reader:restore(reader:save())
  hero:go("state" .. edition)
  assert(not pcall(hero.update, hero))
  if frame % 10000 == 0 then
    chart = declare()
    for _, live in ipairs { crowd, hero, reader } do live:reload(chart) end
  end
  local save = hero:save()
  hero:close()
  hero = chart:restore(save)
  hero:reset()
end

local frame = 0

return function(count)
  for _ = 1, count do
    frame = frame + 1
    crowd:update(1 / 60)
    hero:update(1 / 60)
    reader:update(1 / 60)
    if frame % 100 == 0 then now_and_then(frame) end
  end
  assert(#crowd == 12 and reader.vars.lines > frame / 700)
  for _ = 1, 4 do collectgarbage() end
end
