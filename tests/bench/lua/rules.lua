-- Random rules of eight states and five variables, as hand-written Lua and as charts. Each state has two assignments,
-- a condition and an `after`, and about one machine in a hundred changes state in a frame.
local timing = require "timing"

local rules = { dt = 1 / 60, names = { "a", "b", "c", "d", "e" } }
local STATES = 8

local random = timing.generator(timing.seed)
local states = {}
for i = 1, STATES do
  local driven, follower = random(2) == 1 and "a" or "b", random(2) == 1 and "c" or "d"
  local rising, pull = random(2) == 1, random(9) / 100
  states[i] = {
    name = "s" .. i,
    update = ("$%s = $%s %s $e * dt; $%s = $%s * %.2f + $%s * %.2f"):format(driven, driven, rising and "+" or "-",
      follower, follower, 1 - pull, random(2) == 1 and "a" or "b", pull),
    when = ("$%s %s%.2f"):format(driven, rising and "> " or "< -", 0.5 + random(100) / 100),
    after = 0.8 + random(120) / 100,
    on_condition = "s" .. i % STATES + 1,
    on_time = "s" .. (i + random(STATES - 1) - 1) % STATES + 1,
  }
end

local function spell(code, form) return (code:gsub("%$(%a)", form)) end
local function compile(text) return assert(load("return " .. text))() end

-- The variables of machine number `i`.
function rules.vars(i)
  return { a = 0.5 - i * 37 % 101 / 101, b = 0.5 - i * 53 % 89 / 89, c = 0.0, d = 0.0, e = 0.2 + i * 29 % 97 / 97 }
end

-- By state: one function that does all of its frame, and at a change returns the next state and its time.
function rules.functions()
  local functions = {}
  for _, state in ipairs(states) do
    functions[state.name] = compile(spell(([[function(m, dt)
      local time = m.time + dt
      m.time = time
      %s
      if %s then return %q, 0.0 end
      if time >= %.17g then return %q, time > %.17g and time - %.17g or 0.0 end
    end]]):format(state.update, state.when, state.on_condition, state.after - 1e-6, state.on_time,
      state.after + 1e-6, state.after), "m.%1"))
  end
  return functions
end

-- By state: a body for fsm.state, of strings or of Lua functions that keep the variables in the context.
function rules.bodies(of_functions)
  local bodies = {}
  for _, state in ipairs(states) do
    local update, when = spell(state.update, "%1"), spell(state.when, "%1")
    if of_functions then
      update = compile(spell("function(c, _, dt) " .. state.update .. " end", "c.%1"))
      when = compile(spell("function(c) return " .. state.when .. " end", "c.%1"))
    end
    bodies[state.name] =
      { update = update, { when = when, to = state.on_condition }, { after = state.after, to = state.on_time } }
  end
  return bodies
end

function rules.chart(bodies)
  local fsm = require "stackfsm"
  local body = { vars = rules.vars(0) }
  for i, state in ipairs(states) do body[i] = fsm.state(state.name)(bodies[state.name]) end
  return fsm.chart "rules" (body)
end

-- A machine for hand-written code.
function rules.by_hand(i)
  local m = rules.vars(i)
  m.state, m.time = "s1", 0.0
  return m
end

-- Requires a machine of ours, whose variables are in `vars`, to have ended as a hand-written one did.
function rules.compare(m, vars, other_state, other_vars)
  assert(m:state() == other_state, "the two sides ended in different states")
  for _, name in ipairs(rules.names) do assert(vars[name] == other_vars[name], "the two sides differ in " .. name) end
end

return rules
