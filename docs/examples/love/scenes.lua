-- The scenes. Edit this file, or keeper.ks, while the game runs.
local fsm = require "stackfsm"
local novel = require "stackfsm.novel"
local state = fsm.state

return fsm.chart "scenes" {
  vars = { home = 0, goal = 10000, seconds = 0 },

  state "title" {
    draw = function(game) game.screen.title() end,
    { on = "accept", action = function(game) game:new_night() end, to = "level" },
    { on = "quit", to = "over" },
  },

  state "level" {
    enter = "home = 0; seconds = 0; push('talk')",
    update = function(game, m, dt)
      m.vars.home = game:fly(dt)
      m.vars.seconds = m.vars.seconds + dt
    end,
    draw = function(game, m)
      game:draw_night()
      game.screen.score(m.vars.home, m.vars.goal)
    end,
    { on = "clap", action = function(game) game.fireflies:send("clap") end },
    { on = "back", push = "paused" },

    state "gathering" { { when = "home >= goal", to = "thanked" } },
    state "thanked" { { after = 1.5, push = "talk", data = { label = "thanks" } } },
  },

  state "paused" {
    draw = function(game) game.screen.paused() end,
    { on = "back", pop = true },
    { on = "quit", reset = "title" },
  },

  -- The box stays under the story's own states, and leaves when they have.
  state "talk" {
    enter = function(_, m, place) m:push("story", place) end,
    draw = function(game) game:draw_dialogue() end,
    resume = "pop()",
  },
  state "story" { scenario = "keeper.ks" },
  novel.states { speed = 60 },

  state "over" { final = true },
}
