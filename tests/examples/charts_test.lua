-- Plays each example chart of scripts/ as its game would.
local t = require "harness"
local fsm = require "stackfsm"

local DT = 1 / 60

local function example(name, functions)
  return assert(fsm.load(t.root .. "/scripts/" .. name .. ".lua", { functions = functions }))
end

local function run(m, seconds)
  for _ = 1, math.floor(seconds / DT + 0.5) do m:update(DT) end
end

t.test("the door opens only when unlocked, and swings shut", function()
  local m = example("door"):new()
  t.eq({ m:send("pull") }, { false, "unhandled" })
  m:send("unlock")
  m:send("pull")
  run(m, 3 - DT)
  t.eq(m:state(), "open")
  run(m, DT)
  t.eq(m:state(), "shut")
end)

t.test("the guard closes in, and strikes again and again", function()
  local m = example("guard"):new()
  local trace = t.watch(m, "enter")
  run(m, 10)
  trace:expect("enter alert", "enter chase", "enter attack", "enter attack")
  t.eq(m.vars.blows, 2)
end)

t.test("the guard is stunned, flees when hurt, recovers, and dies", function()
  local m = example("guard"):new { vars = { dist = 20 } }
  run(m, DT)
  m:send("hit", { damage = 80 })
  t.eq(m:stack(), { "alert", "stunned" })
  local trace = t.watch(m, "enter")
  run(m, 7)
  trace:expect("enter flee", "enter patrol")
  m:send("hit", { damage = 80 })
  t.eq(m:update(DT), false)
  t.eq(m:stack(), { "dead" })
end)

-- The platformer's game: a floor at y = 0 that ends at x = `ledge`.
local function platformer(ledge)
  local m, body = example("platformer"):new(), { x = 0, y = 0, top = 0 }
  function body.run_until(done)
    for _ = 1, 600 do
      m:act(DT)
      body.x, body.y = body.x + m.vars.vx * DT, body.y + m.vars.vy * DT
      m.vars.on_ground = body.x < ledge and body.y <= 0
      if m.vars.on_ground then body.y = 0 end
      body.top = math.max(body.top, body.y)
      m:poll()
      if done() then return end
    end
    error("still in " .. m:state())
  end
  function body.reach(name)
    body.run_until(function() return m:is(name) end)
  end
  return m, body
end

t.test("the platformer jumps higher while the button is held", function()
  local function height(held)
    local m, body = platformer(math.huge)
    m.vars.jump_held = held
    m:send("jump")
    body.reach("idle")
    return body.top
  end
  t.ok(height(true) > 2.2 and height(true) < 2.5)
  t.ok(height(false) > 0 and height(false) < 1)
end)

t.test("the platformer can jump just after a ledge, and not later", function()
  for frames_late, after_press in pairs { [5] = "rising", [6] = "falling" } do
    local m, body = platformer(1)
    m.vars.stick = 1
    body.reach("falling")
    for _ = 1, frames_late do body.reach("falling") end
    m:send("jump")
    t.eq(m:state(), after_press)
  end
end)

t.test("the platformer cannot jump twice by tapping", function()
  local m, body = platformer(math.huge)
  m:send("jump")
  body.reach("falling")
  t.eq({ m:send("jump") }, { false, "kept" })
end)

t.test("the platformer's dash has a cooldown", function()
  local m, body = platformer(math.huge)
  m.vars.stick = 1
  t.ok(m:send("dash"))
  local frames = 0
  body.run_until(function()
    frames = frames + 1
    return m:send("dash")
  end)
  t.eq(frames, 9 + 24 + 1)
end)

t.test("the platformer remembers a press made just before landing, and not an earlier one", function()
  for height, on_landing in pairs { [0.4] = "rising", [2] = "idle" } do
    local m, body = platformer(math.huge)
    m.vars.jump_held = true
    m:send("jump")
    body.run_until(function() return m:is("falling") and body.y < height end)
    m:send("jump")
    body.run_until(function() return m.vars.on_ground end)
    t.eq(m:state(), on_landing)
  end
end)

t.test("the scenes pause, confirm and quit", function()
  local shown = t.trace()
  local m = example("scenes"):new { context = { show = function(_, text) shown:add(text) end } }
  local function press(...)
    for _, key in ipairs { ... } do m:send(key) end
    run(m, 1)
    m:draw()
  end
  press("accept")
  shown:expect("Playing for 1.0 s")
  press("back", "quit")
  shown:expect("Playing for 1.0 s", "Paused", "Leave the level?")
  press("back", "back")
  shown:expect("Playing for 2.0 s")
  press("back", "quit", "accept")
  t.eq(m:stack(), { "title" })
  press("quit", "accept")
  t.ok(m:done())
end)

t.test("the dialogue branches on the answer and the purse", function()
  local function play(gold, answer)
    local m, lines = example("dialogue"):new { vars = { gold = gold } }, {}
    for _ = 1, 100 do
      if not m:update(DT) then break end
      if m.vars.line ~= lines[#lines] then lines[#lines + 1] = m.vars.line end
      m:send(m:is("offer") and answer or "next")
    end
    t.ok(m:done())
    return { lines[3], #lines, m.vars.gold, m.vars.lamps }
  end
  t.eq(play(12, "yes"), { "It burns for a night and a day.", 4, 2, 1 })
  t.eq(play(3, "yes"), { "Come back with a heavier purse.", 4, 3, 0 })
  t.eq(play(12, "no"), { "Mind the third ladder.", 3, 12, 0 })
end)

t.test("the creeps near the player swarm and bite, and a blast scatters them", function()
  local crowd = example("creeps"):crowd()
  for _ = 1, 500 do crowd:spawn() end
  run(crowd, DT)
  local near = 0
  for _, dist in ipairs(crowd:get("dist", {})) do near = near + (dist < 150 and 1 or 0) end
  t.ok(near > 20 and near < 100, near)
  t.eq(crowd:count("swarm"), near)

  run(crowd, 3)
  local bites = 0
  for m in crowd:each() do bites = bites + m.vars.bites end
  t.ok(bites >= near, bites)

  crowd:send("blast")
  for m in crowd:each("swarm") do t.ok(m.vars.dist >= 100) end
  t.ok(crowd:count("scatter") > 0)
end)

t.test("the boss attacks by weight in each phase, and cannot be hurt while it roars", function()
  local played = {}
  local m = example("boss", { play = function(_, name) played[name] = (played[name] or 0) + 1 end }):new { seed = 7 }
  local function expect_shares(shares)
    played = {}
    for _ = 1, 4000 do m:update(2) end
    for name, count in pairs(played) do t.ok(math.abs(count / 2000 - shares[name]) < 0.04, name .. " " .. count) end
    for name in pairs(shares) do t.ok(played[name], name) end
  end
  expect_shares { swipe = 0.7, stomp = 0.3 }
  m:send("hit", { damage = 150 })
  m:update(DT)
  m:send("hit", { damage = 150 })
  t.eq({ m:state(), m.vars.hp }, { "roar", 150 })
  m:update(2)
  expect_shares { charge = 0.5, fire = 0.35, summon = 0.15 }
  m:send("hit", { damage = 150 })
  t.eq({ m:update(DT), played.fall }, { false, 1 })
end)

t.test("the character's regions change apart, and reloading is slower on the run", function()
  local m = example("character"):new { vars = { stick = 1, ammo = 1 } }
  m:send("fire")
  run(m, DT)
  t.eq({ m:state() }, { "running", "firing" })
  run(m, 0.2)
  m:send("fire")
  run(m, 1.5)
  t.eq({ m:state() }, { "running", "reloading" })
  m:send("crouch")
  run(m, DT)
  t.eq({ m.vars.ammo, m:state() }, { 3, "crouching", "ready" })
end)

t.test("the character goes back to its stance when freed", function()
  local m = example("character"):new()
  for _, event in ipairs { "crouch", "fire", "grabbed", "freed" } do m:send(event) end
  t.eq({ m:state() }, { "crouching", "ready" })
end)

t.test("the cutscene waits for the ferryman, asks, and ends", function()
  local m = example("cutscene"):new()
  run(m, 2.4)
  t.eq({ m:state(), m.context.ferryman:state() }, { "meeting", "walking" })
  run(m, 0.2)
  t.eq({ m:state(), m.vars.caption }, { "ask", "A coin for the crossing?" })
  t.near(m.context.ferryman.vars.x, 6)
  m:send("yes")
  t.eq({ m.vars.paid, m.vars.caption }, { true, "He holds the boat steady." })
  run(m, 1)
  t.ok(m:done())
  m:close()
end)

t.test("the cutscene can be skipped", function()
  local m = example("cutscene"):new()
  m:send("skip")
  run(m, 5)
  t.eq({ m:state(), m.vars.caption, m.context.ferryman.vars.x }, { "over", "", 0 })
end)

t.done()
