-- A turn-based battle, written from top to bottom. Its routine is a string, so it can be saved at any moment.
--
--   m:send("choose", "fight")               -- or "heal" or "flee", while m:is("menu")
--   m.vars.message                          -- what to show
local fsm = require "stackfsm"
local state = fsm.state

return fsm.chart "duel" {
  vars = { hp = 20, foe_hp = 24, potions = 1, message = "" },

  state "battle" {
    routine = [[
      call('say', 'A troll blocks the bridge.')
      local turns = 0
      while hp > 0 and foe_hp > 0 do
        local choice = call('menu')
        turns += 1
        if choice == 'flee' then break end
        if choice == 'heal' and potions > 0 then
          potions -= 1; hp += 10
          call('say', 'You feel better.')
        else
          local damage = random(4, 8)
          call('say', 'You strike for ' .. damage .. '.')
          foe_hp -= damage
        end
        wait(0.5)
        if foe_hp > 0 then
          local damage = random(3, 6)
          call('say', 'The troll strikes for ' .. damage .. '.')
          hp -= damage
        end
      end
      message = 'It is over after ' .. turns .. ' turns.'
    ]],
    { on = "done.battle", when = "foe_hp <= 0", to = "won" },
    { on = "done.battle", when = "hp <= 0", to = "lost" },
    { on = "done.battle", to = "fled" },
  },

  state "say" { enter = "message = data", { after = 1, pop = true } },
  state "menu" { { on = "choose", pop = true } },

  state "won" { final = true },
  state "lost" { final = true },
  state "fled" { final = true },
}
