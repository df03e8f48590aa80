-- Runs each kind of scripts/roster as a crowd.
local t = require "harness"
local fsm = require "stackfsm"

local PATH, DT, MEMBERS = t.root .. "/scripts/roster/kinds.lua", 1 / 64, 100
local kinds = assert(fsm.load_all(PATH))

local function crowd_of(kind)
  local crowd = kinds[kind]:crowd()
  for _ = 1, MEMBERS do crowd:spawn() end
  return crowd
end

local function run(crowd, seconds)
  for _ = 1, seconds / DT do
    crowd:update(DT)
    t.eq(crowd:stats().by_row, 0, "members that did not run by column")
  end
end

-- Each starts 30 away. The first number is when it comes within reach, and the damage is worked out from there.
for kind, dealt in pairs {
  rat = 8, -- 3.6 s, then 1 a second
  coward = 4, -- 7.1 s, likewise
  gunner = 12, -- 3.8 s, then 6 in 3 s, 2 s to reload, and 6 more
  sniper = 30, -- at once, then 10 after 2, 6 and 10 s
  bull = 5, -- 5 s, then one charge, and the next is not ready
  mech = 9 + 4 * 4, -- 5 s, then 6 + 3 shots on the left and 2 + 2 on the right
} do
  t.test(kind .. ": it fights by column as it does alone, and dies", function()
    local crowd, alone = crowd_of(kind), kinds[kind]:new()
    run(crowd, 12)
    for _ = 1, 12 / DT do alone:update(DT) end
    t.eq({ crowd:at(1).vars.dealt, crowd:at(MEMBERS).vars.dealt, alone.vars.dealt }, { dealt, dealt, dealt })
    crowd:send("hit", { damage = 100 })
    crowd:update(DT)
    t.eq(crowd:count("dead"), MEMBERS)
    t.eq(kinds[kind]:check(), {})
  end)
end

t.test("a wounded coward flees, and a rushing bull cannot be hurt", function()
  local cowards, bulls = crowd_of("coward"), crowd_of("bull")
  cowards:at(1):send("hit", { damage = 6 })
  run(cowards, 1)
  t.eq({ cowards:count("flee"), cowards:count("chase") }, { 1, MEMBERS - 1 })
  run(bulls, 6.25)
  t.eq(bulls:count("invulnerable"), MEMBERS)
  bulls:send("hit", { damage = 100 })
  t.eq(bulls:at(1).vars.hp, 30)
end)

t.test("there are six kinds, of under fifteen lines each", function()
  local count = 0
  for body in kinds.rat:origin().texts[PATH]:gmatch('fsm%.chart "%a+" %b{}') do
    count = count + 1
    t.ok(select(2, body:gsub("\n", "")) + 1 < 15, body)
  end
  t.eq(count, 6)
end)

t.done()
