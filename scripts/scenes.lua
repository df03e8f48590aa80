-- A game's scenes: a title, a level, a pause menu drawn over it, and a confirm dialog that any scene can use.
-- The game sends "accept", "back" and "quit" for its keys, and calls m:draw() with a context that has show(text).
local fsm = require "stackfsm"
local state = fsm.state

return fsm.chart "scenes" {
  vars = { played = 0 },

  state "title" {
    opaque = true,
    draw = function(screen) screen:show("Press Enter") end,
    { on = "accept", action = "played = 0", to = "level" },
    { on = "quit", push = "confirm", data = { question = "Quit the game?" } },
    { on = "popped.confirm", when = "event.yes", to = "over" },
  },

  state "level" {
    opaque = true,
    update = "played += dt", -- a covered scene gets no updates, so the clock stops in the menu
    draw = function(screen, m) screen:show(("Playing for %.1f s"):format(m.vars.played)) end,
    { on = "back", push = "paused" },
  },

  state "paused" {
    draw = function(screen) screen:show("Paused") end,
    { on = "back", pop = true },
    { on = "quit", push = "confirm", data = { question = "Leave the level?" } },
    -- A reset unwinds the whole stack; `to` would leave the level buried under the title.
    { on = "popped.confirm", when = "event.yes", reset = "title" },
  },

  state "confirm" {
    draw = function(screen, _, data) screen:show(data.question) end,
    { on = "accept", pop = true, data = { yes = true } },
    { on = "back", pop = true, data = { yes = false } },
  },

  state "over" { final = true },
}
