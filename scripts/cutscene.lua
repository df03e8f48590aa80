-- A cutscene as a routine: straight-line code that waits for time, for a second machine and for a dialog.
-- The game draws `caption`, and sends "yes" or "no" for an answer, or "skip".
local fsm = require "stackfsm"
local state = fsm.state

local walker = fsm.chart "walker" {
  vars = { x = 0, goal = 0 },
  state "standing" { { on = "walk", action = "goal = event.x", to = "walking" } },
  state "walking" {
    update = "x += clamp(goal - x, -4 * dt, 4 * dt)",
    { when = "abs(goal - x) < 0.001", to = "standing" },
  },
}

return fsm.chart "cutscene" {
  vars = { caption = "", paid = false },
  enter = function(scene) scene.ferryman = walker:new() end,
  update = function(scene, _, dt) scene.ferryman:update(dt) end,
  exit = function(scene) scene.ferryman:close() end,

  state "meeting" {
    routine = function(scene, m)
      m.vars.caption = "A lantern shows on the water."
      m:wait(1)

      scene.ferryman:send("walk", { x = 6 })
      while scene.ferryman:is("walking") do m:wait() end

      m.vars.paid = m:call("ask", { question = "A coin for the crossing?" }).yes
      m.vars.caption = m.vars.paid and "He holds the boat steady." or "He shrugs, and points to the ford."
      m:wait(1)
    end,
    exit = "caption = ''",
    { on = { "done.meeting", "skip" }, to = "over" }, -- leaving the state cancels its routine
  },

  state "ask" {
    enter = "caption = data.question",
    { on = "yes", pop = true, data = { yes = true } },
    { on = "no", pop = true, data = { yes = false } },
  },

  state "over" { final = true },
}
