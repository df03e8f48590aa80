-- Decides what a diagram shows, as shapes and arrows that any format can draw.
local model = require "stackfsm.model"
local text = require "stackfsm.text"

---@class stackfsm.Shape
---@field id string "s" and the state's number, for a state.
---@field kind "chart"|"state"|"step"|"parallel"|"final"|"history"|"initial"|"any"|"pop"|"file"
---@field title string Printable, as is all text here.
---@field details string[] Lines under the title.
---@field inner stackfsm.Shape[]
---@field up? stackfsm.Shape
---@field is_part? boolean Whether it is the frame of a chart that a state uses.

---@class stackfsm.Arrow
---@field from stackfsm.Shape
---@field to stackfsm.Shape
---@field kind "initial"|"to"|"push"|"pop"|"reset"|"request"|"choice"|"next"
---@field label string[]
---@field key? string What the page lights it by: see `diagram.trigger_key` and those after it.

---@class stackfsm.Diagram
---@field root stackfsm.Shape
---@field arrows stackfsm.Arrow[] The initial ones first.
---@field downward? boolean Whether it reads best from top to bottom.

local COLUMNS, FRAME_COLUMNS = 30, 44
-- Conditions are shown whole. Other code is a reminder, and is cut.
local CODE_LENGTH = 56
local ARROW_OF_REQUEST = { go = "request", push = "push", call = "push", pop = "pop", reset = "reset" }

local function add_lines(lines, sentence, columns)
  for _, line in ipairs(text.wrapped(sentence, columns or COLUMNS)) do lines[#lines + 1] = line end
  return lines
end

local function code_text(callback) return text.shortened(model.callback_text(callback), CODE_LENGTH) end

local function add_shape(up, id, kind, title)
  local shape = { id = id, kind = kind, title = text.printable(title), details = {}, inner = {}, up = up }
  if up then table.insert(up.inner, shape) end
  return shape
end

local function trigger_label(trigger)
  local cause, guard = model.cause_text(trigger), model.guard_text(trigger)
  local label = {}
  if trigger.on and guard and text.width(cause) > COLUMNS then
    add_lines(add_lines(label, cause:sub(1, -#guard - 2)), guard)
  else
    add_lines(label, cause)
  end
  if trigger.action then add_lines(label, "/ " .. code_text(trigger.action)) end
  return label
end

-- What a state or chart declares besides its callbacks and triggers.
local function declarations(node, chart)
  local sentences = {}
  local function add(word, items, text_of)
    local texts = {}
    for _, item in ipairs(items or {}) do texts[#texts + 1] = text_of(item) or nil end
    if texts[1] then sentences[#sentences + 1] = word .. " " .. table.concat(texts, ", ") end
  end
  add("extends", { node.kind == "chart" and node.extends or nil }, text.printable)
  add("tags:", node.tags, text.printable)
  add("vars:", chart.vars_of[node], function(var)
    return text.printable(var.name:sub(#node.name + 2)) .. " = " .. text.shortened(text.value(var.default), CODE_LENGTH)
  end)
  add("connects", node.connect, function(link) return text.printable(link.name .. " = " .. link.outer) end)
  add("buffers", node.buffer, function(kept)
    return ("%s for %s s"):format(text.printable(kept.event), text.number(kept.seconds))
  end)
  add("defers", node.defer, text.printable)
  return sentences
end

local function state_shape(node, up, chart)
  local shape = add_shape(up, "s" .. node.number, node.kind, node.name)
  -- A part's states are in its frame, so they go by their short names.
  local prefix = node.part and node.part .. "."
  if prefix and node.name:sub(1, #prefix) == prefix then shape.title = text.printable(node.name:sub(#prefix + 1)) end
  if node.use then shape.title, shape.is_part = shape.title .. " : " .. text.printable(node.use), true end
  if node.kind == "history" then shape.title = (node.history == "deep" and "H* " or "H ") .. shape.title end
  local function add_detail(sentence)
    add_lines(shape.details, sentence, #node.children > 0 and FRAME_COLUMNS or COLUMNS + 4)
  end
  if node.scenario then add_detail("plays " .. text.printable(node.scenario.file:match("[^/\\]*$"))) end
  for _, sentence in ipairs(declarations(node, chart)) do add_detail(sentence) end
  model.each_callback(node, function(callback, key, trigger)
    if not trigger and not node.scenario then add_detail(key .. ": " .. code_text(callback)) end
  end)
  for _, trigger in ipairs(node.own) do
    if not trigger.change then
      local action = trigger.action and code_text(trigger.action) or "ignore"
      add_detail(model.cause_text(trigger) .. ": " .. action)
    end
  end
  return shape
end

local diagram = {}

---@param trigger integer Its number.
---@return string
function diagram.trigger_key(trigger) return "t" .. trigger end

---@param by stackfsm.Node Whose callback makes the request.
---@param verb string
---@param target stackfsm.Node?
---@return string
function diagram.request_key(by, verb, target)
  local aim = verb ~= "pop" and target and target.number or ""
  return ("r%d%s%s"):format(by.number, verb == "call" and "push" or verb, aim)
end

---@param from integer The numbers of two labels' shapes.
---@param to integer
---@return string
function diagram.link_key(from, to) return ("l%dto%d"):format(from, to) end

---Which shapes and arrows to draw, by number and by key.
---@alias stackfsm.Selection { states: table<integer, true>, arrows: table<string, true> }

---@param chart stackfsm.Model
---@param only? stackfsm.Selection Default: all.
---@return stackfsm.Diagram
function diagram.of_chart(chart, only)
  local shapes, arrows, start_marks, any_marks, pop_marks = {}, {}, {}, {}, {}
  local function add_arrow(from, to, kind, label, key)
    if from and to then arrows[#arrows + 1] = { from = from, to = to, kind = kind, label = label, key = key } end
  end
  local function mark(marks, node, up, kind, title)
    marks[node] = marks[node] or add_shape(up, kind .. node.number, kind, title)
    return marks[node]
  end
  -- An arrow cannot start at a frame and end in it, so it starts at a mark that stands for all that is inside.
  local function add_change(node, target, kind, label, key)
    if kind ~= "pop" and not shapes[target] or only and not only.arrows[key] then return end
    local from = shapes[node]
    if node.kind == "chart" or #node.children > 0 and model.within(target, node) then
      from = mark(any_marks, node, from, "any", "any state")
    end
    local to = shapes[target]
    if kind == "pop" then to = mark(pop_marks, node.top or node, shapes[chart.chart], "pop", "pop") end
    add_arrow(from, to, kind, label, key)
  end

  local nodes = {}
  for _, node in ipairs(chart.nodes) do
    local is_wanted = not only or only.states[node.number] or node.kind == "history"
    if node.kind == "chart" or shapes[node.up] and not node.ready_made and is_wanted then
      nodes[#nodes + 1], shapes[node] = node, state_shape(node, shapes[node.up], chart)
    end
  end
  for _, node in ipairs(nodes) do
    local default = node.kind ~= "parallel" and model.defaults(node)[1]
    if node.kind ~= "history" and shapes[default] then
      add_arrow(mark(start_marks, node, shapes[node], "initial", ""), shapes[default], "initial", {})
    end
  end
  for _, node in ipairs(nodes) do
    if node.kind == "history" then add_arrow(shapes[node], shapes[node.first], "next", { "default" }) end
    for _, trigger in ipairs(node.own) do
      local key = diagram.trigger_key(trigger.number)
      if trigger.change == "pop" then add_change(node, nil, "pop", trigger_label(trigger), key) end
      for place, target in ipairs(trigger.targets) do
        local label = place == 1 and trigger_label(trigger) or {}
        if trigger.change ~= "to" then
          local count = #trigger.targets
          label[#label + 1] = trigger.change .. (count > 1 and (" %d of %d"):format(place, count) or "")
        end
        add_change(node, target, trigger.change, label, key)
      end
    end
    model.each_callback(node, function(callback, key, trigger)
      local drawn = {}
      for _, use in ipairs(callback.uses or callback.requests or {}) do
        -- A string's "call" is of a function.
        local kind = not (callback.code and use.kind == "call") and ARROW_OF_REQUEST[use.kind]
        local target, identity = chart.named[use.name], use.kind .. " " .. (use.name or "")
        if kind and not drawn[identity] then
          drawn[identity] = true
          local label = add_lines({}, ("%s() in %s"):format(use.kind, trigger and model.cause_text(trigger) or key))
          local request = diagram.request_key(node, use.kind, target)
          if node.kind == "chart" and key == "enter" and shapes[target] then
            add_arrow(mark(start_marks, node, shapes[node], "initial", ""), shapes[target], kind, label, request)
          else
            add_change(node, target, kind, label, request)
          end
        end
      end
    end)
  end
  return { root = shapes[chart.chart], arrows = arrows }
end

local LINK_KINDS = { jump = "to", call = "push", choice = "choice", next = "next" }

local function link_label(link)
  local label = {}
  -- Some editors write every space of a choice as an entity.
  if link.text then add_lines(label, text.printable((link.text:gsub("&nbsp;", " ")))) end
  if link.condition then add_lines(label, "if " .. text.code(link.condition)) end
  if link.kind == "call" then add_lines(label, "call") end
  return label
end

---Such as `*gate`, or a file's name for its start.
---@param label table One of a scenario's description.
---@return string
function diagram.label_title(label) return label.name == "" and label.file:match("[^/\\]*$") or "*" .. label.name end

---The map of a scenario's labels and choices, with a frame for each file if there are several.
---@param name string
---@param scenario table A state's `scenario` in the description.
---@param offset? integer A label's shape is numbered by its place in the scenario, plus this.
---@param only? stackfsm.Selection Default: all.
---@return stackfsm.Diagram
function diagram.of_scenario(name, scenario, offset, only)
  offset = offset or 0
  local root, files, shapes, arrows = add_shape(nil, "s0", "chart", name), {}, {}, {}
  local labels, several = scenario.labels, false
  for _, label in ipairs(labels) do several = several or label.file ~= labels[1].file end
  local used = { true }
  for _, link in ipairs(scenario.links) do
    used[link.to or 1], used[link.from] = true, used[link.from] or link.kind ~= "next"
  end
  for index, label in ipairs(labels) do
    if (label.name ~= "" or used[index]) and (not only or only.states[offset + index]) then
      local file_name = label.file:match("[^/\\]*$")
      files[label.file] = files[label.file] or several and add_shape(root, "f" .. index, "file", file_name) or root
      shapes[index] = add_shape(files[label.file], "s" .. offset + index, "state", diagram.label_title(label))
      if label.title and label.title ~= "" then add_lines(shapes[index].details, text.printable(label.title)) end
    end
  end
  if shapes[1] then
    arrows[1] = { from = add_shape(root, "initial0", "initial", ""), to = shapes[1], kind = "initial", label = {} }
  end
  local drawn = {}
  for index, link in ipairs(scenario.links) do
    local from, label = shapes[link.from], link_label(link)
    local identity = table.concat({ link.from, link.to or 0, link.kind, table.concat(label, "\n") }, "\n")
    if from and not drawn[identity] and (shapes[link.to] or not only) then
      drawn[identity] = true
      local to = shapes[link.to] or add_shape(from.up, "u" .. index, "any", "not known")
      local key = link.to and diagram.link_key(offset + link.from, offset + link.to)
      arrows[#arrows + 1] = { from = from, to = to, kind = LINK_KINDS[link.kind], label = label, key = key }
    end
  end
  return { root = root, arrows = arrows, downward = true }
end

return diagram
