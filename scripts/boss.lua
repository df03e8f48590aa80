-- A boss with two phases, each of which picks its attacks by weight.
-- The game sends "hit" with { damage = N }, and supplies play(animation) when it loads the script.
local fsm = require "stackfsm"
local state = fsm.state

return fsm.chart "boss" {
  vars = { hp = 300, roll = 0 },
  imports = { "play" },

  { when = "hp <= 0", to = "defeated" },
  { on = "hit", action = "hp -= event.damage" },

  state "calm" {
    { when = "hp <= 150", to = "roar" }, -- outer triggers come first, so this interrupts any attack

    state "stalk" { { after = 2, to = "pick" } },
    -- `always` triggers take no frame. One roll and rising thresholds give the weights 70 and 30.
    state "pick" {
      enter = "roll = random(100)",
      { always = true, when = "roll <= 70", to = "swipe" },
      { always = true, to = "stomp" },
    },
    state "swipe" { enter = "play('swipe')", { after = 0.6, to = "stalk" } },
    state "stomp" { enter = "play('stomp')", { after = 1.2, to = "stalk" } },
  },

  state "roar" {
    enter = "play('roar')",
    { on = "hit" }, -- the innermost trigger takes an event, so hits do nothing here
    { after = 1.5, to = "enraged" },
  },

  state "enraged" {
    state "pant" { { after = 0.7, to = "pick enraged" } },
    state "pick enraged" {
      enter = "roll = random(100)",
      { always = true, when = "roll <= 50", to = "charge" },
      { always = true, when = "roll <= 85", to = "fire" },
      { always = true, to = "summon" },
    },
    state "charge" { enter = "play('charge')", { after = 1, to = "pant" } },
    state "fire" { enter = "play('fire')", { after = 2, to = "pant" } },
    state "summon" { enter = "play('summon')", { after = 1.5, to = "pant" } },
  },

  state "defeated" { final = true, enter = "play('fall')" },
}
