-- In a LÖVE game, `stackfsm.novel` comes from the same library as `stackfsm`, which must be found first.
require "stackfsm"
return package.preload["stackfsm.novel"]()
