-- A shopkeeper's dialogue, written as a list of steps. Steps follow one another in one frame until one waits.
-- The game draws `speaker` and `line`, and sends "next" for a click, or "yes" or "no" for an answer.
local fsm = require "stackfsm"
local state = fsm.state

local function says(speaker, line) return { "say", { speaker = speaker, line = line } } end

return fsm.chart "dialogue" {
  vars = { speaker = "", line = "", gold = 12, lamps = 0 },
  initial = false,
  enter = function(_, m)
    m:push {
      says("Mara", "You will want a lamp, down in the mine."), "click",
      says("Mara", "Ten gold. Will you have one?"), "offer",
      { "delay", { seconds = 0.5 } },
      says("Mara", "Mind the third ladder."), "click",
    }
  end,

  -- Steps: each is taken off the stack, runs once, and makes way for the next.
  state "say" { run = "speaker = data.speaker; line = data.line" },
  state "buy" {
    run = function(_, m)
      if m.vars.gold < 10 then
        m:push { says("Mara", "Come back with a heavier purse."), "click" }
      else
        m.vars.gold, m.vars.lamps = m.vars.gold - 10, m.vars.lamps + 1
        m:push { says("Mara", "It burns for a night and a day."), "click" }
      end
    end,
  },
  -- A step waits by pushing itself again and ending the frame.
  state "delay" {
    run = function(_, m, data, dt)
      if data.seconds <= dt + 1e-6 then return end -- sums of dt are not exact
      m:push("delay", { seconds = data.seconds - dt })
      m:halt()
    end,
  },

  -- Standing states wait for the player, and pop to let the rest go on.
  state "click" { { on = "next", pop = true } },
  state "offer" {
    { on = "yes", to = "buy" },
    { on = "no", pop = true },
  },
}
