-- Random charts of timers do the same things in the same order at any frame rate: as a schedule does that is worked out
-- here with no frames at all.
local t = require "harness"
local fsm = require "stackfsm"

local LONGEST_FRAME, SECONDS = 0.1, 20

local function random_tree(random)
  local all = {}
  local function node(parent, depth)
    local state = { name = "s" .. #all, parent = parent, children = {}, timers = {} }
    all[#all + 1] = state
    state.parallel = depth > 0 and depth < 3 and random(4) == 1
    local count = (depth == 0 or state.parallel) and random(2, 3) or depth < 4 and random(2) == 1 and 2 or 0
    for i = 1, count do state.children[i] = node(state, depth + 1) end
    return state
  end
  node(nil, 0)
  return all
end

-- A child, or a state that is its own, or an ancestor's, sibling outside any parallel state's regions.
local function random_target(random, state)
  if #state.children > 0 and not state.parallel and random(4) == 1 then
    return state.children[random(#state.children)], state
  end
  local leaving = state
  while leaving.parent.parallel or (leaving.parent.parent and random(4) == 1) do leaving = leaving.parent end
  return leaving.parent.children[random(#leaving.parent.children)], leaving.parent
end

local function add_timers(random, all)
  for i = 2, #all do
    local state = all[i]
    for n = 1, random(0, 3) do
      local seconds = LONGEST_FRAME + random() * 1.5
      local timer = { name = state.name .. "." .. n, seconds = seconds, repeats = random(4) == 1 }
      if not timer.repeats and random(4) > 1 then timer.target, timer.within = random_target(random, state) end
      timer.spelling = random(3)
      state.timers[n] = timer
    end
  end
end

local function schedule_of(root)
  local log, entered, due = {}, {}, {}
  local function enter(state, now)
    entered[state] = now
    log[#log + 1] = { "enter " .. state.name, now }
    for _, timer in ipairs(state.timers) do due[timer] = now + timer.seconds end
    for i, child in ipairs(state.children) do
      if state.parallel or i == 1 then enter(child, now) end
    end
  end
  local function exit_children(state)
    for i = #state.children, 1, -1 do
      local child = state.children[i]
      if entered[child] then
        exit_children(child)
        entered[child] = nil
        for _, timer in ipairs(child.timers) do due[timer] = nil end
        log[#log + 1] = { "exit " .. child.name }
      end
    end
  end
  enter(root.children[1], 0)
  while true do
    local first
    for timer, time in pairs(due) do
      if not first or time < due[first] then first = timer end
    end
    if not first or due[first] > SECONDS then return log end
    local now = due[first]
    due[first] = first.repeats and now + first.seconds or nil
    local is_there = first.target and first.within == first.owner and entered[first.target]
    if not is_there then
      if first.target then exit_children(first.within) end
      log[#log + 1] = { "fire " .. first.name }
      if first.target then enter(first.target, now) end
    end
  end
end

local function declare(root, note)
  local function state_of(state)
    local body = {
      parallel = state.parallel or nil,
      enter = function(_, m) note("enter " .. state.name, m:time()) end,
      exit = function() note("exit " .. state.name) end,
    }
    for _, timer in ipairs(state.timers) do
      local seconds = ({ timer.seconds, ("%.17g"):format(timer.seconds), function() return timer.seconds end })
      body[#body + 1] = {
        [timer.repeats and "every" or "after"] = seconds[timer.spelling],
        action = function() note("fire " .. timer.name) end,
        to = timer.target and timer.target.name,
      }
    end
    for _, child in ipairs(state.children) do body[#body + 1] = state_of(child) end
    return fsm.state(state.name)(body)
  end
  local body = {}
  for i, child in ipairs(root.children) do body[i] = state_of(child) end
  return fsm.chart "timers"(body)
end

local rates = {
  ["144 frames a second"] = function() return 1 / 144 end,
  ["10 frames a second"] = function() return LONGEST_FRAME end,
  ["60 frames a second, give or take 2%"] = function(random) return (0.98 + 0.04 * random()) / 60 end,
  ["frames of any length"] = function(random) return random() * LONGEST_FRAME end,
}

for name, next_dt in pairs(rates) do
  for _, in_crowd in ipairs { false, true } do
    t.test(("timers keep their schedule at %s (%s)"):format(name, in_crowd and "member" or "alone"), function()
      local compared = 0
      t.for_seeds(75, function(seed)
        local random = t.random(seed)
        local all = random_tree(random)
        add_timers(random, all)
        for _, state in ipairs(all) do
          for _, timer in ipairs(state.timers) do timer.owner = state end
        end
        local log, now = {}, 0
        local chart = declare(all[1], function(what, late) log[#log + 1] = { what, late and now - late } end)
        local runner = in_crowd and chart:crowd() or chart:new()
        if in_crowd then runner:spawn() end
        while now < SECONDS + LONGEST_FRAME do
          local dt = next_dt(random)
          now = now + dt
          runner:update(dt)
        end
        for i, wanted in ipairs(schedule_of(all[1])) do
          t.eq(log[i] and log[i][1], wanted[1], "line " .. i)
          t.ok(not wanted[2] or math.abs(log[i][2] - wanted[2]) < 1e-4, "the time of line " .. i)
          compared = compared + 1
        end
      end)
      t.ok(compared > 5000, "the charts hardly ran")
    end)
  end
end

t.done()
