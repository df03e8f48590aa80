-- Writes, for each shape, the same random rules three times: as a chart, as a C switch over an array of structs, and
-- as C loops over members that are kept grouped by state.
--   lua generate.lua OUT.c SEED

local out_path, seed = arg[1], tonumber(arg[2])

local function random(count)
  seed = seed * 48271 % 2147483647
  return math.floor(seed / 7) % count + 1
end

local function shuffled(count)
  local list = {}
  for i = 1, count do
    local j = random(i)
    list[i] = list[j]
    list[j] = i
  end
  return list
end

-- A state drives `a` or `b` towards a limit at the member's own speed `e`, and lets `c` or `d` follow something.
local function give_rules(state, rising)
  local driven, follower, pull = state.driven, random(2) == 1 and "c" or "d", random(9) / 100
  state.assignments = {
    ("$%s = $%s %s $e * dt"):format(driven, driven, rising and "+" or "-"),
    ("$%s = $%s * %.2f + $%s * %.2f"):format(follower, follower, 1 - pull, random(2) == 1 and "a" or "b", pull),
  }
  state.condition = ("$%s %s%.2f"):format(driven, rising and "> " or "< -", 0.5 + random(100) / 100)
  state.after = 0.8 + random(120) / 100
end

-- Conditions lead round all siblings, and timers anywhere among them. A variable rises and falls in turn along the way,
-- or members could be caught where every condition holds, and change in every frame.
local function link(siblings)
  local order, rising = shuffled(#siblings), { a = random(2) == 1, b = random(2) == 1 }
  for i, index in ipairs(order) do
    local state = siblings[index]
    rising[state.driven] = not rising[state.driven]
    give_rules(state, rising[state.driven])
    state.on_condition = siblings[order[i % #order + 1]]
    state.on_time = siblings[order[(i + random(#order - 1) - 1) % #order + 1]]
  end
end

local function make_shape(name, parents, children)
  local shape, tops = { name = name, states = {}, leaves = {} }, {}
  local function add(parent, is_leaf)
    local state = { driven = parent and "b" or (children == 0 and random(2) == 1) and "b" or "a" }
    table.insert(shape.states, state)
    state.id, state.parent, state.timer = #shape.states, parent, parent and "inner_time" or "time"
    if is_leaf then
      table.insert(shape.leaves, state)
      state.leaf = #shape.leaves - 1
    end
    return state
  end
  for i = 1, parents do
    tops[i] = add(nil, children == 0)
    local inside = {}
    for j = 1, children do inside[j] = add(tops[i], true) end
    if children > 0 then
      link(inside)
      tops[i].leaf = inside[1].leaf
    end
  end
  link(tops)
  shape.nested = children > 0
  return shape
end

local lines = {}
local function emit(format, ...) lines[#lines + 1] = format:format(...) end
local function spell(code, form) return (code:gsub("%$(%a)", form)) end
local function path(leaf) return leaf.parent and { leaf.parent, leaf } or { leaf } end

local function emit_chart(shape)
  emit("static void declare_calling_%s(sfsm_builder *b, void (*enter)(const sfsm_call *)) {", shape.name)
  for _, state in ipairs(shape.states) do
    emit('  sfsm_add_state(b, &(sfsm_state_desc){.name="s%d", .parent=%s, .update.code="%s", .enter.fn=enter});',
      state.id, state.parent and ('"s%d"'):format(state.parent.id) or "NULL",
      spell(table.concat(state.assignments, "; "), "%1"))
    emit('  sfsm_add_trigger(b, &(sfsm_trigger_desc){.state = "s%d", .when.code = "%s", .to = "s%d"});', state.id,
      spell(state.condition, "%1"), state.on_condition.id)
    emit('  sfsm_add_trigger(b, &(sfsm_trigger_desc){.state = "s%d", .after = %.2f, .to = "s%d"});', state.id,
      state.after, state.on_time.id)
  end
  emit("}")
end

-- `form` spells a field of the member in hand.
local function emit_updates(leaf, form)
  for _, state in ipairs(path(leaf)) do emit("      %s += dt;", form:gsub("%%1", state.timer)) end
  for _, state in ipairs(path(leaf)) do emit("      %s;", spell(table.concat(state.assignments, "; "), form)) end
end

local function triggers_of(leaf, form)
  local list = {}
  for _, state in ipairs(path(leaf)) do
    local due = ("%s >= %.2f - 1e-6"):format(form:gsub("%%1", state.timer), state.after)
    local late = ("lateness(%s, %.2f, dt)"):format(form:gsub("%%1", state.timer), state.after)
    table.insert(list, { test = spell(state.condition, form), target = state.on_condition, late = "0" })
    table.insert(list, { test = due, target = state.on_time, late = late })
  end
  return list
end

local function resets(shape, trigger, form)
  local timers = form:gsub("%%1", trigger.target.timer)
  if shape.nested and not trigger.target.parent then timers = timers .. " = " .. form:gsub("%%1", "inner_time") end
  return ("%s = %s;"):format(timers, trigger.late)
end

local function emit_switch(shape)
  emit("typedef struct { double a, b, c, d, e, time%s; int state; } %s;", shape.nested and ", inner_time" or "",
    shape.name)
  emit("static inline __attribute__((always_inline)) void step_%s(%s *m, double dt, uint64_t *calls) {",
    shape.name, shape.name)
  emit("  switch (m->state) {")
  for _, leaf in ipairs(shape.leaves) do
    emit("    case %d:", leaf.leaf)
    emit_updates(leaf, "m->%1")
    for i, trigger in ipairs(triggers_of(leaf, "m->%1")) do
      emit("      %sif (%s) { m->state = %d; %s if (calls) note_entry(calls, %d); }", i > 1 and "else " or "",
        trigger.test, trigger.target.leaf, resets(shape, trigger, "m->%1"), trigger.target.id)
    end
    emit("      break;")
  end
  emit("  }\n}\nSWITCH_FUNCTIONS(%s)", shape.name)
end

local function emit_grouped(shape)
  emit("static void grouped_%s(ByState *groups, double dt) {", shape.name)
  for _, leaf in ipairs(shape.leaves) do
    emit("  OPEN_GROUP(%d) {", leaf.leaf)
    emit_updates(leaf, "%1[i]")
    local tests = {}
    for i, trigger in ipairs(triggers_of(leaf, "%1[i]")) do tests[i] = ("(%s)"):format(trigger.test) end
    emit("      leaving[i] = %s;\n  } CLOSE_GROUP", table.concat(tests, " | "))
  end
  for _, leaf in ipairs(shape.leaves) do
    emit("  OPEN_LEAVERS(%d) {", leaf.leaf)
    for i, trigger in ipairs(triggers_of(leaf, "g->%1[i]")) do
      emit("      %sif (%s) { %s regroup(g, i, &groups[%d], %d); }", i > 1 and "else " or "", trigger.test,
        resets(shape, trigger, "g->%1[i]"), trigger.target.leaf, shape.nested and 1 or 0)
    end
    emit("  }")
  end
  emit("}")
end

emit('#include "by_hand.h"')
local shapes = { make_shape("flat", 8, 0), make_shape("nested", 8, 4) }
for _, shape in ipairs(shapes) do
  emit_chart(shape)
  emit_switch(shape)
  emit_grouped(shape)
  local ids = {}
  for i, leaf in ipairs(shape.leaves) do ids[i] = leaf.id end
  emit("static const sfsm_id leaves_%s[] = {%s};\nSHAPE(%s)", shape.name, table.concat(ids, ", "), shape.name)
end

local file = assert(io.open(out_path, "w"))
file:write(table.concat(lines, "\n"), "\n")
file:close()
