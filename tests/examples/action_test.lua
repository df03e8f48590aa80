-- Plays the fighter under rollback, and the duel with a save at every wait.
local t = require "harness"
local fsm = require "stackfsm"
local json = require "dkjson"

local DT = 1 / 60

local function example(name) return assert(fsm.load(t.root .. "/scripts/" .. name .. ".lua")) end

local function new_match()
  local fighter = example("fighter")
  return { fighter:new { seed = 1 }, fighter:new { seed = 2, vars = { x = 0.9 } } }
end

-- `inputs` has each side's stick, and its press if it made one.
local function play_frame(match, inputs)
  for side, m in ipairs(match) do
    if match[side]:done() then m:reset() m.vars.hp = 100 end
    m.vars.stick = inputs[side].stick or 0
    if inputs[side].press then m:send(inputs[side].press) end
    m:update(DT)
  end
  for side, m in ipairs(match) do
    local other = match[3 - side]
    if m.vars.reach > 0 and math.abs(m.vars.x - other.vars.x) <= m.vars.reach then
      other:send("hit", m.vars.damage)
      m:send("landed")
    end
  end
end

-- The frame on which the first fighter's kick begins, with presses on these frames; nil if it does not within 40.
local function first_kick(presses, distance)
  local match = new_match()
  match[2].vars.x = distance
  for frame = 1, 40 do
    play_frame(match, { { press = presses[frame] }, {} })
    if match[1]:is("kick") then return frame end
  end
end

t.test("a punch that lands can be cancelled into a kick that was pressed during hit-stop", function()
  -- It lands on frame 4, and stands still for four more, so its own 7th frame is the 11th.
  t.eq(first_kick({ [1] = "punch", [6] = "kick" }, 0.9), 11)
  t.eq(first_kick({ [1] = "punch", [14] = "kick" }, 0.9), 14)
  t.eq(first_kick({ [1] = "punch", [18] = "kick" }, 0.9), 22, "too late to cancel, so it follows the punch")
end)

t.test("a punch that misses cannot be cancelled, and only a press near its end is kept", function()
  t.eq(first_kick({ [1] = "punch", [8] = "kick" }, 5), nil)
  t.eq(first_kick({ [1] = "punch", [13] = "kick" }, 5), 18)
end)

t.test("two fighters under rollback fight the match that their true inputs make", function()
  local FRAMES, DELAY = 5000, 5
  local random, inputs = t.random(3), {}
  local straight, wanted, blows = new_match(), {}, 0
  local function summary(match)
    return { match[1]:checksum(), match[2]:checksum(), match[1].vars.hp, match[2]:stack() }
  end
  for frame = 1, FRAMES do
    inputs[frame] = {}
    for side = 1, 2 do
      local toward = straight[side].vars.x < straight[3 - side].vars.x and 1 or -1
      inputs[frame][side] = { stick = random(3) == 1 and -toward or toward, press = ({ "punch", "kick" })[random(20)] }
    end
    local hp = straight[1].vars.hp + straight[2].vars.hp
    play_frame(straight, inputs[frame])
    if straight[1].vars.hp + straight[2].vars.hp < hp then blows = blows + 1 end
    wanted[frame] = summary(straight)
  end
  t.ok(blows > 100, blows)

  -- The other side's input comes late. Until then it is guessed, and then those frames are played again.
  local match = new_match()
  local snapshots = { match[1]:snapshot(), match[2]:snapshot() }
  for known = 1, FRAMES - DELAY do
    for side, m in ipairs(match) do m:restore(snapshots[side]) end
    play_frame(match, inputs[known])
    t.eq(summary(match), wanted[known], "frame " .. known)
    for side, m in ipairs(match) do snapshots[side] = m:snapshot(snapshots[side]) end
    for frame = known + 1, known + DELAY do
      play_frame(match, { inputs[frame][1], { stick = inputs[known][2].stick } })
    end
  end
end)

t.test("the duel goes on the same when it is saved, snapshotted or reloaded in every frame", function()
  local duel = example("duel")
  local function play(choices, carry)
    local m, messages, turn = duel:new { seed = 5 }, {}, 0
    while m:update(0.25) do
      if m:is("menu") then
        turn = turn + 1
        m:send("choose", choices[turn] or "fight")
      end
      messages[#messages + 1] = m.vars.message
      m = carry(m)
    end
    return { messages, m:state(), m.vars.message }
  end
  local carriers = {
    function(m) return duel:restore(json.decode(json.encode(m:save()))) end,
    function(m) return duel:restore(m:save { bytes = true }) end,
    function(m) return duel:restore(m:snapshot()) end,
    function(m)
      t.eq(m:reload(example("duel")), {})
      return m
    end,
  }
  for ending, choices in pairs { won = { "fight", "heal" }, fled = { "fight", "flee" } } do
    local wanted = play(choices, function(m) return m end)
    t.eq(wanted[2], ending)
    for i, carry in ipairs(carriers) do t.eq(play(choices, carry), wanted, i) end
  end
end)

t.done()
