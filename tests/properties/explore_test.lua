-- chart:explore against a naive search of small random charts, which runs every frame and tries many seeds. Each
-- finding's replay is then played as `stackfsm run` plays it.
local fsm = require "stackfsm"
local new_session = require "stackfsm.command.session"
local search = require "stackfsm.search"
local shell = require "shell"
local t = require "harness"

local DT, SEEDS = 0.25, 12
local EVENTS, STATES = { "e", "f" }, { "s1", "s2", "s3", "s4" }
local NEVER = "a == 2 and b == 1"

local function random_script(random)
  local function pick(list) return list[random(#list)] end
  local function trigger(index)
    local parts =
      { pick { "on = 'e'", "on = 'e'", "on = 'f'", "on = 'f'", "after = 0.5", "after = 1", "when = 'a == 1'" } }
    if not parts[1]:find "when" and random(2) == 1 then
      parts[2] = ("when = %q"):format(pick { "a < 2", "b == 1", "a ~= b", "open", "a > 0 and not open" })
    end
    parts[#parts + 1] = random(2) == 1 and ("action = %q"):format(pick {
      "a = (a + 1) % 3", "a = (a + 1) % 3", "b = 1 - b", "b = 1 - b", "a = random(0, 2)", "a = max(a - 1, 0)",
      "b = random(2 * a, 1)",
    }) or nil
    local target = pick { "s1", "s2", "s3", "s4", "s" .. index % 4 + 1, "won" }
    parts[#parts + 1] = (parts[1]:find "when" or random(4) > 1) and ("to = %q"):format(target) or nil
    return "{ " .. table.concat(parts, ", ") .. " },"
  end
  local lines = { 'local fsm = require "stackfsm"', 'return fsm.chart "c" {',
    'vars = { a = 0, b = 0, open = false }, enter = "a = 0; b = 0",' }
  for index, name in ipairs(STATES) do
    lines[#lines + 1] = ("fsm.state %q {"):format(name)
    for _ = 1, random(0, 4) do lines[#lines + 1] = trigger(index) end
    lines[#lines + 1] = "},"
  end
  return table.concat(lines, "\n") .. 'fsm.state "won" { final = true } }'
end

local function key_of(m) return ("%s %d %d"):format(m:state(), m.vars.a, m.vars.b), math.min(m:time() or 0, 1) end

local function spent(m)
  local save = m:save()
  save.random, save.vars = nil, nil
  return (t.show(save):gsub("time = [%d.]+", ""))
end

-- Every situation, with its links. Only a change that a poll is about to make limits the events, as in the manual.
local function naive_graph(chart)
  local m, nodes, by_key, found = chart:new(), {}, {}, { states = {}, entered = {} }
  local function visit(is_waiting)
    local place, time = key_of(m)
    place = place .. spent(m)
    local key = table.concat({ place, time, tostring(m.vars.open), tostring(is_waiting) }, " ")
    if not by_key[key] then
      by_key[key] = { snapshot = m:snapshot(), place = place, state = m:state(), is_waiting = is_waiting, links = {} }
      nodes[#nodes + 1], found.states[m:state()] = by_key[key], true
      found.never = found.never or m.vars.a == 2 and m.vars.b == 1
    end
    return by_key[key]
  end
  local moves = { function() m:update(DT) return false end,
    function(node) m.vars.open = not m.vars.open return node.is_waiting end }
  for _, event in ipairs(EVENTS) do
    moves[#moves + 1] = function(node)
      if node.is_waiting then return true end
      local is_due = m:peek() ~= nil
      return m:send(event) and is_due
    end
  end
  visit(false)
  for _, node in ipairs(nodes) do
    for _, move in ipairs(moves) do
      for seed = 1, SEEDS do
        m:restore(node.snapshot)
        search.seed(m, seed)
        local ok, is_waiting = pcall(move, node)
        if ok then table.insert(node.links, visit(is_waiting)) else node.fails, found.failure = true, true end
        found.entered[m:state()] = true
      end
    end
  end
  return nodes, found
end

local function can_reach(start, test)
  local seen, list = { [start] = true }, { start }
  for _, node in ipairs(list) do
    if node.fails or test(node) then return true end
    for _, linked in ipairs(node.links) do
      if not seen[linked] then seen[linked], list[#list + 1] = true, linked end
    end
  end
  return false
end

local function naive_findings(chart)
  local nodes, found = naive_graph(chart)
  local kinds = { failure = found.failure, never = found.never or nil, unreachable = not found.states.won or nil }
  for _, node in ipairs(nodes) do
    if node.state ~= "won" and not can_reach(node, function(other) return other.place ~= node.place end) then
      kinds["dead-end " .. node.state] = true
    end
    if found.states.won and not can_reach(node, function(other) return other.state == "won" end) then
      kinds.trap = true
    end
  end
  local unreached = {}
  for _, name in ipairs { "s1", "s2", "s3", "s4", "won" } do
    unreached[#unreached + 1] = not found.entered[name] and name or nil
  end
  return kinds, unreached
end

local folder = shell.scratch("explore-random")

local function check_replay(script, finding)
  shell.write(folder .. "/c.lua", script)
  shell.write(folder .. "/way.input", finding.replay)
  local our_print = print
  local session = new_session({ file = folder .. "/c.lua", input = folder .. "/way.input", dt = DT }, {})
  rawset(_G, "print", our_print) -- the session takes it over
  session:start()
  for _ = 1, finding.frames do session:step() end
  t.eq(session.fault ~= nil, finding.kind == "failure", finding.replay)
  t.eq(session.machine:state(), finding.states[1], finding.replay)
  for name, value in pairs(finding.vars) do t.eq(session.machine.vars[name], value, finding.replay) end
end

t.test("it finds what a naive search finds, and each replay leads there", function()
  local counts = {}
  t.for_seeds(120, function(seed)
    local script = random_script(t.random(seed))
    local chart = assert(fsm.load_string(script))
    local result = chart:explore { goals = "won", never = NEVER, dt = DT, values = { open = { false, true } } }
    local kinds = {}
    for _, finding in ipairs(result.findings) do
      kinds[finding.kind == "dead-end" and "dead-end " .. finding.states[1] or finding.kind] = true
      counts[finding.kind] = (counts[finding.kind] or 0) + 1
      if finding.replay then check_replay(script, finding) end
    end
    local expected, unreached = naive_findings(chart)
    t.eq({ result.complete, kinds, result.unreached.states }, { true, expected, unreached },
      script .. "\n" .. tostring(result))
  end)
  for _, kind in ipairs { "failure", "never", "unreachable", "trap", "dead-end" } do
    t.ok((counts[kind] or 0) >= 3, kind)
  end
end)

t.done()
